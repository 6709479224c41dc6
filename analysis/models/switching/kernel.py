"""The forward-backward pass over a hidden chain, with the likelihood's gradient.

A *slot* is one phase of the chain at one of the `NODES` speeds that a cell may have. Phases mix and nodes do not, so
all arithmetic is on the nodes of one phase at once, as `lanes`.
"""

import math
from typing import Any

import numpy as np
from numba import njit

from ... import Array
from ...numerics.lanes import SINGLE_WIDTH, Lanes, if_less, load, root, size_of, spread, store, sum_of
from .emission import (
    ACROSS,
    ALONG,
    BEND,
    CORE,
    FIELDS,
    KEEP,
    LIFT,
    NODES,
    POWER,
    PUSH,
    TAIL,
    WEIGHT_1,
    WEIGHT_2,
    WIDE,
)

assert NODES == SINGLE_WIDTH
TINY = 1e-20
FAINT = 1e-15  # no slot becomes less probable, so that none underflows
CORE_ENDS = 0.56  # its power is still far from underflow
# These allocate nothing, and so need not count references to their arrays.
_SETTINGS: dict[str, Any] = {"error_model": "numpy", "fastmath": True, "_nrt": False}
_compiled = njit(cache=True, nogil=True, **_SETTINGS)
_inlined = njit(forceinline=True, **_SETTINGS)


def forward_backward(
    products: Array,
    known: Array,
    starts: Array,
    group: Array,
    inputs: Array,
    slopes: Array,
    moves: tuple[Array, ...],
    value: Array,
) -> tuple[Array, Array, Array, Array]:
    """Each row's log-likelihood and posterior mean of a `value` (phases, NODES), each series' posterior over nodes, and
    each `group`'s change in log-likelihood for each of the `slopes` (parameters, as `inputs`). Without groups, there is
    no backward pass and no posterior mean.

    `moves` are the phases to and from which the chain can go, ordered by the first. `inputs` has rows of `NODES`
    numbers: the fields of `emission` for each number of known steps and phase, then the chance of starting in each
    phase, and last the chance of each move.
    """
    phases, longest = len(value), np.diff(starts).max()
    assert inputs.shape == ((3 * FIELDS + 1) * phases + len(moves[0]), NODES)
    found = np.zeros(len(known)), np.zeros(len(known)), np.zeros((len(starts) - 1, NODES), np.float32)
    into = np.searchsorted(moves[0], np.arange(phases + 1)), np.ascontiguousarray(moves[1])
    forward = *(aligned_rows(longest, phases) for _ in range(3)), np.empty(longest, np.float32)
    gradient = aligned_rows(group.max(initial=-1) + 1, len(inputs))
    backward = gradient, aligned_rows(2, phases)
    _passes(products, known, starts, group, inputs, len(slopes) > 0, into, value, forward, backward, found)
    return *found, (gradient.reshape(-1, inputs.size) @ slopes.reshape(-1, inputs.size).T).astype(float)


def aligned_rows(*shape: int) -> Array:
    """Zeros (*shape, NODES), of which no row straddles two cache lines."""
    count = math.prod(shape) * NODES
    room = np.zeros(count + NODES, np.float32)
    return room[-room.ctypes.data // room.itemsize % NODES :][:count].reshape(*shape, NODES)


@_compiled
def _passes(
    products: Array,
    known: Array,
    starts: Array,
    group: Array,
    inputs: Array,
    scored: bool,
    into: tuple[Array, ...],
    value: Array,
    forward: tuple[Array, ...],
    backward: tuple[Array, ...],
    found: tuple[Array, ...],
) -> None:
    """`joint` is `prior` times `density`, and an age's `scales` make it sum to 1."""
    (first_move, source), (prior, density, joint, scales), (gradient, later) = into, forward, backward
    log_likelihood, mean, nodes = found
    phases = len(value)
    start, chance = 3 * FIELDS * phases, (3 * FIELDS + 1) * phases
    for series in range(len(starts) - 1):
        first, length = starts[series], starts[series + 1] - starts[series]
        for age in range(length):
            row, now, total = first + age, age * phases, spread(0)
            seen, dots = known[row], _dots(products, row)
            for phase in range(phases):
                if age:
                    before = spread(0)
                    for move in range(first_move[phase], first_move[phase + 1]):
                        before += load(inputs, chance + move) * load(joint, now - phases + source[move])
                    before = before * scales[age - 1] + FAINT
                else:
                    before = load(inputs, start + phase) + FAINT
                emitted = _emitted(dots, inputs, (seen * phases + phase) * FIELDS) if seen >= 0 else spread(1)
                store(prior, now + phase, before)
                store(density, now + phase, emitted)
                store(joint, now + phase, before * emitted)
                total += before * emitted
            likelihood = sum_of(total)
            scales[age], log_likelihood[row] = 1 / likelihood, np.log(likelihood)
            store(nodes, series, total * scales[age])
        here, there = 0, phases  # the halves of `later` that are read, and written for the age before
        for phase in range(phases):
            store(later, here + phase, spread(1))
        for age in range(length - 1 if len(group) else -1, -1, -1):
            row, now, expected = first + age, age * phases, spread(0)
            seen, dots, sums = known[row], _dots(products, row), gradient[group[row]]
            for phase in range(phases):
                store(later, there + phase, spread(FAINT))
            for phase in range(phases):
                weight = load(later, here + phase) * scales[age]
                ahead = weight * load(density, now + phase)
                expected += weight * load(joint, now + phase) * load(value, phase)
                if age:
                    scaled = ahead * scales[age - 1]
                    for move in range(first_move[phase], first_move[phase + 1]):
                        _add(sums, chance + move, load(joint, now - phases + source[move]) * scaled)
                        _add(later, there + source[move], load(inputs, chance + move) * ahead)
                else:
                    _add(sums, start + phase, ahead)
                if seen >= 0 and scored:
                    fields = (seen * phases + phase) * FIELDS
                    _add_gradient(dots, inputs, fields, weight * load(prior, now + phase), sums)
            mean[row], here, there = sum_of(expected), there, here


@_inlined
def _add(array: Array, row: int, lanes: Lanes) -> None:
    store(array, row, load(array, row) + lanes)


@_inlined
def _dots(products: Array, row: int) -> tuple[float, ...]:
    return products[row, 0], products[row, 1], products[row, 2], products[row, 3], products[row, 4], products[row, 5]


@_inlined
def _step(dots: tuple[float, ...], table: Array, at: int) -> tuple[Lanes, ...]:
    """The step along and across the one that was predicted, and what follows from that. Its fields begin `at`."""
    p00, p01, p02, p11, p12, p22 = dots
    one, two = load(table, at + WEIGHT_1), load(table, at + WEIGHT_2)
    with_one, with_two = one * p11 + two * p12, one * p12 + two * p22
    square = size_of(one * with_one + two * with_two) + 1e-10
    inverse = 1 / root(square)
    reach, along = square * inverse, (one * p01 + two * p02) * inverse
    across = size_of(p00 - along * along)
    pull = load(table, at + PUSH) - load(table, at + BEND) * across
    free = if_less(size_of(pull), LIFT * reach, 1, 0)
    keep = load(table, at + KEEP) + (1 - free) * if_less(0, pull, LIFT, -LIFT)
    miss = along - keep * reach - free * pull
    distance = load(table, at + ALONG) * miss * miss + load(table, at + ACROSS) * across
    near, far = 1 / (1 + distance), 1 / (1 + WIDE * distance)
    near = if_less(near, CORE_ENDS, CORE_ENDS, near)
    fourth = (near * near) * (near * near)
    sixteenth = (fourth * fourth) * (fourth * fourth)
    core, tail = (sixteenth * sixteenth) * (sixteenth * sixteenth), far * far * far
    return core, tail, near, far, miss, across, along, reach, inverse, with_one, with_two, keep, free


@_inlined
def _emitted(dots: tuple[float, ...], table: Array, at: int) -> Lanes:
    terms = _step(dots, table, at)
    return load(table, at + CORE) * terms[0] + load(table, at + TAIL) * terms[1] + TINY


@_inlined
def _add_gradient(dots: tuple[float, ...], table: Array, at: int, weight: Lanes, sums: Array) -> None:
    """`weight` is the derivative of the log-likelihood by the density."""
    core, tail, near, far, miss, across, along, reach, inverse, with_one, with_two, keep, free = _step(dots, table, at)
    core, tail = weight * core, weight * tail
    by_distance = -POWER * load(table, at + CORE) * core * near - 3 * WIDE * load(table, at + TAIL) * tail * far
    by_miss = 2 * by_distance * load(table, at + ALONG) * miss
    by_across = by_distance * load(table, at + ACROSS) + free * by_miss * load(table, at + BEND)
    by_product = (by_miss - 2 * by_across * along) * inverse
    by_square = (by_miss * keep + by_product * along) * inverse
    _add(sums, at + WEIGHT_1, by_product * dots[1] - by_square * with_one)
    _add(sums, at + WEIGHT_2, by_product * dots[2] - by_square * with_two)
    _add(sums, at + KEEP, 0 - by_miss * reach)
    _add(sums, at + PUSH, 0 - free * by_miss)
    _add(sums, at + BEND, free * by_miss * across)
    _add(sums, at + ALONG, by_distance * miss * miss)
    _add(sums, at + ACROSS, by_distance * across)
    _add(sums, at + CORE, core)
    _add(sums, at + TAIL, tail)
