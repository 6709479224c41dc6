import numpy as np
import pandas as pd
import pytest
from hypothesis import given, strategies as st

from amoeboid.analysis.data import Tracks
from amoeboid.analysis.errors import UnsuitableData
from amoeboid.analysis.motility import MeasureOptions, measures
from amoeboid.analysis.simulate.persistent import PersistentSimulation, simulate_persistent


def pooled(tracks, **options):
    return measures(tracks, MeasureOptions(**options)).tables["measures"].set_index("measure")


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
