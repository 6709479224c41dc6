"""Each track's likelihood on a grid of speeds and persistence times, with its own noise integrated out.

The Kalman filter runs once per time and ratio of motion to noise. Their common scale then follows in closed form.
"""

from dataclasses import dataclass, replace
from functools import cache, cached_property

import numpy as np
import pandas as pd
import scipy

from ... import Array
from ...numerics import centred_by, map_threads, ratio, run_starts, sum_by
from ..spread import JITTER_GROWTH, Spread
from ..walk import BEGIN, END, NO_GROUP, REEL, SERIES, Moves, Recording, log_likelihood, spread_of
from .drift import steady_drift

STEP, TIME_STEP = 0.15, 0.7  # of ln speed and ln noise, and of ln τ
RATIOS = np.arange(-27, 31)  # of a move's motion to the noise, in steps
FILTERED = 3  # the filter runs at one of so many ratios, and a spline gives the others
SHORTEST_TIME, LONGEST_TIME = 0.1, 55.0  # strides; longer tracks extend the grid
BELOW_SLOWEST = 3.5  # how far the grid reaches below the slowest track's moves, which may be all noise
NOISE_SPREAD, NOISE_TAILS = 0.3, 4  # Student's scale and freedom, for ln noise between tracks and between movies
MOST_TERMS = 200  # longer tracks count as this many moves times coordinates, or they would fall between the nodes
FEWEST_MOVES = 4  # strides, for a track to count in the fit
TRACKS_AT_ONCE = 512


@dataclass(frozen=True, eq=False)
class Profiles:
    """Of some tracks, as (tracks, ratios, times): the log-likelihood at the best move variance, and that variance."""

    best: Array
    variance: Array
    terms: Array  # (tracks,): moves times coordinates, as they count


@dataclass(frozen=True, eq=False)
class SectorGrid:
    """The moves of one sector. A `reach` is the ln of the true r.m.s. move over a stride, along one coordinate."""

    recording: Recording
    times: Array  # ln τ, in frames
    seed: int

    @cached_property
    def drift(self) -> Array:
        return steady_drift(self.recording)

    @cached_property
    def moves(self) -> Moves:
        """Less the `drift`, and dithered: a cell that stays on its pixel would have no noise at all."""
        moves = Moves.of(self.recording)
        pieces = moves.pieces[np.argsort(moves.pieces[:, BEGIN])]
        movie = np.repeat(moves.movie, moves.counts)
        values = moves.values.copy()
        own = values[:, : moves.coordinates]
        own += (moves.mean_velocity - self.drift)[movie] * moves.gaps[moves.gap_code, None]
        dither = max(np.sqrt(moves.lens.rounding_variance), 1e-4 * np.sqrt(np.sum(own**2) / max(own.size, 1)))
        own += np.diff(np.random.default_rng(self.seed).normal(0, dither, (len(own) + 1, own.shape[1])), axis=0)
        pieces[:, REEL] = -1
        return replace(moves, values=values, pieces=pieces)

    @cached_property
    def counted(self) -> Array:
        """A mask of the tracks that are long enough."""
        return self.moves.counts >= FEWEST_MOVES * self.moves.lens.stride

    @cached_property
    def sizes(self) -> Array:
        """The ln of each track's r.m.s. move along one coordinate, with noise."""
        moves = self.moves
        owner = np.repeat(np.arange(len(moves.counts)), moves.counts)
        squares = np.bincount(owner, np.vecdot(moves.values, moves.values), len(moves.counts))
        return np.log(ratio(squares, moves.counts * moves.coordinates)) / 2

    @cached_property
    def position(self) -> Array:
        """The recording's, less the `drift`."""
        recording = self.recording
        return recording.position - self.drift[self.moves.movie[recording.cell]] * recording.frame[:, None]

    @cached_property
    def spread(self) -> Spread:
        return spread_of(self.recording, self.moves, self.position, np.exp(np.nan_to_num(self.sizes)))

    @cached_property
    def ranges(self) -> Array:
        """For each track, the r.m.s. distance between any two of its points, along one coordinate."""
        recording, cell, cells = self.recording, self.recording.cell, len(self.counted)
        scatter = np.bincount(cell, np.sum(centred_by(pd.factorize(cell)[0], self.position) ** 2, axis=1), cells)
        return np.sqrt(2 * scatter / ((np.bincount(cell, minlength=cells) - 1).clip(1) * recording.coordinates))

    @cached_property
    def bounded(self) -> Array:
        """For each track, whether its MSD grows as less than the root of the lag, and less than fivefold."""
        points = np.bincount(self.recording.cell, minlength=len(self.counted))
        mean_lag = (points / self.recording.lens.stride + 1) / 3
        return self.ranges**2 < np.minimum(np.sqrt(mean_lag), JITTER_GROWTH) * np.exp(2 * self.sizes)

    @cached_property
    def reaches(self) -> Array:
        low, high = np.quantile(self.sizes[self.counted], [0.01, 0.999])
        return STEP * np.arange((low - BELOW_SLOWEST) // STEP, high // STEP + 6)

    @cached_property
    def whole(self) -> Profiles:
        return self._profiles(self.moves.pieces)

    def halves(self, tracks: Array) -> list[Profiles]:
        """Of the earlier and the later moves of these tracks."""
        pieces = self.moves.pieces[np.isin(self.moves.cell, tracks)]
        # Very few tracks come in stretches.
        starts = run_starts(pieces[:, SERIES])
        first, second = pieces[starts[:-1]], pieces[starts[1:] - 1]
        first[:, END] = second[:, BEGIN] = (first[:, BEGIN] + second[:, END]) // 2
        return [self._profiles(half, tracks) for half in (first, second)]

    @cached_property
    def noise(self) -> Array:
        """The ln of each movie's typical noise. Few tracks, or fast ones, borrow that of all movies."""
        from .kernel import noise_weights

        nodes, shares = self.reaches, 1 / (2 + np.exp(2 * STEP * RATIOS))
        own = noise_weights(self.whole.best, self.whole.variance, shares, nodes)[self.counted]
        prior = _noise_prior(nodes[:, None] - nodes)
        movie = self.moves.movie
        evidence = sum_by(movie[self.counted], np.log(own @ prior), movie.max() + 1)
        return nodes[(evidence + np.log(prior[evidence.sum(axis=0).argmax()])).argmax(axis=1)]

    @property
    def white_noise(self) -> Array:
        """For each track, the SD of its movie's noise before smoothing, rounding and our dither."""
        lens = self.moves.lens
        variance = (np.exp(2 * self.noise) - 2 * lens.rounding_variance).clip(0) / lens.overlap.max()
        return np.sqrt(variance)[self.moves.movie]

    def likelihood(self, profiles: Profiles, reaches: Array, tracks: Array | slice = slice(None)) -> Array:
        """(tracks, reaches, times), each track's up to a factor. `reaches` are multiples of `STEP`."""
        from .kernel import summed_over_noise

        typical = self.noise[self.moves.movie[tracks]]
        noises = self.reaches[(self.reaches > typical.min() - 1.3) & (self.reaches < typical.max() + 2.5)]
        at = np.rint((reaches - noises[:, None]) / STEP - RATIOS[0]).clip(0, len(RATIOS) - 1).astype(int)
        variance = (np.exp(2 * reaches) + 2 * np.exp(2 * noises[:, None])).astype("f4")
        prior = np.log(_noise_prior(noises - typical[:, None])).astype("f4")

        def integrated(own: slice) -> Array:
            half, best = profiles.terms[own] / 2, profiles.variance[own]
            level = profiles.best[own] / half[:, None, None] + 1 + np.log(best)
            return summed_over_noise(level, best, half, prior[own], at, variance, np.log(variance))

        return np.concatenate(list(map_threads(integrated, _batches(len(typical)))))

    def _profiles(self, pieces: Array, tracks: Array | None = None) -> Profiles:
        """A track without moves has a flat likelihood."""
        moves = replace(self.moves, pieces=pieces[pieces[:, END] > pieces[:, BEGIN]])
        tracks = np.arange(len(moves.counts)) if tracks is None else tracks
        ends = [np.searchsorted(moves.cell, tracks, side) for side in ("left", "right")]
        jobs = np.column_stack([*ends, np.full(len(tracks), NO_GROUP)])
        # After smoothing, the likelihood ends abruptly at some ratio.
        every = 1 if moves.lens.smooths else FILTERED
        shapes = np.zeros((len(RATIOS[::every]), len(self.times), 4))
        shapes[..., 0], shapes[..., 1] = self.times, -np.inf
        shapes[..., 3] = np.arctan(np.sqrt(2) * np.exp(-STEP * RATIOS[::every]))[:, None]
        terms = np.bincount(moves.cell, moves.sizes, len(moves.counts))[tracks] * moves.coordinates
        # Interleaved series repeat each other.
        counting = np.clip(terms / moves.lens.stride, 1e-6, MOST_TERMS)
        best, variance = np.empty((2, len(tracks), len(RATIOS), len(self.times)), "f4")
        for own in _batches(len(tracks)):
            value, scale = log_likelihood(moves, jobs[own], shapes.reshape(1, -1, 4))
            value, scale = (part.reshape(-1, *shapes.shape[:2]) for part in (value, scale))
            value = np.where(np.isfinite(value), value, -1e12)
            value -= value.max(axis=(1, 2), keepdims=True)
            best[own] = _spline(every) @ (value * (counting[own] / terms[own].clip(1))[:, None, None])
            variance[own] = _spline(every) @ np.log(np.where(scale > 0, scale, np.exp(2 * self.reaches[-1])))
        np.exp(variance, out=variance)
        return Profiles(best, variance, counting.astype("f4"))


def time_nodes(recording: Recording) -> Array:
    stride = recording.lens.stride
    longest = max(LONGEST_TIME * stride, recording.span)
    return np.arange(np.log(SHORTEST_TIME * stride), np.log(longest) + TIME_STEP / 2, TIME_STEP)


@cache
def _spline(every: int) -> Array:
    """(ratios, those filtered): the weights that interpolate."""
    return scipy.interpolate.CubicSpline(RATIOS[::every], np.eye(len(RATIOS[::every])))(RATIOS)


def _noise_prior(deviation: Array) -> Array:
    """Its heavy tails take up stray points, which would otherwise make a kind of their own."""
    return (1 + (deviation / NOISE_SPREAD) ** 2 / NOISE_TAILS) ** (-(NOISE_TAILS + 1) / 2)


def _batches(count: int) -> list[slice]:
    return [slice(at, at + TRACKS_AT_ONCE) for at in range(0, count, TRACKS_AT_ONCE)]
