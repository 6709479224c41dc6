"""What a dataset's history is made of: versions, and the merging of an edit with what changed since it was begun."""

from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from typing import Any

from amoeboid.analysis import InputError, Settings, as_text
from amoeboid.analysis.cleaning import Cleaning
from amoeboid.analysis.readers import ReadOptions
from amoeboid.project import Revision
from amoeboid.views.words import count
from amoeboid.workspace.files import as_stored

# How tracks are made of files, as JSON values. What is empty is left out.
#   files          the names of the stored files that are read
#   options        the fields of `ReadOptions`
#   design         per input, only what the user entered: its labels, its own calibration, and `left_out`
#   uropods, join  the names of side tables
Reading = dict[str, Any]
SIDE_TABLES = {"uropods": "Uropod table", "join": "Table of per-frame measurements"}
PICKS = ("left_out", "kept")
# Lists to which two edits may each add, and from which each may take.
_SETS = ("files", *PICKS)


class Conflict(InputError):
    def __init__(self) -> None:
        super().__init__("This was changed in another tab meanwhile, so your change was not made.")


@dataclass(frozen=True, kw_only=True)
class Version:
    """One commit. Versions are never changed or removed: undoing one puts its `parent` in force."""

    imported: str  # the id of the tracks as read, and of the reading that made them
    cleaning: dict[str, Any] = field(default_factory=dict)
    axis_corrections: list[dict[str, Any]] = field(default_factory=list)
    groups: dict[str, dict[str, Any]] = field(default_factory=dict)
    structures: dict[str, dict[str, str]] = field(default_factory=dict)  # by name and movie, see `shapes.py`
    parent: int | None = None
    time: float | None = None

    @property
    def revision(self) -> Revision:
        return Revision(**{spec.name: getattr(self, spec.name) for spec in fields(Revision)})


def editable(reading: Reading) -> Reading:
    """The part that a form sets. Files come by upload only."""
    return {name: value for name, value in reading.items() if value and name != "files"}


def same(first: Any, second: Any) -> bool:
    """Equal as JSON, in which a tuple becomes a list, and a browser writes 2.0 as 2."""
    return bool(as_stored(first) == as_stored(second))


def merge(base: Any, mine: Any, theirs: Any, *, insist: bool = False, key: str = "") -> Any:
    """`theirs`, with the changes that led from `base` to `mine`. So an edit that is sent twice acts once.

    Where both changed one value differently, this raises `Conflict`, or takes mine if told to `insist`.
    """
    sides = (base, mine, theirs)
    if key == "groups":  # half of one definition and half of another would be neither
        base, mine, theirs = (side or {} for side in sides)
        whole = {name: _one_of(base.get(name), mine.get(name), theirs.get(name), insist) for name in {**theirs, **mine}}
        return {name: value for name, value in whole.items() if value}
    if any(isinstance(side, Mapping) for side in sides):
        base, mine, theirs = (side or {} for side in sides)
        merged = {
            name: merge(base.get(name), mine.get(name), theirs.get(name), insist=insist, key=name)
            for name in {**theirs, **mine}
        }
        return {name: value for name, value in merged.items() if value not in (None, {}, [], ())}
    if key in _SETS and any(isinstance(side, list | tuple) for side in sides):
        return list(merge(*(dict.fromkeys(side or (), True) for side in sides)))
    return _one_of(base, mine, theirs, insist)


def _one_of(base: Any, mine: Any, theirs: Any, insist: bool) -> Any:
    if same(mine, base):
        return theirs
    if insist or same(theirs, base) or same(theirs, mine):
        return mine
    raise Conflict


def reading_changes(before: Reading, after: Reading) -> list[str]:
    added = sorted(set(after.get("files", ())) - set(before.get("files", ())))
    words = [f"Added {added[0] if len(added) == 1 else count(len(added), 'file')}"] if added else []
    words += _setting_changes(ReadOptions, before.get("options", {}), after.get("options", {}))
    old, new = before.get("design", {}), after.get("design", {})
    plain = {"left_out": False}
    if rows := sum(plain | old.get(name, {}) != plain | new.get(name, {}) for name in {*old, *new}):
        words.append(f"Edited {count(rows, 'row')} of the table of movies")
    tables = (role for role in SIDE_TABLES if before.get(role) != after.get(role))
    return words + [f"{SIDE_TABLES[role]}: {after.get(role, 'none')}" for role in tables]


def revision_changes(before: Revision, after: Revision) -> list[str]:
    corrected = ["Corrected a polarity axis"] * (before.axis_corrections != after.axis_corrections)
    named = {"groups": (before.groups, after.groups), "structure": (before.structures, after.structures)}
    saved = [
        f"{'Saved' if name in new else 'Removed'} the {noun} “{name}”"
        for noun, (old, new) in named.items()
        for name in {**old, **new}
        if not same(old.get(name), new.get(name))
    ]
    return _setting_changes(Cleaning, before.cleaning, after.cleaning) + corrected + saved


def _setting_changes(settings: type[Settings], before: Mapping[str, Any], after: Mapping[str, Any]) -> list[str]:
    def shown(name: str) -> str:
        if name in PICKS:
            return count(len(after.get(name, ())), "cell")
        value = after.get(name, "not set")
        return "yes" if value is True else f"{value:.6g}" if isinstance(value, float) else as_text(value)

    changed = (spec for spec in fields(settings) if not same(before.get(spec.name), after.get(spec.name)))
    return [f"{spec.metadata['label']}: {shown(spec.name)}" for spec in changed]
