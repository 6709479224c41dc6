"""A dataset's history: what each commit changed, and the buttons that go back."""

from datetime import datetime
from typing import Any

from dash import html

from amoeboid.workspace.dataset import Dataset, Record
from amoeboid.workspace.history import Version, reading_changes, revision_changes

from .attributes import change

MOST_CHANGES_NAMED = 5


def undo_button(dataset: Dataset, record: Record, page: str, **props: Any) -> html.Button:
    version = record.version(record.head)
    going_back = change(dataset.id, "go-back", to=version.parent, seen=record.head, page=page)
    title = _in_words(record, version)
    return html.Button("Undo the last change", disabled=version.parent is None, title=title, **going_back, **props)


def history_card(dataset: Dataset, record: Record, page: str) -> html.Section | None:
    if len(record.versions) < 2:
        return None
    rows = []
    for number, version in enumerate(record.versions):
        facts = [f"{datetime.fromtimestamp(version.time):%d %b %Y, %H:%M}"] if version.time else []
        facts += (
            [f"made from version {version.parent + 1}"]
            if version.parent is not None and version.parent < number - 1
            else []
        )
        going_back = change(dataset.id, "go-back", to=number, seen=record.head, page=page)
        parts = [
            html.B(number + 1),
            html.Span(_in_words(record, version)),
            html.Span(" · ".join(facts), className="facts"),
            html.Span("in use", className="badge") if number == record.head else html.Button("Use", **going_back),
        ]
        rows.append(html.Div(parts, className="version"))
    hint = html.P("Every version is kept, so using an earlier one loses nothing.", className="caption")
    return html.Section([html.H2("History"), *rows[::-1], hint], id="history", className="card")


def _in_words(record: Record, version: Version) -> str:
    if version.parent is None:
        return "As first read"
    parent = record.version(version.parent)
    if parent.imported == version.imported:
        words = revision_changes(parent.revision, version.revision)
    else:
        words = reading_changes(record.readings[parent.imported], record.readings[version.imported]) or ["Read again"]
    return "; ".join(words[:MOST_CHANGES_NAMED] + ["…"] * (len(words) > MOST_CHANGES_NAMED)) or "No change"
