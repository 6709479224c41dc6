"""What every kind of model offers to the checks and nulls that rest on it. Times are in frames."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from .. import Array, Provenance, Tracks, UnsuitableData
from ..kinematics import Sector, Variable, sectors_of
from ..quality import Filming, diagnose
from ..result import single_threaded_blas
from .options import ModelOptions


@dataclass(frozen=True, kw_only=True, eq=False)
class SectorModel(ABC):
    """The model of one sector, fitted to all cells. `sector` lacks the `dropped` variables: constant or redundant."""

    sector: Sector
    dropped: tuple[Variable, ...] = ()

    @property
    def objection(self) -> str:
        """Why the data reject this model, whose times and curves are then not to be reported; else empty."""
        return ""

    @property
    def confined(self) -> bool:
        """Whether the cells meet walls, which its simulations lack."""
        return False

    @property
    @abstractmethod
    def rates(self) -> Array:
        """The complex decay rates, slowest first."""

    @property
    @abstractmethod
    def long_time_diffusivity(self) -> Array:
        """(variables, variables): the diffusivity that is left once the velocities have relaxed."""

    @abstractmethod
    def covariance(self, lags: ArrayLike) -> Array:
        """⟨o_i(t + lag) o_j(t)*⟩ as (lags, i, j), with noise. o is the positions, their increments, the velocities."""

    @abstractmethod
    def draw(self, rng: np.random.Generator, replicates: int, like: Tracks | None) -> tuple[Array, Array]:
        """A `Sector`'s x and w per replicate: of the fitted cells, or of identical ones on the frames of `like`."""

    def simulate(self, rng: np.random.Generator, replicates: int = 1, like: Sector | None = None) -> list[Sector]:
        """The fitted cells again, each with what is its own, such as its mean or speed, and its missing values.

        With `like`, identical cells that have its lengths, gaps and missing values.
        """
        x, w = self.draw(rng, replicates, like.tracks if like else None)
        sector = like or self.sector
        for drawn, measured in ((x, sector.x), (w, sector.w)):
            rows, columns = np.nonzero(np.isnan(measured))
            drawn[:, rows, columns] = np.nan
        return [replace(sector, x=own_x, w=own_w) for own_x, own_w in zip(x, w, strict=True)]


@dataclass(frozen=True, eq=False)
class FittedModel(ABC):
    """A model of some tracks. `model[m]` is that of one sector, which is fitted when it is first needed.

    That raises `UnsuitableData` if the sector cannot have a model, and `FitError` if the search does not converge.
    """

    tracks: Tracks
    options: ModelOptions = ModelOptions()
    _fits: dict[tuple[Variable, ...], SectorModel] = field(default_factory=dict, init=False, repr=False)

    @property
    @abstractmethod
    def name(self) -> str:
        """As it reads in a sentence."""

    @abstractmethod
    def fit_sector(self, sector: Sector) -> SectorModel: ...

    @abstractmethod
    def paths(self, rng: np.random.Generator, like: Tracks | None) -> Array:
        """Positions before `filming`: of the fitted cells, or of identical ones on the frames of `like`."""

    @property
    def stretch(self) -> Array:
        """A number for each row. Only rows with the same number lie on one simulated path."""
        return self.tracks.cell_index

    @cached_property
    def sectors(self) -> dict[int, Sector]:
        return sectors_of(self.tracks, self.options)

    @cached_property
    def filming(self) -> Filming:
        """What `simulate` does to `paths`. A flaw that the model's own numbers include must be left out of it."""
        return diagnose(self.tracks).filming

    def __getitem__(self, m: int) -> SectorModel:
        if m not in self.sectors:
            raise UnsuitableData(f"These data have no sector {m}. Choose one of: {', '.join(map(str, self.sectors))}.")
        return self.of(self.sectors[m])

    def of(self, sector: Sector) -> SectorModel:
        """The model of any choice of variables on these tracks."""
        if sector.variables not in self._fits:
            with single_threaded_blas():
                self._fits[sector.variables] = self.fit_sector(sector)
        return self._fits[sector.variables]

    def simulate(self, rng: np.random.Generator, like: Tracks | None = None) -> Tracks:
        """The fitted cells again, filmed as they were; or flawless identical cells on the rows of `like`."""
        position, tracks = self.paths(rng, like), like or self.tracks
        position = (Filming(tracks=like) if like else self.filming).film(position, rng)
        return replace(tracks, position=position, columns={}, provenance=Provenance(simulated=True))

    def refit(self, tracks: Tracks) -> Self:
        """The same kind of model, with the same options, for other tracks."""
        return self if tracks is self.tracks else replace(self, tracks=tracks)
