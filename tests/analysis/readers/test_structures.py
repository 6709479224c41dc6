import zipfile
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import tifffile
from roifile import ROI_TYPE, ImagejRoi

import amoeboid
from amoeboid import InputError, Project
from amoeboid.cli import main

PLACES = pd.DataFrame({"movie": [*"aabb"], "cell": 1, "frame": [0, 1, 0, 1], "x": [15, 40, 15, 40], "y": 15})


def distances(source, read=None, **options):
    project = amoeboid.read_project(PLACES, **(read or {"length_unit": "pixel"}))
    return project.with_structure("it", file=source, **options).tracks.columns["distance_to_it"]


def square():
    image = np.zeros((50, 60), "uint8")
    image[10:21, 10:21] = 255
    return image


def test_a_square_is_the_same_as_a_table_a_roi_and_a_mask(tmp_path):
    (tmp_path / "t.csv").write_text("X;Y\n9,5;9,5\n  \n20,5;9,5\n20,5;20,5\n9,5;20,5\n")
    ImagejRoi(roitype=ROI_TYPE.RECT, left=10, top=10, right=21, bottom=21).tofile(tmp_path / "r.roi")
    with zipfile.ZipFile(tmp_path / "RoiSet.zip", "w") as archive:
        archive.write(tmp_path / "r.roi", "r.roi")
    tifffile.imwrite(tmp_path / "m.tif", square())
    for source in (square(), *(tmp_path / name for name in ("t.csv", "r.roi", "RoiSet.zip", "m.tif"))):
        assert distances(source, kind="polygon") == pytest.approx([-5.5, 19.5] * 2), source


@pytest.mark.parametrize(
    ("roi", "expected"),
    [
        (ImagejRoi(roitype=ROI_TYPE.OVAL, left=10, top=10, right=21, bottom=21), [-5.5, 19.5]),
        (ImagejRoi(roitype=ROI_TYPE.LINE, x1=20, y1=0, x2=20, y2=50), [5, 20]),
        (replace(ImagejRoi.frompoints([[15, 18], [44, 15]]), roitype=ROI_TYPE.POINT), [3, 4]),
    ],
)
def test_other_rois(tmp_path, roi, expected):
    roi.tofile(tmp_path / "r.roi")
    assert distances(tmp_path / "r.roi")[:2] == pytest.approx(expected, abs=0.1)


def test_tables_and_masks_name_their_movies(tmp_path):
    lines = pd.DataFrame({"movie": "b", "copy": [1, 1, 2, 2], "x": [10, 10, 42, 42], "y": [0, 50, 0, 50]})
    assert distances(lines, kind="line") == pytest.approx([np.nan, np.nan, 5, 2], nan_ok=True)
    tifffile.imwrite(tmp_path / "a.tif", square())
    tifffile.imwrite(tmp_path / "b.tif", np.roll(square(), 25, axis=1))
    assert distances(tmp_path) == pytest.approx([-5.5, 19.5, 19.5, -5.5])


def test_no_scale_is_guessed(tmp_path):
    read, point = {"pixel_size": 2}, pd.DataFrame({"x": [10], "y": [15]})
    for source in (square(), point):
        with pytest.raises(InputError, match="Give the scale"):
            distances(source, read, kind="point")
    assert distances(point, read, kind="point", scale=2)[0] == 10
    assert distances(point.rename(columns="{} (µm)".format) * 2, read, kind="point")[0] == 10
    tifffile.imwrite(tmp_path / "m.tif", square(), imagej=True, resolution=(0.5, 0.5), metadata={"unit": "um"})
    assert distances(tmp_path / "m.tif", read)[0] == -11


@pytest.mark.parametrize(
    ("source", "options", "message"),
    [
        (pd.DataFrame({"x": [1], "y": [2]}), {}, "Say whether"),
        (pd.DataFrame({"x": [1, 2], "y": [2, None]}), {"kind": "line"}, "belongs to a vertex"),
        (pd.DataFrame({"x": [1, 2], "y": 2, "frame": [0, 1]}), {"kind": "point"}, "several frames"),
        (pd.DataFrame({"x": [1, 2, 3], "y": 2, "id": [1, 1, 2]}), {"kind": "line"}, "column 'id': '2' is in a line"),
        (square(), {"movie": "c"}, "no movie 'c'"),
        (square() * 0, {}, "no edge"),
        (square() / 1000, {}, "whole numbers"),
    ],
)
def test_what_is_unclear_is_refused(source, options, message):
    with pytest.raises(InputError, match=message):
        distances(source, **options)


def test_the_command_saves_it_in_a_project(tmp_path, capsys):
    PLACES.assign(gap=[0.001, 0.002, 0.003, 0.004]).to_csv(tracks := tmp_path / "tracks.csv", index=False)
    out = str(tmp_path / "p.amoeboid")
    typed = ["structure", str(tracks), "--name", "organoid", "--shape", "gap", "--out", out]
    assert main(typed) == 2 and "Give the scale of gap" in capsys.readouterr().err
    assert main([*typed, "--scale", "1000"]) == 0
    assert isinstance(project := amoeboid.open_project(out), Project)
    assert project.tracks.columns["distance_to_organoid"] == pytest.approx([1, 2, 3, 4])


@pytest.mark.parametrize("clock", ["frame", "time (s)"])
def test_a_design_gives_each_file_of_a_movie_its_kind_on_one_clock(tmp_path, clock):
    step = 1 if clock == "frame" else 30
    for name, first, x in (("t", 0, 0), ("tumour", 2, 10)):
        frames = np.arange(first, 6)
        table = pd.DataFrame({"cell": 1, clock: step * frames, "x": x * frames, "y": frames})
        table.to_csv(tmp_path / f"{name}.csv", index=False)
    (tmp_path / "design.csv").write_text("file,movie,cell type\nt.csv,well 1,T\ntumour.csv,well 1,tumour\n")
    tracks = amoeboid.read_project(design=tmp_path / "design.csv").with_structure("it", "type = tumour").tracks
    assert tracks.cells["type"].tolist() == ["T", "tumour"]
    assert tracks.columns["distance_to_it"][:6] == pytest.approx([np.nan, np.nan, 20, 30, 40, 50], nan_ok=True)
