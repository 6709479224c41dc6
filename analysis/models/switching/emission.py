"""How probable a step is, given the two before it and the way in which the cell moved during all three.

A persistent walk with noise gives the weights that predict the step, and the variance of the error. A cell of steady
speed has the same covariances, but its prediction is drawn to one length, and errs along an arc.
Errors are nearly Gaussian (Student's t with about 130 degrees of freedom), and a share has wide tails.
"""

from collections.abc import Callable
from math import lgamma
from typing import NamedTuple

import numpy as np

from ...data import Array
from ..walk import Lens, unit_msd

NODES = 16
# The error along the prediction is the step's component less KEEP · |prediction| + PUSH − BEND · across². With the
# squared errors times ALONG and ACROSS as q, the density is CORE / (1 + q)⁶⁴ + TAIL / (1 + WIDE q)³.
WEIGHT_1, WEIGHT_2, KEEP, PUSH, BEND, ALONG, ACROSS, CORE, TAIL = range(FIELDS := 9)
POWER, WIDE = 64, 13.0
# Times the prediction, the most that PUSH and BEND add. One that is nearly 0 has no direction to push along.
LIFT = 3.0

StepMoments = Callable[[Array], tuple[Array, ...]]


class Motion(NamedTuple):
    """Arrays that broadcast to (parameter sets, phases, nodes), in units of a typical step and its duration.

    Attributes
    ----------
    covariances : of the noiseless steps along one axis, in the order of `Steps.products`.
    steady : of the present step, from 0 for a Gaussian velocity to 1 for a constant speed.
    noise : the variance of the localisation error.
    tails : the share of steps with wide tails.
    """

    covariances: tuple[Array, ...]
    steady: Array
    noise: Array
    tails: Array


def step_moments(time: Array) -> tuple[Array, ...]:
    """Of a velocity of variance 1: a step's variance, its covariance with the velocity at either end, and theirs."""
    lost = -np.expm1(-1 / time)
    return 2 * time * (1 - time * lost), time * lost, 1 - lost


def moments_through(lens: Lens) -> StepMoments:
    """`step_moments` that give the covariances of steps over the lens's stride, as its smoothing leaves them."""
    if not lens.smooths:
        return step_moments
    logs = np.linspace(-4, 8, 600)
    times, shifts = np.exp(logs), np.arange(len(lens.overlap)) - len(lens.overlap) // 2
    lags = np.abs(np.arange(-1, 4)[:, None] + shifts / lens.stride)
    msd = times * (unit_msd(lags[:, None], times[:, None]) @ lens.overlap)
    variance, near, far = (np.diff(msd, 2, axis=0) / 2).clip(1e-12)
    curves = variance, np.sqrt(near), np.minimum(far / near, 1)
    return lambda time: tuple(np.interp(np.log(time), logs, curve) for curve in curves)


def emission_table(motion: Motion, coordinates: int) -> Array:
    """(parameter sets, steps known before: 0 to 2, phases, FIELDS, NODES)."""
    c00, c01, c02, c11, c12, c22 = motion.covariances
    twice = 2 * motion.noise
    signal = c00 / (c00 + twice)
    c00, c01, c11, c12, c22 = c00 + twice, c01 - motion.noise, c11 + twice, c12 - motion.noise, c22 + twice
    sets, phases, _ = np.broadcast_shapes(c00.shape, motion.steady.shape)
    table = np.zeros((FIELDS, 3, sets, phases, NODES))
    table[WEIGHT_1, 1] = c01 / c11
    table[WEIGHT_2, 2] = (c02 - c12 * table[WEIGHT_1, 1]) / (c22 - c12**2 / c11)
    table[WEIGHT_1, 2] = (c01 - c12 * table[WEIGHT_2, 2]) / c11
    explained = np.minimum(table[WEIGHT_1] * c01 + table[WEIGHT_2] * c02, 0.9999 * c00).clip(0)
    error, steady = c00 - explained, motion.steady * signal
    turned = steady * np.sqrt(explained / c00) * (1 - motion.noise / error).clip(0) * (coordinates > 1)
    sides = coordinates - 1
    along, across = error * (1 - turned), error * (1 + turned / max(sides, 1))
    table[BEND] = turned / (1.5 * np.sqrt(coordinates * c00))
    sag = table[BEND] * across
    along = along / (1 + 4 * sides * sag**2 / along)  # the arc accounts for the rest
    table[KEEP], table[PUSH] = 1 - steady, steady * np.sqrt(coordinates * explained) + sides * sag
    width = 2 * POWER - 2 - coordinates  # gives the core these variances
    table[ALONG], table[ACROSS] = 1 / (width * along), 1 / (width * across)
    height = np.sqrt(table[ALONG] * table[ACROSS] ** sides / np.pi**coordinates)
    core, tail = (np.exp(lgamma(power) - lgamma(power - coordinates / 2)) for power in (POWER, 3))
    table[CORE] = height * (core * (1 - motion.tails))
    table[TAIL] = height * (tail * WIDE ** (coordinates / 2) * motion.tails)
    return table.transpose(2, 1, 3, 0, 4)
