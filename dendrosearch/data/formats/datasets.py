"""The data sets of ir_datasets."""

from collections.abc import Iterator

from dendrosearch.base.errors import InputError
from dendrosearch.data.formats.json_records import Record
from dendrosearch.data.formats.libraries import library, parsing
from dendrosearch.data.sources.limits import BadRecord
from dendrosearch.data.sources.paths import DATASET


def dataset_records(path: str) -> Iterator[Record]:
    datasets = library("ir_datasets", path)
    try:
        with parsing("data set of ir_datasets"):
            documents = datasets.load(path.removeprefix(DATASET)).docs_iter()
            for number, document in enumerate(documents, 1):
                yield "document", number, document._asdict()
    except BadRecord as error:
        raise InputError(f"Cannot read {path}: {error}.") from None
