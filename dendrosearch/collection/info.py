"""The facts about a collection that `info` gives."""

from typing import TYPE_CHECKING, Any

import numpy as np

from dendrosearch.base.errors import counted
from dendrosearch.indexer.index import Index
from dendrosearch.retrieval.ranking.rankers import usable_rankers

if TYPE_CHECKING:
    from dendrosearch.collection.snapshot import Snapshot


FEW_DOCUMENTS, MANY_PASSAGES = 50, 20  # the latter for each document


def too_few_to_cluster(index: Index) -> str | None:
    if len(index) > FEW_DOCUMENTS or len(index.passages) < MANY_PASSAGES * len(index):
        return None
    return (
        f"This is only {counted(len(index), 'long document')}, so its topics will say little. "
        "To map what is inside, index it with --split sections, pages or passages."
    )


def describe(snapshot: "Snapshot") -> dict[str, Any]:
    index, contents = snapshot.index, snapshot.contents.to_json()
    return {
        "documents": len(index),
        "terms": int(np.count_nonzero(index.catalog.frequencies)),
        "passages": len(index.passages),
        "note": too_few_to_cluster(index),
        "segments": len(index.parts),
        "bytes": sum(snapshot.manifest.files.values()),
        "fields": list(index.fields),
        "field_types": {name: own.type.value for name, own in index.fields.items()},
        "date_fields": list(index.fields.dates),
        "links": len(index.catalog.links.sources),
        "format": snapshot.manifest.format,
        **{key: contents[key] for key in ("preset", "columns", "weighting", "split")},
        "analyzer": {k: v for k, v in contents["analyzer"].items() if k != "stop_list"},
        "embeddings": index.embeddings and index.embeddings.info(),
        "rankers": usable_rankers(index),
        "sources": [path for each in snapshot.contents.readings for path in each.paths],
        "trees": {
            name: {"build": own.build, **own.settings}
            | {"approximate": own.approximate, "changed": own.changed}
            for name, own in snapshot.contents.trees.items()
        },
    }
