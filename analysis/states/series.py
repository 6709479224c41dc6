"""One sector's series beside the fitted linear model that simulates them, at every level of data."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from .. import Array, Tracks
from ..kinematics import VXY, Sector, Variable
from ..models import FittedModel, SimulationOptions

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


def modelled_series(model: FittedModel, m: int) -> ModelledSeries:
    """Sector `m`, unless that is a velocity in the lab or is missing there: then the velocity in xy."""
    if model.sectors[1].in_lab_frame and not (m in model.sectors and model.sectors[m].positions):
        m = 1
    fit = model[m]
    sector = fit.sector

    def chosen(series: Sector) -> Array:
        return series.x if sector.positions else series.w

    return ModelledSeries(
        tracks=model.tracks,
        m=m,
        variables=sector.positions or sector.velocities,
        are_velocities=not sector.positions,
        values=chosen(sector),
        simulate=lambda rng, replicates: np.stack([chosen(copy) for copy in fit.simulate(rng, replicates)]),
    )
