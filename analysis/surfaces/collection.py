"""A movie's boundaries, reduced to a few numbers each as they arrive, and then made into tracks."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from .. import AXES, Array, InputError, Provenance, Tracks
from ..numerics import mesh_shape, polygon_shape
from .acquisition import Acquisition
from .axis import estimated_uropods, with_axis
from .boundary import Boundary, Unusable
from .preview import as_columns, cell_radius, fit_preview, template
from .uropods import annotated_uropods, stated_interval

NO_AXIS = "No polarity axis was found"


class Measured(NamedTuple):
    """One boundary. `shape` is along the lab axes."""

    area: float
    elongation: float
    centroid: Array
    shape: Array
    preview: Array


class Row(NamedTuple):
    cell: str
    frame: int
    measured: Measured | None
    mask_centroid: Array | None


def measure(boundary: Boundary) -> Measured:
    vertices, dimensions = boundary.vertices, boundary.vertices.shape[1]
    area, centroid, shape = polygon_shape(vertices) if boundary.faces is None else mesh_shape(vertices, boundary.faces)
    preview = fit_preview(boundary, centroid, float(cell_radius(area, dimensions)))
    _, principal_axes = np.linalg.eigh(np.cov((template(dimensions).basis @ preview).T))
    extents = np.ptp(principal_axes.T @ vertices.T, axis=1)
    return Measured(area, extents.max() / extents.min(), centroid, shape, preview.astype(np.float32))


@dataclass
class Collection:
    format: str
    rows: list[Row] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    unusable: dict[str, list[str]] = field(default_factory=dict)  # reason -> places
    smoothed: int = 0

    def add(
        self, cell: str, frame: int, place: str, boundary: Callable[[], Boundary], mask_centroid: Array | None = None
    ) -> None:
        """Measure a boundary, or count why it cannot be; `place` names it in messages."""
        try:
            checked = boundary()
        except Unusable as reason:
            self.unusable.setdefault(str(reason), []).append(place)
            if mask_centroid is not None:
                self.rows.append(Row(cell, frame, None, mask_centroid))
        else:
            self.smoothed += checked.smoothed
            self.rows.append(Row(cell, frame, measure(checked), mask_centroid))

    def tracks(self, acquisition: Acquisition, length_unit: str) -> Tracks:
        """Tracks with shape variables about the polarity axis, or plain tracks if there is no axis."""
        if not self.rows or (acquisition.uropods is not None and not any(row.measured for row in self.rows)):
            raise InputError(" ".join(["No usable cell was found.", *self._unusable_notes("Left out")]))
        notes = list(self.notes)
        if self.smoothed:
            notes.append(f"{self.smoothed:,} boundaries followed the pixel grid, and were smoothed as masks are.")
        if acquisition.frame_interval is None and (interval := stated_interval(acquisition)):
            acquisition = replace(acquisition, frame_interval=interval)
            notes.append(f"The frame interval, {interval:g} s, is that of the uropod table.")
        if whole := [row for row in self.rows if row.measured]:
            tracks, shape = _as_tracks(whole, acquisition, length_unit, at_masks=False)
            found = (estimated_uropods if acquisition.uropods is None else annotated_uropods)(
                tracks, shape, acquisition
            )
            notes += found.notes
            if found.uropods is not None:
                notes += self._unusable_notes("Left out")
                provenance = self._provenance(notes, found.rests_on, dropping=True)
                return replace(with_axis(tracks, shape, found.uropods), provenance=provenance)
        at_masks = self.rows[0].mask_centroid is not None
        notes += self._unusable_notes("Kept as positions, without area or elongation" if at_masks else "Left out")
        notes.insert(0, f"{NO_AXIS}, so there are no shape variables; tracks, area and elongation can be analysed.")
        tracks, _ = _as_tracks(self.rows, acquisition, length_unit, at_masks)
        return replace(tracks, provenance=self._provenance(notes, "", dropping=not at_masks))

    def _provenance(self, notes: list[str], polarity_axis: str, dropping: bool) -> Provenance:
        dropped = {reason: len(places) for reason, places in self.unusable.items() if dropping}
        return Provenance(format=self.format, dropped=dropped, notes=tuple(notes), polarity_axis=polarity_axis)

    def _unusable_notes(self, fate: str) -> list[str]:
        return [
            f"{fate}: {reason} ({'; '.join(places[:5])}{f'; and {len(places) - 5:,} more' if places[5:] else ''})."
            for reason, places in self.unusable.items()
        ]


def _as_tracks(rows: list[Row], acquisition: Acquisition, length_unit: str, at_masks: bool) -> tuple[Tracks, Array]:
    """Rows as tracks, placed at the centroids of masks or of boundaries, and their shapes along the lab axes."""
    order = {cell: number for number, cell in enumerate(dict.fromkeys(row.cell for row in rows))}
    rows = sorted(rows, key=lambda row: (order[row.cell], row.frame))
    position = np.array([row.measured.centroid if row.measured and not at_masks else row.mask_centroid for row in rows])
    table = pd.DataFrame(position, columns=AXES[: position.shape[1]])
    table = table.assign(movie=acquisition.movie, cell=[row.cell for row in rows], frame=[row.frame for row in rows])
    tracks = Tracks.from_table(table, frame_interval=acquisition.frame_interval, length_unit=length_unit)
    example = next((row.measured for row in rows if row.measured), None)
    if example is None:
        return tracks, np.empty(0)
    missing = Measured._make(np.full_like(value, np.nan) for value in example)
    area, elongation, centroid, shape, previews = map(
        np.array, zip(*(r.measured or missing for r in rows), strict=True)
    )
    constant = template(tracks.dimensions).degrees.argmin()
    previews[:, constant] += (centroid - position) / cell_radius(area, tracks.dimensions)[:, None]
    return replace(tracks, columns={"area": area, "elongation": elongation, **as_columns(previews)}), shape
