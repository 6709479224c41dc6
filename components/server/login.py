"""Logging in and out: plain HTML, outside Dash."""

import logging
import secrets
from typing import Any
from urllib.parse import urljoin

from flask import Blueprint, abort, current_app, redirect, render_template, request, session

from amoeboid.analysis import InputError
from amoeboid.workspace.accounts import GUEST_PREFIX, TooManyAttempts, confirmed, is_guest

from ..context import address, current_user, workspace
from .guard import local_redirect
from .provider import PROVIDER_ERRORS, identify
from .session import log_out_user, session_user, start_session

routes = Blueprint("login", __name__)
log = logging.getLogger(__name__)


def _page(message: str = "", status: int = 200, **shown: Any) -> tuple[str, int]:
    home = workspace()
    passwords = any(account.password_hash for account in home.accounts.all())
    target = request.values.get("next") or session.get("next") or ""
    common = {"configuration": home.configuration, "passwords": passwords, "ever_existed": home.accounts.ever_existed}
    return render_template("login.html", message=message, target=target, **common, **shown), status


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
    if not is_guest(session_user() or ""):
        start_session(GUEST_PREFIX + secrets.token_hex(12))
    return redirect(address())


@routes.post("logout")
def log_out() -> Any:
    log_out_user()
    return redirect(address("login"))


@routes.route("password", methods=["GET", "POST"])
def change_password() -> Any:
    accounts = workspace().accounts
    account = accounts.active().get(current_user()) or abort(403)
    if request.method == "GET":
        return _page(changing=True)
    if not accounts.check(account.name, request.form.get("password", ""), request.remote_addr or ""):
        return _page("That is not your current password.", 401, changing=True)
    new = request.form.get("new", "")
    try:
        account = accounts.set_password(account.name, confirmed(new, request.form.get("again", new)))
    except InputError as error:
        return _page(str(error), 400, changing=True)
    start_session(account.id, account.stamp)
    return redirect(address())


@routes.get("login/oidc")
def to_provider() -> Any:
    provider = current_app.extensions.get("provider") or abort(403)
    session["next"] = request.args.get("next")
    try:
        back = urljoin(workspace().configuration.url or request.host_url, address("login/oidc/callback"))
        return provider.authorize_redirect(back)
    except PROVIDER_ERRORS as error:
        log.warning("the OIDC provider cannot be reached: %r", str(error))
        return _page("The institution's log-in cannot be reached. The server's log says why.", 502)


@routes.get("login/oidc/callback")
def from_provider() -> Any:
    provider, home = current_app.extensions.get("provider") or abort(403), workspace()
    try:
        identity = identify(provider)
    except PROVIDER_ERRORS as error:
        log.warning("an OIDC log-in failed: %r", str(error))
        return _page("The institution's log-in did not succeed. Try again; the server's log says why.", 401)
    if not identity.is_listed(home.configuration):
        return _turned_away(identity.subject, identity.why_unlisted(home.configuration))
    account = home.accounts.for_subject(f"{identity.signed['iss']} {identity.subject}", identity.name)
    if account.removed:
        return _turned_away(identity.subject, "The account was removed with `amoeboid user remove`.")
    target = session.get("next")
    start_session(account.id, account.stamp)
    return local_redirect(target)


def _turned_away(subject: str, cause: str) -> tuple[str, int]:
    log.warning("OIDC subject %r was refused: %r", subject, cause)
    return _page("You are not on this server's list of users.", 403, subject=subject, cause=cause)
