"""Tested quantities as one sorted plot: each effect with its interval, among those of single cells."""

from textwrap import fill

import numpy as np
import pandas as pd

from amoeboid.analysis import Options
from amoeboid.views.drawing import GREY, INK, Axis, Figure, Layer, Panel, Points, Rule
from amoeboid.views.panels import cells_of
from amoeboid.views.words import adjusted, number

ROW_HEIGHT = 22  # pixels
MOST_ROWS = 60
LONGEST_LABEL = 56  # letters; beyond that the symbol would crowd out the plot, and shows on hovering
LABEL_WIDTH, SECOND_LINE = 46, 14  # letters, pixels


def effects_figure(
    tests: pd.DataFrame,
    cells: pd.DataFrame | None,
    options: Options,
    *,
    axis_title: str = "Effect size (no unit)",
    most: int = MOST_ROWS,
    symbols: bool = True,
    two_lines: bool = False,
    signed: bool = True,
) -> Figure | None:
    """A row per test, findings first and then by size; at most `most`. None if there is nothing to draw.

    Parameters
    ----------
    tests : a table of tests with `reading`, the row's label, which is a question unless significant.
    cells : `quantity`, `movie`, `cell` and `effect_size`: single cells' values, which a click leads to.
    options : their least effect is drawn, if it applies.
    symbols : whether a label has the quantity's symbol, where there is room. It always shows on hovering.
    two_lines : for labels of three or four variables, which would otherwise leave no room for the plot.
    signed : false for a spread, whose axis starts at zero.
    """
    tests = tests[np.isfinite(tests["effect_size"].to_numpy(float))]
    if tests.empty:
        return None
    order = np.lexsort((-np.abs(tests["effect_size"].to_numpy(float)), ~tests["significant"].to_numpy(bool)))
    tests = tests.iloc[order[:most]]
    effect, low, high = (tests[name].to_numpy(float) for name in ("effect_size", "effect_low", "effect_high"))
    significant, rows = tests["significant"].to_numpy(bool), np.arange(len(tests))
    names = tests["quantity"].tolist()
    hover = [
        f"{name}: {number(value, 2)}, {adjusted(p)}"
        for name, value, p in zip(names, effect, tests["p_adjusted"], strict=True)
    ]
    layers: list[Layer] = [Rule(x=0, colour=INK, dashed=False, opacity=0.4)]
    least = options.min_effect * np.array([-1, 1] if signed else [1]) * tests["effect"].notna().any()
    layers += [Rule(x=float(x), colour=GREY) for x in least if x]
    span, reach = [effect, least], 3 * np.abs(effect).max()
    if cells is not None:
        dots = _single_cells(cells, names)
        layers.append(dots)
        if np.size(dots.x):  # a few wild cells must not squeeze everything else into the middle
            most_cells, nearly_all = np.quantile(np.asarray(dots.x), [[0.1, 0.9], [0.01, 0.99]])
            span += [most_cells, nearly_all.clip(-reach, reach)]
    span += [bound[np.abs(bound) < reach] for bound in (low, high)]
    left, right = np.concatenate(span).min(), np.concatenate(span).max()
    margin = 0.06 * (right - left)
    others = "Not significant" if tests["p_adjusted"].notna().any() else "Not tested"
    for chosen, name, hollow in ((significant, "Significant", False), (~significant, others, True)):
        if chosen.any():
            layers.append(
                Points(
                    x=effect[chosen],
                    y=rows[chosen],
                    x_interval=(low[chosen], high[chosen]),
                    labels=[hover[row] for row in rows[chosen]],
                    name=name,
                    colour=INK,
                    size=9,
                    hollow=hollow,
                )
            )
    ticks = [
        f"{reading}{'?' if reading and not found else ''}"
        + f"  {name}" * (not reading or (symbols and len(reading + name) <= LONGEST_LABEL))
        for reading, found, name in zip(tests["reading"], significant, names, strict=True)
    ]
    if two_lines:
        ticks = [fill(tick, max(LABEL_WIDTH, len(tick) // 2 + 12)) for tick in ticks]
    limits = float(left - margin if signed else -0.03 * right), float(right + margin)
    panel = Panel(
        layers=layers, x=Axis(axis_title, limits=limits if margin else None), y=Axis(ticks=ticks, reversed=True)
    )
    return Figure([panel], panel_height=130 + (ROW_HEIGHT + SECOND_LINE * two_lines) * len(tests))


def _single_cells(cells: pd.DataFrame, quantities: list[str]) -> Points:
    row, value = pd.Index(quantities).get_indexer(cells["quantity"]), cells["effect_size"].to_numpy(float)
    shown = np.flatnonzero((row >= 0) & np.isfinite(value))
    owners = cells_of(cells.iloc[shown])
    scatter = np.random.default_rng(0).uniform(-0.25, 0.25, len(shown))
    return Points(
        x=value[shown],
        y=row[shown] + scatter,
        cells=owners,
        labels=[cell for _, cell in owners],
        name="Single cells",
        colour=GREY,
        size=4,
        opacity=0.7,
    )
