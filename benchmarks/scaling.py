"""Time and memory of each analysis at n and 10n points: `python -m benchmarks.scaling [ANALYSIS ...]`. Linux only.

`--ten-million` runs the four analyses that promise it at that size, and `--projected` works that peak out from a
million. `--cores` checks that one core and all give the same bytes. The exit status is 1 if a run crashes or a
goal is missed.
"""

import argparse
import hashlib
import multiprocessing
import os
import resource
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory
from textwrap import shorten

import pandas as pd

import amoeboid
from amoeboid.catalogue import ANALYSES
from amoeboid.workspace.memory import give_back
from benchmarks.inputs import SHAPES, suited_to
from benchmarks.race import add_clock, add_names

MOST_GROWTH = 12
MOST_BYTES = 4 * 2**30
AT_TEN_MILLION = ("motion", "covariance", "langevin", "maxent")
WARM_UP_POINTS = 4000  # enough cells in a frame for the tests of neighbours
READ = "read"  # the tidy table of the same tracks, from a CSV file

Row = tuple[list[str], bool]  # the cells of a table's row, and whether it meets its goal


@dataclass(frozen=True)
class Cost:
    seconds: float
    page_seconds: float
    peak: int  # bytes, of the whole process
    added: int  # bytes: the tracks, and how far the process grew during the work
    digest: str


def measure(name: str, shape: str, points: int, clock: Callable[[], float], cores: set[int] | None = None) -> Cost:
    """Run in a fork of this process, which has the libraries and kernels loaded, and starts a peak of its own."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("fork")) as child:
        return child.submit(_measure_here, name, shape, points, clock, cores).result()


def _measure_here(name: str, shape: str, points: int, clock: Callable[[], float], cores: set[int] | None) -> Cost:
    if cores:
        os.sched_setaffinity(0, cores)
    tracks = suited_to(name, SHAPES[shape](points))
    size = sum(array.nbytes for array in (tracks.position, tracks.frame, *tracks.columns.values()))
    with TemporaryDirectory() as folder:
        path = Path(folder) / "tracks.csv"
        if name == READ:
            tracks.to_table().to_csv(path, index=False)
        give_back()  # or the work would reuse what the simulator freed, unseen
        Path("/proc/self/clear_refs").write_text("5")  # forget the simulator's peak
        before, start = _peak(), clock()
        result = amoeboid.read(path) if name == READ else amoeboid.run(name, tracks)
        seconds, peak = clock() - start, _peak()
    if name == READ:
        return Cost(seconds, 0, peak, size + peak - before, hashlib.sha256(result.position).hexdigest())
    start = clock()
    result.page.as_text()
    page_seconds = clock() - start
    hashes = b"".join(pd.util.hash_pandas_object(table).to_numpy().tobytes() for table in result.tables.values())
    return Cost(seconds, page_seconds, peak, size + peak - before, hashlib.sha256(hashes).hexdigest())


def _peak() -> int:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024


def growth(name: str, shape: str, arguments: argparse.Namespace) -> Row:
    small, large = (measure(name, shape, n, arguments.clock) for n in (arguments.points, 10 * arguments.points))
    slower, larger = large.seconds / small.seconds, large.added / small.added
    return [
        f"{small.seconds:.3g} s → {large.seconds:.3g} s ({slower:.1f}x)",
        f"{small.added / 2**20:.0f} → {large.added / 2**20:.0f} MiB ({larger:.1f}x)",
        f"{large.page_seconds * 1000:.0f} ms",
    ], max(slower, larger) <= MOST_GROWTH


def ten_million(name: str, shape: str, arguments: argparse.Namespace) -> Row:
    cost = measure(name, shape, 10**7, arguments.clock)
    cells = [f"{cost.seconds:.3g} s", f"{cost.peak / 2**30:.2f} GiB in all", f"{cost.page_seconds * 1000:.0f} ms"]
    return cells, cost.peak < MOST_BYTES


def projected(name: str, shape: str, arguments: argparse.Namespace) -> Row:
    """The peak at ten million points, from what a million add. Fixed buffers count ten times, so it errs high."""
    cost = measure(name, shape, 10**6, arguments.clock)
    peak = cost.peak + 9 * cost.added
    memory = f"{cost.added / 1e6:.0f} bytes a point: {peak / 2**30:.1f} GiB at ten million"
    return [f"{cost.seconds:.3g} s for a million", memory, f"{cost.page_seconds * 1000:.0f} ms"], peak < MOST_BYTES


def same_on_one_core(name: str, shape: str, arguments: argparse.Namespace) -> Row:
    cores = os.sched_getaffinity(0)
    one, every = (measure(name, shape, arguments.points, arguments.clock, used) for used in ({min(cores)}, cores))
    return [f"{one.seconds:.3g} s on one core, {every.seconds:.3g} s on {len(cores)}", "", ""], (
        one.digest == every.digest
    )


def rows(names: list[str], arguments: argparse.Namespace) -> Iterator[Row]:
    for name in names:
        for shape in arguments.shape or SHAPES:
            try:
                warm_up(name, "shapes" if shape == "shapes" else "plain")
                cells, met = arguments.check(name, shape, arguments)
                yield [name, shape, *cells, "met" if met else "missed"], met
            except amoeboid.UnsuitableData as error:
                yield [name, shape, "", "", "", f"refused: {shorten(str(error), 80)}"], True
            except Exception as error:  # the other rows are still wanted
                yield [name, shape, "", "", "", f"crashed: {error!r}"], False


@cache
def warm_up(name: str, shape: str) -> None:
    """Load the libraries and kernels, with as little work as the options allow."""
    tracks = suited_to(name, SHAPES[shape](WARM_UP_POINTS))
    if name == READ:
        amoeboid.read(tracks.to_table())
        return
    offered = ANALYSES[name].options.offered()
    least = {spec.name: spec.metadata["low"] for spec in offered if spec.name in ("simulations", "single_cells")}
    with suppress(amoeboid.UnsuitableData):
        amoeboid.run(name, tracks, **least)


def main() -> int:
    names = [READ, *(name for name, analysis in ANALYSES.items() if analysis.needs_data)]
    parser = argparse.ArgumentParser(description=__doc__)
    add_names(parser, "analyses", names)
    add_clock(parser)
    parser.add_argument("--shape", action="append", choices=SHAPES, help="repeatable; all by default")
    parser.add_argument("--points", type=int, default=10_000, help="n; by default 10,000")
    mode = parser.add_mutually_exclusive_group()
    mode.add_argument("--ten-million", dest="check", action="store_const", const=ten_million, default=growth)
    mode.add_argument("--projected", dest="check", action="store_const", const=projected)
    mode.add_argument("--cores", dest="check", action="store_const", const=same_on_one_core)
    arguments = parser.parse_args()
    if arguments.check is same_on_one_core and len(os.sched_getaffinity(0)) < 2:
        parser.error("--cores needs two cores")
    if arguments.check is ten_million:
        names, arguments.shape = list(AT_TEN_MILLION), arguments.shape or ["plain"]
    print("| Analysis | Data | Time | Memory | Page | Goal |\n|---|---|---|---|---|---|")
    missed = False
    for cells, met in rows(arguments.analyses or names, arguments):
        print(f"| {' | '.join(cells)} |", flush=True)
        missed |= not met
    return int(missed)


if __name__ == "__main__":
    raise SystemExit(main())
