"""Names that look like markup, formulas or TeX stay text wherever they go."""

import io
from dataclasses import replace
from xml.etree import ElementTree

import openpyxl
import pandas as pd
import pytest

import amoeboid
from amoeboid.html_report import Chapter, report_html
from amoeboid.views.drawing.printed import figure_bytes
from amoeboid.views.spreadsheets import csv_bytes, xlsx_bytes

NAMES = ["<script>alert(1)</script>", "=1+1", "$x$", "{=A1}", "-EGF"]


@pytest.fixture(scope="module")
def tracks():
    simulated = amoeboid.simulate("persistent", cells=4 * len(NAMES), frames=12)
    return replace(simulated, cells=simulated.cells.assign(condition=NAMES * 4))


def test_in_a_workbook():
    sheet = openpyxl.load_workbook(io.BytesIO(xlsx_bytes(pd.DataFrame({"=2": NAMES})))).active
    assert [(cell.value, cell.data_type) for (cell,) in sheet.rows] == [(name, "s") for name in ["=2", *NAMES]]


def test_in_a_csv_which_reads_back_to_the_same_names(tracks, tmp_path):
    (tmp_path / "tidy.csv").write_bytes(csv_bytes(tracks.to_table()))
    assert {"'=1+1", "'-EGF", "$x$"} <= set(pd.read_csv(tmp_path / "tidy.csv")["condition"])
    assert amoeboid.read(tmp_path / "tidy.csv").conditions == NAMES


def test_in_a_report_a_notebook_and_a_figure_file(tracks):
    result = amoeboid.run("motion", tracks)
    for html in (report_html(NAMES[0], [Chapter("Motion", "", result.page)]), result._repr_html_()):
        assert NAMES[0] not in html
        assert "&lt;script&gt;alert(1)" in html
    svg = ElementTree.fromstring(figure_bytes(result.page.sections[0].figure, "svg"))
    texts = [element.text for element in svg.iter("{http://www.w3.org/2000/svg}text")]
    assert all(any(name in text for text in texts) for name in NAMES)
