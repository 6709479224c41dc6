"""Eq. 14 against the model's: temporal heterogeneity (Low, section 6) and long memory (section 3)."""

from typing import Any

import numpy as np
import pandas as pd

from .. import Array
from ..inference import CHIRALITY, Estimate, ragged_average, table_of_tests
from ..kinematics.moments import size_decides
from ..numerics import ratio
from .chance import CellMeasures, IdenticalCells
from .spread import diagonals


def temporal_tests(null: IdenticalCells, cells: CellMeasures) -> pd.DataFrame:
    """Does a quantity fluctuate more within a cell than a stationary Gaussian model allows?"""
    labels, scales, paper = null.quantities.labels, null.quantities.scales, null.paper_chance
    measured, by_paper = cells.within / scales(cells.values) ** 2, diagonals(paper.within) / scales(paper.mean) ** 2
    names = {"quantity": labels["quantity"], "reading": labels["reading"], "kind": labels["kind"]}
    tests = _excess(null, measured, null.chance.scaled_within, by_paper, family="temporal heterogeneity", **names)
    return tests[labels["family"] != CHIRALITY]


def memory_tests(null: IdenticalCells, cells: CellMeasures) -> pd.DataFrame:
    """Is the integral of a variable's autocorrelation larger than the model's?"""
    variables, paper = null.quantities.sector.variables, null.paper_chance
    measured, by_paper = ratio(cells.memory, cells.variances), paper.memory / paper.variances
    names = {"quantity": [v.name for v in variables], "reading": [f"memory of {v.words}" for v in variables]}
    return _excess(null, measured, null.chance.scaled_memory, by_paper, family="long memory", kind="memory", **names)


def _excess(null: IdenticalCells, measured: Array, expected: Array, by_paper: Array, **labels: Any) -> pd.DataFrame:
    """Against the model's mean of the very same ratio. Only an excess counts, at the level of a two-sided test.

    The paper's test compares a mean of ratios with a ratio of means, and the bias adds up over cells.
    """
    design, sector = null.design, null.quantities.sector
    sizes, expected = design.sizes, expected[design.classes]
    excess, level = ragged_average(measured - expected, sizes), np.average(expected, axis=0, weights=sizes)
    error = np.where(excess.error > 0, excess.error * np.sqrt(null.simulation_error), np.nan)
    freedom = max(sizes.sum() ** 2 / np.square(sizes, dtype=float).sum() - 1, 1)
    found = Estimate.of(excess.value, error, freedom, excess.n)
    if design.replication.joins_tracks:
        found = found.widened(ragged_average(measured - expected, sizes, design.replication))
    return table_of_tests(
        **labels,
        m=sector.m,
        size=found.scaled(1 / np.where(level > 0, level, np.nan)),
        size_decides=size_decides(sector),
        cells=found.n,
        **design.replication.columns,
        p=np.maximum(found.p, found.value <= 0),
        p_paper=ragged_average(measured - by_paper[design.classes], sizes).p,
    )
