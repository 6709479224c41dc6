"""The model of a sector that its data support, judged as a walk is: by how far each variable's running sum spreads.

That spread is the covariance function summed over lags, so a wrong correlation time shows in it in proportion.
"""

from copy import copy
from dataclasses import replace

import numpy as np

from ... import Array, FitError
from ...inference import CONVINCING, MOST_GROUPS, deal, ragged_average, typical_span
from ...kinematics import Sector
from ...numerics import lagged_products, well_sampled
from ..expected import modelled_spans, shifts_by_span, variable_covariance
from ..options import ModelOptions
from ..spread import MISFIT, Spread, judged_lags
from ..store import remembered
from .fit import Misfit
from .intervals import points_per_cell
from .maximum import MaximumLikelihood, fit_linear
from .slow import SlowCoordinates

REACH = 10  # times the longest fitted time: the last lag that is judged
LONGEST_JUDGED = 1000  # frames
# From these advantages on, a slow part that is not chosen raises the longest time's upper limit, and removes it.
SUSPECTED, LIKELY = 1.0, 2.0
DOUBT = 3  # the factor to which the time of a merely suspected part is known
FIRST_SLOWNESS = 3  # the slow part's time over the longest so far, where the search starts


def fit_supported(sector: Sector, options: ModelOptions) -> MaximumLikelihood:
    """`fit_linear`, with a slow part if the data ask for one, and with an `objection` if it still misses them.

    About a polarity axis the paper's model stands until it misses a curve beyond chance.
    """
    fit = fit_linear(sector, noise=options.noise)
    fit = replace(fit, misfit=misfit_of(fit))
    if not fit.sector.positions or options.time_scales != "auto" or not (sector.in_lab_frame or fit.misfit.size > 1):
        return fit
    try:
        slow = with_slow_part(fit)
    except FitError:
        return fit
    time = 1 / slow.rates[0].real
    if not (fit.objection or time * fit.rates[0].real > MISFIT) or (advantage := _advantage(slow, fit)) < SUSPECTED:
        return fit
    if not (fit.objection or _changes_memory(slow, fit)):
        return replace(fit, upper_limit=DOUBT * time)
    if (misfit := misfit_of(slow)).size > fit.misfit.size:
        return replace(fit, upper_limit=time)
    if advantage > CONVINCING:
        return replace(slow, misfit=misfit)
    return replace(fit, upper_limit=np.inf if advantage > LIKELY else DOUBT * time)


def with_slow_part(fit: MaximumLikelihood) -> MaximumLikelihood:
    """Raises `FitError` if the search does not converge."""
    sector, likelihood, p = fit.sector, copy(fit.likelihood), fit.process.positions
    spreads = np.sqrt(fit.process.state_covariance.diagonal()[:p]) / likelihood.scale[:p]
    likelihood.coordinates = SlowCoordinates(likelihood.coordinates, spreads, FIRST_SLOWNESS * _longest_time(fit))
    start = np.append(fit.parameters, likelihood.coordinates.start[len(fit.parameters) :])
    data = fit.parameters, sector.x, sector.w, sector.tracks.frame, sector.tracks.starts
    best = remembered(lambda: likelihood.minimise(start, tolerance=1e-4).parameters, ("slow part", sector.m), *data)
    return replace(fit, process=likelihood.model(best), likelihood=likelihood, parameters=best)


def misfit_of(fit: MaximumLikelihood) -> Misfit:
    sector, tracks, points = fit.sector, fit.sector.tracks, points_per_cell(fit.sector)
    if not points.any():
        return Misfit()
    # About a track's own mean, a sum over much of the track is nearly zero.
    span = typical_span(points - 1, points) / (4 if sector.m == 0 else 2)
    lags = judged_lags(1, max(round(min(span, REACH * max(_longest_time(fit), 1), LONGEST_JUDGED)), 1))
    within, windows = np.arange(lags[-1]), _windows(lags)

    def function(lags: Array) -> Array:
        return variable_covariance(fit, lags).diagonal(axis1=1, axis2=2)[..., None]

    expected = np.tile(function(within)[..., 0].T @ windows, (len(points), 1, 1))
    if sector.m == 0:
        spans = modelled_spans(tracks)
        for span, shift in shifts_by_span(function, within, spans):
            expected[spans == span] += shift[..., 0].T @ windows[: len(shift)]
    values, found = [*sector.x.T, *sector.w.T], [Misfit()]
    for column, variable in enumerate(sector.variables):
        sums, pairs = np.zeros((2, len(points), len(lags)))
        own, means = np.ascontiguousarray(values[column])[:, None], fit.means[:, [column]]
        for batch in lagged_products(own, tracks.frame, tracks.starts, int(lags[-1]), about=means):
            products, held = np.nan_to_num(batch.means[:, : lags[-1], 0, 0].real), lags[lags <= batch.pairs.shape[1]]
            sums[batch.cells] = products @ windows[: products.shape[1]]
            pairs[batch.cells, : len(held)] = batch.pairs[:, held - 1, 0, 0]
        pairs[(points == 0) | (sums[:, 0] == 0)] = 0
        if not pairs.any():
            continue
        kept = well_sampled(np.count_nonzero(pairs, axis=0))
        measured, fitted = (
            Spread(lags[kept], (part * pairs)[:, kept], pairs[:, kept], 1 + sector.is_complex, sums[:, 0])
            for part in (sums, expected[:, column])
        )
        # Times do not depend on the variance, which a few lively cells decide.
        factors = measured.misfit(fitted.msd * measured.msd[0] / fitted.msd[0])
        worst = np.abs(np.log(factors)).argmax()
        found.append(Misfit(float(factors[worst]), int(measured.lags[worst]), variable.words))
    return max(found, key=lambda misfit: misfit.size)


def _windows(lags: Array) -> Array:
    """Takes a covariance function from lag 0 to the mean square of sums over so many frames."""
    within = np.arange(lags[-1])[:, None]
    return (lags - within).clip(0) * np.where(within, 2.0, 1.0)


def _longest_time(fit: MaximumLikelihood) -> float:
    return float(np.clip(1 / fit.rates[0].real, 0.5, LONGEST_JUDGED))


def _changes_memory(slow: MaximumLikelihood, fit: MaximumLikelihood) -> bool:
    windows = _windows(np.array([1, round(REACH * _longest_time(fit))]))
    with_part, without = (
        np.diagonal(variable_covariance(own, np.arange(len(windows))), 0, 1, 2) for own in (slow, fit)
    )
    variances, spreads = windows.T @ with_part / (windows.T @ without)
    return bool((spreads / variances > MISFIT).any())


def _advantage(slow: MaximumLikelihood, fit: MaximumLikelihood) -> float:
    """In standard errors: by the likelihood ratio or, if that is less, by how the gain varies between cells."""
    points = points_per_cell(fit.sector)
    groups = min(int(np.count_nonzero(points)), MOST_GROUPS)
    group = deal(points, groups)[fit.likelihood.track]
    costs = [
        [own.likelihood.of_pieces(group == number).unpenalised(own.parameters)[0] for own in (fit, slow)]
        for number in range(groups)
    ]
    gains, added = np.array(costs) @ (1, -1), len(slow.parameters) - len(fit.parameters)
    by_ratio = np.sqrt(max(2 * gains.sum() - added, 0))
    return float(np.fmin(by_ratio, 2 * ragged_average(gains, np.ones(groups)).t))
