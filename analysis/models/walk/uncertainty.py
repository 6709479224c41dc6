"""How well tracks pin a fitted walk down: jackknife intervals, and whether a time is resolved at all."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache
from typing import NamedTuple

import numpy as np
import scipy

from ...data import Array
from ...inference import skew_allowance
from .fit import (
    HIGH,
    LONGEST_TIME,
    LOW,
    SHORTEST_TIME,
    WalkFit,
    best_shape,
    climb,
    fit_moves,
    free_parameters,
    two_time_starts,
)
from .likelihood import advantage, evaluate, log_likelihood, walk_of, whole
from .moves import GROUP
from .process import PersistentWalk

SHORTEST_RESOLVED = 0.5  # frames
FEWEST_DEGREES = 5
SUGGESTIVE, SUGGESTIVE_IF_EQUAL = 1.0, 1.5  # advantages of a second time


class Estimate(NamedTuple):
    value: float
    low: float
    high: float


@dataclass(frozen=True)
class Jackknife:
    """A fitted walk, and its refits without each group of tracks."""

    walk: PersistentWalk
    refits: list[PersistentWalk]
    critical: float

    @classmethod
    def of(cls, fit: WalkFit, model: str) -> "Jackknife":
        moves, best = fit.moves, fit.fits[model]
        weights = np.bincount(moves.pieces[:, GROUP], best.squares)
        jobs = whole(moves, len(weights))
        jobs[:, 2] = np.arange(len(weights))
        shapes, _ = climb(moves, jobs, free_parameters(model, fit.noise), np.tile(best.shape, (len(jobs), 1)))
        variances = np.maximum(log_likelihood(moves, jobs, shapes[:, None])[1][:, 0], 0)
        return cls(best.walk, [walk_of(*refit) for refit in zip(shapes, variances, strict=True)], _critical(weights))

    def estimate(self, measure: Callable[[PersistentWalk], float], logarithmic: bool = True) -> Estimate:
        """A quantity that cannot be negative, with its 95% interval."""
        value = measure(self.walk)
        with np.errstate(all="ignore"):
            margin = self.critical * self._error(measure, logarithmic)
            if logarithmic:
                return Estimate(value, float(value * np.exp(-margin)), float(value * np.exp(margin)))
        return Estimate(value, float(np.maximum(value - margin, 0)), float(value + margin))

    def diffusion(self, measure: Callable[[PersistentWalk], float]) -> Estimate:
        """The same for a diffusion coefficient, which is as skewed over cells as their squared steps are."""
        found = self.estimate(measure)
        with np.errstate(all="ignore"):
            # The error of a mean of positive values is at most that mean.
            allowance = skew_allowance(np.minimum(self._error(lambda walk: float(walk.msd(1)), logarithmic=True), 1))
        return found._replace(high=float(found.high * allowance))

    def _error(self, measure: Callable[[PersistentWalk], float], logarithmic: bool) -> float:
        refitted = np.array([measure(walk) for walk in self.refits])
        return float(np.std(np.log(refitted) if logarithmic else refitted) * np.sqrt(len(refitted) - 1))


def time_bounds(fit: WalkFit, model: str, component: int) -> tuple[float, float] | None:
    """None if a time is resolved. Otherwise the nearest times below and above it that the tracks reject, or 0 and ∞.

    A time is resolved if it lies between half a frame and the span of a typical track, and both ends are rejected.
    """
    if model == "none":
        return 0.0, np.inf
    time, span = fit.fits[model].walk.times[component], fit.moves.typical_span
    rejects = _time_test(fit, model, component)
    if fit.model == "none":
        return 0.0, _nearest(rejects, time, LONGEST_TIME) or np.inf
    if SHORTEST_RESOLVED < time < span and rejects(SHORTEST_RESOLVED) and rejects(span):
        return None
    return _nearest(rejects, time, SHORTEST_TIME) or 0.0, _nearest(rejects, time, LONGEST_TIME) or np.inf


def _critical(weights: Array) -> float:
    """The two-sided 5% point of t. Where a few fast cells outweigh the rest, a spread rests on those few."""
    freedom = (weights**2).sum() ** 2 / (weights**4).sum() - 1
    return float(scipy.special.stdtrit(max(freedom, min(FEWEST_DEGREES, len(weights) - 1)), 0.975))


def _time_test(fit: WalkFit, model: str, component: int) -> Callable[[float], bool]:
    """Whether the best fit beats the best one with this time fixed, and any other time kept on its own side of it."""
    moves, best = fit.moves, fit.fits[model]
    free = [parameter for parameter in free_parameters(model, fit.noise) if parameter != component]
    critical = _critical(best.squares)

    @cache
    def rejects(time: float) -> bool:
        others = two_time_starts(fit.fits["one"].shape, fit.noise)[:3] if model == "two" else []
        starts, low, high = np.array([best.shape, *others]), LOW.copy(), HIGH.copy()
        starts[:, component] = (low if component else high)[1 - component] = np.log(time)
        return advantage(best, evaluate(moves, best_shape(moves, free, starts, low, high))) > critical

    return rejects


def _nearest(rejects: Callable[[float], bool], accepted: float, limit: float) -> float | None:
    """The first rejected time on the way from `accepted` to `limit`, to within a tenth."""
    if not rejects(limit):
        return None
    rejected = limit
    while abs(np.log(rejected / accepted)) > 0.1:
        middle = float(np.sqrt(accepted * rejected))
        accepted, rejected = (accepted, middle) if rejects(middle) else (middle, rejected)
    return rejected


def suspects_second_time(fit: WalkFit) -> bool:
    """Whether a second time scale is likely, although the evidence fell short of choosing it.

    A few fast cells decide the pooled likelihood. With speeds made equal every cell has a say, which finds a second
    time more often, but also sees small ones that are not there. So both have to agree.
    """
    if advantage(fit.fits["two"], fit.fits["one"]) < SUGGESTIVE:
        return False
    moves = fit.moves
    equal = fit_moves(replace(moves, values=moves.values / np.repeat(fit.scales, moves.counts)[:, None]), fit.noise)
    return advantage(equal.fits["two"], equal.fits["one"]) > SUGGESTIVE_IF_EQUAL
