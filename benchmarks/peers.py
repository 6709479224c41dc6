"""Race amoeboid against its peers: `python -m benchmarks.peers [JOB ...]`, a job being a module of `jobs/`.

The exit status is 1 if a result disagrees with its peer's.
"""

import argparse
import importlib
import pkgutil
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import partial

from benchmarks import jobs
from benchmarks.race import Race, add_clock, add_names, best_time

DISAGREES = "DISAGREES"


def row(race: Race, clock: Callable[[], float]) -> list[str]:
    if callable(race.ours):
        race.ours()  # compiles the kernels
    our_time, our_result = best_time(race.ours, clock)
    runs = {peer: best_time(work, clock) for peer, work in race.peers.items()}
    try:
        agreement = race.check(our_result, {peer: result for peer, (_, result) in runs.items()})
    except AssertionError as error:
        agreement = f"{DISAGREES}: {' '.join(str(error).split())}"
    speed = min(seconds for seconds, _ in runs.values()) / our_time
    peers = "; ".join(f"{peer} {seconds:.3g} s" for peer, (seconds, _) in runs.items())
    ratio, goal = f"{float(f'{speed:.3g}'):,g}x faster", f"{race.goal:g}x"
    if race.goal < 1:
        ratio, goal = f"{1 / speed:.3g}x its time", f"at most {1 / race.goal:g}x"
    return [
        race.job,
        f"{our_time:.3g} s",
        peers,
        ratio,
        f"{goal}, {'met' if speed >= race.goal else 'missed'}",
        agreement,
    ]


def rows_of(job: str, clock: Callable[[], float]) -> list[list[str]]:
    return [row(race, clock) for race in importlib.import_module(f"benchmarks.jobs.{job}").races()]


def main() -> int:
    names = [module.name for module in pkgutil.iter_modules(jobs.__path__)]
    parser = argparse.ArgumentParser(description=__doc__)
    add_names(parser, "jobs", names)
    add_clock(parser)
    arguments = parser.parse_args()
    print("| Job | Ours | Peers | Ratio | Goal | Agreement |\n|---|---|---|---|---|---|")
    disagreed = False
    # A process for each job, so that one peer's threads and memory do not slow the next job down.
    with ProcessPoolExecutor(1, max_tasks_per_child=1) as pool:
        for rows in pool.map(partial(rows_of, clock=arguments.clock), arguments.jobs or names):
            for cells in rows:
                print(f"| {' | '.join(cells)} |", flush=True)
                disagreed |= cells[-1].startswith(DISAGREES)
    return int(disagreed)


if __name__ == "__main__":
    raise SystemExit(main())
