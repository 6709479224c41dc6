"""Are there bursts and heavy tails? Fourth-order tests and their calibration (Low, Appendix D and Table 9)."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ... import Array, FitError, UnsuitableData, report_progress, stage
from ...inference import POWER_SUMS, Estimate, average_from_sums, chirality_apart, power_sums
from ...kinematics import axis_warnings
from ...kinematics.moments import (
    Estimator,
    Sectors,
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
from ...models import FittedModel, SectorModel, per_model
from ...quality import without_shaking
from ...result import Findings
from ..tables import CellAverages, ManyTestsOptions, left_out
from .stand_ins import NOMINAL, stand_in_rates
from .twins import TwinCumulants, cumulants_of, p_allowing_for_skew, simulated_twins, twins_per_cell, weighted_cumulants

REHEARSALS = 4  # twins that are also tested as if they were the data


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
    tracks, shaking = without_shaking(model.tracks)
    sectors = gaussian_sectors(tracks, options)
    of_long_cells(sectors)  # refuses too few cells before any fit
    quantities_of_order(symbols_of(sectors), 4)  # refuses too many variables before any fit
    with stage(0, 0.2):
        fits, warnings = fitted_models(model.refit(tracks), sectors)
    axis = axis_warnings({sector.m: sector for sector in sectors})
    sectors = of_long_cells([fit.sector for fit in fits])
    estimator, kept, count = estimator_of(symbols_of(sectors), 4), sectors[0].tracks, twins_per_cell(sectors)
    averages, test = CellAverages(estimator, sectors, options.seed), CalibratedTest(estimator)
    rehearsals = [CalibratedTest(estimator) for _ in range(REHEARSALS)]
    for cells, batch in batches_of(sectors):
        report_progress(0.2 + 0.7 * cells.start / len(kept.cells), "Simulating each cell's twins")
        series, weights = series_of(batch), kept.lengths[cells]
        moments = cell_moments(series)
        scales = estimator.scales(moments)
        normalised = estimator.values(series) / scales
        twins = simulated_twins(estimator, fits, batch, count, (options.seed, int(cells.start)))
        of_twins = cumulants_of(twins)
        test.add(normalised, of_twins, weights)
        averages.add(cells, (normalised - of_twins.mean) * scales, moments)
        for number, rehearsal in enumerate(rehearsals):
            rehearsal.add(twins[number], cumulants_of(np.delete(twins, number, axis=0)), weights)
    signed = zip(estimator.quantities, averages.normalised.value > 0, strict=True)
    patterns = [pattern(estimator.symbols, q, positive) for q, positive in signed]
    tests, drawn = averages.tested(test.p, pattern=patterns, t_paper=test.paper.t, p_paper=test.paper.p)

    report_progress(0.9, "Simulating the stand-ins")
    rates = np.concatenate([fit.rates.real for fit in fits])
    calibration = stand_in_rates(kept.lengths, rates.min(), np.median(rates), np.random.default_rng(options.seed))
    rehearsed = pd.concat(_rehearsed(rehearsals, tests["family"].to_numpy()), ignore_index=True)
    return Findings(
        tables={**chirality_apart(tests), "rehearsal": rehearsed, "calibration": calibration},
        drawings={"cells": drawn},
        units=tracks.units,
        warnings=(*left_out(tracks), *shaking, *warnings, *axis),
    )


class CalibratedTest:
    """The paper's t-test and the calibrated one, summed over batches of cells."""

    def __init__(self, estimator: Estimator) -> None:
        self._plain, self._centred = np.zeros((2, POWER_SUMS, len(estimator.quantities)))
        self._cumulants = np.zeros((2, len(estimator.quantities)))

    def add(self, normalised: Array, of_twins: TwinCumulants, weights: Array) -> None:
        self._plain += power_sums(normalised, weights)
        self._centred += power_sums(normalised - of_twins.mean, weights)
        self._cumulants += weighted_cumulants(of_twins, weights)

    @property
    def paper(self) -> Estimate:
        return average_from_sums(self._plain)

    @property
    def p(self) -> Array:
        return p_allowing_for_skew(average_from_sums(self._centred), self._cumulants)


def fitted_models(model: FittedModel, sectors: Sectors) -> tuple[list[SectorModel], list[str]]:
    """The model of each sector that has one, and a sentence for whatever is left out."""
    fits, warnings = [], []
    for number, sector in enumerate(sectors):
        report_progress(number / len(sectors), f"Fitting sector {sector.m}")
        try:
            fits.append(model.of(sector))
        except (FitError, UnsuitableData) as error:
            warnings.append(f"Sector {sector.m} is left out, since its tests need a fitted model. {error}")
    if not fits:
        raise UnsuitableData(warnings[0])
    if dropped := [variable.words for fit in fits for variable in fit.dropped]:
        warnings.append(f"Left out as constant or redundant: {', '.join(dropped)}.")
    return fits, warnings


def _rehearsed(rehearsals: list[CalibratedTest], families: Array) -> Iterator[pd.DataFrame]:
    ps = {"true": np.array([test.p for test in rehearsals]), "true_paper": np.array([t.paper.p for t in rehearsals])}
    for family in dict.fromkeys(families):
        own = {name: np.sort(p[:, families == family], axis=None) for name, p in ps.items()}
        tested = np.isfinite(own["true"]).sum()
        shares = {name: np.searchsorted(p, NOMINAL) / max(tested, 1) for name, p in own.items()}
        yield pd.DataFrame({"family": family, "tests": tested, "nominal": NOMINAL, **shares})
