"""The polarity axis: which cells have one, and shape variables about it."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import compress, pairwise, starmap
from typing import NamedTuple

import numpy as np

from .. import AXES, HARMONICS, LAB_SHAPE_COLUMNS, SHAPE_COLUMNS, Array, Tracks, report_progress, stage
from ..kinematics import shapes_in_frames
from ..numerics import in_frames
from .acquisition import Acquisition
from .polarity import NARROW_REAR, body_frames, polarity_of
from .preview import cell_radius, stored_previews
from .rear import Crawler

# A few cells seem polarised by chance, so a movie needs this share of its points polarised.
LEAST_POLARISED = 0.2
# The share of the progress bar that reading takes; finding the axis takes the rest.
READING = 0.85
# The note that says why cells have no axis begins so.
NO_AXIS, IN_LAB = "No polarity axis was", "so shapes are analysed in the lab frame"
TOO_FEW = "which is too few; nuclei and round cells have none"
BY_CHANCE = "but all in all the paths follow it too loosely, or too briefly to rule out chance"


class FoundAxis(NamedTuple):
    uropods: Array | None  # (rows, dimensions) with NaN where there is none; None if no cell has an axis
    rests_on: str = ""
    notes: Sequence[str] = ()


def with_axis(tracks: Tracks, lab_shape: Array, uropods: Array) -> Tracks:
    """Set the uropod, x axis and shape columns, given the shape variables along the lab axes."""
    frames = body_frames(tracks.position, uropods, tracks.starts, tracks.vectors("xaxis"))
    columns = {f"uropod_{axis}": values for axis, values in zip(AXES, uropods.T, strict=False)}
    if tracks.dimensions == 3:
        columns |= {f"xaxis_{axis}": values.copy() for axis, values in zip(AXES, frames[:, 0].T, strict=True)}
    # About a principal axis the tilt is zero, and its rounding errors must not pass for a variable.
    shape = in_frames(lab_shape, frames)
    columns |= dict(zip(SHAPE_COLUMNS[tracks.dimensions], np.where(np.abs(shape) < 1e-10, 0, shape).T, strict=True))
    return replace(tracks, columns={**tracks.columns, **columns})


def about_given_axis(tracks: Tracks) -> Tracks:
    """If a table gave a second point to tracks with shapes in the lab frame, the shapes about that axis too."""
    if tracks.level != "uropod" or not tracks.has_lab_shape or (uropods := tracks.vectors("uropod")) is None:
        return tracks
    notes = tuple(note for note in tracks.provenance.notes if NO_AXIS not in note)
    origin = replace(tracks.provenance, notes=notes, polarity_axis="the table's uropod")
    shape = np.column_stack([tracks.columns[name] for name in LAB_SHAPE_COLUMNS[tracks.dimensions]])
    return replace(with_axis(tracks, shape, uropods), provenance=origin)


def why_no_axis(tracks: Tracks) -> str:
    """What reading said, of shapes without an axis."""
    notes = (note for note in tracks.provenance.notes if NO_AXIS in note)
    return next(notes, f"{NO_AXIS} given, {IN_LAB}. To give one, bring a uropod table.")


def lab_shapes(tracks: Tracks) -> Array:
    """The shape variables along the lab axes: what `with_axis` was given."""
    uropods = tracks.vectors("uropod")
    assert uropods is not None
    frames = body_frames(tracks.position, uropods, tracks.starts)
    if tracks.dimensions == 2:
        columns = [tracks.columns[name] for name in SHAPE_COLUMNS[2]]
    else:
        modes = zip(HARMONICS, shapes_in_frames(tracks, frames).values(), strict=True)
        columns = [part for (_, m), values in modes for part in ((values.real, values.imag) if m else (values,))]
    return in_frames(np.column_stack(columns), frames.swapaxes(1, 2))


def in_lab_frame(tracks: Tracks) -> Tracks:
    """The tracks as if no cell had a polarity axis, with any shapes along the lab axes."""
    if tracks.level == "tracks":
        return tracks
    about_axis = (*SHAPE_COLUMNS[tracks.dimensions], *(f"{name}_{a}" for name in ("uropod", "xaxis") for a in AXES))
    columns = {name: values for name, values in tracks.columns.items() if name not in about_axis}
    if tracks.level == "shape":
        for name, values in zip(LAB_SHAPE_COLUMNS[tracks.dimensions], lab_shapes(tracks).T, strict=True):
            columns[name] = np.where(np.isnan(values), columns.get(name, np.nan), values)
    return replace(tracks, columns=columns, provenance=replace(tracks.provenance, polarity_axis=""))


def estimated_uropods(tracks: Tracks, lab_shape: Array, acquisition: Acquisition) -> FoundAxis:
    """The rear of each cell that has the kind of polarity which the movie's cells show, if they show one."""
    if acquisition.polarity == "never":
        return FoundAxis(None, notes=[f"{NO_AXIS} sought, {IN_LAB}. Polarity is 'never'."])
    previews, radius = stored_previews(tracks), cell_radius(tracks.columns["area"], tracks.dimensions)
    assert previews is not None
    rows = list(starmap(slice, pairwise(tracks.starts)))
    cells = [
        Crawler(previews[own], tracks.position[own] / np.median(radius[own]), tracks.frame[own], lab_shape[own])
        for own in rows
    ]
    if acquisition.polarity == "always":
        kind, polarised = NARROW_REAR, np.ones(len(cells), bool)
        rests_on = "the most protruding trailing end, whether or not the cell is polarised"
    else:
        with stage(READING, 0.95):
            kind, polarised, convincing = polarity_of(cells)
        rests_on = kind.rests_on
    tally = f"{polarised.sum():,} of {len(polarised):,} cells {kind.words}"
    remedy = "Give a uropod table, or set polarity to 'always' to use each cell's most protruding trailing end."
    few = tracks.lengths[polarised].sum() < LEAST_POLARISED * len(radius)
    if acquisition.polarity == "auto" and (few or not convincing):
        cause = TOO_FEW if few else BY_CHANCE
        return FoundAxis(None, notes=[f"{NO_AXIS} found, {IN_LAB}. {tally}, {cause}. {remedy}"])
    uropods = np.full(tracks.position.shape, np.nan)
    for own, cell in compress(zip(rows, cells, strict=True), polarised):
        report_progress(0.95 + 0.05 * own.start / len(radius), "Finding each cell's rear")
        uropods[own] = tracks.position[own] + radius[own, None] * kind.rear(cell)
    notes = [] if polarised.all() else [f"{tally}. The others count only in the lab frame. {remedy}"]
    return FoundAxis(uropods, rests_on, notes)
