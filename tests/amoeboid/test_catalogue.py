"""Every declared analysis works through the API, storage, both renderers and the command line."""

import json
import subprocess
import sys
from dataclasses import fields

import pandas as pd
import pytest
from plotly.graph_objects import Figure

import amoeboid
from amoeboid.analysis.readers import ReadOptions
from amoeboid.catalogue import ANALYSES
from amoeboid.cli import main
from amoeboid.html_report import Chapter, report_html
from amoeboid.storage import read_result, write_result
from amoeboid.views.conditions import present
from amoeboid.views.drawing.printed import figure_bytes
from amoeboid.views.drawing.screen import plotly_figure
from amoeboid.views.spreadsheets import csv_bytes
from tests.browser.driver import CHECKOUT

SMALL = {"tcells": {"cells": 6, "frames": 80}}


@pytest.mark.parametrize("analysis", ANALYSES.values(), ids=ANALYSES)
def test_the_command_line_and_a_stored_result_give_the_numbers_of_the_api(analysis, tmp_path):
    project, files = None, []
    if analysis.needs_data:
        project = amoeboid.Project(imported=amoeboid.simulate(analysis.demo, **SMALL.get(analysis.demo, {})))
        project.save(tmp_path / "demo.amoeboid")
        files = [str(tmp_path / "demo.amoeboid")]
    result = amoeboid.run(analysis.name, project, alpha=0.1)
    assert main(["run", analysis.name, *files, "--alpha=0.1", "--no-figures", f"--out={tmp_path}"]) == 0
    assert json.loads((tmp_path / "run.json").read_text())["options"]["alpha"] == 0.1
    with (tmp_path / "result.zip").open("wb") as file:
        write_result(file, result)
    stored = read_result(tmp_path / "result.zip", result.options).judged(result.options)
    assert result.tables
    for name, table in result.tables.items():
        assert (tmp_path / f"{name}.csv").read_bytes() == csv_bytes(table)
        pd.testing.assert_frame_equal(stored.tables[name], table.reset_index(drop=True), check_dtype=False)

    page = present(analysis, stored)
    assert page.as_text() == result.page.as_text()
    assert len({section.key for section in page.sections}) == len(page.sections)
    figures = [section.figure for section in page.sections if section.figure]
    for figure in figures:
        Figure(plotly_figure(figure))  # Plotly's own validation
    for figure in figures[:1]:
        assert b"<text" in figure_bytes(figure, "svg")
    assert "How this is computed" in report_html("", [Chapter(analysis.title, "", page, analysis.method)])
    for sectors in ((0,), (1,), (2,)):
        narrow = analysis.options(sectors=sectors)
        assert present(analysis, stored.judged(narrow)).answers[0].headline


@pytest.mark.parametrize("analysis", ANALYSES.values(), ids=ANALYSES)
def test_each_analysis_is_a_documented_public_function(analysis):
    assert getattr(amoeboid, analysis.compute.__name__).__wrapped__ is analysis.compute
    assert getattr(amoeboid, analysis.options.__name__) is analysis.options
    assert analysis.compute.__doc__
    shared_flags = {spec.name for settings in (ReadOptions, amoeboid.Cleaning) for spec in fields(settings)}
    assert not analysis.needs_data or not shared_flags & {spec.name for spec in fields(analysis.options)}


def test_importing_the_library_loads_nothing_heavy():
    heavy = {"dash", "plotly", "matplotlib", "numba", "scipy.stats", "statsmodels"}
    script = f"import sys, amoeboid.cli; print(*{heavy} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", script], cwd=CHECKOUT, text=True).strip() == ""
