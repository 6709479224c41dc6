"""Cells that follow their neighbours agree on a direction with no cue at all, and may keep it for a whole movie."""

import numpy as np

from .. import Tracks
from ..parts import movies_of
from ..quality import diagnose
from .verdict import judge

FLOCK = "flock"
# In place of the columns of a test for drift. A movie is then a single witness, however many cells and frames it has.
UNTESTABLE = {"p": np.nan, "low": np.nan, "high": np.nan, "level": FLOCK, "replicates": 1}
NO_CUE_NEEDED = (
    "These cells follow their neighbours, and so agree on a direction even without a cue. "
    "Only three movies or more can show that a direction is preferred."
)


def is_flock(tracks: Tracks) -> bool:
    """Whether neighbours align, in too few movies to compare their directions."""
    patchy = diagnose(tracks).replication.level == "patches"
    return patchy and any(judge(movie.steps).verdict == "alignment" for movie in movies_of(tracks))
