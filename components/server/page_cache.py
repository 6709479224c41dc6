"""Recently drawn pages, as JSON text. They can always be drawn again, so a Redis that is down only costs time."""

import contextlib
import sys
import threading
from collections import OrderedDict
from collections.abc import Callable
from typing import Any

from cachelib.serializers import BaseSerializer
from flask import Flask, current_app
from flask_caching import Cache
from flask_caching.backends.base import BaseCache
from redis import RedisError

from amoeboid.workspace.queue import REDIS_TIMEOUTS

MOST_BYTES = 32 * 2**20


class RecentPages(BaseCache):
    """Keeps the pages last used. SimpleCache counts entries and drops the oldest, so one slider would empty it."""

    def __init__(self) -> None:
        super().__init__()
        self._pages: OrderedDict[str, str] = OrderedDict()
        self._lock = threading.Lock()

    def get(self, key: str) -> str | None:
        with self._lock:
            if key in self._pages:
                self._pages.move_to_end(key)
            return self._pages.get(key)

    def set(self, key: str, value: str, timeout: Any = None) -> bool:
        with self._lock:
            self._pages[key] = value
            size = sum(map(sys.getsizeof, self._pages.values()))
            while size > MOST_BYTES:
                size -= sys.getsizeof(self._pages.popitem(last=False)[1])
        return True

    def clear(self) -> bool:
        with self._lock:
            self._pages.clear()
        return True


class _Text(BaseSerializer):
    """A page is text already. cachelib's default unpickles, and its JSON serializer logs an error for every miss."""

    def dumps(self, value: str, protocol: int = 0) -> bytes:
        return value.encode()

    def loads(self, bvalue: bytes | None) -> str | None:
        return None if bvalue is None else bvalue.decode()


def install_page_cache(server: Flask, redis_url: str | None) -> None:
    # Never on disk, where a deleted dataset would leave its pages behind.
    config: dict[str, Any] = {"CACHE_TYPE": f"{__name__}.RecentPages"}
    if redis_url:
        config = {
            "CACHE_TYPE": "RedisCache",
            "CACHE_REDIS_URL": redis_url,
            "CACHE_OPTIONS": REDIS_TIMEOUTS,
            "CACHE_KEY_PREFIX": "amoeboid-page-text-",
            "CACHE_SERIALIZER": _Text,
        }
    server.extensions["pages"] = Cache(server, config=config)


def cached_page(key: str, draw: Callable[[], str]) -> str:
    """Check that the user may see the dataset first: a key grants nothing."""
    cache = current_app.extensions["pages"]
    with contextlib.suppress(RedisError):
        if (drawn := cache.get(key)) is not None:
            return str(drawn)
    drawn = draw()
    with contextlib.suppress(RedisError):
        cache.set(key, drawn)
    return drawn


def forget_pages() -> None:
    with contextlib.suppress(RedisError):
        current_app.extensions["pages"].clear()
