"""Each document's nearest neighbours, kept for ranking."""

from typing import Any, NamedTuple

import numpy as np

from dendrosearch.base.arrays import Rows


class Neighborhoods(NamedTuple):
    chosen: Rows  # row d: the cosine similarity of d to each of its nearest documents


def neighborhoods_of(graph: Any) -> Neighborhoods:
    return Neighborhoods(Rows.of(graph.astype(np.float32)))
