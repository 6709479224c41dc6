"""The kinds of all conditions together, and what some of the tracks hold of each."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import scipy

from .. import Array, Tracks, UnsuitableData
from ..inference import UNKNOWN, Estimate, Replication, ragged_average
from ..models import ModelOptions
from ..models.mixture import Kinds, MixtureModel, expected, fitted_shares, posterior
from ..numerics import ratio, reuse_freed_memory
from .still import STILL

LEAST_RELIABLE = 0.05  # the share of a track's estimate that is signal, below which it is amplified no further
IRREGULAR = "irregular"
BEYOND_JITTER = 4.0  # times the range of the usual still track
DRIFTED, HOPPED = 0.25, 0.5  # of a moving cell's step: the range of a track that gets ever farther, and of any
FEWEST_DESCRIBED = 3  # tracks
ALIKE = 1.5  # the factor in speed within which kinds are named by their persistence


@dataclass(frozen=True, eq=False)
class Census:
    """Arrays have a row per track of the model, and `cells` are numbers of those that count."""

    model: MixtureModel

    @classmethod
    def of(cls, tracks: Tracks, seed: int) -> "Census":
        try:
            _ = tracks.units
        except UnsuitableData:
            raise UnsuitableData(
                "All conditions share their kinds, so all movies need the same frame interval. Keep every n-th frame "
                "of the faster ones, or leave out the others."
            ) from None
        reuse_freed_memory()
        return cls(MixtureModel(tracks, ModelOptions(seed=seed)))

    @cached_property
    def leaving(self) -> Array:
        """A mask of the tracks that cannot be still. Stuck cells jitter so unequally that their kind is broad, and it
        would take in whatever is not persistent: drift, bouts, and hops between neighbours."""
        kinds, grid = self.model.kinds, self.model.grid
        if not kinds.still[0]:
            return np.zeros(len(grid.counted), bool)
        usual = np.quantile(grid.ranges[grid.counted], 0.5, weights=kinds.probability[:, 0], method="inverted_cdf")
        jitter = np.maximum(usual, np.sqrt(2) * np.exp(grid.noise)[grid.moves.movie])
        far = ~grid.bounded
        if len(kinds) > 1:
            far = grid.ranges > np.exp(kinds.shapes[1] @ kinds.mixture.nodes[:, 0]) * np.where(far, DRIFTED, HOPPED)
        return far & (grid.ranges > BEYOND_JITTER * jitter)

    @cached_property
    def irregular(self) -> float:
        """The part of the still kind that is `leaving`, and becomes the second kind; 0 if it is too rare for that."""
        kinds, leaving = self.model.kinds, self.leaving[self.model.grid.counted]
        taken = kinds.probability[:, 0] * leaving
        rare = kinds.sample.too_rare(np.column_stack([taken, 1 - taken]))[0]
        return 0 if rare else float(taken.sum() / kinds.probability[:, 0].sum())

    @cached_property
    def kinds(self) -> Kinds:
        kinds, part = self.model.kinds, self.irregular
        members = np.vstack([np.outer([1 - part, part], kinds.members[0]), kinds.members[1:]])
        return replace(
            kinds, members=members if part else kinds.members, allowed=self._allowed[self.model.grid.counted]
        )

    @cached_property
    def evidence(self) -> Array:
        return self.kinds.evidence(self.model.likelihood) * self._allowed

    @property
    def walkless(self) -> list[str]:
        """The names of the first kinds, which have no speed or persistence time."""
        return [STILL] * bool(self.model.kinds.still[0]) + [IRREGULAR] * bool(self.irregular)

    @cached_property
    def probability(self) -> Array:
        """By the shares of all conditions together, so that the same track is the same kind in any of them."""
        return posterior(self.evidence, self.kinds.shares)

    @cached_property
    def nodes(self) -> Array:
        """(nodes, 2): ln of the step over one frame, and ln τ."""
        reach, time = self.kinds.mixture.nodes.T
        return np.column_stack([np.log(self.model.speed(reach, time)), time])

    @cached_property
    def names(self) -> list[str]:
        still = len(self.walkless)
        speed, time = (self.kinds.shapes @ self.nodes)[still:].T
        names = {0: [], 1: ["moving" if still else "all cells"], 2: ["slow", "fast"], 3: ["slow", "medium", "fast"]}
        moving = names.get(len(speed))
        if (np.diff(speed) < np.log(ALIKE)).any():
            moving = ["winding", "straight"][:: 1 if time[0] < time[1] else -1] if len(speed) == 2 else None
        return self.walkless + ([f"kind {still + n + 1}" for n in range(len(speed))] if moving is None else moving)

    @cached_property
    def labels(self) -> Array:
        """The name of each track's likeliest kind. If that is the only one, it may still not fit."""
        likeliest = self.probability.argmax(axis=1)
        return np.where(self.leaving & (likeliest == 0), IRREGULAR, np.array(self.names)[likeliest])

    @cached_property
    def own_values(self) -> Array:
        """(tracks, 2): each track's expected `nodes`, were all values equally common in the range of the kinds."""
        prior = self.kinds.mixture.masses.sum(axis=0) ** 0.25
        return expected(self.model.likelihood, prior, self.nodes)

    def shares(self, cells: Array, group: Array | None = None) -> Array:
        """(groups, kinds)."""
        return fitted_shares(self.evidence[cells], self.kinds.shares, group)

    def share_estimate(self, cells: Array, replication: Replication) -> Estimate:
        """Wilson's interval for as many tracks as these are worth or, where it is wider, that over the repeats."""
        share = self.shares(cells)[0]
        if len(share) == 1:
            return Estimate(share, share, share)
        worth, reliability = self._worth
        moved = share + (posterior(self.evidence[cells], share) - share) / reliability
        over_units = ragged_average(moved, np.ones(len(cells)), replication)
        room = scipy.special.ndtri(0.975) ** 2 / (worth * len(np.unique(replication.cell)))
        centre, margin = share + room / 2, np.sqrt(room * share * (1 - share) + room**2 / 4)
        low, high = (centre - margin) / (1 + room), (centre + margin) / (1 + room)
        if replication.level != "cells":
            low, high = np.fmin(low, over_units.low), np.fmax(high, over_units.high)
        return Estimate(share, low.clip(0, share), high.clip(share, 1))

    def typical(self, kind: int, cells: Array, replication: Replication) -> Estimate:
        """The geometric means over a kind's cells of the step over one frame, and of τ."""
        weights = posterior(self.evidence[cells], self.shares(cells)[0])[:, kind]
        if kind < len(self.walkless) or weights.sum() < FEWEST_DESCRIBED:
            return UNKNOWN.mapped(lambda value: np.full(2, value))
        values = self._unshrunk[kind]
        mean = ragged_average(values[cells], weights, replication)
        # That interval takes the kinds, and which cells belong to them, as known.
        known = ragged_average(values[self.model.grid.counted], self.kinds.probability[:, kind]).error
        margin = (mean.high - mean.value) * np.fmax(ratio(np.sqrt(self._variances[kind, 1:]), known), 1)
        return Estimate(mean.value, mean.value - margin, mean.value + margin).mapped(np.exp)

    @cached_property
    def _allowed(self) -> Array:
        """Tracks that are `leaving` are irregular or, if those are too few, of a moving kind."""
        leaving, part, moving = self.leaving, self.irregular, len(self.model.kinds) - 1
        first = [~leaving / (1 - part), leaving / part] if part else [~leaving | (not moving)]
        return np.column_stack([*first, np.ones((len(leaving), moving))])

    @cached_property
    def _variances(self) -> Array:
        """(kinds, 3): of each kind's share and of its mean `nodes`, over all conditions."""

        def measure(masses: Array) -> Array:
            joined = self.kinds.members @ masses
            shares = joined.sum(axis=1, keepdims=True)
            return np.hstack([shares, joined @ self.nodes / shares])

        return self.kinds.mixture.variance_of(measure, self.kinds.sample.likelihood)

    @cached_property
    def _worth(self) -> tuple[Array, Array]:
        """Per kind, the surely labelled tracks that one of these is worth: with the kinds uncertain, and fixed."""
        kinds = self.kinds
        binomial = kinds.shares * (1 - kinds.shares)
        reliability = (kinds.probability.var(axis=0) / binomial).clip(LEAST_RELIABLE, 1)
        variance = self._variances[:, 0] * len(kinds.probability)
        return np.minimum(binomial / variance, reliability), reliability

    @cached_property
    def _unshrunk(self) -> list[Array]:
        """Per kind, values (tracks, 2) whose mean over any cells is theirs, and is not drawn towards the kind's."""
        found, counted = [], self.model.grid.counted
        for shape, weights in zip(self.kinds.shapes, self.kinds.probability.T, strict=True):
            centre = shape @ self.nodes
            apart = self.nodes - centre
            products = (apart[:, :, None] * apart[:, None]).reshape(-1, 4)
            mean, square = np.hsplit(expected(self.model.likelihood, shape, np.hstack([apart, products])), [2])
            doubt = np.average((square.reshape(-1, 2, 2) - mean[:, :, None] * mean[:, None])[counted], 0, weights)
            spread = (shape @ products).reshape(2, 2) + 1e-6 * np.eye(2)
            lost, axes = scipy.linalg.eigh(doubt, spread)
            found.append(centre + (mean @ axes / (1 - lost).clip(LEAST_RELIABLE, 1)) @ np.linalg.inv(axes))
        return found
