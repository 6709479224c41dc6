"""The page of `bounds`."""

from amoeboid.analysis.collective import PUBLISHED, BoundsOptions
from amoeboid.analysis.result import Findings
from amoeboid.views.collective.box import NO_PROOF, box_section, cases_section, solution_words
from amoeboid.views.headed import headed
from amoeboid.views.page import Page
from amoeboid.views.words import count, number


def present(findings: Findings, options: BoundsOptions) -> Page:
    row, box = findings.tables["solution"].iloc[0], findings.tables["bounds"]
    source = f"the published box for {row['box']}" if row["box"] in PUBLISHED else "the bounds typed in"
    details = [f"For {source}, with {count(row['n'], 'cell')}.", row["reason"]]
    if row["status"] == "ok":
        held = [f"{name} ({side})" for name, side in zip(box["quantity"], box["active"], strict=True) if side != "free"]
        entropy = f"The entropy is {number(row['entropy'], 4)} nats, {number(row['entropy_per_cell'], 4)} per cell."
        details = [f"{details[0]} Active bounds: {', '.join(held) or 'none'}. {entropy}", NO_PROOF]
    sections = [box_section([(0, "", box)], box, headed), cases_section(findings.tables["cases"], headed)]
    return Page(headline=solution_words(row) + ".", details=details, sections=sections)
