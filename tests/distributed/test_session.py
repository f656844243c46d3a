import json
import socket
import subprocess
import sys

import pytest

from dendrosearch import Collection
from dendrosearch.base.errors import InputError
from tests.corpus import make_records


@pytest.fixture
def refusal(cli, jsonl, tmp_path):
    def index(*options):
        result = cli("index", jsonl(make_records(2)), "-o", tmp_path / "built", *options)
        assert result.exit_code == 1 and not (tmp_path / "built").exists()
        return result.stderr

    return index


def test_the_command_starts_and_stops_spark_itself(has_spark, jsonl, tmp_path, collection):
    words = "index", jsonl(make_records()).name, "-o", "built", "--spark", "local[2]", "--json"
    result = subprocess.run(
        [sys.executable, "-m", "dendrosearch", *words],
        cwd=tmp_path,
        capture_output=True,
        check=True,
    )
    assert json.loads(result.stdout)["documents"] == 120 and b"Starting Spark" in result.stderr
    assert Collection.open(tmp_path / "built").rank("otters") == collection.rank("otters")


def test_a_missing_extra_is_named(refusal, monkeypatch):
    monkeypatch.setitem(sys.modules, "pyspark", None)
    assert 'pip install ".[spark]"' in refusal("--spark", "local")


def test_a_missing_java_is_named(has_spark, refusal, monkeypatch, tmp_path):
    monkeypatch.setenv("JAVA_HOME", str(tmp_path))
    assert "no java in JAVA_HOME" in refusal("--spark", "local")
    monkeypatch.delenv("JAVA_HOME")
    monkeypatch.setenv("PATH", str(tmp_path))
    assert "no java on the PATH" in refusal("--spark", "local")


def test_an_unreachable_master_is_named(has_spark, refusal):
    with socket.socket() as own:  # bound, so that nothing else can answer there
        own.bind(("127.0.0.1", 0))
        master = f"spark://127.0.0.1:{own.getsockname()[1]}"
        assert f"No Spark master answers at {master}" in refusal("--spark", master)


@pytest.mark.parametrize("master", ["", "localhost", "spark://host", "local[0]", "host:7077"])
def test_what_is_no_master_is_refused(refusal, master):
    assert "is no Spark master" in refusal("--spark", master)


def test_other_mistakes_are_named(refusal, build):
    assert "Only a job on Spark" in refusal("--driver-budget", "5")
    assert "budget in megabytes must be" in refusal("--spark", "local", "--driver-budget", "-5")
    with pytest.raises(InputError, match="address or a SparkSession, not True"):
        build(texts=["a text"], spark=True)
