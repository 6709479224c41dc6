"""Coordinates in which every point is a stable Langevin model.

The state's covariance C and the diffusivity D are built from Cholesky factors, and Ω is antisymmetric. Then
[A_x, A_v] = [−C_vẋ, Ω − D] C⁻¹ solves the Lyapunov equation, so it is stable. Variables are measured in units of
their own root mean square step.
"""

from collections.abc import Callable
from functools import cache
from types import ModuleType
from typing import NamedTuple

import numpy as np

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
        identity, below = np.eye(k), np.tri(k, k=-1)
        free = np.tile(np.tri(k, dtype=bool), (6, 1, 1))
        free[POSITION, p:] = False
        free[CROSS] = below * (np.arange(k) < p)
        free[CIRCULATION] = below
        free[NOISE] &= noise
        reach = np.append(spreads, np.full(k - p, np.inf))
        self._slots, self._cross_unit = np.flatnonzero(free), np.where(free[CROSS], np.minimum.outer(reach, reach), 0)
        layers = np.zeros((6, k, k))
        layers[POSITION, :p, :p] = np.diag(np.log(spreads))
        layers[DIFFUSION] = np.log(FIRST_DIFFUSION_ROOT) * identity
        layers[NOISE] = FIRST_NOISE * identity
        self.start = layers[free]
        self.is_noise = np.nonzero(free)[0] == NOISE

    def without_noise(self) -> "StableCoordinates":
        return StableCoordinates(self._spreads, self.variables, noise=False)

    def model(self, parameters: Array, scale: Array, is_complex: bool) -> LinearLangevin:
        """The model of variables whose root mean square steps are `scale`."""
        found, p = self.continuous(parameters), self.positions
        acceleration = found.acceleration * scale[:, None]
        return LinearLangevin(
            A_x=acceleration[:, :p] / scale[:p],
            A_v=acceleration[:, p:] / scale,
            D=found.diffusion * np.outer(scale, scale),
            noise=found.noise * np.outer(scale, scale),
            is_complex=is_complex,
        )

    def continuous(self, parameters: Array) -> Continuous:
        """The model, or a stack of models for a stack of parameters."""
        found = _kernels().continuous(
            np.array(parameters, ndmin=2, order="C"), self._slots, self._cross_unit, self.positions
        )
        return Continuous(*(stack if parameters.ndim > 1 else stack[0] for stack in found[:4]))

    def discrete(self, parameters: Array, spans: int) -> tuple[Array, Array, Callable[[Array, Array], Array]]:
        """The filter's `moves` and `stationary`, and the function that takes derivatives by them to the parameters."""
        kernels, layout = _kernels(), (self._slots, self._cross_unit)
        found = kernels.continuous(parameters[None], *layout, self.positions)
        acceleration, covariance, _, noise, layers, precision = (stack[0] for stack in found)
        moves, stationary, generator, stages = kernels.discrete(acceleration, covariance, noise, spans)

        def backwards(by_moves: Array, by_stationary: Array) -> Array:
            by_model = kernels.from_discrete(
                moves, generator, stages, by_moves, by_stationary, self.positions, self.variables
            )
            return kernels.from_continuous(acceleration, covariance, layers, precision, *by_model, *layout)

        return moves, stationary, backwards


@cache
def _kernels() -> ModuleType:
    """Importing numba is put off until a model is fitted, and is not repeated for each evaluation."""
    from . import parameter_kernel

    return parameter_kernel
