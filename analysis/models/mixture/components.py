"""Mixtures of bell-shaped components on the grid of ln speed and ln τ, fitted to the tracks' likelihoods."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from ... import Array

# A row of parameters per component. The last two are shared, and taken from the first row.
WEIGHT, SPEED, TIME, WIDTH, SKEW, FLATNESS, TIME_WIDTH, SLOPE = range(8)
NARROWEST, NARROWEST_TIME = 0.15, 0.35  # what the grid can hold
SETTLED = 0.05  # of log-likelihood, in one round
MOST_ROUNDS, SCOUTING_ROUNDS = 60, 5
SCOUTED_TRACKS = 1500
STRIDES = np.array([2, 1, 0.5, 0.2, 0.05])[:, None]
DELTA = 1e-4
TRACE, FEWEST_FAR = 1e-4, 4


@dataclass(frozen=True, eq=False)
class Mixture:
    """ln speed is a two-piece generalised Gaussian, and ln τ a Gaussian about a line on it. Widths are logarithms."""

    speeds: Array
    times: Array
    parameters: Array  # (components, 8)
    log_likelihood: float = -np.inf

    @classmethod
    def single(cls, speeds: Array, times: Array, likelihood: Array) -> Self:
        """One Gaussian. Here and below, `likelihood` is (tracks, nodes), with a row's times running fastest."""
        start = cls(speeds, times, np.zeros((1, 8)))
        centres = likelihood @ start.nodes.astype("f4") / likelihood.sum(axis=1)[:, None]
        start.parameters[0, [SPEED, TIME]] = np.median(centres, axis=0)
        return start.fitted(likelihood)

    @cached_property
    def nodes(self) -> Array:
        return np.stack(np.meshgrid(self.speeds, self.times, indexing="ij"), axis=-1).reshape(-1, 2)

    @cached_property
    def masses(self) -> Array:
        """(components, nodes), summing to 1."""
        return self._masses(self.parameters)

    def fitted(self, likelihood: Array, flexible: bool = False, rounds: int = MOST_ROUNDS) -> Self:
        """The nearest peak, by Fisher's scoring. Only `flexible` components may be skewed, flat or pointed."""
        free = self._free(flexible)
        low, high = (np.broadcast_to(limit, self.parameters.shape)[free] for limit in self._limits)
        values, best = self.parameters[free].clip(low, high), -np.inf
        for _ in range(rounds):
            scores = self._scores(likelihood, free, values)
            slope = scores.sum(axis=0)
            moving = ~((values <= low) & (slope < 0) | (values >= high) & (slope > 0))
            step, own = np.zeros(len(values)), scores[:, moving]
            step[moving] = np.linalg.solve(own.T @ own + np.eye(own.shape[1]), slope[moving])
            tried = (values + STRIDES * step).clip(low, high)
            found = np.log(likelihood @ self._totals(free, tried).T.astype("f4"), dtype=float).sum(axis=0)
            gain = found.max() - best
            if gain > 0:
                values, best = tried[found.argmax()], found.max()
            if gain < SETTLED:
                break
        return replace(self, parameters=self._with(free, values[None])[0], log_likelihood=best)

    def grown(self, likelihood: Array) -> Self:
        """The best mixture with one more component. Each is split in turn, by speed and by time."""
        sample, starts = likelihood[:: -(-len(likelihood) // SCOUTED_TRACKS)], []
        for number, (centre, spread) in enumerate(zip(*self.moments, strict=True)):
            for axis, apart in enumerate((spread[0, 0] ** 0.5, max(spread[1, 1] ** 0.5, 0.7))):
                rows = np.vstack([self.parameters, self.parameters[number]])
                pair = [number, -1]
                rows[pair, SPEED : TIME + 1] = centre
                rows[pair, SPEED + axis] += -apart, apart
                rows[pair, WEIGHT] -= np.log(2)
                rows[pair, WIDTH] = np.log(spread[0, 0] * (1 if axis else 0.3)) / 2
                rows[0, TIME_WIDTH:] = np.log(0.5), 0
                starts.append(replace(self, parameters=rows).fitted(sample, rounds=SCOUTING_ROUNDS))
        # Tracks that lie far from every component pull on none, so no split would reach them.
        far = sample[sample @ self.masses.sum(axis=0) < TRACE * sample.mean(axis=1)]
        if len(far) >= FEWEST_FAR:
            added = self.single(self.speeds, self.times, far).parameters
            added[0, WEIGHT] = np.log(len(far) / len(sample) * np.exp(self.parameters[:, WEIGHT]).sum())
            starts.append(replace(self, parameters=np.vstack([self.parameters, added])).fitted(sample))
        return max(starts, key=lambda own: own.log_likelihood).fitted(likelihood)

    @cached_property
    def moments(self) -> tuple[Array, Array]:
        """Each component's mean (components, 2) and covariance on the grid, whose edge may cut it."""
        shape = self.masses / self.masses.sum(axis=1, keepdims=True)
        centres = shape @ self.nodes
        apart = self.nodes - centres[:, None]
        return centres, np.einsum("kn,kni,knj->kij", shape, apart, apart) + np.diag([0.05, 0.2]) ** 2

    def valley(self, first: int, second: int) -> float:
        """The density at its lowest between two components, over the lower of the peaks on either side."""
        centres, spreads = self.moments
        apart = np.linspace(centres[first], centres[second], 200) - centres[:, None]
        heights = self.masses.sum(axis=1) / np.sqrt(np.linalg.det(spreads))
        density = heights @ np.exp(-np.vecdot(apart @ np.linalg.inv(spreads), apart) / 2)
        peaks = np.minimum(np.maximum.accumulate(density), np.maximum.accumulate(density[::-1])[::-1])
        return float(np.min(density / peaks))

    def variance_of(self, measure: Callable[[Array], Array], likelihood: Array) -> Array:
        """The sampling variance of each value of `measure(masses)`, with every parameter uncertain."""
        free = self._free(False)
        values, found = self.parameters[free], measure(self.masses)
        scores = self._scores(likelihood, free, values)
        nearby = self._masses(self._with(free, values + DELTA * np.eye(len(values))))
        slopes = np.array([(measure(masses) - found).ravel() for masses in nearby]) / DELTA
        spread = np.linalg.solve(scores.T @ scores + np.eye(len(values)), slopes)
        return np.sum(slopes * spread, axis=0).reshape(found.shape)

    def _free(self, flexible: bool) -> Array:
        free = np.zeros(self.parameters.shape, bool)
        free[:, : TIME_WIDTH if flexible else SKEW] = free[0, TIME_WIDTH:] = True
        free[0, WEIGHT] = False
        return free

    @property
    def _limits(self) -> tuple[Array, Array]:
        low = [-12, self.speeds[0], self.times[0] - 1, np.log(NARROWEST), -1.5, -0.7, np.log(NARROWEST_TIME), -2]
        return np.array(low), np.array([12, self.speeds[-1], self.times[-1] + 1, 1, 1.5, 1.6, 1, 2])

    def _scores(self, likelihood: Array, free: Array, values: Array) -> Array:
        totals = self._totals(free, values + DELTA * np.eye(len(values) + 1, len(values), -1))
        totals[1:] = (totals[1:] - totals[0]) / DELTA
        found = (likelihood @ totals.T.astype("f4")).astype(float)
        return found[:, 1:] / found[:, :1]

    def _with(self, free: Array, values: Array) -> Array:
        parameters = np.repeat(self.parameters[None], len(values), axis=0)
        parameters[:, free] = values
        return parameters

    def _totals(self, free: Array, values: Array) -> Array:
        """With a trace everywhere, so that one odd track cannot drag a component to itself."""
        return self._masses(self._with(free, values)).sum(axis=1) + TRACE / (len(self.speeds) * len(self.times))

    def _masses(self, parameters: Array) -> Array:
        from .kernel import component_masses

        masses = component_masses(parameters.reshape(-1, *self.parameters.shape), self.speeds, self.times)
        return masses.reshape(*parameters.shape[:-1], -1)
