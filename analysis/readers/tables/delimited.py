"""Tables in text files, whatever their delimiter."""

import csv
import re
import warnings
from collections.abc import Collection, Iterator
from itertools import islice

import numpy as np
import pandas as pd

from ... import InputError, refusing_damage
from .. import limits
from ..files import File
from ..limits import check_limit
from ..options import ReadOptions
from ..text import HEAD_ROWS, Text, decode
from .header import Header
from .table import Body, Grid
from .values import MISSING, decimal_mark, is_number

_TWO_NUMBERS = re.compile(r"\d+[\t;|]-?\d+")  # as in the middle of 9,5;9,5 when it is split at its commas
_PLAIN = re.compile("0|[1-9][0-9]*")
_SAMPLED_CELLS = 3000
_LARGE = 2**23  # bytes


def text_grids(file: File, options: ReadOptions) -> list[Grid]:
    text = decode(file)
    with refusing_damage(file.name, "table"):
        delimiter = _delimiter(text.head)
        head = list(_split(text.head, delimiter))
    check_limit(file.name, max(map(len, head), default=0), limits.COLUMNS, "columns")

    def load(header: Header, labels: Collection[str]) -> Body:
        sample = head[header.first_row :]
        mark = decimal_mark(file.name, _thinned(sample), options.decimal, delimiter)
        body = Body(file.name, _parse(text, header, sample, delimiter, mark, labels), mark)
        _check_short_rows(text, header, sample, delimiter, body)
        return body

    return [Grid(file.name, head, load)] if any(map(any, head)) else []


def _split(lines: "Collection[str] | Iterator[str]", delimiter: str) -> Iterator[list[str]]:
    if delimiter == " ":
        lines = (line.replace("\t", " ").strip() for line in lines)
    for row in csv.reader((line.rstrip("\n") + "\n" for line in lines), delimiter=delimiter, skipinitialspace=True):
        yield list(map(str.strip, row))


def _thinned(rows: list[list[str]]) -> list[list[str]]:
    return rows[:: 1 + sum(map(len, rows)) // _SAMPLED_CELLS]


def _delimiter(lines: list[str]) -> str:
    """The delimiter that sets most numbers apart; in a table of words, the one that makes most cells."""
    lines = [line for line in lines if line.strip()][-12:]

    def score(delimiter: str) -> float:
        rows = [row for row in _split(lines, delimiter) if len(row) > 1]
        numbers, cells = sum(is_number(cell) for row in rows for cell in row), sum(map(len, rows))
        numbers -= sum(bool(_TWO_NUMBERS.fullmatch(cell)) for row in rows for cell in row)
        return numbers / 2 + cells / 1000 if delimiter == " " else numbers + cells / 100  # cells may hold spaces

    text = "".join(lines)
    return max("\t;,| ", key=lambda own: score(own) if own in text or (own == " " and "\t" in text) else 0)


def _parse(
    text: Text, header: Header, sample: list[list[str]], delimiter: str, decimal: str, labels: Collection[str]
) -> pd.DataFrame:
    name, path, columns = text.file.name, text.file.path, header.columns
    width = max([len(columns), *map(len, sample)])
    as_text = [index for index, column in enumerate(columns) if column in labels]
    # Given a path, pandas parses in parallel, but it miscounts rows to skip that end in a bare carriage return.
    by_path = path.stat().st_size > _LARGE and not re.search(rb"\r[^\n]", text.file.start(2**16))

    def parse(typed: list[int]) -> pd.DataFrame:
        with text.open() as stream, warnings.catch_warnings(action="ignore", category=pd.errors.DtypeWarning):
            list(islice(_split(stream, delimiter), header.first_row))
            return pd.read_csv(
                path if by_path else stream,
                sep=r"\s+" if delimiter == " " else delimiter,
                encoding=text.encoding,
                compression=None,
                header=None,
                names=range(width),
                index_col=False,
                skiprows=header.first_row * by_path,
                skip_blank_lines=False,  # so that rows keep their numbers
                skipinitialspace=f"{delimiter} " in "".join(text.head),
                decimal="." if delimiter == "," else decimal,
                dtype=dict.fromkeys(range(width) if decimal == delimiter else typed, str) or None,
                keep_default_na=False,
                na_values={index: [""] if index in as_text else MISSING for index in range(width)},
            )

    # IDs that start as plain whole numbers are tried as such, which is much faster than text: in a large file, and in
    # one that the sample holds whole.
    may_try = by_path or len(text.head) < HEAD_ROWS
    tried = [i for i in as_text if may_try and all(_PLAIN.fullmatch("".join(row[i : i + 1])) for row in sample)]
    with refusing_damage(name, "table"):
        try:
            rows = parse([index for index in as_text if index not in tried])
            if any(rows[index].dtype.kind != "i" for index in tried):
                rows = parse(as_text)
        except UnicodeDecodeError:
            raise InputError(f"{name} does not keep to the encoding that it starts in. Save it as UTF-8.") from None
        except pd.errors.ParserError as error:
            uncounted = 0 if by_path else header.first_row
            if wide := re.search(r"in line (\d+), saw (\d+)", str(error)):
                raise _misaligned(name, int(wide[1]) + uncounted, int(wide[2]), len(columns)) from None
            if unclosed := re.search(r"EOF inside string starting at row (\d+)", str(error)):
                row = int(unclosed[1]) + uncounted + 1
                raise InputError(f"{name}, row {row}: a quotation mark is never closed. Is the file cut?") from None
            raise
    rows.index = pd.RangeIndex(header.first_row + 1, header.first_row + 1 + len(rows))
    for extra in range(width - 1, len(columns) - 1, -1):
        filled = rows[extra].dropna().astype(str).str.strip().loc[lambda cells: cells != ""]
        if len(filled):
            raise _misaligned(name, filled.index[0], extra + 1, len(columns))
    rows = rows.iloc[:, : len(columns)] if width > len(columns) else rows
    rows.columns = pd.Index(columns, dtype=object)
    return rows


def _misaligned(name: str, row: int, cells: int, columns: int) -> InputError:
    return InputError(
        f"{name}, row {row} has {cells} cells, but the table has {columns} columns, so its values cannot be matched "
        "to them. Look for a stray or missing delimiter, or a column without a name."
    )


def _check_short_rows(text: Text, header: Header, sample: list[list[str]], delimiter: str, body: Body) -> None:
    """Find rows that lack cells, which pandas pads in silence: a cut last row, or a row whose values have shifted."""
    rows, name, width = body.rows, text.file.name, len(header.columns)
    if not len(rows) or not width:
        return
    with text.file.open() as stream:
        stream.seek(max(0, text.file.path.stat().st_size - 2))
        unfinished = not {10, 13} & set(stream.read())
    empty = pd.isna(rows[header.columns[-1]].array)
    if not (unfinished or empty.any()):
        return
    if len(lacking := rows.index[np.flatnonzero(empty)]):
        lacking = lacking[rows.loc[lacking].notna().sum(axis=1) > 2]
    # Where many rows end early, the program that wrote them leaves out empty cells.
    suspects = set(lacking) if len(lacking) <= min(3, len(rows) // 4) else set()
    last = rows.index[-1]
    if unfinished and rows.loc[last].notna().any():
        suspects.add(last)
    if not suspects:
        return
    with refusing_damage(name, "table"), text.open() as stream:
        numbered = enumerate(islice(_split(stream, delimiter), max(suspects)), 1)
        found = {number: cells for number, cells in numbered if number in suspects}
    for number, cells in found.items():
        if number == last and (len(cells) < width or (unfinished and _ends_early(cells, sample[:-1], body.decimal))):
            if any(map(is_number, cells)):
                body.rows = rows.iloc[:-1]
                body.dropped["cut last row"] = 1
                body.notes.append(f"The last row ({last}) is incomplete and was left out: the file may be cut short.")
        elif len(cells) < width and sum(map(is_number, cells)) > 2:
            raise _misaligned(name, number, len(cells), width)


def _ends_early(cells: list[str], others: list[list[str]], decimal: str) -> bool:
    """Whether the last cell has far fewer decimals than every other in its column, or than all of a fixed number."""
    index = len(cells) - 1
    decimals = [len(row[index].partition(decimal)[2]) for row in others if len(row) > index]
    own = len(cells[index].partition(decimal)[2])
    fixed = len(decimals) >= 40 and len(set(decimals)) == 1
    return len(decimals) >= 3 and own < min(decimals) - (0 if fixed else 2)
