"""`Spots` to tracks: order the rows, find the frames, cut at branches, and count what is left out."""

from functools import partial

import numpy as np
import pandas as pd

from ...data import AXES, GEOMETRY, LABELS, SHAPE_COLUMNS, Array, Provenance, Tracks
from ...errors import InputError
from ...numerics import run_starts
from ...surfaces import Collection, closed_outline
from ...unit_names import length_unit
from ..measurements import check_geometry
from ..options import HOW_TO_MAP, ReadOptions
from ..spots import TEXT, InputTracks, Spots
from .calibration import calibrate_lengths, calibrate_time
from .frames import frame_stride, number_frames
from .lineage import parents_of, with_parents
from .rows import Cells, Rows, drop_repeated, number_cells, sort_rows, usable_rows

# Steps this long, relative to the distance between any two points, join unrelated cells.
_ABSURD_STEP = 0.7


def assemble(spots: Spots, options: ReadOptions) -> InputTracks:
    rows = usable_rows(spots)
    cells = number_cells(spots, rows)
    sort_rows(spots.name, rows)
    stamps = [name for name in ("frame", "time") if name in rows.values]
    rows.values["number"], cells["step"] = number_frames(spots, rows, cells)
    drop_repeated(spots, rows, cells)
    stride = frame_stride(rows)
    starts = run_starts(rows["cell"])
    kept = rows["source" if "source" in rows.values else "cell"][starts[:-1]]
    cells = {name: values[kept] for name, values in cells.items()}
    axes = _axes(spots, rows, cells, starts)
    check_geometry(spots.name, rows.columns, len(axes))
    _note_missing_geometry(spots, rows.columns)
    position, columns, unit = calibrate_lengths(spots, np.column_stack([rows[a] for a in axes]), rows.columns, options)
    intervals, stated = calibrate_time(spots, cells["step"], stride, options)
    labels = {name: pd.array(_cell_names(cells) if name == "cell" else cells[name], TEXT) for name in LABELS}
    tracks = Tracks(
        position=position,
        frame=rows["number"] // stride if stride > 1 else rows["number"],
        starts=starts,
        cells=pd.DataFrame({**labels, "frame_interval": intervals}, copy=False),
        columns=columns,
        # A column that the pixel size has scaled is no longer in the file's unit.
        measurement_units={n: u for n, u in spots.measurement_units.items() if columns.get(n) is rows.columns.get(n)},
        length_unit=unit,
        provenance=Provenance(
            format=spots.format,
            dropped={reason: int(count) for reason, count in spots.dropped.items() if count},
            notes=tuple(spots.notes),
            shared_clock=spots.shared_clock,
            drift_removed=spots.drift_removed,
        ),
    )
    tracks = tracks.with_texts({name: text[rows["row"]] for name, text in spots.texts.items() if name != "parent"})
    tracks = with_parents(tracks, parents_of(spots, rows, tracks, cells["track"]))
    if spots.outlines and len(axes) == 2:
        tracks = _with_outlines(tracks, [spots.outlines.get(row) for row in rows["row"].tolist()], options)
    if spots.guessed:
        _check_sense(spots.name, tracks)
    stated |= {"pixel_size": spots.offered_pixel_size, "length_unit": length_unit(spots.length_unit) or ""}
    return InputTracks(
        tracks=tracks,
        track_ids=cells["track"],
        stamps={n: rows[n] for n in stamps},
        stated=stated,
        timed_by_file=options.seconds is None and not spots.exact,
        aside=spots.aside,
    )


def _with_outlines(tracks: Tracks, outlines: list[Array | None], options: ReadOptions) -> Tracks:
    boundaries = [
        None if offsets is None else partial(closed_outline, position + offsets * (options.pixel_size or 1))
        for position, offsets in zip(tracks.position, outlines, strict=True)
    ]
    return Collection(tracks.provenance.format).onto(tracks, boundaries, options.polarity)


def _axes(spots: Spots, rows: Rows, cells: Cells, starts: Array) -> tuple[str, ...]:
    """A z that is constant in every movie is no dimension."""
    if "z" in rows.values:
        z, movie = rows["z"], pd.factorize(cells["movie"])[0]
        borders = starts[1:-1][np.diff(movie) != 0]
        if np.count_nonzero(z[1:] != z[:-1]) > np.count_nonzero(z[borders] != z[borders - 1]):
            return AXES
        if SHAPE_COLUMNS[3][0] in rows.columns:
            return AXES
    if SHAPE_COLUMNS[3][0] not in rows.columns:
        rows.columns.pop("uropod_z", None)
    return AXES[:2]


def _note_missing_geometry(spots: Spots, columns: dict[str, Array]) -> None:
    present = [np.isnan(columns[name]) for name in GEOMETRY if name in columns]
    if present and (count := np.logical_or.reduce(present).sum()):
        spots.notes.append(f"{count:,} rows lack a uropod or shape value; analyses of those treat them as gaps.")


def _cell_names(cells: Cells) -> Array:
    """The track's ID, with `.1`, `.2`, ... for the pieces of one that was cut."""
    if len(set(cells["track"])) == len(cells["track"]):
        return cells["track"]
    table = pd.DataFrame({name: cells[name] for name in ("movie", "track")}, dtype=TEXT)
    if not (cut := table.duplicated(keep=False)).any():
        return cells["track"]
    piece = table.groupby(["movie", "track"]).cumcount() + 1
    return table["track"].mask(cut, table["track"] + "." + piece.astype(str)).to_numpy()


def _check_sense(name: str, tracks: Tracks) -> None:
    steps = np.flatnonzero(tracks.has_step)
    if not len(steps):
        raise InputError(
            f"{name}: with the columns as guessed, no track has points in two successive frames. {HOW_TO_MAP}"
        )
    if len(tracks.cells) < 5 or len(steps) < 4 * len(tracks.cells):
        return
    rows = np.random.default_rng(0).choice(steps, 2000)
    step = np.median(np.linalg.norm(tracks.position[rows + 1] - tracks.position[rows], axis=1))
    apart = np.median(np.linalg.norm(np.diff(tracks.position[rows], axis=0), axis=1))
    if step > _ABSURD_STEP * apart:
        raise InputError(
            f"{name}: with the columns as guessed, a step ({step:.3g}) is about as long as the distance between any "
            f"two points ({apart:.3g}), so track and frame are probably mistaken. {HOW_TO_MAP}"
        )
