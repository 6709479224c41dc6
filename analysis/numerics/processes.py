"""Many pieces of work on all cores, where threads would only wait for the interpreter's lock."""

import multiprocessing
import os
import pickle
import sys
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from functools import lru_cache
from typing import Any

from .parallel import Item, Outcome, usable_cores

TRIAL_SECONDS = 0.5
# A process takes about a second to start, and 150 MB.
SECONDS_PER_PROCESS = 1.0
BATCH_SECONDS = 0.2  # of work that is sent at once
MOST_PROCESSES = 16
IDLE_SECONDS = 10
ONE_THREAD = {f"{name}_NUM_THREADS": "1" for name in ("OMP", "OPENBLAS", "MKL")} | {"VECLIB_MAXIMUM_THREADS": "1"}

_sharing = threading.Lock()  # held while all cores have work, and for good in a helper


def map_processes(work: Callable[[Item], Outcome], items: Sequence[Item]) -> Iterator[Outcome]:
    """Yield `work(item)` in order. The pace of the first says among how many processes the rest is worth sharing."""
    seconds: list[float] = []
    while len(seconds) < len(items) and sum(seconds[1:]) < TRIAL_SECONDS:  # the first also loads libraries
        start = time.perf_counter()
        outcome = work(items[len(seconds)])
        seconds.append(time.perf_counter() - start)
        yield outcome
    if rest := items[len(seconds) :]:
        pace = sum(seconds[1:]) / (len(seconds) - 1)
        yield from share_out(work, rest, int(len(rest) * pace / SECONDS_PER_PROCESS), int(BATCH_SECONDS / pace) or 1)


def share_out(
    work: Callable[[Item], Outcome], items: Sequence[Item], processes: int, at_once: int = 1
) -> Iterator[Outcome]:
    """Yield `work(item)` in order, from this process and from helpers, which join in once they have started.

    Items and outcomes are copied between processes, so they should be small. A helper keeps one copy of `work`.
    """
    batches = [items[first : first + at_once] for first in range(0, len(items), at_once)]
    helpers = min(processes, usable_cores(), MOST_PROCESSES, len(items)) - 1
    # A worker of the user's own `multiprocessing.Pool` is a daemon, which may start no processes.
    if helpers < 1 or multiprocessing.current_process().daemon or not _sharing.acquire(blocking=False):
        yield from map(work, items)
        return
    try:
        yield from _with_helpers(work, batches, helpers)
    finally:
        _sharing.release()


def _with_helpers(
    work: Callable[[Item], Outcome], batches: Sequence[Sequence[Item]], helpers: int
) -> Iterator[Outcome]:
    """loky neither forks, which is unsafe beside threads, nor runs the user's script again, as `spawn` would."""
    import cloudpickle
    from joblib.externals.loky import get_reusable_executor

    settings = {"timeout": IDLE_SECONDS, "initializer": _become_helper, "initargs": (os.getpid(),), "env": ONE_THREAD}
    pool, packed = get_reusable_executor(helpers, **settings), cloudpickle.dumps((work, time.time_ns()))

    def send(batch: Sequence[Item]) -> list[Outcome]:
        return pool.submit(_do_packed, packed, batch).result()

    # A thread for each helper, which takes a batch only when that is free. Until then, this process can take it.
    senders = ThreadPoolExecutor(helpers, initializer=send, initargs=((),))
    try:
        futures = [senders.submit(send, batch) for batch in batches]
        taken = (number for number, future in enumerate(futures) if future.cancel())
        for number in range(len(futures)):
            while not futures[number].done() and (own := next(taken, None)) is not None:
                futures[own] = _done_here(work, batches[own])
            yield from futures[number].result()
    finally:
        senders.shutdown(wait=False, cancel_futures=True)


def _done_here(work: Callable[[Item], Outcome], batch: Sequence[Item]) -> Future[list[Outcome]]:
    """An error waits for its turn, so that which one is raised does not depend on who was quicker."""
    future = Future[list[Outcome]]()
    try:
        future.set_result(list(map(work, batch)))
    except Exception as error:
        future.set_exception(error)
    return future


_unpacked = lru_cache(1)(pickle.loads)


def _do_packed(packed: bytes, batch: Sequence[Any]) -> list[Any]:
    return list(map(_unpacked(packed)[0], batch))


def _become_helper(parent: int) -> None:
    from joblib.externals.loky import process_executor

    # loky would take the loading of our kernels for a leak, and replace the helper with a warning.
    process_executor._MAX_MEMORY_LEAK_SIZE = sys.maxsize
    _sharing.acquire()
    end_with(parent)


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
