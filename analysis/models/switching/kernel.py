"""The forward-backward pass over a hidden chain, with the likelihood's gradient.

A *slot* is one phase of the chain at one of the `NODES` speeds that a cell may have: slot = phase · NODES + node.
All inner loops run over slots, in single precision and at fixed offsets, so that they vectorise.
"""

import numpy as np
from numba import njit

from ... import Array
from .emission import (
    ACROSS,
    ALONG,
    BEND,
    CORE,
    FIELDS,
    KEEP,
    LIFT,
    MOST_PHASES,
    NODES,
    POWER,
    PUSH,
    SLOTS,
    TAIL,
    WEIGHT_1,
    WEIGHT_2,
    WIDE,
)

F = np.float32
ONE, TWO, TINY = F(1), F(2), F(1e-20)
FAINT = F(1e-15)  # no slot becomes less probable, so that none underflows
COMING, START = 3 * FIELDS * SLOTS, (3 * FIELDS + MOST_PHASES) * SLOTS
CORE_ENDS = F(0.56)  # its power is still far from underflow


@njit(cache=True, nogil=True, error_model="numpy", fastmath=True)
def forward_backward(
    products: Array,
    known: Array,
    starts: Array,
    group: Array,
    inputs: Array,
    slopes: Array,
    going: Array,
    value: Array,
) -> tuple[Array, Array, Array, Array]:
    """Each row's log-likelihood and posterior mean of the slots' `value`, each series' posterior over nodes, and each
    `group`'s change in log-likelihood for each of the `slopes` (parameters, inputs). Without groups, there is no
    backward pass and no posterior mean.

    `inputs` has rows of `SLOTS` numbers, end to end: the fields of `emission` for each number of known steps, then for
    each shift the chance of coming to the slot from the phase so much later, counted cyclically, and last the chance
    of starting there. `going` has the chances of going to those phases.
    """
    assert len(inputs) == START + SLOTS  # numba's cache does not notice a change in `emission`
    sums, scores = np.zeros(len(inputs), F), np.zeros((group.max() + 1 if len(group) else 0, len(slopes)))
    table, coming, start = inputs[:COMING].reshape(3, -1), inputs[COMING:START], inputs[START:]
    by_table, by_coming, by_start = sums[:COMING].reshape(3, -1), sums[COMING:START], sums[START:]
    size = len(value)
    longest = np.max(starts[1:] - starts[:-1])
    log_likelihood, mean = np.zeros(len(known)), np.zeros(len(known))
    nodes = np.zeros((len(starts) - 1, NODES))
    prior, density = np.empty((longest, size), F), np.empty((longest, size), F)
    # What `_carry` reads holds the slots twice over, so that a cyclic shift is an offset.
    filtered, ahead = np.zeros((longest, 2 * SLOTS), F), np.zeros(2 * SLOTS, F)
    later, totals, ahead_again = np.empty(size, F), np.empty(longest, F), ahead[size:]
    for series in range(len(starts) - 1):
        first, length = starts[series], starts[series + 1] - starts[series]
        for age in range(length):
            row, here, emitted, kept = first + age, prior[age], density[age], filtered[age]
            if age:
                _carry(coming, filtered[age - 1], here)
            else:
                for slot in range(size):
                    here[slot] = start[slot] + FAINT
            if known[row] >= 0:
                _emit(products[row], table[known[row]], emitted)
            else:
                emitted[:] = ONE
            total = F(0)
            for slot in range(size):
                total += here[slot] * emitted[slot]
            totals[age], log_likelihood[row], again = ONE / total, np.log(total), kept[size:]
            for slot in range(size):
                kept[slot] = again[slot] = here[slot] * emitted[slot] * (ONE / total)
        for slot in range(size):
            nodes[series, slot % NODES] += filtered[length - 1, slot]
        for slot in range(size):
            later[slot] = ONE
        for age in range(length - 1 if len(group) else -1, -1, -1):
            row, here, emitted, scale, expected = first + age, prior[age], density[age], totals[age], F(0)
            for slot in range(size):
                weight = later[slot] * scale
                ahead[slot], here[slot] = weight * emitted[slot], weight * here[slot]
                expected += here[slot] * emitted[slot] * value[slot]
            for slot in range(size):
                ahead_again[slot] = ahead[slot]
            mean[row] = expected
            if known[row] >= 0:
                _add_gradient(products[row], table[known[row]], here, by_table[known[row]])
            if age:
                _count_moves(filtered[age - 1], ahead[:size], by_coming)
                _carry(going, ahead, later)
            else:
                for slot in range(size):
                    by_start[slot] += ahead[slot]
            following = row - 1 if age else starts[min(series + 2, len(starts) - 1)] - 1
            if group[following] != group[row] or (not age and series == len(starts) - 2):
                _collect(sums, slopes, scores[group[row]])
    return log_likelihood, mean, nodes, scores


@njit(cache=True, nogil=True, error_model="numpy", fastmath=True)
def _collect(sums: Array, slopes: Array, scores: Array) -> None:
    """Turn the gradient by the inputs into that by the parameters, and start it afresh."""
    for parameter in range(len(slopes)):
        total = F(0)
        for entry in range(len(sums)):
            total += sums[entry] * slopes[parameter, entry]
        scores[parameter] += total
    sums[:] = 0


@njit(cache=True, nogil=True, error_model="numpy", fastmath=True)
def _carry(bands: Array, source: Array, target: Array) -> None:
    for slot in range(len(target)):
        total = FAINT
        for shift in range(MOST_PHASES):
            total += bands[shift * SLOTS + slot] * source[shift * NODES + slot]
        target[slot] = total


@njit(cache=True, nogil=True, error_model="numpy", fastmath=True)
def _count_moves(before: Array, ahead: Array, counts: Array) -> None:
    for slot in range(len(ahead)):
        weight = ahead[slot]
        for shift in range(MOST_PHASES):
            counts[shift * SLOTS + slot] += before[shift * NODES + slot] * weight


@njit(inline="always")
def _step(p00: F, p01: F, p02: F, p11: F, p12: F, p22: F, table: Array, slot: int) -> tuple[F, ...]:
    """The step along and across the one that was predicted, and what follows from that."""
    one, two = table[WEIGHT_1 * SLOTS + slot], table[WEIGHT_2 * SLOTS + slot]
    with_one, with_two = one * p11 + two * p12, one * p12 + two * p22
    square = abs(one * with_one + two * with_two) + F(1e-10)
    inverse = ONE / np.sqrt(square)
    reach, along = square * inverse, (one * p01 + two * p02) * inverse
    across = abs(p00 - along * along)
    pull = table[PUSH * SLOTS + slot] - table[BEND * SLOTS + slot] * across
    free = ONE if abs(pull) < F(LIFT) * reach else F(0)
    keep = table[KEEP * SLOTS + slot] + (ONE - free) * (F(LIFT) if pull > 0 else F(-LIFT))
    miss = along - keep * reach - free * pull
    distance = table[ALONG * SLOTS + slot] * miss * miss + table[ACROSS * SLOTS + slot] * across
    near, far = max(ONE / (ONE + distance), CORE_ENDS), ONE / (ONE + F(WIDE) * distance)
    fourth = (near * near) * (near * near)
    sixteenth = (fourth * fourth) * (fourth * fourth)
    core, tail = (sixteenth * sixteenth) * (sixteenth * sixteenth), far * far * far
    return core, tail, near, far, miss, across, along, reach, inverse, with_one, with_two, keep, free


@njit(cache=True, nogil=True, error_model="numpy", fastmath=True)
def _emit(products: Array, table: Array, emitted: Array) -> None:
    p00, p01, p02, p11, p12, p22 = products[0], products[1], products[2], products[3], products[4], products[5]
    for slot in range(len(emitted)):
        terms = _step(p00, p01, p02, p11, p12, p22, table, slot)
        emitted[slot] = table[CORE * SLOTS + slot] * terms[0] + table[TAIL * SLOTS + slot] * terms[1] + TINY


@njit(cache=True, nogil=True, error_model="numpy", fastmath=True)
def _add_gradient(products: Array, table: Array, weights: Array, sums: Array) -> None:
    """`weights` are the derivatives of the log-likelihood by each slot's density."""
    p00, p01, p02, p11, p12, p22 = products[0], products[1], products[2], products[3], products[4], products[5]
    for slot in range(len(weights)):
        core, tail, near, far, miss, across, along, reach, inverse, with_one, with_two, keep, free = _step(
            p00, p01, p02, p11, p12, p22, table, slot
        )
        core, tail = weights[slot] * core, weights[slot] * tail
        by_distance = F(-POWER) * table[CORE * SLOTS + slot] * core * near
        by_distance -= F(3 * WIDE) * table[TAIL * SLOTS + slot] * tail * far
        by_miss = TWO * by_distance * table[ALONG * SLOTS + slot] * miss
        by_across = by_distance * table[ACROSS * SLOTS + slot] + free * by_miss * table[BEND * SLOTS + slot]
        by_product = (by_miss - TWO * by_across * along) * inverse
        by_square = -(by_miss * keep + by_product * along) * inverse
        sums[WEIGHT_1 * SLOTS + slot] += by_product * p01 + by_square * with_one
        sums[WEIGHT_2 * SLOTS + slot] += by_product * p02 + by_square * with_two
        sums[KEEP * SLOTS + slot] -= by_miss * reach
        sums[PUSH * SLOTS + slot] -= free * by_miss
        sums[BEND * SLOTS + slot] += free * by_miss * across
        sums[ALONG * SLOTS + slot] += by_distance * miss * miss
        sums[ACROSS * SLOTS + slot] += by_distance * across
        sums[CORE * SLOTS + slot] += core
        sums[TAIL * SLOTS + slot] += tail
