"""Tests of one sector's second-order quantities against zero, at the highest level of replication."""

from dataclasses import replace

import numpy as np

from ... import Array
from ...inference import CHIRALITY, Estimate, Replication, confirmed_p, ragged_average
from ...kinematics import TH, Sector
from ...kinematics.moments import (
    INCREMENTS,
    SYMMETRIC_KINDS,
    UU,
    XX,
    At,
    Estimator,
    Kind,
    Quantity,
    SymbolSeries,
    Term,
    about_common_mean,
    crowds_of,
    few_and_long,
    less_shared,
    pair_estimator,
    pair_references,
    quantities_of_order,
    second_moments,
    series_of,
    shares_much,
    tells_order,
)
from ...numerics import cell_counts
from ..tables import CellAverages, Tested

# A cell's step size counts fully towards its own scale only once it has many more steps than this.
SHRINKAGE = 20
FORMS = {"M": "covariance", "L": "angular momentum", "D": "diffusivity"}
# The rear is held on the axis, so any bulge at the front changes both variables of these pairs at once.
TIED_SHAPES = ({"s20", "s30"}, {"s21", "s31"}, {"c2_even", "c3_even"}, {"c2_odd", "c3_odd"})
# Covariances in which errors of single frames cancel exactly: of increments summed over lags −1, 0 and 1, and of
# positions a frame apart.
ERROR_FREE: dict[Kind, list[Term]] = {
    UU: [(3.0, (At.U_CENTRE,) * 2), (-1 / 12, (At.U_BEND,) * 2)],
    XX: [(1.0, (At.X_MID,) * 2), (-1 / 4, (At.U,) * 2)],
}


def sector_tests(
    sector: Sector, long_time_diffusivity: Array | None, replication: Replication, seed: int = 0
) -> Tested:
    """With no model (None) there is no reference, and the effect is the normalised value."""
    series = series_of([sector])
    symbols, estimator = series.symbols, pair_estimator(series.symbols)
    quantities, values = estimator.quantities, estimator.cell_means(series)
    moments, averages = second_moments(symbols, values), CellAverages(estimator, [sector], replication, seed)
    averages.add(slice(None), values, moments)
    p, means = _checked_p(sector, series, averages.normalised, moments, replication), averages.values.value
    error_free = _error_free(estimator, series, values)
    confirmed = ragged_average(error_free, sector.tracks.lengths).value
    error = means - np.clip(confirmed, np.minimum(means, 0), np.maximum(means, 0))
    if long_time_diffusivity is None:
        # No least effect stands between a shared error and a finding, which must therefore outlast its removal.
        without_error = ragged_average(error_free / estimator.scales(moments), sector.tracks.lengths, replication)
        p = np.maximum(p, confirmed_p(averages.normalised, without_error))
        averages = CellAverages(estimator, [sector], replication, seed)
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
        geometric=[_is_geometric(sector, q) for q in quantities],
    )
    tests["reading"] += np.select([tests["geometric"], tests["noise"]], [" (or geometry)", " (or noise)"], "")
    tests.loc[tests["geometric"], "effect"] = 0.0
    # Of a variable with itself, only the sense of rotation can be tested.
    return Tested(tests[[q.handed or len(set(q.slots)) > 1 for q in quantities]], cells)


def _is_geometric(sector: Sector, q: Quantity) -> bool:
    """Whether the two would go together at once in any cell. Which of them leads is not settled by geometry."""
    if q.handed or q.kind not in SYMMETRIC_KINDS:
        return False
    pair = {sector.variables[slot] for slot in q.slots}
    # An axis that is found from the outline turns whenever the outline changes to one side.
    axis = sector.tracks.provenance.polarity_axis
    if axis and "uropod" not in axis and TH in pair and pair & set(sector.positions):
        return True
    return {variable.name for variable in pair} in TIED_SHAPES


def sidedness(sector: Sector, replication: Replication, seed: int) -> Tested:
    """In 2-D a mirror reverses the odd variables themselves, so chirality is a mean that is not zero."""
    series = series_of([sector])
    means = [replace(q, name=f"<{sector.variables[q.slots[0]].name}>") for q in quantities_of_order(series.symbols, 1)]
    averages = CellAverages(Estimator(series.symbols, means), [sector], replication, seed)
    moments = second_moments(series.symbols, pair_estimator(series.symbols).cell_means(series))
    averages.add(slice(None), averages.estimator.cell_means(series), moments)
    return averages.tested(averages.normalised.p, m=sector.m, kind="mean", leads=False, noise=False, geometric=False)


def _checked_p(
    sector: Sector, series: SymbolSeries, found: Estimate, moments: Array, replication: Replication
) -> Array:
    """Low's weighted t-test of each cell's normalised value; unless tracks are few and long, with checks.

    Dividing by a cell's own variances, and removing its own mean, both bias a short track's value. Many tracks turn
    that bias into significance. So the quantity must then also differ from zero, in the same direction, when neither
    is done, and when what the cells of a frame share is removed. The largest p is kept: it is valid if any test is.
    """
    estimator, crowds = pair_estimator(series.symbols), None if sector.m else crowds_of(sector.tracks)
    steps = cell_counts(series.u.T, series.starts).min(axis=1)
    if few_and_long(steps[steps > 0]) and (crowds is None or not shares_much((*series.x, *series.u), crowds)):
        return found.p
    pooled, checks = series_of([about_common_mean(sector)], own_means=False), []
    if crowds is not None:
        pooled, own = less_shared(pooled, crowds), estimator.cell_means(less_shared(series, crowds))
        checks.append(own / estimator.scales(second_moments(series.symbols, own)))
    sizes = _step_sizes(np.einsum("cii->ci", moments[:, INCREMENTS]), steps)
    checks.append(estimator.cell_means(pooled) / sizes[:, estimator.factors // 2].prod(axis=-1))
    return confirmed_p(found, *(ragged_average(check, sector.tracks.lengths, replication) for check in checks))


def _step_sizes(squares: Array, steps: Array) -> Array:
    """From mean squared increments (cells, variables), scales that even out the cells without following their noise."""
    steps = np.where(np.isnan(squares), 0, steps[:, None])
    squares = np.nan_to_num(squares) * steps
    typical = squares.sum(axis=0) / np.maximum(steps.sum(axis=0), 1)
    return np.sqrt(np.where(typical > 0, (squares + SHRINKAGE * typical) / (steps + SHRINKAGE), np.nan))


def _error_free(estimator: Estimator, series: SymbolSeries, values: Array) -> Array:
    """Each cell's values without what an error shared by two variables adds to their covariances.

    One faulty outline moves shape, axis and centroid together. What these values do not bear out is put down to that.
    """
    rows, confirmed = [row for row, q in enumerate(estimator.quantities) if q.kind in ERROR_FREE], values.copy()
    error_free = Estimator(series.symbols, [estimator.quantities[row] for row in rows], ERROR_FREE.__getitem__)
    confirmed[:, rows] = error_free.cell_means(series)
    return confirmed
