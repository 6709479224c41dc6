"""A block: quantities that are time averages of per-frame terms, and the model of identical cells behind them."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from ..data import Array
from ..inference import CHIRALITY
from ..kinematics import Sector
from ..kinematics.moments import Pair, cell_scales, quantities_of, series_of, term
from ..models import SectorModel
from ..models.linear import DIFFUSION
from ..numerics import about_cell_means
from .design import Batch

MEANS = "means"
# `family` is that of the tests. `shifted` marks values that depend on a track's length, since its own mean is removed.
# `amplitude` marks those that set the size of their own noise, such as a variance.
LABELS = ["quantity", "reading", "family", "shifted", "amplitude"]


@dataclass(frozen=True, kw_only=True, eq=False)
class Block:
    """Attributes
    ----------
    labels : `m` and `LABELS`, a row for each of the K quantities.
    terms : the per-frame terms (K, rows) of a sector like `sector`.
    scales : what values (..., K) are divided by before cells are averaged.
    """

    sector: Sector
    labels: pd.DataFrame
    terms: Callable[[Sector], Array]
    scales: Callable[[Array], Array]

    def part(self, batch: Batch) -> Sector:
        return replace(self.sector, x=self.sector.x[batch.rows], w=self.sector.w[batch.rows], tracks=batch.tracks)


class Null(NamedTuple):
    """Identical cells. `reference` (K, K) is the paper's M."""

    model: SectorModel
    scales: Array
    reference: Array


def sector_block(sector: Sector) -> Block:
    """A sector's means, unless symmetry makes them zero, and its second-order quantities with their mirror images."""
    variables, parts, means = sector.variables, _parts(sector), _means(sector)
    rows = [
        (f"<{v.name}>", f"mean {v.words}", CHIRALITY if sector.m else MEANS, False, False) for v in variables[:means]
    ] + [
        (f"Im {q.name}", f"handed {_words(sector, q)}", CHIRALITY, False, False)
        if handed
        else (q.name, _words(sector, q), f"m={sector.m}", sector.m == 0, q.i == q.j)
        for q, handed in parts
    ]
    quantities, p = [q for q, _ in parts], len(sector.positions)
    place = {(q.kind, q.i, q.j): means + k for k, (q, handed) in enumerate(parts) if not handed}
    variances = [place["xx" if i < p else "uu", i, i] for i in range(means)]

    def terms(own: Sector) -> Array:
        series, found = series_of(own), np.empty((len(rows), len(own.x)))
        found[:means] = np.hstack([own.x, own.w]).T[:means].real
        products = {q: term(series, q.kind, q.i, q.j) for q in dict.fromkeys(quantities)}
        for row, (q, handed) in zip(found[means:], parts, strict=True):
            row[:] = products[q].imag if handed else products[q].real
        return found

    def scales(values: Array) -> Array:
        spreads = np.sqrt(np.where(values[..., variances] > 0, values[..., variances], np.nan))
        return np.concatenate([spreads, cell_scales(values[..., means:], quantities)], axis=-1)

    return Block(sector=sector, labels=_labels(sector, rows), terms=terms, scales=scales)


def langevin_null(block: Block, model: SectorModel) -> Null:
    sector, p, k = block.sector, len(block.sector.positions), len(block.sector.variables)
    parts, means, lagged = _parts(sector), _means(sector), model.covariance(np.arange(-2, 3))
    diffusion = np.tensordot(DIFFUSION, lagged[np.subtract.outer(range(3), range(3)) + 2, p:, p:])
    moments = {"xx": lagged[2, :p, :p], "uu": lagged[2, p:, p:], "D": diffusion}
    noises = moments | {"Luu": diffusion} | dict.fromkeys(("Lxx", "xw"), model.long_time_diffusivity)
    reference = np.zeros((len(block.labels),) * 2)
    own = np.r_[:p, 2 * p : p + k][:means]
    reference[:means, :means] = lagged[2][np.ix_(own, own)]
    for row, (a, handed) in enumerate(parts, means):
        B, sign = noises[a.kind], 1 if (a.kind in moments) != handed else -1
        factor = (4 if a.kind.startswith("L") else 1) / (4 if sector.is_complex else 2)
        for column, (b, also_handed) in enumerate(parts, means):
            if (a.kind, handed) == (b.kind, also_handed):
                reference[row, column] = factor * (B[a.i, b.i] * B[a.j, b.j] + sign * B[a.i, b.j] * B[a.j, b.i])

    expected = [moments[q.kind][q.i, q.j] if q.kind in moments else 0.0 for q, _ in parts]
    return Null(model, block.scales(np.pad(expected, (means, 0))), reference)


def walk_block(sector: Sector) -> Block:
    """Tracks alone: the length of a step, and the cosine and sine of the turn to the next."""
    suffix, where = ("xy", "in the xy plane") if sector.is_complex else ("z", "along z")
    where = "" if sector.tracks.dimensions == 2 else f" {where}"
    rows = [
        (f"{name}_{suffix}", name + where, f"m={sector.m}", False, name == "speed") for name in ("speed", "persistence")
    ]
    rows += [("turning_xy", "preferred side of turning", CHIRALITY, False, False)] * sector.is_complex

    def terms(own: Sector) -> Array:
        length = np.abs(own.w[:, 0])
        direction = own.w[:, 0] * (1 / np.where(length == 0, np.inf, length))
        turn = np.roll(direction, -1) * direction.conj()
        return np.array([length, turn.real, turn.imag][: len(rows)])

    def scales(values: Array) -> Array:
        return np.where(np.arange(len(rows)) > 0, 1.0, np.where(values > 0, values, np.nan))

    return Block(sector=sector, labels=_labels(sector, rows), terms=terms, scales=scales)


def walk_null(block: Block, model: SectorModel) -> Null:
    """The reference is the measured variance from step to step within a cell."""
    terms = block.terms(block.sector).T
    within = np.nanmean(about_cell_means(terms, block.sector.tracks.starts) ** 2, axis=0)

    return Null(model, block.scales(np.nanmean(terms, axis=0)), np.diag(within))


def _means(sector: Sector) -> int:
    return 0 if sector.is_complex else len(sector.variables)


def _parts(sector: Sector) -> list[tuple[Pair, bool]]:
    """Real parts, then imaginary ones. With itself a variable has no angular momentum, but a sense of rotation."""
    return [
        (q, handed)
        for handed in (False, True)[: 1 + sector.is_complex]
        for q in quantities_of(sector)
        if q.i != q.j or q.kind.startswith("L") == handed
    ]


def _labels(sector: Sector, rows: list[tuple[str, str, str, bool, bool]]) -> pd.DataFrame:
    return pd.DataFrame([(sector.m, *row) for row in rows], columns=["m", *LABELS])


def _words(sector: Sector, q: Pair) -> str:
    rates = len(sector.positions) if q.kind in ("uu", "Luu") else 0
    a, b = (sector.variables[i].words + (" rate" if i < rates else "") for i in (q.i, q.j))
    if q.kind.startswith("L"):
        return f"rotation of {a}" if q.i == q.j else f"lead of {a} over {b}"
    if q.kind == "D":
        return f"kicks to {a}" if q.i == q.j else f"joint kicks to {a} and {b}"
    return f"variance of {a}" if q.i == q.j else f"{a} with {b}"
