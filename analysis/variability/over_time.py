"""Eq. 14 against the model's: temporal heterogeneity (Low, section 6) and long memory (section 3)."""

import numpy as np
import pandas as pd

from ..data import Array
from ..inference import CHIRALITY, Estimate, ragged_average, table_of_tests
from ..kinematics.moments import size_decides
from .chance import CellMeasures, ChanceAverages
from .design import ComparedCells
from .quantities import SectorQuantities
from .spread import diagonals, simulation_error


def temporal_tests(
    quantities: SectorQuantities,
    cells: CellMeasures,
    chance: ChanceAverages,
    paper: ChanceAverages,
    design: ComparedCells,
) -> pd.DataFrame:
    """Does a quantity fluctuate more within a cell than a stationary Gaussian model allows?"""
    measured = cells.within / quantities.scales(cells.values) ** 2
    by_paper = diagonals(paper.within) / quantities.scales(paper.mean) ** 2
    labels = quantities.labels[["quantity", "reading", "kind"]].assign(family="temporal heterogeneity")
    tests = _excess(quantities, labels, measured, chance.scaled_within, by_paper, chance, design)
    return tests[(quantities.labels["family"] != CHIRALITY).to_numpy()]


def memory_tests(
    quantities: SectorQuantities,
    cells: CellMeasures,
    chance: ChanceAverages,
    paper: ChanceAverages,
    design: ComparedCells,
) -> pd.DataFrame:
    """Is the integral of a variable's autocorrelation larger than the model's?"""
    measured = cells.memory / np.where(cells.variances > 0, cells.variances, np.nan)
    rows = [(v.name, f"memory of {v.words}", "memory", "long memory") for v in quantities.sector.variables]
    labels = pd.DataFrame(rows, columns=["quantity", "reading", "kind", "family"])
    return _excess(quantities, labels, measured, chance.scaled_memory, paper.memory / paper.variances, chance, design)


def _excess(
    quantities: SectorQuantities,
    labels: pd.DataFrame,
    measured: Array,
    expected: Array,
    by_paper: Array,
    chance: ChanceAverages,
    design: ComparedCells,
) -> pd.DataFrame:
    """Against the model's mean of the very same ratio. Only an excess counts, at the level of a two-sided test.

    The paper's test compares a mean of ratios with a ratio of means, and the bias adds up over cells.
    """
    sizes, expected = design.sizes, expected[design.classes]
    excess, level = ragged_average(measured - expected, sizes), np.average(expected, axis=0, weights=sizes)
    error = np.where(excess.error > 0, excess.error * np.sqrt(simulation_error(chance, design)), np.nan)
    freedom = max(sizes.sum() ** 2 / np.square(sizes, dtype=float).sum() - 1, 1)
    found = Estimate.of(excess.value, error, freedom, excess.n)
    return table_of_tests(
        **{str(name): column for name, column in labels.items()},
        m=quantities.sector.m,
        size=found.scaled(1 / np.where(level > 0, level, np.nan)),
        size_decides=size_decides(quantities.sector),
        cells=found.n,
        p=np.maximum(found.p, found.value <= 0),
        p_paper=ragged_average(measured - by_paper[design.classes], sizes).p,
    )
