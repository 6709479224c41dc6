import numpy as np
import pytest

from amoeboid.analysis.errors import InputError
from amoeboid.analysis.readers import read
from tests.analysis.readers.exports import walks


def test_second_tables_are_joined_by_id_and_frame(write):
    table = walks()
    side = table.assign(Area=table.x, x=table.x + 1).sample(frac=1, random_state=0).drop(index=0)
    tracks = read(write(table), join=write(side, "areas.csv"), uropods=side)
    np.testing.assert_array_equal(tracks.columns["area"], [np.nan, *table.x[1:]])
    np.testing.assert_array_equal(tracks.columns["uropod_x"], [np.nan, *table.x[1:] + 1])
    assert "areas.csv gave values for 43 of 44 points." in tracks.provenance.notes
    with pytest.raises(InputError, match="No row"):
        read(table, join=side.assign(cell=side.cell + 50))
    with pytest.raises(InputError, match="needs a movie column"):
        read([write(table, "a.csv"), write(table, "b.csv")], join=side)


def test_text_is_joined_too():
    table = walks()
    kinds = table[["cell", "frame"]].assign(type=np.where(table.cell > 3, "T", "B"))[3:-11]
    assert read(table, join=kinds).cells["type"].tolist() == ["B", "B", "T", ""]
