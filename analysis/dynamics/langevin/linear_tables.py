"""A fitted Langevin model as tables, in the data's units."""

from collections.abc import Iterator
from itertools import product
from operator import attrgetter

import numpy as np
import pandas as pd

from ... import Array
from ...inference import typical_span
from ...models.linear import Continuous, LangevinFit, Uncertainty, WithSlowPart, points_per_cell
from ...result import Row

# The power of time that divides each matrix.
TIME_POWERS = {"A_x": 2, "A_v": 1, "D": 3, "noise": 0}


def time_rows(fit: LangevinFit, uncertainty: Uncertainty) -> list[Row]:
    """`time` is given only where it is resolved; `best_fit` always is."""
    points, per_frame = points_per_cell(fit.sector), fit.sector.tracks.units.per_frame
    span = typical_span(points - 1, points)  # gaps do not count
    (time, low, high, *_), resolved = uncertainty.times(span)
    # A misfit that is too small to withhold the longest time for still says how far off it may be.
    low[0], high[0] = low[0] / fit.misfit.size, high[0] * fit.misfit.size
    # Slices leave errors that outlast a frame. Times come out short by up to about twice the step's share.
    high *= 1 + 2 * fit.sector.tracks.provenance.coarse_z
    high[0] = max(high[0], fit.upper_limit) if fit.upper_limit < span else np.inf
    resolved[0] &= fit.upper_limit < span
    columns = {
        "rank": np.arange(len(time)) + 1,
        "time": np.where(resolved, time * per_frame, np.nan),
        "low": low * per_frame,
        "high": high * per_frame,
        "status": np.where(resolved, "ok", "unresolved"),
        "best_fit": time * per_frame,
        "period": _periods(fit),
    }
    rows = zip(*(column.tolist() for column in columns.values()), strict=True)
    return [dict(zip(columns, row, strict=True), span=span * per_frame, reason="") for row in rows]


def failed_row(reason: str) -> Row:
    row = {"rank": 1, "time": np.nan, "low": np.nan, "high": np.nan, "status": "failed"}
    return row | {"best_fit": np.nan, "period": np.nan, "span": np.nan, "reason": reason}


def failed_times(reason: str) -> pd.DataFrame:
    return pd.DataFrame([failed_row(reason)])


def moment_times_table(fit: LangevinFit) -> pd.DataFrame:
    rates = fit.rates.real
    return pd.DataFrame(
        {
            "rank": np.arange(len(rates)) + 1,
            "time": fit.sector.tracks.units.per_frame / rates,
            "rate_per_frame": rates,
            "period": _periods(fit),
            "status": "matched",
            "reason": "",
        }
    )


def withheld_times(reason: str) -> pd.DataFrame:
    return failed_times(reason).assign(low=0.0, high=np.inf, status="unresolved")


def failed_moment_times(reason: str) -> pd.DataFrame:
    row = {"rank": [1], "time": np.nan, "rate_per_frame": np.nan, "period": np.nan}
    return pd.DataFrame(row | {"status": "failed", "reason": reason})


def matrices_table(fit: LangevinFit) -> pd.DataFrame:
    """A row per entry of A_x, A_v, D and the noise's covariance. `value_per_frame` is in the paper's units."""
    model, variables = fit.process, fit.sector.variables
    p, names = model.positions, [variable.name for variable in variables]
    rates = [f"d{name}" for name in names[:p]] + names[p:]
    labels = [
        (matrix, row, column)
        for matrix, columns in (("A_x", names[:p]), ("A_v", rates), ("D", rates))
        for row in rates
        for column in columns
    ] + [("noise", row, column) for row in names for column in names]
    table = pd.DataFrame(labels, columns=["matrix", "row", "column"])
    values = np.concatenate([model.A_x.ravel(), model.A_v.ravel(), model.D.ravel(), model.noise.ravel()])
    return table.assign(value=values * _per_time(fit, table), value_per_frame=values)


def matrices_with_intervals(fit: LangevinFit, uncertainty: Uncertainty, scale: Array) -> pd.DataFrame:
    """`scale` is the unit of each variable in the models of `uncertainty`."""
    table, p = matrices_table(fit), fit.process.positions
    drift = np.array(uncertainty.interval(lambda models: models.acceleration).interval)
    drift *= scale[:, None] / np.append(scale[:p], scale)
    diffusion = np.array(uncertainty.interval(lambda models: models.diffusion).interval)
    own = uncertainty.interval(lambda models: np.log(models.diffusion.diagonal(axis1=1, axis2=2)))
    diffusion[:, np.eye(len(scale), dtype=bool)] = np.exp(np.clip(own.interval, -100, 100))
    noise = np.array(uncertainty.interval(lambda models: models.noise).interval)
    own = uncertainty.interval(lambda models: np.sqrt(models.noise.diagonal(axis1=1, axis2=2)))
    noise[:, np.eye(len(scale), dtype=bool)] = np.clip(own.interval, 0, None) ** 2
    parts = drift[..., :p], drift[..., p:], diffusion * np.outer(scale, scale), noise * np.outer(scale, scale)
    _, low, high = np.hstack([part.reshape(3, -1) for part in parts]) * _per_time(fit, table)
    table = table.assign(low=low, high=high)
    return pd.concat([table, *_slow_part(fit, uncertainty, scale[:p])], ignore_index=True)


def _slow_part(fit: LangevinFit, uncertainty: Uncertainty, scale: Array) -> Iterator[pd.DataFrame]:
    """The entries of its covariance, if the model has one."""
    if isinstance(fit.process, WithSlowPart):
        found = uncertainty.interval(attrgetter("slow")).interval
        value, low, high = (np.array(found) * np.outer(scale, scale)).reshape(3, -1)
        names = [variable.name for variable in fit.sector.positions]
        table = pd.DataFrame(product(["slow"], names, names), columns=["matrix", "row", "column"])
        yield table.assign(value=value, value_per_frame=value, low=low, high=high)


def eigenmodes_table(fit: LangevinFit, uncertainty: Uncertainty) -> pd.DataFrame:
    """How much of each mode lies in each variable, with variables in units of their standard deviation."""
    variables, p = fit.sector.variables, fit.process.positions
    observed = np.r_[:p, 2 * p : p + len(variables)]
    spread = np.sqrt(uncertainty.best.covariance[0].diagonal()[observed])

    def components(models: Continuous) -> Array:
        values, vectors = np.linalg.eig(models.drift)
        order = np.argsort(-values.astype(complex))
        vectors = np.take_along_axis(vectors, order[:, None], axis=2)[:, observed].mT / spread
        largest = np.take_along_axis(vectors, np.abs(vectors).argmax(axis=2, keepdims=True), axis=2)
        return vectors / largest / np.linalg.norm(vectors / largest, axis=2, keepdims=True)

    best = components(uncertainty.best)[0]
    share = uncertainty.interval(lambda models: np.abs(components(models)) ** 2).mapped(lambda ends: ends.clip(0, 1))
    return pd.DataFrame(
        {
            "rank": np.repeat(np.arange(len(best)) + 1, len(variables)),
            "variable": [variable.name for variable in variables] * len(best),
            "meaning": [variable.words for variable in variables] * len(best),
            "real": best.real.ravel(),
            "imag": best.imag.ravel(),
            "share": share.value.ravel(),
            "low": share.low.ravel(),
            "high": share.high.ravel(),
        }
    )


def _per_time(fit: LangevinFit, table: pd.DataFrame) -> Array:
    return fit.sector.tracks.units.per_frame ** -table["matrix"].map(TIME_POWERS).to_numpy(float)


def _periods(fit: LangevinFit) -> Array:
    turning = np.abs(fit.rates.imag)
    return 2 * np.pi * fit.sector.tracks.units.per_frame / np.where(turning > 0, turning, np.nan)
