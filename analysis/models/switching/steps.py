"""The steps that the chains are fitted to, free of what a recording's flaws would add to them."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ...data import Array, Tracks
from ...errors import UnsuitableData
from ...inference import deal, typical_span
from ...numerics import dot, evenly, norms, run_starts, sum_by
from ...quality import DITHER
from ..walk import FEWEST_TRACKS, Recording, with_light_filter
from .emission import StepMoments, moments_through

MISSING = -1  # in `Steps.known`
FEWEST_STEPS = 100
LONGEST_GAP = 6  # steps; a series ends at a longer one
LONGEST_SERIES = 2000  # bounds the memory of a pass
STRETCHES = 20  # stand in for cells, if those are few
ALIKE = 0.1  # difference between z and xy in the correlation of successive steps
FINEST_PIXEL = 0.03  # of the median step
SPIKE = 2.5  # times the steps on either side, and that across it
LONGEST_STEP = 1e3  # in typical steps; single precision ends not far beyond its square


@dataclass(frozen=True, kw_only=True, eq=False)
class Steps:
    """A row for each step, seen or missing. Smoothed or coarse tracks are `stride` interleaved series of longer steps.

    Attributes
    ----------
    products : (rows, 6). With a step as 0 and the two before it as 1 and 2, the dot products 00, 01, 02, 11, 12, 22.
    known : how many steps in a row, up to two, were seen just before it; `MISSING` if it was not seen itself.
    starts : each series' first row, closed by the number of rows.
    track, frame : where each step starts.
    length : the typical step along one axis, in the tracks' unit. It is the unit of `products`.
    dither : the variance of the noise that was added to positions in pixels.
    coordinates : how many enter. z does, scaled to the size of x and y, if it moves and is measured like them.
    """

    recording: Recording
    products: Array
    known: Array
    starts: Array
    track: Array
    frame: Array
    length: float
    dither: float
    coordinates: int

    @classmethod
    def of(cls, tracks: Tracks, seed: int) -> "Steps":
        recording = with_light_filter(Recording(tracks, 1))
        spacing = _spacing(recording)[tracks.movie_index[recording.cell]]
        position, track, frame = _points(recording, spacing, np.random.default_rng([seed, 5]))
        stride = recording.lens.stride
        order = np.argsort(track * stride + frame % stride, kind="stable")
        position, track, frame = position[order], track[order], frame[order]
        gap, rest = np.divmod(np.diff(frame), stride)
        begins = np.flatnonzero((np.diff(track) == 0) & (rest == 0) & (gap <= LONGEST_GAP))
        gap, seen = gap[begins], begins[gap[begins] == 1]
        if len(seen) < FEWEST_STEPS * stride:
            raise UnsuitableData(
                f"Looking for states takes at least {FEWEST_STEPS * stride:,} steps in which a cell was seen to move, "
                f"and these tracks have {len(seen):,}. Use longer tracks, or more of them."
            )
        moves, _ = less_drift(position[seen + 1] - position[seen], tracks, track[seen])
        moves = _comparable(moves, np.diff(seen) == 1, recording)
        squares = np.bincount(track[seen], dot(moves, moves)) / np.bincount(track[seen]).clip(1)
        length = float(np.sqrt(np.median(squares[squares > 0]) / moves.shape[1])) if squares.any() else 1.0

        first, was_seen = np.cumsum(gap) - gap, np.repeat(gap == 1, gap)
        starts = np.append(first[np.diff(begins, prepend=-2) > 1], len(was_seen))
        age = np.arange(len(was_seen)) - np.repeat(starts[:-1], np.diff(starts))
        age %= LONGEST_SERIES
        now = np.zeros((len(age), moves.shape[1]))
        now[was_seen] = (moves / length).clip(-LONGEST_STEP, LONGEST_STEP)
        has_one = np.roll(was_seen, 1) & (age > 0)
        has_two = has_one & np.roll(has_one, 1)
        last, before = np.roll(now, 1, axis=0), np.roll(now, 2, axis=0)
        pairs = (now, now), (now, last), (now, before), (last, last), (last, before), (before, before)
        point = np.repeat(begins, gap)
        return cls(
            recording=recording,
            products=np.column_stack([dot(*pair) for pair in pairs]).astype(np.float32),
            known=np.where(was_seen, has_one.astype(np.int64) + has_two, MISSING),
            starts=np.append(np.flatnonzero(age == 0), len(age)),
            track=track[point],
            frame=frame[point] + stride * (np.arange(len(age)) - np.repeat(first, gap)),
            length=length,
            dither=DITHER**2 * float(np.mean(spacing**2)),
            coordinates=moves.shape[1],
        )

    @property
    def stride(self) -> int:
        return self.recording.lens.stride

    @cached_property
    def moments(self) -> StepMoments:
        return moments_through(self.recording.lens)

    @property
    def seen(self) -> int:
        return int(np.count_nonzero(self.known != MISSING))

    @property
    def count(self) -> float:
        """The steps that were seen, counting interleaved ones as one."""
        return self.seen / self.stride

    @property
    def span(self) -> float:
        """Of the typical series, in steps."""
        return typical_span(np.diff(self.starts), np.diff(self.starts))

    @cached_property
    def units(self) -> Array:
        """For each row, a number from 0 for its cell or, of very few cells, for its stretch of time."""
        cell = np.unique(self.recording.diagnosis.cell[self.track], return_inverse=True)[1]
        if cell.max() + 1 >= FEWEST_TRACKS:
            return cell
        return np.argsort(np.lexsort((self.frame, cell))) * STRETCHES // len(cell)

    def groups(self, most: int) -> Array:
        """The `units`, dealt into at most so many groups."""
        sizes = np.bincount(self.units)
        return deal(sizes, min(most, len(sizes)))[self.units]

    def on_rows(self, values: Array) -> Array:
        """For each row of the tracks, the value of the nearest step of its track; NaN on last rows and without any."""
        tracks = self.recording.tracks
        room = tracks.spans + self.stride  # on either side of a track, so that another's steps are never nearer
        zero = 3 * np.cumsum(room) - 2 * room - tracks.frame[tracks.starts[:-1]]
        clock, wanted = zero[self.track] + self.frame + self.stride // 2, zero[tracks.cell_index] + tracks.frame
        order = np.argsort(clock, kind="stable")
        nearest = order[np.searchsorted((clock[order][1:] + clock[order][:-1]) / 2, wanted)]
        found = np.where(self.track[nearest] == tracks.cell_index, values[nearest], np.nan)
        found[tracks.starts[1:] - 1] = np.nan
        return found

    def sample(self, most: int) -> "Steps":
        """About so many rows, in whole series that are evenly spaced."""
        if len(self.known) <= most:
            return self
        lengths = np.diff(self.starts)
        chosen = np.zeros(len(lengths), bool)
        chosen[evenly(len(lengths), -(-len(lengths) * most // len(self.known)))] = True
        rows = np.repeat(chosen, lengths)
        own = {name: getattr(self, name)[rows] for name in ("products", "known", "track", "frame")}
        return replace(self, starts=np.append(0, lengths[chosen].cumsum()), **own)


def _spacing(recording: Recording) -> Array:
    """(movies, coordinates), of the pixels. Those too fine to count as a flaw can still hold a resting cell."""
    diagnosis, steps = recording.diagnosis, norms(recording.tracks.steps[recording.tracks.has_step])
    finest = FINEST_PIXEL * np.median(steps) if len(steps) else 0
    grid = np.maximum(diagnosis.grid, diagnosis.digits * (diagnosis.digits > finest))
    return np.sqrt(np.matvec(recording.along**2, grid**2))


def _points(recording: Recording, spacing: Array, rng: np.random.Generator) -> tuple[Array, Array, Array]:
    """Positions with their tracks and frames. A cell that rests in a pixel, or a frozen point, would look paused."""
    tracks, position = recording.tracks, recording.position
    recorded = tracks.position[recording.rows, :2]
    kept = np.logical_or(np.diff(recorded, axis=0, prepend=np.nan).any(axis=1), spacing.any(axis=1))
    if spacing.any():
        position = position + DITHER * spacing * rng.standard_normal(position.shape)
    if tracks.dimensions == 3 and not recording.flattened and not recording.diagnosis.grid[:, 2].any():
        position = np.column_stack([position, replace(recording, m=0).position])
    kept[kept] = ~_spikes(position[kept, : recording.coordinates], recording.cell[kept])
    return position[kept], recording.cell[kept], recording.frame[kept]


def _spikes(position: Array, track: Array) -> Array:
    """Points that jump out and back from a rest, and would pass for a brief run. Beside the whole track's steps, by
    which the diagnosis judges a stray point, they are small."""
    steps = np.where((np.diff(track, append=-1) == 0)[:, None], np.roll(position, -1, axis=0) - position, np.nan)
    back, across = dot(steps, steps), steps + np.roll(steps, 1, axis=0)
    beside = np.fmax(dot(across, across), np.fmax(np.roll(back, 2), np.roll(back, -1)))
    return np.minimum(back, np.roll(back, 1)) > SPIKE**2 * beside


def less_drift(moves: Array, tracks: Tracks, track: Array) -> tuple[Array, Array]:
    """The moves about their movie's commonest, and that. It is the step of resting cells, which a mean would move."""
    movie, movies = tracks.movie_index[track], tracks.movie_index.max() + 1
    cells = np.bincount(movie[run_starts(track)[:-1]], minlength=movies)
    drift, weight = np.zeros((movies, moves.shape[1])), np.ones(len(moves))
    for _ in range(4):
        total = np.bincount(movie, weight, movies)
        drift = (
            sum_by(movie, moves * weight[:, None], movies) / np.where(cells >= FEWEST_TRACKS, total, np.inf)[:, None]
        )
        squares = dot(*[moves - drift[movie]] * 2)
        weight = 1 / (squares + np.quantile(squares, 0.25) + 1e-300)
    return moves - drift[movie], drift


def _comparable(moves: Array, joined: Array, recording: Recording) -> Array:
    """With z in the size of x and y; or without it, if it is noisier or moves in another way."""
    if moves.shape[1] == recording.coordinates:
        return moves
    square, lagged = np.mean(moves**2, axis=0), np.sum((moves[1:] * moves[:-1])[joined], axis=0) / max(joined.sum(), 1)
    plane = square[:2].mean()
    if not square[2] * plane or abs(lagged[2] / square[2] - lagged[:2].mean() / plane) > ALIKE:
        return moves[:, :2]
    return moves * [1, 1, np.sqrt(plane / square[2])]
