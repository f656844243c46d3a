"""The rows of a Spark DataFrame, which are the same on the executors and on the driver."""

import json
import pickle
import re
from collections.abc import Callable, Iterator
from typing import Any

Rows = list[dict[str, Any]]


def is_spark_frame(sources: object) -> bool:
    return hasattr(type(sources), "mapInArrow")


def in_batches(frame: Any) -> tuple[Any, Callable[[Any], Rows]]:
    """Give a frame whose columns Arrow can carry, and a way to read its batches as records."""
    from pyspark.ml.functions import vector_to_array
    from pyspark.sql.functions import to_json, when

    as_json = []
    for field in frame.schema:
        column = frame[f"`{field.name.replace('`', '``')}`"]
        if type(field.dataType).__name__ == "VectorUDT":
            filled = when(column.isNotNull(), vector_to_array(column))
            frame = frame.withColumn(field.name, filled)
        elif re.search(r"(^|[<:,])variant($|[>,])", field.dataType.simpleString()):
            frame = frame.withColumn(field.name, to_json(column))
            as_json.append(field.name)

    def read(batch: Any) -> Rows:
        rows: Rows = batch.to_pylist()
        for name in as_json:
            for row in rows:
                row[name] = row[name] and json.loads(row[name])
        return rows

    return frame, read


def streamed_rows(frame: Any) -> Iterator[dict[str, Any]]:
    """Bring a frame's rows to the driver, a partition at a time."""
    plain, read = in_batches(frame)

    def pack(batches: Iterator[Any]) -> Iterator[Any]:
        import pyarrow

        return (pyarrow.record_batch({"batch": [pickle.dumps(each)]}) for each in batches)

    for row in plain.mapInArrow(pack, "batch binary").toLocalIterator(prefetchPartitions=True):
        yield from read(pickle.loads(row.batch))
