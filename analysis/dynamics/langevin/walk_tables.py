"""The `langevin` analysis of tracks alone."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from ... import AXES, Tracks, Units, report_progress, stage
from ...inference import CROWD, Clusters, Estimate, clustered_mean
from ...kinematics import PLACES, SECTOR_AXES
from ...models.walk import FEWEST_TRACKS, WalkFit, advantage, estimate_walk, fit_single_cells, unit_msd
from ...numerics import sum_by
from ...result import Findings
from .walk_curves import measured_and_fitted

Row = dict[str, Any]

JUMPS_DOMINATE = 0.3  # share of the variance in the longest 1% of steps; Gaussian steps have under 0.09
NOTABLY_SHARED = 0.1


def walk_findings(tracks: Tracks, sectors: dict[int, WalkFit]) -> Findings:
    """Drift, persistence and localisation noise, with intervals over tracks; xy is m = 1 and z is m = 0.

    Tables: `times`, `walk` (diffusion coefficients, effective time, speed and noise), `models` (the evidence for
    each), `drift` (per movie), `cells` (a one-time fit of each) and `curves` (measured and fitted, by lag).
    """
    units = tracks.units
    parts = []
    warnings = [*tracks.provenance.drift_warnings]
    for number, (m, fit) in enumerate(sectors.items()):
        with stage(0.2 + 0.8 * number / len(sectors), 0.2 + 0.8 * (number + 1) / len(sectors)):
            parts.append(_tables(tracks, m, fit))
        warnings += _warnings(tracks, m, fit)
    tables = {name: pd.concat([part[name] for part in parts], ignore_index=True) for name in parts[0]}
    return Findings(tables=tables, units=units, warnings=tuple(dict.fromkeys(warnings)))


def _tables(tracks: Tracks, m: int, fit: WalkFit) -> dict[str, pd.DataFrame]:
    report_progress(0, f"Intervals {PLACES[m]}")
    times, walk = _estimates(fit, tracks.units)
    report_progress(0.6, f"Single cells {PLACES[m]}")
    cells, per_frame = fit_single_cells(fit), tracks.units.per_frame
    cells["time"] *= per_frame
    cells[["diffusion_5", "speed"]] /= per_frame
    tables = {
        "times": pd.DataFrame(times),
        "walk": pd.DataFrame(walk),
        "models": pd.DataFrame(_models(fit, per_frame)),
        "drift": _drift(tracks, m, fit),
        "cells": pd.concat([tracks.cells[["movie", "cell"]].iloc[cells.index], cells], axis=1),
        "curves": measured_and_fitted(tracks, m, fit),
    }
    for table in tables.values():
        table.insert(0, "m", m)
    return tables


def _estimates(fit: WalkFit, units: Units) -> tuple[list[Row], list[Row]]:
    """The rows of `times` and of `walk`."""
    found, frame, rate = estimate_walk(fit), units.per_frame, f"{units.length}²/{units.time}"
    quantities = {
        "diffusion": (found.diffusion, 1 / frame, rate),
        "diffusion_5": (found.diffusion_5, 1 / frame, rate),
        "effective_time": (found.effective_time, frame, units.time),
        "effective_diffusion": (found.effective_diffusion, 1 / frame, rate),
        "speed": (found.speed, 1 / frame, f"{units.length}/{units.time}"),
        "noise": (found.noise, 1.0, units.length),
    }
    about = {
        "model": fit.model,
        "second_time_suspected": found.second_time_suspected,
        "span": fit.moves.typical_span * frame,
        "cells": np.count_nonzero(fit.moves.counts),
        "steps": len(fit.moves.values),
    }
    squared_step = unit_msd(1, fit.walk.times) * fit.walk.diffusions
    shares = squared_step / (squared_step.sum() or np.nan)
    times = [
        {"rank": rank + 1} | _row("time", time, frame) | {"share": shares[rank]} | about
        for rank, time in enumerate(found.times)
    ]
    return times, [
        {"quantity": name} | _row("estimate", estimate, scale) | {"unit": unit}
        for name, (estimate, scale, unit) in quantities.items()
    ]


def _row(name: str, estimate: Estimate, scale: float) -> Row:
    value, low, high = (float(number * scale) for number in estimate.interval)
    return {name: value, "low": low, "high": high, "status": "unresolved" if np.isnan(value) else "ok"}


def _models(fit: WalkFit, per_frame: float) -> Iterator[Row]:
    simpler = None
    for name, found in fit.fits.items():
        times = (*found.walk.times, np.nan)
        yield {
            "model": name,
            "chosen": name == fit.model,
            "log_likelihood": found.log_likelihood.sum(),
            "advantage": advantage(found, simpler) if simpler else np.nan,
            "longest_time": times[0] * per_frame,
            "second_time": times[1] * per_frame,
            "diffusion": found.walk.diffusion / per_frame,
            "noise": found.walk.noise,
        }
        simpler = found


def _drift(tracks: Tracks, m: int, fit: WalkFit) -> pd.DataFrame:
    """Each movie's fitted drift. Its margin is that of the mean step, which allows for a shaking stage."""
    measured = clustered_mean(tracks.increments(tracks.position[:, SECTOR_AXES[m]]), Clusters.of(tracks), by_movie=True)
    movies, axes = tracks.cells["movie"].unique(), AXES[SECTOR_AXES[m]]
    cells = np.bincount(fit.moves.movie, fit.moves.counts > 0).astype(int)
    velocity = np.where(cells[:, None] > 0, fit.fits[fit.model].drift, np.nan).ravel() / tracks.units.per_frame
    margin = (measured.high - measured.value).ravel() / tracks.units.per_frame
    labels = {"movie": movies.repeat(len(axes)), "axis": np.tile(axes, len(movies))}
    numbers = {"velocity": velocity, "low": velocity - margin, "high": velocity + margin}
    return pd.DataFrame({**labels, **numbers, "cells": cells.repeat(len(axes))})


def _warnings(tracks: Tracks, m: int, fit: WalkFit) -> Iterator[str]:
    moves = fit.moves
    if lone := np.count_nonzero(moves.counts == 0):
        yield f"Tracks of a single point are left out: {lone:,} of {len(moves.counts):,}."
    if len(moves.counts) - lone < FEWEST_TRACKS:
        yield (
            f"With fewer than {FEWEST_TRACKS} tracks, intervals and the choice of model compare stretches of track. "
            "They describe these cells, and not cells of this kind."
        )
    squares = np.vecdot(moves.values, moves.values)[moves.gaps[moves.gap_code] == moves.gaps.min()]
    if longest := len(squares) // 100:
        held = np.partition(squares, -longest)[-longest:].sum()
        if held > JUMPS_DOMINATE * squares.sum():
            yield (
                f"The longest 1% of steps hold {held / squares.sum():.0%} of the variance {PLACES[m]}, so they decide "
                "the fit. Check the tracks for wrong links and for jumps of the stage."
            )
    if (shared := _shared_variance(tracks, m, fit)) > NOTABLY_SHARED:
        yield (
            f"The cells of a frame share {min(shared, 1):.0%} of the variance of their steps {PLACES[m]}. The fit "
            "counts that as their own motion or noise, and its intervals take cells as independent. If the stage "
            "moved, remove the drift per frame when cleaning the tracks."
        )


def _shared_variance(tracks: Tracks, m: int, fit: WalkFit) -> float:
    """The correlation between the steps of two cells in one frame, drift aside; 0 if no frame is crowded."""
    steps = (tracks.increments(tracks.position[:, SECTOR_AXES[m]]) - fit.drift[tracks.cell_index])[tracks.has_step]
    frame = Clusters.of(tracks).frame[tracks.has_step]
    cells, sums, squares = np.bincount(frame), sum_by(frame, steps), np.bincount(frame, np.vecdot(steps, steps))
    crowded = cells >= CROWD
    variance = ((cells - 1) * squares)[crowded].sum()
    return (np.vecdot(sums, sums) - squares)[crowded].sum() / variance if variance else 0.0
