"""Do cells differ from each other, and from themselves over time? (Low, section 6.)"""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np
import pandas as pd

from ..errors import FitError, UnsuitableData
from ..inference import CHIRALITY
from ..models import FittedModel, ModelOptions, per_model
from ..options import option
from ..progress import report_progress
from ..result import Findings
from ..units import Units
from .design import FEWEST_RUNS, Design, design_of
from .size import size_sector
from .spread import Spread
from .study import Study, fit_block, study, with_paper_model

DRAWN_CELLS = 60
IN_UNITS = ("mean", "spread", "spread_low", "spread_high")
SPEEDS = ("speed_xy", "speed_z", "<speed>", "<v0>", "<v1>")


@dataclass(frozen=True, kw_only=True)
class VariabilityOptions(ModelOptions):
    uses: ClassVar[tuple[str, ...]] = ("sectors", "alpha", "correction", "min_effect", "seed")

    window: int | None = option(
        None,
        "Window",
        "S of Eq. 14, in frames: faster changes count as fluctuations of one cell. By default a fifth of a typical "
        "track, or the paper's ninth for at most ten long ones.",
        low=2,
        high=10**9,
        advanced=True,
    )
    simulations: int = option(
        2000, "Simulations", "Simulated cells that tell what chance gives.", low=200, high=10**6, advanced=True
    )


@per_model
def variability(model: FittedModel, options: VariabilityOptions) -> Findings:
    """Test whether cells differ by more than their finite tracks explain.

    With a polarity axis or measurements, the quantities are the means and the second-order quantities of each
    sector. With tracks alone they are speed and persistence, p alone decides, and `effect` is named `effect_size`.
    Every table has the calibrated `p` and, unadjusted beside it, the paper's `p_paper`, which is often too small.

    Returns
    -------
    Result
        ``variability``: a row per quantity. `mean` and `spread`, the standard deviation between cells beyond chance,
        are in `unit`. `ratio` is the variance between cells over the paper's reference, and `effect` its root.
        ``chirality``: the same for the quantities that a mirror would reverse.
        ``pairs``: whether two quantities vary between cells in more than one direction.
        ``temporal``: whether a quantity fluctuates within cells more than the fitted model allows.
        ``memory``: whether a variable's correlations outlive the model's.
        ``windows``: the reach of Eq. 14.
    """
    tracks, sectors = model.tracks, list(model.sectors.values())
    design = design_of(tracks, sectors, options.window)
    size = size_sector(tracks, sectors[0])
    if size is not None and np.isfinite(size.x[np.isfinite(sectors[0].x).all(axis=1)]).all():
        sectors.insert(0, size)
    chosen = [sector for sector in sectors if sector.m in options.sectors] or sectors
    fits, warnings = [], []
    for number, sector in enumerate(chosen):
        report_progress(number / (len(chosen) + 1), f"Simulating identical cells in sector {sector.m}")
        try:
            fitted = fit_block(model.of(sector), design, options.simulations, options.seed)
            fits.append(with_paper_model(fitted, design, options.simulations, options.seed))
        except (FitError, UnsuitableData) as error:
            warnings.append(f"{'Size' if sector is size else f'Sector {sector.m}'} is left out. {error}")
    if not fits:
        raise UnsuitableData(warnings[-1])
    if short := len(tracks.cells) - len(design.cells):
        warnings.append(f"{short:,} of the tracks have under {FEWEST_RUNS + 3} usable frames, and are left out.")
    report_progress(len(chosen) / (len(chosen) + 1), "Comparing cells")
    found = _in_units(study(fits, design), tracks.units)
    handed = found.tests["family"] == CHIRALITY
    tables = {
        "variability": found.tests[~handed].reset_index(drop=True),
        CHIRALITY: found.tests[handed].reset_index(drop=True),
        "pairs": found.pairs(),
        "temporal": found.temporal,
        "memory": found.memory,
    }
    if tracks.level == "tracks":
        tables = {name: table.rename(columns={"effect": "effect_size"}) for name, table in tables.items()}
    frames = np.array([design.window, design.memory_window])
    windows = {"used_for": ["variability", "memory"], "frames": frames, "time": frames * tracks.units.per_frame}
    return Findings(
        tables=tables | {"windows": pd.DataFrame(windows)},
        drawings={"cells": _some_cells(found, design, options.seed)},
        units=tracks.units,
        warnings=tuple(warnings),
    )


def _in_units(found: Study, units: Units) -> Study:
    """Speeds are given per unit of time. Second-order quantities stay in frames, as in the paper."""
    tests, (values, variances) = found.tests, found.spread
    speed, second_order = tests["quantity"].isin(SPEEDS), tests["quantity"].str.contains("[ ,]")
    factor = np.where(speed, 1 / units.per_frame, 1)
    unit = np.select([speed, second_order], [f"{units.length}/{units.time}", f"{units.length} and frames"], "")
    scaled = {name: tests[name] * factor for name in IN_UNITS}
    return found._replace(
        tests=tests.assign(**scaled, unit=unit), spread=Spread(values * factor, variances * factor**2)
    )


def _some_cells(found: Study, design: Design, seed: int) -> pd.DataFrame:
    drawn = np.sort(np.random.default_rng(seed).permutation(len(design.cells))[:DRAWN_CELLS])
    names = design.tracks.cells[["movie", "cell"]].iloc[design.cells[drawn]]
    cells = names.merge(found.tests[["m", "quantity"]], how="cross")
    return cells.assign(value=found.spread.values[drawn].ravel(), error=np.sqrt(found.spread.variances[drawn]).ravel())
