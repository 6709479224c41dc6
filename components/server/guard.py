"""Who gets in. One check before every request, which refuses unless it finds a reason to admit."""

import hmac
import ipaddress
import socket
from urllib.parse import urlencode, urlsplit

from flask import Flask, Response, g, redirect, request
from werkzeug import Response as AnyResponse
from werkzeug.middleware.proxy_fix import ProxyFix

from amoeboid.workspace.accounts import FIRST_USER
from amoeboid.workspace.home import Workspace

from ..context import address
from .session import install_sessions, session_user, start_session, token_stamp

OPEN_ENDPOINTS = {f"login.{name}" for name in ("form", "submit", "guest", "to_provider", "from_provider", "log_out")}


def install_guard(server: Flask, home: Workspace) -> None:
    install_sessions(server, home)
    # Log-in is throttled by address, and behind a proxy everyone would share one.
    server.wsgi_app = ProxyFix(server.wsgi_app, x_for=home.configuration.proxies, x_proto=0)  # type: ignore[method-assign]
    token = server.config["TOKEN"]
    hosts = {"localhost", socket.gethostname().lower(), urlsplit(home.configuration.url).hostname}

    def is_token(offered: str | None) -> bool:
        return hmac.compare_digest((offered or "").encode(), token.encode()) and not home.accounts.ever_existed

    @server.before_request
    def admit() -> AnyResponse | None:
        if request.endpoint == "health":
            return None
        if not _is_our_host(hosts):
            return _refusal("This server does not answer to that name. Set AMOEBOID_URL to its address.", 403)
        if request.method not in ("GET", "HEAD") and _from_another_site(home.configuration.url):
            return _refusal("This request came from another site.", 403)
        by_link = is_token(request.args.get("token"))
        if by_link and session_user() != FIRST_USER:
            start_session(FIRST_USER, token_stamp())
        by_header = request.authorization is not None and is_token(request.authorization.token)
        if user := FIRST_USER if by_header else session_user():
            g.user = user
            return _without_token() if by_link and request.method == "GET" and _is_navigation() else None
        if request.endpoint in OPEN_ENDPOINTS:
            return None
        if not (home.accounts.ever_existed or home.configuration.guests or home.configuration.oidc_issuer):
            return _refusal("Open amoeboid with the link that it printed when it started, which holds its token.", 401)
        if _is_navigation():
            return redirect(address("login", next=request.full_path.removesuffix("?")))
        return _refusal("Log in first.", 401)


def local_redirect(target: str | None) -> AnyResponse:
    """To a path on this server, whatever was asked for."""
    plain = target and target.startswith("/") and target[1:2] != "/" and "\\" not in target and target.isprintable()
    return redirect(target if target and plain else address())


def _without_token() -> AnyResponse:
    """So that the token is not copied along with a link."""
    query = urlencode([item for item in request.args.items(multi=True) if item[0] != "token"])
    return local_redirect(request.path + (f"?{query}" if query else ""))


def _refusal(message: str, status: int) -> Response:
    return Response(message, status, {"WWW-Authenticate": "Bearer"} if status == 401 else {}, mimetype="text/plain")


def _is_navigation() -> bool:
    """A link that was followed or a form that was sent, whose answer the user will see as a page."""
    return "text/html" in request.headers.get("Accept", "")


def _is_our_host(names: set[str | None]) -> bool:
    """Another site can point its own name at this server, but it cannot pass for a bare IP address."""
    try:
        host = urlsplit(f"//{request.host}").hostname or ""
        return host in names or bool(ipaddress.ip_address(host))
    except ValueError:
        return False


def _from_another_site(public_url: str) -> bool:
    if site := request.headers.get("Sec-Fetch-Site"):
        return site not in ("same-origin", "none")
    ours = {request.host, urlsplit(public_url).netloc or request.host}
    return request.origin is not None and request.origin.partition("://")[2] not in ours
