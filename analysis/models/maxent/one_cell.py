"""One unit vector in a field u: its partition function f(u) and mean A(u) = f'/f, for real or complex u.

f is I0(u) in 2-D and sinh(u)/u in 3-D. Arguments have Re u >= 0, and logarithms leave out the growth e^u.
"""

import math

import numpy as np
import scipy

from ...data import Array

# Below this, coth u - 1/u loses more digits than its series.
SMALL_FIELD = 0.1
# Above this, four terms of K's asymptotic series are exact, and SciPy's K starts to lose digits.
LARGE_ARGUMENT = 1e4


def log_weight(u: Array, dimensions: int) -> Array:
    """log f(u) - u."""
    if dimensions == 3:
        twice = np.where(u == 0, 1e-300, 2 * u)
        return np.log(-np.expm1(-twice) / twice)
    if np.iscomplexobj(u):
        return np.log(scipy.special.ive(0, u)) - 1j * u.imag
    return np.log(scipy.special.i0e(u))


def susceptibility(u: Array, dimensions: int) -> Array:
    """A(u)/u, the variance across the field. It is 1/dimensions at u = 0."""
    if dimensions == 3:
        small, square = np.abs(u) < SMALL_FIELD, u * u
        series = 1 / 3 + square * (-1 / 45 + square * (2 / 945 + square * (-1 / 4725 + square * 2 / 93555)))
        safe = np.where(small, 1.0, u)
        return np.where(small, series, (1 / np.tanh(safe) - 1 / safe) / safe)
    safe = np.where(u == 0, 1e-100, u)
    if np.iscomplexobj(u):
        return scipy.special.ive(1, safe) / scipy.special.ive(0, safe) / safe
    return scipy.special.i1e(safe) / scipy.special.i0e(safe) / safe


def response(u: float, dimensions: int) -> tuple[float, float]:
    """A(u) and its slope A'(u), the variance along the field."""
    across = float(susceptibility(np.float64(u), dimensions))  # type: ignore[arg-type]
    mean = u * across
    if u > LARGE_ARGUMENT:  # the difference below would be rounding error
        return mean, (dimensions - 1) / (2 * u * u)
    return mean, 1 - (dimensions - 1) * across - mean * mean


def field_for(mean: float, dimensions: int) -> float:
    """The u >= 0 with A(u) = `mean`, which is below 1."""
    u = mean * (dimensions - mean * mean) / (1 - mean * mean)
    for _ in range(8):
        value, slope = response(u, dimensions)
        step = (mean - value) / slope
        u += step
        if abs(step) <= 1e-8 * u:
            break
    return u


def decaying_partner(z: Array, dimensions: int) -> tuple[Array, Array]:
    """log k(z) + z and -k'/k, where k, the solution of f's equation that decays, is (2/π) K0(z) or e^-z / z."""
    if dimensions == 3:
        return -np.log(z), 1 + 1 / z
    if np.abs(z).min() > LARGE_ARGUMENT:
        t, scale = 1 / (8 * z), np.sqrt(math.pi / (2 * z))
        k0, k1 = scale * (1 + t * (-1 + t * (4.5 - 37.5 * t))), scale * (1 + t * (3 + t * (-7.5 + 52.5 * t)))
    else:
        k0, k1 = scipy.special.kve(0, z), scipy.special.kve(1, z)
    return np.log(2 / math.pi * k0), k1 / k0
