"""How well tracks pin a fitted walk down: jackknife intervals, and whether a time is resolved at all."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache

import numpy as np

from ... import Array
from ...inference import Estimate, critical_t, is_resolved, jackknife, skew_allowance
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

FEWEST_DEGREES = 5
SUGGESTIVE, SUGGESTIVE_IF_EQUAL = 1.0, 1.5  # advantages of a second time


@dataclass(frozen=True)
class Refits:
    """A fitted walk, and its refits without each group of tracks."""

    walk: PersistentWalk
    refits: list[PersistentWalk]
    freedom: float

    @classmethod
    def of(cls, fit: WalkFit, model: str) -> "Refits":
        moves, best = fit.moves, fit.fits[model]
        weights = np.bincount(moves.pieces[:, GROUP], best.squares)
        jobs = whole(moves, len(weights))
        jobs[:, 2] = np.arange(len(weights))
        shapes, _ = climb(moves, jobs, free_parameters(model, fit.noise), np.tile(best.shape, (len(jobs), 1)))
        variances = np.maximum(log_likelihood(moves, jobs, shapes[:, None])[1][:, 0], 0)
        return cls(best.walk, [walk_of(*refit) for refit in zip(shapes, variances, strict=True)], _freedom(weights))

    def estimate(self, measure: Callable[[PersistentWalk], float], logarithmic: bool = True) -> Estimate:
        """A quantity that cannot be negative, with its 95% interval."""
        value, refitted = measure(self.walk), np.array([measure(walk) for walk in self.refits])
        if not logarithmic:
            return jackknife(value, refitted, self.freedom).mapped(lambda end: np.maximum(end, 0))
        with np.errstate(all="ignore"):
            return jackknife(np.log(value), np.log(refitted), self.freedom).mapped(np.exp)

    def diffusion(self, measure: Callable[[PersistentWalk], float]) -> Estimate:
        """The same for a diffusion coefficient, which is as skewed over cells as their squared steps are."""
        found = self.estimate(measure)
        # The error of a mean of positive values is at most that mean.
        allowance = skew_allowance(np.minimum(self.estimate(lambda walk: float(walk.msd(1))).error, 1))
        return found._replace(high=float(found.high * allowance))


def time_bounds(fit: WalkFit, model: str, component: int) -> tuple[float, float] | None:
    """None if a time is resolved. Otherwise the nearest times below and above it that the tracks reject, or 0 and ∞."""
    if model == "none":
        return 0.0, np.inf
    time, span = fit.fits[model].walk.times[component], fit.moves.typical_span
    rejects = _time_test(fit, model, component)
    if fit.model == "none":
        return 0.0, _nearest(rejects, time, LONGEST_TIME) or np.inf
    if is_resolved(time, span, rejects):
        return None
    return _nearest(rejects, time, SHORTEST_TIME) or 0.0, _nearest(rejects, time, LONGEST_TIME) or np.inf


def _freedom(weights: Array) -> float:
    """Where a few fast cells outweigh the rest, a spread rests on those few."""
    return max((weights**2).sum() ** 2 / (weights**4).sum() - 1, min(FEWEST_DEGREES, len(weights) - 1))


def _time_test(fit: WalkFit, model: str, component: int) -> Callable[[float], bool]:
    """Whether the best fit beats the best one with this time fixed, and any other time kept on its own side of it."""
    moves, best = fit.moves, fit.fits[model]
    free = [parameter for parameter in free_parameters(model, fit.noise) if parameter != component]
    critical = critical_t(_freedom(best.squares))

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
