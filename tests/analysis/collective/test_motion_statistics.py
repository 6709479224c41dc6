from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from amoeboid.analysis.collective import families, motion_statistics
from amoeboid.analysis.collective.correlations import autocorrelations, pair_correlations
from amoeboid.analysis.data import Provenance, Tracks
from amoeboid.analysis.kinematics import Steps
from amoeboid.analysis.simulate.aligning import walkers
from amoeboid.analysis.simulate.planted import walks


@pytest.fixture(scope="module")
def series():
    """Steps with gaps, their vx, and the same as a table of frames by cells."""
    steps = Steps.of(walks(0, cells=12, frames=60, frame_interval=1))
    vx = (steps.end - steps.start)[:, 0]
    return steps, vx, pd.Series(vx, [steps.frame, steps.cell]).unstack().reindex(range(60))


def test_pair_correlations_equal_pandas_over_common_frames(series):
    steps, vx, table = series
    expected = table.corr(min_periods=10).to_numpy()[np.triu_indices(12, 1)]
    assert pair_correlations(steps, vx) == pytest.approx(expected[np.isfinite(expected)])


def test_autocorrelations_equal_direct_sums(series):
    steps, vx, table = series
    centred = table - table.mean()
    expected = [(centred * centred.shift(lag)).sum(min_count=1) / (centred**2).sum() for lag in range(31)]
    assert autocorrelations(steps, vx, 30)[1] == pytest.approx(np.transpose(expected), nan_ok=True)


def test_direction_correlations_do_not_depend_on_where_angles_wrap(series):
    steps, vx, _ = series
    direction = np.exp(10j * vx)
    assert pair_correlations(steps, 1j * direction) == pytest.approx(pair_correlations(steps, direction))


@pytest.mark.parametrize(
    ("name", "truth", "parameters"),
    [
        ("normal", stats.norm(0.068, 0.12), [0.068, 0.12]),
        ("two-sided exponential", stats.laplace(0, 1 / 19), [19]),
        ("log-normal", stats.lognorm(0.65, scale=np.exp(-2.22)), [-2.22, 0.65]),
        ("Gumbel", stats.gumbel_r(5, 1.4), [5, 1.4]),
        ("half-normal", stats.halfnorm(0, 3), [3]),
        ("exponential", stats.expon(0, 1.25), [0.8]),
    ],
)
def test_the_true_family_ranks_first(name, truth, parameters):
    values = truth.rvs(20_000, random_state=np.random.default_rng(0))
    best = families.rank_families(values, signed=name in families.SYMMETRIC)[0]
    assert best.name == name
    assert list(best.fit.parameters.values()) == pytest.approx(parameters, rel=0.04)
    assert best.fit.log_density(values).mean() == pytest.approx(truth.logpdf(values).mean(), abs=1e-3)
    assert best.distance == pytest.approx(stats.kstest(values, best.fit.cumulative).statistic)
    assert best.distance < 0.012


def test_a_different_family_on_each_side_is_recognised():
    rng = np.random.default_rng(0)
    best = families.rank_families(np.append(-rng.exponential(1, 4000), abs(rng.normal(0, 2.5, 6000))), signed=True)[0]
    assert best.name == "exponential below 0, half-normal above"
    assert list(best.fit.parameters.values()) == pytest.approx([1, 2.5, 0.6], rel=0.05)
    assert best.distance < 0.02


def test_straight_motion_has_its_velocity_in_the_datas_units():
    table = pd.DataFrame({"cell": 1, "frame": range(50), "x": 0.0, "y": 6.0 * np.arange(50)})
    tables = motion_statistics(Tracks.from_table(table, frame_interval=2)).tables
    assert tables["velocities"]["mean"].tolist() == [0, 3, 3]
    assert tables["angles"].query("share == 1")["angle"].item() == 90


def test_cells_without_a_shared_clock_are_not_paired():
    tracks = walkers(0, cells=5)
    assert motion_statistics(tracks).tables["pair_correlations"]["pairs"].eq(10).all()
    assert (
        "pair_correlations" not in motion_statistics(replace(tracks, provenance=Provenance(shared_clock=False))).tables
    )
