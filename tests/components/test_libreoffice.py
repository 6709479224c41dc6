"""LibreOffice opens what the dashboard exports, and finds in it what was meant."""

import codecs
import shutil
import subprocess
from dataclasses import replace
from unittest import mock
from xml.etree import ElementTree

import openpyxl
import pandas as pd
import pytest

import amoeboid
from amoeboid.catalogue import ANALYSES
from amoeboid.cli import main
from amoeboid.project import Project
from amoeboid.views.spreadsheets import csv_bytes
from amoeboid.workspace.child import run
from amoeboid.workspace.tasks import analysis_spec
from tests.components.site import Site

SOFFICE = shutil.which("soffice")
NAMES = ["10 µM", "=1+1", 'Δarp, "b"', "<b>$x$"]


@pytest.fixture(scope="module")
def exported(tmp_path_factory):
    """A folder of downloads, and the tracks that they are of."""
    folder, simulated = tmp_path_factory.mktemp("exported"), amoeboid.simulate("persistent", cells=16, frames=12)
    site = Site(folder / "home")
    client, user = site.user("ada")
    tracks = replace(simulated, cells=simulated.cells.assign(condition=NAMES * 4))
    with mock.patch("amoeboid.workspace.home.demo_project", return_value=Project(imported=tracks)):
        dataset, motion = site.workspace.demo("chemotaxis", user), ANALYSES["motion"]
    run(site.workspace.submit(dataset, analysis_spec(dataset.record, motion, motion.options()), user))
    for name in ("tracks.csv", "tracks.xlsx", "motion/msd.svg"):
        (folder / name.rpartition("/")[2]).write_bytes(client.get(f"/download/{dataset.id}/{name}").data)
    return folder, dataset.tracks()


def convert(path, kind):
    """Open the file, and save it as another kind."""
    if SOFFICE is None:
        pytest.skip("LibreOffice (soffice) is not on PATH")
    out, profile = path.parent / f"from-{path.suffix[1:]}", (path.parent / "profile").as_uri()
    answers = ["--infilter=CSV:44,34,76"] * (path.suffix == ".csv")  # to its dialog: commas, quotation marks, UTF-8
    command = [SOFFICE, f"-env:UserInstallation={profile}", "--headless", *answers, "--convert-to", kind]
    subprocess.run([*command, "--outdir", out, path], check=True, timeout=240)
    return out / f"{path.stem}.{kind}"


def test_a_downloaded_csv_is_marked_as_utf_8_for_excel_and_reads_back(exported):
    folder, tracks = exported
    assert (folder / "tracks.csv").read_bytes() == codecs.BOM_UTF8 + csv_bytes(tracks.to_table())
    assert amoeboid.read(folder / "tracks.csv").conditions == tracks.conditions
    assert main(["export", str(folder / "tracks.csv"), f"--out={folder / 'for-scripts.csv'}"]) == 0
    assert not (folder / "for-scripts.csv").read_bytes().startswith(codecs.BOM_UTF8)


@pytest.mark.parametrize("kind", ["csv", "xlsx"])
def test_numbers_are_numbers_and_names_are_text(exported, kind):
    folder, tracks = exported
    header, *rows = openpyxl.load_workbook(convert(folder / f"tracks.{kind}", "xlsx")).active.rows
    assert "f" not in {cell.data_type for row in rows for cell in row}
    seen = pd.DataFrame([[cell.value for cell in row] for row in rows], columns=[cell.value for cell in header])
    table = tracks.to_table()
    assert list(seen) == list(table)
    pd.testing.assert_frame_equal(seen[["frame", "x", "y"]], table[["frame", "x", "y"]], check_dtype=False, rtol=1e-13)
    assert seen["condition"].str.removeprefix("'" if kind == "csv" else "").tolist() == table["condition"].tolist()


def test_a_figure_keeps_its_size_and_its_labels_as_text(exported):
    drawing = ElementTree.parse(convert(exported[0] / "msd.svg", "svg")).getroot()  # drawn anew from what it understood
    assert float(drawing.get("width").removesuffix("mm")) == pytest.approx(183, abs=0.5)
    assert {*NAMES, "MSD (µm²)", "Lag (min)"} <= {text.strip() for text in drawing.itertext()}
    assert len({path.get("stroke") for path in drawing.iterfind(".//{*}path")} - {None, "none"}) > len(NAMES)
