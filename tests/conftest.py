from pathlib import Path

import pandas as pd
import pytest
from hypothesis import settings

from amoeboid import chapters
from amoeboid.analysis.data import Tracks

REFERENCE_DATA = Path(__file__).parents[2] / "shared" / "data"

settings.register_profile("quick", max_examples=25, derandomize=True, deadline=None, database=None)
settings.load_profile("quick")
chapters.MOST_PROCESSES = 1  # the tests keep all cores busy themselves


@pytest.fixture(scope="session")
def reference_data():
    """Public data of other studies, which are not ours to ship."""
    if not REFERENCE_DATA.is_dir():
        pytest.skip("the reference data (../shared/data) are not here")
    return REFERENCE_DATA


@pytest.fixture(scope="session")
def tcells(reference_data):
    """The ten T cells of the morphodynamics paper."""
    table = pd.read_csv(reference_data / "tcells" / "tcells.csv")
    table.columns = table.columns.str.removeprefix("centroid_")
    return Tracks.from_table(table, frame_interval=4.17, length_unit="µm")
