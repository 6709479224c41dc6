"""From the models of identical cells to the tables."""

from contextlib import suppress
from itertools import starmap

import numpy as np
import pandas as pd
import scipy

from .. import FitError, Tracks, Units, UnsuitableData
from ..inference import Estimate, chirality_apart, table_of_tests
from ..kinematics.moments import by_cell, drawn_cells, size_decides
from ..models import SectorModel
from ..models.linear import match_moments
from ..result import Findings
from .chance import IdenticalCells, observe, simulate_chance
from .checks import Checked, checked_p
from .design import ComparedCells
from .over_time import memory_tests, temporal_tests
from .pairs import pair_tests
from .quantities import MEAN, MEAN_SPEED, SECOND_ORDER, WITHOUT_NOISE, SectorMoments, StepMeasures
from .size import SIZE, match_exponential
from .spread import CalibratedSpread, Spread, calibrated_spread, comparable, diagonals, paper_covariance


def identical_cells(model: SectorModel, design: ComparedCells, simulations: int, seed: int) -> IdenticalCells:
    """The paper's own model is used where it applies and can be matched."""
    sector = model.sector
    quantities = StepMeasures(sector) if sector.is_lab_velocity else SectorMoments(sector)
    chance = simulate_chance(quantities, model, design, simulations, seed)
    null = IdenticalCells(quantities, design, chance, chance, model)
    if design.few_and_long and not sector.is_lab_velocity:
        with suppress(FitError, UnsuitableData):  # the table's `model` column records it
            own = match_exponential(quantities, design) if sector.positions == (SIZE,) else match_moments(sector)
            return null._replace(
                paper_chance=simulate_chance(quantities, own, design, simulations, seed), paper_model=own
            )
    return null


def study(nulls: list[IdenticalCells], tracks: Tracks, seed: int) -> Findings:
    design, sized = nulls[0].design, size_decides(nulls[0].quantities.sector)
    observed, crossed = observe([null.quantities for null in nulls], design)
    scales, references = zip(*(null.quantities.references(null.paper_model) for null in nulls), strict=True)
    by_sector = list(zip(nulls, observed, strict=True))
    labels = pd.concat([_labels(null, tracks.units) for null in nulls], ignore_index=True)
    kept = np.flatnonzero(labels["reported"])
    labels, reference = labels.iloc[kept], scipy.linalg.block_diag(*references)[kept[:, None], kept]

    covariance = paper_covariance(nulls, np.concatenate(scales), crossed)[:, kept[:, None], kept]
    values = np.hstack([comparable(null, cells, null.paper_chance) for null, cells in by_sector])[:, kept]
    paper = Spread(values, diagonals(covariance)[design.classes] / design.sizes[:, None])
    spreads = list(starmap(calibrated_spread, by_sector))
    checked = Checked(*(np.concatenate(own)[kept] for own in zip(*map(checked_p, nulls, spreads), strict=True)))
    checks = [(*own.spread, own.above, own.below) for own in spreads]
    *spread, above, below = (np.concatenate(own, axis=-1)[..., kept] for own in zip(*checks, strict=True))
    calibrated = CalibratedSpread(Spread(*spread), above, below)
    shown = Spread(*np.where(labels["model"] == "moments", paper, calibrated.spread))

    variance, factor = _between(shown, calibrated), labels["factor"].to_numpy()
    per_reference = 1 / np.where(reference.diagonal() > 0, reference.diagonal(), np.nan)
    tests = table_of_tests(
        **{name: labels[name] for name in ("m", "quantity", "family", "kind", "unit", "reading", "subject", "model")},
        mean=shown.mean * factor,
        **variance.mapped(np.sqrt).scaled(factor).columns("spread", "spread_"),
        ratio=shown.between() * per_reference,
        size=variance.scaled(per_reference).mapped(np.sqrt),
        size_decides=sized,
        cells=len(design.cells),
        **design.replication.columns,
        p=checked.p,
        p_unchecked=checked.unchecked,
        doubt=checked.doubt,
        p_paper=scipy.special.chdtrc(len(design.cells) - 1, paper.statistic),
    )
    temporal = pd.concat(starmap(temporal_tests, by_sector), ignore_index=True)
    # Two quantities cannot vary in two directions unless each of them varies.
    pairs, of_one = pair_tests(labels, paper, calibrated, covariance, reference, design, sized), _doubted(tests)
    pairs["p"] = np.max([pairs["p"], *(of_one[pairs[member]] for member in ("first", "second"))], axis=0)
    tables = {
        **chirality_apart(tests, "variability"),
        "pairs": pairs,
        "temporal": temporal[temporal["quantity"].isin(labels["quantity"])].reset_index(drop=True),
        "memory": pd.concat(starmap(memory_tests, by_sector), ignore_index=True),
    }
    drawn = drawn_cells(len(design.cells), seed)
    value, error = shown.values[drawn] * factor, np.sqrt(shown.variances[drawn]) * factor
    some = by_cell(tracks, design.cells[drawn], labels["quantity"], value=value, error=error)
    return Findings(tables=tables, drawings={"cells": some}, units=tracks.units)


def _doubted(tests: pd.DataFrame) -> pd.Series:
    """By quantity, the p of a check that it failed, or 0."""
    return tests["p"].where(tests["doubt"] != "", 0).set_axis(tests["quantity"])


def _labels(null: IdenticalCells, units: Units) -> pd.DataFrame:
    """Speeds are given per unit of time. Second-order quantities stay in frames, as in the paper."""
    kind = null.quantities.labels["kind"]
    unit = {MEAN_SPEED: f"{units.length}/{units.time}", MEAN: "", SECOND_ORDER: f"{units.length} and frames"}
    tested = (kind == MEAN) | (null.quantities.sector.positions != (SIZE,))  # of size, only the mean
    return null.quantities.labels.assign(
        unit=kind.map(unit),
        factor=np.where(kind == MEAN_SPEED, 1 / units.per_frame, 1),
        model="likelihood" if null.paper_chance is null.chance else "moments",
        reported=tested & ~null.quantities.labels["quantity"].str.endswith(WITHOUT_NOISE),
    )


def _between(shown: Spread, calibrated: CalibratedSpread) -> Estimate:
    """The variance between cells. Its interval covers that of the calibrated test too."""
    upper, lower = (scipy.special.fdtri(calibrated.above, calibrated.below, level) for level in (0.975, 0.025))
    low = np.minimum(shown.between(upper), calibrated.spread.between(upper))
    high = np.maximum(shown.between(lower), calibrated.spread.between(lower))
    return Estimate(shown.between(), low, high).mapped(lambda variance: variance.clip(0))
