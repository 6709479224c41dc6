import numpy as np
import pandas as pd
import pytest

from amoeboid.analysis.errors import InputError
from amoeboid.analysis.readers import read, survey
from tests.analysis.readers.exports import assert_same, walks


@pytest.mark.parametrize(
    ("header", "step", "seconds", "stated"),
    [
        ("time_s", 4.17, 4.17, {"frame_interval": "4.17s"}),
        ("Time (min)", 2, 120, {"frame_interval": "2min"}),
        ("time_s", 1, None, {}),
        ("t [min]", 1, 60, {"frame_interval": "1min"}),
        ("Time (h)", 1, 3600, {"frame_interval": "1h"}),
        ("t", 24, None, {"time_step": 24}),
    ],
)
@pytest.mark.parametrize("with_frames", [False, True])
def test_an_interval_needs_a_unit_and_a_step_other_than_one_second(header, step, seconds, stated, with_frames):
    table = walks()
    timed = table.assign(**{header: table.frame * step}).drop(columns=[] if with_frames else "frame")
    found = survey(timed)
    assert_same(found.tracks, table)
    assert found.tracks.units.frame_interval == seconds
    assert {name: value for name, value in found.inputs[0]["stated"].items() if value} == stated
    assert read(timed, frame_interval="1.5min").units.frame_interval == 90


@pytest.mark.parametrize("per_row", [False, True])
def test_jitter_gives_frames(per_row):
    table, rng = walks(frames=400), np.random.default_rng(0)
    # Either each spot has its own error, or each wait has, and those add up to more than a frame.
    time = (
        30 * table.frame + rng.uniform(-3, 3, len(table)) if per_row else rng.normal(30, 1.5, 500).cumsum()[table.frame]
    )
    tracks = read(table.assign(time_s=time).drop(columns="frame"))
    assert_same(tracks, table)
    assert tracks.units.frame_interval == pytest.approx(30, rel=0.01)
    assert tracks.provenance.shared_clock


@pytest.mark.parametrize("with_frames", [False, True])
@pytest.mark.parametrize(
    "waits", [np.random.default_rng(0).uniform(10, 50, 50), np.repeat([60, 75], 25), np.tile([10, 15], 25)]
)
def test_irregular_times_are_refused(waits, with_frames):
    table = walks(frames=40)
    timed = table.assign(time_s=waits.cumsum()[table.frame]).drop(columns=[] if with_frames else "frame")
    with pytest.raises(InputError, match=r"row \d+: the times are irregular"):
        read(timed, frame_interval="30s")
    if with_frames:
        assert_same(read(timed, column="time="), table)


def test_dates_and_clock_times_give_the_interval():
    table = walks()
    moments = pd.Timestamp("2024-03-01 10:00") + pd.to_timedelta(table.frame * 90, "s")
    for time in (moments, moments.dt.strftime("%H:%M:%S")):
        assert read(table.assign(time=time).drop(columns="frame")).units.frame_interval == 90


def test_tracks_on_their_own_clocks():
    table = walks()
    offset = read(table.assign(time_s=10 * table.frame + 2.5 * table.cell).drop(columns="frame"))
    assert (offset.units.frame_interval, offset.provenance.shared_clock) == (10, False)
    paced = read(table.assign(time_s=table.frame * table.cell)).cells
    assert (paced["frame_interval"].tolist(), paced["movie"].nunique()) == ([2, 3, 4, 5], 4)
    restarted = table.assign(time_s=10 * table.frame, frame=table.frame - table.groupby("cell").frame.transform("min"))
    assert_same(read(restarted), table)


def test_every_fifth_frame_makes_steps_of_five_intervals():
    table = walks()
    tracks = read(table.assign(frame=5 * table.frame), frame_interval="2s")
    assert_same(tracks, table)
    assert tracks.units.frame_interval == 10
    unknown = table.assign(frame=5 * table.frame + 1).rename(columns={"frame": "when"})
    assert read(unknown, column="frame=when", frame_interval="1min").units.frame_interval == 300
    assert read(unknown, column="time=when", frame_interval="1min").units.frame_interval == 60


def test_mtrackj_without_times_has_no_shared_clock_and_inches_are_no_unit(write):
    tracks = read(write("Nr,TID,PID,x [inch],y [inch],t [sec]\n1,1,1,0.5,1,0\n2,1,2,0.6,1,0\n3,1,4,0.9,1,0\n"))
    assert (tracks.frame.tolist(), tracks.provenance.shared_clock, tracks.length_unit) == (
        [1, 2, 4],
        False,
        "file units",
    )
