from amoeboid.components.widgets import board
from tests.components.site import Site, call


def test_a_fault_while_drawing_ends_the_wait(tmp_path, monkeypatch):
    site = Site(tmp_path)
    client, user = site.user("ada")
    place = {"name": "motion", "data": site.workspace.demo("chemotaxis", user).id}

    def view():
        output = "board-view.data"
        answer = call(client, output, site.app.callback_map[output], lambda name, _: {"board": place}.get(name), "", 2)
        return answer.json["response"]["board-view"]["data"]

    assert view()["pending"]
    monkeypatch.setattr(board, "query_string", lambda _: 1 / 0)
    assert view()["state"] == "failed" and not view()["pending"]
