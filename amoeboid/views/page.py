"""A page: all that a front end knows of a result, and the declaration that ties an analysis to its page."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import pandas as pd

from amoeboid.analysis.options import Options
from amoeboid.analysis.result import Findings, Result
from amoeboid.location import ROOT
from amoeboid.views.drawing.figure import Figure


@dataclass(frozen=True, kw_only=True, eq=False)
class Section:
    """A figure, a table, or both. All text is plain text."""

    key: str  # unique on its page, and the figure's file name
    title: str
    caption: str = ""
    figure: Figure | None = None
    table: pd.DataFrame | None = None  # folded under the figure, or shown at once if there is none
    folded: bool = False  # drawn only when the reader opens it


@dataclass(frozen=True, kw_only=True, eq=False)
class Page:
    headline: str  # the answer, in one sentence that a biologist can read
    details: Sequence[str] = ()  # a few more, with units, intervals and sample sizes
    sections: Sequence[Section] = ()


@dataclass(frozen=True, kw_only=True)
class Analysis:
    """Declaring one of these in `catalogue` puts it in the dashboard, the command line, the report and `run`."""

    name: str  # on the command line and in the address
    title: str  # in the navigation
    question: str  # what it answers
    options: type[Options]
    compute: Callable[..., Result]  # (tracks, options), or (options) alone without `needs_data`
    present: Callable[[Findings, Any], Page]  # one condition's findings and the options; quick, and computes nothing
    demo: str = "tcells"  # offered when the data cannot feed it
    needs_data: bool = True

    @cached_property
    def method(self) -> str:
        """Markdown with $TeX$: the analysis's own section of the manual."""
        manual = "".join(page.read_text(encoding="utf-8") for page in (ROOT / "docs" / "methods").glob("*.md"))
        return manual.split(f"## How `{self.name}` is computed\n")[1].split("\n#")[0]
