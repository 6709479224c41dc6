"""The loops over the grid that a search for kinds spends its time in."""

import math

import numpy as np
from numba import njit

from ... import Array
from .components import FLATNESS, SKEW, SLOPE, SPEED, TIME, TIME_WIDTH, WEIGHT, WIDTH

LEAST = -20.0  # of a logarithm, since numbers too small for single precision slow every product down
NEGLIGIBLE = -28.0  # beside a track's highest log-likelihood


@njit(cache=True, nogil=True, error_model="numpy", fastmath=True)
def component_masses(parameters: Array, speeds: Array, times: Array) -> Array:
    """(sets, components, speeds, times), for `parameters` (sets, components, 8). `times` are evenly spaced."""
    masses = np.empty((len(parameters), parameters.shape[1], len(speeds), len(times)))
    heights, rows, step, floor = np.empty(len(speeds)), np.empty(len(speeds)), times[1] - times[0], math.exp(LEAST)
    for number in range(len(parameters)):
        shared, weights = parameters[number, 0], 0.0
        sharpness = math.exp(-2 * shared[TIME_WIDTH]) / 2
        bend = math.exp(-2 * sharpness * step**2)
        for own in parameters[number]:
            weights += math.exp(own[WEIGHT])
        for component in range(parameters.shape[1]):
            own, total = parameters[number, component], 0.0
            power, below, above = 2 * math.exp(own[FLATNESS]), own[SKEW] - own[WIDTH], -own[SKEW] - own[WIDTH]
            below, above = -math.exp(below), math.exp(above)
            for at in range(len(speeds)):
                faster = speeds[at] - own[SPEED]
                distance = faster * (above if faster > 0 else below)
                height = -(distance * distance if power == 2 else distance**power) / 2
                heights[at] = math.exp(height) if height > LEAST else floor
                total += heights[at]
                apart = times[0] - min(max(own[TIME] + shared[SLOPE] * faster, times[0] - 2), times[-1] + 2)
                # From node to node, a Gaussian changes by a ratio that itself changes by a constant one.
                value, rows[at] = math.exp(max(-sharpness * apart**2, -600.0)), 0.0
                ratio = math.exp(-sharpness * step * (2 * apart + step))
                for time in range(len(times)):
                    masses[number, component, at, time] = max(value, floor)
                    rows[at] += max(value, floor)
                    value, ratio = value * ratio, ratio * bend
            total *= weights / math.exp(own[WEIGHT])
            for at in range(len(speeds)):
                factor = heights[at] / (rows[at] * total)
                for time in range(len(times)):
                    masses[number, component, at, time] *= factor
    return masses


@njit(cache=True, nogil=True, error_model="numpy", fastmath=True)
def noise_weights(best: Array, variance: Array, shares: Array, noises: Array) -> Array:
    """(tracks, noises): each track's likelihood, summed at the ln noise that is nearest to each ratio's and time's.

    `best` and `variance` are those of `Profiles`, and `shares` is the noise's share of that variance at each ratio.
    """
    found, step = np.zeros((len(best), len(noises))), noises[1] - noises[0]
    for track in range(len(best)):
        for ratio in range(best.shape[1]):
            for time in range(best.shape[2]):
                if best[track, ratio, time] > LEAST:
                    node = (math.log(variance[track, ratio, time] * shares[ratio]) / 2 - noises[0]) / step
                    found[track, round(min(max(node, 0), len(noises) - 1))] += math.exp(best[track, ratio, time])
    return found


@njit(cache=True, nogil=True, error_model="numpy", fastmath=True)
def summed_over_noise(
    level: Array, best: Array, half: Array, prior: Array, ratio: Array, variance: Array, log_variance: Array
) -> Array:
    """(tracks, reaches, times): the likelihood, each track's up to a factor.

    `level` and the `best` variance are (tracks, ratios, times), and the log `prior` is (tracks, noises). The others
    are (noises, reaches): the number of the ratio of motion to noise, and the variance of a move.
    """
    (noises, reaches), times = ratio.shape, level.shape[2]
    found = np.full((len(level), reaches, times), math.exp(NEGLIGIBLE), np.float32)
    logs, peaks = np.empty((noises, reaches, times), np.float32), np.empty((noises, reaches), np.float32)
    for track in range(len(level)):
        for noise in range(noises):
            for reach in range(reaches):
                at, precision, peak = ratio[noise, reach], np.float32(1) / variance[noise, reach], np.float32(-1e30)
                offset = prior[track, noise] - half[track] * log_variance[noise, reach]
                for time in range(times):
                    value = half[track] * (level[track, at, time] - best[track, at, time] * precision) + offset
                    logs[noise, reach, time], peak = value, max(peak, value)
                peaks[noise, reach] = peak
        peak = peaks.max()
        for noise in range(noises):
            for reach in range(reaches):
                for time in range(times if peaks[noise, reach] - peak > NEGLIGIBLE else 0):
                    found[track, reach, time] += math.exp(logs[noise, reach, time] - peak)
    return found
