"""The sessions that have not ended. A cookie only names one, so a copy of it is worth nothing after a log-out."""

import os
import secrets
import time
from contextlib import suppress
from pathlib import Path

from amoeboid.workspace.files import fingerprint, patiently

PRUNE_EVERY_SECONDS = 600


class Sessions:
    """Each is an empty file, which still fits on a full disk. Its time stamp is the moment at which it ends."""

    def __init__(self, home: Path) -> None:
        self._folder = home / "sessions"
        self._folder.mkdir(mode=0o700, exist_ok=True)
        self._pruned = 0.0

    def start(self, user: str, seconds: float) -> str:
        """The key of a new session."""
        if time.time() - self._pruned > PRUNE_EVERY_SECONDS:
            self._prune()
        key = f"{fingerprint(user)}.{secrets.token_urlsafe(16)}"
        self._path(key).touch(0o600)
        self.renew(key, seconds)
        return key

    def renew(self, key: str, seconds: float) -> None:
        with suppress(FileNotFoundError):  # ended meanwhile
            os.utime(self._path(key), (time.time() + seconds,) * 2)

    def is_live(self, key: str) -> bool:
        return _is_live(self._path(key))

    def any_of(self, user: str) -> bool:
        return any(map(_is_live, self._folder.glob(f"{fingerprint(user)}.*")))

    def end(self, key: str) -> None:
        patiently(lambda: self._path(key).unlink(missing_ok=True))

    def _prune(self) -> None:
        self._pruned = time.time()
        for path in self._folder.iterdir():
            with suppress(OSError):
                # A younger one may be about to get its time stamp.
                if path.stat().st_mtime < self._pruned - PRUNE_EVERY_SECONDS:
                    path.unlink()

    def _path(self, key: str) -> Path:
        return self._folder / f"{key.partition('.')[0]}.{fingerprint(key)}"


def _is_live(path: Path) -> bool:
    try:
        return patiently(path.stat).st_mtime > time.time()
    except FileNotFoundError:
        return False
