"""The whole `langevin` analysis of cells with shapes, each also fitted alone, against the release."""

from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

import amoeboid
from benchmarks.release import against_release

SETUP = """
import copy
tracks = amoeboid.read({path!r})
amoeboid.run("langevin", tracks.take_rows(tracks.cell_index < 1))
"""


def check(ours, released):
    """The release's intervals are narrower by design, so only the times are compared."""
    np.testing.assert_allclose(ours["times"]["best_fit"], released["times"]["best_fit"], rtol=0.01)
    close = np.isclose(ours["cell_times"]["best_fit"], released["cell_times"]["best_fit"], rtol=0.01).mean()
    assert close > 0.95, close
    return f"pooled times within 1%, and {close:.1%} of those of single cells"


def races():
    with TemporaryDirectory() as folder:
        for cells in (50, 100):
            path = Path(folder, f"{cells}.csv")
            amoeboid.simulate("tcells", cells=cells, frames=200).to_table().to_csv(path, index=False)
            yield against_release(
                job=f"Whole langevin analysis of {cells} cells with shapes",
                setup=SETUP.format(path=str(path)),
                work="dict(amoeboid.run('langevin', copy.copy(tracks)).tables)",  # a copy has not been diagnosed yet
                goal=5,
                check=check,
            )
