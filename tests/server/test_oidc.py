"""Logging in through mock OpenID providers."""

import html
import logging
from urllib.parse import parse_qsl, urlsplit

import pytest
import requests
from joserfc.jwk import RSAKey

from amoeboid.analysis.errors import InputError
from tests.components.site import Site
from tests.server.providers import KEY, Adfs, Entra, Okta, Provider, member

OTHER_KEY = RSAKey.generate_key(2048, {"kid": "key"})
ADA = {"sub": "1", "email": "Ada@example.org", "email_verified": True}


@pytest.fixture(scope="module")
def provider():
    with Provider() as provider:
        yield provider


@pytest.fixture
def site(provider, tmp_path):
    return Site(tmp_path, **provider.settings, oidc_users="ada@example.org,42", oidc_groups="cell-lab")


def round_trip(site, **tampered):
    """The browser's way to the provider. Returns its client, and the answer that it got on coming back."""
    client = site.visitor()
    there = requests.get(client.get("/login/oidc?next=/jobs").location, allow_redirects=False)
    back = urlsplit(there.headers["Location"])
    return client, client.get(back.path, query_string=dict(parse_qsl(back.query)) | tampered)


def log_in(provider, site, claims, userinfo=None, key=KEY, **tampered):
    provider.user, provider.key = (claims, userinfo or {}), key
    return round_trip(site, **tampered)


def is_in(client):
    return client.get("/_dash-layout").status_code == 200


@pytest.mark.parametrize(
    ("claims", "userinfo", "name"),
    [
        (ADA, {}, "Ada@example.org"),
        ({"sub": "42"}, {}, "42"),
        ({"sub": "2", "groups": ["staff", "cell-lab"], "preferred_username": "bo"}, {}, "bo"),
        ({"sub": "2"}, {"groups": ["cell-lab"], "email": "unverified@example.org"}, "2"),
    ],
)
def test_listed_users_and_groups_get_in(provider, site, claims, userinfo, name):
    client, answer = log_in(provider, site, claims, userinfo)
    assert answer.location == "/jobs" and is_in(client)
    assert [account.name for account in site.workspace.accounts.all()] == [name]
    assert site.visitor().get("/?token=the-token").status_code == 401


@pytest.mark.parametrize(
    ("attempt", "status"),
    [
        ({"claims": ADA | {"email": "eve@example.org", "groups": ["staff"]}}, 403),
        ({"claims": ADA | {"email_verified": False}}, 403),
        ({"claims": {"sub": "3", "email": ADA["email"]}, "userinfo": ADA | {"sub": "3", "email": "e@x.org"}}, 403),
        ({"claims": {"sub": "3", "email_verified": True}, "userinfo": {"email": ADA["email"]}}, 403),
        ({"claims": {"sub": "3", "preferred_username": ADA["email"], "upn": ADA["email"]}}, 403),
        ({"claims": {"sub": "3"}, "userinfo": ADA}, 401),
        ({"claims": ADA, "error": "access_denied"}, 401),
        ({"claims": ADA, "state": "wrong"}, 401),
        ({"claims": ADA, "key": OTHER_KEY}, 401),
        ({"claims": ADA | {"nonce": "wrong"}}, 401),
        ({"claims": ADA | {"aud": "another client"}}, 401),
        ({"claims": ADA | {"iss": "another issuer"}}, 401),
        ({"claims": ADA | {"exp": 1}}, 401),
    ],
)
def test_everyone_else_is_refused_and_gets_no_account(provider, site, attempt, status):
    client, answer = log_in(provider, site, **attempt)
    assert answer.status_code == status and not is_in(client)
    assert not site.workspace.accounts.ever_existed


def test_a_local_account_of_the_same_name_is_someone_else_and_removal_holds(provider, site):
    _, local = site.user("ada@example.org")
    client, _ = log_in(provider, site, ADA)
    (account,) = (account for account in site.workspace.accounts.all() if account.id != local)
    site.workspace.accounts.remove(account.name)
    assert not is_in(client) and log_in(provider, site, ADA)[1].status_code == 403


BY_NAME, BY_GROUP = {"oidc_users": "Ada@example.org"}, {"oidc_groups": "cell-lab"}
ADFS_GROUPS = BY_GROUP | {"oidc_scope": "openid allatclaims", "oidc_groups_claim": "group"}


@pytest.mark.parametrize(
    ("kind", "user", "settings"),
    [
        (Okta, member("ada"), BY_NAME),
        (Okta, member("ada", ["cell-lab"]), BY_GROUP | {"oidc_scope": "openid email groups"}),
        (Entra, member("ada", xms_edov=True), BY_NAME),
        (Entra, member("ada", upn="ada@example.org"), BY_NAME | {"oidc_user_claim": "upn"}),
        (Entra, member("ada", ["cell-lab"]), BY_GROUP),
        (Entra, member("ada", roles=["cell-lab"]), BY_GROUP | {"oidc_groups_claim": "roles"}),
        (Adfs, member("ada"), BY_NAME | {"oidc_user_claim": "upn"}),
        (Adfs, member("ada"), {"oidc_users": member("ada")["subject"]}),
        (Adfs, member("ada", ["cell-lab"]), ADFS_GROUPS),
        (Adfs, member("ada", ["staff", "cell-lab"]), ADFS_GROUPS),
    ],
)
def test_the_settings_of_the_guide_admit_a_listed_user(kind, user, settings, tmp_path):
    with kind() as provider:
        provider.user, site = user, Site(tmp_path, **provider.settings, **settings)
        assert is_in(round_trip(site)[0])
    assert [account.name for account in site.workspace.accounts.all()] == ["ada@example.org"]


@pytest.mark.parametrize(
    ("kind", "user", "settings", "cause"),
    [
        (Okta, member("ada", verified=False), BY_NAME, "not marked as verified"),
        (Okta, member("eve"), BY_NAME, "address is not in AMOEBOID_OIDC_USERS"),
        (Okta, member("ada", ["cell-lab"]), BY_GROUP, "no claim groups: check AMOEBOID_OIDC_SCOPE"),
        (Entra, member("ada"), BY_NAME, "or set AMOEBOID_OIDC_USER_CLAIM"),
        (Entra, member("eve", mail="ada@example.org", xms_edov=False), BY_NAME, "not marked as verified"),
        (Entra, member("ada", ["cell-lab", *map(str, range(200))]), BY_GROUP, "too many for the token"),
        (Entra, member("ada"), BY_NAME | {"oidc_user_claim": "upn"}, "no claim upn"),
        (Adfs, member("ada"), BY_NAME, "There is no address"),
        (Adfs, member("eve", ["cell-lab-alumni"]), ADFS_GROUPS, "No value of the claim group"),
    ],
)
def test_whoever_is_turned_away_and_the_log_learn_the_subject_and_the_cause(
    kind, user, settings, cause, tmp_path, caplog
):
    with kind() as provider:
        provider.user = user
        client, answer = round_trip(Site(tmp_path, **provider.settings, **settings))
    assert answer.status_code == 403 and not is_in(client)
    (warning,) = (record.getMessage() for record in caplog.records if record.levelno == logging.WARNING)
    for told in (html.unescape(answer.text), warning):
        assert user["subject"] in told and cause in told
    assert "@example.org" not in warning


def test_the_log_says_why_the_exchange_failed(provider, tmp_path, caplog):
    site = Site(tmp_path, **provider.settings | {"oidc_client_secret": "expired"}, **BY_NAME)
    assert log_in(provider, site, ADA)[1].status_code == 401 and "invalid_client" in caplog.text
    site = Site(tmp_path, **provider.settings | {"oidc_issuer": f"{provider.issuer}/mistyped"}, **BY_NAME)
    assert site.visitor().get("/login/oidc").status_code == 502 and "404" in caplog.text
    with pytest.raises(InputError, match="must include openid"):
        Site(tmp_path, **provider.settings, **BY_NAME, oidc_scope="openid,email")


def test_the_log_in_page_asks_for_a_password_only_if_someone_has_one(provider, site):
    for _ in ("before the first log-in", "after it"):
        page = site.visitor().get("/login").text
        assert "your institution" in page and "password" not in page and "no accounts" not in page
        log_in(provider, site, ADA)
    site.user("bo")
    page = site.visitor().get("/login").text
    assert page.index("your institution") < page.index('type="password"')
