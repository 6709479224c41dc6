"""A fitted Langevin model, and the preparation of a sector that both estimators share."""

from collections.abc import Collection
from dataclasses import dataclass, replace

import numpy as np

from ...data import Array
from ...errors import UnsuitableData
from ...kinematics import Sector, Variable
from ...numerics import cell_means
from .process import LinearLangevin

MOST_VARIABLES = 10
# Steps this much smaller than the values are rounding errors.
CONSTANT = 1e-9
# A variable is redundant if earlier ones leave less than this share of its steps' variance unexplained.
COLLINEAR = 1e-5


@dataclass(frozen=True, kw_only=True, eq=False)
class LangevinFit:
    """A model with the data it describes.

    Attributes
    ----------
    sector : the sector that was fitted, less the `dropped` variables, which were constant or redundant.
    means : (cells, k), each cell's mean of x and w. The model describes deviations from them. Zero unless m = 0.
    """

    model: LinearLangevin
    sector: Sector
    means: Array
    dropped: tuple[Variable, ...]

    def simulate(self, rng: np.random.Generator, replicates: int = 1) -> list[Sector]:
        """Sectors drawn from the model, with the data's cells, means, frames and missing values."""
        sector, p = self.sector, self.model.positions
        x, w = self.model.simulate(sector.tracks.frame, sector.tracks.starts, rng, replicates)
        means = self.means[sector.tracks.cell_index]
        x += np.where(np.isnan(sector.x), np.nan, means[:, :p])
        w += np.where(np.isnan(sector.w), np.nan, means[:, p:])
        return [replace(sector, x=own_x, w=own_w) for own_x, own_w in zip(x, w, strict=True)]


@dataclass(frozen=True, kw_only=True, eq=False)
class Deviations:
    """What an estimator works on: x and w less `means`, and the root mean square step of each variable."""

    x: Array
    w: Array
    scale: Array
    sector: Sector
    means: Array
    dropped: tuple[Variable, ...]

    def fit(self, model: LinearLangevin) -> LangevinFit:
        return LangevinFit(model=model, sector=self.sector, means=self.means, dropped=self.dropped)


def deviations_of(sector: Sector) -> Deviations:
    """Remove each cell's means (m = 0 only), and variables that tell nothing new. Raises `UnsuitableData`."""
    tracks, p, variables = sector.tracks, len(sector.positions), (*sector.positions, *sector.velocities)
    if len(variables) > MOST_VARIABLES:
        raise UnsuitableData(
            f"Sector {sector.m} has {len(variables)} variables, and a model can have at most {MOST_VARIABLES}. "
            "Choose fewer measurements."
        )
    values = np.hstack([sector.x, sector.w])
    size = _root_mean_square(values)
    means = np.zeros((len(tracks.cells), len(variables)))
    if sector.m == 0:
        means = np.nan_to_num(cell_means(values, tracks.starts))
        values -= means[tracks.cell_index]
    steps = np.hstack([tracks.increments(values[:, :p]), values[:, p:]])
    scale = _root_mean_square(steps)
    kept: list[int] = []
    for column in np.flatnonzero(scale > CONSTANT * size).tolist():
        if _unexplained(steps[:, [*kept, column]] / scale[[*kept, column]]) > COLLINEAR:
            kept.append(column)
    if not kept:
        raise UnsuitableData(f"Nothing in sector {sector.m} changes between consecutive frames, so it has no dynamics.")
    dropped = tuple(variable for i, variable in enumerate(variables) if i not in kept)
    sector = without(sector, dropped)
    x, w = np.hsplit(values[:, kept], [len(sector.positions)])
    return Deviations(x=x, w=w, scale=scale[kept], sector=sector, means=means[:, kept], dropped=dropped)


def without(sector: Sector, unwanted: Collection[Variable]) -> Sector:
    if not unwanted:
        return sector
    positions, velocities = (
        tuple(variable for variable in own if variable not in unwanted) for own in (sector.positions, sector.velocities)
    )
    x = sector.x[:, [sector.positions.index(variable) for variable in positions]]
    w = sector.w[:, [sector.velocities.index(variable) for variable in velocities]]
    return replace(sector, positions=positions, velocities=velocities, x=x, w=w)


def _root_mean_square(values: Array) -> Array:
    return np.sqrt(np.nansum(np.abs(values) ** 2, axis=0) / np.maximum(np.isfinite(values).sum(axis=0), 1))


def _unexplained(steps: Array) -> float:
    """The mean square of the last column that the others, with real coefficients, do not explain."""
    complete = steps[np.isfinite(steps).all(axis=1)]
    if len(complete) <= 2 * steps.shape[1]:
        return 1.0
    moments = (complete.T @ complete.conj()).real / len(complete)
    return moments[-1, -1] - moments[-1, :-1] @ np.linalg.pinv(moments[:-1, :-1]) @ moments[:-1, -1]
