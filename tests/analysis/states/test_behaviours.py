from dataclasses import replace

import numpy as np
import pytest
import scipy

import amoeboid
from amoeboid.analysis.kinematics import outcome
from amoeboid.analysis.models.switching.chains import TWO_STATES, WANDERING, node_weights
from amoeboid.analysis.models.switching.emission import (
    ACROSS,
    ALONG,
    BEND,
    CORE,
    KEEP,
    LIFT,
    NODES,
    POWER,
    PUSH,
    TAIL,
    WEIGHT_1,
    WEIGHT_2,
    WIDE,
    emission_table,
    moments_through,
    step_moments,
)
from amoeboid.analysis.models.switching.fit import Fit
from amoeboid.analysis.models.switching.steps import Steps
from amoeboid.analysis.models.walk import Lens, PersistentWalk
from amoeboid.analysis.simulate import flawed
from amoeboid.analysis.simulate.mixed import MIXTURES, SWITCHING, UNIFORM, Kind, State, mixed_cells
from amoeboid.analysis.states import with_states
from amoeboid.views.states.behaviours import named_states

STOP_AND_GO = [SWITCHING["stop and go"]]
SOMEWHERE = {"speed_1": -1, "steady_2": 1, "tails": -2, "slope": 0.3, "speed_change": 0.4, "steady": 0.5}


def cells(kinds=STOP_AND_GO, count=60, **changes):
    return mixed_cells(0, kinds, count, (30, 60), **changes)


def verdict(tracks):
    return tuple(amoeboid.behaviours(tracks).tables["verdict"].loc[0, ["verdict", "reason"]])


def wrong_share(tracks, result):
    both = result.tables["frames"].merge(tracks.to_table())
    return np.mean(both["state"] != both["true_state"])


def density(table, step, last, before):
    """The formula of `emission`, for each slot."""
    guess = np.outer(table[WEIGHT_1], last) + np.outer(table[WEIGHT_2], before)
    reach = np.linalg.norm(guess, axis=1)
    along = step @ (guess / (reach[:, None] + 1e-300)).T
    across = np.sum(step**2, axis=-1, keepdims=True) - along**2
    pull = np.clip(table[PUSH] - table[BEND] * across, -LIFT * reach, LIFT * reach)
    q = table[ALONG] * (along - table[KEEP] * reach - pull) ** 2 + table[ACROSS] * across
    return table[CORE] / (1 + q) ** POWER + table[TAIL] / (1 + WIDE * q) ** 3


def phases_of(fit):
    values = fit.chain.values(fit.point[None, None, None])
    motion, transitions, start = fit.chain.phases(values, step_moments)
    tables = emission_table(motion, 2)[0].swapaxes(1, 2)
    return tables.reshape(*tables.shape[:2], -1), transitions[0], start[0], node_weights(values)[0, 0]


def gradient_error(fit):
    shifts = 0.003 * np.eye(len(fit.point))
    rise, fall = ([replace(fit, point=fit.point + s).log_likelihood.sum() for s in side] for side in (shifts, -shifts))
    gradient = fit.run(fit.steps.units).scores.sum(axis=0)
    return np.abs(gradient - np.subtract(rise, fall) / 0.006) / (1 + np.abs(gradient))


@pytest.mark.parametrize("chain", [TWO_STATES, WANDERING], ids=lambda chain: chain.name)
def test_the_kernel_gives_the_literal_likelihood_and_its_gradient(chain, monkeypatch):
    monkeypatch.setattr("amoeboid.analysis.models.switching.steps.SPIKE", 1e6)
    tracks = cells(count=3, gaps=0.02)
    fit = Fit.at(chain, steps := Steps.of(tracks, 0), SOMEWHERE)
    tables, transitions, start, nodes = phases_of(fit)
    assert start @ transitions == pytest.approx(start) and transitions.sum(axis=1) == pytest.approx(1)
    total = 0
    for own in tracks.split("cell").values():
        moves = np.full((own.spans[0], 2), np.nan)
        moves[own.age[:-1]] = own.steps[:-1] / steps.length
        chances, past = np.outer(start, nodes), []
        for move in moves:
            if not np.isnan(move[0]):
                chances *= density(tables[len(past)], move, *[*past, np.zeros(2), np.zeros(2)][:2]).reshape(-1, NODES)
            chances, past = transitions.T @ chances, [] if np.isnan(move[0]) else [move, *past[:1]]
        total += np.log(chances.sum())
    assert fit.log_likelihood.sum() == pytest.approx(total, abs=0.01)
    # Where one step's prediction passes zero its direction swings, too fast for differences. Hence the median.
    others = fit.point + np.random.default_rng(0).normal(0, 0.3, (7, len(fit.point)))
    assert np.median([gradient_error(replace(fit, point=point)) for point in others], axis=0).max() < 0.01


def test_the_density_of_a_step_adds_up_to_one():
    tables = phases_of(Fit.at(TWO_STATES, None, SOMEWHERE))[0]
    grid = np.stack(np.meshgrid(*[np.arange(-15, 15, 0.15)] * 2), axis=-1).reshape(-1, 2)
    total = density(tables[2][:, 8::NODES], grid, np.array([1, 0.5]), np.array([0.7, -0.2])).sum(axis=0) * 0.15**2
    assert total == pytest.approx(1, abs=2e-3)


@pytest.mark.parametrize(("name", "dimensions", "most"), [("stop and go", 2, 0.09), ("stop and steady runs", 3, 0.04)])
def test_states_are_found_with_their_labels_times_and_shares(name, dimensions, most):
    tracks = cells([SWITCHING[name]], 200, dimensions=dimensions)
    result = amoeboid.behaviours(tracks)
    states, row = result.tables["states"], result.tables["verdict"].iloc[0]
    assert row["verdict"] == "states" and wrong_share(tracks, result) < most
    assert states["dwell_time"].tolist() == pytest.approx([8 * 60, 12 * 60], rel=0.2)
    assert states["share"].tolist() == pytest.approx([0.4, 0.6], abs=0.04)
    assert row["switching_rate"] == pytest.approx(0.1 / 60, rel=0.2)
    assert states["persistence_time"][1] == pytest.approx(4 * 60, rel=0.2)
    mean = np.nanmean(np.linalg.norm(tracks.steps, axis=1)) / 60
    assert states["speed"] @ states["share"] == pytest.approx(mean, rel=0.03)


def test_the_answer_does_not_depend_on_units_direction_or_drift():
    tracks = cells(count=30)
    turned = flawed.drifting(replace(tracks, position=tracks.position @ [[0.6, 0.8], [-0.8, 0.6]] * 1e-5), (2e-5, 0))
    first, second = (amoeboid.behaviours(own).tables["states"]["dwell_time"] for own in (tracks, turned))
    assert second.tolist() == pytest.approx(first.tolist(), rel=0.02)


@pytest.mark.parametrize("kinds", [[UNIFORM["steady speed"]], MIXTURES["slow and fast"]])
def test_cells_that_differ_but_never_change_have_one_state(kinds):
    tables = amoeboid.behaviours(cells(kinds)).tables
    assert tables["verdict"]["verdict"][0] == "one state" and (tables["frames"]["state"] == 1).all()
    assert tables["states"]["share"].tolist() == [1] and tables["states"]["dwell_time"].isna().all()


def test_a_wandering_speed_is_no_pair_of_states_even_on_straight_clean_tracks():
    tracks = cells([Kind((State(time=10),), wander=0.5, wander_time=5)], noise=0.05)
    result = amoeboid.run("behaviours", tracks, always_two=True)
    row = result.tables["verdict"].iloc[0]
    assert row["verdict"] == "speed varies" and row["wander"] == pytest.approx(0.5, rel=0.25)
    assert set(result.tables["states"]["status"]) == {"description"} and "not a finding" in result.page.as_text()


def test_flaws_that_change_the_speed_do_not_pass_for_states():
    crowd = flawed.nearest_linked(flawed.walkers(0, 100, 40, velocity=3, field=200, spread=0.4))
    assert verdict(crowd) == ("unresolved", "wrong links")
    fine = flawed.walkers(0, 40, 150, time=12, velocity=1, noise=0.2)
    frames = np.cumsum(np.tile(np.repeat([1, 4], 15), 2)) - 1
    uneven = replace(fine.take_rows(np.isin(fine.frame, frames)), frame=np.tile(np.arange(60), 40))
    assert verdict(uneven) == ("unresolved", "shared")


def test_states_survive_smoothing_and_a_shaking_stage():
    tracks = flawed.shaken(flawed.moving_average(cells(gaps=0), 3), 1, 1.0)
    result = amoeboid.behaviours(tracks)
    assert result.tables["verdict"]["verdict"][0] == "states" and wrong_share(tracks, result) < 0.2


def test_the_moments_of_smoothed_steps_are_those_of_the_filtered_covariance():
    lens = Lens(3, np.array([1, 2, 3, 2, 1]) / 9)
    variance, end, kept = moments_through(lens)(np.array(2.0))
    of_frames = lens.step_covariance(PersistentWalk((6.0,), (6.0 / 9,)), np.arange(9))
    expected = scipy.linalg.toeplitz(of_frames)[:3].reshape(3, 3, 3).sum(axis=(0, 2))
    assert [variance, end**2, end**2 * kept] == pytest.approx(expected, rel=1e-3)


def test_the_model_of_smoothed_tracks_is_smoothed_only_once():
    tracks = flawed.moving_average(cells(count=100, gaps=0), 3)
    model = amoeboid.SwitchingModel(tracks)
    assert model.walk.time[1] == pytest.approx(4, rel=0.25)
    assert not amoeboid.run("model-check", model, simulations=99).tables["tests"]["significant"].any()


def test_a_twofold_speed_has_its_dwell_times_and_share_in_many_tracks():
    tracks = cells([SWITCHING["twofold speed"]], 1000)
    values = amoeboid.SwitchingModel(tracks).rivals.states.values
    slow, fast = values["dwell_1"], values["dwell_2"]
    assert [slow, fast] == pytest.approx([10, 15], rel=0.2)
    assert fast / (slow + fast) == pytest.approx(np.mean(tracks.columns["true_state"] == 2), abs=0.03)


def test_a_cell_that_rests_in_a_fine_pixel_keeps_its_steps_and_a_frozen_point_does_not():
    tracks = cells(gaps=0)
    assert Steps.of(flawed.pixelated(tracks, 0.3), 0).seen > 0.99 * tracks.has_step.sum()
    position = tracks.position.round(3)
    position[20::200] = position[19::200][: len(position[20::200])]
    assert Steps.of(replace(tracks, position=position), 0).seen < Steps.of(tracks, 0).seen - 15


def test_a_point_that_jumps_out_of_a_rest_and_back_is_left_out():
    tracks = cells(gaps=0)
    resting = np.convolve(tracks.columns["true_state"] == 1, np.ones(7), "same") == 7
    position, row = tracks.position.copy(), np.flatnonzero(resting & (tracks.age == 10))[0]
    position[row] += 2
    assert Steps.of(replace(tracks, position=position), 0).seen == Steps.of(tracks, 0).seen - 2


def test_intervals_rest_on_repeats_that_differ():
    def dish(seed, stop):
        return mixed_cells(seed, [Kind((State(0.1, 1, stop), State(1.5, 4, 12)))], 30, (40, 60))

    tracks = flawed.joined([dish(0, 4), dish(1, 8), dish(2, 20)], repeat=["a", "b", "c"])
    pooled = replace(tracks, cells=tracks.cells.assign(repeat="", movie="1", cell=np.arange(90).astype(str)))
    by_repeat, by_cell = (amoeboid.behaviours(own).tables["states"].iloc[0] for own in (tracks, pooled))
    widths = [np.log(row["dwell_time_high"] / row["dwell_time_low"]) for row in (by_repeat, by_cell)]
    assert (by_repeat["level"], by_cell["level"]) == ("repeats", "cells") and widths[0] > 3 * widths[1]


def test_the_model_simulates_its_covariances_and_passes_the_check_that_a_walk_fails():
    model = amoeboid.SwitchingModel(tracks := cells([SWITCHING["stop and steady runs"]]))
    steps = np.hstack([own.w for own in model[1].simulate(np.random.default_rng(0), 20)])
    seen = [np.nanmean((steps[lag:] * steps[: len(steps) - lag].conj()).real) for lag in (0, 1)]
    assert seen == pytest.approx(model[1].covariance([0, 1])[:, 0, 0], rel=0.08)
    walk, states = (amoeboid.run("model-check", tracks, two_states=own, simulations=99) for own in (False, True))
    assert walk.tables["tests"]["significant"].any() and not states.tables["tests"]["significant"].any()


def test_the_tsne_page_does_not_deny_states_that_its_own_test_misses():
    result = amoeboid.run("tsne", cells([SWITCHING["meander and run"]], 100), maps=1, max_points=100, simulations=39)
    assert not result.tables["tests"]["significant"].any()
    assert result.page.answers[0].headline.startswith("Cells switch") and "No evidence" not in result.page.as_text()


def test_too_few_steps_are_refused_and_short_tracks_unresolved():
    with pytest.raises(amoeboid.UnsuitableData, match="at least 100 steps"):
        amoeboid.behaviours(flawed.still(0, 30, noise=0))
    assert verdict(flawed.walkers(0, 100, 5)) == ("unresolved", "short tracks")


def test_the_state_is_a_measure_and_a_colour():
    tracks = amoeboid.simulate("stop-and-go", cells=10, frames=60)
    found = outcome(with_states(tracks, amoeboid.TimeCourseOptions(measures=("fast_state",))), "fast_state")
    assert np.nanmean(found.values == tracks.columns["true_state"] - 1) > 0.95 and found.is_share
    course = amoeboid.run("time-course", tracks, measures="fast_state").tables["course"]
    assert course["mean"].mean() == pytest.approx(np.mean(tracks.columns["true_state"] == 2), abs=0.08)
    names = named_states(amoeboid.behaviours(tracks), tracks)
    assert np.mean((names == "Fast") == (tracks.columns["true_state"] == 2)) > 0.95 and not names.isna().any()
    with pytest.raises(amoeboid.UnsuitableData, match="no fast state"):
        amoeboid.run("time-course", flawed.walkers(0, 20), measures="fast_state")


def test_compare_tests_the_fast_state_as_a_measure_of_motion():
    tracks = amoeboid.simulate("stop-and-go", cells=20, frames=60)

    def compared(tracks):
        return amoeboid.run("compare", tracks, measures="fast_state").tables["comparison"].iloc[0]

    drug = (tracks.cells["condition"] == "drug").to_numpy()[tracks.cell_index]
    row, fast = compared(tracks), tracks.columns["true_state"] == 2
    assert row["difference"] == pytest.approx(fast[drug].mean() - fast[~drug].mean(), abs=0.04) and row["significant"]
    noisy = compared(flawed.noisy(tracks, 0, 0.5 * drug[:, None]))
    assert noisy["of_motion"] and noisy["difference"] == pytest.approx(row["difference"], abs=0.02)
