"""Second-order quantities (Low, section 3), each the time average of a per-frame term g_t.

Everything is in frames. The second factor of a product is conjugated.
"""

from dataclasses import dataclass, replace
from typing import Literal, get_args

import numpy as np

from ...data import Array
from ...numerics import about_cell_means, cell_means
from ..sector import Sector
from .quantities import Symbol, quantities_of_order

# xx: covariance of positions; Lxx: their angular momentum; xw: a position with a velocity;
# uu, Luu: the same two for increments; D: diffusivity.
Kind = Literal["xx", "Lxx", "xw", "uu", "Luu", "D"]
_ORDER = get_args(Kind)
_KINDS: dict[str, Kind] = {"xx": "xx", "xu": "Lxx", "uu": "uu", "L": "Luu", "D": "D"}

# A short track's estimate of a diffusivity can be near or below zero, and is then no scale to divide by.
LEAST_DIFFUSIVITY = 0.05  # as a share of the mean squared increment


@dataclass(frozen=True)
class Pair:
    kind: Kind
    i: int  # these two index (*sector.positions, *sector.velocities)
    j: int
    name: str  # <s20 s30>, L(ds21,th), D(th,v1)


@dataclass(frozen=True, eq=False)
class Series:
    """A sector's series as the estimators take them. NaN marks what is missing or would span a gap.

    Attributes
    ----------
    x : (rows, positions), at each frame.
    u : (rows, positions + velocities), the increments from this row to the next frame.
    """

    x: Array
    u: Array
    starts: Array

    def midpoint(self, i: int) -> Array:
        """Position `i` half-way through each step."""
        return self.x[:, i] + self.u[:, i] / 2

    def successive(self, i: int) -> tuple[Array, Array, Array]:
        """Three successive increments a, b, c of variable `i`. Their product is NaN unless all are of one run."""
        return self.u[:, i], np.roll(self.u[:, i], -1), np.roll(self.u[:, i], -2)


def series_of(sector: Sector, own_means: bool = True) -> Series:
    """For m = 0, each cell's own mean is removed from positions and velocities, but not from shape increments."""
    x, w, starts = sector.x, sector.w, sector.tracks.starts
    if sector.m == 0 and own_means:
        x, w = about_cell_means(x, starts), about_cell_means(w, starts)
    increments = np.hstack([sector.tracks.increments(sector.x), w])
    return Series(np.asfortranarray(x), np.asfortranarray(increments), starts)


def increment_names(sector: Sector) -> list[str]:
    return [f"d{variable.name}" for variable in sector.positions] + [variable.name for variable in sector.velocities]


def quantities_of(sector: Sector) -> list[Pair]:
    """Every quantity with i <= j. The real part of an angular momentum with i = j is zero by construction."""
    x, u = [variable.name for variable in sector.positions], increment_names(sector)
    # Every sector gets the list of a complex one, in which a variable can rotate.
    symbols = tuple(Symbol(replace(v, m=1), v in sector.positions, True) for v in sector.variables)
    products = {(q.kind.name, q.factors[0] // 2, q.factors[1] // 2) for q in quantities_of_order(symbols, 2)}
    found = []
    for form, i, j in products:
        kind = "xw" if form == "xu" and j >= len(x) else _KINDS[form]
        first, second = (x if form[0] == "x" else u)[i], (x if kind in ("xx", "Lxx") else u)[j]
        name = f"{kind[0]}({first},{second})" if kind[0] in "LD" else f"<{first} {second}>"
        found.append(Pair(kind, i, j, name))
    return sorted(found, key=lambda q: (q.kind not in ("xx", "Lxx"), q.kind != "xw", q.i, q.j, _ORDER.index(q.kind)))


def term(series: Series, kind: Kind, i: int, j: int) -> Array:
    """g_t, (rows,), on the row of its first frame. NaN where one of its factors is missing."""
    x, u = series.x, series.u
    match kind:
        case "xx":
            return x[:, i] * x[:, j].conj()
        case "Lxx":
            return series.midpoint(i) * u[:, j].conj() - u[:, i] * series.midpoint(j).conj()
        case "xw":
            return series.midpoint(i) * u[:, j].conj()
        case "uu":
            return u[:, i] * u[:, j].conj()
        case "Luu":
            return u[:, i] * np.roll(u[:, j], -1).conj() - np.roll(u[:, i], -1) * u[:, j].conj()
        case "D":
            a, b, c = series.successive(j)
            return diffusion_term(series.successive(i), (a.conj(), b.conj(), c.conj()))


def diffusion_term(first: tuple[Array, ...], second: tuple[Array, ...]) -> Array:
    """Brückner et al.'s (2020) diffusivity, in which measurement noise cancels. Nothing is conjugated here."""
    (a, b, c), (p, q, r) = first, second
    return 3 / 22 * (a * (2 * p + q - 3 * r) + b * (p - 2 * q + r) + c * (q + 2 * r - 3 * p))


def error_free_term(series: Series, i: int, j: int) -> Array:
    """The increments' covariance summed over lags −1, 0 and 1, in which errors of single frames cancel exactly."""
    (a, b, c), (p, q, r) = series.successive(i), series.successive(j)
    return (b * (p + q + r).conj() + (a + b + c) * q.conj()) / 2


def cell_values(series: Series, quantities: list[Pair]) -> Array:
    """Each cell's time average of each quantity, (cells, quantities)."""
    return np.column_stack([cell_means(term(series, q.kind, q.i, q.j), series.starts) for q in quantities])


def cell_scales(values: Array, quantities: list[Pair]) -> Array:
    """What each of `values` (..., quantities) is divided by before it is tested: the root of two variances.

    `quantities` is the whole of `quantities_of`. A scale of zero, as of a variable that never changes, is NaN.
    """
    variance = {(q.kind, q.i): values[..., k].real for k, q in enumerate(quantities) if q.i == q.j}
    for kind, i in list(variance):
        if kind == "D":
            variance[kind, i] = np.maximum(variance[kind, i], LEAST_DIFFUSIVITY * variance["uu", i])
    slots: dict[Kind, tuple[Kind, Kind]] = {"Lxx": ("xx", "xx"), "xw": ("xx", "uu"), "Luu": ("uu", "uu")}
    products = []
    for q in quantities:
        first, second = slots.get(q.kind, (q.kind, q.kind))
        products.append(variance[first, q.i] * variance[second, q.j])
    squared = np.stack(products, axis=-1)
    return np.sqrt(np.where(squared > 0, squared, np.nan))
