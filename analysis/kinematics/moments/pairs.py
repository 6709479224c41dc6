"""Second-order quantities in the form and under the names that the paper gives them (Low, section 3)."""

from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache

import numpy as np

from ... import Array
from .estimators import Estimator, Term, terms_of
from .quantities import Kind, Quantity, Symbols, label, quantities_of_order
from .series import At, Sectors, SymbolSeries, series_of

# Covariance and angular momentum of positions; a position with a velocity; the first two for increments; diffusivity.
XX, LXX, XW = Kind(2, 0, "M"), Kind(2, 0, "L"), Kind(1, 1, "M")
UU, LUU, KICKS = Kind(0, 2, "M"), Kind(0, 2, "L"), Kind(0, 2, "D")
SYMMETRIC_KINDS = (XX, UU, KICKS)  # in the order of `second_moments`
# A short track's estimate of a diffusivity can be near or below zero, and is then no scale to divide by.
LEAST_DIFFUSIVITY = 0.05  # as a share of the mean squared increment


@lru_cache(maxsize=16)
def pair_estimator(symbols: Symbols) -> Estimator:
    """Real parts, then imaginary ones. ⟨x ẋ⟩ is made antisymmetric, which takes out what the ends of a track add."""
    pairs = []
    for q in quantities_of_order(symbols, 2):
        kind = LXX if q.kind == XW and symbols[q.slots[1]].is_position else q.kind
        a, b = (label(symbols, 2 * number, slot >= kind.positions) for slot, number in enumerate(q.slots))
        name = f"<{a} {b}>" if kind.form == "M" else f"{kind.form}({a},{b})"
        pairs.append(replace(q, kind=kind, name="Im " * q.imaginary + name))
    pairs.sort(key=lambda q: (q.imaginary, q.kind.increments, q.slots, "MLD".index(q.kind.form)))
    return Estimator(symbols, pairs, _pair_terms)


def _pair_terms(kind: Kind) -> list[Term]:
    """At higher orders, the paper doubles a diffusivity."""
    if kind == LXX:
        return [(1.0, (At.X_MID, At.U)), (-1.0, (At.U, At.X_MID))]
    return [(share / 2 if kind == KICKS else share, at) for share, at in terms_of(kind)]


def second_moments(symbols: Symbols, values: Array) -> Array:
    """Real parts of the covariances of positions, those of increments, and the diffusivities.

    `values` (..., quantities) are those of `pair_estimator`. The result is (..., 3, symbols, symbols).
    """
    matrices = np.zeros((*values.shape[:-1], 3, len(symbols), len(symbols)))
    for number, q in enumerate(pair_estimator(symbols).quantities):
        if q.kind in SYMMETRIC_KINDS and not q.handed:
            matrix, (i, j) = SYMMETRIC_KINDS.index(q.kind), q.slots
            matrices[..., matrix, i, j] = matrices[..., matrix, j, i] = values[..., number]
    _, squares, diffusivities = np.einsum("...mii->m...i", matrices)
    np.maximum(diffusivities, LEAST_DIFFUSIVITY * squares, out=diffusivities)
    return matrices


def cell_moments(series: SymbolSeries) -> Array:
    """Each cell's `second_moments`."""
    return second_moments(series.symbols, pair_estimator(series.symbols).values(series))


def pair_references(quantities: Sequence[Quantity], moments: Sequence[Array] | Array, long_time: Array) -> Array:
    """(quantities, quantities): (B_ik B_jl ± B_il B_jk)/2, of the matrix B that sets the noise of each kind.

    B is one of the three `moments`, or the long-time diffusivity. A quantity is judged against the diagonal's root.
    """
    noises = dict(zip(SYMMETRIC_KINDS, moments, strict=True)) | {LUU: moments[2], LXX: long_time, XW: long_time}
    references = np.zeros((len(quantities),) * 2)
    for kind, handed in {(q.kind, q.handed) for q in quantities}:
        rows = [row for row, q in enumerate(quantities) if (q.kind, q.handed) == (kind, handed)]
        (i, j), B = np.transpose([quantities[row].slots for row in rows]), noises[kind]
        sign, factor = 1 if (kind in SYMMETRIC_KINDS) != handed else -1, 2 if kind.form == "L" else 0.5
        references[np.ix_(rows, rows)] = factor * (B[i][:, i] * B[j][:, j] + sign * B[i][:, j] * B[j][:, i])
    return references


def normalised_values(estimator: Estimator, *copies: Sectors) -> Array:
    """Each cell's values over its own scales."""
    series = series_of(*copies)
    return estimator.values(series) / estimator.scales(cell_moments(series))
