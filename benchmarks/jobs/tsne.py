"""t-SNE of wavelet features, against scikit-learn and openTSNE (Barnes-Hut, its faster method at these sizes)."""

from collections.abc import Iterator, Mapping
from functools import partial

import numpy as np
import openTSNE
import scipy
from sklearn.manifold import TSNE

from amoeboid.analysis.data import Array
from amoeboid.analysis.numerics import FULL_REACH, embed, transform, wavelet_bank
from amoeboid.analysis.numerics.tsne import affinities
from benchmarks.race import Race


def wavelet_features(points: int) -> Array:
    """The 24 features of two smooth random series, like a cell's two m = 0 shape variables."""
    noise = np.random.default_rng(0).standard_normal((points + 2 * FULL_REACH, 2))
    series = scipy.signal.lfilter([1], np.poly([0.95, 0.5]), noise, axis=0)
    return transform(series, np.arange(points), wavelet_bank(FULL_REACH)).reshape(points, -1)


def divergence(features: Array, points: Array) -> float:
    """KL(P‖Q) with one P for every map, and Q summed over all pairs."""
    joint = affinities(features, 30).tocoo()
    total = 2 * np.sum(1 / (1 + scipy.spatial.distance.pdist(points, "sqeuclidean")))
    q = 1 / (1 + np.sum((points[joint.row] - points[joint.col]) ** 2, axis=1)) / total
    return float(scipy.special.rel_entr(joint.data, q).sum())


def no_worse(features: Array, ours: Array, peers: Mapping[str, Array]) -> str:
    own, theirs = divergence(features, ours), {name: divergence(features, points) for name, points in peers.items()}
    summary = f"KL {own:.3f}; " + ", ".join(f"{name} {value:.3f}" for name, value in theirs.items())
    assert own <= min(theirs.values()), summary
    return summary


def open_tsne(features: Array) -> Array:
    return np.asarray(openTSNE.TSNE(negative_gradient_method="bh", random_state=0).fit(features))


def races() -> Iterator[Race]:
    for points, goal in ((1764, 20), (5000, 12)):
        features = wavelet_features(points)
        yield Race(
            job=f"t-SNE, {points:,} points",
            ours=partial(embed, features),
            # Both take 750 steps, openTSNE's default.
            peers={
                "scikit-learn": partial(TSNE(max_iter=750, random_state=0).fit_transform, features),
                "openTSNE": partial(open_tsne, features),
            },
            goal=goal,
            check=partial(no_worse, features),
        )
