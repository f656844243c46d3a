"""Builds into S3 on hosts that have no folder in common, beside the local build."""

import json
import lzma
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict
from pathlib import Path
from threading import Timer

import psutil

from benchmarks import datasets
from benchmarks.hosts import HUB, MASTER, make_network, two_workers
from benchmarks.measuring import Cost, Figure
from benchmarks.object_store import Proxy, seaweedfs, store_variables
from benchmarks.release import Version, versions
from dendrosearch import Collection
from dendrosearch.base.progress import reporting_to
from dendrosearch.store.addresses import Address

STORE_PORT, PROXY_PORT = 8333, 8334
SMALL, LARGE = 50_000, 500_000
SHARED_FOLDER = "local-cluster[2,1,2048]"


def spread_out(size: int) -> tuple[str, str]:
    """Give the driver so little room that every step runs in blocks, as in a far larger build."""
    return "--driver-budget", str(size * 400 // 10**6)


def index(version: Version, source: object, output: object, *options: str) -> Cost:
    """Time the command, and watch the memory of its Python process, less mapped files."""
    start, peak = time.perf_counter(), 0
    with version.start("index", source, "-o", output, "--approximate", *options) as command:
        process = psutil.Process(command.pid)
        while command.poll() is None:
            with suppress(psutil.Error):
                peak = max(peak, (own := process.memory_info()).rss - own.shared)
            time.sleep(0.1)
    assert command.returncode == 0
    return Cost(time.perf_counter() - start, peak)


def differences(name: str, address: str, expected: Path | str, store) -> Figure:
    """Count the merges and the documents' topics that differ, and the objects left over."""
    both = Collection.open(address), Collection.open(expected)
    trees = [own.linkage()[1] for own in both]
    maps = [own._snapshot.topic_map.levels for own in both]
    merges = int((trees[0] != trees[1]).any(axis=1).sum())
    topics = int((maps[0] != maps[1]).any(axis=0).sum())
    store.invalidate_cache()
    left = len(store.find(address)) - 1 - Collection.verify(address).files
    detail = f"{merges} merges, {topics} documents' topics, {left} objects left over"
    return Figure(f"{name}: differences", merges + topics + left, detail, at_most=0.5)


def killing(cluster, killed: list[str]):
    """Make a reporter that kills a worker in each stage, once both are at work."""

    @contextmanager
    def reporter(description, total):
        def kill():
            killed.append(description)
            cluster.replace_worker()

        timer = Timer(0.3, kill)
        if description not in ("Starting Spark", "Fetching the collection", *killed):
            cluster.wait(for_executors=True)
            timer.start()
        yield lambda steps: None
        timer.cancel()

    return reporter


def measured(folder: Path, ours: Version, release: Version, store) -> Iterator[Figure]:
    parts = sorted(datasets.WIKIPEDIA.iterdir())
    lines = b"".join(lzma.decompress(part.read_bytes()) for part in parts).splitlines(True)
    for size in (SMALL, LARGE):
        (folder / f"{size}.jsonl").write_bytes(b"".join(lines[:size]))
        Address(f"s3://bench/{size}.jsonl").upload(folder / f"{size}.jsonl")
    del lines
    for part in parts:
        Address(f"s3://bench/parts/{part.name}").upload(part)
    few, budget = folder / f"{SMALL}.jsonl", spread_out(SMALL)
    index(ours, few, folder / str(SMALL))  # these three also compile what the timed builds need
    index(ours, few, "s3://bench/warm", "--spark", "local[2]", *budget)
    index(release, few, folder / "warm", "--spark", "local[1]", *budget)

    local = index(ours, datasets.WIKIPEDIA, folder / str(LARGE))
    with two_workers(folder) as cluster:
        found = index(ours, "s3://bench/parts", "s3://bench/timed", "--spark", MASTER)
    detail = f"{found.seconds:.0f} s against {local.seconds:.0f} s"
    yield Figure("time over the local build's", found.seconds / local.seconds, detail, None, 2.5)
    yield differences("two workers", "s3://bench/timed", folder / str(LARGE), store)
    old = index(release, datasets.WIKIPEDIA, folder / "old", "--spark", SHARED_FOLDER).peak_bytes
    detail = f"{found.peak_bytes / 1e6:.0f} MB against {old / 1e6:.0f} MB"
    yield Figure("driver's memory over the release's", found.peak_bytes / old, detail, None, 1)

    proxy = Proxy(HUB, PROXY_PORT, STORE_PORT)
    os.environ.update(store_variables(f"http://{HUB}:{PROXY_PORT}"))
    with two_workers(folder) as cluster:
        for size in (SMALL, LARGE):
            proxy.counts.clear()
            address = f"s3://bench/{size}"
            index(ours, f"{address}.jsonl", address, "--spark", MASTER, *spread_out(size))
            counts = proxy.counts.copy()
            yield Figure(
                f"{size:,} documents: requests", counts["requests"], f"{counts['requests']:,}"
            )
            for way in ("up", "down"):
                detail = f"{counts[way] / 1e6:,.0f} MB in all"
                yield Figure(
                    f"{size:,} documents: kB {way} for each", counts[way] / size / 1e3, detail
                )
        proxy.counts.clear()
        proxy.failing = 0.1
        index(ours, f"s3://bench/{SMALL}.jsonl", "s3://bench/failing", "--spark", MASTER, *budget)
        proxy.failing, name = 0, "{failed} of {requests} requests failed".format(**proxy.counts)
    os.environ.update(store_variables(f"http://{HUB}:{STORE_PORT}"))
    # The budget decides how ties are broken, so this is beside the build with no failures.
    yield differences(name, "s3://bench/failing", f"s3://bench/{SMALL}", store)

    with two_workers(folder) as cluster, reporting_to(killing(cluster, killed := [])):
        source = f"s3://bench/{LARGE}.jsonl"
        Collection.build(source, "s3://bench/killed", spark=MASTER, exact=False, driver_budget=800)
    yield Figure("stages in which a worker was killed", len(killed), "; ".join(killed))
    yield differences("killed workers", "s3://bench/killed", folder / str(LARGE), store)


def figures() -> Iterator[Figure]:
    command = ["unshare", "--net", sys.executable, "-m", __name__]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as inside:
        yield from (Figure(**json.loads(line)) for line in inside.stdout)
    assert inside.returncode == 0


def main() -> None:
    make_network()
    with tempfile.TemporaryDirectory() as name, versions() as both:
        folder = Path(name)
        os.environ.update(store_variables(f"http://{HUB}:{STORE_PORT}"))
        os.environ["DENDROSEARCH_CACHE"] = str(folder / "cache")
        with seaweedfs(folder / "store", HUB, STORE_PORT) as store:
            for figure in measured(folder, *both, store):
                print(json.dumps(asdict(figure)), flush=True)


if __name__ == "__main__":
    main()
