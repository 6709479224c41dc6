"""Leukocytes that are drawn to a tumour cell, and slow down when they touch it."""

from dataclasses import dataclass, replace

import numpy as np

from .. import Settings, Tracks, option
from .crowd import Crowd
from .flawed import joined, noisy
from .flawed.cells import movie_of
from .flawed.tracking import cut_before
from .output import check_size

TUMOUR = "tumour"
BOX, VIEW = 500.0, 440.0  # µm
MOST_POINTS = 2_000_000


@dataclass(frozen=True, kw_only=True)
class TumourSimulation(Settings):
    cells: int = option(110, "Leukocytes", "In and around each movie's view of 440 µm.", low=2, high=1000)
    frames: int = option(50, "Frames", "Of one minute each.", low=2)
    movies: int = option(6, "Movies", "Each has one tumour cell, which starts in its middle.", low=1)
    pull: float = option(1.8, "Pull", "The leukocytes' drift towards the tumour cell, in µm/min.", low=-10, high=10)
    reach: float = option(150.0, "Reach", "The distance at which the pull ends, in µm.", low=1, high=240)
    slowing: float = option(0.4, "Slowing", "The factor on a leukocyte's speed within 20 µm of it.", low=0, high=10)
    seed: int = option(0, "Seed", "Seed of every random draw.", low=0, high=2**32 - 1)


def simulate_tumour(settings: TumourSimulation) -> Tracks:
    """The column `type` tells the two kinds apart. Leukocytes push each other aside, but do not align."""
    check_size(MOST_POINTS, cells=settings.cells, frames=settings.frames, movies=settings.movies)
    rules = {"pull_ab": settings.pull, "reach": settings.reach, "slowing": settings.slowing, "contact": 20, "core": 8}
    crowd = Crowd(cells=settings.cells, others=1, frames=settings.frames, box=BOX, velocity_b=0.8, **rules)  # type: ignore[arg-type]
    rng = np.random.default_rng(settings.seed)
    return joined([_movie(crowd, rng) for _ in range(settings.movies)])


def _movie(crowd: Crowd, rng: np.random.Generator) -> Tracks:
    path = crowd.paths(rng)
    tracks = movie_of((path - path[-1, 0] + BOX / 2) % BOX - (BOX - VIEW) / 2)
    tracks = replace(tracks, cells=tracks.cells.assign(type=["leukocyte"] * crowd.cells + [TUMOUR]))
    tracks = tracks.take_rows(np.abs(tracks.position - VIEW / 2).max(axis=1) <= VIEW / 2)
    return noisy(cut_before(tracks, np.roll(~tracks.has_step, 1)), rng, 0.3)
