"""Bias, coverage and model choice of the `langevin` analysis of tracks alone: `python -m calibration.track_fit`."""

import argparse
from dataclasses import replace

import numpy as np
import pandas as pd

from amoeboid.analysis.models.walk import PersistentWalk, estimate_walk
from amoeboid.analysis.models.walk.fit import fit_walk
from amoeboid.analysis.simulate.persistent import PersistentSimulation, simulate_persistent

CELLS = PersistentSimulation(frames=30, drift=(0.3, -0.2), gaps=0.05, speed_spread=0.5)
TWO_TIMES = replace(CELLS, frames=20, persistence=(6, 0.7), diffusion=(3, 0.7))
# Each case with its share of the runs.
CASES = {
    "τ = 3; 50 × 30": (CELLS, 1),
    "τ = 3; 10 × 30": (replace(CELLS, cells=10), 0.2),
    "τ = 3; 50 movies of one cell": (replace(CELLS, cells=1, movies=50), 0.2),
    "τ = 3; one track of 500": (replace(CELLS, cells=1, frames=500, speed_spread=0), 0.2),
    "τ = 3; 50 × 30, stage jitters": (replace(CELLS, shake=0.3), 0.2),
    "τ = 1; 50 × 30": (replace(CELLS, persistence=(1,)), 0.2),
    "τ = 100; 50 × 30": (replace(CELLS, persistence=(100,), diffusion=(100,)), 0.2),
    "Brownian; 50 × 30": (replace(CELLS, persistence=(0,), diffusion=(0.5,)), 0.3),
    "τ = 6 and 0.7; 30 × 20": (replace(TWO_TIMES, cells=30), 0.2),
    "τ = 6 and 0.7; 200 × 20": (replace(TWO_TIMES, cells=200), 0.1),
}


def outcome(options: PersistentSimulation) -> dict[str, float]:
    """What one simulated experiment gets right. NaN marks what does not apply to it."""
    fit = fit_walk(simulate_persistent(options))
    found, truth = estimate_walk(fit), PersistentWalk(options.persistence, options.diffusion, options.noise)
    time, resolved = found.times[0], np.isfinite(found.times[0].value)
    diffusion, true_diffusion = (
        (found.diffusion, truth.diffusion) if resolved else (found.diffusion_5, truth.diffusion_within(5))
    )
    holds_time = time.low <= truth.times[0] <= time.high
    return {
        **{model: fit.model == model for model in ("none", "one", "two")},
        "ok": resolved,
        "mean error of τ": time.value / truth.times[0] - 1 if truth.times[0] else np.nan,
        "interval holds τ": holds_time if resolved else np.nan,
        "bound holds τ": np.nan if resolved else holds_time,
        "interval holds D or D₅": diffusion.low <= true_diffusion <= diffusion.high,
        "widened": found.second_time_suspected,
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=1000)
    parser.add_argument("--cases", type=int, nargs="*", default=range(len(CASES)), help="row numbers, from 0")
    arguments = parser.parse_args()
    for number, name in enumerate(np.array(list(CASES))[list(arguments.cases)]):
        options, share = CASES[name]
        runs = round(arguments.runs * share)
        rates = pd.DataFrame([outcome(replace(options, seed=seed)) for seed in range(runs)], dtype=float).mean()
        if number == 0:
            print(f"| Truth; tracks × frames | runs | {' | '.join(rates.index)} |\n|{'---|' * (len(rates) + 2)}")
        print(f"| {name} | {runs} | {' | '.join('' if np.isnan(r) else f'{100 * r:.1f}' for r in rates)} |", flush=True)


if __name__ == "__main__":
    main()
