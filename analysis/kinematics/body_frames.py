"""The co-moving frame (Low, section 2): z points from uropod to centroid, and x is carried along without twist.

A frame is a 3 × 3 matrix whose rows are the x, y and z axes in lab coordinates.
"""

from typing import Literal, NamedTuple

import numpy as np

from .. import Array
from ..numerics import dot, norms, unit_vectors

HalfStep = Literal["midpoint", "published"]

# Directions closer than this to parallel (in sine) or to opposite (in 1 + cosine) define no plane.
DEGENERATE = 1e-9


class BodyMotion(NamedTuple):
    """Motion over one frame as the cell sees it. `v1` and `th` are complex in 3-D; in 2-D, left is positive."""

    v0: Array  # along the axis
    v1: Array  # across it
    th: Array  # the angle turned, times e^{iφ} for the side turned to


class LabMotion(NamedTuple):
    centroid: Array
    uropod: Array
    xaxis: Array


def polarity_axes(centroid: Array, uropod: Array) -> Array:
    """Unit vectors from uropod to centroid, (rows, 2 or 3). NaN where the uropod is missing or on the centroid."""
    return unit_vectors(centroid - uropod)


def comoving_frames(centroid: Array, uropod: Array, starts: Array | None = None, xaxis: Array | None = None) -> Array:
    """The frame of every row, (rows, 3, 3), by parallel transport. NaN on rows that have no axis.

    Parameters
    ----------
    centroid, uropod : (rows, 3), in frame order. Gaps and rows with no axis are crossed by the smallest rotation.
    starts : each cell's first row, then the number of rows, as in `Tracks`. The default is one cell.
    xaxis : (rows, 3). A cell's frame starts from the first usable one; without any, from z × (0, 0, 1).
    """
    axes = polarity_axes(centroid, uropod)
    rows = np.flatnonzero(np.isfinite(axes).all(axis=1))
    frames = np.full((len(axes), 3, 3), np.nan)
    if not len(rows):
        return frames
    cell = np.zeros(len(rows), int) if starts is None else np.searchsorted(starts, rows, side="right") - 1

    # Give each row a frame of its own, then add up the twists between neighbours: no loop over time is needed.
    z = axes[rows]
    x = np.cross(z, np.where(np.hypot(z[:, :1], z[:, 1:2]) > DEGENERATE, (0.0, 0.0, 1.0), (0.0, 1.0, 0.0)))
    x = unit_vectors(x)
    y = np.cross(z, x)
    opening = 1 + dot(z[:-1], z[1:])
    # An exact reversal has no smallest rotation: take the half turn about x.
    lean = dot(x[:-1], z[1:]) / np.where(opening > DEGENERATE, opening, np.inf)
    carried = x[:-1] - lean[:, None] * (z[:-1] + z[1:])
    twist = np.append(0.0, np.arctan2(dot(carried, y[1:]), dot(carried, x[1:]))).cumsum()

    cells, first = np.unique(cell, return_index=True)
    offset = np.zeros(cell[-1] + 1)
    offset[cells] = -twist[first]
    if xaxis is not None:
        given = _azimuth(xaxis[rows], x, y)
        usable = np.flatnonzero(np.isfinite(given))
        cells, first = np.unique(cell[usable], return_index=True)
        offset[cells] = (given - twist)[usable[first]]
    frames[rows] = turned(np.stack([x, y, z], axis=1), twist + offset[cell])
    return frames


def turned(frames: Array, angle: Array) -> Array:
    """Each frame turned about its own z axis, from x towards y."""
    (x, y, z), cos, sin = frames.swapaxes(0, 1), np.cos(angle)[:, None], np.sin(angle)[:, None]
    return np.stack([cos * x + sin * y, cos * y - sin * x, z], axis=1)


def azimuth_in(frames: Array, directions: Array) -> Array:
    """Each direction's angle about its frame's z axis, from x. NaN if it lies along z."""
    return _azimuth(directions, frames[:, 0], frames[:, 1])


def body_motion(frames: Array, steps: Array, half_step: HalfStep = "midpoint") -> BodyMotion:
    """Velocities and turning from each row to the next, given the centroid's `steps` (NaN where there is none).

    The step is resolved in the frame half-way through the turn. `published` applies that half turn on the side
    that reproduces the paper's digits, which depends slightly on how the lab is oriented.
    """
    z = frames[:, 2]
    ahead = np.einsum("tij,tj->ti", frames, np.roll(z, -1, axis=0))
    side = ahead[:, 0] + 1j * ahead[:, 1]
    th = np.arctan2(np.abs(side), ahead[:, 2]) * np.exp(1j * np.angle(side))
    th[np.isnan(steps[:, 0]) | (1 + ahead[:, 2] < DEGENERATE)] = np.nan
    turn = _rotation_vectors(th)
    half_turn = -turn / 2 if half_step == "midpoint" else np.einsum("tji,tj->ti", frames, turn) / 2
    velocity = _rotated(np.einsum("tij,tj->ti", frames, steps), half_turn)
    return BodyMotion(velocity[:, 2], velocity[:, 0] + 1j * velocity[:, 1], th)


def planar_body_motion(axes: Array, steps: Array) -> BodyMotion:
    """The same in 2-D, from unit `axes` (rows, 2). Positive `v1` and `th` are on the side that takes x towards y."""
    heading = axes @ (1, 1j)
    th = np.angle(np.roll(heading, -1) * heading.conj())
    th[np.isnan(steps[:, 0]) | (1 + np.cos(th) < DEGENERATE)] = np.nan
    velocity = (steps @ (1, 1j)) * heading.conj() * np.exp(-0.5j * th)
    return BodyMotion(velocity.real, velocity.imag, th)


def lab_motion(motion: BodyMotion, centroid: Array, frame: Array, uropod_distance: Array | float) -> LabMotion:
    """Undo `body_motion` (mid-point) for one cell in 3-D: n steps give n + 1 rows.

    `centroid` (3,) and `frame` (3, 3) are those of the first row; `uropod_distance` is one number or one per row.
    """
    turn = _rotation_vectors(motion.th)
    frames = np.concatenate([frame[None], _rotated(np.eye(3), turn[:, None])])
    _accumulate(frames)
    velocity = _rotated(np.column_stack([motion.v1.real, motion.v1.imag, motion.v0]), turn / 2)
    steps = np.einsum("tji,tj->ti", frames[:-1], velocity)
    path = np.vstack([centroid, steps]).cumsum(axis=0)
    return LabMotion(path, path - np.reshape(uropod_distance, (-1, 1)) * frames[:, 2], frames[:, 0])


def _accumulate(matrices: Array) -> None:
    """In place, each times all before it: first of pairs, and then of those in between."""
    if len(matrices) > 1:
        matrices[1::2] = matrices[1::2] @ matrices[:-1:2]
        _accumulate(matrices[1::2])
        matrices[2::2] = matrices[2::2] @ matrices[1:-1:2]


def _rotation_vectors(th: Array) -> Array:
    """The turn that takes z towards (Re th, Im th), in the cell's own coordinates."""
    return np.column_stack([-th.imag, th.real, np.zeros(len(th))])


def _rotated(vectors: Array, rotation: Array) -> Array:
    """Rodrigues' formula, in a form that holds at angle 0 and passes NaN on."""
    turns = norms(rotation)[..., None] / np.pi
    across = np.cross(rotation, vectors)
    return vectors + np.sinc(turns) * across + np.sinc(turns / 2) ** 2 / 2 * np.cross(rotation, across)


def _azimuth(directions: Array, x: Array, y: Array) -> Array:
    across = dot(directions, x) + 1j * dot(directions, y)
    return np.where(np.abs(across) > DEGENERATE * norms(directions), np.angle(across), np.nan)
