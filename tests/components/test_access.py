import io
import logging

import pytest

from amoeboid.cli import main
from amoeboid.workspace.accounts import FIRST_USER
from tests.components.site import PASSWORD, Site

PAGE = {"Accept": "text/html"}


@pytest.fixture
def site(tmp_path):
    return Site(tmp_path)


def status(client, path="/_dash-layout", **request):
    return client.get(path, **request).status_code


def test_the_token_opens_the_server_until_the_first_account_and_never_again(site, monkeypatch):
    browser, script, bearer = site.visitor(), site.visitor(), {"Authorization": "Bearer the-token"}
    assert (status(browser), status(browser, "/?token=wrong"), status(browser, "/health")) == (401, 401, 200)
    opened = browser.get("/motion?token=the-token&alpha=0.1", headers=PAGE)
    assert opened.location == "/motion?alpha=0.1"
    assert "HttpOnly" in opened.headers["Set-Cookie"] and "SameSite=Lax" in opened.headers["Set-Cookie"]
    assert (status(browser), status(script, headers=bearer)) == (200, 200)
    earlier = site.workspace.demo("chemotaxis", FIRST_USER)

    monkeypatch.setattr("sys.stdin", io.StringIO(PASSWORD + "\n"))
    assert main(["user", "add", "ada", f"--home={site.workspace.home}"]) == 0
    ada = site.visitor()
    ada.post("/login", data={"username": "Ada", "password": PASSWORD})
    assert status(ada, f"/download/{earlier.id}/tracks.csv") == 200
    for _ in ("with an account", "with none left"):
        assert {status(browser), status(browser, "/?token=the-token"), status(script, headers=bearer)} == {401}
        main(["user", "remove", "ada", f"--home={site.workspace.home}"])
    assert status(ada) == 401
    assert browser.get("/motion", headers=PAGE).location == "/login?next=%2Fmotion"
    assert earlier.tracks()


def test_a_new_account_of_an_old_name_gets_data_only_by_transfer(site):
    accounts = site.workspace.accounts
    dataset = site.workspace.demo("chemotaxis", accounts.add("ada", PASSWORD).id)
    with dataset.editing() as record:
        record.demo = ""
    accounts.remove("ada")
    second, _ = site.user("ada")
    assert status(second, f"/download/{dataset.id}/tracks.csv") == 404
    assert site.workspace.transfer("ada", "ada") == 1
    assert status(second, f"/download/{dataset.id}/tracks.csv") == 200


def test_a_new_password_ends_other_sessions(site):
    first, _ = site.user("ada")
    second = site.visitor()
    second.post("/login", data={"username": "ada", "password": PASSWORD})
    assert second.post("/password", data={"password": "wrong", "new": "another password"}).status_code == 401
    typed = {"password": PASSWORD, "new": "another password"}
    assert 'name="again"' in second.get("/password").text
    assert second.post("/password", data=typed | {"again": "another pasword"}).status_code == 400
    assert status(first) == 200
    assert second.post("/password", data=typed | {"again": "another password"}).status_code == 302
    assert (status(first), status(second)) == (401, 200)


def test_guessing_is_throttled_for_that_name_only(site):
    site.user("ada")
    tries = [site.visitor().post("/login", data={"username": "ada", "password": p}) for p in [*"abcde", PASSWORD]]
    assert [response.status_code for response in tries] == [401] * 5 + [429]
    assert status(site.user("bo")[0]) == 200


@pytest.mark.parametrize("target", ["//example.org", "https://example.org", "/\\example.org", "/\t/example.org"])
def test_logging_in_never_leads_to_another_site(site, target):
    site.user("ada")
    assert site.visitor().post("/login", data={"username": "ada", "password": PASSWORD, "next": target}).location == "/"


def test_foreign_hosts_and_origins_are_refused(site):
    bearer = {"Authorization": "Bearer the-token"}
    client = site.visitor()
    assert status(client, headers={**bearer, "Host": "example.org"}) == 403
    assert status(client, headers={**bearer, "Host": "[::1]:8050"}) == 200
    for foreign in ({"Origin": "http://localhost:1"}, {"Origin": "null"}, {"Sec-Fetch-Site": "same-site"}):
        assert client.post("/upload", headers=bearer | foreign).status_code == 403
    assert client.post("/upload", headers={**bearer, "Origin": "http://localhost"}).status_code == 200


def test_a_public_address_sets_prefix_host_and_secure_cookies(tmp_path):
    site = Site(tmp_path, url="https://lab.example.org/cells/")
    client, host = site.visitor(), {"base_url": "http://lab.example.org"}
    cookie = client.get("/cells/?token=the-token", headers=PAGE, **host).headers["Set-Cookie"]
    assert "Secure" in cookie and "Path=/cells/" in cookie
    page = client.get("/cells/", **host)
    assert '"/cells/assets/view.js' in page.text
    assert "default-src 'self'" in page.headers["Content-Security-Policy"]


def test_guests_are_off_by_default_and_their_data_expire(tmp_path):
    closed = Site(tmp_path / "closed")
    assert closed.visitor().post("/login/guest").status_code == 403
    site = Site(tmp_path / "open", guests=True)
    (guest := site.visitor()).post("/login/guest")
    dataset_id = guest.post("/upload").json["id"]
    assert guest.put(f"/upload/{dataset_id}?name=a.csv", data=b"x").status_code == 200
    site.workspace.tidy()
    assert (site.workspace.home / "datasets" / dataset_id).exists()
    Site(tmp_path / "open", guests=True, guest_hours=0).workspace.tidy()
    assert not (site.workspace.home / "datasets" / dataset_id).exists()


def test_an_upload_past_the_quota_is_refused_and_leaves_nothing(tmp_path):
    site = Site(tmp_path, disk_gb=0.001)
    (ada, ada_id), (bo, _) = site.user("ada"), site.user("bo")
    first, second = (client.post("/upload").json["id"] for client in (ada, bo))
    assert ada.put(f"/upload/{first}?name=a", data=bytes(600_000)).status_code == 200
    assert "0.001 GB" in ada.put(f"/upload/{first}?name=b", data=bytes(600_000)).text
    assert site.workspace.dataset(first, ada_id).file_names() == ["a"]
    assert bo.put(f"/upload/{second}?name=b", data=bytes(600_000)).status_code == 200


def test_the_log_holds_no_names_ids_or_token(site, caplog):
    client = site.visitor()
    with caplog.at_level(logging.INFO, "amoeboid"):
        dataset_id = client.post("/upload?name=private&token=the-token").json["id"]
        client.put(f"/upload/{dataset_id}?name=private.csv", data=b"x")
    assert "PUT /upload/<dataset_id> 200" in caplog.text
    assert not any(text in caplog.text for text in ("private", "the-token", dataset_id))


def test_behind_a_proxy_one_address_cannot_lock_out_the_others(tmp_path, monkeypatch):
    monkeypatch.setattr("amoeboid.workspace.accounts.FAILURES_PER_ADDRESS", 1)
    site = Site(tmp_path, proxies=1)

    def attempt(forwarded):
        return site.visitor().post("/login", data={"username": "x"}, headers={"X-Forwarded-For": forwarded}).status_code

    assert [attempt("192.0.2.1"), attempt("made-up, 192.0.2.1"), attempt("192.0.2.2")] == [401, 429, 401]
