"""The paths that cells would take under their fitted model, at every level of data."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
import scipy

from ..data import Array, Tracks
from ..kinematics import TH, V0, V1, BodyMotion, ModeOptions, lab_motion, sectors_of
from ..models.linear import fitted
from ..models.walk import CELL, SECTOR_AXES, WalkFit, fit_tracks
from ..quality import grid_steps

WALKS = {"none": "Brownian motion", "one": "persistent random walk", "two": "persistent random walk with two times"}
STEPS_FOR_NOISE_SHARE = 32


@dataclass(frozen=True, eq=False)
class ModelPaths:
    """`simulate(rng)` gives positions on the data's rows, rounded as the data's are.

    Only rows with the same `stretch` number lie on one simulated path.
    """

    name: str
    stretch: Array
    simulate: Callable[[np.random.Generator], Array]


def model_paths(tracks: Tracks, options: ModeOptions) -> ModelPaths:
    grid = grid_steps(tracks, tracks.position)
    paths = _walks(tracks, grid) if tracks.level == "tracks" else _crawls(tracks, options)
    if not grid.any():
        return paths

    def rounded(rng: np.random.Generator) -> Array:
        position = paths.simulate(rng) + grid * rng.random((len(tracks.cells), tracks.dimensions))[tracks.cell_index]
        return np.where(grid > 0, np.round(position / np.where(grid > 0, grid, 1)) * grid, position)

    return replace(paths, simulate=rounded)


def _walks(tracks: Tracks, grid: Array) -> ModelPaths:
    """Unlike `TrackFit.simulate`, all cells get the same noise: it is what makes slow cells turn more sharply."""
    sectors, parts = fit_tracks(tracks).sectors, []
    age = tracks.age[:, None]
    for m, fit in sectors.items():
        # The fitted noise includes the rounding error, which the simulation makes for itself.
        noise = np.sqrt(max(fit.walk.noise**2 - np.mean(grid[:, SECTOR_AXES[m]] ** 2) / 12, 0))
        parts.append((SECTOR_AXES[m], replace(fit.walk, noise=noise), _speeds(fit), fit.drift[tracks.cell_index] * age))

    def simulate(rng: np.random.Generator) -> Array:
        position = np.zeros(tracks.position.shape)
        for axes, walk, speeds, drifted in parts:
            position[:, axes] = walk.simulate(tracks.frame, tracks.starts, drifted.shape[1], rng, speeds) + drifted
        return position

    return ModelPaths(WALKS[sectors[1].model], tracks.cell_index, simulate)


def _speeds(fit: WalkFit) -> Array:
    """The factor on each cell's motion alone that gives its innovations the size that `fit.scales` found."""
    lags = scipy.linalg.toeplitz(np.arange(STEPS_FOR_NOISE_SHARE))
    total, motion = fit.walk.step_covariance(lags), replace(fit.walk, noise=0).step_covariance(lags)
    share = max(np.trace(np.linalg.solve(total, motion)) / len(lags), 1e-6)
    squares = (1 + (fit.scales**2 - 1) / share).clip(0)
    return np.sqrt(
        squares / np.average(squares, weights=np.bincount(fit.moves.pieces[:, CELL], fit.moves.sizes, len(squares)))
    )


def _crawls(tracks: Tracks, options: ModeOptions) -> ModelPaths:
    """Sectors 0 and 1 give each step and turn in the cell's frame. A path ends wherever the data lack one."""
    sectors = sectors_of(tracks, options)
    fits = [fitted(sectors[m]) for m in (0, 1)]
    known = np.isfinite(np.hstack([sectors[0].w, sectors[1].w])).all(axis=1)
    # A variable that never varies is not fitted, and keeps its measured values.
    measured = {v: w for m in (0, 1) for v, w in zip(sectors[m].velocities, sectors[m].w.T, strict=True)}

    def simulate(rng: np.random.Generator) -> Array:
        velocities = dict(measured)
        for fit in fits:
            velocities.update(zip(fit.sector.velocities, fit.simulate(rng)[0].w.T, strict=True))
        motion = BodyMotion(*(np.where(known, velocities[v], 0)[:-1] for v in (V0, V1, TH)))
        if tracks.dimensions == 3:
            return lab_motion(motion, np.zeros(3), np.eye(3), 1.0).centroid
        path = np.append(0, (motion.v0 + 1j * motion.v1) * np.exp(1j * (motion.th.cumsum() - motion.th / 2))).cumsum()
        return np.column_stack([path.real, path.imag])

    return ModelPaths("linear model", np.append(0, np.cumsum(~known)[:-1]), simulate)
