"""What a tracker does to tracks: it misses, invents, breaks, confuses and doubles them."""

from dataclasses import replace

import numpy as np
import pandas as pd
import scipy

from ...data import AXES, Array, Tracks
from .recording import Seed


def with_gaps(tracks: Tracks, seed: Seed, share: float = 0.1) -> Tracks:
    """Without this share of the points. A track keeps its first and its last."""
    return tracks.take_rows(~_missed(tracks, seed, share))


def gaps_filled(tracks: Tracks, seed: Seed, share: float = 0.1) -> Tracks:
    """With this share of the points replaced by straight lines between the others."""
    seen = ~_missed(tracks, seed, share)
    clock = tracks.frame + tracks.cell_index * (np.ptp(tracks.frame) + 1)
    lines = [np.interp(clock, clock[seen], values[seen]) for values in tracks.position.T]
    return replace(tracks, position=np.column_stack(lines))


def broken(tracks: Tracks, seed: Seed, chance: float = 0.1, *, lost: int = 0) -> Tracks:
    """Each link breaks with this chance, and the cell goes on under a new name after `lost` frames."""
    pieces = cut_before(tracks, np.random.default_rng(seed).random(len(tracks.frame)) < chance)
    return pieces.take_rows((pieces.age >= lost) | (pieces.age == tracks.age))


def cut_before(tracks: Tracks, first: Array) -> Tracks:
    """A new track starts at each row of the mask `first`. The pieces of cell 7 are named 7.0, 7.1, ..."""
    starts = np.union1d(tracks.starts, np.flatnonzero(first))
    owner = tracks.cell_index[starts[:-1]]
    cells = tracks.cells.iloc[owner].reset_index(drop=True)
    number = pd.Series(np.arange(len(owner)) - np.searchsorted(owner, owner)).astype(str)
    return replace(tracks, starts=starts, cells=cells.assign(cell=cells["cell"] + "." + number))


def doubled(tracks: Tracks, seed: Seed, share: float = 0.2, *, offset: float = 1.0, noise: float = 0.4) -> Tracks:
    """This share of the cells is tracked twice, `offset` apart and with further noise. The double of 7 is 7.twin."""
    rng, total = np.random.default_rng(seed), len(tracks.cells)
    twins = tracks.take_cells(rng.permutation(total) < max(round(share * total), 1))
    apart = rng.standard_normal((len(twins.cells), tracks.dimensions))
    apart *= offset / np.linalg.norm(apart, axis=1, keepdims=True)
    position = twins.position + apart[twins.cell_index] + rng.normal(0, noise, twins.position.shape)
    return replace(
        tracks,
        position=np.concatenate([tracks.position, position]),
        frame=np.concatenate([tracks.frame, twins.frame]),
        starts=np.concatenate([tracks.starts, tracks.starts[-1] + twins.starts[1:]]),
        cells=pd.concat([tracks.cells, twins.cells.assign(cell=twins.cells["cell"] + ".twin")], ignore_index=True),
        columns={name: np.concatenate([values, twins.columns[name]]) for name, values in tracks.columns.items()},
    )


def shifted_in_time(tracks: Tracks, seed: Seed) -> Tracks:
    """Each track keeps its place, but is moved round the movie by its own delay. What wraps round is a new track."""
    first, frames = tracks.frame.min(), np.ptp(tracks.frame) + 1
    later = tracks.frame - first + np.random.default_rng(seed).integers(0, frames, len(tracks.cells))[tracks.cell_index]
    return replace(cut_before(tracks, np.diff(later // frames, prepend=0) > 0), frame=first + later % frames)


def nearest_linked(tracks: Tracks, *, greedy: bool = False) -> Tracks:
    """Linked afresh by the least sum of squared distances or, if `greedy`, the closest pair first.

    Only links between consecutive frames are redrawn, so tracks start, pause and end where they did.
    """
    rows = np.flatnonzero(tracks.has_step)
    moment = tracks.movie_index[tracks.cell_index[rows]] * (np.ptp(tracks.frame) + 1) + tracks.frame[rows]
    order = np.argsort(moment, kind="stable")
    cell = tracks.cell_index.copy()
    for now in np.split(rows[order], np.flatnonzero(np.diff(moment[order])) + 1):
        distance = scipy.spatial.distance.cdist(tracks.position[now], tracks.position[now + 1], "sqeuclidean")
        chosen = _closest_first(distance) if greedy else scipy.optimize.linear_sum_assignment(distance)[1]
        for row, name in zip(now[chosen] + 1, cell[now], strict=True):
            cell[row : tracks.starts[tracks.cell_index[row] + 1]] = name
    order = np.lexsort((tracks.frame, cell))
    return replace(
        tracks,
        position=tracks.position[order],
        frame=tracks.frame[order],
        starts=np.searchsorted(cell[order], np.arange(len(tracks.cells) + 1)),
        columns={name: values[order] for name, values in tracks.columns.items()},
    )


def wrong_link_share(truth: Tracks, linked: Tracks) -> float:
    """The share of the steps of `linked` that join two cells of `truth`, which has the same points."""
    axes = list(AXES[: truth.dimensions])
    known = pd.MultiIndex.from_arrays(list(truth.position.T), names=axes)
    cell = truth.cell_index[known.get_indexer(pd.MultiIndex.from_arrays(list(linked.position.T), names=axes))]
    return float(np.mean(np.diff(cell)[linked.has_step[:-1]] != 0))


def _closest_first(distance: Array) -> Array:
    chosen, distance = np.full(len(distance), -1), distance.copy()
    while (chosen < 0).any():
        nearest = distance.argmin(axis=1)
        mutual = (distance.argmin(axis=0)[nearest] == np.arange(len(chosen))) & (chosen < 0)
        chosen[mutual] = nearest[mutual]
        distance[mutual] = distance[:, nearest[mutual]] = np.inf
    return chosen


def _missed(tracks: Tracks, seed: Seed, share: float) -> Array:
    missed = np.random.default_rng(seed).random(len(tracks.frame)) < share
    missed[tracks.starts[:-1]] = missed[tracks.starts[1:] - 1] = False
    return missed
