"""Pages as HTML that needs no network: the report, and a result's display in a notebook."""

import base64
import gzip
import html
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

import jinja2
import orjson
import pandas as pd
from markupsafe import Markup

from amoeboid.analysis import report_progress, stage
from amoeboid.catalogue import OVERVIEW
from amoeboid.chapters import Stored, report_contents
from amoeboid.location import PACKAGE
from amoeboid.project import Project
from amoeboid.views.conditions import Presentation
from amoeboid.views.drawing import Figure
from amoeboid.views.drawing.screen import CONFIG, plotly_figure
from amoeboid.views.methods_text import methods_paragraph
from amoeboid.views.words import listed, number

MOST_TABLE_ROWS = 200
COMPUTING = 0.9  # its share of the progress bar


@dataclass(frozen=True, eq=False)
class Chapter:
    title: str
    question: str
    page: Presentation
    method: str = ""
    name: str = ""  # of its analysis, for links to it


def project_report(
    project: Project,
    title: str,
    shared: Mapping[str, Any] | None = None,
    stored: Stored = lambda analysis, options: None,
) -> str:
    """Every analysis that the data allow, with the project's options and then the `shared` ones.

    `stored` may supply a result that has already been computed.
    """
    with stage(0, COMPUTING):
        results, omitted, scopes, pages = report_contents(project, shared or {}, stored)
    report_progress(COMPUTING, "Drawing the figures")
    tracks, chapters = project.tracks, []
    for analysis in results:
        about = f"{analysis.question} {scopes.get(analysis, '')}".strip()
        chapters.append(Chapter(analysis.title, about, pages[analysis], analysis.method, analysis.name))
    results.pop(OVERVIEW, None)
    methods = methods_paragraph(tracks, project.revision.cleaning, results)
    if scopes:
        methods += f" Only the conditions named in their chapters went into {listed([own.title for own in scopes])}."
    loss = tracks.provenance.loss
    notes = [note for note in tracks.provenance.notes if note != loss]
    reasons = {analysis.title: reason for analysis, reason in omitted.items()}
    return report_html(title, chapters, loss=loss, methods=methods, notes=notes, omitted=reasons)


def report_html(
    title: str,
    chapters: Sequence[Chapter],
    *,
    loss: str = "",
    methods: str = "",
    notes: Sequence[str] = (),
    omitted: Mapping[str, str] | None = None,
) -> str:
    content = {"title": title, "chapters": chapters, "methods": methods, "notes": notes, "omitted": omitted}
    return _render("report.html", **content, loss=loss, plotly=_packed_plotly(), config=CONFIG, draw=_interactive)


@cache
def _packed_plotly() -> str:
    """As it comes, it would be half of a large report."""
    from plotly.offline import get_plotlyjs

    return base64.b64encode(gzip.compress(get_plotlyjs().encode(), 6, mtime=0)).decode()


def notebook_html(page: Presentation, loss: str = "") -> str:
    return _render("notebook.html", page=page, loss=loss, draw=_picture)


def _render(template: str, **values: Any) -> str:
    templates = jinja2.Environment(loader=jinja2.FileSystemLoader(PACKAGE / "templates"), autoescape=True)
    return templates.get_template(template).render(tabulate=_table, markdown=_markdown, **values).lstrip()


def _interactive(figure: Figure) -> Markup:
    drawn = plotly_figure(figure)
    for trace in drawn["data"]:
        trace.pop("customdata", None)  # where a click leads in the dashboard
    text = orjson.dumps(drawn, option=orjson.OPT_SERIALIZE_NUMPY).decode().replace("<", "\\u003c")
    holder = f'<div class="figure" style="height:{drawn["layout"]["height"]}px"></div>'
    return Markup(f'{holder}<script type="application/json">{text}</script>')


def _picture(figure: Figure) -> Markup:
    """Notebooks strip scripts from outputs that they do not trust."""
    from amoeboid.views.drawing.printed import figure_bytes

    encoded = base64.b64encode(figure_bytes(figure, "svg")).decode()
    return Markup(f'<img alt="" style="width:820px;max-width:100%" src="data:image/svg+xml;base64,{encoded}">')


def _table(table: pd.DataFrame, whole: bool = False) -> Markup:
    rows = table if whole else table.head(MOST_TABLE_ROWS)
    headings = "".join(f"<th>{html.escape(str(name))}</th>" for name in rows.columns)
    body = "".join(f"<tr><td>{'</td><td>'.join(map(_cell, row))}</td></tr>" for row in rows.to_numpy(object).tolist())
    cut = f"<p>The first {len(rows)} of {len(table):,} rows.</p>" if len(rows) < len(table) else ""
    return Markup(f"<table><thead><tr>{headings}</tr></thead><tbody>{body}</tbody></table>{cut}")


def _cell(value: Any) -> str:
    if pd.api.types.is_bool(value):
        return "yes" if value else "no"
    if pd.isna(value):
        return ""
    return number(value, 4) if pd.api.types.is_float(value) else html.escape(str(value), quote=False)


def _markdown(text: str) -> Markup:
    """Formulas become MathML, which browsers draw themselves."""
    from latex2mathml.converter import convert
    from markdown_it import MarkdownIt
    from mdit_py_plugins.dollarmath import dollarmath_plugin

    def formula(tex: str, how: dict[str, Any]) -> str:
        return str(convert(tex, display="block" if how["display_mode"] else "inline"))

    return Markup(
        MarkdownIt().enable("table").use(dollarmath_plugin, double_inline=True, renderer=formula).render(text)
    )
