"""The preview after an upload: what was recognised, what to confirm, and what was dropped."""

from collections.abc import Mapping, Sequence
from dataclasses import fields, replace
from typing import Any

import dash_ag_grid
import pandas as pd
from dash import ALL, ClientsideFunction, Dash, Input, Output, State, ctx, dcc, html

from amoeboid.analysis.cleaning import Cleaning
from amoeboid.analysis.errors import InputError
from amoeboid.analysis.readers import ROLES, ReadOptions
from amoeboid.workspace.dataset import Dataset
from amoeboid.workspace.job import Status
from amoeboid.workspace.tasks import confirm_reading, reading_spec, stored_result, stored_survey

from ..context import address, open_dataset, workspace
from ..widgets.attributes import data
from ..widgets.board import show_cleaning
from ..widgets.form import entered, form
from ..widgets.import_summary import answer, design_rows, offers, role_choices
from ..widgets.navigation import go_to
from ..widgets.sections import grid, section_view
from ..widgets.status import follow, status_strip, status_view
from .home import drop_zone

SIDE_TABLES = {"uropods": "Uropod table", "join": "Table of per-frame measurements"}
AUTOMATIC = "\0"  # no column can have this name


def import_page(dataset: Dataset) -> html.Div:
    record = dataset.record
    options = ReadOptions.of(record.reading.get("options", {}))
    heading = [
        html.H1("Check what was read"),
        html.P("Confirm the frame interval and the scale. Nothing is guessed.", className="question"),
    ]
    buttons = [
        html.Button("Use these tracks", id="confirm-import", className="primary", disabled=True),
        html.Button("Discard", id="discard-import", hidden=bool(record.imported)),
    ]
    main = [
        *heading,
        status_strip("import"),
        html.Div(id="answer", className="results"),
        html.Div(buttons, className="actions"),
        _design_card(),
        _columns_card(options),
        html.Div(id="sections", className="results"),
        drop_zone("Drop more files here to add them.", dataset.id),
    ]
    tables = [name for name in dataset.file_names() if name.lower().endswith((".csv", ".tsv", ".txt", ".xlsx"))]
    side_tables = [
        html.Div(
            [html.Span(label, className="label"), dcc.Dropdown(tables, record.reading.get(role), id={"side": role})],
            className="field",
            **data(option=role),
        )
        for role, label in SIDE_TABLES.items()
        if tables and len(dataset.file_names()) > 1
    ]
    specs = [spec for spec in fields(ReadOptions) if spec.name != "column"]
    stores = [
        dcc.Store("import", data=dataset.id),
        dcc.Store("design", data=record.reading.get("design")),
        *(dcc.Store(store) for store in ("import-view", "import-tick", "opened")),
    ]
    aside = html.Aside(
        [html.Div(id="offers"), html.Div(form("reading", specs, options), id="reading-form"), *side_tables],
        className="controls",
    )
    return html.Div([*stores, html.Div(main, className="main"), aside], id="live", className="board")


def _design_card() -> html.Section:
    fixed = [
        {"field": "short", "headerName": "File", "flex": 4, "wrapText": True, "autoHeight": True},
        {"field": "tracks", "width": 64, "filter": False},
    ]
    edited = [
        {"field": name, "editable": True, "flex": 1, "minWidth": 100, "tooltipField": name}
        for name in ("movie", "condition", "repeat")
    ]
    own = {"field": "frame_interval", "headerName": "Own interval", "editable": True, "width": 96, "filter": False}
    table = dash_ag_grid.AgGrid(
        id="design-grid",
        columnDefs=[*fixed, *edited, own],
        defaultColDef={"filter": True, "cellDataType": False},
        dashGridOptions={
            "rowHeight": 28,
            "headerHeight": 32,
            "singleClickEdit": True,
            "stopEditingWhenCellsLoseFocus": True,
            "rowSelection": {"mode": "multiRow", "selectAll": "filtered"},
        },
    )
    bulk = [
        dcc.Input(id="bulk-condition", placeholder="Condition"),
        dcc.Input(id="bulk-repeat", placeholder="Repeat"),
        html.Button("Set for ticked files", id="bulk-set"),
        html.Button("Leave ticked files out", id="bulk-drop"),
        html.Button("Reset", id="bulk-reset"),
    ]
    hint = "Click a cell to edit it. Conditions and repeats are proposed from folder names. Equal repeats are paired."
    body = [html.H2("Movies, conditions and repeats"), table, html.P(hint, className="caption")]
    return html.Section([*body, html.Div(bulk, className="actions")], id="design-card", className="card", hidden=True)


def _columns_card(options: ReadOptions) -> html.Details:
    chosen = options.chosen_columns
    pickers = [
        html.Div(
            [
                html.Span(role.replace("_", " "), className="label"),
                dcc.Dropdown(
                    value=chosen.get(role, AUTOMATIC),
                    options=[chosen.get(role, AUTOMATIC)],
                    id={"role": role},
                    clearable=False,
                ),
            ],
            **data(role=role),
        )
        for role in ROLES
    ]
    body = [
        html.Summary("Columns", id="columns-title"),
        html.Div(id="first-rows"),
        html.Div(pickers, className="roles"),
    ]
    return html.Details(body, id="columns-card", className="card", hidden=True)


def register(app: Dash) -> None:
    @app.callback(
        Output("import-view", "data"),
        Input({"reading": ALL}, "value"),
        Input({"role": ALL}, "value"),
        Input({"side": ALL}, "value"),
        Input("design", "data"),
        Input("import-tick", "data"),
        Input("import-cancel", "n_clicks"),
        Input("import-retry", "n_clicks"),
        Input("confirm-import", "n_clicks"),
        State("import", "data"),
    )
    def refresh(*values: Any) -> dict[str, Any]:
        try:
            return _view(
                open_dataset(values[-1], to_change=True), _reading(ctx.inputs_list, values[3]), ctx.triggered_id
            )
        except InputError as error:
            view = status_view(Status("invalid", str(error)))
            view["updates"]["confirm-import"] = {"disabled": True}
            return view

    @app.callback(Input("discard-import", "n_clicks"), State("import", "data"), prevent_initial_call=True)
    def discard(_clicks: int, dataset_id: str) -> None:
        if not (dataset := open_dataset(dataset_id, to_change=True)).record.imported:
            workspace().delete(dataset)
        go_to(address())

    app.clientside_callback(ClientsideFunction("amoeboid", "drawImport"), Input("import-view", "data"))
    app.clientside_callback(
        ClientsideFunction("amoeboid", "editDesign"),
        Output("design", "data"),
        Input("design-grid", "cellValueChanged"),
        *(Input(f"bulk-{action}", "n_clicks") for action in ("set", "drop", "reset")),
        State("bulk-condition", "value"),
        State("bulk-repeat", "value"),
        prevent_initial_call=True,
    )


Controls = Sequence[Mapping[str, Any]]


def _reading(inputs: Sequence[Controls], design: Any) -> dict[str, Any]:
    controls, roles, sides = inputs[:3]
    column = {role["id"]["role"]: role["value"] for role in roles if role.get("value") not in (None, AUTOMATIC)}
    options = ReadOptions.of({**entered(ReadOptions, controls), "column": column})
    tables = {side["id"]["side"]: side["value"] for side in sides if side.get("value")}
    return {"options": options.changed(), "design": design or None, **tables}


def _view(dataset: Dataset, reading: dict[str, Any], trigger: object) -> dict[str, Any]:
    job, status = follow(dataset, reading_spec(dataset, reading), trigger)
    view = status_view(status)
    updates = view["updates"]
    survey = stored_survey(job) if status.state == "done" else None
    updates["confirm-import"] = {"disabled": not (survey and survey["summary"])}
    if survey is None:
        return view
    if trigger == "confirm-import" and survey["summary"]:
        confirm_reading(dataset, job)
        go_to(address("motion", data=dataset.id, resume=1))
        return view
    inputs, options = survey["inputs"], ReadOptions.of(reading["options"])
    view.update(answer=answer(survey), sections=[])
    if survey["summary"]:
        drawn = show_cleaning(stored_result(job), Cleaning()).sections
        view["sections"] = [
            section_view(replace(section, title="Tracks"), ()) for section in drawn if section.key == "tracks"
        ]
    updates["offers"] = {"children": offers(inputs, options) if survey["summary"] else None}
    if survey["summary"]:
        flat = survey["summary"]["dimensions"] == 2 and options.z_size is None
        updates["reading-form"] = {"className": "flat" if flat else ""}
    updates["design-card"] = {"hidden": not inputs}
    height = 40 + 44 * min(max(len(inputs), 1), 9)
    updates["design-grid"] = {"rowData": design_rows(inputs), "style": {"height": height}}
    tables = sorted((entry for entry in inputs if entry["columns"]), key=lambda entry: not entry["problem"])
    updates["columns-card"] = {"hidden": not tables, "open": bool(survey["problem"] or options.column)}
    if tables:
        table = tables[0]
        used = ", ".join(f"{role} = {name}" for role, name in list(table["mapping"].items())[:6])
        updates["columns-title"] = {"children": ["Columns ", html.Small(used or "none recognised")]}
        rows = (
            pd.DataFrame(table["rows"]).reindex(columns=range(len(table["columns"]))).set_axis(table["columns"], axis=1)
        )
        updates["first-rows"] = {"children": [html.P(table["file"], className="caption"), grid(rows)]}
        for role in ROLES:
            updates[f'{{"role":"{role}"}}'] = {"options": role_choices(table, role, options, AUTOMATIC)}
    return view
