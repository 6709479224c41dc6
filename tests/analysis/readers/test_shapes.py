import numpy as np
import pytest

import amoeboid
from amoeboid.analysis.errors import InputError
from amoeboid.analysis.readers import read
from amoeboid.analysis.simulate.surfaces import OutlineSimulation, SurfaceSimulation, crawling_cells
from tests.shape_files import outline_table, uropod_table, write_label_movie, write_meshes


def test_outlines_labels_and_meshes_find_their_uropod_table(write, tmp_path):
    flat = crawling_cells(OutlineSimulation(cells=2, frames=3))
    solid = crawling_cells(SurfaceSimulation(cells=2, frames=3))
    write(outline_table(flat), "outlines/cells.csv")
    write_meshes(tmp_path / "meshes", solid)
    for folder, cells in {"outlines": flat, "labels": flat, "meshes": solid}.items():
        write(uropod_table(cells), f"{folder}/uropods.csv")
        if folder == "labels":
            write_label_movie(tmp_path / "labels/movie.tif", flat, (0.5, 0.5), 5)
        tracks = read(tmp_path / folder)
        assert (tracks.level, tracks.cells["cell"].tolist()) == ("shape", ["1", "2"])
        np.testing.assert_allclose(tracks.vectors("uropod"), np.concatenate([cell.uropods for cell in cells]))
        assert "uropods.csv" in tracks.provenance.files


def test_meshes_and_outlines_keep_the_unit_that_they_state(write, tmp_path):
    write_meshes(tmp_path / "meshes", crawling_cells(SurfaceSimulation(cells=1, frames=3)))
    files = {path: path.read_bytes() for path in sorted(tmp_path.glob("meshes/1/*"))}

    def stating(*comments, **options):
        for (path, content), comment in zip(files.items(), comments, strict=True):
            path.write_bytes(content.replace(b"element vertex", f"comment {comment}\nelement vertex".encode()))
        return read(tmp_path / "meshes", **options)

    assert stating(*["no units here"] * 3).length_unit == "file units"
    assert stating(*["units micrometre"] * 3).length_unit == "µm"
    assert stating(*["unit: nm"] * 3).length_unit == "nm"
    assert stating(*["unit: nm"] * 3, length_unit="um").length_unit == "µm"
    assert any("on top" in note for note in stating(*["units um"] * 3, pixel_size=2, z_size=2).provenance.notes)
    with pytest.raises(InputError, match=r"t0001.ply is in µm but .*t0002.ply is in nm"):
        stating("units um", "units um", "units nm")
    outlines = outline_table(crawling_cells(OutlineSimulation(cells=1, frames=3)))
    assert read(write(outlines.rename(columns={"x": "x (um)", "y": "y (um)"}))).length_unit == "µm"


def test_a_table_without_masks_keeps_its_area_apart_as_the_one_with_masks_does(tmp_path):
    cells = crawling_cells(OutlineSimulation(cells=3, frames=6))
    for movie in "ab":
        (tmp_path / movie).mkdir()
    write_label_movie(tmp_path / "a/masks.tif", cells, (0.5, 0.5), 5)
    table = amoeboid.read(tmp_path / "a/masks.tif").to_table()
    table = table[["cell", "frame", "x", "y"]].assign(area=4 * table["area"])
    table.to_csv(tmp_path / "a/tracks.csv", index=False)
    table.assign(x=table["x"] + 500).to_csv(tmp_path / "b/tracks.csv", index=False)
    found = amoeboid.read(tmp_path, frame_interval="5s").to_table().groupby("movie")
    assert found["area"].count().tolist() == [18, 0] and found["area_in_table"].count().tolist() == [18, 18]
