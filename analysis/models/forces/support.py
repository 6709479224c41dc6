"""Which numbers of a fit may be reported, and how far the method itself may be off."""

from typing import Literal, NamedTuple

import numpy as np

from ... import Array
from ...inference import SHORTEST_RESOLVED
from ...numerics import run_starts
from ...quality import Flaw
from .fit import ForceFit
from .jumps import too_jagged
from .likelihood import Values

TOO_ROUGH = 1.2
SUMMED = (8, 32)  # strides over which errors are summed, to see whether they are as unrelated as the model says
MISFIT = 1.5  # the factor on the variance of these sums from which it does not describe the tracks
TETHER = 0.03  # the correlation of the errors with the way back to where a cell has been, from which it is held there
BEYOND_CHANCE = 2.5  # standard errors
# The method's own error, as a share of a curve: always, at a stride, per unit of roughness, and of misfit.
ALWAYS, STRIDED, PER_ROUGHNESS, PER_MISFIT = 0.02, 0.05, 0.1, 1.0

Reason = Flaw | Literal["", "still", "steep", "misfit", "coarse frames", "failed"]


class Support(NamedTuple):
    """With a `reason`, the acceleration is withheld. After `coarse frames` the drift still holds."""

    reason: Reason
    has_drift: bool = False
    allowance: float = 0.0

    @property
    def status(self) -> str:
        return {"": "ok", "failed": "failed"}.get(self.reason, "unresolved")


def support_of(fit: ForceFit) -> Support:
    def friction(values: Values) -> Array:
        own = fit.likelihood.dynamics(values)
        return np.diag(own.friction) + own.drag(1.0)

    rate, roughness, misfit = fit.estimates(friction)[0], fit.likelihood.roughness(fit.values), _misfit(fit)
    variances = fit.quadratic.forecast.variances.mean(axis=0)
    if (variances < 1.2 * fit.dynamics.noise).all():
        return Support("still")
    if roughness > TOO_ROUGH:
        return Support("steep")
    if misfit > np.log(MISFIT) or too_jagged(fit.values) or _tether(fit) > TETHER:
        return Support("misfit")
    allowance = ALWAYS + STRIDED * (fit.series.stride > 1) + PER_ROUGHNESS * roughness + PER_MISFIT * misfit
    resolved = (rate.high < 1 / SHORTEST_RESOLVED).all()
    damped = not fit.is_nonlinear and bool(((rate.low > 0) | (rate.value > 1 / SHORTEST_RESOLVED)).all())
    return Support("" if resolved else "coarse frames", damped, allowance)


def _misfit(fit: ForceFit) -> float:
    """By how much, beyond chance, the errors' sums vary more or less than those of unrelated errors, as a logarithm."""
    forecast, series = fit.quadratic.forecast, fit.series
    errors, rows = forecast.errors / np.sqrt(forecast.variances), np.arange(len(series.gap))
    age = (rows - np.maximum.accumulate(rows * (series.gap < 0)))[series.counted]
    cell, group, found = np.cumsum(series.gap < 0)[series.counted], series.group[series.counted], [0.0]
    for length in SUMMED:
        first = run_starts(cell, age // length)[:-1]
        squares = np.add.reduceat(errors**2, first).sum(axis=1)
        sums = np.sum(np.add.reduceat(errors, first) ** 2, axis=1)
        ratio = max(sums.sum() / squares.sum(), 1e-3)
        between = np.linalg.norm(np.bincount(group[first], sums - ratio * squares)) / sums.sum()
        by_chance = np.sqrt(2 * series.stride / errors.shape[1]) * np.linalg.norm(squares) / squares.sum()
        found.append(abs(np.log(ratio)) - BEYOND_CHANCE * max(between, by_chance))
    return float(max(found))


def _tether(fit: ForceFit) -> float:
    """By how much, beyond chance, cells turn back to the mean of their earlier places more than the force explains.

    Each is then held by something too fine for the terms, such as one well of many.
    """
    forecast, series = fit.quadratic.forecast, fit.series
    rows = np.flatnonzero(series.counted)
    first = np.maximum.accumulate(np.arange(len(series.gap)) * (series.gap < 0))[rows]
    sums, spread = series.position.cumsum(axis=0), np.sqrt(forecast.variances)
    home = (sums[rows - 1] - sums[first] + series.position[first]) / (rows - first)[:, None]
    back = (home - series.position[rows - 1]) / spread
    back /= max(np.linalg.norm(back), 1e-300)
    scores = np.bincount(series.group[rows], np.sum(back * forecast.errors / spread, axis=1))
    chance = max(np.std(scores) * np.sqrt(len(scores)), np.sqrt(series.stride))
    return float((scores.sum() - BEYOND_CHANCE * chance) / np.sqrt(back.size))
