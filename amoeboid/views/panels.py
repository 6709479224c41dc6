"""Pieces that figures of tracks and curves share."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from amoeboid.analysis import Array
from amoeboid.views.drawing import Axis, Layer, Panel


def field_panel(layers: Sequence[Layer], unit: str, title: str = "") -> Panel:
    return Panel(layers=layers, title=title, x=Axis(f"x ({unit})"), y=Axis(f"y ({unit})"), equal_aspect=True)


def cells_of(table: pd.DataFrame) -> list[tuple[str, str]]:
    """For `Points.cells`."""
    return list(zip(table["movie"].tolist(), table["cell"].tolist(), strict=True))


def broken(values: ArrayLike, owner: ArrayLike) -> Array:
    """`values` with a NaN wherever `owner` changes, so that one line can draw many."""
    return np.insert(np.asarray(values, float), np.flatnonzero(np.diff(owner)) + 1, np.nan, axis=0)


def sample_note(drawn: int, total: int) -> str:
    """Ends a caption."""
    return f" A sample of {drawn:,} of {total:,} tracks is drawn." if drawn < total else ""
