"""The `modes` analysis: every variable in the co-moving frame, and their means and variances (Low, Table 1)."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations

import numpy as np
import pandas as pd

from .. import AXES, HARMONICS, SURFACE_PREFIX, Array, Tracks, UnsuitableData, option
from ..inference import ragged_average
from ..kinematics import (
    S00,
    ModeOptions,
    Sector,
    Variable,
    axis_warnings,
    frames_of,
    log_radius,
    sectors_of,
    shapes_in_frames,
)
from ..numerics import about_cell_means, cell_means
from ..quality import diagnose
from ..result import Findings, per_condition
from ..surfaces import why_no_axis

S33 = Variable("s33", "triangularity", 3)


@dataclass(frozen=True, kw_only=True)
class ModeSummaryOptions(ModeOptions):
    movie: str | None = option(None, "Movie", "Movie of the cell to draw.", instant=True)
    cell: str | None = option(None, "Cell", "The cell to draw; the longest track by default.", instant=True)


@per_condition
def modes(tracks: Tracks, options: ModeSummaryOptions) -> Findings:
    """Shape, velocity and turning in the frame that moves with each cell. It needs a polarity axis.

    Returns
    -------
    Result
        ``modes``: the tidy table, with `v0`, `v1` and `th` from each row to the next frame (length units and
        radians per frame). In 3-D, `xaxis_*` is the parallel-transported axis, and all phases refer to it.
        ``summary``: means, variances and covariances with 95% intervals, cells weighted by their frames. Those of
        m = 0 are about each cell's own mean, and the others about zero.
    """
    if (uropod := tracks.vectors("uropod")) is None:
        if tracks.has_lab_shape or f"{SURFACE_PREFIX}0" in tracks.columns:
            raise UnsuitableData(
                "Modes are measured along each cell's polarity axis. These data have shapes, but no axis. "
                + why_no_axis(tracks)
            )
        raise UnsuitableData(
            "Modes are measured along each cell's polarity axis, and these data have positions only. They need "
            "uropod_x, uropod_y (and uropod_z) columns or a table of uropods; meshes, outlines or label images of "
            "polarised cells give the shape as well. Motion, covariance and the model work with tracks alone."
        )
    sectors = sectors_of(tracks, options)
    table, extras = tracks.to_table(), {}
    if tracks.dimensions == 3:
        frames = frames_of(tracks, uropod)
        table[[f"xaxis_{axis}" for axis in AXES]] = frames[:, 0]
        if tracks.level == "shape":
            shapes = shapes_in_frames(tracks, frames)
            for ell, m in HARMONICS:
                table = table.assign(**_columns(f"s{ell}_{m}", shapes[f"s{ell}{m}"]))
            extras[S33] = shapes["s33"]
            if "area" in tracks.columns:
                extras[S00] = log_radius(tracks)
    for sector in sectors.values():
        for variable, values in zip(sector.velocities, sector.w.T, strict=True):
            table = table.assign(**_columns(variable.name, values))
    cells = tracks.cells[["movie", "cell"]].assign(first_row=tracks.starts[:-1], points=tracks.lengths)
    return Findings(
        tables={"modes": table, "summary": _summary(tracks, sectors, extras)},
        drawings={"cells": cells, "variables": _variables(sectors, table)},
        units=tracks.units,
        warnings=axis_warnings(sectors),
    )


def _columns(name: str, values: Array) -> dict[str, Array]:
    return {f"{name}_re": values.real, f"{name}_im": values.imag} if np.iscomplexobj(values) else {name: values}


def _variables(sectors: dict[int, Sector], table: pd.DataFrame) -> pd.DataFrame:
    """Each variable with the stem of its columns in the tidy table."""
    stems = {f"s{ell}{m}": f"s{ell}_{m}" for ell, m in HARMONICS}
    rows = [
        (m, v.name, v.words, v.words if v.words in table and v not in sector.velocities else stems.get(v.name, v.name))
        for m, sector in sectors.items()
        for v in sector.variables
    ]
    return pd.DataFrame(rows, columns=["m", "name", "words", "column"])


def _summary(tracks: Tracks, sectors: dict[int, Sector], extras: dict[Variable, Array]) -> pd.DataFrame:
    rows, replication = [], diagnose(tracks).replication
    for m, kind, variables, meaning, terms in _moments(tracks, sectors, extras):
        average = ragged_average(cell_means(terms, tracks.starts), tracks.lengths, replication)
        if kind == "var":
            average = average._replace(low=np.maximum(average.low, 0))
        if (kind, variables) == ("mean", [S00]):
            kind, meaning, average = "exp mean", "radius of equal area", average.mapped(np.exp)
        names = " ".join(variable.name for variable in variables)
        rows.append((str(m), f"{kind} {names}", meaning, *map(float, average.interval), int(average.n), kind, names))
    columns = ["sectors", "quantity", "meaning", "estimate", "low", "high", "cells", "kind", "of"]
    return pd.DataFrame(rows, columns=columns).assign(**replication.columns)


def _moments(
    tracks: Tracks, sectors: dict[int, Sector], extras: dict[Variable, Array]
) -> Iterator[tuple[int, str, list[Variable], str, Array]]:
    """(sector, kind, variables, meaning, per-frame terms) of each row of the summary."""
    for m, sector in sectors.items():
        # s33 belongs to no sector that can be chosen, and is listed with the highest.
        series = {variable: values for variable, values in extras.items() if min(variable.m, 2) == m}
        series |= zip(sector.variables, (*sector.x.T, *sector.w.T), strict=True)
        if m == 0:
            yield from ((m, "mean", [v], f"mean {v.words}", values) for v, values in series.items())
            series = {v: about_cell_means(values, tracks.starts) for v, values in series.items()}
        for v, values in series.items():
            yield m, "var", [v], f"{'mean square' if m else 'variance'} of {v.words}", np.abs(values) ** 2
        for a, b in combinations(sector.positions, 2):
            product, meaning = series[a] * series[b].conj(), f"covariance of {a.words} and {b.words}"
            yield m, "cov", [a, b], meaning, product.real
            if sector.is_complex:
                yield m, "imag cov", [a, b], f"handed part of the {meaning}", product.imag
