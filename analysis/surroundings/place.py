"""Whether a cell answers to its neighbours, or to the place where such neighbours tend to be.

If only its place moves a cell, then the other cells are independent of it. Those that are around it now, and those
that were or will be around the same spot, are then two samples of one density. The difference of their sums has a
mean of zero whatever the place does, and however noisy either is: nothing is fitted, so nothing is attenuated.

Cells with bodies are not independent, and a cell that touches none stands in a gap. So visitors count only at times
when its spot is a gap too, as in Widom's insertion of a test particle.
"""

import numpy as np

from .. import Array, Tracks
from ..inference import moving_patches
from ..numerics import sum_by
from .response import Response
from .rings import ring_sums

SHORTEST_MOVIE = 18  # frames
PARTS = (12, 24)  # of the movie, at the ends of which visitors are sought: the fewest and the most
PART = 10  # frames, after which visitors are mostly new
CARRIED_FOR = (2, 8)  # frames
CARRIED = 3  # times what independent cells would give


def beyond_place(response: Response) -> list[Array]:
    """The scores of the present neighbours less the visitors of the same spot, for each way of finding visitors.

    Those of all times allow for a place that fills or empties. Earlier ones alone cannot have answered to the step,
    nor be the same cell under a later name. If all cells are carried one way, the places may be carried too, and
    visitors are also sought where they would then be. There are no scores if the movies are too short, or if
    neighbours move together: a flow that changes is a place of which other times say nothing.
    """
    tracks, moment = response.pairing.tracks, response.pairing.moment
    movie = tracks.movie_index[tracks.cell_index]
    frames = np.median(np.bincount(movie[np.unique(moment, return_index=True)[1]])[movie])
    if frames < SHORTEST_MOVIE or moving_patches(tracks, response.pairing.cell) is not None:
        return []
    views = [response.seen]
    if _are_carried(tracks, moment):
        views.append(response.seen._replace(position=tracks.position - _shared_path(tracks, moment)))
    parts = np.clip(frames // PART, *PARTS)
    lags, found = np.rint(frames * np.arange(2, parts) / parts).astype(np.int64), []
    now = _others(response, 0 * lags[:1], response.present.clear)
    for seen in views:
        earlier, later = (
            ring_sums(seen.take(response.fit.rows), seen, response.edges, response.targets, own)
            for own in (-lags, lags)
        )
        before, after = _others(response, -lags, earlier.clear), _others(response, lags, later.clear)
        for visitors, count in ((earlier.towards + later.towards, before + after), (earlier.towards, before)):
            difference = response.present.towards * (count > 0) - visitors * (now / np.maximum(count, 1))
            found.append(response.scores(difference))
    return found


def _others(response: Response, lags: Array, clear: Array) -> Array:
    """For each step (steps, 1, 1), how many other targets its movie shows at the lags when its spot is `clear`."""
    moments, counts = np.unique(response.seen.moment[response.targets], return_counts=True)
    asked, rank = np.unique(response.starts.moment, return_inverse=True)
    at = np.searchsorted(moments, wanted := asked[:, None] + lags).clip(max=len(moments) - 1)
    seen = (counts[at] * (moments[at] == wanted)).astype(np.int32)[rank] - response.targets[response.fit.rows, None]
    return np.sum(seen.clip(0) * clear, axis=1)[:, None, None]


def _are_carried(tracks: Tracks, moment: Array) -> bool:
    for frames in CARRIED_FOR:
        rows = np.flatnonzero(tracks.cell_index[frames:] == tracks.cell_index[:-frames])
        way = tracks.position[rows + frames] - tracks.position[rows]
        if np.sum(sum_by(moment[rows], way) ** 2) > CARRIED * np.sum(way**2):
            return True
    return False


def _shared_path(tracks: Tracks, moment: Array) -> Array:
    """For each row, the sum of the earlier frames' mean steps."""
    rows, size = np.flatnonzero(tracks.has_step), moment.max() + 1
    means = sum_by(moment[rows], tracks.steps[rows], size) / np.bincount(moment[rows], minlength=size).clip(1)[:, None]
    return (means.cumsum(axis=0) - means)[moment]
