"""The user's datasets, and those shared with them: open, rename, share, download, delete."""

from datetime import datetime
from typing import Any

from dash import ALL, Dash, Input, ctx, dcc, html

from amoeboid.analysis.errors import InputError
from amoeboid.views.words import count
from amoeboid.workspace.dataset import EVERYONE, Dataset, Record

from ..context import address, current_user, open_dataset, workspace
from ..server.page_cache import forget_pages
from .attributes import data
from .navigation import describe, go_to

MOST_NAME_LETTERS = 200


def dataset_list() -> list[Any]:
    names, colleagues = {account.id: account.name for account in workspace().accounts.all()}, _colleagues()
    drafts = [_draft_row(dataset, record) for dataset, record in workspace().drafts(current_user())]
    groups: dict[str, list[html.Div]] = {"Not confirmed yet": drafts, "Your datasets": [], "Shared with you": []}
    for dataset, record in workspace().datasets(current_user()):
        if record.owner == current_user():
            groups["Your datasets"].append(_row(dataset, record, *_owners_controls(dataset, record, colleagues)))
        else:
            groups["Shared with you"].append(_row(dataset, record, html.B(record.name), f"from {names[record.owner]}"))
    return [
        part for title, rows in groups.items() if rows for part in (html.H2(title), html.Div(rows, className="card"))
    ]


def _colleagues() -> dict[str, str]:
    """Whom the user may share with. Guests and the token's holder have no one."""
    accounts = workspace().accounts.active()
    if accounts.pop(current_user(), None) is None:
        return {}
    return {EVERYONE: "The whole group", **{account.id: account.name for account in accounts.values()}}


def _row(dataset: Dataset, record: Record, name: Any, *controls: Any) -> html.Div:
    facts = f"{describe(record.summary)} · {datetime.fromtimestamp(record.created):%d %b %Y}"
    opening = dcc.Link("Open", address("motion", data=dataset.id, resume=1), className="button")
    download = html.A("Download", href=address(f"download/{dataset.id}/project.amoeboid"))
    return html.Div([opening, name, html.Span(facts, className="facts"), download, *controls], className="dataset")


def _draft_row(dataset: Dataset, record: Record) -> html.Div:
    facts = f"{count(len(dataset.file_names()), 'file')} arrived · removed a day after the upload unless confirmed"
    opening = dcc.Link("Continue", address("import", data=dataset.id), className="button")
    parts = [opening, html.B(record.name), html.Span(facts, className="facts"), _delete_button(dataset, record)]
    return html.Div(parts, className="dataset")


def _delete_button(dataset: Dataset, record: Record) -> html.Button:
    question = f"Delete “{record.name}” and all its results, also for anyone who shares it? This cannot be undone."
    return html.Button("Delete", id={"delete": dataset.id}, **data(confirm=question))


def _owners_controls(dataset: Dataset, record: Record, colleagues: dict[str, str]) -> list[Any]:
    name = dcc.Input(record.name, id={"rename": dataset.id}, debounce=True, maxLength=MOST_NAME_LETTERS)
    shared = [user for user in record.shared_with if user in colleagues]
    choices: Any = [{"label": label, "value": user} for user, label in colleagues.items()]
    sharing = dcc.Dropdown(choices, shared, id={"share": dataset.id}, multi=True, placeholder="Private")
    return [
        html.Label([html.Span("Name", className="hidden-label"), name]),
        html.Div(sharing, className="sharing") if colleagues else None,
        _delete_button(dataset, record),
    ]


def _changes(action: str) -> list[tuple[Dataset, Any]]:
    """The datasets whose control has just been used, each with the control's value."""
    return [
        (open_dataset(control["id"][action], to_change=True), control.get("value"))
        for control in ctx.inputs_list[0]
        if control["id"] in ctx.triggered_prop_ids.values()
    ]


def register(app: Dash) -> None:
    @app.callback(Input({"rename": ALL}, "value"), prevent_initial_call=True)
    def rename(_names: Any) -> None:
        for dataset, name in _changes("rename"):
            with dataset.editing() as record:
                record.name = str(name or "").strip()[:MOST_NAME_LETTERS] or record.name

    @app.callback(Input({"share": ALL}, "value"), prevent_initial_call=True)
    def share(_users: Any) -> None:
        for dataset, users in _changes("share"):
            if not set(users or ()) <= _colleagues().keys():
                raise InputError("Datasets can be shared only between accounts of this server.")
            with dataset.editing() as record:
                record.shared_with = list(users or ())

    @app.callback(Input({"delete": ALL}, "n_clicks"), prevent_initial_call=True)
    def delete(_clicks: Any) -> None:
        for dataset, clicks in _changes("delete"):
            if clicks:
                workspace().delete(dataset)
                forget_pages()
                go_to(address())
