"""Serving the app with waitress."""

import errno
import logging
import socket
import sys
from collections.abc import Callable, Sequence
from ipaddress import ip_address
from urllib.parse import urlencode

from flask import Flask
from waitress import create_server

from dendrosearch.base.compiling.ahead import compile_all
from dendrosearch.base.compiling.forms import FIRST, PAGES
from dendrosearch.base.errors import InputError
from dendrosearch.base.progress import log
from dendrosearch.web.app import (
    ANY_HOST,
    LOOPBACK_HOSTS,
    MAX_BODY_BYTES,
    MAX_URL_BYTES,
    WARMING_UP,
    create_app,
)
from dendrosearch.web.workers import run_workers

USUAL_HOST, USUAL_PORT = "127.0.0.1", 8000
_MOST_CONNECTIONS, _IDLE_SECONDS = 4000, 30


def serve_forever(
    folder: str,
    announce: Callable[[str], None],
    host: str | None = None,
    port: int | None = None,
    names: Sequence[str] = (),
    workers: int | None = None,
    allow_edits: bool | None = None,
) -> None:
    """Serve a collection. On loopback, or given `names`, any other host name is refused."""
    with _listen(host or USUAL_HOST, port) as listener:
        address, port = listener.getsockname()[:2]
        is_local = ip_address(address).is_loopback
        others = names or [ANY_HOST] * (not is_local)
        allow_edits = not others if allow_edits is None else allow_edits
        app = create_app(folder, [*LOOPBACK_HOSTS, address, *others], allow_edits=allow_edits)
        if not is_local:
            may = "read the whole collection" + ", and edit its map" * allow_edits
            log.warning("Anyone who can reach this machine can %s.", may)
        _warm_up(app)
        logging.getLogger("waitress.queue").setLevel(logging.ERROR)  # a busy moment is no warning
        announce(f"http://{f'[{address}]' if ':' in address else address}:{port}/")
        limits = {
            "max_request_header_size": 2 * MAX_URL_BYTES,
            "max_request_body_size": MAX_BODY_BYTES,
        }
        limits |= {"connection_limit": _room_for_connections(), "asyncore_use_poll": True}
        limits |= {"channel_timeout": _IDLE_SECONDS, "cleanup_interval": _IDLE_SECONDS // 3}

        def serve() -> None:
            create_server(app, sockets=[listener], **limits).run()

        run_workers(workers, serve, app.extensions["live"].current)


def _room_for_connections() -> int:
    """Raise the limit on open files for idle connections, and say how many of those now fit."""
    if sys.platform == "win32":
        return 500  # its select() takes no more
    import resource

    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    wanted = 2 * _MOST_CONNECTIONS
    if hard != resource.RLIM_INFINITY:
        wanted = min(hard, wanted)
    if soft != resource.RLIM_INFINITY and soft < wanted:
        resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, hard))
    return wanted // 2


def _warm_up(app: Flask) -> None:
    """Load, or compile, the kernels now and not while the first visitor waits."""
    compile_all((FIRST, PAGES))
    client = app.test_client()
    client.environ_base[WARMING_UP] = "1"
    words = client.get("/api/suggest?q=s").get_json()["suggestions"][:1]
    for page in ("/", "/explore"):
        client.get(f"{page}?{urlencode({'q': ''.join(words)})}")


def _listen(host: str, port: int | None) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        return socket.create_server((host, USUAL_PORT if port is None else port), family=family)
    except OSError as error:
        if port is None and error.errno == errno.EADDRINUSE:
            return _listen(host, 0)
        if error.errno == errno.EADDRINUSE:
            raise InputError(f"Port {port} is in use; choose another --port.") from None
        raise InputError(f"Cannot listen on {host}: {error.strerror}.") from None
