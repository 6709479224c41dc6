"""From `StableCoordinates` to the model and on to the filter's matrices, and derivatives all the way back.

`slots` says where each parameter lies in the layers, `cross_unit` (k, k) is the unit of the cross layer, and p is the
number of positions.
"""

import numpy as np

from ... import Array
from .matrix_kernel import add, add_inverse, add_product, add_times, inner, kernel, padded, set_product
from .parameters import CIRCULATION, CROSS, DIFFUSION, NOISE, POSITION, VELOCITY

TAYLOR_TERMS, TAYLOR_NORM = 12, 0.25  # the next term is below the rounding error
MOST_HALVINGS = 60


@kernel
def continuous(parameters: Array, slots: Array, cross_unit: Array, p: int) -> tuple[Array, ...]:
    """For a stack of parameters, the fields of a `Continuous`, then the layers with their roots and the precisions."""
    count, k, n = len(parameters), len(cross_unit), p + len(cross_unit)
    accelerations, covariances, precisions = np.zeros((count, k, n)), np.zeros((count, n, n)), np.zeros((count, n, n))
    diffusions, noises, flat = np.zeros((count, k, k)), np.zeros((count, k, k)), np.zeros((count, 6 * k * k))
    stacked = flat.reshape(count, 6, k, k)
    for model in range(count):
        for number in range(len(slots)):
            flat[model, slots[number]] = parameters[model, number]
        layers, covariance, product = stacked[model], covariances[model], np.zeros((k, n))
        for i in range(k):
            for layer in range(CROSS):
                height = layers[layer, i, i] = np.exp(layers[layer, i, i])
                for j in range(i):
                    layers[layer, i, j] *= height
            for j in range(min(i, p)):
                covariance[p + i, j] = covariance[j, p + i] = layers[CROSS, i, j] * cross_unit[i, j]
                if i < p:
                    covariance[p + j, i] = covariance[i, p + j] = -covariance[p + i, j]
        add_times(covariance, layers[POSITION, :p], layers[POSITION, :p].T, 1.0)
        add_times(covariance[p:, p:], layers[VELOCITY], layers[VELOCITY].T, 1.0)
        add_times(covariance[p:, p:], _slope(covariance, p), covariance[:p, p:], 1.0)
        add_times(diffusions[model], layers[DIFFUSION], layers[DIFFUSION].T, 1.0)
        add_times(noises[model], layers[NOISE], layers[NOISE].T, 1.0)
        add_inverse(precisions[model], covariance)
        add(product, covariance[p:, p : 2 * p], -1.0)
        for i in range(k):
            for j in range(k):
                product[i, p + j] = layers[CIRCULATION, i, j] - layers[CIRCULATION, j, i] - diffusions[model, i, j]
        add_times(accelerations[model], product, precisions[model], 1.0)
    return accelerations, covariances, diffusions, noises, stacked, precisions


@inner
def _slope(covariance: Array, p: int) -> Array:
    """The regression of the velocities on the positions."""
    precision, slope = np.zeros((p, p)), np.zeros((len(covariance) - p, p))
    add_inverse(precision, covariance[:p, :p])
    add_times(slope, covariance[p:, :p], precision, 1.0)
    return slope


@kernel
def from_continuous(
    acceleration: Array,
    covariance: Array,
    layers: Array,
    precision: Array,
    by_acceleration: Array,
    by_half: Array,
    by_noise: Array,
    slots: Array,
    cross_unit: Array,
) -> Array:
    """The derivatives by the parameters, from those by a model's acceleration, covariance (`by_half`) and noise."""
    k, p = len(acceleration), len(covariance) - len(acceleration)
    by_product, by_covariance, slope = np.zeros((k, p + k)), np.zeros((p + k, p + k)), _slope(covariance, p)
    add_times(by_product, by_acceleration, precision, 1.0)
    add_times(by_half, acceleration.T, by_product, -1.0)
    add(by_half[p:, p:], by_product[:, :p], -1.0)
    add(by_covariance, by_half, 1.0)
    add(by_covariance, by_half.T, 1.0)
    by_cross, by_squares = np.zeros((k, p)), np.zeros((6, k, k))
    add_times(by_cross, by_covariance[p:, p:], slope, 1.0)
    add(by_squares[POSITION], by_covariance[:p, :p], 1.0)
    add_times(by_squares[POSITION], slope.T, by_cross, -1.0)
    add(by_squares[VELOCITY], by_covariance[p:, p:], 1.0)
    add(by_cross, by_covariance[p:, :p], 1.0)
    flat, gradient = np.zeros(6 * k * k), np.zeros(len(slots))
    by_layers = flat.reshape(6, k, k)
    for i in range(k):
        for j in range(k):
            by_squares[DIFFUSION, i, j] = -by_product[i, p + j] - by_product[j, p + i]
            by_squares[NOISE, i, j] = by_noise[i, j] + by_noise[j, i]
            by_layers[CIRCULATION, i, j] = by_product[i, p + j] - by_product[j, p + i]
        for j in range(min(i, p)):
            by_layers[CROSS, i, j] = (by_cross[i, j] - (by_cross[j, i] if i < p else 0.0)) * cross_unit[i, j]
    add_times(by_layers[NOISE], by_squares[NOISE], layers[NOISE], 1.0)
    for layer in range(CROSS):
        by_root = np.zeros((k, k))
        add_times(by_root, by_squares[layer], layers[layer], 1.0)
        for i in range(k):
            for j in range(i):
                by_layers[layer, i, j] = by_root[i, j] * layers[layer, i, i]
            for j in range(i + 1):
                by_layers[layer, i, i] += by_root[i, j] * layers[layer, i, j]
    for number in range(len(slots)):
        gradient[number] = flat[slots[number]]
    return gradient


@inner
def _exponential(generator: Array) -> Array:
    """Every stage of e^G − 1: Horner's rule on the Taylor series of a halved G, and then the squarings."""
    size, norm, halvings = len(generator), 0.0, 0
    for i in range(size):
        total = 0.0
        for j in range(size):
            total += abs(generator[i, j])
        norm = max(norm, total)
    while norm > TAYLOR_NORM and halvings < MOST_HALVINGS:
        norm, halvings = norm / 2, halvings + 1
    stages = np.zeros((TAYLOR_TERMS + halvings + 1, size, padded(size)))
    for stage in range(len(stages) - 1):
        if stage < TAYLOR_TERMS:
            factor = 0.5**halvings / (TAYLOR_TERMS - stage)
            add(stages[stage + 1], generator, factor)
            add_product(stages[stage + 1], generator, stages[stage], factor)
        else:
            add(stages[stage + 1], stages[stage], 2.0)
            add_product(stages[stage + 1], stages[stage, :, :size], stages[stage], 1.0)
    return stages


@inner
def _from_exponential(generator: Array, stages: Array, by_flow: Array) -> Array:
    """The derivatives by G. They are carried transposed, which keeps the rows of every product contiguous."""
    size, halvings = len(generator), len(stages) - TAYLOR_TERMS - 1
    later, earlier = np.zeros(stages[0].shape), np.zeros(stages[0].shape)
    by_generator, wide = np.zeros(stages[0].shape), np.zeros(stages[0].shape)
    add(later, by_flow.T, 1.0)
    add(wide, generator, 1.0)
    for stage in range(len(stages) - 2, -1, -1):
        if stage < TAYLOR_TERMS:
            factor = 0.5**halvings / (TAYLOR_TERMS - stage)
            add(by_generator, later, factor)
            add_product(by_generator, stages[stage, :, :size], later, factor)
            set_product(earlier, later[:, :size], wide, factor)
        else:
            set_product(earlier, later[:, :size], stages[stage], 1.0)
            add_product(earlier, stages[stage, :, :size], later, 1.0)
            add(earlier, later, 2.0)
        later, earlier = earlier, later
    return by_generator[:, :size].T


@kernel
def discrete(acceleration: Array, covariance: Array, noise: Array, spans: int) -> tuple[Array, ...]:
    """The filter's `moves` and `stationary`, then what `from_discrete` needs.

    Observations are x and the last frame's w. The filter's state is (x, v) and the error on the sum of w.
    """
    k, n = acceleration.shape
    p, q = n - k, 2 * k - n
    # One exponential gives e^Γ, the mean of w, its covariance with the state, and half its own covariance.
    generator, flow = np.zeros((n + 2 * q, n + 2 * q)), np.zeros((n + 2 * q, n + 2 * q))
    for i in range(len(flow)):
        flow[i, i] = 1.0
    for i in range(k):
        generator[i, i + (q + 2 * p if i < q else p)] = 1.0
    add(generator[k:, q:], acceleration, 1.0)
    add(generator[q:, q + n :], covariance[:, 2 * p :], 1.0)
    stages, size = _exponential(generator), k + n + q
    add(flow, stages[-1, :, : len(flow)], 1.0)

    moves, half = np.zeros((spans, size, n + q)), np.zeros((size, size))
    add(moves[0], flow[q:k, q : q + n], 1.0)
    add(moves[0, p:], flow[: q + n, q : q + n], 1.0)
    for i in range(q):
        moves[0, p + i, n + i] = -1.0
    for j in range(1, spans):
        add_times(moves[j], moves[j - 1], moves[j - 1, k:], 1.0)
    add(half, covariance[:p, :p], 0.5)
    add(half, noise[:p, :p], 0.5)
    add(half[:, p:], flow[q:k, q + n :], 1.0)
    add(half[p:, p:], flow[: q + n, q + n :], 1.0)
    add(half[k:], covariance[:, :p], 1.0)
    add(half[:, p:], noise[:, p:], 1.0)
    add(half[k + n :], noise[p:], 1.0)
    stationary = np.zeros((size, size))
    add(stationary, half, 1.0)
    add(stationary, half.T, 1.0)
    return moves, stationary, generator, stages


@kernel
def from_discrete(
    moves: Array, generator: Array, stages: Array, by_moves: Array, by_stationary: Array, p: int, k: int
) -> tuple[Array, ...]:
    """The derivatives by the acceleration, covariance and noise. `by_stationary` is symmetric."""
    n, q = p + k, k - p
    for j in range(len(moves) - 1, 0, -1):
        add_times(by_moves[j - 1], by_moves[j], moves[j - 1, k:].T, 1.0)
        add_times(by_moves[j - 1, k:], moves[j - 1].T, by_moves[j], 1.0)
    by_flow, by_covariance, by_noise = np.zeros(generator.shape), np.zeros((n, n)), np.zeros((k, k))
    add(by_flow[q:, q:], by_moves[0, :p, :n], 1.0)
    add(by_flow[:, q:], by_moves[0, p : k + n, :n], 1.0)
    add(by_flow[q:, q + n :], by_stationary[:p, p:k], 2.0)
    add(by_flow[:, q + n :], by_stationary[p : k + n, p:k], 2.0)
    by_generator = _from_exponential(generator, stages, by_flow)
    add(by_covariance, by_stationary[:p, :p], 1.0)
    add(by_covariance, by_stationary[k : k + n, :p], 2.0)
    add(by_covariance[:, 2 * p :], by_generator[q : q + n, q + n :], 1.0)
    add(by_noise, by_stationary[:p, :p], 1.0)
    add(by_noise[:, p:], by_stationary[:k, p:k], 2.0)
    add(by_noise[p:], by_stationary[k + n :, :k], 2.0)
    return by_generator[k : q + n, q : q + n], by_covariance, by_noise
