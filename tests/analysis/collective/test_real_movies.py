"""Public movies, against values from an independent implementation."""

import numpy as np
import pytest

import amoeboid
from amoeboid.analysis.collective import MaxentOptions, maxent
from amoeboid.analysis.errors import UnsuitableData

# File, verdict, J and |H| of unrounded positions, and a rounding step with its J and |H|.
MOVIES = [
    ("trackmate_csv_v7/*_0Vcm_*", "coordinated", (1.461, 0.007), 1.7, (0, 0)),
    ("trackmate_csv_v7/*_3Vcm_*", "coordinated", (1.443, 0.052), 1.9, (0, 0.270)),
    ("celltrackr/t-cells.txt", "no evidence", (-0.013, 0.170), 1.4, (0, 0)),
    ("celltrackr/BCells*", "coordinated", (0.321, 0.230), 1, (0, 0.053)),
    ("celltrackr/Neutrophils*", "coordinated", (0.592, 0.708), 1.5, (0, 0.548)),
    ("generic/epi500*", "coordinated", (0.809, 0.062), 0.56, (0, 0.115)),
    ("trackmate_simple_xml/20.09*", "coordinated", (1.101, 0.013), 0.73, (0.954, 0.042)),
    ("btrack_napari/*", "alignment", (0.727, 0.010), 0.93, (0, 0)),
    ("metamorph/*", "coordinated", (0.836, 0.367), 1.1, (0, 0.881)),
    ("imaris_csv/Movie_1*", "coordinated", (1.537, 0.048), 1.9, (0, 0.081)),
    ("imaris_csv/*tracked_Pos*", "coordinated", (0.651, 0.135), 1.1, (0, 0.102)),
    ("ilastik/*", "coordinated", (1.331, 0), 1.4, (1.202, 0)),
    ("generic/WSADataset.csv", "coordinated", (0.691, 0.009), 2.6, (0, 0)),
    ("generic/tracks_ctr.csv", "coordinated", (0, 0), 2, (0, 0)),
]
# These values rest on the whole-pixel centres, where the reader prefers the finer ones.
COLUMNS = {"ilastik/*": {"x": "Center_of_the_object_0", "y": "Center_of_the_object_1"}}


@pytest.mark.parametrize(("pattern", "verdict", "unrounded", "sigma", "rounded"), MOVIES)
def test_verdict_and_fit(reference_data, pattern, verdict, unrounded, sigma, rounded):
    tracks = amoeboid.read(next((reference_data / "trackers").glob(pattern)), column=COLUMNS.get(pattern))
    tables = maxent(tracks, MaxentOptions(sigma=sigma)).tables
    assert tables["verdict"]["verdict"].item() == verdict
    for row, expected in ((tables["sigma"].iloc[0], unrounded), (tables["solution"].iloc[0], rounded)):
        field = row[["Hx", "Hy", "Hz"]].dropna().to_numpy(float)
        assert (row["J"], np.linalg.norm(field)) == pytest.approx(expected, abs=0.005)


def test_cells_filmed_one_by_one_are_refused(tcells):
    with pytest.raises(UnsuitableData, match="filmed together"):
        maxent(tcells)
