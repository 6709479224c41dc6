import numpy as np
import pandas as pd
import pytest

from amoeboid.analysis.data import Tracks
from amoeboid.analysis.errors import InputError
from amoeboid.analysis.readers import read
from amoeboid.storage import read_tracks, write_tracks
from amoeboid.views.spreadsheets import csv_bytes
from tests.analysis.readers.exports import assert_same, lines, walks


@pytest.mark.parametrize(
    "names",
    [
        ("ntrack", "frame_i", "xpos", "ypos", "zpos"),
        ("Tracking ID", "Timepoint", "X pos (µm)", "Y pos (µm)", "Z pos (µm)"),
        ("cellName", "frameIdx", "nucleus.centre.x", "nucleus.centre.y", "nucleus.centre.z"),
    ],
)
def test_names_are_matched_by_their_words_below_any_note(write, names):
    table = walks(dimensions=3)
    assert_same(read(write("x,y,both in microns\n" + table.set_axis(names, axis=1).to_csv(index=False))), table)


def test_z_follows_the_chosen_x_or_is_pointed_out():
    table = walks(dimensions=3)
    named = table.rename(columns={axis: f"tip{axis.upper()}" for axis in "xyz"}).assign(z=table.x)
    assert_same(read(named, column="x=tipX"), table)
    assert read(named, column="x=tipX,z=").dimensions == 2
    assert "'depth_z' holds z" in read(table.rename(columns={"z": "depth_z"})).provenance.notes[0]


def test_a_header_cell_that_is_a_number_is_not_taken_for_that_column(write):
    table = walks()
    path = write(table[["x", "y", "cell", "frame"]].assign(**{"1": table.x * 9}))
    with pytest.raises(InputError, match=r"column of that number, 'x', or the one that is headed 1, '1 column 5'"):
        read(path, column="x=1,y=2")
    np.testing.assert_allclose(read(path, column="x=1 column 5").position[:, 0], table.x * 9)
    assert_same(read(write(table.rename(columns={"x": "0"}).assign(area=1)), column="x=0"), table)


def test_an_unnamed_last_column_shifts_nothing(write):
    table = walks()
    assert_same(read(write(lines(table, "Nr,cell,frame,x,y,\n", "{n},{cell},{frame},{x},{y},{x}"))), table)
    with pytest.raises(InputError, match="no track has points in two successive frames"):
        read(write(lines(table, "cell,frame,x,y,\n", "{n},{cell},{frame},{x},{y}")))


def test_columns_are_not_guessed_from_an_order_that_cannot_be(write):
    with pytest.raises(InputError, match="no column recognised"):
        read(write(lines(walks(), "Hoch,Rechts,Bild,Spur,Zeile\n", "{y},{x},{frame},{cell},{n}")))


def test_wells_and_sites_are_movies_but_a_state_or_a_coordinate_is_not():
    table = pd.concat([walks(site).assign(Well=well, Site=site) for well in ("A1", "A2") for site in (1, 2)])
    assert read(table).cells["movie"].unique().tolist() == ["A1/1", "A1/2", "A2/1", "A2/2"]
    table = walks()
    for position in (table.x, np.where(table.index % 3, "edge", "centre"), table.frame):
        assert_same(read(table.assign(position=position)), table)


def test_a_plain_table_with_a_movie_column_is_not_ibidis(write):
    table = walks().rename(columns={"cell": "track"})
    assert read(write(table.assign(movie=1)[["movie", *table]])).provenance.format == "table"


def test_whole_pixels_give_way_to_the_same_position_with_decimals(write):
    head = "frame,labelimageId,trackId,Center_of_the_object_0,Center_of_the_object_1,Object_Center_0,Object_Center_1\n"
    assert_same(read(write(lines(walks(), head, "{frame},1,{cell},{x:.0f},{y:.0f},{x},{y}"))), walks())


def test_of_two_objects_the_tracked_one_is_read(write):
    head = "Image,Cells,Cells,Nuclei,Nuclei,Nuclei\nImageNumber" + ",Location_Center_X,Location_Center_Y" * 2
    assert_same(read(write(lines(walks(), f"{head},TrackObjects_Label\n", "{frame},{n},{n},{x},{y},{cell}"))), walks())


def test_text_parents_and_units_survive_export_and_storage(write, tmp_path):
    table = walks().assign(CellType=lambda t: np.where(t.cell > 3, "T", "=B"), glow=lambda t: t.x)
    table = table.assign(phase=np.where(table.frame > 5, "S", "G1"), source_dir="C:/Users/alice/a", parent=0)
    table.loc[table.cell == 2, "parent"] = 3
    tracks = read([write(table, "a.csv"), write(walks(1), "b.csv")], measurement_unit="glow=counts")
    assert (tracks.texts, tracks.measurements) == (["type", "parent", "phase"], ["glow"])
    assert tracks.cells["type"].tolist() == ["=B", "=B", "T", "T", "", "", "", ""]
    assert tracks.take_rows(tracks.frame > 5).text("phase").dropna().unique().tolist() == ["S"]
    with (tmp_path / "stored.zip").open("wb") as file:
        write_tracks(file, tracks)
    tidy = tracks.to_table()
    for back in (read(write(csv_bytes(tidy))), read_tracks(tmp_path / "stored.zip")[0], Tracks.from_table(tidy)):
        pd.testing.assert_frame_equal(back.to_table(), tidy)
        assert (back.measurement_units, back.cells["parent"][0]) == ({"glow": "counts"}, "3")


@pytest.mark.parametrize(("first", "minutes"), [(22 * 60, 30), (0, 240), (20 * 60, 180)])
def test_times_of_day_run_past_midnight(first, minutes):
    table = walks(tracks=1)
    moments = pd.Timestamp("2024-01-01") + pd.to_timedelta(first + (table.frame - 3) * minutes, "min")
    tracks = read(table.assign(time=moments.dt.strftime("%H:%M:%S")).drop(columns="frame"))
    assert_same(tracks, table)
    assert tracks.units.frame_interval == 60 * minutes
