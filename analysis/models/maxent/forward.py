"""The forward problem: moments of P = exp(N [J C + H·M]) / Z for N unit vectors (Agliari et al., Eq. S7).

Z is an integral over a common field u in which the cells are independent (Eq. S32), so every moment is an average of
single-cell moments over u. The printed Eqs. S9-S13 cancel catastrophically at small J or large N; these forms do not.
"""

import math
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ...data import Array
from ...errors import FitError
from .one_cell import decaying_partner, log_weight, response, susceptibility

# Integrands are followed down to e^-45 of their peak.
DEPTH = 45.0
# The paper's path for J < 0 serves while it cancels no more than this many e-folds.
CANCELLATION = 2.0
MOST_PANELS = 2000


class AxialMoments(NamedTuple):
    """Moments for a field along one axis. `along` and `across` are variances of M."""

    log_z: float
    correlation: float
    polarization: float
    correlation_variance: float
    covariance: float
    along: float
    across: float


@dataclass(frozen=True, eq=False)
class Moments:
    """log Z, the means of C and M, the total entropy in nats, and the covariance of one frame's (C, Mx, My[, Mz])."""

    log_z: float
    C: float
    M: Array
    entropy: float
    covariance: Array


class _Mixture(NamedTuple):
    """Quadrature nodes over the common field. `cosine` is its mean direction along H, `spread` the variance across."""

    u: Array
    log_weights: Array
    cosine: Array
    spread: Array


def moments(n: int, coupling: float, field: ArrayLike) -> Moments:
    """The model's moments for `n` cells, J = `coupling` and H = `field`, which has two or three components."""
    vector = np.asarray(field, float)
    dimensions, strength = len(vector), math.hypot(*vector)
    axial = axial_moments(n, coupling, strength, dimensions)
    axis = vector / strength if strength else np.eye(dimensions)[0]
    covariance = np.empty((dimensions + 1, dimensions + 1))
    covariance[0, 0] = axial.correlation_variance
    covariance[0, 1:] = covariance[1:, 0] = axial.covariance * axis
    covariance[1:, 1:] = axial.across * np.eye(dimensions) + (axial.along - axial.across) * np.outer(axis, axis)
    entropy = axial.log_z - n * (coupling * axial.correlation + strength * axial.polarization)
    return Moments(axial.log_z, axial.correlation, axial.polarization * axis, entropy, covariance)


def axial_moments(n: int, coupling: float, field: float, dimensions: int) -> AxialMoments:
    """The moments at a field of size `field` >= 0, by the law of total covariance over the common field."""
    a = coupling / (n - 1)
    if abs(a) < 1e-100:
        u = np.array([field], float)
        mixture = _Mixture(u, n * (log_weight(u, dimensions) + u), np.ones(1), np.zeros(1))
    else:
        mixture = _aligning(n, a, field, dimensions) if a > 0 else _opposing(n, -a, field, dimensions)
    u, log_weights, cosine, spread = mixture
    peak = log_weights.real.max()
    weights = np.exp(log_weights - peak)
    total = weights.sum().real
    if not total > 0:
        raise FitError("The partition function cannot be resolved at this coupling.")
    weights /= total

    across = susceptibility(u, dimensions)
    mean = u * across
    square = mean * mean
    along = 1 - (dimensions - 1) * across - square
    cosine_squared = 1 - (dimensions - 1) * spread
    correlation, polarization = (weights @ square).real, (weights @ (mean * cosine)).real
    excess, offset = square - correlation, mean * cosine - polarization
    pair_noise = 2 * (along**2 + (dimensions - 1) * across**2) / (n * (n - 1.0))
    second = [
        4 * square * along / n + pair_noise + excess**2,
        2 * mean * along * cosine / n + excess * offset,
        (across + (along - across) * cosine_squared) / n + offset**2 + square * (cosine_squared - cosine**2),
        (across + (along - across) * spread) / n + square * spread,
    ]
    log_z = n * math.log(_surface(dimensions)) + peak + math.log(total)
    return AxialMoments(float(log_z), float(correlation), float(polarization), *(second @ weights).real.tolist())


def independent_log_z(n: int, field: float, dimensions: int) -> float:
    """log Z at J = 0."""
    return n * (math.log(_surface(dimensions)) + float(log_weight(np.array(field), dimensions)) + field)


def sample_common_field(n: int, coupling: float, field: float, draws: int, rng: np.random.Generator) -> Array:
    """Draws of the common field in 2-D for J >= 0, as complex numbers with H along the real axis."""
    a = coupling / (n - 1)
    if a < 1e-20:
        return np.full(draws, complex(field))
    nodes = _aligning(n, a, field, 2).u
    edges = np.linspace(nodes[0], nodes[-1], 4097)
    log_density = _log_density((edges[1:] + edges[:-1]) / 2 - field, n, a, field, 2)
    mass = np.append(0, np.cumsum(np.exp(log_density - log_density.max())))
    size = np.interp(rng.random(draws) * mass[-1], mass, edges)
    return size * np.exp(1j * rng.vonmises(0, size * field / (2 * a)))


def _aligning(n: int, a: float, h: float, dimensions: int) -> _Mixture:
    """J > 0: one peak in x = u - h, on which the nodes close in."""
    nodes, weights = _gauss_legendre(96)
    reach = math.sqrt(4 * a * (DEPTH + 10))
    low, high = max(-h, -reach), 2 * a * n + reach
    while True:
        x = low + (high - low) * nodes
        log_density = _log_density(x, n, a, h, dimensions)
        inside = np.flatnonzero(log_density >= log_density.max() - DEPTH)
        start = x[inside[0] - 1] if inside[0] else low
        end = x[inside[-1] + 1] if inside[-1] + 1 < len(x) else high
        if end - start >= 0.6 * (high - low):
            break
        low, high = start, end
    z = (h + x) * h / (2 * a)
    spread = susceptibility(z, dimensions)
    log_weights = log_density + np.log(weights * (high - low)) + _log_prefactor(n, a, dimensions)
    return _Mixture(h + x, log_weights, z * spread, spread)


def _log_density(x: Array, n: int, a: float, h: float, dimensions: int) -> Array:
    u = h + x
    cells = n * (log_weight(u, dimensions) + u)
    return (dimensions - 1) * np.log(u) - x * x / (4 * a) + cells + log_weight(u * h / (2 * a), dimensions)


def _opposing(n: int, b: float, h: float, dimensions: int) -> _Mixture:
    """J < 0: along the line u = c + iy through the saddle point, or the paper's c = 0 when that is close enough."""
    c = _saddle(2 * b * n, h, dimensions)
    mean, slope = response(c, dimensions)
    cancelled = c * (2 * h - c) / (4 * b) - n * (float(log_weight(np.array(c), dimensions)) + c)
    shifted = cancelled > CANCELLATION
    if not shifted:
        c, slope = 0.0, 1 / dimensions
    y, weights = _panels(n, b, c, slope, dimensions)
    u = c + 1j * y
    z = u * h / (2 * b)
    log_weights = n * (log_weight(u, dimensions) + u) + np.log(weights) + _log_prefactor(n, -b, dimensions)
    if shifted:
        log_partner, cosine = decaying_partner(z, dimensions)
        # At tiny b, c - h itself would be rounding error.
        x = (-2 * b * n * mean if 2 * b * n < 1e-6 else c - h) + 1j * y
        log_weights += (dimensions - 1) * np.log(u) + x * x / (4 * b) + log_partner
        return _Mixture(u, log_weights, cosine, -cosine / z)
    log_weights += (dimensions - 1) * np.log(y) + (h * h - y * y) / (4 * b) + log_weight(z, dimensions) + z
    spread = susceptibility(z, dimensions)
    return _Mixture(u, log_weights, -z * spread, spread)


def _saddle(gain: float, h: float, dimensions: int) -> float:
    """The c with c + gain A(c) = h. A is concave, so Newton's method climbs to it from below."""
    c = max(h - gain, 0.0)
    for _ in range(100):
        mean, slope = response(c, dimensions)
        step = (h - c - gain * mean) / (1 + gain * slope)
        c += step
        if step <= 1e-9 * c:
            break
    return c


def _panels(n: int, b: float, c: float, slope: float, dimensions: int) -> tuple[Array, Array]:
    """Nodes and weights in y. With few cells the side lobes of f matter, so the range follows their envelope."""
    width = (1 / (2 * b) + n * slope) ** -0.5
    y = np.append(0, 4 * width * np.geomspace(3, MOST_PANELS, 24))
    u = c + 1j * y
    mean = u * susceptibility(u, dimensions)
    envelope = n * (log_weight(u, dimensions).real + np.log1p(np.abs(mean) ** 2) / 2) - y * y / (4 * b)
    negligible = envelope < envelope[0] - DEPTH
    if not negligible.any():
        raise FitError("The coupling is too negative for the partition function to be resolved.")
    count = round(y[negligible.argmax()] / (4 * width) + 0.4)
    nodes, weights = _gauss_legendre(32)
    return 4 * width * np.add.outer(np.arange(count), nodes).ravel(), 4 * width * np.tile(weights, count)


def _log_prefactor(n: int, a: float, dimensions: int) -> float:
    return math.log(_surface(dimensions)) - a * n - dimensions / 2 * math.log(4 * math.pi * abs(a))


def _surface(dimensions: int) -> float:
    return 2 * math.pi * (dimensions - 1)


@cache
def _gauss_legendre(count: int) -> tuple[Array, Array]:
    """Nodes and weights on (0, 1)."""
    nodes, weights = np.polynomial.legendre.leggauss(count)
    return (nodes + 1) / 2, weights / 2
