"""What runs in an executor's Python process."""

import pickle
import socket
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any, NamedTuple

from dendrosearch.base.errors import DendrosearchError, SparkError
from dendrosearch.base.parallel.children import Logged, logging_for_parent
from dendrosearch.base.parallel.threads import on_one_thread
from dendrosearch.base.version import VERSION
from dendrosearch.clustering.graph.scorers import serial_blas
from dendrosearch.distributed.shared_arrays import Outbox
from dendrosearch.store.transaction import Transaction


class TaskOutcome(NamedTuple):
    """What a task sends to the driver."""

    path: Path  # of the results' arrays
    results: list[bytes]
    notes: Logged
    error: DendrosearchError | None  # raising it there would only have Spark try again


class Job(NamedTuple):
    transaction: Transaction
    work: bytes
    version: str

    def run(self, items: Iterable[Any]) -> TaskOutcome:
        outbox, results, error = Outbox(self.transaction.scratch_path(), refers=False), [], None
        with logging_for_parent() as notes, outbox, on_one_thread(), serial_blas():
            try:
                self._check()
                work: Callable[[Any], Any] = pickle.loads(self.work)
                results = [outbox.dumps(work(item)) for item in items]
            except DendrosearchError as failure:
                error = failure
        return TaskOutcome(path=outbox.path, results=results, notes=notes, error=error)

    def _check(self) -> None:
        executor = f"The executor on {socket.gethostname()}"
        if self.version != VERSION:
            raise SparkError(f"{executor} has dendrosearch {VERSION}, not {self.version}.")
        if not self.transaction.is_reachable():
            raise SparkError(
                f"{executor} cannot write to {self.transaction.folder}; the collection must be on "
                "storage that the driver and every executor have at that path."
            )
