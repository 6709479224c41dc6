"""Independent pieces of work on all cores.

Give each piece its own seed, and cut work into pieces by its size alone, so that the numbers do not depend on the
number of cores.
"""

import math
import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextvars import copy_context
from functools import cache
from itertools import chain, islice
from typing import TypeVar

from .container import allowed_cores

Item = TypeVar("Item")
Outcome = TypeVar("Outcome")

_allowed_cores = cache(allowed_cores)


def usable_cores() -> int:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return math.ceil(min(cores, _allowed_cores()))


def beside(work: Callable[[], Outcome]) -> Future[Outcome]:
    """Start `work` on a thread of its own, with the caller's store of fits."""
    pool = ThreadPoolExecutor(1)
    future = pool.submit(copy_context().run, work)
    pool.shutdown(wait=False)
    return future


def map_threads(work: Callable[[Item], Outcome], items: Iterable[Item]) -> Iterator[Outcome]:
    """Yield `work(item)` in order. It pays when `work` spends its time in NumPy or in `nogil` kernels."""
    cores, items = usable_cores(), iter(items)
    first = list(islice(items, 2))
    if cores == 1 or len(first) < 2:
        yield from map(work, chain(first, items))
        return
    with ThreadPoolExecutor(cores) as pool:
        # `pool.map` would start on everything at once, and hold all the outcomes in memory.
        started: deque[Future[Outcome]] = deque()
        for item in chain(first, items):
            started.append(pool.submit(work, item))
            if len(started) > 4 * cores:
                yield started.popleft().result()
        while started:
            yield started.popleft().result()
