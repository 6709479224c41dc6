"""Figures lead to cells: a click on a point shows that cell's track, and its frame if the point stands for one."""

import json
from typing import Any

import numpy as np
from dash import ALL, ClientsideFunction, Dash, Input, Output, State, html

from amoeboid.analysis.cleaning import cell_key
from amoeboid.views.single_track import track_figure
from amoeboid.views.words import count

from ..context import open_dataset
from .attributes import data
from .board import CLEANING
from .sections import graph


def register(app: Dash) -> None:
    app.clientside_callback(ClientsideFunction("amoeboid", "pickCell"), Input({"graph": ALL}, "clickData"))

    @app.callback(
        Output("popup", "children"), Input("picked", "data"), State("board", "data"), prevent_initial_call=True
    )
    def show(picked: list[Any] | None, place: dict[str, str]) -> Any:
        if not picked or not place["data"]:
            return None
        (movie, cell, *frame), dataset = picked, open_dataset(place["data"])
        cleaning = place["name"] == CLEANING
        tracks = dataset.tracks(dataset.record.imported if cleaning else "")
        found = np.flatnonzero((tracks.cells["movie"] == movie) & (tracks.cells["cell"] == cell))
        if not found.size:
            return None
        buttons = [html.Button("Close", **data(close="popup"))]
        for text, option in (("Leave out", "left_out"), ("Always keep", "kept")) if cleaning else ():
            buttons.append(html.Button(text, **data(pick=json.dumps([option, cell_key(movie, cell)]))))
        figure = graph(track_figure(tracks, found[0], *frame[:1]))
        figure.responsive = True  # as wide as the pop-up
        title = html.H2(
            f"Track {cell}{'' if movie == cell else f', movie {movie}'}: {count(tracks.lengths[found[0]], 'point')}"
        )
        return html.Div([title, figure, html.Div(buttons, className="actions")], className="card popup", role="dialog")

    app.clientside_callback(
        ClientsideFunction("amoeboid", "pickByHand"),
        Input("hand-picked", "data"),
        State({"option": "left_out"}, "value"),
        State({"option": "kept"}, "value"),
        State({"option": "kept"}, "options"),
        prevent_initial_call=True,
    )
