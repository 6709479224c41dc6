"""How each quantity is estimated in one cell, what it is divided by, and the size against which it is judged."""

from collections.abc import Callable, Iterator, Sequence
from functools import cached_property, lru_cache, reduce
from itertools import combinations, permutations
from math import factorial

import numpy as np

from ... import Array
from ...numerics import cell_means
from ..sector import VXY
from .quantities import Factors, Kind, Quantity, Symbols, quantities_of_order, turn
from .series import STENCILS, At, SymbolSeries, stencil_parts

# A coefficient, and where each factor is taken.
Term = tuple[float, tuple[int, ...]]

# Twice Brückner et al.'s (2020) diffusivity, in which measurement noise cancels, as a sum of two squares.
QUADRATIC_VARIATION = ((15 / 22, At.U_SLOPE), (-3 / 22, At.U_BEND))
# The diffusivity itself, as a quadratic form of three successive increments.
DIFFUSION_FORM = sum(
    share / 2 * np.outer(*[STENCILS[at](np.zeros(3), *np.eye(3))] * 2) for share, at in QUADRATIC_VARIATION
)
POSITIONS, INCREMENTS, DIFFUSIVITIES = range(3)


def terms_of(kind: Kind) -> list[Term]:
    p, k = kind.positions, kind.increments
    if kind.form == "L":
        orders = ((1.0, At.U_EARLY, At.U_LATE), (-1.0, At.U_LATE, At.U_EARLY))
        return [(sign, (At.X_NEXT,) * p + (others,) * (k - 1) + (last,)) for sign, others, last in orders]
    if kind.form == "D":
        return [(share, (At.X_CENTRE,) * p + (At.U_CENTRE,) * (k - 2) + (at, at)) for share, at in QUADRATIC_VARIATION]
    return [(1.0, (At.X_MID if k else At.X,) * p + (At.U,) * k)]


class Estimator:
    """Quantities of one order as weighted sums of monomials. Methods take a series and give (cells, quantities)."""

    def __init__(
        self, symbols: Symbols, quantities: Sequence[Quantity], recipe: Callable[[Kind], list[Term]] = terms_of
    ) -> None:
        self.symbols, self.quantities, self._recipe = symbols, quantities, recipe
        self.factors = np.array([q.factors for q in quantities])
        kinds = [q.kind for q in quantities]
        self._rows = {kind: np.flatnonzero([own == kind for own in kinds]) for kind in dict.fromkeys(kinds)}
        most, order = max(len(recipe(kind)) for kind in self._rows), self.factors.shape[1]
        self._coefficients = np.zeros((most, len(quantities)))
        places = np.zeros((most, len(quantities), order), int)
        for kind, rows in self._rows.items():
            terms = recipe(kind)
            for number, (coefficient, at) in enumerate(terms + [(0.0, terms[0][1])] * (most - len(terms))):
                self._coefficients[number, rows], places[number, rows] = coefficient, at
        entries = np.sort(2 * len(symbols) * places + self.factors).reshape(-1, order)
        self.monomials, which = np.unique(entries, axis=0, return_inverse=True)
        self._parts = 2 * which.reshape(most, -1) + [q.imaginary for q in quantities]

    def combined(self, monomials: Array) -> Array:
        """The quantities, from the complex values (cells, monomials) of `self.monomials`."""
        parts = monomials.view(float)
        values = self._coefficients[0] * parts.take(self._parts[0], axis=1)
        for coefficients, own in zip(self._coefficients[1:], self._parts[1:], strict=True):
            values += coefficients * parts.take(own, axis=1)
        return values

    def values(self, series: SymbolSeries) -> Array:
        """Time averages. At fourth order, less the three pairings that a Gaussian process would leave."""
        means = series.signals.means(self.monomials)
        if self.factors.shape[1] == 4:
            pairs, pairings = self._pairings
            moments = np.pad(series.signals.means(pairs), ((0, 0), (0, 1)))
            for first, second in pairings:
                means -= moments.take(first, axis=1) * moments.take(second, axis=1)
        return self.combined(means)

    def terms(self, series: SymbolSeries) -> Iterator[tuple[int, Array]]:
        """Each quantity's number and its term on every row, for orders at which quantities are few."""
        parts = stencil_parts(series.x, series.u, 0, series.starts[-1])
        for kind, rows in self._rows.items():
            recipe, products = self._recipe(kind), dict[Factors, Array]()
            placed = {at: STENCILS[at](*parts) for at in {at for _, places in recipe for at in places}}
            for row in rows.tolist():
                q = self.quantities[row]
                if q.factors not in products:  # real and imaginary parts come from one product
                    products[q.factors] = reduce(np.add, (_product(placed, q.factors, *term) for term in recipe))
                yield row, products[q.factors].imag if q.imaginary else products[q.factors].real

    def cell_means(self, series: SymbolSeries) -> Array:
        """Time averages of `terms`, however few a cell has."""
        means = {row: cell_means(term, series.starts) for row, term in self.terms(series)}
        return np.column_stack([means[row] for row in sorted(means)])

    def trends(self, series: SymbolSeries, time: Array) -> Array:
        return self.combined(series.signals.trends(self.monomials, time))

    def scales(self, matrices: Array) -> Array:
        """One root variance per factor, from each cell's `second_moments`. NaN for a variable that never changes."""
        variances = np.einsum("...mii->...mi", matrices).reshape(*matrices.shape[:-3], -1)
        roots = np.sqrt(np.where(variances > 0, variances, np.nan))
        distinct, which = self._scale_slots
        return roots[..., distinct].prod(axis=-1).take(which, axis=-1)

    def references(self, matrices: Array) -> Array:
        """The size r of each quantity, from the mean `second_moments`: order! r² is its Gaussian variance.

        For one variable's third or fourth moment, value / r is its skewness or excess kurtosis.
        """
        x, u, d = matrices
        squares = np.empty(len(self.quantities))
        handed = np.array([q.handed for q in self.quantities])
        for kind, rows in self._rows.items():
            positions, own = np.hsplit(self.factors[rows] // 2, [kind.positions])
            if kind.form == "M":
                part = _permanent([u] * kind.increments, own)
            elif kind.form == "D":
                part = 4 * _permanent([u] * (kind.increments - 2), own[:, :-2]) * _permanent([d, d], own[:, -2:])
            elif kind.increments == 2:
                j, k = own.T
                part = 4 * (d[j, j] * d[k, k] + np.where(handed[rows] & (j == k), 1, -1) * d[j, k] ** 2)
            else:
                others = range(kind.increments - 1)
                kicked = sum(_permanent([d if a == b else u for a in others], own[:, :-1]) for b in others)
                part = 12 * kicked * d[own[:, -1], own[:, -1]]
            squares[rows] = part * _permanent([x] * kind.positions, positions)
        return np.sqrt(np.where(squares > 0, squares, np.nan) / factorial(self.factors.shape[1]))

    @cached_property
    def _scale_slots(self) -> tuple[Array, Array]:
        slots = self.factors // 2
        for kind, rows in self._rows.items():
            kicks = 2 * (kind.form == "D")
            counts = kind.positions, kind.increments - kicks, kicks
            slots[rows] += len(self.symbols) * np.repeat([POSITIONS, INCREMENTS, DIFFUSIVITIES], counts)
        return np.unique(np.sort(slots), axis=0, return_inverse=True)

    @cached_property
    def _pairings(self) -> tuple[Array, Array]:
        """The pairs to average, and which two of them make each pairing, as (3, 2, monomials).

        Symmetry about a cell's axis makes a pair with a net m zero, which the number past the last pair stands for.
        Nothing makes the lab's axes alike, so with tracks alone every pair counts.
        """
        pairs = self.monomials[:, list(combinations(range(4), 2))].swapaxes(0, 1)
        turns = np.array([turn(self.symbols, factor) for factor in range(2 * len(self.symbols))])
        kept = (turns[pairs % len(turns)].sum(axis=-1) == 0) | any(s.variable == VXY for s in self.symbols)
        distinct, which = np.unique(pairs[kept], axis=0, return_inverse=True)
        numbers = np.full(kept.shape, len(distinct))
        numbers[kept] = which
        return distinct, np.stack([numbers[:3], numbers[:2:-1]], axis=1)


@lru_cache(maxsize=8)
def estimator_of(symbols: Symbols, order: int) -> Estimator:
    return Estimator(symbols, quantities_of_order(symbols, order))


def _product(placed: dict[int, Array], factors: Factors, share: float, places: tuple[int, ...]) -> Array:
    taken = (placed[at][f // 2].conj() if f % 2 else placed[at][f // 2] for f, at in zip(factors, places, strict=True))
    return share * reduce(np.multiply, taken)


def _permanent(matrices: list[Array], indices: Array) -> Array:
    """For each row of `indices`, the permanent of the block whose a-th row comes from `matrices[a]`."""
    total = np.zeros(len(indices))
    for order in permutations(range(len(matrices))):
        total += np.prod([matrices[a][indices[:, a], indices[:, b]] for a, b in enumerate(order)], axis=0)
    return total
