"""Several inputs' tracks as one dataset."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from ...data import SAME_INTERVAL, TEXT_PREFIX, Provenance, Tracks
from ...errors import InputError
from ..spots import NO_POINTS, TEXT, InputTracks

_SAME_SETTING = 1.02
_NOTABLE_LOSS = 0.1


class Labels(NamedTuple):
    """What to call one input's cells. A file's own columns go before `proposed`, and `given` before both."""

    proposed: Mapping[str, str]
    given: Mapping[str, str]


def labelled(parts: Sequence[InputTracks], labels: Sequence[Labels]) -> list[Tracks]:
    """Name each cell's movie, condition and repeat. Files share a movie only where the design says so."""
    uses = Counter(movie for part in parts for movie in part.distinct["movie"])
    uses.update(
        own.proposed["movie"] for part, own in zip(parts, labels, strict=True) if not any(part.distinct["movie"])
    )
    result = []
    for part, (proposed, given) in zip(parts, labels, strict=True):
        cells, movies, movie = part.tracks.cells, part.distinct["movie"], given["movie"] or proposed["movie"]
        changes: dict[str, Any] = {}
        for name in ("condition", "repeat"):
            if given[name] or (proposed.get(name) and not any(part.distinct[name])):
                changes[name] = given[name] or proposed[name]
            elif proposed.get(name):
                changes[name] = cells[name].replace("", proposed[name])
        if not any(movies):
            changes["movie"] = movie
        elif movie != proposed["movie"] or any(uses[name] > 1 for name in movies):
            changes["movie"] = movie if len(movies) == 1 else movie + "/" + cells["movie"]
        cells = cells.copy(deep=False)
        for name, value in changes.items():
            cells[name] = pd.array([value] * len(cells), TEXT) if isinstance(value, str) else value
        result.append(part.tracks.described(cells, part.tracks.provenance))
    return result


def on_one_interval(parts: Sequence[InputTracks]) -> tuple[list[InputTracks], list[str]]:
    """Movies filmed at one setting show slightly different intervals in their time stamps. Give them the median."""
    timed = list(parts)
    intervals = np.array([own for part in parts if part.timed_by_file for own in part.distinct["frame_interval"]])
    intervals = intervals[~np.isnan(intervals)]
    if len(intervals) < 2 or not 1 < intervals.max() / intervals.min() <= _SAME_SETTING:
        return timed, []
    common = float(np.median(intervals))
    for index, part in enumerate(parts):
        if part.timed_by_file:
            own, known = part.tracks, part.tracks.cells["frame_interval"]
            cells = own.cells.assign(frame_interval=known.where(known.isna(), common))
            timed[index] = replace(part, tracks=own.described(cells, own.provenance))
    note = (
        f"The time stamps give intervals of {intervals.min():.6g} to {intervals.max():.6g} s; {common:.6g} s is used."
    )
    return timed, [note] if intervals.max() / intervals.min() > 1 + SAME_INTERVAL else []


def combine(inputs: Mapping[str, Tracks], files: Mapping[str, str], notes: Sequence[str], pixel_sizes: str) -> Tracks:
    """One `Tracks` from each input's, by name."""
    parts = list(inputs.values())
    origins = [part.provenance for part in parts]
    loss = _loss(inputs)
    cells = _in_one_piece(pd.concat([part.cells for part in parts], ignore_index=True))
    provenance = Provenance(
        format=", ".join(dict.fromkeys(origin.format for origin in origins)),
        files=files,
        pixel_sizes=pixel_sizes,
        dropped=dict(sum((Counter(origin.dropped) for origin in origins), Counter())),
        notes=tuple(filter(None, (loss, *_notes(inputs, cells), *notes, *_lookalikes(cells)))),
        loss=loss,
        polarity_axis="; ".join(dict.fromkeys(filter(None, (origin.polarity_axis for origin in origins)))),
        coarse_z=max(origin.coarse_z for origin in origins),
        shared_clock=all(origin.shared_clock for origin in origins),
        drift_removed=any(origin.drift_removed for origin in origins),
    )
    if len(parts) == 1:
        return parts[0].described(parts[0].cells, provenance)
    if len(kinds := {part.dimensions: name for name, part in inputs.items()}) > 1:
        raise InputError(
            f"{kinds[3]} is 3-D but {kinds[2]} is 2-D. Read them apart, or leave z out of all (--column z=)."
        )
    names = dict.fromkeys(name for part in parts for name in part.columns if not name.startswith(TEXT_PREFIX))
    columns = {
        name: np.concatenate([part.columns.get(name, np.full(len(part.frame), np.nan, np.float32)) for part in parts])
        for name in names
    }
    changing = dict.fromkeys(name for part in parts for name in part.words)
    return Tracks(
        position=np.concatenate([part.position for part in parts]),
        frame=np.concatenate([part.frame for part in parts]),
        starts=np.append(0, np.cumsum(np.concatenate([part.lengths for part in parts]))),
        cells=_kept_apart(cells, parts).drop(columns=list(changing), errors="ignore"),
        columns=columns,
        measurement_units={name: unit for part in parts for name, unit in part.measurement_units.items()},
        length_unit=_length_unit(inputs),
        provenance=provenance,
    ).with_texts({name: _text(parts, name) for name in changing})


def _in_one_piece(cells: pd.DataFrame) -> pd.DataFrame:
    """Arrow keeps the text of each input apart, and would join it anew whenever an analysis picks some cells."""
    return cells.astype(object).astype(cells.dtypes.to_dict())


def _text(parts: Sequence[Tracks], name: str) -> pd.Categorical:
    each = (part.text(name).astype(object) if name in part.texts else np.full(len(part.frame), None) for part in parts)
    return pd.Categorical(np.concatenate(list(each)))


def _loss(inputs: Mapping[str, Tracks]) -> str:
    """In words, if any input has lost more than a small share of its rows."""
    lost: Counter[str] = Counter()
    names: list[str] = []
    rows = 0
    for name, part in inputs.items():
        own = Counter({reason: n for reason, n in part.provenance.dropped.items() if reason not in NO_POINTS})
        if own.total() > _NOTABLE_LOSS * (total := own.total() + len(part.frame)):
            lost, names, rows = lost + own, [*names, name], rows + total
    if not names:
        return ""
    reasons = "; ".join(f"{reason}: {count:,}" for reason, count in lost.most_common())
    return f"{lost.total() / rows:.0%} of the {rows:,} rows of {some_of(names)} were left out ({reasons})."


def _kept_apart(cells: pd.DataFrame, parts: Sequence[Tracks]) -> pd.DataFrame:
    source = np.repeat(np.arange(1, len(parts) + 1), [len(part.cells) for part in parts])
    # Two files of one movie, such as two channels, may both use an ID.
    shared = cells["movie"].isin(cells["movie"][cells.duplicated(["movie", "cell"])])
    cells = cells.fillna({name: "" for name in cells if name != "frame_interval"})
    for name in cells.columns.intersection(["cell", "parent"]):
        prefixed = "file " + pd.Series(source).astype(str) + "/" + cells[name]
        cells[name] = cells[name].mask(shared & (cells[name] != ""), prefixed)
    clocks = cells.groupby("movie")["frame_interval"].nunique(dropna=False)
    if clocks.max() > 1:
        raise InputError(f"The files of the movie {clocks.idxmax()!r} differ in frame interval. Give them the same.")
    return cells


def _length_unit(inputs: Mapping[str, Tracks]) -> str:
    units = {part.length_unit: name for name, part in inputs.items()}
    if len(units) > 1:
        listed = " but ".join(f"{name} is in {unit}" for unit, name in list(units.items())[:2])
        raise InputError(
            f"The files' lengths cannot be compared: {listed}. If they are all in one unit, name it (--length-unit); "
            "otherwise give each file its pixel size in the design table."
        )
    return next(iter(units))


def _notes(inputs: Mapping[str, Tracks], cells: pd.DataFrame) -> list[str]:
    """Each note once, with the files that it is about, and then what only shows when they are put together."""
    about = defaultdict(list)
    for name, part in inputs.items():
        for note in dict.fromkeys(part.provenance.notes):
            about[note].append(name)
    notes = [note if len(names) == len(inputs) else f"{some_of(names)}: {note}" for note, names in about.items()]
    if len({part.level for part in inputs.values()}) > 1:
        richest = max(inputs.values(), key=lambda part: ("tracks", "uropod", "shape").index(part.level)).level
        poorer = [name for name, part in inputs.items() if part.level != richest]
        notes.append(f"{some_of(poorer)}: no {richest} columns, so analyses that use them leave these tracks out.")
    intervals = cells["frame_interval"].unique()
    if len(distinct := dict.fromkeys("unconfirmed" if np.isnan(i) else f"{i:.4g} s" for i in intervals)) > 1:
        notes.append(f"The movies differ in frame interval ({some_of(list(distinct))}), so not all can be pooled.")
    copies = defaultdict(list)
    for name, part in inputs.items():
        copies[len(part.frame), part.position[:50].tobytes(), part.position[-50:].tobytes()].append(name)
    return notes + [
        f"{some_of(names)} hold the same tracks, which count twice." for names in copies.values() if names[1:]
    ]


def some_of(names: Sequence[str]) -> str:
    return ", ".join(names[:3]) + (f" and {len(names) - 3:,} more" if len(names) > 3 else "")


def _lookalikes(cells: pd.DataFrame) -> list[str]:
    """They are not merged, since genotypes such as Aa and aa differ in nothing else."""
    notes = []
    for label in ("condition", "repeat"):
        names = cells[label].unique()
        spellings = Counter(name.casefold() for name in names)
        if alike := [name for name in names if spellings[name.casefold()] > 1]:
            notes.append(f"The {label}s {some_of(alike)} are kept apart, though they differ only in letter case.")
    return notes
