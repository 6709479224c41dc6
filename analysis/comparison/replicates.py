"""The track measures of groups of tracks, taken so that the tracks' lengths make no difference.

Every track counts by its steps, in every measure and at every lag. Counting tracks would count a fast cell once for
each visit, and counting pairs of points would leave the long lags to the slow cells that stay in view.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from .. import Array, Tracks, UnsuitableData
from ..kinematics import lags_for, msd_measures, outcome, require_steps, steps_ahead
from ..motility import (
    arrest_threshold,
    forward_migration,
    has_fixed_cue,
    resolved_steps,
    step_measures,
    window_measures,
)
from ..numerics import cell_counts, cell_means, gathered, norms, ratio, squared_displacements, sum_by
from .chosen import Compared
from .design import Design
from .options import ReplicateOptions


class Settings(NamedTuple):
    """What all conditions share, chosen to suit the one with the shortest tracks."""

    window: int
    fit_lag: int
    drawn_lag: int
    arrest_speed: float
    axes: float  # along which cells move
    outcomes: Sequence[Compared]

    @classmethod
    def of(
        cls, tracks: Tracks, design: Design, options: ReplicateOptions, axes: float, outcomes: Sequence[Compared]
    ) -> "Settings":
        runs, spans, lengths = np.maximum.reduceat(steps_ahead(tracks), tracks.starts[:-1]), tracks.spans, []
        for name, rows in zip(design.conditions, design.members, strict=True):
            if not runs[rows].any():
                raise UnsuitableData(f"No track of '{name}' has points in two consecutive frames.")
            usable = runs[rows][runs[rows] >= 2]
            lengths.append((int(np.quantile(usable, 0.25)) if len(usable) else 2, *lags_for(spans[rows])))
        window, fit_lag, drawn_lag = np.min(lengths, axis=0).tolist()
        window, fit_lag = options.window or window, options.fit_lag or fit_lag
        return cls(window, fit_lag, max(fit_lag, drawn_lag), arrest_threshold(tracks.units, options), axes, outcomes)


class Measured(NamedTuple):
    per_track: dict[str, Array]
    per_group: dict[str, Array]
    weights: dict[str, Array]  # per track, where they are not its steps
    steps: Array  # per group
    msd: Array  # in xy, as (groups, lags from 0)
    msd_z: Array


def in_plane(tracks: Tracks) -> Tracks:
    """Along z a stack is shallower, coarser and noisier, so paths are judged in xy."""
    return tracks if tracks.dimensions == 2 else replace(tracks, position=tracks.position[:, :2].copy(), columns={})


def measure_groups(tracks: Tracks, group: Array, settings: Settings, options: ReplicateOptions) -> Measured:
    """`group` numbers the tracks' groups from 0."""
    require_steps(tracks)
    plane, steps = in_plane(tracks), tracks.step_counts
    per_row = step_measures(plane, options)
    if plane is not tracks:
        whole = step_measures(tracks, options)
        along_z = norms(tracks.steps[:, 2:]) / tracks.units.per_frame
        per_row |= {"speed_xy": per_row["speed"], "speed_z": along_z}
        per_row |= {name: whole[name] for name in ("speed", "arrest_coefficient")}
    weights = {name: cell_counts(values, tracks.starts) for name, values in per_row.items()}
    per_row |= window_measures(plane, settings.window)
    per_track = {name: cell_means(values, tracks.starts) for name, values in per_row.items()}
    if has_fixed_cue(tracks, options):
        indices = forward_migration(tracks, resolved_steps(tracks, options))
        per_track |= {name: indices[name].to_numpy() for name in ("fmi_along", "fmi_across")}
    for measure in settings.outcomes:
        found = outcome(tracks, measure.name)
        per_track[measure.name] = found.per_track
        weights[measure.name] = found.weights if found.of_frames else np.isfinite(found.per_track) * 1
    per_group = {name: weighted_means(own, weights.get(name, steps), group) for name, own in per_track.items()}
    # Tracks that are too short for the window are mostly fast ones.
    speed = per_track.get("speed_xy", per_track["speed"])
    of_long = weighted_means(speed, steps * np.isfinite(per_track["displacement"]), group)
    per_group["displacement"] *= np.nan_to_num(ratio(weighted_means(speed, steps, group), of_long), nan=1)
    fit_lag, msd = settings.fit_lag, _chained_msd(tracks, plane.position, group, settings.drawn_lag)
    per_group |= msd_measures(msd, fit_lag, plane)
    in_xy = msd[:, : fit_lag + 1]
    in_z = 0 * in_xy if plane is tracks else _chained_msd(tracks, tracks.position[:, 2:], group, fit_lag)
    parts = {"diffusion_coefficient": (in_xy + in_z, settings.axes)}
    parts |= {"diffusion_xy": (in_xy, 2), "diffusion_z": (in_z, 1)} if settings.axes > 2 else {}
    for name, (curves, axes) in parts.items():
        per_group[name] = msd_measures(curves, fit_lag, tracks, axes)["diffusion_coefficient"]
    return Measured(per_track, per_group, weights, np.bincount(group, steps), msd, in_z)


def weighted_means(values: Array, weights: Array, group: Array, groups: int = 0) -> Array:
    """Of the `values` (rows, ...) of each group that are not NaN, with one weight per row."""
    columns = values.reshape(len(values), -1 if len(values) else 1)
    known = np.isfinite(columns) * weights[:, None]
    means = ratio(sum_by(group, np.where(known > 0, columns, 0) * known, groups), sum_by(group, known, groups))
    return means.reshape(-1, *values.shape[1:])


def _chained_msd(tracks: Tracks, position: Array, group: Array, max_lag: int) -> Array:
    """From each lag to the next it grows as it does in the tracks that reach both."""
    batches = squared_displacements(position, tracks.frame, tracks.starts, max_lag)
    own, steps = gathered(batches, len(group), max_lag).means, tracks.step_counts
    both = np.isfinite(own[:, 1:-1] + own[:, 2:])
    before, after = (weighted_means(np.where(both, part, np.nan), steps, group) for part in (own[:, 1:-1], own[:, 2:]))
    growth = np.column_stack([weighted_means(own[:, 1], steps, group), np.where(before == 0, 1, ratio(after, before))])
    return np.insert(np.cumprod(growth, axis=1), 0, 0, axis=1)
