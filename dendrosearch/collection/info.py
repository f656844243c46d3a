"""The facts about a collection that `info` gives."""

from typing import TYPE_CHECKING, Any

import numpy as np

from dendrosearch.retrieval.ranking.rankers import usable_rankers

if TYPE_CHECKING:
    from dendrosearch.collection.snapshot import Snapshot


def describe(snapshot: "Snapshot") -> dict[str, Any]:
    index, contents = snapshot.index, snapshot.contents.to_json()
    return {
        "documents": len(index),
        "terms": int(np.count_nonzero(index.catalog.frequencies)),
        "segments": len(index.parts),
        "bytes": sum(snapshot.manifest.files.values()),
        "fields": list(index.fields),
        "field_types": {name: own.type.value for name, own in index.fields.items()},
        "date_fields": list(index.fields.dates),
        "links": len(index.catalog.links.sources),
        "format": snapshot.manifest.format,
        **{key: contents[key] for key in ("preset", "columns", "weighting")},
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
