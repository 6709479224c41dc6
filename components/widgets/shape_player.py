"""The shape page's own screens: a cell playing through time, corrections to its axis, and the mode explorer."""

from dataclasses import replace
from typing import Any

from dash import ALL, ClientsideFunction, Dash, Input, Output, State, ctx, dcc, html

from amoeboid.analysis import HARMONICS, InputError
from amoeboid.analysis.surfaces import ShapeOptions, correct_axis, find_cell, one_cell
from amoeboid.views.drawing.screen import CONFIG
from amoeboid.views.surfaces.scenes import cell_scene, sphere_scene
from amoeboid.workspace.dataset import Dataset

from ..context import address, open_dataset
from .form import entered
from .navigation import go_to
from .timeline import timeline

# Each slider's name, symbol, and meaning when positive, in the order of the shape variables.
SLIDERS = {
    3: (
        ("Stretch", "l = 2, m = 0", "longer along the axis"),
        ("Tilt", "l = 2, m = 1", "front to one side, rear to the other"),
        ("Flattening", "l = 2, m = 2", "oval in cross-section"),
        ("Front narrowing", "l = 3, m = 0", "wide rear"),
        ("Bend", "l = 3, m = 1", "both ends to one side"),
        ("Crossed flattening", "l = 3, m = 2", "front across rear"),
        ("Three-sidedness", "l = 3, m = 3", "triangular section"),
    ),
    2: (
        ("Stretch", "c2_even", "longer along the axis"),
        ("Tilt", "c2_odd", "front to one side, rear to the other"),
        ("Front narrowing", "c3_even", "wide rear"),
        ("Bend", "c3_odd", "both ends to one side"),
    ),
}
LARGEST_DEFORMATION = 0.25


def player(dataset: Dataset) -> html.Div:
    summary = dataset.record.summary
    # Its variables are those about a polarity axis.
    explorer = html.Div(_explorer(summary["dimensions"]), hidden=summary["level"] == "tracks")
    return html.Div([_playback(), explorer])


def _playback() -> html.Div:
    graphs = [dcc.Graph(name, config=CONFIG, clear_on_unhover=True) for name in ("shape-view", "shape-series")]
    corrections = [
        html.Button("Use the clicked point as the rear", id="shape-set-rear", disabled=True),
        html.Button("Swap front and rear", id="shape-flip"),
        html.Button("Undo last correction", id="shape-undo"),
    ]
    hint = "If the rear is wrong, pause and click the right spot on the boundary. Neighbouring frames will follow."
    return html.Div(
        [
            *(dcc.Store(name) for name in ("shape-scene", "shape-row", "shape-tap", "shape-click")),
            html.H2(id="shape-title"),
            html.Div(graphs, className="shape-pair"),
            timeline("shape"),
            html.P(id="shape-note", className="caption", role="status"),
            html.Div([html.P(hint, className="caption"), html.Div(corrections, className="actions")], id="shape-edit"),
        ],
        className="card",
    )


def _explorer(dimensions: int) -> html.Div:
    def slider(identity: Any, label: list[Any], low: float, high: float, step: float, value: float) -> html.Div:
        control = dcc.Slider(low, high, step, value=value, marks=None, updatemode="drag", id=identity)
        return html.Div([html.Div(label), control], className="mode", role="group")

    limit = LARGEST_DEFORMATION
    sliders = [
        slider({"mode": n}, [html.B(name), f" ({symbol}) ", html.Small(meaning)], -limit, limit, 0.01, 0 if n else 0.1)
        for n, (name, symbol, meaning) in enumerate(SLIDERS[dimensions])
    ]
    turn = slider("shape-turn", [html.B("Turn about the axis"), " (degrees)"], 0, 360, 5, 0)
    caption = {
        3: "Orange bulges out and blue sinks in. A turn about the axis leaves m = 0 as it is; m = 1 repeats after a "
        "full turn, m = 2 after half of one. Only variables of equal m can drive each other in a linear model.",
        2: "A mirror along the axis leaves the even variables as they are, and reverses the odd ones. Only variables "
        "of the same kind can drive each other in a linear model.",
    }
    orders = [m for _, m in HARMONICS] if dimensions == 3 else [0] * len(SLIDERS[2])
    picture = [dcc.Graph("shape-sphere", config=CONFIG), html.P(caption[dimensions], className="caption")]
    return html.Div(
        [
            dcc.Store("shape-modes", data={**sphere_scene(dimensions), "orders": orders}),
            html.H2("What each variable means"),
            html.Div(
                [html.Div(picture), html.Div([*sliders, html.Div(turn, hidden=dimensions == 2)])],
                className="shape-pair",
            ),
        ],
        className="card",
    )


def register(app: Dash) -> None:
    @app.callback(
        Output("shape-scene", "data"),
        Output("shape-title", "children"),
        Output("shape-note", "children"),
        Output("shape-edit", "hidden"),
        Output("shape-undo", "disabled"),
        Input({"option": ALL}, "value"),
        State("board", "data"),
    )
    def load(_values: Any, place: dict[str, str]) -> tuple[Any, ...]:
        try:
            dataset, options = open_dataset(place["data"]), ShapeOptions.of(entered(ShapeOptions, ctx.inputs_list[0]))
            record, current = dataset.record, dataset.tracks()
            movie, name = current.cells.loc[find_cell(current, options.movie, options.cell), ["movie", "cell"]]
            # Corrections come before cleaning, which may renumber frames, so the cell is shown as it was read.
            imported, own = dataset.tracks(record.imported), _corrections_of(dataset, [movie, name])
            cell = one_cell(correct_axis(imported, own), find_cell(imported, movie, name))
            scene = cell_scene(cell, options.sectors)
        except InputError as error:
            return None, "", str(error), True, True
        note = scene["note"] + " The cell is played as it was read, before cleaning." * bool(record.revision.cleaning)
        return scene, scene["title"], note, not any(scene["rears"]), not own

    @app.callback(
        Output("shape-note", "children", allow_duplicate=True),
        Input("shape-set-rear", "n_clicks"),
        Input("shape-flip", "n_clicks"),
        Input("shape-undo", "n_clicks"),
        State("shape-click", "data"),
        State("board", "data"),
        prevent_initial_call=True,
    )
    def correct(_set: int, _flip: int, _undo: int, click: dict[str, Any], place: dict[str, str]) -> str:
        try:
            dataset, (movie, cell) = open_dataset(place["data"], to_change=True), click["key"]
            revision = (record := dataset.record).revision
            corrections = list(revision.axis_corrections)
            if ctx.triggered_id == "shape-flip":
                corrections.append({"movie": movie, "cell": cell, "flip": True})
            elif ctx.triggered_id == "shape-set-rear":
                corrections.append(
                    {"movie": movie, "cell": cell, "frame": click.get("frame"), "rear": click.get("rear")}
                )
            elif own := _corrections_of(dataset, click["key"]):
                del corrections[-1 - corrections[::-1].index(own[-1])]
            dataset.revise(replace(revision, axis_corrections=corrections), record.head)
        except InputError as error:
            return str(error)
        go_to(address("shape", data=dataset.id, resume=1))
        return "The axis is corrected."

    def in_browser(name: str, *dependencies: Any, **keywords: Any) -> None:
        app.clientside_callback(ClientsideFunction("shape", name), *dependencies, **keywords)

    scene, row = Input("shape-scene", "data"), Input("shape-row", "data")
    in_browser("open", Output("shape-row", "data"), scene)
    in_browser(
        "draw",
        Output("shape-view", "figure"),
        Output("shape-series", "figure"),
        Output("shape-click", "data"),
        Output("shape-set-rear", "disabled"),
        scene,
        row,
        Input("shape-tap", "data"),
        State("shape-view", "hoverData"),
    )
    in_browser(
        "deform",
        Output("shape-sphere", "figure"),
        Input({"mode": ALL}, "value"),
        Input("shape-turn", "value"),
        State("shape-modes", "data"),
    )


def _corrections_of(dataset: Dataset, key: list[str]) -> list[dict[str, Any]]:
    return [own for own in dataset.record.revision.axis_corrections if [own["movie"], own["cell"]] == key]
