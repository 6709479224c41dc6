"""Second-order tests for tracks alone: drift, persistence, anisotropy and circling."""

from collections.abc import Iterator
from itertools import chain
from typing import Any

import numpy as np
import pandas as pd

from ... import Array, Tracks, Units, UnsuitableData, report_progress
from ...collective import NO_CUE_NEEDED, UNTESTABLE, is_flock
from ...inference import CHIRALITY, CROWD, FEWEST_CELLS, Clusters, Estimate, adjust_p, mean_and_level, table_of_tests
from ...kinematics import SECTOR_AXES, later, moving_sectors
from ...numerics import cell_counts, ratio, sum_by
from ...quality import diagnose
from ...result import Findings

Row = dict[str, Any]

FEWEST_STEPS = 4
WITHIN_MOVIES = " within movies"
READINGS = {
    "drift": "cells move one way on average",
    "persistence": "cells keep their direction for two frames or more",
    "anisotropy": "cells move more along one axis than across it",
    "circling": "cells turn one way more than the other",
    "drift" + WITHIN_MOVIES: "in at least one movie, cells move one way on average",
    "anisotropy" + WITHIN_MOVIES: "in at least one movie, cells move more along one axis than across it",
}


def second_order_of_tracks(tracks: Tracks) -> Findings:
    """Test drift and persistence in xy and along z, and anisotropy and circling in xy.

    Drift and anisotropy have a direction, which need not be the same in every movie. With several movies they are
    therefore tested twice: as common to all, and movie by movie.

    Tables: `tests`, `chirality` (its circling row), and `movies` (drift and anisotropy of each).
    """
    if np.count_nonzero(tracks.step_counts) < FEWEST_CELLS:
        raise UnsuitableData(f"These tests compare cells, and need at least {FEWEST_CELLS} tracks with a step.")
    diagnosis, names, units = diagnose(tracks), list(tracks.cells["movie"].unique()), tracks.units
    clusters = Clusters.of(tracks, diagnosis.replication)
    tests: list[Row] = []
    movies: list[Row] = []
    for m in moving_sectors(tracks):
        steps = tracks.increments(tracks.position[:, SECTOR_AXES[m]])
        step_length = np.sqrt(np.nanmean(np.vecdot(steps, steps))) or 1.0
        # A gap that was filled by a straight line moves its cell the right way, but is persistent by construction.
        measured = np.where((diagnosis.filled | np.roll(diagnosis.filled, -1))[:, None], np.nan, steps)
        correlations = _correlations(tracks, measured, clusters, diagnosis.reach)
        for quantity, terms in chain([("drift", steps / step_length)], correlations):
            report_progress(len(tests) / 9, f"Testing {quantity}")
            scale = step_length / units.per_frame if quantity == "drift" else 1.0
            (common,) = _described(m, quantity, *mean_and_level(terms, clusters), scale, units)
            tests.append(common)
            if quantity in ("drift", "anisotropy"):
                each = [common]
                if len(names) > 1:
                    each = _described(m, quantity, *mean_and_level(terms, clusters, by_movie=True), scale, units)
                    tests.append(_clearest(each))
                movies += [{"movie": name} | row for name, row in zip(names, each, strict=True)]
    if tracks.provenance.drift_removed:  # it is then zero by construction
        tests, movies = ([row for row in rows if row["kind"] != "drift"] for rows in (tests, movies))
    if flock := is_flock(tracks):
        untested = UNTESTABLE | dict.fromkeys(("effect_low", "effect_high"), np.nan)
        tests, movies = (
            [row | untested if row["kind"] == "drift" else row for row in rows] for rows in (tests, movies)
        )
    table = _table(pd.DataFrame(tests))
    handed = table[table["family"] == CHIRALITY].reset_index(drop=True)  # it is in `tests` too
    tables = {"tests": table, CHIRALITY: handed, "movies": pd.DataFrame(movies)}
    short = int((tracks.step_counts < FEWEST_STEPS).sum())
    warning = f"Tracks with fewer than {FEWEST_STEPS} steps count for drift only: {short:,} of {len(tracks.cells):,}."
    warnings = tracks.provenance.drift_warnings + diagnosis.replication.warnings + (warning,) * bool(short)
    return Findings(tables=tables, units=units, warnings=warnings + (NO_CUE_NEEDED,) * flock)


def _correlations(tracks: Tracks, steps: Array, clusters: Clusters, reach: int) -> Iterator[tuple[str, Array]]:
    """Each row's term of each correlation, over its cell's mean squared step; NaN where it has none."""
    own = _own_steps(tracks, steps, clusters)
    power, counts = _power(tracks, own)
    # What is left of cells that move exactly as one is rounding error.
    usable = (counts >= FEWEST_STEPS) & (power > 1e-24 * np.abs(tracks.position).max() ** 2)
    own /= np.sqrt(np.where(usable, power, np.nan))[tracks.cell_index, None]
    now = own[:, 0] + 1j * own[:, 1] if own.shape[1] == 2 else own[:, 0]

    def at_even_pace(terms: Array, other: Array) -> Array:
        """With the same mean, but without the trend that they have where all cells speed up or slow down."""
        squares = (np.abs(now) ** 2 + np.abs(other) ** 2)[:, None] / 2
        means = _means(np.hstack([terms, squares]), clusters.movie, np.isfinite(squares[:, 0]).astype(float))
        return terms - means[:, :-1] * np.nan_to_num(ratio(squares, means[:, -1:]) - 1)

    # Neighbouring steps share a point, so noise and motion blur correlate them with no memory at all.
    # Smoothing does so for `reach` frames more.
    then = later(tracks, now, 2 + reach)
    yield "persistence", at_even_pace((then * now.conj()).real[:, None], then)
    if own.shape[1] == 2:
        yield "anisotropy", at_even_pace(np.column_stack([(now**2).real, (now**2).imag]), now)
        then = later(tracks, now, 1)
        yield "circling", at_even_pace((then * now.conj()).imag[:, None], then)


def _own_steps(tracks: Tracks, steps: Array, clusters: Clusters) -> Array:
    """Steps less what all cells share: the mean of their frame if it is crowded, otherwise that of their movie.

    Fast cells weigh less in the mean. It would otherwise carry their motion into every slow cell.
    """
    known = np.isfinite(steps[:, 0])
    steps = steps - _means(steps, clusters.movie, known.astype(float))
    power, counts = _power(tracks, steps)
    typical = np.mean(power[counts > 0]) or 1.0
    weights = known / (power + typical)[tracks.cell_index]
    crowded = (np.bincount(clusters.frame, known) >= CROWD)[clusters.frame, None]
    return steps - np.where(crowded, _means(steps, clusters.frame, weights), _means(steps, clusters.movie, weights))


def _means(steps: Array, codes: Array, weights: Array) -> Array:
    """For each row, the weighted mean of the steps that share its code."""
    sums, total = sum_by(codes, np.nan_to_num(steps) * weights[:, None]), np.bincount(codes, weights)
    return (sums / np.where(total > 0, total, 1)[:, None])[codes]


def _power(tracks: Tracks, steps: Array) -> tuple[Array, Array]:
    """Each cell's mean squared step, and its number of steps."""
    counts = cell_counts(steps[:, 0], tracks.starts)
    return np.bincount(tracks.cell_index, np.nan_to_num(np.vecdot(steps, steps))) / np.maximum(counts, 1), counts


def _described(m: int, quantity: str, found: Estimate, level: Row, scale: float, units: Units) -> list[Row]:
    """A row per mean, which is the effect size; times `scale`, the estimate. A vector gives its length and angle."""
    mean, margin, p = found.value, found.high - found.value, found.p
    if mean.shape[1] == 2:
        size, angle = np.hypot(*mean.T), np.degrees(np.arctan2(mean[:, 1], mean[:, 0]))
        reach = np.hypot(*(margin * mean).T) / np.where(size > 0, size, np.nan)
        low, angle = np.maximum(size - reach, 0), angle % 360 if quantity == "drift" else angle / 2 % 180
    else:
        size, reach, angle = mean[:, 0], margin[:, 0], np.full(len(mean), np.nan)
        low = size - reach
    if quantity == "persistence":
        p = np.where(size > 0, p / 2, 1 - p / 2)
    names = ("estimate", "low", "high", "effect_size", "effect_low", "effect_high", "angle", "p", "cells", *level)
    effects = (size, low, size + reach)
    rows = zip(*(effect * scale for effect in effects), *effects, angle, p, found.n, *level.values(), strict=True)
    unit = f"{units.length}/{units.time}" if quantity == "drift" else ""
    labels = {"m": m, "kind": quantity, "quantity": quantity, "unit": unit}
    return [labels | dict(zip(names, row, strict=True)) for row in rows]


def _clearest(movies: list[Row]) -> Row:
    """The movie with the smallest p, which then allows for having been picked."""
    p = np.array([row["p"] for row in movies])
    best = int(np.nan_to_num(p, nan=2).argmin())
    return movies[best] | {"quantity": movies[best]["quantity"] + WITHIN_MOVIES, "p": adjust_p(p, "holm")[best]}


def _table(rows: pd.DataFrame) -> pd.DataFrame:
    along = np.where(rows["m"] == 0, " along z", "")
    return table_of_tests(
        rows["quantity"] + along,
        family=np.where(rows["kind"] == "circling", CHIRALITY, "m=" + rows["m"].astype(str)),
        reading=rows["quantity"].map(READINGS) + along,
        size=Estimate(rows["effect_size"], rows["effect_low"], rows["effect_high"]),
        **{name: rows[name] for name in ("m", "kind", "unit", "estimate", "low", "high", "angle", "cells", "p")},
        **{name: rows[name] for name in ("level", "replicates")},
    )
