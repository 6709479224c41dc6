"""A small `amoeboid run` as a whole process, against a Python that only imports pandas and scipy.stats."""

from functools import partial
from io import StringIO
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd

import amoeboid
from benchmarks.processes import compile_sources, python
from benchmarks.race import Race

PEER = "import pandas, scipy.stats"
MAIN_TABLES = {"motion": "msd", "langevin": "times"}


def run(name, path, flags):
    """The main table, and how many figures were written beside it."""
    with TemporaryDirectory() as out:
        python("-m", "amoeboid", "run", name, path, "--out", out, *flags)
        return pd.read_csv(Path(out, f"{MAIN_TABLES[name]}.csv")), len(list(Path(out).glob("*.svg")))


def check(expected, with_figures, ours, peers):
    """The peer computes nothing, so the command is held to the API instead."""
    table, figures = ours
    expected = pd.read_csv(StringIO(expected.to_csv(index=False)))  # empty text comes back as missing
    pd.testing.assert_frame_equal(table, expected, check_dtype=False, rtol=1e-9)
    assert bool(figures) == with_figures, f"{figures} figures"
    return f"the API's table; {figures} figures"


def races():
    compile_sources()
    with TemporaryDirectory() as folder:
        path = Path(folder) / "tracks.csv"
        amoeboid.simulate("persistent", cells=50, frames=60).to_table().to_csv(path, index=False)
        for name, table in MAIN_TABLES.items():
            expected = amoeboid.run(name, amoeboid.read(path)).tables[table]
            for flags in (["--no-figures"], []):
                yield Race(
                    job=f"`{' '.join(['amoeboid run', name, *flags])}`, 50 × 60 points, whole process",
                    ours=partial(run, name, path, flags),
                    peers={PEER: partial(python, "-c", PEER)},
                    goal=1 / 2,
                    check=partial(check, expected, not flags),
                )
