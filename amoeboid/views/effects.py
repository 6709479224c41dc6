"""Tested quantities in words, and as one sorted plot: each effect with its interval, among those of single cells."""

import numpy as np
import pandas as pd

from amoeboid.analysis.couplings.second_order import DRAWN_CELLS
from amoeboid.views.drawing.figure import Axis, Figure, Layer, Panel, Points, Rule
from amoeboid.views.drawing.theme import GREY, INK
from amoeboid.views.words import interval, number, p_value

ROW_HEIGHT = 22  # pixels
MOST_ROWS = 60
LONGEST_LABEL = 56  # letters; beyond that the symbol would crowd out the plot, and shows on hovering
TOO_FEW = "Too few cells: these tests compare cells, and need at least two in which the variables change."


def evidence(row: pd.Series, size: str) -> str:
    spread = interval(row["effect_low"], row["effect_high"])
    return f"effect {number(row[size], 2)} ({spread}); normalised per cell, adjusted {p_value(row['p_adjusted'])}"


def none_established(tests: str, cells: str) -> str:
    return f"None of {tests} is established ({cells}). That does not rule them out."


def too_small(tests: pd.DataFrame, alpha: float, least_effect: float) -> list[str]:
    significant = tests["significant"].to_numpy(bool)
    small = int(((tests["p_adjusted"].to_numpy() <= alpha) & ~significant).sum())
    passed = f"{small:,}{' more' if significant.any() else ''} passed the test"
    return [f"{passed}, but fell short of the least effect, {least_effect:g}."] if small else []


def about_cells(tests: pd.DataFrame) -> str:
    """Ends the caption of a figure with single cells."""
    sample = f", a random {DRAWN_CELLS} of them" if tests["cells"].max() > DRAWN_CELLS else ""
    return (
        "The test first divides each cell's value by its own scale, so p can be smaller or larger than a bar suggests. "
        f"Grey dots are cells{sample}, and extreme ones may lie off the axis: click one to see its track."
    )


def effects_figure(
    tests: pd.DataFrame,
    cells: pd.DataFrame | None,
    least_effect: float | None,
    *,
    size: str = "effect",
    axis_title: str = "Effect size (no unit)",
    most: int = MOST_ROWS,
    symbols: bool = True,
) -> Figure | None:
    """A row per test, findings first and then by size; at most `most`. None if there is nothing to draw.

    Parameters
    ----------
    tests : `quantity`, `reading` (the row's label, a question unless significant), `p_adjusted`, `significant`,
        the column `size`, and its interval in `effect_low` and `effect_high`.
    cells : `quantity`, `movie`, `cell` and the column `size`: single cells' values, which a click leads to.
    least_effect : drawn on both sides of zero.
    symbols : whether a label has the quantity's symbol, where there is room. It always shows on hovering.
    """
    tests = tests[np.isfinite(tests[size].to_numpy(float))]
    if tests.empty:
        return None
    order = np.lexsort((-np.abs(tests[size].to_numpy(float)), ~tests["significant"].to_numpy(bool)))
    tests = tests.iloc[order[:most]]
    effect, low, high = (tests[name].to_numpy(float) for name in (size, "effect_low", "effect_high"))
    significant, rows = tests["significant"].to_numpy(bool), np.arange(len(tests))
    names = tests["quantity"].tolist()
    hover = [
        f"{name}: {number(value, 2)}, adjusted {p_value(p)}"
        for name, value, p in zip(names, effect, tests["p_adjusted"], strict=True)
    ]
    layers: list[Layer] = [Rule(x=0, colour=INK, dashed=False, opacity=0.4)]
    if least_effect:
        layers += [Rule(x=-least_effect, colour=GREY), Rule(x=least_effect, colour=GREY)]
    span, reach = [effect, np.array([-1, 1]) * (least_effect or 0)], 3 * np.abs(effect).max()
    if cells is not None:
        dots = _single_cells(cells, names, size)
        layers.append(dots)
        if np.size(dots.x):  # a few wild cells must not squeeze everything else into the middle
            most_cells, nearly_all = np.quantile(np.asarray(dots.x), [[0.1, 0.9], [0.01, 0.99]])
            span += [most_cells, nearly_all.clip(-reach, reach)]
    span += [bound[np.abs(bound) < reach] for bound in (low, high)]
    left, right = np.concatenate(span).min(), np.concatenate(span).max()
    margin = 0.06 * (right - left)
    others = "Not significant" if tests["p_adjusted"].notna().any() else "Not tested"
    for chosen, name, colour in ((significant, "Significant", 1), (~significant, others, 0)):
        if chosen.any():
            layers.append(
                Points(
                    x=effect[chosen],
                    y=rows[chosen],
                    x_interval=(low[chosen], high[chosen]),
                    labels=[hover[row] for row in rows[chosen]],
                    name=name,
                    colour=colour,
                    size=9,
                    hollow=colour == 0,
                )
            )
    ticks = [
        f"{reading}{'?' if reading and not found else ''}"
        + f"  {name}" * (not reading or (symbols and len(reading + name) <= LONGEST_LABEL))
        for reading, found, name in zip(tests["reading"], significant, names, strict=True)
    ]
    x = Axis(axis_title, limits=(float(left - margin), float(right + margin)) if margin else None)
    panel = Panel(layers=layers, x=x, y=Axis(ticks=ticks, reversed=True))
    return Figure([panel], panel_height=130 + ROW_HEIGHT * len(tests))


def _single_cells(cells: pd.DataFrame, quantities: list[str], size: str) -> Points:
    row, value = pd.Index(quantities).get_indexer(cells["quantity"]), cells[size].to_numpy(float)
    shown = np.flatnonzero((row >= 0) & np.isfinite(value))
    owners = list(zip(cells["movie"].iloc[shown].tolist(), cells["cell"].iloc[shown].tolist(), strict=True))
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
