import numpy as np
import pytest

from amoeboid.catalogue import ANALYSES
from amoeboid.components.widgets.board import _settings_after
from amoeboid.demos import DEMOS
from tests.components.site import Site, controls
from tests.components.tab import Tab
from tests.components.test_navigation import visit
from tests.fixtures.make_format_4 import with_every_structure


@pytest.fixture
def tab(tmp_path):
    site = Site(tmp_path)
    return with_every_structure(site, site.user("ada")[0])


def test_structures_and_their_options_follow_a_new_pixel_size_and_name(tab):
    cut = {"name": "place", "measure": "distance_to_spot", "thresholds": "12"}
    assert "next" in tab.send("groups", controls=controls("option", cut), seen=tab.record.head)
    settings = {
        "maxent": {"structure": "point 10,20 radius 3", "bands": [0, 10]},
        "alignment": {"structure": "gap", "bands": [0, 0.1]},
        "time-course": {"measures": ["distance_to_wall <= 20", "approach_to_wall > 1"]},
    }
    tab.dataset.remember(owner := tab.record.owner, settings)
    before = tab.load().dataset.tracks()
    tab.edit({"a.csv": {"movie": "first"}}, length_unit=None, pixel_size=0.5)
    after = tab.commit().dataset.tracks()
    for name in before.structures:
        column = f"distance_to_{name}"
        assert after.columns[column] == pytest.approx(before.columns[column] / 2, nan_ok=True), name
    assert list(after.structures["islet"]) == ["first"] and after.cells["place"].nunique() == 2
    assert (after.cells["place"].factorize()[0] == before.cells["place"].factorize()[0]).all()
    assert tab.record.settings[owner] == settings | {
        "maxent": {"structure": "point 5,10 radius 1.5", "bands": [0, 5]},
        "time-course": {"measures": ["distance_to_wall <= 10", "approach_to_wall > 0.5"]},
    }
    assert "packed" not in (tab.dataset.folder / "dataset.json").read_text()


def test_drawing_adds_copies_merges_with_another_tab_and_can_be_undone(tab):
    other, seen = Tab(tab.site, tab.client, tab.id), tab.record.head
    drawn = {"name": "wound", "kind": "polygon", "vertices": [[100, 100], [120, 100], [120, 120]], "seen": seen}
    assert tab.send("draw-structure", movie="b", **drawn) == other.send("draw-structure", movie="a", **drawn) == {}
    wound = tab.dataset.tracks().structures["wound"]
    assert [len(wound[movie]["copies"]) for movie in "ab"] == [1, 2]
    assert "cannot be added" in tab.send("draw-structure", movie="b", **drawn | {"kind": "line"})["refused"]
    assert "Give the structure a name" in tab.send("draw-structure", movie="b", **drawn | {"name": ""})["refused"]
    tab.dataset.remember(owner := tab.record.owner, {"maxent": {"structure": "wound", "bands": [0, 9], "seed": 1}})
    assert tab.send("remove-structure", name="wound", seen=tab.load().record.head) == {}
    assert "distance_to_wound" not in tab.dataset.tracks().columns
    assert tab.load().record.settings[owner] == {"maxent": {"seed": 1}}
    tab.undo()
    assert np.isfinite(tab.dataset.tracks().columns["distance_to_wound"]).all()


def test_a_demo_opens_with_its_own_options(tmp_path):
    site = Site(tmp_path)
    assert "0,30,80,130" in str(visit(site, site.user("ada")[0], "maxent", "?demo=tumour"))


def test_opening_a_page_of_the_demo_leaves_the_others_on_its_structure():
    settings = DEMOS["tumour"].options
    for name, analysis in ANALYSES.items():
        after = _settings_after(settings, name, analysis.options.of(settings.get(name, {})))
        assert {page: set(own) for page, own in after.items()} == {page: set(own) for page, own in settings.items()}


def test_opening_a_page_leaves_what_only_another_has_and_a_change_carries_over():
    settings, motion = {"tsne": {"seed": 4}}, ANALYSES["motion"].options
    assert _settings_after(settings, "motion", motion()) == settings
    assert _settings_after(settings, "motion", motion(seed=5))["tsne"] == {"seed": 5}
