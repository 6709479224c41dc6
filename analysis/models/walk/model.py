"""Tracks without a polarity axis: a persistent walk in xy and one along z."""

from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import scipy
from numpy.typing import ArrayLike

from ...data import Array, Tracks
from ...errors import UnsuitableData
from ...kinematics import SECTOR_AXES, Sector, sectors_of
from ..fitted import FittedModel, SectorModel
from ..linear import fit_linear
from .fit import SHORTEST_TIME, WalkFit, fit_walk

NAMES = {"none": "Brownian motion", "one": "persistent random walk", "two": "persistent random walk with two times"}
STEPS_FOR_NOISE_SHARE = 32


@dataclass(frozen=True, kw_only=True, eq=False)
class WalkSector(SectorModel):
    fit: WalkFit

    @property
    def rates(self) -> Array:
        return 1 / np.maximum(self.fit.walk.times, SHORTEST_TIME)

    @property
    def long_time_diffusivity(self) -> Array:
        return np.array([[self.fit.moves.coordinates * self.fit.walk.diffusion]])

    def covariance(self, lags: ArrayLike) -> Array:
        return self.fit.moves.coordinates * self.fit.walk.step_covariance(np.atleast_1d(lags))[:, None, None]

    def draw(self, rng: np.random.Generator, replicates: int, like: Tracks | None) -> tuple[Array, Array]:
        tracks = like or self.sector.tracks
        steps = np.stack([tracks.increments(self.path(rng, like)) for _ in range(replicates)])
        w = steps.view(complex) if self.sector.is_complex else steps
        return np.empty((*w.shape[:2], 0), w.dtype), w

    def path(self, rng: np.random.Generator, like: Tracks | None, rounding: float = 0.0) -> Array:
        """Positions along the sector's axes. `rounding` is the variance of an error that the caller will add itself."""
        fit, tracks = self.fit, like or self.sector.tracks
        walk = replace(fit.walk, noise=np.sqrt(max(fit.walk.noise**2 - rounding, 0)))
        speeds, drift = (None, fit.drift.mean(axis=0)) if like else (self.speeds, fit.drift[tracks.cell_index])
        path = walk.simulate(tracks.frame, tracks.starts, fit.moves.coordinates, rng, speeds)
        return np.ascontiguousarray(path + drift * tracks.age[:, None])

    @cached_property
    def speeds(self) -> Array:
        """The factor on each cell's motion that gives its innovations the size that `fit.scales` found.

        All cells get the same noise: it is what makes slow cells turn more sharply.
        """
        fit, lags = self.fit, scipy.linalg.toeplitz(np.arange(STEPS_FOR_NOISE_SHARE))
        total, motion = fit.walk.step_covariance(lags), replace(fit.walk, noise=0).step_covariance(lags)
        share = max(np.trace(np.linalg.solve(total, motion)) / len(lags), 1e-6)
        squares = (1 + (fit.scales**2 - 1) / share).clip(0)
        return np.sqrt(squares / np.average(squares, weights=fit.moves.counts))


class WalkModel(FittedModel):
    @property
    def name(self) -> str:
        return NAMES[self.walks[1].fit.model]

    def fit_sector(self, sector: Sector) -> SectorModel:
        """A sector with measurements is no walk, and gets the linear model."""
        if not sector.is_lab_velocity:
            return fit_linear(sector, noise=self.options.noise)
        fit = fit_walk(self.tracks, sector.m, self.options.noise, self.options.time_scales)
        return WalkSector(sector=sector, fit=fit)

    @cached_property
    def walks(self) -> dict[int, WalkSector]:
        """Of xy and, if the cells have random motion along it, of z."""
        sectors = sectors_of(self.tracks) if self.options.measurements else self.sectors
        found = {1: self.of(sectors[1])}
        if 0 in sectors:
            with suppress(UnsuitableData):
                found[0] = self.of(sectors[0])
        return {m: own for m, own in found.items() if isinstance(own, WalkSector)}

    def paths(self, rng: np.random.Generator, like: Tracks | None) -> Array:
        position = np.zeros((len((like or self.tracks).frame), self.tracks.dimensions))
        for m, walk in self.walks.items():
            # The fitted noise includes rounding and jolts, which `simulate` adds for itself.
            rounding = 0.0 if like else float(self.filming.added_noise[SECTOR_AXES[m]].mean())
            position[:, SECTOR_AXES[m]] = walk.path(rng, like, rounding)
        return position
