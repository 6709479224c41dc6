"""What holds for every request and response: size limits, safety headers, errors as messages, and the log."""

import logging
import mimetypes
import time
from typing import Any

from dash import Dash, html, set_props
from flask import Response, g, request
from werkzeug.exceptions import HTTPException

from amoeboid.analysis.errors import InputError
from amoeboid.workspace.home import NoSuchDataset
from amoeboid.workspace.logs import explain_failure, log_failure

from ..widgets.attributes import data

# For everything but uploads. The largest callback is the table of a few thousand files.
MOST_REQUEST_BYTES = 16 * 2**20
# Windows takes these from its registry, where they are often wrong, and a browser then refuses the file.
ASSET_TYPES = {".js": "text/javascript", ".css": "text/css", ".svg": "image/svg+xml"}

log = logging.getLogger(__name__)


def show_callback_error(error: Exception) -> None:
    if not isinstance(error, InputError):
        log_failure("a callback", error)
    message = html.P(str(error) if isinstance(error, InputError) else explain_failure(error))
    notice = html.Div([message, html.Button("Close", **data(close="popup"))], className="card popup", role="alert")
    set_props("popup", {"children": notice})


def install_responses(app: Dash) -> None:
    """Call this once every callback is registered, since the policy lists the inline scripts."""
    # Plotly's WebGL code needs `unsafe-eval`.
    policy = (
        f"default-src 'self'; script-src 'self' 'unsafe-eval' {' '.join(app.csp_hashes())}; "
        "style-src 'self' 'unsafe-inline'; img-src 'self' data: blob:; font-src 'self' data:; "
        "object-src 'none'; base-uri 'none'; form-action 'self'; frame-ancestors 'none'"
    )
    for extension, kind in ASSET_TYPES.items():
        mimetypes.add_type(kind, extension)
    server = app.server
    server.config["MAX_CONTENT_LENGTH"] = MOST_REQUEST_BYTES

    @server.before_request
    def note_start() -> None:
        g.started = time.perf_counter()

    @server.after_request
    def finish(response: Response) -> Response:
        response.headers["Content-Security-Policy"] = policy
        response.headers["X-Content-Type-Options"] = "nosniff"
        response.headers["Referrer-Policy"] = "same-origin"
        if not response.cache_control.max_age and "/assets/" not in request.path:
            response.headers["Cache-Control"] = "no-store"
        # The route's pattern, not the address, which holds ids, file names and at first the token.
        took = 1000 * (time.perf_counter() - g.get("started", time.perf_counter()))
        log.info("%s %s %d %.0f ms", request.method, request.url_rule, response.status_code, took)
        return response

    @server.errorhandler(Exception)
    def explain(error: Exception) -> Any:
        if isinstance(error, HTTPException):
            return error
        if isinstance(error, InputError):
            return Response(str(error), 404 if isinstance(error, NoSuchDataset) else 400, mimetype="text/plain")
        log_failure(f"{request.method} {request.url_rule}", error)
        return Response(explain_failure(error), 500, mimetype="text/plain")
