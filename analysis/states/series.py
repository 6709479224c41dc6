"""One sector's series beside the fitted linear model that simulates them, at every level of data."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from ..data import Array, Tracks
from ..errors import UnsuitableData
from ..kinematics import VXY, ModeOptions, Sector, Variable, sectors_of
from ..models import SimulationOptions
from ..models.linear import fitted
from ..models.walk import fit_tracks

ROWS_IN_A_BATCH = 100_000
LARGEST_BATCH = 20


@dataclass(frozen=True, kw_only=True)
class OneSectorOptions(SimulationOptions):
    """Options of an analysis that looks at the lowest chosen sector only."""

    def for_storage(self) -> Self:
        return replace(super().for_storage(), sectors=self.sectors[:1])


@dataclass(frozen=True, kw_only=True, eq=False)
class ModelledSeries:
    """A sector's shape variables and measurements or, if it has none, its velocities.

    Attributes
    ----------
    values : (rows, variables) on the rows of `tracks`, NaN where missing.
    simulate : (rng, replicates) -> (replicates, rows, variables), with a value wherever the data have one.
    """

    tracks: Tracks
    m: int
    variables: tuple[Variable, ...]
    are_velocities: bool
    values: Array
    simulate: Callable[[np.random.Generator, int], Array]

    @property
    def is_planar_velocity(self) -> bool:
        return self.variables == (VXY,)

    @property
    def is_complex(self) -> bool:
        return np.iscomplexobj(self.values)

    @property
    def present(self) -> Array:
        return np.isfinite(self.values.sum(axis=1))

    @property
    def words(self) -> str:
        return " and ".join(variable.words for variable in self.variables)


def batch_size(tracks: Tracks) -> int:
    """Simulations to draw at once. It depends on the data alone, since it decides which random numbers each gets."""
    return int(np.clip(ROWS_IN_A_BATCH // len(tracks.frame), 1, LARGEST_BATCH))


def modelled_series(tracks: Tracks, options: ModeOptions) -> ModelledSeries:
    """Fit the lowest chosen sector. Tracks alone give their xy velocity, unless measurements were chosen."""
    sectors, m = sectors_of(tracks, options), options.sectors[0]
    if tracks.level == "tracks" and not (options.measurements and m == 0):
        return _walk(sectors[1])
    if m not in sectors:
        raise UnsuitableData(f"These data have no sector {m}. Choose one of: {', '.join(map(str, sectors))}.")
    fit = fitted(sectors[m])
    sector = fit.sector

    def chosen(series: Sector) -> Array:
        return series.x if sector.positions else series.w

    return ModelledSeries(
        tracks=tracks,
        m=m,
        variables=sector.positions or sector.velocities,
        are_velocities=not sector.positions,
        values=chosen(sector),
        simulate=lambda rng, replicates: np.stack([chosen(copy) for copy in fit.simulate(rng, replicates)]),
    )


def _walk(sector: Sector) -> ModelledSeries:
    tracks = sector.tracks
    fit = fit_tracks(replace(tracks, position=np.ascontiguousarray(tracks.position[:, :2])))

    def simulate(rng: np.random.Generator, replicates: int) -> Array:
        return np.stack([tracks.increments(fit.simulate(rng).position) @ [[1], [1j]] for _ in range(replicates)])

    return ModelledSeries(tracks=tracks, m=1, variables=(VXY,), are_velocities=True, values=sector.w, simulate=simulate)
