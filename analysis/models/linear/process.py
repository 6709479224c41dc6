"""The linear underdamped Langevin model (Low, Eq. 17) as it is seen at whole frames."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import scipy
from numpy.typing import ArrayLike

from ... import Array


@dataclass(frozen=True, kw_only=True, eq=False)
class LinearLangevin:
    """dv/dt = A_x x + A_v v + ξ with ⟨ξ ξᴴ⟩ = 2 D δ(t), stationary, with zero mean and time in frames.

    There are p positions x and k ≥ p velocities v: first the rates of change of x, then those that have no
    stationary position and are known only by their integral w over a frame. The state is (x, v).

    Attributes
    ----------
    A_x : (k, p). A_v, D : (k, k). All real, also in a complex sector.
    noise : (k, k), the covariance of the error with which x and the running sum of w are measured at each frame.
    is_complex : the variables are complex, with independent real and imaginary parts that share the variance.
    """

    A_x: Array
    A_v: Array
    D: Array
    noise: Array
    is_complex: bool = False

    @property
    def positions(self) -> int:
        return self.A_x.shape[1]

    @cached_property
    def drift(self) -> Array:
        """Γ, which gives the state's mean rate of change."""
        p, k = self.positions, len(self.D)
        return np.vstack([np.eye(p, p + k, p), np.hstack([self.A_x, self.A_v])])

    @cached_property
    def state_covariance(self) -> Array:
        """C, from Γ C + C Γᵀ = −2 diag(0, D)."""
        # Balancing keeps the solver accurate when variables have very different units.
        drift, (scale, _) = scipy.linalg.matrix_balance(self.drift, permute=False, separate=True)
        scales = np.outer(scale, scale)
        source = -2 * np.pad(self.D, (self.positions, 0)) / scales
        covariance = scipy.linalg.solve_continuous_lyapunov(drift, source) * scales
        return (covariance + covariance.T) / 2

    @cached_property
    def rates(self) -> Array:
        """The complex decay rates per frame (eigenvalues of −Γ), slowest first. A time is 1 / real part."""
        return np.sort_complex(-np.linalg.eigvals(self.drift))

    @property
    def long_time_diffusivity(self) -> Array:
        """D∞ (k, k): the symmetric part of −A_v⁻¹ C_vv, the diffusivity left once the velocities have relaxed."""
        p = self.positions
        product = -np.linalg.solve(self.A_v, self.state_covariance[p:, p:])
        return (product + product.T) / 2

    def covariance(self, lags: ArrayLike) -> Array:
        """⟨o_i(t + lag) o_j(t)*⟩ as (lags, p + k, p + k), for whole lags of either sign, with measurement error.

        o(t) is x at frame t, then the increments of x from t to t + 1, then w over the same frame.
        """
        lags = np.atleast_1d(lags).astype(np.int64)
        p, k, covariance = self.positions, len(self.D), self.state_covariance
        step, once, twice = self._frame_integrals
        ahead, behind = self._links
        steps = twice[p:] @ covariance[:, p:]
        crossed = once[p:] @ covariance[:, :p]
        equal_time = np.block([[covariance[:p, :p], crossed.T], [crossed, steps + steps.T]])
        now, next_frame = np.vstack([np.eye(p, k), -np.eye(k)]), np.eye(p + k, k, -p)
        result = ahead @ _powers(step, np.maximum(np.abs(lags) - 1, 0)) @ behind
        result[lags == 0] = equal_time + now @ self.noise @ now.T + next_frame @ self.noise @ next_frame.T
        result[np.abs(lags) == 1] += now @ self.noise @ next_frame.T
        result[lags < 0] = result[lags < 0].swapaxes(1, 2)
        return result

    def spectrum(self, frequencies: ArrayLike) -> Array:
        """Σ_lag covariance(lag) e^(−2πi f lag) as (frequencies, p + k, p + k), with f in cycles per frame.

        It is two-sided and includes aliasing: its mean over −1/2 < f ≤ 1/2 is `covariance(0)`.
        """
        step, (ahead, behind) = self._frame_integrals[0], self._links
        equal_time, next_time = self.covariance([0, 1])
        phase = np.exp(-2j * np.pi * np.atleast_1d(frequencies))[:, None, None]
        later = phase * (next_time + phase * ahead @ step @ np.linalg.inv(np.eye(len(step)) - phase * step) @ behind)
        return equal_time + later + later.conj().swapaxes(1, 2)

    def integrals(self, duration: float) -> tuple[Array, Array, Array]:
        """e^(Γt) at t = `duration`, its integral from 0, and the integral of that."""
        n = len(self.drift)
        generator = np.eye(3 * n, k=n)
        drift, (scale, _) = scipy.linalg.matrix_balance(self.drift, permute=False, separate=True)
        generator[:n, :n] = drift
        blocks = scipy.linalg.expm(generator * duration)[:n].reshape(n, 3, n) * (scale[:, None, None] / scale)
        return blocks[:, 0], blocks[:, 1], blocks[:, 2]

    @cached_property
    def _frame_integrals(self) -> tuple[Array, Array, Array]:
        return self.integrals(1.0)

    @cached_property
    def _links(self) -> tuple[Array, Array]:
        """The mean of o(t) given the state at t, and the covariance of the state at t + 1 with o(t)."""
        p, covariance, (step, once, _) = self.positions, self.state_covariance, self._frame_integrals
        ahead = np.vstack([np.eye(p, len(step)), once[p:]])
        return ahead, np.hstack([step @ covariance[:, :p], once @ covariance[:, p:]])

    def simulate(
        self, frame: Array, starts: Array, rng: np.random.Generator, replicates: int = 1
    ) -> tuple[Array, Array]:
        """Draw exactly from the stationary model, with measurement error, on the rows of some tracks.

        Returns x (replicates, rows, p) and w (replicates, rows, k − p). As in a `Sector`, w runs from a row to the
        next frame, and is NaN at the end of a track and before a gap.
        """
        elapsed = np.diff(frame, prepend=0)
        elapsed[starts[:-1]] = 0
        durations = np.unique(np.append(elapsed[elapsed != 1], 1))
        kind, p, k = np.searchsorted(durations, elapsed), self.positions, len(self.D)
        x, w = (np.zeros((replicates, len(frame), size, 1 + self.is_complex)) for size in (p, k - p))
        self._add_draws(rng, durations, kind, x, w)
        w[:, np.flatnonzero(elapsed != 1) - 1] = np.nan
        number = complex if self.is_complex else float
        return x.view(number)[..., 0], w.view(number)[..., 0]

    def _add_draws(self, rng: np.random.Generator, durations: Array, kind: Array, x: Array, w: Array) -> None:
        """Row r comes `durations[kind[r]]` frames after the one before; 0 starts a track."""
        from .simulation_kernel import add_series

        add_series(rng, self._maps(durations), kind, x, w, False)
        if self.noise.any():
            add_series(rng, self._noise_map, 0 * kind, x, w, True)

    def _as_maps(self, transitions: Array, roots: Array) -> Array:
        return np.ascontiguousarray(np.dstack([transitions, roots / np.sqrt(1 + self.is_complex)]))

    @cached_property
    def _noise_map(self) -> Array:
        return self._as_maps(0 * self.noise[None], _root(self.noise)[None])

    @cached_property
    def _known_maps(self) -> dict[int, Array]:
        """By duration. A test simulates one model hundreds of times."""
        return {}

    def _maps(self, durations: Array) -> Array:
        if new := [duration for duration in durations.tolist() if duration not in self._known_maps]:
            self._known_maps.update(zip(new, self._worked_out_maps(np.array(new)), strict=True))
        return np.array([self._known_maps[duration] for duration in durations.tolist()])

    def _worked_out_maps(self, durations: Array) -> Array:
        p, k, n, covariance = self.positions, len(self.D), len(self.drift), self.state_covariance
        step, once, twice = self._frame_integrals
        # The state is extended by w over the frame just past, which is kept only where no frame was skipped.
        transitions, stationary = np.zeros((2, len(durations), n + k - p, n + k - p))
        transitions[durations > 0, :n, :n] = _powers(step, durations[durations > 0])
        transitions[durations == 1, n:, :n] = once[2 * p :]
        stationary[:, :n, :n] = covariance
        crossed, own = once @ covariance[:, 2 * p :], twice[2 * p :] @ covariance[:, 2 * p :]
        stationary[durations == 1] = np.block([[covariance, crossed], [crossed.T, own + own.T]])
        return self._as_maps(transitions, _root(stationary - transitions @ stationary @ transitions.swapaxes(1, 2)))


def _powers(matrix: Array, exponents: Array) -> Array:
    """`matrix` to each non-negative whole exponent, by repeated squaring."""
    result = np.tile(np.eye(len(matrix)), (len(exponents), 1, 1))
    for bit in range(int(exponents.max(initial=0)).bit_length()):
        wanted = (exponents >> bit) & 1 == 1
        result[wanted] = result[wanted] @ matrix
        matrix = matrix @ matrix
    return result


def _root(covariance: Array) -> Array:
    """R with R Rᵀ = `covariance`, which may be singular or a stack, and whose variables may differ in scale."""
    scale = np.sqrt(np.abs(np.diagonal(covariance, axis1=-2, axis2=-1)))[..., None]
    scale[scale == 0] = 1
    values, vectors = np.linalg.eigh(covariance / scale / scale.swapaxes(-1, -2))
    return scale * (vectors * np.sqrt(values.clip(0))[..., None, :]) @ vectors.swapaxes(-1, -2)
