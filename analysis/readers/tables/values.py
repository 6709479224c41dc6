"""Cells to numbers and labels, whatever a spreadsheet or a locale did to them."""

import re
import unicodedata
from collections.abc import Callable, Collection
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ...data import Array
from ...errors import InputError
from ...numerics import run_starts

MISSING = ("", "NA", "N/A", "n/a", "#N/A", "NaN", "nan", "None", "null", "NULL", "<NA>", "-", "–", "—")
_SPACES = " \u00a0\u202f'’"  # all of them group thousands somewhere
_NUMBER = re.compile(rf"'?[-+−]?(\d{{1,3}}([{_SPACES}.,]\d{{3}})+|\d+|(?=[.,]\d))([.,]\d*)?([eE][-+−]?\d+)?")
_EITHER_WAY = re.compile(r"[-+−]?[1-9]\d{0,2}[.,]\d{3}")
_ENOUGH_VOTES = 30


def is_number(cell: str) -> bool:
    return len(cell) < 100 and not cell.endswith(",") and _NUMBER.fullmatch(cell) is not None


def is_whole_row(cell: str) -> bool:
    """Whether a cell holds the numbers of several, parted by something else than the table's delimiter."""
    return re.match(r"(-?[\d.]+[\s,;]+){3}-?\d", cell) is not None


def decimal_mark(name: str, rows: list[list[str]], choice: str, delimiter: str = "") -> str:
    """The table's decimal mark, from the cells that can be read only one way."""
    if choice != "auto":
        return "," if choice == "comma" else "."
    if delimiter != ";" and "," not in "".join(map("".join, rows)):  # nothing to doubt
        return "."
    votes = {".": 0, ",": 0}
    doubtful: dict[int, str] = {}
    for row in rows:
        for index, cell in enumerate(row):
            if "." not in cell and "," not in cell:
                continue
            if _EITHER_WAY.fullmatch(cell):
                doubtful[index] = cell
            elif (marks := re.findall(r"[.,]", cell)) and marks.count(marks[-1]) == 1 and is_number(cell):
                votes[marks[-1]] += 1
        if max(votes.values()) > _ENOUGH_VOTES:
            break
    if any(votes.values()):
        return max(votes, key=lambda mark: votes[mark])
    for index, cell in doubtful.items():
        # Beside 987, the cell 1,036 is more likely a thousand than a number with three decimals.
        column = [row[index] for row in rows if len(row) > index]
        hundreds = sum(re.fullmatch(r"-?\d{3}", other) is not None for other in column)
        if ("," in cell and delimiter == ",") or (hundreds > len(column) / 10 and ("," in cell or delimiter == ";")):
            raise InputError(
                f"{name}: {cell!r} in column {index + 1} could hold a decimal mark or a thousands separator. "
                "Say which mark is the decimal one (--decimal point or --decimal comma)."
            )
    return "," if any("," in cell for cell in doubtful.values()) else "."


@dataclass(frozen=True)
class Column:
    """One column of a table, with what a message needs to point at one of its cells."""

    table: str
    name: str
    cells: pd.Series
    decimal: str = "."

    def refuse(self, where: Array, problem: str) -> InputError:
        """An error at the first cell for which `where` holds."""
        first = int(np.argmax(where))
        value = self.cells.iloc[first]
        shown = "the empty cell" if pd.isna(value) else repr(str(value)[:40])
        others = f" ({where.sum() - 1:,} more like it follow)" if where.sum() > 1 else ""
        return InputError(
            f"{self.table}, row {self.cells.index[first]}, column {self.name!r}: {shown}{others} {problem}"
        )

    def parse(self) -> tuple[Array, Array]:
        """The numbers, NaN where there is none, and which cells hold something else than a number or nothing."""
        cells = self.cells
        if cells.dtype.kind in "iufb":
            values = cells.to_numpy(float, na_value=np.nan)
            return values, np.isinf(values)
        if cells.dtype.kind in "mMc":
            return np.full(len(cells), np.nan), cells.notna().to_numpy()
        cells = cells.astype(object)
        is_text = np.fromiter((isinstance(cell, str) for cell in cells), bool, len(cells))
        values = pd.to_numeric(cells.mask(is_text), errors="coerce").to_numpy(float, na_value=np.nan, copy=True)
        empty = cells.isna().to_numpy(copy=True)
        text = cells[is_text].astype(str).str.strip()
        values[is_text], empty[is_text] = self._text_as_numbers(text), text.isin(MISSING).to_numpy()
        return values, ~np.isfinite(values) & ~empty

    def _text_as_numbers(self, text: pd.Series) -> Array:
        text = text.str.normalize("NFKC").str.removeprefix("'").str.replace("−", "-")
        separator = f"[{_SPACES}{'.' if self.decimal == ',' else ','}]"
        grouped = text.str.fullmatch(rf"[-+]?[1-9]\d{{0,2}}({separator}\d{{3}})+([{self.decimal}]\d*)?")
        text = text.mask(grouped, text.str.replace(separator, "", regex=True))
        valid = text.str.fullmatch(rf"[-+]?([0-9]+[{self.decimal}]?[0-9]*|[{self.decimal}][0-9]+)([eE][-+]?[0-9]+)?")
        return text.where(valid).str.replace(",", ".").astype(float).to_numpy()

    def numbers(self) -> Array:
        """NaN for an empty cell. Anything else that is not a finite number is an error."""
        values, bad = self.parse()
        if bad.any():
            mark = "comma" if self.decimal == "," else "point"
            raise self.refuse(bad, f"is not a finite number with a decimal {mark}. Correct the cell, or empty it.")
        return values

    def truth(self) -> Array:
        """An empty cell is false."""
        if self.cells.dtype.kind in "iufb":
            return self.parse()[0] > 0
        words = self.cells.astype(str).str.strip().str.lower()
        numbers, is_word = self.parse()
        if (unclear := is_word & ~words.isin(("true", "yes", "false", "no")).to_numpy()).any():
            raise self.refuse(unclear, "is neither true nor false. Correct the cell.")
        return (numbers > 0) | words.isin(("true", "yes")).to_numpy()

    def clock_times(self) -> Array | None:
        """Seconds, if the cells are dates, durations or `hh:mm:ss`; None if they are anything else."""
        if (seconds := self._seconds()) is not None and (
            bad := np.isnan(seconds) & self.cells.notna().to_numpy()
        ).any():
            raise self.refuse(bad, f"is not a time like {str(self.cells.dropna().iloc[0])!r}. Correct the cell.")
        return seconds

    def times(self) -> Array:
        """Clock times or plain numbers; NaN for any other cell."""
        return self.parse()[0] if (seconds := self._seconds()) is None else seconds

    def _seconds(self) -> Array | None:
        if self.cells.dtype.kind in "iufb" or self.cells.isna().all():
            return None
        # Past 24 hours, a spreadsheet's time becomes a date in the first days of its calendar.
        text = self.cells.astype(str).str.strip().str.replace(r"^1900-01-(\d\d)", r"\1 days", regex=True)
        example = text.dropna().iloc[0]
        if re.match(r"\d{4}-\d\d-\d\d", example):
            dates = pd.to_datetime(text, format="ISO8601", errors="coerce", utc=True)
            return (dates - dates.min()).dt.total_seconds().to_numpy()
        if re.fullmatch(r"\d+ days?|(\d+ days?,? )?\d+:\d\d:\d\d(\.\d+)?", example):
            return pd.to_timedelta(text, errors="coerce").dt.total_seconds().to_numpy()
        return None

    def labels(self) -> pd.Categorical:
        """The cells as text, exactly: `01`, `1.0` and `NA` are names like any other."""
        return self._as_text(_label, ("",))

    def ids(self, missing: Collection[str] = MISSING) -> pd.Categorical:
        """Like `labels`, but `7.0` becomes `7`, since programs write IDs as floats. `007` stays."""
        return self._as_text(_identifier, missing)

    def _as_text(self, spelt: Callable[[object], str], missing: Collection[str]) -> pd.Categorical:
        whole = self.cells.dtype == np.int64
        # Whole numbers that come in runs, as track IDs do, are looked up once per run.
        cells = self.cells.to_numpy() if whole else self.cells.array
        starts = run_starts(cells) if whole else np.arange(len(cells) + 1)
        codes, distinct = pd.factorize(cells[starts[:-1]] if whole else cells)
        names = map(str, distinct.tolist()) if whole else map(spelt, np.asarray(distinct, object))
        categories, absent = dict[str, int](), set(missing)
        merged = [-1 if name in absent else categories.setdefault(name, len(categories)) for name in names]
        codes = np.repeat(np.array([*merged, -1], np.int32)[codes], np.diff(starts))
        return pd.Categorical.from_codes(codes, pd.Index(list(categories), dtype=object), validate=False)


def _label(value: object) -> str:
    if isinstance(value, float) and value.is_integer():  # a workbook has no whole numbers
        return str(int(value))
    return unicodedata.normalize("NFC", str(value)).replace("\u00a0", " ").strip()


def _identifier(value: object) -> str:
    text = unicodedata.normalize("NFKC", _label(value))
    if whole := re.fullmatch(r"(-?\d+)[.,]0{1,2}|(-?\d+)\.0+", text):
        return whole[1] or whole[2]
    if re.fullmatch(r"-?\d\.\d{6,}[eE]\+\d\d", text) and float(text).is_integer():
        return str(int(float(text)))
    return text
