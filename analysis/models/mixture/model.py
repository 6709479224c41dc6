"""The mixture of walks as a fitted model."""

from dataclasses import dataclass, replace
from functools import cache, cached_property

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from ... import Array, Tracks, UnsuitableData
from ...kinematics import Sector
from ...quality import Filming
from ..fitted import FittedModel, SectorModel
from ..linear import fit_supported
from ..spread import matters
from ..walk import FORGOTTEN, PersistentWalk, Recording, unit_msd, with_light_filter
from .grid import FEWEST_MOVES, STEP, Profiles, SectorGrid, time_nodes
from .kinds import Kinds, Sample, expected, find_kinds

FEWEST_TRACKS = 10
HALVED_TRACKS = 2000


@dataclass(frozen=True, kw_only=True, eq=False)
class MixtureSector(SectorModel):
    model: "MixtureModel"

    @cached_property
    def walk(self) -> PersistentWalk:
        """The mean over cells, as recorded before smoothing and rounding: a component per time of the grid."""
        grid, offset = self.model.grid_of(self.sector.m)
        mixture = self.model.kinds.mixture
        parts = mixture.masses.sum(axis=0) * self.model.diffusion(*(mixture.nodes + np.array([offset, 0])).T)
        diffusions = parts.reshape(-1, len(mixture.times)).sum(axis=0)
        noise = np.sqrt(np.average(grid.white_noise**2, weights=grid.moves.counts))
        return PersistentWalk(tuple(np.exp(mixture.times[::-1])), tuple(diffusions[::-1]), noise)

    @property
    def rates(self) -> Array:
        """That of each kind's typical cell."""
        kinds = self.model.kinds
        return np.sort(np.exp(-kinds.shapes @ kinds.mixture.nodes[:, 1]))

    @property
    def long_time_diffusivity(self) -> Array:
        return np.array([[self.model.grid_of(self.sector.m)[0].recording.coordinates * self.walk.diffusion]])

    def covariance(self, lags: ArrayLike) -> Array:
        return self.model.grid_of(self.sector.m)[0].recording.step_covariance(self.walk, lags)

    def draw(self, rng: np.random.Generator, replicates: int, like: Tracks | None) -> tuple[Array, Array]:
        recording = self.model.grid_of(self.sector.m)[0].recording
        return recording.series((self.model.paths(rng, like) for _ in range(replicates)), rng, like)


class MixtureModel(FittedModel):
    """Each cell walks with its own speed and persistence time, which are drawn from one or more kinds.

    All conditions of the tracks share the kinds. A node's speed is the ln of its true r.m.s. move over a stride,
    along one coordinate of xy, or of the lines or the plane to which the cells keep.
    """

    @property
    def name(self) -> str:
        return "mixture of persistent random walks"

    @cached_property
    def grid(self) -> SectorGrid:
        recording = with_light_filter(Recording(self.tracks, 1))
        grid, stride = SectorGrid(recording, time_nodes(recording), self.options.seed), recording.lens.stride
        if np.count_nonzero(np.bincount(recording.cell) > (FEWEST_MOVES + 1) * stride - 1) < FEWEST_TRACKS:
            raise UnsuitableData(
                f"Finding kinds of cell needs {FEWEST_TRACKS} tracks of {(FEWEST_MOVES + 1) * stride} points or more"
                f"{', since these tracks are smoothed or coarsely rounded' * (stride > 1)}."
            )
        if not grid.moves.values.any():
            raise UnsuitableData("These cells have no random motion to fit: they stand still or move as one.")
        return grid

    @cached_property
    def grids(self) -> dict[int, tuple[SectorGrid, float]]:
        """By sector, each with what it adds to a node's speed. z is left out if its slices are too coarse."""
        grids, flat = {1: (self.grid, 0.0)}, self.grid.recording
        if self.tracks.dimensions == 3 and not flat.flattened:
            depth = replace(self.grid, recording=replace(flat, m=0))
            if depth.recording.lens.stride == flat.lens.stride and depth.moves.values.any():
                grids[0] = depth, STEP * round((_usual_reach(depth) - _usual_reach(self.grid)) / STEP)
        return grids

    @cached_property
    def likelihood(self) -> Array:
        """(tracks, nodes), of all tracks."""
        return self._joint([grid.whole for grid, _ in self.grids.values()], slice(None))

    @cached_property
    def search(self) -> tuple[Kinds, list[Kinds]]:
        counted = np.flatnonzero(self.grid.counted)

        @cache
        def halves() -> list[Array]:
            some = counted[:: -(-len(counted) // HALVED_TRACKS)]
            parts = zip(*(grid.halves(some) for grid, _ in self.grids.values()), strict=True)
            return [self._joint(list(half), some) for half in parts]

        condition = pd.factorize(self.tracks.cells["condition"])[0][counted]
        likelihood, points, bounded = self.likelihood, self.grid.moves.counts, self.grid.bounded
        sample = Sample(likelihood[counted], points[counted], bounded[counted], condition, halves)
        return find_kinds(sample, self.grid.reaches, self.grid.times)

    @property
    def kinds(self) -> Kinds:
        return self.search[0]

    def speed(self, reach: Array, time: Array) -> Array:
        """The true r.m.s. step over one frame, along all axes that are used, at a node or between nodes."""
        axes = sum(grid.recording.coordinates * np.exp(2 * offset) for grid, offset in self.grids.values())
        return np.sqrt(axes * self.diffusion(reach, time) * unit_msd(1, np.exp(time)))

    def diffusion(self, reach: Array, time: Array) -> Array:
        return np.exp(2 * reach) / unit_msd(self.grid.recording.lens.stride, np.exp(time))

    def describes(self, cells: Array, time: float) -> bool:
        """Whether these cells spread as their own walks do, until they have lost a direction that lasts for `time`."""
        grid, mixture = self.grid, self.kinds.mixture
        cells = cells[grid.spread.pairs[cells, 0] > 0]
        if not len(cells):
            return False
        spread, prior, (reach, log_time) = grid.spread.take(cells), mixture.masses.sum(axis=0), mixture.nodes.T
        curves = self.diffusion(reach, log_time)[:, None] * unit_msd(spread.lags, np.exp(log_time)[:, None])
        own = expected(self.likelihood[cells], prior, curves) + 2 * np.exp(
            2 * grid.noise[grid.moves.movie[cells], None]
        )
        fitted = replace(spread, sums=own * spread.pairs).msd
        mattering = matters(spread.misfit(fitted * spread.msd[0] / fitted[0]))
        return not (spread.levels_off or mattering[spread.lags <= FORGOTTEN * time].any())

    def grid_of(self, m: int) -> tuple[SectorGrid, float]:
        if m not in self.grids:
            raise UnsuitableData("The kinds describe motion in xy alone: z holds none, or its slices are too coarse.")
        return self.grids[m]

    def fit_sector(self, sector: Sector) -> SectorModel:
        """A sector with measurements or shapes is no walk, and gets the linear model."""
        if not sector.is_lab_velocity:
            return fit_supported(sector, self.options)
        self.grid_of(sector.m)
        return MixtureSector(sector=sector, model=self)

    @cached_property
    def filming(self) -> Filming:
        return self.grid.recording.filming(None) or Filming(tracks=self.tracks)

    def paths(self, rng: np.random.Generator, like: Tracks | None) -> Array:
        """Each fitted cell's speed and time are drawn given its track, and those of other cells from the mixture."""
        tracks, mixture = like or self.tracks, self.kinds.mixture
        cells, owner = len(tracks.cells), tracks.cell_index
        chances = (mixture.masses.sum(axis=0) * (np.ones((cells, 1)) if like else self.likelihood)).cumsum(axis=1)
        reach, time = mixture.nodes[(chances < rng.random((cells, 1)) * chances[:, -1:]).sum(axis=1)].T
        fitted = rng.integers(len(self.tracks.cells), size=cells) if like else np.arange(cells)
        path = np.zeros(tracks.position.shape)
        for grid, offset in self.grids.values():
            moving, scale = path[:, grid.recording.lab_axes], np.sqrt(self.diffusion(reach + offset, time))
            for node in np.unique(time):
                own, rows = time == node, (time == node)[owner]
                layout = tracks.frame[rows], np.append(0, tracks.lengths[own].cumsum()), moving.shape[1]
                moving[rows] = PersistentWalk((np.exp(node),), (1.0,)).simulate(*layout, rng, scale[own])
            moving += grid.white_noise[fitted][owner, None] * rng.standard_normal(moving.shape)
            path += grid.recording.in_lab(grid.drift)[grid.moves.movie[fitted]][owner] * tracks.age[:, None]
        return path

    def _joint(self, profiles: list[Profiles], tracks: Array | slice) -> Array:
        parts = zip(self.grids.values(), profiles, strict=True)
        product = np.prod(
            [grid.likelihood(own, self.grid.reaches + offset, tracks) for (grid, offset), own in parts], 0
        )
        product = product.reshape(len(product), -1)
        return np.maximum(product / product.max(axis=1, keepdims=True), 1e-12)


def _usual_reach(grid: SectorGrid) -> float:
    """The ln of the r.m.s. move of the middle and faster tracks, less their noise."""
    noise = grid.noise[grid.moves.movie[grid.counted]]
    squares = np.exp(2 * grid.sizes[grid.counted])
    return float(np.log(max(np.mean(squares - 2 * np.exp(2 * noise)), 0.01 * squares.mean())) / 2)
