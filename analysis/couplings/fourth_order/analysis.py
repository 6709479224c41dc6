"""Are there bursts and heavy tails? Fourth-order tests and their calibration (Low, Appendix D and Table 9)."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ... import Array, report_progress, stage
from ...inference import Estimate, Replication, RunningAverage, chirality_apart
from ...kinematics import axis_warnings
from ...kinematics.moments import (
    BURSTS,
    Estimator,
    batches_of,
    cell_moments,
    estimator_of,
    gaussian_sectors,
    of_long_cells,
    pattern,
    quantities_of_order,
    series_of,
    symbols_of,
)
from ...models import AT_WALLS, FittedModel, gaussian_null, per_model, sector_models
from ...quality import diagnose
from ...result import Findings
from ..tables import CellAverages, ManyTestsOptions, left_out
from .stand_ins import NOMINAL, stand_in_rates
from .twins import (
    TwinCumulants,
    cumulants_of,
    doubt_of_twins,
    p_allowing_for_skew,
    simulated_twins,
    stream_of,
    twins_per_cell,
    weighted_cumulants,
)

REHEARSALS = 4  # twins that are also tested as if they were the data
UNEVEN = (
    "The size or the noise of the steps changes from frame to frame for all cells alike, as with bleaching or uneven "
    "frame times. That is given to the twins too, so a burst that all cells make at once is not counted."
)


@dataclass(frozen=True, kw_only=True)
class FourthOrderOptions(ManyTestsOptions):
    pass


@per_model
def fourth_order(model: FittedModel, options: FourthOrderOptions) -> Findings:
    """Test every fourth cumulant that symmetry allows against simulations of the fitted linear Gaussian model.

    With a polarity axis, a finding needs an adjusted p of at most `alpha` and an effect above `min_effect`. With
    tracks alone p decides. Tracks with fewer than five steps are left out.

    Returns
    -------
    Result
        ``tests``, in three families, and ``chirality``: the columns of `third_order`, with each cell's value taken
        less the mean of its simulated twins. `t_paper` and `p_paper` are the plain t-test's, which fires on
        Gaussian data. `pattern` names heavy or light tails, bursts and calms.
        ``rehearsal``: the share of the tests on simulated cells (`true` and `true_paper`) below each `nominal` p.
        ``calibration``: the same for the paper's stand-ins, with these track lengths and the fitted rates.
    """
    null, rounded = gaussian_null(model, options.seed)
    sectors = gaussian_sectors(tracks := null.tracks, options)
    of_long_cells(sectors)  # refuses too few cells before any fit
    quantities_of_order(symbols_of(sectors), 4)  # refuses too many variables before any fit
    with stage(0, 0.2):
        fits, warnings = sector_models(null, sectors)
    axis = axis_warnings({sector.m: sector for sector in sectors})
    sectors = of_long_cells([fit.sector for fit in fits])
    estimator, kept, count = estimator_of(symbols_of(sectors), 4), sectors[0].tracks, twins_per_cell(sectors)
    replication, stream = diagnose(model.tracks).replication_of(kept), stream_of(kept)
    handed = np.array([q.handed for q in estimator.quantities])
    # With a polarity axis, the least effect keeps slight errors of the twins from counting.
    uneven = null.filming.uneven if tracks.level == "tracks" else None
    doubt = doubt_of_twins(kept, sum(own.size for own in uneven or ())) * (tracks.level == "tracks")
    averages = CellAverages(estimator, sectors, replication, options.seed)
    test = CalibratedTest(estimator, replication, doubt * ~handed)
    rehearsals = [CalibratedTest(estimator) for _ in range(REHEARSALS)]
    for cells, batch in batches_of(sectors):
        report_progress(0.2 + 0.7 * cells.start / len(kept.cells), "Simulating each cell's twins")
        series, weights = series_of(batch), kept.lengths[cells]
        moments = cell_moments(series)
        scales = estimator.scales(moments)
        normalised = estimator.values(series) / scales
        twins = simulated_twins(estimator, fits, batch, count, (options.seed, stream, int(cells.start)))
        of_twins = cumulants_of(twins, handed)
        test.add(normalised, of_twins, weights, cells)
        averages.add(cells, (normalised - of_twins.mean) * scales, moments)
        for number, rehearsal in enumerate(rehearsals):
            rehearsal.add(twins[number], cumulants_of(np.delete(twins, number, axis=0), handed), weights, cells)
    signed = zip(estimator.quantities, averages.normalised.value > 0, strict=True)
    patterns = [pattern(estimator.symbols, q, positive) for q, positive in signed]
    walled = {fit.sector.m for fit in fits if fit.confined}
    at_walls = [any(estimator.symbols[slot].variable.m in walled for slot in q.slots) for q in estimator.quantities]
    patterns = ["" if own == BURSTS and held else own for own, held in zip(patterns, at_walls, strict=True)]
    warnings += (AT_WALLS,) * bool(walled)
    tests, drawn = averages.tested(test.p, pattern=patterns, t_paper=test.paper.t, p_paper=test.paper.p)

    report_progress(0.9, "Simulating the stand-ins")
    rates = np.concatenate([fit.rates.real for fit in fits])
    calibration = stand_in_rates(kept.lengths, rates.min(), np.median(rates), np.random.default_rng(options.seed))
    rehearsed = pd.concat(_rehearsed(rehearsals, tests["family"].to_numpy()), ignore_index=True)
    return Findings(
        tables={**chirality_apart(tests), "rehearsal": rehearsed, "calibration": calibration},
        drawings={"cells": drawn},
        units=tracks.units,
        warnings=(*left_out(tracks), *rounded, *[UNEVEN] * bool(uneven), *replication.warnings, *warnings, *axis),
    )


class CalibratedTest:
    """The paper's t-test and the calibrated one, summed over batches of cells. See `doubt_of_twins`."""

    def __init__(self, estimator: Estimator, replication: Replication | None = None, doubt: Array | float = 0) -> None:
        self._doubt = doubt
        self._plain, self._centred = (RunningAverage((len(estimator.quantities),), own) for own in (None, replication))
        self._cumulants = np.zeros((2, len(estimator.quantities)))

    def add(self, normalised: Array, of_twins: TwinCumulants, weights: Array, cells: slice) -> None:
        self._plain.add(normalised, weights)
        self._centred.add(normalised - of_twins.mean, weights, cells)
        self._cumulants += weighted_cumulants(of_twins, weights)

    @property
    def paper(self) -> Estimate:
        return self._plain.average

    @property
    def p(self) -> Array:
        average = self._centred.average
        doubted = Estimate.of(average.value, average.error * np.hypot(1, self._doubt), average.n - 1, average.n)
        return np.maximum(p_allowing_for_skew(average, self._cumulants), np.where(self._doubt > 0, doubted.p, 0))


def _rehearsed(rehearsals: list[CalibratedTest], families: Array) -> Iterator[pd.DataFrame]:
    ps = {"true": np.array([test.p for test in rehearsals]), "true_paper": np.array([t.paper.p for t in rehearsals])}
    for family in dict.fromkeys(families):
        own = {name: np.sort(p[:, families == family], axis=None) for name, p in ps.items()}
        tested = np.isfinite(own["true"]).sum()
        shares = {name: np.searchsorted(p, NOMINAL) / max(tested, 1) for name, p in own.items()}
        yield pd.DataFrame({"family": family, "tests": tested, "nominal": NOMINAL, **shares})
