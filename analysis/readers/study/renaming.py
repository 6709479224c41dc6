"""Measurements under the names and units that the user gives them, so that those of different movies meet."""

import re
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import replace
from fnmatch import fnmatchcase

import numpy as np

from ...data import GEOMETRY, Array, Tracks
from ...errors import InputError
from ..measurements import RESERVED
from ..options import ReadOptions
from .combine import some_of


def harmonised(inputs: Mapping[str, Tracks], options: ReadOptions) -> tuple[dict[str, Tracks], list[str]]:
    """The inputs with their measurements renamed, and notes on those that still do not meet."""
    pairs = [(new.strip(), old.strip()) for new, _, old in (pair.partition("=") for pair in options.rename)]
    for new, old in pairs:
        _require(inputs, old)
        if new in (*RESERVED, *GEOMETRY) or any(new in part.texts for part in inputs.values()):
            raise InputError(
                f"A measurement cannot be called {new!r}, which means something else. Choose another name."
            )
    new_names = {name: new for new, old in pairs for name in _matching(inputs, old)}
    inputs = {source: _renamed(source, part, new_names) for source, part in inputs.items()}
    inputs, notes = _apart_by_unit(inputs)
    for name, _, unit in (pair.rpartition("=") for pair in options.measurement_unit):
        given = dict.fromkeys(_require(inputs, name.strip()), unit.strip())
        inputs = {
            key: replace(part, measurement_units={**part.measurement_units, **given}) for key, part in inputs.items()
        }
    return inputs, notes + _missing_in_some(inputs)


def _names(inputs: Mapping[str, Tracks]) -> list[str]:
    return list(dict.fromkeys(name for part in inputs.values() for name in part.measurements))


def _matching(inputs: Mapping[str, Tracks], pattern: str) -> list[str]:
    literal = re.sub(r"[\[?]", r"[\g<0>]", pattern.lower())  # names hold brackets
    return [name for name in _names(inputs) if fnmatchcase(name.lower(), literal)]


def _require(inputs: Mapping[str, Tracks], pattern: str) -> list[str]:
    if not (found := _matching(inputs, pattern)):
        raise InputError(f"No measurement is called {pattern!r}. There are: {', '.join(_names(inputs)) or 'none'}.")
    return found


def _renamed(source: str, tracks: Tracks, new_names: Mapping[str, str]) -> Tracks:
    if new_names.keys().isdisjoint(tracks.columns):
        return tracks
    columns: dict[str, Array] = {}
    for old, values in tracks.columns.items():
        if (name := new_names.get(old, old)) in columns:
            if (np.isfinite(values) & np.isfinite(columns[name])).any():
                raise InputError(
                    f"In {source}, {old!r} and another measurement of the same points would both be called {name!r}. "
                    "Rename only one of them."
                )
            values = np.fmax(values, columns[name])
        columns[name] = values
    units = {new_names.get(old, old): unit for old, unit in tracks.measurement_units.items()}
    return replace(tracks, columns=columns, measurement_units=units)


def _apart_by_unit(inputs: Mapping[str, Tracks]) -> tuple[dict[str, Tracks], list[str]]:
    """Values in µm/s must not be pooled with values in µm/h."""
    units = defaultdict(set)
    for part in inputs.values():
        for name, unit in part.measurement_units.items():
            units[name].add(unit)
    mixed = [name for name, own in units.items() if len(own) > 1]
    apart = {}
    for source, part in inputs.items():
        own = {name: f"{name} [{unit}]" for name, unit in part.measurement_units.items() if name in mixed}
        others = {name: unit for name, unit in part.measurement_units.items() if name not in mixed}
        apart[source] = _renamed(source, replace(part, measurement_units=others), own) if own else part
    return apart, [f"The files differ in the unit of {some_of(mixed)}, so each unit has its own column."] * bool(mixed)


def _missing_in_some(inputs: Mapping[str, Tracks]) -> list[str]:
    """Names that differ only in a number, such as the channel's, and are never found together."""
    alike = defaultdict(list)
    for name in _names(inputs):
        alike[re.sub(r"\d+", "*", name)].append(name)
    return [
        f"{some_of(names)} are each in some files only. If they are one measurement, rename them: NAME={pattern}."
        for pattern, names in alike.items()
        if len(names) > 1 and all(len(part.columns.keys() & names) < 2 for part in inputs.values())
    ]
