"""Each cell's values with Eq. 14, and what the same come to in simulated cells that are all alike."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from .. import Array, Tracks
from ..kinematics import Sector
from ..models import SectorModel
from ..numerics import about_cell_means, cell_means, map_threads
from .design import ComparedCells
from .quantities import SectorQuantities

FRAMES_PER_SIMULATION = 250  # longer tracks are simulated fewer times
FEWEST_SIMULATIONS = 40  # of a class
SIMULATIONS_PER_CELL = 4  # at least


class CellMeasures(NamedTuple):
    """A row per cell. The first two have a column per quantity, the last two one per variable."""

    values: Array
    within: Array  # Eq. 14 of each quantity with itself: about N times the variance of its value
    memory: Array  # Eq. 14 of each variable with itself
    variances: Array


class ChanceAverages(NamedTuple):
    """Averages over simulated cells, with a row per class. v is N times a value's variance, and B is Eq. 14."""

    simulated: Array  # how many
    mean: Array
    covariance: Array  # (classes, K, K), with v on the diagonal
    within: Array  # (classes, K, K), B
    scaled_within: Array  # B over the square of the cell's own scale
    moments: Array  # (classes, 3, K): the variances of z² = N (value − mean)² / v and of B / v, and their covariance
    memory: Array
    variances: Array
    scaled_memory: Array  # over the cell's own variance


class IdenticalCells(NamedTuple):
    """What chance gives for a sector's quantities: by the model behind `p`, and by the one behind `p_paper`."""

    quantities: SectorQuantities
    design: ComparedCells
    chance: ChanceAverages
    paper_chance: ChanceAverages
    paper_model: SectorModel

    @property
    def simulation_error(self) -> float:
        """The factor by which a finite number of simulations raises the variance of a mean over cells."""
        return 1 + float((np.bincount(self.design.classes) / self.chance.simulated)[self.design.classes].mean())


def windowed(terms: Array, tracks: Tracks, windows: Array, centre: bool = True) -> tuple[Array, Array, Array]:
    """Cell means (cells, K) and two arrays (K, rows), whose product summed over a cell is Eq. 14. Consumes `terms`."""
    from .kernel import window_sums

    terms = np.ascontiguousarray(terms)
    means, near = np.empty((len(windows), len(terms))), np.empty_like(terms)
    window_sums(terms, tracks.frame.astype(np.int64), tracks.starts.astype(np.int64), windows, centre, means, near)
    return means, terms, near


def of_exponential(rate: float, frames: int, window: int) -> tuple[float, float]:
    """The expected variance and Eq. 14, about a track's own mean, if the autocovariance is e^(−rate · lag)."""
    time = np.arange(frames)
    correlation = np.exp(-rate * time)
    with_mean = (np.cumsum(correlation) + np.cumsum(correlation)[::-1] - 1) / frames
    neighbours = np.minimum(time, window - 1) + np.minimum(time[::-1], window - 1) + 1
    near = 2 * (frames - time[:window]) @ correlation[:window] - frames
    return 1 - with_mean.mean(), (near - neighbours @ (2 * with_mean - with_mean.mean())) / frames


def observe(by_sector: Sequence[SectorQuantities], design: ComparedCells) -> tuple[list[CellMeasures], Array]:
    """Each sector's cells, and Eq. 14 between any two quantities: over each cell's scales, averaged with weights N."""
    found, crossed = [], 0.0
    for members, batch in design.batches([own.sector for own in by_sector], np.arange(len(design.cells))):
        measured = (_measure(own, sector, design, members) for own, sector in zip(by_sector, batch, strict=True))
        cells, deviations, near = zip(*measured, strict=True)
        scales = np.hstack([own.scales(its.values) for own, its in zip(by_sector, cells, strict=True)])
        weights = np.nan_to_num(np.sqrt(design.sizes[members, None]) / scales)[batch[0].tracks.cell_index].T
        crossed += (np.vstack(deviations) * weights) @ (np.vstack(near) * weights).T
        found.append(cells)
    return [_joined(own) for own in zip(*found, strict=True)], np.asarray(crossed) / design.sizes.sum()


def simulate_chance(
    quantities: SectorQuantities, model: SectorModel, design: ComparedCells, simulations: int, seed: int
) -> ChanceAverages:
    """Simulate about `simulations` cells in all, on the frames and gaps of the real ones."""
    per_cell = simulations * min(1, FRAMES_PER_SIMULATION / design.sizes.mean()) / len(design.cells)

    def of_class(number: int) -> ChanceAverages:
        rng = np.random.default_rng([seed, quantities.sector.m, len(quantities.labels), number])
        own = np.flatnonzero(design.classes == number)
        count = max(FEWEST_SIMULATIONS, round(len(own) * max(per_cell, SIMULATIONS_PER_CELL)))
        members = np.resize(rng.permutation(own), count)
        found, crossed = [], 0.0
        for some, (sector,) in design.batches([quantities.sector], members):
            cells, deviations, near = _measure(quantities, model.simulate(rng, like=sector)[0], design, some)
            crossed += deviations @ near.T
            found.append(cells)
        return _summarise(quantities, _joined(found), np.asarray(crossed) / count, design.sizes[members])

    return ChanceAverages(*map(np.array, zip(*map_threads(of_class, range(design.classes.max() + 1)), strict=True)))


def _measure(
    quantities: SectorQuantities, sector: Sector, design: ComparedCells, members: Array
) -> tuple[CellMeasures, Array, Array]:
    tracks, first = sector.tracks, sector.tracks.starts[:-1]
    values, deviations, near = windowed(quantities.terms(sector), tracks, design.windows(members))
    variables = np.hstack([sector.x, sector.w])
    if sector.m == 0:
        variables = about_cell_means(variables, tracks.starts)
    variances = cell_means(np.abs(variables) ** 2, tracks.starts)
    parts = [variables.real, (variables * -1j).real] if sector.is_complex else [variables]
    memory = np.zeros(variances.shape)
    for part in parts:
        _, own, around = windowed(part.T.copy(), tracks, design.memory_windows(members), centre=False)
        memory += np.add.reduceat(own * around, first, axis=1).T
    within = np.add.reduceat(deviations * near, first, axis=1).T
    return CellMeasures(values, within, memory, variances), deviations, near


def _joined(parts: Sequence[CellMeasures]) -> CellMeasures:
    return CellMeasures(*map(np.concatenate, zip(*parts, strict=True)))


def _summarise(quantities: SectorQuantities, cells: CellMeasures, within: Array, sizes: Array) -> ChanceAverages:
    family, mean = quantities.labels["family"].to_numpy(), cells.values.mean(axis=0)
    related = family[:, None] == family  # symmetry makes the rest zero
    deviations = (cells.values - mean) * np.sqrt(sizes[:, None])
    covariance = deviations.T @ deviations / (len(sizes) - 1)
    z, b = (values / covariance.diagonal() for values in (deviations**2, cells.within))
    return ChanceAverages(
        simulated=np.array(len(sizes)),
        mean=mean,
        covariance=covariance * related,
        within=within * related,
        scaled_within=(cells.within / quantities.scales(cells.values) ** 2).mean(axis=0),
        moments=np.array([z.var(axis=0), b.var(axis=0), (z * (b - b.mean(axis=0))).mean(axis=0)]),
        memory=cells.memory.mean(axis=0),
        variances=cells.variances.mean(axis=0),
        scaled_memory=(cells.memory / cells.variances).mean(axis=0),
    )
