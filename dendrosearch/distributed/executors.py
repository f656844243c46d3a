"""The driver's side of Spark, which runs each `distribute` as one job."""

import pickle
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext, suppress
from dataclasses import replace
from itertools import chain, count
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
from dendrosearch.data.formats.spark_frames import in_batches
from dendrosearch.distributed.shared_arrays import Exchange, Outbox
from dendrosearch.distributed.tasks import Job, TaskOutcome
from dendrosearch.store.transaction import Transaction

_TASKS_PER_CORE = 4  # of a long job; in a short one, starting them would be most of the time
_SMALL_JOB = 1e9


class Executors(Workers):
    share_memory = False

    def __init__(self, context: Any, transaction: Transaction, driver_budget: float) -> None:
        self._context, self.driver_budget = context, driver_budget
        self.small_job = min(_SMALL_JOB, driver_budget)
        self.exchange, self._jobs = Exchange(transaction), count()
        self._noted: set[str] = set()

    def map(
        self, work: Callable[[Item], Result], items: list[Item], advance: Advance | None
    ) -> list[Result]:
        if not items:
            return []
        with Outbox(refers=True) as outbox:
            messages, pickled = list(map(outbox.dumps, items)), outbox.dumps(work)
        job = self._job(pickled)
        finished = self._context.accumulator(0)

        def run(batch: Iterator[bytes]) -> list[TaskOutcome]:
            report = job.run(map(pickle.loads, batch))
            finished.add(len(report.results))
            return [report]

        tasks_per_core = _TASKS_PER_CORE if advance else 1
        tasks = min(len(items), self._context.defaultParallelism * tasks_per_core)
        with _named_failures(), _following(finished, advance) if advance else nullcontext():
            reports = self._context.parallelize(messages, tasks).mapPartitions(run).collect()
        return self._results(reports)

    def map_partitions(
        self, work: Callable[[int, Iterator[dict[str, Any]]], Result], frame: Any
    ) -> list[Result]:
        """Run `work` on the number and the rows of each of a DataFrame's partitions."""
        with Outbox(refers=True) as outbox:
            pickled = outbox.dumps(lambda pair: work(*pair))
        job = self._job(pickled)
        plain, read_rows = in_batches(frame)

        def run(batches: Iterator[Any]) -> Iterator[Any]:
            import pyarrow

            rows, task = chain.from_iterable(map(read_rows, batches)), TaskContext.get()
            report = job.run([(task and task.partitionId(), rows)])
            yield pyarrow.record_batch({"report": [pickle.dumps(report)]})

        with _named_failures():
            rows = plain.mapInArrow(run, "report binary").collect()
        return self._results([pickle.loads(row.report) for row in rows])

    def free_disks(self) -> None:
        """Have the executors delete their copies, as far as a task reaches each."""
        job = self._job(pickle.dumps(abs))._replace(needed=[])
        with suppress(SparkError), _named_failures():
            tasks = self._context.parallelize([], self._context.defaultParallelism)
            tasks.mapPartitions(lambda nothing: [job.run(nothing)]).collect()

    def _job(self, work: bytes) -> Job:
        transaction = replace(self.exchange.transaction, written={})
        return Job(transaction, work, VERSION, next(self._jobs), self.exchange.sweep())

    def _results(self, reports: list[TaskOutcome]) -> list[Any]:
        for report in reports:
            for level, note in report.notes:
                if note not in self._noted:
                    self._noted.add(note)
                    log.log(level, "%s", note)
            if report.error:
                raise report.error
            self.exchange.transaction.written |= report.written
        return [pickle.loads(result) for report in reports for result in report.results]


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
