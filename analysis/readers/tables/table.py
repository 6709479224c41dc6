"""A table of any origin: its header and layout found from the first rows, its body loaded on demand."""

import re
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from itertools import islice
from typing import NamedTuple

import numpy as np
import pandas as pd

from ...data import LABELS, Array
from ...errors import InputError
from ..names import ANY_AXES, FRAME, TIME, TRACK, Name, Patterns, parse_name
from ..options import ReadOptions
from ..spots import Spots
from .header import CERTAIN, Header, find_header, padded
from .values import Column, is_number

PREVIEW_ROWS = 5
_MOST_UNNAMED = 12  # columns of a table that is recognised without their names


@dataclass
class Body:
    """The rows of a table, indexed by their number in the file."""

    name: str
    rows: pd.DataFrame
    decimal: str = "."
    dropped: dict[str, int] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)

    def __getitem__(self, column: str) -> Column:
        return Column(self.name, column, self.rows[column], self.decimal)

    def by_role(self, roles: Mapping[str, str]) -> pd.DataFrame:
        """These columns under the names of the tidy table."""
        readers = {"track": Column.ids, **dict.fromkeys(LABELS, Column.labels)}
        values = {r: readers[r](self[c]).astype(str) if r in readers else self[c].numbers() for r, c in roles.items()}
        return pd.DataFrame(values, self.rows.index).rename(columns={"track": "cell"})


class Grid(NamedTuple):
    """The cells of a file or sheet, before anything is known of their meaning."""

    name: str
    head: list[list[str]]  # the first rows, as text
    load: Callable[[Header, Collection[str]], Body]  # takes the columns that must stay text
    header: Header | None = None  # where the container itself names the columns

    def rows_below(self, header: Header, most: int | None = None) -> list[list[str]]:
        """The first rows of data, each as wide as the header."""
        return [padded(row, len(header.columns)) for row in islice(filter(any, self.head[header.first_row :]), most)]


class Companions(NamedTuple):
    """Tables without tracks that complete the spots beside them, and are joined to them by the spots' IDs."""

    accepts: Callable[["Table", "Table"], bool]  # takes the spots, and the other table
    attach: Callable[[Spots, Array, "Table", ReadOptions], None]


@dataclass(frozen=True, kw_only=True)
class Layout:
    """How one program lays out its table. Patterns are matched in full against the `key` of a column's name."""

    name: str
    needs: Patterns  # recognises the layout: each must match a column
    roles: Mapping[str, Patterns] = field(default_factory=dict)  # each role's names, best first
    length_unit: str = ""  # where the format fixes it
    derived: str = ""  # columns that are not measurements of the cell, beyond `BOOKKEEPING`
    branches: bool = False  # a dividing cell's daughters keep its ID
    guessed: bool = False  # the names are common words, so the result is checked for sense
    exact: bool = False  # written by this package: every name and label is meant as it stands
    more_columns: bool = False  # its rows may go on beyond the names
    unusable: Mapping[str, str] = field(default_factory=dict)  # the columns that rule a row out, by reason
    refusal: str = ""  # for a table without tracks: what it is
    advice: str = ""  # what to bring instead of such a table, or to resolve `branches`
    headerless: Callable[[str, Array], Sequence[str]] | None = None  # its names, if a file's name and rows are its own
    finish: Callable[["Table", Body, dict[str, str], Spots], None] | None = None  # what roles cannot express
    companions: Companions | None = None


@dataclass(frozen=True)
class Table:
    grid: Grid
    header: Header
    layout: Layout

    @property
    def name(self) -> str:
        return self.grid.name

    @cached_property
    def names(self) -> dict[str, Name]:
        parsed = (parse_name("" if is_number(name) else name) for name in self.header.written)
        return {
            column: Name(name.key, name.unit or unit)
            for column, name, unit in zip(self.header.columns, parsed, self.header.units, strict=True)
        }

    @cached_property
    def keys(self) -> tuple[str, ...]:
        return tuple(name.key for name in self.names.values())

    @property
    def preview(self) -> list[list[str]]:
        return self.grid.rows_below(self.header, PREVIEW_ROWS)

    def head_of(self, column: str) -> Array:
        """The column's numbers in the first rows."""
        place = self.header.columns.index(column)
        cells = [row[place].replace(",", ".") for row in self.grid.rows_below(self.header)]
        return pd.to_numeric(pd.Series(cells, dtype=object), errors="coerce").to_numpy(float)

    def load(self, as_text: Collection[str] = ()) -> Body:
        return self.grid.load(self.header, as_text)

    def find(self, *patterns: str) -> str | None:
        """The first column whose key matches the first pattern that any matches."""
        found = (column for p in patterns for column, name in self.names.items() if re.fullmatch(p, name.key))
        return next(found, None)

    def need(self, pattern: str) -> str:
        if (column := self.find(pattern)) is None:
            raise self.no_such_column(repr(pattern))
        return column

    def no_such_column(self, wanted: str) -> InputError:
        columns = self.header.columns
        listed = ", ".join(column[:40] for column in columns[:20]) + (", ..." if len(columns) > 20 else "")
        return InputError(f"{self.name} has no column {wanted}. Its columns are: {listed}.")


def recognise(grid: Grid, layouts: Sequence[Layout]) -> Table:
    """The grid under the first of the layouts that has all it needs. The last must need nothing."""

    def layout_of(keys: tuple[str, ...]) -> Layout:
        return next(own for own in layouts if all(matches_any(pattern, keys) for pattern in own.needs))

    def merit(names: Sequence[str]) -> int:
        keys = tuple(parse_name(name).key for name in names)
        if not (layout := layout_of(keys)).guessed:
            return CERTAIN
        found = [matches_any("|".join(own), keys) for own in (ANY_AXES["x"], ANY_AXES["y"], TRACK, FRAME + TIME)]
        return sum(found) if layout.needs else 0

    header = grid.header or find_header(grid.head, merit)
    if not header.named and grid.rows_below(header) and 0 < len(header.columns) <= _MOST_UNNAMED:
        numbers = np.column_stack([Table(grid, header, layouts[-1]).head_of(name) for name in header.columns])
        names = (own.headerless(grid.name, numbers) for own in layouts if own.headerless)
        header = Header.of(next(filter(None, names), header.written), header.first_row)
    layout = layout_of(tuple(parse_name(name).key for name in header.written))
    if layout.more_columns and not grid.header:
        header = Header.of(padded(header.written, max(map(len, grid.head[header.first_row - 1 :]))), header.first_row)
    return Table(grid, header, layout)


@lru_cache(maxsize=1024)  # the files of a study have the same columns
def matches_any(pattern: str, keys: tuple[str, ...]) -> bool:
    return any(map(re.compile(pattern).fullmatch, keys))
