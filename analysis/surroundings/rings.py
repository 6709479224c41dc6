"""The cells in rings of distance about given places, at the same moment or at others."""

from itertools import product
from typing import NamedTuple

import numpy as np

from .. import Array, UnsuitableData
from ..numerics import evenly

BINS = 2**11  # along each axis; what lies farther out shares the outermost
MOST_NEIGHBOURS = 1_000_000_000  # of all places together


class Whereabouts(NamedTuple):
    """Where some cells are, and when. Moments that must not meet lie farther apart than any lag."""

    position: Array
    moment: Array
    cell: Array

    def take(self, rows: Array) -> "Whereabouts":
        return Whereabouts(*(values.take(rows, axis=0) for values in self))


class RingSums(NamedTuple):
    """Summed over the lags at which a place is `clear`, with no other cell within the first edge."""

    towards: Array  # (places, dimensions, rings), the sum of unit vectors
    neighbours: Array  # (places, rings), their number
    clear: Array  # (places, lags)


def ring_sums(
    places: Whereabouts,
    others: Whereabouts,
    edges: Array,
    counted: Array | None = None,
    lags: Array | None = None,
    heading: Array | None = None,
) -> RingSums:
    """Over the `others` that are not the place's own cell: those of its moment, or of all these `lags` later.

    Only those of the mask `counted` are summed and, with a `heading` for each place, only those ahead. The time is
    proportional to the neighbours that are met.
    """
    from .ring_kernel import sum_rings

    dimensions, lags = places.position.shape[1], np.zeros(1, np.int64) if lags is None else lags
    middle = np.median(others.position[evenly(len(others.cell), 99)], axis=0)
    strides = BINS ** np.arange(dimensions + 1)

    def in_order(seen: Whereabouts, further: Array) -> tuple[Array, tuple[Array, Array, Array, Array]]:
        bins = ((seen.position - middle) / edges[-1] + BINS / 2).clip(1, BINS - 2).astype(np.int64)
        keys = bins @ strides[:-1] + seen.moment * strides[-1]
        order = np.argsort(keys, kind="stable")
        return order, (keys[order], seen.position.take(order, axis=0), seen.cell[order], further.take(order, axis=0))

    order, asked = in_order(places, np.zeros_like(places.position) if heading is None else heading)
    present = in_order(others, np.ones(len(others.cell), bool) if counted is None else counted)[1]
    lines = np.array(list(product((-1, 0, 1), repeat=dimensions - 1))) @ strides[1:-1]
    offsets, usual = np.add.outer(lags * strides[-1], lines), _usual_company(asked[0], present[0], lines)
    if usual * len(lags) * len(order) > MOST_NEIGHBOURS:
        raise UnsuitableData(
            f"A search out to {edges[-1]:g} meets about {usual:,.0f} cells, which is too many for so many steps. "
            "Give a shorter contact distance or farthest distance, in the unit of the tracks."
        )
    rank = np.empty_like(order)
    rank[order] = np.arange(len(order))
    return RingSums(*(found.take(rank, axis=0) for found in sum_rings(asked, present, offsets, edges)))


def _usual_company(keys: Array, their_keys: Array, lines: Array) -> float:
    """The mean number of cells in the bins that a place looks into."""
    middles = keys[evenly(len(keys), 50), None] + lines
    met = np.searchsorted(their_keys, middles + 2) - np.searchsorted(their_keys, middles - 1)
    return float(met.sum() / max(len(met), 1))
