"""The viewer's card that lists the dataset's structures, and takes a new one that is typed or uploaded."""

from collections.abc import Mapping
from dataclasses import fields
from typing import Any

from dash import dcc, html

from amoeboid.analysis.readers import NewStructure
from amoeboid.analysis.structures import EVERY_MOVIE, shape_of
from amoeboid.views.words import count
from amoeboid.workspace.viewing import Viewed

from ..context import address
from .attributes import data
from .form import form

ABOUT = (
    "The distance to each structure, and the speed of approach, are measures on every page. Draw one on the movie, "
    "type it, or upload a table of x and y, ImageJ ROIs, or a TIFF mask."
)
ANALYSED = {"relation": "Against distance", "direction": "Direction", "contacts": "Contacts", "maxent": "J and H"}


def structure_card(owned: bool) -> html.Section:
    """The form stays while the movie changes. `structure_rows` fills the list."""
    specs = [spec for spec in fields(NewStructure) if spec.name != "movie"]
    scope = dcc.RadioItems(
        {"movie": "In this movie", "all": "In every movie"}, "movie", id="structure-scope", inline=True
    )
    buttons = [html.Button("Save the shape", id="save-structure"), html.Button("Upload…", id="upload-structure"), scope]
    new = [
        html.Summary("Type or upload a structure"),
        html.Div(form("structure", specs, NewStructure()), className="roles"),
        html.Div(buttons, className="actions"),
        html.Div(className="upload-state"),
    ]
    parts = [html.H2("Structures"), html.P(ABOUT, className="caption"), html.Div(id="viewer-structures")]
    return html.Section([*parts, html.Details(new, hidden=not owned)], id="structures", className="card")


def structure_rows(viewed: Viewed, owned: bool) -> list[html.Div]:
    dataset, rows = viewed.dataset, []
    for name, shapes in dataset.tracks().structures.items():
        parts: list[Any] = [html.B(name), html.Span(_in_words(shapes, viewed), className="facts")]
        parts += [dcc.Link(words, address(page, data=dataset.id, structure=name)) for page, words in ANALYSED.items()]
        if owned:
            parts.append(html.Button("Remove", **data(viewer="remove-structure", name=name)))
        rows.append(html.Div(parts, className="version"))
    return rows


def _in_words(shapes: Mapping[str, Any], viewed: Viewed) -> str:
    stored, movies = shapes.get(viewed.movie.name, shapes.get(EVERY_MOVIE)), viewed.record.summary["movies"]
    where = (
        "" if movies == 1 else "; in every movie" if EVERY_MOVIE in shapes else f"; in {count(len(shapes), 'movie')}"
    )
    if stored is None:
        return f"not in this movie{where}"
    shape, unit = shape_of(stored), viewed.tracks.length_unit
    return shape.words + f", radius {shape.radius:g} {unit}" * bool(shape.radius) + where
