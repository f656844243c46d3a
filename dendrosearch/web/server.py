"""Serving the app to this machine."""

import errno
import socket
from collections.abc import Callable
from pathlib import Path

from waitress import create_server

from dendrosearch.base.errors import InputError
from dendrosearch.web.app import create_app

HOST = "127.0.0.1"
USUAL_PORT = 8000


def serve_forever(folder: Path, port: int | None, announce: Callable[[str], None]) -> None:
    app = create_app(folder)
    # A foreign Host header means that some other site has pointed its name at this machine.
    app.config["TRUSTED_HOSTS"] = ["localhost", HOST]
    with _listen(port) as listener:
        server = create_server(app, sockets=[listener], max_request_body_size=1024)
        announce(f"http://{HOST}:{listener.getsockname()[1]}/")
        server.run()


def _listen(port: int | None) -> socket.socket:
    try:
        return socket.create_server((HOST, USUAL_PORT if port is None else port))
    except OSError as error:
        if port is None:
            return _listen(0)
        cause = "it is in use" if error.errno == errno.EADDRINUSE else error.strerror
        raise InputError(f"Cannot serve on port {port}: {cause}; choose another --port.") from None
