"""Sectors and thresholds, applied to finished tables, so that changing one computes nothing again.

Any table takes part through its columns:

- `m` (one sector) or `sectors` (those a row involves, as "0,2"): rows outside the chosen sectors are dropped.
- `p` with `family`: p is adjusted within each family (`p_adjusted`) and over the whole
  table (`p_adjusted_all`). `significant` follows `p_adjusted`.
- `alpha_share`: the part of α that the tests of a family with this same value have together. A family has one or two
  such values. They add up to less than 1 where the tables of other groups of cells have the rest.
- `effect`, a signed size on the scale of `min_effect`: `significant` needs it too, unless it is empty.
"""

from itertools import permutations

import numpy as np
import pandas as pd

from .. import Options
from .corrections import adjust_p


def alpha_shares(first: np.ndarray, kept: float) -> np.ndarray:
    """The column `alpha_share` of a family whose `first` tests keep this share, over a half, to themselves."""
    return np.where(first, kept, 1 - kept) if first.any() and not first.all() else np.ones(len(first))


def apply_thresholds(table: pd.DataFrame, options: Options) -> pd.DataFrame:
    whole, table = table, _in_sectors(table, options.sectors)
    if "p" not in table or "family" not in table:
        return table
    p, share, adjusted = table["p"].to_numpy(float), _shares(table), np.full(len(table), np.nan)
    families = whole.groupby("family").indices
    parts = {name: min(np.unique(_shares(whole)[rows]).sum(), 1) for name, rows in families.items()}
    for name, rows in table.groupby("family").indices.items():
        adjusted[rows] = _adjusted(p[rows], share[rows], parts[name], options.correction)
    significant = adjusted <= options.alpha
    if "effect" in table:
        significant &= ~(np.abs(table["effect"].to_numpy(float)) <= options.min_effect)
    overall = _adjusted(p, share, max(parts.values(), default=1), options.correction)
    return table.assign(p_adjusted=adjusted, p_adjusted_all=overall, significant=significant)


def _shares(table: pd.DataFrame) -> np.ndarray:
    return np.nan_to_num(table["alpha_share"].to_numpy(float), nan=1) if "alpha_share" in table else np.ones(len(table))


def _adjusted(p: np.ndarray, share: np.ndarray, part: float, correction: str) -> np.ndarray:
    """The two sets of tests are corrected apart. Once all of either pass, the others get the family's whole `part`."""
    known = ~np.isnan(p)
    sets = {own: known & (share == own) for own in np.unique(share[known])}
    if len(sets) != 2 or not np.isclose(sum(sets), part):
        return np.minimum(adjust_p(p, correction) / part, 1)
    apart, adjusted = {own: adjust_p(p[rows], correction) for own, rows in sets.items()}, np.full(len(p), np.nan)
    for own, other in permutations(sets):
        adjusted[sets[own]] = np.minimum(apart[own] / own, np.maximum(apart[own] / part, apart[other].max() / other))
    return np.minimum(adjusted, 1)


def _in_sectors(table: pd.DataFrame, sectors: tuple[int, ...]) -> pd.DataFrame:
    if "sectors" in table:
        allowed = [text for text in table["sectors"].unique() if set(map(int, text.split(","))) <= set(sectors)]
        return table[table["sectors"].isin(allowed)].reset_index(drop=True)
    if "m" in table:
        kept = np.isin(table["m"].to_numpy(), sectors)
        return (table if kept.all() else table[kept]).reset_index(drop=True)
    return table
