"""Eq. 14 against the model's: temporal heterogeneity (Low, section 6) and long memory (section 3)."""

import numpy as np
import pandas as pd
import scipy

from ..data import Array
from ..inference import CHIRALITY, ragged_average
from .blocks import Block
from .chance import Cells, Chance
from .design import Design
from .spread import diagonals, simulation_error


def temporal_tests(block: Block, cells: Cells, chance: Chance, paper: Chance, design: Design) -> pd.DataFrame:
    """Does a quantity fluctuate more within a cell than a stationary Gaussian model allows?"""
    measured = cells.within / block.scales(cells.values) ** 2
    by_paper = diagonals(paper.within) / block.scales(paper.mean) ** 2
    tests = _excess(measured, chance.scaled_within, by_paper, design, simulation_error(chance, design))
    labels = block.labels[["m", "quantity", "reading"]].assign(family="temporal heterogeneity")
    return labels.join(tests)[(block.labels["family"] != CHIRALITY).to_numpy()]


def memory_tests(block: Block, cells: Cells, chance: Chance, paper: Chance, design: Design) -> pd.DataFrame:
    """Is the integral of a variable's autocorrelation larger than the model's?"""
    measured = cells.memory / np.where(cells.variances > 0, cells.variances, np.nan)
    by_paper = paper.memory / paper.variances
    rows = [(block.sector.m, v.name, f"memory of {v.words}", "long memory") for v in block.sector.variables]
    tests = _excess(measured, chance.scaled_memory, by_paper, design, simulation_error(chance, design))
    return pd.DataFrame(rows, columns=["m", "quantity", "reading", "family"]).join(tests)


def _excess(measured: Array, expected: Array, by_paper: Array, design: Design, inflation: float) -> pd.DataFrame:
    """Against the model's mean of the very same ratio. Only an excess counts, at the level of a two-sided test.

    The paper's test compares a mean of ratios with a ratio of means, and the bias adds up over cells.
    """
    sizes, expected = design.sizes, expected[design.classes]
    excess, level = ragged_average(measured - expected, sizes), np.average(expected, axis=0, weights=sizes)
    level = np.where(level > 0, level, np.nan)
    error = np.where(excess.error > 0, excess.error * np.sqrt(inflation), np.nan)
    freedom = max(sizes.sum() ** 2 / np.square(sizes, dtype=float).sum() - 1, 1)
    margin = scipy.special.stdtrit(freedom, 0.975) * error
    return pd.DataFrame(
        {
            "effect": excess.value / level,
            "effect_low": (excess.value - margin) / level,
            "effect_high": (excess.value + margin) / level,
            "cells": excess.n,
            "p": np.minimum(2 * scipy.special.stdtr(freedom, -excess.value / error), 1),
            "p_paper": ragged_average(measured - by_paper[design.classes], sizes).p,
        }
    )
