import numpy as np
import pandas as pd
import pytest
import shapely

from amoeboid.analysis import InputError, Tracks, UnsuitableData
from amoeboid.analysis.structures import Lines, Mask, Polygons, Structure, shape_of, structure_of


def scattered(dimensions=2, cells=40, frames=5):
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.uniform(0, 100, (2 * cells * frames, dimensions)), columns=list("xyz"[:dimensions]))
    movie, cell, frame = np.indices((2, cells, frames)).reshape(3, -1)
    kind = np.where(cell < 3, "tumour", "T")
    return Tracks.from_table(table.assign(movie=movie, cell=cell, frame=frame, type=kind, gap=table["x"] / 1000))


def near(tracks, shape):
    return Structure("it", {"": shape_of(shape.stored)}, tracks).of_rows(tracks)


@pytest.mark.parametrize("dimensions", [2, 3])
def test_a_ball_has_the_distance_of_its_closed_form(dimensions):
    tracks, centre = scattered(dimensions), np.array([50, 40, 30][:dimensions])
    found = structure_of(tracks, f"point {', '.join(map(str, centre))} radius 20").of_rows(tracks)
    away = np.linalg.norm(tracks.position - centre, axis=1)
    assert found.distance == pytest.approx(away - 20)
    assert tracks.position + found.direction * away[:, None] == pytest.approx(found.centre)


def test_a_flat_structure_spans_all_depths():
    tracks = scattered(3)
    found = structure_of(tracks, "line 0,-9 0,200; 100,-9 100,200").of_rows(tracks)
    x = tracks.position[:, 0]
    assert found.distance == pytest.approx(np.minimum(x, 100 - x))
    assert (found.copy == 1 + (x > 50)).all() and not found.direction[:, 1:].round(9).any()


@pytest.mark.parametrize("vertices", [4, 30, 700])
def test_lines_and_polygons_agree_with_shapely(vertices):
    tracks, rng = scattered(), np.random.default_rng(vertices)
    angle = np.linspace(0, 2 * np.pi, vertices, endpoint=False)
    star = np.column_stack([np.cos(angle), np.sin(angle)]) * rng.uniform(20, 25, (vertices, 1))
    copies, places = [star + 35, star + 55], shapely.points(tracks.position)
    lines = near(tracks, Lines(copies=copies))
    assert lines.distance == pytest.approx(shapely.distance(shapely.MultiLineString(copies), places), abs=0.02)
    both = shapely.union_all([*map(shapely.Polygon, copies)])
    signed = shapely.distance(both.boundary, places) * np.where(shapely.contains(both, places), -1, 1)
    found = near(tracks, Polygons(copies=copies))
    assert found.distance == pytest.approx(signed, abs=0.02)
    edge = shapely.points(tracks.position + found.direction * found.distance[:, None])
    assert shapely.distance(both.boundary, edge).max() < 1e-9


@pytest.mark.parametrize("voxel", [(0.5, 0.5), (1, 1, 2)])
def test_a_mask_of_a_ball_is_that_ball_to_within_a_pixel(voxel):
    tracks = scattered(len(voxel))
    grid = np.stack(np.meshgrid(*(np.arange(0, 100, size) for size in voxel), indexing="ij"), axis=-1)
    centre = np.array([60, 40, 50][: len(voxel)])
    found = near(tracks, Mask.of(255 * (np.linalg.norm(grid - centre, axis=-1) <= 25).T, voxel))
    away = np.linalg.norm(centre - tracks.position, axis=1)
    assert found.distance == pytest.approx(away - 25, abs=max(voxel))
    assert np.mean(np.sum(found.direction * (centre - tracks.position), axis=1) / away) > 0.98
    assert found.centre[0] == pytest.approx(centre) and set(found.copy) == {1}


def test_cells_are_found_in_their_own_frame_and_movie_and_are_not_their_own_nearest():
    tracks = scattered()
    table = tracks.to_table().assign(number=tracks.cell_index)
    pairs = table.reset_index().merge(table[table["type"] == "tumour"], on=["movie", "frame"])
    pairs = pairs[pairs["cell_x"] != pairs["cell_y"]]
    pairs["apart"] = np.hypot(pairs["x_x"] - pairs["x_y"], pairs["y_x"] - pairs["y_y"])
    best = pairs.loc[pairs.groupby("index")["apart"].idxmin()]
    found = structure_of(tracks, "type = tumour").of_rows(tracks)
    assert found.distance == pytest.approx(best["apart"].to_numpy()) and (found.copy == best["number_y"]).all()
    group = tracks.group((tracks.cells["type"] == "T").to_numpy())
    own = structure_of(group, "type = tumour").of_rows(group)
    assert own.distance == pytest.approx(found.distance[table["type"] == "T"])


def test_an_exported_distance_has_no_direction():
    tracks = scattered()
    structure = structure_of(tracks, "gap")
    assert (structure.of_rows(tracks).distance == tracks.columns["gap"]).all() and not structure.has_direction
    with pytest.raises(UnsuitableData, match="not where"):
        structure.of_rows(tracks, tracks.position + 1)


@pytest.mark.parametrize(
    "text", ["tumour", "line 1,2", "point 1,2 3,4,5", "point 1,b", "polygon 0,0 1,1 2,2", "point 1,2 radius -1"]
)
def test_what_is_no_structure_is_refused(text):
    with pytest.raises(InputError):
        structure_of(scattered(), text)
