"""Running a calibration, and keeping its counts: a file per family, a line per outcome."""

import csv
import zlib
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path
from typing import NamedTuple

import amoeboid

from .declare import Calibration
from .families import families

COUNTS = Path(__file__).parent / "counts"


class Count(NamedTuple):
    """An outcome happened in `hits` of the `runs` that count. `draw` is 0 unless the seeds were drawn afresh."""

    hits: int
    runs: int
    draw: int = 0


Counts = dict[tuple[str, str], Count]  # by the names of calibration and outcome


def seed_of(calibration: Calibration, number: int, draw: int = 0) -> int:
    return zlib.crc32(f"{calibration.name} {draw} {number}".encode())


def answers(calibration: Calibration, seed: int) -> list[bool | None]:
    """Whether each outcome happened in one run."""
    tracks = calibration.truth(seed=seed, cells=calibration.cells)
    try:
        run = amoeboid.run(calibration.analysis, tracks, **calibration.options)
    except (amoeboid.UnsuitableData, amoeboid.FitError):
        return [outcome.unanswered for outcome in calibration.outcomes]
    return [own.unanswered if (answer := own.happened(run)) is None else bool(answer) for own in calibration.outcomes]


def declared(name: str) -> Calibration:
    return {own.name: own for family in families().values() for own in family}[name]


def _answers_by_name(name: str, seed: int) -> list[bool | None]:
    """Declarations hold lambdas, which cannot be sent to another process."""
    return answers(declared(name), seed)


def measure(name: str, runs: int, draw: int = 0, mapper: Callable[..., Iterable] = map) -> Counts:
    calibration = declared(name)
    seeds = [seed_of(calibration, number, draw) for number in range(runs)]
    by_outcome = zip(*mapper(partial(_answers_by_name, name), seeds), strict=True)
    return {
        (name, outcome.name): Count(own.count(True), runs - own.count(None), draw)
        for outcome, own in zip(calibration.outcomes, by_outcome, strict=True)
    }


def stored(family: str) -> Counts:
    path = COUNTS / f"{family}.csv"
    lines = list(csv.reader(path.read_text("utf-8").splitlines()))[1:] if path.exists() else []
    return {(name, outcome): Count(*map(int, numbers)) for name, outcome, *numbers in lines}


def store(family: str, new: Counts) -> None:
    """Add these counts, and drop those that are no longer declared."""
    counts = stored(family) | new
    keys = [(own.name, outcome.name) for own in families()[family] for outcome in own.outcomes]
    with (COUNTS / f"{family}.csv").open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(["calibration", "outcome", *Count._fields])
        writer.writerows([*key, *counts[key]] for key in keys if key in counts)


def rates(name: str, runs: int) -> dict[str, float]:
    """For tests: the share of a calibration's first runs in which each outcome happened."""
    return {outcome: count.hits / count.runs for (_, outcome), count in measure(name, runs).items() if count.runs}
