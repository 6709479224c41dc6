"""The Kalman filter of a stationary linear model, with the gradient of its likelihood by one backward pass.

The filter carries the covariance of its own estimate of the state, which starts at zero. It then needs only the
stationary covariance of one frame and no process noise. That covariance, and so the gain, depends on which values
were seen but not on what they were. Each such history is a node of a tree that all tracks share, and histories that
have converged share one node.
"""

import numba
import numpy as np

from ... import Array

CONVERGED = 1e-11
# A step's code is (j << PATTERN_BITS) + pattern: it spans 2^j frames, and bit i says that variable i was seen.
PATTERN_BITS = 16

kernel = numba.njit(cache=True, nogil=True, fastmath={"contract", "reassoc"}, error_model="numpy")


@kernel
def _sweep(matrix: Array, pattern: int, count: int) -> float:
    """Condition a covariance on those of its first `count` variables that are in `pattern`; give their ln det.

    Their columns become minus the precision above the regression coefficients; the others' become zero.
    """
    size, log_determinant = len(matrix), 0.0
    for pivot in range(count):
        if not (pattern >> pivot) & 1:
            for i in range(size):
                matrix[i, pivot] = matrix[pivot, i] = 0.0
            continue
        log_determinant += np.log(matrix[pivot, pivot])
        inverse = 1 / matrix[pivot, pivot]
        for i in range(size):
            if i != pivot:
                factor = matrix[i, pivot] * inverse
                for j in range(size):
                    matrix[i, j] -= factor * matrix[pivot, j]
                matrix[i, pivot] = factor
        for j in range(size):
            matrix[pivot, j] *= inverse
        matrix[pivot, pivot] = -inverse
    return log_determinant


@kernel
def _multiply(first: Array, second: Array, product: Array) -> None:
    for i in range(len(first)):
        for j in range(second.shape[1]):
            total = 0.0
            for inner in range(len(second)):
                total += first[i, inner] * second[inner, j]
            product[i, j] = total


@kernel
def _differ(first: Array, second: Array) -> bool:
    for i in range(len(first)):
        for j in range(i + 1):
            if not abs(first[i, j] - second[i, j]) < CONVERGED * (1 + abs(first[i, j])):
                return True
    return False


@kernel
def grow_tree(moves: Array, stationary: Array, codes: Array, pieces: Array) -> tuple[Array, ...]:
    """Run the covariance recursion once for every distinct history in `pieces`, which are ranges of `codes`.

    `moves[j]` (k + n, n) predicts the observations and the state 2^j frames ahead, and `stationary` is their joint
    covariance, with zeros in the state's own block. Returns each step's node, and each node's parent, code,
    covariance, gain (minus the precision above the Kalman gain) and ln det.
    """
    size, n = moves.shape[1:]
    k = size - n
    steps = 0
    for piece in range(len(pieces)):
        steps += pieces[piece, 1] - pieces[piece, 0]
    path, parent, code = np.empty(steps, np.int64), np.empty(steps + 1, np.int64), np.empty(steps + 1, np.int64)
    # A node's outgoing edges form a linked list. An edge is named by the step that first took it.
    first_edge, next_edge, edge_code = np.empty_like(parent), np.empty_like(path), np.empty_like(path)
    known, gain, log_determinant = np.empty((steps + 1, n, n)), np.empty((steps + 1, size, k)), np.empty(steps + 1)
    joint, moved = np.empty((size, size)), np.empty((size, n))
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
                move = moves[codes[row] >> PATTERN_BITS]
                _multiply(move, known[node], moved)
                for i in range(size):
                    for j in range(i + 1):
                        total = stationary[i, j]
                        for inner in range(n):
                            total -= moved[i, inner] * move[j, inner]
                        joint[i, j] = joint[j, i] = total
                log_determinant[nodes] = _sweep(joint, codes[row], k)
                for i in range(size):
                    for j in range(k):
                        gain[nodes, i, j] = joint[i, j]
                for i in range(n):
                    for j in range(n):
                        known[nodes, i, j] = -joint[k + i, k + j]
                parent[nodes], code[nodes], first_edge[nodes] = node, codes[row], -1
                complete = codes[row] == (1 << k) - 1
                settled = complete and not _differ(known[nodes], known[node])
                if settled and steady > 0:
                    path[step] = steady
                else:
                    steady = nodes if settled else steady
                    path[step] = nodes
                    nodes += 1
                next_edge[step], edge_code[step], first_edge[node] = first_edge[node], codes[row], step
            node = path[step]
            step += 1
    return path, parent[:nodes], code[:nodes], known[:nodes], gain[:nodes], log_determinant[:nodes]


@kernel
def filter_pieces(
    moves: Array, gain: Array, path: Array, codes: Array, values: Array, pieces: Array, own_means: bool
) -> tuple[float, Array, Array]:
    """The data's part of minus the log-likelihood, and its derivatives by `moves` and by each node's covariances.

    `values` is (steps, independent series, k). With `own_means`, k constant series are filtered beside the one of
    data, and each piece's means are integrated out (restricted likelihood).
    """
    size, n = moves.shape[1:]
    k, series = size - n, values.shape[1]
    columns = series + k if own_means else series
    longest = 0
    for piece in range(len(pieces)):
        longest = max(longest, pieces[piece, 1] - pieces[piece, 0])
    state, weighted = np.zeros((longest + 1, columns, n)), np.empty((longest, columns, k))
    by_moves, by_joint = np.zeros(moves.shape), np.zeros(gain.shape)
    gram, mixing = np.empty((columns, columns)), np.zeros((columns, columns))
    by_state, work, mixed = np.empty((columns, n)), np.empty(size), np.empty(k)
    cost, offset = 0.0, 0
    for piece in range(len(pieces)):
        start, length, seen = pieces[piece, 0], pieces[piece, 1] - pieces[piece, 0], 0
        gram[:] = 0.0
        for t in range(length):
            node, span = path[offset + t], codes[start + t] >> PATTERN_BITS
            seen |= codes[start + t]
            for c in range(columns):
                for i in range(size):
                    total = 0.0
                    for j in range(n):
                        total += moves[span, i, j] * state[t, c, j]
                    work[i] = total
                for i in range(k):
                    value = values[start + t, c - columns + series, i] if c >= columns - series else 1.0 * (c == i)
                    work[i] = value - work[i]
                for i in range(size):
                    total = 0.0
                    for j in range(k):
                        total += gain[node, i, j] * work[j]
                    if i < k:
                        weighted[t, c, i] = -total
                    else:
                        state[t + 1, c, i - k] = work[i] + total
                for other in range(0 if own_means else c, c + 1):
                    total = gram[c, other]
                    for i in range(k):
                        total += work[i] * weighted[t, other, i]
                    gram[c, other] = gram[other, c] = total

        # `mixing` is twice the derivative of this piece's cost by its Gram matrix.
        if own_means:
            cost += (_sweep(gram, seen, k) + gram[k, k]) / 2
            gram[k, k] = -1.0
            for i in range(columns):
                for j in range(columns):
                    mixing[i, j] = gram[i, k] * gram[j, k] - (gram[i, j] if max(i, j) < k else 0.0)
        else:
            for c in range(columns):
                cost += gram[c, c] / 2
                mixing[c, c] = 1.0

        by_state[:] = 0.0
        for t in range(length - 1, -1, -1):
            node, span = path[offset + t], codes[start + t] >> PATTERN_BITS
            for c in range(columns):
                for i in range(k):
                    own, carried = 0.0, 0.0
                    for other in range(columns):
                        own += mixing[c, other] * weighted[t, other, i]
                    for j in range(n):
                        carried += gain[node, k + j, i] * by_state[c, j]
                    work[i], mixed[i] = -(carried + own), -(carried + own / 2)
                for i in range(n):
                    work[k + i], by_state[c, i] = by_state[c, i], 0.0
                for i in range(size):
                    pull, push = work[i], mixed[i] if i < k else work[i]
                    for j in range(k):
                        by_joint[node, i, j] += push * weighted[t, c, j]
                    for j in range(n):
                        by_moves[span, i, j] += pull * state[t, c, j]
                        by_state[c, j] += pull * moves[span, i, j]
        offset += length
    return cost, by_moves, by_joint


@kernel
def fold_tree(
    moves: Array, parent: Array, code: Array, known: Array, gain: Array, by_joint: Array, by_moves: Array
) -> Array:
    """Carry the derivatives from the leaves to the root. Adds to `by_moves`, and returns that by `stationary`."""
    size, n = moves.shape[1:]
    k = size - n
    by_known, by_stationary, whole = np.zeros(known.shape), np.zeros((size, size)), np.empty((size, size))
    carried, moved, spread = np.empty((n, k)), np.empty((size, n)), np.empty((size, n))
    for node in range(len(parent) - 1, 0, -1):
        span, above = code[node] >> PATTERN_BITS, parent[node]
        for i in range(n):  # rounding leaves an antisymmetric part, which would grow
            for j in range(i):
                by_known[node, i, j] = by_known[node, j, i] = (by_known[node, i, j] + by_known[node, j, i]) / 2
        _multiply(by_known[node], gain[node, k:], carried)
        for i in range(k):
            for j in range(k):
                total = (by_joint[node, i, j] + by_joint[node, j, i]) / 2
                for inner in range(n):
                    total -= gain[node, k + inner, i] * carried[inner, j]
                whole[i, j] = total
        for i in range(n):
            for j in range(k):
                whole[k + i, j] = whole[j, k + i] = by_joint[node, k + i, j] / 2 + carried[i, j]
            for j in range(n):
                whole[k + i, k + j] = -by_known[node, i, j]
        _multiply(whole, moves[span], moved)
        _multiply(moved, known[above], spread)
        for i in range(size):
            for j in range(size):
                by_stationary[i, j] += whole[i, j]
            for j in range(n):
                by_moves[span, i, j] -= 2 * spread[i, j]
                for inner in range(n):
                    by_known[above, j, inner] -= moves[span, i, j] * moved[i, inner]
    return by_stationary
