"""Files to `Tracks`."""

from collections.abc import Mapping, Sequence
from typing import Any

from ..data import Tracks
from ..errors import InputError
from .dataset import Survey, survey
from .options import ROLES, ReadOptions
from .sources import Design, SideTable, Source
from .summary import summarise

__all__ = ["ROLES", "ReadOptions", "Survey", "read", "summarise", "survey"]


def read(
    source: Source | None = None,
    *,
    frame_interval: str | None = None,
    pixel_size: float | None = None,
    z_size: float | None = None,
    column: Mapping[str, str | None] | Sequence[str] | None = None,
    design: Design | None = None,
    uropods: SideTable | None = None,
    join: SideTable | None = None,
    **options: Any,
) -> Tracks:
    """Read cell tracks from trackers' exports, tables, meshes or label images. Formats are recognised by content.

    Parameters
    ----------
    source : a file, a folder, a zip, a list of those, or a DataFrame. Each file or sheet is one movie, unless it has
        a movie column. In a folder or zip, conditions and repeats are taken from the names of the folders.
    frame_interval : the time between frames with its unit, such as "60s" or "10min". Without it, times are in frames,
        unless the file states both a unit and a step other than exactly 1.
    pixel_size, z_size : µm per unit of the file's x and y, and of its z. Without them lengths stay as they are.
    column : overrides recognised columns: `{"track": "ID"}` or `["track=ID"]`. An empty name leaves a role out.
    design : a table of `file, condition, repeat` and optionally `movie, frame_interval, pixel_size, z_size`. As a path
        it lists the files to read, relative to itself; as a list of dicts it describes those of `source`.
    uropods : a table of `cell, frame, x, y[, z]` in the final length unit.
    join : a table of per-frame measurements, joined by track ID and frame.
    **options : the other fields of `ReadOptions`: `length_unit`, `sheet`, `decimal`, `axes`, `polarity`.

    Returns
    -------
    Tracks, whose `provenance` says what was assumed and dropped. Gaps stay gaps, and tracks end at divisions.

    Raises
    ------
    InputError : with the file, the row and column where there is one, and the fix.
    """
    given = {"frame_interval": frame_interval, "pixel_size": pixel_size, "z_size": z_size, "column": column or ()}
    found = survey(source, ReadOptions.of(given | options), design, uropods=uropods, join=join)
    if found.tracks is None:
        raise InputError(found.problem)
    return found.tracks
