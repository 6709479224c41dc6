"""The compiled loops against slow and literal ways to the same answers."""

from itertools import combinations, product

import numpy as np
import scipy
from skimage.measure import find_contours, regionprops

from amoeboid.analysis.surfaces.boundary import TAUBIN_ROUNDS, TAUBIN_STEPS, smooth_outline
from amoeboid.analysis.surfaces.masks import regions_in
from amoeboid.analysis.surfaces.outline_kernels import examine, trace
from amoeboid.analysis.surfaces.rear_kernel import extend_routes


def test_a_traced_mask_is_the_marching_squares_contour_of_its_filled_largest_piece():
    rng = np.random.default_rng(0)
    for _ in range(100):
        mask = rng.random((9, 12)) < rng.uniform(0.4, 0.9)
        pieces, _ = scipy.ndimage.label(np.pad(mask, 1))
        sizes = np.bincount(pieces.ravel())[1:]
        solid = scipy.ndimage.binary_fill_holes(pieces == sizes.argmax() + 1)
        contour, *counts = trace(mask)
        np.testing.assert_array_equal(contour, max(find_contours(solid, 0.5), key=len)[:-1] - 1)
        assert counts == [sizes.max(), sizes.sum()]


def test_regions_have_the_boxes_and_centroids_of_regionprops():
    rng = np.random.default_rng(0)
    for shape in ((7, 9), (4, 5, 6)):
        image = rng.integers(1, 30, shape) * (rng.random(shape) < 0.4)
        for ours, theirs in zip(regions_in(image, np.ones(len(shape)), ""), regionprops(image), strict=True):
            assert (ours.label, *ours.mask.corner) == (theirs.label, *theirs.bbox[: len(shape)])
            np.testing.assert_array_equal(ours.mask.inside, theirs.image)
            np.testing.assert_allclose(ours.centroid[::-1], theirs.centroid)
    assert not list(regions_in(np.zeros((4, 4)), np.ones(2), ""))


def test_an_outline_crosses_itself_if_two_edges_meet_between_their_ends():
    for vertices in np.random.default_rng(0).random((100, 5, 2)):
        edges = np.roll(vertices, -1, axis=0) - vertices
        shares = [
            np.linalg.solve(np.column_stack([edges[i], -edges[j]]), vertices[j] - vertices[i])
            for i, j in combinations(range(5), 2)
        ]
        assert examine(vertices)[2] == (np.abs(np.subtract(shares, 0.5)) < 0.5 - 1e-9).all(axis=1).any()


def test_smoothing_multiplies_each_fourier_coefficient_by_taubins_gain():
    vertices, roughness = np.random.default_rng(0).random((37, 2)), 1 - np.cos(2 * np.pi * np.fft.rfftfreq(37))
    gain = np.prod([1 - step * roughness for step in TAUBIN_STEPS], axis=0) ** TAUBIN_ROUNDS
    expected = np.fft.irfft(gain[:, None] * np.fft.rfft(vertices, axis=0), 37, axis=0)
    np.testing.assert_allclose(smooth_outline(vertices), expected, atol=1e-12)


def test_the_best_route_is_the_best_of_all():
    rng = np.random.default_rng(0)
    points, scores, tolls, best = rng.random((5, 3, 4)), rng.random((4, 4)), np.array([0, 0.5, 2, 1]), np.zeros(4)
    extend_routes(points, scores, tolls, best, np.zeros((4, 4), np.uint8))
    routes = np.array(list(product(range(4), repeat=4)))
    moved = np.linalg.norm(np.diff(points[np.arange(1, 5), :, routes], axis=1), axis=2)
    totals = scores[np.arange(4), routes].sum(axis=1) - moved @ tolls[1:]
    np.testing.assert_allclose(best, totals.reshape(-1, 4).max(axis=0))
