"""The page that builds the report, and then offers it."""

from typing import Any

from dash import ClientsideFunction, Dash, Input, Output, State, ctx, dcc, html

from amoeboid.workspace.dataset import Dataset
from amoeboid.workspace.tasks import report_spec

from ..context import address, current_user, open_dataset
from ..widgets.answers import loss_notice
from ..widgets.status import follow, status_strip, status_view


def report_page(dataset: Dataset) -> html.Div:
    about = (
        "One HTML page that opens without a network: every analysis that these data allow, with the options that you "
        "last used, and a methods paragraph that states them."
    )
    link = html.A("Download the report", id="report-link", className="button primary")
    body = [
        html.H1("Report"),
        html.P(about, className="question"),
        *loss_notice(dataset.record.summary),
        status_strip("report"),
    ]
    stores = [dcc.Store("report", data=dataset.id), dcc.Store("report-view"), dcc.Store("report-tick")]
    return html.Div([*stores, *body, html.Div(link, className="when-done")], id="live", className="main")


def register(app: Dash) -> None:
    @app.callback(
        Output("report-view", "data"),
        Input("report-tick", "data"),
        Input("report-cancel", "n_clicks"),
        Input("report-retry", "n_clicks"),
        State("report", "data"),
    )
    def refresh(*values: Any) -> dict[str, Any]:
        dataset = open_dataset(values[-1])
        job, status = follow(dataset, report_spec(dataset.record, current_user()), ctx.triggered_id)
        view = status_view(status)
        view["updates"]["report-link"] = {"href": address(f"download/{dataset.id}/report.html", job=job.id)}
        return view

    app.clientside_callback(ClientsideFunction("amoeboid", "drawReport"), Input("report-view", "data"))
