import csv
import io
import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from amoeboid.analysis.data import SHAPE_COLUMNS, Tracks
from amoeboid.analysis.errors import InputError
from amoeboid.analysis.readers import ReadOptions, read, summarise, survey, text as text_files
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
    monkeypatch.setattr(text_files, "_LARGE", 0)
    monkeypatch.setattr(text_files, "_SAMPLED_BYTES", 500)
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


def test_labels_stay_text(write):
    rows = [f"{cell},{frame},{frame},0.5,NA,01" for cell in ("007", "7", "1.10", "1.1") for frame in (0, 1)]
    cells = read(write("\n".join(["cell,frame,x,y,condition,repeat", *rows, ""]))).cells
    assert sorted(cells["cell"]) == ["007", "1.1", "1.10", "7"]
    assert (cells["condition"][0], cells["repeat"][0]) == ("NA", "01")


def test_movies_in_one_table_are_kept_apart():
    table = pd.concat([walks(1).assign(dish="A"), walks(2).assign(dish="B")])
    with pytest.raises(InputError, match=r"two places in one frame.*--column movie"):
        read(table)
    assert len(read(table, column={"movie": "dish"}).cells) == 8
    for label in ("condition", "repeat"):
        assert read(table.rename(columns={"dish": label})).cells["movie"].tolist() == ["A"] * 4 + ["B"] * 4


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


@pytest.mark.parametrize(
    ("header", "step", "seconds", "stated"),
    [
        ("time_s", 4.17, 4.17, {"frame_interval": "4.17s"}),
        ("Time (min)", 2, 120, {"frame_interval": "2min"}),
        ("time_s", 1, None, {}),
        ("t [min]", 1, None, {}),
        ("t", 24, None, {"time_step": 24}),
    ],
)
@pytest.mark.parametrize("with_frames", [False, True])
def test_an_interval_needs_a_unit_and_a_step_other_than_one(header, step, seconds, stated, with_frames):
    table = walks()
    timed = table.assign(**{header: table.frame * step}).drop(columns=[] if with_frames else "frame")
    found = survey(timed)
    assert_same(found.tracks, table)
    assert found.tracks.units.frame_interval == seconds
    assert {name: value for name, value in found.inputs[0]["stated"].items() if value} == stated
    assert read(timed, frame_interval="1.5min").units.frame_interval == 90


@pytest.mark.parametrize("per_row", [False, True])
def test_jitter_gives_frames(per_row):
    table, rng = walks(frames=400), np.random.default_rng(0)
    # Either each spot has its own error, or each wait has, and those add up to more than a frame.
    time = (
        30 * table.frame + rng.uniform(-3, 3, len(table)) if per_row else rng.normal(30, 1.5, 500).cumsum()[table.frame]
    )
    tracks = read(table.assign(time_s=time).drop(columns="frame"))
    assert_same(tracks, table)
    assert tracks.units.frame_interval == pytest.approx(30, rel=0.01)
    assert tracks.provenance.shared_clock


@pytest.mark.parametrize("with_frames", [False, True])
@pytest.mark.parametrize(
    "waits", [np.random.default_rng(0).uniform(10, 50, 50), np.repeat([60, 75], 25), np.tile([10, 15], 25)]
)
def test_irregular_times_are_refused(waits, with_frames):
    table = walks(frames=40)
    timed = table.assign(time_s=waits.cumsum()[table.frame]).drop(columns=[] if with_frames else "frame")
    with pytest.raises(InputError, match=r"row \d+: the times are irregular"):
        read(timed, frame_interval="30s")
    if with_frames:
        assert_same(read(timed, column="time="), table)


def test_dates_and_clock_times_give_the_interval():
    table = walks()
    moments = pd.Timestamp("2024-03-01 10:00") + pd.to_timedelta(table.frame * 90, "s")
    for time in (moments, moments.dt.strftime("%H:%M:%S")):
        assert read(table.assign(time=time).drop(columns="frame")).units.frame_interval == 90


def test_tracks_on_their_own_clocks():
    table = walks()
    offset = read(table.assign(time_s=10 * table.frame + 2.5 * table.cell).drop(columns="frame"))
    assert (offset.units.frame_interval, offset.provenance.shared_clock) == (10, False)
    paced = read(table.assign(time_s=table.frame * table.cell)).cells
    assert (paced["frame_interval"].tolist(), paced["movie"].nunique()) == ([2, 3, 4, 5], 4)
    restarted = table.assign(time_s=10 * table.frame, frame=table.frame - table.groupby("cell").frame.transform("min"))
    assert_same(read(restarted), table)


def test_every_fifth_frame_makes_steps_of_five_intervals():
    table = walks()
    tracks = read(table.assign(frame=5 * table.frame), frame_interval="2s")
    assert_same(tracks, table)
    assert tracks.units.frame_interval == 10
    stamps = table.assign(frame=24 * table.frame).rename(columns={"frame": "when"})
    assert read(stamps, column="frame=when", frame_interval="24s").units.frame_interval == 24


def test_mtrackj_without_times_has_no_shared_clock_and_inches_are_no_unit(write):
    tracks = read(write("Nr,TID,PID,x [inch],y [inch],t [sec]\n1,1,1,0.5,1,0\n2,1,2,0.6,1,0\n3,1,4,0.9,1,0\n"))
    assert (tracks.frame.tolist(), tracks.provenance.shared_clock, tracks.length_unit) == (
        [1, 2, 4],
        False,
        "file units",
    )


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


def test_second_tables_are_joined_by_id_and_frame(write):
    table = walks()
    side = table.assign(Area=table.x, x=table.x + 1).sample(frac=1, random_state=0).drop(index=0)
    tracks = read(write(table), join=write(side, "areas.csv"), uropods=side)
    np.testing.assert_array_equal(tracks.columns["area"], [np.nan, *table.x[1:]])
    np.testing.assert_array_equal(tracks.columns["uropod_x"], [np.nan, *table.x[1:] + 1])
    assert "areas.csv gave values for 43 of 44 points." in tracks.provenance.notes
    with pytest.raises(InputError, match="No row"):
        read(table, join=side.assign(cell=side.cell + 50))
    with pytest.raises(InputError, match="needs a movie column"):
        read([write(table, "a.csv"), write(table, "b.csv")], join=side)


@pytest.mark.parametrize(
    "options",
    [{"frame_interval": 60}, {"frame_interval": "0s"}, {"frame_interval": "1 fortnight"}, {"column": "speed=v"}],
)
def test_doubtful_options_are_refused(options):
    with pytest.raises(InputError):
        replace(ReadOptions(), **options)


def test_shuffled_rows_are_ordered_whatever_the_size_of_ids_and_frames():
    cells, frames = np.arange(70_000), np.array([-70_000, -1, 0, 65_535, 65_536, 2**33])
    table = pd.DataFrame({"cell": cells.repeat(len(frames)), "frame": np.tile(frames, len(cells)), "y": 0.0})
    tracks = read(table.assign(x=table.index).sample(frac=1, random_state=0))
    np.testing.assert_array_equal(tracks.position[:, 0], table.index)
