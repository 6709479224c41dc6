"""The part of a movie's field in which spacing is measured, and how far apart random points in it would be."""

from dataclasses import dataclass

import numpy as np
import scipy

from .. import Array

INNER = 0.85  # of the outline's size. The outline itself runs through a few stragglers.
PIXELS, ANGLES, RADII, DEPTHS = 64, 24, 96, 48


@dataclass(frozen=True, eq=False)
class Window:
    """A convex outline in the xy plane. `faces` are its sides' outward normals and offsets."""

    vertices: Array
    faces: Array

    @classmethod
    def of(cls, points: Array) -> "Window | None":
        """None if they enclose no area."""
        try:
            hull = scipy.spatial.ConvexHull(points[:, :2])
        except scipy.spatial.QhullError:
            return None
        vertices, normals = hull.points[hull.vertices], hull.equations[:, :2]
        middle = (vertices.min(axis=0) + vertices.max(axis=0) + 2 * points[:, :2].mean(axis=0)) / 4
        offsets = INNER * (hull.equations[:, 2] + normals @ middle) - normals @ middle
        return cls(middle + INNER * (vertices - middle), np.column_stack([normals, offsets]))

    @property
    def area(self) -> float:
        x, y = self.vertices.T
        return float(x @ np.roll(y, -1) - y @ np.roll(x, -1)) / 2

    @property
    def length(self) -> float:
        return float(np.ptp(self.vertices, axis=0).max())

    def holds(self, points: Array) -> Array:
        inside = np.ones(len(points), bool)
        for x, y, offset in self.faces:
            inside &= x * points[:, 0] + y * points[:, 1] <= -offset
        return inside

    def closer_than(self, distances: Array, rises: Array) -> Array:
        """The chance of each rising distance or less between two random points, which differ in z as the `rises` do."""
        radii = np.linspace(0, distances[-1], RADII + 1)
        flat = np.append(0, np.cumsum(self._overlap((radii[1:] + radii[:-1]) / 2) * np.pi * np.diff(radii**2)))
        shares, edges = np.histogram(rises, distances[-1] * np.linspace(0, 1, DEPTHS + 1) ** 2)
        middles = (edges[1:] + edges[:-1]) / 2
        return np.interp(distances[:, None] ** 2 - middles**2, radii**2, flat) @ shares / max(len(rises), 1)

    def _overlap(self, radii: Array) -> Array:
        """The area that it shares with itself when moved so far, in any direction, over its area squared."""
        sides = self.vertices - np.roll(self.vertices, 1, axis=0)
        axes = np.linalg.eigh(sides.T @ sides)[1]  # along and across a channel
        low, high = (self.vertices @ axes).min(axis=0), (self.vertices @ axes).max(axis=0)
        pixel = (high - low) / PIXELS
        mask = self.holds((low + (np.indices((PIXELS, PIXELS)).reshape(2, -1).T + 0.5) * pixel) @ axes.T)
        spectrum = np.fft.rfft2(mask.reshape(PIXELS, PIXELS), (2 * PIXELS,) * 2)
        shared = np.fft.fftshift(np.fft.irfft2(np.abs(spectrum) ** 2)) / max(mask.sum(), 1)
        # More directions are tried along a narrow window, where the overlap changes quickly.
        even = np.linspace(0, np.pi, ANGLES + 1)
        edges = np.sort(np.append(even, np.arctan2(pixel[1] * np.sin(even), pixel[0] * np.cos(even))))
        turn = (edges[1:] + edges[:-1]) / 2
        at = PIXELS + (np.array([np.cos(turn), np.sin(turn)]) / pixel[:, None])[..., None] * radii
        return np.diff(edges) @ scipy.ndimage.map_coordinates(shared, at, order=1) / (np.pi * self.area)
