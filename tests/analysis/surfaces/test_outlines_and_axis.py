import json
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd
import pytest
from skimage.draw import polygon
from skimage.measure import find_contours

from amoeboid.analysis.couplings.second_order import second_order
from amoeboid.analysis.data import SHAPE_COLUMNS, Tracks
from amoeboid.analysis.errors import InputError, UnsuitableData
from amoeboid.analysis.numerics import mesh_shape
from amoeboid.analysis.simulate.persistent import simulate_persistent
from amoeboid.analysis.simulate.surfaces import (
    Crawl,
    OutlineSimulation,
    SurfaceSimulation,
    crawling_cells,
    gliding_fans,
    measured,
    simulate_surfaces,
    turned_at_random,
)
from amoeboid.analysis.surfaces import (
    Acquisition,
    Collection,
    ShapeOptions,
    correct_axis,
    likeness,
    one_cell,
    read_labels,
    read_outlines,
    shape,
    template,
)
from amoeboid.analysis.surfaces.boundary import closed_outline
from amoeboid.analysis.surfaces.collection import measure
from amoeboid.analysis.surfaces.correction import FADE
from amoeboid.views.drawing.screen import plotly_figure
from amoeboid.views.surfaces.scenes import cell_scene
from amoeboid.views.surfaces.shape import present
from tests.analysis.surfaces.accuracy import axis_errors, gains
from tests.shape_files import outline_table, uropod_table, write_label_movie

CELLS = crawling_cells(OutlineSimulation(cells=2, frames=40))
UROPODS = np.concatenate([cell.uropods for cell in CELLS])
SOLID = SurfaceSimulation(cells=1, frames=12)


@pytest.fixture(scope="module")
def outlines():
    return read_outlines(outline_table(CELLS))


@pytest.fixture(scope="module")
def surfaces():
    return simulate_surfaces(SOLID)


def shapes(tracks):
    return np.column_stack([tracks.columns[name] for name in SHAPE_COLUMNS[tracks.dimensions]])


def page_of(tracks, **options):
    chosen = ShapeOptions(**options)
    page = present(shape(tracks, chosen).by_condition[""], chosen)
    assert all(plotly_figure(section.figure)["data"] for section in page.sections)
    return page


@pytest.mark.parametrize("every", [1, 10])
def test_rear_is_found_at_fine_and_coarse_frame_intervals(every):
    cells = [
        Crawl(c.vertices[::every], None, c.uropods[::every])
        for c in crawling_cells(OutlineSimulation(cells=2, frames=100))
    ]
    assert axis_errors(read_outlines(outline_table(cells)), np.concatenate([c.uropods for c in cells])).max() < 8


@pytest.mark.parametrize("coupling", [0.7, -0.7, 0])
def test_a_mask_movie_gives_the_axis_and_the_planted_coupling(tmp_path, coupling):
    cells = crawling_cells(OutlineSimulation(frames=60, coupling=coupling))
    write_label_movie(tmp_path / "masks.tif", cells, (0.7, 0.7), 5)
    tracks = read_labels([tmp_path / "masks.tif"])
    assert axis_errors(tracks, np.concatenate([cell.uropods for cell in cells])).max() < 8
    found = second_order(tracks).tables["tests"].set_index("quantity").loc["<c3_odd th>"]
    assert found["significant"] * np.sign(found["estimate"]) == np.sign(coupling)


def test_vertex_order_and_direction_do_not_matter_and_a_mirror_flips_the_odd_sector(outlines):
    mirrored = outline_table(CELLS).assign(y=lambda table: -table.y).sample(frac=1, random_state=0)
    found = read_outlines(mirrored.sort_values("cell"))
    np.testing.assert_allclose(shapes(found), shapes(outlines) * (1, -1, 1, -1), atol=1e-6)


def test_a_narrow_end_unrelated_to_the_motion_is_no_axis():
    cells = turned_at_random(crawling_cells(OutlineSimulation(cells=24, frames=12)), np.random.default_rng(0))
    tracks = read_outlines(outline_table(cells))
    assert tracks.level == "tracks"
    assert page_of(tracks).details[0].startswith("No polarity axis was found")
    assert "of 24 cells have a narrow end that trails as they move, but" in page_of(tracks).details[0]


def test_the_automatic_axis_keeps_the_tilt(outlines):
    about_true_axis = read_outlines(outline_table(CELLS), Acquisition(uropods=uropod_table(CELLS)))
    assert max(map(abs, gains(outlines, about_true_axis).values())) < 0.03


def test_it_does_so_in_3d():
    cells = crawling_cells(SurfaceSimulation(cells=3, frames=16))
    assert abs(gains(measured(cells), measured(cells, Acquisition(uropods=uropod_table(cells))))["s2_1"]) < 0.06


def test_an_outline_that_touches_itself_does_not_cross_when_it_is_turned_and_rounded():
    pinched = np.array([0, 4, 4 + 2j, 2 + 2j, 4 + 4j, 4j, 2 + 2j, 2j])
    for angle in np.linspace(0, 1.5, 20):
        z = (pinched * np.exp(1j * angle) + 500 + 500j).astype(np.complex64)
        z[3] = np.nextafter(z[3].real, 0, dtype=np.float32) + 1j * z[3].imag
        assert measure(closed_outline(np.column_stack([z.real, z.imag]))).area == pytest.approx(12, rel=1e-3)


def test_the_player_keeps_the_time_of_its_series(outlines):
    cell = one_cell(replace(outlines, cells=outlines.cells.assign(frame_interval=300.0)), 0)
    scene = cell_scene(cell, (0, 1))
    assert (scene["times"][-1], scene["time_unit"]) == (39 * 5, "min")
    assert "(min)" in json.dumps(scene["series"]["layout"])


@pytest.mark.parametrize(("sweep", "dimensions"), [(0, 2), (4, 2), (8, 2), (4, 3)])
def test_a_fan_gets_the_axis_across_it(sweep, dimensions):
    cells = gliding_fans(0, 6 - dimensions, 30, sweep, dimensions)
    tracks = measured(cells)
    assert axis_errors(tracks, np.concatenate([cell.uropods for cell in cells])).max() < 8
    assert (tracks.columns["c2_odd" if dimensions == 2 else "s2_1_re"] == 0).all()
    assert second_order(tracks).tables["tests"]["p"].notna().any()


def test_a_fan_on_a_trackers_tracks_gets_that_axis_too():
    cells = gliding_fans(0)
    tracks = measured(cells, Acquisition(polarity="never"))
    boundaries = [partial(closed_outline, vertices) for cell in cells for vertices in cell.vertices]
    tracks = Collection("").onto(replace(tracks, columns={}), boundaries, "always")
    assert axis_errors(tracks, np.concatenate([cell.uropods for cell in cells])).max() < 8


@pytest.mark.parametrize(("factor", "gap", "apart"), [(1.01, 16.16, None), (4, np.nan, 64)])
def test_a_tables_area_fills_in_for_a_missing_boundary_only_if_it_agrees(factor, gap, apart):
    table = pd.DataFrame({"cell": "a", "frame": range(3), "x": 2.0, "y": 2.0, "area": 16.0 * factor})
    square = np.array([(0, 0), (4, 0), (4, 4), (0, 4)]) @ np.array([(0.8, 0.6), (-0.6, 0.8)])
    boundary = partial(closed_outline, square)
    tracks = Collection("").onto(Tracks.from_table(table), [boundary, None, boundary], "auto")
    assert tracks.columns["area"] == pytest.approx([16, gap, 16], nan_ok=True)
    assert tracks.columns.get("area_in_table", [None])[0] == apart


def test_a_narrow_front_leads():
    cells = crawling_cells(OutlineSimulation(cells=4, frames=30))
    tracks = read_outlines(outline_table([Crawl(c.vertices[::-1], None, c.uropods) for c in cells]))
    tips = np.concatenate([cell.uropods[::-1] for cell in cells])
    assert axis_errors(tracks, 2 * tracks.position - tips).max() < 8


def test_a_point_inside_the_cell_gives_an_axis_but_the_centroid_does_not(outlines):
    def read_with(share):
        points = outlines.position + share * (UROPODS - outlines.position)
        table = outlines.to_table()[["cell", "frame"]].assign(x=points[:, 0], y=points[:, 1])
        return read_outlines(outline_table(CELLS), Acquisition(uropods=table))

    assert axis_errors(read_with(0.15), UROPODS).max() < 1e-3
    with pytest.raises(InputError, match="from its boundary"):
        read_with(0.01)


def test_a_round_cell_among_polarised_ones_keeps_its_track_but_gets_no_shape():
    ball = CELLS[0].vertices.mean(axis=1, keepdims=True) + 8 * template(2, 96).directions
    tracks = read_outlines(outline_table([CELLS[1], Crawl(ball, None, CELLS[0].uropods)]))
    assert np.isnan(shapes(tracks)).any(axis=1).tolist() == [False] * 40 + [True] * 40
    assert page_of(tracks, cell="2").headline == "No polarity axis was found in cell 2."
    assert page_of(tracks).headline.startswith("On average, cell 1 is stretched")


def test_an_outline_traced_along_pixels_loses_its_staircase():
    smooth, mask = CELLS[0].vertices[0] * 3, np.zeros((400, 400))
    mask[polygon(*smooth.T)] = 1
    traced = measure(closed_outline(find_contours(mask, 0.5)[0])).shape
    assert np.linalg.norm(traced - measure(closed_outline(smooth)).shape) < 0.03 * np.linalg.norm(traced)


def test_bad_outlines_are_counted():
    table = outline_table(CELLS[:1])
    table.loc[table.frame == 1, "vertex"] = np.random.default_rng(0).permutation(96)
    table.loc[table.frame == 2, "y"] = 0
    table.loc[(table.frame == 3) & (table.vertex == 5), "x"] = np.nan
    assert read_outlines(table).provenance.dropped == {"outline crosses itself": 1, "degenerate outline": 2}


def test_a_corrected_rear_gives_the_variables_of_the_mesh_about_the_new_axis(surfaces):
    rear = (surfaces.vectors("uropod") - surfaces.position)[5] / likeness(surfaces).radius[5] + (0.2, -0.1, 0.1)
    corrections = json.loads(json.dumps([{"movie": "1", "cell": "1", "frame": 5, "rear": rear.tolist()}]))
    corrected, cell = correct_axis(surfaces, corrections), crawling_cells(SOLID)[0]
    axes = corrected.position - corrected.vectors("uropod")
    axes /= np.linalg.norm(axes, axis=1, keepdims=True)
    np.testing.assert_allclose(axes[5], -rear / np.linalg.norm(rear), atol=1e-12)
    for vertices, x, z, found in zip(cell.vertices, corrected.vectors("xaxis"), axes, shapes(corrected), strict=True):
        np.testing.assert_allclose(
            found, mesh_shape(vertices @ np.transpose([x, np.cross(z, x), z]), cell.faces)[2], atol=1e-10
        )
    assert corrected.provenance.polarity_axis.endswith("corrected by hand in 1 cell")


def test_a_small_correction_fades_and_leaves_other_cells_alone(outlines):
    rear = (UROPODS[20] - outlines.position[20]) / likeness(outlines).radius[20]
    turned = rear + 0.1 * rear[::-1] * (-1, 1)
    corrected = correct_axis(outlines, [{"movie": "1", "cell": "1", "frame": 20, "rear": turned.tolist()}])
    change = axis_errors(corrected, outlines.vectors("uropod"))
    assert np.flatnonzero(change > 1e-4).tolist() == list(range(20 - FADE, 21 + FADE))
    assert np.abs(np.diff(change)).max() < 0.2 * change.max()


def test_one_click_mends_a_stretch_that_followed_the_wrong_end():
    table = uropod_table(CELLS)
    table.loc[5:34, ["x", "y"]] = CELLS[0].vertices[5:35, 0]  # the front
    wrong = read_outlines(outline_table(CELLS), Acquisition(uropods=table))
    assert page_of(wrong).details[1].endswith("worth a look: 1.")
    rear = (UROPODS[20] - wrong.position[20]) / likeness(wrong).radius[20]
    mended = correct_axis(wrong, [{"movie": "1", "cell": "1", "frame": 20, "rear": rear.tolist()}])
    assert axis_errors(mended, UROPODS).max() < 3


def test_a_flip_reverses_the_taper_and_two_undo_each_other(outlines, tcells):
    flip = {"movie": "1", "cell": "2", "flip": True}
    np.testing.assert_allclose(
        shapes(correct_axis(outlines, [flip]))[40:], shapes(outlines)[40:] * (1, 1, -1, -1), atol=1e-12
    )
    twice = correct_axis(tcells, [{**flip, "cell": "CELL21"}] * 2)
    np.testing.assert_allclose(shapes(twice), shapes(tcells), atol=1e-5)  # the table's x axis is rounded


@pytest.mark.parametrize(
    "fault", [{}, {"frame": 1, "rear": [0, 0]}, {"frame": 1, "rear": [1, 2, 3]}, {"frame": "1", "rear": [1, 1]}]
)
def test_malformed_corrections_are_refused(outlines, fault):
    with pytest.raises(InputError, match="axis correction"):
        correct_axis(outlines, [{"movie": "1", "cell": "1", **fault}])


def test_the_preview_lies_on_the_surface(surfaces):
    drawn, vertices = likeness(surfaces), crawling_cells(SOLID)[0].vertices[0]
    points = surfaces.position[0] + drawn.radius[0] * template(3, 6000).basis @ drawn.previews[0]
    gaps = np.linalg.norm(points - vertices[:, None], axis=2).min(axis=1)
    assert np.sqrt(np.mean(gaps**2)) < 0.04 * drawn.radius[0]


def test_page_says_when_the_surface_is_rebuilt_and_what_it_needs(surfaces):
    bare = replace(
        surfaces, columns={n: v for n, v in surfaces.columns.items() if not n.startswith(("surface_", "area"))}
    )
    assert "holds no surfaces" in page_of(bare).sections[0].caption
    assert "holds no surfaces" not in page_of(surfaces, sectors=[2]).sections[0].caption
    pd.testing.assert_frame_equal(shape(bare).tables["series"], shape(surfaces).tables["series"])
    assert page_of(surfaces.take_rows(np.array([3]))).sections
    with pytest.raises(UnsuitableData, match="meshes"):
        shape(simulate_persistent())
    with pytest.raises(InputError, match="Choose from: 1"):
        shape(surfaces, ShapeOptions(cell="9"))
