"""A second, independent part of the positions, which fades with a time of its own.

The times of one Langevin position round its covariance off at short lags. They cannot give it a slow tail, or a
lasting difference between cells, and real shapes often have one.
"""

from collections.abc import Callable
from dataclasses import dataclass, fields

import numpy as np
from numpy.typing import ArrayLike

from ... import Array
from .parameters import Continuous, StableCoordinates
from .process import LinearLangevin

FIRST_SHARE = 0.5  # of each position's standard deviation, where the search starts


@dataclass(frozen=True, kw_only=True, eq=False)
class WithSlowPart(LinearLangevin):
    """What is measured is x + s, where s is an Ornstein-Uhlenbeck process with the covariance `slow` (p, p)."""

    slow: Array
    slow_time: float

    @property
    def rates(self) -> Array:
        return np.sort_complex(np.append(-np.linalg.eigvals(self.drift), 1 / self.slow_time))

    def covariance(self, lags: ArrayLike) -> Array:
        lags = np.atleast_1d(lags)
        before, now, after = (np.exp(-np.abs(lags + shift) / self.slow_time) for shift in (-1, 0, 1))
        return super().covariance(lags) + self._of_values_and_steps(before, now, after)

    def spectrum(self, frequencies: ArrayLike) -> Array:
        kept, phase = np.exp(-1 / self.slow_time), np.exp(2j * np.pi * np.atleast_1d(frequencies))
        now = (1 - kept**2) / np.abs(phase - kept) ** 2
        fast = LinearLangevin(**{field.name: getattr(self, field.name) for field in fields(LinearLangevin)})
        return fast.spectrum(frequencies) + self._of_values_and_steps(now / phase, now, now * phase)

    def _of_values_and_steps(self, before: Array, now: Array, after: Array) -> Array:
        """From the correlation of s one frame short of each lag, at it and one frame beyond it."""
        blocks = np.array([[now, before - now], [after - now, 2 * now - before - after]]).transpose(2, 0, 1)
        rest = len(self.D) - self.positions
        return np.pad(np.kron(blocks, self.slow), ((0, 0), (0, rest), (0, rest)))

    def _add_draws(self, rng: np.random.Generator, durations: Array, kind: Array, x: Array, w: Array) -> None:
        from .simulation_kernel import add_series

        super()._add_draws(rng, durations, kind, x, w)
        kept = (np.exp(-durations / self.slow_time) * (durations > 0))[:, None, None]
        values, vectors = np.linalg.eigh(self.slow)
        maps = self._as_maps(kept * np.eye(self.positions), np.sqrt(1 - kept**2) * vectors * np.sqrt(values.clip(0)))
        add_series(rng, maps, kind, x, w[:, :, :0], False)


class SlowContinuous(Continuous):
    """Its `covariance` and `drift` are of the measured positions. The slow part is one more state and mode."""

    slow: Array
    slow_time: Array

    @property
    def drift(self) -> Array:
        fast, p = super().drift, self.slow.shape[-1]
        drift = np.pad(fast, [(0, 0)] * (fast.ndim - 2) + [(0, 1)] * 2)
        mode = np.zeros((*drift.shape[:-1], 1))
        mode[..., :p, 0], mode[..., -1, 0] = np.sqrt(self.slow.diagonal(axis1=-2, axis2=-1)), 1
        drift[..., -1:] = -mode / self.slow_time[..., None, None] - drift @ mode
        return drift


class SlowCoordinates(StableCoordinates):
    """Those of `fast`, then a triangular root of the slow part's covariance, then the logarithm of its time."""

    def __init__(self, fast: StableCoordinates, spreads: Array, first_time: float) -> None:
        self.positions, self.variables = fast.positions, fast.variables
        self._fast, self._spreads, self._first_time = fast, spreads, first_time
        self._lower, self._count = np.tri(fast.positions, dtype=bool), len(fast.start)
        self.start = np.r_[fast.start, FIRST_SHARE * np.eye(fast.positions)[self._lower], np.log(first_time)]
        self.is_noise = np.pad(fast.is_noise, (0, len(self.start) - self._count))

    def without_noise(self) -> "SlowCoordinates":
        return SlowCoordinates(self._fast.without_noise(), self._spreads, self._first_time)

    def model(self, parameters: Array, scale: Array, is_complex: bool) -> WithSlowPart:
        fast, (_, slow, time) = self._fast.model(parameters[: self._count], scale, is_complex), self._slow(parameters)
        unit = scale[: self.positions]
        own = {field.name: getattr(fast, field.name) for field in fields(fast)}
        return WithSlowPart(**own, slow=slow * np.outer(unit, unit), slow_time=float(time))

    def discrete(self, parameters: Array, spans: int) -> tuple[Array, Array, Callable[[Array, Array], Array]]:
        """The slow part joins the end of the filter's state."""
        fast_moves, fast_stationary, to_fast = self._fast.discrete(parameters[: self._count], spans)
        (root, slow, time), p = self._slow(parameters), self.positions
        ages = 2.0 ** np.arange(spans) / time
        moves, stationary = np.pad(fast_moves, ((0, 0), (0, p), (0, p))), np.pad(fast_stationary, (0, p))
        moves[:, :p, -p:] = moves[:, -p:, -p:] = np.exp(-ages)[:, None, None] * np.eye(p)
        stationary[:p, :p] += slow
        stationary[:p, -p:] = stationary[-p:, :p] = slow

        def backwards(by_moves: Array, by_stationary: Array) -> Array:
            by_kept = np.linalg.trace(by_moves[:, :p, -p:] + by_moves[:, -p:, -p:])
            by_slow = by_stationary[:p, :p] + by_stationary[:p, -p:] + by_stationary[-p:, :p]
            by_root = self._spreads[:, None] * (by_slow + by_slow.T) @ root
            by_fast = to_fast(by_moves[:, :-p, :-p].copy(), by_stationary[:-p, :-p].copy())
            return np.r_[by_fast, by_root[self._lower], by_kept @ (ages * np.exp(-ages))]

        return moves, stationary, backwards

    def continuous(self, parameters: Array) -> Continuous:
        found, p = SlowContinuous(*self._fast.continuous(parameters[..., : self._count])), self.positions
        _, found.slow, found.slow_time = self._slow(parameters)
        found.covariance[..., :p, :p] += found.slow
        return found

    def _slow(self, parameters: Array) -> tuple[Array, Array, Array]:
        """A root of the covariance, the covariance and the time."""
        root = np.zeros((*parameters.shape[:-1], *self._lower.shape))
        root[..., self._lower] = parameters[..., self._count : -1]
        root *= self._spreads[:, None]
        return root, root @ root.mT, np.exp(parameters[..., -1].clip(-30, 30))
