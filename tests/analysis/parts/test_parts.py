import numpy as np
import pandas as pd
import pytest

from amoeboid.analysis.data import Tracks
from amoeboid.analysis.motility import motion
from amoeboid.analysis.parts import ZoneOptions, conditions_of, tables_per_part, windows_of, zones_of


def runners():
    """In each of two movies, a cell that steps 1 up to x = 10 and 3 from there on."""
    x = np.append(np.arange(10), np.arange(10, 40, 3))
    one = pd.DataFrame({"cell": 1, "frame": np.arange(len(x)), "x": x, "y": 0})
    return Tracks.from_table(pd.concat([one.assign(movie="a", condition=""), one.assign(movie="b", condition="drug")]))


def speeds(parts):
    return tables_per_part(lambda part: motion(part.tracks).tables, parts)["speed"]


def test_any_analysis_runs_per_zone_and_a_step_belongs_where_it_starts():
    found = speeds(zones_of(runners(), ZoneOptions(zones="0,-1,10,1;10,-1,50,1")))
    expected = [["a", "1", 1, 10], ["a", "2", 3, 9], ["b", "1", 1, 10], ["b", "2", 3, 9]]
    assert found[["movie", "zone", "speed", "steps"]].to_numpy().tolist() == expected


def test_windows_of_a_zone_keep_its_key_and_its_steps():
    options = ZoneOptions(zones="0,-1,16,1", window=8, window_step=8)
    windows = list(windows_of(zones_of(runners(), options)[0], options))
    found = speeds(windows)
    assert found["first_frame"].tolist() == [0, 8, 11] and set(found["zone"]) == {"1"}
    assert found["steps"].tolist() == [len(window.steps) for window in windows] == [8, 4, 1]
    assert found["speed"].tolist() == pytest.approx([1, 2, 3])


def test_splits_nest():
    keys = [part.key for condition in conditions_of(runners()) for part in condition.split("movie")]
    assert keys == [{"condition": "no condition", "movie": "a"}, {"condition": "drug", "movie": "b"}]
