"""Starting Spark, or joining the user's own session. This module does not need PySpark itself."""

import os
import re
import shutil
import signal
import socket
import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from importlib.util import find_spec
from typing import Any

from dendrosearch.base.errors import InputError, SparkError, extra_needed
from dendrosearch.base.parallel.workers import distribute, working_with
from dendrosearch.base.progress import stage
from dendrosearch.distributed.options import DRIVER_BUDGET, SparkOptions
from dendrosearch.store.transaction import Transaction

_MASTER = re.compile(
    r"local(\[(\*|[1-9]\d*)(, *\d+)?\])?|local-cluster\[[\d, ]+\]|yarn|k8s://\S+"
    r"|spark://[^\s,]+:\d{1,5}(,[^\s,]+:\d{1,5})*"
)
_SECONDS_TO_CONNECT = 5
_LIGHT_JVM = "-XX:TieredStopAtLevel=1"  # it only passes messages on, so optimising it never pays
# A job on this machine alone has no reason to listen to the network.
_ON_THIS_MACHINE = {
    "spark.ui.enabled": "false",
    "spark.driver.host": "127.0.0.1",
    "spark.driver.bindAddress": "127.0.0.1",
    "spark.log.level": "ERROR",
}


@contextmanager
def on_spark(transaction: Transaction, options: SparkOptions) -> Iterator[None]:
    """Give the work to the executors of a master's address or a SparkSession, if there is one."""
    spark, budget = options.get("spark"), options.get("driver_budget", DRIVER_BUDGET)
    if spark is None:
        if budget != DRIVER_BUDGET:
            raise InputError("Only a job on Spark takes a budget for its driver.")
        yield
        return
    with _started(spark) if isinstance(spark, str) else _borrowed(spark) as context:
        from dendrosearch.distributed.executors import Executors

        executors = Executors(context, transaction, budget * 1e6)
        with transaction.shared(), executors.exchange.in_use(), working_with(executors):
            with stage("Waiting for executors"):  # a faulty set-up fails here, before any work
                distribute(abs, range(context.defaultParallelism))
            yield
            if not isinstance(spark, str):  # Spark frees their disks only when the session ends
                executors.free_disks()


@contextmanager
def _borrowed(session: Any) -> Iterator[Any]:
    if not hasattr(type(session), "createDataFrame"):
        raise InputError(
            f"`spark` must be a master's address or a SparkSession, not {session!r:.40}."
        )
    if ".connect." in type(session).__module__:
        raise SparkError("A Spark Connect session cannot run this; start a classic one.")
    if session.sparkContext._jsc is None:
        raise SparkError("The SparkSession has been stopped.")
    yield session.sparkContext


@contextmanager
def _started(master: str) -> Iterator[Any]:
    _check_can_start(master)
    from py4j.protocol import Py4JError
    from pyspark import SparkConf, SparkContext
    from pyspark.errors import PySparkException

    if SparkContext._active_spark_context:
        raise SparkError("Spark is running in this process already; pass its session as `spark`.")
    # Spark's own default is whichever python3 comes first, even outside this environment.
    variables = {"PYSPARK_PYTHON": sys.executable, "SPARK_SUBMIT_OPTS": _LIGHT_JVM}
    settings = {"spark.ui.showConsoleProgress": "false"}
    settings["spark.executorEnv.JDK_JAVA_OPTIONS"] = _LIGHT_JVM
    if master.startswith("local"):
        variables["SPARK_LOCAL_IP"], settings = "127.0.0.1", settings | _ON_THIS_MACHINE
    with _leaving_no_trace(variables):
        try:
            # PySpark warns of pandas versions that it has not been tested with; this uses none.
            quiet = warnings.catch_warnings(action="ignore", category=FutureWarning)
            with stage("Starting Spark"), quiet:
                conf = SparkConf().setMaster(master).setAll(list(settings.items()))
                context = SparkContext(appName="dendrosearch", conf=conf)
        except (Py4JError, PySparkException) as error:
            raise SparkError(
                f"Spark could not start on {master}, for the reason above; it needs Java 17+."
            ) from error
        with context:
            yield context


@contextmanager
def _leaving_no_trace(variables: dict[str, str]) -> Iterator[None]:
    """Set variables for a while, then undo those and PySpark's JVM and Ctrl-C handler."""
    from pyspark import SparkContext

    added = {name: value for name, value in variables.items() if name not in os.environ}
    had_jvm, on_interrupt = SparkContext._gateway is not None, signal.getsignal(signal.SIGINT)
    os.environ.update(added)
    try:
        yield
    finally:
        for name in added:
            del os.environ[name]
        if signal.getsignal(signal.SIGINT) is not on_interrupt:
            signal.signal(signal.SIGINT, on_interrupt)
        if not had_jvm and (gateway := SparkContext._gateway):
            SparkContext._gateway = SparkContext._jvm = None
            gateway.shutdown()
            if gateway.proc:
                gateway.proc.communicate()  # it ends when its input does


def _check_can_start(master: str) -> None:
    """Refuse at once a set-up over which Spark would take a minute, and print a stack trace."""
    if not _MASTER.fullmatch(master):
        raise InputError(
            f"{master!r:.80} is no Spark master; give local[*], spark://HOST:PORT, yarn or k8s://URL."
        )
    if find_spec("pyspark") is None:
        raise SparkError(f"Spark {extra_needed('spark')}")
    home = os.environ.get("JAVA_HOME")
    if not shutil.which("java", path=f"{home}{os.sep}bin" if home else None):
        where = f"in JAVA_HOME, which is {home}" if home else "on the PATH"
        raise SparkError(f"Spark needs Java 17 or later, and there is no java {where}.")
    addresses = master.removeprefix("spark://").split(",")
    if master.startswith("spark://") and not any(map(_answers, addresses)):
        raise SparkError(f"No Spark master answers at {master}; check that it runs, and its port.")


def _answers(address: str) -> bool:
    host, _, port = address.rpartition(":")
    with suppress(OSError, OverflowError, UnicodeError):
        socket.create_connection((host.strip("[]"), int(port)), _SECONDS_TO_CONNECT).close()
        return True
    return False
