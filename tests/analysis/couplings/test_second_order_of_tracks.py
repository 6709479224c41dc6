from dataclasses import replace

import numpy as np
import pytest
import scipy.stats
from hypothesis import given, strategies as st

from amoeboid.analysis.couplings.second_order.lab_frame import second_order_of_tracks
from amoeboid.analysis.errors import UnsuitableData
from amoeboid.analysis.inference import Clusters, Replication, clustered_mean
from amoeboid.analysis.options import Options
from amoeboid.analysis.result import Result
from amoeboid.analysis.simulate.persistent import PersistentSimulation, simulate_persistent
from amoeboid.views.couplings.lab_frame import present

CELLS = PersistentSimulation(cells=100, frames=30, speed_spread=0.5, ragged=True, gaps=0.03)


def judged(tracks, **values):
    return Result({"": second_order_of_tracks(tracks)}, Options()).judged(Options(**values)).by_condition[""]


def test_cells_that_share_nothing_get_hotellings_test():
    values, cell = np.random.default_rng(0).normal(0.3, 1, (20, 2)), np.arange(20).repeat(5000)
    each = Replication("cells", np.arange(len(values)), np.arange(len(values)), len(values))
    found = clustered_mean(values[cell], Clusters(cell, np.arange(len(cell)), np.zeros_like(cell), 1, each))
    mean = values.mean(axis=0)
    t_squared = 20 * mean @ np.linalg.solve(np.cov(values.T), mean)
    assert found.p[0] == pytest.approx(scipy.stats.f.sf(t_squared * 18 / (2 * 19), 2, 18), rel=1e-3)
    assert (found.high - found.value)[0] == pytest.approx(
        scipy.stats.t.ppf(0.975, 19) * scipy.stats.sem(values), rel=1e-3
    )


def test_a_wandering_stage_is_no_drift():
    def filmed(seed):
        tracks = simulate_persistent(replace(CELLS, seed=seed))
        stage = np.random.default_rng([seed, 1]).normal(0, 0.2, (CELLS.frames, 2)).cumsum(axis=0)
        return replace(tracks, position=tracks.position + stage[tracks.frame])

    movies = map(filmed, range(300))
    p = [clustered_mean(tracks.increments(tracks.position), Clusters.of(tracks)).p[0] for tracks in movies]
    assert 0.02 < np.mean(np.array(p) <= 0.05) <= 0.07


@pytest.mark.parametrize(
    ("changes", "real"),
    [
        ({"cells": 15, "drift": 0.8}, ["drift", "persistence"]),
        ({"persistence": 0, "diffusion": 0.5, "drift": 0.1}, ["drift"]),
    ],
)
def test_drift_is_found_and_passes_for_nothing_else(changes, real):
    tables = [judged(simulate_persistent(replace(CELLS, seed=seed, **changes))).tables["tests"] for seed in range(50)]
    rates = sum(table.set_index("quantity")["p"] <= 0.05 for table in tables) / len(tables)
    assert (rates[real] > 0.7).all()
    assert (rates.drop(real) < 0.15).all()


def test_stretching_gives_its_anisotropy_and_axis():
    tracks = simulate_persistent(replace(CELLS, cells=400, persistence=0))
    stretched = (tracks.position @ [1.5, 1j]) * np.exp(1j * np.radians(120))
    tests = judged(replace(tracks, position=np.column_stack([stretched.real, stretched.imag]))).tables["tests"]
    anisotropy = tests.set_index("quantity").loc["anisotropy"]
    assert anisotropy["estimate"] == pytest.approx((1.5**2 - 1) / (1.5**2 + 1), abs=0.04)
    assert anisotropy["angle"] == pytest.approx(120, abs=3)


def test_a_mirror_reverses_circling_and_changes_no_p():
    tracks = simulate_persistent(replace(CELLS, noise=0))
    steps = np.diff(tracks.position @ [1, 1j], prepend=0) * np.exp(0.4j * tracks.frame)
    tracks = replace(tracks, position=steps.cumsum().view(float).reshape(-1, 2))
    seen, mirrored = judged(tracks), judged(replace(tracks, position=tracks.position * [1, -1]))
    (circling,), (opposite,) = (findings.tables["chirality"]["estimate"] for findings in (seen, mirrored))
    assert circling == pytest.approx(0.8 * np.sin(0.4), rel=0.15) and opposite == pytest.approx(-circling)
    assert mirrored.tables["tests"]["p"].tolist() == pytest.approx(seen.tables["tests"]["p"].tolist())
    assert "they turn from +x towards +y" in " ".join(present(seen, Options()).details)


def test_opposite_drifts_are_found_within_movies_and_not_in_common():
    tracks = simulate_persistent(replace(CELLS, movies=2, drift=0.9))
    flip = np.where(tracks.cell_index < 100, 1, -1)[:, None]
    tables = judged(replace(tracks, position=tracks.position * flip)).tables
    significant = tables["tests"].set_index("quantity")["significant"]
    assert significant["drift within movies"] and not significant["drift"]
    drifts = tables["movies"].query("quantity == 'drift'")
    assert drifts["estimate"].tolist() == pytest.approx([0.03, 0.03], rel=0.2)
    assert np.cos(np.radians(drifts["angle"])).tolist() == pytest.approx([1, -1], abs=0.02)


def test_the_page_follows_the_chosen_sectors():
    tracks = simulate_persistent(replace(CELLS, dimensions=3, drift=(0, 0, 1)))
    assert present(judged(tracks, sectors=[0]), Options()).headline == (
        "The 100 cells show drift along z and persistence along z."
    )
    assert not present(judged(tracks, sectors=[2]), Options()).sections


def test_cells_that_move_as_one_cannot_be_tested_for_anything_of_their_own():
    tests = judged(simulate_persistent(PersistentSimulation(diffusion=0, noise=0, shake=1))).tables["tests"]
    assert tests["p"].isna().tolist() == [False, True, True, True]
    assert not tests["significant"].any()


@given(
    cells=st.integers(1, 12),
    frames=st.integers(2, 12),
    movies=st.integers(1, 3),
    diffusion=st.sampled_from([0, 1]),
    noise=st.sampled_from([0, 0.3]),
    gaps=st.sampled_from([0, 0.8]),
)
def test_any_small_data_set_gets_a_page_or_a_refusal(**values):
    tracks = simulate_persistent(PersistentSimulation(**values))
    if len(set(tracks.cell_index[tracks.has_step])) < 3:
        with pytest.raises(UnsuitableData, match="at least 3 tracks"):
            second_order_of_tracks(tracks)
        return
    findings = judged(tracks)
    assert findings.tables["tests"]["p"].dropna().between(0, 1).all()
    assert "not available" not in " ".join(present(findings, Options()).details)
