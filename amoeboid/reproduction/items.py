"""What the paper prints, and the comparison of one of its tables or figures with ours.

`printed.json` holds each number as text, so that its precision is known. Quantities have our names, and the
text's evident misprints of dots and indices are corrected.
"""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal
from functools import cache
from pathlib import Path
from typing import Literal

import numpy as np
import pandas as pd

from amoeboid.analysis import Array
from amoeboid.analysis.inference import adjust_p
from amoeboid.views.page import Section
from amoeboid.views.words import capitalised, number


@dataclass(frozen=True, kw_only=True, eq=False)
class Item:
    name: str  # in the paper: "Table 4"
    subject: str
    verdict: Literal["matched", "differs", "redrawn"]  # a figure with no printed numbers can only be redrawn
    findings: Sequence[str]
    agreement: str = ""  # the findings in brief
    why: str = ""
    sections: Sequence[Section] = ()


class Comparison:
    """A printed table with ours beside it. It is matched only if every entry that is checked agrees."""

    def __init__(self, paper: pd.DataFrame) -> None:
        self.paper, self.findings, self.matched = paper, list[str](), True
        self._agreement: list[str] = []
        self._columns: dict[str, object] = {"quantity": paper.index}

    def show(self, column: str, values: object) -> None:
        self._columns[column] = np.asarray(values)

    def numbers(self, column: str, ours: Array | pd.Series, by_factor: bool = False) -> None:
        """Agreement is to the printed digits. Of the rest, the gap is given as a difference or a factor."""
        texts, ours = self.paper[column].tolist(), np.asarray(ours, float)
        agree = np.array([rounds_to(text, value) for text, value in zip(texts, ours, strict=True)])
        self.show(f"{column}, paper", texts)
        self.show(
            f"{column}, ours", [number(value, max(3, _digits(text))) for text, value in zip(texts, ours, strict=True)]
        )
        paper, own = np.array([float(text.lstrip("<>")) for text in texts])[~agree], ours[~agree]
        gaps = np.maximum(own, 1e-300) / paper if by_factor else np.abs(own - paper)
        gaps = np.maximum(gaps, 1 / gaps) if by_factor else gaps
        rest = ""
        if len(gaps):
            median, worst = (number(gap, 3 if by_factor else 2) for gap in (np.median(gaps), gaps.max()))
            name = self.paper.index[~agree][gaps.argmax()]
            size = worst if len(gaps) == 1 else f"{median} (median) and at most {worst}, for {name}"
            rest = f"; {'one is' if len(gaps) == 1 else 'the rest are'} off by {'a factor of ' * by_factor}{size}"
        self._count(column, agree, f" to the printed digits{rest}")

    def verdicts(self, column: str, paper: Array | pd.Series, ours: Array | pd.Series) -> None:
        self.show(f"{column}, paper", paper)
        self.show(f"{column}, ours", ours)
        self._count(column, np.asarray(paper) == np.asarray(ours), " agree")

    def none_else(self, what: str, others: Sequence[str]) -> None:
        """The paper lists all its findings, so one that only we have is a difference."""
        self.matched &= not len(others)
        self.findings.append(f"{what}: {', '.join(others) or 'none'}.")

    def item(self, name: str, subject: str, why: str = "", sections: Sequence[Section] = ()) -> Item:
        beside = pd.DataFrame(self._columns).rename(columns=_heading)
        table = Section(key="comparison", title="The paper beside ours", table=beside)
        return Item(
            name=name,
            subject=subject,
            verdict="matched" if self.matched else "differs",
            findings=self.findings,
            agreement="; ".join(self._agreement),
            why="" if self.matched else why,
            sections=[table, *sections],
        )

    def _count(self, column: str, agree: Array, how: str) -> None:
        self.matched &= bool(agree.all())
        self._agreement.append(f"{column} {agree.sum()} of {len(agree)}")
        self.findings.append(f"{_heading(column)}: {agree.sum()} of {len(agree)}{how}.")


def _digits(text: str) -> int:
    return len(Decimal(text.lstrip("<>")).as_tuple().digits)


def _heading(column: str) -> str:
    """p and t are symbols, and stay small."""
    return column if len(column.partition(",")[0]) == 1 else capitalised(column)


def printed(name: str, *columns: str) -> pd.DataFrame:
    return pd.DataFrame.from_dict(printed_rows(name), orient="index", columns=list(columns))


@cache
def printed_rows(name: str) -> dict[str, list[str]]:
    return json.loads(Path(__file__).with_name("printed.json").read_text(encoding="utf-8"))[name]


def rounds_to(text: str, value: float) -> bool:
    if text[0] in "<>":
        return bool(value < float(text[1:]) if text[0] == "<" else value > float(text[1:]))
    return bool(abs(value - float(text)) <= 0.5 * 10.0 ** int(Decimal(text).as_tuple().exponent))


def holm(p: pd.Series, families: pd.Series) -> pd.Series:
    return p.groupby(families).transform(lambda own: adjust_p(own.to_numpy(), "holm"))


def rank_times_p(tests: pd.DataFrame) -> pd.Series:
    """The paper's adjusted p: Holm's, without the running maximum that keeps it in order."""
    return tests["p"] * tests.groupby("family")["p"].rank(ascending=False)
