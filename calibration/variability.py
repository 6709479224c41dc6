"""False-positive rates and power of `variability`: `python -m calibration.variability [PART[:CELLS] ...]`.

Each figure is the percentage of runs with an adjusted p of at most 5% in a family, before the effect-size rule.
The paper's p is in brackets.
"""

import sys
from collections import defaultdict
from dataclasses import replace

import numpy as np
import scipy.signal

from amoeboid.analysis.inference import adjust_p
from amoeboid.analysis.kinematics import sectors_of
from amoeboid.analysis.result import single_threaded_blas
from amoeboid.analysis.simulate import APPENDIX_A
from amoeboid.analysis.simulate.persistent import PersistentSimulation, simulate_persistent
from amoeboid.analysis.simulate.tcells import TCellSimulation, simulate_tcells
from amoeboid.analysis.variability.blocks import langevin_null, sector_block
from amoeboid.analysis.variability.chance import simulate_chance
from amoeboid.analysis.variability.design import design_of
from amoeboid.analysis.variability.study import Fitted, fit_block, study

LENGTHS = (68, 116, 216, 216, 94, 216, 216, 190, 216, 216)  # the paper's
CELLS = (10, 50)


def show(title, runs, run):
    """`run(rng)` gives tables of tests."""
    found = defaultdict(list)
    for seed in range(runs):
        for table in run(np.random.default_rng([seed, *title.encode()])):
            p = table[["p", "p_paper"]].to_numpy()
            for family, rows in table.groupby("family", sort=False).indices.items():
                found[family].append([(adjust_p(own, "holm") <= 0.05).any() for own in p[rows].T])
    rates = {family: 100 * np.mean(hits, axis=0) for family, hits in found.items()}
    print(f"{title}, {runs} runs:", "; ".join(f"{f} {a:.1f} ({b:.1f})" for f, (a, b) in rates.items()), flush=True)


def true_models(cells, sectors=(0, 1, 2)):
    tracks = simulate_tcells(TCellSimulation(cells=cells))
    tracks = tracks.take_rows(tracks.frame < np.resize(LENGTHS, cells)[tracks.cell_index])
    own = sectors_of(tracks)
    design, fits = design_of(tracks, own.values()), []
    for m in sectors:
        block = sector_block(own[m])
        null = langevin_null(block, APPENDIX_A[m])
        fits.append(Fitted(block=block, null=null, chance=simulate_chance(block, null, design, 2000, (0, m))))
    return fits, design


def drawn(fits, rng, amplitudes=0.0, means=0.0):
    """Fresh data. Cells differ by `amplitudes` in ln amplitude, and by `means` standard deviations in mean s20."""
    for fitted in fits:
        sector = fitted.null.draw(fitted.block.sector, rng)
        factor, shift = rng.standard_normal((2, len(sector.tracks.cells), 1))[:, sector.tracks.cell_index]
        x, w = sector.x * np.exp(amplitudes * factor), sector.w * np.exp(amplitudes * factor)
        if sector.m == 0:
            x[:, :1] += means * fitted.null.scales[0] * shift
        yield replace(fitted, block=replace(fitted.block, sector=replace(sector, x=x, w=w)))


def families(fits, design):
    found = study(list(fits), design)
    return found.tests, found.temporal, found.memory


def known_model(cells):
    """The simulated cells come once from the true model. All that the data give, Eq. 14 included, is redone."""
    fits, design = true_models(cells)
    show(f"{cells} identical cells, true model", 1000, lambda rng: families(drawn(fits, rng), design))
    show(f"{cells} unequal cells, true model", 100, lambda rng: families(drawn(fits, rng, 0.3, 1.3), design))


def refitted_model(cells):
    """Every run fits its own models by likelihood, and simulates 200 cells from them."""
    fits, design = true_models(cells)

    def run(rng):
        seed = rng.integers(2**32)
        return families((fit_block(own.block.sector, design, 200, seed) for own in drawn(fits, rng)), design)

    show(f"{cells} identical cells, refitted", 50, run)


def pairs(cells):
    """The edge of the null: one factor, the amplitude, moves all 11 quantities of sector 2."""
    fits, design = true_models(cells, (2,))
    show(f"{cells} cells, one factor", 1000, lambda rng: [study(list(drawn(fits, rng, 0.3)), design).pairs()])

    def two_factors(rng):
        (fitted,) = drawn(fits, rng)
        sector = fitted.block.sector
        x = sector.x * rng.lognormal(0, 0.3, (cells, 2))[sector.tracks.cell_index]
        return [study([replace(fitted, block=replace(fitted.block, sector=replace(sector, x=x)))], design).pairs()]

    show(f"{cells} cells, two factors", 100, two_factors)


def tracks_alone(cells):
    """Every run fits its own walk, and simulates 400 cells from it."""

    def run(rng, stops=0, turning=0.0, **changes):
        seed = int(rng.integers(2**32))
        walk = PersistentSimulation(cells=cells, frames=100, gaps=0.03, ragged=True, seed=seed, **changes)
        tracks = simulate_persistent(walk)
        if stops:  # each cell switches between two speeds, four times apart, and forgets its state in `stops` frames
            state = (
                np.cumsum(rng.random(len(tracks.frame)) < 1 / (2 * stops))
                + rng.integers(2, size=cells)[tracks.cell_index]
            )
            steps = np.nan_to_num(tracks.increments(tracks.position)) * np.where(state % 2, 1, 0.25)[:, None]
            tracks = replace(tracks, position=np.cumsum(steps, axis=0) - steps)
        if turning:  # each cell turns at a rate of its own, in radians a frame
            angle = rng.normal(0, turning, cells)[tracks.cell_index] * tracks.frame
            steps = np.diff(tracks.position @ [1, 1j], prepend=0) * np.exp(1j * angle)
            tracks = replace(tracks, position=steps.cumsum().view(float).reshape(-1, 2))
        sector = sectors_of(tracks)[1]
        design = design_of(tracks, [sector])
        return families([fit_block(sector, design, 400, seed)], design)

    show(f"{cells} identical walks", 1000, run)
    show(f"{cells} identical stop-and-go walks", 500, lambda rng: run(rng, stops=5))
    show(f"{cells} walks, speeds 30% apart", 100, lambda rng: run(rng, speed_spread=0.3))
    show(f"{cells} walks, turning 9° a frame apart", 100, lambda rng: run(rng, turning=np.radians(9)))


def long_memory(cells):
    """Sector 2 gains a slow part as large as itself, which decays in 100 frames. Every run fits its own model."""
    fits, design = true_models(cells, (2,))

    def run(rng):
        (fitted,) = drawn(fits, rng)
        sector = fitted.block.sector
        kicks = rng.standard_normal((len(sector.x) + 500, 2, 2)) @ [1, 1j]
        slow = scipy.signal.lfilter([0.1], [1, -0.99], kicks, axis=0)[500:]
        slowed = replace(sector, x=sector.x + slow * np.nanstd(sector.x, axis=0))
        return families([fit_block(slowed, design, 200, rng.integers(2**32))], design)

    show(f"{cells} cells with a slow part", 50, run)


PARTS = {part.__name__: part for part in (known_model, refitted_model, pairs, tracks_alone, long_memory)}

if __name__ == "__main__":
    with single_threaded_blas():
        for name, *counts in (part.split(":") for part in sys.argv[1:] or PARTS):
            for count in counts or CELLS:
                PARTS[name](int(count))
