"""A result's table as a page shows it: headings in words, and numbers in the units of the figures."""

from collections.abc import Mapping

import pandas as pd

from amoeboid.views.words import Scale

Headings = Mapping[str, str | tuple[str, Scale]]

CELL = {"movie": "Movie", "cell": "Cell"}
LEVEL = {"level": "Rests on", "replicates": "Their number"}
VERDICT = {
    "effect_size": "Effect size",
    "p_adjusted": "Adjusted p",
    "significant": "Significant",
    "p": "p",
    "p_adjusted_all": "Adjusted p, all tests",
}
# Any table of tested quantities.
TESTED = {
    "m": "Sector m",
    "reading": "Reading",
    "quantity": "Symbol",
    **VERDICT,
    "p_paper": "Paper's p",
    "effect_low": "Effect, low",
    "effect_high": "Effect, high",
    "cells": "Cells",
}


class IfFilled(str):
    """The heading of a column that is left out when it is empty, as a z component is in a plane."""


def headed(table: pd.DataFrame, headings: Headings) -> pd.DataFrame:
    """Those columns of `headings` that the table has, each converted if its heading comes with a scale."""
    columns = {}
    for name, heading in headings.items():
        if name not in table or (isinstance(heading, IfFilled) and table[name].isna().all()):
            continue
        if isinstance(heading, str):
            columns[heading] = table[name].array
        else:
            words, scale = heading
            columns[scale.titled(words)] = table[name].array * scale.factor
    return pd.DataFrame(columns, table.index if columns else None)


def with_interval(name: str, words: str, scale: Scale = Scale("")) -> Headings:
    """The headings of an estimate, and of the `low` and `high` that go with it."""
    return {name: (words, scale), "low": ("Low", scale), "high": ("High", scale)}
