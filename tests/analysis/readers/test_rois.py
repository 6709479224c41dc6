import re
import zipfile

import numpy as np
import pytest
from roifile import ROI_TYPE, ImagejRoi

import amoeboid
from amoeboid.analysis.errors import InputError
from amoeboid.analysis.surfaces.playback import likeness
from amoeboid.analysis.viewing.outlines import outlines_of

ANGLES = np.linspace(0, 2 * np.pi, 40, endpoint=False)
ELLIPSE = np.column_stack([12 * np.cos(ANGLES), 6 * np.sin(ANGLES)])
PLACES = {(cell, frame): (50.0 * cell + frame, 40.0 + 2 * frame) for cell in (1, 2, 3) for frame in range(1, 7)}


def roi_set(path, stem, positioned=False, extra=None):
    with zipfile.ZipFile(path, "w") as archive:
        for (cell, frame), place in PLACES.items():
            roi = ImagejRoi.frompoints(ELLIPSE + place, name=stem(cell, frame))
            roi.position = frame * positioned
            archive.writestr(f"{roi.name}.roi", roi.tobytes())
        for name, content in (extra or {}).items():
            archive.writestr(name, content)
    return path


@pytest.mark.parametrize(
    ("stem", "positioned"),
    [
        (lambda cell, frame: f"{frame}-{cell}", False),
        (lambda cell, frame: f"cell{cell}_t{frame:03}", False),
        (lambda cell, frame: f"{frame}-{cell}", True),
        (lambda cell, frame: f"cell {cell}" + f"-{frame - 1}" * (frame > 1), True),
    ],
)
def test_cell_and_frame_come_from_names_and_positions(tmp_path, stem, positioned):
    tracks = amoeboid.read(roi_set(tmp_path / "RoiSet.zip", stem, positioned), pixel_size=2)
    assert tracks.frame.tolist() == [frame - positioned for _, frame in PLACES]
    np.testing.assert_allclose(tracks.position, 2 * (np.array(list(PLACES.values())) - 0.5), atol=1e-3)
    np.testing.assert_allclose(tracks.columns["area"], 4 * np.pi * 72, rtol=0.01)
    assert (tracks.columns["lab_c2_re"] > 0.1).all()
    with pytest.raises(amoeboid.UnsuitableData, match="have shapes, but no axis"):
        amoeboid.run("modes", tracks)


@pytest.mark.parametrize(
    "stem",
    [
        lambda cell, frame: "{:04}-{:04.0f}-{:04.0f}".format(frame, *PLACES[cell, frame][::-1]),
        lambda cell, frame: f"{frame}-{(cell + frame) % 3 + 1}",
    ],
)
def test_untracked_rois_are_refused(tmp_path, stem):
    with pytest.raises(InputError, match="do not follow cells"):
        amoeboid.read(roi_set(tmp_path / "RoiSet.zip", stem, positioned=True))


def test_lines_are_counted_and_damage_is_named(tmp_path):
    line = ImagejRoi.frompoints(ELLIPSE[:5] + 50)
    line.roitype = ROI_TYPE.POLYLINE
    stem = "{1}-{0}".format
    tracks = amoeboid.read(roi_set(tmp_path / "a.zip", stem, extra={"scale.roi": line.tobytes()}))
    assert tracks.provenance.dropped == {"ROIs that are no area": 1}
    with pytest.raises(InputError, match=r"7-1\.roi is not a readable"):
        amoeboid.read(roi_set(tmp_path / "b.zip", stem, extra={"7-1.roi": line.tobytes()[:40]}))


def test_trackmate_contours_have_its_areas_and_leave_its_tracks_alone(reference_data, tmp_path):
    path = reference_data / "studies" / "outlines" / "trackmate-contours.xml"
    bare = tmp_path / "bare.xml"
    bare.write_text(re.sub(r">[-0-9. E]+</Spot>", "/>", path.read_text("utf-8")), "utf-8")
    tracks, spots = amoeboid.read(path), amoeboid.read(bare)
    assert tracks.has_lab_shape
    assert not spots.has_lab_shape
    with pytest.raises(amoeboid.UnsuitableData, match="No polarity axis was sought"):
        amoeboid.run("modes", tracks)
    np.testing.assert_array_equal(tracks.position, spots.position)
    assert tracks.cells["cell"].equals(spots.cells["cell"])
    drawn = outlines_of(likeness(tracks), tracks.position, np.arange(len(tracks.frame)))
    z = drawn.corners.reshape(len(tracks.frame), -1, 2) @ (1, 1j)
    areas = np.abs((z.conj() * np.roll(z, -1, axis=1)).imag.sum(axis=1)) / 2
    np.testing.assert_allclose(areas, spots.columns["area"], rtol=0.03)
    np.testing.assert_allclose(tracks.columns["area"], spots.columns["area"], rtol=1e-6)
