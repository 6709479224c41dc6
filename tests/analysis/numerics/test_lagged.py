import numpy as np
import pytest
from hypothesis import given, strategies as st

from amoeboid.analysis.inference import ragged_average
from amoeboid.analysis.numerics import lagged

ADVANCES = st.lists(st.lists(st.sampled_from([1, 1, 1, 1, 2, 3, 11, 10**9]), min_size=1, max_size=40), min_size=1)


def layout(advances):
    return np.concatenate([np.cumsum(own) for own in advances]), np.cumsum([0, *map(len, advances)])


def per_cell(batches, shape):
    sums, pairs = np.zeros(shape, complex), np.zeros(shape)
    for batch in batches:
        sums[batch.cells, : batch.sums.shape[1]] += batch.sums
        pairs[batch.cells, : batch.sums.shape[1]] += batch.pairs
    return sums, pairs


def literal(term, frame, starts, shape):
    sums, pairs = np.zeros(shape, complex), np.zeros(shape)
    for cell in range(len(starts) - 1):
        for early in range(starts[cell], starts[cell + 1]):
            for late in range(early, starts[cell + 1]):
                if (lag := frame[late] - frame[early]) < shape[1]:
                    value = term(late, early)
                    sums[cell, lag] += np.nan_to_num(value)
                    pairs[cell, lag] += ~np.isnan(value)
    return sums, pairs


@given(ADVANCES, st.integers(0, 30), st.booleans())
def test_products_equal_direct_sums(advances, max_lag, is_complex):
    (frame, starts), rng = layout(advances), np.random.default_rng(max_lag)
    values = rng.normal(size=(len(frame), 3, 2)) @ ((1, 1j) if is_complex else (1, 0))
    values[rng.random(len(frame)) < 0.2, 1] = np.nan
    shape = (len(advances), max_lag + 1, 3, 3)
    expected = literal(lambda late, early: np.outer(values[late], values[early].conj()), frame, starts, shape)
    found = per_cell(lagged.lagged_products(values, frame, starts, max_lag), shape)
    np.testing.assert_allclose(found, expected, atol=1e-11)


@given(ADVANCES, st.integers(1, 30))
def test_displacements_equal_direct_sums_far_from_the_origin_and_in_small_batches(advances, max_lag):
    frame, starts = layout(advances)
    position = 1e7 + np.random.default_rng(max_lag).normal(size=(len(frame), 3)).cumsum(axis=0)
    shape = (len(advances), max_lag + 1)
    expected = literal(lambda late, early: np.sum((position[late] - position[early]) ** 2), frame, starts, shape)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(lagged, "BATCH_FRAMES", 64)
        found = per_cell(lagged.squared_displacements(position, frame, starts, max_lag), shape)
    np.testing.assert_allclose(found, expected, atol=1e-9)


def test_the_ragged_average_is_the_plain_one_for_weights_that_are_alike():
    rng = np.random.default_rng(0)
    values, weights = rng.normal(size=(12, 5)), rng.integers(150, 220, 12)
    values[3, 1] = values[1:, 2] = values[:, 3] = np.nan
    found = ragged_average(values, weights)
    for column in (0, 1, 4):
        known = ~np.isnan(values[:, column])
        own, shares = values[known, column], weights[known] / weights[known].sum()
        error = np.sqrt(shares @ (own - shares @ own) ** 2 / (known.sum() - 1))
        assert (found.value[column], found.error[column]) == pytest.approx((shares @ own, error))
    np.testing.assert_allclose([found.value[2:4], found.p[2:4]], [[values[0, 2], np.nan], [np.nan, np.nan]])


@pytest.mark.parametrize("spread", [lambda weights: 1, lambda weights: weights**-0.5])
def test_the_ragged_average_holds_its_level_for_unequal_weights(spread):
    rng = np.random.default_rng(0)
    weights = rng.lognormal(3, 1, (40, 4000))
    assert 0.025 < (ragged_average(rng.normal(size=weights.shape) * spread(weights), weights).p < 0.05).mean() < 0.065
