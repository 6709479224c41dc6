"""Rows that stand in for a cell which was not seen: its last position to the end of the movie, or zeros."""

import numpy as np

from ..data import Array, Tracks
from ..numerics import norms
from .footage import Footage

LEAP = 10  # times the movie's mean step
LONGER = 2  # times the longest rest within a track of the movie, and as many frames again


def padding(tracks: Tracks) -> Array:
    """A mask of the rows of one position that a track leaps to or from, or that begin or end it for too long.

    Cells can rest on one pixel, but then they do so in the middle of tracks too.
    """
    x = tracks.position[:, 0]
    if not (x[1:] == x[:-1]).any():
        return np.zeros(len(x), bool)
    footage, length = Footage.of(tracks), norms(tracks.steps)
    first, last = np.flatnonzero(np.diff(length == 0, prepend=False)).reshape(-1, 2).T
    cell, movie = tracks.cell_index[first], footage.movie[first]
    opens, closes = first == tracks.starts[cell], last == tracks.starts[cell + 1] - 1
    longest = np.zeros(footage.movies, int)
    np.maximum.at(longest, movie, (last - first) * ~(opens | closes))
    held = (opens != closes) & (last - first > LONGER * (longest[movie] + 1))
    usual = np.exp(footage.mean(np.log(length.clip(1e-300))[:, None], np.flatnonzero(length > 0)))[movie, 0]
    leaps = np.fmax(length[first - 1], length[last]) > LEAP * usual
    place = x + 1j * tracks.position[:, 1]
    # A cell can leap too, but only a placeholder is the same for several tracks.
    places, users = np.unique(np.unique(np.array([place[first], cell])[:, leaps], axis=1)[0], return_counts=True)
    edges = np.bincount(first[held] + closes[held], minlength=len(x) + 1)
    edges -= np.bincount(last[held] + closes[held], minlength=len(x) + 1)
    return (edges.cumsum()[:-1] > 0) | np.isin(place, np.append(places[users > 1], place[first[held & leaps]]))
