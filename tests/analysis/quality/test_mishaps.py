"""What can befall a movie or its tracking, against the same cells without it."""

from dataclasses import replace

import numpy as np
import pytest

import amoeboid
from amoeboid.analysis.quality import diagnose, repaired
from amoeboid.analysis.simulate import flawed
from calibration.families import unforeseen

CLEAN = flawed.walkers(0)
LOST = CLEAN.age > unforeseen.lost_at(CLEAN)


@pytest.mark.parametrize("flaw", [unforeseen.held_to_the_end, unforeseen.padded])
def test_what_stands_in_for_a_lost_cell_is_left_out_of_every_analysis(flaw):
    assert diagnose(flaw(CLEAN)).flaws == ("filled gaps",)
    assert np.array_equal(diagnose(flaw(CLEAN)).filled, LOST)
    found, true = (amoeboid.run("direction", own).tables["tests"] for own in (flaw(CLEAN), CLEAN.take_rows(~LOST)))
    assert found["velocity"].tolist() == pytest.approx(true["velocity"].tolist())


def test_cells_that_also_rest_within_their_tracks_may_rest_at_the_end():
    rests = np.repeat(np.random.default_rng(0).random(360) < 0.3, 10)
    steps = np.where(rests[:, None], 0, np.nan_to_num(CLEAN.steps))
    assert not diagnose(replace(CLEAN, position=steps.cumsum(axis=0) - steps)).filled.any()


def test_points_between_clicked_frames_are_known_although_rounded():
    tracks = unforeseen.clicked(CLEAN)
    assert np.array_equal(diagnose(tracks).filled, tracks.age % 4 > 0)


def test_steps_across_a_pause_are_unsafe_and_no_part_of_the_speed():
    tracks = unforeseen.paused(CLEAN)
    assert diagnose(tracks).unsafe[tracks.frame == 19].all() and 19 not in repaired(tracks).frame
    assert not diagnose(amoeboid.read(tracks.to_table()[["cell", "frame", "x", "y"]], cut_unsafe_links=True)).found(
        "wrong links"
    )


@pytest.mark.parametrize(
    "flaw", [unforeseen.settling, unforeseen.swaying, unforeseen.long_within_radius, unforeseen.paused]
)
def test_the_time_is_withheld_and_the_speed_holds_that_of_the_cells(flaw):
    tables = amoeboid.run("motion", flaw(CLEAN)).tables
    speed, true = tables.get("corrected_speed", tables["speed"]).iloc[0], amoeboid.run("motion", CLEAN).tables["speed"]
    assert speed["low"] < true["speed"].item() < speed["high"]
    assert amoeboid.run("langevin", flaw(CLEAN)).tables["times"]["time"].isna().all()


def test_a_steady_drift_is_no_sway_and_random_breaks_lose_no_long_steps():
    assert not diagnose(replace(CLEAN, position=CLEAN.position + 3.0 * CLEAN.frame[:, None])).found("sway")
    assert not diagnose(flawed.broken(CLEAN, 1)).found("lost steps")


def test_a_focus_that_jitters_is_judged_by_the_steps_along_z():
    tracks = flawed.walkers(0, dimensions=3)
    position = tracks.position * [3, 3, 0.5] + np.outer(
        np.random.default_rng(1).normal(0, 0.5, 60)[tracks.frame], [0, 0, 1]
    )
    assert diagnose(replace(tracks, position=position)).found("shaking")


@pytest.mark.parametrize("drift", ["steady", "per frame"])
def test_padding_is_no_part_of_a_drift_that_is_removed(drift):
    found, true = (
        amoeboid.read(own.to_table()[["cell", "frame", "x", "y"]], remove_drift=drift)
        for own in (unforeseen.padded(CLEAN), CLEAN.take_rows(~LOST))
    )
    assert np.allclose(found.position, true.position)
