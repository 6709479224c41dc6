"""Each sector's series beside the fitted linear model that simulates them, at every level of data."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
import pandas as pd

from .. import Array, Tracks, UnsuitableData, stage
from ..inference import monte_carlo_test
from ..kinematics import VXY, Sector, Variable
from ..models import FittedModel, SectorModel, SimulationOptions, gaussian_null, sector_models
from ..result import Findings

ROWS_IN_A_BATCH = 100_000
LARGEST_BATCH = 20


@dataclass(frozen=True, eq=False)
class ModelledSeries:
    """A sector's shape variables and measurements or, if it has none, its velocities.

    `tag` ties the rows of a table to the sector, so that unticking it drops them. It is empty where there is no choice.
    """

    fit: SectorModel
    tag: dict[str, Any]

    @property
    def tracks(self) -> Tracks:
        return self.fit.sector.tracks

    @property
    def m(self) -> int:
        return self.fit.sector.m

    @property
    def are_velocities(self) -> bool:
        return not self.fit.sector.positions

    @property
    def variables(self) -> tuple[Variable, ...]:
        return self.fit.sector.positions or self.fit.sector.velocities

    @property
    def values(self) -> Array:
        """(rows, variables) on the rows of `tracks`, NaN where missing."""
        return self._of(self.fit.sector)

    def simulate(self, rng: np.random.Generator, replicates: int) -> Array:
        """(replicates, rows, variables), with a value wherever the data have one."""
        return np.stack([self._of(copy) for copy in self.fit.simulate(rng, replicates)])

    def _of(self, sector: Sector) -> Array:
        return sector.w if self.are_velocities else sector.x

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


def simulated_test(
    thresholds: Array, draw: Callable[[int], Array], most: int, progress: Callable[[float], None]
) -> tuple[Array, Array]:
    """`monte_carlo_test`, which also stops for a threshold so far out that no simulation is going to reach it.

    That is 1 + ln(`most` + 1) standard deviations above the mean of the first simulations, where even an exponential
    tail holds a seventh of the smallest p. Averages over many frames have lighter tails, unless they tie.
    """
    draw = cache(draw)
    first = np.sort(monte_carlo_test(np.full(len(thresholds), -np.inf), draw, most, progress).simulated, axis=0)
    reach = first.mean(axis=0) + (1 + np.log(most + 1)) * first.std(axis=0, ddof=1)
    beyond = (thresholds > reach) & np.diff(first, axis=0).all(axis=0)
    p, simulated = monte_carlo_test(np.where(beyond, -np.inf, thresholds), draw, most, progress)
    return np.where(beyond, 1 / (most + 1), p), simulated


def modelled_series(model: FittedModel, options: SimulationOptions) -> tuple[list[ModelledSeries], tuple[str, ...]]:
    """Of each chosen sector, and warnings. Tracks alone have the velocity in xy, and any measurements."""
    null, rounded = gaussian_null(model, options.seed)
    sectors = [own for own in null.sectors.values() if own.positions or own.m or not own.in_lab_frame]
    if has_choice := len(sectors) > 1:
        offered, sectors = [own.m for own in sectors], [own for own in sectors if own.m in options.sectors]
        if not sectors:
            choice = ", ".join(map(str, offered))
            raise UnsuitableData(f"These data have no sector {options.sectors[0]}. Choose one of: {choice}.")
    fits, left_out = sector_models(null, sectors)
    return [ModelledSeries(fit, {"m": fit.sector.m} if has_choice else {}) for fit in fits], rounded + left_out


def each_sector(series: Sequence[ModelledSeries], analyse: Callable[[ModelledSeries], Findings]) -> Findings:
    """The findings of all sectors, table by table."""
    parts = []
    for number, own in enumerate(series):
        with stage(number / len(series), (number + 1) / len(series)):
            parts.append(analyse(own))

    def stacked(tables: Sequence[Mapping[str, pd.DataFrame]]) -> dict[str, pd.DataFrame]:
        return {name: pd.concat([own[name] for own in tables], ignore_index=True) for name in tables[0]}

    return Findings(
        tables=stacked([part.tables for part in parts]),
        drawings=stacked([part.drawings for part in parts]),
        warnings=tuple(dict.fromkeys(sentence for part in parts for sentence in part.warnings)),
    )
