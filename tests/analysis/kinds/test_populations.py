from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import scipy

import amoeboid
from amoeboid.analysis.models.mixture.drift import steady_drift
from amoeboid.analysis.models.walk.process import PersistentWalk, unit_msd
from amoeboid.analysis.models.walk.recording import Recording
from amoeboid.analysis.simulate import flawed
from amoeboid.analysis.simulate.mixed import MIXTURES, SWITCHING, UNIFORM, Kind, State, mixed_cells

STILL, MOVING = MIXTURES["still and moving"]


def kinds_of(tracks, **options):
    return amoeboid.populations(tracks, amoeboid.PopulationOptions(**options)).tables["populations"]


def wrong_labels(run):
    return np.mean(run.tables["tracks"]["population"].to_numpy() != run.tracks.cells["true_kind"].astype(int))


def test_the_grid_holds_the_gaussian_likelihood_with_the_noise_summed_out():
    tracks = mixed_cells(0, [Kind()], 12, (12, 12), gaps=0)
    grid = amoeboid.MixtureModel(tracks).grid
    assert not grid.drift.any()
    found, steps = grid.likelihood(grid.whole, grid.reaches)[0], tracks.steps[:11]
    noises = grid.reaches[(grid.reaches > grid.noise[0] - 1.3) & (grid.reaches < grid.noise[0] + 2.5)]

    def literal(reach, time):
        total = 0
        for noise in noises:
            walk = PersistentWalk((np.exp(time),), (np.exp(2 * reach) / unit_msd(1, np.exp(time)),), np.exp(noise))
            density = scipy.stats.multivariate_normal(cov=scipy.linalg.toeplitz(walk.step_covariance(np.arange(11))))
            total += density.pdf(steps.T).prod() * scipy.stats.t.pdf(noise, 4, grid.noise[0], 0.3)
        return total

    peak = np.unravel_index(found.argmax(), found.shape)
    nodes = [peak, (peak[0] - 3, 2), (peak[0] + 2, 7), (peak[0] + 1, 0)]
    expected = np.array([literal(grid.reaches[reach], grid.times[time]) for reach, time in nodes])
    assert [found[node] / found[peak] for node in nodes] == pytest.approx(expected / expected[0], rel=0.02)


@pytest.mark.parametrize(
    ("name", "dimensions", "names"),
    [
        ("slow and fast", 3, ["slow", "fast"]),
        ("winding and straight", 2, ["winding", "straight"]),
        ("still, slow and fast", 2, ["still", "slow", "fast"]),
    ],
)
def test_mixtures_are_found_with_their_labels_shares_speeds_and_times(name, dimensions, names):
    run = amoeboid.populations(mixed_cells(0, MIXTURES[name], 200, dimensions=dimensions))
    kinds, (last,) = run.tables["populations"], MIXTURES[name][-1].states
    assert kinds["name"].tolist() == names
    assert wrong_labels(run) < 0.05
    true_shares = run.tracks.cells["true_kind"].value_counts(normalize=True).sort_index()
    assert kinds["share"].tolist() == pytest.approx(true_shares.tolist(), abs=0.04)
    step = last.speed * np.sqrt(last.time * unit_msd(1, last.time))
    assert kinds["speed"].iloc[-1] * 60 == pytest.approx(step, rel=0.1)
    assert kinds["persistence_time"].iloc[-1] / 60 == pytest.approx(last.time, rel=0.2)


@pytest.mark.parametrize("name", ["widely spread speeds", "speeds flat over a decade", "faster cells persist longer"])
def test_a_spread_is_one_population(name):
    run = amoeboid.populations(mixed_cells(0, [UNIFORM[name]]))
    assert run.tables["populations"][["population", "share"]].to_numpy().tolist() == [[1, 1]]
    assert run.page.answers[0].headline.startswith("One population")


def test_cells_that_pause_for_long_are_no_kind_but_dead_ones_among_them_are():
    pausing = replace(SWITCHING["stop and go"], states=(State(0.1, 1, 24), State(1.5, 4, 36)))
    run = amoeboid.populations(mixed_cells(0, [pausing], 300))
    assert len(run.tables["populations"]) == 1
    assert "cells switch" in set(run.tables["search"]["obstacle"])
    assert "stop and go" in run.page.as_text()
    with_dead = mixed_cells(0, [STILL, replace(SWITCHING["stop and go"], share=0.7)], 200)
    assert kinds_of(with_dead)["name"].tolist() == ["still", "moving"]


def test_conditions_share_their_kinds_and_have_their_own_shares_and_speeds():
    def dish(seed, still, speed=1.0):
        return mixed_cells(seed, [replace(STILL, share=still), Kind((State(speed),), 1 - still, 0.3)], 50)

    movies = [dish(0, 0.2), dish(1, 0.4), dish(2, 1), dish(3, 0.3, 0.7)]
    tracks = flawed.joined(movies, condition=["control", "control", "fixed", "drug"], repeat=["a", "b", "a", "a"])
    run = amoeboid.populations(tracks)
    kinds = run.tables["populations"].set_index(["condition", "name"])
    assert kinds.loc[("fixed", "moving"), ["share", "tracks", "status"]].tolist() == [0, 0, "too few"]
    assert 0.03 < kinds.loc[("fixed", "moving"), "high"] < 0.1
    assert kinds["speed"]["drug", "moving"] / kinds["speed"]["control", "moving"] == pytest.approx(0.7, abs=0.12)
    shares = run.tables["repeats"].query("name == 'still'")["share"]
    assert shares.tolist() == pytest.approx([np.mean(own.cells["true_kind"] == "1") for own in movies], abs=0.025)
    assert run.page.answers[1].headline == "All cells are still, and none is moving."
    speeds = amoeboid.run("motion", tracks, group_by="population", pool_conditions=True).tables["speed"]
    assert speeds["group"].tolist() == ["still", "moving"]
    assert speeds["tracks"].tolist() == run.tables["tracks"]["population"].value_counts().sort_index().tolist()


@pytest.mark.parametrize(
    "spoil",
    [
        lambda tracks: flawed.drifting(tracks, (0.5, -0.3)),
        lambda tracks: flawed.shaken(tracks, 1, 1.0),
        lambda tracks: flawed.pixelated(tracks, 1.0),
        lambda tracks: flawed.moving_average(tracks, 3),
    ],
)
def test_flaws_leave_the_still_cells_still(spoil):
    run = amoeboid.populations(spoil(mixed_cells(0, [STILL, MOVING], 100, (30, 50), gaps=0)))
    assert run.tables["populations"]["name"].tolist() == ["still", "moving"]
    assert wrong_labels(run) < 0.05


@pytest.mark.parametrize("kinds", [(STILL, MOVING), (Kind(share=0.8), Kind((State(1000),), 0.2))])
def test_a_kind_is_found_however_far_it_lies_from_the_others(kinds):
    assert wrong_labels(amoeboid.populations(mixed_cells(0, kinds, 60, noise=0))) == 0


@pytest.mark.parametrize(("hopping", "name"), [(20, "irregular"), (3, "moving")])
def test_tracks_that_hop_about_are_not_taken_in_by_a_broad_still_kind(hopping, name):
    rng, tracks = np.random.default_rng(0), mixed_cells(0, [STILL, Kind((State(3, 6),), 0.3, 0.3)], 200, noise=0.02)
    stuck = np.flatnonzero(tracks.cells["true_kind"] == "1")
    jitter = np.zeros(len(tracks.cells))
    jitter[stuck] = np.append(rng.uniform(1.2, 3, hopping), np.geomspace(0.01, 0.4, len(stuck) - hopping))
    run = amoeboid.populations(flawed.noisy(tracks, rng, jitter[tracks.cell_index, None]))
    names, kinds = run.tables["tracks"]["name"].to_numpy(), run.tables["populations"].set_index("name")
    assert set(names[stuck[:hopping]]) == {name} and set(names[stuck[hopping:]]) == {"still"}
    assert kinds["share"]["still"] == pytest.approx((len(stuck) - hopping) / 200, abs=0.01)
    assert run.page.answers[0].headline.startswith("Two kinds")


def test_the_examples_of_still_cells_are_drawn_without_their_stray_points():
    tracks = mixed_cells(0, [STILL, MOVING], 60, (30, 30), gaps=0)
    tracks = replace(
        tracks, position=tracks.position + 20 * (tracks.age == 5 + tracks.cell_index % 20)[:, None] * [1, -1]
    )
    paths = amoeboid.populations(tracks).by_condition[""].drawings["paths"]
    assert paths.query("label == 1")[["x", "y"]].abs().to_numpy().max() < 2


def test_a_few_movers_among_still_cells_are_not_called_still():
    tracks = mixed_cells(0, [replace(STILL, share=0.97), Kind((State(3),), 0.03, 0.2)], 150, (30, 60))
    run = amoeboid.populations(tracks)
    assert (run.tables["tracks"]["name"] == "still").tolist() == (tracks.cells["true_kind"] == "1").tolist()


def test_fast_cells_do_not_set_still_ones_drifting():
    tracks = mixed_cells(0, [STILL, Kind((State(20, 10),), 0.7)])
    assert np.abs(steady_drift(Recording(tracks, 1))).max() < 0.002
    assert steady_drift(Recording(flawed.drifting(tracks, (3, 0)), 1))[0] == pytest.approx([3, 0], abs=0.002)


def test_the_answer_does_not_depend_on_the_unit_or_the_direction_of_the_axes():
    tracks = mixed_cells(1, MIXTURES["slow and fast"])
    turned = replace(tracks, position=1000 * tracks.position @ [[0.6, 0.8], [-0.8, 0.6]])
    own, other = kinds_of(tracks), kinds_of(turned)
    assert other["share"].tolist() == pytest.approx(own["share"].tolist(), abs=0.01)
    assert other["speed"].tolist() == pytest.approx((1000 * own["speed"]).tolist(), rel=0.03)


def test_still_cells_are_one_population_however_unequal_their_jitter():
    tracks = flawed.joined([flawed.still(0, noise=0.05), flawed.still(1, noise=1.0)])
    assert kinds_of(replace(tracks, cells=tracks.cells.assign(movie="1", cell=range(120))))["status"].tolist() == [
        "still"
    ]


def test_what_cannot_be_analysed_is_refused_with_the_cause():
    tracks = flawed.walkers(0, 20, 20)
    slower = replace(tracks, cells=tracks.cells.assign(frame_interval=120.0))
    for unfit, cause in (
        (flawed.walkers(0, 9), "10 tracks of 5 points"),
        (flawed.walkers(0, 50, 4), "10 tracks of 5 points"),
        (flawed.still(0, noise=0), "no random motion"),
        (flawed.joined([tracks, slower], condition=["a", "b"]), "same frame interval"),
    ):
        with pytest.raises(amoeboid.UnsuitableData, match=cause):
            amoeboid.populations(unfit)


def test_the_model_simulates_its_kinds_with_its_own_covariance():
    model, rng = amoeboid.MixtureModel(mixed_cells(0, [STILL, MOVING], dimensions=3)), np.random.default_rng(0)
    again = amoeboid.populations(model.simulate(rng))
    assert wrong_labels(again) < 0.03
    steps = model[1].draw(rng, 1, flawed.walkers(0, 4000, 10, dimensions=3))[1][0, :, 0]
    found = [np.nanmean((steps * np.roll(steps, lag).conj()).real) for lag in (0, 1)]
    assert found == pytest.approx(model[1].covariance([0, 1]).ravel(), rel=0.1)
    assert set(amoeboid.run("model-check", model, simulations=39).tables["tests"]["simulated"]) == {model.name}


def test_listeria_are_still_or_moving_and_none_moves_at_37_degrees(reference_data):
    tracks = amoeboid.read(reference_data / "studies/listeria", column="track=TrackID", frame_interval="250ms")
    found = amoeboid.populations(tracks).tables["tracks"]
    counts = pd.crosstab(found["movie"], found["name"])
    assert counts.loc["bacteria-37"].to_dict() == {"irregular": 0, "moving": 0, "still": 299}
    # The study's script calls 57% motile, some of which only drift.
    assert 0.45 < counts.loc["bacteria-RT", "moving"] / 829 < 0.6
    speeds = found.groupby("name")["speed"]
    assert speeds.max()["still"] < speeds.median()["moving"] / 2


@pytest.mark.parametrize("apart", ["", "movies", "times"])
def test_kinds_that_are_never_side_by_side_are_said_to_be_apart(apart):
    fast, slow = flawed.walkers(0, 80, 40), flawed.walkers(1, 80, 40, velocity=0.6)
    tracks = flawed.joined([fast, replace(slow, frame=slow.frame + 40 * (apart == "times"))])
    if apart != "movies":
        tracks = replace(tracks, cells=tracks.cells.assign(movie="1", cell=np.arange(160).astype(str)))
    run = amoeboid.run("populations", tracks)
    assert run.tables["populations"]["apart"].tolist() == [apart] * 2
    assert ("But they are found" in str(run)) == bool(apart)


def test_cells_that_do_not_spread_as_walks_get_a_speed_but_no_time():
    run = amoeboid.populations(flawed.circling(0))
    (kind,) = run.tables["populations"].itertuples()
    assert kind.status == "misfit" and np.isnan(kind.persistence_time) and kind.speed > 0
    assert "persistence time is withheld" in " ".join(run.page.answers[0].details)
