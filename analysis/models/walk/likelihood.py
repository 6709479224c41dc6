"""The exact likelihood of a persistent walk, with its overall scale and each movie's drift eliminated.

What is left to search is a *shape* of four numbers: the logarithms of two persistence times, and two angles whose
squared sines are the second component's share of the motion, and the noise's share of a move's variance. Angles make
"no noise" and "no second component" ordinary points, which Newton's method reaches quickly.

The drift is integrated out (restricted likelihood) and not just optimised. Otherwise it would absorb real motion in
movies with few cells, and make times and diffusion coefficients too small.
"""

from typing import NamedTuple, Protocol

import numpy as np

from ... import Array
from ...numerics import map_threads, sum_by, usable_cores
from .lens import Lens
from .moves import REEL, UNIT, Moves
from .process import PersistentWalk, unit_msd

FIRST_TIME, SECOND_TIME, SECOND_SHARE, NOISE_SHARE = range(4)
NO_GROUP = -1
WORTH_THREADS = 80_000  # filter steps


class Evaluation(NamedTuple):
    """One shape, with everything that follows from it."""

    shape: Array
    walk: PersistentWalk
    drift: Array  # (movies, coordinates), per frame
    drift_variance: Array  # (movies,), of that estimate
    log_likelihood: Array  # each unit's part
    squares: Array  # each piece's squared innovations, over their expected variance


def whole(moves: Moves, copies: int = 1) -> Array:
    """Jobs that take in every piece."""
    return np.tile([0, len(moves.pieces), NO_GROUP], (copies, 1))


def log_likelihood(moves: Moves, jobs: Array, shapes: Array) -> tuple[Array, Array]:
    """The log-likelihood and best move variance of `shapes` (jobs or 1, any number, 4); see `filter_moves` for jobs."""
    from .kernel import LANES, filter_moves

    problems, count = len(jobs), shapes.shape[1]
    packs = -(-count // LANES)
    walks = moves.lens.at_stride(unit_walks(shapes, moves.lens))[:, np.arange(packs * LANES) % count]
    walks = walks if len(walks) == problems else np.repeat(walks, problems, axis=0)
    walks, jobs = np.ascontiguousarray(walks.reshape(-1, LANES, 6)), np.repeat(jobs, packs, axis=0)

    def run(part: slice) -> Array:
        no_details = np.empty((0, 5))
        return filter_moves(moves.values, moves.gap_code, moves.gaps, moves.pieces, jobs[part], walks[part], no_details)

    if (jobs[:, 1] - jobs[:, 0]).sum() * len(moves.values) / len(moves.counts) / moves.lens.stride < WORTH_THREADS:
        totals = run(slice(None))
    else:
        size = 2 * -(-len(jobs) // (2 * usable_cores()))  # the filter takes jobs in pairs
        totals = np.concatenate(list(map_threads(run, (slice(at, at + size) for at in range(0, len(jobs), size)))))
    log_determinant, squares, freedom = totals.reshape(problems, -1, 3)[:, :count].transpose(2, 0, 1)
    with np.errstate(divide="ignore", invalid="ignore"):
        variance = squares / (freedom * moves.coordinates)
        value = -moves.coordinates / 2 * (log_determinant + freedom * (np.log(2 * np.pi * variance) + 1))
    return np.where(value < np.inf, value, np.nan), variance


def evaluate(moves: Moves, shape: Array) -> Evaluation:
    from .kernel import LANES, filter_moves

    lens, running = moves.lens, np.empty((len(moves.pieces), 5))
    walks = np.tile(lens.at_stride(unit_walks(shape, lens)), (1, LANES, 1))
    totals = filter_moves(moves.values, moves.gap_code, moves.gaps, moves.pieces, whole(moves), walks, running)
    variance = totals[0, 0, 1] / (totals[0, 0, 2] * moves.coordinates)
    reel, movies = moves.pieces[:, REEL], len(moves.mean_velocity)
    terms = np.where(np.diff(reel, prepend=-1)[:, None] > 0, running, running - np.roll(running, 1, axis=0))
    log_determinant, squares, with_gap, weight = terms[:, 0], terms[:, 1], terms[:, 2:4], terms[:, 4]
    reel_weight = np.bincount(reel, weight)[reel]
    own = sum_by(reel, with_gap)[reel] / reel_weight[:, None]
    squares = (squares + (own * (own * weight[:, None] - 2 * with_gap)).sum(axis=1)) / variance
    # A reel's drift costs one degree of freedom, which its pieces share.
    share = moves.sizes / np.bincount(reel, moves.sizes)[reel]
    log_determinant += (moves.sizes - share) * np.log(2 * np.pi * variance) + share * np.log(reel_weight)
    precision = np.bincount(reel // lens.stride, weight, movies)
    precision[precision == 0] = np.inf
    drift = sum_by(reel // lens.stride, with_gap, movies) / precision[:, None]
    return Evaluation(
        shape=shape,
        walk=walk_of(shape, variance, lens),
        drift=moves.mean_velocity + drift[:, : moves.coordinates],
        drift_variance=variance * lens.stride / precision,
        log_likelihood=np.bincount(moves.pieces[:, UNIT], -(moves.coordinates * log_determinant + squares) / 2),
        squares=squares,
    )


def walk_of(shape: Array, move_variance: float, lens: Lens) -> PersistentWalk:
    *components, noise, _ = unit_walks(shape, lens).tolist()
    kept = [components[:2], components[2:]] if np.isfinite(shape[SECOND_TIME]) else [components[:2]]
    times, diffusions = zip(*sorted(kept, reverse=True), strict=True)
    return PersistentWalk(
        times, tuple(float(d * move_variance) for d in diffusions), float(noise * move_variance) ** 0.5
    )


class Scored(Protocol):
    @property
    def log_likelihood(self) -> Array:
        """Each unit's part."""


def advantage(better: Scored, worse: Scored) -> float:
    """By how many standard errors one fit beats another, judged by how the gain varies from cell to cell.

    For tracks that obey the model it is about the root of the likelihood-ratio statistic. Unlike that statistic,
    it is not inflated by unequal cells or heavy tails.
    """
    gain = better.log_likelihood - worse.log_likelihood
    if len(gain) < 2 or gain.sum() < 0.5:
        return 0.0
    return float(2 * gain.sum() / max(np.sqrt(len(gain)) * gain.std(ddof=1), 1e-12))


def root_ratio(better: Evaluation, worse: Evaluation) -> float:
    """The root of the likelihood-ratio statistic. Unlike the `advantage`, it is not inflated if a few cells agree."""
    return float(np.sqrt(2 * max(better.log_likelihood.sum() - worse.log_likelihood.sum(), 0)))


def sure_advantage(better: Evaluation, worse: Evaluation) -> float:
    return min(advantage(better, worse), root_ratio(better, worse))


def unit_walks(shapes: Array, lens: Lens) -> Array:
    """Shapes (..., 4) as the filter's parameters (..., 6), for an MSD of 1 over the stride."""
    times, shares = np.exp(shapes[..., :2]), np.sin(shapes[..., 2:]) ** 2
    walks = np.zeros((*shapes.shape[:-1], 6))
    walks[..., 0:4:2] = times
    walks[..., 1], walks[..., 3] = 1 - shares[..., 0], shares[..., 0]
    walks[..., 1:4:2] *= (1 - shares[..., 1:]) / unit_msd(lens.stride, times)
    walks[..., 4] = shares[..., 1] / 2
    return walks
