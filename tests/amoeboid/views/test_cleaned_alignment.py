import pytest

import amoeboid


@pytest.mark.parametrize("name", ["alignment", "maxent"])
def test_shared_motion_that_cleaning_removed_is_not_said_to_be_absent(name):
    shaken = amoeboid.simulate("persistent", cells=60, frames=40, shake=1)
    assert amoeboid.run(name, shaken).tables["verdict"]["verdict"][0] == "coordinated"
    steadied = amoeboid.run(name, amoeboid.clean(shaken, amoeboid.Cleaning(remove_drift="per frame")).tracks)
    assert steadied.tables["verdict"]["p_shared"].isna().all()
    assert "cannot be tested" in steadied.page.as_text()
    assert "No shared change" not in steadied.page.as_text()
