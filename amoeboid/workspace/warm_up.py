"""Compile the numerical kernels into their disk cache while the user is still on the first page."""

import contextlib
import sys
from pathlib import Path

from filelock import FileLock, Timeout

from amoeboid.analysis import UnsuitableData
from amoeboid.api import run
from amoeboid.demos import DEMOS, demo_tracks
from amoeboid.version import VERSION
from amoeboid.workspace.background import settle_in

FIRST_USES = {
    "tcells": ("motion", "langevin", "covariance", "tsne", "third-order", "variability"),
    "experiment": ("overview",),
    "aligning": ("langevin", "maxent"),
    "stop-and-go": ("behaviours",),
    "wells": ("forces",),
}


def compile_kernels() -> None:
    for demo in DEMOS:
        tracks = demo_tracks(demo)
        for name in FIRST_USES.get(demo, ()):
            with contextlib.suppress(UnsuitableData):
                run(name, tracks)


def main(home: Path) -> None:
    settle_in(niceness=19)
    done = home / f"compiled-{VERSION}"
    with contextlib.suppress(Timeout), FileLock(home / "warm-up.lock", timeout=0):
        if not done.exists():
            compile_kernels()
            done.touch()


if __name__ == "__main__":
    main(Path(sys.argv[1]))
