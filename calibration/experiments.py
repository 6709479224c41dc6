"""Experiments with known effects, and ways of recording them. Lengths are in µm, and frames a minute apart.

Paired repeats differ by 15% in speed and in persistence, and dishes by 8%. Cells differ by an SD of 0.3 in ln speed,
around a velocity SD of 2 per axis and a persistence time of 4 frames. Noise is 0.3.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import scipy

from amoeboid import Tracks
from amoeboid.analysis.numerics import run_starts
from amoeboid.analysis.simulate.output import simulated

# Positions as (frames, dishes, cells, axes), to the same as recorded; NaN where a cell is not seen.
Flaw = Callable[[np.ndarray, np.random.Generator], np.ndarray]


@dataclass(frozen=True, kw_only=True)
class Condition:
    speed: float = 1
    persistence: float = 1
    repeats: Sequence[int] | None = None  # if not all
    dish_spread: float = 0.08
    noise: float = 0.3
    moves: Callable[..., np.ndarray] | None = None  # if not `walk`
    flaws: Sequence[Flaw] = ()


def experiment(seed, cells, conditions, repeats=3, frames=40, speed_spread=0.3, dimensions=2) -> Tracks:
    """The conditions are named "control", "drug 1", "drug 2", ..."""
    rng = np.random.default_rng(seed)
    days, paths, labels = rng.lognormal(0, 0.15, (repeats, 2)), [], []
    for number, own in enumerate(conditions):
        kept = list(own.repeats or range(repeats))
        dishes = days[kept] * rng.lognormal(0, own.dish_spread, (len(kept), 2)) * [2 * own.speed, 4 * own.persistence]
        speeds = dishes[:, 0, None, None] * rng.lognormal(0, speed_spread, (len(kept), cells, 1))
        path = speeds * (own.moves or walk)(dishes[:, 1, None, None], (frames, len(kept), cells, dimensions), rng)
        path += rng.uniform(0, 3000, path.shape[1:]) + rng.normal(0, own.noise, path.shape)
        for flaw in own.flaws:
            path = flaw(path, rng)
        paths.append(path.transpose(1, 2, 0, 3).reshape(-1, dimensions))
        labels += [(f"drug {number}" if number else "control", str(repeat + 1)) for repeat in kept]
    position = np.concatenate(paths)
    rows = np.flatnonzero(~np.isnan(position[:, 0]))
    # A cell that comes back into view starts a new track.
    starts = run_starts(rows // frames, rows - np.arange(len(rows)))
    dish = rows[starts[:-1]] // (frames * cells)
    condition, repeat, movie = np.array([(*own, " ".join(own)) for own in labels], object)[dish].T
    tracks = simulated(position[rows], rows % frames, starts, 60.0, movie, np.arange(len(dish)).astype(str))
    return replace(tracks, cells=tracks.cells.assign(condition=condition, repeat=repeat))


def drug(seed, cells, treated: dict[str, Any], control: dict[str, Any] | None = None, both=None, **settings) -> Tracks:
    """Two conditions, each with what is its own and what `both` have."""
    conditions = [Condition(**(both or {}) | (own or {})) for own in (control, treated)]
    return experiment(seed, cells, conditions, **settings)


def screen(seed, cells, conditions, hit=0.5, erratic=0.0, **settings) -> Tracks:
    """The seventh drug, or the last, has `hit` times the speed. A share of the others have thrice the dish spread."""
    wide = np.random.default_rng([seed, 1]).random(conditions) < erratic
    drugs = [Condition(dish_spread=0.24 if own else 0.08) for own in wide]
    drugs[min(7, conditions - 1)] = Condition(speed=hit)
    return experiment(seed, cells, [Condition(), *drugs[1:]], **settings)


def walk(time, shape, rng):
    """A persistent walk with a velocity SD of 1, sampled exactly."""
    kept, kicks = np.exp(-1 / time), rng.standard_normal((2, *shape))
    velocity = kicks[0]
    for frame in range(1, shape[0]):
        velocity[frame] = kept * velocity[frame - 1] + np.sqrt(1 - kept**2) * velocity[frame]
    reach = time * np.tanh(0.5 / time)
    steps = reach * (velocity + np.roll(velocity, 1, axis=0)) + np.sqrt(2 * time * (1 - 2 * reach)) * kicks[1]
    return steps.cumsum(axis=0)


def two_times(time, shape, rng):
    """A walk with a quick wobble of the centroid on top."""
    return walk(time, shape, rng) + walk(0.5, shape, rng)


def tiring(time, shape, rng):
    """All cells slow down, to half their speed in 30 frames."""
    steps = np.diff(walk(time, shape, rng), axis=0, prepend=0)
    return (steps.T * 0.5 ** (np.arange(shape[0]) / 30)).T.cumsum(axis=0)


def run_and_pause(time, shape, rng):
    """Straight runs at a steady speed, a third of which are pauses."""
    heading = rng.standard_normal(shape)
    heading *= (rng.random((*shape[:-1], 1)) > 1 / 3) * 2 / np.linalg.norm(heading, axis=-1, keepdims=True)
    turns = (rng.random((*shape[:-1], 1)) < 1 / time) * np.arange(shape[0])[:, None, None, None]
    return np.take_along_axis(heading, np.maximum.accumulate(turns), axis=0).cumsum(axis=0)


def in_view(size: float, axes=slice(2, 3), period: float = 120) -> Flaw:
    """Space repeats after `period`, and only a slab of it is filmed."""

    def flaw(path, rng):
        path[..., axes] %= period
        return np.where((path[..., axes] < size).all(axis=-1, keepdims=True), path, np.nan)

    return flaw


def ended(frames: int) -> Flaw:
    return lambda path, rng: np.where(np.arange(len(path))[:, None, None, None] < frames, path, np.nan)


def lightly_smoothed(path, rng):
    return path[0] + scipy.signal.lfilter([0.5], [1, -0.5], path - path[0], axis=0)


def smoothed(path, rng):
    return scipy.ndimage.uniform_filter1d(path, 3, axis=0, mode="nearest")


def rounded(pixel: float) -> Flaw:
    return lambda path, rng: np.round(path / pixel) * pixel


def shaken(path, rng):
    return path + rng.normal(0, 2, (*path.shape[:2], 1, path.shape[3]))


def relinked(field: float) -> Flaw:
    """The cells start in a field of this width, and each frame's spots are linked to the nearest of the last."""

    def flaw(path, rng):
        path = path - path[0] + rng.uniform(0, field, path.shape[1:])
        for dish in path.swapaxes(0, 1):
            for frame in range(1, len(dish)):
                distances = scipy.spatial.distance.cdist(dish[frame - 1], dish[frame])
                dish[frame] = dish[frame, scipy.optimize.linear_sum_assignment(distances)[1]]
        return path

    return flaw
