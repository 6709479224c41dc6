"""95% intervals for a fitted Langevin model, and the rule for which of its times are resolved.

An interval is the union of two. A jackknife over cells allows for cells being different. Draws from the likelihood's
curvature cover what the jackknife cannot see: directions that the data leave open, and the kink where two times meet.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ... import Array, report_progress
from ...inference import MOST_GROUPS, SHORTEST_RESOLVED, Estimate, deal, is_resolved, jackknife
from ...kinematics import Sector
from ...numerics import map_threads
from .likelihood import PENALTY
from .maximum import MaximumLikelihood
from .parameters import Continuous

ONE_STEP_POINTS = 50_000
LEAST_POINTS = 3  # in a cell that counts
# The likelihood flattens towards half a frame and towards the span, so an interval must clear them by this share of
# its own reach.
MARGIN = 0.5
WIDEST_RATIO = 20  # of the ends of a resolved time's interval


@dataclass(frozen=True, eq=False)
class Uncertainty:
    """Stacks of models of the scaled variables: the best one, one without each group of cells, and random draws."""

    best: Continuous
    left_out: Continuous
    draws: Continuous

    def interval(self, quantity: Callable[[Continuous], Array]) -> Estimate:
        """For a `quantity` that maps a stack of models to a stack of values, on a scale where errors are symmetric."""
        over_cells = jackknife(quantity(self.best)[0], quantity(self.left_out))
        ends = np.array([*over_cells.interval, *np.percentile(quantity(self.draws), [2.5, 97.5], axis=0)])
        return over_cells._replace(low=np.nanmin(ends, axis=0), high=np.nanmax(ends, axis=0))

    def times(self, span: float) -> tuple[Estimate, Array]:
        """The correlation times in frames, longest first, and whether tracks of `span` frames resolve each.

        An end of an interval that comes near the limit of what frames and tracks can show becomes 0 or infinity.
        """
        logarithms = self.interval(lambda models: -np.log(np.sort(-np.linalg.eigvals(models.drift).real).clip(1e-12)))
        time, low, high = np.exp(np.clip(logarithms.interval, -100, 100))

        def rejects(end: float) -> Array:
            return (end < low * (low / time) ** MARGIN) | (end > high * (high / time) ** MARGIN)

        resolved = is_resolved(time, span, rejects) & (high <= WIDEST_RATIO * low)
        lowest = np.where((time > SHORTEST_RESOLVED) & rejects(SHORTEST_RESOLVED), np.minimum(low, span), 0)
        highest = np.where((time < span) & rejects(span), np.maximum(high, SHORTEST_RESOLVED), np.inf)
        return Estimate(time, lowest, highest), resolved


def uncertainty_of(fit: MaximumLikelihood, rng: np.random.Generator, draws: int = 2000) -> Uncertainty:
    """Raises `FitError` if a fit without some of the cells does not converge."""
    likelihood, best = fit.likelihood, fit.parameters
    curvatures, directions = np.linalg.eigh(likelihood.curvature(best))
    root = directions / np.sqrt(curvatures.clip(PENALTY / 2))
    offsets = rng.standard_normal((draws // 2, len(best))) @ root.T
    stacks = best[None], _refits(fit, root @ root.T), best + np.vstack([offsets, -offsets])
    return Uncertainty(*(likelihood.coordinates.continuous(stack)[0] for stack in stacks))


def points_per_cell(sector: Sector) -> Array:
    """The rows of each cell that hold any of the sector's values; zero for a cell with too few to matter."""
    ends_step = np.roll(np.isfinite(sector.w).any(axis=1), 1)
    seen = np.isfinite(sector.x).any(axis=1) | ends_step | np.roll(ends_step, -1)
    points = np.add.reduceat(seen, sector.tracks.starts[:-1], dtype=np.int64)
    return np.where(points >= LEAST_POINTS, points, 0)


def _refits(fit: MaximumLikelihood, inverse_curvature: Array) -> Array:
    """The best parameters without each group of cells. Cells are dealt to the groups by length."""
    likelihood, best = fit.likelihood, fit.parameters
    points = points_per_cell(fit.sector)
    cells = int(np.count_nonzero(points))
    if cells < 2:
        return best[None]
    groups = min(cells, MOST_GROUPS)
    group = deal(points, groups)[likelihood.track]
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
        report_progress(len(found) / groups, f"Sector {fit.sector.m}: refitting without each group of cells")
    return np.array(found)
