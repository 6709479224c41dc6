from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, strategies as st

import amoeboid
from amoeboid.analysis.cleaning import Cleaning, clean
from amoeboid.analysis.data import Tracks
from amoeboid.analysis.errors import InputError, UnsuitableData
from amoeboid.analysis.motility import DirectionOptions, direction
from amoeboid.analysis.motility.direction import rayleigh_p
from amoeboid.analysis.simulate import flawed
from amoeboid.analysis.simulate.persistent import PersistentSimulation, simulate_persistent
from amoeboid.analysis.simulate.planted import in_a_flow


def walk(**settings):
    return simulate_persistent(PersistentSimulation(**{"cells": 60, "frames": 25} | settings))


def verdicts(tracks, **options):
    return direction(tracks, DirectionOptions(**options)).tables["tests"]["significant"].tolist()


@pytest.mark.parametrize(
    ("options", "along", "across"),
    [
        ({}, 3, 4),
        ({"towards": "+y"}, 4, -3),
        ({"towards": "-x"}, -3, -4),
        ({"towards": "-z"}, -12, 3),
        ({"angle": 90}, 4, -3),
        ({"target": (300, 400)}, 5, 0),
        ({"target": (-30, -40, -120)}, -13, 0),
    ],
)
def test_the_index_of_a_straight_run(options, along, across):
    table = pd.DataFrame(np.outer([0, 1, 2, 4, 5], [1, 3, 4, 12]), columns=["frame", *"xyz"]).assign(cell=1)
    tests = direction(Tracks.from_table(table, frame_interval=2), DirectionOptions(**options)).tables["tests"]
    np.testing.assert_allclose(tests["fmi"], np.array([along, across]) / 13, atol=1e-12)
    np.testing.assert_allclose(tests["velocity"], np.array([along, across]) / 2, atol=1e-12)
    assert tests["p"].isna().all()


@given(st.floats(-180, 180))
def test_turning_the_data_and_the_axis_together_changes_nothing(angle):
    tracks, turn = walk(cells=10, drift=(0.3, 0.1)), np.exp(1j * np.radians(angle))
    turned = (tracks.position @ [1, 1j] * turn).view(float).reshape(-1, 2)
    found = direction(replace(tracks, position=turned), DirectionOptions(angle=angle)).tables
    for name, table in direction(tracks).tables.items():
        pd.testing.assert_frame_equal(found[name], table, atol=1e-9)


def test_the_classic_tests_equal_their_formulas():
    tables = direction(walk(drift=(0.2,))).tables
    velocity = tables["tracks"][["along", "across"]].to_numpy() / 24
    t2 = 60 * velocity.mean(axis=0) @ np.linalg.solve(np.cov(velocity.T), velocity.mean(axis=0))
    hotelling = tables["classic_tests"].iloc[1]
    assert hotelling["value"] == pytest.approx(t2)
    assert hotelling["p"] == pytest.approx((1 + t2 / 59) ** (-58 / 2))
    assert tables["rose"]["tracks"].sum() == 60


def test_rayleighs_p_is_uniform_for_uniform_angles():
    p = np.array([rayleigh_p(angles) for angles in np.random.default_rng(0).uniform(0, 2 * np.pi, (8000, 10))])
    assert [(p < 0.05).mean(), (p < 0.3).mean()] == pytest.approx([0.05, 0.3], abs=0.015)


def test_a_shaking_stage_fools_hotelling_but_not_the_verdict():
    results = [direction(walk(shake=4, diffusion=1, seed=seed)).tables for seed in range(40)]
    assert np.mean([tables["classic_tests"]["p"][1] < 0.05 for tables in results]) > 0.5
    assert np.mean([tables["tests"]["significant"].any() for tables in results]) <= 0.1
    assert verdicts(walk(drift=(0, 1)))[1]


def test_only_a_real_pull_towards_a_point_counts():
    spreading = [verdicts(in_a_flow(seed, start=(-10, 10)), target=(0, 0))[0] for seed in range(30)]
    assert np.mean(spreading) <= 0.1
    assert verdicts(in_a_flow(0, pull=0.6), target=(0, 0))[0]


@pytest.mark.parametrize("options", [{"towards": "+x", "angle": 0}, {"target": (1,)}, {"towards": "+z"}])
def test_a_cue_that_makes_no_sense_is_refused(options):
    with pytest.raises(InputError):
        verdicts(walk(), **options)


def test_an_exported_table_remembers_that_its_drift_was_removed(tmp_path):
    drifting = amoeboid.simulate("chemotaxis")
    clean(drifting, Cleaning(remove_drift="steady")).tracks.to_table().to_csv(tmp_path / "cleaned.csv", index=False)
    again = amoeboid.read(tmp_path / "cleaned.csv")
    assert not again.columns
    with pytest.raises(UnsuitableData, match="Drift was removed"):
        direction(again)
    assert direction(amoeboid.read(drifting.to_table())).tables["tests"]["significant"].any()


def test_a_drift_across_the_cue_gets_its_own_index():
    run = amoeboid.run("direction", flawed.drifting(flawed.walkers(0), (0, -1)))
    index = run.tables["tests"]["fmi"][1]
    assert index < -0.2 and f"index towards −y is {-index:.2f}, and that" in run.page.answers[0].headline
