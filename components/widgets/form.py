"""Settings to controls, and back."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import Field, fields
from typing import Any, Literal, get_args, get_origin

from dash import dcc, html

from amoeboid.analysis import Settings, as_text, required_type
from amoeboid.project import FILE_OPTION

from .attributes import data

Choices = Mapping[str, Sequence[Mapping[str, Any]]]
# These accept far more than anyone would slide to; the box beside the slider takes the rest.
_SLIDERS = {"alpha": (0.001, 0.2, 0.001), "min_effect": (0.0, 1.5, 0.01)}
_BLANKS = {
    "measures": "All",
    "group_by": "All cells together",
    "drawn_conditions": "The first three",
    "control": "None",
    "towards": "+x",
    "share_of": "None",
    "kind": "Choose…",
}


def form(group: str, specs: Sequence[Field[Any]], values: Settings, choices: Choices | None = None) -> list[Any]:
    """A control per field, with the id `{group: name}`. `choices` turns a field into a list to pick from."""
    rows = {spec.name: _row(group, spec, getattr(values, spec.name), (choices or {}).get(spec.name)) for spec in specs}
    advanced = [spec.name for spec in specs if spec.metadata["advanced"]]
    shown: list[Any] = [row for name, row in rows.items() if name not in advanced]
    if advanced:
        more = [html.Summary("More options"), *(rows[name] for name in advanced)]
        shown.append(html.Details(more, open=bool(values.changed().keys() & advanced)))
    return shown


def entered(settings: type[Settings], controls: Sequence[Mapping[str, Any]]) -> dict[str, Any]:
    """The values of a form, from the controls as Dash lists them for an ALL pattern."""
    kinds = {spec.name: required_type(spec) for spec in fields(settings)}
    values = {next(iter(control["id"].values())): control.get("value") for control in controls}
    return {name: bool(value) if kinds.get(name) is bool else value for name, value in values.items()}


def _row(group: str, spec: Field[Any], value: Any, choices: Sequence[Mapping[str, Any]] | None) -> html.Div:
    # A structure can be typed in many ways, so its choices only fill the box.
    choices, offers = (None, choices or ()) if spec.name == "structure" else (choices, ())
    control = _control({group: spec.name}, spec, value, choices)
    label, help_text = spec.metadata["label"], html.Small(spec.metadata["help"])
    if required_type(spec) is bool:
        body = [control, help_text]
    elif isinstance(control, dcc.Input):
        box = html.Label([html.Span(label, className="label"), control])
        body = [box, *_slider({group: spec.name}, spec), help_text]
    else:
        body = [html.Span(label, className="label"), control, help_text]
    if spec.name.endswith(FILE_OPTION):
        choose = html.Button("Choose an image…", **data(attach=spec.name))
        remove = html.Button("Remove", **data(fill=json.dumps([{group: spec.name}, ""])))
        body.insert(1, html.Div([choose, remove], className="actions"))
    if offers:
        buttons = [
            html.Button(own["value"], **data(fill=json.dumps([{group: spec.name}, own["value"]]))) for own in offers
        ]
        body.insert(1, html.Div(buttons, className="offers"))
    return html.Div(body, className="field", **data(option=spec.name))


def _slider(identity: dict[str, str], spec: Field[Any]) -> list[html.Div]:
    """The place for a slider, which assets/view.js ties to the box of this id."""
    limits = _SLIDERS.get(spec.name, (spec.metadata["low"], spec.metadata["high"], spec.metadata["step"]))
    if None in limits or spec.type not in (int, float):
        return []
    return [html.Div(**data(slider=json.dumps([identity, *limits])))]


def _control(identity: dict[str, str], spec: Field[Any], value: Any, choices: Any) -> Any:
    kind, meta = required_type(spec), spec.metadata
    several, optional = get_origin(kind) is tuple, kind != spec.type
    if kind is bool:
        return dcc.Checklist([{"label": meta["label"], "value": "on"}], ["on"] if value else [], id=identity)
    if spec.name == "sectors" and choices:
        return dcc.Checklist(choices, list(value), id=identity, className="sectors")
    if get_origin(item := get_args(kind)[0] if several else kind) is Literal:
        choices = [{"label": str(choice)[:1].upper() + str(choice)[1:], "value": choice} for choice in get_args(item)]
    if choices is not None:
        picked = list(value or ()) if several else value
        manner: dict[str, Any] = {"multi": several, "clearable": several or optional, "searchable": len(choices) > 8}
        blank = _BLANKS.get(spec.name, "None" if several else "Automatic")
        return dcc.Dropdown(choices, picked, id=identity, placeholder=blank, **manner)
    items = value if isinstance(value, tuple) else [value]
    text = ",".join(repr(own).removesuffix(".0") if isinstance(own, float) else as_text(own) for own in items)
    return dcc.Input(text, type="text", debounce=True, id=identity, readOnly=spec.name.endswith(FILE_OPTION))
