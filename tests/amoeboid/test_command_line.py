import hashlib
import json
import os
import shlex
import subprocess
import sys
import zipfile

import pandas as pd
import pytest

import amoeboid
from amoeboid.catalogue import ANALYSES
from amoeboid.cli import main
from amoeboid.components.widgets.snippets import reproduction
from amoeboid.location import ROOT
from amoeboid.storage import MANIFEST
from amoeboid.views.spreadsheets import csv_bytes
from amoeboid.workspace.dataset import Record
from amoeboid.workspace.history import Version


@pytest.fixture
def walks(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert main(["simulate", "persistent", "--cells=12", "--frames=20", "--out=my walks.csv"]) == 0
    return tmp_path / "my walks.csv"


def test_run_writes_tables_figures_and_a_record(walks, tmp_path):
    assert main(["run", "motion", str(walks), "--seed=7", "--figure-format=pdf", "--out=out"]) == 0
    record = json.loads((tmp_path / "out/run.json").read_text())
    assert record["inputs"] == {walks.name: hashlib.sha256(walks.read_bytes()).hexdigest()}
    assert (record["seed"], record["version"]) == (7, amoeboid.__version__)
    assert {"lag", "msd", "low", "high", "pairs"} <= set(pd.read_csv("out/msd.csv"))
    assert (tmp_path / "out/msd.pdf").read_bytes().startswith(b"%PDF")


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("run motion nowhere.csv --out=out", "nowhere.csv"),
        ("run motion 'my walks.csv' --alpha=2 --out=out", "alpha"),
        ("run motion 'my walks.csv' --frame-interval=60 --out=out", "unit"),
        ("run modes 'my walks.csv' --out=out", "uropod"),
        ("run nothing 'my walks.csv' --out=out", "nothing"),
        ("inspect", "FILE"),
    ],
)
def test_bad_input_gives_one_message_and_writes_nothing(walks, tmp_path, capsys, arguments, cause):
    assert main(shlex.split(arguments)) == 2
    (message,) = capsys.readouterr().err.splitlines()
    assert cause in message
    assert not (tmp_path / "out").exists()


def test_a_project_keeps_data_cleaning_and_settings(walks):
    read = amoeboid.read_project(walks, last_frame=15)
    amoeboid.Project(imported=read.imported, revision=read.revision, settings={"motion": {"seed": 3}}).save(
        "p.amoeboid"
    )
    project = amoeboid.open_project("p.amoeboid")
    assert (project.imported.frame.max(), project.tracks.frame.max()) == (19, 15)
    result, direct = amoeboid.run("motion", project), amoeboid.run("motion", amoeboid.read(walks, last_frame=15))
    assert result.options.seed == 3
    pd.testing.assert_frame_equal(result.tables["msd"], direct.tables["msd"], check_exact=True)


def test_a_cut_or_newer_project_is_refused(walks, tmp_path):
    assert main(["export", str(walks), "--out=p.amoeboid"]) == 0
    (tmp_path / "cut.amoeboid").write_bytes((tmp_path / "p.amoeboid").read_bytes()[:-500])
    with zipfile.ZipFile("newer.amoeboid", "w") as archive:
        archive.writestr(MANIFEST, '{"format_version": 99}')
    for name, cause in (("cut", "damaged"), ("newer", "Upgrade")):
        with pytest.raises(amoeboid.InputError, match=cause):
            amoeboid.read(f"{name}.amoeboid")


def test_the_code_on_a_page_gives_that_page_s_numbers(walks, tmp_path):
    reading = {"options": {"frame_interval": "2min"}, "files": [walks.name]}
    record = Record(name="w", owner="", created=0, readings={"read": reading}, summary={"files": [walks.name]})
    record.versions = [Version(imported="read", cleaning={"every_nth": 2})]
    analysis = ANALYSES["second-order"]
    python, command, _ = reproduction(record, analysis, analysis.options(correction="hochberg"))
    tracks = amoeboid.read(walks, frame_interval="2min", every_nth=2)
    expected = csv_bytes(amoeboid.run("second-order", tracks, correction="hochberg").tables["tests"])
    exec(python, scope := {})
    assert main([*shlex.split(command)[1:], "--no-figures"]) == 0
    assert csv_bytes(scope["result"].tables["tests"]) == expected == (tmp_path / "second-order/tests.csv").read_bytes()


def test_no_command_writes_over_the_users_files(walks, tmp_path, capsys):
    original = walks.read_bytes()
    (own := tmp_path / "cells.csv").write_bytes(original)
    run = ["run", "motion", "--no-figures", "--out=."]
    for command in ([*run, "cells.csv"], ["export", "cells.csv", "--out=cells.csv"], ["report", own, "--out", own]):
        assert main(list(map(str, command))) == 2
        assert "holds the input" in capsys.readouterr().err and own.read_bytes() == original
    own.write_text("another experiment")
    assert main([*run, str(walks)]) == 2 and own.read_text() == "another experiment"
    own.unlink()
    assert main([*run, str(walks)]) == main([*run, str(walks)]) == 0


def test_sectors_that_the_data_lack_are_refused(walks):
    assert main(["run", "langevin", str(walks), "--sectors=2", "--out=out"]) == 2


def test_output_is_utf_8_whatever_the_locale(walks):
    environment = os.environ | {"PYTHONIOENCODING": "ascii", "PYTHONPATH": str(ROOT)}
    command = [sys.executable, "-m", "amoeboid", "inspect", str(walks), "--remove-drift=per-frame"]
    assert "µm" in subprocess.run(command, env=environment, capture_output=True, check=True).stdout.decode()


def test_overridden_calibration_and_lookalike_labels_are_pointed_out(walks, tmp_path):
    (tmp_path / "other.csv").write_bytes(csv_bytes(amoeboid.simulate("persistent", cells=6, seed=1).to_table()))
    (tmp_path / "design.csv").write_text("file,condition,frame_interval\nmy walks.csv,wt,10s\nother.csv,WT,\n")
    notes = " ".join(amoeboid.read(design="design.csv", frame_interval="5s").provenance.notes)
    assert "goes before the one given for all files in my walks.csv." in notes
    assert "wt, WT are kept apart" in notes


def test_a_measurement_is_found_however_it_is_spaced():
    table = amoeboid.simulate("persistent", cells=6, frames=20).to_table()
    tracks = amoeboid.read(table.assign(MEAN_INTENSITY=table["y"] % 1))
    found = amoeboid.run("covariance", tracks, measurements=["mean intensity"], fit_model=False)
    assert "MEAN_INTENSITY" in set(found.tables["covariance"]["first"])
