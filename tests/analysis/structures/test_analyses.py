"""What the analyses make of a structure."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import amoeboid
from amoeboid import InputError, Project, Tracks, UnsuitableData
from amoeboid.analysis.kinematics import outcome
from amoeboid.analysis.motility.view_edges import before_the_edge
from amoeboid.analysis.parts import ZoneOptions, zones_of
from amoeboid.analysis.simulate import Crowd
from amoeboid.analysis.simulate.planted import in_a_flow
from amoeboid.analysis.structures import facing


def rays(speed=lambda r: 1 + r / 100, cells=24, frames=30):
    """Cells that run straight at the origin, two seconds a frame."""
    r = [np.linspace(60, 200, cells)]
    for _ in range(frames - 1):
        r.append(r[-1] - speed(r[-1]))
    place = (np.array(r) * np.exp(2.4j * np.arange(cells))).ravel()
    frame, cell = np.indices((frames, cells)).reshape(2, -1)
    table = pd.DataFrame({"cell": cell, "frame": frame, "x": place.real, "y": place.imag, "gap": abs(place) / 1000})
    return Tracks.from_table(table, frame_interval=2, length_unit="µm")


def test_distance_and_approach_are_measures_with_thresholds_per_minute():
    project = Project(imported=rays(lambda r: 1.5)).with_structure("core", "point 0,0 radius 5")
    tracks = project.grouped("place", measure="distance_to_core", thresholds=100, names="near,far").tracks
    assert tracks.columns["distance_to_core"] == pytest.approx(np.hypot(*tracks.position.T) - 5)
    assert outcome(tracks, "approach_to_core").per_track == pytest.approx(0.75)
    assert [outcome(tracks, f"approach_to_core > {limit}").per_track.mean() for limit in (44, 46)] == [1, 0]
    assert set(tracks.cells["place"]) == {"near", "far"}
    with pytest.raises(UnsuitableData, match="defined by distance_to_core"):
        amoeboid.run("direction", tracks, structure="core", group_by="place")


@pytest.mark.parametrize(("structure", "scale"), [("point 0,0", 1), ("gap", 1000)])
def test_the_curves_against_distance_are_the_planted_ones(structure, scale):
    curve = amoeboid.run("relation", rays(), structure=structure).tables["curve"]
    speed, approach = (own for _, own in curve.groupby("measure", sort=False))
    assert speed["mean"].to_numpy() == pytest.approx((1 + speed["against"].to_numpy() * scale / 100) / 2)
    # A step of 1 + r/100 from r has its middle at 0.995 r − 0.5.
    planted = (1 + (approach["against"] * scale + 0.5) / 99.5).to_numpy() / 2
    assert approach["mean"].to_numpy() * scale == pytest.approx(planted) and len(speed) == 10


def test_a_distance_that_stops_at_zero_feigns_no_slowing_there():
    tracks = Crowd(cells=300, box=290, spread=0).film(0)
    gap = (np.linalg.norm(tracks.position % 25 - 12.5, axis=1) - 7).clip(0)
    curve = amoeboid.run("relation", replace(tracks, columns={"gap": gap}), structure="gap").tables["curve"]
    inside, *outside = curve.query("measure == 'speed'")["mean"]
    assert inside == pytest.approx(np.mean(outside), rel=0.03)


def test_tracks_that_leave_the_view_are_not_related_to_their_place_under_any_name():
    tracks = Crowd(cells=100, box=200, breaks=0).film(0)
    size = np.random.default_rng(0).random(len(tracks.cells))[tracks.cell_index]
    tracks = replace(tracks, columns={"gap": np.linalg.norm(tracks.position - 80, axis=1), "size": size})

    def tests(**options):
        return amoeboid.run("relation", tracks, **options).tables["tests"]

    for options in ({"against": "gap"}, {"measure": "gap", "against": "speed"}):
        pd.testing.assert_frame_equal(tests(**options), tests(structure="gap"))
    assert tests(against="size")["quantity"][0] == "between cells"
    straight = tests(measure="straightness", against="gap").iloc[0]
    assert straight["low"] > 0 and np.isnan(straight["p"])


def test_a_movie_run_backwards_has_the_opposite_approach_to_moving_cells():
    tracks = in_a_flow(1, cells=20, gaps=0, ragged=False)
    table = tracks.to_table().drop(columns="time_s", errors="ignore")
    table["type"] = np.where(tracks.cell_index < 3, "b", "a")
    forth, back = (
        amoeboid.run("direction", Tracks.from_table(table.assign(frame=sign * table["frame"])), structure="type = b")
        for sign in (1, -1)
    )
    assert forth.tables["tests"]["velocity"].to_numpy() == pytest.approx(-back.tables["tests"]["velocity"].to_numpy())
    assert forth.tables["tests"]["tracks"][0] == 17


def test_a_far_line_is_an_axis_and_a_column_is_no_cue():
    tracks = in_a_flow(2, drift=(0.8,))
    line, axis = (amoeboid.run("direction", tracks, **cue) for cue in ({"structure": "line 900,-900 900,900"}, {}))
    pd.testing.assert_frame_equal(line.tables["tracks"], axis.tables["tracks"])
    assert line.tables["tests"]["significant"][0] and "does not show" in line.page.as_text()
    with pytest.raises(UnsuitableData, match="not where"):
        amoeboid.run("direction", rays(), structure="gap")
    with pytest.raises(UnsuitableData, match="Drift was removed"):
        cleaned = amoeboid.clean(tracks, amoeboid.Cleaning(remove_drift="steady")).tracks
        amoeboid.run("direction", cleaned, structure="line 900,-900 900,900")


def test_cells_that_enter_and_leave_the_view_have_no_mean_step_before_the_edge():
    rng = np.random.default_rng(0)
    x = rng.uniform(-60, 120, (4000, 1)) + rng.normal(0, 2, (4000, 30)).cumsum(axis=1)
    cell, frame = np.nonzero((x > 0) & (x < 60))
    tracks = Tracks.from_table(pd.DataFrame({"cell": cell, "frame": frame, "x": x[cell, frame], "y": 0.0}))
    inwards = tracks.steps[:, 0] * np.sign(30 - tracks.position[tracks.starts[tracks.cell_index], 0])
    counted = before_the_edge(tracks, np.array([True, False]))
    assert np.nanmean(inwards) > 0.05 and abs(inwards[counted].mean()) < 3 * 2 / np.sqrt(counted.sum())
    assert counted.sum() > 0.3 * tracks.has_step.sum()


def test_facing_is_a_rotation():
    vectors, towards = np.random.default_rng(0).normal(size=(2, 20, 3))
    towards[0] = 0, 0, -1
    towards /= np.linalg.norm(towards, axis=1, keepdims=True)
    assert np.linalg.norm(facing(vectors, towards), axis=1) == pytest.approx(np.linalg.norm(vectors, axis=1))
    assert facing(towards, towards) == pytest.approx(np.tile([1, 0, 0], (20, 1)))


def test_bands_recover_a_field_that_points_at_the_structure():
    """Von Mises directions about the way to the centre are the model with J = 0 and H = κ."""
    rng, cells, frames = np.random.default_rng(0), 200, 40
    place = [np.repeat([1000, 3000], cells // 2) * np.exp(2j * np.pi * rng.random(cells))]
    for _ in range(frames):
        place.append(
            place[-1] - np.exp(1j * (np.angle(place[-1]) + rng.vonmises(0, np.repeat([1.5, 0.5], cells // 2))))
        )
    frame, cell = np.indices((frames + 1, cells)).reshape(2, -1)
    table = pd.DataFrame({"cell": cell, "frame": frame, "x": np.real(place).ravel(), "y": np.imag(place).ravel()})
    run = amoeboid.run("maxent", Tracks.from_table(table), structure="point 0,0", bands="0,2000,4000", sigma=0)
    found = run.tables["by_distance"].set_index("multiplier")
    for name, truth in {"H towards": [1.5, 0.5], "H around": [0, 0], "J": [0, 0]}.items():
        assert (found["low"][name] <= truth).all() and (found["high"][name] >= truth).all()
    assert found["low"]["H towards"].min() > 0 and "0 to 2,000" in run.page.as_text()


def test_usual_bands_hold_every_step_once_and_skip_a_movie_without_the_structure():
    tracks = in_a_flow(3, cells=20, movies=2)
    project = Project(imported=tracks).with_structure("well", "polygon 0,0 50,0 50,50 0,50", movie="2")
    zones = zones_of(project.tracks, ZoneOptions(structure="well"))
    sizes, own = [len(zone.steps) for zone in zones], tracks.split("movie")["2"]
    assert sum(sizes) == own.has_step.sum() and np.ptp(sizes) < 0.2 * max(sizes) and zones[0].band.low < 0
    for options in ({"bands": "0,5"}, {"structure": "well", "bands": "5,0"}, {"structure": "well", "split_parts": 2}):
        with pytest.raises(InputError):
            ZoneOptions(**options)


def test_a_saved_group_can_be_a_structure():
    tracks = rays()
    project = Project(imported=replace(tracks, columns={})).grouped("pace", measure="speed", thresholds=65, names="a,b")
    measured = project.with_structure("slow", "pace = a").tracks
    assert (np.isnan(measured.columns["distance_to_slow"]) == (measured.text("pace") == "a")).all()


def test_movies_without_the_structure_are_no_replicates():
    tracks = in_a_flow(4, cells=20, movies=4, pull=0.5)
    project = Project(imported=tracks).with_structure("spot", "point 0,0", movie="3")
    for analysis in ("direction", "relation"):
        found = amoeboid.run(analysis, project, structure="spot").tables["tests"]
        alone = amoeboid.run(analysis, tracks.split("movie")["3"], structure="point 0,0").tables["tests"]
        pd.testing.assert_frame_equal(found, alone)


def test_a_column_may_have_any_sign_in_its_name():
    tracks = rays()
    named = replace(tracks, columns={"Min_Ch=9": tracks.columns["gap"]})
    assert len(amoeboid.run("relation", named, structure="Min_Ch=9").tables["curve"]) == 20


def test_tied_distances_give_the_same_curve_in_any_unit():
    tracks = in_a_flow(5)
    whole = np.rint(np.abs(tracks.position[:, 0]) / 3)
    first, second = (
        amoeboid.run("relation", replace(tracks, columns={"gap": whole * unit}), structure="gap").tables["curve"]
        for unit in (1, 0.001)
    )
    assert first["mean"].to_numpy() == pytest.approx(second["mean"].to_numpy() * np.repeat([1, 1000], 10))
