"""Spots joined by links, cut into tracks that neither divide nor merge."""

import numpy as np
import pandas as pd
import scipy

from ... import Array, InputError


def link_rows(name: str, ids: Array, pairs: Array, listed_in: str = "") -> Array:
    """Pairs of spot IDs as pairs of positions in `ids`. Unknown IDs are skipped, or refused if `listed_in` a file."""
    index = pd.Index(ids)
    if not index.is_unique:
        raise InputError(f"{name}: the spot ID {index[index.duplicated()][0]} is used twice. Export the file again.")
    rows = index.get_indexer(pairs.ravel()).reshape(-1, 2)
    if listed_in and (rows < 0).any():
        raise InputError(f"{listed_in} links spots that {name} does not list. Export the tracks again.")
    return rows[(rows >= 0).all(axis=1)]


def connected(spots: int, links: Array) -> Array:
    """For each spot, the number of its connected component."""
    graph = scipy.sparse.coo_array((np.ones(len(links), bool), (links[:, 0], links[:, 1])), shape=(spots, spots))
    return scipy.sparse.csgraph.connected_components(graph, directed=False)[1]


def unbranched(time: Array, links: Array) -> tuple[Array, int]:
    """Each spot's segment, and how many links were cut. Links may point either way in time.

    A mother ends with her last spot and each daughter starts with her first: the link between them is the
    daughters moving apart, not a step of any one cell.
    """
    links = np.where((time[links[:, 0]] > time[links[:, 1]])[:, None], links[:, ::-1], links)
    earlier, later = np.divmod(pd.unique(links[:, 0] * len(time) + links[:, 1]), len(time))
    alone = (np.bincount(earlier)[earlier] == 1) & (np.bincount(later)[later] == 1) & (time[earlier] < time[later])
    return connected(len(time), np.column_stack([earlier, later])[alone]), int((~alone).sum())
