"""Flaws of the recording must not pass for the cells' behaviour, even where no least effect applies."""

from dataclasses import replace

import pytest

import amoeboid
from amoeboid.analysis.simulate import flawed
from amoeboid.analysis.simulate.planted import walks
from calibration.families import unforeseen
from calibration.measure import rates
from calibration.truths import RECORDINGS


@pytest.mark.parametrize(
    "flaw",
    [
        "a stage that shakes by 2 µm, 60",
        "an exponential average, 60",
        "6 movies that each change speed their own way, 180",
    ],
)
def test_flaws_are_no_trend(flaw):
    assert rates(f"stationarity: {flaw} cells", 20)["false: any test"] <= 0.15


@pytest.mark.parametrize("name", ["stationarity", "third-order", "fourth-order", "variability"])
def test_the_level_of_replication_is_stated(name):
    run = amoeboid.run(name, walks(0, cells=8, frames=40, dimensions=3, movies=4))
    assert set(run.tables["temporal" if name == "variability" else "tests"]["level"]) == {"movies"}
    assert "over 4 movies" in run.page.as_text()


def test_pieces_of_one_cell_count_once():
    tests = amoeboid.run("stationarity", flawed.broken(flawed.walkers(0), 1, 0.05)).tables["tests"]
    assert tests["cells"].min() > 2 * 60 and 55 <= tests["replicates"].max() <= 75


@pytest.mark.parametrize("flaw", ["channels", "steps of 0.7 pixels", "z in slices of 5"])
def test_twins_are_filmed_as_the_cells_were(flaw):
    tests = amoeboid.run("fourth-order", RECORDINGS[flaw](0, 200)).tables["tests"]
    assert not tests["significant"].any(), tests[["quantity", "t", "t_paper", "effect_size"]]


@pytest.mark.parametrize(("make", "bursts"), [(unforeseen.bleaching, False), (unforeseen.bleached_bursts, True)])
def test_what_all_cells_of_a_frame_share_is_no_burst_and_hides_none(make, bursts):
    run = amoeboid.run("fourth-order", make(0, 60))
    assert run.tables["tests"]["significant"].any() == bursts
    assert "for all cells alike" in run.page.as_text()


def test_an_effect_too_small_to_matter_is_significant_but_not_headlined():
    run = amoeboid.run("fourth-order", flawed.walkers(0, 20, 30))
    findings = run.by_condition[""]

    def page(size):
        tables = {
            name: findings.tables[name].assign(p=1e-9, p_adjusted=1e-9, significant=True, effect_size=size)
            for name in ("tests", "chirality")
        }
        return run.analysis.present(replace(findings, tables={**findings.tables, **tables}), run.options)

    assert page(0.003).headline.startswith("Nothing large enough") and "are chiral" not in str(page(0.003).details)
    assert "Nothing" not in page(0.5).headline and "are chiral" in str(page(0.5).details)


def test_an_error_that_two_measurements_share_is_no_coupling():
    assert (
        rates("second-order: b follows nothing, but both have the same error; 100 frames, 30 cells", 10)[
            "false: any coupling"
        ]
        <= 0.2
    )


def test_noise_that_follows_a_measurement_is_told_from_speed_that_does():
    assert rates("third-order: noise falls 30% per SD of brightness, 60 cells", 20)["false: xuu"] <= 0.15
    assert rates("third-order: speed rises 40% per SD of brightness, 60 cells", 100)["found: xuu"] >= 0.8


def test_meeting_a_wall_is_not_called_a_burst():
    tracks = flawed.in_wells(0, radius=8)
    fourth, within = amoeboid.run("fourth-order", tracks), amoeboid.run("variability", tracks)
    assert "bursts" not in set(fourth.tables["tests"]["pattern"]) and fourth.tables["tests"]["significant"].any()
    assert within.tables["temporal"]["p"].isna().all()
    assert "meeting a wall" in str(fourth) and "meeting a wall" in str(within)


def test_persistence_is_found_in_cells_that_all_speed_up():
    found = rates("second-order: walks that all speed up sixfold, 100 cells", 5)
    assert found["found: persistence"] == 1


def test_cells_that_circle_their_own_ways_are_said_to_differ():
    assert "differ more than by chance only in chirality" in str(amoeboid.run("variability", flawed.circling(0)))
