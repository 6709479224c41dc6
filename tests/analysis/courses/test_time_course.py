from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import amoeboid
from amoeboid import InputError, Tracks, UnsuitableData
from amoeboid.analysis.inference import Binned
from amoeboid.analysis.simulate import flawed
from calibration.families.courses import (
    contact,
    crossing,
    dishes,
    fast_cells_leave,
    movie,
    noise_grows,
    paced,
    with_signal,
)


def course(tracks, **options):
    return amoeboid.run("time-course", tracks, **options)


def test_the_curve_is_the_mean_of_the_cells_in_view():
    tracks = with_signal(flawed.walkers(0, 20, 30, ragged=True), np.random.default_rng(0))
    found = course(tracks, measures=["signal", "signal < 1"]).tables["course"].set_index("measure")
    table = tracks.to_table()
    for name, values in {"signal": table["signal"], "signal < 1": table["signal"] < 1}.items():
        expected = values.groupby(table["time_s"]).mean()
        np.testing.assert_allclose(found.loc[name, ["time", "mean"]], expected.reset_index().astype(float))


def test_following_cells_is_least_squares_with_a_level_for_each():
    rng = np.random.default_rng(0)
    track, bin, values = rng.integers(8, size=200), rng.integers(5, size=200), rng.normal(size=200)
    fitted = np.linalg.lstsq(np.hstack([np.eye(5)[bin], np.eye(8)[track]]), values)[0][:5]
    np.testing.assert_allclose(np.diff(Binned.of(values, track, bin, (8, 5)).followed), np.diff(fitted))


@pytest.mark.parametrize(("flaw", "doubt"), [(fast_cells_leave, "enter and leave"), (noise_grows, "bleach")])
def test_a_flaw_that_moves_the_mean_is_named_and_is_no_change(flaw, doubt):
    result = course(movie(0, 400, flaw=flaw))
    test = result.tables["tests"].iloc[0]
    assert test["p_mean"] < 1e-4 and not test["significant"]
    assert doubt in result.page.as_text()


def test_movies_are_aligned_to_their_own_time_zero():
    movies = [flawed.straight(seed, 10, 40, noise=0.01) for seed in range(2)]
    tracks = flawed.joined([paced(own, 1 + (own.frame >= at)) for own, at in zip(movies, (10, 25), strict=True)])
    result = course(tracks, zero_frame="1: 10; 2: 25")
    curve = result.tables["course"]
    np.testing.assert_allclose(curve["mean"] * 60, 1 + (curve["time"] > 0), atol=0.03)
    assert "rises from 1 µm/min before time zero to 2 µm/min after" in result.page.as_text()
    for zero, message in [("1: 10", "missing for movie 2"), ("5; 3: 1", "names a movie '3'"), ("ten", "frame number")]:
        with pytest.raises(InputError, match=message):
            course(tracks, zero_frame=zero)


def test_a_fading_signal_is_flagged_and_can_be_corrected_from_its_baseline():
    tracks = flawed.walkers(0, 20, 40)
    signal = (1 + tracks.cell_index) * 0.97**tracks.frame
    assert "bleaching" in course(replace(tracks, columns={"dye": signal}), measures="dye").page.answers[0].headline
    tracks = replace(tracks, columns={"dye": signal * (1 + (tracks.frame >= 20))})
    curve = course(tracks, measures="dye", zero_frame=20, bleaching=True).tables["course"]
    np.testing.assert_allclose(curve["mean"], 10.5 * (1 + (curve["time"] > 0)))


def test_conditions_differ_in_course_and_not_merely_in_level():
    result = course(dishes(0, 30, changes=[0, -0.7], repeats=5))
    assert list(result.tables["tests"]["significant"]) == [False, True]
    assert "The course differs between c0 and c1 in speed" in result.page.answers[0].headline
    halved = course(dishes(0, 30, changes=[-0.7] * 2, repeats=5, speeds=(3, 1)))
    assert halved.tables["tests"]["significant"].all() and not halved.tables["differences"]["significant"].item()
    assert "two repeats" in course(dishes(0, 10, changes=[0, -0.7], repeats=1)).tables["differences"]["reason"].item()


def test_a_response_to_an_event_stands_out_from_chance():
    result = course(crossing(0, 200, response=-0.5), event="signal > 1.2", bins=100)
    curve = result.tables["course"].set_index("time")
    relative = curve["mean"] / curve["chance"]
    assert relative.loc[0:240].max() < 0.8 and relative.loc[-300:-60].min() > 0.9
    assert result.tables["tests"]["significant"].item()


@pytest.mark.parametrize("labelled", [False, True])
def test_the_peak_of_speed_at_a_contact_that_cells_ignore_is_no_finding(labelled):
    tracks = contact(0, 600, labelled)
    tracks = replace(tracks, columns={**tracks.columns, "pace": np.linalg.norm(tracks.steps, axis=1)})
    tracks = with_signal(tracks, np.random.default_rng(0))
    result = course(tracks, measures=["speed", "pace", "signal"], event="distance <= 0", bins=100)
    assert result.tables["tests"]["mirrored"].tolist() == [True, True, False]
    assert not result.tables["tests"]["significant"].any()
    assert (result.tables["tests"]["replicates"] < 600).all()
    curve = result.tables["course"].query("measure == 'speed'").set_index("time")
    assert curve.loc[-60, "mean"] > 1.15 * curve.loc[600, "mean"]
    assert curve.loc[-60, "chance"] == pytest.approx(curve.loc[-60, "mean"], rel=0.1)


def test_an_arrest_at_a_contact_is_found_in_speed_and_in_the_share_of_slow_steps():
    result = course(
        contact(0, 100, response=-0.6), measures="speed", share_of="speed", limit="< 1", event="distance <= 0"
    )
    tests = result.tables["tests"]
    assert tests["measure"].tolist() == ["speed < 1", "speed"] and tests[["mirrored", "significant"]].all(axis=None)


def test_frames_that_count_from_one_start_at_time_zero():
    tracks = flawed.walkers(0, 10, 20)
    first, second = (course(replace(tracks, frame=tracks.frame + by)).tables["course"] for by in (0, 1))
    pd.testing.assert_frame_equal(first, second)
    assert first["time"][0] == 0


def test_a_change_in_two_repeats_is_said_to_be_about_these_movies():
    two, five = (course(dishes(0, 30, changes=[-0.7], repeats=n)).page.answers[0].headline for n in (2, 5))
    assert "falls" in two and "holds for these movies" in two
    assert "falls" in five and "these movies" not in five


def test_chance_shows_the_peak_that_aligning_a_measure_on_itself_makes():
    tracks = with_signal(flawed.walkers(0, 300), np.random.default_rng(0))
    result = course(tracks, measures="signal", event="signal > 1.2", bins=100)
    curve = result.tables["course"].set_index("time")
    assert curve.loc[0, "mean"] > curve.loc[-180, "mean"] + 0.2
    np.testing.assert_allclose(curve.loc[-180:180, "chance"], curve.loc[-180:180, "mean"], atol=0.06)
    assert result.tables["tests"]["p"].isna().all()


def test_daughters_continue_their_mother_from_the_division():
    rows = [
        (f"{family}{name}", frame, f"{family}m" * (name != "m"), 2.0 if name == "m" else 1.0)
        for family in range(4)
        for name, first in (("m", family), ("a", family + 9), ("b", family + 9))
        for frame in range(first, first + 9)
    ]
    table = pd.DataFrame(rows, columns=["cell", "frame", "parent", "area"])
    tracks = Tracks.from_table(table.assign(**dict(zip("xy", np.random.default_rng(0).random((2, 108)), strict=True))))
    curve = course(tracks, measures="area", event="division").tables["course"]
    assert curve[["time", "mean", "cells"]].to_numpy().tolist() == [[t, 1 + (t < 0), 4] for t in range(-2, 3)]
    with pytest.raises(UnsuitableData, match="no divisions"):
        course(flawed.walkers(0, 5), event="division")


@pytest.mark.parametrize(("cells", "frames"), [(1, 30), (2, 2), (5, 2), (4, 4)])
def test_too_little_data_is_drawn_and_makes_no_claim(cells, frames):
    tracks = flawed.walkers(0, cells, frames)
    result = course(replace(tracks, columns={"one": 0 * tracks.frame + 0.1}), measures="speed, one")
    assert not result.tables["tests"]["significant"].any()
    assert result.page.sections[0].figure


def test_a_change_over_cells_is_not_set_against_no_change_over_repeats():
    tracks = flawed.experiment(0, dict.fromkeys("ab", lambda rng, factor: flawed.walkers(rng, 20, 30)), 3)
    rng, repeat = np.random.default_rng(0), pd.factorize(tracks.cells["repeat"])[0]
    rise = np.array([1.0, 6.0, -1.0])[repeat[tracks.cell_index]] * tracks.frame / 30
    tracks = replace(tracks, columns={"dye": 10 + rise + rng.normal(0, 0.1, len(rise))})
    tracks = tracks.take_cells((tracks.cells["condition"] == "b").to_numpy() | (repeat == 0))
    page = course(tracks, measures="dye").page
    (answer,) = page.answers
    assert "interval over 20 cells in a and over 3 repeats in b." in page.sections[0].caption
    assert answer.headline.startswith("In a, dye rises")
    assert "(adjusted p = " in answer.headline
    assert "over 20 cells)" in answer.headline
    assert answer.details[0].startswith("In b, dye lies between 10.2 and 11.")
    assert answer.details[0].endswith("over 3 repeats).")
