"""All covariance functions with their intervals, against statsmodels' `ccovf` on each track and pair of axes."""

from functools import partial

import numpy as np
from statsmodels.tsa.stattools import ccovf

from amoeboid.analysis.dynamics import CovarianceOptions
from amoeboid.analysis.dynamics.covariance import covariance_functions
from amoeboid.analysis.kinematics import sectors_of
from amoeboid.analysis.simulate.persistent import PersistentSimulation, simulate_persistent
from benchmarks.race import Race

CELLS, FRAMES, MAX_LAG = 1000, 200, CovarianceOptions().max_lag


def races():
    tracks = simulate_persistent(PersistentSimulation(cells=CELLS, frames=FRAMES, gaps=0, ragged=0))

    def per_track(fft):
        steps = np.diff(tracks.position.reshape(CELLS, FRAMES, 2), axis=1)
        steps = (steps - steps.mean(axis=(0, 1))).transpose(0, 2, 1).copy()
        each = [[ccovf(a, b, demean=False, fft=fft)[: MAX_LAG + 1] for a in own for b in own] for own in steps]
        xx, xy, yx, yy = np.mean(each, axis=0)
        return xx + yy + 1j * (yx - xy)

    def check(ours, peers):
        found = ours["real"].to_numpy() + 1j * ours["imag"].to_numpy()
        difference = max(np.abs(found - theirs).max() for theirs in peers.values()) / found[0].real
        assert difference < 1e-9, difference
        return f"within {difference:.0e} of the variance"

    return [
        Race(
            job="All covariance functions, 1,000 × 200 points",
            ours=lambda: covariance_functions(sectors_of(tracks)[1], MAX_LAG),
            peers={"ccovf": partial(per_track, False), "ccovf by FFT": partial(per_track, True)},
            goal=10,
            check=check,
        )
    ]
