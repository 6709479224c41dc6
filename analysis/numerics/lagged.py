"""Sums over all pairs of points a given number of frames apart, per cell, by FFT. Gaps are skipped, not filled.

A long track is cut into blocks at least as long as the longest lag, so a pair spans at most two of them. Only
blocks that hold a point exist: the cost follows the number of points, however long a track or a gap is.
"""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from itertools import product
from typing import NamedTuple

import numpy as np

from .groups import dot, ratio, sum_by
from .ragged import about_cell_means

# Frames transformed at once: few enough to stay in the processor's cache, and too few for threads to pay.
BATCH_FRAMES = 2**15
# A track that spans no more than this many longest lags is one block.
UNCUT = 6
# A lag is reported while this many tracks reach it, or half of them if that is fewer.
LEAST_TRACKS = 5


class LaggedSums(NamedTuple):
    """Sums over the pairs of some cells, by lag from 0. Longer lags than these arrays hold have no pairs."""

    cells: np.ndarray
    sums: np.ndarray  # (cells, lags, ...)
    pairs: np.ndarray  # the number of terms in each sum

    @property
    def means(self) -> np.ndarray:
        return self.sums * ratio(np.ones(1), self.pairs)

    def traced(self) -> "LaggedSums":
        """From `lagged_products` of columns that are missing together: the real part of their scalar product."""
        return LaggedSums(self.cells, np.trace(self.sums, axis1=2, axis2=3).real, self.pairs[..., 0, 0])

    def grouped(self, group: np.ndarray) -> "LaggedSums":
        """Pooled over the pairs of all cells with the same number in `group`."""
        return LaggedSums(np.arange(group.max() + 1), sum_by(group, self.sums), sum_by(group, self.pairs))


class Spectrum(NamedTuple):
    """One series, ready to be the later or the earlier factor of a product."""

    later: np.ndarray
    earlier: np.ndarray  # conjugated


@dataclass(frozen=True, kw_only=True, eq=False)
class Batch:
    """Some cells, laid out in zero-padded blocks of `size` frames."""

    cells: np.ndarray
    rows: np.ndarray | slice
    firsts: np.ndarray  # where each cell begins among `rows`
    frame: np.ndarray  # of each row
    size: int
    lags: int  # sums cover lags 0 to `lags` - 1; longer ones have no pairs in these cells
    slots: np.ndarray  # each row's place among the blocks
    first_blocks: np.ndarray  # per cell
    continued: np.ndarray  # per block: whether the next one follows it in time

    def take(self, values: np.ndarray) -> np.ndarray:
        """Its rows of `values`, which may be a view."""
        return values[self.rows] if isinstance(self.rows, slice) else values.take(self.rows, axis=0)

    def spectrum(self, values: np.ndarray) -> Spectrum:
        """`values` holds a finite number for each of `rows`."""
        blocks = np.zeros((len(self.continued), self.size), np.result_type(values, float))
        blocks.ravel()[self.slots] = values
        own = np.fft.fft(blocks, out=blocks) if np.iscomplexobj(blocks) else np.fft.rfft(blocks)
        earlier = own.conj()
        if self.continued.any():
            # Putting the next block into the padding is a shift by half a period, which flips every odd frequency.
            own[:-1] += own[1:] * (self.continued[:-1, None] * (1 - 2 * (np.arange(own.shape[1]) % 2)))
        return Spectrum(own, earlier)

    def sums(self, spectra: np.ndarray) -> np.ndarray:
        """Σ_t a(t + lag) b(t)* as (cells, lags), from `a.later * b.earlier` or a sum of such products."""
        per_cell = np.add.reduceat(spectra, self.first_blocks) if len(spectra) > len(self.cells) else spectra
        inverse = np.fft.ifft if spectra.shape[1] == self.size else np.fft.irfft
        return inverse(per_cell)[:, : self.lags]

    def pairs(self, masks: Mapping[int, np.ndarray]) -> dict[tuple[int, int], np.ndarray]:
        """For each later and each earlier mask over `rows`, the number of pairs that both hold, (cells, lags)."""
        counts = {i: np.add.reduceat(mask, self.firsts, dtype=np.int64) for i, mask in masks.items()}
        if all(self._is_unbroken(masks[i], counts[i]) for i in masks):
            lags = np.arange(self.lags, dtype=float)
            later = {i: np.maximum(counts[i].astype(float)[:, None] - lags, 0) for i in masks}
            return {
                (i, j): later[i] if i == j else np.minimum(later[i], later[j][:, :1]) for i, j in product(masks, masks)
            }
        spectra = {i: self.spectrum(mask) for i, mask in masks.items()}
        return {(i, j): np.rint(self.sums(spectra[i].later * spectra[j].earlier)) for i, j in product(masks, masks)}

    def _is_unbroken(self, mask: np.ndarray, counts: np.ndarray) -> bool:
        """Whether each cell's `counts` rows in `mask` are its first frames, with no gap."""
        firsts, counts = self.firsts[counts > 0], counts[counts > 0]
        if (self.frame[firsts + counts - 1] - self.frame[firsts] >= counts).any():
            return False
        returns = mask[1:] > mask[:-1]
        returns[self.firsts[1:] - 1] = False
        return not returns.any()


def gathered(batches: Iterable[LaggedSums], cells: int, max_lag: int) -> LaggedSums:
    """All cells in their order, with lags 0 to `max_lag`."""
    sums, pairs = np.zeros((2, cells, max_lag + 1))
    for batch in batches:
        own = batch.cells, slice(batch.pairs.shape[1])
        sums[own], pairs[own] = np.where(batch.pairs > 0, batch.sums, 0), batch.pairs
    return LaggedSums(np.arange(cells), sums, pairs)


def longest_lag(frame: np.ndarray, starts: np.ndarray, max_lag: int) -> int:
    """`max_lag`, or the longest that any track has."""
    return min(max_lag, int((frame[starts[1:] - 1] - frame[starts[:-1]]).max()))


def well_sampled(tracks_per_lag: np.ndarray) -> np.ndarray:
    """Which lags (the first axis) enough tracks reach."""
    return tracks_per_lag >= np.clip(tracks_per_lag.max(axis=0) / 2, 1, LEAST_TRACKS)


def squared_displacements(
    position: np.ndarray, frame: np.ndarray, starts: np.ndarray, max_lag: int
) -> Iterator[LaggedSums]:
    """Σ_t |r(t + lag) − r(t)|² of each cell, a batch of cells at a time."""
    # It is summed as |a|² + |b|² − 2 a·b, which loses digits far from the origin.
    position = about_cell_means(position, starts)
    for batch in _batches(frame, starts, max_lag):
        points, everywhere = batch.take(position), np.ones(len(batch.frame), bool)
        present, square = batch.spectrum(everywhere), batch.spectrum(dot(points, points) / 2)
        spectra = square.later * present.earlier
        spectra += present.later * square.earlier
        for coordinate in map(batch.spectrum, points.T):
            spectra -= coordinate.later * coordinate.earlier
        yield LaggedSums(batch.cells, np.maximum(2 * batch.sums(spectra), 0), batch.pairs({0: everywhere})[0, 0])


def lagged_products(
    values: np.ndarray, frame: np.ndarray, starts: np.ndarray, max_lag: int, about: np.ndarray | None = None
) -> Iterator[LaggedSums]:
    """Σ_t a(t + lag) b(t)* as (cells, lags, a, b), for all columns of `values`, skipping each one's NaN.

    `about` (cells, columns) is first subtracted from each cell's values.
    """
    columns = range(values.shape[1])
    for batch in _batches(frame, starts, max_lag):
        if about is None:
            series = batch.take(values).copy().T
        else:
            lengths = np.diff(batch.firsts, append=len(batch.frame))
            series = np.repeat(-about[batch.cells].astype(values.dtype), lengths, axis=0).T
            series += batch.take(values).T
        series[missing := np.isnan(series)] = 0
        seen = ~missing
        spectra = [batch.spectrum(column) for column in series]
        # Most columns are missing on the same rows, and share their counts.
        twin = [next(i for i in columns if i == j or np.array_equal(seen[i], seen[j])) for j in columns]
        counts = batch.pairs({i: seen[i] for i in set(twin)})
        shape = (len(batch.cells), batch.lags, len(columns), len(columns))
        sums, pairs = np.empty(shape, values.dtype), np.empty(shape)
        for i, j in product(columns, columns):
            sums[..., i, j] = batch.sums(spectra[i].later * spectra[j].earlier)
            pairs[..., i, j] = counts[twin[i], twin[j]]
        yield LaggedSums(batch.cells, sums, pairs)


def _batches(frame: np.ndarray, starts: np.ndarray, max_lag: int) -> Iterator[Batch]:
    """Every cell once, grouped so that short tracks get short blocks."""
    lengths, spans = np.diff(starts), frame[starts[1:] - 1] - frame[starts[:-1]] + 1
    cut = spans > UNCUT * max_lag
    uncut_sizes = _smooth_size(np.where(cut, 0, spans + np.minimum(spans, max_lag)))
    for uncut_size in np.unique(np.where(cut, 0, uncut_sizes)).tolist():
        group = np.flatnonzero(~cut & (uncut_sizes == uncut_size) if uncut_size else cut)
        size = uncut_size or 2 * int(_smooth_size(np.array(max_lag)))
        width = uncut_size or size // 2
        lags = min(max_lag + 1, int(spans[group].max()))
        number = (np.minimum(lengths[group], spans[group] // width + 1) * size).cumsum() // BATCH_FRAMES
        for cells in np.split(group, np.flatnonzero(np.diff(number)) + 1):
            yield _batch(frame, starts, cells, width, size, lags)


def _smooth_size(least: np.ndarray) -> np.ndarray:
    """Round up to an even number that is 4 to 7 times a power of two, for which FFTs are quick."""
    least = np.maximum(least, 8)
    unit = 2 ** (np.frexp(least)[1].astype(int) - 3)
    return -(-least // unit) * unit


def _batch(frame: np.ndarray, starts: np.ndarray, cells: np.ndarray, width: int, size: int, lags: int) -> Batch:
    lengths = starts[cells + 1] - starts[cells]
    firsts = lengths.cumsum() - lengths
    rows: np.ndarray | slice = slice(starts[cells[0]], starts[cells[-1] + 1])
    if cells[-1] - cells[0] >= len(cells):
        rows = np.arange(lengths.sum()) + np.repeat(starts[cells] - firsts, lengths)
    frame, born = frame[rows], frame[starts[cells]]
    if width == size:
        first_blocks, continued = np.arange(len(cells)), np.zeros(len(cells), bool)
        slots = frame + np.repeat(first_blocks * size - born, lengths)
    else:
        age = frame - np.repeat(born, lengths)
        block = age // width
        advance = np.diff(block, prepend=0)
        advance[firsts] = -1
        number = (advance != 0).cumsum() - 1
        first_blocks, continued = number[firsts], np.append(advance[advance != 0][1:] == 1, False)
        slots = age - block * width + number * size
    return Batch(
        cells=cells,
        rows=rows,
        firsts=firsts,
        frame=frame,
        size=size,
        lags=lags,
        slots=slots,
        first_blocks=first_blocks,
        continued=continued,
    )
