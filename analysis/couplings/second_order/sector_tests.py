"""Tests of one sector's second-order quantities against zero, with the cell as the independent unit."""

from dataclasses import replace

import numpy as np

from ... import Array
from ...inference import CHIRALITY, Estimate, confirmed_p, ragged_average
from ...kinematics import Sector
from ...kinematics.moments import (
    INCREMENTS,
    UU,
    At,
    Estimator,
    SymbolSeries,
    Term,
    about_common_mean,
    few_and_long,
    pair_estimator,
    pair_references,
    quantities_of_order,
    second_moments,
    series_of,
    tells_order,
)
from ...numerics import cell_counts
from ..shared import crowds_of, less_shared, shares_much
from ..tables import CellAverages, Tested

# A cell's step size counts fully towards its own scale only once it has many more steps than this.
SHRINKAGE = 20
FORMS = {"M": "covariance", "L": "angular momentum", "D": "diffusivity"}
FRONT_SHAPES = ("s30", "s31", "c3_even", "c3_odd")
# The increments' covariance summed over lags −1, 0 and 1, in which errors of single frames cancel exactly.
ERROR_FREE: list[Term] = [(3.0, (At.U_CENTRE,) * 2), (-1 / 12, (At.U_BEND,) * 2)]


def sector_tests(sector: Sector, long_time_diffusivity: Array | None, seed: int = 0) -> Tested:
    """With no model (None) there is no reference, and the effect is the normalised value."""
    series = series_of([sector])
    symbols, estimator = series.symbols, pair_estimator(series.symbols)
    quantities, values = estimator.quantities, estimator.cell_means(series)
    moments, averages = second_moments(symbols, values), CellAverages(estimator, [sector], seed)
    averages.add(slice(None), values, moments)
    p, means = _checked_p(sector, series, averages.normalised, moments), averages.values.value
    error = _shared_error(estimator, series, means)
    if long_time_diffusivity is None:
        averages = CellAverages(estimator, [sector], seed)
        averages.add(slice(None), values / estimator.scales(moments), np.ones_like(moments))
        references, spurious = np.ones_like(means), np.zeros_like(means)
    else:
        squares = pair_references(quantities, second_moments(symbols, means), long_time_diffusivity).diagonal()
        references, spurious = np.sqrt(np.where(squares > 0, squares, np.nan)), error
    tests, cells = averages.tested(
        p,
        references,
        spurious,
        m=sector.m,
        family=[CHIRALITY if q.handed else f"m={sector.m}" for q in quantities],
        kind=[FORMS[q.kind.form] for q in quantities],
        value=means,
        leads=[tells_order(symbols, q) for q in quantities],
        noise=np.abs(error) > np.abs(means) / 2,
        geometric=any(variable.name in FRONT_SHAPES for variable in sector.positions),
    )
    tests["reading"] += np.where(tests["noise"], " (or noise)", "")
    # Of a variable with itself, only the sense of rotation can be tested.
    return Tested(tests[[q.handed or len(set(q.slots)) > 1 for q in quantities]], cells)


def sidedness(sector: Sector, seed: int) -> Tested:
    """In 2-D a mirror reverses the odd variables themselves, so chirality is a mean that is not zero."""
    series = series_of([sector])
    means = [replace(q, name=f"<{sector.variables[q.slots[0]].name}>") for q in quantities_of_order(series.symbols, 1)]
    averages = CellAverages(Estimator(series.symbols, means), [sector], seed)
    moments = second_moments(series.symbols, pair_estimator(series.symbols).cell_means(series))
    averages.add(slice(None), averages.estimator.cell_means(series), moments)
    return averages.tested(averages.normalised.p, m=sector.m, kind="mean", leads=False, noise=False, geometric=False)


def _checked_p(sector: Sector, series: SymbolSeries, found: Estimate, moments: Array) -> Array:
    """Low's weighted t-test of each cell's normalised value; unless tracks are few and long, with checks.

    Dividing by a cell's own variances, and removing its own mean, both bias a short track's value. Many tracks turn
    that bias into significance. So the quantity must then also differ from zero, in the same direction, when neither
    is done, and when what the cells of a frame share is removed. The largest p is kept: it is valid if any test is.
    """
    estimator, crowds = pair_estimator(series.symbols), crowds_of(sector)
    steps = cell_counts(series.u.T, series.starts).min(axis=1)
    if few_and_long(steps[steps > 0]) and (crowds is None or not shares_much(series, crowds)):
        return found.p
    pooled, checks = series_of([about_common_mean(sector)], own_means=False), []
    if crowds is not None:
        pooled, own = less_shared(pooled, crowds), estimator.cell_means(less_shared(series, crowds))
        checks.append(own / estimator.scales(second_moments(series.symbols, own)))
    sizes = _step_sizes(np.einsum("cii->ci", moments[:, INCREMENTS]), steps)
    checks.append(estimator.cell_means(pooled) / sizes[:, estimator.factors // 2].prod(axis=-1))
    return confirmed_p(found, *(ragged_average(check, sector.tracks.lengths) for check in checks))


def _step_sizes(squares: Array, steps: Array) -> Array:
    """From mean squared increments (cells, variables), scales that even out the cells without following their noise."""
    steps = np.where(np.isnan(squares), 0, steps[:, None])
    squares = np.nan_to_num(squares) * steps
    typical = squares.sum(axis=0) / np.maximum(steps.sum(axis=0), 1)
    return np.sqrt(np.where(typical > 0, (squares + SHRINKAGE * typical) / (steps + SHRINKAGE), np.nan))


def _shared_error(estimator: Estimator, series: SymbolSeries, means: Array) -> Array:
    """One faulty outline moves shape, axis and centroid together, which adds to the covariances of increments.

    The part of such a covariance that its error-free counterpart does not bear out is put down to error.
    """
    rows, confirmed = [row for row, q in enumerate(estimator.quantities) if q.kind == UU], means.copy()
    error_free = Estimator(series.symbols, [estimator.quantities[row] for row in rows], lambda _: ERROR_FREE)
    confirmed[rows] = ragged_average(error_free.cell_means(series), np.diff(series.starts)).value
    return means - np.clip(confirmed, np.minimum(means, 0), np.maximum(means, 0))
