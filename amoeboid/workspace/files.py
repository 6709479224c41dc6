"""Files that are either whole or absent, whenever the process dies."""

import hashlib
import os
import secrets
import shutil
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, Any, TypeVar

import orjson

_JSON = orjson.OPT_SERIALIZE_NUMPY
PATIENCE_SECONDS = 3.0

Outcome = TypeVar("Outcome")


def patiently(action: Callable[[], Outcome]) -> Outcome:
    """Windows refuses to replace, move or delete what anyone has open, and to open what is being replaced."""
    deadline, pause = time.monotonic() + PATIENCE_SECONDS, 0.001
    while True:
        try:
            return action()
        except PermissionError:
            if time.monotonic() > deadline:
                raise
        time.sleep(pause)
        pause = min(2 * pause, 0.05)


@contextmanager
def replacing(path: Path, durable: bool = True) -> Iterator[IO[bytes]]:
    """Write under a temporary name, then rename. A `durable` file also outlasts a power cut."""
    temporary = temporary_name(path)
    try:
        temporary.touch(0o600)
        with temporary.open("wb") as file:
            yield file
            if durable:
                file.flush()
                os.fsync(file.fileno())
        patiently(lambda: temporary.replace(path))
    finally:
        temporary.unlink(missing_ok=True)
    if durable:
        sync_folder(path.parent)


def sync_folder(folder: Path) -> None:
    with suppress(OSError):  # Windows, and some network file systems, cannot
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


def temporary_name(path: Path) -> Path:
    return path.with_name(f".partial-{secrets.token_hex(8)}")


def remove_folder(folder: Path) -> None:
    """The rename makes it vanish at once, so that nobody sees half of it."""
    doomed = temporary_name(folder)
    try:
        patiently(lambda: folder.rename(doomed))
    except FileNotFoundError:
        return
    shutil.rmtree(doomed, ignore_errors=True)


def write_json(path: Path, value: Any, durable: bool = True) -> None:
    with replacing(path, durable) as file:
        file.write(orjson.dumps(value, option=_JSON))


def read_json(path: Path) -> Any:
    """The file's value, or None if there is no such file."""
    try:
        return orjson.loads(patiently(path.read_bytes))
    except FileNotFoundError:
        return None


def as_stored(value: Any) -> Any:
    """The value as it would be read back."""
    return orjson.loads(orjson.dumps(value, option=_JSON))


def fingerprint(value: Any) -> str:
    return hashlib.sha256(orjson.dumps(value, option=_JSON | orjson.OPT_SORT_KEYS)).hexdigest()[:24]
