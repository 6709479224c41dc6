import numpy as np
import pandas as pd
import pytest
import scipy.stats
from hypothesis import given, strategies as st

from amoeboid.analysis import Options
from amoeboid.analysis.inference import Bias, SharedVariance, apply_thresholds, difference_of_means


def in_twos(values, blocks=True):
    """Each even group of `values` (groups, replicates) against the next."""
    groups, size = values.shape
    group, block = np.divmod(np.arange(values.size), size)
    shared = SharedVariance.of(values.ravel(), group, groups, block if blocks else None)
    pairs = np.arange(groups).reshape(-1, 2).T
    return shared.test(np.diff(values.mean(axis=1)[pairs], axis=0)[0], pairs, np.full(pairs.shape, size), Bias())


def test_groups_that_spread_alike_get_nearly_the_interval_of_a_known_variance():
    rng = np.random.default_rng(0)
    found = in_twos(rng.normal([0, 50, 100], 2, (600, 3)))
    assert np.median(found.high - found.value) == pytest.approx(1.96 * 2 * np.sqrt(2 / 3), rel=0.08)
    assert ((found.p < 0.05) == (found.low * found.high > 0)).all()


@pytest.mark.parametrize("blocks", [True, False])
def test_a_few_erratic_groups_do_not_fill_the_far_tail(blocks):
    rng = np.random.default_rng(0)
    p = in_twos(rng.normal(size=(4000, 3)) * np.where(rng.random((4000, 1)) < 0.1, 4, 1), blocks).p
    assert 0.035 < np.mean(p < 0.05) < 0.065
    assert np.mean(p < 0.001) < 0.004  # one pooled variance gives 0.016


def test_values_that_do_not_vary_give_no_test():
    assert np.isnan(in_twos(np.arange(4.0)[:, None] + [1, 2, 3]).p).all()


def test_a_difference_is_tested_from_the_nearer_end_of_its_bias():
    first, second = np.random.default_rng(0).normal([[0], [5]], 1, (2, 6))
    found = difference_of_means(first, second, True, Bias(-1, 3))
    beyond = scipy.stats.ttest_rel(second - 3, first)
    assert (found.p, found.low) == pytest.approx((beyond.pvalue, beyond.confidence_interval().low))
    assert difference_of_means(first, second, True, Bias(0, 9)).p == 1


@given(st.lists(st.floats(1e-6, 1), min_size=2, max_size=2))
def test_a_share_of_alpha_between_two_tests_is_weighted_holm(p):
    table = pd.DataFrame({"family": "", "p": p, "alpha_share": [0.6, 0.4]})
    first = np.argmin(weighted := np.divide(p, [0.6, 0.4]))
    expected = np.maximum(weighted[first], np.where(np.arange(2) == first, 0, p)).clip(max=1)
    assert apply_thresholds(table, Options())["p_adjusted"].tolist() == pytest.approx(expected.tolist())


@given(st.lists(st.floats(1e-6, 1), min_size=3, max_size=3))
def test_shares_that_add_up_to_a_fifth_need_a_fifth_of_the_p(p):
    def adjusted(shares, sectors=(0, 1)):
        table = pd.DataFrame({"family": "", "m": [0, 0, 1], "p": p, "alpha_share": shares})
        return apply_thresholds(table, Options(sectors=sectors))["p_adjusted"].to_numpy()

    assert adjusted([0.12, 0.08, 0.08]) == pytest.approx(np.minimum(5 * adjusted([0.6, 0.4, 0.4]), 1))
    assert adjusted([0.12, 0.08, 0.08], (1,)) == pytest.approx(min(5 * p[2], 1))


def test_a_test_keeps_its_share_however_many_others_there_are():
    table = pd.DataFrame({"family": "", "p": [0.029, 0.004, *[0.5] * 9], "alpha_share": [0.6, *[0.4] * 10]})
    assert apply_thresholds(table, Options())["significant"].tolist() == [True, True, *[False] * 9]
    assert not apply_thresholds(table, Options(alpha=0.04))["significant"].any()
