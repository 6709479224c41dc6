"""How much disk each user may fill, with uploads and with results."""

import contextlib
import os
import time
from pathlib import Path

from amoeboid.analysis.errors import InputError
from amoeboid.workspace.accounts import GUEST_PREFIX, is_guest
from amoeboid.workspace.configuration import Configuration
from amoeboid.workspace.dataset import DELETED, every_dataset

# Walking a user's folders for each of 10,000 uploaded meshes would take quadratic time.
RECOUNT_SECONDS = 10


class DiskQuota:
    def __init__(self, home: Path, configuration: Configuration) -> None:
        self._home, self._configuration = home, configuration
        self._used: dict[str, int] = {}
        self._counted, self._listing = 0.0, 0

    def spend(self, user: str, size: int, whose: str = "your") -> None:
        """Count `size` more bytes against the user, or refuse them."""
        # These change when any process deletes a dataset.
        listing = sum((self._home / folder).stat().st_mtime_ns for folder in ("datasets", DELETED))
        if listing != self._listing or time.monotonic() - self._counted > RECOUNT_SECONDS:
            self._used, self._counted, self._listing = {}, time.monotonic(), listing
        used, limits = self._used, {user: self._configuration.disk_gb}
        if is_guest(user):
            limits = {user: self._configuration.guest_gb, GUEST_PREFIX: self._configuration.disk_gb}
        for who, gigabytes in limits.items():
            if who not in used:
                used[who] = self._count(who)
            if used[who] + size > gigabytes * 1e9:
                whose = "the guests'" if who == GUEST_PREFIX else whose
                advice = "Delete a dataset, and then remove it for good, to make room."
                raise InputError(f"This would exceed {whose} {gigabytes:g} GB of disk. {advice}")
        for who in limits:
            used[who] += size

    def _count(self, who: str) -> int:
        total = 0
        for dataset, record in (*every_dataset(self._home), *every_dataset(self._home, DELETED)):
            if record.owner == who or (who == GUEST_PREFIX and is_guest(record.owner)):
                for folder, _, names in os.walk(dataset.folder):
                    for name in names:
                        with contextlib.suppress(FileNotFoundError):
                            total += Path(folder, name).stat().st_size
        return total
