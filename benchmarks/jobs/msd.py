"""The whole `motion` analysis, against trackpy's mean squared displacement alone."""

from copy import copy

import numpy as np
import trackpy

import amoeboid
from amoeboid.analysis.simulate.persistent import PersistentSimulation, simulate_persistent
from benchmarks.race import Race

MAX_LAG = 100


def races():
    tracks = simulate_persistent(PersistentSimulation(cells=1000, frames=200, gaps=0, ragged=0))
    table = tracks.to_table()[["frame", "x", "y"]].assign(particle=tracks.cell_index)

    def check(ours, peers):
        difference = np.abs(ours["msd"].to_numpy() / peers["trackpy"].to_numpy() - 1).max()
        assert difference < 1e-9, difference
        return f"within {difference:.0e} at all {len(ours)} lags"

    return [
        Race(
            job="Whole motion analysis, 1,000 × 200 points",
            ours=lambda: amoeboid.run("motion", copy(tracks), max_lag=MAX_LAG).tables["msd"],  # a copy is undiagnosed
            peers={"trackpy": lambda: trackpy.emsd(table, mpp=1, fps=1, max_lagtime=MAX_LAG)},
            goal=40,
            check=check,
        )
    ]
