"""Tracks without a polarity axis: a persistent walk in xy and one along z."""

from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import scipy
from numpy.typing import ArrayLike

from ... import Array, Tracks, UnsuitableData
from ...kinematics import Sector, sectors_of_motion
from ...quality import Filming
from ..fitted import FittedModel, SectorModel
from ..linear import fit_supported
from .estimates import WalkEstimates, estimate_walk
from .fit import SHORTEST_TIME, WalkFit, fit_walk
from .matching import matched_walk
from .process import PersistentWalk
from .support import Support, support_of

NAMES = {"none": "Brownian motion", "one": "persistent random walk", "two": "persistent random walk with two times"}
STEPS_FOR_NOISE_SHARE = 32


@dataclass(frozen=True, kw_only=True, eq=False)
class WalkSector(SectorModel):
    """Ask `support` before reporting any number of `fit`. Those of `estimates` are already withheld as it says."""

    fit: WalkFit

    @cached_property
    def support(self) -> Support:
        return support_of(self.fit)

    @property
    def objection(self) -> str:
        return self.support.reason

    @property
    def confined(self) -> bool:
        return self.support.confined

    @cached_property
    def estimates(self) -> WalkEstimates:
        return estimate_walk(self.fit, self.support)

    @cached_property
    def matched(self) -> PersistentWalk:
        """The walk that is simulated. Its noise is that before smoothing and rounding."""
        return matched_walk(self.fit)

    @property
    def rates(self) -> Array:
        return 1 / np.maximum(self.fit.walk.times, SHORTEST_TIME)

    @property
    def long_time_diffusivity(self) -> Array:
        return np.array([[self.fit.moves.coordinates * self.fit.walk.diffusion]])

    def covariance(self, lags: ArrayLike) -> Array:
        return self.fit.recording.step_covariance(self.matched, lags)

    def draw(self, rng: np.random.Generator, replicates: int, like: Tracks | None) -> tuple[Array, Array]:
        return self.fit.recording.series((self.path(rng, like) for _ in range(replicates)), rng, like)

    def path(self, rng: np.random.Generator, like: Tracks | None) -> Array:
        """Positions before filming: 0 off the sector's axes, unless the filming is to flatten them."""
        fit, tracks = self.fit, like or self.sector.tracks
        speeds, drift = (None, fit.drift.mean(axis=0)) if like else (self.speeds, fit.drift[tracks.cell_index])
        path = drift * tracks.age[:, None]
        moving = path[:, fit.recording.lab_axes]
        moving += self.matched.simulate(tracks.frame, tracks.starts, moving.shape[1], rng, speeds)
        return path

    @cached_property
    def speeds(self) -> Array:
        """The factor on each cell's motion that gives its innovations the size that `fit.scales` found.

        All cells get the same noise: it is what makes slow cells turn more sharply.
        """
        fit, lags = self.fit, scipy.linalg.toeplitz(np.arange(STEPS_FOR_NOISE_SHARE))
        stride = fit.moves.lens.stride
        walk = PersistentWalk(tuple(np.divide(fit.walk.times, stride)), tuple(np.multiply(fit.walk.diffusions, stride)))
        total, motion = replace(walk, noise=fit.walk.noise).step_covariance(lags), walk.step_covariance(lags)
        share = max(np.trace(np.linalg.solve(total, motion)) / len(lags), 1e-6)
        squares = (1 + (fit.scales**2 - 1) / share).clip(0)
        return np.sqrt(squares / np.average(squares, weights=fit.moves.counts))


class WalkModel(FittedModel):
    @property
    def name(self) -> str:
        return NAMES[self.walks[1].fit.model]

    def fit_sector(self, sector: Sector) -> SectorModel:
        """A sector with measurements or shapes is no walk, and gets the linear model."""
        if not sector.is_lab_velocity:
            return fit_supported(sector, self.options)
        fit = fit_walk(self.tracks, sector.m, self.options.noise, self.options.time_scales)
        own = WalkSector(sector=sector, fit=fit)
        # A few short, fast tracks can win a second time that the spread of all the others refutes.
        if fit.model == "two" and not fit.imposed and own.support.verdict == "misfit":
            simpler = WalkSector(sector=sector, fit=replace(fit, model="one"))
            return simpler if simpler.support.supported else own
        return own

    @cached_property
    def walks(self) -> dict[int, WalkSector]:
        """Of xy and, if the cells have random motion along it, of z."""
        sectors = (
            sectors_of_motion(self.tracks) if self.options.measurements or self.tracks.has_lab_shape else self.sectors
        )
        found = {1: self.of(sectors[1])}
        if 0 in sectors:
            with suppress(UnsuitableData):
                found[0] = self.of(sectors[0])
        return {m: own for m, own in found.items() if isinstance(own, WalkSector)}

    @cached_property
    def filming(self) -> Filming:
        return self.walks[1].fit.recording.filming(None) or Filming(tracks=self.tracks)

    def paths(self, rng: np.random.Generator, like: Tracks | None) -> Array:
        own = [self.walks[1]] if self.walks[1].fit.recording.flattened else self.walks.values()
        return np.sum([walk.path(rng, like) for walk in own], axis=0)
