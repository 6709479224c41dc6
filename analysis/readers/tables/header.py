"""Which rows of a table name its columns, and where its data begin."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from ...unit_names import length_unit, seconds_per
from .values import is_number


@dataclass(frozen=True)
class Header:
    columns: list[str]  # distinct and not empty; `column 1`, ... where the file has no name
    units: list[str]  # from a row of units
    first_row: int  # of data, counted from 0
    named: bool
    repeated: frozenset[str]  # names that the file uses more than once

    @classmethod
    def of(cls, names: Sequence[str], first_row: int = 0, units: Sequence[str] = ()) -> "Header":
        distinct: dict[str, None] = {}
        for number, name in enumerate(names, 1):
            distinct[f"{name} column {number}".strip() if not name or name in distinct else name] = None
        repeated = frozenset(name for name in names if name and names.count(name) > 1)
        return cls(list(distinct), list(units) or [""] * len(names), first_row, any(names), repeated)


def find_header(head: list[list[str]], is_known: Callable[[list[str]], bool]) -> Header:
    """Locate the names and the first row of data below titles, comments, blank rows and rows of units."""
    known = (i for i, row in enumerate(head) if _is_wordy(row) and is_known(row))
    if (at := next(known, None)) is None:
        at, start = _row_above_numbers(head)
        if at is None:
            width = max((len(_trimmed(row)) for row in head[start:]), default=0)
            return Header.of([""] * width, start)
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
    return Header.of(names, start, units)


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


def _trimmed(row: list[str]) -> list[str]:
    return row[: max((index + 1 for index, cell in enumerate(row) if cell), default=0)]
