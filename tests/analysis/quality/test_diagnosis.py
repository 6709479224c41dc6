"""The diagnosis against recordings whose flaws are known."""

import gc
import weakref
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import amoeboid
from amoeboid.analysis.quality import diagnose, repaired
from amoeboid.analysis.simulate import flawed
from calibration.families import unforeseen

CLEAN = flawed.walkers(0)
CROWD = flawed.walkers(0, 150, velocity=3, field=300)
PLANTED = {
    "shaking": flawed.shaken(CLEAN, 1),
    "sway": unforeseen.swaying(CLEAN),
    "lost steps": (PIECES := unforeseen.within_radius(flawed.walkers(0, 200))).take_cells(
        PIECES.frame[PIECES.starts[:-1]] == 0
    ),
    "rounding": flawed.pixelated(CLEAN, 2.27),
    "smoothing": flawed.moving_average(CLEAN),
    "filled gaps": flawed.gaps_filled(CLEAN, 1),
    "stray points": unforeseen.mislocalised(0, 60),
    "wrong links": flawed.nearest_linked(CROWD, greedy=True),
    "broken tracks": flawed.broken(CLEAN, 1),
    "double tracking": flawed.doubled(CLEAN, 1),
    "border": flawed.through_stack(0),
    "fewer dimensions": flawed.in_channels(0, angle=30),
    "noise": flawed.still(0),
}


@pytest.mark.parametrize("flaw", PLANTED)
def test_a_flaw_is_named_drawn_and_noted_in_any_unit_and_at_any_place(flaw):
    tracks = PLANTED[flaw]
    assert diagnose(replace(tracks, position=tracks.position * 1e-6 - 1e-3, frame=tracks.frame + 900)).flaws == (flaw,)
    run = amoeboid.run("quality", tracks)
    assert run.tables["flaws"].query("found")["flaw"].tolist() == [flaw]
    assert run.page.sections[0].figure and not run.warnings
    assert run.page.answers[0].headline[1:-1] in amoeboid.run("motion", tracks).warnings[-1]


def test_clean_tracks_are_left_alone():
    assert diagnose(CLEAN).flaws == diagnose(CROWD).flaws == ()
    assert repaired(CLEAN) is CLEAN and not amoeboid.run("motion", CLEAN).warnings
    assert diagnose(CLEAN).noise == pytest.approx(np.full((1, 2), 0.3), abs=0.1)


@pytest.mark.parametrize("flaw", [flaw for flaw in PLANTED if flaw != "border"])
def test_only_the_movie_with_the_flaw_has_it(flaw):
    study = flawed.joined([flawed.walkers(1), PLANTED[flaw], flawed.walkers(2)])
    assert diagnose(study).evidence[flaw].found.tolist() == [False, True, False]


def test_movies_too_small_to_tell_are_pooled():
    singles = flawed.joined([flawed.walkers(seed, 1, 25) for seed in range(40)])
    assert {own.name for own in diagnose(flawed.moving_average(singles, 5)).filters} == {"a 5-point moving average"}


def test_a_large_recording_is_judged_on_a_sample_and_repaired_whole():
    truth = flawed.walkers(0, 1000, 40)
    steady = repaired(flawed.shaken(truth, 1))
    assert np.nanstd(steady.steps - truth.steps) < 0.15


def test_sizes_and_places_are_those_planted():
    found = {flaw: diagnose(tracks) for flaw, tracks in PLANTED.items()}
    assert found["rounding"].grid == pytest.approx(np.full((1, 2), 2.27))
    assert found["smoothing"].reach == 2
    assert found["fewer dimensions"].axes[0].along[0] == pytest.approx([np.sqrt(0.75), 0.5], abs=0.01)
    assert found["wrong links"].size("wrong links") == pytest.approx(
        flawed.wrong_link_share(CROWD, PLANTED["wrong links"]), rel=0.25
    )
    invented = (PLANTED["filled gaps"].position != CLEAN.position).any(axis=1)
    assert (found["filled gaps"].filled != invented).mean() < 0.002
    assert len(repaired(PLANTED["double tracking"]).frame) == len(CLEAN.frame)


@pytest.mark.parametrize("flaw", ["broken tracks", "double tracking"])
def test_pieces_and_doubles_of_one_cell_share_a_number(flaw):
    tracks = PLANTED[flaw]
    true = tracks.cells["cell"].str.partition(".")[0]
    cells = true.groupby(diagnose(tracks).cell).nunique()
    assert 57 <= len(cells) <= 63 and (cells == 1).mean() > 0.9


def test_the_start_and_end_of_a_real_run_are_no_stray_points():
    tracks = PLANTED["stray points"]
    running = replace(
        tracks,
        position=tracks.position
        + 20.0 * (tracks.frame - 20).clip(0, 5)[:, None] * (tracks.cell_index[:, None] % 10 == 0),
    )
    assert diagnose(running).found("stray points")
    assert diagnose(running).stray[np.isin(tracks.frame, (20, 25)) & (tracks.cell_index % 10 == 0)].mean() < 0.2


def test_stray_points_are_dropped_and_few_others():
    stray, planted = diagnose(PLANTED["stray points"]).stray, (PLANTED["stray points"].position != CLEAN.position)[:, 0]
    assert stray[planted].mean() > 0.9 and stray[~planted].mean() < 0.015


def test_copied_points_are_gaps_and_are_filmed_as_copies():
    tracks = unforeseen.held(0, 60)
    copied, diagnosis = (tracks.position != CLEAN.position)[:, 0], diagnose(tracks)
    assert diagnosis.filled[copied].all() and diagnosis.filled[~copied].mean() < 0.002
    filmed = diagnosis.filming.film(flawed.walkers(9).position, np.random.default_rng(0))
    assert (filmed == np.roll(filmed, 1, axis=0))[copied].all()


def test_cells_that_rest_and_dart_were_neither_lost_nor_misplaced():
    rng = np.random.default_rng(0)
    steps = rng.normal(size=(3600, 2)) * rng.choice([0, 1, 10], (3600, 1), p=[0.2, 0.6, 0.2])
    assert not {"filled gaps", "stray points"} & set(diagnose(replace(CLEAN, position=steps.cumsum(axis=0))).flaws)


@pytest.mark.parametrize("seed", range(3))
def test_a_knock_is_no_drift_and_a_frame_that_came_twice_is_dropped(seed):
    steady, truth = repaired(unforeseen.bumped(seed, 60)), flawed.walkers(seed)
    assert len(np.unique(steady.frame)) == 59
    assert np.nanmean(steady.steps, axis=0) == pytest.approx(np.nanmean(truth.steps, axis=0), abs=0.05)


def test_channels_may_each_point_another_way():
    tracks = unforeseen.own_channels(0, 60)
    diagnosis = diagnose(tracks)
    assert diagnosis.flaws == ("fewer dimensions",)
    along, across = np.nanvar(tracks.increments(diagnosis.aligned), axis=0)
    assert along == pytest.approx(np.nanvar(CLEAN.steps[:, 0]), rel=0.05)
    assert across == pytest.approx(2 * 0.3**2, rel=0.1)
    filmed = replace(tracks, position=diagnosis.filming.film(flawed.walkers(9).position, np.random.default_rng(0)))
    assert diagnose(filmed).axes[0].per_track
    along, across = (
        np.asarray(line.y)[-1] for line in amoeboid.run("quality", tracks).page.sections[0].figure.panels[0].layers
    )
    assert across < 0.01 * along


@pytest.mark.parametrize("frames", [12, 25, 60])
def test_free_cells_that_hardly_turn_are_in_no_channel(frames):
    for tracks in (flawed.straight(0, 60, frames), flawed.walkers(0, 60, frames, time=100)):
        assert not diagnose(tracks).found("fewer dimensions")


def test_dividing_cells_are_not_broken_tracks():
    pieces = flawed.broken(flawed.walkers(0, field=2000), 1, 0.03)
    daughters = pieces.take_cells(pieces.frame[pieces.starts[:-1]] > 0)
    sisters = replace(daughters, position=daughters.position + 6 + np.outer(daughters.age, [2, -2]))
    assert diagnose(pieces).found("broken tracks")
    assert not diagnose(flawed.joined([pieces, sisters], movie=["1", "1"])).found("broken tracks")


def test_jolts_move_the_uropod_too_and_leave_the_drift():
    polar = replace(CLEAN, columns={"uropod_x": CLEAN.position[:, 0] - 5, "uropod_y": CLEAN.position[:, 1]})
    steady = repaired(flawed.shaken(flawed.drifting(polar, (1, 0)), 1))
    assert steady.position - steady.vectors("uropod") == pytest.approx(np.tile([5, 0], (3600, 1)))
    assert np.nanmean(steady.steps - CLEAN.steps, axis=0) == pytest.approx([1, 0], abs=0.15)
    assert not steady.provenance.drift_removed and diagnose(steady).flaws == ()


@pytest.mark.parametrize("flaw", ["shaking", "rounding", "smoothing", "filled gaps", "fewer dimensions"])
def test_another_walk_filmed_alike_has_the_same_flaw(flaw):
    data = PLANTED[flaw]
    filmed = replace(data, position=diagnose(data).filming.film(flawed.walkers(9).position, np.random.default_rng(0)))
    assert diagnose(filmed).flaws == (flaw,)
    assert diagnose(filmed).size(flaw) == pytest.approx(diagnose(data).size(flaw), rel=0.15)
    assert np.nanvar(filmed.steps) == pytest.approx(np.nanvar(data.steps), rel=0.15)


@pytest.mark.parametrize("seed", range(40))
def test_any_scrap_of_tracks_has_a_diagnosis(seed):
    rng = np.random.default_rng(seed)
    rows = rng.choice([1, 2, 5, 30, 300])
    labels = {"movie": rng.integers(0, 3, rows), "cell": rng.integers(0, rng.integers(1, 9), rows)}
    table = pd.DataFrame({**labels, "frame": rng.integers(0, 12, rows)}).drop_duplicates()
    for axis in "xyz"[: rng.integers(2, 4)]:
        table[axis] = rng.normal(0, rng.choice([0, 1, 1e6]), len(table)).round(rng.integers(0, 4))
    tracks = amoeboid.Tracks.from_table(table)
    assert amoeboid.run("quality", tracks).page.answers[0].headline
    assert np.isfinite(diagnose(tracks).filming.film(tracks.position, rng)).all()
    assert len(diagnose(tracks).cell) == len(tracks.cells)


def test_what_cannot_be_told_is_not_called_absent():
    short = flawed.walkers(0, 5, 5)
    clockless = replace(short, provenance=replace(short.provenance, shared_clock=False))
    table = amoeboid.run("quality", clockless).page.sections[-1].table.set_index("Flaw")["Found"]
    assert set(table[["Smoothed tracks", "Broken tracks", "Shaking stage"]]) == {"cannot be told"}


def test_a_diagnosis_is_made_once_and_freed_with_its_tracks():
    tracks = flawed.shaken(CLEAN, 2)
    assert diagnose(tracks) is diagnose(tracks) and repaired(tracks) is repaired(tracks)
    diagnosis = weakref.ref(diagnose(tracks))
    del tracks
    gc.collect()
    assert diagnosis() is None


@pytest.mark.parametrize(
    "flaw", ["shaking", "smoothing", "filled gaps", "wrong links", "broken tracks", "double tracking"]
)
def test_the_cleaning_that_the_page_offers_answers_the_flaw(flaw):
    offered = amoeboid.run("quality", PLANTED[flaw]).page.sections[0].cleaning
    assert not diagnose(amoeboid.clean(PLANTED[flaw], amoeboid.Cleaning(**offered)).tracks).found(flaw)


def test_a_piece_that_is_picked_stands_for_its_track():
    cleaning = amoeboid.Cleaning(cut_unsafe_links=True, left_out=("1/7%2C%20piece%202",))
    names = amoeboid.clean(PLANTED["wrong links"], cleaning).tracks.cells["cell"]
    assert not (names.str.partition(",")[0] == "7").any() and names.is_unique


def test_the_papers_cells_have_no_flaw(reference_data):
    assert diagnose(amoeboid.read(reference_data / "tcells" / "tcells.csv")).flaws == ()


def test_a_simulation_gets_each_frames_step_size_and_noise():
    def by_frame(tracks):
        steps = np.diff(tracks.position.reshape(400, 60, 2), axis=1)
        return np.array([np.mean(steps[:, 2:] * steps[:, 2 - lag : 59 - lag], axis=(0, 2)) for lag in range(3)])

    tracks = unforeseen.bleaching(0, 400)
    measured, filmed = by_frame(tracks), by_frame(amoeboid.fit_model(tracks).simulate(np.random.default_rng(0)))
    assert ((filmed - measured).std(axis=1) < 0.4 * measured.std(axis=1)).all()
    assert filmed.std(axis=1) == pytest.approx(measured.std(axis=1), rel=0.15)
    assert diagnose(CLEAN).uneven == ()


def test_uneven_frames_are_those_of_their_own_movie_and_axes():
    even, rng = flawed.walkers(0, 100, dimensions=3), np.random.default_rng(0)
    late = flawed.noisy(flawed.walkers(1, 100, dimensions=3), rng, np.outer(even.frame >= 30, [0, 0, 3]))
    tracks = flawed.with_gaps(flawed.joined([even, late]), rng, 0.05)
    steps = tracks.increments(amoeboid.fit_model(tracks).simulate(rng).position)
    part = 2 * tracks.movie_index[tracks.cell_index] + (tracks.frame >= 30)
    variance = np.array([np.nanvar(steps[part == own], axis=0) for own in range(4)])
    assert variance[3, 2] > 3 * variance[2, 2]
    assert [*variance[1] / variance[0], *(variance[3] / variance[2])[:2]] == pytest.approx([1] * 5, rel=0.3)
