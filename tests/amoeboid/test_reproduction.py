import re

import numpy as np
import pandas as pd
import pytest

from amoeboid.analysis.couplings.fourth_order import stand_ins, twins
from amoeboid.analysis.simulate.tcells import TCellSimulation, simulate_tcells
from amoeboid.cli import main
from amoeboid.reproduction import linear, population, runs
from amoeboid.reproduction.conclusions import CONFIRMED, Conclusion, conclusions
from amoeboid.reproduction.items import Comparison, holm, printed, rounds_to
from amoeboid.reproduction.page import Reproduction

QUICK = {
    "langevin": {"single_cells": 0},
    "tsne": {"maps": 1, "max_points": 100},
    "artefacts": {"simulations": 79},
    "variability": {"simulations": 200},
}


@pytest.fixture(scope="module")
def paper(tcells):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(
            runs, "SETTINGS", {"langevin": {"single_cells": 0}, "tsne": QUICK["tsne"]}
        )  # the default number of simulations
        yield runs.Runs(tcells)


@pytest.mark.parametrize(
    ("text", "value", "agrees"),
    [
        ("0.020", 0.0204, True),
        ("0.020", 0.0206, False),
        ("1.4e-4", 1.46e-4, False),
        ("<1e-8", 2e-8, False),
        ("0.8", np.nan, False),
    ],
)
def test_agreement_is_to_the_printed_digits(text, value, agrees):
    assert rounds_to(text, value) is agrees


def test_one_wrong_entry_makes_a_table_differ():
    table = Comparison(pd.DataFrame({"mean": ["0.16", "0.28"]}))
    table.numbers("mean", np.array([0.162, 0.31]))
    item = table.item("Table 1", "Means", "A reason.")
    assert (item.verdict, item.why) == ("differs", "A reason.")
    assert item.findings == ["Mean: 1 of 2 to the printed digits; one is off by 0.03."]
    assert "off by 0.03" in Reproduction([Conclusion("A claim", CONFIRMED, "")], [item]).as_html()


def test_other_data_are_refused(tmp_path, capsys):
    simulate_tcells().to_table().to_csv(tmp_path / "cells.csv", index=False)
    assert main(["reproduce", str(tmp_path / "cells.csv"), "--out", str(tmp_path / "page.html")]) == 2
    assert "not the paper's cells" in capsys.readouterr().err
    assert not (tmp_path / "page.html").exists()


def test_the_command_covers_every_table_and_figure_and_can_disagree(tmp_path, capsys, monkeypatch):
    """On Gaussian cells that are all alike, and as long as the paper's."""
    monkeypatch.setattr(runs, "SETTINGS", QUICK)
    for module, constant, small in (
        (twins, "TWIN_CELLS", 4),
        (stand_ins, "POOL", 100),
        (stand_ins, "CELL_VALUES", 1000),
    ):
        monkeypatch.setattr(module, constant, small)
    cells = simulate_tcells(TCellSimulation(cells=10, frames=216, variability=0))
    cells = cells.take_rows(cells.frame < np.array(runs.LENGTHS)[cells.cell_index])
    cells.to_table().to_csv(tmp_path / "cells.csv", index=False)
    assert main(["reproduce", str(tmp_path / "cells.csv"), "--out", str(tmp_path / "page.html")]) == 0
    said, page = capsys.readouterr().out, (tmp_path / "page.html").read_text("utf-8")
    assert said.startswith("Of the paper's 8 main conclusions")
    assert "non-Gaussian effects: not confirmed" in said and "from each other: not confirmed" in said
    assert "No oscillation of shape is found: confirmed" in said
    covered = {"Table": set(), "Figure": set()}
    for chapter in page.split("<h2 id=")[1:]:
        if found := re.match(r"[^>]*>(Table|Figure)s? (\d+)(?: \w+ (\d+))?<", chapter):
            kind, first, last = found.groups()
            assert ("<table" if kind == "Table" else 'class="figure"') in chapter
            covered[kind] |= set(range(int(first), int(last or first) + 1))
    assert covered == {"Table": set(range(1, 18)), "Figure": set(range(1, 23))}


def test_the_papers_conclusions(paper):
    verdicts = {claim: verdict for claim, verdict, _ in conclusions(paper)}
    assert [claim for claim, verdict in verdicts.items() if verdict != CONFIRMED] == [
        "Shape modes have different correlation times",
        "No change within a cell over time is found",
    ]
    assert "not confirmed" not in verdicts.values()


def test_tables_1_to_3(paper):
    (moments,) = linear.moments(paper)
    assert moments.findings[0] == "Mean: 17 of 17 to the printed digits."
    assert [item.verdict for item in linear.couplings(paper)] == ["matched"] * 3


def test_tables_5_and_6(paper):
    tests = paper["variability"].tables["variability"].set_index("quantity")
    means, others = printed("table 5", "ratio", "p"), printed("table 6", "ratio", "p", "mark")
    assert tests["ratio"][means.index].tolist() == pytest.approx(means["ratio"].astype(float).tolist(), rel=0.12)
    # The references of these kinds are stated by the paper; the others' are inferred.
    stated = others[others.index.str.match(r"D|L\(d|<(d|th|v)")]
    assert (tests["ratio"][stated.index] - stated["ratio"].astype(float)).abs().max() < 0.05
    found = tests.index[(holm(tests["p_paper"], tests["family"]) <= 0.05) & (tests["family"] != "means")]
    assert len(found.intersection(others.index)) >= 44 and len(found.difference(others.index)) <= 1


def test_tables_11_to_14(paper):
    tests = paper["variability"].tables["pairs"]
    table = pd.concat(printed(f"table {n}", "ratio", "count", "covariance", "marks") for n in range(11, 15))
    ours = tests.set_index(tests["first"] + " with " + tests["second"]).loc[table.index]
    assert ((ours["ratio"] - table["ratio"].astype(float)).abs() <= 0.02).sum() >= 140
    assert ((ours["scaled_covariance"] - table["covariance"].astype(float)).abs() <= 0.05).sum() >= 140
    assert len(list(population.pairs(paper))) == 6
