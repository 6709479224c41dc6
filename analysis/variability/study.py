"""From the models of identical cells to the tables."""

from contextlib import suppress
from typing import NamedTuple

import numpy as np
import pandas as pd
import scipy

from ..data import Tracks
from ..errors import FitError, UnsuitableData
from ..inference import Estimate, chirality_apart, table_of_tests
from ..kinematics.moments import by_cell, drawn_cells, size_decides
from ..models import SectorModel
from ..models.linear import match_moments
from ..result import Findings
from .chance import ChanceAverages, observe, simulate_chance
from .design import ComparedCells
from .over_time import memory_tests, temporal_tests
from .pairs import pair_tests
from .quantities import MEAN, MEAN_SPEED, SECOND_ORDER, SectorMoments, SectorQuantities, StepMeasures
from .size import SIZE, match_exponential
from .spread import CalibratedSpread, Spread, calibrated_spread, comparable, diagonals, paper_covariance


class IdenticalCells(NamedTuple):
    """What chance gives for a sector's quantities: by the model behind `p`, and by the one behind `p_paper`."""

    quantities: SectorQuantities
    chance: ChanceAverages
    paper_chance: ChanceAverages
    paper_model: SectorModel


def identical_cells(model: SectorModel, design: ComparedCells, simulations: int, seed: int) -> IdenticalCells:
    """The paper's own model is used where it applies and can be matched."""
    sector = model.sector
    quantities = StepMeasures(sector) if sector.is_lab_velocity else SectorMoments(sector)
    chance = simulate_chance(quantities, model, design, simulations, seed)
    if design.few_and_long and not sector.is_lab_velocity:
        with suppress(FitError, UnsuitableData):  # the table's `model` column records it
            is_size = sector.positions == (SIZE,)
            own = (
                match_exponential(sector, observe([quantities], design)[0][0], design)
                if is_size
                else match_moments(sector)
            )
            return IdenticalCells(quantities, chance, simulate_chance(quantities, own, design, simulations, seed), own)
    return IdenticalCells(quantities, chance, chance, model)


def study(nulls: list[IdenticalCells], design: ComparedCells, tracks: Tracks, seed: int) -> Findings:
    all_quantities, units = [null.quantities for null in nulls], tracks.units
    observed, crossed = observe(all_quantities, design)
    scales, references = zip(*(null.quantities.references(null.paper_model) for null in nulls), strict=True)
    covariance = paper_covariance(
        all_quantities, np.concatenate(scales), [n.paper_chance for n in nulls], crossed, design
    )
    parts, values, checks, temporal, memory = [], [], [], [], []
    for (quantities, chance, by_paper, _), cells in zip(nulls, observed, strict=True):
        # Of size, only the mean is tested.
        reported = (quantities.labels["kind"] == MEAN) | (quantities.sector.positions != (SIZE,))
        parts.append(
            quantities.labels.assign(model="likelihood" if by_paper is chance else "moments", reported=reported)
        )
        values.append(comparable(quantities, cells, by_paper, design))
        check = calibrated_spread(quantities, cells, chance, design)
        checks.append((*check.spread, check.above, check.below))
        temporal.append(temporal_tests(quantities, cells, chance, by_paper, design).loc[reported])
        memory.append(memory_tests(quantities, cells, chance, by_paper, design))
    labels = pd.concat(parts, ignore_index=True)
    kept = np.flatnonzero(labels["reported"])
    labels, covariance = labels.iloc[kept], covariance[:, kept[:, None], kept]
    paper = Spread(np.hstack(values)[:, kept], diagonals(covariance)[design.classes] / design.sizes[:, None])
    *spread, above, below = (np.concatenate(own, axis=-1)[..., kept] for own in zip(*checks, strict=True))
    calibrated, sized = CalibratedSpread(Spread(*spread), above, below), size_decides(all_quantities[0].sector)
    shown = Spread(*np.where(labels["model"] == "moments", paper, calibrated.spread))
    reference = scipy.linalg.block_diag(*references)[kept[:, None], kept]
    # Speeds are given per unit of time. Second-order quantities stay in frames, as in the paper.
    factor = np.where(labels["kind"] == MEAN_SPEED, 1 / units.per_frame, 1)
    unit = labels["kind"].map(
        {MEAN_SPEED: f"{units.length}/{units.time}", MEAN: "", SECOND_ORDER: f"{units.length} and frames"}
    )
    variance, norm = _between(shown, calibrated), np.where(reference.diagonal() > 0, reference.diagonal(), np.nan)
    tests = table_of_tests(
        **{name: labels[name] for name in ("m", "quantity", "family", "kind", "reading", "subject", "model")},
        mean=shown.mean * factor,
        **variance.mapped(np.sqrt).scaled(factor).columns("spread", "spread_"),
        unit=unit,
        ratio=shown.between() / norm,
        size=variance.scaled(1 / norm).mapped(np.sqrt),
        size_decides=sized,
        cells=len(design.cells),
        p=calibrated.p(calibrated.spread.statistic),
        p_paper=scipy.special.chdtrc(len(design.cells) - 1, paper.statistic),
    )
    tables = {
        **chirality_apart(tests, "variability"),
        "pairs": pair_tests(labels, paper, calibrated, covariance, reference, design, sized),
        "temporal": pd.concat(temporal, ignore_index=True),
        "memory": pd.concat(memory, ignore_index=True),
    }
    drawn = drawn_cells(len(design.cells), seed)
    value, error = shown.values[drawn] * factor, np.sqrt(shown.variances[drawn]) * factor
    some = by_cell(tracks, design.cells[drawn], labels["quantity"], value=value, error=error)
    return Findings(tables=tables, drawings={"cells": some}, units=units)


def _between(shown: Spread, calibrated: CalibratedSpread) -> Estimate:
    """The variance between cells. Its interval covers that of the calibrated test too."""
    upper, lower = (scipy.special.fdtri(calibrated.above, calibrated.below, level) for level in (0.975, 0.025))
    low = np.minimum(shown.between(upper), calibrated.spread.between(upper))
    high = np.maximum(shown.between(lower), calibrated.spread.between(lower))
    return Estimate(shown.between(), low, high).mapped(lambda variance: variance.clip(0))
