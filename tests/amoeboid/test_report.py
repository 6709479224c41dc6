import html
import re

import pandas as pd

import amoeboid
from amoeboid import chapters
from amoeboid.catalogue import ANALYSES
from amoeboid.cli import main
from amoeboid.components.widgets.sections import section_view
from amoeboid.views.methods_text import methods_paragraph
from calibration.experiments import screen


def test_the_report_is_offline_and_its_methods_state_what_was_used(tmp_path):
    table, report = tmp_path / "cells.csv", tmp_path / "report.html"
    assert main(["simulate", "persistent", "--cells=15", "--frames=16", f"--out={table}"]) == 0
    settings = ["--frame-interval=2min", "--min-points=5", "--alpha=0.01", "--correction=hochberg", "--seed=4"]
    assert main(["report", str(table), *settings, f"--out={report}"]) == 0
    body = report.read_text("utf-8").partition("<body>")[2]
    methods = html.unescape(re.search("<h2>Methods</h2><p>(.*?)</p>", body)[1])
    for stated in ("120 s", " 5)", "p ≤ 0.01 after Hochberg's", "seed 4", "persistent random walk", "Agliari"):
        assert stated in methods
    assert "polarity axis" not in methods
    assert re.findall(r"<h2 id=.(\w+)", body)[0] == "overview" and '<a href="#langevin">Persistence time' in body
    assert "Langevin model" in body.partition("Not run")[0] and "Modes" in body.partition("Not run")[2]
    assert not re.search(r'(src|href)="(?!#)', body)


def test_the_methods_state_the_pixel_size():
    table = amoeboid.simulate("persistent", cells=5, frames=9).to_table()[["cell", "frame", "x", "y"]]
    assert "scaled by 0.227 µm per pixel." in methods_paragraph(amoeboid.read(table, pixel_size=0.227), {}, {})


def test_a_result_in_python_says_a_large_loss_of_rows_first():
    table = amoeboid.simulate("persistent", cells=5, frames=20).to_table()
    table.loc[table["frame"] >= 10, "x"] = float("nan")
    result = amoeboid.run("motion", tracks := amoeboid.read(table))
    assert "50%" in tracks.provenance.loss and repr(result).startswith(tracks.provenance.loss)
    assert result._repr_html_().index("50%") < result._repr_html_().index("Cells")


def test_tables_say_yes_and_no_as_the_dashboard_does():
    shown = amoeboid.run("direction", amoeboid.simulate("chemotaxis"))._repr_html_()
    assert "<td>yes</td>" in shown and "<td>True</td>" not in shown and "<td>False</td>" not in shown


def test_a_screen_has_all_conditions_in_the_overview_and_the_hit_in_depth(monkeypatch):
    few = {name: ANALYSES[name] for name in ("motion", "compare", "relation")}
    monkeypatch.setattr(chapters, "ANALYSES", few)
    tracks = screen(0, cells=6, conditions=17, hit=0.2, frames=12)
    project = amoeboid.Project(imported=tracks, settings={"compare": {"control": "control"}})
    results, _, scopes, _ = chapters.report_contents(project, {}, lambda *_: None)
    covered = {analysis.name: list(result.by_condition) for analysis, result in results.items()}
    assert covered["motion"] == tracks.conditions and len(covered["relation"]) == 3
    assert {"control", "drug 7"} < set(covered["relation"]) and list(scopes) == [few["relation"]]
    assert "Of the 17 conditions" in scopes[few["relation"]] and "drug 7" in scopes[few["relation"]]
    alone = amoeboid.run("relation", tracks.split("condition")["drug 7"])
    for name, table in results[few["relation"]].by_condition["drug 7"].tables.items():
        pd.testing.assert_frame_equal(table, alone.tables[name])

    def colours(name):
        page = project.appearance.present(few[name], results[few[name]])
        return {answer.condition: answer.colour for answer in page.answers if answer.drawn}

    assert colours("motion") == colours("relation")
    picked = chapters.report_contents(project, {"drawn_conditions": "2,5"}, lambda *_: None)
    assert list(picked.results[few["relation"]].by_condition) == ["drug 1", "drug 4"]


def test_only_the_dashboard_invites_a_click():
    result = amoeboid.run("motion", amoeboid.simulate("persistent", cells=5, frames=9))
    assert "click" not in result._repr_html_().lower()
    captions = [section_view(own, ())["parts"][f"caption-{own.key}"] for own in result.page.sections]
    assert any("Click" in caption for caption in captions) and not all("Click" in caption for caption in captions)
