"""One job, done by us and by its peers on the same input."""

import argparse
import multiprocessing
import os
import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import psutil

Clock = Callable[[], float]


class SelfTimed(ABC):
    """Work that runs elsewhere, and leaves its own preparation out of its time."""

    @abstractmethod
    def timed(self, clock: Clock) -> tuple[float, Any]: ...


@dataclass(frozen=True, kw_only=True)
class Race:
    job: str
    ours: Callable[[], Any] | SelfTimed
    peers: Mapping[str, Callable[[], Any] | SelfTimed]  # the fastest of them is the one to beat
    goal: float  # the least ratio of the peer's time to ours
    # Takes our result and the peers' by name. Raises `AssertionError`, or says how closely they agree.
    check: Callable[[Any, Mapping[str, Any]], str]


def best_time(work: Callable[[], Any] | SelfTimed, clock: Clock = time.perf_counter) -> tuple[float, Any]:
    """The least of up to five timings, and the result. Work that takes over four seconds runs once."""
    if isinstance(work, SelfTimed):
        return work.timed(clock)
    times: list[float] = []
    while len(times) < 5 and sum(times) < 4:
        start = clock()
        result = work()
        times.append(clock() - start)
    return min(times), result


def cpu_time() -> float:
    """The CPU time of this process and of its children, whether they have ended or wait for more work."""
    living = 0.0
    for child in multiprocessing.active_children():
        with suppress(psutil.Error):
            living += sum(psutil.Process(child.pid).cpu_times()[:2])
    ended = os.times()
    return time.process_time() + ended.children_user + ended.children_system + living


def add_clock(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--cpu-time",
        dest="clock",
        action="store_const",
        const=cpu_time,
        default=time.perf_counter,
        help="count CPU time over all threads, on a busy machine",
    )


def add_names(parser: argparse.ArgumentParser, what: str, names: Collection[str]) -> None:
    """Positional arguments that choose among `names`. Before Python 3.12, `choices` would refuse an empty list."""

    def known(name: str) -> str:
        if name not in names:
            raise argparse.ArgumentTypeError(f"choose from {', '.join(names)}")
        return name

    parser.add_argument(what, nargs="*", type=known, help=f"any of {', '.join(names)}; all by default")
