import json
from dataclasses import replace

import numpy as np
import pytest

import amoeboid
from amoeboid.analysis.couplings.second_order import SecondOrderOptions, second_order
from amoeboid.analysis.couplings.second_order.sector_tests import sector_tests
from amoeboid.analysis.inference import Replication, apply_thresholds
from amoeboid.analysis.kinematics import sectors_of
from amoeboid.analysis.simulate.persistent import PersistentSimulation, simulate_persistent
from amoeboid.analysis.simulate.tcells import TCellSimulation, simulate_tcells
from tests.analysis.dynamics.test_modes import as_outlines, in_rotated_lab, reduced


def of_sector(sector, long_time_diffusivity):
    return sector_tests(sector, long_time_diffusivity, Replication.of(sector.tracks))


@pytest.fixture(scope="module")
def expected(reference_data):
    return json.loads((reference_data / "tcells" / "expected.json").read_text())["second_order"]


@pytest.mark.parametrize("lab", [lambda tracks: tracks, in_rotated_lab])
def test_the_defaults_give_the_papers_fifteen_findings(tcells, expected, lab):
    tables = second_order(lab(tcells)).tables
    tests = tables["tests"].set_index("quantity")
    printed = {name for name, entry in expected.items() if entry["paper_p"]}
    assert len(printed) == 15
    assert set(tests.index[tests["significant"]]) == printed
    assert tests.groupby("m").size().tolist() == [13, 24, 5]
    assert not tables["chirality"]["significant"].any()
    for name, entry in expected.items():
        assert tests.loc[name, "p_adjusted"] == pytest.approx(entry["p_holm_midpoint"], rel=1e-3)


def test_the_published_frame_gives_the_printed_p_and_effects(tcells, expected):
    for sector in sectors_of(tcells, SecondOrderOptions(half_step="published")).values():
        tests = of_sector(sector, np.full((4, 4), np.nan))[0].set_index("quantity")
        for name in tests.index.intersection(expected):
            assert tests.loc[name, "p"] == pytest.approx(expected[name]["p_raw"], rel=1e-3)
            if sector.m:
                assert tests.loc[f"Im {name}", "p"] == pytest.approx(expected[name]["p_raw_imag"], rel=1e-3)
            if name.startswith(("L(s", "<s")):
                continue  # their effects need the fitted model
            share = tests.loc[name, "effect_size"] / expected[name]["effect"]
            if name.startswith("<") and not expected[name]["paper_p"]:
                assert -1e-9 < share < 1.001  # less what may be measurement error
            else:
                assert share == pytest.approx(1, rel=1e-3)


def test_an_error_that_two_variables_share_has_no_effect():
    sector = sectors_of(simulate_tcells(TCellSimulation(cells=10, frames=200)))[2]
    error = 0.015 * np.random.default_rng(0).normal(size=(len(sector.x), 2)) @ (1, 1j)
    unrelated = np.column_stack([sector.x[:, 0], np.roll(sector.x[:, 1], 200)])
    row = (
        of_sector(replace(sector, x=unrelated + error[:, None]), np.eye(2))[0].set_index("quantity").loc["<ds22 ds32>"]
    )
    assert row["estimate"] > 0.5
    assert row["p"] < 1e-6
    assert abs(row["effect"]) < 0.15


def test_a_mirror_reverses_only_the_handed_quantities():
    sector = sectors_of(simulate_tcells(TCellSimulation(cells=4, frames=60, gaps=0.1)))[1]
    tests, mirrored = (
        of_sector(s, np.eye(4))[0] for s in (sector, replace(sector, x=sector.x.conj(), w=sector.w.conj()))
    )
    sign = np.where(tests["family"] == "chirality", -1, 1)
    assert mirrored["effect_size"].to_numpy() == pytest.approx(sign * tests["effect_size"].to_numpy())


def test_a_tilt_that_circles_from_x_to_y_reads_as_anticlockwise():
    sector = sectors_of(simulate_tcells(TCellSimulation(cells=8, frames=100)))[1]
    circling = replace(sector, x=sector.x * np.exp(0.3j * sector.tracks.frame)[:, None])
    row = of_sector(circling, np.eye(4))[0].set_index("quantity").loc["Im L(s21,s21)"]
    assert row["p"] < 1e-4
    assert row["reading"] == "tilt rotates anticlockwise"


def test_outlines_that_always_bend_one_way_are_chiral():
    tracks = as_outlines(simulate_tcells(TCellSimulation(cells=8, frames=100)))
    bent = replace(tracks, columns={**tracks.columns, "c3_odd": tracks.columns["c3_odd"] + 0.05})
    chirality = second_order(bent).tables["chirality"]
    assert chirality.loc[chirality["significant"], "reading"].tolist() == ["bend favours the side from x to y"]


def test_a_measurement_that_precedes_speed_is_read_that_way():
    tracks = simulate_persistent(PersistentSimulation(cells=60, frames=40, gaps=0))
    speed = np.linalg.norm(tracks.increments(tracks.position), axis=1)
    ahead = np.where(tracks.has_step, np.roll(speed, -1), np.nan)
    columns = {"elongation": ahead + np.random.default_rng(0).normal(0, 0.3, len(ahead))}
    tests = second_order(replace(tracks, columns=columns), SecondOrderOptions(measurements="elongation")).tables[
        "tests"
    ]
    found = tests.loc[tests["significant"], "reading"].tolist()
    assert "elongation leads a rise in speed" in found
    assert "persistence" in tests["quantity"].tolist()


def test_short_tracks_do_not_turn_a_delayed_coupling_into_a_simultaneous_one():
    sector = sectors_of(simulate_tcells(TCellSimulation(cells=500, frames=8)))[0]
    first, noise = np.random.default_rng(0).normal(size=(2, len(sector.x)))
    delayed = replace(sector, x=np.column_stack([first, np.roll(first, 2) + noise]))
    row = of_sector(delayed, np.eye(3)).tests.set_index("quantity").loc["<s20 s30>"]
    assert abs(row["t"]) > 5  # the paper's test alone
    assert row["p"] > 0.01


def test_a_size_that_is_needed_but_unknown_makes_no_finding():
    sector = sectors_of(simulate_tcells(TCellSimulation(cells=8, frames=100)))[1]
    circling = replace(sector, x=sector.x * np.exp(0.3j * sector.tracks.frame)[:, None])
    tests = apply_thresholds(of_sector(circling, np.full((4, 4), np.nan)).tests, SecondOrderOptions())
    row = tests.set_index("quantity").loc["Im L(s21,s21)"]
    assert row["p_adjusted"] < 0.01 and np.isnan(row["effect_size"])
    assert not row["significant"]


def test_one_cell_gives_estimates_and_no_verdict():
    tests = second_order(reduced(simulate_tcells(TCellSimulation(cells=1)), "uropod")).tables["tests"]
    assert tests["estimate"].notna().all()
    assert tests["p"].isna().all()
    assert not tests["significant"].any()


def test_what_geometry_gives_is_no_finding_and_what_steers_is():
    run = amoeboid.run("second-order", amoeboid.simulate("outlines", frames=60))
    tests = run.tables["tests"].set_index("quantity")
    tied = tests.loc[["<c2_even c3_even>", "<dc2_odd dc3_odd>"]]
    assert (tied["p_adjusted"] < 0.01).all() and (tied["effect_size"] > 0.5).all() and not tied["significant"].any()
    assert tests["significant"]["<c3_odd th>"]
