"""The Kalman filter of a persistent walk, run for several parameter sets side by side so that it vectorises.

The state is how far each of two velocities would still carry the cell (velocity times persistence time), and the
error of the last position. Besides x and y, the filter whitens the gaps themselves: they are what a drift of 1 adds
to the moves, so the best drift follows by regression.
"""

import math

import numpy as np
from numba import njit

from ... import Array

LANES = 8
# Rows of one work array, a value per lane. With fixed offsets the compiler can see that they do not overlap.
LOST_1, LOST_2, MOVE_VARIANCE, SHARED_1, SHARED_2, KICK_1, KICK_2, NOISE = range(0, 8 * LANES, LANES)
P_11, P_22, P_EE, P_12, P_1E, P_2E = range(8 * LANES, 14 * LANES, LANES)
STATE_X, STATE_Y, STATE_GAP = range(14 * LANES, 23 * LANES, 3 * LANES)
PRODUCT, LOG_VARIANCE, SQUARES, X_GAP, Y_GAP, GAP_GAP, END = range(23 * LANES, 30 * LANES, LANES)


@njit(cache=True, nogil=True, error_model="numpy", fastmath={"contract"})
def filter_moves(
    moves: Array,
    gap_code: Array,
    gaps: Array,
    pieces: Array,
    jobs: Array,
    walks: Array,
    by_piece: Array,
) -> Array:
    """Sum the likelihood's terms for each job and lane, with each movie's drift integrated out.

    A row of `pieces` is (begin, end, cell, movie, group), ordered by movie; movie -1 has no drift. A row of `jobs`
    is (first piece, last piece + 1, group left out). `walks` is (jobs, LANES, 6): time and diffusion coefficient
    of each component, the noise variance, and a Brownian diffusion coefficient. Smoothing can make the last two
    negative. Returns (jobs, LANES, 3): log-determinant, sum of squares and degrees of freedom per coordinate.
    A `by_piece` with rows receives lane 0's running sums after each piece.
    """
    totals = np.zeros((len(jobs), LANES, 3))
    # Each step waits for the one before. So two jobs on the same moves take turns, in little more time than one.
    work, transitions = np.zeros((2, END)), np.empty((len(gaps), 2, NOISE))
    first, second, prepared_for, job = work[0], work[1], np.full(len(gaps), -1), 0
    while job < len(jobs):
        together = 1 if job + 1 == len(jobs) else 2
        for column in range(3):
            together = together if jobs[job + together - 1, column] == jobs[job, column] else 1
        work[:] = 0.0
        for own in range(together):
            for lane in range(LANES):
                work[own, NOISE + lane], work[own, PRODUCT + lane] = walks[job + own, lane, 4], 1.0
        code, last_cell, last_end, freedom = -1, -1, -1, 0
        for piece in range(jobs[job, 0], jobs[job, 1]):
            begin, end, cell, movie = pieces[piece, 0], pieces[piece, 1], pieces[piece, 2], pieces[piece, 3]
            if pieces[piece, 4] != jobs[job, 2]:
                if cell != last_cell or begin != last_end:
                    for own in range(together):
                        _start_track(work[own], walks[job + own])
                for row in range(begin, end):
                    if gap_code[row] != code:
                        code = gap_code[row]
                        for own in range(together):
                            if prepared_for[code] != job:
                                _prepare(transitions[code, own], walks[job + own], gaps[code])
                            for entry in range(NOISE):
                                work[own, entry] = transitions[code, own, entry]
                        prepared_for[code] = job
                    _advance(first, moves[row, 0], moves[row, 1], gaps[code])
                    if together == 2:
                        _advance(second, moves[row, 0], moves[row, 1], gaps[code])
                    freedom += 1
                    if freedom % 16 == 0:
                        for own in range(together):
                            _take_logarithms(work[own])
                last_cell, last_end = cell, end
            if len(by_piece):
                _take_logarithms(work[0])
                for term in range(5):
                    by_piece[piece, term] = work[0, LOG_VARIANCE + term * LANES]
            if piece + 1 == jobs[job, 1] or pieces[piece + 1, 3] != movie:
                for own in range(together):
                    _close_movie(work[own], totals[job + own], movie >= 0)
        for own in range(together):
            for lane in range(LANES):
                totals[job + own, lane, 2] += freedom
        job += together
    return totals


@njit(inline="always")
def _start_track(work: Array, walk: Array) -> None:
    for entry in range(P_12, PRODUCT):
        work[entry] = 0.0
    for lane in range(LANES):
        work[P_11 + lane] = walk[lane, 0] * walk[lane, 1]
        work[P_22 + lane] = walk[lane, 2] * walk[lane, 3]
        work[P_EE + lane] = walk[lane, 4]


@njit(inline="always")
def _prepare(transition: Array, walk: Array, gap: float) -> None:
    """The exact transition over `gap` frames."""
    for lane in range(LANES):
        transition[MOVE_VARIANCE + lane] = walk[lane, 4] + 2 * gap * walk[lane, 5]
        for component in range(2):
            time, diffusion, at = walk[lane, 2 * component], walk[lane, 2 * component + 1], lane + component * LANES
            lost = -math.expm1(-gap / time) if time > 0 else 1.0
            transition[LOST_1 + at] = lost
            transition[SHARED_1 + at] = diffusion * time * lost * lost
            transition[KICK_1 + at] = diffusion * time * lost * (2 - lost)
            if gap < 1e-4 * time:  # the difference below would lose all its digits
                transition[MOVE_VARIANCE + lane] += diffusion * time * lost**3 * (2 / 3 + lost / 2)
            else:
                transition[MOVE_VARIANCE + lane] += diffusion * (2 * gap - time * lost * (2 + lost))


@njit(inline="always")
def _advance(work: Array, x: float, y: float, gap: float) -> None:
    for lane in range(LANES):
        lost_1, lost_2, noise = work[LOST_1 + lane], work[LOST_2 + lane], work[NOISE + lane]
        kept_1, kept_2 = 1 - lost_1, 1 - lost_2
        with_1 = work[P_11 + lane] * lost_1 + work[P_12 + lane] * lost_2 - work[P_1E + lane]
        with_2 = work[P_12 + lane] * lost_1 + work[P_22 + lane] * lost_2 - work[P_2E + lane]
        with_error = work[P_1E + lane] * lost_1 + work[P_2E + lane] * lost_2 - work[P_EE + lane]
        variance = with_1 * lost_1 + with_2 * lost_2 - with_error + work[MOVE_VARIANCE + lane]
        precision = 1 / variance
        next_1, next_2 = kept_1 * with_1 + work[SHARED_1 + lane], kept_2 * with_2 + work[SHARED_2 + lane]
        gain_1, gain_2, gain_error = next_1 * precision, next_2 * precision, noise * precision
        work[P_11 + lane] = kept_1 * kept_1 * work[P_11 + lane] + work[KICK_1 + lane] - gain_1 * next_1
        work[P_22 + lane] = kept_2 * kept_2 * work[P_22 + lane] + work[KICK_2 + lane] - gain_2 * next_2
        work[P_12 + lane] = kept_1 * kept_2 * work[P_12 + lane] - gain_1 * next_2
        work[P_1E + lane], work[P_2E + lane] = -gain_1 * noise, -gain_2 * noise
        work[P_EE + lane] = noise - gain_error * noise
        new_x = _innovation(work, STATE_X + lane, x, lost_1, lost_2, gain_1, gain_2, gain_error)
        new_y = _innovation(work, STATE_Y + lane, y, lost_1, lost_2, gain_1, gain_2, gain_error)
        new_gap = _innovation(work, STATE_GAP + lane, gap, lost_1, lost_2, gain_1, gain_2, gain_error)
        work[PRODUCT + lane] *= max(variance, 0.0)  # two negative ones must not pass for a likelihood
        work[SQUARES + lane] += (new_x * new_x + new_y * new_y) * precision
        work[X_GAP + lane] += new_x * (new_gap * precision)
        work[Y_GAP + lane] += new_y * (new_gap * precision)
        work[GAP_GAP + lane] += new_gap * (new_gap * precision)


@njit(inline="always")
def _innovation(
    work: Array, at: int, move: float, lost_1: float, lost_2: float, gain_1: float, gain_2: float, gain: float
) -> float:
    """The part of a move that the state at `at` did not predict. Updates that state."""
    spent_1, spent_2 = lost_1 * work[at], lost_2 * work[at + LANES]
    new = move - spent_1 - spent_2 + work[at + 2 * LANES]
    work[at] += gain_1 * new - spent_1
    work[at + LANES] += gain_2 * new - spent_2
    work[at + 2 * LANES] = gain * new
    return new


@njit(inline="always")
def _take_logarithms(work: Array) -> None:
    """A logarithm costs more than a whole step, so variances are multiplied for a while first."""
    for lane in range(LANES):
        work[LOG_VARIANCE + lane] += math.log(work[PRODUCT + lane])
        work[PRODUCT + lane] = 1.0


@njit(inline="always")
def _close_movie(work: Array, total: Array, has_drift: bool) -> None:
    _take_logarithms(work)
    for lane in range(LANES):
        total[lane, 0] += work[LOG_VARIANCE + lane]
        total[lane, 1] += work[SQUARES + lane]
        weight = work[GAP_GAP + lane]
        if has_drift and weight > 0:
            total[lane, 0] += math.log(weight)
            total[lane, 1] -= (work[X_GAP + lane] ** 2 + work[Y_GAP + lane] ** 2) / weight
            total[lane, 2] -= 1
    for entry in range(LOG_VARIANCE, END):
        work[entry] = 0.0
