"""Finding a cell's rear tip through time. Lengths are in cell radii, and points are measured from the centroid."""

import numpy as np
import scipy

from .. import Array
from .preview import template

# A candidate scores its distance from the centroid, less this times the cosine of its angle to the velocity.
TRAILING = 0.25
# The tip is the mean of the boundary near the winner, weighted towards its far end. A sharper mean would follow
# single pixels, and that error enters both the turning and the tilt.
SHARPNESS, TIP_WIDTH = 4.0, 0.5


def track_rear(previews: Array, centroids: Array, frames: Array, trailing: float = TRAILING) -> Array:
    """The rear tip in each frame of one cell: the far, trailing point that moves least, over the whole track.

    The velocity only helps to choose between tips. An axis made from it would build in the very coupling of
    velocity and turning that the analyses test for.
    """
    dimensions = centroids.shape[1]
    basis = template(dimensions, 200 if dimensions == 3 else 64).basis
    heading = unit(smoothed_velocity(centroids, frames))
    # Between distant frames the tip moves further, and must cost less to follow.
    stiffness = np.clip(0.15 / max(_typical_step(centroids, frames), 1e-9), 0.5, 5)
    came_from = np.zeros((len(frames), len(basis)), np.uint8)
    best, before = np.zeros(len(basis)), np.empty(0)
    for row, preview in enumerate(previews):
        points = basis @ preview
        distance = np.linalg.norm(points, axis=1)
        if row:
            squared = distance[:, None] ** 2 + (before**2).sum(axis=1) - 2 * points @ before.T
            routes = best - stiffness / (frames[row] - frames[row - 1]) * np.sqrt(np.abs(squared))
            came_from[row], best = routes.argmax(axis=1), routes.max(axis=1)
        best, before = best + distance - trailing * unit(points) @ heading[row], points
    tips, winner = np.empty(centroids.shape), int(best.argmax())
    for row in reversed(range(len(frames))):
        tips[row] = nearest_tip(previews[row], basis[winner] @ previews[row])
        winner = came_from[row, winner]
    return tips


def nearest_tip(preview: Array, start: Array) -> Array:
    """The protruding end of the boundary near `start`."""
    shape = template(len(start))
    corners = (shape.basis @ preview)[shape.faces]
    points, edges = corners.mean(axis=1), corners[:, 1:] - corners[:, :1]
    sizes = np.sqrt(np.abs(np.linalg.det(edges @ edges.transpose(0, 2, 1))))
    outwards = SHARPNESS * np.linalg.norm(points, axis=1)
    for _ in range(3):
        exponent = outwards - ((points - start) ** 2).sum(axis=1) / (2 * TIP_WIDTH**2)
        weights = sizes * np.exp(exponent - exponent.max())
        start = weights @ points / weights.sum()
    return start


def smoothed_velocity(centroids: Array, frames: Array) -> Array:
    """The velocity on each row, averaged over about the time in which the cell moves 0.4 of its radius."""
    if len(frames) < 2:
        return np.zeros(centroids.shape)
    width = np.clip(0.4 / max(_typical_step(centroids, frames), 1e-9), 1, 12)
    return scipy.ndimage.gaussian_filter1d(np.gradient(centroids, frames, axis=0), width, axis=0)


def unit(vectors: Array) -> Array:
    """Vectors of length 1 along the last axis; zero stays zero."""
    return vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-300)


def _typical_step(centroids: Array, frames: Array) -> float:
    steps = np.linalg.norm(np.diff(centroids, axis=0), axis=1) / np.diff(frames)
    return float(np.median(steps)) if len(steps) else 0.0
