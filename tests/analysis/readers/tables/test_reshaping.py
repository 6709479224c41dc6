import numpy as np
import openpyxl
import pytest

from amoeboid.analysis.errors import InputError
from amoeboid.analysis.readers import read
from tests.analysis.readers.exports import assert_same, lines, walks


def side_by_side(table):
    return table.pivot(index="frame", columns="cell").swaplevel(axis=1).sort_index(axis=1)


@pytest.mark.parametrize(
    "name", ["{axis}{cell}", "Cell {cell} {axis} (um)", "{axis}_{cell} [px]", "{axis}", "two rows"]
)
@pytest.mark.parametrize("dimensions", [2, 3])
def test_columns_per_cell(write, name, dimensions):
    table = walks(dimensions=dimensions)
    wide = side_by_side(table)
    above = "," + ",".join(f"cell {cell}" * (axis == "x") for cell, axis in wide) + "\n" if name == "two rows" else ""
    names = [axis if above else name.format(axis=axis, cell=cell) for cell, axis in wide]
    assert_same(read(write(above + wide.set_axis(names, axis=1).to_csv())), table)


def test_more_cells_below_are_read_and_a_summary_is_not(write):
    rows = "1\t{0}\t1\t{1}\t1\n2\t{0}\t2\t{1}\t2\n"
    text = f"Frame\tX1\tY1\tX2\tY2\nTracks 1 to 2\n{rows.format(10, 20)}Tracks 3 to 4\n{rows.format(30, 40)}"
    tracks = read(write(text + "\nTrack\tLength\tDistance\tFrames\n3\t7\t7\t2\n"))
    assert (tracks.lengths.tolist(), sorted(set(tracks.position[:, 0]))) == ([2] * 4, [10, 20, 30, 40])


@pytest.mark.parametrize("between", ["", "\n", "\ncell,7\nframe,x,y\n"])
def test_blocks_of_rows(write, between):
    table = walks()
    blocks = [lines(own, "", "{frame},{x},{y}") for _, own in table.groupby("cell")]
    assert_same(read(write("frame,x,y\n" + between.join(blocks))), table)


def test_blocks_without_a_time_have_no_shared_clock(write):
    tracks = read(write("x,y\n" + "\n".join(lines(own, "", "{x},{y}") for _, own in walks().groupby("cell"))))
    assert (tracks.lengths.tolist(), tracks.provenance.shared_clock) == ([11] * 4, False)


def test_untracked_spots_and_unknown_ids_are_not_taken_for_blocks():
    spots = walks().drop(columns="cell")
    for table in (spots.sort_values("frame"), spots.sample(frac=1, random_state=0), spots.assign(Spur=walks().cell)):
        with pytest.raises(InputError, match="no column recognised as track"):
            read(table)


def test_merged_cells_hold_for_all_their_rows(write, tmp_path):
    table = walks()
    table.assign(condition=np.where(table.cell > 3, "b", "a")).set_index(["condition", "cell", "frame"]).to_excel(
        tmp_path / "a.xlsx"
    )
    assert openpyxl.load_workbook(tmp_path / "a.xlsx").active.merged_cells.ranges
    tracks = read(tmp_path / "a.xlsx")
    assert_same(tracks, table)
    assert tracks.cells["condition"].tolist() == list("aabb")
    assert_same(read(write(table.assign(cell=table.cell.mask(table.cell.duplicated())))), table)
