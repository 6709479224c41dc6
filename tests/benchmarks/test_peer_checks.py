"""Each race's check accepts a right result, and refuses a wrong or a missing one."""

from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

import amoeboid
from benchmarks.peers import DISAGREES, row
from benchmarks.race import Race

pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning")  # from importing the peers
WRONG = (1.2, np.nan)  # factors on a result


def job(name):
    return pytest.importorskip(f"benchmarks.jobs.{name}")


def first_race(name):
    return next(iter(job(name).races()))


def tells_apart(check, wrong=WRONG):
    assert check(1.0)
    for factor in wrong:
        with pytest.raises(AssertionError):
            check(factor)


def test_msd():
    race = first_race("msd")
    ours = race.ours()
    tells_apart(lambda factor: race.check(ours.assign(msd=ours["msd"] * factor), {"trackpy": ours["msd"]}))


def test_covariance():
    race = first_race("covariance")
    ours, peers = race.ours(), {"ccovf": race.peers["ccovf"]()}
    tells_apart(lambda factor: race.check(ours.assign(imag=ours["imag"] * factor), peers))


def test_maxent():
    race = first_race("maxent")
    (fit,) = race.ours()
    tells_apart(lambda factor: race.check([SimpleNamespace(J=fit.J, H=fit.H * factor)], {job("maxent").PEER: [fit]}))


def test_pairs():
    tells_apart(lambda factor: first_race("pairs").check(0.01 * factor, {job("pairs").PEER: 0.01}))


def test_alignment():
    race, aligned = first_race("alignment"), SimpleNamespace(verdict="alignment")
    assert race.check(aligned, {"small": aligned})
    with pytest.raises(AssertionError):
        race.check(SimpleNamespace(verdict="no evidence"), {"small": aligned})


def test_mesh():
    race = first_race("mesh")
    ours, peers = race.ours(), {"pyshtools": race.peers["pyshtools"]()}
    tells_apart(lambda factor: race.check(ours * factor, peers))


def test_langevin_fit():
    fits = job("langevin_fit")
    truth = np.array([-np.trace(fits.TRUTH.A_v), np.trace(fits.TRUTH.D)])
    traces = truth * np.random.default_rng(0).normal(1, 0.05, (fits.TRACKS, 2))
    tells_apart(lambda factor: fits.check(traces * factor, {"statsmodels": traces}))


def test_track_fit():
    fits, tracks = job("track_fit"), amoeboid.simulate("persistent", frame_interval=1)

    def check(factor):
        models = pd.DataFrame({"model": ["one"], "longest_time": 3 * factor, "diffusion": 2.0, "noise": 0.3})
        return fits.check(tracks, SimpleNamespace(tables={"models": models}), {fits.PEER: np.array([3, 2, 0.3])})

    tells_apart(check)


def test_tsne():
    features = np.random.default_rng(0).normal(0, 5, (200, 2))  # in two dimensions, their own good map
    tells_apart(
        lambda factor: job("tsne").no_worse(features, features * [1, factor], {"peer": features}), (0.01, np.nan)
    )


def test_kinds():
    kinds, truth = job("kinds"), np.arange(20) % 2
    tracks = SimpleNamespace(cells=pd.DataFrame({"true_kind": truth}))

    def check(factor):
        run = SimpleNamespace(tables={"tracks": pd.DataFrame({"population": (1 - truth) * factor})})
        return kinds.check([tracks], [run], {kinds.PEER: [truth]})

    tells_apart(check, (0,))


def test_reading():
    reading = job("reading")
    table = reading.tidy_table(1000)
    ours = amoeboid.read(table)
    tells_apart(lambda factor: reading.same_positions(ours, {"pandas.read_csv": table.assign(x=table["x"] * factor)}))


def test_command():
    table = pd.DataFrame({"msd": [1.0, 2.0]})
    tells_apart(lambda factor: job("command").check(table, True, (table * factor, 3), {}))
    with pytest.raises(AssertionError):
        job("command").check(table, True, (table, 0), {})


def test_a_disagreement_is_shown_in_its_row():
    def check(ours, peers):
        assert ours == peers["peer"]

    cells = row(
        Race(job="job", ours=lambda: 1, peers={"peer": lambda: 2}, goal=2, check=check), iter(range(99)).__next__
    )
    assert cells[-1].startswith(DISAGREES)
    assert cells[-2] == "2x, missed"


def test_shape_fit():
    def tables(factor):
        return {"times": pd.DataFrame({"best_fit": [9.0]}), "cell_times": pd.DataFrame({"best_fit": [8 * factor, 7]})}

    tells_apart(lambda factor: job("shape_fit").check(tables(factor), tables(1)))


def test_simulated_tests():
    tests = pd.DataFrame({"p": [1 / 400, 0.5]})
    tells_apart(lambda factor: job("simulated_tests").check(tests * factor, tests))
