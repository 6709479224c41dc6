"""Do cells differ from each other, and from themselves over time? (Low, section 6.)"""

from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np
import pandas as pd

from .. import FitError, UnsuitableData, option, report_progress
from ..models import AT_WALLS, FittedModel, ModelOptions, per_model
from ..quality import diagnose, repaired
from ..result import Findings
from .design import FEWEST_RUNS, compared_cells
from .size import size_sector
from .study import identical_cells, study

ALONG_WALLS = "Nor are differences in chirality, since a wall keeps a cell going round the same way."
FILMED_UNLIKE = "Only some movies are rounded or smoothed. Analyse them apart to test for changes within a cell."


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
    sector. With tracks alone they are speed and persistence, and p alone decides.
    Every table has the calibrated `p` and, unadjusted beside it, the paper's `p_paper`, which is often too small.

    Returns
    -------
    Result
        ``variability``: a row per quantity. `mean` and `spread`, the standard deviation between cells beyond chance,
        are in `unit`. `ratio` is the variance between cells over the paper's reference, and `effect_size` its root.
        A difference must hold within movies, with a cell's pieces as one, and beyond what localisation noise gives.
        If it does not, `doubt` says which, and `p_unchecked` is the p without these checks.
        ``chirality``: the same for the quantities that a mirror would reverse.
        ``pairs``: whether two quantities vary between cells in more than one direction.
        ``temporal``: whether a quantity fluctuates within cells more than the fitted model allows.
        ``memory``: whether a variable's correlations outlive the model's.
        ``windows``: the reach of Eq. 14.
    """
    recorded, model = diagnose(model.tracks), model.refit(repaired(model.tracks))
    tracks, sectors = model.tracks, list(model.sectors.values())
    design = compared_cells(tracks, sectors, recorded, options.window)
    size = size_sector(tracks, sectors[0])
    if size is not None and np.isfinite(size.x[np.isfinite(sectors[0].x).all(axis=1)]).all():
        sectors.insert(0, size)
    chosen = [sector for sector in sectors if sector.m in options.sectors] or sectors
    fits, walled, warnings = [], [], list(design.replication.warnings)
    for number, sector in enumerate(chosen):
        report_progress(number / (len(chosen) + 1), f"Simulating identical cells in sector {sector.m}")
        try:
            fit = model.of(sector)
            fits.append(identical_cells(fit, design, options.simulations, options.seed))
            walled += [sector.m] * fit.confined
        except (FitError, UnsuitableData) as error:
            warnings.append(f"{'Size' if sector is size else f'Sector {sector.m}'} is left out. {error}")
    if not fits:
        raise UnsuitableData(warnings[-1])
    if short := len(tracks.cells) - len(design.cells):
        warnings.append(f"{short:,} of the tracks have under {FEWEST_RUNS + 3} usable frames, and are left out.")
    report_progress(len(chosen) / (len(chosen) + 1), "Comparing cells")
    found = study(fits, tracks, options.seed)
    temporal, unlike = found.tables["temporal"], recorded.in_some("rounding") or recorded.in_some("smoothing")
    unlike &= tracks.level == "tracks"
    temporal.loc[temporal["m"].isin(walled) | unlike, "p"] = np.nan
    found.tables["chirality"].loc[found.tables["chirality"]["m"].isin(walled), "p"] = np.nan
    warnings += [f"{AT_WALLS} {ALONG_WALLS}"] * bool(walled) + [FILMED_UNLIKE] * unlike
    frames = np.array([design.window, design.memory_window])
    windows = {"used_for": ["variability", "memory"], "frames": frames, "time": frames * tracks.units.per_frame}
    return replace(found, tables={**found.tables, "windows": pd.DataFrame(windows)}, warnings=tuple(warnings))
