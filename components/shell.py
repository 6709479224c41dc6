"""The app: its frame, its routes, and which page an address leads to."""

from typing import Any
from urllib.parse import parse_qsl

from dash import ClientsideFunction, Dash, Input, Output, dcc, html
from flask import Flask

from amoeboid.analysis import InputError
from amoeboid.catalogue import find_analysis
from amoeboid.demos import DEMOS
from amoeboid.location import PACKAGE, ROOT
from amoeboid.views.drawing.screen import CONFIG
from amoeboid.workspace.dataset import Dataset
from amoeboid.workspace.home import Workspace

from .context import address, current_user, open_dataset, workspace
from .pages import cleaning, groups, home, importing, jobs, report, viewer
from .pages.analysis import analysis_page
from .server import changes, dialogs, login, transfers, viewing
from .server.guard import install_guard
from .server.page_cache import install_page_cache
from .server.provider import install_provider
from .server.responses import install_responses, show_callback_error
from .widgets import board, cell_click, dataset_list, shape_player
from .widgets.navigation import VIEWER, dataset_strip, navigation
from .widgets.page_words import in_page_words


def create_app(workspace: Workspace) -> Dash:
    """The dashboard on `workspace`. Someone must also run its jobs: see `Workspace.start_working`."""
    prefix = workspace.configuration.prefix
    server = Flask(__name__, static_folder=None, template_folder=PACKAGE / "templates")
    server.extensions["workspace"] = workspace
    install_guard(server, workspace)
    install_page_cache(server, workspace.configuration.redis_url)
    install_provider(server, workspace.configuration)
    for path in {"/health", f"{prefix}health"}:
        server.add_url_rule(path, "health", _health)
    for routes in (changes.routes, dialogs.routes, login.routes, transfers.routes, viewing.routes):
        server.register_blueprint(routes, url_prefix=prefix)

    app = Dash(
        __name__,
        server=server,  # type: ignore[arg-type]
        title="amoeboid",
        update_title="",
        url_base_pathname=prefix,
        assets_folder=str(ROOT / "assets"),
        suppress_callback_exceptions=True,
        on_error=show_callback_error,
    )
    app.index_string = app.index_string.replace("<html>", f'<html lang="en" data-prefix="{prefix}">').replace(
        "{%favicon%}", f'<link rel="icon" href="{prefix}assets/icon.svg">'
    )
    stores = [dcc.Store(name) for name in ("visit", "destination", "picked", "hand-picked")]
    body = html.Div([html.Header(id="strip"), html.Main(id="page"), html.Div(id="popup")], className="body")
    # Dash fetches Plotly for the first graph, which takes a second. This one spends it before anyone waits for it.
    unseen = [dcc.Location("address"), *stores, html.Div(dcc.Graph(config=CONFIG), hidden=True)]
    app.layout = html.Div([*unseen, html.Nav(id="side"), body], className="shell")
    # `visit` follows the address bar itself, which pages rewrite without telling dcc.Location.
    app.clientside_callback(
        ClientsideFunction("amoeboid", "visit"),
        Output("visit", "data"),
        Input("address", "href"),
        Input("destination", "data"),
    )

    @app.callback(
        Output("side", "children"), Output("strip", "children"), Output("page", "children"), Input("visit", "data")
    )
    def open_page(visit: dict[str, str]) -> tuple[Any, Any, Any]:
        name = visit["path"].removeprefix(prefix).strip("/")
        side, strip, page = _page(name, dict(parse_qsl(visit["query"].removeprefix("?"), keep_blank_values=True)))
        return side, strip, html.Div(page, key=str(visit["number"]))

    for module in (board, cleaning, dataset_list, importing, jobs, report, shape_player, cell_click, viewer):
        module.register(app)
    install_responses(app)
    return app


def _health() -> str:
    return "ok"


def _page(name: str, query: dict[str, str]) -> tuple[Any, Any, Any]:
    dataset: Dataset | None = None
    try:
        if "demo" in query:
            dataset = workspace().demo(demo := query.pop("demo"), current_user())
            query = query or ({"resume": "1"} if name in DEMOS[demo].options else {})
        elif "data" in query:
            dataset = open_dataset(query.pop("data"))
        if dataset and (name == "import" or not dataset.record.imported):
            page = importing.import_page(open_dataset(dataset.id, to_change=True))
        elif name == "jobs":
            page = jobs.jobs_page()
        elif not name or (not dataset and name in ("import", "report", board.CLEANING, board.GROUPS)):
            page = home.home_page()
        elif dataset and name == "report":
            page = report.report_page(dataset)
        elif dataset and name == board.CLEANING:
            page = cleaning.cleaning_page(dataset, query)
        elif name == VIEWER:
            page = viewer.viewer_page(dataset, query)
        elif dataset and name == board.GROUPS:
            page = groups.groups_page(dataset, query)
        else:
            page = analysis_page(find_analysis(name), dataset, query)
    except InputError as error:
        page = html.Div(
            [
                html.H1("This address does not work"),
                html.P(in_page_words(str(error))),
                dcc.Link("Go to your data", address()),
            ],
            className="main",
        )
    confirmed = dataset if dataset and dataset.record.imported else None
    side, tabs = navigation(name, confirmed)
    if confirmed is None:
        return side, None, [None if dataset else tabs, page]
    return side, dataset_strip(confirmed, confirmed.record), [tabs, page]
