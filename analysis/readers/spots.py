"""What every reader of points hands over: one file's spots, before they are checked, ordered and calibrated."""

from collections import Counter
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from ..data import Array, Tracks

# The reasons in `dropped` that count something else than points.
CUT_LINKS, TEXT_ROWS = NO_POINTS = ("links at divisions and merges", "rows of text or totals")
TEXT = pd.StringDtype(na_value=np.nan)  # pandas' "str", which is slow to look up by name


@dataclass(kw_only=True)
class Spots:
    """`points` has a row per spot, indexed by its row in the file.

    Its columns are `track` (categorical, missing if untracked), `x`, `y`, at least one of `frame` and `time`, and
    optionally `z`, and `movie`, `condition` and `repeat` (categorical). `columns` holds the same rows' measurements.
    """

    name: str
    format: str = ""  # if it is not simply that of the `Format` or `Layout`
    points: pd.DataFrame
    columns: dict[str, Array] = field(default_factory=dict)
    measurement_units: dict[str, str] = field(default_factory=dict)
    texts: dict[str, pd.Categorical] = field(default_factory=dict)  # also `parent`, the ID of a track's mother
    unusable: dict[str, Array] = field(default_factory=dict)  # reason -> which spots the file itself rules out
    outlines: dict[int, Array] = field(default_factory=dict)  # position in `points` -> vertices, measured from the spot
    links: Array | None = None  # (links, 2) positions in `points`, where the file says which spot follows which
    length_unit: str = ""  # as the file spells them
    time_unit: str = ""
    branches: bool = False  # several spots of a track in one frame are a division or merge, not a slip
    links_advice: str = ""  # what to bring so that those are resolved
    guessed: bool = False  # the roles of the columns are a guess
    aside: str = ""  # why it is passed over if it was merely found beside other tracks
    exact: bool = False  # written by this package: its order and its interval hold as they stand
    shared_clock: bool = True
    drift_removed: bool = False
    offered_pixel_size: float | None = None  # what the file implies, for the user to confirm
    offered_interval: str = ""
    offered_step: float | None = None  # an interval whose unit is unknown
    dropped: Counter[str] = field(default_factory=Counter)
    notes: list[str] = field(default_factory=list)


@dataclass(frozen=True, kw_only=True)
class InputTracks:
    """The tracks of one input. A `movie` is empty unless the file names it."""

    tracks: Tracks
    track_ids: Array  # per cell, its ID in the file, which the pieces of a cut track share
    stamps: dict[str, Array]  # per row, its `frame` and `time` as the file has them
    stated: dict[str, str | float | None] = field(default_factory=dict)
    timed_by_file: bool = False  # its interval was worked out from time stamps
    aside: str = ""  # as in `Spots`

    @cached_property
    def distinct(self) -> dict[str, list[Any]]:
        """The values that its cells have of each label and of `frame_interval`, in order of appearance."""
        names = ("movie", "condition", "repeat", "frame_interval")
        return {name: pd.unique(np.asarray(self.tracks.cells[name].array)).tolist() for name in names}
