import numpy as np
import pandas as pd
import pytest

from amoeboid.analysis.data import SHAPE_COLUMNS
from amoeboid.analysis.errors import InputError
from amoeboid.analysis.readers import read, summarise
from tests.analysis.readers.exports import walks


def test_duplicates_untracked_spots_and_missing_positions_are_counted(write):
    rows = ["a,0,0,0", "a,0,0,0", "a,1,1,0", "a,2,2,0", "a,2,9,9", "a,3,3,0", "a,4,,", "a,5,5,0", ",1,7,7"]
    summary = summarise(read(write("\n".join(["cell,frame,x,y", *rows, ""]))))
    assert (summary["tracks"], summary["points"], summary["steps"], summary["gaps"]) == (1, 4, 1, 2)
    assert summary["dropped"] == {
        "untracked spots": 1,
        "points without a position": 1,
        "duplicate rows": 1,
        "duplicate points in one frame": 2,
    }


def test_movies_in_one_table_are_kept_apart():
    table = pd.concat([walks(1).assign(run="A"), walks(2).assign(run="B")])
    with pytest.raises(InputError, match=r"two places in one frame.*--column movie"):
        read(table)
    assert len(read(table, column={"movie": "run"}).cells) == 8
    for label in ("condition", "repeat"):
        assert read(table.rename(columns={"run": label})).cells["movie"].tolist() == ["A"] * 4 + ["B"] * 4


def test_pixel_size_scales_positions_uropods_and_known_measurements():
    table = walks(dimensions=3)
    table = table.assign(uropod_x=table.x + 1, uropod_y=table.y, uropod_z=table.z + 1, Volume=table.x, mass=table.y)
    with pytest.raises(InputError, match="z step"):
        read(table, pixel_size=0.5)
    tracks = read(table, pixel_size=0.5, z_size=3)
    np.testing.assert_allclose(tracks.position, table[["x", "y", "z"]] * [0.5, 0.5, 3])
    np.testing.assert_allclose(tracks.vectors("uropod") - tracks.position, [[0.5, 0, 3]] * len(table), atol=1e-9)
    np.testing.assert_allclose(tracks.columns["volume"], 0.75 * table.x)
    np.testing.assert_array_equal(tracks.columns["mass"], table.y)
    flat = read(walks().assign(z=4, AREA=table.x, spot_id=table.index), pixel_size=0.5)
    assert (flat.dimensions, flat.length_unit, list(flat.columns)) == (2, "µm", ["area"])
    np.testing.assert_allclose(flat.columns["area"], table.x / 4)


def test_incomplete_uropods_and_shapes_are_refused():
    table = walks(dimensions=3).assign(uropod_x=1, uropod_y=2)
    with pytest.raises(InputError, match="no uropod_z"):
        read(table)
    with pytest.raises(InputError, match="no s3_3_im"):
        read(table.assign(uropod_z=3, **dict.fromkeys(SHAPE_COLUMNS[3][:-1], 0.1)))


def test_shuffled_rows_are_ordered_whatever_the_size_of_ids_and_frames():
    cells, frames = np.arange(70_000), np.array([-70_000, -1, 0, 65_535, 65_536, 2**33])
    table = pd.DataFrame({"cell": cells.repeat(len(frames)), "frame": np.tile(frames, len(cells)), "y": 0.0})
    tracks = read(table.assign(x=table.index).sample(frac=1, random_state=0))
    np.testing.assert_array_equal(tracks.position[:, 0], table.index)
