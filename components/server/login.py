"""Logging in and out: plain HTML, outside Dash."""

import secrets
from collections.abc import Mapping
from typing import Any
from urllib.parse import urljoin

from authlib.common.errors import AuthlibBaseError
from authlib.integrations.flask_client import OAuth
from flask import Blueprint, Flask, abort, current_app, redirect, render_template, request, session
from joserfc.errors import JoseError
from requests import RequestException

from amoeboid.analysis.errors import InputError
from amoeboid.workspace.accounts import GUEST_PREFIX, TooManyAttempts
from amoeboid.workspace.configuration import Configuration

from ..context import address, current_user, workspace
from .guard import local_redirect, start_session

routes = Blueprint("login", __name__)


def install_provider(server: Flask, configuration: Configuration) -> None:
    if configuration.oidc_issuer:
        server.extensions["provider"] = OAuth(server).register(
            "provider",
            client_id=configuration.oidc_client_id,
            client_secret=configuration.oidc_client_secret,
            server_metadata_url=f"{configuration.oidc_issuer.rstrip('/')}/.well-known/openid-configuration",
            client_kwargs={"scope": configuration.oidc_scope, "code_challenge_method": "S256", "default_timeout": 10},
        )


def _page(message: str = "", status: int = 200, changing: bool = False) -> tuple[str, int]:
    home = workspace()
    shown = {"configuration": home.configuration, "local": home.accounts.ever_existed, "changing": changing}
    return render_template("login.html", message=message, target=request.values.get("next", ""), **shown), status


@routes.errorhandler(TooManyAttempts)
def throttled(error: TooManyAttempts) -> tuple[str, int]:
    return _page(str(error), 429)


@routes.get("login")
def form() -> tuple[str, int]:
    return _page()


@routes.post("login")
def submit() -> Any:
    name, password = request.form.get("username", ""), request.form.get("password", "")
    account = workspace().accounts.check(name.strip(), password, request.remote_addr or "")
    if account is None:
        return _page("That name and password do not match.", 401)
    start_session(account.id, account.stamp)
    return local_redirect(request.values.get("next"))


@routes.post("login/guest")
def guest() -> Any:
    if not workspace().configuration.guests:
        abort(403)
    start_session(GUEST_PREFIX + secrets.token_hex(12))
    return redirect(address())


@routes.post("logout")
def log_out() -> Any:
    session.clear()
    return redirect(address("login"))


@routes.route("password", methods=["GET", "POST"])
def change_password() -> Any:
    accounts = workspace().accounts
    account = accounts.active().get(current_user()) or abort(403)
    if request.method == "GET":
        return _page(changing=True)
    if not accounts.check(account.name, request.form.get("password", ""), request.remote_addr or ""):
        return _page("That is not your current password.", 401, changing=True)
    try:
        start_session(account.id, accounts.set_password(account.name, request.form.get("new", "")).stamp)
    except InputError as error:
        return _page(str(error), 400, changing=True)
    return redirect(address())


@routes.get("login/oidc")
def to_provider() -> Any:
    provider = current_app.extensions.get("provider") or abort(403)
    session["next"] = request.args.get("next")
    try:
        back = urljoin(workspace().configuration.url or request.host_url, address("login/oidc/callback"))
        return provider.authorize_redirect(back)
    except RequestException:
        return _page("The institution's log-in cannot be reached.", 502)


@routes.get("login/oidc/callback")
def from_provider() -> Any:
    provider, home = current_app.extensions.get("provider") or abort(403), workspace()
    try:
        claims = _claims(provider)
    except (AuthlibBaseError, JoseError, RequestException, KeyError):
        return _page("The institution's log-in did not succeed.", 401)
    if _is_listed(claims, home.configuration):
        name = _verified_email(claims) or claims.get("preferred_username") or claims["sub"]
        account = home.accounts.for_subject(f"{claims['iss']} {claims['sub']}", name)
        if not account.removed:
            target = session.get("next")
            start_session(account.id, account.stamp)
            return local_redirect(target)
    return _page("You are not on this server's list of users.", 403)


def _claims(provider: Any) -> dict[str, Any]:
    """Those of the signed ID token. Many providers give the address and the groups only when asked for more."""
    token = provider.authorize_access_token()
    signed = token["userinfo"]
    more = provider.userinfo(token=token) if "userinfo_endpoint" in provider.load_server_metadata() else {}
    # An address counts as verified only on the word of the source that gave it.
    return {**more, **signed, "email_verified": (signed if "email" in signed else more).get("email_verified")}


def _verified_email(claims: Mapping[str, Any]) -> str:
    """Some providers let anyone type an address."""
    return str(claims.get("email") or "") if claims.get("email_verified") is True else ""


def _is_listed(claims: Mapping[str, Any], configuration: Configuration) -> bool:
    by_email = _verified_email(claims).casefold() in {name.casefold() for name in configuration.oidc_users}
    groups = claims.get("groups") or []
    by_group = set([groups] if isinstance(groups, str) else groups) & set(configuration.oidc_groups)
    return by_email or claims["sub"] in configuration.oidc_users or bool(by_group)
