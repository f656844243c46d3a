"""The driver's side of Spark, which runs each `distribute` as one job."""

import pickle
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from threading import Event, Thread
from typing import Any

from py4j.protocol import Py4JError
from pyspark import TaskContext
from pyspark.errors import PySparkException

from dendrosearch.base.errors import SparkError
from dendrosearch.base.parallel.threads import Item, Result
from dendrosearch.base.parallel.workers import Workers
from dendrosearch.base.progress import Advance, log
from dendrosearch.base.version import VERSION
from dendrosearch.distributed.shared_arrays import Outbox, received
from dendrosearch.distributed.tasks import Job, TaskOutcome
from dendrosearch.store.transaction import Transaction

_TASKS_PER_CORE = 4  # of a long job; in a short one, starting them would be most of the time


class Executors(Workers):
    share_memory = False

    def __init__(self, context: Any, transaction: Transaction, driver_budget: float) -> None:
        self._context, self._transaction, self.driver_budget = context, transaction, driver_budget
        self._noted: set[str] = set()

    def map(
        self, work: Callable[[Item], Result], items: list[Item], advance: Advance | None
    ) -> list[Result]:
        if not items:
            return []
        with Outbox(self._transaction.scratch_path(), refers=True) as outbox:
            job = Job(self._transaction, outbox.dumps(work), VERSION)
            messages = list(map(outbox.dumps, items))
        finished = self._context.accumulator(0)

        def run(batch: Iterator[bytes]) -> list[TaskOutcome]:
            report = job.run(map(pickle.loads, batch))
            finished.add(len(report.results))
            return [report]

        tasks_per_core = _TASKS_PER_CORE if advance else 1
        tasks = min(len(items), self._context.defaultParallelism * tasks_per_core)
        with _named_failures(), _following(finished, advance) if advance else nullcontext():
            reports = self._context.parallelize(messages, tasks).mapPartitions(run).collect()
        outbox.path.unlink(missing_ok=True)
        return self._results(reports)

    def map_partitions(
        self, work: Callable[[int, Iterator[dict[str, Any]]], Result], frame: Any
    ) -> list[Result]:
        """Run `work` on the number and the rows of each of a DataFrame's partitions."""
        with Outbox(self._transaction.scratch_path(), refers=True) as outbox:
            job = Job(self._transaction, outbox.dumps(lambda pair: work(*pair)), VERSION)

        def run(batches: Iterator[Any]) -> Iterator[Any]:
            import pyarrow

            rows, task = (row for batch in batches for row in batch.to_pylist()), TaskContext.get()
            report = job.run([(task and task.partitionId(), rows)])
            yield pyarrow.record_batch({"report": [pickle.dumps(report)]})

        with _named_failures():
            rows = frame.mapInArrow(run, "report binary").collect()
        return self._results([pickle.loads(row.report) for row in rows])

    def _results(self, reports: list[TaskOutcome]) -> list[Any]:
        for report in reports:
            for level, note in report.notes:
                if note not in self._noted:
                    self._noted.add(note)
                    log.log(level, "%s", note)
            if report.error:
                raise report.error
        return [result for report in reports for result in received(report.path, report.results)]


@contextmanager
def _following(counter: Any, advance: Advance) -> Iterator[None]:
    ended = Event()

    def follow() -> None:
        seen, has_ended = 0, False
        while not has_ended:
            has_ended, now = ended.wait(0.5), counter.value
            advance(now - seen)
            seen = now

    follower = Thread(target=follow)
    follower.start()
    try:
        yield
    finally:
        ended.set()
        follower.join()


@contextmanager
def _named_failures() -> Iterator[None]:
    """Cut Spark's pages of stack down to a SparkError with Python's error, or the first line."""
    try:
        yield
    except (Py4JError, PySparkException, ImportError) as error:
        causes = re.findall(r"(?m)^[\w.]*(?:Error|Exception): .*", str(error))
        lines = str(error).splitlines()
        telling = (line for line in lines if line and not line.startswith("An error occurred"))
        cause = str(causes[0] if causes else next(telling, repr(error))).strip(": .")
        if re.search("No module named|PYTHON_VERSION_MISMATCH|Cannot run program", str(error)):
            cause += (
                "; every executor needs this version of Python with dendrosearch, "
                "at the path in PYSPARK_PYTHON"
            )
        raise SparkError(f"A Spark job failed: {cause:.600}.") from error
