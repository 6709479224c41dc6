import csv
import io
import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from amoeboid.analysis.data import Tracks
from amoeboid.analysis.errors import InputError
from amoeboid.analysis.readers import ReadOptions, read, survey
from amoeboid.analysis.readers.tables import delimited
from amoeboid.views.spreadsheets import csv_bytes
from tests.analysis.readers.exports import TABLES, assert_same, walks


def european(text):
    return re.sub(r"(?<=\d)\.(?=\d)", ",", text.replace(",", ";"))


def quoted(text):
    output = io.StringIO()
    csv.writer(output, quoting=csv.QUOTE_ALL).writerows(csv.reader(io.StringIO(european(text)), delimiter=";"))
    return output.getvalue()


SAVED = {
    "semicolons and decimal commas": european,
    "tabs and decimal commas": lambda text: european(text).replace(";", "\t"),
    "quoted decimal commas": quoted,
    "UTF-16": lambda text: text.replace(",", "\t").encode("utf-16"),
    "Windows-1252": lambda text: text.replace("\n", "\r\n").encode("cp1252"),
    "byte-order mark": lambda text: text.encode("utf-8-sig"),
    "carriage returns": lambda text: text.replace("\n", "\r"),
    "other case": lambda text: text.swapcase().replace("Μ", "µ"),
    "padding": lambda text: text.replace(",", " , "),
    "blank rows": lambda text: text.replace("0\n", "0\n\n,,,\n") + "\n\n",
    "title and total": lambda text: f'Experiment 3, "day, 2"\nInterval,60,s,4\n\n{text}Total,1,2,3\n',
}


@pytest.mark.parametrize("name", ["tidy table", "TrackMate spots", "Imaris"])
@pytest.mark.parametrize("saved", SAVED)
def test_a_table_reads_the_same_however_it_was_saved(write, name, saved):
    table = walks(dimensions=3)
    tracks = read(write(SAVED[saved](TABLES[name](table))))
    assert_same(tracks, table)
    assert tracks.length_unit == ("file units" if name == "tidy table" else "µm")


@pytest.mark.parametrize("saved", ["semicolons and decimal commas", "UTF-16", "carriage returns", "blank rows"])
def test_large_files_take_their_own_path_to_the_same_result(write, monkeypatch, saved):
    monkeypatch.setattr(delimited, "_LARGE", 0)
    monkeypatch.setattr("amoeboid.analysis.readers.text._SAMPLED_BYTES", 500)
    table = walks(dimensions=3)
    assert_same(read(write(SAVED[saved](TABLES["Imaris"](table)))), table)


def test_thousands_separators_are_read_only_where_they_are_certain(write):
    assert read(write("id;t;x;y\n1;0;1.234,5;0,5\n1;1;1.236;1\n")).position[:, 0].tolist() == [1234.5, 1236]
    doubtful = write('id,t,x,y\n1,0,987,5\n1,1,"1,036",6\n')
    with pytest.raises(InputError, match="--decimal"):
        read(doubtful)
    assert read(doubtful, decimal="point").position[1, 0] == 1036
    assert read(doubtful, decimal="comma").position[1, 0] == 1.036


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("2,9,abc,1,1", r"tracks.csv, row 253, column 'x': 'abc' is not a finite number.*Correct"),
        ("2,9,1,inf,1", r"row 253, column 'y'"),
        ("2,9.5,1,1,1", r"row 253, column 'frame': '9.5' is not a frame number"),
        ("2,,1,1,1", r"row 253, column 'frame': the empty cell"),
        ("2,9,1,5,1,1", r"row 253 has 6 cells, but the table has 5"),
        ("2,9,1,1", r"row 253 has 4 cells, but the table has 5"),
        ("2;9;1;1;1", r"row 253, column 'cell': '2;9;1;1;1' holds a whole row"),
        ('2,9,"1,1,1', r"row 253: a quotation mark"),
    ],
)
def test_a_bad_row_is_named(write, row, message):
    rows = [f"1,{frame},{frame / 2},0.5,{frame}" for frame in range(300)]
    with pytest.raises(InputError, match=message):
        read(write("\n".join(["A title", "cell,frame,x,y,area", *rows[:250], row, *rows[250:], ""])))


@pytest.mark.parametrize("lost", [4, 12])
def test_a_cut_last_row_is_reported(write, lost):
    table = walks()
    tracks = read(write(table.to_csv(index=False, float_format="%.4f")[:-lost]))
    assert_same(tracks, table[:-1])
    assert tracks.provenance.dropped == {"cut last row": 1}


def test_labels_stay_text(write):
    rows = [f"{cell},{frame},{frame},0.5,NA,01" for cell in ("007", "7", "1.10", "1.1") for frame in (0, 1)]
    cells = read(write("\n".join(["cell,frame,x,y,condition,repeat", *rows, ""]))).cells
    assert sorted(cells["cell"]) == ["007", "1.1", "1.10", "7"]
    assert (cells["condition"][0], cells["repeat"][0]) == ("NA", "01")


def test_misleading_names_are_not_accepted_silently():
    table = walks(tracks=8).rename(columns={"cell": "t", "frame": "id"})
    with pytest.raises(InputError, match="probably mistaken"):
        read(table.assign(x=table.x * 7 % 400, y=table.y * 3 % 250))
    assert_same(read(table, column=["track=t", "frame=ID"]), walks(tracks=8))
    assert_same(read(table.rename(columns={"t": "ID", "id": "track"})), walks(tracks=8))
    with pytest.raises(InputError, match="no track has points in two successive frames"):
        read(table.assign(id=table.index))


def test_any_table_can_be_mapped_by_name_or_number(write):
    path = write(walks()[["y", "x", "frame", "cell"]].to_csv(index=False, header=False))
    found = survey(path)
    assert "--column" in found.problem
    assert found.inputs[0]["columns"] == ["column 1", "column 2", "column 3", "column 4"]
    assert_same(read(path, column={"track": "4", "frame": "column 3", "x": "2", "y": "1"}), walks())
    with pytest.raises(InputError, match=r"no column 'ID'\. Its columns are: column 1"):
        read(path, column="track=ID")


def test_row_names_of_r_need_no_header(write):
    assert_same(read(write(walks().to_csv(sep=" ", index_label=False))), walks())


def test_our_own_table_reads_back_to_the_same_tracks(write):
    first = walks(1).assign(movie="b", frame_interval=1.0, condition="-EGF", cell=lambda t: (10 - t.cell).astype(str))
    second = walks(2).assign(
        movie="01", frame_interval=np.nan, condition="None", cell=lambda t: "=" + t.cell.astype(str)
    )
    table = pd.concat([first, second]).assign(repeat="1.0", speed=0.1, Signal=lambda t: t.x / 7)
    tracks = Tracks.from_table(table, length_unit="µm")
    again = read(write(csv_bytes(tracks.to_table())))
    pd.testing.assert_frame_equal(again.cells, tracks.cells)
    pd.testing.assert_frame_equal(again.to_table(), tracks.to_table(), check_exact=True)
    stacked = pd.concat([tracks.to_table().assign(condition=name) for name in ("x", "y")])
    assert not read(stacked).cells.duplicated(["movie", "cell"]).any()
    assert not read(tracks.to_table().assign(shared_clock=False)).provenance.shared_clock


def test_the_published_t_cells(reference_data, tcells):
    tracks = read(reference_data / "tcells" / "tcells.csv", length_unit="um")
    pd.testing.assert_frame_equal(tracks.to_table(), tcells.to_table(), check_like=True)


@pytest.mark.parametrize(
    "options",
    [{"frame_interval": 60}, {"frame_interval": "0s"}, {"frame_interval": "1 fortnight"}, {"column": "speed=v"}],
)
def test_doubtful_options_are_refused(options):
    with pytest.raises(InputError):
        replace(ReadOptions(), **options)


def test_a_first_row_with_another_delimiter_is_not_passed_over(write):
    with pytest.raises(InputError, match=r"row 2.*holds a whole row"):
        read(write("cell,frame,x,y\n1;0;0;0\n1,1,1,0\n1,2,2,0\n"))
