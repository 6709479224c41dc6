"""The steps whose mean is not bent by the edges of the view."""

import numpy as np
import pandas as pd

from .. import Array, Tracks

MARGIN = 2  # rms steps
FEWEST_EXITS = 3


def before_the_edge(tracks: Tracks, axes: Array) -> Array:
    """For each row, whether its step ends before the track, or its mirror image in its start, nears an open edge.

    Cells that come into view move inwards, and those that move outwards are lost. By this rule a track and its mirror
    image stop together. An edge is open if tracks end there early. `axes` is a mask of those to look along.
    """
    movie, position = tracks.movie_index[tracks.cell_index], tracks.position[:, axes]

    def of_movie(values: Array, how: str) -> Array:
        return pd.DataFrame(values).groupby(movie).transform(how).to_numpy()

    margin = MARGIN * np.sqrt(of_movie(tracks.steps[:, axes] ** 2, "mean"))
    ends_early = np.zeros(len(movie), bool)
    ends_early[tracks.starts[1:] - 1] = True
    ends_early &= tracks.frame < of_movie(tracks.frame, "max")[:, 0]
    mirrored, outside = 2 * position[tracks.starts[tracks.cell_index]] - position, np.zeros(len(movie), bool)
    for sign in (1, -1):
        limit = of_movie(sign * position, "max") - margin
        is_open = of_movie((sign * position > limit) & ends_early[:, None], "sum") >= FEWEST_EXITS
        outside |= (is_open & (np.maximum(sign * position, sign * mirrored) > limit)).any(axis=1)
    stopped = pd.Series(outside).groupby(tracks.cell_index).cummax().to_numpy()
    return tracks.has_step & ~np.roll(stopped, -1)
