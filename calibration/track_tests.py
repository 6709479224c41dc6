"""False-positive rates and power of the second-order tests for tracks alone: `python -m calibration.track_tests`."""

import argparse
from collections.abc import Callable
from dataclasses import replace

import numpy as np
import pandas as pd

from amoeboid.analysis.couplings.second_order.lab_frame import second_order_of_tracks
from amoeboid.analysis.data import Tracks
from amoeboid.analysis.simulate.persistent import PersistentSimulation, simulate_persistent

Change = Callable[[np.ndarray, Tracks, np.random.Generator], np.ndarray]  # of the steps that end on each row, x + iy

QUANTITIES = ["drift", "drift within movies", "persistence", "anisotropy", "anisotropy within movies", "circling"]
CELLS = PersistentSimulation(cells=100, frames=30, speed_spread=0.5, ragged=True, gaps=0.03)
BROWNIAN = replace(CELLS, persistence=(0,), diffusion=(0.5,))


def movie_of(tracks: Tracks) -> np.ndarray:
    return pd.factorize(tracks.cells["movie"])[0][tracks.cell_index]


def wandering_stage(size: float) -> Change:
    def change(steps, tracks, rng):
        path = (rng.normal(0, size, (tracks.frame.max() + 1, 2)) @ [1, 1j]).cumsum()
        return steps + np.diff(path[tracks.frame], prepend=0)

    return change


def own_drifts(steps, tracks, rng):
    directions = np.exp(2j * np.pi * rng.random(len(tracks.cells)))
    return steps + 0.5 * directions[movie_of(tracks)] * np.diff(tracks.frame, prepend=0)


def stretched(steps, tracks, rng):
    return 1.2 * steps.real + 1j * steps.imag


def turning(steps, tracks, rng):
    return steps * np.exp(0.07j * tracks.frame)


# Each case with the effects that it really has; a rejection of any other is a false positive.
CASES: dict[str, tuple[PersistentSimulation, Change | None, tuple[str, ...]]] = {
    "100 persistent cells": (CELLS, None, ("persistence",)),
    "the same, stage jitters": (replace(CELLS, shake=0.5), None, ("persistence",)),
    "the same, stage wanders by 0.2 µm": (CELLS, wandering_stage(0.2), ("persistence",)),
    "the same, stage wanders by 1 µm": (CELLS, wandering_stage(1.0), ("persistence",)),
    "the same, 10 frames, stage wanders": (replace(CELLS, frames=10), wandering_stage(0.3), ("persistence",)),
    "15 persistent cells, stage wanders": (replace(CELLS, cells=15), wandering_stage(0.5), ("persistence",)),
    "15 persistent cells, drift 0.8": (replace(CELLS, cells=15, drift=(0.8,)), None, ("persistence", "drift")),
    "5 persistent cells": (replace(CELLS, cells=5), None, ("persistence",)),
    "100 Brownian cells": (BROWNIAN, None, ()),
    "15 Brownian cells, stage wanders": (replace(BROWNIAN, cells=15), wandering_stage(0.5), ()),
    "100 Brownian cells, drift 0.1": (replace(BROWNIAN, drift=(0.1,)), None, ("drift",)),
    "100 cells, τ = 0.7 frames": (replace(CELLS, persistence=(0.7,), diffusion=(1,)), None, ("persistence",)),
    "100 persistent cells, drift 0.25": (replace(CELLS, drift=(0.25,)), None, ("persistence", "drift")),
    "x stretched by 20%": (CELLS, stretched, ("persistence", "anisotropy")),
    "turning by 4° a frame": (CELLS, turning, ("persistence", "circling")),
    "6 movies of 15 cells": (replace(CELLS, cells=15, movies=6), None, ("persistence",)),
    "the same, each drifts its own way": (
        replace(CELLS, cells=15, movies=6),
        own_drifts,
        ("persistence", "drift within movies"),
    ),
    "6 movies of 15 cells, x stretched by 20%": (
        replace(CELLS, cells=15, movies=6),
        stretched,
        ("persistence", "anisotropy", "anisotropy within movies"),
    ),
}


def simulate(name: str, seed: int) -> Tracks:
    options, change, _ = CASES[name]
    tracks = simulate_persistent(replace(options, seed=seed))
    if change is None:
        return tracks
    steps = change(np.diff(tracks.position @ [1, 1j], prepend=0), tracks, np.random.default_rng([seed, 1]))
    return replace(tracks, position=steps.cumsum().view(float).reshape(-1, 2))


def rejection_rates(name: str, runs: int) -> pd.Series:
    tables = [second_order_of_tracks(simulate(name, seed)).tables["tests"] for seed in range(runs)]
    return pd.Series(np.mean([table["p"] <= 0.05 for table in tables], axis=0), tables[0]["quantity"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=1000)
    parser.add_argument("--cases", type=int, nargs="*", default=range(len(CASES)), help="row numbers, from 0")
    arguments = parser.parse_args()
    print(f"| Tracks | {' | '.join(QUANTITIES)} |\n|{'---|' * (len(QUANTITIES) + 1)}")
    for name in np.array(list(CASES))[list(arguments.cases)]:
        shown = {q: f"{100 * rate:.1f}" for q, rate in rejection_rates(name, arguments.runs).items()}
        shown |= {quantity: f"**{shown[quantity]}**" for quantity in CASES[name][2]}
        print(f"| {name} | {' | '.join(shown.get(quantity, '') for quantity in QUANTITIES)} |", flush=True)


if __name__ == "__main__":
    main()
