"""What a dataset offers to pick from in a form."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any

from dash import html

from amoeboid.analysis.cleaning import cell_key
from amoeboid.analysis.groups import grouping_names
from amoeboid.analysis.kinematics import DISTANCE, FAST_STATE, OF_TRACKS, outcome_names
from amoeboid.analysis.motility import MEASURES
from amoeboid.analysis.parts import NO_CONDITION
from amoeboid.views.conditions import MOST_DRAWN
from amoeboid.views.words import capitalised
from amoeboid.workspace.dataset import Dataset

from ..context import address, current_user
from .form import Choices
from .kind_choices import feature_choices, grouping_words, rule_names

MOST_CHOICES, MOST_OFFERED = 3000, 6
_SECTOR_WORDS = {
    ("shape", 3): ("stretch, speed", "bend, turn", "flatten"),
    ("shape", 2): ("even: stretch, speed", "odd: bend, turn"),
    ("uropod", 3): ("forward speed", "turn, sideways"),
    ("uropod", 2): ("forward speed", "turn, sideways"),
    ("tracks", 3): ("along z", "in the xy plane"),
    ("tracks", 2): ("speed, measurements", "in the xy plane"),
    ("lab", 3): ("size, along z", "velocity, tilt", "elongation", "three-sided"),
    ("lab", 2): ("size", "velocity", "elongation", "three-sided"),
}


def dataset_choices(dataset: Dataset, names: Collection[str]) -> Choices:
    record = dataset.record
    summary, look, level = record.summary, record.appearance, record.summary["level"]
    level = "lab" if level == "tracks" and summary.get("lab_shape") else level
    choices: dict[str, Any] = {
        "sectors": [
            {"label": _sector_label(m, words, pictured=level not in ("tracks", "lab")), "value": m}
            for m, words in enumerate(_SECTOR_WORDS[level, summary["dimensions"]])
        ],
        "measurements": _plain(summary["measurements"]),
    }
    if (level, summary["dimensions"]) == ("tracks", 2) and not summary["measurements"]:
        choices["sectors"] = []  # there is only one
    if "group_by" in names:
        columns = grouping_names(summary)
        rules = [name for name in rule_names(record.settings_of(current_user())) if name not in columns]
        choices["group_by"] = _plain(columns) + [{"label": grouping_words(name), "value": name} for name in rules]
    if "features" in names:
        choices["features"] = feature_choices(summary)
    if "share_of" in names or "against" in names:
        choices |= _measure_choices(summary, names)
    if "structure" in names and (structures := _structures(dataset, summary)):
        choices["structure"] = _plain(structures)
    if "control" in names:
        choices["control"] = [{"label": new, "value": old} for old, new in look.shown(summary["conditions"]).items()]
    if "drawn_conditions" in names:
        # Conditions are numbered as they are shown, where movies without one count too.
        many = len(summary["conditions"]) >= MOST_DRAWN and len(dataset.tracks().conditions) > MOST_DRAWN
        shown = look.shown([name or NO_CONDITION for name in dataset.tracks().conditions] if many else ())
        choices["drawn_conditions"] = [{"label": name, "value": at} for at, name in enumerate(shown.values(), 1)]
    for label in {"movie", "cell"} & set(names):
        choices[label] = _plain(dataset.tracks().cells[label].unique()[:MOST_CHOICES])
    return choices


def _structures(dataset: Dataset, summary: Mapping[str, Any]) -> list[str]:
    """The saved ones, the kinds of cell, and the columns that sound like distances."""
    saved = summary.get("structures", [])
    kinds = dataset.tracks().cells.get("type", ()) if "type" in summary.get("text_columns", ()) else ()
    columns = [
        name for name in summary["measurements"] if "dist" in name.lower() and name.removeprefix(DISTANCE) not in saved
    ]
    return [*saved, *[*(f"type = {kind}" for kind in dict.fromkeys(kinds) if kind), *columns][:MOST_OFFERED]]


def measure_names(summary: Mapping[str, Any]) -> html.Details:
    """For a form in which measures are typed."""
    names = ", ".join([*outcome_names(summary["measurements"], summary["dimensions"]), FAST_STATE])
    return html.Details([html.Summary("Measures in these data"), html.Small(names)], className="field")


def _measure_choices(summary: Mapping[str, Any], names: Collection[str]) -> dict[str, Any]:
    """Of Compare, of a time course, whose measures are typed, and of one measure against another."""
    outcomes, plain = feature_choices(summary), outcome_names(summary["measurements"], summary["dimensions"])
    if "against" in names:
        return dict.fromkeys(("measure", "against"), outcomes)
    shares = {"share_of": [own for own in outcomes[: len(plain)] if own["value"] not in OF_TRACKS]}
    if "factors" not in names:
        return shares
    ours = [{"label": capitalised(own.words), "value": name} for name, own in MEASURES.items() if name not in plain]
    return shares | {
        "measures": [*outcomes[: len(plain) + 1], *ours, *outcomes[len(plain) + 1 :]],
        "factors": _plain([name for name in summary.get("text_columns", ()) if name != "parent"]),
    }


def cell_choices(dataset: Dataset, picked: Collection[str]) -> list[dict[str, str]]:
    """The cells as they were read, for picking by hand. Any other can be picked by a click on its track."""
    cells = dataset.tracks(dataset.record.imported).cells.head(MOST_CHOICES)
    several = cells["movie"].nunique() > 1
    labels = {key: key for key in picked} | {
        cell_key(movie, cell): f"{cell} ({movie})" if several else cell
        for movie, cell in zip(cells["movie"], cells["cell"], strict=True)
    }
    return [{"label": label, "value": key} for key, label in labels.items()]


def _plain(values: Collection[str]) -> list[dict[str, str]]:
    return [{"label": value, "value": value} for value in values]


def _sector_label(m: int, words: str, pictured: bool) -> html.Span:
    picture = [html.Img(src=address(f"assets/sector-{m}.svg"), alt="")] if pictured else []
    return html.Span([*picture, html.Span([html.B(f"m = {m} "), words])], className="sector")


def keeping(asked: Any, offered: Sequence[Mapping[str, Any]]) -> list[Any]:
    """A list would silently drop a name that the data no longer have. Kept, it is refused with a message."""
    known = {choice["value"] for choice in offered} | {None}
    gone = [name for name in (asked if isinstance(asked, tuple) else [asked]) if name not in known]
    return [*offered, *({"label": f"{name} (not in these data)", "value": name} for name in gone)]
