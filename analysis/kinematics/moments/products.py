"""Each cell's sums of very many products of a few signals, any of which may have missing values."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ... import Array

BLOCK = 2048  # rows
KEPT_BLOCKS = 32  # longer signals are worked out afresh for each use, to bound the memory
LEAST_TERMS = 5  # an average of fewer is far from normal, or fixed by the removal of the cell's mean


class _RowBlock(NamedTuple):
    rows: slice
    cells: slice
    starts: Array
    real: Array  # (signals, rows), zero where missing
    imag: Array
    patterns: Array  # the distinct rows of "is known", as numbers
    pattern: Array  # which of them each signal has


@dataclass(frozen=True, eq=False)
class Signals:
    """Complex series on the rows of some cells. `between(low, high)` gives them as (signals, rows), with NaN.

    Methods take `monomials` (count, order), best sorted, and give (cells, count). An entry of a monomial is twice a
    signal's number, plus one to conjugate it. A monomial counts on the rows that have all of its factors.
    """

    between: Callable[[int, int], Array]
    starts: Array

    def means(self, monomials: Array) -> Array:
        """NaN where there are too few terms."""
        sums, counts = self._sums(monomials, np.ones(self.starts[-1]))
        sums *= _reciprocal(counts)
        return sums

    def trends(self, monomials: Array, time: Array) -> Array:
        """The change over a track: the least-squares slope times the time that the terms span."""
        (sums, counts), (moments, times) = (self._sums(monomials, time**power) for power in (0.0, 1.0))
        share = _reciprocal(counts)
        variance = self._sums(monomials, time**2.0, only_weights=True)[1] * share - (times * share) ** 2
        return (moments - sums * (times * share)) * (share * np.sqrt(12 * variance + 1) / variance)

    def _sums(self, monomials: Array, weight: Array, only_weights: bool = False) -> tuple[Array, Array]:
        """The sums of `weight` times each monomial, and of `weight` alone."""
        from .products_kernel import add_products

        shape = (len(self.starts) - 1, len(monomials))
        sums, totals = np.zeros(shape, complex), np.zeros(shape)
        distinct: dict[bytes, tuple[Array, Array]] = {}
        for block in self._kept or self._blocks():
            weights = weight[block.rows]
            if not only_weights:
                add_products(block.real, block.imag, weights, monomials, block.starts, sums[block.cells])
            # Signals go missing in only a few patterns, so few of the totals differ.
            if (key := block.pattern.tobytes()) not in distinct:
                like = block.pattern[monomials // 2]
                codes = like @ len(block.patterns) ** np.arange(like.shape[1])
                _, example, which = np.unique(codes, return_index=True, return_inverse=True)
                distinct[key] = 2 * like[example], which
            combinations, which = distinct[key]
            own = np.zeros((len(block.starts) - 1, len(combinations)), complex)
            add_products(block.patterns, 0 * block.patterns, weights, combinations, block.starts, own)
            totals[block.cells] += own.real.take(which, axis=1)
        return sums, totals

    @cached_property
    def _kept(self) -> list[_RowBlock]:
        return list(self._blocks()) if self.starts[-1] <= BLOCK * KEPT_BLOCKS else []

    def _blocks(self) -> Iterable[_RowBlock]:
        starts = self.starts
        for low in range(0, starts[-1], BLOCK):
            high = min(low + BLOCK, starts[-1])
            first, last = np.searchsorted(starts, low, "right") - 1, np.searchsorted(starts, high)
            values = self.between(low, high)
            missing = np.isnan(values)
            real, imag = np.array([values.real, values.imag], order="C")
            real[missing] = imag[missing] = 0
            seen: dict[bytes, int] = {}
            pattern = np.array([seen.setdefault(row.tobytes(), len(seen)) for row in missing])
            patterns = np.ascontiguousarray(~missing[np.unique(pattern, return_index=True)[1]], float)
            bounds = starts[first : last + 1].clip(low, high) - low
            yield _RowBlock(slice(low, high), slice(first, last), bounds, real, imag, patterns, pattern)


def _reciprocal(counts: Array) -> Array:
    return 1 / np.where(counts >= LEAST_TERMS, counts, np.nan)
