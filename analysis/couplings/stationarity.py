"""Do cells behave alike at the start and at the end of their tracks? Trend tests (Low, sections 2 and 5)."""

from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np
import pandas as pd

from ..data import Array, Tracks
from ..inference import POWER_SUMS, average_from_sums, confirmed_p, power_sums, ragged_average
from ..kinematics import Sector
from ..kinematics.moments import (
    Estimator,
    Sectors,
    batches_of,
    quantities_of_order,
    recording_of,
    second_moments,
    sectors_to_test,
    series_of,
    symbols_of,
)
from ..numerics import about_cell_means, about_group_means, cell_means
from ..progress import report_progress
from ..quality import without_shaking
from ..result import Findings, per_condition
from .readings import trend_reading
from .tables import ManyTestsOptions, Tally

FAMILIES = {1: "means", 2: "second order", 3: "third order"}
PARTS = 6  # of a track, for its time course


@dataclass(frozen=True, kw_only=True)
class StationarityOptions(ManyTestsOptions):
    uses: ClassVar[tuple[str, ...]] = ("sectors", "alpha", "correction", "seed")


@per_condition
def stationarity(tracks: Tracks, options: StationarityOptions) -> Findings:
    """Test each mean, and each second- and third-order quantity, for a linear trend that the cells share.

    Time runs from the start of each track. p alone decides. Tracks with fewer than five steps are left out.

    Returns
    -------
    Result
        ``tests``: a row per quantity, and a family per `order`. `value` is the change from the start of a track to
        its end, `estimate` the same over the cell's own scale, and `effect_size` the same over the quantity's
        reference: a standard deviation for a mean, and the variance itself for a variance.
        ``course``: by `part` of the track (0 to 1), each variable's mean and the size of its steps, both relative
        to the cell's whole track.
    """
    tracks, shaking = without_shaking(tracks)
    sectors = sectors_to_test(tracks, options)
    tested = trend_tests(sectors, trend_estimators(sectors), options.seed)
    tables, effects = [], []
    for order, (tally, p) in tested.items():
        table, own = tally.tests(p, trend_reading)
        tables.append(table.assign(family=FAMILIES[order], order=order))
        effects.append(own)
    found = tested[2][0].findings(tracks, pd.concat(tables, ignore_index=True), np.hstack(effects), "effect_size")
    return replace(
        found, tables={"tests": found.tables["tests"], "course": _course(sectors)}, warnings=found.warnings + shaking
    )


def trend_estimators(sectors: Sectors) -> dict[int, Estimator]:
    """By order, for the quantities that a mirror leaves as they are."""
    symbols = symbols_of(sectors)
    by_order = {order: [q for q in quantities_of_order(symbols, order) if not q.handed] for order in FAMILIES}
    return {order: Estimator(symbols, quantities) for order, quantities in by_order.items() if quantities}


def trend_tests(sectors: Sectors, estimators: dict[int, Estimator], seed: int) -> dict[int, tuple[Tally, Array]]:
    """By order, the cells' trends and their p.

    In a Gaussian process, a trend of odd order is symmetric about zero, and so is that of a variance, since one
    variable looks the same run backwards. Between two variables, a cell's own mean and scale bias a short track's
    trend. Such a trend must therefore also show without them, and the larger p is kept.
    """
    tracks = sectors[0].tracks
    tallies = {order: Tally(estimator, tracks, seed) for order, estimator in estimators.items()}
    plain, everyone = np.zeros((POWER_SUMS, len(estimators[2].quantities))), np.zeros(len(tracks.cells), int)
    centred = [
        replace(s, x=about_group_means(s.x, tracks.starts, everyone), w=about_group_means(s.w, tracks.starts, everyone))
        if s.m == 0
        else s
        for s in sectors
    ]
    for cells, batch in batches_of(centred):
        report_progress(cells.start / len(tracks.cells), "Testing for trends")
        recording, own = recording_of(batch), batch[0].tracks
        matrices, time = second_moments(recording), _time(own)
        for order, estimator in estimators.items():
            trends = estimator.trends(recording if order < 3 else recording_of([_level(s, time) for s in batch]), time)
            tallies[order].add(cells, trends / estimator.scales(matrices), trends, matrices)
        plain += power_sums(estimators[2].trends(recording_of(batch, own_means=False), time), own.lengths)
    tested = {order: (tally, tally.normalised.p) for order, tally in tallies.items()}
    normalised, check, (first, second) = tallies[2].normalised, average_from_sums(plain), estimators[2].factors.T // 2
    checked = confirmed_p(normalised.p, normalised.value, check.p, check.value)
    return tested | {2: (tallies[2], np.where(first == second, normalised.p, checked))}


def _time(tracks: Tracks) -> Array:
    return tracks.age


def _level(sector: Sector, time: Array) -> Sector:
    """Less each cell's own trend of the mean, which would pass for a trend of every third moment."""

    def level(values: Array) -> Array:
        starts = sector.tracks.starts
        deviations, times = about_cell_means(values, starts), about_cell_means(time[:, None] + 0 * values, starts)
        spread = cell_means(times**2, starts)
        slopes = cell_means(deviations * times, starts) / np.where(spread > 0, spread, np.inf)
        return deviations - slopes[sector.tracks.cell_index] * times

    return replace(sector, x=level(sector.x), w=level(sector.w)) if sector.m == 0 else sector


def _course(sectors: Sectors) -> pd.DataFrame:
    tracks, tables = sectors[0].tracks, []
    time, cell = _time(tracks), tracks.cell_index
    part = cell * PARTS + np.minimum(time * PARTS // time[tracks.starts[1:] - 1][cell], PARTS - 1)

    def add(m: int, quantity: str, values: Array, squares: Array, power: float) -> None:
        whole = cell_means(squares, tracks.starts)[:, None]
        sums, counts = (
            np.bincount(part, own, whole.size * PARTS) for own in (np.nan_to_num(values), ~np.isnan(values))
        )
        means = (sums / np.where(counts > 0, counts, np.nan)).reshape(-1, PARTS)
        average = ragged_average(means / np.where(whole > 0, whole, np.nan) ** power, tracks.lengths)
        columns = {"part": (np.arange(PARTS) + 0.5) / PARTS, "value": average.value, "low": average.low}
        tables.append(pd.DataFrame({"m": m, "quantity": quantity, **columns, "high": average.high}))

    for sector in sectors:
        series, positions = series_of(sector), len(sector.positions)
        for k, variable in enumerate(sector.variables):
            if sector.m == 0:
                values = series.x[:, k] if k < positions else series.u[:, k]
                add(0, f"mean {variable.words}", values, values**2, 0.5)
            squares = np.abs(series.u[:, k]) ** 2
            add(sector.m, f"variance of {variable.words}{' rate' * (k < positions)}", squares, squares, 1)
    return pd.concat(tables, ignore_index=True)
