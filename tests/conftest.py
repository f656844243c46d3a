import itertools
import json
import logging
import os
import secrets

import pytest
from click.testing import CliRunner
from hypothesis import settings

from benchmarks import datasets
from benchmarks.object_store import store_variables
from dendrosearch import Collection
from dendrosearch.cli import commands
from tests.corpus import make_records

# No deadline, because an example may be the one that compiles a kernel.
settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=60)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def lacking():
    """Skip a test for a reason, except in CI, which must have everything."""
    return pytest.fail if os.environ.get("CI") else pytest.skip


@pytest.fixture(scope="session")
def real_data(lacking):
    if not datasets.DATA.is_dir():
        lacking(f"no collections in {datasets.DATA}")
    return datasets


@pytest.fixture(scope="session", autouse=True)
def surroundings(tmp_path_factory):
    """Keep every test away from the user's cache, credentials and stores."""
    variables = store_variables("http://127.0.0.1:9")
    with pytest.MonkeyPatch.context() as patch:
        for name, value in variables.items():
            patch.setenv(name, value)
        patch.setenv("DENDROSEARCH_CACHE", str(tmp_path_factory.mktemp("cache")))
        patch.setattr("os.fsync", lambda _: None)  # which is slow, and no test cuts the power
        yield patch


@pytest.fixture(scope="session")
def s3(surroundings):
    """Moto's S3 on loopback."""
    from moto.server import ThreadedMotoServer
    from s3fs import S3FileSystem

    logging.getLogger("werkzeug").setLevel(logging.ERROR)
    server = ThreadedMotoServer("127.0.0.1", 0, verbose=False)
    server.start()
    surroundings.setenv("AWS_ENDPOINT_URL", "http://{}:{}".format(*server.get_host_and_port()))
    S3FileSystem.clear_instance_cache()
    yield S3FileSystem(use_listings_cache=False, skip_instance_cache=True)
    server.stop()


@pytest.fixture
def bucket(s3):
    s3.mkdir(name := secrets.token_hex(6))
    return f"s3://{name}"


@pytest.fixture(scope="session")
def folder(tmp_path_factory):
    """A collection of the test corpus. Tests must not change it."""
    path = tmp_path_factory.mktemp("corpus") / "collection"
    Collection.build(make_records(), path)
    return path


@pytest.fixture(scope="session")
def collection(folder):
    return Collection.open(folder)


@pytest.fixture
def build(tmp_path):
    """Build a collection in a new folder, from sources or from texts that get the ids 0, 1, ..."""
    numbers = itertools.count()

    def build(sources=None, texts=None, **options):
        if texts is not None:
            sources = [{"id": number, "text": text} for number, text in enumerate(texts)]
        return Collection.build(sources, tmp_path / f"built-{next(numbers)}", **options)

    return build


@pytest.fixture
def jsonl(tmp_path):
    def write(records, name="documents.jsonl"):
        (tmp_path / name).write_text("".join(json.dumps(record) + "\n" for record in records))
        return tmp_path / name

    return write


@pytest.fixture
def cli():
    return lambda *words: CliRunner().invoke(
        commands, list(map(str, words)), catch_exceptions=False
    )
