"""Do cells behave alike at the start and at the end of their tracks? Trend tests (Low, sections 2 and 5)."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np
import pandas as pd

from .. import Array, Tracks, UnsuitableData, report_progress
from ..inference import Replication, RunningAverage, alpha_shares, confirmed_p, ragged_average
from ..kinematics import Sector
from ..kinematics.moments import (
    Estimator,
    Sectors,
    about_common_mean,
    batches_of,
    cell_moments,
    quantities_of_order,
    sectors_to_test,
    series_of,
    symbols_of,
    trend_reading,
)
from ..numerics import about_cell_means, cell_means
from ..quality import diagnose, repaired
from ..result import Findings, per_condition
from .tables import CellAverages, ManyTestsOptions, Tested, joined, left_out

ORDERS = (1, 2, 3)
LOWER_ORDERS_SHARE = 0.8  # of α: third order has most of the tests, and the trends that are hardest to read
PARTS = 6  # of a track, for its time course


@dataclass(frozen=True, kw_only=True)
class StationarityOptions(ManyTestsOptions):
    uses: ClassVar[tuple[str, ...]] = ("sectors", "alpha", "correction", "seed")
    tested: ClassVar[tuple[str, ...]] = ("change",)


@per_condition
def stationarity(tracks: Tracks, options: StationarityOptions) -> Findings:
    """Test each mean, and each second- and third-order quantity, for a linear trend that the cells share.

    Time runs from the start of each track. p alone decides. Tracks with fewer than five steps are left out.

    Returns
    -------
    Result
        ``tests``: a row per quantity, all in one family. `value` is the change from the start of a track to
        its end, `estimate` the same over the cell's own scale, and `effect_size` the same over the quantity's
        reference: a standard deviation for a mean, and the variance itself for a variance.
        ``course``: by `part` of the track (0 to 1), each variable's mean and the size of its steps, both relative
        to the cell's whole track.
    """
    sectors = sectors_to_test(measured := settled(tracks), options)
    replication = diagnose(tracks).replication_of(sectors[0].tracks)
    tests, cells = joined(trend_tests(sectors, replication, options.seed))
    return Findings(
        tables={"tests": tests, "course": _course(sectors, replication)},
        drawings={"cells": cells},
        units=tracks.units,
        warnings=left_out(measured) + replication.warnings,
    )


def settled(tracks: Tracks) -> Tracks:
    """The `repaired` tracks. Smoothed ones lose their ends, where a filter makes a trend of its own."""
    reach, measured = diagnose(tracks).reach * (tracks.level == "tracks"), repaired(tracks)
    inner = (measured.age >= reach) & (measured.spans[measured.cell_index] - measured.age >= reach)
    if not inner.any():
        raise UnsuitableData(f"These tracks were smoothed, and none is longer than the {2 * reach} frames at its ends.")
    return measured if inner.all() else measured.take_rows(inner)


def trend_tests(sectors: Sectors, replication: Replication, seed: int) -> Iterator[Tested]:
    """By order, the trends of the quantities that a mirror leaves as they are.

    In a Gaussian process, a trend of odd order is symmetric about zero, and so is that of a variance, since one
    variable looks the same run backwards. Between two variables, a cell's own mean and scale bias a short track's
    trend. Such a trend must therefore also show without them, and the larger p is kept.
    """
    tracks, symbols, by_order = sectors[0].tracks, symbols_of(sectors), {}
    for order in ORDERS:
        if quantities := [q for q in quantities_of_order(symbols, order) if not q.handed]:
            by_order[order] = CellAverages(Estimator(symbols, quantities), sectors, replication, seed)
    pairs = by_order[2].estimator
    plain = RunningAverage((len(pairs.quantities),), replication)
    for cells, batch in batches_of([about_common_mean(sector) for sector in sectors]):
        report_progress(cells.start / len(tracks.cells), "Testing for trends")
        series, time = series_of(batch), batch[0].tracks.age
        moments = cell_moments(series)
        for order, averages in by_order.items():
            own = series if order < 3 else series_of([_level(sector, time) for sector in batch])
            averages.add(cells, averages.estimator.trends(own, time), moments)
        plain.add(pairs.trends(series_of(batch, own_means=False), time), tracks.lengths[cells], cells)
    shares = dict(zip(by_order, alpha_shares(np.array(list(by_order)) < 3, LOWER_ORDERS_SHARE), strict=True))
    for order, averages in by_order.items():
        p = averages.normalised.p
        if order == 2:
            first, second = pairs.factors.T // 2
            p = np.where(first == second, p, confirmed_p(averages.normalised, plain.average))
        share = shares[order]
        labels = {"family": "trends", "alpha_share": share, "order": order, "secondary": order == 3}
        yield averages.tested(p, read=trend_reading, size_decides=False, **labels)


def _level(sector: Sector, time: Array) -> Sector:
    """Less each cell's own trend of the mean, which would pass for a trend of every third moment."""

    def level(values: Array) -> Array:
        starts = sector.tracks.starts
        deviations, times = about_cell_means(values, starts), about_cell_means(time[:, None] + 0 * values, starts)
        spread = cell_means(times**2, starts)
        slopes = cell_means(deviations * times, starts) / np.where(spread > 0, spread, np.inf)
        return deviations - slopes[sector.tracks.cell_index] * times

    return replace(sector, x=level(sector.x), w=level(sector.w)) if sector.m == 0 else sector


def _course(sectors: Sectors, replication: Replication) -> pd.DataFrame:
    tracks, tables = sectors[0].tracks, []
    time, cell = tracks.age, tracks.cell_index
    part = cell * PARTS + np.minimum(time * PARTS // tracks.spans[cell], PARTS - 1)

    def add(m: int, kind: str, words: str, values: Array, squares: Array, power: float) -> None:
        whole = cell_means(squares, tracks.starts)[:, None]
        sums, counts = (
            np.bincount(part, own, whole.size * PARTS) for own in (np.nan_to_num(values), ~np.isnan(values))
        )
        means = (sums / np.where(counts > 0, counts, np.nan)).reshape(-1, PARTS)
        average = ragged_average(means / np.where(whole > 0, whole, np.nan) ** power, tracks.lengths, replication)
        quantity = f"mean {words}" if kind == "mean" else f"variance of {words}"
        labels = {"m": m, "quantity": quantity, "kind": kind, "variable": words}
        tables.append(pd.DataFrame({**labels, "part": (np.arange(PARTS) + 0.5) / PARTS, **average.columns("value")}))

    for sector in sectors:
        series = series_of([sector])
        for symbol, values, squares in zip(series.symbols, series.x, np.abs(series.u) ** 2, strict=True):
            if sector.m == 0:
                add(0, "mean", symbol.variable.words, values, values**2, 0.5)
            add(sector.m, "variance", symbol.variable.words + " rate" * symbol.is_position, squares, squares, 1)
    return pd.concat(tables, ignore_index=True)
