"""False positives and power of `compare` in the measures of shape models: `python -m calibration.compare_shapes`.

A fit takes too long to simulate every experiment afresh. Each kind of dish is measured many times, once, and an
experiment draws its repeats from those.
"""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
import pandas as pd

from amoeboid.analysis.comparison.contrast import contrast
from amoeboid.analysis.comparison.model_measures import model_measures
from amoeboid.analysis.comparison.replicates import Replicates
from amoeboid.analysis.data import Tracks
from amoeboid.analysis.inference import adjust_p
from amoeboid.analysis.motility import MEASURES
from amoeboid.analysis.result import single_threaded_blas
from amoeboid.analysis.simulate.tcells import TCellSimulation, simulate_tcells

DISH = TCellSimulation(cells=6, frames=80, gaps=0.02)
KINDS = ("correlation_time", "diffusivity", "irreversibility")
NAMES = [name for name in MEASURES if name.startswith(KINDS)]
EXPERIMENTS = 1000


def usual(seed: int) -> Tracks:
    return simulate_tcells(replace(DISH, seed=seed))


def fewer_cells(seed: int) -> Tracks:
    return simulate_tcells(replace(DISH, cells=2, seed=seed))


def twice_as_fast(seed: int) -> Tracks:
    tracks = simulate_tcells(replace(DISH, frames=2 * DISH.frames, seed=seed))
    thinned = tracks.take_rows(tracks.frame % 2 == 0)
    return replace(thinned, frame=thinned.frame // 2)


def backwards(seed: int) -> Tracks:
    """The shapes in reverse order, which reverses the sign of their angular momenta."""
    tracks = simulate_tcells(replace(DISH, gaps=0, seed=seed))
    columns = {name: values[::-1] for name, values in tracks.columns.items()}
    return replace(tracks, position=tracks.position[::-1], columns=columns)


def measured(simulate: Callable[[int], Tracks], seeds: range) -> pd.DataFrame:
    dishes = map(simulate, seeds)
    return pd.concat(model_measures(dish, Replicates.of(dish, "repeat"), NAMES)[0] for dish in dishes)[NAMES]


def rates(first: pd.DataFrame, second: pd.DataFrame, repeats: int, pair: bool) -> list[float]:
    """The share of experiments with any finding, and of single tests with p ≤ 0.05 for each of `KINDS`."""
    rng, p = np.random.default_rng(0), np.empty((EXPERIMENTS, len(NAMES)))
    for row in p:
        drawn = rng.permutation(min(len(first), len(second)))[: 2 * repeats].reshape(2, -1)
        groups = zip(first.to_numpy()[drawn[0]].T, second.to_numpy()[drawn[1]].T, strict=True)
        row[:] = [contrast(dict(enumerate(a)), dict(enumerate(b)), pair).p for a, b in groups]
    any_finding = np.mean([(adjust_p(row, "holm") <= 0.05).any() for row in p])
    return [any_finding, *((p[:, np.char.startswith(NAMES, kind)] <= 0.05).mean() for kind in KINDS)]


def main() -> None:
    control = measured(usual, range(300))
    others = {
        "Alike": control,
        "Alike, but a third of the cells": measured(fewer_cells, range(1000, 1300)),
        "Everything twice as fast": measured(twice_as_fast, range(2000, 2060)),
        "Played backwards": measured(backwards, range(3000, 3060)),
    }
    print(f"| Second condition | Repeats | Any measure | {' | '.join(KINDS)} |\n{'|---' * (3 + len(KINDS))}|")
    for name, other in others.items():
        for repeats, pair in ((3, True), (6, True), (6, False)):
            shares = " | ".join(f"{rate:.1%}" for rate in rates(control, other, repeats, pair))
            print(f"| {name} | {repeats} {'paired' if pair else 'unpaired'} | {shares} |", flush=True)


if __name__ == "__main__":
    with single_threaded_blas():
        main()
