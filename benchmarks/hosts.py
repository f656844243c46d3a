"""A Spark cluster of hosts on one machine, each in its own network, mount and process namespaces.

It needs root, and must itself run in a network namespace of its own, where it makes a bridge.
"""

import itertools
import json
import os
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from urllib.request import urlopen

import pyspark

from benchmarks.datasets import DATA
from benchmarks.release import ROOT

HUB = "10.77.0.1"  # of the driver, the master and the store
MASTER = f"spark://{HUB}:7077"
_SPARK = [f"{Path(pyspark.__file__).parent}/bin/spark-class"]
_QUIET = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
_numbers = itertools.count(2)

# A worker has its own /tmp and cache, no data, and the program read-only, as from an image.
_WORKER = """
set -e; echo; cat  # until the network is there
hostname localhost
ip addr add $SPARK_LOCAL_IP/24 dev eth0; ip link set eth0 up; ip link set lo up
mount --bind -o ro "$1" "$1"; mount -t tmpfs none "$2"; mount -t tmpfs none "$3"
mount --bind "$4" /tmp; cd /tmp; shift 4
exec "$@" >log 2>&1
"""


def make_network() -> None:
    for command in (
        "link set lo up",
        "link add hub type bridge",
        f"addr add {HUB}/24 dev hub",
        "link set hub up",
    ):
        subprocess.run(["ip", *command.split()], check=True)
    os.environ.update(SPARK_LOCAL_IP=HUB, SPARK_LOCAL_HOSTNAME=HUB, PYSPARK_PYTHON=sys.executable)


class Cluster:
    def __init__(self, folder: Path) -> None:
        self._folder, self.workers = folder, []

    def add_worker(self) -> None:
        number, cache = next(_numbers), Path.home() / ".cache"
        (disk := self._folder / f"worker-{number}").mkdir()
        cache.mkdir(exist_ok=True)
        address = f"10.77.0.{number}"
        worker = subprocess.Popen(
            ["unshare", "--net", "--mount", "--uts", "--pid", "--mount-proc", "--kill-child",
             "sh", "-c", _WORKER, "sh", ROOT, DATA, cache, disk,
             *_SPARK, "org.apache.spark.deploy.worker.Worker", MASTER, "-c", "1", "-d", "work"],
            env=os.environ | {"SPARK_LOCAL_IP": address, "SPARK_LOCAL_HOSTNAME": address},
            stdin=subprocess.PIPE, stdout=subprocess.PIPE,
        )  # fmt: skip
        worker.stdout.readline()
        link = f"link add host{number} up master hub type veth peer name eth0 netns {worker.pid}"
        subprocess.run(["ip", *link.split()], check=True)
        worker.stdin.close()
        self.workers.append((address, worker))

    def replace_worker(self) -> None:
        """Kill the older worker with all its processes, and start a new one on an empty disk."""
        _, worker = self.workers.pop(0)
        worker.kill()
        self.add_worker()

    def wait(self, for_executors: bool = False) -> None:
        wanted = {address for address, _ in self.workers}
        for _ in range(240):
            with suppress(OSError), urlopen(f"http://{HUB}:8088/json/") as answer:
                workers = json.load(answer)["workers"]
                if wanted <= {own["host"] for own in workers if own["coresused"] >= for_executors}:
                    return
            time.sleep(0.5)
        raise TimeoutError("The workers have not joined.")


@contextmanager
def two_workers(folder: Path) -> Iterator[Cluster]:
    command = [*_SPARK, "org.apache.spark.deploy.master.Master", "--webui-port", "8088"]
    cluster = Cluster(folder)
    with subprocess.Popen(command, **_QUIET) as master:
        try:
            cluster.add_worker()
            cluster.add_worker()
            cluster.wait()
            yield cluster
        finally:
            for process in (master, *(worker for _, worker in cluster.workers)):
                process.kill()
