"""A table of any origin: its header found among the first rows, its body loaded on demand."""

import re
from collections.abc import Callable, Collection
from dataclasses import dataclass, field
from functools import cached_property

import pandas as pd

from ..errors import InputError
from ..unit_names import length_unit, seconds_per
from .layouts import Layout, looks_like_header, recognise
from .names import Name, parse_name
from .values import Column, is_number

HEAD_ROWS = 200  # searched for the header, and sampled for the delimiter and decimal mark
PREVIEW_ROWS = 5


@dataclass(frozen=True)
class Header:
    columns: list[str]  # distinct and not empty; `column 1`, ... where the file has no name
    units: list[str]  # from a row of units
    first_row: int  # of data, counted from 0
    named: bool = True
    repeated: frozenset[str] = frozenset()  # names that the file uses more than once


@dataclass
class Body:
    """The rows of a table, indexed by their number in the file."""

    rows: pd.DataFrame
    decimal: str = "."
    dropped: dict[str, int] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Table:
    name: str
    header: Header
    preview: list[list[str]]
    load: Callable[[Collection[str]], Body]  # takes the columns that must stay text

    @cached_property
    def names(self) -> dict[str, Name]:
        parsed = map(parse_name, self.header.columns)
        return {
            column: Name(name.key, name.unit or unit)
            for column, name, unit in zip(self.header.columns, parsed, self.header.units, strict=True)
        }

    @cached_property
    def layout(self) -> Layout:
        return recognise([name.key for name in self.names.values()])

    def find(self, *patterns: str) -> str | None:
        """The first column whose key matches the first pattern that any matches."""
        found = (column for p in patterns for column, name in self.names.items() if re.fullmatch(p, name.key))
        return next(found, None)

    def column(self, body: Body, name: str) -> Column:
        return Column(self.name, name, body.rows[name], body.decimal)

    def no_such_column(self, wanted: str) -> InputError:
        columns = self.header.columns
        listed = ", ".join(column[:40] for column in columns[:20]) + (", ..." if len(columns) > 20 else "")
        return InputError(f"{self.name} has no column {wanted}. Its columns are: {listed}.")


def find_header(head: list[list[str]]) -> Header:
    """Locate the names and the first row of data below titles, comments, blank rows and rows of units."""
    known = (i for i, row in enumerate(head) if _is_wordy(row) and looks_like_header([parse_name(c).key for c in row]))
    if (at := next(known, None)) is None:
        at, start = _row_above_numbers(head)
        if at is None:
            width = max((len(_trimmed(row)) for row in head[start:]), default=0)
            return Header(distinct_names([""] * width), [""] * width, start, named=False)
    start = next((index for index in range(at + 1, len(head)) if any(map(is_number, head[index]))), at + 1)
    names = _trimmed([head[at][0].removeprefix("#").strip(), *head[at][1:]])
    below = [row for row in head[start:] if any(row)]
    if all(len(_trimmed(row)) == len(names) + 1 for row in below) and len({r[0] for r in below}) == len(below) > 1:
        names = ["", *names]  # R writes no name above its row names
    units = [""] * len(names)
    for row in head[at + 1 : start]:
        for index, cell in enumerate(row[: len(names)]):
            if re.fullmatch(r"[(\[].*[)\]]", cell) or length_unit(cell) or seconds_per(cell):
                units[index] = cell.strip("()[]")
    repeated = frozenset(name for name in names if name and names.count(name) > 1)
    return Header(distinct_names(names), units, start, repeated=repeated)


def _is_wordy(row: list[str]) -> bool:
    numbers = sum(map(is_number, row))
    return sum(map(bool, row)) - numbers >= max(2, numbers)


def _row_above_numbers(head: list[list[str]]) -> tuple[int | None, int]:
    """For names that no layout knows: the row of names, if there is one, and the first row of numbers."""
    numbers = [sum(map(is_number, row)) for row in head]
    filled = [sum(map(bool, row)) for row in head]
    counts = sorted(count for count in numbers if count) or [1]
    start = next((index for index, count in enumerate(numbers) if count >= counts[len(counts) // 2]), len(head))
    while 0 < start < len(head) and numbers[start - 1] >= 2 and filled[start - 1] >= filled[start] - 1:
        start -= 1  # a first row with an empty cell is still data
    at = max((i for i in range(start) if _is_wordy(head[i])), key=lambda i: (filled[i], i), default=None)
    return (None if at is not None and start < len(head) and filled[at] < filled[start] - 1 else at), start


def distinct_names(names: list[str]) -> list[str]:
    distinct: dict[str, None] = {}
    for number, name in enumerate(names, 1):
        distinct[f"{name} column {number}".strip() if not name or name in distinct else name] = None
    return list(distinct)


def preview(head: list[list[str]], header: Header) -> list[list[str]]:
    width = len(header.columns)
    return [(row + [""] * width)[:width] for row in list(filter(any, head[header.first_row :]))[:PREVIEW_ROWS]]


def _trimmed(row: list[str]) -> list[str]:
    return row[: max((index + 1 for index, cell in enumerate(row) if cell), default=0)]
