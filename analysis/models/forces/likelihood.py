"""The errors with which a model foretells the points, and the quadratic form of their likelihood."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from ... import Array, FitError
from ...numerics import run_starts
from .dynamics import BY_SPEED, Dynamics
from .series import Series
from .terms import Sampled, Term, Terms

Name = str | Term  # one of `PARAMETERS`, or a term of the force
Values = dict[Name, float]

DIFFERENCE = 1e-6
# The most that friction or a spring may do in a substep, if anything depends on speed, and in the time that is doubled.
# A spring comes out too stiff by about a quarter of the square of the latter.
PER_SUBSTEP, BEFORE_DOUBLING = 0.3, 0.12
SUBSTEPS = (2, 6)
MOST_DOUBLINGS = {1: 4, 2: 2, 3: 1, 4: 1, 5: 0, 6: 0}  # by the substeps, each of which pays for them
RIDGE = 1e-10
HUBER = 3.5  # SDs beyond which an error pulls no harder, so that no single point can bring in a term


class Forecast(NamedTuple):
    """Of the counted rows, but for `factors`: those on each cell's kicks, as learnt up to each row of the series."""

    errors: Array
    variances: Array
    slopes: Array
    factors: Array

    @property
    def first(self) -> "Forecast":
        """That of the first of several models."""
        return self._replace(errors=self.errors[..., 0].copy(), variances=self.variances[..., 0].copy())

    @property
    def misfit(self) -> float:
        """−2 ln likelihood."""
        with np.errstate(all="ignore"):  # a trial step may run away
            size = np.abs(self.errors) / np.sqrt(self.variances)
            return float(np.sum(np.log(self.variances) + size**2 - (size - HUBER).clip(0) ** 2))


@dataclass(frozen=True, eq=False)
class Quadratic:
    """Around `values`, in the parameters `names`: each group's information and score."""

    names: Sequence[Name]
    values: Array
    informations: Array
    scores: Array
    forecast: Forecast

    @cached_property
    def information(self) -> Array:
        return self.informations.sum(axis=0)

    def numbers(self, names: Sequence[Name]) -> Array:
        return np.array([self._number[name] for name in names], int)

    def best(self, free: Array, held: Array, without_groups: bool = False) -> Array:
        """The top, where all but the `free` numbers are as in `held`. Or a row for the top without each group."""
        information, score = self.information, self.scores.sum(axis=0)
        if without_groups:
            information, score = information - self.informations, score - self.scores
        score = score - information @ (held - self.values)
        found = np.broadcast_to(held, score.shape).copy()
        found[..., free] += np.matvec(self.inverse(free, information), score[..., free])
        return found

    def inverse(self, free: Array, information: Array | None = None) -> Array:
        information = self.information if information is None else information
        ridge = np.diag(RIDGE * np.diag(self.information)[free] + RIDGE)
        return np.linalg.inv(information[..., free[:, None], free] + ridge)

    @cached_property
    def _number(self) -> dict[Name, int]:
        return {name: number for number, name in enumerate(self.names)}


@dataclass(eq=False)
class Likelihood:
    """`substeps` and `doublings` are set between searches, so that each has a smooth objective."""

    terms: Terms
    substeps: int = 1
    doublings: int = 1
    _means: dict[Term, Array] = field(default_factory=dict)
    _dynamics: dict[tuple[Any, ...], Dynamics] = field(default_factory=dict)
    _last_field: dict[tuple[Any, ...], tuple[Array, Array]] = field(default_factory=dict)
    _last_forecast: dict[tuple[Any, ...], Forecast] = field(default_factory=dict)

    @property
    def series(self) -> Series:
        return self.terms.series

    def dynamics(self, values: Values) -> Dynamics:
        named = tuple(own for own in values.items() if isinstance(own[0], str))
        if named not in self._dynamics:
            self._dynamics[named] = Dynamics.of(named, self.series.landscape.axes)
        return self._dynamics[named]

    def refine(self, values: Values) -> None:
        """Take as many substeps as a cell of twice the typical squared speed needs."""
        dynamics = self.dynamics(values)
        slope = self._field(values)[1]
        spring = np.sqrt(dynamics.inertia * np.sqrt(np.einsum("rij,rij->ij", slope, slope).max() / len(slope)))
        rate = max(np.abs(dynamics.friction).max() + 6 * dynamics.rising + dynamics.falling / 2, spring)
        if any(name in values for name in BY_SPEED):
            self.substeps = max(self.substeps, int(np.clip(np.ceil(rate / PER_SUBSTEP), *SUBSTEPS)))
        linear = max(np.abs(dynamics.friction).max(), spring, BEFORE_DOUBLING)
        needed = np.ceil(np.log2(linear / BEFORE_DOUBLING / self.substeps))
        self.doublings = int(np.clip(needed, 0, MOST_DOUBLINGS[self.substeps]))

    def roughness(self, values: Values) -> float:
        """The SD of the force's slope between places, per stride²: how far it is from a spring within one step."""
        return self.dynamics(values).inertia * float(self._field(values)[1][self._counted].std(axis=0).max())

    def forecast(self, values: Values) -> Forecast:
        if (key := (self.substeps, self.doublings, *values.items())) not in self._last_forecast:
            self._last_forecast = {key: self._forecasts([values], self._field(values), []).first}
        return self._last_forecast[key]

    @np.errstate(all="ignore")
    def quadratic(self, values: Values, names: Sequence[Name]) -> Quadratic:
        """The terms' effect on the filter's own gain is left out, which costs no bias, since the past alone sets it."""
        terms, others = [n for n in names if isinstance(n, Term)], [n for n in names if isinstance(n, str)]
        nudged = [values | {name: values.get(name, 0) + DIFFERENCE} for name in others]
        each = self._forecasts([values, *nudged], self._field(values), terms)
        here = each.first
        spread, count = np.sqrt(here.variances), len(others)
        of_mean, of_variance = here.errors[..., None] - each.errors, each.variances - here.variances[..., None]
        of_mean *= 1 / (DIFFERENCE * spread[..., None])
        of_variance *= 1 / (DIFFERENCE * np.sqrt(2) * here.variances[..., None])
        errors, groups = here.errors / spread, run_starts(self.series.group[self._counted])
        informations, scores = (
            np.zeros((len(groups) - 1, len(names), len(names))),
            np.zeros((len(groups) - 1, len(names))),
        )
        for information, score, (first, stop) in zip(informations, scores, pairwise(groups), strict=True):
            error = errors[first:stop].ravel()
            pull = error.clip(-HUBER, HUBER)
            mean, variance = (own[first:stop].reshape(len(error), -1)[:, 1:] for own in (of_mean, of_variance))
            mean = np.hstack([mean, here.slopes[first:stop].reshape(len(error), -1)])
            information[:], score[:] = mean.T @ mean, pull @ mean
            information[:count, :count] += variance.T @ variance
            score[:count] += (error * pull - 1) / np.sqrt(2) @ variance
        if not (np.isfinite(informations.sum()) and np.isfinite(scores.sum())):
            raise FitError("The search for the force ran away.")
        names = [*others, *terms]
        return Quadratic(names, np.array([values.get(name, 0.0) for name in names]), informations, scores, here)

    def pushes(self, terms: Sequence[Term]) -> Array:
        """(terms, axes, counted rows): the mean of each over the way to a row."""
        return np.array([self._mean(term).take(self._counted, axis=1) for term in terms])

    @cached_property
    def lines(self) -> list[tuple[Array, Array]]:
        """For each line that can have jumps, the counted anchors' values and its directions (axes, rows) there."""
        probed, rows, found = self._probed, self._counted, []
        for values, direction in zip(probed.values, probed.directions, strict=False):
            direction = direction[:, None] if direction.ndim == 1 else direction.mean(axis=(0, 1))[rows].T
            found.append((values.mean(axis=(0, 1))[rows], direction))
        return found

    @cached_property
    def _counted(self) -> Array:
        return np.flatnonzero(self.series.counted)

    @cached_property
    def _probed(self) -> Sampled:
        return self.terms.at(*self.series.probes)

    def _field(self, values: Values) -> tuple[Array, Array]:
        """The force's mean and slope around each anchor, before the `inertia`."""
        terms = tuple((name, value) for name, value in values.items() if isinstance(name, Term))
        if terms not in self._last_field:
            force = self._probed.force(dict(terms))
            slope = np.moveaxis(force[0] - force[1], 0, -1) / (2 * self.series.reach[:, None])
            self._last_field = {terms: (force.mean(axis=(0, 1)), np.ascontiguousarray(slope))}
        return self._last_field[terms]

    def _mean(self, term: Term) -> Array:
        """(axes, rows)."""
        if term not in self._means:
            size, direction = self._probed.size(term), self._probed.directions[term.line]
            if direction.ndim == 1:
                total = np.multiply.outer(direction, size.sum(axis=(0, 1)))
            else:
                total = np.einsum("sar,sard->dr", size, direction)
            self._means[term] = total / (2 * len(total))
        return self._means[term]

    def _forecasts(self, models: Sequence[Values], field: tuple[Array, Array], terms: Sequence[Term]) -> Forecast:
        """The errors and variances have a last axis for the `models`, which share a force. The rest is the first's."""
        from .kernel import DOUBLE_WIDTH, foretell

        series = self.series
        means = np.array([self._mean(term) for term in terms]).reshape(len(terms), *series.position.shape[::-1])
        path: Any = tuple(series.step_variance), series.position, series.gap, series.counted, series.anchor, *field
        numbers, found = [self._numbers(self.dynamics(own)) for own in models], list[Forecast]()
        for first in range(0, len(models), DOUBLE_WIDTH):
            filled = (numbers[first:] + numbers[:1] * DOUBLE_WIDTH)[:DOUBLE_WIDTH]
            lanes = (np.stack(own, axis=-1) for own in zip(*filled, strict=True))
            given: Any = (*path, means[:0] if first else means, *lanes, self.substeps, self.doublings)
            found.append(Forecast(*foretell(*given)))
        errors, variances = (
            np.concatenate([own[part][..., : len(models) - n * DOUBLE_WIDTH] for n, own in enumerate(found)], axis=-1)
            for part in (0, 1)
        )
        return found[0]._replace(errors=errors, variances=variances)

    def _numbers(self, own: Dynamics) -> tuple[Array, ...]:
        # Kicks that come once in a substep move the cell a little less than those that come all the time.
        jitter = own.jitter + 1 / (self.substeps << self.doublings) ** 2 / (12 + own.rate**2)
        shape = np.array([own.rising, own.falling, own.growing, jitter, own.smear, own.spread, own.inertia], float)
        return own.friction.astype(float), own.kicks, own.noise.astype(float), shape
