"""Tables without a column of track IDs: a pair of columns per cell, or a block of rows."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable
from dataclasses import replace

import numpy as np
import pandas as pd

from ..names import ANY_AXES, ANY_ROLES, FRAME, TIME, TRACK, Patterns, parse_name
from .header import Header
from .table import Body, Grid, Layout, Table

BLOCK = "block of rows"
ORDER = "order of rows"
_SHORTEST_BLOCKS = 3  # on average. Shorter ones are what untracked spots give


def stacked(table: Table) -> Table | None:
    """If the table has x and y for each of several cells side by side, the same with one below the other."""
    cells, shared = _side_by_side(table)
    if len(cells) < 2 or any(_has([name], TRACK + table.layout.roles.get("track", ())) for name in shared):
        return None
    own = list(dict.fromkeys(name for columns in cells.values() for name in columns))
    clock = next((column for column in shared if _has([column], FRAME + TIME)), None)
    added = ["track"] * (not _has(own, TRACK)) + ["frame"] * (not clock and not _has(own, FRAME + TIME))

    def load(_: Header, as_text: Collection[str]) -> Body:
        body = table.load([column for column in shared if column in as_text])
        rows = _above_second_table(body, clock) if clock else body.rows
        # Some programs go on with further cells below, in the same columns.
        time = replace(body, rows=rows)[clock].times() if clock else np.zeros(len(rows))
        block = (pd.Series(time).ffill().diff() < 0).cumsum().to_numpy()
        parts = []
        for cell, columns in cells.items():
            part = pd.DataFrame({name: rows[column] for name, column in columns.items()})
            made = {"track": [f"{n + 1}/{cell}" for n in block] if block.any() else cell, "frame": range(len(rows))}
            whole = pd.concat([rows[shared], part], axis=1).assign(**{name: made[name] for name in added})
            parts.append(whole[part.replace(r"^\s*$", None, regex=True).notna().any(axis=1)])
        body.notes.append("The table has columns for each cell, side by side; each set is read as a track.")
        return replace(body, rows=pd.concat(parts))

    unit = {name: table.names[column].unit for columns in cells.values() for name, column in columns.items()}
    unit |= {column: table.names[column].unit for column in shared}
    header = Header.of([*shared, *own, *added], units=[unit.get(name, "") for name in (*shared, *own, *added)])
    layout = Layout(name="table with columns per cell", needs=("x",), roles=ANY_ROLES, guessed=True)
    return Table(Grid(table.name, [], load), header, layout)


def _has(names: Iterable[str], patterns: Patterns) -> bool:
    return any(re.fullmatch("|".join(patterns), parse_name(name).key) for name in names)


def _side_by_side(table: Table) -> tuple[dict[str, dict[str, str]], list[str]]:
    """Each cell's columns by their plain names, and the columns that all share.

    A cell is told by a number in the names (`X1`, `cell 2 y`), by the row above repeated names, or by their turn.
    """
    header = table.header
    cells: dict[str, dict[str, str]] = defaultdict(dict)
    uses, seen = Counter(header.written), Counter[str]()
    for column, name, group in zip(header.columns, header.written, header.groups, strict=True):
        seen[name] += 1
        if name and uses[name] > 1:
            cells[group if group and name not in cells.get(group, ()) else str(seen[name])][name] = column
        elif numbered := re.fullmatch(r"(\D*?)[ _.#-]*(\d+)[ _.:-]*(\D*)", name):
            before, number, after = numbered.groups()
            leads = bool(parse_name(after).key) and after[0] not in "(["
            cells[number][after if leads else f"{before} {after}".strip()] = column
    # pandas and R leave the first of `x`, `x.1`, `x.2` without a number.
    plain = {name for own in cells.values() for name in own}
    cells["first"] = {name: name for name in header.columns if name in plain and uses[name] == 1}
    found = {cell: own for cell, own in cells.items() if _has(own, ANY_AXES["x"]) and _has(own, ANY_AXES["y"])}
    taken = {column for own in found.values() for column in own.values()}
    return found, [c for c, name in zip(header.columns, header.written, strict=True) if name and c not in taken]


def _above_second_table(body: Body, clock: str) -> pd.DataFrame:
    """The rows before any new header, such as that of a summary."""
    wordy = body.rows[np.isnan(body[clock].times()) & body.rows[clock].notna()]
    for row, cells in wordy.iterrows():
        if cells.notna().sum() > 2 and str(cells[clock]).strip() != clock:
            body.notes.append(f"From row {row} on, the file holds something else, which is not read.")
            return body.rows.loc[: row - 1]
    return body.rows


def number_blocks(table: Table, body: Body, roles: dict[str, str]) -> bool:
    """Make each block of rows a track, if there are blocks: parted by rows without data, or by time restarting."""
    clock = roles.get("frame") or roles.get("time")
    x, y = (body[roles[axis]].parse()[0] for axis in "xy")
    time = body[clock].times() if clock else np.arange(len(x), dtype=float)
    is_data = np.isfinite(x + y) | (np.isfinite(time) & bool(clock))
    parted = np.diff(np.flatnonzero(is_data), prepend=-2) > 1
    elapsed = np.diff(time[is_data], prepend=np.nan)
    step = np.hypot(np.diff(x[is_data], prepend=np.nan), np.diff(y[is_data], prepend=np.nan))
    if clock and (within := ~parted & (elapsed > 0) & np.isfinite(step)).any():
        # A stray empty row, across which time and position simply go on, parts nothing.
        parted &= ~(np.isclose(elapsed, np.median(elapsed[within])) & (step <= step[within].max()))
    block = np.cumsum(parted | (elapsed < 0))
    if not len(block) or len(block) < _SHORTEST_BLOCKS * block[-1] or (elapsed[~parted] == 0).any():
        return False
    rows = body.rows[is_data]
    others = (rows[column].dropna() for column in table.header.columns if column not in roles.values())
    if (not clock and block[-1] == 1) or any(map(_could_be_ids, others)):
        return False
    body.rows = rows.assign(**{BLOCK: block, ORDER: pd.Series(block).groupby(block).cumcount().to_numpy()})
    roles |= {"track": BLOCK} | ({} if clock else {"order": ORDER})
    body.notes.append(
        "No column names the tracks, so each block of rows is one. A block ends at a row without data, or where the "
        "time starts again."
    )
    return True


def _could_be_ids(cells: pd.Series) -> bool:
    """A few values, each in a run of its own."""
    runs = (cells != cells.shift()).sum()
    return 1 < runs <= len(cells) / 2 and runs == cells.nunique()
