"""Independent cells on persistent random walks, with the flaws of real tracking data."""

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from ..data import Array, Tracks
from ..errors import InputError
from ..models.walk import PersistentWalk
from ..options import Settings, option
from .output import check_size, simulated

CELL_SPACING = 30.0  # µm between starting points


@dataclass(frozen=True, kw_only=True)
class PersistentSimulation(Settings):
    cells: int = option(50, "Cells", "Number of tracks in each movie.", low=1)
    frames: int = option(60, "Frames", "Length of each movie.", low=2)
    movies: int = option(1, "Movies", "Number of movies.", low=1)
    dimensions: Literal[2, 3] = option(2, "Dimensions", "2-D or 3-D tracks.")
    persistence: tuple[float, ...] = option(
        (3.0,), "Persistence times", "In frames, one per velocity component; 0 is Brownian motion.", low=0, high=1e6
    )
    diffusion: tuple[float, ...] = option(
        (3.0,), "Diffusion coefficients", "In µm² per frame, one per persistence time.", low=0, high=1e12
    )
    noise: float = option(0.3, "Localisation noise", "Standard deviation of each coordinate, in µm.", low=0)
    drift: tuple[float, ...] = option((), "Drift", "Mean velocity along x, y and z, in µm per frame.")
    gaps: float = option(0.0, "Gaps", "Chance that a point inside a track is missing.", low=0, high=0.9)
    speed_spread: float = option(
        0.0, "Unequal speeds", "Standard deviation of ln speed between cells; the mean D stays as set.", low=0, high=2
    )
    ragged: bool = option(False, "Ragged lengths", "Tracks cover a random stretch, from a fifth of the movie to all.")
    shake: float = option(0.0, "Stage shake", "Position error shared by all cells of a frame, in µm.", low=0)
    frame_interval: float = option(30.0, "Frame interval", "In seconds.", low=1e-6)
    seed: int = option(0, "Seed", "Seed of every random draw.", low=0, high=2**32 - 1)

    def __post_init__(self) -> None:
        super().__post_init__()
        if not self.persistence or len(self.persistence) != len(self.diffusion):
            raise InputError("Give at least one persistence time, and one diffusion coefficient for each.")
        if len(self.drift) > self.dimensions:
            raise InputError(f"The drift has at most {self.dimensions} components in {self.dimensions}-D.")
        check_size(movies=self.movies, cells=self.cells, frames=self.frames)


@dataclass(frozen=True, kw_only=True)
class ChemotaxisSimulation(Settings):
    cells: int = option(120, "Cells", "Number of tracks.", low=1)
    frames: int = option(80, "Frames", "Length of the movie.", low=2)
    pull: float = option(0.6, "Pull", "Mean velocity up the gradient, along x, in µm per frame.")
    seed: int = option(0, "Seed", "Seed of every random draw.", low=0, high=2**32 - 1)


def simulate_persistent(options: PersistentSimulation = PersistentSimulation()) -> Tracks:
    """Simulate persistent random walks exactly, with no error from a time step.

    The mean squared displacement along each axis is the sum over components of 2D(t − τ(1 − exp(−t/τ))),
    plus twice the noise variance and the square of the drift over t.
    """
    rng = np.random.default_rng(options.seed)
    total, dimensions = options.movies * options.cells, options.dimensions
    cell, frame = _observed_frames(options, rng)
    starts = np.searchsorted(cell, np.arange(total + 1))
    speeds = rng.lognormal(-(options.speed_spread**2), options.speed_spread, total)
    walk = PersistentWalk(options.persistence, options.diffusion, options.noise)
    position = walk.simulate(frame, starts, dimensions, rng, speeds)
    position += rng.uniform(0, CELL_SPACING * options.cells ** (1 / dimensions), (total, dimensions))[cell]
    position[:, : len(options.drift)] += np.outer(frame - frame[starts[:-1]][cell], options.drift)
    if options.shake:
        stage = rng.normal(0, options.shake, (options.movies, options.frames, dimensions))
        position += stage[cell // options.cells, frame]
    movie, number = np.divmod(np.arange(total), options.cells)
    return simulated(position, frame, starts, options.frame_interval, (movie + 1).astype(str), (number + 1).astype(str))


def simulate_chemotaxis(options: ChemotaxisSimulation = ChemotaxisSimulation()) -> Tracks:
    """Simulate cells that climb a gradient along x without sensing each other: unequal, ragged and with gaps."""
    cells = PersistentSimulation(diffusion=(8.0,), noise=0.5, gaps=0.02, speed_spread=0.25, ragged=True)
    return simulate_persistent(
        replace(cells, cells=options.cells, frames=options.frames, drift=(options.pull,), seed=options.seed)
    )


def _observed_frames(options: PersistentSimulation, rng: np.random.Generator) -> tuple[Array, Array]:
    """The cell and the frame of each row. A track keeps its first and last point."""
    total, frames = options.movies * options.cells, options.frames
    length = rng.integers(max(2, frames // 5) if options.ragged else frames, frames + 1, (total, 1))
    age = np.arange(frames) - rng.integers(0, frames - length + 1)
    inside = (age > 0) & (age < length - 1) & (rng.random(age.shape) >= options.gaps)
    cell, frame = np.nonzero(inside | (age == 0) | (age == length - 1))
    return cell, np.ascontiguousarray(frame)
