"""Tables whose cells already have types: workbook sheets, Parquet files and DataFrames."""

from collections.abc import Collection, Iterable
from typing import Any

import pandas as pd

from ...errors import InputError, refusing_damage
from .. import limits
from ..files import File
from ..limits import check_limit
from ..options import ReadOptions
from ..text import HEAD_ROWS
from .header import Header
from .table import Body, Grid
from .values import decimal_mark


def workbook_grids(file: File, options: ReadOptions) -> list[Grid]:
    """A grid per sheet that is not empty, named `file:sheet`."""
    from python_calamine import CalamineWorkbook

    check_limit(file.name, file.path.stat().st_size, limits.FILE_BYTES, "bytes")
    with refusing_damage(file.name, "workbook"), file.open() as stream:
        book = CalamineWorkbook.from_filelike(stream)
        names = book.sheet_names
        chosen = [name for name in names if options.sheet is None or name.lower() == options.sheet.lower()]
        if not chosen:
            raise InputError(f"{file.name} has no sheet {options.sheet!r}. Choose from: {', '.join(names)}.")
        sheets = {name: book.get_sheet_by_name(name, load_merged_cells=False) for name in chosen}
        return [_sheet_grid(f"{file.name}:{name}", sheet, options) for name, sheet in sheets.items() if sheet.height]


def _sheet_grid(name: str, sheet: Any, options: ReadOptions) -> Grid:
    def load(header: Header, _: Collection[str]) -> Body:
        rows = pd.DataFrame(sheet.to_python(skip_empty_area=False), dtype=object)
        rows = rows.iloc[header.first_row :, : len(header.columns)]
        return _typed_body(name, rows.mask(rows == "").infer_objects(), header, options)

    return Grid(name, _as_text(sheet.to_python(skip_empty_area=False, nrows=HEAD_ROWS)), load)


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
    return [[str(cell).strip() for cell in row] for row in rows]


def _typed_body(name: str, rows: pd.DataFrame, header: Header, options: ReadOptions) -> Body:
    """Only the cells that hold text have a decimal mark."""
    text = [[c.strip() if isinstance(c, str) else "" for c in row] for row in rows.head(HEAD_ROWS).to_numpy(object)]
    rows = rows.set_axis(header.columns, axis=1).set_axis(pd.RangeIndex(len(rows)) + header.first_row + 1)
    return Body(name, rows, decimal_mark(name, text, options.decimal))
