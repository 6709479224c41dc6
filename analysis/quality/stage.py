"""A shaking stage: cells on both sides of the field jerk the same way at the same time."""

import numpy as np
import pandas as pd

from ..data import Array
from ..kinematics import FEWEST_CELLS
from ..numerics import cell_means, norms, sum_by
from .evidence import Evidence, weigh
from .footage import Footage

# Share of the steps' variance. The more cells repeat a jolt, the smaller the one that a test would mistake for theirs.
MATTERS = (0.05, 0.01)
CROWDED = 200  # cells in a frame, from which the share falls as one over their root
JITTER = 3  # the variance of a jittering stage's bends over that of its steps; 2 if it wanders
SMOOTH = 0.7  # the same, below which shared motion is a flow or a flock
KNOCK = 6  # times the median jolt, beyond which one is no part of the drift
OUTLYING = 4  # times the usual square, beyond which a step weighs less


def shaking(footage: Footage, cells_per_frame: float) -> Evidence:
    """The size is the stage's share of the steps' variance."""
    rows = footage.runs(2) + 1 if footage.tracks.provenance.shared_clock else np.arange(0)
    moment, moments = footage.moment[rows], int(footage.moment.max()) + 1
    crowd, x = np.bincount(moment, minlength=moments), footage.tracks.position[rows, 0]
    half = 2 * moment + (x * crowd[moment] > np.bincount(moment, x, moments)[moment])
    cells = np.bincount(half, minlength=2 * moments)
    weight = cells[::2] * cells[1::2] * (crowd >= FEWEST_CELLS) / np.maximum(crowd, 1)
    movie = np.zeros(moments, int)
    movie[footage.moment] = footage.movie

    def total(values: Array) -> Array:
        return np.bincount(movie, weight * values, footage.movies)

    bend, step = (
        sum_by(half, values[rows], len(cells)) / np.maximum(cells, 1)[:, None]
        for values in (footage.bends, footage.own_steps)
    )
    shared, shared_steps = (total(np.vecdot(mean[::2], mean[1::2])) for mean in (bend, step))
    within = sum_by(moment, (footage.bends[rows] - bend[half]) ** 2, moments) / np.maximum(crowd - 2, 1)[:, None]
    variance = 2 * total(np.vecdot(within, within) / np.maximum(crowd, 1))  # doubled, as successive bends overlap
    shared = np.where(shared > SMOOTH * shared_steps, shared, 0)
    steps = total(np.ones(moments)) * footage.step_variance.sum(axis=1)
    matters = np.clip(MATTERS[0] * np.sqrt(CROWDED / cells_per_frame), MATTERS[1], MATTERS[0])
    return weigh(shared / JITTER, variance / JITTER**2 + (1e-6 * steps) ** 2, steps, matters)


def jolts(footage: Footage, shaken: Array) -> tuple[Array, Array]:
    """The stage's position on each row of the `shaken` movies, less their drift; and the rows whose step is unknown.

    A frame's jolt is the mean of its steps, in which fast cells and outliers weigh less. A plain mean would pass
    their motion on to all the others, and a median would leave one cell standing still.
    """
    tracks, rows = footage.tracks, footage.runs(1)
    moment, moments, steps = footage.moment[rows], int(footage.moment.max()) + 1, footage.steps[rows]
    movie = np.zeros(moments, int)
    movie[footage.moment] = footage.movie
    known = (np.bincount(moment, minlength=moments) >= FEWEST_CELLS) & shaken[movie]

    def mean_step(weight: Array) -> Array:
        return (
            sum_by(moment, steps * weight[:, None], moments)
            / np.bincount(moment, weight, moments).clip(1e-300)[:, None]
        )

    jolt, squares = mean_step(np.ones(len(rows))), np.full((len(footage.movie), 1), np.nan)
    for _ in range(2):
        squares[rows, 0] = np.sum((steps - jolt[moment]) ** 2, axis=1)
        usual = footage.mean(np.sqrt(squares), rows)[footage.movie[rows], 0] ** 2
        own = cell_means(squares[:, 0], tracks.starts)[tracks.cell_index[rows]]
        jolt = mean_step(1 / np.maximum.reduce([usual, own, squares[rows, 0] / OUTLYING]).clip(1e-100))
    drift = footage.mean(jolt[footage.moment], rows[(known & ~_knocks(jolt, known, movie))[moment]])
    jolt = (jolt - drift[movie]) * known[:, None]
    place = (np.cumsum(jolt, axis=0) - jolt)[footage.moment]
    place -= footage.mean(place, np.arange(len(place)))[footage.movie]
    return place * shaken[footage.movie, None], tracks.has_step & (shaken[movie] & ~known)[footage.moment]


def _knocks(jolt: Array, known: Array, movie: Array) -> Array:
    """A mask of the frames whose mean step is far from the others'. Left in the drift, one would pass for a cue."""
    steps = pd.DataFrame(np.where(known[:, None], jolt, np.nan))
    size = pd.Series(norms((steps - steps.groupby(movie).transform("median")).to_numpy()))
    return (size > KNOCK * size.groupby(movie).transform("median")).to_numpy()
