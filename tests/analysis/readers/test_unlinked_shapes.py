import zipfile

import numpy as np
import pandas as pd
import pytest
import tifffile
import zarr
from PIL import Image
from roifile import ImagejRoi
from skimage.draw import ellipse

import amoeboid
from amoeboid.analysis.readers import survey

# Each cell has an elongation of its own, and a number that changes from frame to frame.
ASPECTS = {"a": 1.2, "b": 1.6, "c": 2.0}
POINTS = pd.DataFrame(
    [(cell, t, 30 + 50 * n + 2 * t, 25 + 3 * t) for n, cell in enumerate(ASPECTS) for t in range(6)],
    columns=["cell", "frame", "x", "y"],
)


def masks(tracked=False):
    movie = np.zeros((6, 70, 180), np.uint8)
    for row in POINTS.itertuples():
        label = (row.Index // 6 + row.frame * (not tracked)) % 3 + 1
        movie[row.frame][ellipse(row.y, row.x, 9.5, 9.5 * ASPECTS[row.cell])] = label
    return movie


def write_masks(path, movie=None, **options):
    tifffile.imwrite(path, masks() if movie is None else movie, imagej=True, **{"metadata": {"axes": "TYX"}, **options})
    return path


def write_frames(folder, suffix):
    folder.mkdir(exist_ok=True)
    for frame, image in enumerate(masks()):
        Image.fromarray(image.astype(np.uint16)).save(folder / f"t{frame + 1}_cp_masks.{suffix}")


def write_zarr(folder):
    group = zarr.open_group(folder / "a.zarr", mode="w").create_group("labels/cells")
    group.create_array("0", data=masks())
    group.attrs["ome"] = {"image-label": {}, "multiscales": [{"axes": [*"tyx"], "datasets": [{"path": "0"}]}]}


def write_rois(path):
    angles = np.linspace(0, 2 * np.pi, 40, endpoint=False)
    with zipfile.ZipFile(path, "w") as archive:
        for row in POINTS.itertuples():
            roi = ImagejRoi.frompoints(
                np.column_stack([row.x + 9.5 * ASPECTS[row.cell] * np.cos(angles), row.y + 9.5 * np.sin(angles)])
            )
            archive.writestr(f"{row.frame + 1:04}-{row.y:04}-{row.x:04}.roi", roi.tobytes())
    return path


def write_tracks(folder, points=POINTS):
    points.to_csv(folder / "tracks.csv", index=False)
    return folder / "tracks.csv"


def assert_own_shapes(tracks, scale=1):
    np.testing.assert_allclose(tracks.position, POINTS[["x", "y"]] * scale)
    aspects = POINTS["cell"].map(ASPECTS)
    np.testing.assert_allclose(tracks.columns["elongation"], aspects, rtol=0.07)
    np.testing.assert_allclose(tracks.columns["area"], np.pi * 9.5**2 * aspects * scale**2, rtol=0.05)
    assert len(tracks.provenance.files) >= 2


@pytest.mark.parametrize("first_frame", [0, 1])
@pytest.mark.parametrize(("write", "name"), [(write_masks, "masks.tif"), (write_rois, "RoiSet.zip")])
def test_tracks_say_which_boundary_is_which(tmp_path, write, name, first_frame):
    files = [write(tmp_path / name), write_tracks(tmp_path, POINTS.assign(frame=POINTS["frame"] + first_frame))]
    assert_own_shapes(amoeboid.read(files))
    assert_own_shapes(amoeboid.read(tmp_path, pixel_size=2), 2)


SAVINGS = {
    "unnamed axes": lambda folder: np.save(folder / "masks.npy", masks()),
    "frames as slices": lambda folder: write_masks(folder / "masks.tif", metadata={"axes": "ZYX"}),
    "binary": lambda folder: write_masks(folder / "masks.tif", masks().clip(max=1) * 255),
    "tracked too": lambda folder: write_masks(folder / "masks.tif", masks(tracked=True)),
    "a file per frame": lambda folder: write_frames(folder, "tif"),
    "PNGs in a folder": lambda folder: write_frames(folder / "cellpose", "png"),
    "OME-Zarr": write_zarr,
}


@pytest.mark.parametrize("saving", SAVINGS)
def test_masks_are_taken_as_labs_save_them(tmp_path, saving):
    SAVINGS[saving](tmp_path)
    write_tracks(tmp_path)
    assert_own_shapes(amoeboid.read(tmp_path))
    assert_own_shapes(amoeboid.read(list(tmp_path.iterdir())))


def test_shapes_outlast_a_design_that_calibrates_their_tracks(tmp_path):
    files = [write_masks(tmp_path / "masks.tif"), write_tracks(tmp_path)]
    design = [{**row, "pixel_size": "2"} for row in survey(files).inputs]
    assert_own_shapes(amoeboid.read(files, design=design), 2)


def test_the_scale_between_tracks_and_uncalibrated_masks_is_measured(tmp_path):
    write_masks(tmp_path / "masks.tif")
    write_tracks(tmp_path, POINTS.assign(x=POINTS["x"] * 0.65, y=POINTS["y"] * 0.65))
    assert_own_shapes(tracks := amoeboid.read(tmp_path), 0.65)
    assert "multiplied by 0.65." in tracks.provenance.notes[-1]


@pytest.mark.parametrize("in_tracks", [True, False])
def test_a_second_point_gives_lent_shapes_an_axis(tmp_path, in_tracks):
    write_masks(tmp_path / "masks.tif")
    write_tracks(tmp_path, POINTS.assign(uropod_x=POINTS["x"], uropod_y=POINTS["y"] - 4) if in_tracks else POINTS)
    if not in_tracks:
        POINTS.assign(y=POINTS["y"] - 4).to_csv(tmp_path / "uropods.csv", index=False)
    assert_own_shapes(tracks := amoeboid.read(tmp_path))
    assert (tracks.columns["c2_even"] < -0.04).all()  # the axis is along y, and the cells are long in x


@pytest.mark.parametrize("scale", [1, 0.5])
def test_tracks_may_be_in_the_pixels_or_the_micrometres_of_calibrated_masks(tmp_path, scale):
    write_masks(tmp_path / "masks.tif", resolution=(2, 2), metadata={"axes": "TYX", "unit": "um"})
    write_tracks(tmp_path, POINTS.assign(x=POINTS["x"] * scale, y=POINTS["y"] * scale))
    assert_own_shapes(amoeboid.read(tmp_path), scale)


def test_a_boundary_that_holds_two_points_is_neithers(tmp_path):
    stray = POINTS.iloc[2:4].assign(cell="d", y=lambda rows: rows["y"] + 4)
    tracks = amoeboid.read([write_masks(tmp_path / "m.tif"), write_tracks(tmp_path, pd.concat([POINTS, stray]))])
    assert np.flatnonzero(np.isnan(tracks.columns["area"])).tolist() == [2, 3, 18, 19]


def test_masks_of_other_cells_are_refused_if_named_and_skipped_if_found(tmp_path):
    files = [write_masks(tmp_path / "masks.tif"), write_tracks(tmp_path, POINTS.assign(x=POINTS["x"] + 20))]
    with pytest.raises(amoeboid.InputError, match="do not lie on the points"):
        amoeboid.read(files)
    assert not amoeboid.read(tmp_path).has_lab_shape
