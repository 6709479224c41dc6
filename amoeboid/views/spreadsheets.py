"""Tables as CSV and xlsx, in which users' text stays text."""

import codecs
import io
import re

import pandas as pd

from amoeboid.analysis.errors import InputError

MOST_SHEET_ROWS = 1_048_575
# What a spreadsheet would run as a formula; a plain number such as -1 is harmless.
_FORMULA = re.compile(r"'*(?![+-]\d+(\.\d+)?$)[=+\-@\t\r].")


def csv_bytes(table: pd.DataFrame) -> bytes:
    """UTF-8 CSV. Text that starts like a formula gets the apostrophe that spreadsheets use to mark text."""
    marked = table.rename(columns=_as_text)
    for name in marked.select_dtypes(include=["str", "object"]):
        if risky := {text: _as_text(text) for text in marked[name].unique() if _as_text(text) is not text}:
            marked[name] = marked[name].replace(risky)
    return marked.to_csv(index=False, lineterminator="\n").encode()


def excel_csv_bytes(table: pd.DataFrame) -> bytes:
    """Without a byte-order mark, Excel shows µ as two other letters. Plain ASCII needs none."""
    content = csv_bytes(table)
    return content if content.isascii() else codecs.BOM_UTF8 + content


def _as_text(value: object) -> object:
    return f"'{value}" if isinstance(value, str) and _FORMULA.match(value) else value


def xlsx_bytes(table: pd.DataFrame) -> bytes:
    if len(table) > MOST_SHEET_ROWS:
        raise InputError(f"This table has {len(table):,} rows, more than a worksheet holds. Export it as CSV.")
    output = io.BytesIO()
    literal = {"options": {"strings_to_formulas": False, "strings_to_urls": False}}
    with pd.ExcelWriter(output, engine="xlsxwriter", engine_kwargs=literal) as workbook:
        # Even with those options, `write` takes "{=...}" for an array formula.
        sheet = workbook.book.add_worksheet("table")
        sheet.add_write_handler(str, lambda to, *cell: to.write_string(*cell) if cell[2] else None)
        table.to_excel(workbook, sheet_name="table", index=False)
    return output.getvalue()


TABLE_WRITERS = {"csv": csv_bytes, "xlsx": xlsx_bytes}
# A download is opened with a double click. The command line's tables go to scripts, which a mark would trip up.
DOWNLOAD_WRITERS = TABLE_WRITERS | {"csv": excel_csv_bytes}
