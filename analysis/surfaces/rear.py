"""Finding a cell's rear tip through time. Lengths are in cell radii, and points are measured from the centroid."""

from dataclasses import dataclass
from functools import cached_property
from statistics import median

import numpy as np
import scipy

from .. import Array
from ..numerics import norms
from .preview import template

# A candidate scores its distance from the centroid, less this times the cosine of its angle to the velocity.
TRAILING = 0.25
# The tip is the mean of the boundary near the winner, weighted towards its far end. A sharper mean would follow
# single pixels, and that error enters both the turning and the tilt.
SHARPNESS, TIP_WIDTH = 4.0, 0.5
# That mean includes the tip's shoulders, which lean with the body, and would take a seventh off its tilt. So the axis
# is aimed further along the tip's midline, by so many SDs of the distance: more in 3-D, where the shoulders hold more
# of the surface and the preview rounds the apex off. An end this blunt has hardly any midline.
TO_APEX, BLUNT = {2: 2.1, 3: 6.0}, 0.05
BATCH = 128  # frames whose boundaries are held at once


@dataclass(frozen=True, eq=False)
class Crawler:
    """One cell's rows."""

    previews: Array
    path: Array
    frames: Array
    lab_shape: Array

    @cached_property
    def typical_step(self) -> float:
        steps = norms(np.diff(self.path, axis=0)) / np.diff(self.frames)
        return max(median(steps.tolist() or [0]), 1e-9)

    @cached_property
    def velocity(self) -> Array:
        """On each row, averaged over about the time in which the cell moves 0.4 of its radius."""
        if len(self.frames) < 2:
            return np.zeros(self.path.shape)
        width = min(max(0.4 / self.typical_step, 1), 12)
        return scipy.ndimage.gaussian_filter1d(np.gradient(self.path, self.frames, axis=0), width, axis=0)


def track_rear(cell: Crawler, trailing: float = TRAILING) -> Array:
    """The rear tip in each frame of one cell: the far, trailing point that moves least, over the whole track.

    The velocity only helps to choose between tips. An axis made from it would build in the very coupling of
    velocity and turning that the analyses test for.
    """
    from .rear_kernel import extend_routes

    previews, frames, pull, dimensions = cell.previews, cell.frames, -trailing * unit(cell.velocity), cell.path.shape[1]
    basis = template(dimensions, 200 if dimensions == 3 else 64).basis
    # Between distant frames the tip moves further, and must cost less to follow.
    tolls = np.clip(0.15 / cell.typical_step, 0.5, 5) / np.diff(frames, prepend=frames[0] - 1)
    tolls[0] = 0  # a route may start anywhere
    came_from, best = np.zeros((len(frames), len(basis)), np.uint8), np.zeros(len(basis))
    points = np.zeros((1, 3, len(basis)))
    batches = [slice(first, first + BATCH) for first in range(0, len(frames), BATCH)]
    for rows in batches:
        found = _on_nodes(previews[rows], basis)
        distance = _lengths(found)
        scores = distance + (pull[rows, None] @ found)[:, 0] / np.maximum(distance, 1e-300)
        before, points = points[-1], np.zeros((len(found) + 1, 3, len(basis)))
        points[0], points[1:, :dimensions] = before, found
        extend_routes(points, scores, tolls[rows], best, came_from[rows])
    route = [int(best.argmax())]
    for origins in came_from[:0:-1]:
        route.append(origins[route[-1]])
    winners = (basis[route[::-1], None] @ previews)[:, 0]
    return np.vstack([nearest_tips(previews[rows], winners[rows]) for rows in batches])


def nearest_tips(previews: Array, starts: Array) -> Array:
    """For each row, the protruding end of the boundary near its start."""
    shape = template(starts.shape[1])
    nodes = _on_nodes(previews, shape.basis)
    first, *others = (nodes.take(corner, axis=2) for corner in shape.faces.T)
    points, edges = sum(others, first) / shape.faces.shape[1], [other - first for other in others]
    sizes = _lengths(np.cross(edges[0], edges[1], axis=1) if edges[1:] else edges[0])
    distance = _lengths(points)
    outwards = SHARPNESS * distance - distance**2 / (2 * TIP_WIDTH**2)
    for _ in range(3):
        exponent = outwards + (starts[:, None] / TIP_WIDTH**2 @ points)[:, 0]
        weights = sizes * np.exp(exponent - exponent.max(axis=1, keepdims=True))
        weights /= weights.sum(axis=1, keepdims=True)
        starts = (points @ weights[..., None])[..., 0]
    beyond = distance - np.vecdot(weights, distance)[:, None]
    spread = np.sqrt(np.vecdot(weights, beyond**2) + BLUNT**2)[:, None]
    midline = (points @ (weights * beyond)[..., None])[..., 0] / spread
    return norms(starts)[:, None] * unit(starts + TO_APEX[starts.shape[1]] * midline)


def nearest_tip(preview: Array, start: Array) -> Array:
    return nearest_tips(preview[None], start[None])[0]


def _on_nodes(previews: Array, basis: Array) -> Array:
    """The boundaries as (rows, dimensions, nodes)."""
    return (previews.mT.reshape(-1, basis.shape[1]) @ basis.T).reshape(len(previews), -1, len(basis))


def _lengths(vectors: Array) -> Array:
    return np.sqrt(np.einsum("rdn,rdn->rn", vectors, vectors))


def unit(vectors: Array) -> Array:
    """Vectors of length 1 along the last axis; zero stays zero."""
    return vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-300)
