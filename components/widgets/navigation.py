"""The side bar, the tabs of its entries, and the strip that names the dataset."""

import time
from typing import Any, NamedTuple

from dash import dcc, html, set_props

from amoeboid.catalogue import CHECKING, TOPICS
from amoeboid.views.drawing.labels import shortened
from amoeboid.views.words import count, number
from amoeboid.workspace.accounts import is_guest
from amoeboid.workspace.dataset import Dataset, Record

from ..context import address, current_user, workspace
from .attributes import data
from .board import CLEANING, GROUPS

RESTYLE = "Set the order, names and colours of the conditions."
VIEWER = "viewer"
UNFED = "These data lack what this needs. Open it to see what that is."


class Tab(NamedTuple):
    title: str
    page: str
    fed: bool = True


def go_to(target: str) -> None:
    """From a callback: open this address, drawing the page anew even if it is the current one."""
    set_props("destination", {"data": {"address": target, "time": time.time()}})


def navigation(current: str, dataset: Dataset | None) -> tuple[list[Any], html.Nav | None]:
    """The side bar, and the tabs of the current page's topic if it has several."""
    place, summary = ({"data": dataset.id}, dataset.record.summary) if dataset else ({}, None)

    def link(tab: Tab, title: str, is_current: bool, resume: bool = True) -> dcc.Link:
        target = address(tab.page, **place, **({"resume": 1} if resume and dataset else {}))
        classes = ["current"] * is_current + ["unfed"] * (not tab.fed)
        return dcc.Link(title, target, className=" ".join(classes), title=None if tab.fed else UNFED)

    side: list[Any] = [dcc.Link("amoeboid", address(**place), className="brand")]
    side.append(link(Tab("Data", ""), "Data", not current, resume=False))
    row = None
    for topic, analyses in TOPICS.items():
        tabs = [Tab(own.title, own.name, summary is None or own.fed_by(summary)) for own in analyses]
        tabs += [Tab("Viewer", VIEWER)] * (topic == "Tracks")
        tabs += [Tab("Clean", CLEANING), Tab("Groups", GROUPS)] * (topic == CHECKING and dataset is not None)
        shown = next((tab for tab in tabs if tab.page == current), None)
        side.append(link(shown or next((tab for tab in tabs if tab.fed), tabs[0]), topic, shown is not None))
        if shown and len(tabs) > 1:
            row = html.Nav([link(tab, tab.title, tab is shown) for tab in tabs], className="tabs")
    return [*side, html.Hr(), link(Tab("Jobs", "jobs"), "Jobs", current == "jobs", resume=False), *_account()], row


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


def dataset_strip(dataset: Dataset, record: Record) -> list[Any]:
    badges = ["simulated"] * record.summary["simulated"] + ["cleaned"] * bool(record.revision.cleaning)
    widths = {"89": "One column, 89 mm", "183": "Two columns, 183 mm"}
    exports = [
        dcc.Link("Report (one offline page)", address("report", data=dataset.id)),
        html.A("Project file", href=address(f"download/{dataset.id}/project.amoeboid")),
        html.A("Tidy table, CSV", href=address(f"download/{dataset.id}/tracks.csv")),
        html.A("Tidy table, xlsx", href=address(f"download/{dataset.id}/tracks.xlsx")),
        html.B("Width of exported figures"),
        dcc.RadioItems(widths, "183", id="figure-width", persistence=True),
    ]
    return [
        html.B(shortened(record.name, 42), title=record.name),
        *(html.Span(badge, className="badge") for badge in badges),
        html.Span(describe(record.summary), className="facts"),
        dcc.Link("Groups", address(GROUPS, data=dataset.id)),
        html.Button("Conditions", title=RESTYLE, className="link", **data(dialog=address(f"conditions/{dataset.id}")))
        if len(record.summary["conditions"]) > 1 and record.owner == current_user()
        else None,
        None
        if record.demo or record.owner != current_user()
        else dcc.Link("Units and files", address("import", data=dataset.id)),
        html.Details([html.Summary("Export"), html.Div(exports)], className="menu"),
    ]
