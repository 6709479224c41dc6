"""Motion that all cells of a movie share, as when the stage or the tissue drifts."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from .. import AXES, Array, Tracks
from ..numerics import frame_ranks

# With fewer, the mean step is mostly the cells' own motion; with one it is nothing else.
FEWEST_CELLS = 5


class SharedMotion(NamedTuple):
    """`table` has a row per movie and frame: `movie`, `frame`, `cells` (steps to the next frame), `estimated`
    (whether those are enough), and the shift `x`, `y`[, `z`] since the first frame. `row` leads each point to it."""

    table: pd.DataFrame
    row: Array


def shared_motion(tracks: Tracks, steady: bool) -> SharedMotion:
    """The running sum of each frame's mean step or, if `steady`, of each movie's mean step."""
    cell_movie, movies = tracks.movie_index, tracks.cells["movie"].unique()
    row = frame_ranks(tracks.frame, cell_movie[tracks.cell_index])
    example = np.empty(row.max() + 1, np.int64)  # a point of each movie and frame
    example[row] = np.arange(len(row))
    movie, frame = cell_movie[tracks.cell_index[example]], tracks.frame[example]
    cells = np.bincount(row, tracks.has_step).astype(np.int64)
    if steady:
        moving = tracks.step_counts > 0
        estimated = (np.bincount(cell_movie, moving) >= FEWEST_CELLS)[movie]
    else:
        estimated = cells >= FEWEST_CELLS
    first = np.searchsorted(movie, movie)
    table = pd.DataFrame({"movie": movies[movie], "frame": frame, "cells": cells, "estimated": estimated})
    for axis, values in zip(AXES, tracks.position.T, strict=False):
        total = np.bincount(row, np.nan_to_num(tracks.increments(values), copy=False)) * estimated
        if steady:
            velocity = np.bincount(movie, total) / np.maximum(np.bincount(movie, cells), 1)
            table[axis] = velocity[movie] * (frame - frame[first])
        else:
            shift = np.append(0.0, np.cumsum(total / np.maximum(cells, 1))[:-1])
            table[axis] = shift - shift[first]
    return SharedMotion(table, row)


def without_motion(tracks: Tracks, motion: SharedMotion) -> Tracks:
    """The tracks as seen from a frame that moves along. The uropod is a position too, and moves with them."""
    axes = list(AXES[: tracks.dimensions])
    shift = motion.table[axes].to_numpy()[motion.row]
    columns = dict(tracks.columns)
    for axis, along in zip(axes, shift.T, strict=True):
        if f"uropod_{axis}" in columns:
            columns[f"uropod_{axis}"] = columns[f"uropod_{axis}"] - along
    provenance = replace(tracks.provenance, drift_removed=True)
    return replace(tracks, position=tracks.position - shift, columns=columns, provenance=provenance)
