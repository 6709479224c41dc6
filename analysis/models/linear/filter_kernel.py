"""The Kalman filter of a stationary linear model, with the gradient of its likelihood by one backward pass.

The filter carries the covariance of its own estimate of the state, which starts at zero. It then needs only the
stationary covariance of one frame and no process noise. That covariance, and so the gain, depends on which values
were seen but not on what they were. Each such history is a node of a tree that all tracks share, and histories that
have converged share one node.
"""

import numpy as np

from ... import Array
from ...numerics.lanes import DOUBLE_WIDTH
from .matrix_kernel import add, add_product, kernel, padded, set_product, sweep

CONVERGED = 1e-11
# A step's code is (j << PATTERN_BITS) + pattern: it spans 2^j frames, and bit i says that variable i was seen.
PATTERN_BITS = 16
STEPS_AT_ONCE = 32  # whose derivatives are summed in one product


def cost_of_pieces(
    moves: Array, stationary: Array, codes: Array, values: Array, own_means: bool, pieces: Array
) -> tuple[float, Array, Array]:
    """Minus the log-likelihood of `pieces`, which are ranges of `codes` and `values`, and its derivatives by the two
    matrices. `moves[j]` (k + n, n) predicts the observations and the state 2^j frames ahead, and `stationary` is their
    joint covariance, with zeros in the state's own block.
    """
    path, parent, code, known, log_determinant, forward, backward, wide_moves = _grow_tree(
        moves, stationary, codes, pieces
    )
    cost, products = _filter_pieces(forward, backward, path, codes, values, pieces, own_means)
    cost_of_tree, by_moves, by_stationary = _fold_tree(
        wide_moves, path, parent, code, known, log_determinant, forward, products, values.shape[1]
    )
    return cost + cost_of_tree, by_moves, by_stationary


@kernel
def _grow_tree(narrow_moves: Array, stationary: Array, codes: Array, pieces: Array) -> tuple[Array, ...]:
    """Run the covariance recursion once for every distinct history.

    Returns each step's node; each node's parent, code, covariance, ln det and two matrices; and `moves` in padded rows.
    `forward` takes a row (state, observations) to (−precision · innovation, next state, innovation), and `backward`
    takes derivatives by (−innovation, next state) to those by the state.
    """
    spans, size, n = narrow_moves.shape
    k, steps = size - n, 0
    for piece in range(len(pieces)):
        steps += pieces[piece, 1] - pieces[piece, 0]
    path, parent, code = np.empty(steps, np.int64), np.empty(steps + 1, np.int64), np.empty(steps + 1, np.int64)
    # A node's outgoing edges form a linked list. An edge is named by the step that first took it.
    first_edge, next_edge, edge_code = (
        np.empty(steps + 1, np.int64),
        np.empty(steps, np.int64),
        np.empty(steps, np.int64),
    )
    known, log_determinant = np.empty((steps + 1, n, padded(n))), np.empty(steps + 1)
    forward, backward = np.empty((steps + 1, size, padded(size + k))), np.empty((steps + 1, size, padded(n)))
    joint, moved, work = np.zeros((size, padded(size))), np.zeros((size, padded(n))), np.zeros((1, padded(size)))
    moves, transposed = np.zeros((spans, size, padded(n))), np.zeros((spans, n, padded(size)))
    for span in range(spans):
        add(moves[span], narrow_moves[span], 1.0)
        add(transposed[span], narrow_moves[span].T, 1.0)
    known[0], first_edge[0] = 0.0, -1
    nodes, steady, step = 1, 0, 0
    for piece in range(len(pieces)):
        node = 0
        for row in range(pieces[piece, 0], pieces[piece, 1]):
            edge = first_edge[node]
            while edge >= 0 and edge_code[edge] != codes[row]:
                edge = next_edge[edge]
            if edge >= 0:
                path[step] = path[edge]
            else:
                span = codes[row] >> PATTERN_BITS
                set_product(moved, moves[span, :, :n], known[node], 1.0)
                set_product(joint, moved[:, :n], transposed[span], -1.0)
                for i in range(size):
                    for j in range(i + 1):
                        joint[i, j] = joint[j, i] = joint[i, j] + stationary[i, j]
                log_determinant[nodes] = sweep(joint, codes[row], k, work)
                settled = codes[row] == (1 << k) - 1
                known[nodes] = 0.0
                for i in range(n):
                    for j in range(n):
                        value = known[nodes, i, j] = -joint[k + i, k + j]
                        settled &= abs(value - known[node, i, j]) < CONVERGED * (1 + abs(value))
                if settled and steady > 0:
                    path[step] = steady
                else:
                    parent[nodes], code[nodes], first_edge[nodes] = node, codes[row], -1
                    forward[nodes, n:] = backward[nodes] = 0.0
                    add(forward[nodes, n:], joint[:k], 1.0)
                    for i in range(k):
                        forward[nodes, n + i, size + i] = 1.0
                    set_product(forward[nodes], transposed[span, :, :k], forward[nodes, n:], -1.0)
                    add(forward[nodes, :, k:], transposed[span, :, k:size], 1.0)
                    add(backward[nodes], moves[span], 1.0)
                    add_product(backward[nodes, k:], joint[k:, :k], moves[span], -1.0)
                    steady = nodes if settled else steady
                    path[step] = nodes
                    nodes += 1
                next_edge[step], edge_code[step], first_edge[node] = first_edge[node], codes[row], step
            node = path[step]
            step += 1
    return path, parent, code, known, log_determinant, forward[:nodes], backward, moves


@kernel
def _filter_pieces(
    forward: Array, backward: Array, path: Array, codes: Array, values: Array, pieces: Array, own_means: bool
) -> tuple[float, Array]:
    """The data's part of the cost, and for each node the summed products of what goes into `backward` and `forward`.

    `values` is (steps, independent series, k). With `own_means`, k constant series are filtered beside the one of
    data, and each piece's means are integrated out (restricted likelihood).
    """
    size, (_, series, k) = forward.shape[1], values.shape
    n, columns, longest = size - k, series + k if own_means else series, 0
    for piece in range(len(pieces)):
        longest = max(longest, pieces[piece, 1] - pieces[piece, 0])
    # A row for each step and column: padding, innovation, −precision · innovation, state, and the next observations.
    # A step writes up to the state, so all that does not wait for the step before is done in loops of its own.
    wide, lead = forward.shape[2], forward.shape[2] - size
    rows, shifted = np.zeros(((longest + 1) * columns, wide + k + DOUBLE_WIDTH)), np.zeros(forward.shape)
    for node in range(1, len(forward)):
        add(shifted[node, :, lead - k :], forward[node, :, size : size + k], 1.0)
        add(shifted[node, :, lead:], forward[node, :, :size], 1.0)
    by_rows = np.zeros(((longest + 1) * columns, padded(k) + padded(n)))
    products = np.zeros((len(forward), size, padded(size)))
    gram, mixing, work = (
        np.zeros((columns, padded(columns))),
        np.zeros((columns, columns)),
        np.zeros((1, padded(columns))),
    )
    steps, by_steps = rows.reshape(longest + 1, columns, -1), by_rows.reshape(longest + 1, columns, -1)
    for i in range(columns - series):
        steps[:, i, wide + i] = 1.0
    cost, offset = 0.0, 0
    for piece in range(len(pieces)):
        start, length, seen = pieces[piece, 0], pieces[piece, 1] - pieces[piece, 0], 0
        for c in range(series):
            for i in range(k):
                given, observed = values[start : start + length, c, i], steps[:, columns - series + c, wide + i]
                for t in range(length):
                    observed[t] = given[t]
        for t in range(length):
            seen |= codes[start + t]
            set_product(steps[t + 1, :, :wide], steps[t, :, wide - n : wide + k], shifted[path[offset + t]], 1.0)
        gram[:] = 0.0
        for c in range(columns):
            for other in range(0 if own_means else c, c + 1):
                total = 0.0
                for i in range(k):
                    innovation, weighted = steps[1:, c, lead - k + i], steps[1:, other, lead + i]
                    for t in range(length):
                        total -= innovation[t] * weighted[t]
                gram[c, other] = gram[other, c] = total

        # `mixing` is twice the derivative of this piece's cost by its Gram matrix.
        if own_means:
            cost += float(sweep(gram, seen, k, work) + gram[k, k]) / 2
            gram[k, k] = -1.0
            for i in range(columns):
                for j in range(columns):
                    mixing[i, j] = gram[i, k] * gram[j, k] - (gram[i, j] if max(i, j) < k else 0.0)
        else:
            for c in range(columns):
                cost += gram[c, c] / 2
                mixing[c, c] = 1.0

        for t in range(1, length + 1):
            set_product(by_steps[t, :, : padded(k)], mixing, steps[t, :, lead:], 1.0)
        by_steps[length, :, k:], end = 0.0, length
        for t in range(length - 1, -1, -1):
            node = path[offset + t]
            set_product(by_steps[t, :, k : k + padded(n)], by_steps[t + 1, :, :size], backward[node], 1.0)
            if end - t == STEPS_AT_ONCE or not t or path[offset + t - 1] != node:
                first, last = t * columns, end * columns
                add_product(
                    products[node], by_rows[first + columns : last + columns, :size].T, rows[first:, wide - n :], 1.0
                )
                end = t
        offset += length
    return cost, products


@kernel
def _fold_tree(
    moves: Array,
    path: Array,
    parent: Array,
    code: Array,
    known: Array,
    log_determinant: Array,
    forward: Array,
    products: Array,
    series: int,
) -> tuple[float, Array, Array]:
    """The determinants' part of the cost, and all derivatives by `moves` and `stationary`, from the leaves up."""
    size, n = moves.shape[1], known.shape[1]
    k, cost, visits = size - n, 0.0, np.zeros(len(forward))
    for node in path:
        visits[node] += series / 2
    by_known, by_moves = np.zeros((len(forward), n, padded(n))), np.zeros(moves.shape)
    by_stationary, whole = np.zeros((size, size)), np.zeros((size, padded(size)))
    weighted, carried, moved = np.zeros((size, padded(k))), np.zeros((k, padded(n))), np.zeros((size, padded(n)))
    for node in range(len(forward) - 1, 0, -1):
        span, above = code[node] >> PATTERN_BITS, parent[node]
        cost += visits[node] * log_determinant[node]
        set_product(weighted, products[node, :, :size], forward[node], 1.0)
        set_product(carried, forward[node, n:, k:size], by_known[node], 1.0)
        whole[:k] = 0.0
        for j in range(k):
            for i in range(k):
                whole[i, j] = -weighted[i, j] / 2 - visits[node] * forward[node, n + j, i]
            for i in range(n):
                whole[k + i, j] = carried[j, i] - weighted[k + i, j]
        for i in range(n):
            for j in range(n):
                whole[k + i, k + j] = -by_known[node, i, j]
        add_product(whole, forward[node, n:, k:size], whole[k:], -1.0)
        add_product(products[node], forward[node, n:, k:size], products[node, k:], -1.0)
        for i in range(size):  # rounding leaves an antisymmetric part too, which would grow
            for j in range(i + 1):
                whole[i, j] = whole[j, i] = (whole[i, j] + whole[j, i]) / 2
                by_stationary[i, j] = by_stationary[j, i] = by_stationary[i, j] + whole[i, j]
        set_product(moved, whole[:, :size], moves[span], 1.0)
        add(by_moves[span], products[node, :, :n], 1.0)
        add_product(by_moves[span], moved[:, :n], known[above], -2.0)
        add_product(by_known[above], moves[span, :, :n].T, moved, -1.0)
    return cost, by_moves[:, :, :n].copy(), by_stationary
