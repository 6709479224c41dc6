"""Flaws of real files that look like states or rhythms: rounded values, a shaking stage, and filled-in frames."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np
import pandas as pd

from ..data import AXES, Array, Tracks
from ..kinematics import FEWEST_CELLS, SharedMotion, shared_motion, without_motion
from .footage import Footage
from .pixels import grids

# In grid steps. Rounding errors come and go as a cell rests or moves; this blur has four times their variance.
BLUR = 0.6
# A point this much closer to the midpoint of its neighbours than is usual was calculated, not measured.
STRAIGHT = 3e-3
SHAKEN = 4  # standard errors by which cells must jerk the same way at the same time


def blur_rounding(tracks: Tracks, names: Iterable[str], rng: np.random.Generator) -> tuple[Tracks, list[str]]:
    """Add Gaussian noise to the named coordinates and columns where they lie on a grid, and say to which."""
    columns = {**dict(zip(AXES, tracks.position.T, strict=False)), **tracks.columns}
    blurred, footage = [], Footage.of(tracks)
    for name in names:
        steps = grids(footage, tracks.increments(columns[name])[:, None])[footage.movie, 0]
        if steps.any():
            columns[name] = columns[name] + BLUR * steps * rng.standard_normal(len(steps))
            blurred.append(name)
    position = np.column_stack([columns.pop(axis) for axis in AXES[: tracks.dimensions]])
    return replace(tracks, position=position, columns=columns) if blurred else tracks, blurred


def sign_agreement(values: Array, moment: Array) -> tuple[float, float]:
    """The mean product of signs over pairs of rows with the same `moment`, column by column; and the pairs' number."""
    signs = np.nan_to_num(np.sign(values)).T
    total, cells = (np.array([np.bincount(moment, column) for column in part]) for part in (signs, signs**2))
    pairs = np.sum(cells * (cells - 1)) / 2
    return np.sum(total**2 - cells) / max(2 * pairs, 1), pairs


def shared_jolts(tracks: Tracks) -> SharedMotion | None:
    """The motion that the cells of each frame share, if they jerk together."""
    if tracks.cells["movie"].value_counts().max() < FEWEST_CELLS:
        return None
    motion = shared_motion(tracks, steady=False)
    jerk = tracks.increments(tracks.steps)
    agreement, pairs = sign_agreement(jerk * motion.table["estimated"].to_numpy()[motion.row, None], motion.row)
    return None if agreement * np.sqrt(pairs) <= SHAKEN else motion


def steadied(tracks: Tracks) -> Tracks | None:
    """The tracks less each frame's median step, with their drift kept; None if the cells do not jerk together.

    Shared jerks make every track repeat one random pattern, which a test would take for as many confirmations.
    The median is used because a mean would pass fast cells' motion, and any outlier, on to all the others.
    """
    if (motion := shared_jolts(tracks)) is None:
        return None
    table, steps = motion.table, tracks.steps
    median = pd.DataFrame(steps).groupby(motion.row).median().where(table["estimated"], axis=0)
    shake = (median - median.groupby(table["movie"]).transform("mean")).fillna(0)
    shift = (shake.cumsum() - shake).set_axis(list(AXES[: tracks.dimensions]), axis=1)
    return without_motion(tracks, motion._replace(table=shift))


def filled_in(tracks: Tracks, values: Array) -> Array:
    """Rows whose `values` lie midway between their neighbours', as in an interpolated or a frozen stretch."""
    steps = tracks.increments(values)
    bend = np.linalg.norm(steps - np.roll(steps, 1, axis=0), axis=1)
    known = bend[np.isfinite(bend)]
    return bend <= STRAIGHT * (np.quantile(known, 0.75) if len(known) else 0)
