"""How far a model may miss the spread of paths: by what chance gives, or by too little to matter."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import scipy

from .. import Array
from ..inference import ragged_average
from ..numerics import ratio, well_sampled

LAGS = 24
MISFIT = 4 / 3  # the factor between measured and fitted MSD that matters
CHANCE = 0.02, 0.01  # one-sided, at any one lag: for Gaussian cells, and by the spread between these
LEVEL = 0.5  # the local exponent below which an MSD may have levelled off
JITTER_GROWTH = 5  # the most by which the MSD of a stuck cell grows
ENOUGH_TRACKS = 5  # for their own scatter to count


@dataclass(frozen=True, eq=False)
class Spread:
    """Each track's summed squared displacements per axis, and their number, as (tracks, lags)."""

    lags: Array
    sums: Array
    pairs: Array
    coordinates: int
    variances: Array  # of each track's motion, relative to the others'

    @property
    def late(self) -> Array:
        """A mask of the later half of the lags."""
        return self.lags > self.lags[-1] / 2

    @property
    def early(self) -> Array:
        """A mask of the quarter before that."""
        return ~self.late & (self.lags > self.lags[-1] / 4)

    @cached_property
    def msd(self) -> Array:
        """As if fast cells had tracks as long as slow ones: each lag's tracks are compared with their own first."""
        return self.sums[:, 0].sum() / self.pairs[:, 0].sum() * ratio(self.sums.sum(axis=0), self._expected.sum(axis=0))

    @cached_property
    def by_chance(self) -> tuple[Array, Array]:
        """The factors between which `msd` strays by chance: as Gaussian cells would, or as these do if that is more."""
        # The squares that a track's overlapping ones are worth: Qian, Sheetz and Elson, Biophys. J. 60, 910 (1991).
        spans = self.pairs / self.lags
        worth = np.where(spans > 1, 6 * spans**2 / (4 * spans.clip(1) - 1), 6 / (6 - 4 * spans + spans**2))
        own = worth * (self.pairs > 0) * self.coordinates / 2
        windows = (self.variances @ own) ** 2 / (self.variances**2 @ own)  # fewer, where fast cells outweigh the rest
        low, high = (scipy.special.gammaincinv(windows, share) / windows for share in (CHANCE[0], 1 - CHANCE[0]))
        growth = ragged_average(ratio(self.sums, self._expected), self._expected)
        error = np.where(growth.n >= ENOUGH_TRACKS, ratio(growth.error, growth.value), 0)
        factor = np.exp(-scipy.special.stdtrit(np.maximum(growth.n - 1, 1), CHANCE[1]) * error)
        return np.fmin(low, 1 / factor), np.fmax(high, factor)

    @cached_property
    def _expected(self) -> Array:
        return self.pairs * np.nan_to_num(ratio(self.sums[:, :1], self.pairs[:, :1]))

    @property
    def growth(self) -> float:
        """The `late` MSD over the first."""
        return float(np.average(self.msd[self.late], weights=self.pairs.sum(axis=0)[self.late]) / self.msd[0])

    @property
    def levels_off(self) -> bool:
        """Whether the MSD ends flat, and falls short of going on as it rose to half its level by more than chance.

        It could have gone on as a line or as a power of the lag. A low power looks flat, but has no plateau.
        """
        lags, msd, pairs, late = self.lags, self.msd, self.pairs.sum(axis=0), self.late
        early = self.early
        if not early[1:].any():
            return False
        (level, end), (before, middle) = (np.average([msd[own], lags[own]], 1, pairs[own]) for own in (late, early))
        half = max(int(np.argmax(msd - msd[0] >= (level - msd[0]) / 2)), 1)
        line = msd[0] + (msd[half] - msd[0]) * (lags - lags[0]) / (lags[half] - lags[0])
        power = msd[0] * (msd[half] / msd[0]) ** (np.log(lags / lags[0]) / np.log(lags[half] / lags[0]))
        short = (msd < np.minimum(line, power) * np.minimum(self.by_chance[0], 1 / MISFIT))[half:].any()
        return bool(short and level < before * (end / middle) ** LEVEL)

    def take(self, tracks: Array | slice) -> "Spread":
        """Of these tracks, at the lags that enough of them reach."""
        sums, pairs = self.sums[tracks], self.pairs[tracks]
        kept = well_sampled(np.count_nonzero(pairs, axis=0))
        return Spread(self.lags[kept], sums[:, kept], pairs[:, kept], self.coordinates, self.variances[tracks])

    def misfit(self, fitted: Array) -> Array:
        """At each lag: the measured MSD over the `fitted` one, or 1 if chance explains it."""
        misfit, (low, high) = ratio(self.msd, fitted), self.by_chance
        return np.where((misfit < low) | (misfit > high), np.maximum(misfit, 1e-9), 1)


def matters(misfit: Array | float) -> Array:
    return np.abs(np.log(misfit)) > np.log(MISFIT)


def judged_lags(first: int, last: int) -> Array:
    return np.unique(np.rint([np.geomspace(first, last, LAGS // 2), np.linspace(first, last, LAGS // 2)])).astype(int)
