"""The order, names and colours of a dataset's conditions. They act on a finished result, so nothing is recomputed."""

import re
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import cycle

import pandas as pd

from amoeboid.analysis import InputError, Options
from amoeboid.analysis.result import Findings, Result
from amoeboid.views.conditions import MOST_DRAWN, Presentation, present
from amoeboid.views.drawing import Figure, Layer
from amoeboid.views.drawing.theme import INK, MARKS, PALETTE, group_colour, shade
from amoeboid.views.page import Analysis

MOST_LETTERS = 200  # in a name


@dataclass(frozen=True, kw_only=True)
class Appearance:
    """How pages, figures and the report show conditions. Each is referred to by its name in the data.

    Attributes
    ----------
    order : these come first, and the others follow as in the data.
    names : what to call a condition instead.
    colours : as "#0072B2".
    """

    order: Sequence[str] = ()
    names: Mapping[str, str] = field(default_factory=dict)
    colours: Mapping[str, str] = field(default_factory=dict)

    def __post_init__(self) -> None:
        if isinstance(self.order, str) or not all(isinstance(own, Mapping) for own in (self.names, self.colours)):
            raise InputError("Give the order as a list of conditions, and names and colours as dictionaries.")
        names = {str(old): " ".join(str(new).split()) for old, new in self.names.items()}
        if any(len(name) > MOST_LETTERS for name in names.values()):
            raise InputError(f"The name of a condition may have up to {MOST_LETTERS} letters.")
        for colour in self.colours.values():
            if not re.fullmatch("#[0-9a-fA-F]{6}", str(colour)):
                raise InputError(f"A colour must be written like {PALETTE[0]}, not {colour!r}.")
        vars(self).update(
            order=tuple(dict.fromkeys(map(str, self.order))),
            names={old: new for old, new in names.items() if new not in ("", old)},
            colours={str(name): colour.upper() for name, colour in self.colours.items()},
        )

    def checked(self, conditions: Sequence[str]) -> "Appearance":
        """Refuse what would have no effect on these conditions."""
        if unknown := sorted({*self.order, *self.names, *self.colours} - set(conditions)):
            raise InputError(f"There is no condition {unknown[0]!r}. Choose from: {', '.join(conditions)}.")
        shown = self.shown(conditions)
        if taken := [new for old, new in self.names.items() if shown[old] != new]:
            raise InputError(f"Two conditions cannot both be called {taken[0]!r}.")
        return self

    def following(self, now: Callable[[str], str | None]) -> "Appearance":
        """The same look, when `now` gives each condition's new name in the data, or None if it is gone."""
        moved = {old: new for old in {*self.order, *self.names, *self.colours} if (new := now(old))}

        def rekeyed(values: Mapping[str, str]) -> dict[str, str]:
            # Where conditions were merged, the one that kept its name keeps its look.
            last_wins = sorted(values.keys() & moved, key=lambda old: (moved[old] == old, old))
            return {moved[old]: values[old] for old in last_wins}

        order = [moved[old] for old in self.order if old in moved]
        return Appearance(order=order, names=rekeyed(self.names), colours=rekeyed(self.colours))

    def shown(self, conditions: Sequence[str]) -> dict[str, str]:
        """From the name in the data to the one that is shown, in order. No name may stand for two conditions."""
        known = dict.fromkeys(conditions)
        uses = Counter([*known, *(new for old, new in self.names.items() if old in known)])
        names = {old: new for old, new in self.names.items() if uses[new] == 1}
        return {old: names.get(old, old) for old in (*self.order, *known) if old in known}

    def colours_of(self, conditions: Sequence[str]) -> dict[str, str]:
        """Those without a colour of their own have that of their place in `conditions`, unless it is taken."""
        colours = {name: self.colours[name] for name in conditions if name in self.colours}
        usual = zip(conditions, PALETTE, strict=False)
        colours |= {name: own for name, own in usual if name not in colours and own not in colours.values()}
        free = cycle([own for own in PALETTE if own not in colours.values()] or PALETTE)
        return {name: colours.get(name) or next(free) for name in conditions}

    def present(self, analysis: Analysis, result: Result) -> Presentation:
        conditions = conditions_in(result)
        shown = self.shown(conditions)
        result = _relabelled(result, shown) if self.order or self.names else result
        page = present(analysis, result)
        if len(conditions) < 2 and not result.options.group_by:
            return without_palette(page) if result.options.pool_conditions else page
        # A number stands for a part: that of the answer with this number or, under one answer, the nth condition.
        numbered = {answer.colour: answer.condition for answer in page.answers if answer.drawn and answer.condition}
        parts = {part: _condition_of(part, result.by_condition[part]) for part in numbered.values()}
        if len(conditions) > MOST_DRAWN:
            layers = (layer for own in page.sections if own.figure for layer in own.figure.layers)
            drawn = {*parts.values(), *(layer.condition for layer in layers)}
            conditions = [old for old in conditions if shown[old] in drawn]
        elif not numbered and len(conditions) < 2:
            own = [group_colour(nth) for nth in range(MOST_DRAWN)]
            return _coloured(page, dict(zip(own, own, strict=True)), dict(enumerate(own)))
        elif not numbered:
            numbered = dict(enumerate(shown.values()))
        colours = {shown[old]: own for old, own in self.colours_of(conditions).items()}
        # A group has a shade of its condition's colour, or none of the palette's if it spans conditions.
        groups = {part: result.by_condition[part].key.get("group") for part in parts}
        for part, condition in parts.items():
            nth = list(dict.fromkeys(groups.values())).index(groups[part])
            colours.setdefault(part, shade(colours[condition], nth) if condition else group_colour(nth))
        return _coloured(page, colours, numbered)


def without_palette(page: Presentation) -> Presentation:
    """For a page that pools conditions: on the others, the palette stands for those."""
    return _coloured(page, {own: own for own in MARKS}, dict(enumerate(MARKS)))


def conditions_in(result: Result) -> list[str]:
    """In the order of the data. An analysis that takes all conditions at once names them in its tables."""
    names = [_condition_of(*part) for part in result.by_condition.items()]
    if not any(names):
        tables = (table for own in result.by_condition.values() for table in own.tables.values())
        names = list(
            max((own["condition"].dropna().unique() for own in tables if "condition" in own), key=len, default=())
        )
    return [name for name in dict.fromkeys(names) if name]


def _condition_of(part: str, findings: Findings) -> str:
    return findings.key.get("condition", "") if findings.key else part


def _relabelled(result: Result, shown: Mapping[str, str]) -> Result:
    place, findings = {old: number for number, old in enumerate(shown)}, {}
    for part, own in sorted(result.by_condition.items(), key=lambda item: place.get(_condition_of(*item), 0)):
        if old := _condition_of(part, own):
            findings[shown[old] + part.removeprefix(old)] = replace(
                own, key=own.key and own.key | {"condition": shown[old]}
            )
        else:
            findings[part] = relabelled_findings(own, shown)
    control = getattr(result.options, "control", "")
    options: Options = result.options.of(
        vars(result.options) | ({"control": shown[control]} if control in shown else {})
    )
    return Result(findings, options)


def relabelled_findings(findings: Findings, shown: Mapping[str, str]) -> Findings:
    """Findings of all conditions at once, with their rows named and ordered as `Appearance.shown` says."""
    place = {old: number for number, old in enumerate(shown)}
    renamed = {old: new for old, new in shown.items() if old != new}

    def relabelled(table: pd.DataFrame) -> pd.DataFrame:
        if "condition" in table:
            table = table.sort_values("condition", key=lambda own: own.map(place), kind="stable", ignore_index=True)
        return table.replace({name: renamed for name in ("condition", "first", "second") if name in table and renamed})

    def explained(sentence: str) -> str:
        """A name such as "2" cannot safely be replaced within a sentence."""
        named = (old for old in renamed if re.search(rf"(?<!\w){re.escape(old)}(?!\w)", sentence))
        return " ".join([sentence, *(f"“{old}” is shown as “{renamed[old]}”." for old in named)])

    return replace(
        findings,
        tables={name: relabelled(table) for name, table in findings.tables.items()},
        drawings={name: relabelled(table) for name, table in findings.drawings.items()},
        warnings=tuple(map(explained, findings.warnings)),
    )


def _coloured(page: Presentation, colours: Mapping[str, str], numbered: Mapping[int | str, str]) -> Presentation:
    def layer(own: Layer) -> Layer:
        condition = own.condition if own.condition in colours else numbered.get(own.colour, "")
        return replace(own, colour=colours[condition]) if condition in colours else own

    def figure(own: Figure) -> Figure:
        return replace(own, panels=[replace(panel, layers=list(map(layer, panel.layers))) for panel in own.panels])

    return replace(
        page,
        answers=tuple(replace(own, colour=colours.get(own.condition, INK)) for own in page.answers),
        sections=tuple(replace(own, figure=own.figure and figure(own.figure)) for own in page.sections),
    )
