"""How well tracks pin a fitted walk down: jackknife intervals, and whether a time is resolved at all."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache

import numpy as np

from ...inference import Estimate, critical_t, is_resolved, jackknife, skew_allowance, uneven_freedom
from .fit import LONGEST_TIME, LOW, SHORTEST_TIME, WalkFit, best_shape, climb, free_parameters, two_time_starts
from .lens import Lens
from .likelihood import NOISE_SHARE, advantage, evaluate, log_likelihood, walk_of, whole
from .moves import GROUP, UNIT, Moves
from .process import PersistentWalk

HELD = 0.25  # share of the refits
WIDER = 1.08  # the factor by which a limit is moved at a time


@dataclass(frozen=True)
class Refits:
    """A fitted walk, and its refits without each group of tracks.

    Where the groups are repeats or movies, `over_cells` sets the least width: three of them can agree by luck.
    """

    walk: PersistentWalk
    refits: list[PersistentWalk]
    freedom: float
    lens: Lens
    over_cells: "Refits | None" = None

    @classmethod
    def of(cls, fit: WalkFit, model: str) -> "Refits":
        found = cls._over(fit.moves, fit, model)
        if fit.moves.in_stretches or fit.recording.diagnosis.replication.level == "cells":
            return found
        return replace(found, over_cells=cls._over(fit.moves.by_cells, fit, model))

    @classmethod
    def _over(cls, moves: Moves, fit: WalkFit, model: str) -> "Refits":
        best = fit.fits[model]
        weights = np.bincount(moves.pieces[:, GROUP], best.squares)
        jobs = whole(moves, len(weights))
        jobs[:, 2] = np.arange(len(weights))
        starts = np.tile(best.shape, (len(jobs), 1))
        shapes, _ = climb(moves, jobs, free_parameters(model, fit.noise), starts, LOW, fit.high)
        variances = np.maximum(log_likelihood(moves, jobs, shapes[:, None])[1][:, 0], 0)
        refits = [walk_of(shape, variance, moves.lens) for shape, variance in zip(shapes, variances, strict=True)]
        return cls(best.walk, refits, uneven_freedom(weights), moves.lens)

    @property
    def held(self) -> bool:
        """Whether the noise stays at 0 in many refits. They then agree too well on the other numbers."""
        return bool(np.mean([walk.is_noiseless for walk in self.refits]) > HELD)

    def estimate(self, measure: Callable[[PersistentWalk], float], logarithmic: bool = True) -> Estimate:
        """A quantity that cannot be negative, with its 95% interval."""
        value, refitted = measure(self.walk), np.array([measure(walk) for walk in self.refits])
        with np.errstate(all="ignore"):
            if logarithmic:
                found = jackknife(np.log(value), np.log(refitted), self.freedom).mapped(np.exp)
            else:
                found = jackknife(value, refitted, self.freedom).mapped(lambda end: np.maximum(end, 0))
            return found.widened(self.over_cells.estimate(measure, logarithmic)) if self.over_cells else found

    def diffusion(self, measure: Callable[[PersistentWalk], float]) -> Estimate:
        """The same for a diffusion coefficient, which is as skewed over cells as their squared steps are."""
        found = self.estimate(measure)
        # The error of a mean of positive values is at most that mean.
        squared_move = self.estimate(lambda walk: float(self.lens.fitted_msd(walk, self.lens.stride)))
        allowance = skew_allowance(np.minimum(squared_move.error, 1))
        return found._replace(high=float(found.high * allowance))


def time_bounds(fit: WalkFit, model: str, component: int) -> tuple[float, float] | None:
    """None if a time is resolved. Otherwise the nearest times below and above it that the tracks reject, or 0 and ∞."""
    if model == "none":
        return 0.0, np.inf
    time, lens = fit.fits[model].walk.times[component], fit.moves.lens
    rejects, floor = _time_test(fit, model, component), lens.shortest_time if lens.stride > 1 else SHORTEST_TIME
    if fit.model != "none" and is_resolved(time, fit.recording.span, rejects, lens.shortest_time):
        return None
    low = _nearest(rejects, time, floor) if fit.model != "none" and time > floor else None
    high = _nearest(rejects, time, LONGEST_TIME) if time < LONGEST_TIME else None
    return low or 0.0, max(high or np.inf, floor)


def rejected_times(fit: WalkFit, model: str, component: int, found: Estimate) -> tuple[float, float]:
    """The limits of a resolved time, moved out until the likelihood rejects them too."""
    rejects, low, high = _time_test(fit, model, component), float(found.low), float(found.high)
    while low > fit.moves.lens.shortest_time and not rejects(low):
        low /= WIDER
    while high < fit.recording.span and not rejects(high):
        high *= WIDER
    return low, high


def _time_test(fit: WalkFit, model: str, component: int) -> Callable[[float], bool]:
    """Whether the best fit beats the best one with this time fixed, and any other time kept on its own side of it."""
    moves, best = fit.moves, fit.fits[model]
    free = [parameter for parameter in free_parameters(model, fit.noise) if parameter != component]
    critical = critical_t(uneven_freedom(np.bincount(moves.pieces[:, UNIT], best.squares)))

    @cache
    def rejects(time: float) -> bool:
        others = two_time_starts(fit.fits["one"].shape, fit.noise)[:3] if model == "two" else []
        # Seen through a filter, some shapes with little noise are impossible.
        others += [[*best.shape[:NOISE_SHARE], 0.8]] * moves.lens.smooths
        starts, low, high = np.array([best.shape, *others]), LOW.copy(), fit.high.copy()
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
