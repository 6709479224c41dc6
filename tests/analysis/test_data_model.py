import numpy as np
import pandas as pd
import pytest
from hypothesis import given, strategies as st

from amoeboid.analysis.data import Tracks
from amoeboid.analysis.errors import InputError, UnsuitableData

points = st.sets(st.tuples(st.sampled_from("ab"), st.integers(0, 3), st.integers(-2, 8)), min_size=1).map(sorted)


def table_of(keys):
    table = pd.DataFrame(keys, columns=["movie", "cell", "frame"])
    return table.assign(x=table["frame"] ** 2.0, y=table["cell"] * 1.0)


@given(points.flatmap(st.permutations))
def test_steps_join_consecutive_frames_of_one_cell_in_one_movie(keys):
    tracks = Tracks.from_table(table_of(keys))
    table = tracks.to_table()
    rows = list(zip(table["movie"], table["cell"].astype(int), table["frame"], strict=True))
    expected = [2.0 * frame + 1 if (movie, cell, frame + 1) in keys else np.nan for movie, cell, frame in rows]
    assert sorted(rows) == sorted(keys)
    np.testing.assert_array_equal(tracks.increments(tracks.position)[:, 0], expected)


@given(points)
def test_splitting_keeps_every_row_with_its_movie(keys):
    parts = Tracks.from_table(table_of(keys)).split("movie")
    for movie, part in parts.items():
        assert list(part.frame) == [frame for own, _, frame in keys if own == movie]


def test_two_points_in_one_frame_are_refused():
    with pytest.raises(InputError, match="must increase"):
        Tracks.from_table(table_of([("a", 1, 0), ("a", 1, 0)]))


@pytest.mark.parametrize("other", [20.0, np.nan])
def test_movies_with_different_intervals_are_not_pooled(other):
    tracks = Tracks.from_table(table_of([("a", 1, 0), ("b", 1, 0)]).assign(frame_interval=[10.0, other]))
    with pytest.raises(UnsuitableData, match="a: 10 s"):
        _ = tracks.units
