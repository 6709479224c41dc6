from dataclasses import replace

import numpy as np
import pytest
import scipy

from amoeboid import simulate
from amoeboid.analysis.errors import UnsuitableData
from amoeboid.analysis.simulate import flawed
from amoeboid.analysis.simulate.planted import walks
from amoeboid.analysis.states import ArtefactOptions, artefacts
from amoeboid.views.states.rhythms import present
from calibration.truths import RECORDINGS, in_sector

QUICK = ArtefactOptions(simulations=199)


@pytest.fixture(scope="module")
def linear():
    tracks = simulate("tcells", frames=176)
    return tracks, artefacts(tracks, QUICK)


def test_the_spectrum_is_welchs(linear):
    tracks, result = linear
    ours = result.tables["spectra"].query("variable == 's20'")
    series = tracks.columns["s2_0"].reshape(10, -1)
    frequency, power = scipy.signal.welch(series, 1 / 4.17, nperseg=2 * len(ours), return_onesided=False)
    own = slice(1, len(ours) + 1)
    assert np.allclose(ours["frequency"], abs(frequency[own]))
    ratio = ours["power"] / power.mean(axis=0)[own]
    assert np.allclose(ratio, ratio.mean())
    assert np.mean(ours["power"].between(ours["model_low"], ours["model_high"])) > 0.8


def test_the_period_follows_the_wavelet_in_data_model_and_white_noise(linear):
    periods = linear[1].tables["oscillation"].query("m == 0").pivot(index="width", columns="source", values="period")
    assert (periods.loc[9] > 1.5 * periods.loc[3]).all()
    # Both wavelets pass periods near 2π·6/√2 = 26.7 and 2π·4 = 25.1 frames.
    assert periods.loc[6, "white noise"] / 4.17 == pytest.approx(26, rel=0.15)


def test_the_band_holds_the_periods_of_its_model_and_not_those_of_white_noise(linear):
    table = linear[1].tables["oscillation"].query("m == 0").set_index(["source", "width"])
    low, high = table["low"]["model"], table["high"]["model"]
    assert table["period"]["data"].between(low, high).mean() > 0.8
    # To a wavelet that outlasts its memory, the model is nearly white. Narrow ones tell the two apart.
    assert (table["period"]["white noise"] < low).loc[:4].all()


def test_the_slider_redraws_the_stored_result(linear):
    findings = linear[1].by_condition[""]
    assert replace(QUICK, width=2).for_storage() == QUICK.for_storage()
    narrow, wide = (present(findings, replace(QUICK, width=width)) for width in (2, 9))
    assert narrow.headline.startswith("No rhythm is found")
    assert narrow.sections[1].caption.partition("takes")[2] != wide.sections[1].caption.partition("takes")[2]


@pytest.mark.parametrize(("column", "m"), [("s2_0", 0), ("s2_1_re", 1), ("s2_2_re", 2)])
def test_a_true_rhythm_in_any_sector_is_found_at_its_period(column, m):
    tracks = simulate("tcells", frames=176)
    result = artefacts(
        in_sector(tracks, column, 1.5 * np.sin(2 * np.pi * tracks.frame / 12 + tracks.cell_index)), QUICK
    )
    (peak,) = result.tables["tests"].query("significant").itertuples()
    assert peak.quantity == f"s2{m}" and peak.period == pytest.approx(12 * 4.17, rel=0.1)
    assert "has a peak" in present(result.by_condition[""], QUICK).headline
    others = replace(QUICK, sectors={0, 1, 2} - {m})
    assert others.for_storage() == QUICK.for_storage()
    assert present(result.judged(others).by_condition[""], others).headline.startswith("No rhythm")


@pytest.mark.parametrize("flaw", ["a stage that shakes by 2 µm", "a 5-point average", "a Savitzky-Golay filter"])
def test_flaws_of_the_recording_are_no_rhythm(flaw):
    assert not artefacts(RECORDINGS[flaw](0, 60), QUICK).tables["tests"]["significant"].any()


def test_tracks_smoothed_over_all_their_periods_are_not_said_to_have_no_rhythm():
    result = artefacts(flawed.moving_average(flawed.walkers(0, 200, 30), 5), QUICK)
    assert present(result.by_condition[""], QUICK).headline.startswith("No rhythm can be looked for")


def test_short_tracks_limit_the_width_or_are_refused():
    tracks = walks(0, frames=20, gaps=0, ragged=False)
    assert "the widest that" in present(artefacts(tracks, QUICK).by_condition[""], QUICK).sections[1].caption
    with pytest.raises(UnsuitableData, match="frames in a row"):
        artefacts(tracks.take_rows(tracks.frame < 10), QUICK)


def test_the_papers_cells_have_no_rhythm(tcells):
    assert not artefacts(tcells, QUICK).tables["tests"]["significant"].any()
