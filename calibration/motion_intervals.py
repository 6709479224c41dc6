"""How often the intervals of speed and MSD hold the truth: `python -m calibration.motion_intervals [RUNS]`."""

import sys
from dataclasses import replace

import numpy as np
import pandas as pd

from amoeboid.analysis.inference import ragged_average, skewed_interval
from amoeboid.analysis.motility import MeasureOptions, measures
from amoeboid.analysis.numerics import cell_counts, cell_means, squared_displacements
from amoeboid.analysis.simulate.persistent import PersistentSimulation, simulate_persistent

POPULATION, LAGS = 20_000, (1, 10)
CELLS = PersistentSimulation(cells=POPULATION, frames=40, ragged=True, gaps=0.05)


def per_track(tracks):
    """Each track's mean step and MSDs, and the weight that each has in the pooled value."""
    values, weights = np.zeros((2, len(tracks.cells), max(LAGS) + 1))
    for batch in squared_displacements(tracks.position, tracks.frame, tracks.starts, max(LAGS)):
        values[batch.cells, : batch.pairs.shape[1]] = batch.means
        weights[batch.cells, : batch.pairs.shape[1]] = batch.pairs
    step = np.linalg.norm(tracks.increments(tracks.position), axis=1)
    values[:, 0], weights[:, 0] = cell_means(step, tracks.starts), cell_counts(step, tracks.starts)
    return values[:, (0, *LAGS)], weights[:, (0, *LAGS)]


def measures_covered(runs):
    """The pooled values of `measures`, whose truth is their value in the whole population."""

    def pooled(**changes):
        tracks = simulate_persistent(replace(CELLS, speed_spread=0.5, **changes))
        return measures(tracks, MeasureOptions(fit_lag=6)).tables["measures"].set_index("measure")

    truth, covered = pooled(seed=runs)["pooled"], {}
    for tracks in (10, 50):
        found = (pooled(cells=tracks, seed=seed) for seed in range(runs))
        covered[tracks] = 100 * pd.DataFrame(truth.between(own["low"], own["high"]) for own in found).mean()
    print(pd.DataFrame(covered).round())


def main(runs):
    print("| Spread of ln speed | Tracks | Speed |", " | ".join(f"MSD, lag {lag}" for lag in LAGS), "|")
    print("|---" * (3 + len(LAGS)) + "|")
    for spread in (0.0, 0.5):
        simulation = replace(CELLS, speed_spread=spread)
        values, weights = per_track(simulate_persistent(simulation))
        truth = ragged_average(values, weights).mean
        for tracks in (10, 50, 300):
            drawn = np.random.default_rng(0).integers(POPULATION, size=(tracks, runs))
            low, high = skewed_interval(ragged_average(values[drawn], weights[drawn]))
            covered = 100 * ((low <= truth) & (truth <= high)).mean(axis=0)
            print(f"| {spread} | {tracks} |", " | ".join(f"{share:.0f}%" for share in covered), "|")


if __name__ == "__main__":
    samples = int(sys.argv[1]) if len(sys.argv) > 1 else 2000
    main(samples)
    measures_covered(samples // 4)
