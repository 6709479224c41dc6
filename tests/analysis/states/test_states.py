from dataclasses import replace
from functools import partial

import numpy as np
import pytest
import scipy
from hypothesis import given, strategies as st

from amoeboid import simulate
from amoeboid.analysis.errors import UnsuitableData
from amoeboid.analysis.inference import monte_carlo
from amoeboid.analysis.numerics import parallel
from amoeboid.analysis.quality.pixels import grid_step
from amoeboid.analysis.simulate.planted import fluctuations, in_plane, running, switching, walks, with_stretch
from amoeboid.analysis.states import TsneOptions
from amoeboid.analysis.states.series import simulated_test
from amoeboid.analysis.states.statistics import activity, activity_memory, two_groups
from amoeboid.analysis.states.tsne import tsne
from amoeboid.views.states.tsne import present
from calibration.measure import rates
from calibration.truths import flawed_shapes, in_sector, outlines, uropods

QUICK = TsneOptions(maps=1, max_points=100, simulations=199)


def shapes(seed):
    return simulate("tcells", frames=176, seed=seed)


def shape_jumps(seed):
    return with_stretch(tracks := shapes(seed), 4 * switching(tracks, seed))


def spells_of_activity(seed):
    tracks = walks(seed, gaps=0, drift=())
    return in_plane(tracks, np.cumsum(np.diff(tracks.position @ [1, 1j], prepend=0) * (1 + switching(tracks, seed))))


def analysed(make, options=QUICK):
    result = tsne(make(0), options)
    return result, present(result.by_condition[""], options)


def found(result):
    return set(result.tables["tests"].query("significant")["quantity"])


@given(st.integers(12, 60), st.integers(0, 99), st.floats(1e-3, 1e3))
def test_two_groups_equals_the_literal_formula_in_any_unit(frames, seed, scale):
    series = np.random.default_rng(seed).standard_normal(frames)
    steady = np.array([np.median(series[t : t + 5]) for t in range(frames - 4)])
    n, ordered = len(steady), np.sort(steady)
    within = min(k * ordered[:k].var() + (n - k) * ordered[k:].var() for k in range(n) if 5 * min(k, n - k) >= n)
    power = (np.cos(np.pi * np.outer(np.arange(1, n), np.arange(n) + 0.5) / n) @ steady) ** 2
    literal = -np.log(within / n / steady.var() + 0.02) - np.log1p(np.sum((power / power.sum()) ** 2))
    assert two_groups(scale * (series[None] + 3))[0] == pytest.approx(literal + np.log(1.02 - 2 / np.pi))


def test_two_groups_barely_depends_on_a_gaussian_series_correlation_time():
    rng = np.random.default_rng(0)
    scores = [two_groups(fluctuations(np.full(2000, time), 60, rng).T[:, None]).mean() for time in (0.1, 3, 10, 50)]
    assert np.ptp(scores) < 0.05


def test_activity_is_a_rank_autocorrelation():
    series = np.random.default_rng(0).standard_normal(80)
    ranks = scipy.stats.zscore(scipy.stats.rankdata(np.diff(series, 2) ** 2))
    literal = np.concatenate([ranks[lag:] * ranks[:-lag] for lag in range(4, 13)]).mean()
    assert activity_memory(activity(series[None])) == pytest.approx(literal)


@pytest.mark.parametrize("step", [0.3, 1, 5])
def test_a_pixel_grid_is_found_only_where_there_is_one(step):
    path = np.random.default_rng(0).normal(0, step, 2000).cumsum()
    assert grid_step(np.diff(np.round(0.227 * path.round(), 3))) == pytest.approx(0.227)
    assert grid_step(np.append(np.diff(path), np.zeros(500))) == 0


@pytest.mark.parametrize(
    "name",
    [
        "T cells whose stretch flickers, 10",
        "walks with outliers, 30",
        "filled gaps, 60",
        "steps of 0.7 pixels, 60",
        "wandering speed, heading pulled along x, 30",
    ],
)
def test_flaws_are_no_states(name):
    assert rates(f"tsne: {name} cells", 1) == {"false: states": 0}


def test_shapes_that_change_faster_in_spells_are_found():
    assert rates("tsne: T cells change twice as fast in spells, 10 cells", 1) == {"found: activity": 1}


@pytest.mark.parametrize(
    "make", [shapes, walks, *(partial(own, cells=10) for own in (outlines, uropods, flawed_shapes))]
)
def test_data_without_states_get_no_such_verdict(make):
    result, page = analysed(make)
    assert not found(result)
    assert page.headline.startswith("No evidence of discrete states in")


@pytest.mark.parametrize(
    ("make", "quantity", "words"),
    [
        (shape_jumps, "two groups", "two groups"),
        (running, "two groups", "values of speed"),
        (partial(running, back=2, forth=2), "two directions", "along one axis"),
        (spells_of_activity, "activity", "activity varies"),
    ],
)
def test_planted_states_are_found(make, quantity, words):
    result, page = analysed(make)
    assert quantity in found(result)
    assert words in page.headline


def test_too_few_simulations_for_the_level_are_not_called_no_evidence():
    assert analysed(shape_jumps, replace(QUICK, alpha=0.001))[1].headline.startswith("Not decided")


def test_the_papers_cells_have_peaks_like_the_model_and_no_states(tcells):
    result = tsne(tcells, TsneOptions(maps=1, simulations=39, sectors=(0,)))
    tables = result.tables
    assert "noise of" not in str(result.warnings)
    assert list(tables["maps"]["points"]) == [1764 - 10 * 30] * 2
    assert tables["maps"]["peaks"].min() >= 10
    assert tables["tests"].query("m == 0").set_index("quantity")["p"]["two groups"] > 0.5


def test_the_same_bytes_on_any_number_of_cores(monkeypatch):
    texts = []
    for cores in (1, 3):
        for module in (parallel, monte_carlo):
            monkeypatch.setattr(module, "usable_cores", lambda cores=cores: cores)
        texts.append([table.to_csv() for table in analysed(walks)[0].tables.values()])
    assert texts[0] == texts[1]


def test_a_state_in_any_ticked_sector_is_found_and_goes_when_that_is_unticked():
    tracks = shapes(0)
    result, page = analysed(lambda seed: in_sector(tracks, "s2_2_re", 4 * switching(tracks, seed)))
    assert "values of flattening" in page.headline
    unticked = replace(QUICK, sectors=(0, 1))
    assert unticked.for_storage() == QUICK.for_storage()
    assert not found(result.judged(unticked))


def test_the_lowest_chosen_sector_is_mapped():
    options = replace(QUICK, sectors=(2, 1)).for_storage()
    assert options.sectors == (1, 2, 3)
    assert set(analysed(shapes, options)[0].tables["maps"]["variables"]) == {"tilt and bend"}
    with pytest.raises(UnsuitableData, match="no sector 2"):
        tsne(uropods(0), replace(QUICK, sectors=(2,)))


def test_short_tracks_narrow_the_wavelets_and_are_counted():
    tracks = walks(0, frames=11, gaps=0, ragged=False)
    tracks = tracks.take_rows((tracks.cell_index >= 4) | (tracks.frame < 3))
    result, page = analysed(lambda seed: tracks)
    assert set(result.tables["maps"]["wavelet_frames"]) == {5}
    assert "leave out 4 of 30 tracks" in result.warnings[0]
    assert set(result.tables["embedding"]["frame"]) == {2, 3, 4, 5, 6}
    assert "too short to test" in page.headline
    with pytest.raises(UnsuitableData, match="consecutive frames"):
        tsne(tracks.take_rows(tracks.frame < 5), QUICK)


def test_a_sampled_map_says_so_and_its_points_lead_to_their_cells():
    result, page = analysed(walks)
    data = result.tables["embedding"].query("source == 'data'")
    assert "a random 100 of" in page.sections[0].caption
    clicked = page.sections[0].figure.panels[0].layers[0].cells
    assert clicked == list(zip(data["movie"], data["cell"], data["frame"], strict=True))
    assert result.tables["tests"]["frames"].min() > 1000


@pytest.mark.parametrize("tail", ["standard_normal", "gumbel", "standard_exponential", "mostly zero"])
def test_stopping_far_out_keeps_the_error_rate(tail):
    """Each of 10,000 statistics is a draw from its own null. The data's exact rank gives the p to compare with."""
    rng, size = np.random.default_rng(0), (400, 10_000)
    values = np.maximum(rng.gumbel(size=size), 1) if tail == "mostly zero" else getattr(rng, tail)(size=size)
    p, _ = simulated_test(values[0], lambda batch: values[1:], 399, lambda fraction: None)
    exact = np.mean(values >= values[0], axis=0)
    for alpha in (0.0025, 0.01, 0.02):
        assert 0 <= np.mean(p <= alpha) - np.mean(exact <= alpha) < 0.002


def test_only_data_far_beyond_the_simulations_stop_early():
    values = np.random.default_rng(0).standard_normal((399, 1, 1))
    for threshold, needed in ((4.0, 399), (12.0, 20)):
        p, simulated = simulated_test(np.array([threshold]), lambda i: values[i % 399], 399, lambda fraction: None)
        assert (p[0], len(simulated)) == (1 / 400, needed)
