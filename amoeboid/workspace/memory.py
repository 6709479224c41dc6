"""How much memory there is, and how a process gives back what it no longer needs."""

import ctypes
import gc
import threading
from collections.abc import Callable
from contextlib import suppress
from functools import lru_cache
from typing import Any, TypeVar, cast

import psutil
import pyarrow

from amoeboid.analysis.numerics import allowed_bytes

IDLE_SECONDS = 120  # longer than a page is usually read, since the next job then has to load its kernels again
Loader = TypeVar("Loader", bound=Callable[..., Any])

_caches: list[Any] = []


def usable_bytes() -> float:
    return min(float(psutil.virtual_memory().total), allowed_bytes())


def kept_until_idle(most: int) -> Callable[[Loader], Loader]:
    """As `lru_cache`, but `give_back` empties it."""

    def keeping(load: Loader) -> Loader:
        _caches.append(cached := lru_cache(most)(load))
        return cast(Loader, cached)

    return keeping


def give_back() -> None:
    for cached in _caches:
        cached.cache_clear()
    gc.collect()
    pyarrow.default_memory_pool().release_unused()
    with suppress(AttributeError, TypeError):  # only glibc has it, and only glibc holds on to what is freed
        ctypes.CDLL(None).malloc_trim(0)


def when_idle(act: Callable[[], None]) -> Callable[[], None]:
    """Returns a function to call at each use. `act` follows once whenever none has come for `IDLE_SECONDS`."""
    used = threading.Event()

    def watch() -> None:
        while used.wait():
            while used.wait(IDLE_SECONDS):
                used.clear()
            act()

    threading.Thread(target=watch, daemon=True).start()
    return used.set
