"""What a container or a batch system allows this process, which the machine's own figures do not show.

Linux keeps it in control groups. A limit on any group above the process's own holds too.
"""

import math
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path, PurePosixPath

ROOT = Path("/")


def allowed_bytes(root: Path = ROOT) -> float:
    """Infinite without a limit."""
    limits = (_numbers(group, "memory.max", "memory.limit_in_bytes") for group in _groups(root, "memory"))
    return min((limit for own in limits for limit in own), default=math.inf)


def allowed_cores(root: Path = ROOT) -> float:
    """The CPU time per second, which may be a fraction. Infinite without a limit."""
    quotas = (_numbers(group, "cpu.max", "cpu.cfs_quota_us", "cpu.cfs_period_us") for group in _groups(root, "cpu"))
    return min((own[0] / own[1] for own in quotas if len(own) == 2), default=math.inf)


def _groups(root: Path, controller: str) -> Iterator[Path]:
    """Version 2 has one tree, and version 1 a tree per controller. A container may see only the top of either."""
    with suppress(OSError):
        for line in (root / "proc/self/cgroup").read_text(encoding="utf-8", errors="replace").splitlines():
            _, controllers, place = line.split(":", 2)
            if not controllers or controller in controllers.split(","):
                own = PurePosixPath(place.lstrip("/"))
                yield from (root / "sys/fs/cgroup" / controllers / group for group in (own, *own.parents))


def _numbers(group: Path, *names: str) -> list[int]:
    """Those in these files. No limit is written as max or as -1."""
    words = []
    for name in names:
        with suppress(OSError):
            words += (group / name).read_text(encoding="ascii").split()
    return [int(word) for word in words if word.isdigit()]
