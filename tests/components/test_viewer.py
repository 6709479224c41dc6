"""The viewer's routes, on a label movie whose own masks serve as its images."""

import io
import json
from dataclasses import replace

import numpy as np
import pytest
import tifffile
from PIL import Image

import amoeboid
from amoeboid.analysis.parts import group_labels
from amoeboid.analysis.viewing import Movie
from amoeboid.project import Project, Revision
from amoeboid.views.appearance import Appearance
from amoeboid.views.viewer.colouring import SHADES, colour_choices, colouring, needed_analysis
from amoeboid.views.viewer.series import series_figure
from tests.components.site import Site, controls

RADIUS, PIXEL, FRAMES = 6, 0.5, 9


def centre(cell, frame):
    """In pixels. All cells drift along x."""
    return 12 + 3 * frame + 4 * cell, 12 + 20 * cell


@pytest.fixture(scope="module")
def labels(tmp_path_factory):
    y, x = np.mgrid[:110, :70]
    movie = np.zeros((FRAMES, *x.shape), np.uint8)
    for frame, cell in np.ndindex(FRAMES, 5):
        own = centre(cell, frame)
        movie[frame][np.hypot(x - own[0], y - own[1]) <= RADIUS] = 200 + cell
    path = tmp_path_factory.mktemp("labels") / "m.tif"
    tifffile.imwrite(path, movie, imagej=True, resolution=(1 / PIXEL,) * 2, metadata={"axes": "TYX", "unit": "um"})
    return path, amoeboid.read(path, frame_interval="30s")


@pytest.fixture
def site(tmp_path, labels):
    site = Site(tmp_path, disk_gb=0.001)
    site.owner, user = site.user("ada")
    site.dataset = site.workspace.create(user, "cells")
    reread(site, labels[1], "first")
    assert attach(site, labels[0].read_bytes()) == {}
    return site


def reread(site, tracks, name):
    with site.dataset.editing() as record:
        site.dataset.adopt(record, Project(imported=tracks), name, {})


def change(site, action, client=None, **message):
    message = {"movie": "m", "seen": site.dataset.record.head} | message
    return (client or site.owner).post(f"/change/{site.dataset.id}/{action}", json=message).json


def attach(site, content):
    site.owner.put(f"/upload/{site.dataset.id}?name=a.tif&drop=1", data=content)
    return change(site, "attach-images", drop="1", files=1)


def load(site, part, client=None, **query):
    response = (client or site.owner).get(f"/viewer/{site.dataset.id}/{part}", query_string=query)
    assert response.status_code == 200, response.text
    offset = 4 + int.from_bytes(response.data[:4], "little")
    header = json.loads(response.data[4:offset])
    for name, kind, size in header["arrays"]:
        header[name] = np.frombuffer(response.data, kind, size, offset := offset + -offset % 8)
        offset += header[name].nbytes
    return header


def assert_outlines_follow_the_image(site, frame, pixel=PIXEL):
    shown = load(site, "frame", frame=frame)
    bright = np.asarray(Image.open(io.BytesIO(shown["jpeg"]))) > 128
    (left, top, width, _), (rows, columns) = shown["box"], np.nonzero(bright)
    assert width == pytest.approx(pixel * bright.shape[1])
    outlines = shown["corners"].reshape(5, -1, 2)
    for cell, outline in enumerate(outlines):
        own = rows // 20 == cell
        middle = np.array([left, top]) + (np.array([columns[own].mean(), rows[own].mean()]) + 0.5) * pixel
        np.testing.assert_allclose(np.linalg.norm(outline - middle, axis=1), RADIUS * pixel, atol=0.4 * pixel)


@pytest.mark.parametrize(
    "cleaning", [{}, {"first_frame": 1, "every_nth": 3}, {"remove_drift": "per frame", "every_nth": 2}]
)
def test_outlines_lie_on_the_cells_of_the_image_whatever_the_cleaning(site, cleaning):
    site.dataset.revise(Revision(cleaning=cleaning))
    for frame in load(site, "movie")["frames"]:
        assert_outlines_follow_the_image(site, int(frame))


def test_images_follow_a_new_name_and_unit_and_its_undoing(site, labels):
    tracks = amoeboid.read(labels[0], frame_interval="30s", pixel_size=2)
    reread(site, replace(tracks, cells=tracks.cells.assign(movie="renamed")), "second")
    assert_outlines_follow_the_image(site, 3, pixel=2)
    site.dataset.go_back(0, site.dataset.record.head)
    assert_outlines_follow_the_image(site, 3)


def test_a_bad_or_too_large_file_loses_nothing_and_removing_frees_the_disk(site, labels):
    assert "not a readable TIFF" in attach(site, b"II*\0 no more")["refused"]
    assert "0.001 GB" in site.owner.put(f"/upload/{site.dataset.id}?name=a.tif&drop=2", data=bytes(10**6 - 60_000)).text
    assert_outlines_follow_the_image(site, 0)
    assert attach(site, labels[0].read_bytes()) == {}
    (stored,) = site.dataset.folder.rglob("*.tif")
    moved = {"folder": stored.parent.name, "base": {"pixel_size": PIXEL}}
    assert change(site, "place-images", **moved, controls=controls("placement", {"pixel_size": 1})) == {}
    assert change(site, "place-images", **moved, controls=controls("placement", {"pixel_size": 2}))["stale"]
    assert change(site, "remove-images", folder=stored.parent.name) == {}
    assert not stored.exists() and "jpeg" not in load(site, "frame")


def test_a_colleague_sees_the_images_only_while_shared_and_cannot_remove_them(site):
    other, user = site.user("bo")
    assert other.get(f"/viewer/{site.dataset.id}/frame").status_code == 404
    with site.dataset.editing() as record:
        record.shared_with = [user]
    assert change(site, "remove-images", other, folder=record.images["m"]["folder"])["refused"]
    assert "jpeg" in load(site, "frame", other)


def test_the_lasso_adds_to_groups_and_to_what_is_left_out(site):
    stale = site.dataset.record.current
    for cells in (["200"], ["201", "202"]):
        assert change(site, "add-to-group", cells=cells, group=" <b>edge ") == {}
    for cell in ("202", "204"):
        assert change(site, "leave-out", cells=[cell], seen=0) == {}
    assert list(group_labels(site.dataset.tracks(), "lasso")) == ["<b>edge", "<b>edge", "others"]
    colours = load(site, "colours", colour="group:lasso")
    assert [name for name, _ in colours["legend"]["entries"]] == ["<b>edge", "others"]
    assert [colours["colours"][shade] for shade in colours["shades"][[0, -1]]] == [
        c for _, c in colours["legend"]["entries"]
    ]
    assert len(load(site, "movie", as_read=True)["cells"]) == 5
    assert "another tab" in site.owner.get(f"/viewer/{site.dataset.id}/movie?tracks={stale}").text


def test_every_colour_can_be_drawn_and_measures_are_those_of_their_page():
    tracks = amoeboid.simulate("experiment", cells=6, frames=12)
    movie, measures = Movie.of(tracks, tracks.cells["movie"].iloc[-1]), amoeboid.run("measures", tracks)
    results = {"measures": measures, "behaviours": amoeboid.run("behaviours", tracks)}
    drawn = {
        name: colouring(tracks, movie, name, results.get(needed_analysis(name)), Appearance(), False)
        for name in colour_choices(tracks)
    }
    assert all(len(own.shades) == len(movie.rows) and own.shades.max() < len(own.colours) for own in drawn.values())
    speeds = measures.tables["tracks"].set_index(["movie", "cell"])["speed"]
    low, high = np.percentile(speeds, [2, 98])
    own = speeds[movie.name][movie.tracks.cells["cell"]]
    expected = np.clip((own - low) / (high - low) * SHADES, 0, SHADES - 1).astype(int)
    assert drawn["track:speed"].shades[movie.tracks.starts[:-1]].tolist() == expected.tolist()


def test_time_starts_at_zero_in_files_that_count_frames_from_one(labels):
    tracks = replace(labels[1], frame=labels[1].frame + 1)
    movie = Movie.of(tracks, "")
    assert series_figure(movie.cell("200"), "time", movie.zero_frame).panels[0].x.limits == (0, 4)
    assert colouring(tracks, movie, "time", None, Appearance(), False).legend["ends"][0] == "0"


def test_a_series_is_in_quoted_units_and_breaks_at_a_gap(labels):
    cell = Movie.of(labels[1], "").cell("200")
    speed, distance, *_ = series_figure(cell.take_rows(cell.frame != 4), "time", 0).panels
    step = 3 * PIXEL
    np.testing.assert_allclose(
        speed.layers[0].y, np.array([1, 1, 1, np.nan, np.nan, 1, 1, 1, np.nan]) * 2 * step, atol=1e-6
    )
    np.testing.assert_allclose(distance.layers[0].y, np.array([0, 1, 2, 3, np.nan, 5, 6, 7, 8]) * step, atol=1e-6)
    assert (speed.title, speed.x.title, speed.x.limits) == ("Speed (µm/min)", "Time (min)", (0, 4))
