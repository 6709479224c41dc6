"""The terms of which a force is built: polynomials, walls that fade away from an edge, and jumps."""

from dataclasses import dataclass
from functools import cached_property
from itertools import product
from typing import NamedTuple

import numpy as np
import scipy

from ... import Array
from ...numerics import norms, unit_vectors
from .series import Series

HIGHEST_DEGREE = {1: 11, 2: 7, 3: 4}  # by the number of coordinates
EDGE, THIN = 0.001, 0.03  # the shares of points beyond it, and where they are too few to place a jump among them
# Over how many typical steps a wall fades, and the share of the points that lie within it.
WALLS = (*((depth, EDGE) for depth in (0.5, 1, 2, 4, 8)), *((0.5, share) for share in (THIN, 0.1, 0.2, 0.35, 0.5)))
PLACES, CLOSEST = 120, 0.5  # at which a line may have jumps: how many, and how many typical steps apart
ONE_SIDED = 0.9  # the length of the mean direction from a structure, from which a uniform force looks like its own


class Term(NamedTuple):
    """A force along one of the `Terms.lines`: a product of Legendre polynomials with these `powers`, a `wall`, or a
    `jump` at that one of the line's `Terms.places`.

    A wall is the depth over which it fades at the line's upper end or, if negative, at its lower end. The share
    `within` of the points lie in it, where it is a spring.
    """

    line: int
    powers: tuple[int, ...] = ()
    wall: float = 0.0
    within: float = 0.0
    jump: int = 0

    @property
    def degree(self) -> int:
        return sum(self.powers)

    @property
    def ancestors(self) -> list["Term"]:
        """Itself, and the terms that a shift of the origin would bring in."""
        return [self._replace(powers=own) for own in product(*(range(power + 1) for power in self.powers))]


@dataclass(frozen=True, eq=False)
class Terms:
    """The terms on offer for a series.

    For positions, the lines are the axes and then the radius in the plane. For a structure they are its distance and
    then the directions of a uniform force.
    """

    series: Series

    @property
    def coordinates(self) -> int:
        return self.series.coordinates.shape[1]

    @property
    def radius(self) -> int | None:
        """The number of its line."""
        return self.coordinates if self.coordinates > 1 else None

    def polynomials(self, degree: int) -> list[Term]:
        degree, count = min(degree, HIGHEST_DEGREE[self.coordinates]), self.coordinates
        powers = sorted((own for own in product(range(degree + 1), repeat=count) if sum(own) <= degree), key=sum)
        uniform = [Term(count + number, (0,)) for number in range(len(self._uniform))]
        return uniform + [Term(line, own) for own in powers for line in range(count)]

    def powers(self, degree: int) -> list[Term]:
        """Those polynomials that depend only on the coordinate along which they push. They are few, and go higher."""
        count, degrees = self.coordinates, range(min(degree, HIGHEST_DEGREE[1]) + 1)
        return [Term(line, tuple(own * (n == line) for n in range(count))) for own in degrees for line in range(count)]

    @cached_property
    def walls(self) -> list[Term]:
        return [
            Term(line, wall=side * depth, within=share)
            for line, width in enumerate((self.edges[1 - EDGE] - self.edges[EDGE]) / self.series.length)
            for side in ((1, -1) if line < self.coordinates else (1,))
            for depth, share in WALLS
            if depth < width / 4
        ]

    def is_uniform(self, term: Term) -> bool:
        """Whether it is the same everywhere. A constant pull towards a structure is not."""
        return bool(term.powers) and not term.degree and (term.line > 0 or not self.series.landscape.by_distance)

    @cached_property
    def places(self) -> list[Array]:
        """On each line, the even places of possible jumps, with its two ends. A jump takes about one space."""
        ends = zip(self.edges[THIN], self.edges[1 - THIN], strict=True)
        closest = CLOSEST * self.series.length
        return [np.linspace(low, high, int(np.clip((high - low) / closest, 2, PLACES))) for low, high in ends]

    @cached_property
    def edges(self) -> dict[float, Array]:
        """The quantiles at which walls begin, on each line that has any."""
        shares = sorted({own for _, share in WALLS for own in (share, 1 - share)})
        ordered = np.sort(self._with_radius(self.series.visited), axis=0)
        return {share: ordered[round(share * (len(ordered) - 1))] for share in shares}

    def at(self, coordinates: Array, outward: Array | None = None, further: float = 0.0) -> "Sampled":
        """At what `Landscape.locate` gives. Far beyond the cells, or yet `further`, a term keeps its last value."""
        low, high = self._range
        values = self._with_radius(np.nan_to_num(coordinates).clip(low - further, high + further))
        values = np.moveaxis(values, -1, 0).copy()
        scaled = [
            (2 * own - first - last) / (last - first) for own, first, last in zip(values, low, high, strict=False)
        ]
        if outward is not None:
            return Sampled(self, values, scaled, [outward, *self._uniform])
        directions = list(np.eye(self.coordinates))
        if self.coordinates > 1:
            directions.append(np.nan_to_num(unit_vectors(self._from_centre(coordinates))))
        return Sampled(self, values, scaled, directions)

    @cached_property
    def _range(self) -> Array:
        margin = 2 * self.series.length
        return np.array([self.series.visited.min(axis=0) - margin, self.series.visited.max(axis=0) + margin])

    @cached_property
    def _centre(self) -> Array:
        return np.quantile(self.series.visited, [EDGE, 1 - EDGE], axis=0).mean(axis=0)

    def _from_centre(self, coordinates: Array) -> Array:
        return (coordinates - self._centre) * (np.arange(self.coordinates) < 2)

    def _with_radius(self, coordinates: Array) -> Array:
        if self.coordinates == 1:
            return coordinates
        return np.concatenate([coordinates, norms(self._from_centre(coordinates))[..., None]], axis=-1)

    @cached_property
    def _uniform(self) -> Array:
        if (outward := self.series.probes[1]) is None:
            return np.empty((0, 0))
        mean = outward[:, :, self.series.counted].mean(axis=(0, 1, 2))
        return scipy.linalg.null_space(mean[None]).T if norms(mean) > ONE_SIDED else np.eye(len(mean))


class Sampled:
    """The terms at some places. Each is a size times the direction of its line."""

    def __init__(self, terms: Terms, values: Array, scaled: list[Array], directions: list[Array]) -> None:
        self.terms, self.values, self.directions = terms, values, directions
        self._legendre = [[np.ones_like(own), own] for own in scaled]

    def size(self, term: Term) -> Array:
        if term.jump:
            places = self.terms.places[term.line]
            return np.tanh((self.values[term.line] - places[term.jump]) / (places[1] - places[0]))
        if term.wall:
            edge = self.terms.edges[1 - term.within if term.wall > 0 else term.within][term.line]
            beyond = (self.values[term.line] - edge) / (term.wall * self.terms.series.length)
            inside = np.maximum(beyond, 0)
            return np.add(np.exp(beyond.clip(-30, 0, out=beyond), out=beyond), inside, out=inside)
        size = self._polynomial(0, term.powers[0])
        for coordinate, power in enumerate(term.powers[1:], 1):
            size = size * self._polynomial(coordinate, power) if power else size
        return size

    def force(self, coefficients: dict[Term, float]) -> Array:
        """(..., axes)."""
        sizes: dict[int, Array] = {0: np.zeros(self.values.shape[1:])}
        for term, coefficient in coefficients.items():
            sizes[term.line] = sizes.get(term.line, 0) + coefficient * self.size(term)
        axes = range(self.directions[0].shape[-1])
        parts = [sum(size * self.directions[line][..., axis] for line, size in sizes.items()) for axis in axes]
        return np.moveaxis(np.array(parts), 0, -1)

    def _polynomial(self, coordinate: int, degree: int) -> Array:
        known = self._legendre[coordinate]
        while (n := len(known)) <= degree:
            known.append(((2 * n - 1) * known[1] * known[-1] - (n - 1) * known[-2]) / n)
        return known[degree]
