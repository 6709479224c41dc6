"""Cleaning: the form previews what would be dropped, and nothing changes until the user applies it.

Its draft is the address, which also names the version that the draft was begun on.
"""

from collections.abc import Mapping
from dataclasses import fields, replace
from typing import Any

from dash import ALL, Dash, Input, Output, State, ctx, dcc, html

from amoeboid.analysis import InputError
from amoeboid.analysis.cleaning import Cleaning
from amoeboid.workspace.dataset import Dataset, Record
from amoeboid.workspace.history import Conflict, same

from ..context import current_user, open_dataset
from ..widgets.attributes import data
from ..widgets.board import CLEANING, board_layout
from ..widgets.choices import cell_choices
from ..widgets.form import entered, form
from ..widgets.page_words import in_page_words
from ..widgets.versions import history_card, undo_button


def cleaning_page(dataset: Dataset, query: Mapping[str, Any]) -> html.Div:
    record, warning = dataset.record, None
    try:
        cleaning = _drafted(dataset, record, dict(query))
    except Conflict as conflict:
        cleaning, warning = Cleaning.of(record.revision.cleaning), html.P(str(conflict), className="warning")
    cells = cell_choices(dataset, (*cleaning.left_out, *cleaning.kept))
    flat = dataset.tracks(record.imported).dimensions == 2
    specs = [spec for spec in fields(Cleaning) if not (flat and spec.name.startswith(("z_", "project_")))]
    owned = record.owner == current_user()
    actions = [
        # Never disabled: the click that ends the typing of a value would be lost.
        html.Button("Apply to the dataset", id="apply-cleaning", className="primary", hidden=not owned),
        undo_button(dataset, record, CLEANING, id="undo-cleaning", hidden=not owned),
        html.Span(id="cleaning-state", role="status", **data(query=f"&version={record.head}")),
    ]
    heading = [
        html.H1("Clean"),
        html.P("Preview what each step drops. Click a track to leave it out or keep it.", className="question"),
        html.Div(actions, className="actions"),
        warning,
        dcc.Store("board-version", data=record.head),
    ]
    controls = form("option", specs, cleaning, {"left_out": cells, "kept": cells})
    history = history_card(dataset, record, CLEANING) if owned else None
    return board_layout(CLEANING, dataset.id, heading, controls, below=history)


def _drafted(dataset: Dataset, record: Record, query: dict[str, Any]) -> Cleaning:
    if "resume" in query or not query:
        return Cleaning.of(record.revision.cleaning)
    begun = query.pop("version", "")
    seen = int(begun) if begun.isdecimal() else record.head
    revision = replace(record.version(seen).revision, cleaning=Cleaning.of(query).changed())
    return Cleaning.of(dataset.merged(record, revision, seen).cleaning)


def register(app: Dash) -> None:
    @app.callback(
        Output("cleaning-state", "children"),
        Input({"option": ALL}, "value"),
        State("board", "data"),
        State("board-version", "data"),
    )
    def state(_values: Any, place: dict[str, str], seen: int) -> str:
        try:
            record = open_dataset(place["data"], to_change=True).record
            applied = same(Cleaning.of(entered(Cleaning, ctx.inputs_list[0])).changed(), record.revision.cleaning)
        except InputError as error:
            return in_page_words(str(error))
        if record.head != seen:
            return "The dataset was changed in another tab. Reload to see your edits on top of that."
        return "Analyses use these settings." if applied else "A preview: not applied yet."
