"""Recordings that differ while the cells do not. Mostly both conditions hold the very same cells."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import amoeboid
from amoeboid.analysis.comparison import CompareOptions, compare
from amoeboid.analysis.data import Tracks
from amoeboid.analysis.errors import UnsuitableData
from amoeboid.analysis.simulate import flawed
from calibration import experiments as lab

SHAPE = ["straightness", "turning_angle", "direction_autocorrelation", "msd_exponent"]


def rows(tracks, **options):
    return compare(tracks, CompareOptions(models=False, **options)).tables["comparison"].set_index("measure")


def twins(first, second, cells=40, **settings):
    tables = []
    for name, own in {"a": first, "b": second}.items():
        table = lab.experiment(0, cells, [lab.Condition(**own)], **{"repeats": 4} | settings).to_table()
        tables.append(table.assign(condition=name, movie=name + table["repeat"]))
    return Tracks.from_table(pd.concat(tables), frame_interval=60, length_unit="µm")


@pytest.mark.parametrize("both", [{}, {"moves": lab.two_times}, {"flaws": [lab.smoothed], "noise": 0.6}])
def test_slower_cells_turn_more_by_noise_alone_which_is_no_finding(both):
    found = rows(twins(both, both | {"speed": 0.5}))
    assert found.loc["speed", "significant"]
    assert found.loc["turning_angle", "percent"] > 5
    assert "Noise" in found.loc["turning_angle", "reason"]
    assert (found.loc[SHAPE, "p"] > 0.05).all()


@pytest.mark.parametrize("speed", [1, 0.5])
def test_a_real_loss_of_persistence_is_still_found(speed):
    found = rows(twins({}, {"speed": speed, "persistence": 0.25}, repeats=6))
    assert found.loc[["straightness", "msd_exponent"], "significant"].all()


def test_more_noise_in_one_condition_is_no_finding():
    found = rows(twins({}, {"noise": 0.8}))
    assert found.loc["speed", "percent"] > 5
    assert not found["significant"].any()


@pytest.mark.parametrize(
    ("flaw", "words"), [(lab.smoothed, "smoothed"), (lab.rounded(3), "Rounding"), (lab.relinked(80), "Wrong links")]
)
def test_a_flaw_of_one_condition_leaves_a_reason_and_no_test(flaw, words):
    turning = rows(twins({}, {"flaws": [flaw]})).loc["turning_angle"]
    assert words in turning["reason"]
    assert np.isfinite(turning["difference"]) and np.isnan(turning["p"]) and not turning["significant"]


def test_a_shaking_stage_is_taken_out():
    found = rows(twins({}, {"flaws": [lab.shaken]}))
    assert abs(found.loc["speed", "percent"]) < 3
    assert not found["significant"].any()


def test_the_depth_of_a_stack_changes_no_measure():
    stacks = ({"flaws": [lab.in_view(depth)]} for depth in (40, 80))
    found = rows(twins(*stacks, cells=1500, repeats=2, dimensions=3, speed_spread=0.5))
    assert (found.loc[["speed", "speed_xy", "displacement", "diffusion_coefficient"], "percent"].abs() < 4).all()
    assert (found.loc[["straightness", "msd_exponent"], "percent"].abs() < 0.5).all()


def test_a_narrow_field_is_no_finding():
    found = rows(twins({}, {"flaws": [lab.in_view(50, slice(2))]}, cells=600, repeats=6))
    assert found.loc["msd_exponent", "percent"] < -1
    assert (found["p"] > 0.05).all()


def test_xy_and_z_are_told_apart():
    found = rows(twins({}, {"flaws": [lambda path, rng: path * [1, 1, 0.5]]}, dimensions=3))
    assert found.loc[["speed_z", "speed_xy", "diffusion_xy"], "percent"].tolist() == pytest.approx([-50, 0, 0])


def test_unequal_numbers_of_cells_cannot_turn_a_difference_round():
    tracks = twins({}, {"speed": 0.8}, repeats=3)
    movie, rare = tracks.cells["movie"], np.arange(len(tracks.cells)) % 40 >= 10
    fast = np.where(tracks.cells["repeat"] == "1", 5, 1)[tracks.cell_index, None]
    tracks = replace(tracks, position=tracks.position * fast).take_cells(
        ~(movie.isin(["a1", "b2", "b3"]) & rare).to_numpy()
    )
    speed = rows(tracks).loc["speed"]
    assert speed["low"] < speed["difference"] < min(speed["high"], 0)


def test_a_screen_needs_a_control_and_fits_no_models_unasked():
    tracks = lab.screen(0, 4, 130, frames=8, repeats=2)
    with pytest.raises(UnsuitableData, match="Name a control"):
        compare(tracks)
    result = compare(tracks, CompareOptions(control="control"))
    assert result.tables["comparison"]["second"].nunique() == 129
    assert any("no models are fitted" in sentence for sentence in result.warnings)


def late(path, rng):
    return np.where(np.arange(len(path))[:, None, None, None] >= 40, path, np.nan)


@pytest.mark.parametrize("flaw", [lab.ended(20), late])
@pytest.mark.parametrize("speed", [1, 0.5])
def test_cells_that_tire_are_compared_in_the_time_that_both_were_filmed(flaw, speed):
    both = {"moves": lab.tiring, "noise": 0}
    tested = rows(twins(both | {"flaws": [flaw]}, both | {"speed": speed}, frames=90), measures=("speed",))
    assert tested.loc["speed", "percent"] == pytest.approx(100 * (speed - 1), abs=0.01)


def test_a_longer_movie_makes_no_difference_among_many_conditions_or_in_shares():
    short, long = lab.Condition(moves=lab.tiring, flaws=[lab.ended(20)]), lab.Condition(moves=lab.tiring)
    tracks = lab.experiment(0, 40, [long, long, short], repeats=5, frames=90)
    for options in ({"measures": ("speed", "mean(speed) > 1.5")}, {"group_by": "speed > 1.5", "measures": ("speed",)}):
        tested = amoeboid.run("compare", tracks, **options).tables["comparison"]
        assert tested["difference"].abs().max() > 0.3 and not tested["significant"].any()


def test_circling_cells_are_not_compared_in_the_time_of_a_walk():
    tracks = flawed.experiment(0, dict.fromkeys("ab", lambda rng, _: flawed.circling(rng)))
    measures = set(compare(tracks).tables["comparison"]["measure"])
    assert "speed" in measures and not measures & {"persistence_time", "model_diffusion"}


def test_smoothing_explains_a_slightly_lower_speed_and_no_other():
    smoothed = {"flaws": [lab.smoothed]}
    assert not rows(twins({}, smoothed)).loc["speed", "significant"]
    assert rows(twins({"speed": 0.5}, smoothed)).loc["speed", "significant"]
    assert rows(twins({}, smoothed | {"speed": 0.5})).loc["speed", "significant"]
