"""Running a server on loopback and asking it things, for benchmarks and tests."""

import re
import subprocess
import sys
import threading
from contextlib import contextmanager
from urllib.request import ProxyHandler, build_opener

import psutil

_opener = build_opener(ProxyHandler({}))


def get(address):
    with _opener.open(address) as response:
        return response.read()


@contextmanager
def running(*arguments, **options):
    """Start Python, and give the first address that it prints."""
    command = [sys.executable, *map(str, arguments)]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, **options) as server:
        try:
            found = (re.search(r"http://\S+/", line) for line in server.stderr)
            address = next(filter(None, found))[0]
            threading.Thread(target=server.stderr.read, daemon=True).start()
            yield address
        finally:
            server.kill()


def server_process():
    """Find the server that is running. Other children may have died, and then have no command."""
    children = psutil.Process().children()
    [found] = (own for own in children if "serve" in own.as_dict(["cmdline"], [])["cmdline"])
    return found


def served(folder, *flags, **options):
    return running("-m", "dendrosearch", "serve", folder, "--port", 0, *flags, **options)
