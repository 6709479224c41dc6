import numpy as np
import pytest

from amoeboid.analysis.inference import monte_carlo, monte_carlo_test


def run(thresholds, seed=0):
    def draw(batch):
        return np.random.default_rng([seed, batch]).random((7, len(thresholds)))

    return monte_carlo_test(np.array(thresholds), draw, 199, lambda done: None)


@pytest.mark.parametrize("level", [0.01, 0.05, 0.25])
def test_p_is_uniform_under_the_null(level):
    rng = np.random.default_rng(0)
    p = np.concatenate([run(rng.random(500), seed).p for seed in range(20)])
    assert abs(np.mean(p <= level) - level) < 3 * np.sqrt(level * (1 - level) / len(p))


def test_it_stops_early_only_when_every_p_is_large():
    assert len(run([0.0]).simulated) == 20
    unreached = run([0.0, 2.0])
    assert len(unreached.simulated) == 199
    assert list(unreached.p) == [1, 1 / 200]


def test_the_number_of_cores_changes_nothing(monkeypatch):
    results = []
    for cores in (1, 5):
        monkeypatch.setattr(monte_carlo, "usable_cores", lambda cores=cores: cores)
        results.append([part.tobytes() for part in run([0.5, 0.85])])
    assert results[0] == results[1]
