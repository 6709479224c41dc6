"""False-positive rates and power of the trend, third- and fourth-order tests.

`python -m calibration.higher_order [DESIGN ...]` runs the named designs, or `power`; by default all of them.
Cells follow the paper's linear model. Rates are of p alone, after Holm's correction within each family; the
effect-size rule can only lower them.
"""

import sys
from collections import Counter
from dataclasses import replace

import numpy as np
import scipy.signal

from amoeboid.analysis.couplings import FAMILIES
from amoeboid.analysis.couplings.fourth_order.analysis import CalibratedTest, fitted_models
from amoeboid.analysis.couplings.fourth_order.twins import null_of, simulated_twins, twins_per_cell
from amoeboid.analysis.couplings.stationarity import trend_estimators, trend_tests
from amoeboid.analysis.couplings.third_order.analysis import tally_third_order
from amoeboid.analysis.inference import adjust_p
from amoeboid.analysis.kinematics import ModeOptions
from amoeboid.analysis.kinematics.moments import estimator_of, recording_of, second_moments, sectors_to_test, symbols_of
from amoeboid.analysis.models.linear import LangevinFit
from amoeboid.analysis.result import single_threaded_blas
from amoeboid.analysis.simulate import APPENDIX_A
from amoeboid.analysis.simulate.tcells import TCellSimulation, simulate_tcells

T_CELLS = [68, 116, 216, 216, 94, 216, 216, 190, 216, 216]
# name: track lengths, share of missing frames, runs, and how many runs share one fit and one set of twins.
# Fits and twins cost twenty times the rest. Sharing them leaves each run's chance of a false finding nearly as it is.
DESIGNS = {
    "10": (T_CELLS, 0.0, 1000, 25),
    "50": (5 * T_CELLS, 0.0, 1000, 50),
    "4": (4 * [216], 0.0, 300, 30),
    "10-short": (10 * [20], 0.0, 300, 30),
    "100-short": (100 * [14], 0.1, 200, 20),
    "ragged": (np.geomspace(6, 216, 40).astype(int).tolist(), 0.1, 200, 20),
}
POWER_RUNS = 40


def layout(lengths, gaps):
    tracks = simulate_tcells(TCellSimulation(cells=len(lengths), frames=max(lengths), gaps=gaps))
    return sectors_to_test(tracks.take_rows(tracks.frame < np.array(lengths)[tracks.cell_index]), ModeOptions())


def gaussian_cells(template, rng):
    """Cells that differ in their means and amplitudes, which the model fitted for the twins does not."""
    cells, owner, sectors = len(template[0].tracks.cells), template[0].tracks.cell_index, []
    for sector in template:
        means = (sector.m == 0) * 0.1 * rng.standard_normal((cells, len(APPENDIX_A[sector.m].D)))
        (own,) = LangevinFit(model=APPENDIX_A[sector.m], sector=sector, means=means, dropped=()).simulate(rng)
        amplitude = rng.lognormal(0, 0.2, (cells, 1))[owner]
        sectors.append(replace(own, x=own.x * amplitude, w=own.w * amplitude))
    return sectors


def twins_of(sectors, seed):
    estimator, (fits, _) = estimator_of(symbols_of(sectors), 4), fitted_models(sectors)
    return null_of(simulated_twins(estimator, fits, sectors, twins_per_cell(sectors), (seed,)))


def fourth_order_test(sectors, null):
    estimator, recording = estimator_of(symbols_of(sectors), 4), recording_of(sectors)
    test = CalibratedTest(estimator)
    test.add(estimator.values(recording) / estimator.scales(second_moments(recording)), null, sectors[0].tracks.lengths)
    return test


def families_of(sectors, order):
    quantities = estimator_of(symbols_of(sectors), order).quantities
    names = np.array(["chirality" if q.handed else f"family {q.kind.group - 1}" for q in quantities])
    return {name: names == name for name in sorted(set(names))}


def false_positives(lengths, gaps, runs, sharing):
    rng, template, rejected = np.random.default_rng(0), layout(lengths, gaps), Counter()
    third, fourth, trends = families_of(template, 3), families_of(template, 4), trend_estimators(template)
    for run in range(runs):
        sectors = gaussian_cells(template, rng)
        if run % sharing == 0:
            null = twins_of(sectors, run)
        p, test = tally_third_order(sectors, 0).normalised.p, fourth_order_test(sectors, null)
        found = {f"Trend, {FAMILIES[order]}": own for order, (_, own) in trend_tests(sectors, trends, 0).items()}
        found |= {f"Third order, {name}": p[rows] for name, rows in third.items()}
        for label, p in (("Fourth order", test.p), ("Fourth order, paper's test", test.paper.p)):
            found |= {f"{label}, {name}": p[rows] for name, rows in fourth.items()}
        rejected.update({name: int(np.nanmin(p) * np.isfinite(p).sum() <= 0.05) for name, p in found.items()})
    return {name: 100 * count / runs for name, count in rejected.items()}


def with_turning(sectors, factor):
    return [sectors[0], replace(sectors[1], w=sectors[1].w * np.column_stack([factor, 1 + 0 * factor])), sectors[2]]


def power(lengths):
    """The share of runs in which the one planted quantity is found."""
    rng, template, found = np.random.default_rng(1), layout(lengths, 0.0), Counter()
    tracks, symbols, trends = template[0].tracks, symbols_of(template), trend_estimators(template)
    progress = tracks.frame / (tracks.lengths[tracks.cell_index] - 1) - 0.5
    families = {order: families_of(template, order) for order in (3, 4)}

    def passes(p, estimator, name, family=slice(None)):
        names = np.array([q.name for q in estimator.quantities])[family]
        return int(adjust_p(p[family], "holm")[names == name][0] <= 0.05)

    def any_handed(p, order):
        return int(np.nanmin(adjust_p(p[families[order]["chirality"]], "holm")) <= 0.05)

    for run in range(POWER_RUNS):
        sectors = gaussian_cells(template, rng)
        stretch = recording_of(sectors).x[0].real
        p = tally_third_order(with_turning(sectors, np.exp(0.2 * stretch / stretch.std())), 0).normalised.p
        found["Turning grows 20% per s.d. of stretch"] += passes(
            p, estimator_of(symbols, 3), "xuu(s20,th,th*)", families[3]["family 1"]
        )
        speed = np.nanstd(recording_of(sectors).u[2].real)
        changing = [replace(sectors[0], w=sectors[0].w - speed * progress[:, None]), *sectors[1:]]
        tested = trend_tests(with_turning(changing, np.sqrt(1 + 0.7 * progress)), trends, 0)
        found["Forward velocity falls by 1 s.d."] += passes(tested[1][1], trends[1], "u(v0)")
        found["Variance of turning rises by 70%"] += passes(tested[2][1], trends[2], "uu(th,th*)")
        mood = scipy.signal.lfilter([0.6], [1, -0.8], rng.standard_normal(len(progress)))
        bursting = with_turning(sectors, np.exp(0.35 * mood))
        if run % 20 == 0:
            null = twins_of(bursting, run)
        found["Turning comes in bursts (excess kurtosis 1.3)"] += passes(
            fourth_order_test(bursting, null).p,
            estimator_of(symbols, 4),
            "uuuu(th,th,th*,th*)",
            families[4]["family 3"],
        )
        score = stretch / stretch.std()
        p = tally_third_order(with_turning(sectors, np.exp(0.3j * score)), 0).normalised.p
        found["Turns veer by 0.3 rad per s.d. of stretch"] += any_handed(p, 3)
        veering = with_turning(sectors, np.exp(0.3j * (score**2 - 1)))
        if run % 20 == 0:
            veering_null = twins_of(veering, run)
        found["The same, per unit of its square"] += any_handed(fourth_order_test(veering, veering_null).p, 4)
    return {name: 100 * count / POWER_RUNS for name, count in found.items()}


def show(title, columns):
    print(f"\n| {title} |", " | ".join(columns), "|\n|---|" + "---|" * len(columns))
    for name in next(iter(columns.values())):
        print(f"| {name} |", " | ".join(f"{column[name]:.1f}" for column in columns.values()), "|", flush=True)


def main(names):
    if designs := [name for name in names if name != "power"]:
        show("False findings, % of runs", {name: false_positives(*DESIGNS[name]) for name in designs})
    if "power" in names:
        show("Found, % of runs", {name: power(DESIGNS[name][0]) for name in ("10", "50")})


if __name__ == "__main__":
    with single_threaded_blas():
        main(sys.argv[1:] or [*DESIGNS, "power"])
