"""95% intervals for a fitted Langevin model, and the rule for which of its times are resolved.

An interval is the union of two. A jackknife over cells allows for cells being different. Draws from the likelihood's
curvature cover what the jackknife cannot see: directions that the data leave open, and the kink where two times meet.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import scipy

from ...data import Array
from ...kinematics import Sector
from ...numerics import map_threads
from ...progress import report_progress
from .likelihood import PENALTY
from .maximum import Maximum
from .parameters import Continuous

MOST_GROUPS = 20
ONE_STEP_POINTS = 50_000
LEAST_POINTS = 3  # in a cell that counts
SHORTEST_TIME = 0.5  # frames
# The likelihood flattens towards half a frame and towards the span, so an interval must clear them by this share of
# its own reach.
MARGIN = 0.5
WIDEST_RATIO = 20  # of the ends of a resolved time's interval


class Interval(NamedTuple):
    estimate: Array
    low: Array
    high: Array


@dataclass(frozen=True, eq=False)
class Uncertainty:
    """Stacks of models of the scaled variables: the best one, one without each group of cells, and random draws."""

    best: Continuous
    left_out: Continuous
    draws: Continuous

    def interval(self, quantity: Callable[[Continuous], Array]) -> Interval:
        """For a `quantity` that maps a stack of models to a stack of values, on a scale where errors are symmetric."""
        estimate = quantity(self.best)[0]
        low, high = np.percentile(quantity(self.draws), [2.5, 97.5], axis=0)
        groups, reach = len(self.left_out.noise), 0.0
        if groups > 1:
            error = np.sqrt((groups - 1) * quantity(self.left_out).var(axis=0))
            reach = scipy.special.stdtrit(groups - 1, 0.975) * error
        return Interval(estimate, np.minimum(low, estimate - reach), np.maximum(high, estimate + reach))

    def times(self, span: float) -> tuple[Interval, Array]:
        """The correlation times in frames, longest first, and whether tracks of `span` frames resolve each.

        An end of an interval that comes near the limit of what frames and tracks can show becomes 0 or infinity.
        """
        logarithms = self.interval(lambda models: -np.log(np.sort(-np.linalg.eigvals(models.drift).real).clip(1e-12)))
        time, low, high = np.exp(np.clip(logarithms, -100, 100))
        low = np.where(low * (low / time) ** MARGIN < SHORTEST_TIME, 0, np.minimum(low, span))
        high = np.where(high * (high / time) ** MARGIN > span, np.inf, np.maximum(high, SHORTEST_TIME))
        return Interval(time, low, high), high <= WIDEST_RATIO * low


def uncertainty_of(maximum: Maximum, rng: np.random.Generator, draws: int = 2000) -> Uncertainty:
    """Raises `FitError` if a fit without some of the cells does not converge."""
    likelihood, best = maximum.likelihood, maximum.optimum.parameters
    curvatures, directions = np.linalg.eigh(likelihood.curvature(best))
    root = directions / np.sqrt(curvatures.clip(PENALTY / 2))
    offsets = rng.standard_normal((draws // 2, len(best))) @ root.T
    stacks = best[None], _jackknife(maximum, root @ root.T), best + np.vstack([offsets, -offsets])
    return Uncertainty(*(likelihood.coordinates.continuous(stack)[0] for stack in stacks))


def points_per_cell(sector: Sector) -> Array:
    """The rows of each cell that hold any of the sector's values; zero for a cell with too few to matter."""
    ends_step = np.roll(np.isfinite(sector.w).any(axis=1), 1)
    seen = np.isfinite(sector.x).any(axis=1) | ends_step | np.roll(ends_step, -1)
    points = np.add.reduceat(seen, sector.tracks.starts[:-1], dtype=np.int64)
    return np.where(points >= LEAST_POINTS, points, 0)


def typical_span(sector: Sector) -> float:
    """The length in frames, gaps not counted, of the track that holds the median point."""
    points = np.sort(points_per_cell(sector))
    return float(points[np.searchsorted(points.cumsum(), points.sum() / 2)] - 1)


def _jackknife(maximum: Maximum, inverse_curvature: Array) -> Array:
    """The best parameters without each group of cells. Cells are dealt to the groups by length."""
    likelihood, best = maximum.likelihood, maximum.optimum.parameters
    points = points_per_cell(maximum.fit.sector)
    cells = int(np.count_nonzero(points))
    if cells < 2:
        return best[None]
    groups = min(cells, MOST_GROUPS)
    group = (np.argsort(np.argsort(-points, kind="stable")) % groups)[likelihood.track]
    inverse_curvature = inverse_curvature * groups / (groups - 1)
    # With this much data no group moves the fit far, and one Newton step finds it.
    one_step = cells >= 5 * MOST_GROUPS and points.sum() > ONE_STEP_POINTS

    def without(number: int) -> Array:
        if one_step:
            return best + inverse_curvature @ likelihood.of_pieces(group == number).unpenalised(best)[1]
        return likelihood.of_pieces(group != number).minimise(best, inverse_curvature, 1e-4).parameters

    found = []
    for parameters in map_threads(without, range(groups)):
        found.append(parameters)
        report_progress(len(found) / groups, f"Sector {maximum.fit.sector.m}: refitting without each group of cells")
    return np.array(found)
