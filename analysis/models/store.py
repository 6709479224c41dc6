"""Best-fit parameters, kept so that the pages of one dataset, or one report, fit each model once."""

import hashlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, Protocol

import numpy as np

from .. import Array


class FitStore(Protocol):
    def get(self, key: str, /) -> Array | None: ...

    def __setitem__(self, key: str, parameters: Array, /) -> None: ...


_store: ContextVar[FitStore | None] = ContextVar("fits", default=None)


@contextmanager
def keeping_fits(store: FitStore | None = None) -> Iterator[FitStore]:
    """Within this, no search is made twice. Without a `store`, any enclosing one is used, or else a dictionary."""
    store = _store.get() if store is None else store
    token = _store.set(store := {} if store is None else store)
    try:
        yield store
    finally:
        _store.reset(token)


def remembered(search: Callable[[], Array], settings: tuple[Any, ...], *data: Array) -> Array:
    """What `search` finds, which must depend on nothing but `settings` and `data`."""
    if (store := _store.get()) is None:
        return search()
    digest = hashlib.sha256(repr((settings, [(values.shape, values.dtype) for values in data])).encode())
    for values in data:
        digest.update(np.ascontiguousarray(values).data)
    if (found := store.get(digest.hexdigest())) is None:
        store[digest.hexdigest()] = found = search()
    return found
