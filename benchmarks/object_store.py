"""An S3 server on this machine, and a proxy that counts its requests and can fail some."""

import asyncio
import json
import os
import random
import subprocess
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from threading import Thread

KEY, SECRET = "benchmark", "not-a-secret"
WEED = Path(__file__).parents[1] / ".venv/seaweedfs/bin/weed"


def store_variables(endpoint: str) -> dict[str, str]:
    """With these, no client looks for credentials or for a store anywhere else."""
    return {
        "AWS_ENDPOINT_URL": endpoint,
        "AWS_ACCESS_KEY_ID": KEY,
        "AWS_SECRET_ACCESS_KEY": SECRET,
        "AWS_DEFAULT_REGION": "us-east-1",
        "AWS_EC2_METADATA_DISABLED": "true",
        "AWS_CONFIG_FILE": os.devnull,
        "AWS_SHARED_CREDENTIALS_FILE": os.devnull,
    }


@contextmanager
def seaweedfs(folder: Path, host: str, port: int) -> Iterator[object]:
    """Run SeaweedFS with an empty bucket named `bench`, and give a client of it."""
    from s3fs import S3FileSystem

    folder.mkdir()
    user = {"name": KEY, "credentials": [{"accessKey": KEY, "secretKey": SECRET}]}
    (folder / "users.json").write_text(json.dumps({"identities": [user | {"actions": ["Admin"]}]}))
    command = f"""{WEED} server -dir=. -ip=127.0.0.1 -ip.bind=127.0.0.1 -master.telemetry=false
        -master.volumeSizeLimitMB=4000 -volume.max=60 -volume.preStopSeconds=0
        -s3 -s3.ip.bind={host} -s3.port={port} -s3.config=users.json""".split()
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with subprocess.Popen(command, cwd=folder, **quiet) as server:
        try:
            endpoint = f"http://{host}:{port}"
            store = S3FileSystem(key=KEY, secret=SECRET, endpoint_url=endpoint)
            for _ in range(60):
                with suppress(Exception):
                    store.makedirs("bench", exist_ok=True)
                    store.pipe("bench/ready", b"ready")
                    break
                time.sleep(1)
            yield store
        finally:
            server.kill()


class Proxy:
    """It fails a share of the requests: with an error before or after the store has acted on
    them, or by dropping the connection."""

    def __init__(self, host: str, port: int, store_port: int) -> None:
        self.counts, self.failing = Counter(), 0.0
        self._store, self._random = f"http://{host}:{store_port}", random.Random(0)
        Thread(target=asyncio.run, args=[self._serve(host, port)], daemon=True).start()

    async def _serve(self, host: str, port: int) -> None:
        from aiohttp import ClientSession, web

        async with ClientSession(auto_decompress=False) as self._client:
            runner = web.ServerRunner(web.Server(self._answer, access_log=None))
            await runner.setup()
            await web.TCPSite(runner, host, port).start()
            await asyncio.Event().wait()

    async def _answer(self, request):
        from aiohttp import web
        from yarl import URL

        if request.headers.get("Expect"):
            await request.writer.write(b"HTTP/1.1 100 Continue\r\n\r\n")
        body = await request.content.read()
        fault = self._random.random() < self.failing and self._random.choice(
            ["before", "after", "dropped"]
        )
        self.counts.update({"requests": 1, "failed": bool(fault), "up": len(body)})
        if fault == "before":
            return web.Response(status=503, text="<Error><Code>SlowDown</Code></Error>")
        headers = {name: own for name, own in request.headers.items() if name != "Expect"}
        url = URL(self._store + request.raw_path, encoded=True)
        async with self._client.request(
            request.method, url, headers=headers, data=body, skip_auto_headers=["Content-Type"]
        ) as answer:
            content = await answer.read()
        self.counts["down"] += len(content)
        if fault == "dropped":
            request.transport.abort()
        if fault:
            return web.Response(status=500, text="<Error><Code>InternalError</Code></Error>")
        kept = {name: own for name, own in answer.headers.items() if name != "Transfer-Encoding"}
        return web.Response(status=answer.status, headers=kept, body=content)
