"""How much of the measured speed a shaking stage could account for."""

import numpy as np

from .. import Tracks
from ..numerics import norms
from .flaws import steadied

SAMPLED_POINTS = 20_000
BURST = 5  # consecutive frames, which are sampled with all their cells
NOTABLE = 0.05  # share of the speed


def shaking_warnings(tracks: Tracks) -> tuple[str, ...]:
    """A sentence if the cells jerk together, and that adds notably to their speed."""
    if (stride := len(tracks.frame) // SAMPLED_POINTS) > 1:
        tracks = tracks.take_rows(np.flatnonzero((tracks.frame - tracks.frame.min()) % (BURST * stride) < BURST))
    if not tracks.provenance.shared_clock or not (steady := steadied(tracks)):
        return ()
    measured, own = (np.nanmean(norms(part.steps)) for part in (tracks, steady))
    if own >= (1 - NOTABLE) * measured:
        return ()
    return (
        f"Cells jerk the same way at the same time, which makes up about {1 - own / measured:.0%} of their speed. "
        "If the stage shook, set Remove drift to per frame in the cleaning.",
    )
