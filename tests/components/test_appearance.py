"""The look of a dataset's conditions, through the routes that its pages use."""

from dataclasses import asdict

import pytest

from amoeboid import Appearance, chapters
from amoeboid.catalogue import ANALYSES
from amoeboid.workspace import tasks
from amoeboid.workspace.child import run
from tests.components.site import Site
from tests.components.tab import Tab, walks_file

LOOK = {"order": ["KD", "ctrl"], "names": {"ctrl": "Wild type"}, "colours": {"KD": "#123456"}}


@pytest.fixture
def tab(tmp_path):
    site = Site(tmp_path)
    client = site.visitor()
    client.get("/?token=the-token")
    (tab := Tab(site, client)).drop({"a.csv": walks_file(1), "b.csv": walks_file(2)})
    tab.edit(design={"a.csv": {"condition": "ctrl"}, "b.csv": {"condition": "KD"}})
    assert tab.commit().send("restyle", base={}, mine=LOOK) == {}
    return tab


def test_the_look_merges_follows_a_new_name_and_travels_in_the_project(tab):
    assert tab.send("restyle", base={}, mine={"names": {"ctrl": "WT"}})["stale"]
    assert tab.send("restyle", base={}, mine={"names": {"KD": "siArp2"}}) == {}
    look = tab.dataset.record.appearance
    assert (look.names, tab.dataset.record.current) == ({"ctrl": "Wild type", "KD": "siArp2"}, tab.record.current)
    tab.edit(design={"b.csv": {"condition": "si"}})
    assert tab.commit().record.appearance == Appearance(
        order=["si", "ctrl"], names={"ctrl": "Wild type", "si": "siArp2"}, colours={"si": "#123456"}
    )
    assert tab.send("restyle", base=asdict(look), mine=LOOK)["stale"]
    tab.undo()
    with tab.client.get(f"/download/{tab.id}/project.amoeboid") as project:
        (other := Tab(tab.site, tab.client)).drop({"a.amoeboid": project.data})
    assert other.commit().record.appearance == look


def test_a_report_in_another_look_computes_nothing_again(tab, monkeypatch):
    def report():
        user = tab.record.owner
        run((job := tab.site.workspace.submit(tab.dataset, tasks.report_spec(tab.dataset.record, user), user)).claim())
        return (job.folder / "report.html").read_text("utf-8")

    monkeypatch.setattr(chapters, "ANALYSES", {"motion": ANALYSES["motion"]})
    assert "Wild type" in report()
    tab.send("restyle", base=LOOK, mine=LOOK | {"names": {"ctrl": "Untreated cells"}})
    monkeypatch.delattr(tasks, "_computed")
    again = report()
    assert "Untreated cells" in again and "Wild type" not in again and "#123456" in again
