"""The session of the request at hand: a signed cookie, which counts for as long as the server keeps its record."""

from datetime import timedelta

from flask import Flask, current_app, request, session
from flask.sessions import SecureCookieSessionInterface

from amoeboid.workspace.accounts import FIRST_USER, is_guest
from amoeboid.workspace.files import fingerprint
from amoeboid.workspace.home import Workspace
from amoeboid.workspace.sessions import Sessions

from ..context import workspace

SESSION_HOURS = 24


class _Cookies(SecureCookieSessionInterface):
    def get_cookie_secure(self, app: Flask) -> bool:
        return request.is_secure or workspace().configuration.url.startswith("https:")


def install_sessions(server: Flask, home: Workspace) -> None:
    server.session_interface = _Cookies()
    server.extensions["sessions"] = Sessions(home.home)
    secret = home.secret("session-key")
    server.config.update(
        TOKEN=home.configuration.token or home.secret("token"),
        SECRET_KEY=secret,
        # Cookies ignore ports, so two servers on one computer need different names.
        SESSION_COOKIE_NAME=f"amoeboid-{fingerprint(secret)[:8]}",
        SESSION_COOKIE_PATH=home.configuration.prefix,
        SESSION_COOKIE_SAMESITE="Lax",
        # The record says when a session ends. Renewing the cookie instead would let a slow answer undo a log-in.
        PERMANENT_SESSION_LIFETIME=timedelta(days=365),
        SESSION_REFRESH_EACH_REQUEST=False,
    )


def session_user() -> str | None:
    """Whose session this is, unless it has ended. A guest's is renewed, so that it outlasts their newest upload."""
    user, key = session.get("user", ""), session.get("key", "")
    if not user or session["stamp"] != _stamp(user) or not _records().is_live(key):
        return None
    if is_guest(user):
        _records().renew(key, _seconds(user))
    return str(user)


def start_session(user: str, stamp: str = "") -> None:
    """`stamp` is that of the account when its password was checked, or `token_stamp()`. A guest has none."""
    end_session()
    session.update(user=user, stamp=stamp, key=_records().start(user, _seconds(user)))
    session.permanent = True


def end_session() -> None:
    if key := session.get("key"):
        _records().end(key)
    session.clear()


def log_out_user() -> None:
    """With the user's last session, their jobs end too."""
    user = session.get("user")
    end_session()
    if user is not None and not _records().any_of(user):
        workspace().queue.cancel_jobs_of(user)


def token_stamp() -> str:
    return fingerprint([current_app.secret_key, current_app.config["TOKEN"]])


def _stamp(user: str) -> str | None:
    """What this user's sessions must carry; None if they may have none."""
    home = workspace()
    if is_guest(user):
        return "" if home.configuration.guests else None
    if not home.accounts.ever_existed:
        return token_stamp() if user == FIRST_USER else None
    account = home.accounts.active().get(user)
    return account.stamp if account else None


def _seconds(user: str) -> float:
    return 3600 * max(SESSION_HOURS, workspace().configuration.guest_hours if is_guest(user) else 0)


def _records() -> Sessions:
    records: Sessions = current_app.extensions["sessions"]
    return records
