"""Tests of one sector's second-order quantities against zero, with the cell as the independent unit."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from ...data import Array
from ...inference import ALIKE, Estimate, ragged_average
from ...kinematics import Sector
from ...kinematics.moments import Pair, Series, cell_scales, cell_values, error_free_term, quantities_of, series_of
from ...numerics import about_group_means, cell_counts, cell_means

# Time averages are biased by about 1/N, while their error over n cells falls as 1/√(nN). The paper's test is
# therefore used on its own only for designs like the paper's: beyond them it is measurably too eager.
FEW_CELLS = 10
LONG_TRACK = 150  # steps, on average
CROWD = 5  # cells that a frame needs for their mean to stand for what they share
SHARED = 0.1  # the part of a variance that a few cells must share before it distorts their test
# A cell's step size counts fully towards its own scale only once it has many more steps than this.
SHRINKAGE = 20


@dataclass(frozen=True, kw_only=True, eq=False)
class Couplings:
    """Real parts of `quantities`, followed along the last axis by their imaginary parts in a complex sector."""

    quantities: list[Pair]
    values: Array  # (cells, parts), as measured
    scaled: Array  # the same, over each cell's own scale
    normalised: Estimate  # the average of `scaled`
    p: Array
    shared_error: Array  # how much of each mean over cells may be measurement error common to both variables


def measure_couplings(sector: Sector) -> Couplings:
    """Low's weighted t-test of each cell's normalised value; unless tracks are few and long, with checks.

    Dividing by a cell's own variances, and removing its own mean, both bias a short track's value. Many tracks turn
    that bias into significance. So the quantity must then also differ from zero, in the same direction, when neither
    is done, and when what the cells of a frame share is removed. The largest p is kept: it is valid if any test is.
    """
    quantities, weights = quantities_of(sector), sector.tracks.lengths
    series = series_of(sector)
    values = cell_values(series, quantities)
    scaled = _parts(values, cell_scales(values, quantities))
    normalised = ragged_average(scaled, weights)
    steps = cell_counts(series.u, series.starts).min(axis=1)
    crowds = crowds_of(sector)
    p = normalised.p
    if not _few_long_and_alike(steps[steps > 0]) or (crowds is not None and shared_part(series, crowds) > SHARED):
        checks = [normalised, ragged_average(_parts(*_pooled(sector, series, quantities, steps, crowds)), weights)]
        if crowds is not None:
            own = cell_values(less_shared(series, crowds), quantities)
            checks.append(ragged_average(_parts(own, cell_scales(own, quantities)), weights))
        agree = np.all([check.value * normalised.value > 0 for check in checks], axis=0)
        p = np.max([np.where(agree, 0, 1), *(check.p for check in checks)], axis=0)
    error = _shared_error(series, quantities, values, weights)
    return Couplings(
        quantities=quantities, values=_parts(values, 1.0), scaled=scaled, normalised=normalised, p=p, shared_error=error
    )


def _shared_error(series: Series, quantities: list[Pair], values: Array, weights: Array) -> Array:
    """One faulty outline moves shape, axis and centroid together, which adds to the covariances of increments.

    The part of such a covariance that its error-free counterpart does not bear out is put down to error.
    """
    error_free = values.copy()
    for k, q in enumerate(quantities):
        if q.kind == "uu":
            error_free[:, k] = cell_means(error_free_term(series, q.i, q.j), series.starts)
    measured, confirmed = (ragged_average(_parts(own, 1.0), weights).value for own in (values, error_free))
    return measured - np.clip(confirmed, np.minimum(measured, 0), np.maximum(measured, 0))


def _parts(values: Array, scales: Array | float) -> Array:
    return np.hstack([values.real / scales, values.imag / scales]) if np.iscomplexobj(values) else values / scales


def _few_long_and_alike(steps: Array) -> bool:
    cells, total = len(steps), float(steps.sum())
    alike = cells * np.square(steps, dtype=float).sum() <= ALIKE * total**2
    return cells <= FEW_CELLS and total >= LONG_TRACK * cells and alike


def _pooled(
    sector: Sector, series: Series, quantities: list[Pair], steps: Array, crowds: Array | None
) -> tuple[Array, Array]:
    """Cell values about the mean of all cells, and scales that even out the cells without following their noise."""
    squares = cell_values(series, [q for q in quantities if q.kind == "uu" and q.i == q.j]).real
    steps = np.where(np.isnan(squares), 0, steps[:, None])
    squares = np.nan_to_num(squares) * steps
    typical = squares.sum(axis=0) / np.maximum(steps.sum(axis=0), 1)
    size = np.sqrt(np.where(typical > 0, (squares + SHRINKAGE * typical) / (steps + SHRINKAGE), np.nan))
    if sector.m == 0:
        x, w = (about_group_means(values, series.starts, np.zeros(len(steps), int)) for values in (sector.x, sector.w))
        series = series_of(replace(sector, x=x, w=w), own_means=False)
    if crowds is not None:
        series = less_shared(series, crowds)
    return cell_values(series, quantities), np.column_stack([size[:, q.i] * size[:, q.j] for q in quantities])


def crowds_of(sector: Sector) -> Array | None:
    """A number for each row's frame and movie, or None if no crowd can share anything.

    A change of focus or light would otherwise count once per cell. It has no side, so it acts on m = 0 only.
    """
    tracks = sector.tracks
    movie = tracks.movie_index
    if sector.m != 0 or np.bincount(movie).max() < CROWD or not tracks.provenance.shared_clock:
        return None
    frame = pd.factorize(tracks.frame)[0]
    return pd.factorize(movie[tracks.cell_index] * (frame.max() + 1) + frame)[0]


def _crowd_means(values: Array, crowds: Array) -> tuple[Array, Array]:
    """For each row, its crowd's mean and the weight of one cell in it; both are zero in a frame with too few."""
    cells = np.bincount(crowds, ~np.isnan(values))
    weight = np.where(cells >= CROWD, 1 / np.maximum(cells, 1), 0)
    return (np.bincount(crowds, np.nan_to_num(values)) * weight)[crowds], weight[crowds]


def less_shared(series: Series, crowds: Array) -> Series:
    x, u = series.x.copy("F"), series.u.copy("F")
    for values in (*x.T, *u.T):
        values -= _crowd_means(values, crowds)[0]
    return replace(series, x=x, u=u)


def shared_part(series: Series, crowds: Array) -> float:
    """The largest part of any variable's variance that its crowds' means hold, beyond chance."""
    parts = [0.0]
    for values in (*series.x.T, *series.u.T):
        means, weight = _crowd_means(values, crowds)
        if (total := np.nansum(values**2)) > 0:
            parts.append(np.nansum(means**2 - weight * values**2) / total)
    return max(parts)
