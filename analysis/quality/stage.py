"""What a whole field does at once: it jerks with a shaking stage, sways, or comes apart between two frames."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from ..data import Array, Tracks
from ..kinematics import FEWEST_CELLS, SECTOR_AXES
from ..numerics import cell_means, dot, norms, ratio, sum_by
from .evidence import Evidence, critical_z, either, weigh
from .footage import Footage

# Share of the steps' variance. The more cells repeat a jolt, the smaller the one that a test would mistake for theirs.
MATTERS = (0.05, 0.01)
CROWDED = 200  # cells in a frame, from which the share falls as one over their root
JITTER = 3  # the variance of a jittering stage's bends over that of its steps; 2 if it wanders
SMOOTH = 0.7  # the same, below which shared motion is a flow or a flock
KNOCK = 6  # times the median jolt, beyond which one is no part of the drift
SWAY_MATTERS = 0.05
UPSET = 2.5  # the scatter of a frame's steps over that of its neighbours, and of its movie
OUTLYING = 4  # times the usual square, beyond which a step weighs less


@dataclass(frozen=True, eq=False)
class _Halves:
    """The left and the right half of the cells in each frame, on the rows that have a bend."""

    footage: Footage
    rows: Array
    moment: Array
    half: Array
    crowd: Array  # per moment, as is the next
    weight: Array

    @classmethod
    def of(cls, footage: Footage) -> "_Halves":
        rows = footage.runs(2) + 1 if footage.tracks.provenance.shared_clock else np.arange(0)
        moment, moments = footage.moment[rows], len(footage.movie_of_moment)
        crowd, x = np.bincount(moment, minlength=moments), footage.tracks.position[rows, 0]
        half = 2 * moment + (x * crowd[moment] > np.bincount(moment, x, moments)[moment])
        cells = np.bincount(half, minlength=2 * moments)
        weight = cells[::2] * cells[1::2] * (crowd >= FEWEST_CELLS) / np.maximum(crowd, 1)
        return cls(footage, rows, moment, half, crowd, weight)

    def shared(self, values: Array) -> tuple[Array, Array]:
        """(movies, axes): the summed product of the halves' means, and its variance if all values were independent."""
        values, moments = values.take(self.rows, axis=0), len(self.crowd)
        mean = sum_by(self.half, values, 2 * moments) / np.bincount(self.half, minlength=2 * moments).clip(1)[:, None]
        within = sum_by(self.moment, (values - mean[self.half]) ** 2, moments) / (self.crowd - 2).clip(1)[:, None]
        return self._total(mean[::2] * mean[1::2]), self._total(within**2 / self.crowd.clip(1)[:, None])

    @cached_property
    def whole(self) -> Array:
        """What `shared` would give for steps that were all the same."""
        return self._total(np.ones((len(self.crowd), 1))) * self.footage.step_variance

    def _total(self, values: Array) -> Array:
        return sum_by(self.footage.movie_of_moment, self.weight[:, None] * values, self.footage.movies)


def shaking(footage: Footage, cells_per_frame: float) -> Evidence:
    """The size is the stage's share of the steps' variance, in xy or along z."""
    halves, found = _Halves.of(footage), []
    sums = np.array([*halves.shared(footage.bends), halves.shared(footage.own_steps)[0], halves.whole])
    matters = np.clip(MATTERS[0] * np.sqrt(CROWDED / cells_per_frame), MATTERS[1], MATTERS[0])
    for m in (1, 0)[: footage.tracks.dimensions - 1]:
        shared, variance, shared_steps, steps = sums[..., SECTOR_AXES[m]].sum(axis=-1)
        variance = 2 * variance / JITTER**2  # doubled, as successive bends overlap
        shared = np.where(shared > SMOOTH * shared_steps, shared, 0)
        found.append(weigh(shared / JITTER, variance + (1e-6 * steps) ** 2, steps, matters))
    return either(found[0], found[-1])


def sway(footage: Footage) -> Evidence:
    """The halves move alike beyond a steady drift. The size is the share of squared steps that all have in common.

    A stage that settles, a cue that changes and a flock all do that, and the tracks cannot tell them apart.
    """
    halves, steps = _Halves.of(footage), footage.own_steps
    shared, variance, whole = (own.sum(axis=1) for own in (*halves.shared(steps), halves.whole))
    products = np.column_stack([dot(steps, np.roll(steps, -lag, axis=0)) for lag in range(3)])
    square, once, twice = footage.mean(products, footage.runs(3)).T
    fading = np.nan_to_num(ratio(twice, once)).clip(0, 0.99)
    variance *= 1 + 2 * np.nan_to_num(ratio(once, square)) ** 2 / (1 - fading**2)  # since cells keep their course
    found, size, z = weigh(shared, variance + (1e-6 * whole) ** 2, whole, SWAY_MATTERS)
    recorded = footage.mean(footage.steps**2, footage.runs(1)).sum(axis=1)
    return Evidence(
        found, np.where(found, 1 - (1 - size) * ratio(footage.step_variance.sum(axis=1), recorded), size), z
    )


def upset_rows(footage: Footage) -> Array:
    """The rows whose step crosses a break in the movie, in which all cells scatter far more than before or after.

    Filming paused there, or the stage jumped and the tracker took each cell for another.
    """
    rows = footage.runs(1) if footage.tracks.provenance.shared_clock else np.arange(0)
    moment, steps, movie = footage.moment[rows], footage.steps.take(rows, axis=0), footage.movie_of_moment
    crowd = np.bincount(moment, minlength=len(movie))
    scatter = norms(steps - (sum_by(moment, steps, len(movie)) / crowd.clip(1)[:, None])[moment])
    floor = 0.1 * np.sqrt(footage.step_variance.sum(axis=1)).clip(1e-100)[footage.movie[rows]]
    level = ratio(np.bincount(moment, np.log(scatter + floor), len(movie)), crowd * (crowd >= FEWEST_CELLS))
    seen = np.isfinite(level)
    frames = np.bincount(movie, seen, footage.movies)
    usual = ratio(np.bincount(movie[seen], level[seen], footage.movies), frames)[movie]
    excess = level - np.fmax.reduce([usual, np.roll(level, 1), np.roll(level, -1)])
    clear = excess > np.maximum(np.log(UPSET), critical_z(footage.movies) / np.sqrt(crowd.clip(1)))
    return rows[(clear & (np.expm1(2 * excess) > MATTERS[0] * frames[movie]))[moment]]


def jolts(footage: Footage, shaken: Array) -> tuple[Array, Array]:
    """The stage's position on each row of the `shaken` movies, less their drift; and the rows whose step is unknown.

    A frame's jolt is the mean of its steps, in which fast cells and outliers weigh less. A plain mean would pass
    their motion on to all the others, and a median would leave one cell standing still.
    """
    tracks, rows = footage.tracks, footage.runs(1)
    movie = footage.movie_of_moment
    moment, moments, steps = footage.moment[rows], len(movie), footage.steps[rows]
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


def field_path(movie: Tracks) -> Array:
    """For each row of one movie, where all cells together have got to, less their drift."""
    return jolts(Footage.of(movie), np.ones(1, bool))[0]


def _knocks(jolt: Array, known: Array, movie: Array) -> Array:
    """A mask of the frames whose mean step is far from the others'. Left in the drift, one would pass for a cue."""
    steps = pd.DataFrame(np.where(known[:, None], jolt, np.nan))
    size = pd.Series(norms((steps - steps.groupby(movie).transform("median")).to_numpy()))
    return (size > KNOCK * size.groupby(movie).transform("median")).to_numpy()
