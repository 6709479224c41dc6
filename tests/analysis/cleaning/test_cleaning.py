import json
from dataclasses import asdict

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, strategies as st
from scipy.spatial.distance import pdist

from amoeboid.analysis.cleaning import Cleaning, cell_key, clean, preview_cleaning
from amoeboid.analysis.cleaning.rules import cell_of_key
from amoeboid.analysis.cleaning.span import span, spans_at_least
from amoeboid.analysis.data import Tracks
from amoeboid.analysis.errors import InputError
from amoeboid.analysis.options import as_text
from amoeboid.views.cleaning import present_cleaning


def walks(seed=0, cells=8, frames=20, movies=("a", "b"), missing=0.1):
    rng = np.random.default_rng(seed)
    index = pd.MultiIndex.from_product([movies, range(cells), range(1, frames + 1)], names=["movie", "cell", "frame"])
    steps = rng.normal(size=(len(movies) * cells, frames, 3))
    table = pd.DataFrame(steps.cumsum(axis=1).reshape(-1, 3), index, list("xyz")).reset_index()
    table = table.assign(**{f"uropod_{axis}": table[axis] + 1 for axis in "xyz"}, s2_0=0.1, xaxis_x=1.0, area=5.0)
    return table[rng.random(len(table)) >= missing]


def tracks_of(table):
    return Tracks.from_table(table, frame_interval=10, length_unit="µm")


def test_the_defaults_do_nothing():
    tracks = tracks_of(walks())
    cleaned = clean(tracks)
    assert cleaned.tracks is tracks
    assert len(cleaned.steps) == 1
    assert cleaned.drift.empty


@given(st.integers(0, 1000), st.integers(1, 60), st.sampled_from([2, 3]))
def test_span_is_the_largest_distance(seed, points, dimensions):
    cloud = np.random.default_rng(seed).normal(size=(points, dimensions)).round(seed % 3)
    assert span(cloud) == pytest.approx(pdist(cloud).max(initial=0))


@given(st.integers(0, 1000), st.floats(3, 12))
def test_the_motility_rule_is_exact(seed, length):
    tracks = tracks_of(walks(seed))
    expected = [pdist(points).max() >= length for points in np.split(tracks.position, tracks.starts[1:-1])]
    assert spans_at_least(tracks, length).tolist() == expected


def test_selections_match_a_literal_filter_and_every_point_is_accounted_for():
    table = walks()
    cleaning = Cleaning(first_frame=3, last_frame=18, x_max=2, z_border=1, min_points=14, left_out=[cell_key("a", "1")])
    cleaned = clean(tracks_of(table), cleaning)
    z = table.groupby("movie")["z"]
    expected = table[table["z"].between(z.transform("min") + 1, z.transform("max") - 1)]
    expected = expected.query("3 <= frame <= 18 and x <= 2 and not (movie == 'a' and cell == 1)")
    expected = expected.groupby(["movie", "cell"]).filter(lambda track: len(track) >= 14)
    np.testing.assert_array_equal(cleaned.tracks.position, expected[list("xyz")])
    np.testing.assert_array_equal(cleaned.tracks.columns["uropod_x"], expected["uropod_x"])
    assert sum(cleaned.tracks.provenance.dropped.values()) == len(table) - len(expected)
    assert (cleaned.steps["points_dropped"].iloc[1:] > 0).all()


@given(st.text(), st.text())
def test_any_name_survives_json_and_the_command_line(movie, cell):
    cleaning = Cleaning(left_out=[cell_key(movie, cell), cell_key("m", "1")])
    assert Cleaning.of(json.loads(json.dumps(asdict(cleaning)))) == cleaning
    assert cell_of_key(Cleaning(left_out=as_text(cleaning.left_out)).left_out[0]) == (movie, cell)


def test_a_kept_cell_escapes_the_rules():
    cleaned = clean(tracks_of(walks()), Cleaning(min_span=1e3, min_points=99, kept=[cell_key("b", "2")]))
    assert cleaned.tracks.cells[["movie", "cell"]].to_numpy().tolist() == [["b", "2"]]


def test_thinning_keeps_velocities_and_matches_intervals():
    table = walks(missing=0)
    table["frame_interval"] = np.where(table["movie"] == "a", 10.0, 30.0)
    table["x"] = 0.5 * table["frame"] * table["frame_interval"]
    thinned = clean(tracks_of(table), Cleaning(match_intervals=True, every_nth=2)).tracks
    assert thinned.units.frame_interval == 60
    assert sorted(set(thinned.lengths)) == [4, 10]
    np.testing.assert_allclose(thinned.increments(thinned.position[:, 0])[thinned.has_step], 0.5 * 60)


@pytest.mark.parametrize("kind", ["steady", "per frame"])
def test_drift_removal_undoes_any_motion_of_the_stage(kind):
    table = walks(cells=20)
    stage = np.random.default_rng(1).normal(size=21).cumsum() if kind == "per frame" else 0.7 * np.arange(21)
    shift = (stage[table["frame"]] - stage[1]) * (table["movie"] == "b")
    moved = table.assign(x=table["x"] + shift, uropod_x=table["uropod_x"] + shift)
    still, drifting = (clean(tracks_of(t), Cleaning(remove_drift=kind)) for t in (table, moved))
    np.testing.assert_allclose(drifting.tracks.position, still.tracks.position, atol=1e-12)
    np.testing.assert_allclose(drifting.tracks.vectors("uropod") - drifting.tracks.position, 1)
    np.testing.assert_allclose((drifting.drift["x"] - still.drift["x"])[20:], stage[1:] - stage[1], atol=1e-12)
    np.testing.assert_allclose(np.nanmean(still.tracks.increments(still.tracks.position), axis=0), 0, atol=1e-12)


def test_projection_drops_the_solid_shape_with_a_note():
    projected = clean(tracks_of(walks()), Cleaning(project_xy=True)).tracks
    assert (projected.dimensions, projected.level) == (2, "uropod")
    assert set(projected.columns) == {"uropod_x", "uropod_y", "area"}
    assert "shape" in projected.provenance.notes[0]


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"min_points": 99}, "under 99 points"),
        ({"left_out": "a/77"}, "not in the data"),
        ({"left_out": "77"}, "MOVIE/CELL"),
        ({"left_out": "a/1", "kept": "a/1"}, "both"),
        ({"x_min": 2, "x_max": 1}, "must not exceed"),
        ({"remove_drift": "per frame"}, "own motion"),
    ],
)
def test_impossible_cleaning_is_refused(settings, message):
    with pytest.raises(InputError, match=message):
        clean(tracks_of(walks(cells=2)), Cleaning(**settings))


@pytest.mark.parametrize(
    ("table", "cleaning", "words"),
    [
        (walks(), Cleaning(min_span=8, remove_drift="per frame", x_min=-5), "Cleaning keeps"),
        (walks(cells=1, frames=1, missing=0), Cleaning(), "Nothing is cleaned"),
        (walks().drop(columns="z"), Cleaning(every_nth=2), "16 of 16 tracks"),
    ],
)
def test_the_page_says_what_is_kept(table, cleaning, words):
    findings = preview_cleaning(tracks_of(table), cleaning)
    assert words in present_cleaning(findings, cleaning).headline
    assert findings.drawings["cells"]["kept"].sum() == findings.tables["cleaning"]["tracks"].iloc[-1]
