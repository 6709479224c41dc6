"""A movie's boundaries, reduced to a few numbers each as they arrive, and then made into tracks."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd
import scipy

from .. import AXES, LAB_SHAPE_COLUMNS, Array, InputError, Provenance, Tracks, report_progress
from ..numerics import mesh_shape, polygon_shape
from .acquisition import Acquisition, Polarity
from .axis import IN_LAB, NO_AXIS, READING, estimated_uropods, with_axis
from .boundary import Boundary, Unusable
from .preview import as_columns, cell_radius, fit_preview, template
from .uropods import annotated_uropods, stated_interval

IN_TABLE = "_in_table"
NO_SHAPES = f"{NO_AXIS} found, since no boundary gives a shape; the tracks can be analysed."
NOT_SOUGHT = f"{NO_AXIS} sought in a tracker's tracks, {IN_LAB}. To seek one, set polarity to 'always'."
SAME_MEASURE = 0.05  # a count of pixels differs by less from the area within their smoothed outline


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
    # For so small a matrix, `eigh` spends five times as long on its checks as LAPACK does on the work.
    principal_axes = scipy.linalg.lapack.dsyev(preview.T @ template(dimensions).spread @ preview)[1]
    along = principal_axes.T @ vertices.T
    extents = (along.max(axis=1) - along.min(axis=1)).tolist()
    return Measured(area, max(extents) / min(extents), centroid, shape, preview.astype(np.float32))


@dataclass
class Collection:
    format: str
    rows: list[Row] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    unusable: dict[str, list[str]] = field(default_factory=dict)  # reason -> places
    smoothed: int = 0
    coarse_z: float = 0
    dropped: Counter[str] = field(default_factory=Counter)  # what gives not even a position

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
        notes, cause = list(self.notes), [NO_SHAPES]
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
            cause = list(found.notes)
            if found.uropods is not None:
                notes += [*found.notes, *self._unusable_notes("Left out")]
                provenance = self._provenance(notes, found.rests_on, dropping=True)
                return replace(_about_axis(tracks, shape, found.uropods), provenance=provenance)
        at_masks = self.rows[0].mask_centroid is not None
        notes += self._unusable_notes("Kept as positions, without area or elongation" if at_masks else "Left out")
        tracks, shape = _as_tracks(self.rows, acquisition, length_unit, at_masks)
        return replace(_in_lab(tracks, shape), provenance=self._provenance(cause + notes, "", dropping=not at_masks))

    def onto(self, tracks: Tracks, boundaries: Sequence[Callable[[], Boundary] | None], polarity: Polarity) -> Tracks:
        """Give each row of a tracker's tracks its boundary. Positions and tracks stay as the tracker made them.

        So does the frame of their analysis, unless an axis is asked for.
        """
        cells, measured = tracks.cells["cell"].to_numpy()[tracks.cell_index], []
        for row, boundary in enumerate(boundaries):
            report_progress(READING * row / len(boundaries), "Measuring outlines")
            if boundary:
                cell, frame = cells[row], int(tracks.frame[row])
                self.add(cell, frame, f"cell {cell}, frame {frame}", boundary, tracks.position[row])
            measured.append(self.rows[-1].measured if boundary else None)
        return self.lent(tracks, measured, polarity)

    def lent(self, tracks: Tracks, measured: Sequence[Measured | None], polarity: Polarity) -> Tracks:
        """As `onto`, with each row's boundary already measured."""
        notes, rests_on = self._unusable_notes("Kept as positions, without a shape"), ""
        tracks, shape = _with_measures(tracks, measured)
        if len(shape) and polarity == "always" and tracks.level == "tracks":
            rows = np.isfinite(shape[:, 0])
            seek = partial(estimated_uropods, tracks.take_rows(rows), shape[rows])
            # The trailing end of a fan is a wing, so the kind of axis that the cells show goes first.
            if (found := seek(Acquisition())).uropods is None:
                found = seek(Acquisition(polarity=polarity))
            uropods, rests_on = np.full(tracks.position.shape, np.nan), found.rests_on
            uropods[rows] = found.uropods
            tracks = _about_axis(tracks, shape, uropods)
        elif len(shape):
            tracks = _in_lab(tracks, shape)
            notes.insert(0, NOT_SOUGHT)
        origin = replace(tracks.provenance, coarse_z=self.coarse_z)
        return replace(tracks, provenance=replace(origin, notes=(*origin.notes, *notes), polarity_axis=rests_on))

    def _provenance(self, notes: list[str], polarity_axis: str, dropping: bool) -> Provenance:
        dropped = {reason: len(places) for reason, places in self.unusable.items() if dropping}
        return Provenance(
            format=self.format,
            dropped={**self.dropped, **dropped},
            notes=tuple(notes),
            polarity_axis=polarity_axis,
            coarse_z=self.coarse_z,
        )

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
    return _with_measures(tracks, [row.measured for row in rows])


def _with_measures(tracks: Tracks, measured: Sequence[Measured | None]) -> tuple[Tracks, Array]:
    """With the area, elongation and preview of each row's boundary; and the shapes, which are empty if none has one."""
    example = next(filter(None, measured), None)
    if example is None:
        return tracks, np.empty(0)
    missing = Measured._make(np.full_like(value, np.nan) for value in example)
    area, elongation, centroid, shape, previews = map(np.array, zip(*(own or missing for own in measured), strict=True))
    constant = template(tracks.dimensions).degrees.argmin()
    previews[:, constant] += (centroid - tracks.position) / cell_radius(area, tracks.dimensions)[:, None]
    tracks = _with_column(_with_column(tracks, "area", area), "elongation", elongation)
    return replace(tracks, columns={**tracks.columns, **as_columns(previews)}), shape


def _with_column(tracks: Tracks, name: str, values: Array) -> Tracks:
    """A table's column of this name fills the gaps if it agrees. In another unit or sense, it is kept apart."""
    own = tracks.columns.get(name, np.full(len(values), np.nan))
    both = np.isfinite(own + values)
    if np.isnan(own).all() or (both.any() and np.median(np.abs(own[both] / values[both] - 1)) <= SAME_MEASURE):
        return replace(tracks, columns={**tracks.columns, name: np.where(np.isnan(values), own, values)})
    tracks = kept_apart(tracks, name)
    return replace(tracks, columns={**tracks.columns, name: values})


def kept_apart(tracks: Tracks, name: str) -> Tracks:
    """With a table's column renamed, so that it is not pooled with what boundaries give under that name."""
    apart = f"{name}{IN_TABLE}"
    note = f"The table's {name} is not that of the boundaries, and is kept as {apart}."
    return replace(
        tracks,
        columns={apart if key == name else key: values for key, values in tracks.columns.items()},
        measurement_units={apart if key == name else key: unit for key, unit in tracks.measurement_units.items()},
        provenance=replace(tracks.provenance, notes=(*tracks.provenance.notes, note)),
    )


def _in_lab(tracks: Tracks, shape: Array) -> Tracks:
    columns = dict(zip(LAB_SHAPE_COLUMNS[tracks.dimensions], shape.T, strict=False))
    return replace(tracks, columns={**tracks.columns, **columns})


def _about_axis(tracks: Tracks, shape: Array, uropods: Array) -> Tracks:
    """Where there is an axis, the shape in the lab follows from that about it. Elsewhere it has to be kept."""
    return with_axis(_in_lab(tracks, shape) if np.isnan(uropods).any() else tracks, shape, uropods)
