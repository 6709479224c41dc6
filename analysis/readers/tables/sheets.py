"""Tables whose cells already have types: workbook sheets, Parquet files and DataFrames."""

import io
from collections.abc import Callable, Collection, Iterable
from datetime import timedelta
from functools import cache, partial
from itertools import islice
from typing import Any

import pandas as pd

from ...errors import InputError, refusing_damage
from .. import limits
from ..files import File, zip_with
from ..limits import check_limit
from ..options import ReadOptions
from ..text import HEAD_ROWS
from .header import Header
from .table import Body, Grid
from .values import decimal_mark

Sheet = Callable[[int | None], list[list[Any]]]  # gives so many rows, or all


def workbook_grids(file: File, options: ReadOptions) -> list[Grid]:
    """A grid per sheet that is not empty, named `file:sheet`."""
    from python_calamine import CalamineError

    check_limit(file.name, file.path.stat().st_size, limits.FILE_BYTES, "bytes")
    with refusing_damage(file.name, "workbook"):
        try:
            sheets = _sheets(file)
        except CalamineError:  # it refuses the unsorted directory that some programs give an xls file
            sheets = _old_sheets(file)
        chosen = [name for name in sheets if options.sheet is None or name.lower() == options.sheet.lower()]
        if not chosen:
            raise InputError(f"{file.name} has no sheet {options.sheet!r}. Choose from: {', '.join(sheets)}.")
        grids = [_sheet_grid(f"{file.name}:{name}", sheets[name], options) for name in chosen]
    return [grid for grid in grids if any(map(any, grid.head))]


def _sheets(file: File) -> dict[str, Sheet]:
    from python_calamine import CalamineWorkbook

    with file.open() as stream:
        book = CalamineWorkbook.from_filelike(stream)
    opened = cache(partial(book.get_sheet_by_name, load_merged_cells=not zip_with("content.xml")(file)))

    def rows(name: str, limit: int | None) -> list[list[Any]]:
        sheet = opened(name)
        cells = sheet.to_python(skip_empty_area=False, nrows=limit) if sheet.height else []
        return _unmerged(cells, [(top, end + 1, left) for (top, left), (end, _) in sheet.merged_cell_ranges or ()])

    return {name: partial(rows, name) for name in book.sheet_names}


def _old_sheets(file: File) -> dict[str, Sheet]:
    import xlrd

    book = xlrd.open_workbook(file.path, logfile=io.StringIO(), formatting_info=True)

    def value(cell: Any) -> Any:
        if cell.ctype == xlrd.XL_CELL_DATE:
            return timedelta(seconds=round(cell.value * 86400, 3))
        return xlrd.error_text_from_code[cell.value] if cell.ctype == xlrd.XL_CELL_ERROR else cell.value

    def rows(sheet: Any, limit: int | None) -> list[list[Any]]:
        cells = [list(map(value, row)) for row in islice(sheet.get_rows(), limit)]
        return _unmerged(cells, [merged[:3] for merged in sheet.merged_cells])

    return {sheet.name: partial(rows, sheet) for sheet in book.sheets()}


def _unmerged(rows: list[list[Any]], merged: Iterable[tuple[int, int, int]]) -> list[list[Any]]:
    """A cell that is merged downwards, from `top` to before `end`, holds for each of its rows."""
    for top, end, column in merged:
        for row in rows[top + 1 : end]:
            row[column : column + 1] = rows[top][column : column + 1]
    return rows


def _sheet_grid(name: str, sheet: Sheet, options: ReadOptions) -> Grid:
    def load(header: Header, _: Collection[str]) -> Body:
        rows = pd.DataFrame(sheet(None), dtype=object).iloc[header.first_row :, : len(header.columns)]
        return _typed_body(name, rows.mask(rows == "").infer_objects(), header, options)

    return Grid(name, _as_text(sheet(HEAD_ROWS)), load)


def parquet_grids(file: File, options: ReadOptions) -> list[Grid]:
    import pyarrow.parquet

    with refusing_damage(file.name, "Parquet file"), pyarrow.parquet.ParquetFile(file.path) as parquet:
        metadata = parquet.metadata
        size = sum(metadata.row_group(index).total_byte_size for index in range(metadata.num_row_groups))
        check_limit(file.name, metadata.num_rows, limits.ROWS, "rows")
        check_limit(file.name, max(size, 8 * metadata.num_rows * metadata.num_columns), limits.UNPACKED_BYTES, "bytes")
        rows = parquet.read().to_pandas(ignore_metadata=True)
    return [frame_grid(file.name, rows, options)]


def frame_grid(name: str, rows: pd.DataFrame, options: ReadOptions) -> Grid:
    """A DataFrame, with the named levels of its index as columns. Rows are counted from 1."""
    check_limit(name, len(rows), limits.ROWS, "rows")
    if levels := [level for level in rows.index.names if level is not None and level not in rows.columns]:
        rows = rows.reset_index(levels)
    named = any(isinstance(column, str) for column in rows.columns)
    header = Header.of([str(column).strip() if named else "" for column in rows.columns])
    head = _as_text(rows.head(HEAD_ROWS).to_numpy(object))
    # A copy, since the arrays of `Tracks` are made read-only and must not change with the caller's table.
    return Grid(name, head, lambda header, _: _typed_body(name, rows.copy(), header, options), header)


def _as_text(rows: Iterable[Iterable[object]]) -> list[list[str]]:
    return [[str(cell).strip().removesuffix(".0" * isinstance(cell, float)) for cell in row] for row in rows]


def _typed_body(name: str, rows: pd.DataFrame, header: Header, options: ReadOptions) -> Body:
    """Only the cells that hold text have a decimal mark."""
    text = [[c.strip() if isinstance(c, str) else "" for c in row] for row in rows.head(HEAD_ROWS).to_numpy(object)]
    rows = rows.set_axis(header.columns, axis=1).set_axis(pd.RangeIndex(len(rows)) + header.first_row + 1)
    return Body(name, rows, decimal_mark(name, text, options.decimal))
