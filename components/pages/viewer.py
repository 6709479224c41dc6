"""The viewer. Its form goes to the server as on any page; the frame and the camera stay in assets/viewer.js."""

from collections.abc import Mapping
from dataclasses import fields, replace
from typing import Any

from dash import ALL, ClientsideFunction, Dash, Input, Output, State, ctx, dcc, html

from amoeboid.analysis import InputError
from amoeboid.analysis.structures import DRAWN
from amoeboid.analysis.viewing import Images, Placement, ViewerOptions
from amoeboid.demos import DEMOS
from amoeboid.views.viewer.colouring import GROUP, colour_choices, needed_analysis
from amoeboid.views.viewer.series import cell_title, series_figure
from amoeboid.views.words import count
from amoeboid.workspace.dataset import Dataset, Record
from amoeboid.workspace.files import fingerprint
from amoeboid.workspace.job import Status
from amoeboid.workspace.viewing import Viewed

from ..context import address, current_user, open_dataset, query_string
from ..server.viewing import source
from ..widgets.answers import loss_notice
from ..widgets.attributes import data
from ..widgets.choices import keeping
from ..widgets.form import entered, form
from ..widgets.navigation import VIEWER
from ..widgets.sections import graph
from ..widgets.status import follow, or_failure, status_strip, status_view
from ..widgets.structures import structure_card, structure_rows
from ..widgets.timeline import timeline

IN_THE_BROWSER = ("frame", "camera")
ATTACHING = "Show this movie's own images behind its tracks: one TIFF stack, or a TIFF for each frame."
DRAWING = "Mark a point, a line or an area, to measure the cells' distance from it."
LASSO = "lasso"  # the grouping that holds the groups which are named here
DEMO = "aligning"


def viewer_page(dataset: Dataset | None, query: Mapping[str, str]) -> html.Div:
    heading = [html.H1("Viewer"), html.P("What do the cells do?", className="question", id="viewer-facts")]
    if dataset is None:
        demo = dcc.Link(f"Open the demo “{DEMOS[DEMO].title}”", address(VIEWER, demo=DEMO))
        return html.Div(
            [*heading, html.P([dcc.Link("Upload tracks", address()), " first, or: ", demo])], className="main"
        )
    record = dataset.record
    options = ViewerOptions.of({name: own for name, own in query.items() if name not in (*IN_THE_BROWSER, "resume")})
    tracks = dataset.tracks()
    options = replace(options, movie=options.movie or tracks.cells["movie"].iloc[0])
    labels = [{"label": label, "value": movie} for movie, label in _movie_labels(dataset, record).items()]
    colours = [{"label": words, "value": name} for name, words in colour_choices(tracks).items()]
    choices = {"movie": keeping(options.movie, labels), "colour": keeping(options.colour, colours)}
    place = {"data": dataset.id, "seen": record.head} | {name: query.get(name) for name in IN_THE_BROWSER}
    owned = record.owner == current_user()
    canvas = html.Canvas(id="viewer-canvas", tabIndex=0, role="img", **_named("The movie. Space plays, arrows step."))
    results = [
        html.Div(
            [_tools(owned), html.Div(className="upload-state"), canvas, timeline("viewer")], className="card stage"
        ),
        html.Div(id="viewer-series"),
        html.Div(id="viewer-images"),
        structure_card(owned),
    ]
    main = [
        html.Div(heading, className="one-line"),
        *loss_notice(record.summary),
        status_strip("viewer"),
        html.Div(results, className="results"),
    ]
    return html.Div(
        [
            dcc.Store("viewer", data=place),
            *(dcc.Store(name) for name in ("viewer-view", "viewer-tick")),
            html.Div(main, className="main", **data(query="")),
            html.Aside(form("viewer", fields(ViewerOptions), options, choices), className="controls"),
        ],
        id="live",
        className="board viewer",
    )


def _movie_labels(dataset: Dataset, record: Record) -> dict[str, str]:
    """The condition comes first and as it is shown elsewhere, since the list cuts long names short."""
    tracks = dataset.tracks(record.imported)
    shown = record.appearance.shown(tracks.conditions) if len(tracks.conditions) > 1 else {}
    movies = tracks.cells.drop_duplicates("movie")
    names = zip(movies["movie"], (shown.get(own, "") for own in movies["condition"]), strict=True)
    return {movie: movie if movie.startswith(name) else f"{name} · {movie}" for movie, name in names}


def _named(label: str) -> dict[str, Any]:
    return {"aria-label": label}


def _button(text: str, action: str, **props: Any) -> html.Button:
    """assets/viewer.js carries out the action, and hides the buttons that do not apply."""
    return html.Button(text, **data(viewer=action), **props)


def _tools(owned: bool) -> html.Div:
    lasso = _button("Lasso", "lasso", title="Draw round cells. Or hold Shift and drag.", hidden=not owned)
    kinds = [_button(kind.capitalize(), "draw-kind", **data(kind=kind)) for kind in DRAWN]
    drawing = [
        *kinds,
        dcc.Input(id="viewer-structure", type="text", placeholder="Name"),
        _button("Save", "save-drawing"),
        _button("For all movies", "save-everywhere", title="Save it for every movie"),
        _button("Cancel", "stop-drawing"),
    ]
    general = [
        _button("Draw structure", "start-drawing", title=DRAWING, hidden=not owned),
        _button("Fit", "fit", title="Show the whole movie"),
        _button("From above", "above"),
        _button("Attach images…", "attach", title=ATTACHING, hidden=not owned),
        _button("Export movie", "export"),
    ]
    message = html.Span(id="viewer-message", role="status", className="facts")
    name = dcc.Input(id="viewer-group", type="text", placeholder="Name of a group")
    grouping = _button("Add to group", "add-to-group", **data(colour=f"{GROUP}:{LASSO}"))
    picking = [name, grouping, _button("Leave out", "leave-out"), _button("Clear", "clear")]
    undo = _button("Undo", "undo", hidden=True)
    return html.Div(
        [
            lasso,
            message,
            html.Span(picking, id="viewer-picking", hidden=True),
            html.Span(drawing, id="viewer-drawing", hidden=True),
            undo,
            html.Span(general, id="viewer-general"),
        ],
        className="actions",
    )


def register(app: Dash) -> None:
    @app.callback(
        Output("viewer-view", "data"),
        Input({"viewer": ALL}, "value"),
        Input("viewer-tick", "data"),
        Input("viewer-cancel", "n_clicks"),
        Input("viewer-retry", "n_clicks"),
        State("viewer", "data"),
    )
    def refresh(*values: Any) -> dict[str, Any]:
        def view() -> dict[str, Any]:
            dataset = open_dataset(values[-1]["data"])
            options = ViewerOptions.of(entered(ViewerOptions, ctx.inputs_list[0]))
            return _view(Viewed(dataset, dataset.record, options), ctx.triggered_id)

        return or_failure(view)

    def in_browser(name: str, *dependencies: Any, **keywords: Any) -> None:
        app.clientside_callback(ClientsideFunction("viewer", name), *dependencies, **keywords)

    in_browser("show", Input("viewer-view", "data"), State("viewer", "data"))
    cell, movie = Output({"viewer": "cell"}, "value"), Input({"viewer": "movie"}, "value")
    in_browser("noCell", cell, movie, prevent_initial_call=True)
    for button in ("save-structure", "upload-structure"):
        typed = State({"structure": ALL}, "value"), State("structure-scope", "value")
        in_browser("addStructure", Input(button, "n_clicks"), *typed, prevent_initial_call=True)
    in_browser("place", Input({"placement": ALL}, "value"), prevent_initial_call=True)


def _view(viewed: Viewed, trigger: object) -> dict[str, Any]:
    options, movie, record, attached = viewed.options, viewed.movie, viewed.record, viewed.attached
    if options.colour not in colour_choices(viewed.tracks):
        raise InputError(f"These tracks cannot be coloured by {options.colour!r}. Choose something else.")
    status, stamp = Status("done"), fingerprint([record.images.get(movie.name), record.appearance])
    colours = source(viewed, "colours", "colour", "images", stamp=stamp)
    if needed := needed_analysis(options.colour):
        job, status = follow(viewed.dataset, viewed.spec_of(needed, current_user()), trigger)
        colours += f"&job={job.id}"
    view, owned = status_view(status), record.owner == current_user()
    view["query"] = query_string({"data": viewed.dataset.id} | options.changed())
    offered = {
        "outlines": movie.likeness is not None,
        "images": attached is not None,
        "channel": attached is not None and len(attached.images.levels) > 1,
        "as_read": options.as_read or record.current != record.imported,
    }
    view["idle"] = [name for name, applies in offered.items() if not applies]
    view["updates"] |= {
        "viewer-facts": {"children": _facts(viewed)},
        "viewer-series": {"children": _series(viewed)},
        "viewer-images": {"children": _images(viewed, owned)},
        "viewer-structures": {"children": structure_rows(viewed, owned)},
    }
    if status.state == "done":
        per_frame = viewed.shows_images or (options.outlines and offered["outlines"])
        view["stage"] = {
            "movie": source(viewed, "movie"),
            "colours": colours,
            "frame": source(viewed, "frame", "outlines", "images", "channel", stamp=stamp) if per_frame else None,
            "onImages": viewed.shows_images,
            "attached": attached and {"folder": attached.folder.name, "base": attached.placement.changed()},
            "seen": record.head,
            "owned": owned,
            "drawable": owned and viewed.tracks_id == record.current,
            "file": f"{record.name}-{movie.name}",
            **{name: getattr(options, name) for name in ("cell", "tail", "rate")},
        }
    return view


def _facts(viewed: Viewed) -> str:
    movie = viewed.movie
    facts = [f"{count(len(movie.tracks.cells), 'track')} in {count(len(movie.frames), 'frame')}."]
    if viewed.record.summary["movies"] > 1:  # the list cuts long names short
        facts.insert(0, f"{_movie_labels(viewed.dataset, viewed.record).get(movie.name, movie.name)}:")
    if not movie.tracks.provenance.shared_clock:
        facts.append("Start frames are unknown, so cells that appear together may not have been there together.")
    if viewed.options.outlines and movie.likeness and movie.likeness.rebuilt:
        facts.append("Outlines are rebuilt from the shape variables.")
    if viewed.attached and not viewed.attached.placement.pixel_size:
        facts.append("The images show once they have a pixel size, below.")
    return " ".join(facts)


def _series(viewed: Viewed) -> Any:
    if (name := viewed.options.cell) is None:
        return None
    if (cell := viewed.movie.cell(name)) is None:
        cleaned = " If it was cleaned away, tick Before cleaning." * (viewed.tracks_id != viewed.record.imported)
        return html.P(f"This movie has no cell {name}.{cleaned}", className="warning")
    figure = graph(series_figure(cell, viewed.options.colour, viewed.movie.zero_frame))
    figure.responsive = True
    return html.Section([html.H2(cell_title(cell)), figure], className="card")


def _images(viewed: Viewed, owned: bool) -> html.Section | None:
    if (attached := viewed.attached) is None:
        return None
    parts: list[Any] = [html.H2("Images"), html.P(_describe(attached.images), className="caption")]
    if owned:
        unit = viewed.movie.tracks.length_unit
        ask = f"Nothing says how large a pixel is in {unit}. Enter that; it is 1 if the tracks are in pixels."
        question = data(confirm="Remove these images from the dataset? This cannot be undone.")
        controls = form("placement", fields(Placement), attached.placement)
        parts += [
            html.P(ask, className="warning", hidden=attached.placement.pixel_size is not None),
            html.Div(controls, className="roles", key=attached.folder.name),
            html.Div([_button("Replace…", "attach"), _button("Remove", "remove", **question)], className="actions"),
        ]
    return html.Section(parts, className="card")


def _describe(images: Images) -> str:
    facts = [count(images.frames, "frame"), f"{images.width} × {images.height} pixels"]
    facts += [f"the brightest of {images.depth} planes"] * (images.depth > 1)
    facts += [count(len(images.levels), "channel")] * (len(images.levels) > 1)
    return f"{images.name}: {', '.join(facts)}."
