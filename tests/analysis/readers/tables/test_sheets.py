import pandas as pd

from amoeboid.analysis.readers import read
from tests.analysis.readers.exports import assert_same, walks


def test_each_sheet_of_tracks_is_a_movie(tmp_path):
    with pd.ExcelWriter(tmp_path / "book.xlsx") as book:
        pd.DataFrame({"notes": ["filmed on Monday"]}).to_excel(book, sheet_name="About")
        walks(1).to_excel(book, sheet_name="left", index=False, startrow=3, startcol=2)
        walks(2).to_excel(book, sheet_name="right")
    assert read(tmp_path / "book.xlsx").cells["movie"].unique().tolist() == ["book:left", "book:right"]
    assert_same(read(tmp_path / "book.xlsx", sheet="Right"), walks(2))


def test_parquet_and_data_frames(tmp_path):
    table = walks()
    table.set_index(["cell", "frame"]).to_parquet(tmp_path / "a.bin")
    assert_same(read(tmp_path / "a.bin"), table)
    assert_same(read(table.set_index("frame")), table)
    tracks = read(table.assign(area=table.x))
    table.loc[0, "x"] = -1
    assert tracks.position[0, 0] != -1
