"""Section 6: variability between cells, of single quantities and of pairs."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from amoeboid.analysis.inference import adjust_p
from amoeboid.analysis.variability import PAIR_FAMILIES, SECOND_ORDER
from amoeboid.reproduction.items import Comparison, Item, holm, printed, printed_rows
from amoeboid.reproduction.runs import Runs

ALPHA = 0.05
TRIALS = 5e6
SIMULATED = "The paper calculates each cell's chance variance, and we simulate it, from a model that differs slightly."
DAGGERS = "Our daggers are the calibrated p, which is stricter: the paper treats Eq. 14 as free of noise."
REFERENCES = "The references of size, of L(x,x) and of <x v> are not stated in the paper, and ours are inferred."


def long_memory(runs: Runs) -> Iterator[Item]:
    table, tests = Comparison(printed("text", "p")), runs["variability"].tables["memory"].set_index("quantity")
    table.numbers("p", tests["p_paper"][["s22"]], by_factor=True)
    table.show("calibrated p", tests["p"][["s22"]])
    yield table.item("Section 3, Eq. 14", "Correlations that outlive the model's", SIMULATED)


def single_quantities(runs: Runs) -> Iterator[Item]:
    tests = runs["variability"].tables["variability"].set_index("quantity")
    table = Comparison(printed("table 5", "ratio", "p"))
    ours = tests.loc[table.paper.index]
    table.numbers("ratio", ours["ratio"])
    table.numbers("p", ours["p_paper"], by_factor=True)
    table.show("calibrated adjusted p", ours["p_adjusted"])
    why = f"{SIMULATED} Size has no stated model."
    yield table.item("Table 5", "Variability of means", why, runs.sections("variability", "cells"))

    tests = tests[tests["kind"] == SECOND_ORDER]
    adjusted = holm(tests["p_paper"], tests["family"])
    table = Comparison(printed("table 6", "ratio", "adjusted p", "mark"))
    listed = table.paper.index
    table.numbers("ratio", tests["ratio"][listed])
    table.numbers("adjusted p", adjusted[listed], by_factor=True)
    table.verdicts("significance by χ²", np.ones(len(listed), bool), adjusted[listed] <= ALPHA)
    table.none_else("Significant by χ² but not printed", adjusted.index[adjusted <= ALPHA].difference(listed).tolist())
    daggers = adjust_p(tests["p"].to_numpy(), "holm")[tests.index.get_indexer(listed)] <= ALPHA
    table.verdicts("daggers", table.paper["mark"] == "†", daggers)
    why = f"{SIMULATED} {REFERENCES} {DAGGERS} The largest gap in p is unexplained."
    yield table.item("Table 6", "Variability of second-order quantities", why)


def pairs(runs: Runs) -> Iterator[Item]:
    tests = runs["variability"].tables["pairs"]
    tests = tests.assign(star=holm(tests["p_paper"], tests["family"]) <= ALPHA, dagger=tests["p_adjusted"] <= ALPHA)
    either_way = pd.concat([tests.set_index("quantity"), tests.set_index(tests["second"] + " with " + tests["first"])])
    why = f"{SIMULATED} {REFERENCES} {DAGGERS}"

    def compare(table: Comparison) -> None:
        ours = either_way.loc[table.paper.index]
        table.numbers("ratio", ours["ratio"])
        _null_results(table, ours["p_paper"].to_numpy() * TRIALS)
        if "scaled covariance" in table.paper:
            table.numbers("scaled covariance", ours["scaled_covariance"])
        if (marks := table.paper["marks"]).any():
            table.verdicts("stars", marks.str.contains("*", regex=False), ours["star"])
            table.verdicts("daggers", marks.str.contains("†"), ours["dagger"])

    for number in range(10, 15):
        table = Comparison(printed(f"table {number}", "ratio", "null results", "scaled covariance", "marks"))
        compare(table)
        if number == 10:
            yield table.item("Table 10", "Pairs of means", f"{SIMULATED} The reference between two means is inferred.")
        else:
            yield table.item(f"Table {number}", "Means paired with second-order quantities", why)

    table = Comparison(pd.concat(printed(f"table {n}", "ratio", "null results", "marks") for n in (15, 16, 17)))
    compare(table)
    rows = int(printed_rows("counts")["tables 15 to 17"][0])
    starred = int((tests["star"] & (tests["family"] == PAIR_FAMILIES[0])).sum())
    table.matched &= starred == rows
    table.findings.append(f"Those are the rows that we could name. In all, {rows} are printed and we find {starred}.")
    yield table.item("Tables 15 to 17", "Pairs of second-order quantities", why)


def _null_results(table: Comparison, expected: np.ndarray) -> None:
    """Printed counts are random, so they agree if they are within three standard deviations."""
    texts = table.paper["null results"]
    paper = texts.str.lstrip(">").to_numpy(float)
    agree = np.where(texts.str.startswith(">"), expected > paper, np.abs(expected - paper) <= 3 * np.sqrt(expected + 1))
    large = (paper >= 100) & ~texts.str.startswith(">").to_numpy(bool)
    close = np.abs(np.log(expected[large] / paper[large])) <= np.log(2)
    table.show("null results, paper", texts)
    table.show("null results, ours", expected.round().astype(int))
    table.matched &= bool(agree.all())
    rest = f"; of the {large.sum()} counts of 100 or more, {close.sum()} within a factor of 2" if large.any() else ""
    table.findings.append(f"Null results: {agree.sum()} of {len(agree)} within counting noise{rest}.")
