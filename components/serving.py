"""Starting a server: our own for one command on any system, or the WSGI application for gunicorn."""

import contextlib
import logging
import socket
import sys
import threading
import webbrowser

import waitress
from flask import Flask, request

from amoeboid.analysis.errors import InputError
from amoeboid.demos import DEMOS, demo_tracks
from amoeboid.workspace.dataset import MOST_UPLOAD_BYTES
from amoeboid.workspace.home import Workspace
from amoeboid.workspace.logs import log_to_standard_error
from amoeboid.workspace.memory import give_back, when_idle

from .shell import create_app

USUAL_PORT = 8050


def production_server() -> Flask:
    log_to_standard_error()
    workspace = Workspace()
    server = _started(workspace)
    if not workspace.accounts.ever_existed:
        link = _link(workspace, server, "http://HOST:PORT")
        hint = "For a group, make the first account with `amoeboid user add NAME`."
        print(f"There are no accounts yet, so amoeboid opens with {link}\n{hint}", file=sys.stderr, flush=True)
    return server


def serve(host: str, port: int | None, home: str | None, open_browser: bool) -> None:
    listener = _listen(host, port)
    workspace = Workspace(home)
    # On a laptop, a line per request would push the link off the screen.
    log_to_standard_error(logging.INFO if workspace.accounts.ever_existed else logging.WARNING)
    logging.getLogger("waitress.queue").setLevel(logging.ERROR)
    server = _started(workspace)
    threading.Thread(target=lambda: list(map(demo_tracks, DEMOS)), daemon=True).start()  # ahead of the first click
    shown = "127.0.0.1" if host in ("0.0.0.0", "::") else f"[{host}]" if ":" in host else host
    link = _link(workspace, server, f"http://{shown}:{listener.getsockname()[1]}")
    print(f"amoeboid is running at {link}\nData are kept in {workspace.home}. Stop it with Ctrl+C.", flush=True)
    if open_browser:
        webbrowser.open(link)
    waitress.serve(
        server,
        sockets=[listener],
        threads=12,
        max_request_body_size=MOST_UPLOAD_BYTES,
        clear_untrusted_proxy_headers=False,  # the guard decides how many proxies to believe, as under gunicorn
        _quiet=True,
    )


def _started(workspace: Workspace) -> Flask:
    server: Flask = create_app(workspace).server
    note_use = when_idle(give_back)
    server.teardown_request(lambda _error: None if request.endpoint == "health" else note_use())
    workspace.start_working()
    return server


def _link(workspace: Workspace, server: Flask, origin: str) -> str:
    base = f"{(workspace.configuration.url or origin).rstrip('/')}/"
    return base if workspace.accounts.ever_existed else f"{base}?token={server.config['TOKEN']}"


def _listen(host: str, port: int | None) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    if port is None:
        with contextlib.suppress(OSError):
            return socket.create_server((host, USUAL_PORT), family=family)
    elif not 0 <= port < 2**16:
        raise InputError("--port must be between 0 and 65535.")
    return socket.create_server((host, port or 0), family=family)
