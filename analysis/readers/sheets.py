"""Tables whose cells already have types: workbook sheets, Parquet files and DataFrames."""

from collections.abc import Collection
from typing import Any

import pandas as pd

from ..errors import InputError
from . import limits
from .files import File
from .limits import check_limit, refusing_damage
from .options import ReadOptions
from .table import HEAD_ROWS, PREVIEW_ROWS, Body, Header, Table, distinct_names, find_header, preview
from .values import decimal_mark


def workbook_tables(file: File, options: ReadOptions) -> list[Table]:
    """A table per sheet that is not empty, named `file:sheet`."""
    from python_calamine import CalamineWorkbook

    check_limit(file.name, file.path.stat().st_size, limits.FILE_BYTES, "bytes")
    with refusing_damage(file.name, "workbook"), file.open() as stream:
        book = CalamineWorkbook.from_filelike(stream)
        names = book.sheet_names
        chosen = [name for name in names if options.sheet is None or name.lower() == options.sheet.lower()]
        if not chosen:
            raise InputError(f"{file.name} has no sheet {options.sheet!r}. Choose from: {', '.join(names)}.")
        sheets = {name: book.get_sheet_by_name(name, load_merged_cells=False) for name in chosen}
        return [_sheet_table(f"{file.name}:{name}", sheet, options) for name, sheet in sheets.items() if sheet.height]


def _sheet_table(name: str, sheet: Any, options: ReadOptions) -> Table:
    top = sheet.to_python(skip_empty_area=False, nrows=HEAD_ROWS)
    head = [[str(cell).strip() for cell in row] for row in top]
    header = find_header(head)

    def load(labels: Collection[str]) -> Body:
        typed = [[cell.strip() if isinstance(cell, str) else "" for cell in row] for row in top[header.first_row :]]
        rows = pd.DataFrame(sheet.to_python(skip_empty_area=False), dtype=object)
        rows = rows.iloc[header.first_row :, : len(header.columns)].set_axis(header.columns, axis=1)
        rows.index += 1
        return Body(rows.mask(rows == "").infer_objects(), decimal_mark(name, typed, options.decimal))

    return Table(name, header, preview(head, header), load)


def parquet_table(file: File, options: ReadOptions) -> Table:
    import pyarrow.parquet

    with refusing_damage(file.name, "Parquet file"), pyarrow.parquet.ParquetFile(file.path) as parquet:
        metadata = parquet.metadata
        size = sum(metadata.row_group(index).total_byte_size for index in range(metadata.num_row_groups))
        check_limit(file.name, metadata.num_rows, limits.ROWS, "rows")
        check_limit(file.name, max(size, 8 * metadata.num_rows * metadata.num_columns), limits.UNPACKED_BYTES, "bytes")
        rows = parquet.read().to_pandas(ignore_metadata=True)
    return frame_table(file.name, rows, options)


def frame_table(name: str, rows: pd.DataFrame, options: ReadOptions) -> Table:
    """A DataFrame, with the named levels of its index as columns. Rows are counted from 1."""
    check_limit(name, len(rows), limits.ROWS, "rows")
    if levels := [level for level in rows.index.names if level is not None and level not in rows.columns]:
        rows = rows.reset_index(levels)
    named = any(isinstance(column, str) for column in rows.columns)
    names = [str(column).strip() if named else "" for column in rows.columns]
    header = Header(
        distinct_names(names), [""] * len(names), 0, named, frozenset(n for n in names if names.count(n) > 1)
    )
    rows = rows.set_axis(header.columns, axis=1).set_axis(pd.RangeIndex(1, len(rows) + 1))
    top = rows.head(HEAD_ROWS).to_numpy(object).tolist()
    typed = [[cell.strip() if isinstance(cell, str) else "" for cell in row] for row in top]
    shown = [[str(cell) for cell in row] for row in top[:PREVIEW_ROWS]]
    # A copy, since the arrays of `Tracks` are made read-only and must not change with the caller's table.
    return Table(name, header, shown, lambda labels: Body(rows.copy(), decimal_mark(name, typed, options.decimal)))
