"""The linear Langevin model of a sector, by exact likelihood."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from itertools import pairwise

import numpy as np

from ... import Array, UnsuitableData
from ...kinematics import Sector
from ..store import remembered
from .fit import Deviations, LangevinFit, deviations_of
from .likelihood import Likelihood

VALUES_PER_PARAMETER = 5
# Large data are fitted on ever larger samples, starting with this many steps. That saves most passes over the whole.
FIRST_SAMPLE = 2000
SAMPLE_GROWTH = 8


@dataclass(frozen=True, kw_only=True, eq=False)
class MaximumLikelihood(LangevinFit):
    likelihood: Likelihood
    parameters: Array


def fit_linear(sector: Sector, *, noise: bool = True) -> MaximumLikelihood:
    """Fit one model to all cells of a sector, with gaps, missing values and (with `noise`) measurement error.

    For m = 0 each cell has its own means, which are integrated out. Raises `UnsuitableData` if there are too few
    points or nothing varies, and `FitError` if the search does not converge.
    """
    own, tracks = deviations_of(sector), sector.tracks
    likelihood = likelihood_of(own, noise=noise)
    best = remembered(
        partial(_search, likelihood), ("linear", sector.m, noise), own.x, own.w, tracks.frame, tracks.starts
    )
    return MaximumLikelihood(
        sector=own.sector,
        dropped=own.dropped,
        process=likelihood.model(best),
        means=own.means,
        likelihood=likelihood,
        parameters=best,
    )


def _search(likelihood: Likelihood) -> Array:
    samples = [*_samples_of(likelihood), likelihood]
    optimum = samples[0].minimise(likelihood.coordinates.start)
    for smaller, larger in pairwise(samples):
        share = smaller.sizes.sum() / larger.sizes.sum()
        optimum = larger.minimise(optimum.parameters, optimum.inverse_curvature * share, tolerance=1e-4)
    return optimum.parameters


def likelihood_of(deviations: Deviations, *, noise: bool) -> Likelihood:
    sector, x, w = deviations.sector, deviations.x, deviations.w
    tracks = sector.tracks
    likelihood = Likelihood(x, w, tracks.frame, tracks.starts, deviations.scale, own_means=sector.m == 0, noise=noise)
    # Dynamics show only in values that are followed by another.
    seen = np.hstack([np.isfinite(x), np.isfinite(w)])
    followed = (seen[:-1] & seen[1:] & tracks.has_step[:-1, None]).sum(axis=0).min()
    per_step = len(deviations.scale) * (2 if sector.is_complex else 1)
    needed = max(10, -(-VALUES_PER_PARAMETER * len(likelihood.coordinates.start) // per_step))
    if followed < needed:
        raise UnsuitableData(
            f"Too few points to fit sector {sector.m}: every variable needs {needed} values that are followed by "
            f"another in the next frame, and one has {followed}."
        )
    return likelihood


def _samples_of(likelihood: Likelihood) -> Iterator[Likelihood]:
    """The likelihoods of growing samples of the tracks; none if the data are small."""
    if likelihood.sizes.sum() < 4 * FIRST_SAMPLE:
        return
    order = np.random.default_rng(0).permutation(len(likelihood.pieces))
    reached, steps = likelihood.sizes[order].cumsum(), FIRST_SAMPLE
    while (taken := reached[count := np.searchsorted(reached, min(steps, reached[-1]))]) * 4 <= reached[-1]:
        yield likelihood.of_pieces(order[: count + 1])
        steps = taken * SAMPLE_GROWTH
