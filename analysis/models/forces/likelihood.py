"""The errors with which a model foretells the points, and the quadratic form of their likelihood."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from ... import Array
from ...numerics import run_starts
from .dynamics import Dynamics
from .series import Series
from .terms import Sampled, Term, Terms

Name = str | Term  # one of `PARAMETERS`, or a term of the force
Values = dict[Name, float]

DIFFERENCE = 1e-6
PER_SUBSTEP = 0.3  # the most that friction or a spring may do in one; the error is a twelfth of its square
SUBSTEPS = (2, 6)
RIDGE = 1e-10


class Forecast(NamedTuple):
    """Of the counted rows, but for `factors`: those on each cell's kicks, as learnt up to each row of the series."""

    errors: Array
    variances: Array
    slopes: Array
    factors: Array

    @property
    def misfit(self) -> float:
        """−2 ln likelihood."""
        with np.errstate(all="ignore"):  # a trial step may run away
            return float(np.sum(np.log(self.variances) + self.errors**2 / self.variances))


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
    """`substeps` is set between searches, so that each has a smooth objective."""

    terms: Terms
    substeps: int = SUBSTEPS[0]
    _means: dict[Term, Array] = field(default_factory=dict)
    _dynamics: dict[tuple[Any, ...], Dynamics] = field(default_factory=dict)
    _last_field: dict[tuple[Any, ...], tuple[Array, Array]] = field(default_factory=dict)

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
        spring = np.sqrt(dynamics.inertia * np.sqrt(np.mean(self._field(values)[1] ** 2, axis=0).max()))
        rate = max(np.abs(dynamics.friction).max() + 6 * dynamics.rising + dynamics.falling / 2, spring)
        self.substeps = max(self.substeps, int(np.clip(np.ceil(rate / PER_SUBSTEP), *SUBSTEPS)))

    def roughness(self, values: Values) -> float:
        """The SD of the force's slope between places, per stride²: how far it is from a spring within one step."""
        return self.dynamics(values).inertia * float(self._field(values)[1][self._counted].std(axis=0).max())

    def forecast(self, values: Values) -> Forecast:
        return self._forecast(values, self._field(values), [])

    def quadratic(self, values: Values, names: Sequence[Name]) -> Quadratic:
        """The terms' effect on the filter's own gain is left out, which costs no bias, since the past alone sets it."""
        terms, others = [n for n in names if isinstance(n, Term)], [n for n in names if isinstance(n, str)]
        field = self._field(values)
        here = self._forecast(values, field, terms)
        spread, count = np.sqrt(here.variances), len(others)
        of_mean, of_variance = np.empty((2, count, *spread.shape))
        for number, name in enumerate(others):
            there = self._forecast(values | {name: values.get(name, 0) + DIFFERENCE}, field, [])
            of_mean[number] = (here.errors - there.errors) / (DIFFERENCE * spread)
            of_variance[number] = (there.variances / here.variances - 1) / (DIFFERENCE * np.sqrt(2))
        errors, groups = here.errors / spread, run_starts(self.series.group[self._counted])
        informations, scores = (
            np.zeros((len(groups) - 1, len(names), len(names))),
            np.zeros((len(groups) - 1, len(names))),
        )
        for information, score, (first, stop) in zip(informations, scores, pairwise(groups), strict=True):
            error = errors[first:stop].ravel()
            mean, variance = (own[:, first:stop].reshape(count, -1).T for own in (of_mean, of_variance))
            mean = np.hstack([mean, here.slopes[first:stop].reshape(len(error), -1)])
            information[:], score[:] = mean.T @ mean, error @ mean
            information[:count, :count] += variance.T @ variance
            score[:count] += (error**2 - 1) / np.sqrt(2) @ variance
        names = [*others, *terms]
        return Quadratic(names, np.array([values.get(name, 0.0) for name in names]), informations, scores, here)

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

    def _forecast(self, values: Values, field: tuple[Array, Array], terms: Sequence[Term]) -> Forecast:
        from .kernel import foretell

        series, own = self.series, self.dynamics(values)
        means = np.array([self._mean(term) for term in terms]).reshape(len(terms), *series.position.shape[::-1])
        # Kicks that come once in a substep move the cell a little less than those that come all the time.
        jitter = own.jitter + 1 / self.substeps**2 / (12 + own.rate**2)
        forecast = foretell(
            tuple(series.step_variance),
            series.position,
            series.gap,
            series.counted,
            series.anchor,
            *field,
            means,
            own.friction,
            own.kicks,
            own.noise,
            np.array([own.rising, own.falling, own.growing, jitter, own.spread, own.inertia]),
            self.substeps,
        )
        return Forecast(*forecast)
