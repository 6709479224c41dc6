"""One cell's shape through time, and how well every cell's axis behaves."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np
import pandas as pd

from .. import AXES, Array, Options, Tracks, option
from ..kinematics import polarity_axes, sectors_of
from ..result import Findings, Result
from .axis import why_no_axis
from .mean_shape import mean_shapes
from .playback import Likeness, find_cell, likeness, one_cell
from .preview import template

SNAPSHOTS = 5
SUDDEN_TURN = 45.0  # degrees in one frame


@dataclass(frozen=True, kw_only=True)
class ShapeOptions(Options):
    uses: ClassVar[tuple[str, ...]] = ("sectors",)
    splits_conditions: ClassVar[bool] = False
    splits_groups: ClassVar[bool] = False

    movie: str | None = option(None, "Movie", "The movie of the cell to show.")
    cell: str | None = option(None, "Cell", "The cell to show; by default the one with most shapes.")


def shape(tracks: Tracks, options: ShapeOptions = ShapeOptions()) -> Result:
    """Follow one cell's shape variables, track and polarity axis, and check every cell's axis.

    Returns
    -------
    Result with the tables

    - `series`: the cell's variables, a row per `variable` and `frame`, with `m`, `time`, `real` and `imag`.
      Without a polarity axis these are its area and elongation.
    - `track`: its centroid, and its uropod if it has one.
    - `axes`: for every cell, `points`, `with_axis`, the median `angle_to_motion` between axis and step, the
      `largest_turn` of the axis in one frame with its `turn_frame`, and the number of `sudden_turns` (over 45°).
      Angles are in degrees. Absent if no cell has an axis.
    - `mean_shapes`: each condition's mean outline, or silhouette in 3-D, and its main variations.
    """
    cell = one_cell(tracks, find_cell(tracks, options.movie, options.cell))
    drawn, (movie, name) = likeness(cell), cell.cells.loc[0, ["movie", "cell"]]
    time = (cell.frame - cell.zero_frame) * cell.units.per_frame
    track = pd.DataFrame({"movie": movie, "cell": name, "frame": cell.frame, "time": time})
    tables = {"series": _series(cell, track), "track": track.assign(**dict(zip(AXES, cell.position.T, strict=False)))}
    if (uropods := cell.vectors("uropod")) is not None:
        tables["track"][[f"uropod_{axis}" for axis in AXES[: cell.dimensions]]] = uropods
        tables["axes"] = _axis_checks(tracks)
    if len(means := mean_shapes(tracks)):
        tables["mean_shapes"] = means
    about = {"rebuilt": drawn.rebuilt, "polarity_axis": tracks.provenance.polarity_axis or "the table's uropod"}
    about["no_axis"] = why_no_axis(tracks) if uropods is None else ""
    drawings = {"about": pd.DataFrame([about]), "snapshots": _snapshots(cell, drawn)}
    return Result({"": Findings(tables=tables, drawings=drawings, units=cell.units)}, options).judged(options)


def _series(cell: Tracks, track: pd.DataFrame) -> pd.DataFrame:
    uropods = cell.vectors("uropod")
    if uropods is None or np.isnan(cell.increments(uropods)).all():
        unknown = np.full(len(track), np.nan)
        parts = [(0, name, name, cell.columns.get(name, unknown)) for name in ("area", "elongation")]
    else:
        parts = [
            (m, variable.name, variable.words, values)
            for m, sector in sectors_of(cell).items()
            for variable, values in zip(sector.positions, sector.x.T, strict=True)
        ]
    return pd.concat(
        [track.assign(m=m, variable=name, words=words, real=x.real, imag=x.imag) for m, name, words, x in parts],
        ignore_index=True,
    )


def _axis_checks(tracks: Tracks) -> pd.DataFrame:
    uropods = tracks.vectors("uropod")
    assert uropods is not None
    axes, steps = polarity_axes(tracks.position, uropods), tracks.steps
    turns = _angles(axes, axes + tracks.increments(axes))
    rows = pd.DataFrame({"axis": axes[:, 0], "angle": _angles(axes, polarity_axes(steps, np.zeros(1))), "turn": turns})
    cells = rows.assign(sudden=turns > SUDDEN_TURN, known=np.nan_to_num(turns)).groupby(tracks.cell_index)
    return tracks.cells[["movie", "cell"]].assign(
        points=tracks.lengths,
        with_axis=cells["axis"].count(),
        angle_to_motion=cells["angle"].median(),
        largest_turn=cells["turn"].max(),
        turn_frame=tracks.frame[cells["known"].idxmax()],
        sudden_turns=cells["sudden"].sum(),
    )


def _angles(first: Array, second: Array) -> Array:
    return np.degrees(np.arccos(np.clip((first * second).sum(axis=1), -1, 1)))


def _snapshots(cell: Tracks, drawn: Likeness) -> pd.DataFrame:
    """The boundary at a few times, as lines broken by NaN: an outline, or the edges of a coarse mesh."""
    known = np.flatnonzero(np.isfinite(drawn.previews).all(axis=(1, 2)) & np.isfinite(drawn.radius))
    if cell.dimensions == 2:
        basis, strokes, count = template(2).basis, np.arange(len(template(2).basis))[None], SNAPSHOTS
    else:
        basis, strokes, count = template(3, 160).basis, template(3, 160).faces, 2
    rows = known[np.linspace(0, len(known) - 1, min(count, len(known))).astype(int)]
    points = cell.position[rows, None] + drawn.radius[rows, None, None] * (basis @ drawn.previews[rows])
    lines = points[:, np.column_stack([strokes, strokes[:, :1], strokes[:, :1]])]
    lines[:, :, -1] = np.nan
    table = pd.DataFrame(lines.reshape(-1, cell.dimensions), columns=AXES[: cell.dimensions])
    return table.assign(frame=np.repeat(cell.frame[rows], lines.shape[1] * lines.shape[2]))
