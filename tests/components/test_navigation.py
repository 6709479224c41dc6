import pytest

import amoeboid
from amoeboid.analysis import UnsuitableData
from amoeboid.catalogue import ANALYSES, TOPICS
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


def test_every_page_has_its_address_and_is_marked_in_the_side_bar_and_the_tabs(tmp_path):
    site = Site(tmp_path)
    client, _ = site.user("ada")
    output = next(output for output in site.app.callback_map if "side.children" in output)
    pages = {analysis.name: topic for topic, tabs in TOPICS.items() for analysis in tabs}
    for name, topic in (pages | {"clean": "Check and clean"}).items():
        visit = {"path": f"/{name}", "query": "?demo=chemotaxis", "number": 1}
        drawn = call(client, output, site.app.callback_map[output], lambda *_, visit=visit: visit, "", 0)
        side, page = (links(drawn.json["response"][part]["children"]) for part in ("side", "page"))
        assert [text for text, _, classes in side if "current" in classes] == [topic]
        tabs = [target.partition("?")[0] for _, target, classes in page if "current" in classes]
        assert tabs == [f"/{name}"] * (len(TOPICS[topic]) > 1 or topic == "Check and clean")
        assert {text for text, _, classes in side if "unfed" in classes} == {"Shape", "Compare"}


@pytest.mark.parametrize("demo", ["tcells", "experiment", "surfaces"])
def test_only_what_would_refuse_is_dimmed(demo):
    tracks = amoeboid.simulate(demo)
    dimmed = [name for name, analysis in ANALYSES.items() if not analysis.fed_by(describe_tracks(tracks))]
    assert dimmed
    for name in dimmed:
        with pytest.raises(UnsuitableData):
            amoeboid.run(name, tracks)
