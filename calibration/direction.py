"""How often `direction` calls migration directed, with and without a cue: `python -m calibration.direction`."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from amoeboid.analysis.data import Tracks
from amoeboid.analysis.motility import DirectionOptions, direction
from amoeboid.analysis.simulate.persistent import PersistentSimulation, simulate_persistent

NULL_RUNS, POWER_RUNS = 1000, 200
WALK = PersistentSimulation(cells=60, frames=30, speed_spread=0.4, ragged=True, gaps=0.02)


def around_a_point(seed: int, size: float = 100, pull: float = 0, seen: float = np.inf, cells: int = 60) -> Tracks:
    """Cells that start within ±`size` of the origin, are drawn to it by `pull` a frame, and are seen within ±`seen`."""
    tracks = simulate_persistent(replace(WALK, cells=cells, seed=seed))
    first = tracks.starts[tracks.cell_index]
    start = np.random.default_rng([seed, 1]).uniform(-size, size, (cells, 2))[tracks.cell_index]
    drawn = pull * (tracks.frame - tracks.frame[first]) / np.linalg.norm(start, axis=1)
    position = tracks.position - tracks.position[first] + start * (1 - np.minimum(drawn, 1))[:, None]
    return replace(tracks, position=position).take_rows(np.abs(position).max(axis=1) < seen)


def in_a_flow(
    seed: int, swirl: float = 0, pull: float = 0, start: tuple[float, float] = (-100, 100), **changes: object
) -> Tracks:
    """Cells that start with x and y within `start`, and are carried around the origin and towards it, in µm a frame."""
    tracks = walks(**changes)(seed)
    first, place = tracks.starts[tracks.cell_index], tracks.position @ [1, 1j]
    begin = np.random.default_rng([seed, 1]).uniform(*start, (len(tracks.cells), 2))[tracks.cell_index] @ [1, 1j]
    radii = (tracks.frame - tracks.frame[first]) / np.abs(begin)
    place = place - place[first] + begin * np.maximum(1 - pull * radii, 0) * np.exp(1j * swirl * radii)
    return replace(tracks, position=place.view(float).reshape(-1, 2))


def in_grooves(seed: int) -> Tracks:
    """Cells close to the origin and in one quadrant, which move three times as far along x as along y."""
    tracks = in_a_flow(seed, start=(0, 30))
    return replace(tracks, position=tracks.position * [1, 1 / 3])


def walks(**changes: object) -> Callable[[int], Tracks]:
    return lambda seed: simulate_persistent(PersistentSimulation.of(WALK.changed() | changes | {"seed": seed}))


AXIS, POINT = DirectionOptions(), DirectionOptions(target=(0, 0))
CASES = {
    "No cue, 60 cells": (walks(), AXIS),
    "No cue, 10 cells": (walks(cells=10), AXIS),
    "No cue, stage shakes by 2 µm": (walks(shake=2), AXIS),
    "No cue, cells spread from the target": (lambda seed: around_a_point(seed, size=15), POINT),
    "No cue, cells cross the field of view": (lambda seed: around_a_point(seed, size=60, seen=25, cells=400), POINT),
    "0.2 µm per frame along x": (walks(drift=(0.2,)), AXIS),
    "0.4 µm per frame along x": (walks(drift=(0.4,)), AXIS),
    "0.4 µm per frame to the target": (lambda seed: around_a_point(seed, pull=0.4), POINT),
}
ONE_SIDE = {"start": (-20, 100)}
CIRCLING = {
    "No circling, 60 cells": in_a_flow,
    "No circling, 10 cells": partial(in_a_flow, cells=10),
    "No circling, 6 movies of 10 cells": partial(in_a_flow, cells=10, movies=6),
    "No circling, cells spread from the target": partial(in_a_flow, start=(-15, 15)),
    "No circling, cells near the target move mostly along x": in_grooves,
    "No circling, most cells on one side, drift of 1 µm": partial(in_a_flow, drift=(1,), **ONE_SIDE),
    "No circling, the same, and drawn to the target": partial(in_a_flow, pull=0.4, drift=(1,), **ONE_SIDE),
    "0.2 µm per frame around the target": partial(in_a_flow, swirl=0.2),
    "0.4 µm per frame around the target": partial(in_a_flow, swirl=0.4),
    "The same, most cells on one side": partial(in_a_flow, swirl=0.4, **ONE_SIDE),
}


def circling() -> None:
    print("\n| Case | Runs | Called circling | p ≤ 0.05 before the correction |\n|---|---|---|---|")
    for name, simulate in CIRCLING.items():
        runs = NULL_RUNS if name.startswith("No circling") else POWER_RUNS
        across = pd.DataFrame(direction(simulate(seed), POINT).tables["tests"].iloc[1] for seed in range(runs))
        print(f"| {name} | {runs:,} | {across['significant'].mean():.1%} | {(across['p'] <= 0.05).mean():.1%} |")


def verdicts() -> None:
    print("| Case | Runs | Verdict | Rayleigh | Hotelling |\n|---|---|---|---|---|")
    for name, (simulate, options) in CASES.items():
        runs = NULL_RUNS if name.startswith("No cue") else POWER_RUNS
        results = (direction(simulate(seed), options).tables for seed in range(runs))
        calls = pd.DataFrame([t["tests"]["significant"].any(), *(t["classic_tests"]["p"] <= 0.05)] for t in results)
        print(f"| {name} | {runs:,} | " + " | ".join(f"{rate:.1%}" for rate in calls.mean()) + " |", flush=True)


if __name__ == "__main__":
    verdicts()
    circling()
