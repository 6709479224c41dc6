import numpy as np
import pytest
import scipy
from threadpoolctl import threadpool_limits

from amoeboid.analysis.numerics import embed, map_threads
from amoeboid.analysis.numerics.tsne import affinities
from amoeboid.analysis.numerics.tsne_kernels import descend


def literal_affinities(features, perplexity):
    n = len(features)
    conditional = np.zeros((n, n))
    for i in range(n):
        distances = np.sum((features - features[i]) ** 2, axis=1)
        near = np.argsort(distances)[1 : 3 * perplexity + 1]

        def weights(precision, squares=distances[near]):
            return scipy.special.softmax(-precision * squares)

        precision = scipy.optimize.brentq(lambda b: scipy.special.entr(weights(b)).sum() - np.log(perplexity), 0, 1e3)
        conditional[i, near] = weights(precision)
    return (conditional + conditional.T) / (2 * n)


@pytest.mark.parametrize("scale", [1e-6, 1, 1e6])
def test_affinities_equal_the_literal_formula_in_any_unit(scale):
    features = np.random.default_rng(0).standard_normal((300, 5))
    assert np.allclose(affinities(scale * features, 10).toarray(), literal_affinities(features, 10), atol=1e-7)


def test_a_step_goes_down_the_gradient_of_the_divergence():
    rng = np.random.default_rng(1)
    joint = affinities(rng.standard_normal((70, 4)), 10)
    before = rng.standard_normal((2, 70)).astype(np.float32)

    def divergence(flat):
        q = scipy.spatial.distance.squareform(1 / (1 + scipy.spatial.distance.pdist(flat.reshape(2, -1).T) ** 2))
        return scipy.special.rel_entr(joint.toarray(), q / q.sum()).sum()

    gradient = scipy.optimize.approx_fprime(before.ravel().astype(float), divergence, 1e-6)
    after = before.copy()
    sparse = joint.indptr.astype(np.int64), joint.indices.astype(np.uint32), joint.data.astype(np.float32)
    descend(after, *sparse, np.ones(1), np.zeros(1))
    first_gain, rate = 0.8, 70 / 4
    assert np.allclose((before - after).ravel(), first_gain * rate * gradient, atol=1e-5)


def test_separate_clusters_stay_separate():
    group = np.repeat(np.arange(3), 100)
    points = embed(np.random.default_rng(2).standard_normal((300, 10)) + 8 * np.eye(10)[group])
    neighbours = scipy.spatial.KDTree(points).query(points, 10)[1]
    assert (group[neighbours] == group[:, None]).all()


def test_a_map_has_the_same_bytes_alone_and_among_threads():
    features = np.random.default_rng(3).standard_normal((400, 24))
    with threadpool_limits(1):
        alone = embed(features).tobytes()
    assert {points.tobytes() for points in map_threads(embed, [features] * 3)} == {alone}


@pytest.mark.parametrize("features", [np.zeros((40, 3)), np.eye(2), np.arange(5.0)[:, None]])
def test_identical_or_few_points_give_a_finite_map(features):
    assert np.isfinite(embed(features)).all()
