import shutil
from functools import partial

import pytest

import amoeboid
from calibration import __main__ as command, measure, page
from calibration.declare import Calibration, covers, false_claim, finding, significant, withheld
from calibration.families import families
from calibration.measure import Count, answers, seed_of, stored

DECLARED = [own for family in families().values() for own in family]


def test_the_page_shows_the_stored_counts_of_what_is_declared():
    assert page.PAGE.read_text("utf-8") == page.page(), "Run `python -m calibration --runs 0`."
    for family, calibrations in families().items():
        keys = [(own.name, outcome.name) for own in calibrations for outcome in own.outcomes]
        assert len(set(keys)) == len(keys) and set(stored(family)) <= set(keys)


def test_no_two_runs_share_a_seed():
    assert len({own.name for own in DECLARED}) == len(DECLARED)
    for own in DECLARED:
        assert len({seed_of(own, number, draw) for number in range(200) for draw in (0, 1)}) == 400


@pytest.mark.parametrize("family", families())
def test_a_run_answers_the_questions(family):
    cheapest = max(families()[family], key=lambda own: own.runs)
    assert any(answer is not None for answer in answers(cheapest, seed_of(cheapest, 0)))


def test_a_refusal_or_a_missing_row_is_no_finding_and_no_proof_of_quiet():
    nothing = significant(where="quantity == 'no such thing'")
    outcomes = [false_claim("a", nothing), finding("b", nothing), withheld("c", nothing)]
    walks = partial(amoeboid.simulate, "persistent")
    for analysis in ("third-order", "second-order"):  # the first refuses tracks in a plane
        assert answers(Calibration(analysis, "", walks, outcomes, 10, 1), 0) == [None, False, True]


def test_an_interval_covers_only_what_lies_in_it():
    run = amoeboid.motion(amoeboid.simulate("persistent"))
    speed = run.tables["speed"]["speed"].item()
    assert [covers("speed", "tracks > 0", value)(run) for value in (speed / 2, speed, 2 * speed)] == [0, 1, 0]


def test_a_missed_target_is_marked():
    quiet, power = false_claim("", significant()), finding("", significant(), 0.9)
    marks = ["", "**missed**, within chance", "**missed**"]
    assert [page.mark(quiet, Count(hits, 100)) for hits in (7, 11, 13)] == marks
    assert [page.mark(power, Count(hits, 100)) for hits in (90, 86, 83)] == marks


def test_the_command_measures_what_matches_and_keeps_the_rest(tmp_path, monkeypatch):
    monkeypatch.setattr(measure, "COUNTS", shutil.copytree(measure.COUNTS, tmp_path / "counts"))
    monkeypatch.setattr(command, "PAGE", tmp_path / "page.md")
    family, own = max(((f, own) for f in families() for own in families()[f]), key=lambda pair: pair[1].runs)
    before = stored(family)
    command.main([own.name, "--runs", "2", "--fresh"])
    changed = {key: count for key, count in stored(family).items() if count != before.get(key)}
    assert set(changed) == {(own.name, outcome.name) for outcome in own.outcomes}
    assert all(count.runs <= 2 and count.draw for count in changed.values())
    assert set(before) <= set(stored(family)) and command.PAGE.read_text("utf-8") == page.page()
