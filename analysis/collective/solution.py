"""A box and its solution as rows of tables."""

import numpy as np

from .. import AXES, Array
from ..models.maxent import Box, MaxentFit, solve_cases
from ..parts import Row

QUANTITIES = ("C", "Mx", "My", "Mz")


def solution_row(box: Box, fit: MaxentFit) -> Row:
    """`Hz` is NaN in 2-D."""
    entropy = {"entropy": fit.entropy, "entropy_per_cell": fit.entropy / max(box.n, 1)}
    reason = fit.reason if box.n else "No frame has two cells with a usable step."
    return {"status": fit.status, "n": box.n, **multipliers(fit.J, fit.H), **entropy, "reason": reason}


def bound_rows(box: Box, fit: MaxentFit) -> list[Row]:
    """The bounds as in Tables S1 and S2, with the model's value and the bound that holds it."""
    if fit.status == "invalid":
        return []
    sides = [
        "equality" if side != "free" and low == high else side
        for side, low, high in zip(fit.active or ("",) * len(box.low), box.low, box.high, strict=True)
    ]
    values = np.append(fit.C, fit.M) if fit.status != "infeasible" else np.full(len(box.low), np.nan)
    return [
        {"quantity": quantity, "lower": low, "upper": high, "model": value, "active": side if fit.active else ""}
        for quantity, low, high, value, side in zip(QUANTITIES, box.low, box.high, values, sides, strict=False)
    ]


def case_rows(box: Box, fit: MaxentFit) -> list[Row]:
    """All 27 cases of the Karush-Kuhn-Tucker conditions, or 81 in 3-D."""
    if fit.status == "invalid":
        return []
    return [
        {
            **dict(zip(QUANTITIES, case.sides, strict=False)),
            "status": case.fit.status,
            **multipliers(case.fit.J, case.fit.H),
            "entropy_per_cell": case.fit.entropy / box.n,
            "equality_residual": case.equality_residual,
            "inequality_residual": case.inequality_residual,
            "admissible": case.admissible,
            "signs_valid": case.signs_valid,
            "solution": case.sides == fit.active,
        }
        for case in solve_cases(*box)
    ]


def by_axis(prefix: str, vector: Array) -> Row:
    return {f"{prefix}{axis}": float(vector[k]) if k < len(vector) else np.nan for k, axis in enumerate(AXES)}


def multipliers(coupling: float, field: Array) -> Row:
    return {"J": coupling, **by_axis("H", field)}
