"""Cleaning: the form previews what would be dropped, and nothing changes until the user applies it."""

from collections.abc import Mapping
from dataclasses import fields, replace
from typing import Any

from dash import ALL, Dash, Input, Output, State, ctx, html, no_update

from amoeboid.analysis.cleaning import Cleaning
from amoeboid.analysis.errors import InputError
from amoeboid.workspace.dataset import Dataset
from amoeboid.workspace.files import fingerprint

from ..context import address, open_dataset
from ..widgets.board import CLEANING, board_layout
from ..widgets.choices import cell_choices
from ..widgets.form import entered, form
from ..widgets.navigation import go_to


def cleaning_page(dataset: Dataset, query: Mapping[str, Any]) -> html.Div:
    record = dataset.record
    cleaning = Cleaning.of(record.revision.cleaning if "resume" in query else query)
    cells = cell_choices(dataset, (*cleaning.left_out, *cleaning.kept))
    flat = dataset.tracks(record.imported).dimensions == 2
    specs = [spec for spec in fields(Cleaning) if not (flat and spec.name.startswith(("z_", "project_")))]
    heading = [
        html.H1("Clean"),
        html.P("Preview what each step drops. Click a track to leave it out or keep it.", className="question"),
        html.Div(
            [
                html.Button("Apply to the dataset", id="apply-cleaning", className="primary"),
                html.Button("Undo the last change", id="undo-cleaning", disabled=not record.revisions),
                html.Span(id="cleaning-state"),
            ],
            className="actions",
        ),
    ]
    return board_layout(
        CLEANING, dataset.id, heading, form("option", specs, cleaning, {"left_out": cells, "kept": cells})
    )


def register(app: Dash) -> None:
    @app.callback(
        Output("cleaning-state", "children"),
        Output("apply-cleaning", "disabled"),
        Input("apply-cleaning", "n_clicks"),
        Input("undo-cleaning", "n_clicks"),
        Input({"option": ALL}, "value"),
        State("board", "data"),
    )
    def apply(_apply: int, _undo: int, _values: Any, place: dict[str, str]) -> tuple[Any, Any]:
        try:
            dataset = open_dataset(place["data"], to_change=True)
            revision = dataset.record.revision
            if ctx.triggered_id == "undo-cleaning":
                dataset.revise(None)
            else:
                cleaning = Cleaning.of(entered(Cleaning, ctx.inputs_list[2])).changed()
                if ctx.triggered_id != "apply-cleaning":
                    applied = fingerprint(cleaning) == fingerprint(revision.cleaning)
                    return "Analyses use these settings." if applied else "A preview: not applied yet.", applied
                dataset.revise(replace(revision, cleaning=cleaning))
        except InputError as error:
            return str(error), True
        go_to(address(CLEANING, data=dataset.id, resume=1))
        return no_update, no_update
