import numpy as np
import pytest

from amoeboid.analysis.inference import (
    Replication,
    kaplan_meier,
    life_table,
    median_life,
    ratio_of_sums,
    survival_curve,
)


def apart(count):
    return Replication("cells", np.arange(count), np.arange(count), count)


def test_the_curve_is_that_of_scipy_with_a_cut_spell_at_risk_until_its_last_frame():
    from scipy.stats import CensoredData, ecdf

    rng = np.random.default_rng(0)
    frames, ended = rng.integers(1, 15, 80), rng.random(80) < 0.6
    theirs = ecdf(CensoredData(frames[ended], right=frames[~ended] - 0.5)).sf.evaluate(np.arange(15))
    assert kaplan_meier(life_table(frames, ended, 15))[0] == pytest.approx(theirs)


def test_geometric_spells_are_recovered_when_half_are_cut_and_the_band_covers():
    rng, covered, shares = np.random.default_rng(1), [], []
    for _ in range(150):
        lives, watched = rng.geometric(0.1, 150), rng.integers(1, 18, 150)
        curve = survival_curve(np.minimum(lives, watched), lives < watched, apart(150))
        shares.append(curve.value[7])
        covered.append(curve.low[7] <= 0.9**7 <= curve.high[7])
    assert np.mean(shares) == pytest.approx(0.9**7, abs=0.012)
    assert 0.9 <= np.mean(covered) < 1


def test_a_median_that_is_not_reached_has_only_a_lower_bound():
    frames = np.r_[np.arange(1, 11), np.full(40, 30)]
    median = median_life(survival_curve(frames, frames < 30, apart(50)))
    assert (median.value, median.low, median.high) == (np.inf, 30, np.inf)
    assert median_life(survival_curve(np.arange(1, 42), np.ones(41, bool), apart(41))).value == 21
    assert np.isnan(median_life(survival_curve(frames[:0], np.zeros(0, bool), apart(0))).value)


def test_a_ratio_of_equal_groups_has_the_error_of_a_mean_and_widens_over_units():
    values = np.random.default_rng(2).normal(10, 1, 30) + np.repeat([0, 2, 4], 10)
    sums = np.column_stack([values, np.ones(30)])[:, None]
    for unit, means, t in ((None, values, 2.04523), (np.arange(30) // 10, values.reshape(3, 10).mean(axis=1), 4.30265)):
        found = ratio_of_sums(sums, unit)
        margin = t * means.std(ddof=1) / len(means) ** 0.5
        assert np.log(found.high / found.value) == pytest.approx(margin / values.mean(), rel=1e-5)
