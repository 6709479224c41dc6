import itertools
from concurrent.futures import Future

import pandas as pd
import pytest

import amoeboid
from amoeboid.analysis.numerics import parallel, processes


def use_cores(monkeypatch, count):
    for module in (parallel, processes):
        monkeypatch.setattr(module, "usable_cores", lambda: count)


@pytest.fixture(autouse=True)
def two_cores(monkeypatch):
    use_cores(monkeypatch, 2)


def test_threads_keep_the_order_and_run_only_a_little_ahead():
    source = itertools.count()
    squares = parallel.map_threads(lambda n: n * n, source)
    assert list(itertools.islice(squares, 30)) == [n * n for n in range(30)]
    assert next(source) < 50


def test_a_fit_gives_the_same_numbers_on_one_core(monkeypatch):
    tracks = amoeboid.simulate("tcells", cells=100, frames=100)
    monkeypatch.setattr(processes, "TRIAL_SECONDS", 1e-12)
    monkeypatch.setattr(processes, "SECONDS_PER_PROCESS", 1e-12)
    monkeypatch.setattr(Future, "cancel", lambda future: False)  # so that this process takes nothing back
    together = amoeboid.run("langevin", tracks, sectors=(2,), single_cells=6).tables
    use_cores(monkeypatch, 1)
    for name, table in amoeboid.run("langevin", tracks, sectors=(2,), single_cells=6).tables.items():
        pd.testing.assert_frame_equal(table, together[name], check_exact=True)
    assert together["cell_times"]["cell"].nunique() == 6
