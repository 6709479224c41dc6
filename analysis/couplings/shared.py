"""What the cells of a frame share. A change of focus or light would otherwise count once per cell."""

from dataclasses import replace

import numpy as np

from .. import Array
from ..inference import Clusters
from ..kinematics import Sector
from ..kinematics.moments import SymbolSeries

CROWD = 5  # cells that a frame needs for their mean to stand for what they share
SHARED = 0.1  # the part of a variance that a few cells must share before it distorts their test


def crowds_of(sector: Sector) -> Array | None:
    """A number for each row's frame and movie, or None if no crowd can share anything. Light has no side: m is 0."""
    tracks = sector.tracks
    if sector.m != 0 or np.bincount(tracks.movie_index).max() < CROWD or not tracks.provenance.shared_clock:
        return None
    return Clusters.of(tracks).frame


def less_shared(series: SymbolSeries, crowds: Array) -> SymbolSeries:
    x, u = (np.array([row - _crowd_means(row, crowds)[0] for row in rows]) for rows in (series.x, series.u))
    return replace(series, x=x, u=u)


def shares_much(series: SymbolSeries, crowds: Array) -> bool:
    """Whether the crowds' means hold much of any variable's variance, beyond chance."""
    for values in (*series.x, *series.u):
        means, weight = _crowd_means(values, crowds)
        if np.nansum(means**2 - weight * values**2) > SHARED * np.nansum(values**2):
            return True
    return False


def _crowd_means(values: Array, crowds: Array) -> tuple[Array, Array]:
    """For each row, its crowd's mean and the weight of one cell in it; both are zero in a frame with too few."""
    cells = np.bincount(crowds, ~np.isnan(values))
    weight = np.where(cells >= CROWD, 1 / np.maximum(cells, 1), 0)
    return (np.bincount(crowds, np.nan_to_num(values)) * weight)[crowds], weight[crowds]
