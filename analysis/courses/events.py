"""A measure around an event of each cell, and what it would be without one."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd
import scipy

from .. import Array, InputError, Tracks, UnsuitableData
from ..inference import Z_95, Bias, Binned, bins_of
from ..kinematics import Outcome, outcome
from ..numerics import about_cell_means, evenly, norms, ratio
from .course import Course
from .options import DIVISION

STRETCHES = 30  # of a movie, each with a level of its own
FEWEST_IN_MOVIE = 10  # tracks, below which movies share those levels
ROUNDS = 20
MOST_SHUFFLED = 1000  # tracks
ARRIVALS = 10  # drawn for each track
LIKE_SPEED = 0.5  # the correlation with it, within tracks, from which a column is a measure of motion
BY_ALIGNING = "The event is defined by this measure, or by one that says much the same, so it is not tested."
# A cell that has not arrived yet has been slow, so by chance it is faster afterwards, by any amount. It is slower by at
# most this, in SDs within tracks: twice the most that simulated walks, stops and wandering speeds show.
LOPSIDED = 0.2


class Events(NamedTuple):
    """For each point around an event: its row, the track that has the event, and the frames since."""

    row: Array
    owner: Array
    lag: Array

    def within(self, window: int) -> "Events":
        return Events(*(values[np.abs(self.lag) <= window] for values in self))


def around_events(found: Outcome, event: str, window: int, bins: int, circular: bool, seed: int) -> Course:
    """`circular` says that the event is defined by the measure, so that aligning alone makes a change."""
    tracks, values = found.tracks, found.per_frame
    holds = None if event == DIVISION else _holds(tracks, event)
    crossings = _divisions(tracks) if holds is None else _first_crossings(tracks, holds)
    events = crossings.within(window)
    if not np.isfinite(values[events.row]).any():
        raise UnsuitableData(f"No cell has the event {event!r} while it is tracked, so there is nothing to align to.")
    first, last = events.lag.min(), events.lag.max()
    bin_of_lag, time = bins_of(np.arange(first, last + 1), bins)

    def binned(values: Array, events: Events = events) -> Binned:
        row, owner, lag = (own[(events.lag >= first) & (events.lag <= last)] for own in events)
        return Binned.of(values[row], owner, bin_of_lag[lag - first], (len(tracks.cells), len(time)))

    if circular and holds is not None:
        source = outcome(tracks, outcome(tracks, event).recipe.source).per_frame if found.is_yes_or_no else values
        order = _shuffled(tracks, source, np.random.default_rng(seed))
        chance = binned(values[order], _first_crossings(tracks, np.where(order < 0, np.nan, holds[order])))
        return Course(outcome=found, time=time, values=binned(values), checks={}, chance=chance, untested=BY_ALIGNING)
    excess = _unexplained(tracks, values, by_age=holds is not None)
    course = Course(outcome=found, time=time, values=binned(values), checks={})
    like_speed = _like_speed(found)
    is_motion = found.of_motion or abs(like_speed) > LIKE_SPEED
    if holds is None or not (is_motion and _comes_by_moving(tracks, event, holds, crossings)):
        return replace(course, chance=binned(values - excess), excess=binned(excess))
    rng, cells = np.random.default_rng(seed), np.unique(events.owner)
    chance = Binned(*np.sum([binned(values, _arrivals(tracks, cells, rng)) for _ in range(ARRIVALS)], axis=0))
    change = binned(_since_before(_unexplained(tracks, values, by_age=False), events))
    slower = LOPSIDED * np.nanstd(excess)
    bias = Bias(-np.inf, slower) if like_speed < 0 else Bias(-slower, np.inf)
    change = change.beyond(bias, pd.factorize(tracks.cells["condition"])[0])
    return replace(course, chance=chance, excess=change, mirrored=True)


def _since_before(values: Array, events: Events) -> Array:
    """On the rows after an event, the value less that as long before the step that crossed. NaN on all others."""
    points = pd.MultiIndex.from_arrays([events.owner, events.lag])
    before = points.get_indexer(pd.MultiIndex.from_arrays([events.owner, -2 - events.lag]))
    paired, change = (events.lag >= 0) & (before >= 0), np.full(len(values), np.nan)
    change[events.row[paired]] = values[events.row[paired]] - values[events.row[before[paired]]]
    return change


def _within_tracks(tracks: Tracks, first: Array, second: Array) -> Array:
    """(2, rows): each about its track's mean, and 0 unless both are known."""
    pairs = np.column_stack([first, second])
    return np.nan_to_num(about_cell_means(pairs + 0 * pairs[:, ::-1], tracks.starts)).T


def _holds(tracks: Tracks, event: str) -> Array:
    found = outcome(tracks, event)
    if not (found.of_frames and found.is_yes_or_no):
        raise InputError(
            f"Align cells to (event) must be {DIVISION}, or a threshold such as {found.recipe.source} > 2."
        )
    return found.values


def _first_crossings(tracks: Tracks, holds: Array) -> Events:
    """The first frame in which it holds, and did not in the frame before."""
    return _around(tracks, np.flatnonzero(tracks.has_step[:-1] & (holds[:-1] == 0) & (holds[1:] == 1)) + 1)


def _around(tracks: Tracks, rows: Array) -> Events:
    """The first of these rows in each track."""
    cells, first = np.unique(tracks.cell_index[rows], return_index=True)
    own = np.flatnonzero(np.isin(tracks.cell_index, cells))
    when = tracks.frame[rows[first]][np.searchsorted(cells, tracks.cell_index[own])]
    return Events(own, tracks.cell_index[own], tracks.frame[own] - when)


def _like_speed(found: Outcome) -> float:
    """The correlation with it, within tracks."""
    own, speed = _within_tracks(found.tracks, found.per_frame, norms(found.tracks.steps))
    return float(ratio(own @ speed, np.sqrt((own @ own) * (speed @ speed))))


def _comes_by_moving(tracks: Tracks, event: str, holds: Array, crossings: Events) -> bool:
    """Whether what defines the event changes more in a track's longer steps, as a distance does.

    Only steps up to the event count, so that a response to it plays no part.
    """
    source = outcome(tracks, event).recipe.source
    level = holds if source in tracks.texts else outcome(tracks, source).per_frame
    change = np.abs(np.diff(level, append=np.nan))
    change[crossings.row[crossings.lag >= 0]] = np.nan
    change, length = _within_tracks(tracks, change, _unexplained(tracks, norms(tracks.steps), by_age=True))
    both, *squares = (np.bincount(tracks.cell_index, own) for own in (change * length, change**2, length**2))
    varies = (scale := np.sqrt(np.prod(squares, axis=0))) > 0
    scores = both[varies] / scale[varies] * np.sqrt(np.bincount(tracks.cell_index, change != 0)[varies])
    return bool(scores.sum() > Z_95 * np.sqrt(scores @ scores))


def _arrivals(tracks: Tracks, cells: Array, rng: np.random.Generator) -> Events:
    """An event for each of the `cells`, at a point drawn evenly along its path."""
    path = np.append(0, np.cumsum(np.nan_to_num(norms(tracks.steps))))
    start, end = path[tracks.starts[cells]], path[tracks.starts[cells + 1]]
    return _around(tracks, np.searchsorted(path, rng.uniform(start, end)[end > start], side="right"))


def _divisions(tracks: Tracks) -> Events:
    """A mother's points come before her division, and those of her two or more daughters from it on."""
    if "parent" not in tracks.cells:
        raise UnsuitableData("These tracks record no divisions. They need a lineage, such as a column named parent.")
    names, parents = (pd.MultiIndex.from_frame(tracks.cells[["movie", name]]) for name in ("cell", "parent"))
    mother = names.get_indexer(parents)
    divides = np.bincount(mother[mother >= 0], minlength=len(mother)) > 1
    before = np.flatnonzero(divides[tracks.cell_index])
    after = np.flatnonzero(((mother >= 0) & divides[mother])[tracks.cell_index])
    rows, owner = np.append(before, after), np.append(tracks.cell_index[before], mother[tracks.cell_index[after]])
    return Events(rows, owner, tracks.frame[rows] - tracks.frame[tracks.starts[owner + 1] - 1] - 1)


def _unexplained(tracks: Tracks, values: Array, by_age: bool) -> Array:
    """Less a level for each track, each stretch of its movie, and each distance from the start and end of a track."""
    known, cell = np.isfinite(values), tracks.cell_index
    crowded = np.bincount(tracks.movie_index)[tracks.movie_index] >= FEWEST_IN_MOVIE
    condition = pd.factorize(tracks.cells["condition"])[0]
    film = np.where(crowded, tracks.movie_index + condition.max() + 1, condition)[cell]
    stretch = bins_of(tracks.frame if tracks.provenance.shared_clock else tracks.age, STRETCHES)[0]
    ages = [np.log2(1 + frames).astype(int) for frames in (tracks.age, tracks.spans[cell] - tracks.age)] * by_age
    factors = [own[known] for own in (*(film * (own.max() + 1) + own for own in (stretch, *ages)), cell)]
    sizes, left = [np.maximum(np.bincount(own), 1) for own in factors], values[known]
    for _ in range(ROUNDS):
        for codes, size in zip(factors, sizes, strict=True):
            left = left - (np.bincount(codes, left) / size)[codes]
    excess = np.full(len(values), np.nan)
    excess[known] = np.where(np.abs(left) > 1e-12 * np.abs(values[known]), left, 0)
    return excess


def _shuffled(tracks: Tracks, values: Array, rng: np.random.Generator) -> Array:
    """Rows in a new order within each track, which keeps the spectrum of the `values`' ranks; -1 for those not used.

    These are the amplitude-adjusted surrogates of Theiler and others (1992).
    """

    order = np.full(len(values), -1)
    for cell in evenly(len(tracks.cells), MOST_SHUFFLED):
        rows = np.arange(*tracks.starts[cell : cell + 2])
        if len(rows := rows[np.isfinite(values[rows])]) > 2:
            spectrum = np.fft.rfft(scipy.special.ndtri(pd.Series(values[rows]).rank() / (len(rows) + 1)))
            alike = np.fft.irfft(spectrum * np.exp(2j * np.pi * rng.random(len(spectrum))), len(rows))
            order[rows[np.argsort(alike)]] = rows[np.argsort(values[rows], kind="stable")]
    return order
