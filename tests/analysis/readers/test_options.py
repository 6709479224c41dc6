import pytest

from amoeboid.analysis.cleaning import Cleaning
from amoeboid.analysis.errors import InputError
from amoeboid.analysis.readers import ReadOptions


def test_numbers_may_be_typed_with_a_comma_or_a_pasted_minus():
    assert ReadOptions(pixel_size="0,227", frame_interval="1,5 min").pixel_size == 0.227
    assert Cleaning.of({"first_frame": "−5"}).first_frame == -5
    for ambiguous in ({"pixel_size": "1,036"}, {"frame_interval": "1,000 ms"}):
        with pytest.raises(InputError, match="decimals or thousands"):
            ReadOptions(**ambiguous)
