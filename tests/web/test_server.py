import os
import socket
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from urllib.error import HTTPError
from urllib.parse import urlsplit
from urllib.request import Request

import psutil
import pytest

from benchmarks.serving import get, served, server_process
from dendrosearch import Collection
from tests.corpus import COMMON
from tests.web.conftest import site_records


def test_the_server_is_on_loopback_and_refuses_other_hosts_and_large_requests(site_folder):
    with served(site_folder, "--allow-host", "proxy.example") as address:
        assert address.startswith("http://127.0.0.1:")
        assert b"<mark>oven" in get(Request(f"{address}?q=oven", headers={"Host": "proxy.example"}))
        for request, status in [
            (Request(address, headers={"Host": "other.example"}), 400),
            (Request(address, b"x", {"Content-Length": "300000"}), 413),
            (Request(f"{address}?q={'a' * 40_000}"), 414),
        ]:
            with pytest.raises(HTTPError, match=str(status)):
                get(request)


def test_no_worker_outlives_the_server(site_folder):
    with served(site_folder, "--workers", 3) as address:
        get(address)
    with pytest.raises(OSError):
        for _ in range(100):
            time.sleep(0.05)
            get(address)


def test_a_killed_worker_is_replaced(site_folder):
    with served(site_folder, "--workers", 2) as address:
        get(address)
        for worker in (workers := server_process().children()):
            worker.kill()
        assert b"<mark>oven" in get(f"{address}?q=oven")
        assert psutil.wait_procs(workers, 5)[1] == []


def test_idle_connections_keep_nobody_out(site_folder):
    with served(site_folder, "--workers", 1) as address, ExitStack() as idle:
        for _ in range(300):
            idle.enter_context(socket.create_connection(("127.0.0.1", urlsplit(address).port)))
        with ThreadPoolExecutor(1) as client:
            try:
                assert client.submit(get, address).result(10)
            finally:
                idle.close()


def test_sixteen_clients_get_what_one_gets_even_during_rebuilds(tmp_path):
    """Under the Numba threading layer that aborts if two threads start parallel kernels."""
    Collection.build(site_records(), tmp_path / "c")
    with served(tmp_path / "c", env=os.environ | {"NUMBA_THREADING_LAYER": "workqueue"}) as server:
        paths = ("", "api/search", "explore", "api/suggest")
        addresses = [f"{server}{path}?q={word}" for path in paths for word in COMMON.split()]
        alone = list(map(get, addresses))
        with ThreadPoolExecutor(16) as clients:
            for _ in range(4):
                answers = clients.map(get, addresses * 2)
                Collection.build(site_records(), tmp_path / "c", replace=True)
                assert list(answers) == alone * 2
