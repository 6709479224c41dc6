"""A user's corrections to the polarity axis."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from .. import Array, InputError, Tracks
from .axis import lab_shapes, with_axis
from .playback import Likeness, likeness, one_cell
from .rear import TIP_WIDTH, nearest_tip

# A shift within one tip fades over this many frames on each side, so that it adds no sudden turn.
FADE = 10


def correct_axis(tracks: Tracks, corrections: Sequence[Mapping[str, Any]]) -> Tracks:
    """Apply corrections in order, and turn the shape variables to the new axes, which is exact.

    Parameters
    ----------
    corrections : each is one of

        - `{"movie", "cell", "flip": True}`: front and rear swap in every frame of the cell.
        - `{"movie", "cell", "frame", "rear": [x, y(, z)]}`: the rear in that frame, measured from the centroid in
          cell radii. The frames before and after follow the tip nearest to it, until that meets the earlier rear or
          reaches another corrected frame.

        A correction of a cell or frame that is not there, or has no axis, does nothing: cleaning may have removed it.
    """
    if not corrections or tracks.level != "shape":
        return tracks
    numbers = {name: n for n, name in enumerate(zip(tracks.cells["movie"], tracks.cells["cell"], strict=True))}
    by_cell: dict[int, list[Mapping[str, Any]]] = {}
    for correction in corrections:
        _check(correction, tracks.dimensions)
        if (name := (correction["movie"], correction["cell"])) in numbers:
            by_cell.setdefault(numbers[name], []).append(correction)
    if not by_cell:
        return tracks
    columns = dict(tracks.columns)
    for number, own in by_cell.items():
        cell = one_cell(tracks, number)
        for column, values in with_axis(cell, lab_shapes(cell), _corrected_uropods(cell, own)).columns.items():
            if values is not cell.columns[column]:
                columns[column] = columns[column].copy()
                columns[column][tracks.starts[number] : tracks.starts[number + 1]] = values
    earlier = tracks.provenance.polarity_axis or "the table's uropod"
    words = f"{earlier}, corrected by hand in {len(by_cell):,} {'cell' if len(by_cell) == 1 else 'cells'}"
    return replace(tracks, columns=columns, provenance=replace(tracks.provenance, polarity_axis=words))


def _corrected_uropods(cell: Tracks, corrections: Sequence[Mapping[str, Any]]) -> Array:
    drawn = likeness(cell)
    rears = (cell.vectors("uropod") - cell.position) / drawn.radius[:, None]
    movable = np.isfinite(rears).all(axis=1) & np.isfinite(drawn.previews).all(axis=(1, 2))
    pinned: set[int] = set()
    for correction in corrections:
        if correction.get("flip"):
            rears, pinned = -rears, set()
        elif len(rows := np.flatnonzero(movable & (cell.frame == correction["frame"]))):
            row = int(rows[0])
            for side in (np.flatnonzero(movable[:row])[::-1], row + 1 + np.flatnonzero(movable[row + 1 :])):
                free = side[: next((n for n, other in enumerate(side) if other in pinned), len(side))]
                rears[free] = _following(drawn, rears, row, free, np.array(correction["rear"], float))
            rears[row] = correction["rear"]
            pinned.add(row)
    return cell.position + drawn.radius[:, None] * rears


def _following(drawn: Likeness, rears: Array, row: int, side: Array, clicked: Array) -> Array:
    """The rears of the rows on one `side` of a corrected row, nearest first."""

    def same_tip(at: int, tip: Array) -> bool:
        return bool(np.linalg.norm(tip - nearest_tip(drawn.previews[at], rears[at])) < TIP_WIDTH)

    following, tip = rears[side], nearest_tip(drawn.previews[row], clicked)
    if same_tip(row, tip):
        shift = clicked - rears[row]
    else:
        shift = clicked - tip
        for step, other in enumerate(side):
            tip = nearest_tip(drawn.previews[other], tip)
            if same_tip(other, tip):
                break
            following[step] = tip
    reach = min(FADE, len(side))
    following[:reach] += np.cos(np.pi / 2 * np.arange(1, reach + 1) / (reach + 1))[:, None] ** 2 * shift
    return following


def _check(correction: Any, dimensions: int) -> None:
    named = isinstance(correction, Mapping) and all(isinstance(correction.get(k), str) for k in ("movie", "cell"))
    if named and correction.get("flip") is True:
        return
    if named and isinstance(correction.get("frame"), int) and isinstance(rear := correction.get("rear"), list | tuple):
        numeric = len(rear) == dimensions and all(isinstance(value, int | float) and abs(value) < 100 for value in rear)
        if numeric and np.linalg.norm(rear) > 0.01 and "flip" not in correction:
            return
    raise InputError(
        f"An axis correction needs a movie and a cell, and either flip, or a frame and a rear of {dimensions} "
        "numbers that is not on the centroid."
    )
