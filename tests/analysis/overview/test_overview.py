from dataclasses import replace

import numpy as np
import pytest

import amoeboid
from amoeboid.analysis.simulate import flawed
from amoeboid.html_report import Chapter, report_html
from amoeboid.views.drawing.screen import plotly_figure
from calibration.families.walk import TIME_IN_BOX, bouncing


def rows_of(result, quantity):
    table = result.tables["overview"]
    return table[table["quantity"] == quantity].reset_index(drop=True)


def dish(speed, time=4):
    return lambda rng, factor: flawed.walkers(rng, 20, 30, velocity=2 * factor * speed, time=time)


@pytest.fixture(scope="module")
def experiment():
    return flawed.experiment(1, {"control": dish(1), "drug": dish(0.4)}, 4, dish_spread=0.02)


def test_every_number_is_that_of_its_own_analysis(experiment):
    result = amoeboid.overview(experiment)
    speed, fit = (amoeboid.run(name, experiment).tables for name in ("motion", "langevin"))
    ends = ["low", "high"]
    for quantity, table, column in (
        ("speed", speed["speed"], "speed"),
        ("persistence_time", fit["times"], "time"),
        ("diffusion", fit["walk"].query("quantity == 'diffusion'"), "estimate"),
    ):
        np.testing.assert_allclose(rows_of(result, quantity)[["estimate", *ends]], table[[column, *ends]], rtol=1e-9)
    before, after = rows_of(result, "speed")["estimate"]
    assert after / before == pytest.approx(0.4, abs=0.08)
    assert result.page.answers[0].headline == f"Compared with control, drug cells are {1 - after / before:.0%} slower."
    assert rows_of(result, "speed_of_all").empty
    last = speed["msd"].groupby("condition").tail(1)  # all tracks are equally long
    np.testing.assert_allclose(rows_of(result, "distance")[["estimate", *ends]] ** 2, last[["msd", *ends]])
    assert f"Distance in {last['time'].iloc[0] / 60:g} min" in result.page.as_text()


@pytest.mark.parametrize("flaw", ["a shaking stage", "a repeat without a partner"])
def test_speeds_differ_by_the_difference_that_was_tested(experiment, flaw):
    if flaw == "a shaking stage":
        tracks = flawed.shaken(experiment, 0, 3.0)
    else:
        tracks = experiment.take_cells((experiment.cells["movie"] != "8").to_numpy())
    result = amoeboid.run("overview", tracks, time_scales="one")
    (difference,) = amoeboid.run("compare", tracks, measures=["speed"]).tables["comparison"]["difference"]
    speeds, of_all = rows_of(result, "speed"), rows_of(result, "speed_of_all")
    assert speeds["estimate"][1] - speeds["estimate"][0] == difference
    assert (speeds["low"] <= speeds["estimate"]).all() and (speeds["estimate"] <= speeds["high"]).all()
    motion = amoeboid.motion(tracks).tables
    if flaw == "a shaking stage":
        np.testing.assert_allclose(speeds["estimate"], motion["corrected_speed"]["speed"])
        assert of_all.empty and "shaking" in rows_of(result, "flaws")["verdict"][0]
    else:
        np.testing.assert_allclose(of_all["estimate"], motion["speed"]["speed"])
        assert "Report the speed above it" in result.page.as_text()


@pytest.mark.parametrize(("truth", "status"), [(flawed.still, "still"), (flawed.in_wells, "confined")])
def test_what_the_model_cannot_support_is_withheld(truth, status):
    result = amoeboid.overview(truth(0))
    for quantity in ("persistence_time", "diffusion"):
        (row,) = rows_of(result, quantity).itertuples()
        assert np.isnan(row.estimate) and row.status == status
    assert "condition" not in result.tables["overview"]


def test_the_headline_says_which_conditions_are_directed():
    def steered(rng, factor):
        return flawed.drifting(dish(1)(rng, factor), (3, 0))

    tracks = flawed.experiment(0, {"control": dish(1), "field": steered}, 1)
    headline = amoeboid.run("overview", tracks, time_scales="one").page.answers[0].headline
    assert headline.startswith("Migration is directed towards +x in field. Speeds range")


def test_a_drift_is_named_in_the_words_of_the_cue():
    tracks = flawed.drifting(flawed.walkers(0), (-2, 0))
    assert amoeboid.overview(tracks).page.answers[0].headline.endswith("with a drift towards −x.")
    (row,) = rows_of(amoeboid.run("overview", tracks, towards="-x"), "velocity_along").itertuples()
    assert row.low < 2 / 60 < row.high


def test_groups_have_their_rows():
    tracks = flawed.walkers(0, 30, 20)
    tracks = replace(tracks, cells=tracks.cells.assign(type=["B", "T"] * 15))
    result = amoeboid.run("overview", tracks, group_by="type")
    assert rows_of(result, "speed")["group"].tolist() == ["B", "T"]
    assert result.page.glance.headings == ["", "B", "T"]


def test_many_conditions_are_ranked_and_the_hit_is_named():
    small = {
        f"<b>{n}": lambda rng, factor, n=n: flawed.walkers(rng, 8, 12, velocity=2 * factor * (0.3 if n == 6 else 1))
        for n in range(13)
    }
    page = amoeboid.run("overview", flawed.experiment(0, small), control="<b>0", time_scales="one").page
    assert page.answers[0].headline.startswith("Compared with <b>0, <b>6 cells are")
    figure, table = page.sections[0].figure, page.sections[1].table
    assert len(table) == 13 and table["Speed against <b>0 (%)"].idxmin() == 6
    assert len(plotly_figure(figure)["data"]) < 12
    assert "<b>6" not in report_html("", [Chapter("", "", page)]).partition("<body>")[2]


def test_a_walk_that_fits_short_times_gives_its_time_and_a_reason_names_its_group():
    tracks = bouncing(flawed.walkers(0, 150), np.random.default_rng(0))
    result = amoeboid.run("overview", tracks, group_by="duration > 0")
    rows = rows_of(result, "persistence_time").set_index("status")
    assert sorted(rows.index) == ["no cells", "short times only"]
    early = rows.loc["short times only"]
    assert early["estimate"] / tracks.units.per_frame == pytest.approx(TIME_IN_BOX, rel=0.15)
    assert early["low"] < early["estimate"] < early["high"]
    assert rows_of(result, "diffusion")["estimate"].isna().all()
    text = " ".join(result.page.as_text().split())
    assert "; short times only" in text
    assert text.count(f"In {early['group']}: {early['reason']}") == 1
    assert rows_of(result, "diffusion_5")["estimate"].notna().sum() == 1


def test_the_longer_of_two_times_is_named_as_such():
    slow, quick = flawed.walkers(0, 150, 80, time=8), flawed.walkers(1, 150, 80, time=0.7, velocity=4, noise=0)
    result = amoeboid.overview(replace(slow, position=slow.position + quick.position))
    assert rows_of(result, "persistence_time")["estimate"].item() == pytest.approx(8 * 60, rel=0.25)
    assert "the slower of two parts" in result.page.as_text()
