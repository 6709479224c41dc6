"""The server behind nginx with HTTPS, as the guide sets it up."""

import shutil
from contextlib import ExitStack, closing, contextmanager
from http.client import HTTPSConnection
from ssl import create_default_context
from urllib.parse import urlsplit

import pytest
import requests
from playwright.sync_api import expect

from amoeboid.workspace import accounts
from tests.browser.driver import Visitor
from tests.server.deployment import NGINX, Deployment, make_certificate
from tests.server.person import Person, tracks_file
from tests.server.providers import Adfs, Entra, Okta, member

pytestmark = pytest.mark.skipif(not (NGINX and shutil.which("openssl")), reason="nginx or openssl is not on PATH")
PROXIED = {"prefix": "/amoeboid/", "proxies": 1}


@pytest.fixture(scope="module")
def tls(tmp_path_factory):
    return make_certificate(tmp_path_factory.mktemp("tls"))


def log_in_from(server, address, claimed):
    """The status of a failed log-in from that address of this computer, which claims to have another."""
    url, trusting = urlsplit(server.url), create_default_context(cafile=server.tls[0])
    with closing(HTTPSConnection(url.netloc, source_address=(address, 0), context=trusting)) as connection:
        connection.request("POST", f"{url.path}login", headers={"X-Forwarded-For": claimed})
        return connection.getresponse().status


@pytest.mark.parametrize("start", [Deployment.start_web, Deployment.start_waitress], ids=["gunicorn", "waitress"])
def test_uploads_cookies_and_each_clients_own_address(start, tls, tmp_path, monkeypatch):
    with Deployment(tmp_path, tls=tls, web_runs_jobs=False, **PROXIED) as server:
        start(server)
        server.start_proxy()
        with Person(server, "ada") as ada:
            (cookie,) = ada.cookies
            assert (cookie.secure, cookie.path, cookie.has_nonstandard_attr("HttpOnly")) == (True, "/amoeboid/", True)
            ada.send_file(ada.start_upload(), content := bytes(20_000_000))  # past nginx's limit, and ours for forms
        assert [path for path in server.home.rglob("*") if path.is_file() and path.read_bytes() == content]

        monkeypatch.setattr(accounts, "generate_password_hash", str)  # these guesses need not take their time
        for number in range(accounts.FAILURES_PER_ADDRESS - 1):
            server.workspace.accounts.check(f"guess-{number}", "", "127.0.0.2")
        assert [log_in_from(server, "127.0.0.2", claimed="127.0.0.3") for _ in range(2)] == [401, 429]
        assert log_in_from(server, "127.0.0.3", claimed="127.0.0.2") == 401


@contextmanager
def institution(kind, folder, tls, **settings):
    """A provider with HTTPS, and a server that admits two of its users."""
    with kind(tuple(map(str, tls))) as provider:
        settings |= provider.settings | {"oidc_users": "ada@example.org,bo@example.org"}
        with Deployment(folder, tls=tls, **PROXIED, **settings) as server:
            server.start_web()
            server.start_proxy()
            yield provider, server


@pytest.mark.parametrize("kind", [Entra, Adfs])
def test_a_listed_user_logs_in_and_the_log_says_why_another_cannot(kind, tls, tmp_path):
    with institution(kind, tmp_path, tls, oidc_user_claim="upn", web_runs_jobs=False) as (provider, server):
        provider.user = member("ada", upn="ada@example.org")
        ada = requests.get(f"{server.url}login/oidc?next=/amoeboid/jobs", verify=tls[0])
        provider.user = member("eve", upn="eve@example.org")
        eve = requests.get(f"{server.url}login/oidc", verify=tls[0])
    assert (ada.status_code, ada.url, eve.status_code) == (200, f"{server.url}jobs", 403)
    assert f"{member('eve')['subject']}' was refused: 'The upn is not in" in server.log.read_text()


def test_after_an_okta_log_in_a_link_opens_for_another_account_only_while_it_is_shared(browser, tls, tmp_path):
    with institution(Okta, tmp_path, tls) as (provider, server), ExitStack() as stack:

        def arrive(name, link):
            context = stack.enter_context(browser.new_context(ignore_https_errors=True))
            visitor, provider.user = Visitor(context.new_page(), link), member(name)
            visitor.base = server.url
            visitor.page.screenshot(path=tmp_path / "login.png")
            visitor.page.get_by_text("Log in through your institution").click()
            return visitor

        ada = arrive("ada", server.url)
        ada.page.get_by_role("button", name="Log out ada@example.org").wait_for()
        (tmp_path / "walks.csv").write_bytes(tracks_file(cells=8, frames=20))
        assert (ada.upload(tmp_path / "walks.csv"), ada.confirm()) == ("done", "done")
        link, answer = ada.page.url, ada.answer

        eve = arrive("eve", link)
        expect(eve.page.locator("main")).to_contain_text(member("eve")["subject"])
        eve.page.screenshot(path=tmp_path / "refused.png")
        bo = arrive("bo", link)
        expect(bo.page.locator("#page")).to_contain_text("not shared with you", timeout=60_000)

        known = server.workspace.accounts
        ((dataset, _),) = server.workspace.datasets(known.find("ada@example.org").id)
        with dataset.editing() as record:
            record.shared_with = [known.find("bo@example.org").id]
        bo.page.goto(link)
        assert (bo.settle(), bo.answer) == ("done", answer)

        cookies = bo.page.context.cookies()
        bo.page.get_by_role("button", name="Log out").click()
        bo.page.wait_for_url(f"{server.url}login")
        bo.page.context.add_cookies(cookies)
        assert bo.page.goto(f"{server.url}download/{dataset.id}/tracks.csv").url.startswith(f"{server.url}login?")
        assert [problem for problem in ada.problems + bo.problems if provider.issuer not in problem] == []
