"""Flawed recordings of walks with τ = 4 frames and D = 16, unless stated."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import scipy
from hypothesis import given, strategies as st

import amoeboid
from amoeboid.analysis import Tracks
from amoeboid.analysis.models import fit_model
from amoeboid.analysis.models.walk import PersistentWalk
from amoeboid.analysis.models.walk.lens import Lagging, Lens
from amoeboid.analysis.quality import exponential_filter
from amoeboid.analysis.simulate import flawed
from amoeboid.catalogue import ANALYSES
from calibration.families.walk import TIME_IN_BOX, bouncing
from calibration.truths import with_steps_times

MANY = 250

FITTED = {
    "moving average": lambda: flawed.moving_average(flawed.walkers(0, MANY), 5),
    "Gaussian filter": lambda: flawed.gaussian_average(flawed.walkers(1, MANY), 0.8),
    "mild exponential average": lambda: flawed.exponential_average(flawed.walkers(9, MANY), 0.7),
    "light Gaussian filter": lambda: flawed.gaussian_average(flawed.walkers(10, MANY), 0.55),
    "pixels": lambda: flawed.pixelated(flawed.walkers(2, MANY), 5),
    "smoothed pixels": lambda: flawed.pixelated(flawed.moving_average(flawed.walkers(3, MANY)), 1),
    "filled gaps": lambda: flawed.gaps_filled(flawed.walkers(4, MANY), 0, 0.2),
    "shaking": lambda: flawed.shaken(flawed.walkers(5, MANY), 0),
    "channels": lambda: flawed.joined([flawed.in_channels(6 + n, MANY, angle=70 * n) for n in (0, 1)]),
    "tilted plane": lambda: flawed.flat(8, MANY, tilt=35),
}


def inner_steps(tracks):
    """Every filter treats the ends of tracks in its own way."""
    return tracks.take_rows((tracks.age > 2) & (tracks.age < 57)).steps


def covariances(steps):
    return np.array([np.nanmean(np.sum(steps * np.roll(steps, lag, axis=0), axis=1)) for lag in range(3)])


@pytest.mark.parametrize("flaw", FITTED)
def test_a_flaw_is_fitted_and_simulated(flaw):
    model = fit_model(tracks := FITTED[flaw]())
    found = model[1].estimates
    assert (found.effective_time.value, found.effective_diffusion.value) == pytest.approx((4, 16), rel=0.15)
    assert model[1].support.supported and model[1].support.dimensions == (1 if flaw == "channels" else 2)
    both = [inner_steps(own) for own in (tracks, model.simulate(np.random.default_rng(0)))]
    (measured, simulated), bends = map(covariances, both), [np.nanvar(np.diff(own, axis=0)) for own in both]
    assert simulated == pytest.approx(measured, abs=0.08 * measured[0])
    assert bends[1] == pytest.approx(bends[0], rel=0.06)
    drawn = model[1].simulate(np.random.default_rng(0))[0].w
    assert np.nanvar(drawn) == pytest.approx(np.nanvar(model.sectors[1].w), rel=0.08)


@given(weights=st.lists(st.floats(0.1, 1), min_size=2, max_size=6), time=st.floats(2.5, 50), noise=st.floats(0, 2))
def test_beyond_its_reach_a_filter_is_allowed_for_exactly(weights, time, noise):
    weights, walk, size = np.divide(weights, sum(weights)), PersistentWalk((time,), (3.0,), noise), len(weights)
    lens, msd = Lens(size, np.correlate(weights, weights, "full")), walk.msd(scipy.linalg.toeplitz(np.arange(30)))
    changes = [np.roll(np.pad(weights, (0, 30 - size)), lag) - np.pad(weights, (0, 30 - size)) for lag in range(20)]
    literal = np.array([-change @ msd @ change / 2 for change in changes])
    slack = lens.slack * (4 * replace(walk, noise=0).msd(size) - replace(walk, noise=0).msd(2 * size))
    fitted = replace(walk, noise=noise * np.linalg.norm(weights))  # a fit finds the noise that smoothing has left
    assert lens.fitted_msd(fitted, np.arange(size, 20)) + slack == pytest.approx(literal[size:])
    assert lens.step_covariance(walk, np.arange(1, 19)) == pytest.approx(np.diff(literal, 2) / 2, abs=1e-9)


@given(weight=st.floats(0.6, 0.95), time=st.floats(2, 50), noise=st.floats(0, 2))
def test_a_lagging_walk_is_a_sum_of_walks(weight, time, noise):
    walk, lags = PersistentWalk((time,), (3.0,), noise), np.arange(8)
    long, first, short, second, _, brownian = Lagging().at_stride(
        np.array([time, 3.0, -1 / np.log(1 - weight), 0, noise**2, 0])
    )
    literal = Lens(overlap=exponential_filter(weight).overlap).step_covariance(walk, lags)
    summed = PersistentWalk((long, short, 0), (first, second, brownian)).step_covariance(lags)
    assert summed == pytest.approx(literal, abs=1e-3 * literal[0])


def test_a_misfit_names_its_cause():
    quick, held = flawed.walkers(0, 120), flawed.in_wells(1, 120, radius=40)
    kinds = np.where(quick.cell_index[:, None] % 4, held.position, 0.05 * quick.position)
    assert "too unlike for one walk" in fit_model(replace(quick, position=kinds))[1].support.reason
    assert "leave the field or the stack" in fit_model(flawed.through_stack(0))[0].support.reason


def test_cells_that_diffuse_freely_are_not_said_to_be_held_back():
    rng = np.random.default_rng(0)
    settled = [rng.normal(0, 1, (150, 2)) for _ in range(30)]
    floating = [rng.normal(0, 1, (4, 2)) + rng.normal(0, 4, 2) for _ in range(150)]
    table = pd.concat(
        pd.DataFrame(steps.cumsum(axis=0) + rng.uniform(0, 5000, 2), columns=["x", "y"])
        .reset_index(names="frame")
        .assign(cell=cell)
        for cell, steps in enumerate(settled + floating)
    )
    analysis = ANALYSES["langevin"]
    findings = analysis.run(Tracks.from_table(table), analysis.options()).by_condition[""]
    assert "lose their course sooner" in findings.tables["times"]["reason"].iloc[0]
    cells = next(own for own in analysis.present(findings, analysis.options()).sections if own.key == "cells")
    assert "pooled tracks do not support" in cells.caption


def test_the_covariance_of_rounded_steps_is_that_of_a_simulation():
    rounded = flawed.pixelated(flawed.walkers(0, 2000), 8)
    expected = Lens(grids=((8, 1),)).step_covariance(PersistentWalk((4,), (16,), 0.3), np.arange(3))
    assert covariances(rounded.steps)[:2] / 2 == pytest.approx(expected[:2], abs=0.15)


@pytest.mark.parametrize("smooth", [flawed.moving_average, flawed.gaussian_average, flawed.savitzky_golay])
def test_smoothed_brownian_cells_get_no_time(smooth):
    found = fit_model(smooth(flawed.walkers(0, MANY, time=0)))[1].estimates
    assert np.isnan(found.times[0].value) and found.times[0].low == 0


def test_slices_give_one_time_along_z():
    along_z = fit_model(flawed.pixelated(flawed.walkers(0, MANY, dimensions=3), (0, 0, 5)))[0]
    assert [time.value for time in along_z.estimates.times] == pytest.approx([4], rel=0.15)


def test_straight_tracks_get_their_speed():
    run = amoeboid.run("langevin", flawed.straight(0))
    walk = run.tables["walk"].set_index("quantity")["estimate"]
    assert walk[["speed", "noise"]].tolist() == pytest.approx([1 / 60, 0.1], rel=0.03)
    assert np.isnan(walk["diffusion"]) and "as long as the tracks last" in repr(run)


@pytest.mark.parametrize("movies", [1, 40])
def test_confined_cells_get_their_plateau_and_no_diffusion_coefficient(movies):
    run = amoeboid.run("langevin", flawed.joined([flawed.in_wells(n, 120 // movies) for n in range(movies)]))
    walk = run.tables["walk"].set_index("quantity")
    assert walk["estimate"][["plateau", "confinement_radius"]].tolist() == pytest.approx([625, 25], rel=0.12)
    assert walk.loc[["diffusion", "effective_diffusion"], ["estimate", "low", "high"]].isna().all(axis=None)
    assert run.tables["cells"]["time"].isna().all() and "cells are confined" in repr(run)


@pytest.mark.parametrize(("turn", "diffusion_5"), [(0.05, 15.07), (0.35, 7.86)])
def test_circling_cells_are_neither_still_nor_given_the_diffusion_of_straight_ones(turn, diffusion_5):
    fit = fit_model(flawed.circling(0, 200, turn=turn))[1]
    assert fit.support.verdict == "misfit" and np.isnan(fit.estimates.diffusion.value)
    assert fit.estimates.diffusion_5.low < diffusion_5 < fit.estimates.diffusion_5.high


@pytest.mark.parametrize("exponent", [0.2, 0.4])
def test_a_spread_that_grows_as_a_low_power_gets_no_plateau(exponent):
    tracks = flawed.subdiffusive(0, 300, exponent=exponent, noise=0)
    msd = amoeboid.run("motion", tracks).tables["msd"].set_index("lag")["msd"]
    assert msd[[1, 20]].tolist() == pytest.approx([8, 8 * 20**exponent], rel=0.06)
    walk = amoeboid.run("langevin", tracks).tables["walk"].set_index("quantity")
    assert "plateau" not in walk.index and np.isnan(walk["estimate"]["diffusion"])


@pytest.mark.parametrize(
    ("verdict", "m", "make"),
    [
        ("still", 1, lambda: flawed.still(0)),
        ("still", 0, lambda: flawed.flat(0)),
        ("unsafe links", 1, lambda: flawed.nearest_linked(flawed.walkers(0, 150, velocity=3, field=300))),
        ("mixed dimensions", 1, lambda: flawed.joined([flawed.walkers(0), flawed.in_channels(1)])),
        ("misfit", 0, lambda: flawed.through_stack(0)),
    ],
)
def test_what_the_walk_cannot_support_is_withheld_with_a_reason(verdict, m, make):
    run = amoeboid.run("langevin", make())
    (time,) = run.tables["times"].query(f"m == {m}").itertuples()
    diffusion = run.tables["walk"].query(f"m == {m} and quantity == 'diffusion'").iloc[0]
    assert (time.verdict, time.status, diffusion["status"]) == (verdict, "unresolved", "unresolved")
    assert np.isnan([time.time, time.low, diffusion["estimate"]]).all()
    assert time.reason and time.reason in repr(run)


def test_a_blur_that_hides_no_noise_gives_no_wrong_time():
    time = fit_model(flawed.walkers(0, MANY, blur=True, noise=0.02))[1].estimates.times[0]
    assert np.isnan(time.value) or time.low < 4 < time.high


def test_intervals_rest_on_repeats_where_there_are_any():
    tracks = flawed.experiment(0, {"": 1.0}, repeats=6, repeat_spread=0.4)
    pooled = replace(tracks, cells=tracks.cells.assign(repeat="", movie="1", cell=tracks.cells.index.astype(str)))
    runs = [amoeboid.run("langevin", own).tables for own in (tracks, pooled)]
    assert [own["times"]["level"][0] for own in runs] == ["repeats", "cells"]
    over_repeats, over_cells = (own["walk"].set_index("quantity").eval("high / low")["speed"] for own in runs)
    assert over_repeats > over_cells**2


@pytest.mark.parametrize("spaced", [lambda frame: frame + 10**9 * (frame > 30), lambda frame: frame * 10**7])
def test_tracks_that_are_mostly_gaps_cost_no_more(spaced):
    tracks = flawed.walkers(0, 8)
    assert len(amoeboid.run("langevin", replace(tracks, frame=spaced(tracks.frame))).tables["times"])


def test_a_walk_that_fails_only_at_long_lags_keeps_its_early_time():
    found = fit_model(bouncing(flawed.walkers(0, MANY), np.random.default_rng(0)))[1].estimates
    assert found.early_time.value == pytest.approx(TIME_IN_BOX, rel=0.15)
    assert np.isnan([found.times[0].value, found.effective_time.value, found.diffusion.value]).all()


def test_cells_that_circle_at_a_changing_speed_are_not_called_smoothed():
    rng, tracks = np.random.default_rng(0), flawed.walkers(0, frames=150, time=20, noise=0)
    turns = np.exp(0.3j * rng.choice([-1, 1], 60)[tracks.cell_index] * tracks.frame)
    tracks = flawed.noisy(with_steps_times(tracks, turns), rng, 0.1)
    run = amoeboid.run("langevin", tracks)
    assert "smoothed" not in str(run) and run.tables["times"]["verdict"].iloc[0] in ("misfit", "confined")


def test_repeats_that_agree_exactly_leave_the_interval_over_cells():
    dish = flawed.walkers(0, 40, 30)
    model = fit_model(flawed.joined([dish] * 3, repeat=list("abc")))[1]
    # 3,480 steps of a walk with τ = 4 cannot fix D to better than 5%.
    assert model.estimates.diffusion.high / model.estimates.diffusion.low > 1.1


def test_stuck_bacteria_are_still_and_cells_in_small_wells_are_confined(reference_data):
    stuck = amoeboid.read(reference_data / "studies/listeria/bacteria-37.csv", column="track=TrackID")
    assert fit_model(stuck)[1].support.verdict == "still"
    assert fit_model(flawed.in_wells(0, radius=5))[1].support.verdict == "confined"
