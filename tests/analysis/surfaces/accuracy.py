"""How far measured axes and shapes lie from the true ones."""

from pathlib import Path

import numpy as np

from amoeboid.analysis.data import SHAPE_COLUMNS, Array, Tracks
from amoeboid.analysis.kinematics import polarity_axes

REFERENCE_CELLS = ("CELL21", "CELL29")


def reference_meshes(folder: Path, every: int = 1) -> dict[str, list[Path]]:
    return {cell: sorted((folder / cell).iterdir())[::every] for cell in REFERENCE_CELLS}


def axis_errors(tracks: Tracks, uropods: Array) -> Array:
    """Degrees between each row's axis and the one that `uropods` give."""
    cosines = polarity_axes(tracks.position, tracks.vectors("uropod")) * polarity_axes(tracks.position, uropods)
    return np.degrees(np.arccos(np.clip(cosines.sum(axis=1), -1, 1)))


def gains(found: Tracks, truth: Tracks) -> dict[str, float]:
    """For each mode, the slope of the found values against the true ones, less 1."""
    names, slopes = SHAPE_COLUMNS[truth.dimensions], {}
    for mode in dict.fromkeys(name.removesuffix("_re").removesuffix("_im") for name in names):
        x, y = (np.concatenate([t.columns[n] for n in names if n.startswith(mode)]) for t in (truth, found))
        slopes[mode] = np.polyfit(x, y, 1)[0] - 1
    return slopes
