"""A page: all that a front end knows of a result, and the declaration that ties an analysis to its page."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from inspect import signature
from typing import Any, NamedTuple

import pandas as pd

from amoeboid.analysis import Options, Tracks, UnsuitableData
from amoeboid.analysis.groups import with_grouping
from amoeboid.analysis.result import Findings, Result
from amoeboid.analysis.states import with_states
from amoeboid.location import ROOT
from amoeboid.views.drawing import Figure

Summary = Mapping[str, Any]  # of a dataset, as `summarise` gives it


@dataclass(frozen=True, kw_only=True, eq=False)
class Section:
    """A figure, a table, or both. All text is plain text."""

    key: str  # unique on its page, and the figure's file name
    title: str
    caption: str = ""
    figure: Figure | None = None
    table: pd.DataFrame | None = None  # folded under the figure, or shown at once if there is none
    folded: bool = False  # drawn only when the reader opens it
    cleaning: Mapping[str, Any] | None = None  # settings that answer what it shows, offered as a link


class Glance(NamedTuple):
    """A small table of text that is part of the answer. A line break in a cell starts its small print."""

    headings: Sequence[str]
    rows: Sequence[Sequence[str]]
    pages: Sequence[str]  # the analysis that each row leads to
    column_pages: Sequence[str]  # and each column, if any


@dataclass(frozen=True, kw_only=True, eq=False)
class Page:
    headline: str  # the answer, in one sentence that a biologist can read
    details: Sequence[str] = ()  # a few more, with units, intervals and sample sizes
    sections: Sequence[Section] = ()
    glance: Glance | None = None  # only of an analysis that takes all conditions at once


@dataclass(frozen=True)
class Analysis:
    """Declaring one of these in `catalogue` puts it in the dashboard, the command line, the report and `run`."""

    compute: Callable[..., Result]  # (tracks, options), or (options) alone
    present: Callable[[Findings, Any], Page]  # one condition's findings and the options; quick, and computes nothing
    title: str  # of its page and its tab
    question: str  # what it answers
    demo: str = "tcells"  # offered when the data cannot feed it
    fed_by: Callable[[Summary], bool] = lambda summary: True  # false only where it is sure to refuse: it is then dimmed

    def run(self, tracks: Tracks, options: Options) -> Result:
        """`compute`, once any states and groups that the options ask for have been found."""
        if options.group_by and not options.splits_groups:
            raise UnsuitableData("This analysis does not run per group. Leave out Group by (group_by).")
        return self.compute(with_grouping(with_states(tracks, options), options.group_by), options)

    @property
    def name(self) -> str:
        """On the command line and in the address."""
        return self.compute.__name__.replace("_", "-")

    @cached_property
    def options(self) -> type[Options]:
        return signature(self.compute).parameters["options"].annotation

    @cached_property
    def needs_data(self) -> bool:
        return "tracks" in signature(self.compute).parameters

    @cached_property
    def method(self) -> str:
        """Markdown with $TeX$: the analysis's own section of the manual, less its links to other pages of that."""
        manual = "".join(page.read_text(encoding="utf-8") for page in (ROOT / "docs" / "methods").glob("*.md"))
        section = manual.split(f"## How `{self.name}` is computed\n")[1].split("\n#")[0]
        return re.sub(r"\[([^][]+)\]\([\w./-]*(?:\.md|#)[\w#-]*\)", r"\1", section)
