import numpy as np
import pandas as pd
import pytest
from hypothesis import given, strategies as st

from amoeboid.analysis.data import Tracks
from amoeboid.analysis.errors import UnsuitableData
from amoeboid.analysis.kinematics import track_curves
from amoeboid.analysis.motility import MeasureOptions, measures
from amoeboid.analysis.simulate.persistent import PersistentSimulation, simulate_persistent

# The T cells that celltrackR's vignette "Track Analysis Methods" draws at random; of 5828, the part after its gap.
VIGNETTE_SAMPLE = """25 5828 8793 6782 41 6403 8076 7636 9574 8529 8755 6375 7071 104 27 24 5695 7093 5945 62 30 50 6761
37 9136 20 43 7832 6425 126 246 106 7581 31 9334 226 66 11 39 7181 7816 6276 9499 9270 8847 8198 9264 7603 9014 96"""


def pooled(tracks, **options):
    return measures(tracks, MeasureOptions(**options)).tables["measures"].set_index("measure")


def msd_of(tracks, lags):
    return track_curves(tracks, lags)[0]


@pytest.fixture(scope="module")
def lymph_node(reference_data):
    path = reference_data / "trackers" / "celltrackr" / "t-cells.txt"
    table = pd.read_csv(path, sep=" ", names=["cell", "t", "x", "y", "z"])
    return table.assign(frame=table["t"] // 24).drop(columns="t")


@given(st.integers(0, 1000), st.sampled_from([2, 3]))
def test_every_measure_equals_its_literal_formula(seed, dimensions):
    walk = PersistentSimulation(cells=4, frames=25, gaps=0.15, ragged=True, dimensions=dimensions, seed=seed)
    table = simulate_persistent(walk).to_table().round(0)  # rounding makes steps of length zero
    tracks = Tracks.from_table(table[["cell", "frame", *"xyz"[:dimensions]]], frame_interval=30, length_unit="µm")
    tables = measures(tracks, MeasureOptions(fit_lag=4, arrest_speed=3)).tables
    cosines = {lag: [] for lag in tables["direction_autocorrelation"]["lag"]}
    for (_, track), found in zip(table.groupby("cell", sort=False), tables["tracks"].itertuples(), strict=True):
        points = track[list("xyz"[:dimensions])].to_numpy()
        at = dict(zip(track["frame"], points, strict=True))
        steps = {t: at[t + 1] - at[t] for t in at if t + 1 in at}
        sizes = pd.Series([np.linalg.norm(step) for step in steps.values()], dtype=float)
        unit = {t: step / np.linalg.norm(step) for t, step in steps.items() if step.any()}
        own = {lag: [unit[t] @ unit[t + lag] for t in unit if t + lag in unit] for lag in cosines}
        cosines = {lag: cosines[lag] + own[lag] for lag in cosines}
        msd = [pd.Series([((at[t + k] - at[t]) ** 2).sum() for t in at if t + k in at]).mean() for k in range(1, 5)]
        distance, path = np.linalg.norm(points[-1] - points[0]), np.linalg.norm(np.diff(points, axis=0), axis=1).sum()
        expected = {
            "speed": sizes.mean() / 30,
            "arrest_coefficient": (sizes * 2 < 3).mean(),
            "displacement": distance,
            "straightness": distance / path,
            "turning_angle": pd.Series(np.degrees(np.arccos(np.clip(own[1], -1, 1)))).mean(),
        }
        if np.min(msd) > 0:
            expected["msd_exponent"] = np.polyfit(np.log([1, 2, 3, 4]), np.log(msd), 1)[0]
            expected["diffusion_coefficient"] = np.polyfit([60, 90, 120], msd[1:], 1)[0] / (2 * dimensions)
        for name, value in expected.items():
            assert getattr(found, name) == pytest.approx(value, abs=1e-6, nan_ok=True), name
    literal = [pd.Series(values, dtype=float).mean() for values in cosines.values()]
    np.testing.assert_allclose(tables["direction_autocorrelation"]["autocorrelation"], literal, atol=1e-9)


def test_speed_is_what_celltrackr_prints(lymph_node):
    track = lymph_node[lymph_node["cell"] == 6782].drop(columns="z")
    printed = [0.5691371, 0.5598416, 0.4303781, 0.3544625, 0.3060988, 0.2730659, 0.2824031]
    found = [pooled(Tracks.from_table(track[:n], frame_interval=24)).loc["speed", "mean"] for n in range(2, 9)]
    np.testing.assert_allclose(found, printed, atol=5e-8, rtol=0)


def test_msd_is_what_celltrackr_prints(lymph_node):
    sample = lymph_node[lymph_node["cell"].astype(str).isin(VIGNETTE_SAMPLE.split())]
    sample = sample.query("cell != 5828 or frame >= 18").drop(columns="z")
    msd = msd_of(Tracks.from_table(sample), 5).grouped(np.zeros(50, int)).means[0, 1:]
    assert msd[0] == pytest.approx(19.26447, abs=5e-6)
    np.testing.assert_allclose(msd, [19.3, 41.5, 67.9, 97.1, 128.3], atol=0.05, rtol=0)


@pytest.mark.filterwarnings("ignore")
def test_each_tracks_msd_is_trackpys(lymph_node):
    trackpy = pytest.importorskip("trackpy")
    table = lymph_node[lymph_node["cell"].isin([1, 8, 210, 5828])]  # the last two have a gap
    theirs = trackpy.imsd(table.rename(columns={"cell": "particle"}), 1, 1, 10, pos_columns=list("xyz"))
    np.testing.assert_allclose(msd_of(Tracks.from_table(table), 10).means[:, 1:], theirs.to_numpy().T, rtol=1e-6)


def test_a_random_walk_gives_its_diffusion_coefficient_and_honest_intervals():
    walk = {"cells": 40, "frames": 30, "persistence": 0, "diffusion": 6, "speed_spread": 0.2, "ragged": True}
    runs = [pooled(simulate_persistent(PersistentSimulation(**walk, noise=0, seed=seed))) for seed in range(60)]
    for name, truth in (("diffusion_coefficient", 6 / 30), ("msd_exponent", 1), ("turning_angle", 90)):
        found = pd.DataFrame([run.loc[name] for run in runs])
        assert found["pooled"].mean() == pytest.approx(truth, rel=0.04)
        assert ((found["low"] < truth) & (truth < found["high"])).mean() > 0.85


def test_there_is_no_default_arrest_speed_without_micrometres_and_an_interval():
    table = pd.DataFrame({"cell": 1, "frame": range(5), "x": [0, 0.5, 1, 5, 9], "y": 0.0})
    assert "arrest_coefficient" not in pooled(Tracks.from_table(table, frame_interval=60)).index
    assert "arrest_coefficient" not in pooled(Tracks.from_table(table, length_unit="µm")).index
    assert pooled(Tracks.from_table(table), arrest_speed=1).loc["arrest_coefficient", "pooled"] == 0.5
    calibrated = Tracks.from_table(table, frame_interval=60, length_unit="µm")
    assert pooled(calibrated).loc["arrest_coefficient", "pooled"] == 0.5


def test_noise_that_passes_for_speed_is_pointed_out():
    still = simulate_persistent(PersistentSimulation(diffusion=0.001, noise=1))
    assert "noise" in measures(still).warnings[0]
    assert not measures(simulate_persistent()).warnings


def test_tracks_without_steps_are_refused():
    with pytest.raises(UnsuitableData, match="consecutive"):
        measures(Tracks.from_table(pd.DataFrame({"cell": [1, 1, 2], "frame": [0, 2, 0], "x": 1.0, "y": 2.0})))
