"""Which variables are coupled, and which leads: second-order tests with the effect-size rule (Low, Tables 2, 3)."""

from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np
import pandas as pd

from ...data import Array, Tracks
from ...errors import FitError, UnsuitableData
from ...inference import CHIRALITY, Estimate, ragged_average
from ...kinematics import Sector, axis_warnings, sectors_of
from ...kinematics.moments import LEAST_DIFFUSIVITY, Pair
from ...models import FittedModel, ModelOptions, per_model
from ...numerics import cell_means
from ...progress import report_progress, stage
from ...result import Findings
from .lab_frame import second_order_of_tracks
from .readings import handed_reading, reading
from .sector_tests import measure_couplings

DRAWN_CELLS = 40
MEASUREMENTS = "measurements"
KINDS = {
    "xx": "covariance",
    "xw": "covariance",
    "uu": "covariance",
    "Lxx": "angular momentum",
    "Luu": "angular momentum",
    "D": "diffusivity",
}


@dataclass(frozen=True, kw_only=True)
class SecondOrderOptions(ModelOptions):
    uses: ClassVar[tuple[str, ...]] = ("sectors", "alpha", "correction", "min_effect")


@per_model
def second_order(model: FittedModel, options: SecondOrderOptions) -> Findings:
    """Test covariances, angular momenta (time irreversibility), diffusivities and chirality against zero.

    With a polarity axis, a finding needs an adjusted p of at most `alpha` and an effect above `min_effect`. With
    tracks alone the tests are of drift, persistence, anisotropy and circling, and of any chosen measurements
    against speed and each other; p alone decides.

    Returns
    -------
    Result
        ``tests``: a row per pair of variables and kind of quantity; each sector is one family. `estimate`, `low`
        and `high` are the mean over cells of the value divided by the cell's own scale; `value` is undivided, in
        frames; `effect` is `value`, less what shared measurement error could explain, over the paper's reference;
        `reading` says what the sign means.
        ``chirality``: the same for the quantities that a mirror would reverse, as one family.
    """
    tracks, sectors = model.tracks, model.sectors
    if sectors[1].in_lab_frame:
        return _of_tracks_alone(tracks, options)
    parts, warnings = [], list(axis_warnings(sectors))
    for number, (m, sector) in enumerate(sectors.items()):
        with stage(number / len(sectors), (number + 1) / len(sectors)):
            report_progress(0, f"Testing sector {m}")
            try:
                long_time = _long_time_diffusivity(model, sector)
            except (FitError, UnsuitableData) as error:
                long_time = np.full((len(sector.variables),) * 2, np.nan)
                warnings.append(f"Some effect sizes of sector {m} need the fitted model, and are missing. {error}")
        parts.append(sector_tests(sector, long_time))
        if m == 1 and not sector.is_complex:
            parts.append(_sidedness(sector))
    tests = pd.concat([table for table, _ in parts], ignore_index=True)
    cells = _some_cells(tracks, tests, np.hstack([effects for _, effects in parts]), options.seed)
    handed = tests["family"] == CHIRALITY
    return Findings(
        tables={"tests": tests[~handed].reset_index(drop=True), CHIRALITY: tests[handed].reset_index(drop=True)},
        drawings={"cells": cells},
        units=tracks.units,
        warnings=tuple(warnings),
    )


def _of_tracks_alone(tracks: Tracks, options: SecondOrderOptions) -> Findings:
    if not options.measurements:
        return second_order_of_tracks(tracks)
    sector = sectors_of(tracks, options)[0]
    with stage(0, 0.5):
        findings = second_order_of_tracks(tracks)
    tests, effects = sector_tests(sector, None)
    own, size = findings.tables["tests"], {"effect": "effect_size"}
    tests = tests.rename(columns=size).assign(family=MEASUREMENTS, unit="").reindex(columns=own.columns)
    return replace(
        findings,
        tables={**findings.tables, "tests": pd.concat([own, tests], ignore_index=True)},
        drawings={**findings.drawings, "cells": _some_cells(tracks, tests, effects, options.seed).rename(columns=size)},
    )


def _some_cells(tracks: Tracks, tests: pd.DataFrame, effects: Array, seed: int) -> pd.DataFrame:
    drawn = np.sort(np.random.default_rng(seed).permutation(np.flatnonzero(tracks.lengths > 1))[:DRAWN_CELLS])
    cells = tracks.cells[["movie", "cell"]].iloc[drawn].merge(tests[["m", "quantity"]], how="cross")
    return cells.assign(effect=effects[drawn].ravel())


def sector_tests(sector: Sector, long_time_diffusivity: Array | None) -> tuple[pd.DataFrame, Array]:
    """A row per test of one sector, before any adjustment, and each cell's effects as (cells, tests).

    With no model (None) there is no reference, and the effect is the normalised value.
    """
    found = measure_couplings(sector)
    means = ragged_average(found.values, sector.tracks.lengths).value
    parts = [(q, handed) for handed in (False, True)[: 1 + sector.is_complex] for q in found.quantities]
    # Of a variable with itself, only the sense of rotation can be tested.
    kept = [k for k, (q, handed) in enumerate(parts) if q.i != q.j or (handed and q.kind in ("Lxx", "Luu"))]
    rows = []
    for k in kept:
        q, handed = parts[k]
        words = (handed_reading if handed else reading)(sector, q, found.normalised.value[k] > 0)
        if abs(found.shared_error[k]) > abs(means[k]) / 2:
            words += " (or noise)"
        rows.append(
            (CHIRALITY if handed else f"m={sector.m}", f"Im {q.name}" if handed else q.name, KINDS[q.kind], words)
        )
    effects = found.scaled[:, kept]
    if long_time_diffusivity is not None:
        matrices = {"long time": long_time_diffusivity} | _matrices(found.quantities, means)
        effects = (found.values - found.shared_error)[:, kept] / [_reference(*parts[k], matrices) for k in kept]
    normalised = Estimate(*np.array(found.normalised._replace(p=found.p))[:, kept])
    return _table(sector, rows, normalised, means[kept], effects), effects


def _sidedness(sector: Sector) -> tuple[pd.DataFrame, Array]:
    """In 2-D a mirror reverses the odd variables themselves, so chirality is a mean that is not zero."""
    tracks, values = sector.tracks, np.hstack([sector.x, sector.w])
    means, squares = cell_means(values, tracks.starts), cell_means(values**2, tracks.starts)
    squares = np.where(squares > 0, squares, np.nan)
    normalised = ragged_average(means / np.sqrt(squares), tracks.lengths)
    rows = [
        (CHIRALITY, f"<{v.name}>", "mean", f"{v.words} favours the side from {'x to y' if mean > 0 else 'y to x'}")
        for v, mean in zip(sector.variables, normalised.value, strict=True)
    ]
    effects = means / np.sqrt(ragged_average(squares, tracks.lengths).value)
    return _table(sector, rows, normalised, ragged_average(means, tracks.lengths).value, effects), effects


def _table(
    sector: Sector, rows: list[tuple[str, str, str, str]], normalised: Estimate, values: Array, effects: Array
) -> pd.DataFrame:
    effect = ragged_average(effects, sector.tracks.lengths)
    labels = pd.DataFrame(rows, columns=["family", "quantity", "kind", "reading"], dtype=str)
    labels.insert(0, "m", sector.m)
    return labels.assign(
        estimate=normalised.value,
        low=normalised.low,
        high=normalised.high,
        value=values,
        effect=effect.value,
        effect_low=effect.low,
        effect_high=effect.high,
        cells=normalised.n.astype(int),
        p=normalised.p,
    )


def _long_time_diffusivity(model: FittedModel, sector: Sector) -> Array:
    """D∞ of the fitted model; NaN for a variable that the fit left out, or if no quantity needs it."""
    variables = sector.variables
    matrix = np.full((len(variables), len(variables)), np.nan)
    if sector.positions:
        fit = model.of(sector)
        fitted = [variables.index(variable) for variable in fit.sector.variables]
        matrix[np.ix_(fitted, fitted)] = fit.long_time_diffusivity
    return matrix


def _matrices(quantities: list[Pair], means: Array) -> dict[str, Array]:
    """The upper triangles of the real parts, by kind."""
    size = max(q.j for q in quantities) + 1
    matrices: dict[str, Array] = {kind: np.zeros((size, size)) for kind in KINDS}
    for q, mean in zip(quantities, means, strict=False):
        matrices[q.kind][q.i, q.j] = mean
    np.fill_diagonal(matrices["D"], np.maximum(matrices["D"], LEAST_DIFFUSIVITY * matrices["uu"]).diagonal())
    return matrices


def _reference(q: Pair, handed: bool, matrices: dict[str, Array]) -> float:
    """The size against which a quantity is judged: √((B_ii B_jj ± B_ij²)/2) of the matrix B that sets its noise."""
    matrix = matrices[{"Lxx": "long time", "xw": "long time", "Luu": "D"}.get(q.kind, q.kind)]
    symmetric = q.kind in ("xx", "uu", "D")
    sign = 1 if symmetric != handed else -1
    square = (matrix[q.i, q.i] * matrix[q.j, q.j] + sign * matrix[q.i, q.j] ** 2) / 2
    return (2 if q.kind in ("Lxx", "Luu") else 1) * np.sqrt(square) if square > 0 else np.nan
