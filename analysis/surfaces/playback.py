"""A cell's boundary through time, in a form that can be drawn."""

from typing import NamedTuple

import numpy as np

from .. import Array, InputError, Tracks, UnsuitableData
from ..numerics import harmonics
from .axis import lab_shapes
from .preview import cell_radius, stored_previews, template

# A sphere deformed by large shape variables would pass through its own centre.
LEAST_RADIUS = 0.2
TYPICAL_UROPOD_DISTANCE = 1.6  # in radii; it sizes the drawing when a table has no area


class Likeness(NamedTuple):
    """Row t's boundary is `position[t] + radius[t] * basis @ previews[t]`, with the basis of `preview.template`."""

    previews: Array
    radius: Array
    rebuilt: bool  # from the shape variables, because the boundary itself is not known


def likeness(tracks: Tracks) -> Likeness:
    previews, uropods = stored_previews(tracks), tracks.vectors("uropod")
    radius = cell_radius(tracks.columns.get("area", np.full(len(tracks.frame), np.nan)), tracks.dimensions)
    if previews is not None and (uropods is None or np.isfinite(previews).any()):
        return Likeness(previews, radius, rebuilt=False)
    if uropods is None or tracks.level != "shape":
        raise UnsuitableData(
            "These data have no shapes. The shape page needs meshes, label images or outlines, or a table with a "
            "uropod and shape variables. To relate a measured column, such as area or elongation, to speed, choose it "
            "under Measurements on the Tests page."
        )
    nodes = template(tracks.dimensions)
    radii = np.maximum(1 + lab_shapes(tracks) @ harmonics(nodes.directions).T, LEAST_RADIUS)
    previews = nodes.projection @ (radii[..., None] * nodes.directions)
    by_uropod = np.linalg.norm(tracks.position - uropods, axis=1) / TYPICAL_UROPOD_DISTANCE
    return Likeness(previews, np.where(radius > 0, radius, by_uropod), rebuilt=True)


def find_cell(tracks: Tracks, movie: str | None, cell: str | None) -> int:
    """The number of the cell with these names. Where they leave a choice, the one with most shapes, then points."""
    fits = np.ones(len(tracks.cells), bool)
    for label, name in (("movie", movie), ("cell", cell)):
        if name is not None:
            known = tracks.cells.loc[fits, label].unique()
            if name not in known:
                listed = ", ".join(known[:12]) + (", ..." if len(known) > 12 else "")
                raise InputError(f"There is no {label} {name!r}. Choose from: {listed}.")
            fits &= (tracks.cells[label] == name).to_numpy()
    known_rows = np.isfinite(tracks.columns.get("uropod_x", tracks.columns.get("area", tracks.frame)))
    return int(np.lexsort((-tracks.lengths, -np.bincount(tracks.cell_index, known_rows), ~fits))[0])


def one_cell(tracks: Tracks, number: int) -> Tracks:
    return tracks.group(np.arange(len(tracks.cells)) == number)
