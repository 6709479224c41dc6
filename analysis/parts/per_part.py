"""Describing each part on its own, and stacking what is found into tables."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from typing import TypeVar

import numpy as np
import pandas as pd

from ..numerics import map_processes
from ..progress import report_progress
from .part import Part, Row

PartT = TypeVar("PartT", bound=Part)
Rows = dict[str, list[Row]]  # by table

# Larger parts stay in this process, so that they are in memory only once.
MOST_STEPS_SENT = 100_000


def tables_per_part(
    describe: Callable[[PartT], Mapping[str, list[Row] | pd.DataFrame]], parts: Sequence[PartT]
) -> dict[str, pd.DataFrame]:
    """`describe` gives one part's tables, as any analysis does, or their rows. They are stacked under its key."""
    small = all(np.count_nonzero(part.whole.has_step) <= MOST_STEPS_SENT for part in parts)
    described = map_processes(describe, parts) if small else map(describe, parts)
    rows: dict[str, list[Row]] = defaultdict(list)
    for number, part in enumerate(parts):
        report_progress(number / len(parts), f"Part {number + 1:,} of {len(parts):,}")
        for name, own in next(described).items():
            found = [{column: own[column].to_numpy() for column in own}] if isinstance(own, pd.DataFrame) else own
            rows[name] += [part.key | row for row in found]
    return tables_of(rows)


def tables_of(rows: Rows) -> dict[str, pd.DataFrame]:
    return {name: stacked(own) for name, own in rows.items() if own}


def stacked(rows: Sequence[Row]) -> pd.DataFrame:
    """Rows with the same keys as a table. One with arrays stands for as many rows, whose other values repeat."""
    arrays = [name for name, value in rows[0].items() if isinstance(value, np.ndarray)]
    if not arrays:
        return pd.DataFrame(rows)
    single = pd.DataFrame(rows, columns=[name for name in rows[0] if name not in arrays])
    repeated = single.take(np.repeat(single.index, [len(row[arrays[0]]) for row in rows])).reset_index(drop=True)
    return repeated.assign(**{name: np.concatenate([row[name] for row in rows]) for name in arrays})[list(rows[0])]
