"""What is reported of a fit, with intervals. Lengths are those of the tracks, and times are in frames."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from ... import Array
from ...inference import Estimate
from .fit import ForceFit
from .likelihood import Values
from .terms import Term

POINTS = 41
SHOWN = 0.005  # the share of the points beyond each end of a curve
CURVED = 0.05  # the method's own error in a nonlinear friction, as a share of its mean
AVERAGED = 40  # places over which the force at one value of a coordinate is averaged


class Curve(NamedTuple):
    """Along one coordinate. The potential is 0 at its lowest; the drift is the force over the linear friction."""

    at: Array
    acceleration: Estimate
    potential: Estimate
    drift: Estimate
    varies: bool  # whether any term that depends on position was kept


def curves_of(fit: ForceFit, allowance: float, blur: Array) -> list[Curve]:
    """For each coordinate, the force along it, averaged over the places that cells visit at each of its values.

    A force that is the same everywhere is a drift, and is left out. `blur` is each coordinate's variance from
    misplaced frames, which rounds the curves off.
    """
    return [_curve(fit, line, allowance, blur[line]) for line in range(fit.terms.coordinates)]


def grid_of(values: Array) -> Array:
    """Where a curve along a coordinate with these values is given."""
    low, high = np.quantile(values, [SHOWN, 1 - SHOWN])
    return np.linspace(low, high, POINTS)


def friction_curve(fit: ForceFit, allowance: float) -> tuple[Array, Estimate]:
    """Speeds, and the acceleration along the velocity that friction gives at each, averaged over directions."""
    series = fit.series
    speed = np.linspace(0, np.quantile(series.speeds, 1 - 2 * SHOWN), POINTS)

    def acceleration(values: Values) -> Array:
        own = fit.likelihood.dynamics(values)
        return -(own.rate + own.drag(speed**2 / series.landscape.axes)) * speed

    found = _banded(fit, acceleration)
    found = _allowing(found, allowance * np.abs(found.value) + CURVED * np.abs(found.value).mean() * fit.is_nonlinear)
    return speed * series.length / series.stride, found.scaled(series.length / series.stride**2)


def parameters_of(fit: ForceFit, allowance: float) -> dict[str, Estimate]:
    """For a cell of typical speed: the friction, the variance of the kicks per axis, and the SD of the noise in xy."""

    def numbers(values: Values) -> Array:
        own = fit.likelihood.dynamics(values)
        return np.array([own.rate + own.drag(1.0), np.log(np.diag(own.kicks).mean()), own.noise[0]])

    found, length, stride = _banded(fit, numbers), fit.series.length, fit.series.stride
    found = _allowing(
        found, (allowance + CURVED * fit.is_nonlinear) * np.array([abs(found.value[0]), 2, found.value[2]])
    )
    kicks = found.take(1).mapped(lambda log: np.exp(min(log, 700))).scaled(length**2 / stride**3)
    noise = found.take(2).mapped(lambda variance: np.sqrt(max(variance, 0))).scaled(length)
    # Smoothing leaves no trace of the noise as it was.
    return {"friction": found.take(0).scaled(1 / stride), "kicks": kicks} | (
        {} if fit.series.smoothed else {"noise": noise}
    )


def _curve(fit: ForceFit, line: int, allowance: float, blur: float) -> Curve:
    series, visited = fit.series, fit.series.visited
    ordered = visited[np.argsort(visited[:, line], kind="stable")]
    at = grid_of(ordered[:, line])
    spacing = at[1] - at[0]
    first, stop = np.searchsorted(ordered[:, line], at + spacing / 2 * np.array([[-1], [1]]))
    places = ordered[
        np.linspace(first, np.maximum(stop - 1, first), AVERAGED, axis=1).astype(int).clip(0, len(ordered) - 1)
    ]
    places[..., line] = at[:, None]
    by_distance = series.landscape.by_distance
    sampled = fit.terms.at(places, np.ones(1) if by_distance else None)
    own = [name for name in fit.wider if isinstance(name, Term) and name.line in (line, fit.terms.radius)]
    along = {number: sampled.directions[number][..., line] for number in {term.line for term in own}}
    sizes = np.array([(sampled.size(term) * along[term.line]).mean(axis=1) for term in own])
    varies = any(term in fit.values and not fit.terms.is_uniform(term) for term in own)
    weights = (stop - first + 1e-9) / np.sum(stop - first + 1e-9)

    def force(values: Values) -> Array:
        return fit.likelihood.dynamics(values).inertia * np.array([values.get(term, 0) for term in own]) @ sizes

    def integral(values: Array) -> Array:
        return -spacing * (values.cumsum() - values / 2)

    lowest = integral(force(fit.values)).argmin() if varies else POINTS // 2

    def curves(values: Values) -> Array:
        dynamics, pushed = fit.likelihood.dynamics(values), force(values)
        potential, rate = integral(pushed), dynamics.rate if by_distance else dynamics.friction[line, line]
        return np.concatenate([pushed, potential - potential[lowest], pushed / (rate + dynamics.drag(1.0) or np.inf)])

    def without_uniform(found: Array) -> Array:
        pushed, potential, drifting = found.reshape(3, POINTS)
        mean = weights @ pushed
        return np.concatenate([pushed - mean, potential + mean * (at - at[lowest]), drifting - weights @ drifting])

    found = _banded(fit, curves, own, None if varies or by_distance else without_uniform)
    value = found.value.reshape(3, POINTS)
    size = (np.abs(value) + np.sqrt(value**2 @ weights)[:, None]) / 2
    bend = np.abs(np.gradient(np.gradient(value, spacing, axis=1), spacing, axis=1))
    found = _allowing(found, (allowance * size + blur * bend / 2).ravel())
    scales = series.length / series.stride ** np.array([2, 2, 1])
    pushed, potential, drifting = (found.take(slice(n * POINTS, (n + 1) * POINTS)).scaled(scales[n]) for n in range(3))
    return Curve(at, pushed, potential, drifting, varies)


def _banded(
    fit: ForceFit,
    quantity: Callable[[Values], Array],
    terms: Sequence[Term] = (),
    shifted: Callable[[Array], Array] | None = None,
) -> Estimate:
    """The kept terms' value. Its band also holds that of the wider model, since the choice of terms is uncertain."""
    kept, wider = fit.estimates(quantity, terms)
    if shifted:
        centre = shifted(wider.value) - wider.value
        kept, wider = Estimate(*np.zeros((3, len(centre)))), wider.mapped(lambda values: values + centre)
    return Estimate(kept.value, np.minimum(kept.low, wider.low), np.maximum(kept.high, wider.high))


def _allowing(found: Estimate, error: Array) -> Estimate:
    value, low, high = found.interval
    return Estimate(value, value - np.hypot(value - low, 2 * error), value + np.hypot(high - value, 2 * error))
