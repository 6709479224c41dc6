"""Truths for tests and calibrations: cells in which something is planted. `changes` are the simulator's settings."""

from dataclasses import replace
from typing import Any

import numpy as np

from ..data import Array, Tracks
from .flawed import joined
from .output import tracks_of
from .persistent import PersistentSimulation, simulate_persistent
from .tcells import APPENDIX_A

Span = tuple[float, float]
WALKS = PersistentSimulation(cells=30, frames=100, speed_spread=0.5, gaps=0.05, drift=(0.3, 0.1), ragged=True)


def walks(seed: int, **changes: Any) -> Tracks:
    """Persistent walks with nothing planted, but unequal in speed and length, and with noise, gaps and drift."""
    return simulate_persistent(replace(WALKS, seed=seed, **changes))


def fluctuations(memory: Array, frames: int, rng: np.random.Generator) -> Array:
    """Independent stationary Ornstein-Uhlenbeck series of variance 1, one for each memory."""
    series, kept = rng.normal(size=(frames, len(memory))), np.exp(-1 / memory)
    for frame in range(1, frames):
        series[frame] = kept * series[frame - 1] + np.sqrt(1 - kept**2) * series[frame]
    return series


def switching(tracks: Tracks, seed: int, dwell: float = 40) -> Array:
    """A state of 0 or 1 on each row, which lasts `dwell` frames on average."""
    chance = np.where(tracks.age == 0, 0.5, 1 / dwell)
    return (np.random.default_rng([seed, 1]).random(len(chance)) < chance).cumsum() % 2


def with_stretch(tracks: Tracks, added: Array) -> Tracks:
    """Simulated T cells with so many of its standard deviations added to their stretch."""
    stretch = tracks.columns["s2_0"] + added * np.sqrt(APPENDIX_A[0].state_covariance[0, 0])
    return replace(tracks, columns={**tracks.columns, "s2_0": stretch})


def in_plane(tracks: Tracks, places: Array) -> Tracks:
    """The same rows at other places, given as x + iy."""
    return replace(tracks, position=np.column_stack([places.real, places.imag]))


def running(seed: int, back: float = 0, forth: float = 4, **changes: Any) -> Tracks:
    """Walks whose mean step along x switches between −`back` and `forth`, in units near the SD of a step."""
    tracks = walks(seed, speed_spread=0, **changes)
    run = np.where(switching(tracks, seed), forth, -back) * np.diff(tracks.frame, prepend=0).clip(1)
    speeds = np.random.default_rng([seed, 2]).lognormal(0, 0.5, len(tracks.cells))
    return in_plane(tracks, (tracks.position @ [1, 1j] + run.cumsum()) * speeds[tracks.cell_index])


def steered(seed: int, wander: float = 0, jump: float = 0, pull: float = 0, **changes: Any) -> Tracks:
    """Cells with a wandering heading, pulled towards x. Their speed of 2 wanders by an SD of `wander`, and jumps."""
    tracks, rng = walks(seed, gaps=0, **changes), np.random.default_rng([seed, 2])
    heading = rng.normal(0, 0.5, rows := len(tracks.frame))
    for row in range(1, rows):
        heading[row] += heading[row - 1] - pull * np.sin(heading[row - 1])
    speed = 2 + wander * fluctuations(np.array([10]), rows, rng)[:, 0] + jump * switching(tracks, seed)
    return in_plane(tracks, np.cumsum(speed * np.exp(1j * heading)) + rng.normal(0, 0.1, (rows, 2)) @ [1, 1j])


def in_a_flow(seed: int, swirl: float = 0, pull: float = 0, start: Span = (-100, 100), **changes: Any) -> Tracks:
    """Walks that start with x and y within `start`, and are carried around the origin and to it, in µm a frame."""
    tracks = walks(seed, **{"cells": 60, "frames": 30, "drift": (), **changes})
    begin = np.random.default_rng([seed, 1]).uniform(*start, (len(tracks.cells), 2))[tracks.cell_index] @ [1, 1j]
    place, radii = tracks.position @ [1, 1j], tracks.age / np.abs(begin)
    carried = begin * np.maximum(1 - pull * radii, 0) * np.exp(1j * swirl * radii)
    return in_plane(tracks, place - place[tracks.starts[tracks.cell_index]] + carried)


def doublets(seed: int, pairs: int = 10, frames: int = 60, *, spread: float = 0.1, noise: float = 0.1) -> Tracks:
    """A movie for each pair, whose cells are about 10 apart and turn by about 0.1 a frame, in either sense."""
    rng = np.random.default_rng(seed)
    distance, rate = (rng.normal(mean, spread * mean, (pairs, 1)) for mean in (10, 0.1))
    angle = rng.uniform(0, 2 * np.pi, (pairs, 1)) + rng.choice([-1, 1], (pairs, 1)) * rate * np.arange(frames)
    arm, middle = distance / 2 * np.exp(1j * angle), rng.normal(0, 1, (pairs, frames, 2)).cumsum(axis=1) @ [1, 1j]
    ends = np.stack([middle + arm, middle - arm], axis=-1)
    paths = rng.normal(np.stack([ends.real, ends.imag], axis=-1), noise)
    return joined([tracks_of(path, 60.0) for path in paths])
