import hashlib
import json
import shutil

import pandas as pd
import pytest

from amoeboid.analysis.errors import InputError, UnsuitableData
from amoeboid.analysis.readers import ReadOptions, read, summarise, survey
from amoeboid.analysis.readers.study import propose
from amoeboid.analysis.simulate.surfaces import SurfaceSimulation, crawling_cells
from amoeboid.cli import main
from tests.analysis.readers.exports import TABLES, assert_same, trackmate_xml, walks
from tests.shape_files import write_meshes

NAMES = ["ctrl/N1/spots.csv", "ctrl/N2/spots.csv", "kd/N1/spots.csv", "kd/N2/spots.csv"]


@pytest.fixture
def study(write, tmp_path):
    for seed, name in enumerate(NAMES):
        write(walks(seed), f"study/{name}")
    write("Filmed in March.\n", "study/notes.txt")
    write(b"\0\5\x16\7" + bytes(99), "study/ctrl/._spots.csv")
    return tmp_path / "study"


def design_of(tracks):
    return tracks.cells[["movie", "condition", "repeat"]].drop_duplicates().to_numpy().tolist()


@pytest.mark.parametrize("as_zip", [False, True])
def test_folder_names_give_condition_and_repeat(study, tmp_path, as_zip):
    found = survey(shutil.make_archive(tmp_path / "all", "zip", tmp_path, "study") if as_zip else study)
    assert design_of(found.tracks) == [[name.removesuffix(".csv"), *name.split("/")[:2]] for name in NAMES]
    assert len(found.tracks.cells) == 16
    assert [skipped["file"].split("/")[-1] for skipped in found.skipped] == ["notes.txt"]
    assert "The conditions were taken from folder names: ctrl, kd." in found.tracks.provenance.notes
    hashed = {"all.zip": tmp_path / "all.zip"} if as_zip else {name: study / name for name in NAMES}
    assert found.tracks.provenance.files == {
        n: hashlib.sha256(path.read_bytes()).hexdigest() for n, path in hashed.items()
    }
    assert str(tmp_path) not in json.dumps([found.inputs, found.skipped, summarise(found.tracks)])


def test_listed_files_get_no_condition_from_their_folders(study):
    tracks = read([study / name for name in NAMES])
    assert (tracks.conditions, tracks.cells["movie"].nunique()) == ([""], 4)
    assert read([study / "ctrl", study / "kd"]).conditions == ["ctrl", "kd"]


@pytest.mark.parametrize(
    ("folders", "expected"),
    [
        ("rep1/wt rep2/ko", [("wt", "rep1"), ("ko", "rep2")]),
        ("2024-01-05/10nM 2024-02-05/100nM", [("10nM", "2024-01-05"), ("100nM", "2024-02-05")]),
        ("wt/dmso ko/drug", [("wt dmso", ""), ("ko drug", "")]),
        ("wt/A/pos1 ko/B/pos2", [("wt", "A"), ("ko", "B")]),
        ("all/pos1 all/pos2", [("", ""), ("", "")]),
        ("wt/a_Statistics ko/b_Statistics", [("wt", ""), ("ko", "")]),
    ],
)
def test_proposals(folders, expected):
    proposed = propose([path.split("/") for path in folders.split()])
    assert [(labels["condition"], labels["repeat"]) for labels in proposed] == expected


def test_the_survey_is_a_design_that_can_be_edited(study):
    first = survey(study)
    pd.testing.assert_frame_equal(survey(study, design=first.inputs).tracks.cells, first.tracks.cells)
    edited = [
        {**row, "condition": "all", "frame_interval": "2min" * (row["repeat"] == "N2")} for row in first.inputs[1:]
    ]
    second = survey(study, ReadOptions(frame_interval="60s"), edited)
    assert [row["frame_interval_s"] for row in second.inputs] == [120, 60, 120]
    assert second.tracks.conditions == ["all"]
    assert NAMES[0] in [skipped["file"] for skipped in second.skipped]
    with pytest.raises(UnsuitableData, match="frame intervals differ"):
        _ = second.tracks.units


def test_a_design_file_lists_the_files_relative_to_itself(study, write):
    rows = "File;Condition;Repeat;Frame interval (min);Pixel size\nctrl\\N1\\spots.csv;WT;01;2,5;2\nkd;KO;02;2,5;2\n"
    design = write(rows, "study/design.csv")
    for tracks in (read(design=design), read(study)):
        assert [row[1:] for row in design_of(tracks)] == [["WT", "01"], ["KO", "02"], ["KO", "02"]]
        assert (tracks.units.frame_interval, tracks.position[0, 0]) == (150, 2 * walks(0).x[0])
    with pytest.raises(InputError, match=r"no file or folder 'gone\.csv'"):
        read(design=write("file,condition\ngone.csv,WT\n", "study/design.csv"))


def test_files_share_a_movie_only_when_the_design_says_so(write, tmp_path):
    for seed, name in enumerate("ab"):
        write(walks(seed).assign(movie=1), f"{name}.csv")
    assert read(tmp_path).cells["movie"].unique().tolist() == ["a", "b"]
    cells = read(tmp_path, design=[{"file": f"{name}.csv", "movie": "dish", "condition": name} for name in "ab"]).cells
    assert (cells["movie"].unique().tolist(), cells["cell"].nunique()) == (["dish"], 8)


def test_a_damaged_file_of_tracks_is_the_problem_not_a_skip(study, write):
    write("cell,frame,x,y\n1,0,0.5,0\n1,1,oops,0\n", "study/kd/N2/more.csv")
    found = survey(study)
    assert found.tracks is None
    assert found.problem.startswith("kd/N2/more.csv, row 3, column 'x'")
    assert [bool(row["problem"]) for row in found.inputs] == [False, False, False, True, False]
    with pytest.raises(InputError, match=r"notes\.txt"):
        read([study / NAMES[0], study / "notes.txt"])


def test_one_movie_exported_twice_is_read_once(write, tmp_path):
    write(TABLES["TrackMate spots"](walks()), "spots.csv")
    write(trackmate_xml(walks()), "session.xml")
    write("LABEL,TRACK_ID,NUMBER_SPOTS\nTrack_0,0,11\n", "tracks.csv")
    found = survey(tmp_path)
    assert (len(found.tracks.cells), [skipped["file"] for skipped in found.skipped]) == (4, ["spots.csv", "tracks.csv"])


def test_files_that_cannot_be_compared_are_not_pooled(write):
    microns = write(TABLES["Imaris"](walks()), "a.csv")
    with pytest.raises(InputError, match=r"a\.csv is in µm but b\.csv is in pixel"):
        read([microns, write(TABLES["ilastik"](walks(1)), "b.csv")])
    both = [microns, write(TABLES["Imaris"](walks(1, dimensions=3)), "b.csv")]
    with pytest.raises(InputError, match=r"b\.csv is 3-D but a\.csv is 2-D"):
        read(both)
    assert read(both, column="z=").dimensions == 2


def test_the_zipped_manual_tracking_study(reference_data, tmp_path):
    archive = shutil.make_archive(tmp_path / "study", "zip", reference_data / "trackers", "manual_tracking")
    found = survey(archive)
    assert {(row["stated"]["pixel_size"], row["stated"]["frame_interval"]) for row in found.inputs} == {
        (0.227, "10min")
    }
    summary = summarise(found.tracks)
    assert (summary["conditions"], summary["repeats"], summary["movies"]) == (["GL2", "KD"], ["N2", "N3"], 9)
    assert (summary["length_unit"], summary["frame_interval_s"]) == ("pixel", None)


def test_jitter_does_not_keep_movies_from_being_pooled(write):
    table = walks()
    paths = [write(table.assign(time_s=step * table.frame), f"{step}.csv") for step in (59.8, 60.1, 60.3, 66)]
    assert read(paths[:3]).units.frame_interval == 60.1
    assert read(paths[2:]).cells["frame_interval"].unique().tolist() == [60.3, 66]


def test_folders_of_meshes_get_their_conditions(write, tmp_path):
    cells = crawling_cells(SurfaceSimulation(cells=2, frames=2))
    for condition in ("ctrl", "kd"):
        write_meshes(tmp_path / "study" / condition, cells)
    assert read(tmp_path / "study").cells["condition"].tolist() == ["ctrl", "ctrl", "kd", "kd"]
    design = write("file,condition\nstudy/kd/1,a\nstudy/kd/2,b\n", "design.csv")
    assert read(design=design).cells[["cell", "condition"]].to_numpy().tolist() == [["1", "a"], ["2", "b"]]


def test_chosen_columns_do_not_trip_over_other_tables(study, write):
    write("day,weather\n1,2\n", "study/log.csv")
    assert len(read(study, column="track=cell").cells) == 16


def test_our_own_exports_are_skipped_with_a_line_each(write, tmp_path):
    path = write(TABLES["TrackMate spots"](walks()), "spots.csv")
    for command in (
        ["export", "--out", tmp_path / "tidy.csv", "--pixel-size", "2"],
        ["export", "--out", tmp_path / "saved.amoeboid"],
        ["run", "motion", "--no-figures", "--out", tmp_path / "motion"],
        ["run", "motion", "--no-figures", "--out", tmp_path],
    ):
        assert main([*map(str, command), str(path)]) == 0
    write("<!doctype html>\n<html><meta charset=utf-8><p>a<br></html>", "report.html")
    write(pd.concat([walks().assign(source="data"), walks(1).assign(source="simulation 1")]), "a/embedding.csv")
    write("well,x,y\nA1,0.5,0.5\nA2,9.5,0.5\n", "stage.csv")
    write("frame,x,y\n0,0,0\n1,0.1,0\n2,0.2,0\n", "a/Drift.csv")
    write('Key,Value\nPipeline,"one\n' + "two\n" * 300, "Experiment.csv")
    found = survey(tmp_path)
    assert_same(found.tracks, walks())
    assert {"tidy.csv", "saved.amoeboid", "report.html", "motion/msd.csv"} < {own["file"] for own in found.skipped}
    assert not any("--column" in own["reason"] for own in found.skipped)
    assert len(read([path, tmp_path / "tidy.csv"]).cells) == 8


def test_tables_that_a_design_leaves_out_do_not_return_with_the_meshes_beside_them(write, tmp_path):
    write_meshes(tmp_path / "study", crawling_cells(SurfaceSimulation(cells=2, frames=2)))
    write(walks(), "study/stray.csv")
    design = [entry for entry in survey(tmp_path).inputs if entry["format"] == "meshes"]
    found = survey(tmp_path, design=design)
    assert (found.tracks.provenance.format, [entry["file"] for entry in found.inputs]) == ("meshes", ["study"])


GERMAN = {"cell": "Zelle", "frame": "Bild", "x": "links", "y": "oben"}


def test_a_table_of_unknown_names_is_pointed_out_and_can_be_mapped_beside_others(write, tmp_path):
    write(walks(0), "a.csv")
    write(walks(1).rename(columns=GERMAN), "b.csv")
    write(pd.DataFrame({"cell": [1, 2], "speed": [1.5, 2], "length": [7, 8], "angle": [3, 4]}), "means.csv")
    found = survey(tmp_path)
    assert [own["file"] for own in found.skipped if "columns" in own] == ["b.csv"]
    assert any(note.startswith("b.csv may hold tracks") for note in found.tracks.provenance.notes)
    mapped = read(tmp_path, column=GERMAN)
    assert mapped.position.tolist() == pd.concat([walks(0), walks(1)])[["x", "y"]].to_numpy().tolist()


def test_a_column_that_was_passed_over_in_one_table_is_not_used_in_another(write, tmp_path):
    write(walks(0).assign(corrected=lambda table: table.x + 1), "a.csv")
    write(walks(1), "b.csv")
    for name in ("corrected", "mistyped"):
        with pytest.raises(InputError, match=f"has no column '{name}'"):
            read(tmp_path, column={"x": name})


def test_copies_of_a_file_in_its_folder_count_once(write, tmp_path):
    for name in ("a (1).csv", "a.csv"):
        write(walks(0), name)
    walks(0).to_excel(tmp_path / "a copy.xlsx", index=False)
    write(walks(0).assign(x=lambda table: table.x + (table.index == 0)), "a (2).csv")
    found = survey(tmp_path)
    assert list(found.tracks.cells["movie"].unique()) == ["a (2)", "a"]
    assert all(own["reason"].endswith("the same spots as a.csv.") for own in found.skipped)


def test_cells_of_one_number_in_two_dishes_are_not_joined(write):
    later = walks(1).assign(Dish=2, frame=lambda table: table.frame + walks().frame.max() + 1)
    assert len(read(write(pd.concat([walks(0).assign(Dish=1), later]))).cells) == 8


def test_the_column_that_tells_two_movies_apart_is_named(write):
    with pytest.raises(InputError, match="such as 'Genotype'"):
        read(write(pd.concat([walks(0).assign(Genotype="WT"), walks(1).assign(Genotype="KO")])))
