"""Groups of cells. A grouping is a text column of `Tracks.cells`, in which an empty text is no group."""

import re
from collections.abc import Iterable
from contextlib import suppress
from typing import NamedTuple

import numpy as np
import pandas as pd

from .. import Array, InputError, Tracks, UnsuitableData
from ..kinematics import APPROACH, DISTANCE, FAST_STATE, Recipe, outcome_names
from .part import NO_CONDITION, Part, Row, conditions_of

GROUP_LIMIT = 24
EMPTY_GROUP = "No cell is in this group."
CIRCULAR = "The groups were defined by this measure, or by one that says much the same, so it is not tested."
PACE, PERSISTENCE, DIRECTION = MOTION = ("pace", "persistence", "direction")
CHANGE = "change"  # along a track
# What cells differ in once they are chosen by a measure. Any other that is no column counts for all of `MOTION`.
_ASPECTS = {
    **dict.fromkeys(("speed", "speed_xy", "speed_z", "arrest_coefficient", "path_length", "population"), (PACE,)),
    **dict.fromkeys(
        ("straightness", "turning_angle", "direction_autocorrelation", "msd_exponent", "persistence_time"),
        (PERSISTENCE,),
    ),
    **dict.fromkeys(("displacement", "diffusion_coefficient", "model_diffusion", FAST_STATE), (PACE, PERSISTENCE)),
    **dict.fromkeys(("position", "fmi_along", "fmi_across", "J", "Hx", "Hy", "Hz"), (DIRECTION,)),
    "duration": ("duration",),
}
_WORDS = {name: name.replace("_", " ") for name in _ASPECTS} | {"population": "speed"}


def group_labels(tracks: Tracks, name: str) -> pd.Categorical:
    """Each cell's group, or NaN. The categories are in order, and include a group that has no cells.

    `name` is a grouping, a text column, or a column of numbers that has one value along each track. Where a text
    changes along a track, the one that it has for longest counts.
    """
    if name in tracks.cells and name != "frame_interval":
        labels = tracks.cells[name]
    elif name in tracks.texts:
        labels = _commonest(tracks, tracks.text(name))
    elif name in tracks.measurements:
        labels = _numbered(tracks, name)
    else:
        known = f"Choose from: {', '.join(tracks.texts)}; or" if tracks.texts else "Define some under Groups, or"
        raise InputError(f"These data have no groups called {name!r}. {known} give a threshold, such as 'speed > 2'.")
    defined = tracks.provenance.groupings.get(name, {}).get("groups", ())
    names = [*defined, *sorted(set(labels) - {"", *defined}, key=_in_reading_order)]
    if not 0 < len(names) <= GROUP_LIMIT:
        raise InputError(f"{name} would make {len(names):,} groups. From 1 to {GROUP_LIMIT} can be analysed.")
    return pd.Categorical(labels.where(labels != ""), names)


class Group(NamedTuple):
    """The `members` of a part. There may be none."""

    key: Row
    whole: Tracks
    members: Array

    @property
    def tracks(self) -> Tracks:
        if not self.members.any():
            raise UnsuitableData(EMPTY_GROUP)
        return self.whole.group(self.members)


def groups_of(tracks: Tracks, name: str, by_condition: bool) -> list[Group]:
    """Every group, in each condition or over all of them."""
    labels, cells = group_labels(tracks, name), tracks.cells.groupby("condition", sort=False).indices.values()
    parts = zip(conditions_of(tracks), cells, strict=True) if by_condition else [(Part({}, tracks), slice(None))]
    return [
        Group(part.key | {"group": group}, part.tracks, labels.codes[own] == code)
        for part, own in parts
        for code, group in enumerate(labels.categories)
    ]


def defining_measures(tracks: Tracks, name: str) -> tuple[str, ...]:
    """The measures by which the cells were put into these groups; none for labels that came with the data."""
    defined = tracks.provenance.groupings.get(name)
    return tuple(defined["measures"]) if defined else (name,)


def group_notes(tracks: Tracks, name: str) -> tuple[str, ...]:
    """What every result per group says of how its cells were chosen."""
    notes = []
    if left := int(group_labels(tracks, name).isna().sum()):
        notes.append(f"{left:,} of {len(tracks.cells):,} tracks are in no group, and were left out.")
    if name in tracks.provenance.groupings and (measures := defining_measures(tracks, name)):
        words = ", ".join(_WORDS.get(own, own) for own in measures)
        notes.append(f"These cells were chosen by {words}, which shapes what they show of it.")
    return tuple(notes)


def aspects_of(tracks: Tracks, measures: Iterable[str]) -> set[str]:
    """What these measures are about: some of `MOTION`, `CHANGE`, or columns of the data."""
    aspects = set[str]()
    for name in measures:
        with suppress(InputError):
            name, stages = Recipe.of(name, outcome_names(tracks.measurements, tracks.dimensions), tracks.texts)
            aspects.update(CHANGE for stage in stages if stage in ("first", "last", "change"))
        if name.startswith((DISTANCE, APPROACH)):  # cells that end up near a structure went towards it
            aspects.add(DIRECTION)
            continue
        is_column = name in tracks.columns or name in tracks.cells or name in tracks.words
        aspects.update(_ASPECTS.get(name, [name] if is_column or name.startswith("recorded ") else MOTION))
    return aspects


def is_circular(tracks: Tracks, name: str, measure: str, between_groups: bool = False) -> bool:
    """Whether `measure` defined the groups `name`, or says much the same as one that did, and must not be tested.

    Groups that were told apart by any measure of motion differ from each other in all of them, if only through
    the noise, which makes slow cells seem to turn more. `between_groups` asks about such a comparison.
    """
    return says_the_same(tracks, defining_measures(tracks, name), measure, between_groups)


def says_the_same(tracks: Tracks, measures: Iterable[str], measure: str, all_motion: bool) -> bool:
    """Whether `measure` is about the same as any of the `measures`. `all_motion` may be taken as one."""
    defining = aspects_of(tracks, measures)
    if all_motion and defining & set(MOTION):
        defining.update(MOTION)
    return bool(defining & aspects_of(tracks, [measure]) - {CHANGE})


def group_shares(tracks: Tracks, labels: pd.Categorical, by: tuple[str, ...] = ("condition",)) -> pd.DataFrame:
    """A row per `group` and value of the labels `by`, with its `tracks` and their `share` of those in any group."""
    cells = tracks.cells[list(by)].replace({"condition": {"": NO_CONDITION}})
    members = pd.get_dummies(labels).groupby([cells[label] for label in by], sort=False).sum()
    members.columns = pd.Index(list(labels.categories), name="group")
    shares = members.div(members.sum(axis=1), axis=0)
    return pd.DataFrame({"tracks": members.stack(), "share": shares.stack()}).reset_index()


def _commonest(tracks: Tracks, text: pd.Categorical) -> pd.Series:
    points = pd.DataFrame({"cell": tracks.cell_index, "text": text}).dropna().astype({"text": str}).value_counts()
    commonest = points.sort_index().sort_values(ascending=False, kind="stable").reset_index().drop_duplicates("cell")
    return commonest.set_index("cell")["text"].reindex(tracks.cells.index, fill_value="")


def _numbered(tracks: Tracks, name: str) -> pd.Series:
    low, high = (reduce.reduceat(tracks.columns[name], tracks.starts[:-1]) for reduce in (np.fmin, np.fmax))
    if (low < high).any():
        raise InputError(f"{name} changes along a track. To group cells by it, give a threshold: '{name} > 2'.")
    return pd.Series(low).map(lambda value: "" if np.isnan(value) else f"{value:.12g}")


def _in_reading_order(name: str) -> list[str | int]:
    """So that "class 10" follows "class 9"."""
    return [int(piece) if place % 2 else piece for place, piece in enumerate(re.split(r"([0-9]{1,18})", name))]
