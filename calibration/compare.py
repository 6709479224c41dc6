"""False positives and power of `compare` when repeats differ: `python -m calibration.compare`."""

from dataclasses import replace

import numpy as np

from amoeboid.analysis.comparison import CompareOptions, compare
from amoeboid.analysis.comparison.contrast import contrast
from amoeboid.analysis.data import Tracks
from amoeboid.analysis.inference import adjust_p
from amoeboid.analysis.motility import MEASURES
from amoeboid.analysis.simulate.experiment import ExperimentSimulation, simulate_experiment

EXPERIMENT = ExperimentSimulation(cells=20, frames=25, speed_ratio=1, repeat_spread=0.15, dish_spread=0.08)
# The repeats that the control and the knock-down keep, of eight that both have.
DESIGNS = {
    "2 paired": ("01", "01"),
    "3 paired": ("012", "012"),
    "5 paired": ("01234", "01234"),
    "8 paired": ("01234567", "01234567"),
    "3 and 3, unpaired": ("012", "345"),
    "2 and 6, unpaired": ("01", "234567"),
    "5 and 4, 3 of them paired": ("01234", "0125"),
}
HEADER = "\n| {} | Experiments | Any measure | Speed alone |\n|---|---|---|---|"


def rejections(tracks: Tracks, options: CompareOptions = CompareOptions()) -> tuple[bool, bool]:
    """Whether any measure is significant, and whether speed would be as the only one."""
    comparison = compare(tracks, options).tables["comparison"]
    return comparison["significant"].any(), comparison["p"].iloc[0] <= 0.05


def rejections_by_design(speed_ratio: float, repeats: int, runs: int) -> np.ndarray:
    """The rates of the same for each of `DESIGNS`. Many repeats are measured once; each experiment draws its own."""
    tracks = simulate_experiment(replace(EXPERIMENT, repeats=repeats, speed_ratio=speed_ratio, seed=1000))
    replicates = compare(tracks).tables["replicates"]
    names = [name for name in MEASURES if name in replicates]
    control, treated = (replicates.loc[replicates["condition"] == c, names].to_numpy().T for c in tracks.conditions)
    rng, rates = np.random.default_rng(0), np.zeros((len(DESIGNS), 2))
    for _ in range(runs):
        drawn = rng.choice(repeats, 8, replace=False)
        for row, kept in enumerate(DESIGNS.values()):
            first, second = (drawn[list(map(int, own))] for own in kept)
            groups = (
                ({r: a[r] for r in first}, {r: b[r] for r in second}) for a, b in zip(control, treated, strict=True)
            )
            p = np.array([contrast(*both, pair=True).p for both in groups])
            rates[row] += (adjust_p(p, "holm") <= 0.05).any(), p[0] <= 0.05
    return rates / runs


def fewer_and_shorter(seed: int) -> Tracks:
    """No effect, but the knock-down has a third of the cells, and its tracks end after 12 frames."""
    tracks = simulate_experiment(replace(EXPERIMENT, repeats=5, cells=30, frames=40, seed=seed))
    age = tracks.frame - tracks.frame[tracks.starts[tracks.cell_index]]
    control = (tracks.cells["condition"] == "control").to_numpy()[tracks.cell_index]
    return tracks.take_rows(control | ((age < 12) & (tracks.cell_index % 3 == 0)))


def unequal_spreads(few: int, many: int, runs: int) -> np.ndarray:
    """The unpaired test at its worst: the few normal values spread three times as much. Rates at 5% and at 0.5%."""
    rng = np.random.default_rng(0)
    draws = ((dict(enumerate(rng.normal(0, 3, few))), dict(enumerate(rng.normal(0, 1, many)))) for _ in range(runs))
    return np.mean(
        [contrast(first, second, pair=False).p <= np.array([0.05, 0.005]) for first, second in draws], axis=0
    )


def show(name: str, runs: int, rates: object) -> None:
    print(f"| {name} | {runs:,} | " + " | ".join(f"{rate:.1%}" for rate in np.ravel(rates)) + " |", flush=True)


def whole_experiments() -> None:
    print(HEADER.format("No effect, each experiment simulated afresh"))
    nulls = [simulate_experiment(replace(EXPERIMENT, seed=seed)) for seed in range(1000)]
    show("3 paired", 1000, np.mean([rejections(tracks) for tracks in nulls], axis=0))
    by_cells = CompareOptions(unit="cell")
    show("The same, with cells as the unit", 200, np.mean([rejections(t, by_cells) for t in nulls[:200]], axis=0))


def very_different_dishes() -> None:
    print(HEADER.format("No effect, dishes differ by 30%, no models"))
    nulls = [simulate_experiment(replace(EXPERIMENT, dish_spread=0.3, seed=seed)) for seed in range(300)]
    for unit in ("repeat", "cell"):
        options = CompareOptions.of({"unit": unit, "models": False})
        show(f"3 paired, {unit}s as the unit", 300, np.mean([rejections(tracks, options) for tracks in nulls], axis=0))


def unequal_conditions() -> None:
    print(HEADER.format("No effect, fewer and shorter tracks in one condition"))
    show("5 paired", 300, np.mean([rejections(fewer_and_shorter(seed)) for seed in range(300)], axis=0))


def noisy_small_groups() -> None:
    print("\n| No effect, the first with three times the spread | Draws | p ≤ 0.05 | p ≤ 0.005 |\n|---|---|---|---|")
    for few, many in ((2, 6), (3, 6), (3, 3)):
        show(f"{few} against {many}", 5000, unequal_spreads(few, many, 5000))


def designs() -> None:
    for ratio, repeats, runs in ((1, 1000, 1000), (0.8, 200, 300), (0.5, 200, 300)):
        print(HEADER.format(f"Speed × {ratio}, drawn from {repeats:,} repeats"))
        for name, rates in zip(DESIGNS, rejections_by_design(ratio, repeats, runs), strict=True):
            show(name, runs, rates)


if __name__ == "__main__":
    whole_experiments()
    very_different_dishes()
    unequal_conditions()
    noisy_small_groups()
    designs()
