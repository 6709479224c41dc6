"""What ends a session and its jobs, and what does not."""

import time

import pytest

from amoeboid.cli import main
from amoeboid.workspace import sessions
from tests.components.site import PASSWORD, Site, submit_endless

PAGE = {"Accept": "text/html"}
HOUR = 3600


@pytest.fixture
def site(tmp_path):
    return Site(tmp_path, guests=True, guest_hours=48)


@pytest.fixture
def wait(monkeypatch):
    """Moves the clock on by some hours."""

    def move_on(hours):
        earlier = time.time
        monkeypatch.setattr(time, "time", lambda: earlier() + hours * HOUR)

    return move_on


def is_in(client):
    return {200: True, 401: False}[client.get("/_dash-layout").status_code]


def with_copied_cookie(site, client):
    name, thief = site.server.config["SESSION_COOKIE_NAME"], site.visitor()
    thief.set_cookie(name, client.get_cookie(name).value)
    return thief


def user_of(client):
    with client.session_transaction() as session:
        return session["user"]


def enter(site, way):
    if way == "account":
        return site.user("ada")[0]
    client = site.visitor()
    client.post("/login/guest") if way == "guest" else client.get("/?token=the-token")
    return client


@pytest.mark.parametrize("way", ["account", "guest", "token"])
def test_after_a_log_out_the_old_cookie_opens_no_process_of_the_server(site, way):
    client, twin = enter(site, way), Site(site.workspace.home, guests=True)
    copy = with_copied_cookie(twin, client)
    assert is_in(copy)
    client.post("/logout")
    assert not is_in(client) and not is_in(copy)


def test_a_log_out_ends_jobs_once_no_other_browser_is_logged_in(site):
    (first, ada), second = site.user("ada"), site.visitor()
    second.post("/login", data={"username": "ada", "password": PASSWORD})
    job = submit_endless(site.workspace, site.workspace.scratch(ada), ada)
    first.post("/logout")
    assert is_in(second) and job.status().pending
    second.post("/logout")
    assert job.status().state == "cancelled"


def test_a_new_log_in_ends_the_session_that_it_replaces(site):
    client, _ = site.user("ada")
    copy = with_copied_cookie(site, client)
    client.post("/login/guest")
    assert not is_in(copy)


def test_a_form_sent_after_its_session_has_ended_leads_to_the_log_in_page(site, wait):
    client, _ = site.user("ada")
    wait(23)
    assert is_in(client)
    wait(2)
    assert not is_in(client)
    for form in ("/password", "/logout"):
        assert client.post(form, headers=PAGE, follow_redirects=True).request.path == "/login"


def test_the_records_of_ended_sessions_are_cleared_away(tmp_path, wait):
    records = sessions.Sessions(tmp_path)
    _, long = records.start("ada", HOUR), records.start("ada", 3 * HOUR)
    wait(2)
    records.start("ada", HOUR)
    assert records.is_live(long) and len(list((tmp_path / "sessions").iterdir())) == 2


def test_a_guest_stays_the_same_guest_for_as_long_as_their_uploads_are_kept(site, wait):
    guest = enter(site, "guest")
    wait(40)
    dataset_id = guest.post("/upload").json["id"]
    wait(47)
    guest.post("/login/guest")
    assert site.workspace.dataset(dataset_id, user_of(guest)).exists
    assert "deleted after 48 hours" in guest.get("/login").text


def test_whoever_comes_after_a_guests_log_out_is_another_guest(site):
    guest = user_of(client := enter(site, "guest"))
    job = submit_endless(site.workspace, site.workspace.scratch(guest), guest)
    client.post("/logout")
    client.post("/login/guest")
    assert user_of(client) != guest and job.status().state == "cancelled"


def test_removing_a_user_ends_their_sessions_and_jobs_and_nobody_elses(site):
    (ada, ada_id), (bo, bo_id), workspace = site.user("ada"), site.user("bo"), site.workspace
    dataset = workspace.demo("chemotaxis", ada_id)
    with dataset.editing() as record:
        record.shared_with = [bo_id]
    kept = submit_endless(workspace, dataset, ada_id)
    running, waiting = (submit_endless(workspace, dataset, bo_id, name) for name in "12")
    run = running.claim()
    assert main(["user", "remove", "bo", f"--home={workspace.home}"]) == 0
    assert (is_in(ada), is_in(bo)) == (True, False)
    assert not run.beat() and waiting.status().state == "cancelled"

    late = submit_endless(workspace, workspace.scratch(bo_id), bo_id)  # by a request that was under way
    workspace.queue.recover()
    assert (late.status().state, kept.status().state) == ("cancelled", "waiting")
