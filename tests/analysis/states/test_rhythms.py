from dataclasses import replace

import numpy as np
import pytest
import scipy

from amoeboid import simulate
from amoeboid.analysis.errors import UnsuitableData
from amoeboid.analysis.simulate.planted import walks, with_stretch
from amoeboid.analysis.states import ArtefactOptions, artefacts
from amoeboid.views.states.rhythms import present

QUICK = ArtefactOptions(simulations=79)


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
    periods = linear[1].tables["oscillation"].pivot(index="width", columns="source", values="period")
    assert (periods.loc[9] > 1.5 * periods.loc[3]).all()
    # Both wavelets pass periods near 2π·6/√2 = 26.7 and 2π·4 = 25.1 frames.
    assert periods.loc[6, "white noise"] / 4.17 == pytest.approx(26, rel=0.15)


def test_the_band_holds_the_periods_of_its_model_and_not_those_of_white_noise(linear):
    table = linear[1].tables["oscillation"].set_index(["source", "width"])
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


def test_a_true_rhythm_is_found_at_its_period():
    tracks = simulate("tcells", frames=176)
    result = artefacts(with_stretch(tracks, np.sin(2 * np.pi * tracks.frame / 12 + tracks.cell_index)), QUICK)
    tests = result.tables["tests"]
    assert list(tests["significant"]) == [True, False]
    assert tests["period"][0] == pytest.approx(12 * 4.17, rel=0.1)
    assert "has a peak" in present(result.by_condition[""], QUICK).headline


def test_a_shaking_stage_is_taken_out_and_not_called_a_rhythm():
    result = artefacts(walks(0, cells=100, frames=40, ragged=False, shake=1), QUICK)
    assert not result.tables["tests"]["significant"].any()
    assert "shaking stage" in result.warnings[0]
    assert "shaking" not in str(artefacts(walks(0, cells=100), QUICK).warnings)


def test_short_tracks_limit_the_width_or_are_refused():
    tracks = walks(0, frames=20, gaps=0, ragged=False)
    assert "the widest that" in present(artefacts(tracks, QUICK).by_condition[""], QUICK).sections[1].caption
    with pytest.raises(UnsuitableData, match="frames in a row"):
        artefacts(tracks.take_rows(tracks.frame < 10), QUICK)


def test_the_papers_cells_have_no_rhythm(tcells):
    assert not artefacts(tcells, QUICK).tables["tests"]["significant"].any()
