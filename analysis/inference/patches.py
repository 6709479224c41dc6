"""Neighbours that move together are no independent witnesses. Patches of the field then take their place."""

import numpy as np
import scipy

from .. import Array, Tracks
from ..numerics import centred_by, dot, frame_ranks, unit_vectors

SIDE = 3  # patches along x, and along y
FEWEST_PER_PATCH = 2
MATTERS = 0.1  # the correlation between nearest neighbours' directions
BEYOND_CHANCE = 3  # standard errors
SAMPLED_STEPS = 3_000


def moving_patches(tracks: Tracks, cell: Array) -> Array | None:
    """Each track's patch, if neighbours move together: one of nine per movie, with equally many cells. Else None."""
    cells, movie = cell.max() + 1, tracks.movie_index
    enough = cells >= (movie.max() + 1) * SIDE**2 * FEWEST_PER_PATCH
    if not (enough and tracks.provenance.shared_clock and _neighbours_agree(tracks, cell)):
        return None
    first = np.unique(cell, return_index=True)[1]
    patch = movie[first]
    for place in tracks.position[(tracks.starts[first] + tracks.starts[first + 1]) // 2, :2].T:
        sizes, rank = np.bincount(patch), np.argsort(np.lexsort((place, patch)))
        patch = SIDE * patch + SIDE * (rank - (np.cumsum(sizes) - sizes)[patch]) // sizes[patch]
    return patch[cell]


def _neighbours_agree(tracks: Tracks, cell: Array) -> bool:
    """On directions less their frame's mean, in evenly spaced frames. Each pair of cells is one witness."""
    rows = np.flatnonzero(tracks.has_step)
    if (stride := len(rows) // SAMPLED_STEPS) > 1:
        frame = tracks.frame[rows]
        rows = rows[(frame - frame[len(frame) // 2]) % stride == 0]
    if len(rows) > 4 * SAMPLED_STEPS:  # a strip of a very crowded field
        rows = rows[np.argpartition(tracks.position[rows, 0], SAMPLED_STEPS)[:SAMPLED_STEPS]]
    if not len(rows):
        return False
    place, track = tracks.position[rows], np.searchsorted(tracks.starts, rows, "right") - 1
    frame = frame_ranks(tracks.frame[rows], tracks.movie_index[track])
    heading = centred_by(frame, np.nan_to_num(unit_vectors(tracks.position[rows + 1] - place)))
    points = np.column_stack([place, 2 * np.ptp(place) * frame])
    other = scipy.spatial.KDTree(points, balanced_tree=False).query(points, [2])[1][:, 0].clip(max=len(rows) - 1)
    own, partner = cell[track], cell[track[other]]
    pair = np.unique(np.minimum(own, partner) * len(cell) + np.maximum(own, partner), return_inverse=True)[1]
    sums = np.bincount(pair, dot(heading, heading[other]) * ((frame == frame[other]) & (own != partner)))
    return bool(sums.sum() > max(MATTERS * np.sum(heading**2), BEYOND_CHANCE * np.sqrt(sums @ sums)))
