"""The compiled filter that foretells each point of a track from those before it. Times are in strides."""

import numba
import numpy as np

from ... import Array
from ...numerics.lanes import DOUBLE_WIDTH, at_least, at_most, first, load, root, small, store

LARGEST_SURPRISE = 12.0  # a squared error, in variances, beyond which a cell's kicks are not raised further
TINY = 1e-9


@numba.njit(inline="always")
def _multiply(out: Array, left: Array, right: Array, rows: int, inner: int, columns: int) -> None:
    for i in range(rows):
        for j in range(columns):
            total = 0.0
            for k in range(inner):
                total += left[i, k] * right[k, j]
            out[i, j] = total


@numba.njit(inline="always")
def _carry(cover: Array, flow: Array, added: Array, size: float, work: Array, n: int) -> None:
    """A covariance through the `flow`, in place."""
    _multiply(work, flow, cover, n, n, n)
    for i in range(n):
        for j in range(i + 1):
            total = size * added[i, j]
            for k in range(n):
                total += work[i, k] * flow[j, k]
            cover[i, j] = cover[j, i] = total


@numba.njit(inline="always")
def _drag(square: float, rising: float, falling: float, falls: bool) -> tuple[float, float]:
    """The nonlinear part of `Dynamics.drag`, and its slope."""
    share = 1 / root(1 + square) if falls else 0.0
    return rising * square + falling * share, rising - falling * share * share * share / 2


@numba.njit(cache=True, nogil=True, fastmath={"contract", "reassoc", "arcp"}, error_model="numpy")
def foretell(
    speed_variance: tuple[float, ...],
    position: Array,
    gap: Array,
    counted: Array,
    anchor: Array,
    force: Array,
    stiffness: Array,
    terms: Array,
    frictions: Array,
    all_kicks: Array,
    noises: Array,
    shape: Array,
    substeps: int,
    doublings: int,
) -> tuple[Array, Array, Array, Array]:
    """A Gaussian filter of position and velocity, which is Kalman's where force and friction are linear.

    On the way to a row the force is `force + stiffness @ (x − anchor)`. `gap` is the time that this takes: 0 where the
    filter starts afresh, and −1 where it also meets a new cell. `speed_variance` is a tuple so that the loops over
    axes are unrolled. `shape` holds `rising`, `falling`, `growing`, `jitter`, `smear`, `spread`, `inertia`.
    The friction is linearised anew in each of the `substeps`, whose flow is that of a shorter time, doubled so often.
    It runs `DOUBLE_WIDTH` models at once: the last axis of `frictions` to `shape`, and of the errors and variances.

    Returns, for the `counted` rows, each coordinate's error, its variance, and by how many SDs the forecast changes
    with each of the force's `terms` (terms, axes, rows); and for all rows the factor on the cell's kicks, as learnt.
    These last two are of the first model.
    """
    d, rows, count = len(speed_variance), len(gap), len(terms)
    n, span, h = 2 * d, 1 / substeps, 1 / (substeps << doublings)
    rising, falling, growing, jitter = load(shape, 0), load(shape, 1), load(shape, 2), load(shape, 3)
    smear, spread, inertia = load(shape, 4), load(shape, 5), load(shape, 6)
    nonlinear, falls = shape[:3].any(), shape[1].any()
    friction, kicks, noise = small((d, d)), small((d, d)), small(d)
    for i in range(d):
        noise[i] = load(noises, i)
        for j in range(d):
            friction[i, j], kicks[i, j] = load(frictions, i * d + j), load(all_kicks, i * d + j)
    kept, written = np.count_nonzero(counted), 0
    errors, variances, factors = (
        np.empty((kept + 1, d, DOUBLE_WIDTH)),
        np.empty((kept + 1, d, DOUBLE_WIDTH)),
        np.ones(rows),
    )
    slopes, here, spring = np.empty((kept + 1, d, count)), np.empty((d, count)), small((d, d))
    mean, push, gain = small(n), small(d), small(n)
    cover, flow, added, work = small((n, n)), small((n, n)), small((n, n)), small((n, n))
    drag, pull, system, yields = small((d, d)), small((d, d)), small((d, d)), small((d, d))
    answer, square, steep = small((n, d)), small((n, n)), small((d, d))
    change, turn = np.zeros((n, count)), np.zeros((n, count))
    factor, earlier, later, latest, learnt, size = 1.0, 1.0, 1.0, 1.0, 0.0, 1.0
    for row in range(rows):
        if gap[row] < 0:
            earlier, later, latest, learnt = 1.0, 1.0, 1.0, 0.0
        # A cell's kicks are learnt from its past alone, or its weight would depend on the error that it weighs.
        # That leaves out the last two errors too, since one misplaced point makes three large ones in a row.
        factor, earlier, later = earlier, later, latest
        factors[row] = first(factor)
        if gap[row] <= 0:
            change.fill(0.0)
            for i in range(n):
                for j in range(n):
                    cover[i, j] = 0.0
            for i in range(d):
                mean[i], mean[d + i] = position[row, i], 0.0
                cover[i, i], cover[d + i, d + i] = noise[i], speed_variance[i] * factor
            continue
        for i in range(d):
            for j in range(d):
                spring[i, j] = inertia * stiffness[row, i, j]
            for term in range(count):
                here[i, term] = first(inertia) * terms[term, i, row]
        for substep in range(gap[row] * substeps):
            if nonlinear or substep == 0:
                # The friction is averaged over what is unknown of the velocity, halfway through the substep.
                known, unknown, kicked, linear = 0.0, 0.0, 0.0, 0.0
                for i in range(d):
                    known, unknown = known + mean[d + i] * mean[d + i] / d, unknown + cover[d + i, d + i] / d
                    kicked, linear = kicked + kicks[i, i] / d, linear + friction[i, i] / d
                extra, slope = _drag(known + unknown, rising, falling, falls)
                size = factor * (1 + growing * (known + unknown - 1))
                left = 1 / at_least(1 + span * (linear + extra + 2 * slope * (known + unknown) / d), 0.5)
                extra, slope = _drag(known + left * (unknown + size * kicked * span / 2), rising, falling, falls)
                for i in range(d):
                    for j in range(d):
                        unsure = left * (cover[d + i, d + j] + size * kicks[i, j] * span / 2)
                        drag[i, j] = friction[i, j] + extra * (i == j) + 2 * slope * unsure / d
                        steep[i, j] = drag[i, j] + 2 * slope * mean[d + i] * mean[d + j] / d
                        pull[i, j] = spring[i, j] * h / 2 - steep[i, j]
                        system[i, j], yields[i, j] = (i == j) - h * pull[i, j] / 2, h * (i == j)
                # The implicit midpoint rule, which no stiffness upsets: the velocity changes by `yields @ push`.
                for i in range(d):
                    pivot = 1 / system[i, i]
                    for j in range(d):
                        system[i, j], yields[i, j] = system[i, j] * pivot, yields[i, j] * pivot
                    for k in range(d):
                        share = system[k, i] * (k != i)
                        for j in range(d):
                            system[k, j] -= share * system[i, j]
                            yields[k, j] -= share * yields[i, j]
                _multiply(work, yields, kicks, d, d, d)
                for i in range(d):
                    for j in range(d):
                        by_place, by_speed, kick = 0.0, 0.0, 0.0
                        for k in range(d):
                            by_place += yields[i, k] * spring[k, j]
                            by_speed += yields[i, k] * pull[k, j]
                            kick += work[i, k] * yields[j, k] / h
                        flow[i, j], flow[i, d + j] = (i == j) + h * by_place / 2, h * ((i == j) + by_speed / 2)
                        flow[d + i, j], flow[d + i, d + j] = by_place, (i == j) + by_speed
                        added[i, j] = kick * h * h / 4 + jitter * kicks[i, j] * h
                        added[i, d + j], added[d + i, j], added[d + i, d + j] = kick * h / 2, kick * h / 2, kick
                        answer[i, j], answer[d + i, j] = yields[i, j] * h / 2, yields[i, j]
                for _ in range(doublings):
                    _carry(added, flow, added, 1.0, work, n)
                    _multiply(work, flow, answer, n, n, d)
                    _multiply(square, flow, flow, n, n, n)
                    for i in range(n):
                        for j in range(d):
                            answer[i, j] += work[i, j]
                        for j in range(n):
                            flow[i, j] = square[i, j]
            for i in range(d):
                total = inertia * force[row, i]
                for j in range(d):
                    total += spring[i, j] * (mean[j] - anchor[row, j]) + (steep[i, j] - drag[i, j]) * mean[d + j]
                push[i] = total
            for i in range(n):
                total = mean[i] if i < d else 0.0
                for j in range(d):
                    total += flow[i, d + j] * mean[d + j] + answer[i, j] * push[j]
                gain[i] = total
            for i in range(n):
                mean[i] = gain[i]
            _carry(cover, flow, added, size, work, n)
            if count:
                for i in range(n):
                    for term in range(count):
                        moved = 0.0
                        for j in range(d):
                            moved += first(flow[i, j]) * change[j, term] + first(flow[i, d + j]) * change[d + j, term]
                            moved += first(answer[i, j]) * here[j, term]
                        turn[i, term] = moved
                for i in range(n):
                    for term in range(count):
                        change[i, term] = turn[i, term]
        for axis in range(d):
            unsharp = at_least(noise[axis] + smear * (size - 1) * kicks[axis, axis], 0.0)
            error, variance = position[row, axis] - mean[axis], at_least(cover[axis, axis] + unsharp, TINY)
            store(errors, written * d + axis, error)
            store(variances, written * d + axis, variance)
            for term in range(count):
                turn[0, term] = change[axis, term]
                slopes[written, axis, term] = turn[0, term] / np.sqrt(first(variance))
            for i in range(n):
                gain[i] = cover[i, axis] / variance
            for i in range(n):
                mean[i] += gain[i] * error
                for j in range(n):
                    cover[i, j] -= gain[i] * gain[j] * variance
                for term in range(count):
                    change[i, term] -= first(gain[i]) * turn[0, term]
            telling = at_least(variance - unsharp, 0.0) / (variance + unsharp)
            learnt += telling * telling / 2
            surprise = at_most(error * error / variance, LARGEST_SURPRISE) - 1
            latest *= 1 + telling * spread / 2 / (1 + spread * learnt) * surprise
        written += counted[row]
    return errors[:kept], variances[:kept], slopes[:kept], factors
