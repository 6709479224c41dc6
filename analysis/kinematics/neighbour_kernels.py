"""Compiled loops over each step's nearest neighbours."""

import numba
import numpy as np

from .. import Array


@numba.njit(cache=True, nogil=True)
def remove_polynomial(centres: Array, places: Array, neighbours: Array, weights: Array, quartic: bool) -> Array:
    """For each centre, the residual of `weights` on a quadratic in its neighbours' places, with r⁴ if `quartic`."""
    rows, count = neighbours.shape
    dimensions = centres.shape[1]
    residuals = np.empty((rows, count))
    terms = (dimensions + 1) * (dimensions + 2) // 2 + int(quartic)
    linear, basis = np.ones((dimensions + 1, count)), np.empty((terms + 1, count))
    for row in range(rows):
        for axis in range(dimensions):
            for k in range(count):
                linear[axis + 1, k] = places[neighbours[row, k], axis] - centres[row, axis]
        term = 0
        for first in range(dimensions + 1):
            for second in range(first, dimensions + 1):
                for k in range(count):
                    basis[term, k] = linear[first, k] * linear[second, k]
                term += 1
        for k in range(count):
            squared = 0.0
            for axis in range(dimensions):
                squared += linear[axis + 1, k] ** 2
            basis[term, k] = squared**2  # without `quartic`, this row is the weights'
            basis[terms, k] = weights[k]
        _gram_schmidt(basis)
        for k in range(count):
            residuals[row, k] = basis[terms, k]
    return residuals


@numba.njit(cache=True, nogil=True, fastmath=True)
def _gram_schmidt(basis: Array) -> None:
    """Make all rows but the last orthonormal, and the last orthogonal to them. A dependent row becomes zero."""
    terms, count = basis.shape
    for term in range(terms):
        before = after = 0.0
        for k in range(count):
            before += basis[term, k] ** 2
        for earlier in range(term):
            overlap = 0.0
            for k in range(count):
                overlap += basis[term, k] * basis[earlier, k]
            for k in range(count):
                basis[term, k] -= overlap * basis[earlier, k]
        for k in range(count):
            after += basis[term, k] ** 2
        if term < terms - 1:
            scale = after**-0.5 if after > 1e-16 * before else 0.0
            for k in range(count):
                basis[term, k] *= scale


@numba.njit(cache=True, nogil=True)
def weighted_overlaps(own: Array, theirs: Array, neighbours: Array, weights: Array) -> Array:
    """weights[row, k] * own[row] · theirs[neighbours[row, k]]; one row of `weights` serves all rows."""
    terms = np.empty(neighbours.shape)
    for row in range(len(neighbours)):
        for k in range(neighbours.shape[1]):
            overlap = 0.0
            for axis in range(own.shape[1]):
                overlap += own[row, axis] * theirs[neighbours[row, k], axis]
            terms[row, k] = weights[min(row, len(weights) - 1), k] * overlap
    return terms


@numba.njit(cache=True, nogil=True)
def sum_by_pair(owner: Array, neighbours: Array, track: Array, terms: Array, tracks: int) -> tuple[Array, Array, Array]:
    """The sums of `terms` by (owner[row], track[neighbour]), as a CSR matrix's three arrays. `owner` ascends."""
    sums, partners = np.empty(terms.size), np.empty(terms.size, np.int64)
    ends, slot = np.zeros(tracks + 1, np.int64), np.full(tracks, -1)
    used = row = 0
    for cell in range(tracks):
        while row < len(owner) and owner[row] == cell:
            for k in range(neighbours.shape[1]):
                partner = track[neighbours[row, k]]
                if slot[partner] < ends[cell]:
                    slot[partner], partners[used], sums[used] = used, partner, 0.0
                    used += 1
                sums[slot[partner]] += terms[row, k]
            row += 1
        ends[cell + 1] = used
    return sums[:used], partners[:used], ends
