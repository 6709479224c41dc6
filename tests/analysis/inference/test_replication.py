"""What counts as independent, and the averages that rest on it."""

import numpy as np
import pytest
import scipy

from amoeboid.analysis.inference import Replication, deal, ragged_average
from amoeboid.analysis.inference.averages import RunningAverage
from amoeboid.analysis.quality import diagnose
from amoeboid.analysis.simulate import flawed


def study(cells, repeats=None):
    labels = {"repeat": list(repeats)} if repeats else {}
    return flawed.joined([flawed.walkers(seed, count, 5) for seed, count in enumerate(cells)], **labels)


@pytest.mark.parametrize(
    ("cells", "repeats", "level", "count", "scope"),
    [
        ([4] * 6, "aabbcc", "repeats", 3, ""),
        ([4] * 4, ["a", "a", "", ""], "repeats", 3, ""),
        ([4] * 6, "aaabbb", "movies", 6, "Two repeats are too few"),
        ([4] * 3, None, "movies", 3, ""),
        ([4] * 2, None, "cells", 8, "Two movies are too few"),
        ([40, 2, 2], None, "cells", 44, "One of the 3 movies holds most steps"),
        ([4], None, "cells", 4, ""),
        ([1] * 10, None, "cells", 10, ""),
    ],
)
def test_the_level_is_the_highest_with_enough_units(cells, repeats, level, count, scope):
    found = Replication.of(study(cells, repeats))
    assert (found.level, found.count, len(set(found.unit))) == (level, count, count)
    assert found.scope.startswith(scope) and bool(found.warnings) == bool(scope)


def test_pieces_of_a_cell_are_one_unit():
    tracks = flawed.broken(flawed.walkers(0, 40, time=10), 0)
    assert len(tracks.cells) > 200 and diagnose(tracks).replication.count < 60


def test_an_average_over_repeats_is_the_t_test_of_their_means():
    replication, rng = Replication.of(study([4] * 6, "aabbcc")), np.random.default_rng(0)
    values = rng.normal(size=24) + 5 * replication.unit
    expected = scipy.stats.ttest_1samp(values.reshape(3, 8).mean(axis=1), 0)
    found = ragged_average(values, np.ones(24), replication)
    assert (found.low, found.high, found.p) == pytest.approx((*expected.confidence_interval(), expected.pvalue))


def test_repeats_that_agree_by_luck_give_the_interval_over_cells():
    values = np.tile(np.arange(8.0), 3)
    found = ragged_average(values, np.ones(24), Replication.of(study([4] * 6, "aabbcc")))
    assert found.interval == pytest.approx(ragged_average(values, np.ones(24)).interval)


def test_batches_that_split_a_unit_give_the_same_average():
    replication, rng = Replication.of(study([4] * 3)), np.random.default_rng(1)
    values, weights = rng.normal(size=(12, 3)) + 4 * replication.unit[:, None], rng.integers(1, 9, 12)
    values[::2, 2] = np.nan
    running = RunningAverage((3,), replication)
    running.add(values[::2, :2], weights[::2], np.arange(0, 12, 2))
    running.add(values[1::2], weights[1::2], np.arange(1, 12, 2))
    assert np.array(running.average) == pytest.approx(np.array(ragged_average(values, weights, replication)))


def test_dealing_keeps_a_unit_together():
    replication = Replication.of(study([4, 6, 5]))
    assert deal(np.ones(15), replication=replication).tolist() == [2] * 4 + [0] * 6 + [1] * 5
