"""Sectors and thresholds, applied to finished tables, so that changing one computes nothing again.

Any table takes part through its columns:

- `m` (one sector) or `sectors` (those a row involves, as "0,2"): rows outside the chosen sectors are dropped.
- `p` with `family`: p is adjusted within each family (`p_adjusted`) and over the whole
  table (`p_adjusted_all`). `significant` follows `p_adjusted`.
- `effect`, a signed size on the scale of `min_effect`: `significant` needs it too, unless it is empty.
"""

import numpy as np
import pandas as pd

from .. import Options
from .corrections import adjust_p


def apply_thresholds(table: pd.DataFrame, options: Options) -> pd.DataFrame:
    table = _in_sectors(table, options.sectors)
    if "p" not in table or "family" not in table:
        return table
    p = table["p"].to_numpy(float)
    families = table.groupby("family", sort=False).indices
    adjusted = np.full(len(p), np.nan)
    for rows in families.values():
        adjusted[rows] = adjust_p(p[rows], options.correction)
    significant = adjusted <= options.alpha
    if "effect" in table:
        significant &= ~(np.abs(table["effect"].to_numpy(float)) <= options.min_effect)
    return table.assign(p_adjusted=adjusted, p_adjusted_all=adjust_p(p, options.correction), significant=significant)


def _in_sectors(table: pd.DataFrame, sectors: tuple[int, ...]) -> pd.DataFrame:
    if "sectors" in table:
        allowed = [text for text in table["sectors"].unique() if set(map(int, text.split(","))) <= set(sectors)]
        return table[table["sectors"].isin(allowed)].reset_index(drop=True)
    if "m" in table:
        return table[table["m"].isin(sectors)].reset_index(drop=True)
    return table
