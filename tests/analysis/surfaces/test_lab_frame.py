from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.spatial.transform import Rotation
from skimage.draw import polygon
from skimage.measure import find_contours

import amoeboid
from amoeboid.analysis.data import LAB_SHAPE_COLUMNS
from amoeboid.analysis.kinematics import sectors_of
from amoeboid.analysis.overview import SOURCES, OverviewOptions, gather_overview
from amoeboid.analysis.readers import summarise
from amoeboid.analysis.simulate.surfaces import Crawl, OutlineSimulation, crawling_cells, measured
from amoeboid.analysis.simulate.unpolarised import NODES, Wobble
from amoeboid.analysis.surfaces import Acquisition, in_lab_frame, read_outlines, shape, template
from amoeboid.catalogue import ANALYSES
from amoeboid.views.drawing.screen import plotly_figure
from tests.shape_files import outline_table

TURNS = np.exp(2j * np.pi * np.arange(NODES) / NODES)
NO_AXIS = Acquisition(polarity="never")


def table_of(outlines):
    return pd.concat(
        pd.DataFrame({"cell": cell, "frame": frame, "x": z.real, "y": z.imag}) for (cell, frame), z in outlines.items()
    )


def page_of(name, tracks, **chosen):
    analysis = ANALYSES[name]
    options = analysis.options(**chosen)
    page = analysis.present(analysis.run(tracks, options).by_condition[""], options)
    assert all(plotly_figure(section.figure)["data"] for section in page.sections if section.figure)
    return page


@pytest.mark.parametrize(
    ("planted", "words"),
    [
        ({"along": 0.5, "lead": 3}, "Cells stretch first, and then move along that axis"),
        ({"along": 0.5, "lead": -3}, "Cells move first, and then stretch along that direction"),
        ({"along": -0.6, "lead": 3}, "Cells stretch first, and then move across that axis"),
        ({"along": -0.5}, "Cells move across their long axis"),
        ({"narrow_end": 0.7}, "Cells move with their narrow end first"),
    ],
)
def test_planted_couplings_are_said_in_words(planted, words):
    page = page_of("third-order", Wobble(**planted).outlines(0, 60))
    assert words in " ".join([page.headline, *page.details])


@pytest.mark.parametrize(("along", "verdict"), [(-0.5, "cells move across their long axis"), (0, "no evidence")])
def test_the_overview_says_how_shape_goes_with_motion(along, verdict):
    tracks, options = Wobble(along=along).outlines(0, 40), OverviewOptions()
    excerpts = {name: SOURCES[name].excerpt(amoeboid.run(name, tracks)) for name in ("motion", "third-order")}
    rows = gather_overview(summarise(tracks), options, excerpts).tables["overview"].set_index("quantity")
    assert rows["verdict"]["motion_along_long_axis"] == verdict


def test_the_verdict_on_motion_comes_before_the_details_of_shapes():
    page = page_of("langevin", Wobble(frames=20).outlines(0, 8), sectors=(1, 2), single_cells=0)
    assert "m = 2" not in page.details[0]
    assert "m = 2" in page.details[1]


def test_a_centroid_that_only_follows_the_noise_is_no_coupling():
    tables = amoeboid.run("third-order", Wobble(speed=0.05).outlines(0, 200)).tables
    assert tables["shape_motion"].query("lag == -0.5")["cosine"].iloc[0] > 0.05  # the plain cosine is taken in
    assert not tables["tests"]["significant"].any()


@pytest.mark.parametrize("flaw", [{"speed": 0.2, "lasting": 5, "blobs": 0.1}, {"speed": 0.5, "divisions": 0.02}])
def test_a_lasting_error_or_a_division_is_no_coupling(flaw):
    tests = amoeboid.run("third-order", Wobble(**flaw).outlines(0, 100)).tables["tests"]
    assert tests["low"][0] > 0  # the estimate alone is taken in
    assert not tests["significant"].any()


def test_cells_that_all_head_one_way_still_move_along_their_long_axis():
    headings = np.exp(1j * np.random.default_rng(0).normal(0, 0.3, 12))
    body = 12 * TURNS.real + 6j * TURNS.imag
    outlines = {(cell, t): heading * (body + t) for cell, heading in enumerate(headings) for t in range(8)}
    found = amoeboid.run("third-order", read_outlines(table_of(outlines), NO_AXIS)).tables["tests"].iloc[0]
    assert found["low"] > 0


def test_turning_a_movie_traced_along_pixels_changes_no_result():
    centres, radii = Wobble(frames=14, along=0.5).radii(0, 6)
    traced = {}
    for place, centre in np.ndenumerate(centres):
        z, mask = 30 + 30j + radii[place] * TURNS, np.zeros((60, 60))
        mask[polygon(z.real, z.imag, mask.shape)] = 1
        traced[place] = max(find_contours(mask, 0.5), key=len) @ (1, 1j) + np.round(centre)
    movies = [read_outlines(table_of({k: z * turn for k, z in traced.items()}), NO_AXIS) for turn in (1, np.exp(0.6j))]
    for name, table, options in (("third-order", "tests", {}), ("covariance", "covariance", {"fit_model": False})):
        first, second = (amoeboid.run(name, movie, **options).tables[table] for movie in movies)
        pd.testing.assert_frame_equal(first, second, rtol=1e-6, atol=1e-9)
    assert set(first["m"]) == {0, 1, 2, 3}


def test_cells_with_an_axis_keep_their_lab_frame_and_a_tidy_table_keeps_it_too():
    table = outline_table(crawling_cells(OutlineSimulation(cells=2, frames=20)))
    with_axis, without = read_outlines(table), read_outlines(table, NO_AXIS)
    assert (with_axis.level, without.level) == ("shape", "tracks")
    for other in (in_lab_frame(with_axis), amoeboid.read(without.to_table())):
        for name in LAB_SHAPE_COLUMNS[2]:
            np.testing.assert_allclose(other.columns[name], without.columns[name], atol=1e-9)
    run = amoeboid.run("third-order", with_axis, sector_frame="lab")
    assert run.tables["shape_motion"]["cosine"].max() > 0.8
    assert "lab frame" in run.warnings[0]


def test_in_3d_the_harmonics_about_z_share_sectors_with_the_velocity():
    tracks = in_lab_frame(amoeboid.simulate("tcells", cells=4, frames=40))
    names = {m: [variable.name for variable in sector.variables] for m, sector in sectors_of(tracks).items()}
    assert names == {0: ["size", "s20", "s30", "vz"], 1: ["s21", "s31", "vxy"], 2: ["s22", "s32"], 3: ["s33"]}
    tables = amoeboid.run("langevin", tracks, single_cells=0, sectors=(1, 3)).tables
    assert not tables["times"].duplicated(["m", "rank"]).any()
    assert set(tables["shape_times"]["m"]) == {1}
    assert "Apart from shape" in " ".join(page_of("third-order", tracks).details)
    assert "Shapes: " in " ".join(page_of("second-order", tracks).details)


def test_the_mean_silhouette_of_ellipsoids_whatever_their_pose():
    sphere, poses = template(3, 300), Rotation.random(8, rng=0).as_matrix()
    cell = Crawl(sphere.directions * (12, 6, 4) @ poses, sphere.faces, np.empty(0))
    mean = shape(measured([cell], NO_AXIS)).tables["mean_shapes"].query("variation == 0")
    assert np.ptp(mean["x"]) / np.ptp(mean["y"]) == pytest.approx(2, rel=0.04)


def test_the_mean_shape_of_ellipses_whatever_their_pose():
    rng, outlines = np.random.default_rng(0), {}
    for place in np.ndindex(2, 30):
        stretch = np.sqrt((2, 3)[place[0]]) * np.exp(rng.normal(0, 0.05))
        z = np.roll(stretch * TURNS.real + 1j * TURNS.imag / stretch, rng.integers(NODES))[:: rng.choice([-1, 1])]
        outlines[place] = z * rng.uniform(5, 20) * np.exp(2j * np.pi * rng.random())
    tracks = read_outlines(table_of(outlines), NO_AXIS)
    tracks = replace(tracks, cells=tracks.cells.assign(condition=["a", "b"]))
    table = shape(tracks).tables["mean_shapes"]
    extents = table.query("variation == 0").groupby("condition")[["x", "y"]].agg(np.ptp)
    np.testing.assert_allclose(extents["x"] / extents["y"], [2, 3], rtol=0.05)
    assert (table.query("variation == 1")["share"] > 0.98).all()
    assert page_of("shape", tracks).sections[-1].key == "mean-shapes"
