"""The exact likelihood of a persistent walk, with its overall scale and each movie's drift eliminated.

What is left to search is a *shape* of four numbers: the logarithms of two persistence times, and two angles whose
squared sines are the second component's share of the motion, and the noise's share of a step's variance. Angles make
"no noise" and "no second component" ordinary points, which Newton's method reaches quickly.

The drift is integrated out (restricted likelihood) and not just optimised. Otherwise it would absorb real motion in
movies with few cells, and make times and diffusion coefficients too small.
"""

from typing import NamedTuple

import numpy as np

from ... import Array
from ...numerics import map_threads, sum_by, usable_cores
from .moves import MOVIE, Moves
from .process import PersistentWalk, unit_msd

FIRST_TIME, SECOND_TIME, SECOND_SHARE, NOISE_SHARE = range(4)
NO_GROUP = -1
WORTH_THREADS = 80_000  # filter steps


class Evaluation(NamedTuple):
    """One shape, with everything that follows from it."""

    shape: Array
    walk: PersistentWalk
    drift: Array  # (movies, coordinates), per frame
    log_likelihood: Array  # each piece's part
    squares: Array  # each piece's squared innovations, over their expected variance


def whole(moves: Moves, copies: int = 1) -> Array:
    """Jobs that take in every piece."""
    return np.tile([0, len(moves.pieces), NO_GROUP], (copies, 1))


def log_likelihood(moves: Moves, jobs: Array, shapes: Array) -> tuple[Array, Array]:
    """The log-likelihood and the best step variance of `shapes` (jobs, any number, 4); see `filter_moves` for jobs."""
    from .kernel import LANES, filter_moves

    count = shapes.shape[1]
    packs = -(-count // LANES)
    walks = unit_walks(shapes)[:, np.arange(packs * LANES) % count].reshape(-1, LANES, 5)
    walks, jobs = np.ascontiguousarray(walks), np.repeat(jobs, packs, axis=0)

    def run(part: slice) -> Array:
        no_details = np.empty((0, 5))
        return filter_moves(moves.values, moves.gap_code, moves.gaps, moves.pieces, jobs[part], walks[part], no_details)

    if (jobs[:, 1] - jobs[:, 0]).sum() * len(moves.values) / len(moves.spans) < WORTH_THREADS:
        totals = run(slice(None))
    else:
        size = -(-len(jobs) // usable_cores())
        totals = np.concatenate(list(map_threads(run, (slice(at, at + size) for at in range(0, len(jobs), size)))))
    log_determinant, squares, freedom = np.moveaxis(totals.reshape(len(shapes), -1, 3)[:, :count], -1, 0)
    with np.errstate(divide="ignore", invalid="ignore"):
        variance = squares / (freedom * moves.coordinates)
        return -moves.coordinates / 2 * (log_determinant + freedom * (np.log(2 * np.pi * variance) + 1)), variance


def evaluate(moves: Moves, shape: Array) -> Evaluation:
    from .kernel import LANES, filter_moves

    running, walks = np.empty((len(moves.pieces), 5)), np.tile(unit_walks(shape), (1, LANES, 1))
    totals = filter_moves(moves.values, moves.gap_code, moves.gaps, moves.pieces, whole(moves), walks, running)
    variance = totals[0, 0, 1] / (totals[0, 0, 2] * moves.coordinates)
    movie = moves.pieces[:, MOVIE]
    terms = np.where(np.diff(movie, prepend=-1)[:, None] > 0, running, running - np.roll(running, 1, axis=0))
    log_determinant, squares, with_gap, weight = terms[:, 0], terms[:, 1], terms[:, 2:4], terms[:, 4]
    movie_weight = np.maximum(np.bincount(movie, weight, len(moves.mean_velocity)), np.finfo(float).tiny)
    drift = sum_by(movie, with_gap, len(movie_weight)) / movie_weight[:, None]
    squares = (squares + (drift[movie] * (drift[movie] * weight[:, None] - 2 * with_gap)).sum(axis=1)) / variance
    # A movie's drift costs one degree of freedom, which its pieces share.
    share = moves.sizes / np.bincount(movie, moves.sizes)[movie]
    log_determinant += (moves.sizes - share) * np.log(2 * np.pi * variance) + share * np.log(movie_weight[movie])
    return Evaluation(
        shape=shape,
        walk=walk_of(shape, variance),
        drift=moves.mean_velocity + drift[:, : moves.coordinates],
        log_likelihood=-(moves.coordinates * log_determinant + squares) / 2,
        squares=squares,
    )


def walk_of(shape: Array, step_variance: float) -> PersistentWalk:
    *components, noise = unit_walks(shape).tolist()
    kept = [components[:2], components[2:]] if np.isfinite(shape[SECOND_TIME]) else [components[:2]]
    times, diffusions = zip(*sorted(kept, reverse=True), strict=True)
    return PersistentWalk(
        times, tuple(float(d * step_variance) for d in diffusions), float(noise * step_variance) ** 0.5
    )


def advantage(better: Evaluation, worse: Evaluation) -> float:
    """By how many standard errors one fit beats another, judged by how the gain varies from track to track.

    For tracks that obey the model it is about the root of the likelihood-ratio statistic. Unlike that statistic,
    it is not inflated by unequal cells or heavy tails.
    """
    gain = better.log_likelihood - worse.log_likelihood
    if len(gain) < 2 or gain.sum() < 0.5:
        return 0.0
    return float(2 * gain.sum() / max(np.sqrt(len(gain)) * gain.std(ddof=1), 1e-12))


def unit_walks(shapes: Array) -> Array:
    """Shapes (..., 4) as the filter's parameters (..., 5), for a step variance of 1."""
    times, shares = np.exp(shapes[..., :2]), np.sin(shapes[..., 2:]) ** 2
    walks = np.empty((*shapes.shape[:-1], 5))
    walks[..., 0:4:2] = times
    walks[..., 1], walks[..., 3] = 1 - shares[..., 0], shares[..., 0]
    walks[..., 1:4:2] *= (1 - shares[..., 1:]) / unit_msd(1, times)
    walks[..., 4] = shares[..., 1] / 2
    return walks
