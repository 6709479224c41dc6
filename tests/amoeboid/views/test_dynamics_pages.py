"""The motion, modes, covariance and second-order pages, on every level of data and on awkward data."""

import re
from dataclasses import replace

import numpy as np
import pytest

from amoeboid.analysis.errors import UnsuitableData
from amoeboid.analysis.simulate.persistent import PersistentSimulation, simulate_chemotaxis, simulate_persistent
from amoeboid.analysis.simulate.tcells import TCellSimulation, simulate_tcells
from amoeboid.catalogue import ANALYSES
from tests.analysis.dynamics.test_modes import as_outlines, reduced

CASES = {
    "outlines": as_outlines,
    "uropods": lambda tracks: reduced(tracks, "uropod"),
    "tracks": reduced,
    "measured": lambda tracks: reduced(tracks, "area", dimensions=2),
    "constant measurement": lambda tracks: replace(tracks, columns={"area": np.full(len(tracks.frame), 0.1)}),
    "missing measurement": lambda tracks: replace(tracks, columns={"area": np.full(len(tracks.frame), np.nan)}),
    "one cell": lambda tracks: as_outlines(tracks.take_rows(tracks.cell_index == 0)),
    "two points each": lambda tracks: tracks.take_rows(tracks.frame < 2),
    "every other frame": lambda tracks: tracks.take_rows(tracks.frame % 2 == 0),
    "still": lambda tracks: replace(reduced(tracks), position=np.ones_like(tracks.position)),
    "huge gap": lambda tracks: replace(as_outlines(tracks), frame=tracks.frame + 10**12 * (tracks.frame > 9)),
}
REFUSED = {
    "modes": {"tracks", "measured", "constant measurement", "missing measurement", "every other frame", "still"},
    "covariance": {"every other frame"},
    "second-order": {"every other frame"},
}


@pytest.mark.parametrize("name", ["motion", "modes", "covariance", "second-order"])
@pytest.mark.parametrize("case", CASES)
def test_pages_answer_in_words_for_any_choice_of_sectors(name, case):
    analysis, tracks = ANALYSES[name], CASES[case](simulate_tcells(TCellSimulation(cells=6, frames=30, gaps=0.05)))
    options = analysis.options(**({"measurements": "area"} if "measure" in case and name != "motion" else {}))
    if case in REFUSED.get(name, ()):
        with pytest.raises(UnsuitableData):
            analysis.compute(tracks, options)
        return
    result = analysis.compute(tracks, options)
    for sectors in ((0, 1, 2), (0,), (1,), (2,)):
        chosen = replace(options, sectors=sectors)
        page = analysis.present(result.judged(chosen).by_condition[""], chosen)
        for sentence in (page.headline, *page.details):
            assert sentence.endswith(".")
            assert "not available" not in sentence
            assert "nan" not in sentence.split()
        assert page.sections or sectors != (0, 1, 2)


def test_the_speed_is_given_per_minute():
    tracks = simulate_tcells(TCellSimulation(cells=3, frames=10))
    steady = replace(tracks, position=np.outer(tracks.frame * 4.17 / 60, (3, 0, 4)))
    motion = ANALYSES["motion"]
    page = motion.present(motion.compute(steady).by_condition[""], motion.options())
    assert page.headline.startswith("Cells move at 5 µm/min")


def test_a_cross_covariance_peaks_at_the_delay_of_the_first_named():
    tracks = reduced(simulate_tcells(TCellSimulation(cells=4, frames=80)))
    early = np.random.default_rng(0).normal(size=len(tracks.frame))
    analysis = ANALYSES["covariance"]
    options = analysis.options(measurements="early,late", max_lag=8, fit_model=False)
    result = analysis.compute(replace(tracks, columns={"early": early, "late": np.roll(early, 3)}), options)
    sections = {section.key: section for section in analysis.present(result.by_condition[""], options).sections}
    panel = sections["cross-0"].figure.panels[0]
    points = panel.layers[-1]
    assert panel.title == "Early and late"
    assert points.x[np.argmax(points.y)] == pytest.approx(-3 * 4.17)


@pytest.mark.parametrize(("case", "said"), [("outlines", True), ("uropods", False)])
def test_couplings_that_geometry_gives_are_pointed_out(case, said):
    analysis, tracks = ANALYSES["second-order"], CASES[case](simulate_tcells(TCellSimulation(cells=6, frames=30)))
    page = analysis.present(analysis.compute(tracks).by_condition[""], analysis.options())
    assert any("by geometry alone" in sentence for sentence in page.details) == said


def test_findings_of_tracks_alone_are_called_small_or_weak_when_they_are():
    analysis = ANALYSES["second-order"]
    findings = analysis.compute(simulate_chemotaxis()).by_condition[""]
    tests = findings.tables["tests"]
    for size, small in ((0.31, False), (0.29, True)):
        sized = replace(findings, tables={**findings.tables, "tests": tests.assign(effect_size=size)})
        page = analysis.present(sized, analysis.options())
        assert any(sentence.endswith("small, under 0.3.") for sentence in page.details) == small
        assert "show drift" in page.headline
    marginal = replace(findings, tables={**findings.tables, "tests": tests.assign(p_adjusted_all=0.08)})
    assert "give weak evidence of drift" in analysis.present(marginal, analysis.options()).headline


def test_jiggling_cells_with_a_slow_creep_are_not_called_persistent():
    cells = PersistentSimulation(cells=400, frames=11, persistence=(500, 0), diffusion=(100, 1), noise=0)
    analysis = ANALYSES["langevin"]
    page = analysis.present(analysis.compute(simulate_persistent(cells)).by_condition[""], analysis.options())
    share = re.search(r"(\d+)% of it loses its direction within a frame", page.headline)
    assert int(share[1]) == pytest.approx(100 * 2 / (2 + 100 / 500), abs=6)


def test_an_uncertain_mean_shape_is_described_by_its_own_sign():
    analysis = ANALYSES["modes"]
    findings = analysis.compute(simulate_tcells(TCellSimulation(cells=2, frames=20))).by_condition[""]
    summary = findings.tables["summary"]
    assert (summary["low"][summary["quantity"].str.startswith("var ")] >= 0).all()
    uncertain = {**findings.tables, "summary": summary.assign(estimate=0.2, low=-0.5, high=0.1)}
    uncertain["summary"].loc[summary["quantity"] == "mean s30", "estimate"] = -0.2
    sentence = analysis.present(replace(findings, tables=uncertain), analysis.options()).details[1]
    assert "wider at the front" in sentence and "does not establish" in sentence
