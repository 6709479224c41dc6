from dataclasses import replace

import numpy as np
import pytest
import scipy
from hypothesis import given, strategies as st

import amoeboid
from amoeboid.analysis.errors import UnsuitableData
from amoeboid.analysis.simulate import flawed
from amoeboid.analysis.simulate.persistent import PersistentSimulation, simulate_persistent
from amoeboid.analysis.simulate.tcells import TCellSimulation, simulate_tcells
from amoeboid.analysis.variability import VariabilityOptions, variability
from amoeboid.analysis.variability.chance import of_exponential, windowed
from amoeboid.analysis.variability.pairs import pair_p, wishart_exceeds
from amoeboid.analysis.variability.spread import Spread
from amoeboid.views.variability import present
from benchmarks.jobs.pairs import SIZES, by_trials, example
from calibration.families.variability import own_speed, two_times, unequal_noise, unequal_shape_noise
from calibration.truths import RECORDINGS, in_movies
from tests.amoeboid.views.test_dynamics_pages import CASES

QUICK = VariabilityOptions(simulations=200)


@given(seed=st.integers(0, 1000), window=st.integers(1, 12))
def test_window_sums_are_equation_14(seed, window):
    rng, tracks = np.random.default_rng(seed), simulate_persistent(PersistentSimulation(cells=2, frames=25, gaps=0.2))
    terms = np.where(rng.random((2, len(tracks.frame))) < 0.1, np.nan, rng.normal(3, 1, (2, len(tracks.frame))))
    means, deviations, near = windowed(terms.copy(), tracks, np.full(2, window))
    own = tracks.cell_index == 1
    (a, b), time = terms[:, own], tracks.frame[own]
    products = np.outer(a - np.nanmean(a), b - np.nanmean(b))[np.abs(time[:, None] - time) < window]
    literal = np.nansum(products) / np.sqrt(np.isfinite(a).sum() * np.isfinite(b).sum())
    assert deviations[0, own] @ near[1, own] == pytest.approx(literal, abs=1e-12)
    assert means[1] == pytest.approx([np.nanmean(a), np.nanmean(b)])


def test_expected_size_fluctuations_equal_the_dense_formula():
    lag = np.abs(np.subtract.outer(range(30), range(30)))
    centring = np.eye(30) - 1 / 30
    covariance = centring @ np.exp(-0.1 * lag) @ centring
    assert of_exponential(0.1, 30, 7) == pytest.approx((np.trace(covariance) / 30, covariance[lag < 7].sum() / 30))


def test_variance_between_cells_is_unbiased():
    variances = np.broadcast_to(np.linspace(0.5, 4, 6)[:, None], (6, 40_000))
    values = np.random.default_rng(0).normal(5, np.sqrt(variances + 2))
    assert Spread(values, variances).between().mean() == pytest.approx(2, abs=0.05)


@pytest.mark.parametrize(("freedom", "a", "b"), [(2, 0.3, 0.1), (9, 0.05, 0.05), (2000, 1 / 2100, 1 / 2120)])
def test_quadrature_equals_wishart_draws(freedom, a, b):
    draws = scipy.stats.wishart(freedom, np.diag([a, b])).rvs(100_000, random_state=1)
    share = np.mean(np.linalg.eigvalsh(draws)[:, 1] > 1)
    assert wishart_exceeds(*np.array([[a], [b], [freedom]]))[0] == pytest.approx(share, abs=4 * np.sqrt(share / 1e5))


def test_pair_test_equals_the_papers_trials():
    measured, covariance = example(SIZES, 2.2)
    ours = pair_p(measured[None], covariance[:, None], SIZES, np.arange(10))[0][0]
    assert ours == pytest.approx(by_trials(measured, covariance, SIZES, 400_000), rel=0.05)


def test_unequal_speeds_are_found_and_measured():
    cells = PersistentSimulation(cells=200, speed_spread=0.25, gaps=0.05, ragged=True, noise=0)
    speed, persistence = variability(simulate_persistent(cells), QUICK).tables["variability"].itertuples()
    assert speed.significant and not persistence.significant
    assert speed.spread / speed.mean == pytest.approx(0.25, abs=0.05)
    assert speed.unit == "µm/s"
    assert speed.mean == pytest.approx(np.sqrt(np.pi / 2 * 6 * (1 + 3 * np.expm1(-1 / 3))) / 30, rel=0.08)


def test_heavy_tails_of_identical_cells_are_no_difference():
    tracks = simulate_persistent(PersistentSimulation(cells=300))
    steps = np.nan_to_num(tracks.increments(tracks.position))
    bursts = np.repeat(np.random.default_rng(0).lognormal(0, 0.9, len(steps) // 3), 3)
    result = variability(replace(tracks, position=np.cumsum(steps * bursts[:, None], axis=0)), QUICK)
    assert not result.tables["variability"]["significant"].any()
    assert result.tables["temporal"]["significant"][0]


def test_identical_cells_that_stop_and_go_are_no_difference_however_many():
    tracks = simulate_persistent(PersistentSimulation(cells=3000, frames=100, ragged=True))
    going = np.cumsum(np.random.default_rng(0).random(len(tracks.frame)) < 0.1) % 2
    steps = np.nan_to_num(tracks.increments(tracks.position)) * np.where(going, 1, 0.25)[:, None]
    tables = variability(replace(tracks, position=np.cumsum(steps, axis=0) - steps), QUICK).tables
    assert not tables["variability"].set_index("quantity").loc["speed_xy", "significant"]
    assert tables["temporal"]["significant"][0]


def test_planted_means_are_found_and_a_sector_stands_alone():
    tracks = simulate_tcells(TCellSimulation(cells=20, frames=100, variability=2))
    whole = variability(tracks, QUICK).tables["variability"]
    assert whole["family"].value_counts().to_dict() == {"m=1": 34, "m=0": 21, "m=2": 11, "means": 4}
    assert whole["quantity"][whole["significant"]].tolist() == ["<s00>", "<s20>", "<s30>", "<v0>"]
    alone = variability(tracks, replace(QUICK, sectors=(2,))).tables["variability"]
    np.testing.assert_allclose(alone[["ratio", "p"]], whole[whole["m"] == 2][["ratio", "p"]])


@pytest.mark.parametrize("case", CASES)
def test_awkward_data_give_a_page_or_a_refusal(case):
    tracks = CASES[case](simulate_tcells(TCellSimulation(cells=4, frames=40)))
    options = replace(QUICK, measurements=("area",) if "measure" in case else ())
    if case in {"one cell", "two points each", "every other frame", "still", "missing measurement"}:
        with pytest.raises(UnsuitableData):
            variability(tracks, options)
        return
    result = variability(tracks, options)
    assert result.tables["variability"]["p"].between(0, 1).all()
    for sectors in ((0, 1, 2), (1,), (2,)):
        judged = result.judged(replace(options, sectors=sectors))
        assert "cells" in present(judged.by_condition[""], judged.options).headline


def test_a_cell_that_never_moves_differs():
    tracks = simulate_persistent(PersistentSimulation(cells=12, frames=200))
    still = replace(tracks, position=np.where(tracks.cell_index[:, None] == 0, 0, tracks.position))
    assert variability(still, QUICK).tables["variability"]["significant"][0]


@pytest.mark.parametrize("flaw", ["channels", "steps of 0.7 pixels", "z in slices of 5"])
def test_identical_cells_are_filmed_as_the_data_were(flaw):
    temporal = variability(RECORDINGS[flaw](0, 200), QUICK).tables["temporal"]
    assert (temporal["effect_size"].abs() < 0.2).all()


@pytest.mark.parametrize(
    ("tracks", "quantity", "doubt"),
    [
        (flawed.walkers(0, 200, spread=0.5, noise=1), "persistence_xy", "localisation noise"),
        (unequal_noise(0, 200), "speed_xy", "localisation noise"),
        (in_movies(0, 120, own_speed), "speed_xy", "differences between movies"),
    ],
)
def test_a_difference_that_a_flaw_gives_is_no_finding_and_says_why(tracks, quantity, doubt):
    result = variability(tracks, QUICK)
    row = result.tables["variability"].set_index("quantity").loc[quantity]
    assert row["p_unchecked"] < 0.001 and not row["significant"]
    assert f"cannot be told from {doubt}" in str(present(result.by_condition[""], QUICK).details)


def test_unequal_persistence_outlasts_the_check():
    tests = variability(two_times(0, 60), QUICK).tables["variability"].set_index("quantity")
    assert tests["significant"]["persistence_xy"]


def test_unequal_segmentation_noise_is_no_difference_in_how_fast_shapes_change():
    tests = amoeboid.run("variability", unequal_shape_noise(0, 10), sectors=(2,), simulations=200).tables["variability"]
    increments = tests.set_index("quantity").loc["<ds22 ds22>"]
    assert increments["p_unchecked"] < 1e-4 and increments["doubt"] == "localisation noise"
    assert not tests["significant"].any()


def test_two_movies_that_differ_are_no_difference_between_cells():
    tracks = flawed.joined([flawed.walkers(0), flawed.walkers(1, velocity=1)])
    speed = variability(tracks, QUICK).tables["variability"].set_index("quantity").loc["speed_xy"]
    assert speed["p_unchecked"] < 1e-10 and not speed["significant"]
    assert speed["doubt"] == "differences between movies"


def test_cells_that_each_have_a_movie_are_compared_within_their_repeat():
    movies = [flawed.walkers(seed, 1, 100, velocity=1 + seed % 4) for seed in range(24)]
    tracks = flawed.joined(movies, repeat=[*"abc"] * 8)
    assert variability(tracks, QUICK).tables["variability"].set_index("quantity").loc["speed_xy", "significant"]


def test_going_round_a_well_is_no_handedness():
    tables = amoeboid.run("variability", flawed.in_wells(0, radius=8)).tables
    assert len(tables["chirality"]) and tables["chirality"]["p"].isna().all()
    assert tables["variability"]["p"].notna().all()
