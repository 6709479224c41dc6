"""Section 5 and Appendices B to D: trends, third and fourth order, and the shape map."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from amoeboid.reproduction.items import Comparison, Item, printed, printed_rows, rank_times_p
from amoeboid.reproduction.linear import found_by_one
from amoeboid.reproduction.runs import Runs, redrawn


def null_results(runs: Runs) -> Iterator[Item]:
    """What the text reports as not significant."""
    trends, between = runs["stationarity"].tables["tests"], runs["variability"].tables
    tables = {
        "trends of second order": trends[trends["order"] == 2],
        "trends of third order": trends[trends["order"] == 3],
        "chirality of second order": runs["second-order"].tables["chirality"],
        "chirality of third order": runs["third-order"].tables["chirality"],
        "chirality of fourth order": runs["fourth-order"].tables["chirality"],
        "variability of chirality": between["chirality"],
        "temporal heterogeneity": between["temporal"],
        "correlations that outlive the model's": between["memory"],
    }
    table = Comparison(pd.DataFrame(index=list(tables)))
    table.show("tests", [len(own) for own in tables.values()])
    table.verdicts("findings", np.zeros(len(tables), int), np.array([t["significant"].sum() for t in tables.values()]))
    table.show("least adjusted p", [own["p_adjusted"].min() for own in tables.values()])
    yield table.item("Sections 2 to 6", "What is not significant", "Ours are the default, calibrated tests.")


def third_order(runs: Runs) -> Iterator[Item]:
    tests = runs["third-order"].tables["tests"].set_index("quantity")
    table = Comparison(printed("table 4", "sign", "adjusted p", "shape map's share"))
    listed = table.paper.index
    table.verdicts("sign", table.paper["sign"], np.where(tests["estimate"][listed] > 0, "+", "-"))
    table.numbers("adjusted p", rank_times_p(tests)[listed], by_factor=True)
    table.numbers("shape map's share", tests["shape_map"][listed])
    table.none_else("Findings on one side only", found_by_one(tests, listed))
    why = (
        'The paper calculates the shape map\'s share ("Est.") from its quadratic fit, and we simulate it. Its size '
        "rule is given in another work, and ours is inferred. We cannot explain a p that differs."
    )
    sections = runs.sections("third-order", "explained") if tests["significant"].any() else ()
    yield table.item("Table 4", "Third-order findings", why, sections)
    why = "The text does not say which functions Figure 6 shows."
    yield redrawn(
        "Figures 5 and 6", "Third-order covariance functions", None, runs.sections("third-order", "functions"), why
    )


def counts(runs: Runs) -> Iterator[Item]:
    third, fourth, paper = runs["third-order"].tables, runs["fourth-order"].tables, printed_rows("counts")
    purely_imaginary = third["chirality"][~third["chirality"]["has_real_part"]]
    ours = _sizes(pd.concat([third["tests"], purely_imaginary])) + _sizes(fourth["tests"]) + _sizes(fourth["chirality"])
    names = ("third order", "fourth order", "fourth order, imaginary")
    rows = {f"{name}, group {k + 1}": size for name in names for k, size in enumerate(paper[name])}
    table = Comparison(pd.DataFrame({"count": rows}))
    table.verdicts("count", table.paper["count"].astype(int), np.array(ours))
    table.findings.append(f"Ours are {', '.join(map(str, ours))}; the paper's {', '.join(rows.values())}.")
    why = "Ours are a full enumeration. 1594 may be a misprint of 1694; the rest is unexplained."
    yield table.item("Section 5 and Appendix D", "Numbers of independent quantities", why)


def _sizes(tests: pd.DataFrame) -> list[int]:
    return tests.groupby(tests["increments"].clip(lower=2)).size().tolist()


def shape_map(runs: Runs) -> Iterator[Item]:
    run, why = runs["third-order"], "Both are fitted to random draws of shapes, and ours are fresh draws."
    table, factors = Comparison(printed("table 7", "value")), run.tables["shape_factors"].set_index("variable")
    table.numbers("value", np.array([factors[part][name] for part, name in map(str.split, table.paper.index)]))
    yield table.item("Table 7", "Factors and offsets of the shape map", why)

    def key(variable: str, regressor: str) -> tuple[str, ...]:
        return (variable, *sorted(regressor.replace("*", "").split()))

    table, fit = Comparison(printed("table 8", "coefficient", "rms")), run.tables["shape_fit"]
    place = {key(*names): row for row, names in enumerate(zip(fit["variable"], fit["regressor"], strict=True))}
    fit = fit.iloc[[place[key(*name.split(": "))] for name in table.paper.index]]
    table.numbers("coefficient", fit["coefficient"])
    table.numbers("rms", fit["rms"])
    yield table.item(
        "Table 8", "The quadratic shape map", f"{why} A small regressor's coefficient is poorly determined."
    )
    yield redrawn(
        "Figures 7 and 8", "Simulated radii, and single cells", None, runs.sections("third-order", "deformations"), why
    )


def fourth_order(runs: Runs) -> Iterator[Item]:
    tests = runs["fourth-order"].tables["tests"].set_index("quantity")
    table = Comparison(printed("table 9, named", "t"))
    table.numbers("t", tests["t_paper"][table.paper.index])
    table.show("calibrated adjusted p", tests["p_adjusted"][table.paper.index])
    t = printed("table 9", "t")["t"].to_numpy(float)
    present = (np.abs(t[:, None] - tests["t_paper"].to_numpy()) <= 0.01).any(axis=1)
    table.matched &= bool(present.all())
    table.findings.append(
        f"Those are the rows that we could name with certainty. Of the table's {len(t)} largest t, "
        f"{present.sum()} are within 0.01 of one of ours."
    )
    why = "Which member of a sum rule the paper drops, and the timing of some factors, are not stated."
    yield table.item("Table 9", "Fourth-order quantities", why)
    why = "Ours use the fitted model's rates and fewer trials, and the stand-ins are inferred from the captions."
    yield redrawn("Figures 9 to 22", "True against nominal p", None, runs.sections("fourth-order", "calibration"), why)
