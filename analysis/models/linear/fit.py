"""A fitted Langevin model, and the preparation of a sector that both estimators share."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ... import Array, Tracks, UnsuitableData
from ...kinematics import Sector, Variable
from ...numerics import cell_means, row_blocks
from ..fitted import SectorModel
from ..spread import matters
from .process import LinearLangevin

MOST_VARIABLES = 10
# Steps this much smaller than the values are rounding errors.
CONSTANT = 1e-9
# A variable is redundant if earlier ones leave less than this share of its steps' variance unexplained.
COLLINEAR = 1e-5


class Misfit(NamedTuple):
    """The measured spread over the fitted one, where they differ most beyond chance; else 1."""

    factor: float = 1.0
    lag: int = 0
    variable: str = ""

    @property
    def size(self) -> float:
        return max(self.factor, 1 / self.factor)

    @property
    def objection(self) -> str:
        return (
            f"Summed over {self.lag:,} frames, the memory of {self.variable} is {abs(self.factor - 1):.0%} "
            f"{'longer' if self.factor > 1 else 'shorter'} than the fitted model's. Report the measured covariance."
        ) * bool(matters(self.factor))


@dataclass(frozen=True, kw_only=True, eq=False)
class LangevinFit(SectorModel):
    """`process` describes deviations from `means` (cells, k), each cell's mean of x and w, which are 0 unless m = 0."""

    process: LinearLangevin
    means: Array
    misfit: Misfit = Misfit()
    upper_limit: float = 0.0  # that the longest time must at least be given, for signs of a slow part

    @property
    def objection(self) -> str:
        return self.misfit.objection

    @property
    def rates(self) -> Array:
        return self.process.rates

    @property
    def long_time_diffusivity(self) -> Array:
        return self.process.long_time_diffusivity

    def covariance(self, lags: ArrayLike) -> Array:
        return self.process.covariance(lags)

    def draw(self, rng: np.random.Generator, replicates: int, like: Tracks | None) -> tuple[Array, Array]:
        tracks = like or self.sector.tracks
        x, w = self.process.simulate(tracks.frame, tracks.starts, rng, replicates)
        if like is None:
            of_x, of_w = np.hsplit(self.means[tracks.cell_index], [self.process.positions])
            x, w = x + of_x, w + of_w
        return x, w


@dataclass(frozen=True, kw_only=True, eq=False)
class Deviations:
    """What an estimator works on: x and w less `means`, and the root mean square step of each variable."""

    x: Array
    w: Array
    scale: Array
    sector: Sector
    means: Array
    dropped: tuple[Variable, ...]


def deviations_of(sector: Sector) -> Deviations:
    """Remove each cell's means (m = 0 only), and variables that tell nothing new. Raises `UnsuitableData`."""
    tracks, p, variables = sector.tracks, len(sector.positions), sector.variables
    if len(variables) > MOST_VARIABLES:
        raise UnsuitableData(
            f"Sector {sector.m} has {len(variables)} variables, and a model can have at most {MOST_VARIABLES}. "
            "Choose fewer measurements."
        )
    x, w = sector.x, sector.w
    size = _root_mean_square(x, w)
    means = np.zeros((len(tracks.cells), len(variables)))
    if sector.m == 0:
        means = np.nan_to_num(cell_means(np.hstack([x, w]), tracks.starts))
        x, w = x - means[tracks.cell_index, :p], w - means[tracks.cell_index, p:]
    steps = tracks.increments(x), w
    scale = _root_mean_square(*steps)
    kept: list[int] = []
    for column in np.flatnonzero(scale > CONSTANT * size).tolist():
        if _unexplained(steps, [*kept, column], scale) > COLLINEAR:
            kept.append(column)
    if not kept:
        raise UnsuitableData(f"Nothing in sector {sector.m} changes between consecutive frames, so it has no dynamics.")
    dropped = tuple(variable for i, variable in enumerate(variables) if i not in kept)
    sector, centred = without(sector, dropped), without(replace(sector, x=x, w=w), dropped)
    return Deviations(x=centred.x, w=centred.w, scale=scale[kept], sector=sector, means=means[:, kept], dropped=dropped)


def without(sector: Sector, unwanted: Collection[Variable]) -> Sector:
    if not unwanted:
        return sector
    positions, velocities = (
        tuple(variable for variable in own if variable not in unwanted) for own in (sector.positions, sector.velocities)
    )
    x = sector.x[:, [sector.positions.index(variable) for variable in positions]]
    w = sector.w[:, [sector.velocities.index(variable) for variable in velocities]]
    return replace(sector, positions=positions, velocities=velocities, x=x, w=w)


def _root_mean_square(*parts: Array) -> Array:
    """Of each of their columns."""
    sums = [(np.nansum(np.abs(own) ** 2, axis=0), np.isfinite(own).sum(axis=0)) for _, own in row_blocks(*parts)]
    squares, counts = np.sum(sums, axis=0)
    return np.sqrt(squares / np.maximum(counts, 1))


def _unexplained(steps: tuple[Array, Array], columns: list[int], scale: Array) -> float:
    """The mean square of the last of these columns that the others, with real coefficients, do not explain."""
    moments, count = np.zeros((len(columns), len(columns))), 0
    for _, block in row_blocks(*steps):
        scaled = block[:, columns] / scale[columns]
        complete = scaled[np.isfinite(scaled).all(axis=1)]
        moments, count = moments + (complete.T @ complete.conj()).real, count + len(complete)
    if count <= 2 * len(columns):
        return 1.0
    moments /= count
    return moments[-1, -1] - moments[-1, :-1] @ np.linalg.pinv(moments[:-1, :-1]) @ moments[:-1, -1]
