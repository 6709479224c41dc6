from dataclasses import replace

import numpy as np
import pytest

import amoeboid
from amoeboid.analysis.simulate import Crowd, flawed
from amoeboid.analysis.surroundings.rings import Whereabouts, ring_sums


def verdict(tracks, **options):
    return amoeboid.attraction(tracks, amoeboid.AttractionOptions(**options)).tables["verdict"].iloc[0]


@pytest.fixture(scope="module")
def repelled():
    return Crowd(cells=150, pull=-1, core=10, inertia=True).film(0)


@pytest.mark.parametrize("dimensions", [2, 3])
def test_ring_sums_are_those_of_a_full_search(dimensions):
    rng, edges, lags = np.random.default_rng(0), np.array([0.05, 0.1, 0.3]), np.array([-2, 1])
    seen = Whereabouts(rng.random((400, dimensions)), rng.integers(0, 5, 400), rng.integers(0, 9, 400))
    seen.position[:20] += 1e6
    heading, apart = rng.standard_normal((400, dimensions)), seen.position - seen.position[:, None]
    distance = np.linalg.norm(apart, axis=2)[..., None]
    counted = np.isin(seen.moment - seen.moment[:, None], lags) & (seen.cell != seen.cell[:, None])
    touching, targets = counted & (distance[..., 0] < edges[0]), seen.cell > 2
    counted &= ~(touching @ (seen.moment == seen.moment[:, None]))
    counted &= targets & (np.vecdot(apart, heading[:, None]) >= 0)
    inside = counted[..., None] & (distance >= edges[:-1]) & (distance < edges[1:])
    found = ring_sums(seen, seen, edges, targets, lags, heading)
    assert (found.neighbours == inside.sum(axis=1)).all()
    assert (found.clear.all(axis=1) == ~touching.any(axis=1)).all()
    assert found.towards == pytest.approx(np.einsum("ijd,ijk->idk", apart / distance.clip(1e-9), inside))


def test_repulsion_is_found_with_its_size_and_range(repelled):
    run = amoeboid.run("attraction", repelled, contact_distance=12)
    found, curve = run.tables["verdict"].iloc[0], run.tables["curve"].query("neighbours == 'all'").set_index("nearest")
    assert found["verdict"] == "away" and 24 <= found["range"] <= 40
    assert curve.loc[18, "low"] < -0.98 / 60 < curve.loc[18, "high"] < 0
    assert abs(curve.loc[40, "drift"]) < 0.15 / 60
    assert "Cells move away from where others are" in run.page.as_text()


def test_the_unit_of_length_the_origin_and_a_mirror_change_nothing(repelled):
    found, moved = verdict(repelled), verdict(replace(repelled, position=7 - repelled.position[:, ::-1] / 1000))
    assert moved["z"] == pytest.approx(found["z"]) and moved["drift"] == pytest.approx(found["drift"] / 1000)


def test_cells_tracked_twice_do_not_hide_the_response(repelled):
    assert verdict(flawed.doubled(repelled, 0))["verdict"] == "away"


def test_those_ahead_repel_more_where_cells_feel_only_those():
    tracks = Crowd(cells=400, pull=-1, ahead_only=True, inertia=True).film(0)
    drift = amoeboid.run("attraction", tracks, contact_distance=12).tables["curve"].query("nearest == 18")
    ahead, behind = drift.set_index("neighbours").loc[["ahead", "behind"]].itertuples()
    assert ahead.high < min(behind.drift, 0)


def test_hidden_places_and_immobile_targets_are_not_taken_for_attraction():
    assert verdict(Crowd(places=6, place_pull=2, frames=240).film(0))["verdict"] == "towards or place"
    immobile = Crowd(cells=200, others=60, velocity_b=0, pull_ab=1, core=10).film(0)
    assert verdict(immobile, between="a,b")["verdict"] == "towards or place"


def test_each_pair_of_kinds_has_its_own_verdict():
    tracks = Crowd(cells=150, others=100, velocity_b=2.2, pull_ab=-1, pull_bb=0.7, core=10).film(0)
    kinds = amoeboid.run("attraction", tracks).tables["kinds"].set_index(["responding", "to"])["verdict"]
    assert kinds["a", "b"] == "away" and kinds["b", "b"].startswith("towards")
    assert kinds["a", "a"] == kinds["b", "a"] == "no evidence"


def test_repeats_that_disagree_give_no_pooled_verdict():
    movies = [Crowd(pull=pull, core=10).film(seed) for seed, pull in enumerate((-1.5, -1.5, 0.3))]
    tables = amoeboid.run("attraction", flawed.joined(movies, repeat=list("123")), contact_distance=12).tables
    assert list(tables["movies"]["verdict"][:2]) == ["away", "away"]
    assert list(tables["verdict"].loc[0, ["verdict", "level", "replicates"]]) == ["no evidence", "repeats", 3]


def test_cells_that_press_on_each_other_count_as_touching_beyond_their_size():
    found = verdict(Crowd(cells=300, core=10).film(0), contact_distance=10)
    assert 11 < found["nearest"] < 14
    assert verdict(Crowd().film(0), contact_distance=10)["nearest"] == 10


def test_neither_a_short_movie_nor_a_changing_flow_can_rule_out_place():
    swirled = verdict(flawed.swirling(0, 300, 30))
    assert swirled["verdict"] not in ("towards", "away") and np.isnan(swirled["p_place"])
    assert verdict(Crowd(cells=600, frames=12, pull=-1.5).film(0))["verdict"] == "away or place"


@pytest.mark.parametrize(
    ("tracks", "options"),
    [
        (flawed.walkers(0, 3, 30), {}),
        (flawed.walkers(0, 20, 2), {}),
        (flawed.walkers(0, 20, 1), {}),
        (flawed.still(0, 20, 20, noise=0), {}),
        (flawed.walkers(0, 20, 20), {"contact_distance": 1e9}),
        (flawed.walkers(0, 20, 20), {"contact_distance": 1e-9, "farthest": 1e-8}),
    ],
)
def test_too_little_data_is_an_answer(tracks, options):
    run = amoeboid.run("attraction", tracks, **options)
    assert run.tables["verdict"]["verdict"].item() == "too little data" and "too little data" in run.page.as_text()


def test_shifted_copies_of_a_short_growing_monolayer_get_no_plain_verdict(reference_data):
    tracks = amoeboid.read(next((reference_data / "trackers").glob("generic/epi500*")))
    assert verdict(tracks)["verdict"] == "no evidence"
    assert not {verdict(flawed.shifted_in_time(tracks, seed))["verdict"] for seed in range(3)} & {"towards", "away"}
