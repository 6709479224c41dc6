"""The `langevin` analysis: for how long each sector remembers its state."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from itertools import compress
from typing import ClassVar

import numpy as np
import pandas as pd

from ... import FitError, UnsuitableData, option, report_progress, stage
from ...kinematics import Sector, Variable
from ...models import FittedModel, ModelOptions, per_model
from ...models.linear import (
    MaximumLikelihood,
    WithSlowPart,
    deviations_of,
    fit_linear,
    has_memory,
    match_moments,
    points_per_cell,
    uncertainty_of,
    without,
)
from ...models.walk import WalkModel
from ...numerics import map_processes
from ...quality import Flaw, diagnose, repaired
from ...result import Findings, Row
from .linear_tables import (
    eigenmodes_table,
    failed_moment_times,
    failed_row,
    failed_times,
    matrices_table,
    matrices_with_intervals,
    moment_times_table,
    time_rows,
    withheld_times,
)
from .walk_tables import walk_findings

SHORTEST_SINGLE_CELL = 30  # points
SINGLE_CELL_DRAWS = 500
# Flaws that the linear model has no term for. A 5-point average halves the longest time of sector 1.
UNFITTED: dict[Flaw, str] = {"wrong links": "Many links are likely wrong", "smoothing": "The positions were smoothed"}
SLOW_PART = "Where memory has a slow part, cells are not fitted one by one: a single cell cannot show both parts."


@dataclass(frozen=True, kw_only=True)
class LangevinOptions(ModelOptions):
    uses: ClassVar[tuple[str, ...]] = ("sectors", "seed")

    single_cells: int = option(
        100,
        "Single cells",
        "With shapes, a uropod or measurements: the most cells to fit one by one. The pooled fit uses all.",
        low=0,
        advanced=True,
    )


@per_model
def langevin(model: FittedModel, options: LangevinOptions) -> Findings:
    """Fit the linear underdamped Langevin model (Low, Eq. 17) to each sector, and give its correlation times.

    The likelihood is exact for gaps, missing values and measurement noise. Intervals allow for cells being
    different. Tracks alone get a persistent random walk with drift instead (`walk_findings`).

    Parameters
    ----------
    model : tracks at any level, in 2-D or 3-D, or their `fit_model`.
    options : `LangevinOptions`.

    Returns
    -------
    Result
        `times` has each sector's correlation times, longest first. Where `status` is `unresolved`, `time` is empty
        and `low` and `high` are bounds; where it is `failed`, `reason` says why. `matrices` and `eigenmodes` describe
        the pooled model, and `cell_times` holds the fits of single cells. `moment_times` and `moment_matrices` are
        the paper's estimator (Appendix A), which has no noise term and no intervals. For 3-D shapes without an axis,
        `shape_times` has the sectors in which `times` is that of the walk.
    """
    diagnose(model.tracks)  # before the sectors exist, so that its working memory does not come on top of theirs
    if not isinstance(model, WalkModel):
        if not model.sectors.keys() & options.sectors:
            listed = ", ".join(map(str, model.sectors))
            raise UnsuitableData(f"These data have only the sectors {listed}. Choose from those.")
        return _of_sectors(model, [m for m in model.sectors if m in options.sectors], options)
    linear = [m for m, sector in model.sectors.items() if not sector.is_lab_velocity and m in options.sectors]
    if not linear:
        return walk_findings(model.tracks, model.walks)
    with stage(0, 0.7):
        measured = _of_sectors(model, linear, options)
    with stage(0.7, 1):
        walk = walk_findings(model.tracks, {1: model.walks[1]} if options.measurements else model.walks)
    own = measured.tables["times"].assign(model="linear", second_time_suspected=False)
    # In 3-D the velocities share their sectors with shapes. A sector has one list of times, and that is the walk's.
    shared = own["m"].isin(walk.tables["times"]["m"])
    times = pd.concat([own[~shared], walk.tables["times"]], ignore_index=True).sort_values("m", kind="stable")
    tables = {**measured.tables, **walk.tables, "times": times.reset_index(drop=True)}
    tables |= {"shape_times": own[shared]} if shared.any() else {}
    return replace(walk, tables=tables, warnings=tuple(dict.fromkeys(measured.warnings + walk.warnings)))


def _of_sectors(model: FittedModel, sectors: list[int], options: LangevinOptions) -> Findings:
    parts: dict[str, list[pd.DataFrame]] = {}
    warnings: list[str] = []
    model = model.refit(repaired(model.tracks))
    for number, m in enumerate(sectors):
        with stage(number / len(sectors), (number + 1) / len(sectors)):
            for name, table in _sector_tables(model, model.sectors[m], options, warnings):
                table.insert(0, "m", m)
                parts.setdefault(name, []).append(table)
    tables = {name: pd.concat(own, ignore_index=True) for name, own in parts.items()}
    return Findings(tables=tables, units=model.tracks.units, warnings=tuple(dict.fromkeys(warnings)))


def _sector_tables(
    model: FittedModel, sector: Sector, options: LangevinOptions, warnings: list[str]
) -> Iterator[tuple[str, pd.DataFrame]]:
    points, diagnosis = points_per_cell(sector), diagnose(model.tracks)
    replication = diagnosis.replication
    warnings += replication.warnings
    cells = np.count_nonzero(points)
    sample = {"cells": cells, "steps": points.sum() - cells, **replication.columns}
    touching = UNFITTED if sector.velocities else ["wrong links"]
    if flaws := [UNFITTED[flaw] for flaw in diagnosis.flaws if flaw in touching]:
        yield "times", withheld_times(f"{flaws[0]}, which changes every time of this sector.").assign(**sample)
        return
    report_progress(0, f"Sector {sector.m}: fitting all cells")
    try:
        varying = deviations_of(sector)
        memoryless = list(compress(varying.sector.positions, ~has_memory(varying.sector)))
        warnings += _left_out(varying.dropped, "within cells it is constant, missing, or follows from other variables")
        warnings += _left_out(memoryless, "no memory from frame to frame can be detected in it")
        if len(memoryless) == len(varying.scale):
            yield "times", withheld_times("No variable shows any memory from frame to frame.").assign(**sample)
            return
        fit = model.of(without(varying.sector, memoryless))
        if not isinstance(fit, MaximumLikelihood):
            raise UnsuitableData(f"The {model.name} has no correlation times.")
        if fit.objection:
            yield "times", withheld_times(fit.objection).assign(**sample)
            return
        with stage(0.1, 0.4):
            uncertainty = uncertainty_of(fit, np.random.default_rng([options.seed, sector.m]), replication=replication)
    except (FitError, UnsuitableData) as error:
        yield "times", failed_times(str(error)).assign(**sample)
        return
    if cells == 1:
        warnings.append("With one cell, intervals describe that cell, and not cells of its kind.")
    yield "times", pd.DataFrame(time_rows(fit, uncertainty)).assign(**sample)
    yield "matrices", matrices_with_intervals(fit, uncertainty, fit.likelihood.scale)
    yield "eigenmodes", eigenmodes_table(fit, uncertainty)
    with stage(0.4, 0.95):
        if isinstance(fit.process, WithSlowPart):
            warnings.append(SLOW_PART)
        elif single := list(_single_cells(fit.sector, options)):
            yield "cell_times", pd.DataFrame(single)
    try:
        matched = match_moments(fit.sector)
    except (FitError, UnsuitableData) as error:
        yield "moment_times", failed_moment_times(str(error))
    else:
        yield "moment_times", moment_times_table(matched)
        yield "moment_matrices", matrices_table(matched).query("matrix != 'noise'")


def _left_out(variables: Iterable[Variable], reason: str) -> list[str]:
    return [f"The variable {variable.name} is left out of sector {variable.m}: {reason}." for variable in variables]


def _single_cells(sector: Sector, options: LangevinOptions) -> Iterator[Row]:
    """The times of each cell that is long enough, or of a random sample of those."""
    tracks = sector.tracks
    long_enough = np.flatnonzero(points_per_cell(sector) >= SHORTEST_SINGLE_CELL)
    chosen = np.sort(np.random.default_rng(options.seed).permutation(long_enough)[: options.single_cells])
    cells = [
        replace(sector, x=sector.x[rows], w=sector.w[rows], tracks=tracks.take_rows(rows))
        for rows in map(np.arange, tracks.starts[chosen], tracks.starts[chosen + 1])
    ]
    labels = tracks.cells[["movie", "cell"]].iloc[chosen].to_dict("records")
    for done, times in enumerate(map_processes(partial(_times_of_cell, options=options), cells)):
        report_progress((done + 1) / len(cells), f"Sector {sector.m}: fitted {done + 1} of {len(cells)} single cells")
        yield from (labels[done] | row for row in times)


def _times_of_cell(alone: Sector, options: LangevinOptions) -> list[Row]:
    try:
        fit = fit_linear(alone, noise=options.noise)
        if fit.dropped:
            raise UnsuitableData(f"In this cell {fit.dropped[0].name} is constant, missing or redundant.")
        rng = np.random.default_rng([options.seed, alone.m, 1])
        return time_rows(fit, uncertainty_of(fit, rng, SINGLE_CELL_DRAWS))
    except (FitError, UnsuitableData) as error:
        return [failed_row(str(error))]
