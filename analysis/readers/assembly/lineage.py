"""Each track's mother."""

import numpy as np
import pandas as pd

from ...data import Array, Tracks
from ..spots import Spots
from .rows import Rows


def parents_of(spots: Spots, rows: Rows, tracks: Tracks, ids: Array) -> Array:
    """For each cell the number of its mother, or -1: by the links that were cut, or else by the ID in the file."""
    parents = np.full(len(ids), -1)
    if spots.links is not None:
        owner = np.full(len(spots.points), -1)
        owner[rows["row"]] = tracks.cell_index
        pairs = owner[spots.links]
        pairs = np.unique(pairs[(pairs >= 0).all(axis=1) & (pairs[:, 0] != pairs[:, 1])], axis=0)
        begins = tracks.frame[tracks.starts[:-1]]
        mother, daughter = np.where(np.diff(begins[pairs]) > 0, pairs, pairs[:, ::-1]).T
        alone = np.bincount(daughter, minlength=len(ids))[daughter] == 1  # a merge has no one mother
        parents[daughter[alone]] = mother[alone]
    elif (named := spots.texts.get("parent")) is not None:
        mothers = np.asarray(named[rows["row"][tracks.starts[:-1]]], object)
        parents = parents_by_id(tracks, ids, mothers)
    return parents


def parents_by_id(tracks: Tracks, ids: Array, mothers: Array) -> Array:
    """Files write 0, -1 or a track's own ID for no mother, as the first tracks show. A mother began earlier."""
    movies, begins = tracks.cells["movie"].to_numpy(), tracks.frame[tracks.starts[:-1]]
    last_piece = {key: cell for cell, key in enumerate(zip(movies, ids, strict=True))}
    nobody = set(mothers[(begins == begins.min()) & (mothers != ids)])
    parents = np.array(
        [-1 if key[1] in nobody else last_piece.get(key, -1) for key in zip(movies, mothers, strict=True)]
    )
    return np.where(begins[parents] < begins, parents, -1)


def with_parents(tracks: Tracks, parents: Array) -> Tracks:
    if (parents < 0).all():
        return tracks
    names = pd.array([*tracks.cells["cell"], ""], str)
    return tracks.described(tracks.cells.assign(parent=names[parents]), tracks.provenance)
