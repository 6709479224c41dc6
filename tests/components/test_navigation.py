from dataclasses import replace

import pytest

import amoeboid
from amoeboid import chapters, html_report
from amoeboid.analysis import UnsuitableData
from amoeboid.catalogue import ANALYSES, TOPICS
from amoeboid.project import Revision
from amoeboid.workspace.dataset import describe_tracks
from tests.components.site import Site, call


def links(node):
    """(text, address, classes) of every link in a tree of components."""
    if isinstance(node, list):
        return [link for child in node for link in links(child)]
    if not isinstance(node, dict):
        return []
    props = node["props"]
    own = [(props["children"], props["href"], props.get("className", ""))] if node["type"] == "Link" else []
    return own + links(props.get("children"))


def visit(site, client, name, query):
    output = next(output for output in site.app.callback_map if "side.children" in output)
    place = {"path": f"/{name}", "query": query, "number": 1}
    return call(client, output, site.app.callback_map[output], lambda *_: place, "", 0).json["response"]


def test_every_page_has_its_address_and_is_marked_in_the_side_bar_and_the_tabs(tmp_path):
    site = Site(tmp_path)
    client, _ = site.user("ada")
    pages = {analysis.name: topic for topic, tabs in TOPICS.items() for analysis in tabs}
    for name, topic in (pages | {"clean": "Check and clean"}).items():
        drawn = visit(site, client, name, "?demo=chemotaxis")
        side, page = (links(drawn[part]["children"]) for part in ("side", "page"))
        assert [text for text, _, classes in side if "current" in classes] == [topic]
        tabs = [target.partition("?")[0] for _, target, classes in page if "current" in classes]
        assert tabs == [f"/{name}"] * (len(TOPICS[topic]) > 1 or topic == "Check and clean")
        dimmed = {"Shape", "Compare"} if name == "compare" else {"Shape"}  # another tab of Compare needs no conditions
        assert {text for text, _, classes in side if "unfed" in classes} == dimmed


@pytest.mark.parametrize("demo", ["tcells", "experiment", "surfaces"])
def test_only_what_would_refuse_is_dimmed(demo):
    tracks = amoeboid.simulate(demo)
    dimmed = [name for name, analysis in ANALYSES.items() if not analysis.fed_by(describe_tracks(tracks))]
    assert dimmed
    for name in dimmed:
        with pytest.raises(UnsuitableData):
            amoeboid.run(name, tracks)


def test_a_large_loss_of_rows_is_said_before_any_result(tmp_path, monkeypatch):
    site, loss = Site(tmp_path), "90% of the rows were left out."
    client, user = site.user("ada")
    tracks = amoeboid.simulate("persistent", cells=4, frames=10)
    tracks = replace(tracks, provenance=replace(tracks.provenance, loss=loss, notes=(loss,)))
    project = amoeboid.Project(imported=tracks, revision=Revision(cleaning={"every_nth": 2}))
    dataset = site.workspace.demo("chemotaxis", user)
    with dataset.editing() as record:
        dataset.adopt(record, project, "lossy", {})
    page = str(visit(site, client, "motion", f"?data={dataset.id}")["page"])
    assert page.index(loss) < page.index("'answer'")
    monkeypatch.setattr(chapters, "ANALYSES", {"motion": ANALYSES["motion"]})
    body = html_report.project_report(project, "").rpartition("<body>")[2]
    assert body.count(loss) == 1 and body.index(loss) < body.index("<nav>")
