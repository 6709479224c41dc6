"""Which rows of a table name its columns, and where its data begin."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import accumulate

from ...unit_names import length_unit, seconds_per
from .values import is_number, is_whole_row

CERTAIN = 5  # the merit of a row that is a known program's header
_PLAIN_NUMBERS = re.compile(r"(-?[0-9]+(\.[0-9]+)?(\n|$))*")


@dataclass(frozen=True)
class Header:
    columns: list[str]  # distinct, and neither empty nor a number; `column 1`, ... where the file has no name
    written: list[str]  # as the file has them
    units: list[str]  # from a row of units
    groups: list[str]  # from the row above, where names are repeated under the name of a cell or an object
    first_row: int  # of data, counted from 0

    @classmethod
    def of(
        cls, names: Sequence[str], first_row: int = 0, units: Sequence[str] = (), groups: Sequence[str] = ()
    ) -> "Header":
        distinct: dict[str, None] = {}
        for number, name in enumerate(names, 1):
            is_clear = name and name not in distinct and not is_number(name)
            distinct[name if is_clear else f"{name} column {number}".strip()] = None
        blank = [""] * len(names)
        return cls(list(distinct), list(names), list(units) or blank, list(groups) or blank, first_row)

    @property
    def named(self) -> bool:
        return any(self.written)


def find_header(head: list[list[str]], merit: Callable[[list[str]], int]) -> Header:
    """Locate the names and the first row of data, among titles, notes, blank rows and rows of units.

    The names are in the first row of the highest `merit`. If none has any, they are those above the numbers.
    """
    at, best = None, 0
    for index in (index for index, row in enumerate(head) if _is_wordy(row)):
        if (own := merit(_names(head, index))) > best:
            at, best = index, own
        if best >= CERTAIN:
            break
    if at is None:
        at, start = _row_above_numbers(head)
        if at is None:
            width = max((len(_trimmed(row)) for row in head[start:]), default=0)
            return Header.of([""] * width, start)
    start = next((index for index in range(at + 1, len(head)) if _holds_data(head[index])), at + 1)
    names = _names(head, at)
    below = [row for row in head[start:] if any(row)]
    if below and all(len(_trimmed(row)) == len(names) + 1 for row in below):
        if len(head[at]) > len(names):
            names.append("")
        elif len({row[0] for row in below}) == len(below) > 1:
            names.insert(0, "")  # R writes no name above its row names
    units = [""] * len(names)
    for row in head[at + 1 : start]:
        for index, cell in enumerate(row[: len(names)]):
            if _is_unit(cell):
                units[index] = cell.strip("()[]")
    above = padded(head[at - 1] if at else [], len(names))
    groups = list(accumulate(above, _own_or_left)) if len(set(above) - {""}) > 1 else []
    return Header.of(names, start, units, groups)


def _names(head: list[list[str]], at: int) -> list[str]:
    """A name that is repeated may go on in the row below: `Spot position` three times, above `X`, `Y` and `Z`."""
    names = _trimmed([head[at][0].removeprefix("#").strip(), *head[at][1:]])
    below = padded(head[at + 1] if at + 1 < len(head) else [], len(names))
    if any(map(is_number, below)):
        return names
    uses = Counter(names)
    return [
        f"{name} {more}".strip() if name and uses[name] > 1 and not _is_unit(more) else name
        for name, more in zip(names, below, strict=True)
    ]


def _own_or_left(left: str, own: str) -> str:
    return own or left


def _is_unit(cell: str) -> bool:
    return bool(re.fullmatch(r"[(\[].*[)\]]", cell) or length_unit(cell) or seconds_per(cell))


def padded(row: list[str], width: int) -> list[str]:
    return (row + [""] * width)[:width]


def _holds_data(row: list[str]) -> bool:
    return any(is_number(cell) or is_whole_row(cell) for cell in row)


def _is_wordy(row: list[str]) -> bool:
    if _PLAIN_NUMBERS.fullmatch("\n".join(row)):
        return False
    numbers = sum(map(is_number, row))
    return sum(any(map(str.isalnum, cell)) for cell in row) - numbers >= max(2, numbers)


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
