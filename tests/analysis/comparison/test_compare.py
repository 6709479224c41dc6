from dataclasses import replace

import numpy as np
import pytest
import scipy.stats
from hypothesis import given, strategies as st

from amoeboid.analysis.cleaning import Cleaning, clean
from amoeboid.analysis.collective import maxent
from amoeboid.analysis.comparison import CompareOptions, compare
from amoeboid.analysis.data import Tracks
from amoeboid.analysis.errors import InputError, UnsuitableData
from amoeboid.analysis.inference import difference_of_means
from amoeboid.analysis.motility import measures
from amoeboid.analysis.simulate import flawed
from amoeboid.analysis.simulate.experiment import ExperimentSimulation, simulate_experiment
from amoeboid.analysis.simulate.tcells import TCellSimulation, simulate_tcells


def experiment(**settings):
    return simulate_experiment(ExperimentSimulation(**{"cells": 20, "frames": 25} | settings))


def relabelled(tracks, **labels):
    return replace(tracks, cells=tracks.cells.assign(**labels))


def rows(tracks, **options):
    return compare(tracks, CompareOptions(**{"models": False} | options)).tables["comparison"].set_index("measure")


@given(st.integers(0, 1000), st.integers(2, 8), st.integers(2, 8), st.booleans())
def test_a_contrast_equals_scipys_tests(seed, n_first, n_second, pair):
    rng = np.random.default_rng(seed)
    a, b = rng.normal(0, 1, n_first), rng.normal(1, 3, n_second if pair else n_first)
    n = min(len(a), len(b))
    found = difference_of_means(a[:n], b[:n], pair)
    test = scipy.stats.ttest_rel(b[:n], a[:n]) if pair else scipy.stats.ttest_ind(b, a, equal_var=False)
    assert found.p == pytest.approx(test.pvalue)
    assert (found.low, found.high) == pytest.approx(tuple(test.confidence_interval()))
    assert found.value == pytest.approx((found.low + found.high) / 2)


@given(st.integers(0, 1000), st.integers(2, 8), st.integers(9, 500), st.sampled_from([0, 1, 1000]))
def test_unequal_groups_get_cochran_and_coxs_test(seed, few, many, shift):
    rng = np.random.default_rng(seed)
    a, b = rng.normal(0, 3, few), rng.normal(shift, 1, many)
    found, weights = difference_of_means(a, b), np.square([*map(scipy.stats.sem, (a, b))])

    def margin(level):
        return np.average(scipy.stats.t.isf(level / 2, [few - 1, many - 1]), weights=weights) * weights.sum() ** 0.5

    assert (found.high - found.value, found.value - found.low) == pytest.approx([margin(0.05)] * 2)
    assert margin(found.p) == pytest.approx(abs(b.mean() - a.mean()), rel=1e-5)


def test_unequal_groups_at_the_ends_of_p():
    few = np.ones(2)
    assert difference_of_means(few, np.arange(3.0)).p == pytest.approx(1)
    assert difference_of_means(few, np.linspace(100, 101, 500)).p < 1e-99


def test_two_noisy_repeats_against_six_hold_the_level():
    rng = np.random.default_rng(0)
    p = [difference_of_means(rng.normal(0, 3, 2), rng.normal(0, 1, 6)).p for _ in range(1500)]
    assert np.mean(np.array(p) <= 0.05) <= 0.07


def test_speed_is_the_mean_of_all_steps_and_its_test_pairs_the_repeats_logarithms():
    tracks = experiment()
    table = tracks.to_table()
    change = table.groupby(["movie", "cell"])[["frame", "x", "y"]].diff()
    table["speed"] = np.hypot(change["x"], change["y"]).where(change["frame"] == 1) / 60
    pooled, logs = (
        table.groupby("condition")["speed"].mean(),
        np.log(table.groupby(["condition", "repeat"])["speed"].mean()),
    )
    speed, test = rows(tracks).loc["speed"], scipy.stats.ttest_rel(logs["knock-down"], logs["control"])
    assert speed[["mean_first", "mean_second"]].tolist() == pytest.approx(pooled.tolist())
    assert speed["mean_first"] == pytest.approx(measures(tracks).tables["measures"]["pooled"].iloc[0])
    assert speed["difference"] == pytest.approx(pooled["knock-down"] - pooled["control"])
    # The allowance for noise can only add to these.
    assert test.pvalue <= speed["p"] * (1 + 1e-9) < 1.1 * test.pvalue
    ends = pooled["control"] * np.expm1(test.confidence_interval())
    assert speed[["low", "high"]].tolist() == pytest.approx(ends, rel=0.04)
    assert speed["p_adjusted"] == pytest.approx(speed["p"] / 0.6)
    assert speed[["first", "second", "unit", "n", "test"]].tolist() == ["control", "knock-down", "repeat", 3, "paired"]


def test_repeats_that_differ_fool_cells_but_not_repeats():
    nulls = [experiment(speed_ratio=1, dish_spread=0.2, cells=100, frames=12, seed=seed) for seed in range(25)]
    assert np.mean([rows(tracks, unit="cell", measures="speed")["significant"].any() for tracks in nulls]) > 0.25
    assert np.mean([rows(tracks, measures="speed")["significant"].any() for tracks in nulls]) <= 0.12


@pytest.mark.parametrize("tracks", [experiment(repeats=1), relabelled(experiment(), repeat="")])
def test_a_single_repeat_gives_a_difference_and_no_p(tracks):
    found = rows(tracks)
    assert found.loc["speed", "difference"] < 0
    assert found[["p", "low", "high"]].isna().all(axis=None)
    assert not found["significant"].any()
    assert (found["n"] == 1).all()


def test_the_design_decides_the_test():
    tracks = experiment(repeats=4)
    apart = relabelled(tracks, repeat=tracks.cells["movie"])
    assert rows(apart).loc["speed", ["test", "n"]].tolist() == ["unpaired", 4]
    result = compare(tracks.take_cells((tracks.cells["movie"] != "control 2").to_numpy()), CompareOptions(models=False))
    assert result.tables["comparison"].loc[0, ["test", "n"]].tolist() == ["paired", 3]
    assert "without repeat 2" in result.warnings[0]


def test_every_pair_or_only_those_with_the_control():
    tracks = experiment(repeats=4)
    names = np.where(tracks.cells["cell"].astype(int) > 14, "third", tracks.cells["condition"])
    assert len(rows(relabelled(tracks, condition=names), measures="speed")) == 3
    against = rows(relabelled(tracks, condition=names), measures="speed", control="knock-down")
    assert against[["first", "second"]].to_numpy().tolist() == [["knock-down", "control"], ["knock-down", "third"]]


def test_shorter_tracks_alone_make_no_difference():
    tracks = experiment(speed_ratio=1, repeats=6, frames=80)
    age = tracks.frame - tracks.frame[tracks.starts[tracks.cell_index]]
    cut = tracks.take_rows((age < 10) | (tracks.cells["condition"] == "control").to_numpy()[tracks.cell_index])
    result = compare(cut, CompareOptions(measures=("displacement", "straightness", "persistence_time")))
    assert (result.tables["comparison"]["percent"].abs() < [8, 8, 25]).all()
    assert "pieces of at most 10 frames" in " ".join(result.warnings)


def test_rounding_is_no_evidence():
    values = np.array([0.1, 0.2, 0.3])
    assert np.isnan(difference_of_means(values, values * 3 / 3 + 1e-16, paired=True).p)


def test_the_fitted_walk_recovers_a_change_in_persistence():
    tracks = experiment(speed_ratio=1, persistence_ratio=2, repeat_spread=0, cells=100, frames=50, repeats=4)
    time = rows(tracks, models=True).loc["persistence_time"]
    assert time[["mean_first", "mean_second"]].tolist() == pytest.approx([180, 360], rel=0.1)
    assert time["significant"]


def test_shapes_add_times_diffusivities_and_irreversibility():
    tracks = simulate_tcells(TCellSimulation(cells=8, frames=200))
    tracks = relabelled(tracks, condition=list("aaaabbbb"), repeat=list("11221122"))
    backwards = tracks.to_table().assign(frame=lambda t: np.where(t["condition"] == "b", -t["frame"], t["frame"]))
    found = rows(Tracks.from_table(backwards), models=True)
    assert {"correlation_time_m2", "diffusivity_th", "diffusivity_v0"} <= set(found.index)
    assert found.loc["irreversibility_m0", "mean_first"] < 0 < found.loc["irreversibility_m0", "mean_second"]


def test_sectors_choose_the_models_that_are_compared():
    tracks = simulate_tcells(TCellSimulation(cells=4, frames=200))
    found = rows(relabelled(tracks, condition=list("aabb"), repeat=list("1212")), models=True, sectors="2")
    assert {"speed", "irreversibility_m2"} <= set(found.index)
    assert not found.index.str.contains("_m[01]|diffusivity").any()
    with pytest.raises(UnsuitableData, match="persistence_time"):
        rows(experiment(), measures="persistence_time", sectors="0")


def test_no_field_is_compared_once_drift_is_removed():
    result = compare(clean(experiment(), Cleaning(remove_drift="steady")).tracks)
    assert set(result.tables["comparison"]["measure"]) & {"J", "Hx", "Hy"} == {"J"}
    assert "Drift was removed" in result.warnings[0]


def test_a_stage_that_shakes_in_one_condition_is_pointed_out():
    tracks = experiment(speed_ratio=1)
    shake = np.random.default_rng(0).normal(0, 3, (25, 2))[tracks.frame]
    shaken = (tracks.cells["condition"] == "control").to_numpy()[tracks.cell_index, None]
    (warning, _) = compare(
        replace(tracks, position=tracks.position + shake * shaken), CompareOptions(models=False)
    ).warnings
    assert "the stage shakes" in warning and "all of control" in warning


def test_j_and_h_are_those_of_the_maxent_page():
    tracks = experiment(repeats=2)
    tracks = replace(tracks, position=tracks.position + np.outer(tracks.frame, [3, 0]))
    found = compare(tracks, CompareOptions(measures=("J", "Hx", "Hy"))).tables["replicates"]
    assert (found["Hx"] > 0).all()
    np.testing.assert_allclose(found[["J", "Hx", "Hy"]], maxent(tracks).tables["solution"][["J", "Hx", "Hy"]])


def test_a_cue_adds_the_migration_index():
    assert "fmi_along" not in rows(experiment()).index
    assert "fmi_along" in rows(experiment(), towards="+y").index


def test_what_cannot_be_compared_is_refused():
    tracks = experiment()
    with pytest.raises(UnsuitableData, match="two conditions"):
        rows(relabelled(tracks, condition="a"))
    with pytest.raises(UnsuitableData, match="intervals differ"):
        rows(relabelled(tracks, frame_interval=np.where(tracks.cells["condition"] == "control", 30.0, 60.0)))
    with pytest.raises(UnsuitableData, match="irreversibility_m0"):
        rows(tracks, measures="speed,irreversibility_m0")
    with pytest.raises(InputError, match="no condition 'wild type'"):
        rows(tracks, control="wild type")


def test_a_paired_difference_lies_between_those_of_its_pairs():
    """The pairs rise by 6 and 5. Pooling the cells would give 3.2, since the low repeat is the larger in b alone."""
    dishes = [("a", "1", 12, 32.0), ("a", "2", 10, 20.0), ("b", "1", 8, 38.0), ("b", "2", 14, 25.0)]
    cells = np.repeat(np.array(dishes, object), [own[2] for own in dishes], axis=0)
    tracks = flawed.walkers(0, len(cells), 10)
    tracks = relabelled(tracks, condition=cells[:, 0], repeat=cells[:, 1], movie=cells[:, 0] + cells[:, 1])
    tracks = replace(tracks, columns={"dye": cells[tracks.cell_index, 3].astype(float)})
    assert 5 <= rows(tracks, measures=("dye",)).loc["dye", "difference"] <= 6
