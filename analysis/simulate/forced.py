"""Cells under a known force, integrated in small steps: the truths of `forces`, and its demo."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from .. import Array, Settings, Tracks, option
from ..structures import EVERY_MOVIE, Points
from .flawed import noisy, with_gaps
from .output import check_size, tracks_of

Acceleration = Callable[[Array, Array], Array]  # of positions and velocities (cells, axes), per frame²

SUBSTEPS, WARM_UP = 8, 30
FRAME_INTERVAL = 600.0
PITCH = 150.0  # µm between the patterns of an array


def spring(x: Array) -> Array:
    return -0.05 * x


def double_well(x: Array) -> Array:
    """Along x the wells lie at ±20; across it, a spring."""
    return np.where(np.arange(x.shape[-1]) == 0, 0.135 * x * (1 - x * x / 400), spring(x))


def round_wall(x: Array) -> Array:
    """Nothing within a radius of 20, and a spring beyond."""
    radius = np.linalg.norm(x, axis=-1, keepdims=True)
    return -0.2 * x * (1 - 20 / np.maximum(radius, 20))


def ledge(x: Array) -> Array:
    """A weak spring, and along x a pull towards 10 that is as strong near as far, and so turns abruptly."""
    return -0.01 * x - 0.4 * np.sign(x - 10) * (np.arange(x.shape[-1]) == 0)


PATTERNS = {"dumbbell": double_well, "bowl": spring, "disc": round_wall}


@dataclass(frozen=True, kw_only=True)
class WellSimulation(Settings):
    cells: int = option(64, "Cells", "Number of patterns, each with one cell.", low=1)
    frames: int = option(150, "Frames", "Length of the movie.", low=2)
    pattern: Literal["dumbbell", "bowl", "disc"] = option(
        "dumbbell", "Pattern", "Two wells 40 µm apart, a spring, or a flat disc of radius 20 µm with a soft wall."
    )
    array: bool = option(
        False, "Array", f"One movie of all patterns, {PITCH:g} µm apart. Otherwise each is a movie, centred on 0."
    )
    noise: float = option(0.75, "Localisation noise", "Standard deviation of each coordinate, in µm.", low=0)
    seed: int = option(0, "Seed", "Seed of every random draw.", low=0, high=2**32 - 1)

    def __post_init__(self) -> None:
        super().__post_init__()
        check_size(cells=self.cells, frames=self.frames)


def simulate_wells(options: WellSimulation = WellSimulation()) -> Tracks:
    """Simulate one cell on each micropattern, with a persistence time of 3 frames of 10 minutes.

    An array comes with the structure `patterns`: a point at the centre of each.
    """
    force = PATTERNS[options.pattern]
    tracks = forced(options.seed, lambda x, v: force(x) - v / 3, options.cells, options.frames, noise=options.noise)
    if not options.array:
        return replace(tracks, cells=tracks.cells.assign(movie=tracks.cells["cell"]))
    centres = PITCH * np.column_stack(np.divmod(np.arange(options.cells), int(np.ceil(np.sqrt(options.cells)))))
    patterns = {"patterns": {EVERY_MOVIE: Points(copies=[centres.tolist()]).stored}}
    return replace(tracks, position=tracks.position + centres[tracks.cell_index], structures=patterns)


def forced(
    seed: int | np.random.Generator,
    acceleration: Acceleration,
    cells: int = 100,
    frames: int = 100,
    *,
    axes: int = 2,
    kicks: float = 6.0,
    spread: float = 0.2,
    noise: float = 0.75,
    gaps: float = 0.05,
) -> Tracks:
    """One movie of `forced_paths`, with localisation noise and missing points. With one axis, y is 0."""
    rng = np.random.default_rng(seed)
    path = forced_paths(rng, acceleration, cells, frames, axes=axes, kicks=kicks, spread=spread)[0][::SUBSTEPS]
    tracks = tracks_of(np.dstack([path, np.zeros_like(path)]) if axes == 1 else path, FRAME_INTERVAL)
    return with_gaps(noisy(tracks, rng, [noise, 0] if axes == 1 else noise), rng, gaps)


def forced_paths(
    rng: np.random.Generator,
    acceleration: Acceleration,
    cells: int,
    frames: int,
    *,
    axes: int,
    kicks: float,
    spread: float,
    kick_factor: Callable[[Array, Array], Array | float] = lambda x, v: 1.0,
) -> Array:
    """Positions and velocities (2, frames × `SUBSTEPS`, cells, axes) by Heun's method, after a warm-up from near 0.

    The velocity's kicks have the variance `kicks` per frame. Their size differs between cells, with the SD `spread`
    of its logarithm, and is multiplied by `kick_factor`.
    """
    step, total = 1 / SUBSTEPS, (WARM_UP + frames) * SUBSTEPS
    size = np.sqrt(kicks * step) * rng.lognormal(0, spread, (cells, 1))
    x, v = rng.normal(0, 10, (cells, axes)), np.zeros((cells, axes))
    path = np.empty((2, total, cells, axes))
    for now in range(total):
        kick, first = size * kick_factor(x, v) * rng.standard_normal(v.shape), acceleration(x, v)
        guess = v + step * first + kick
        second = acceleration(x + step * v, guess)
        path[0, now], path[1, now] = x, v = x + step * (v + guess) / 2, v + step * (first + second) / 2 + kick
    return path[:, WARM_UP * SUBSTEPS :]
