"""Persistent walkers that turn towards their nearest neighbours' heading, and towards a cue."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import scipy

from ..data import Array, Tracks
from ..options import Settings, option
from .output import check_size, tracks_of

# The pull on each cell, from its position in cell spacings and from the frame (negative while warming up).
Cue = Callable[[Array, int], Array]

SPACING = 20.0  # µm between neighbours at the start
WARM_UP = 15


@dataclass(frozen=True, kw_only=True)
class AligningSimulation(Settings):
    cells: int = option(100, "Cells", "Number of cells.", low=2, high=1_000_000)
    frames: int = option(200, "Frames", "Number of frames.", low=2, high=100_000)
    dimensions: int = option(2, "Dimensions", "2 or 3.", low=2, high=3)
    coupling: float = option(2.2, "Coupling g", "Pull towards the neighbours' mean heading.", low=0, high=100)
    neighbours: int = option(6, "Neighbours", "How many of the nearest cells each one follows.", low=1, high=1000)
    persistence: float = option(1.0, "Persistence", "Pull towards the cell's own last heading.", low=0, high=100)
    cue: float = option(0.0, "Cue", "A steady pull along x, the same for all cells.", low=-100, high=100)
    step: float = option(0.05, "Step", "Mean step, in cell spacings.", low=1e-6, high=100)
    seed: int = option(0, "Seed", "Seed of every random draw.", low=0, high=2**32 - 1)


def simulate_aligning(options: AligningSimulation = AligningSimulation()) -> Tracks:
    """A sheet of cells that align with their neighbours.

    Each frame, heading ← unit(persistence · heading + coupling · neighbours' mean heading + cue + unit Gaussian
    noise). Step lengths are gamma-distributed. Cells start at random, 20 µm apart on average, and meet no walls.
    """
    pull = options.cue * np.eye(options.dimensions)[0]
    return tracks_of(SPACING * walk(options, lambda position, frame: pull))


def walk(options: AligningSimulation, cue: Cue) -> Array:
    """Positions (frames, cells, dimensions) in cell spacings, under any `cue` in place of the steady one."""
    check_size(cells=options.cells, frames=options.frames)
    rng = np.random.default_rng(options.seed)
    shape = (options.cells, options.dimensions)
    position = rng.random(shape) * options.cells ** (1 / options.dimensions)
    heading = np.zeros(shape)
    ranks = range(2, min(options.neighbours + 1, options.cells) + 1)
    path = np.empty((options.frames, *shape))
    for frame in range(-WARM_UP, options.frames):
        pull = options.persistence * heading + cue(position, frame) + rng.standard_normal(shape)
        if options.coupling:
            pull += options.coupling * heading[scipy.spatial.KDTree(position).query(position, ranks)[1]].mean(axis=1)
        heading = pull / np.linalg.norm(pull, axis=1, keepdims=True)
        if frame >= 0:
            path[frame] = position
            position = position + options.step * rng.gamma(3, 1 / 3, (options.cells, 1)) * heading
    return path


def walkers(seed: int, cue: Cue = lambda position, frame: np.zeros(1), **changes: Any) -> Tracks:
    """100 cells of 60 frames, in cell spacings and seconds, that ignore each other unless given a `coupling`."""
    options = AligningSimulation(frames=60, coupling=0, persistence=2, step=0.2, seed=seed)
    return tracks_of(walk(replace(options, **changes), cue), 1)
