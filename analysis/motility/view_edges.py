"""The steps whose mean is not bent by the edges of the view."""

import numpy as np
import pandas as pd

from .. import Array, Tracks
from ..kinematics import view_of

MARGIN = 2  # rms steps
FEWEST_EXITS = 3


def before_the_edge(tracks: Tracks, axes: Array) -> Array:
    """For each row, whether its step ends before the track, or its mirror image in its start, nears an open edge.

    Cells that come into view move inwards, and those that move outwards are lost. By this rule a track and its mirror
    image stop together. `axes` is a mask of those to look along.
    """
    mirrored = 2 * tracks.position[tracks.starts[tracks.cell_index]] - tracks.position
    stopped = pd.Series(near_open_edge(tracks, axes, tracks.position, mirrored)).groupby(tracks.cell_index).cummax()
    return tracks.has_step & ~np.roll(stopped.to_numpy(), -1)


def near_open_edge(tracks: Tracks, axes: Array, *places: Array, steps: int = 1) -> Array:
    """For each row, whether any of its `places` is within so many `steps` of an edge at which tracks end early."""
    movie, position = tracks.movie_index[tracks.cell_index], tracks.position[:, axes]

    def of_movie(values: Array, how: str) -> Array:
        return pd.DataFrame(values).groupby(movie).transform(how).to_numpy()

    margin = MARGIN * np.sqrt(of_movie(tracks.steps[:, axes] ** 2, "mean"))
    ends_early, near = np.zeros((2, len(movie)), bool)
    ends_early[tracks.starts[1:] - 1] = True
    ends_early &= tracks.frame < of_movie(tracks.frame, "max")[:, 0]
    for sign, corner in zip((-1, 1), view_of(tracks), strict=True):
        limit = sign * corner[:, axes][movie] - margin
        is_open = of_movie((sign * position > limit) & ends_early[:, None], "sum") >= FEWEST_EXITS
        for own in places:
            near |= (is_open & (sign * own[:, axes] > limit - (steps - 1) * margin)).any(axis=1)
    return near
