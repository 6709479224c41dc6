"""The whole reproduction, as a summary for a terminal and as one offline page."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from textwrap import fill, indent

import pandas as pd

from amoeboid.analysis import Tracks
from amoeboid.analysis.models import keeping_fits
from amoeboid.html_report import Chapter, report_html
from amoeboid.reproduction import linear, non_gaussian, population
from amoeboid.reproduction.conclusions import CONFIRMED, PARTLY, UNCONFIRMED, Conclusion, conclusions
from amoeboid.reproduction.items import Item
from amoeboid.reproduction.runs import Runs
from amoeboid.views.conditions import Answer, Presentation
from amoeboid.views.page import Section
from amoeboid.views.words import LOW, listed

PARTS = (
    linear.moments,
    linear.covariance_figures,
    linear.couplings,
    population.long_memory,
    linear.artefacts,
    non_gaussian.third_order,
    population.single_quantities,
    population.pairs,
    non_gaussian.null_results,
    linear.linear_model,
    non_gaussian.shape_map,
    non_gaussian.counts,
    non_gaussian.fourth_order,
)
TITLE = "The T-cell paper, reproduced"
CONCLUSIONS_NOTE = (
    "Each is judged by our default, calibrated tests. One that denies an effect is confirmed if we find none either, "
    "and ten cells can miss a weak one."
)
PARTS_NOTE = (
    'A table is "matched" only if every entry agrees to the printed digits. A figure with no printed numbers is '
    '"redrawn": compare it with the paper by eye. Adjusted p in Tables 2 to 4 are rank × p, as in the paper.'
)
GROUPS = {"matched": "Matched to every printed digit", "differs": "Differ in some entries", "redrawn": "Redrawn"}
WIDTH = 100  # letters, in a terminal


@dataclass(frozen=True, eq=False)
class Reproduction:
    conclusions: Sequence[Conclusion]
    items: Sequence[Item]

    @property
    def headline(self) -> str:
        verdicts = Counter(conclusion.verdict for conclusion in self.conclusions)
        tally = [f"{verdicts[name]} {name}" for name in (CONFIRMED, PARTLY, UNCONFIRMED) if verdicts[name]]
        return f"Of the paper's {len(self.conclusions)} main conclusions, we find {listed(tally)}."

    def as_text(self) -> str:
        lines = [self.headline, ""]
        for claim, verdict, evidence in self.conclusions:
            lines += [f"  {claim}: {verdict}.", _indented(evidence, 6)]
        lines += ["", "Its tables and figures:", ""]
        for verdict, words in GROUPS.items():
            if names := [item.name for item in self.items if item.verdict == verdict]:
                lines += [f"  {words} ({len(names)}):", _indented("; ".join(names), 6)]
        return "\n".join(lines)

    def as_html(self) -> str:
        conclusions = pd.DataFrame(self.conclusions, columns=list(Conclusion._fields)).rename(columns=str.capitalize)
        rows = [(item.name, item.subject, item.verdict, item.agreement) for item in self.items]
        parts = pd.DataFrame(rows, columns=["Part", "Subject", "Verdict", "Entries that agree"])
        verdicts = Counter(item.verdict for item in self.items)
        details = (
            f"Of its tables and figures, {verdicts['matched']} parts are matched to every printed digit, "
            f"{verdicts['differs']} differ in some entries, and {verdicts['redrawn']} are redrawn.",
            "All numbers come from its ten T cells, with steps resolved in the published half-step frame.",
        )
        sections = (
            Section(key="conclusions", title="The conclusions", caption=CONCLUSIONS_NOTE, table=conclusions),
            Section(key="parts", title="The tables and figures", caption=PARTS_NOTE, table=parts),
        )
        chapters = [_chapter("Summary", LOW, self.headline, details, sections)]
        for item in self.items:
            said = [*item.findings, item.why]
            chapters.append(_chapter(item.name, item.subject, f"{item.verdict.capitalize()}.", said, item.sections))
        return report_html(TITLE, chapters)


@keeping_fits()
def reproduce(tracks: Tracks) -> Reproduction:
    """Compare each table and figure. Raises `UnsuitableData` unless `tracks` have the layout of the paper's cells."""
    runs = Runs(tracks)
    return Reproduction(conclusions(runs), [item for part in PARTS for item in part(runs)])


def _indented(text: str, spaces: int) -> str:
    return indent(fill(text, WIDTH - spaces), " " * spaces)


def _chapter(title: str, subject: str, headline: str, details: Sequence[str], sections: Sequence[Section]) -> Chapter:
    answer = Answer("", 0, headline, tuple(filter(None, details)), ())
    return Chapter(title, subject, Presentation((answer,), tuple(sections)))
