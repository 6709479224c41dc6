"""Sections 2 to 4 and Appendix A: moments, the linear model, and the artefacts of t-SNE and wavelets."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd

from amoeboid.analysis.kinematics import ModeOptions, sectors_of
from amoeboid.analysis.models.linear import match_moments
from amoeboid.analysis.simulate import APPENDIX_A
from amoeboid.reproduction.items import Comparison, Item, printed, printed_rows, rank_times_p
from amoeboid.reproduction.runs import Runs, redrawn
from amoeboid.views.words import number


def moments(runs: Runs) -> Iterator[Item]:
    table = Comparison(printed("table 1", "mean", "half-width"))
    ours = runs["modes"].tables["summary"].set_index("quantity").loc[table.paper.index]
    table.numbers("mean", ours["estimate"])
    table.numbers("half-width", (ours["high"] - ours["low"]) / 2)
    why = "The radius's printed 0.8 may be its standard deviation between cells rather than the half-width."
    yield table.item("Table 1", "Means and variances", why)


def couplings(runs: Runs) -> Iterator[Item]:
    tests = runs["second-order"].tables["tests"].set_index("quantity")
    for m, name in enumerate(("Section 3", "Table 2", "Table 3")):
        table = Comparison(printed(name.lower(), "sign", "adjusted p"))
        listed = table.paper.index
        table.verdicts("sign", table.paper["sign"], np.where(tests["estimate"][listed] > 0, "+", "-"))
        table.numbers("adjusted p", rank_times_p(tests)[listed], by_factor=True)
        table.none_else("Findings on one side only", found_by_one(tests[tests["m"] == m], listed))
        yield table.item(name, f"Second-order findings, m = {m}")


def found_by_one(tests: pd.DataFrame, listed: pd.Index) -> list[str]:
    return tests.index[tests["significant"]].symmetric_difference(listed).tolist()


def covariance_figures(runs: Runs) -> Iterator[Item]:
    for m in range(3):
        page = runs.page("covariance", sectors=(m,))
        sections = [replace(s, folded=False, table=None) for s in page.sections if not s.key.startswith("imaginary")]
        why = "Our curve is the likelihood fit with measurement noise; the paper's is the model of Appendix A."
        yield redrawn(f"Figure {m + 1}", f"Covariance functions, m = {m}", page, sections, why)


def artefacts(runs: Runs) -> Iterator[Item]:
    page, sections = runs.page("tsne"), runs.sections("tsne", "densities", "maps", "tests")
    why = "t-SNE maps depend on the seed. The paper judges them by eye; we add a test."
    yield redrawn("Figure 4", "t-SNE of data and of the linear model", page, sections, why)
    page = runs.page("artefacts")
    why = "The paper argues this without a figure."
    yield redrawn("Section 4", "Spectra and the wavelet oscillation", page, page.sections, why)


def linear_model(runs: Runs) -> Iterator[Item]:
    sectors = sectors_of(runs.tracks, ModeOptions(half_step="published"))
    models = [match_moments(sector).process for sector in sectors.values()]
    rows = {f"{m}, rate {k + 1}": rate for m, own in printed_rows("appendix A").items() for k, rate in enumerate(own)}
    table = Comparison(pd.DataFrame({"decay rate per frame": rows}))
    table.numbers("decay rate per frame", np.concatenate([m.rates.real for m in models]), by_factor=True)
    gaps = []
    for ours, paper in zip(models, APPENDIX_A.values(), strict=True):
        scale = np.sqrt(paper.D.diagonal())
        gaps.append(np.abs((ours.D - paper.D) / np.outer(scale, scale)).max())
    table.findings.append(f"Diffusivities differ by at most {number(max(gaps), 2)} of their scale.")
    why = "The paper does not give every detail of its discrete-time estimator, whose bias corrections we inferred."
    yield table.item("Appendix A", "The fitted linear model", why)
