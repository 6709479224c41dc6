"""The preview after an upload: what was recognised, what to confirm, and what was dropped."""

import secrets
from collections.abc import Mapping
from dataclasses import fields, replace
from typing import Any

import dash_ag_grid
import pandas as pd
from dash import ALL, ClientsideFunction, Dash, Input, Output, State, ctx, dcc, html

from amoeboid.analysis import InputError
from amoeboid.analysis.cleaning import Cleaning
from amoeboid.analysis.readers import ROLES, ReadOptions
from amoeboid.analysis.readers.study import LAYOUT
from amoeboid.workspace.dataset import PROJECT_IS_READ, Dataset
from amoeboid.workspace.history import SIDE_TABLES, editable
from amoeboid.workspace.job import Status
from amoeboid.workspace.tasks import reading_spec, stored_result, stored_survey

from ..context import open_dataset
from ..widgets.attributes import change, data
from ..widgets.board import show_cleaning
from ..widgets.form import form
from ..widgets.import_summary import MOST_LISTED, Inputs, answer, design_rows, offers, role_choices
from ..widgets.sections import grid, section_view
from ..widgets.status import follow, status_strip, status_view
from ..widgets.versions import history_card, undo_button
from .home import drop_zone

LETTERS_PER_LINE = 28  # of a name in the table of movies
TALLEST_DESIGN = 480  # px; a longer table scrolls
DISCARD = "Discard what was entered since the last confirmation, and the files that were added?"
AUTOMATIC = "\0"  # no column can have this name


def import_page(dataset: Dataset) -> html.Div:
    """It shows the dataset's draft, and assets/changes.js saves each edit there."""
    record = dataset.record
    reading = record.next_reading
    options, project = ReadOptions.of(reading.get("options", {})), dataset.is_project(reading)
    history = history_card(dataset, record, "import")
    if record.imported and record.draft is None and (project or record.demo):
        why = html.P(PROJECT_IS_READ if project else "A demo is simulated, and has no files.", className="question")
        return html.Div([html.H1("Units and files"), why, history], className="main")
    about = PROJECT_IS_READ if project else "Confirm the frame interval and the scale. Nothing is guessed."
    # The buttons stand above all that comes and goes, so that they stay under a click.
    buttons = [
        html.Button("Use these tracks", id="confirm-import", className="primary", disabled=True),
        html.Button("Discard", id="discard-import", hidden=bool(record.imported), **change(dataset.id, "delete")),
        undo_button(dataset, record, "import", id="undo-import", hidden=True) if record.imported else None,
        html.Button("Discard the draft", id="discard-draft", hidden=True, **data(confirm=DISCARD)),
        html.Span(id="draft-state", role="status"),
    ]
    main = [
        html.H1("Check what was read"),
        html.P(about, className="question"),
        html.Div(buttons, className="actions"),
        status_strip("import"),
        html.Div(id="answer", className="results"),
        _design_card(),
        _columns_card(options),
        html.Div(id="sections", className="results"),
        None if project else drop_zone("Drop more files here to add them.", dataset.id),
        history,
    ]
    files = reading.get("files", [])
    tables = [name for name in files if name.lower().endswith((".csv", ".tsv", ".txt", ".xlsx"))]
    side_tables = [
        html.Div(
            [html.Span(label, className="label"), dcc.Dropdown(tables, reading.get(role), id={"side": role})],
            className="field",
            **data(option=role),
        )
        for role, label in SIDE_TABLES.items()
        if tables and len(files) > 1
    ]
    specs = [spec for spec in fields(ReadOptions) if spec.name != "column"]
    place = {"id": dataset.id, "saved": record.drafts_saved, "base": editable(reading)}
    stores = [
        dcc.Store("import", data=dataset.id),
        dcc.Store("draft", data=place | {"opened": secrets.token_hex(8)}),
        *(dcc.Store(store) for store in ("import-view", "import-tick", "opened")),
    ]
    aside = html.Aside(
        [html.Div(id="offers"), html.Div(form("reading", specs, options), id="reading-form"), *side_tables],
        className="controls",
        hidden=project,
    )
    return html.Div([*stores, html.Div(main, className="main"), aside], id="live", className="board")


def _design_card() -> html.Section:
    wrapped = {"wrapText": True, "autoHeight": True}  # names often differ only at their ends
    fixed = [
        {"field": "short", "headerName": "File", "flex": 3, "minWidth": 230, **wrapped},
        {"field": "tracks", "width": 64, "filter": False},
    ]
    edited = [
        {"field": name, "editable": True, "flex": flex, "minWidth": width, **wrapped}
        for name, flex, width in (("condition", 1, 104), ("repeat", 1, 88), ("movie", 3, 230))
    ]
    own = {"field": "frame_interval", "headerName": "Own interval", "editable": True, "width": 96, "filter": False}
    layout = [
        {
            "field": name,
            "headerName": name.replace("_", " ").capitalize(),
            "editable": True,
            "width": 84,
            "filter": False,
        }
        for name in LAYOUT
    ]
    table = dash_ag_grid.AgGrid(
        id="design-grid",
        columnDefs=[*fixed, *edited, own, *layout],
        getRowId="params.data.file",
        rowClassRules={"left-out": "params.data.left_out"},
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
        html.Button("Put back", id="bulk-keep", hidden=True),
        html.Button("Reset", id="bulk-reset"),
    ]
    hint = (
        "Click a cell to edit it. Conditions and repeats are proposed from folder names. Equal repeats are paired. "
        "A movie's own interval, factors, dose and well, further right, are optional. If files hold different kinds of "
        "cell from one movie, give them the same movie and each its type."
    )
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
        Input("import-tick", "data"),
        Input("import-cancel", "n_clicks"),
        Input("import-retry", "n_clicks"),
        State("import", "data"),
    )
    def refresh(*values: Any) -> dict[str, Any]:
        try:
            return _view(open_dataset(values[-1], to_change=True), ctx.triggered_id)
        except InputError as error:
            return status_view(Status("invalid", str(error)))

    place = State("draft", "data")
    for name, cause in (
        ("drawDraft", Input("import-view", "data")),
        ("discardDraft", Input("discard-draft", "n_clicks")),
    ):
        app.clientside_callback(ClientsideFunction("changes", name), cause, place, prevent_initial_call=True)
    app.clientside_callback(
        ClientsideFunction("changes", "editDraft"),
        *(Input({group: ALL}, "value") for group in ("reading", "role", "side")),
        Input("design-grid", "cellValueChanged"),
        *(Input(f"bulk-{action}", "n_clicks") for action in ("set", "drop", "keep", "reset")),
        Input("confirm-import", "n_clicks"),
        Input("import-retry", "n_clicks"),
        State("bulk-condition", "value"),
        State("bulk-repeat", "value"),
        place,
        prevent_initial_call=True,
    )


def _view(dataset: Dataset, trigger: object) -> dict[str, Any]:
    record = dataset.record
    job, status = follow(dataset, reading_spec(dataset, record), trigger)
    survey = stored_survey(job) if status.state == "done" else None
    view = status_view(status)
    view.update(saved=record.drafts_saved, job=job.id, usable=bool(survey and survey["summary"]))
    updates = view["updates"]
    edited = bool(record.imported and record.draft)
    if record.imported:
        updates.update({"discard-draft": {"hidden": not edited}, "undo-import": {"hidden": edited}})
    updates["draft-state"] = {"children": "Saved as a draft, not in use yet." if edited else ""}
    if survey is None:
        return view
    inputs, options = survey["inputs"], ReadOptions.of(record.next_reading.get("options", {}))
    rows, inputs = design_rows(inputs), [entry for entry in inputs if "stated" in entry and not entry.get("left_out")]
    view.update(answer=answer(survey, options), sections=[])
    if survey["summary"]:
        drawn = show_cleaning(stored_result(job), Cleaning()).sections
        view["sections"] = [
            section_view(replace(section, title="Tracks"), ()) for section in drawn if section.key == "tracks"
        ]
    updates["offers"] = {"children": offers(inputs, options, was_read=bool(survey["summary"]))}
    if survey["summary"]:
        flat = survey["summary"]["dimensions"] == 2 and options.z_size is None
        updates["reading-form"] = {"className": "flat" if flat else ""}
    updates["design-card"] = {"hidden": not rows}
    updates["bulk-keep"] = {"hidden": not any(row["left_out"] for row in rows)}
    lines = sum(1 + len(row["short"]) // LETTERS_PER_LINE for row in rows)
    height = min(54 + 10 * len(rows) + 18 * lines, TALLEST_DESIGN)
    updates["design-grid"] = {"rowData": rows, "style": {"height": height}}
    updates.update(_columns_updates(inputs, survey, options))
    return view


def _columns_updates(inputs: Inputs, survey: Mapping[str, Any], options: ReadOptions) -> dict[str, Any]:
    """The first rows of each kind of table, beginning with one that could not be read."""
    kinds: dict[tuple[str, ...], Mapping[str, Any]] = {}
    for entry in (*sorted(inputs, key=lambda entry: not entry["problem"]), *survey["skipped"]):
        if entry.get("rows"):
            kinds.setdefault(tuple(entry["columns"]), entry)
    if not (tables := list(kinds.values())):
        return {"columns-card": {"hidden": True}}
    used = ", ".join(f"{role} = {name}" for role, name in list(tables[0].get("mapping", {}).items())[:6])
    first_rows = []
    for table in tables[:MOST_LISTED]:
        rows = pd.DataFrame(table["rows"]).reindex(columns=range(len(table["columns"])))
        first_rows += [html.P(table["file"], className="caption"), grid(rows.set_axis(table["columns"], axis=1))]
    needed = survey["problem"] or options.column or any("reason" in table for table in tables)
    return {
        "columns-card": {"hidden": False, "open": bool(needed)},
        "columns-title": {"children": ["Columns ", html.Small(used or "not settled")]},
        "first-rows": {"children": first_rows},
        **{f'{{"role":"{role}"}}': {"options": role_choices(tables, role, options, AUTOMATIC)} for role in ROLES},
    }
