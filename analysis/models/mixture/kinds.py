"""How many kinds of cell there are. A kind is a peak with a valley around it, and it lasts as long as the track."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import combinations
from typing import Literal

import numpy as np

from ... import Array
from ...numerics import sum_by
from .components import Mixture

LEAST_GAIN = 8.0  # twice the log-likelihood, over one component fewer of flexible shape
VALLEY = 0.7
LEAST_SHARE, FEWEST_MEMBERS = 0.05, 4
LASTING = 0.7  # the correlation between the kinds of a track's two halves
MOST_COMPONENTS = 5
ROUNDS = 200

Obstacle = Literal["", "no gain", "no valley", "too rare", "all still", "cells switch"]


@dataclass(frozen=True, eq=False)
class Sample:
    """The tracks that count.

    Attributes
    ----------
    likelihood : (tracks, nodes).
    points : how many each track has.
    bounded : a mask of the tracks that get hardly farther than in one step.
    condition : each track's, as a number.
    halves : gives the likelihoods of the earlier and the later half of some or all of the tracks.
    """

    likelihood: Array
    points: Array
    bounded: Array
    condition: Array
    halves: Callable[[], list[Array]]

    def too_rare(self, probability: Array) -> Array:
        """For each kind of (tracks, kinds). One may be missing from all conditions but one."""
        found = np.vstack([sum_by(self.condition, probability), probability.sum(axis=0)])
        return ~(found >= np.maximum(LEAST_SHARE * found.sum(axis=1, keepdims=True), FEWEST_MEMBERS)).any(axis=0)


@dataclass(frozen=True, eq=False)
class Kinds:
    """The components of a mixture, grouped: `members` is a mask of (kinds, components), slowest kind first.

    `obstacle` says why the last two groups to be joined were no kinds of their own. `allowed` (tracks, kinds) is a
    factor on each track's evidence, for what the grid does not show.
    """

    sample: Sample
    mixture: Mixture
    members: Array
    gain: float = np.nan
    obstacle: Obstacle = ""
    allowed: Array | float = 1.0

    def __len__(self) -> int:
        return len(self.members)

    @cached_property
    def shares(self) -> Array:
        return self.members @ self.mixture.masses.sum(axis=1)

    @cached_property
    def shapes(self) -> Array:
        """(kinds, nodes): each kind's distribution."""
        return self.members @ self.mixture.masses / self.shares[:, None]

    def evidence(self, likelihood: Array) -> Array:
        """(tracks, kinds): the likelihood of each track, were it of each kind."""
        return (likelihood @ self.shapes.T.astype("f4")).astype(float) + 1e-30

    @cached_property
    def probability(self) -> Array:
        return posterior(self.evidence(self.sample.likelihood) * self.allowed, self.shares)

    @cached_property
    def still(self) -> Array:
        """For each kind, whether most of its points lie on `bounded` tracks. Their jitter need not be white."""
        return (self.sample.points * (self.sample.bounded - 0.5)) @ self.probability > 0

    @cached_property
    def valleys(self) -> Array:
        """(kinds, kinds): the shallowest between any of their components."""
        return self._pairs(
            lambda a, b: max(
                self.mixture.valley(int(first), int(second))
                for first in np.flatnonzero(self.members[a])
                for second in np.flatnonzero(self.members[b])
            )
        )

    @cached_property
    def lasting(self) -> Array:
        """(kinds, kinds): among tracks of either kind, the correlation between the true kinds of their two halves."""
        first, second = map(self.evidence, self.sample.halves())
        both = (first[:, :, None] * second[:, None]).reshape(len(first), -1)
        table = fitted_shares(both, np.outer(self.shares, self.shares).ravel())[0].reshape(len(self), -1)
        table = (table + table.T) / 2 + 1e-12
        return self._pairs(
            lambda a, b: table[a, a] / (table[a, a] + table[a, b]) - table[a, b] / (table[a, b] + table[b, b])
        )

    def distinct(self) -> "Kinds":
        """With groups joined, the least distinct first, until all that are left are kinds."""
        if len(self) == 1:
            return self
        if self.still.sum() > 1:
            return self._joined(np.flatnonzero(self.still), "all still")
        if np.nanmax(self.valleys) > VALLEY:
            return self._joined(np.unravel_index(np.nanargmax(self.valleys), self.valleys.shape), "no valley")
        if (rare := self.sample.too_rare(self.probability)).any():
            return self._joined([rare.argmax(), np.nanargmax(self.valleys[rare.argmax()])], "too rare")
        if np.nanmin(self.lasting) < LASTING:
            return self._joined(np.unravel_index(np.nanargmin(self.lasting), self.lasting.shape), "cells switch")
        return self

    def _joined(self, kinds: Array | tuple | list, obstacle: Obstacle) -> "Kinds":
        chosen = np.isin(np.arange(len(self)), kinds)
        members = np.vstack([self.members[~chosen], self.members[chosen].any(axis=0)])
        return replace(self, members=members, obstacle=obstacle).distinct()

    def _pairs(self, measure: Callable[[int, int], float]) -> Array:
        values = np.full((len(self), len(self)), np.nan)
        for a, b in combinations(range(len(self)), 2):
            values[a, b] = values[b, a] = measure(a, b)
        return values


def find_kinds(sample: Sample, speeds: Array, times: Array) -> tuple[Kinds, list[Kinds]]:
    """The kinds, and what came of each number of components that was tried, from two on."""
    likelihood, tried = sample.likelihood, []
    mixture = Mixture.single(speeds, times, likelihood)
    best = Kinds(sample, mixture, np.ones((1, 1), bool))
    for count in range(2, MOST_COMPONENTS + 1):
        rival, mixture = mixture.fitted(likelihood, flexible=True), mixture.grown(likelihood)
        kinds = Kinds(sample, mixture, np.eye(count, dtype=bool), 2 * (mixture.log_likelihood - rival.log_likelihood))
        if kinds.gain <= LEAST_GAIN:
            tried.append(replace(kinds, members=np.ones((1, count), bool), obstacle="no gain"))
            break
        tried.append(kinds.distinct())
        # More components describe the same kinds better, unless cells switch between them.
        if len(tried[-1]) > len(best) or (len(tried[-1]) == len(best) > 1 and tried[-1].obstacle != "cells switch"):
            best = tried[-1]
    order = np.lexsort((best.shapes @ mixture.nodes[:, 0], ~best.still))
    return replace(best, members=best.members[order]), tried


def posterior(evidence: Array, shares: Array) -> Array:
    joint = evidence * shares
    return joint / joint.sum(axis=1, keepdims=True)


def fitted_shares(evidence: Array, start: Array, group: Array | None = None) -> Array:
    """(groups, kinds): the most likely shares in each group of tracks, with the kinds held fixed."""
    group = np.zeros(len(evidence), int) if group is None else group
    sizes, shares = np.bincount(group)[:, None], np.tile(start, (group.max() + 1, 1))
    for _ in range(ROUNDS):
        before, shares = shares, sum_by(group, posterior(evidence, shares[group])) / sizes + 1e-12
        if np.abs(shares - before).max() < 2e-5:
            break
    return shares / shares.sum(axis=1, keepdims=True)


def expected(likelihood: Array, prior: Array, values: Array) -> Array:
    """(tracks, columns): the posterior mean of `values` (nodes, columns)."""
    sums = (likelihood @ np.column_stack([prior, prior[:, None] * values]).astype("f4")).astype(float)
    return sums[:, 1:] / sums[:, :1]
