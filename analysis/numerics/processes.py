"""Many small pieces of work on all cores, where threads would only wait for the interpreter's lock."""

import os
import sys
import threading
import time
from collections.abc import Callable, Iterator, Sequence

from .parallel import Item, Outcome, usable_cores

TRIAL_SECONDS = 0.5
# A process takes about a second to start, and 150 MB.
SECONDS_PER_PROCESS = 1.0
MOST_PROCESSES = 16
IDLE_SECONDS = 10


def map_processes(work: Callable[[Item], Outcome], items: Sequence[Item]) -> Iterator[Outcome]:
    """Yield `work(item)` in order. The first are done here, and their pace says how many processes the rest is worth.

    Items and outcomes are copied between processes, so they should be small. BLAS has one thread in each.
    """
    seconds: list[float] = []
    while len(seconds) < len(items) and sum(seconds[1:]) < TRIAL_SECONDS:  # the first also loads libraries
        start = time.perf_counter()
        outcome = work(items[len(seconds)])
        seconds.append(time.perf_counter() - start)
        yield outcome
    rest = items[len(seconds) :]
    expected = len(rest) * sum(seconds[1:]) / max(len(seconds) - 1, 1)
    count = min(usable_cores(), MOST_PROCESSES, len(rest), int(expected / SECONDS_PER_PROCESS))
    yield from map(work, rest) if count < 2 else _in_processes(work, rest, count)


def _in_processes(work: Callable[[Item], Outcome], items: Sequence[Item], count: int) -> Iterator[Outcome]:
    """loky neither forks, which is unsafe beside threads, nor runs the user's script again, as `spawn` would."""
    from joblib import Parallel, delayed, parallel_config

    settings = {"idle_worker_timeout": IDLE_SECONDS, "initializer": end_with, "initargs": (os.getpid(),)}
    with parallel_config("loky", inner_max_num_threads=1, **settings):
        return Parallel(count, return_as="generator", max_nbytes=None)(map(delayed(work), items))


def end_with(parent: int) -> None:
    """End this process when that one has ended. If it was killed, it could not stop those that it started."""
    import psutil

    def watch() -> None:
        try:
            process = psutil.Process(parent)
            if sys.platform == "win32":  # it has no zombies, and a status costs a list of all processes
                process.wait()
            while process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
                time.sleep(0.2)
        finally:
            os._exit(1)

    threading.Thread(target=watch, daemon=True).start()
