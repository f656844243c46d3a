"""The WSGI app: which collection a request sees, and what every response has in common."""

import os
from collections.abc import Iterable
from urllib.parse import urlsplit

from flask import Flask, Response, g, jsonify, request
from flask.typing import ResponseReturnValue
from jinja2 import ChoiceLoader, PackageLoader
from werkzeug import exceptions as http

from dendrosearch.base.errors import (
    CollectionError,
    DendrosearchError,
    InputError,
    NotFoundError,
    OutdatedError,
)
from dendrosearch.base.progress import log
from dendrosearch.web import api, editing, pages, reviews
from dendrosearch.web.reloading import LiveCollection

LOOPBACK_HOSTS = ("localhost", "127.0.0.1", "::1")
ANY_HOST = "*"
MAX_URL_BYTES, MAX_BODY_BYTES = 32_000, 250_000
WARMING_UP = "dendrosearch.warming_up"  # marks a request that must start no thread before a fork

_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
        "connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
    ),
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",  # with none at all, a form's origin would be hidden too
    "Cross-Origin-Resource-Policy": "same-origin",
}
_STATUSES = (
    (OutdatedError, http.Gone),
    (NotFoundError, http.NotFound),
    (InputError, http.BadRequest),
    (CollectionError, http.ServiceUnavailable),
)


def create_app(
    path: str | os.PathLike[str],
    hosts: Iterable[str] = LOOPBACK_HOSTS,
    *,
    allow_edits: bool = False,
) -> Flask:
    """Make an app for the collection at `path`, a folder or an address. It follows any rebuild.

    It answers only under the names in `hosts`, or under any if one is "*". Otherwise another site
    could point its own name at this machine, and read the collection through a visitor's browser.
    It is read-only, unless `allow_edits` lets every visitor correct the topic map and mark reviews.
    """
    live = LiveCollection(path)
    names = {name.lower().strip("[]") for name in ([hosts] if isinstance(hosts, str) else hosts)}
    app = Flask(__name__)
    app.jinja_options = {"trim_blocks": True, "lstrip_blocks": True}
    app.jinja_loader = ChoiceLoader(
        [PackageLoader(__package__), PackageLoader("dendrosearch.export")]
    )
    allow_edits = allow_edits and live.is_writable
    app.config.update(ALLOW_EDITS=allow_edits, MAX_CONTENT_LENGTH=MAX_BODY_BYTES)
    app.extensions["live"] = live
    app.json.sort_keys = False  # type: ignore[attr-defined]

    @app.before_request
    def admit() -> Response | None:
        if ANY_HOST not in names and _host_name() not in names:
            # Not the error page, which would show the collection's name.
            return _as_json(http.BadRequest("This server does not answer to that host name."))
        may_start_thread = WARMING_UP not in request.environ
        g.collection, g.info = live.current(may_start_thread)
        if may_start_thread and not g.info["has_model"]:
            live.fetch_model()
        if len(request.query_string) > MAX_URL_BYTES:
            raise http.RequestURITooLarge(f"An address can have at most {MAX_URL_BYTES:,} bytes.")
        return None

    app.register_blueprint(pages.blueprint)
    app.register_blueprint(api.blueprint)
    app.register_blueprint(editing.blueprint)
    app.register_blueprint(reviews.blueprint)
    app.register_error_handler(http.HTTPException, _show_error)
    app.register_error_handler(InputError, _show_own_error)
    app.register_error_handler(CollectionError, _show_own_error)
    app.after_request(_protect)
    return app


def _host_name() -> str | None:
    try:
        return urlsplit(f"//{request.host}").hostname
    except ValueError:
        return None


def _show_own_error(error: DendrosearchError) -> ResponseReturnValue:
    status = next(status for kind, status in _STATUSES if isinstance(error, kind))
    if not isinstance(error, CollectionError):
        return _show_error(status(str(error)))
    log.warning("%s", error)  # which names paths that visitors need not know
    what = "saved" if request.method == "POST" else "read"
    return _show_error(
        status(f"The edits or marks cannot be {what} now; the server's log says why.")
    )


def _show_error(error: http.HTTPException) -> ResponseReturnValue:
    is_page = "info" in g and not request.path.startswith("/api/") and error.code != 414
    return (pages.error_page(error), error.code or 500) if is_page else _as_json(error)


def _as_json(error: http.HTTPException) -> Response:
    response = jsonify(error=error.description)
    response.status_code = error.code or 500
    return response


def _protect(response: Response) -> Response:
    response.headers.update(_HEADERS)
    return response
