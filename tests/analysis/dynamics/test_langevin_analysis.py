from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import amoeboid
from amoeboid.analysis.data import Tracks
from amoeboid.analysis.dynamics.langevin.analysis import LangevinOptions, langevin
from amoeboid.analysis.errors import FitError, UnsuitableData
from amoeboid.analysis.models.linear.likelihood import Likelihood
from amoeboid.analysis.simulate.persistent import PersistentSimulation, simulate_persistent
from amoeboid.analysis.simulate.tcells import APPENDIX_A, TCellSimulation, simulate_tcells
from amoeboid.views.dynamics.langevin.page import present
from calibration.measure import rates
from tests.analysis.models.sectors import relaxing_position

POOLED = LangevinOptions(single_cells=0)


@pytest.fixture(scope="module")
def cells():
    return simulate_tcells(TCellSimulation(gaps=0.02))


@pytest.fixture(scope="module")
def result(cells):
    return langevin(cells, LangevinOptions(single_cells=3))


def page_of(result):
    return present(result.by_condition[""], result.options)


def longest(result):
    return result.tables["times"].query("rank == 1").set_index("m")


def test_intervals_hold_the_simulated_times(result):
    for m, row in longest(result).iterrows():
        assert row["status"] == "ok"
        assert row["low"] < 4.17 / APPENDIX_A[m].rates[0].real < row["high"]


def test_intervals_hold_the_simulated_matrices_in_seconds(cells):
    """Without a noise term, which can take over the fastest mode of sector 1 and move all its entries together."""
    result = langevin(cells, replace(POOLED, noise=False))
    for name, power in (("A_x", 2), ("A_v", 1), ("D", 3)):
        rows = result.tables["matrices"].query("matrix == @name")
        truth = np.concatenate([getattr(model, name).ravel() for model in APPENDIX_A.values()]) / 4.17**power
        assert ((rows["low"] < truth) & (truth < rows["high"])).mean() > 0.8
        assert rows["value"].between(rows["low"], rows["high"]).all()


def test_the_t_cells_resolve_two_times_in_each_sector(tcells):
    times = langevin(tcells, POOLED).tables["times"].query("rank <= 2")
    assert (times["status"] == "ok").all()
    assert times["time"].tolist() == pytest.approx([138, 33, 87, 35, 135, 37], rel=0.1)


def test_the_slowest_mode_of_sector_2_lies_in_s22_as_printed(result):
    modes = result.tables["eigenmodes"]
    assert modes.groupby(["m", "rank"])["share"].sum().to_numpy() == pytest.approx(1)
    assert modes.query("m == 2 and rank == 1 and variable == 's22'")["share"].item() > 0.7


def test_a_sectors_numbers_do_not_depend_on_the_others(cells, result):
    options = LangevinOptions(sectors=(2,), single_cells=3)
    for name, table in langevin(cells, options).tables.items():
        pd.testing.assert_frame_equal(table, result.judged(options).tables[name], check_exact=True)


@pytest.mark.parametrize("sectors", [(0, 1, 2), (1,), (0, 2)])
def test_the_page_shows_the_chosen_sectors(result, sectors):
    page = page_of(result.judged(LangevinOptions(sectors=sectors, single_cells=3)))
    drawn = [section for section in page.sections if section.key.startswith("correlation-times")]
    assert page.headline.count(" for ") == len(drawn) == len(sectors)
    assert "of a random 3 cells" in next(s.caption for s in page.sections if s.key == "cell-times")


def test_a_failed_search_is_recorded(cells, monkeypatch):
    minimise = Likelihood.minimise

    def fail_single_cells(self, *arguments):
        if len(self.pieces) == 1:
            raise FitError("No convergence.")
        return minimise(self, *arguments)

    monkeypatch.setattr(Likelihood, "minimise", fail_single_cells)
    result = langevin(cells, LangevinOptions(sectors=(2,)))
    assert result.tables["cell_times"]["status"].tolist() == ["failed"] * 10
    assert longest(result)["status"].item() == "ok"
    assert "10 could not be fitted" in page_of(result).sections[2].caption


def test_too_few_points_are_an_answer():
    result = langevin(simulate_tcells(TCellSimulation(cells=2, frames=4)))
    assert not (result.tables["times"]["status"] == "ok").any()
    assert page_of(result).headline == "No model could be fitted."


def test_one_cell_has_its_own_interval(cells):
    result = langevin(cells.take_cells(np.arange(10) == 0), LangevinOptions(sectors=(2,)))
    assert 0 < longest(result)["low"].item() < longest(result)["best_fit"].item()
    assert "one cell" in result.warnings[0]


def test_a_uropod_alone_gives_speed_and_turning(cells):
    tracks = replace(cells, columns={name: values for name, values in cells.columns.items() if "uropod" in name})
    result = langevin(tracks, POOLED)
    assert result.tables["times"]["m"].tolist() == [0, 1]
    # The bend that is not seen steers these cells for 20 frames, and a model without it would say 2.
    assert "memory of turning" in result.tables["times"]["reason"][1]
    assert "none of the chosen" in page_of(result.judged(LangevinOptions(sectors=(2,)))).headline
    with pytest.raises(UnsuitableData, match="only the sectors 0, 1"):
        langevin(tracks, LangevinOptions(sectors=(2,)))


def test_outlines_have_a_real_odd_sector():
    rng, frame, starts = np.random.default_rng(0), np.tile(np.arange(400), 10), np.arange(11) * 400
    even, odd = (
        np.nan_to_num(np.dstack(replace(APPENDIX_A[m], is_complex=False).simulate(frame, starts, rng))[0])
        for m in (0, 1)
    )
    angle = np.cumsum(odd[:, 2]) - odd[:, 2]
    steps = (0.3 + even[:, 2] + 1j * odd[:, 3]) * np.exp(1j * (angle + odd[:, 2] / 2))
    centroid = np.cumsum(steps) - steps
    uropod = centroid - 10 * np.exp(1j * angle)
    table = pd.DataFrame(np.hstack([even[:, :2], odd[:, :2]]), columns=["c2_even", "c3_even", "c2_odd", "c3_odd"])
    table = table.assign(x=centroid.real, y=centroid.imag, uropod_x=uropod.real, uropod_y=uropod.imag)
    times = longest(langevin(Tracks.from_table(table.assign(frame=frame, cell=np.arange(4000) // 400)), POOLED))
    for m in (0, 1):
        assert times["low"][m] < 1 / APPENDIX_A[m].rates[0].real < times["high"][m] < np.inf


def test_useless_measurements_are_left_out_and_change_nothing(cells):
    area = cells.columns["area"]
    extra = {
        "huge": area * 1e12,
        "twice": 2 * area + 1,
        "label": cells.cell_index + 0.1,
        "empty": area * np.nan,
        "static": np.random.default_rng(0).standard_normal(len(area)),
    }
    options = replace(POOLED, sectors=(0,), measurements=tuple(extra))
    result = langevin(replace(cells, columns={**cells.columns, **extra}), options)
    assert [warning.split()[2] for warning in result.warnings] == ["twice", "label", "empty", "static"]
    plain = langevin(cells, replace(options, measurements=("area",)))
    assert result.tables["times"]["best_fit"].tolist() == pytest.approx(plain.tables["times"]["best_fit"], rel=0.01)


def test_tracks_alone_get_a_walk_and_their_measurements_a_sector():
    tracks = simulate_persistent(PersistentSimulation(cells=30, frames=150, dimensions=3))
    assert "diffusion coefficient" in page_of(langevin(tracks)).details[0]
    signal = relaxing_position(8).simulate(tracks.frame, tracks.starts, np.random.default_rng(0))[0][0, :, 0]
    result = langevin(replace(tracks, columns={"calcium": signal}), replace(POOLED, measurements=("calcium",)))
    assert longest(result)["time"].tolist() == pytest.approx([8 * 30, 3 * 30], rel=0.25)
    page = page_of(result)
    assert "calcium" in page.headline
    assert any("xy plane" in sentence for sentence in page.details)
    assert len({section.key for section in page.sections}) == len(page.sections)
    assert "xy plane" in page_of(result.judged(replace(POOLED, sectors=(1,)))).headline


def test_smoothed_tracks_get_no_time_for_a_sector_with_velocities():
    assert rates("langevin: sector 1 of T cells under a 3-point average, 10 cells", 2)["withheld: longest time"] == 1


def test_coarse_slices_raise_the_upper_limits_and_nothing_else():
    fine = amoeboid.simulate("tcells", cells=4, frames=80)
    coarse = replace(fine, provenance=replace(fine.provenance, coarse_z=0.3))
    before, after = (langevin(own, replace(POOLED, sectors=(2,))).tables["times"] for own in (fine, coarse))
    assert after["high"].tolist() == pytest.approx((1.6 * before["high"]).tolist())
    pd.testing.assert_frame_equal(before.drop(columns="high"), after.drop(columns="high"))
