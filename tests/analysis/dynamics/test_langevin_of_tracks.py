from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, strategies as st

from amoeboid.analysis.data import Tracks
from amoeboid.analysis.dynamics.langevin import LangevinOptions, langevin
from amoeboid.analysis.errors import UnsuitableData
from amoeboid.analysis.options import Options
from amoeboid.analysis.result import Result
from amoeboid.analysis.simulate.persistent import PersistentSimulation, simulate_persistent
from amoeboid.views.dynamics.langevin.walk_page import present
from calibration.measure import rates

CELLS = PersistentSimulation(frames=30, drift=(0.3, -0.2), gaps=0.05, speed_spread=0.5)


def langevin_of_tracks(tracks, **options):
    return langevin(tracks, LangevinOptions(**options)).by_condition[""]


def longest_times(runs, **changes):
    """In frames."""
    samples = (simulate_persistent(replace(CELLS, frame_interval=1, seed=seed, **changes)) for seed in range(runs))
    return pd.DataFrame(langevin_of_tracks(tracks).tables["times"].iloc[0] for tracks in samples)


def page_of(findings, **values):
    options = Options(**values)
    return present(Result({"": findings}, options).judged(options).by_condition[""], options)


def test_time_is_unbiased_and_its_interval_covers():
    times = longest_times(80)
    assert times["time"].mean() == pytest.approx(3, rel=0.05)
    assert times.eval("status == 'ok' and low <= 3 <= high").mean() >= 0.9


def test_a_drift_for_every_cell_does_not_shorten_the_time():
    assert longest_times(30, cells=1, movies=50)["time"].mean() == pytest.approx(3, rel=0.07)


@pytest.mark.parametrize("name", ["unequal, Brownian", "unequal, τ = 100"])
def test_times_out_of_reach_are_unresolved_with_a_bound_that_holds(name):
    found = rates(f"langevin: {name}, 50 cells", 20)
    assert found["withheld: τ and D"] == 1
    assert found["covered: τ"] >= 0.85


def test_a_missed_second_time_withholds_the_first_or_widens_its_interval():
    times = longest_times(30, cells=30, frames=20, persistence=(6, 0.7), diffusion=(3, 0.7))
    missed = times.query("model == 'one'")
    assert missed["reason"].str.contains("second").mean() > 0.4
    assert times.eval("low <= 6 <= high").mean() >= 0.85


def test_tables_are_in_seconds_and_agree_with_the_truth():
    options = PersistentSimulation(
        cells=150, movies=2, frames=100, dimensions=3, persistence=(10, 1), diffusion=(6, 2), drift=(0.6, 0, -0.3)
    )
    findings = langevin_of_tracks(simulate_persistent(options))
    times, walk, drift, curves = (findings.tables[name] for name in ("times", "walk", "drift", "curves"))
    assert times[["m", "rank"]].to_numpy().tolist() == [[1, 1], [1, 2], [0, 1], [0, 2]]
    assert times["time"].tolist() == pytest.approx([300, 30, 300, 30], rel=0.25)
    estimates = walk[walk["m"] == 1].set_index("quantity")["estimate"]
    assert estimates[["diffusion", "noise"]].tolist() == pytest.approx([8 / 30, 0.3], rel=0.1)
    assert 30 < estimates["effective_time"] < 150
    assert drift["velocity"].tolist() == pytest.approx(np.array([0.6, 0, 0.6, 0, -0.3, -0.3]) / 30, abs=0.003)
    msd, covariance = (curves[(curves["curve"] == name) & (curves["lag"] <= 5)] for name in ("msd", "step_covariance"))
    assert msd["measured"].tolist() == pytest.approx(msd["fitted"].tolist(), rel=0.03)
    assert covariance["measured"].tolist() == pytest.approx(covariance["fitted"].tolist(), abs=0.06)
    page = page_of(findings)
    assert f"diffusion coefficient of {60 * estimates['diffusion']:.3g} µm²/min" in page.details[0]
    # Fürth's MSD over one frame, 2 D (1 - τ (1 - exp(-1/τ))), is 0.580 for the slow part and 1.472 for the fast one.
    assert times["share"].tolist() == pytest.approx([0.283, 0.717] * 2, abs=0.06)
    assert f"{times['share'][1]:.0%} of it keeps its direction for {times['time'][1] / 60:.3g} min" in page.headline
    assert "drift (up to 1." in page.details[-1] and "Report both times" in page.details[-1]
    assert "effective at this frame interval" in next(s.caption for s in page.sections if s.key == "walk")
    assert page_of(findings, sectors=[0]).headline.startswith("Along z")
    assert not page_of(findings, sectors=[2]).sections


def test_brownian_tracks_get_a_bound_and_their_diffusion_coefficient():
    findings = langevin_of_tracks(simulate_persistent(replace(CELLS, persistence=0, diffusion=3, speed_spread=0)))
    (time,) = findings.tables["times"].itertuples()
    assert (time.status, time.model, time.low) == ("unresolved", "none", 0)
    assert np.isnan(time.time) and time.high < 60
    assert findings.tables["walk"].set_index("quantity")["estimate"]["diffusion_5"] == pytest.approx(0.1, rel=0.1)
    assert "not resolved (less than" in page_of(findings).headline


@pytest.mark.parametrize("model", ["none", "one", "two"])
def test_a_model_can_be_imposed_and_the_noise_left_out(model):
    findings = langevin_of_tracks(simulate_persistent(replace(CELLS, noise=0)), noise=False, time_scales=model)
    assert findings.tables["times"]["model"].tolist() == [model] * (1 + (model == "two"))
    assert (findings.tables["models"]["noise"] == 0).all()
    assert "xy plane" in page_of(findings).headline


@pytest.mark.parametrize("velocity", [0, 0.1])
def test_cells_without_random_motion_are_refused(velocity):
    tracks = simulate_persistent(PersistentSimulation(diffusion=0, noise=0, drift=velocity))
    with pytest.raises(UnsuitableData, match="no random motion"):
        langevin_of_tracks(tracks)


def test_awkward_cells_are_recorded_and_do_not_stop_the_fit():
    table = simulate_persistent(PersistentSimulation(cells=20)).to_table()[["movie", "cell", "frame", "x", "y"]]
    table.loc[(table["cell"] == "1") & (table["frame"] > 30), "frame"] += 10**9
    still = pd.DataFrame({"movie": "still", "cell": "a", "frame": range(20), "x": 1.0, "y": 2.0})
    lone = pd.DataFrame({"movie": ["lone"], "cell": "b", "frame": 0, "x": 0.0, "y": 0.0})
    findings = langevin_of_tracks(Tracks.from_table(pd.concat([lone, table, still]).assign(z=5.0)))
    assert findings.tables["times"]["time"].tolist() == pytest.approx([3], rel=0.25)
    assert findings.tables["cells"].set_index("cell")["status"]["a"] == "failed"
    assert findings.warnings[0] == "Tracks of a single point are left out: 1 of 22."


def test_jumps_that_decide_the_fit_are_pointed_out():
    tracks = simulate_persistent(PersistentSimulation())
    jumps = 40.0 * ((tracks.frame > 30 + tracks.cell_index) & (tracks.cell_index < 10))
    (warning,) = langevin_of_tracks(replace(tracks, position=tracks.position + jumps[:, None])).warnings
    assert "wrong links" in warning


@given(
    cells=st.integers(1, 12),
    frames=st.integers(2, 25),
    movies=st.integers(1, 3),
    persistence=st.sampled_from([0, 0.3, 3, 1e5]),
    noise=st.sampled_from([0, 0.3, 30]),
    gaps=st.sampled_from([0, 0.8]),
)
def test_any_small_data_set_gets_a_page_or_a_refusal(**values):
    tracks = simulate_persistent(PersistentSimulation(**values))
    if len(tracks.frame) - len(tracks.cells) - values["movies"] < 10:
        with pytest.raises(UnsuitableData, match="10 steps"):
            langevin_of_tracks(tracks)
        return
    findings = langevin_of_tracks(tracks)
    times = findings.tables["times"]
    assert ((times["low"] <= times["high"]) == (times["verdict"] == "supported")).all()
    for table in (times, findings.tables["walk"]):
        assert ((table["status"] == "ok") == (table["reason"] == "")).all()
    assert (times["time"].between(times["low"], times["high"]) == (times["status"] == "ok")).all()
    assert "not available" not in page_of(findings).headline
