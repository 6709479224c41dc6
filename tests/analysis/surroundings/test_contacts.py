from dataclasses import replace
from functools import partial

import numpy as np
import pytest
from hypothesis import given, settings, strategies as st
from scipy.spatial.distance import cdist

import amoeboid
from amoeboid.analysis import InputError, UnsuitableData
from amoeboid.analysis.kinematics import Bins, Episodes, Limits, outcome
from amoeboid.analysis.quality import diagnose
from amoeboid.analysis.simulate import Crowd, flawed
from amoeboid.analysis.simulate.output import tracks_of
from amoeboid.analysis.simulate.planted import doublets

contacts, paired_cells, spacing = (partial(amoeboid.run, name) for name in ("contacts", "paired-cells", "spacing"))
KINDS = {"between": "a,b", "contact_distance": 12}
TWO = Crowd(cells=60, others=25, frames=100)


def rows(run, table="tests"):
    return run.tables[table].set_index("quantity")


@given(st.lists(st.tuples(st.sampled_from([3, 4, 5, 6]), st.booleans()), max_size=25))
@settings(max_examples=60, derandomize=True, deadline=None)
def test_episodes_are_those_of_a_plain_loop(series):
    expected, inside = [], False
    for at, (distance, follows) in enumerate(series):
        if inside := inside and follows and distance <= 5:
            expected[-1][1] = at
        elif inside := distance <= 4:
            expected.append([at, at])
    distance, follows = np.array(series, int).reshape(-1, 2).T
    assert np.transpose(Episodes.of(distance, follows > 0, Limits.of(4))[1:]).tolist() == expected


@pytest.mark.parametrize("dimensions", [2, 3])
def test_bins_find_the_pairs_of_a_full_search(dimensions):
    rng = np.random.default_rng(0)
    points, moment = rng.standard_t(2, (6000, dimensions)), rng.integers(0, 40, 6000)
    point, place, _ = Bins(points[:1000], moment[:1000], 40, 0.4).near(points[1000:], moment[1000:])
    near = (cdist(points[:1000], points[1000:]) <= 0.4) & (moment[:1000, None] == moment[1000:])
    assert len(point) > 100
    assert sorted(np.column_stack([point, place]).tolist()) == np.argwhere(near).tolist()


def test_one_approach_gives_the_same_contacts_with_a_cell_a_point_and_a_column():
    x = np.array([9, 11, 20, 14, 11, 14, 11, 11, 11, 14, 16, 14, 30, 10, 10, 10, 10, 10, 10, 10], float)
    path = np.zeros((len(x), 2, 2))
    path[:, 0, 0] = x
    tracks = tracks_of(path, 60)
    tracks = replace(tracks, columns={"gap": tracks.position[:, 0] / 1000})
    tracks = tracks.take_rows(~(np.isin(tracks.frame, [6, 7, 15, 16, 17]) & (tracks.cell_index == 0)))
    alone = tracks.take_cells(np.array([True, False]))
    for run in (
        contacts(tracks, contact_distance=12),
        contacts(alone, structure="point 0,0 radius 2", contact_distance=10 + 1e-9),
        contacts(alone, structure="gap", contact_distance=0.012),
    ):
        found = run.tables["episodes"][["frame", "duration", "start_seen", "end_seen"]].to_numpy().tolist()
        assert found == [[0, 120, False, True], [4, 360, True, True], [13, 120, True, False], [18, 120, False, False]]
        assert rows(run)["estimate"][["count", "duration"]].tolist() == [2, 60 * (2 + 6 + 1 + 1) / 2]
        assert not run.tables["tests"]["significant"].any()
        assert "too few are seen to begin" in run.page.as_text()
    assert contacts(tracks, contact_distance=12, release_distance=25).tables["episodes"]["frame"].tolist() == [
        0,
        13,
        18,
    ]


def test_straight_cells_meet_at_the_rate_and_for_the_time_of_kinetic_theory():
    """Entries per pair and frame are 2 R <v> / area. A chord runs from R in to 1.25 R out, at 1 / <1 / v>."""
    rng, cells, side, reach = np.random.default_rng(0), 500, 1000, 12
    heading = np.exp(2j * np.pi * rng.random(cells))
    path = rng.uniform(0, side, (cells, 2)) @ [1, 1j] + heading * np.arange(120)[:, None]
    folded = np.abs((np.stack([path.real, path.imag], axis=-1) + side) % (2 * side) - side)
    found = rows(contacts(flawed.noisy(tracks_of(folded, 1), rng, 0.01), contact_distance=reach))
    count, miss = cells * (cells - 1) / 2 * 119 * 2 * reach * (4 / np.pi) / side**2, np.linspace(0, reach, 1000)
    chord = np.mean(np.sqrt(reach**2 - miss**2) + np.sqrt((1.25 * reach) ** 2 - miss**2))
    assert found.loc["count", ["estimate", "chance", "chance_space"]].tolist() == pytest.approx([count] * 3, rel=0.12)
    assert found.loc["duration", "estimate"] == pytest.approx(chord / (4 / np.pi), rel=0.12)
    assert found.loc["share of time", "estimate"] == pytest.approx(
        1 - np.exp(-cells * np.pi * reach**2 / side**2), 0.12
    )
    assert not found["significant"].any()


def test_slowing_is_plain_with_moving_partners_and_may_be_place_with_still_ones():
    moving, still = (contacts(replace(TWO, slowing=0.6, velocity_b=v).film(0), **KINDS) for v in (1, 0))
    assert "Cells move slower in contact than by chance:" in moving.page.answers[0].headline
    assert "does not show recognition" in moving.page.as_text()
    during = rows(moving).loc["speed during"]
    assert during["p_adjusted"] == pytest.approx(during["p"] / 0.6)
    assert not still.tables["tests"]["significant"].any()
    assert "slower in contact than by chance, through contact or place" in still.page.answers[0].headline


def test_shared_places_are_no_plain_finding():
    run = contacts(replace(TWO, places=6, place_pull=1.5, frames=200).film(0), **KINDS)
    assert run.tables["place"]["significant"].any()
    assert not run.tables["tests"]["significant"].any()


def test_cells_as_a_structure_are_partners_like_any_other():
    tracks = TWO.film(1)
    kinds, bodies = (
        contacts(tracks, **KINDS),
        contacts(tracks, structure="type = b", contact_distance=12),
    )
    assert bodies.tables["tests"].equals(kinds.tables["tests"])
    with_radius = contacts(tracks, structure="type = b radius 8", contact_distance=4)
    assert rows(with_radius)["estimate"]["share of time"] == rows(kinds)["estimate"]["share of time"]


def test_doubles_and_breaks_change_little_but_cells_that_stick_together_stay():
    tracks = flawed.walkers(0, 80, field=250)
    clean = rows(contacts(tracks, contact_distance=12))["estimate"]
    for spoilt in (flawed.doubled(tracks, 1), flawed.broken(tracks, 1, 0.05)):
        found = rows(contacts(spoilt, contact_distance=12))["estimate"]
        assert found.tolist() == pytest.approx(clean.tolist(), rel=0.1)
    stuck = flawed.doubled(flawed.walkers(0, 40), 1, offset=9)
    assert diagnose(stuck).found("double tracking")
    pairs = paired_cells(stuck, contact_distance=12, shortest=60)
    assert len(pairs.tables["pairs"]) == 8
    assert rows(pairs, "summary")["estimate"]["distance"] == pytest.approx(9, abs=0.1)


def test_nothing_is_tested_when_touching_cells_are_lost():
    run = contacts(Crowd(cells=200, lost_within=10).film(0), contact_distance=12)
    assert run.tables["tests"]["p"].isna().all()
    assert any("lost far more often" in warning for warning in run.warnings)


def test_movies_add_up_wherever_they_lie_and_repeats_set_the_level():
    movies = [Crowd(cells=30, frames=30, breaks=0).film(seed) for seed in range(4)]
    moved = [replace(own, position=own.position + 1e4 * number) for number, own in enumerate(movies)]
    run = contacts(flawed.joined(moved, repeat=list("1123")), contact_distance=12)
    alone = [rows(contacts(own, contact_distance=12))["estimate"]["count"] for own in movies]
    assert rows(run, "movies")["estimate"]["count"].tolist() == pytest.approx(alone)
    assert rows(run)["estimate"]["count"] == pytest.approx(sum(alone))
    assert run.tables["summary"][["level", "replicates"]].to_numpy().tolist() == [["repeats", 3]]


def test_compare_counts_the_same_contacts_per_time():
    study = flawed.experiment(0, {"slow": 1.0, "fast": 3.0})
    study = replace(study, columns={"gap": np.abs(study.position[:, 0] % 40 - 20)})
    rate = outcome(study, "contacts(gap <= 4)")
    assert np.nansum(rate.values) * 60 == pytest.approx(
        rows(contacts(study, structure="gap", contact_distance=4, pool_conditions=True))["estimate"]["count"]
    )
    found = amoeboid.run("compare", study, share_of="gap", limit="<= 4", count_contacts=True).tables["comparison"]
    assert found["significant"].tolist() == [False, True]
    assert found["measure_unit"][1] == "1/s"
    with pytest.raises(InputError, match="upper limit on a distance"):
        outcome(study, "contacts(gap)")


def test_what_cannot_be_measured_is_said():
    tracks = flawed.walkers(0, 5, 10, field=1e4)
    assert contacts(tracks, contact_distance=1).page.answers[0].headline == "There is no contact between cells."
    with pytest.raises(UnsuitableData, match="Give the contact distance: how near to the point"):
        contacts(tracks, structure="point 0,0")
    with pytest.raises(InputError, match="either Between or a Structure"):
        contacts(tracks, structure="point 0,0", between="a,b")
    with pytest.raises(UnsuitableData, match="No two cells stay together"):
        paired_cells(tracks, contact_distance=1)
    with pytest.raises(UnsuitableData, match="8 cells a frame"):
        spacing(tracks)


def test_pairs_give_their_distance_and_rate_when_tilted_or_swapped():
    tracks = doublets(0, 6, spread=0, noise=0.01)
    tilted = replace(tracks, position=tracks.position @ [[1, 0, 0], [0, 0.6, 0.8]])
    path = tracks.position.reshape(6, 2, 60, 2).copy()
    path[:, :, 30:] = path[:, ::-1, 30:]
    for own in (tracks, tilted, replace(tracks, position=path.reshape(-1, 2))):
        run = paired_cells(own)
        assert rows(run, "summary")["estimate"][:2].tolist() == pytest.approx([10, 0.1 / 60], rel=0.002)
        assert len(run.tables["pairs"]) == 6
    assert "by 6 rad/h" in run.page.as_text()
    assert "by 6 rad/h" in contacts(tracks).page.answers[0].headline


@pytest.mark.parametrize("field", ["square", "disc", "channel", "cube", "layer"])
def test_random_points_have_a_pair_correlation_of_one_in_any_field(field):
    rng = np.random.default_rng(0)
    x, y, z = rng.random((3, 150, 40))
    points = {
        "square": [x, y],
        "disc": [x**0.5 * np.cos(2 * np.pi * y), x**0.5 * np.sin(2 * np.pi * y)],
        "channel": [x + y / 50, x - y / 50],
        "cube": [x, y, z],
        "layer": [x, y, rng.normal(0, 0.02, x.shape)],
    }[field]
    curve = spacing(tracks_of(np.stack(points, axis=-1))).tables["correlation"]
    assert curve["g"][6:].to_numpy().reshape(3, 6).mean(axis=1) == pytest.approx(1, abs=0.04)


def test_the_pair_correlation_of_gaussian_clusters_is_the_thomas_formula():
    rng = np.random.default_rng(0)
    centres = rng.random((200, 60, 1, 2))
    points = (rng.normal(centres, 0.01, (200, 60, 3, 2)) % 1).reshape(200, 180, 2)
    points = np.array([rng.permutation(frame) for frame in points])  # or sisters would pass for one cell
    curve = spacing(tracks_of(points), contact_distance=0.012).tables["correlation"][2:]
    sisters = np.exp(-(curve["distance"] ** 2) / (4 * 0.01**2)) / (4 * np.pi * 0.01**2)
    assert curve["g"].to_numpy() == pytest.approx((177 + 2 * sisters.to_numpy()) / 179, rel=0.1)


def test_published_pairs_and_organoids(reference_data):
    folder = reference_data / "studies"
    pairs = paired_cells(amoeboid.read(folder / "mda-mb-231/pair.mat", axes="NMPT", frame_interval="2min"))
    assert "57 pairs lie 9.32" in pairs.page.as_text()
    assert "by 1.86 rad/h" in pairs.page.as_text()
    tracks = amoeboid.read(folder / "organoid-tcells/exports.zip", rename="distance=Intensity_Min_Ch=*_Img=*")
    shares = rows(contacts(tracks, structure="distance", contact_distance=0.0015), "movies")["estimate"]
    assert (100 * shares["share of time"]).round(1).tolist() == [32.3, 20.2, 38.1, 42.5, 24.7]


def test_a_flickering_distance_is_shown_beside_the_durations_without_it():
    tracks = flawed.walkers(0, 12, 60)
    gap = np.where(tracks.frame % 30 < 10, 20 + tracks.frame % 2 * 5, tracks.frame % 2 * 3.0)
    run = contacts(replace(tracks, columns={"gap": gap}), structure="gap", contact_distance=1)
    first, second, *_ = run.tables["releases"].itertuples()
    assert (first.episodes, first.single_frame, first.duration) == (240, 1, rows(run)["estimate"]["duration"])
    assert (second.episodes, second.median_duration) == (24, 20 * 60)
    assert all(words in run.page.answers[0].headline for words in ("But 100% last a single", "half end within 20 min"))


def test_contacts_that_hardly_ever_end_last_longer_than_by_chance():
    tracks = amoeboid.simulate("tumour", movies=3, cells=80)
    place = rows(contacts(tracks, structure="tumour", contact_distance=20), "place").loc["duration"]
    assert place["estimate"] > 5 * place["chance"] and place["p"] < 0.05
