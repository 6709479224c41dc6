"""Tables of tests. Thresholds and views rely on the columns that are made here, and on no others."""

from typing import Any

import numpy as np
import pandas as pd

from .estimate import UNKNOWN, Estimate

CHIRALITY = "chirality"  # the family of quantities that a mirror would reverse


def table_of_tests(
    quantity: Any,
    *,
    family: Any,
    kind: Any,
    p: Any,
    unit: Any = "",
    size: Estimate = UNKNOWN,
    size_decides: bool = False,
    **columns: Any,
) -> pd.DataFrame:
    """A row per test, before any adjustment. Each argument is one value, or one per test.

    Parameters
    ----------
    family : the tests among which p is adjusted.
    kind : what sort of quantity it is, by which views sort and word the findings.
    unit : that of the quantity's estimate; empty for a pure number.
    size : the effect size, which becomes `effect_size`, `effect_low` and `effect_high`.
    size_decides : whether a finding also needs a size above the least effect. `effect` is then that size, or 0 where
        it is unknown. It is empty where p alone decides.
    **columns : the rest. `m`, or `sectors` as "0,2", ties a row to the sectors that it involves.
    """
    judged = np.nan_to_num(size.value) if size_decides else np.nan
    sizes = {**size.columns("effect_size", "effect_"), "effect": judged}
    sector = {name: columns.pop(name) for name in ("m", "sectors") if name in columns}
    labels = {"family": family, "kind": kind, "quantity": quantity}
    table = pd.DataFrame({**sector, **labels, **columns, "unit": unit, **sizes, "p": p})
    return table if len(table) else table.astype(dict.fromkeys([*labels, "unit"], str))  # no rows tell no type


def chirality_apart(tests: pd.DataFrame, name: str = "tests") -> dict[str, pd.DataFrame]:
    handed = tests["family"] == CHIRALITY
    return {name: tests[~handed].reset_index(drop=True), CHIRALITY: tests[handed].reset_index(drop=True)}
