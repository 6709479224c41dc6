"""Which track, movie, condition and repeat each row of a table belongs to."""

import re
from collections.abc import Sequence
from pathlib import PureWindowsPath

import numpy as np
import pandas as pd

from ..files import distinct_endings
from ..measurements import unescaped
from ..names import PLACE
from .table import Body, Table
from .values import MISSING, Column

_UNTRACKED = (*MISSING, "-1")


def read_labels_of_rows(table: Table, body: Body, roles: dict[str, str]) -> dict[str, pd.Categorical]:
    exact = table.layout.exact
    tracks = body[roles["track"]]
    labels = {"track": tracks.labels() if exact else _filled_down(tracks.ids(_UNTRACKED), tracks, body)}
    if "cluster" in roles:
        pairs = pd.Series(body[roles["cluster"]].ids()).astype(str) + "/" + labels["track"].astype(str)
        labels["track"] = pd.Categorical(pairs.mask(labels["track"].isna()))
    for role in roles.keys() & {"movie", "condition", "repeat"}:
        values = body[roles[role]].labels()
        if len(values.categories):
            labels[role] = values if exact else _complete(values, body[roles[role]], labels["track"], role)
    return {role: values.rename_categories(unescaped) for role, values in labels.items()} if exact else labels


def _filled_down(ids: pd.Categorical, column: Column, body: Body) -> pd.Categorical:
    """An ID that stands only in its track's first row, as merged cells leave it, holds for the rows below."""
    named = ids.codes >= 0
    if named.all() or not named[0] or named.sum() > len(ids.categories) or column.cells[~named].notna().any():
        return ids
    body.notes.append("Each track's ID stands in its first row only, and is taken for the rows below.")
    return ids[np.flatnonzero(named)[np.cumsum(named) - 1]]


def _complete(values: pd.Categorical, column: Column, tracks: pd.Categorical, role: str) -> pd.Categorical:
    if (empty := values.isna() & tracks.notna()).any():
        raise column.refuse(empty, f"names no {role}, though other rows do. Fill it in.")
    return values


def place_columns(table: Table, roles: dict[str, str]) -> list[str]:
    """Those that may say where a movie was filmed. A position with decimals is a coordinate."""
    named = [c for c, name in table.names.items() if re.fullmatch(PLACE, name.key) and c not in roles.values()]
    return [column for column in named if not (table.head_of(column) % 1 > 0).any()]


def movies_by_place(
    body: Body, roles: dict[str, str], places: Sequence[str], tracks: pd.Categorical
) -> tuple[list[str], pd.Categorical] | None:
    """The columns that tell movies apart, such as well and site, and each row's movie."""
    if not (labels := {place: own for place in places if len((own := body[place].labels()).categories) > 1}):
        return None
    clock = body.rows[roles.get("frame") or roles.get("time") or roles["order"]].to_numpy()
    rows = pd.DataFrame(
        {"track": tracks.codes, "clock": clock} | {n: own.codes for n, own in enumerate(labels.values())}
    )
    rows, keys = rows[tracks.codes >= 0], dict(enumerate(labels))
    lasting = [key for key in keys if rows.groupby(key)["clock"].nunique().max() > 1]  # not the name of each image
    used: dict[str, pd.Categorical] = {}
    movie = np.zeros(len(clock), np.int64)
    for key in lasting if _part_movies(rows, lasting) else [key for key in lasting if _part_movies(rows, [key])]:
        values = _complete(labels[keys[key]], body[keys[key]], tracks, "movie")
        finer = pd.factorize(movie * (len(values.categories) + 1) + values.codes)[0]
        if finer.max() > movie.max():
            names = distinct_endings([PureWindowsPath(name) for name in values.categories])
            used[keys[key]], movie = values.rename_categories(names), finer
    if not used:
        return None
    names = ["/".join(str(values[row]) for values in used.values()) for row in np.unique(movie, return_index=True)[1]]
    body.notes.append(f"Each {' and '.join(used)} is taken as a movie.")
    return list(used), pd.Categorical(names)[movie]


def _part_movies(rows: pd.DataFrame, keys: list[int]) -> bool:
    """Whether these columns do, rather than name states that the cells of one movie pass through."""

    def distinct(*names: object) -> int:
        return int((~rows.duplicated(list(names))).sum())

    if any(distinct(own, *keys) == distinct(own) for own in ("track", "clock")):
        return True
    return len(rows) - distinct("track", "clock") > 2 * (len(rows) - distinct("track", "clock", *keys))
