"""The quantities that cells are compared in: time averages of per-frame terms."""

from abc import ABC, abstractmethod
from typing import Any

import numpy as np
import pandas as pd
import scipy

from .. import Array
from ..inference import CHIRALITY
from ..kinematics import Sector
from ..kinematics.moments import (
    DIFFUSION_FORM,
    INCREMENTS,
    KICKS,
    SYMMETRIC_KINDS,
    UU,
    XX,
    Kind,
    estimator_of,
    pair_estimator,
    pair_references,
    second_moments,
    series_of,
    subject,
    symbols_of,
)
from ..models import SectorModel
from ..numerics import about_cell_means, about_group_means, cell_means, ratio
from ..quality import diagnose

MEANS = "means"
MEAN_SPEED, MEAN, SECOND_ORDER = "speed", "mean", "second order"  # the kinds, which differ in their units
WITHOUT_NOISE = " without noise"  # ends the name of a quantity that only serves to check another
VELOCITIES = ("speed", "v0", "v1")
# `family` is that of the tests. `shifted` marks values that depend on a track's length, since its own mean is removed.
# `amplitude` marks those that set the size of their own noise, such as a variance. `subject` starts a sentence.
LABELS = ["quantity", "reading", "subject", "kind", "family", "shifted", "amplitude"]


class SectorQuantities(ABC):
    """The K quantities of one sector. `labels` has `m` and `LABELS`, with a row for each."""

    def __init__(self, sector: Sector, rows: list[tuple[Any, ...]]) -> None:
        self.sector, self.labels = sector, pd.DataFrame(rows, columns=LABELS).assign(m=sector.m)

    @property
    @abstractmethod
    def without_noise(self) -> Array:
        """For each quantity, the number of its counterpart in which measurement noise cancels, or -1."""

    def given_own_noise(self, values: Array, variances: Array) -> tuple[Array, Array]:
        """Cells' values and their variances by chance, (cells, K), if each cell is measured with a noise of its own."""
        return values, variances

    @abstractmethod
    def terms(self, sector: Sector) -> Array:
        """(K, rows), for a sector like this one."""

    @abstractmethod
    def scales(self, values: Array) -> Array:
        """What values (..., K) are divided by before cells are averaged."""

    @abstractmethod
    def references(self, model: SectorModel) -> tuple[Array, Array]:
        """The scales of identical cells, and the paper's M (K, K)."""


class SectorMoments(SectorQuantities):
    """A sector's means, unless symmetry makes them zero, and its second-order quantities with their mirror images."""

    def __init__(self, sector: Sector) -> None:
        self.symbols = symbols_of([sector])
        self.pairs, self.means = pair_estimator(self.symbols), 0 if sector.is_complex else len(self.symbols)
        rows = []
        for v in sector.variables[: self.means]:
            kind, family = MEAN_SPEED if v.name in VELOCITIES else MEAN, CHIRALITY if sector.m else MEANS
            rows.append((f"<{v.name}>", f"mean {v.words}", v.words, kind, family, False, False))
        for q in self.pairs.quantities:
            words, family = subject(self.symbols, q), CHIRALITY if q.handed else f"m={sector.m}"
            rows.append(
                (q.name, words, words, SECOND_ORDER, family, sector.m == 0, len(set(q.slots)) == 1 and not q.handed)
            )
        super().__init__(sector, rows)

    @property
    def without_noise(self) -> Array:
        """That of a covariance of two positions' increments is their diffusivity."""
        counterparts = np.full(len(self.labels), -1)
        counterparts[self._of_positions(UU)] = self._of_positions(KICKS)
        return counterparts

    def given_own_noise(self, values: Array, variances: Array) -> tuple[Array, Array]:
        """Noise cancels in the covariance of successive positions, and in a diffusivity. It blurs the latter, though:
        among cells of one diffusivity, the error grows as the squared increments do.
        """
        values, variances = values.copy(), variances.copy()
        squares = np.einsum("cii->ci", second_moments(self.symbols, values[:, self.means :])[:, INCREMENTS])
        blur = np.where(squares > 0, ratio(squares, np.sqrt(np.mean(squares**2, axis=0))), 1)
        for row in self._of_positions(KICKS):
            variances[:, row] *= blur[:, self.pairs.quantities[row - self.means].slots].prod(axis=1)
        values[:, self._of_positions(XX)] -= values[:, self._of_positions(UU)] / 2
        return values, variances

    def _of_positions(self, kind: Kind) -> list[int]:
        """The quantities of a symmetric kind between two positions, in the same order for each kind."""
        pairs, positions = enumerate(self.pairs.quantities, self.means), len(self.sector.positions)
        return [row for row, q in pairs if q.kind == kind and max(q.slots) < positions]

    def terms(self, sector: Sector) -> Array:
        found = np.empty((len(self.labels), len(sector.x)))
        found[: self.means] = np.hstack([sector.x, sector.w]).T[: self.means].real
        for row, term in self.pairs.terms(series_of([sector])):
            found[self.means + row] = term
        return found

    def scales(self, values: Array) -> Array:
        moments = second_moments(self.symbols, values[..., self.means :])
        means = [estimator_of(self.symbols, 1)] if self.means else []
        return np.concatenate([estimator.scales(moments) for estimator in (*means, self.pairs)], axis=-1)

    def references(self, model: SectorModel) -> tuple[Array, Array]:
        p, k, lagged = len(self.sector.positions), len(self.symbols), model.covariance(np.arange(-2, 3))
        diffusion = np.tensordot(DIFFUSION_FORM, lagged[np.subtract.outer(range(3), range(3)) + 2, p:, p:])
        moments, quantities = (lagged[2, :p, :p], lagged[2, p:, p:], diffusion), self.pairs.quantities
        own = np.r_[:p, 2 * p : p + k][: self.means]
        # A complex quantity's variance is shared between its two parts.
        of_pairs = pair_references(quantities, moments, model.long_time_diffusivity) / (1 + self.sector.is_complex)
        expected = [
            moments[SYMMETRIC_KINDS.index(q.kind)][q.slots] if q.kind in SYMMETRIC_KINDS else 0.0 for q in quantities
        ]
        reference = scipy.linalg.block_diag(lagged[2][np.ix_(own, own)], of_pairs)
        return self.scales(np.pad(expected, (self.means, 0))), reference


class StepMeasures(SectorQuantities):
    """Tracks alone: the length of a step, and the cosine and sine of the turn to the next.

    Localisation noise lengthens steps and sharpens turns, most of all in slow or dim cells. So speed and persistence
    each have a counterpart in which it cancels. With c the covariance of steps by lag, these are c₀ + 2c₁, and c₂ less
    the share of that sum which it has in the average cell.
    """

    def __init__(self, sector: Sector) -> None:
        suffix, where = ("xy", " in the xy plane") if sector.is_complex else ("z", " along z")
        where, family = "" if sector.tracks.dimensions == 2 else where, f"m={sector.m}"
        rows = [
            (f"speed_{suffix}", f"speed{where}", MEAN_SPEED, family),
            (f"persistence_{suffix}", f"persistence{where}", MEAN, family),
        ]
        rows += [(name + WITHOUT_NOISE, *rest) for name, *rest in rows]  # type: ignore[misc]
        if sector.is_complex and any(axes.moving > 1 for axes in diagnose(sector.tracks).axes):
            rows.append(("turning_xy", "preferred side of turning", MEAN, CHIRALITY))
        super().__init__(
            sector, [(name, words, words, kind, own, False, kind == MEAN_SPEED) for name, words, kind, own in rows]
        )
        near, far, size = _without_noise(sector)
        self._balance = np.arctan2(np.nansum(ratio(far, size)), np.nansum(ratio(near, size)))

    @property
    def without_noise(self) -> Array:
        return pd.Index(self.labels["quantity"]).get_indexer(self.labels["quantity"] + WITHOUT_NOISE)

    def terms(self, sector: Sector) -> Array:
        length = np.abs(sector.w[:, 0])
        direction = sector.w[:, 0] * (1 / np.where(length == 0, np.inf, length))
        turn = np.roll(direction, -1) * direction.conj()
        near, far, size = _without_noise(sector)
        lasting = (np.cos(self._balance) * far - np.sin(self._balance) * near) / np.where(size > 0, size, np.inf)
        return np.array([length, turn.real, near, lasting, turn.imag][: len(self.labels)])

    def scales(self, values: Array) -> Array:
        return np.where(np.arange(len(self.labels)) > 0, 1.0, np.where(values > 0, values, np.nan))

    def references(self, model: SectorModel) -> tuple[Array, Array]:
        """The reference is the measured variance from step to step within a cell."""
        terms = self.terms(self.sector).T
        within = np.nanmean(about_cell_means(terms, self.sector.tracks.starts) ** 2, axis=0)
        return self.scales(np.nanmean(terms, axis=0)), np.diag(within)


def _without_noise(sector: Sector) -> tuple[Array, Array, Array]:
    """On each row, the terms of c₀ + 2c₁ and of c₂, and the cell's c₀. The movie's drift is left out."""
    tracks = sector.tracks
    first = about_group_means(sector.w, tracks.starts, tracks.movie_index)[:, 0]
    second, third = np.roll(first, -1), np.roll(first, -2)
    size = cell_means(np.abs(first) ** 2, tracks.starts)[tracks.cell_index]
    return (second * (first + second + third).conj()).real, (first * third.conj() + 0 * second).real, size
