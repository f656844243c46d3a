import itertools
import json
import os

import pytest
from click.testing import CliRunner
from hypothesis import settings

from benchmarks import datasets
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
