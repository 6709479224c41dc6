"""The independent quantities of any order, generated from the variables' m and the symmetry rules.

A quantity is the mean of a product of positions x and increments u. Three rules select them. Turning about the axis
leaves only products whose m add up to zero. A product and its conjugate are one quantity. And the mean of a time
derivative vanishes, which makes one member of each of Low's sums (9) and (11) redundant.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import lru_cache
from itertools import combinations_with_replacement, product
from typing import Literal, NamedTuple

from ... import UnsuitableData
from ..sector import Sector, Variable

# A factor is twice the number of its symbol, plus one if it is conjugated.
Factors = tuple[int, ...]

MOST_PRODUCTS = 30_000  # variables to the power of the order


class Symbol(NamedTuple):
    variable: Variable
    is_position: bool
    is_complex: bool


Symbols = tuple[Symbol, ...]


class Kind(NamedTuple):
    """So many positions times so many increments, combined in one of three forms.

    M is their plain moment. L is the angular momentum of the other increments with the last. In D the last two
    increments form a diffusivity.
    """

    positions: int
    increments: int
    form: Literal["M", "L", "D"]

    @property
    def name(self) -> str:
        u = "u" * self.increments
        return "x" * self.positions + {"M": u, "L": "L" + u[1:] * (len(u) > 2), "D": u[2:] + "D"}[self.form]

    @property
    def group(self) -> int:
        """Low adjusts p apart for quantities with at most two, with three and with four increments."""
        return max(self.increments, 2)


@dataclass(frozen=True)
class Quantity:
    """The real or the imaginary part of one product."""

    kind: Kind
    factors: Factors  # positions first
    imaginary: bool
    handed: bool  # a mirror reverses it
    name: str  # xuu(s21,ds20,th*)
    sectors: str  # as tables give them: "0,1"

    @property
    def slots(self) -> tuple[int, ...]:
        """The number of each factor's symbol."""
        return tuple(factor // 2 for factor in self.factors)


def symbols_of(sectors: Iterable[Sector]) -> Symbols:
    return tuple(
        Symbol(variable, variable in sector.positions, sector.is_complex)
        for sector in sectors
        for variable in sector.variables
    )


def kinds_of(order: int) -> list[Kind]:
    return [
        Kind(order - increments, increments, form)
        for increments in range(order + 1)
        for form in ("M", "L", "D")
        if form == "M" or increments > 1
    ]


@lru_cache(maxsize=8)
def quantities_of_order(symbols: Symbols, order: int) -> tuple[Quantity, ...]:
    if len(symbols) ** order > MOST_PRODUCTS:
        raise UnsuitableData(
            f"{len(symbols)} variables have too many products of order {order}: there may be at most "
            f"{int(MOST_PRODUCTS ** (1 / order))}. Choose fewer measurements."
        )
    found = []
    for kind in kinds_of(order):
        for factors, parts in _independent(symbols, kind):
            labels = [label(symbols, factor, slot >= kind.positions) for slot, factor in enumerate(factors)]
            name, sectors = f"{kind.name}({','.join(labels)})", sectors_involved(symbols, factors)
            odd = is_odd(symbols, factors)
            found += [Quantity(kind, factors, part, part or odd, "Im " * part + name, sectors) for part in parts]
    return tuple(found)


def factors_of(symbols: Symbols, only_positions: bool = False) -> Factors:
    return tuple(
        2 * number + conjugated
        for number, symbol in enumerate(symbols)
        for conjugated in range(1 + symbol.is_complex)
        if symbol.is_position or not only_positions
    )


def turn(symbols: Symbols, factor: int) -> int:
    """How fast a factor's phase follows a turn about the axis."""
    symbol = symbols[factor // 2]
    return symbol.is_complex * symbol.variable.m * (-1 if factor % 2 else 1)


def is_odd(symbols: Symbols, factors: Factors) -> bool:
    """In 2-D, a mirror reverses each sideways variable."""
    return sum(symbols[f // 2].variable.m for f in factors if not symbols[f // 2].is_complex) % 2 == 1


def label(symbols: Symbols, factor: int, is_increment: bool = False) -> str:
    symbol = symbols[factor // 2]
    return "d" * (is_increment and symbol.is_position) + symbol.variable.name + "*" * (factor % 2)


def sectors_involved(symbols: Symbols, factors: Factors) -> str:
    return ",".join(map(str, sorted({symbols[factor // 2].variable.m for factor in factors})))


def invariant_products(symbols: Symbols, *groups: tuple[Factors, int]) -> Iterator[tuple[Factors, ...]]:
    """Each way to choose so many factors from each group, such that their m cancel; one of each conjugate pair."""
    choices = [
        [(chosen, sum(turn(symbols, f) for f in chosen)) for chosen in combinations_with_replacement(factors, size)]
        for factors, size in groups
    ]
    for combination in product(*choices):
        chosen, turns = zip(*combination, strict=True)
        if sum(turns) == 0 and chosen <= _conjugate(symbols, chosen):
            yield chosen


def _conjugate(symbols: Symbols, groups: tuple[Factors, ...]) -> tuple[Factors, ...]:
    return tuple(tuple(sorted(f ^ symbols[f // 2].is_complex for f in group)) for group in groups)


def _independent(symbols: Symbols, kind: Kind) -> Iterator[tuple[Factors, tuple[bool, ...]]]:
    """The factors of each product of a kind, and which of its parts (real: False, imaginary: True) are free."""
    x, u = factors_of(symbols, only_positions=True), factors_of(symbols)
    if kind.form == "L":
        for fixed, summed in invariant_products(symbols, (x, kind.positions), (u, kind.increments)):
            yield from _less_sum_rule(symbols, fixed, summed)
        return
    groups = [(u, kind.increments - 2), (u, 2)] if kind.form == "D" else [(u, kind.increments)]
    if kind.increments == 1:
        for (summed,) in invariant_products(symbols, (x, kind.positions + 1)):
            yield from _less_sum_rule(symbols, (), summed)
        groups = [(tuple(f for f in u if f not in x), 1)]
    for chosen in invariant_products(symbols, (x, kind.positions), *groups):
        yield sum(chosen, ()), (False,) if chosen == _conjugate(symbols, chosen) else (False, True)


def _less_sum_rule(symbols: Symbols, fixed: Factors, summed: Factors) -> Iterator[tuple[Factors, tuple[bool, ...]]]:
    """Singling out each factor of `summed` in turn gives products that add up to zero."""
    members = [
        (fixed, summed[:slot] + summed[slot + 1 :], (factor,))
        for slot, factor in enumerate(summed)
        if factor not in summed[:slot]
    ]
    # Any member would do. This choice keeps those that the paper prints.
    redundant = members[0 if len(summed) == 2 or not symbols[summed[0] // 2].is_complex else -1]
    for member in members:
        twin = _conjugate(symbols, member)
        if twin == member or twin not in members:
            if member != redundant:
                yield sum(member, ()), (False,) if twin == member else (False, True)
        elif member < twin:
            yield sum(member, ()), (True,) if redundant in (member, twin) else (False, True)
