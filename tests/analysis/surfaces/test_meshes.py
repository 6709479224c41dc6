import numpy as np
import pandas as pd
import pytest
import trimesh
from skimage.measure import marching_cubes

from amoeboid.analysis.data import SHAPE_COLUMNS
from amoeboid.analysis.errors import InputError
from amoeboid.analysis.simulate.surfaces import SurfaceSimulation, crawling_cells
from amoeboid.analysis.surfaces import Acquisition, read_meshes
from amoeboid.analysis.surfaces.acquisition import by_frame
from amoeboid.analysis.surfaces.boundary import closed_surface
from amoeboid.analysis.surfaces.collection import measure
from tests.analysis.surfaces.accuracy import axis_errors, reference_meshes
from tests.shape_files import uropod_table, write_meshes

CELLS = crawling_cells(SurfaceSimulation(cells=1, frames=3))
ANNOTATED = Acquisition(uropods=uropod_table(CELLS))


def written(folder, suffix="ply"):
    write_meshes(folder, CELLS, suffix)
    return {"1": sorted((folder / "1").iterdir())}


def shapes(tracks):
    return np.column_stack([tracks.columns[name] for name in SHAPE_COLUMNS[3]])


def test_real_cells_give_the_expected_variables_and_chirality(reference_data):
    folder = reference_data / "surfaces"
    tracks = read_meshes(reference_meshes(folder), Acquisition(uropods=pd.read_csv(folder / "uropods.csv")))
    found = {name: tracks.columns[name] for name in ("area", "s2_0", "s3_0")}
    found |= dict(zip(("centroid_x", "centroid_y", "centroid_z"), tracks.position.T, strict=True))
    modes = {
        n: tracks.columns[f"{n}_re"] + 1j * tracks.columns[f"{n}_im"] for n in ("s2_1", "s2_2", "s3_1", "s3_2", "s3_3")
    }
    found |= {f"abs_{name}": np.abs(values) for name, values in modes.items()}
    found["im_s2_1_conj_s3_1"] = (modes["s2_1"] * modes["s3_1"].conj()).imag
    expected = pd.read_csv(folder / "expected.csv").drop(columns=["cell", "frame"])
    np.testing.assert_allclose(pd.DataFrame(found)[expected.columns], expected, rtol=0, atol=1e-8)
    assert tracks.units.frame_interval == 4.166


def test_automatic_axis_of_real_cells(reference_data):
    folder = reference_data / "surfaces"
    tracks = read_meshes(reference_meshes(folder))
    errors = axis_errors(tracks, pd.read_csv(folder / "uropods.csv")[["x", "y", "z"]].to_numpy())
    assert np.median(errors) < 8
    assert errors.max() < 25
    assert "automatically" in tracks.provenance.polarity_axis


@pytest.mark.parametrize("suffix", ["obj", "stl", "off"])
def test_formats_agree(tmp_path, suffix):
    first, second = (read_meshes(written(tmp_path / kind, kind), ANNOTATED) for kind in ("ply", suffix))
    np.testing.assert_allclose(shapes(first), shapes(second), atol=1e-6)


def test_topology_may_change_and_specks_are_ignored(tmp_path):
    files = written(tmp_path)
    before = read_meshes(files, ANNOTATED)
    (trimesh.load_mesh(files["1"][1]).subdivide() + trimesh.creation.box()).export(files["1"][1])
    np.testing.assert_allclose(shapes(read_meshes(files, ANNOTATED)), shapes(before), atol=1e-6)


VERTICES, FACES = CELLS[0].vertices[1], CELLS[0].faces
DAMAGE = {
    "open surface": (VERTICES, FACES[1:]),
    "degenerate surface": (VERTICES * (1, 1, 0), FACES),
    "cell in several pieces": (np.vstack([VERTICES, VERTICES + 50]), np.vstack([FACES, FACES + len(VERTICES)])),
    "empty surface": (VERTICES, FACES[:0]),
}


@pytest.mark.parametrize("reason", [*DAMAGE, "unreadable mesh"])
def test_a_bad_mesh_is_a_counted_gap_that_names_its_file(tmp_path, reason):
    files = written(tmp_path)
    content = trimesh.Trimesh(*DAMAGE[reason], process=False).export(file_type="ply") if reason in DAMAGE else b"none"
    files["1"][1].write_bytes(content)
    tracks = read_meshes(files, ANNOTATED)
    assert tracks.frame.tolist() == [0, 2]
    assert tracks.provenance.dropped == {reason: 1}
    assert any("1/t0001.ply" in note for note in tracks.provenance.notes)
    with pytest.raises(InputError, match=r"t0001\.ply"):
        read_meshes({"1": files["1"][1:2]})


def test_a_mesh_straight_from_marching_cubes_loses_its_staircase():
    x, y, z = np.mgrid[-12:13, -12:13, -22:23]
    vertices, faces = marching_cubes(x**2 + y**2 + (z / 2) ** 2 < 10.1**2, 0.5)[:2]
    assert measure(closed_surface(vertices * 0.3, faces)).shape[0] == pytest.approx(0.255306, rel=0.02)
    box = trimesh.creation.box((1, 2, 3)).subdivide().subdivide().subdivide()
    assert not closed_surface(box.vertices, box.faces).smoothed


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda table: table.assign(x=table.x + 30), "cell radii from its boundary"),
        (lambda table: table.assign(cell="other", x=table.x + 30), "No uropod of the table"),
        (lambda table: table.drop(columns="z"), "no column z"),
        (lambda table: pd.concat([table, table]), "two rows"),
        (lambda table: table.assign(y="left"), "text"),
    ],
)
def test_uropods_that_do_not_fit_are_refused(tmp_path, change, message):
    with pytest.raises(InputError, match=message):
        read_meshes(written(tmp_path), Acquisition(uropods=change(ANNOTATED.uropods)))


def test_uropods_under_another_name_are_matched_by_place_and_missing_ones_are_not_made_up(tmp_path):
    tracks = read_meshes(written(tmp_path), Acquisition(uropods=ANNOTATED.uropods.assign(cell="T1").drop(1)))
    assert np.isnan(shapes(tracks)).all(axis=1).tolist() == [False, True, False]


def test_the_frame_is_the_number_that_varies(tmp_path):
    assert list(by_frame([tmp_path / f"cell21_t{n}_ch2.ply" for n in (10, 9)])) == [9, 10]
    for names in (["a1_t1", "a2_t2"], ["t1", "t01"], ["t1", "last"]):
        with pytest.raises(InputError, match=names[1]):
            by_frame([tmp_path / f"{name}.ply" for name in names])
