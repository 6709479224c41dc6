import numpy as np
import pytest

from amoeboid.analysis.errors import InputError
from amoeboid.analysis.readers import read
from tests.analysis.readers.exports import lines, walks


@pytest.fixture
def channels(write):
    return [write(walks(n).assign(**{f"Min_Ch={n}": lambda t: t.x, "Max": lambda t: t.y}), f"{n}.csv") for n in (9, 10)]


def test_measurements_are_merged_across_movies_and_given_a_unit(channels):
    assert any("NAME=Min_Ch=*" in note for note in read(channels).provenance.notes)
    tracks = read(channels, rename={"distance": "min_ch=*"}, measurement_unit="distance=mm")
    assert (tracks.measurements, tracks.measurement_units) == (["distance", "Max"], {"distance": "mm"})
    np.testing.assert_array_equal(tracks.columns["distance"], tracks.position[:, 0])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"rename": "a=M*"}, "same points"),
        ({"rename": "a=b"}, "There are: Min_Ch=9, Max"),
        ({"rename": "x=Max"}, "means something else"),
        ({"rename": "Max"}, "as new=old"),
        ({"measurement_unit": "b=mm"}, "No measurement is called 'b'"),
    ],
)
def test_renaming_that_would_lose_values_is_refused(channels, options, message):
    with pytest.raises(InputError, match=message):
        read(channels, **options)


def test_values_in_different_units_are_not_pooled(write):
    row = "{cell},{frame},{x},{y},{n}"
    files = [write(lines(walks(), f"cell,frame,x,y,flow\n,,,,(um/{unit})\n", row), f"{unit}.csv") for unit in "sh"]
    assert read(files).measurements == ["flow [um/s]", "flow [um/h]"]
