"""The side bar and the strip that names the dataset."""

import time
from typing import Any

from dash import dcc, html, set_props

from amoeboid.catalogue import GROUPS
from amoeboid.views.words import count, number
from amoeboid.workspace.accounts import is_guest
from amoeboid.workspace.dataset import Dataset, Record

from ..context import address, current_user, workspace


def go_to(target: str) -> None:
    """From a callback: open this address, drawing the page anew even if it is the current one."""
    set_props("destination", {"data": {"address": target, "time": time.time()}})


def side_bar(current: str, dataset: Dataset | None) -> list[Any]:
    data = {"data": dataset.id} if dataset else {}

    def link(title: str, page: str, **query: Any) -> dcc.Link:
        return dcc.Link(title, address(page, **data, **query), className="current" if page == current else "")

    resume = {"resume": 1} if dataset else {}
    items: list[Any] = [dcc.Link("amoeboid", address(**data), className="brand"), link("Data", "")]
    if dataset:
        items.append(link("Clean", "clean", **resume))
    for group, analyses in GROUPS.items():
        items += [html.H2(group), *(link(analysis.title, analysis.name, **resume) for analysis in analyses)]
    return [*items, html.H2("You"), link("Jobs", "jobs"), *_account()]


def _account() -> list[Any]:
    account = workspace().accounts.active().get(current_user())
    if account is None and not is_guest(current_user()):
        return []
    button = html.Button(f"Log out {account.name if account else 'guest'}")
    password = [html.A("Password", href=address("password"))] if account and account.password_hash else []
    return [*password, html.Form(button, action=address("logout"), method="post")]


def guest_notice() -> list[html.P]:
    kept = f"{workspace().configuration.guest_hours:g} hours"
    text = f"You are a guest: each upload is deleted after {kept}, and is out of your reach once you log out."
    return [html.P(text, className="warning", role="note")] if is_guest(current_user()) else []


def _interval(seconds: float) -> str:
    return f"{seconds / 60:g} min" if seconds >= 120 and seconds % 30 == 0 else f"{number(seconds, 4)} s"


def describe(summary: dict[str, Any]) -> str:
    interval = summary["frame_interval_s"]
    facts = [count(summary["tracks"], "track"), count(summary["points"], "point"), f"{summary['dimensions']}-D"]
    facts += [count(len(summary["conditions"]), "condition")] if len(summary["conditions"]) > 1 else []
    facts += [
        _interval(interval) if interval else "no single frame interval" if summary.get("timed") else "times in frames"
    ]
    return " · ".join([*facts, summary["length_unit"]])


def _shortened(name: str) -> str:
    """Files of one study begin alike, and differ near the end."""
    return name if len(name) <= 42 else f"{name[:14]}…{name[-27:]}"


def dataset_strip(dataset: Dataset, record: Record) -> list[Any]:
    badges = ["simulated"] * record.summary["simulated"] + ["cleaned"] * bool(record.revision.cleaning)
    widths = {"single": "One column, 89 mm", "double": "Two columns, 183 mm"}
    exports = [
        dcc.Link("Report (one offline page)", address("report", data=dataset.id)),
        html.A("Project file", href=address(f"download/{dataset.id}/project.amoeboid")),
        html.A("Tidy table, CSV", href=address(f"download/{dataset.id}/tracks.csv")),
        html.A("Tidy table, xlsx", href=address(f"download/{dataset.id}/tracks.xlsx")),
        html.B("Width of exported figures"),
        dcc.RadioItems(widths, "double", id="figure-width", persistence=True),
    ]
    return [
        html.B(_shortened(record.name), title=record.name),
        *(html.Span(badge, className="badge") for badge in badges),
        html.Span(describe(record.summary), className="facts"),
        None
        if record.demo or record.owner != current_user()
        else dcc.Link("Units and files", address("import", data=dataset.id)),
        html.Details([html.Summary("Export"), html.Div(exports)], className="menu"),
    ]
