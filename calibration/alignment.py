"""Error rates of the alignment verdict: `python -m calibration.alignment [--runs N] [MOVIE ...]`.

Without files it simulates movies with a known answer. With files it judges each, and then copies of it in which
every track is turned, or shifted in time, at random.
"""

import argparse
import zlib
from collections import Counter
from collections.abc import Iterable, Mapping
from pathlib import Path

import numpy as np

import amoeboid
from amoeboid.analysis.collective import FIRES
from amoeboid.analysis.collective.verdict import judge
from amoeboid.analysis.data import Tracks
from amoeboid.analysis.kinematics import Steps
from calibration.null_movies import ALIGNING, HARD, INDEPENDENT, Scene, shifted, turned


def tally(movies: Iterable[Tracks]) -> Counter[str]:
    counts: Counter[str] = Counter()
    for movie in movies:
        found = judge(Steps.of(movie))
        counts.update(["runs", found.verdict] + ["uncontrolled"] * (found.z_local > FIRES and found.z_strict > FIRES))
    return counts


def print_row(name: str, counts: Counter[str]) -> None:
    shares = (f"{100 * counts[key] / counts['runs']:.3g}" for key in ("alignment", "coordinated", "uncontrolled"))
    print(f"| {name} | {counts['runs']} | {' | '.join(shares)} |", flush=True)


def simulated(scenes: Mapping[str, Scene], runs: int) -> Counter[str]:
    total: Counter[str] = Counter()
    for name, scene in scenes.items():
        counts = tally(scene(zlib.crc32(f"{name} {run}".encode())) for run in range(runs))
        print_row(name, counts)
        total += counts
    return total


def scrambled(paths: list[Path], runs: int) -> None:
    total: Counter[str] = Counter()
    for path in paths:
        movie = next(iter(amoeboid.read(path).split("movie").values()))
        rng = np.random.default_rng(zlib.crc32(path.name.encode()))
        counts = tally(scramble(movie, rng) for _ in range(runs // 2) for scramble in (turned, shifted))
        print_row(f"{path.name} ({judge(Steps.of(movie)).verdict})", counts)
        total += counts
    print_row("**All scrambled movies**", total)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("movies", nargs="*", type=Path)
    parser.add_argument("--runs", type=int, default=100, help="per row of the table")
    arguments = parser.parse_args()
    print("| Movie | Runs | Alignment, % | Coordinated, % | Local and strict alone, % |\n|---|---|---|---|---|")
    if arguments.movies:
        scrambled(arguments.movies, arguments.runs)
        return
    print_row("**All the above**", simulated(INDEPENDENT, arguments.runs))
    simulated({**HARD, **ALIGNING}, arguments.runs)


if __name__ == "__main__":
    main()
