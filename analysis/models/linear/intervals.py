"""95% intervals for a fitted Langevin model, and the rule for which of its times are resolved.

A jackknife over cells allows for cells being different. Draws from the likelihood's curvature cover what the jackknife
cannot see: directions that the data leave open, and the kink where two times meet. Their union says whether a time is
resolved. What is reported is widened further: for a few lively cells, for repeats or movies that differ, and for a
fast mode that may have passed for noise.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ... import Array, report_progress
from ...inference import (
    MOST_GROUPS,
    SHORTEST_RESOLVED,
    Estimate,
    Replication,
    deal,
    is_resolved,
    jackknife,
    uneven_freedom,
)
from ...kinematics import Sector
from ...numerics import map_threads, row_blocks
from .likelihood import PENALTY
from .maximum import MaximumLikelihood
from .parameters import Continuous

ONE_STEP_POINTS = 50_000
LEAST_POINTS = 3  # in a cell that counts
# The likelihood flattens towards half a frame and towards the span, so an interval must clear them by this share of
# its own reach.
MARGIN = 0.5
WIDEST_RATIO = 20  # of the ends of a resolved time's interval

OfModels = Callable[[Continuous], Array]


@dataclass(frozen=True, eq=False)
class Uncertainty:
    """Stacks of models of the scaled variables.

    Attributes
    ----------
    left_out, replicated : without each group of cells, and without each group of the highest level's units.
    freedom : that of `replicated`.
    rivals : the best model and, if the data allow that there is no noise, the best one without.
    """

    freedom: float
    best: Continuous
    left_out: Continuous
    draws: Continuous
    replicated: Continuous
    rivals: Continuous

    def interval(self, quantity: OfModels) -> Estimate:
        """For a `quantity` that maps a stack of models to a stack of values, on a scale where errors are symmetric."""
        return self._widened(self._of_these_cells(quantity), quantity)

    def _widened(self, found: Estimate, quantity: OfModels) -> Estimate:
        _, low, high = jackknife(found.value, quantity(self.replicated), self.freedom).interval
        shifts = quantity(self.rivals) - found.value
        low, high = np.fmin(found.low, low) + shifts.min(axis=0), np.fmax(found.high, high) + shifts.max(axis=0)
        return found._replace(low=low, high=high)

    def _of_these_cells(self, quantity: OfModels) -> Estimate:
        over_cells = jackknife(quantity(self.best)[0], quantity(self.left_out))
        ends = np.array([*over_cells.interval, *np.percentile(quantity(self.draws), [2.5, 97.5], axis=0)])
        return over_cells._replace(low=np.nanmin(ends, axis=0), high=np.nanmax(ends, axis=0))

    def times(self, span: float) -> tuple[Estimate, Array]:
        """The correlation times in frames, longest first, and whether tracks of `span` frames resolve each.

        An end of an interval that comes near the limit of what frames and tracks can show becomes 0 or infinity.
        """
        found = self._of_these_cells(_log_times)
        time, low, high = np.exp(np.clip(found.interval, -100, 100))

        def rejects(end: float) -> Array:
            return (end < low * (low / time) ** MARGIN) | (end > high * (high / time) ** MARGIN)

        resolved = is_resolved(time, span, rejects) & (high <= WIDEST_RATIO * low)
        _, wide_low, wide_high = np.exp(np.clip(self._widened(found, _log_times).interval, -100, 100))
        lowest = np.where((time > SHORTEST_RESOLVED) & rejects(SHORTEST_RESOLVED), np.minimum(wide_low, span), 0)
        highest = np.where((time < span) & rejects(span), np.maximum(wide_high, SHORTEST_RESOLVED), np.inf)
        return Estimate(time, lowest, highest), resolved


def uncertainty_of(
    fit: MaximumLikelihood, rng: np.random.Generator, draws: int = 2000, replication: Replication | None = None
) -> Uncertainty:
    """Raises `FitError` if a fit without some of the cells does not converge."""
    likelihood, best, points = fit.likelihood, fit.parameters, points_per_cell(fit.sector)
    curvatures, directions = np.linalg.eigh(likelihood.curvature(best))
    root = directions / np.sqrt(curvatures.clip(PENALTY / 2))
    offsets = rng.standard_normal((draws // 2, len(best))) @ root.T
    group = deal(points, int(np.clip(np.count_nonzero(points), 1, MOST_GROUPS)))
    left_out = replicated = _refits(fit, group, root @ root.T)
    if replication and replication.joins_tracks:
        group = deal(points, replication=replication)
        replicated = _refits(fit, group, root @ root.T)
    rivals = np.array([best, *likelihood.noiseless_rival(best, root @ root.T)])
    stacks = best[None], left_out, best + np.vstack([offsets, -offsets]), replicated, rivals
    models = [likelihood.coordinates.continuous(stack) for stack in stacks]
    return Uncertainty(uneven_freedom(np.bincount(group, _activity(fit))), *models)


def _log_times(models: Continuous) -> Array:
    return -np.log(np.sort(-np.linalg.eigvals(models.drift).real).clip(1e-12))


def _activity(fit: MaximumLikelihood) -> Array:
    """Each cell's summed squared steps, which is about its weight in the fit."""
    sector, tracks = fit.sector, fit.sector.tracks
    velocities = sector.w - fit.means[tracks.cell_index, len(sector.positions) :]
    steps = (own / fit.likelihood.scale for _, own in row_blocks(tracks.increments(sector.x), velocities))
    return np.add.reduceat(np.concatenate([np.nansum(np.abs(own) ** 2, axis=1) for own in steps]), tracks.starts[:-1])


def points_per_cell(sector: Sector) -> Array:
    """The rows of each cell that hold any of the sector's values; zero for a cell with too few to matter."""
    ends_step = np.roll(np.isfinite(sector.w).any(axis=1), 1)
    seen = np.isfinite(sector.x).any(axis=1) | ends_step | np.roll(ends_step, -1)
    points = np.add.reduceat(seen, sector.tracks.starts[:-1], dtype=np.int64)
    return np.where(points >= LEAST_POINTS, points, 0)


def _refits(fit: MaximumLikelihood, group: Array, inverse_curvature: Array) -> Array:
    """The best parameters without each `group` of cells."""
    likelihood, best, groups = fit.likelihood, fit.parameters, int(group.max()) + 1
    if groups < 2:
        return best[None]
    points, group = points_per_cell(fit.sector), group[likelihood.track]
    inverse_curvature = inverse_curvature * groups / (groups - 1)
    # With this much data no group moves the fit far, and one Newton step finds it.
    one_step = groups == MOST_GROUPS and np.count_nonzero(points) >= 5 * groups and points.sum() > ONE_STEP_POINTS

    def without(number: int) -> Array:
        if one_step:
            return best + inverse_curvature @ likelihood.of_pieces(group == number).unpenalised(best)[1]
        return likelihood.of_pieces(group != number).minimise(best, inverse_curvature, 1e-4).parameters

    found = []
    for parameters in map_threads(without, range(groups)):
        found.append(parameters)
        report_progress(len(found) / groups, f"Sector {fit.sector.m}: refitting without each group of cells")
    return np.array(found)
