"""Coordinates in which every point is a stable Langevin model, and their map to what the filter needs.

The state's covariance C and the diffusivity D are built from Cholesky factors, and Ω is antisymmetric. Then
[A_x, A_v] = [−C_vẋ, Ω − D] C⁻¹ solves the Lyapunov equation, so it is stable. Variables are measured in units of
their own root mean square step.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import scipy

from ... import Array
from .process import LinearLangevin

# Parameters fill the lower triangles of six k × k layers. The last is a root of the noise's covariance.
POSITION, VELOCITY, DIFFUSION, CROSS, CIRCULATION, NOISE = range(6)
FIRST_DIFFUSION_ROOT, FIRST_NOISE = 0.7, 0.2


class Continuous(NamedTuple):
    acceleration: Array  # [A_x, A_v]
    covariance: Array
    diffusion: Array
    noise: Array

    @property
    def drift(self) -> Array:
        *stack, k, n = self.acceleration.shape
        kinematics = np.broadcast_to(np.eye(n - k, n, n - k), (*stack, n - k, n))
        return np.concatenate([kinematics, self.acceleration], axis=-2)


class StableCoordinates:
    """For k `variables`, the first of which are positions with the given standard deviations."""

    def __init__(self, spreads: Array, variables: int, noise: bool) -> None:
        p, k = len(spreads), variables
        self.positions, self.variables, self._spreads = p, k, spreads
        self._identity = np.eye(k)
        self._below = np.tri(k, k=-1)
        self._free = np.tile(np.tri(k, dtype=bool), (6, 1, 1))
        self._free[POSITION, p:] = False
        self._free[CROSS] = self._below * (np.arange(k) < p)
        self._free[CIRCULATION] = self._below
        self._free[NOISE] &= noise
        reach = np.append(spreads, np.full(k - p, np.inf))
        self._cross_unit = np.where(self._free[CROSS], np.minimum.outer(reach, reach), 0)
        layers = np.zeros((6, k, k))
        layers[POSITION, :p, :p] = np.diag(np.log(spreads))
        layers[DIFFUSION] = np.log(FIRST_DIFFUSION_ROOT) * self._identity
        layers[NOISE] = FIRST_NOISE * self._identity
        self.start = layers[self._free]
        self.is_noise = np.nonzero(self._free)[0] == NOISE

    def without_noise(self) -> "StableCoordinates":
        return StableCoordinates(self._spreads, self.variables, noise=False)

    def model(self, parameters: Array, scale: Array, is_complex: bool) -> LinearLangevin:
        """The model of variables whose root mean square steps are `scale`."""
        found, p = self.continuous(parameters)[0], self.positions
        acceleration = found.acceleration * scale[:, None]
        return LinearLangevin(
            A_x=acceleration[:, :p] / scale[:p],
            A_v=acceleration[:, p:] / scale,
            D=found.diffusion * np.outer(scale, scale),
            noise=found.noise * np.outer(scale, scale),
            is_complex=is_complex,
        )

    def discrete(self, parameters: Array, spans: int) -> tuple[Array, Array, Callable[[Array, Array], Array]]:
        """The filter's `moves` and `stationary`, and the function that takes derivatives by them to the parameters.

        Observations are x and the last frame's w. The filter's state is (x, v) and the error on the sum of w.
        """
        found, to_parameters = self.continuous(parameters)
        p, k = self.positions, self.variables
        n, q = p + k, k - p
        # One exponential gives e^Γ, the mean of w, its covariance with the state, and half its own covariance.
        generator = np.eye(n + 2 * q, k=p)
        generator[:q], generator[q + n :] = np.eye(q, n + 2 * q, q + 2 * p), 0
        generator[k : q + n] = np.hstack([np.zeros((k, q)), found.acceleration, np.zeros((k, q))])
        generator[q : q + n, q + n :] = found.covariance[:, 2 * p :]
        flow = scipy.linalg.expm(generator)
        inner, state, error = slice(q, q + n), slice(k, k + n), slice(k + n, None)

        moves = np.zeros((spans, k + n + q, n + q))
        moves[0, :p, :n], moves[0, p:k, :n], moves[0, state, :n] = flow[q:k, inner], flow[:q, inner], flow[inner, inner]
        moves[0, p:k, n:] = -np.eye(q)
        for j in range(1, spans):
            moves[j] = moves[j - 1] @ moves[j - 1, k:]
        half = np.zeros((k + n + q, k + n + q))
        half[:p, :p] = (found.covariance[:p, :p] + found.noise[:p, :p]) / 2
        half[: k + n, p:k] = np.vstack([flow[q:k, q + n :], flow[: q + n, q + n :]])
        half[state, :p] = found.covariance[:, :p]
        half[:k, p:k] += found.noise[:, p:]
        half[error, :k] = found.noise[p:]

        def backwards(by_moves: Array, by_stationary: Array) -> Array:
            for j in range(spans - 1, 0, -1):
                by_moves[j - 1] += by_moves[j] @ moves[j - 1, k:].T
                by_moves[j - 1, k:] += moves[j - 1].T @ by_moves[j]
            by_half, size = by_stationary + by_stationary.T, len(flow)
            by_rows = np.hstack([by_moves[0, : k + n, :n], by_half[: k + n, p:k]])
            # The adjoint of the exponential is a block of the exponential of a matrix twice the size.
            doubled = np.zeros((2 * size, 2 * size))
            doubled[: q + n, size + q :] = by_rows[p:]
            doubled[q:k, size + q :] += by_rows[:p]
            norm = np.abs(doubled).max() or 1.0
            doubled /= norm
            doubled[:size, :size] = doubled[size:, size:] = generator.T
            by_generator = scipy.linalg.expm(doubled)[:size, size:] * norm
            by_covariance = np.zeros((n, n))
            by_covariance[:, :p], by_covariance[:, 2 * p :] = by_half[state, :p], by_generator[inner, q + n :]
            by_covariance[:p, :p] += by_half[:p, :p] / 2
            by_noise = np.vstack([np.zeros((p, k)), by_half[error, :k]])
            by_noise[:p, :p] = by_half[:p, :p] / 2
            by_noise[:, p:] += by_half[:k, p:k]
            return to_parameters(by_generator[k : q + n, inner], by_covariance, by_noise)

        return moves, half + half.T, backwards

    def continuous(self, parameters: Array) -> tuple[Continuous, Callable[[Array, Array, Array], Array]]:
        """The model, or a stack of models for a stack of parameters.

        For one model, the function returned takes derivatives by its acceleration, covariance and noise back.
        """
        p, k, stack = self.positions, self.variables, parameters.shape[:-1]
        layers = np.zeros((*stack, 6, k, k))
        layers[..., self._free] = parameters
        diagonals = layers.diagonal(axis1=-2, axis2=-1)
        heights = np.exp(diagonals[..., :CROSS, :, None])
        roots = heights * (layers[..., :CROSS, :, :] * self._below + self._identity)
        position, velocity, diffusion = (roots @ roots.mT).swapaxes(0, -3)
        lower, circulation = layers[..., CROSS, :, :] * self._cross_unit, layers[..., CIRCULATION, :, :]
        cross = lower - lower.mT
        cross[..., p:] = 0
        slope = cross @ np.linalg.inv(position)
        covariance = np.empty((*stack, p + k, p + k))
        covariance[..., :p, :p], covariance[..., p:, p:] = position[..., :p, :p], velocity + slope @ cross.mT
        covariance[..., p:, :p], covariance[..., :p, p:] = cross[..., :p], cross[..., :p].mT
        precision = np.linalg.inv(covariance)
        product = np.concatenate([-covariance[..., p:, p : 2 * p], circulation - circulation.mT - diffusion], axis=-1)
        acceleration, noise = product @ precision, layers[..., NOISE, :, :]

        def backwards(by_acceleration: Array, by_covariance: Array, by_noise: Array) -> Array:
            by_product = by_acceleration @ precision
            by_covariance -= acceleration.T @ by_product
            by_covariance[p:, p : 2 * p] -= by_product[:, :p]
            by_covariance = by_covariance + by_covariance.T
            by_layers = np.zeros((6, k, k))
            by_cross = by_covariance[p:, p:] @ slope
            by_layers[POSITION] = -slope.T @ by_cross
            by_layers[POSITION, :p, :p] += by_covariance[:p, :p]
            by_layers[VELOCITY] = by_covariance[p:, p:]
            by_layers[DIFFUSION] = -by_product[:, p:] - by_product[:, p:].T
            by_roots = by_layers[:CROSS] @ roots
            by_heights = (by_roots * roots).sum(axis=2, keepdims=True)
            by_layers[:CROSS] = by_roots * heights * self._below + by_heights * self._identity
            by_cross[:, :p] += by_covariance[p:, :p]
            by_layers[CROSS] = (by_cross - by_cross.T) * self._cross_unit
            by_layers[CIRCULATION] = by_product[:, p:] - by_product[:, p:].T
            by_layers[NOISE] = (by_noise + by_noise.T) @ noise
            return by_layers[self._free]

        return Continuous(acceleration, covariance, diffusion, noise @ noise.mT), backwards
