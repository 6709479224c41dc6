"""Races against the release 3f27705: the same lines of Python run on each side, in a process of their own.

The release is unpacked from git, and compiles its kernels anew. `AMOEBOID_RELEASE` may name a checkout of it instead.
"""

import os
import pickle
import subprocess
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from shutil import unpack_archive
from tempfile import TemporaryDirectory
from textwrap import dedent
from typing import Any

from amoeboid.location import ROOT
from benchmarks import race
from benchmarks.processes import python
from benchmarks.race import Clock, Race, SelfTimed

RELEASE = "3f27705"
# The release has a `benchmarks` package of its own, so the clocks are loaded by their path.
PROGRAM = """
import pickle, runpy, time
import amoeboid
{setup}
timing = runpy.run_path({timing!r})
with open({out!r}, "wb") as out:
    pickle.dump(timing["best_time"](lambda: {work}, {{**vars(time), **timing}}[{clock!r}]), out)
"""


@dataclass(frozen=True)
class Snippet(SelfTimed):
    setup: str
    work: str
    released: bool

    def timed(self, clock: Clock) -> tuple[float, Any]:
        checkout = (os.environ.get("AMOEBOID_RELEASE") or _unpacked().name) if self.released else str(ROOT)
        with TemporaryDirectory() as scratch:
            out = Path(scratch, "timed")
            parts = {"setup": dedent(self.setup), "work": self.work, "clock": clock.__name__}
            python("-P", "-c", PROGRAM.format(timing=race.__file__, out=str(out), **parts), PYTHONPATH=checkout)
            return pickle.loads(out.read_bytes())


@cache
def _unpacked() -> TemporaryDirectory:
    """Once for all races of a process, which then share its compiled kernels."""
    folder = TemporaryDirectory()
    archive = Path(folder.name, "release.zip")
    subprocess.run(["git", "-C", ROOT, "archive", "--output", archive, RELEASE], check=True)
    unpack_archive(archive, folder.name)
    return folder


def against_release(*, job: str, setup: str, work: str, goal: float, check: Callable[[Any, Any], str]) -> Race:
    """`setup` holds statements, which may use `amoeboid`, and should load the kernels with a small input.

    Only the expression `work` is timed. Its value must be plain (arrays, tables, text), and `check` takes ours and the
    release's. Give both sides one file to read, since their simulators differ.
    """
    return Race(
        job=job,
        ours=Snippet(setup, work, released=False),
        peers={RELEASE: Snippet(setup, work, released=True)},
        goal=goal,
        check=lambda ours, peers: check(ours, peers[RELEASE]),
    )
