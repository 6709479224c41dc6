"""Does a measure change? Each way of asking is misled by another flaw, so all must agree, and the largest p counts."""

import numpy as np
import pandas as pd

from .. import Array
from ..inference import FEWEST_CELLS, Binned, Replication, over_few
from ..numerics import frame_ranks, ratio, sum_by
from .course import Course

MEDIAN_DEVIATION = 0.6745  # of a standard normal variable


def change_p(course: Course, cells: Array, replication: Replication) -> dict[str, float]:
    """By the doubt that each removes, the p of the tests on these tracks, whose `replication` is given."""
    weights = course.values.counts[cells].sum(axis=0)
    if not weights.any():
        return {"chance": np.nan}
    shapes = course.shapes(weights)

    def p_of(binned: Binned, scores: Array) -> float:
        return _p_over_units(scores, binned.counts[cells].sum(axis=1), replication)

    if course.excess is not None:
        return {"chance": p_of(course.excess, course.excess.take(cells).scores(shapes, None))}
    if course.clock is None:
        return {"chance": np.nan}
    movie = np.unique(course.outcome.tracks.movie_index[cells], return_inverse=True)[1]
    scores = course.values.take(cells).scores(shapes, movie)
    found, change = {"chance": p_of(course.values, scores)}, scores.sum(axis=0)
    if not replication.spans_movies and found["chance"] >= 0:
        found["flicker"] = _p_beside_flicker(course, cells, shapes, sum_by(replication.cell, scores))
    for doubt, binned in course.checks.items():
        along = binned.take(cells).scores(shapes, np.arange(len(cells))) @ change
        p = p_of(binned, along[:, None])
        found[doubt] = p if p >= 0 and confirms(doubt, along.sum()) else 1.0
    return found


def confirms(doubt: str, along: float) -> bool:
    """Whether a check points the way of the change. The squared step need not: it rises as slow cells get fewer."""
    return doubt == "noise" or along > 0


def _p_over_units(scores: Array, points: Array, replication: Replication) -> float:
    """Of the scores' mean being zero: over cells and, if larger, over the replication's units, which count alike."""
    of_cells = sum_by(replication.cell, scores)[np.bincount(replication.cell, points) > 0]
    if len(of_cells) < FEWEST_CELLS or not of_cells.any():
        return np.nan
    found = [p_of_mean(of_cells)]
    if replication.level != "cells" and np.count_nonzero(sizes := np.bincount(replication.unit, points)) > 1:
        found.append(p_of_mean(sum_by(replication.unit, scores)[sizes > 0] / sizes[sizes > 0, None]))
    return max(found)


def p_of_mean(values: Array) -> float:
    """Of (units, components) having the mean zero."""
    return p_given(values.mean(axis=0), variance_of_mean(values), len(values) - 1)


def variance_of_mean(values: Array) -> Array:
    return np.atleast_2d(np.cov(values, rowvar=False)) / len(values)


def p_given(mean: Array, variance: Array, freedom: float) -> float:
    scale = np.sqrt(max(mean @ mean, np.trace(variance)))
    return float(over_few(mean[None] / scale, variance[None] / scale**2, np.array([freedom])).p[0]) if scale else 1.0


def _p_beside_flicker(course: Course, cells: Array, shapes: Array, of_cells: Array) -> float:
    """With the variance of what all cells of a frame share by chance, as through the lamp or an uneven interval.

    That is read from the median change of their mean over two frames, on which a real step or pulse has no hold,
    less what independent cells would give. `of_cells` are the scores.
    """
    assert course.clock is not None
    tracks, values = course.outcome.tracks, course.outcome.per_frame
    rows = np.flatnonzero(np.isin(tracks.cell_index, cells) & np.isfinite(values))
    cell, clock, values = tracks.cell_index[rows], course.clock[rows], values[rows]
    moment = frame_ranks(clock, movie := tracks.movie_index[cell])
    crowd, (time, film) = np.bincount(moment), np.zeros((2, moment.max() + 1), int)
    time[moment], film[moment] = clock, movie
    pairs = np.flatnonzero((cell[2:] == cell[:-2]) & (clock[2:] == clock[:-2] + 2))
    jumps = pd.Series(values[pairs + 2] - values[pairs]).groupby(moment[pairs]).agg(["mean", "var", "size"]).dropna()
    if len(jumps) < FEWEST_CELLS:
        return 0.0
    weights = jumps["size"] ** 2.0
    deviation = np.quantile(np.abs(jumps["mean"] - jumps["mean"].median()), 0.5, weights=weights, method="inverted_cdf")
    seen, apart = (deviation / MEDIAN_DEVIATION) ** 2 / 2, np.average(jumps["var"] / jumps["size"], weights=weights) / 2
    if seen <= apart:
        return 0.0
    summed = shapes[np.abs(time[:, None] - course.time).argmin(axis=1)] * crowd[:, None]
    summed -= ratio(sum_by(film, summed), np.bincount(film, crowd)[:, None])[film] * crowd[:, None]
    shared, own = (seen - apart) * summed.T @ summed, variance_of_mean(of_cells) * len(of_cells) ** 2
    if not (total := np.trace(shared + own)):
        return 0.0
    # The median is worth a quarter of its values, and serves all shapes at once.
    freedom = len(jumps) / 4 / shapes.shape[1], len(of_cells) - 1
    doubts = (np.array([np.trace(shared), np.trace(own)]) / total) ** 2 / freedom
    return p_given(of_cells.sum(axis=0), shared + own, max(1 / doubts.sum(), 1))
