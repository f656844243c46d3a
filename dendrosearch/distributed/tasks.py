"""What runs in an executor's Python process."""

import os
import pickle
import socket
import tempfile
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any, NamedTuple

from dendrosearch.base.errors import DendrosearchError, SparkError, StoreError
from dendrosearch.base.parallel.children import Logged, logging_for_parent
from dendrosearch.base.parallel.threads import on_one_thread
from dendrosearch.base.version import VERSION
from dendrosearch.clustering.graph.scorers import serial_blas
from dendrosearch.distributed.shared_arrays import Exchange, Outbox
from dendrosearch.store.transaction import Transaction, Written


class TaskOutcome(NamedTuple):
    """What a task sends to the driver."""

    results: list[bytes]
    written: dict[str, Written]
    notes: Logged
    error: DendrosearchError | None  # raising it there would only have Spark try again


class Job(NamedTuple):
    transaction: Transaction
    work: bytes
    version: str
    number: int
    needed: list[str]  # the files that this job or a later one may read

    def run(self, items: Iterable[Any]) -> TaskOutcome:
        """Do the work on each item. They may be unpickled as they are taken."""
        # Spark deletes these folders when the application ends.
        disk = os.environ.get("SPARK_LOCAL_DIRS", tempfile.gettempdir()).split(",")[0]
        transaction, results, error = self.transaction.for_worker(Path(disk)), [], None
        exchange = Exchange(transaction)
        with logging_for_parent() as notes, exchange.in_use(), on_one_thread(), serial_blas():
            try:
                self._check(transaction)
                transaction.evict(self.number, self.needed)
                work: Callable[[Any], Any] = pickle.loads(self.work)
                with Outbox(refers=False) as outbox:
                    results = [outbox.dumps(work(item)) for item in items]
            except StoreError:  # another try may get through
                raise
            except DendrosearchError as failure:
                error = failure
        return TaskOutcome(results, transaction.written, notes=notes, error=error)

    def _check(self, transaction: Transaction) -> None:
        executor = f"The executor on {socket.gethostname()}"
        if self.version != VERSION:
            raise SparkError(f"{executor} has dendrosearch {VERSION}, not {self.version}.")
        if not transaction.is_reachable():
            raise SparkError(
                f"{executor} cannot write to {transaction.folder}; the collection must be in an "
                "object store, or in a folder that every executor's user or group has at that path."
            )
