"""Groups: the form previews a threshold, and the list has every grouping that the analyses can use."""

from collections.abc import Mapping
from dataclasses import fields
from typing import Any

from dash import dcc, html

from amoeboid.analysis import as_text
from amoeboid.analysis.groups import Cut, NamedCut, definition, grouping_names
from amoeboid.views.words import listed
from amoeboid.workspace.dataset import Dataset, Record

from ..context import address, current_user
from ..widgets.attributes import change
from ..widgets.board import GROUPS, board_layout
from ..widgets.choices import measure_names
from ..widgets.form import form
from ..widgets.versions import undo_button

MOST_LISTED = 8  # groups of one grouping


def groups_page(dataset: Dataset, query: Mapping[str, Any]) -> html.Div:
    record = dataset.record
    cut = NamedCut.of({name: value for name, value in query.items() if name != "resume"})
    owned = record.owner == current_user()
    actions = [
        html.Button("Save these groups", id="save-groups", className="primary"),
        undo_button(dataset, record, GROUPS),
    ]
    heading = [
        html.H1("Groups"),
        html.P(
            "Part the cells by a threshold here, or by lasso in the viewer. Then analyse each group.",
            className="question",
        ),
        html.Div(actions, className="actions", hidden=not owned),
        dcc.Store("board-version", data=record.head),
        _listing(dataset, record, owned),
    ]
    specs = sorted(fields(NamedCut), key=lambda spec: spec.name != "name")
    controls = form("option", specs, cut)
    return board_layout(GROUPS, dataset.id, heading, [*controls[:2], measure_names(record.summary), *controls[2:]])


def _listing(dataset: Dataset, record: Record, owned: bool) -> html.Section | None:
    cells, rows = dataset.tracks().cells, []
    for name in grouping_names(record.summary):
        sizes = cells[name][cells[name] != ""].value_counts(sort=False).items() if name in cells else ()
        facts = [f"{group}: {size:,}" for group, size in sizes]
        saved = record.revision.groups.get(name)
        parts: list[Any] = [
            html.B(name),
            html.Span(_in_words(saved) if saved else "came with the data"),
            html.Span(" · ".join(facts[:MOST_LISTED] + ["…"] * (len(facts) > MOST_LISTED)), className="facts"),
            dcc.Link("Analyse each", address("motion", data=dataset.id, resume=1, group_by=name)),
        ]
        if saved and owned:
            if isinstance(definition(saved), Cut):
                parts.append(dcc.Link("Edit", address(GROUPS, data=dataset.id, name=name, **saved)))
            parts.append(html.Button("Remove", **change(dataset.id, "ungroup", name=name, seen=record.head)))
        rows.append(html.Div(parts, className="version"))
    return html.Section(rows, id="groupings", className="card") if rows else None


def _in_words(saved: Mapping[str, Any]) -> str:
    if isinstance(cut := definition(saved), Cut):
        at = [as_text([f"{value:g}" for value in cut.thresholds])] * bool(cut.thresholds) + [cut.by_condition]
        return f"{cut.measure}, cut at {'; '.join(filter(None, at))}" + f" ({cut.cut_at})" * (cut.cut_at != "values")
    return f"picked by {listed(cut.measures)}" if cut.measures else "picked by hand"
