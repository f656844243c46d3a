import shutil
import sys
from importlib.util import find_spec

import pytest

from dendrosearch.distributed.session import _LIGHT_JVM

MASTER = "local-cluster[2,1,1024]"  # a master, and two executors that are processes of their own


@pytest.fixture(scope="package")
def has_spark(lacking):
    if not find_spec("pyspark"):
        lacking("the spark extra is not installed")
    if not shutil.which("java"):
        lacking("there is no Java")


@pytest.fixture(scope="module")
def spark(has_spark, s3):  # the executors inherit the store's address
    from pyspark.sql import SparkSession

    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SPARK_LOCAL_IP", "127.0.0.1")
        patch.setenv("PYSPARK_PYTHON", sys.executable)
        patch.setenv("SPARK_SUBMIT_OPTS", _LIGHT_JVM)
        settings = {"spark.ui.enabled": False, "spark.ui.showConsoleProgress": False}
        settings["spark.executor.extraJavaOptions"] = _LIGHT_JVM
        with SparkSession.builder.master(MASTER).config(map=settings).getOrCreate() as session:
            yield session
