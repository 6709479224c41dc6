"""t-SNE (van der Maaten and Hinton, 2008) with exact repulsion. A map is made on one core, so it never varies."""

from typing import Any

import numpy as np
import scipy

from .groups import Array, dot

# The exaggeration fades instead of stopping at once, which reaches a given divergence in fewer steps.
EXAGGERATION = np.concatenate([np.full(20, 12.0), np.geomspace(12, 1, 80), np.ones(200)])
MOMENTUM = np.where(EXAGGERATION > 1, 0.8, 0.9)
ROWS_AT_ONCE = 64


def embed(features: Array, perplexity: float = 30.0, seed: int = 0) -> Array:
    """Map `features` (points, dimensions) to (points, 2). The time grows with the square of the number of points."""
    from .tsne_kernels import descend

    joint = affinities(features, perplexity)
    points = np.ascontiguousarray(_start(features, seed).T, np.float32)
    starts, partners = joint.indptr.astype(np.int64), joint.indices.astype(np.uint32)
    descend(points, starts, partners, joint.data.astype(np.float32), EXAGGERATION, MOMENTUM)
    return (points - points.mean(axis=1, keepdims=True)).T.astype(float)


def affinities(features: Array, perplexity: float) -> Any:
    """The sparse symmetric matrix P, over 3 × `perplexity` neighbours a point. Few points lower the perplexity."""
    n = len(features)
    count = min(n - 1, int(3 * perplexity))
    neighbours, distances = _nearest(features, count)
    conditional = _with_perplexity(distances, max(count / 3, 1))
    matrix = scipy.sparse.csr_array((conditional.ravel(), neighbours.ravel(), count * np.arange(n + 1)), (n, n))
    matrix.sort_indices()
    return (matrix + matrix.T) / (2 * n)


def _nearest(features: Array, count: int) -> tuple[Array, Array]:
    """Each point's `count` nearest others, and their squared distances less a constant for each point."""
    neighbours, distances, centred = [], [], features - features.mean(axis=0)
    rows = np.column_stack([centred, np.ones(len(centred))])
    columns = np.vstack([-2 * centred.T, dot(centred, centred)])
    for first in range(0, len(features), ROWS_AT_ONCE):
        block = rows[first : first + ROWS_AT_ONCE] @ columns
        np.fill_diagonal(block[:, first:], np.inf)
        neighbours.append(np.argpartition(block, count - 1, axis=1)[:, :count].copy())
        distances.append(np.take_along_axis(block, neighbours[-1], axis=1))
    return np.concatenate(neighbours), np.concatenate(distances)


def _with_perplexity(distances: Array, perplexity: float) -> Array:
    """Gaussian weights per row, summing to one, with the width found by bisection on its logarithm."""
    excess = distances - distances.min(axis=1, keepdims=True)
    excess /= np.maximum(excess.mean(axis=1, keepdims=True), np.finfo(float).tiny)
    log_precision = np.zeros(len(excess))
    for stride in 16 * 0.5 ** np.arange(20):
        precision = np.exp(log_precision)
        weights = np.exp(-precision[:, None] * excess)
        total = weights.sum(axis=1)
        entropy = np.log(total) + precision * np.einsum("ij,ij->i", weights, excess) / total
        log_precision += np.where(entropy > np.log(perplexity), stride, -stride)
    return weights / total[:, None]


def _start(features: Array, seed: int) -> Array:
    """The first two principal components, shrunk, with a little noise that parts identical points."""
    centred = features - features.mean(axis=0)
    # einsum does not call BLAS, whose sums depend on its number of threads.
    axes = np.linalg.eigh(np.einsum("ni,nj->ij", centred, centred))[1][:, :-3:-1]
    scores = np.einsum("ni,ij->nj", centred, axes)
    start = 1e-6 * np.random.default_rng(seed).standard_normal((len(features), 2))
    start[:, : scores.shape[1]] += 1e-4 * scores / (scores[:, 0].std() or 1)
    return start
