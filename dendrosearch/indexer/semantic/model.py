"""Where a collection's embeddings come from: a sentence model, a field of users' own, or both."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, Self

import numpy as np

from dendrosearch.base.arrays import Array
from dendrosearch.base.errors import ModelError
from dendrosearch.data.documents import Document
from dendrosearch.data.vectors import vector_of
from dendrosearch.indexer.semantic.encoder import Encoder, load_encoder

USUAL_MODEL = "Xenova/all-MiniLM-L6-v2"
MODEL_VARIABLE = "DENDROSEARCH_MODEL"  # names a copy of the recorded model that is elsewhere

_PROBE, _PROBED = "Otters fish in cold rivers, and bread rises in a warm kitchen.", 48


@dataclass(frozen=True)
class Semantics:
    model: str | None  # a name on Hugging Face, or a folder's absolute path
    vector_field: str | None
    probe: Sequence[float] = ()  # the start of one sentence's vector, by which the model is known

    @classmethod
    def chosen(cls, semantic: bool, model: Any, vector_field: str | None) -> Self | None:
        """With vectors of their own and no model, users need nothing more installed."""
        if model is None and vector_field is not None:
            return cls(None, vector_field)
        if model is None and not semantic:
            return None
        name = _located(USUAL_MODEL if model is None else os.fspath(model))
        return cls(name, vector_field, _probe(load_encoder(name)))

    @property
    def read_options(self) -> dict[str, Any]:
        return {"vector_field": self.vector_field, "needs_vectors": not self.model}

    def encoder(self) -> Encoder:
        assert self.model
        name = _located(os.environ.get(MODEL_VARIABLE) or self.model)
        encoder = load_encoder(name)
        if not _is_same(encoder, tuple(self.probe)):
            raise ModelError(
                f"{name} is not the model that this collection was built with; restore that, "
                f"name a copy of it in {MODEL_VARIABLE}, or build the collection anew."
            )
        return encoder

    def vector(self, document: Document) -> Array:
        """Its own if it has one, or else the model's. An empty document's is empty."""
        if document.vector:
            return vector_of(document)
        text = f"{document.title}\n{document.text}".strip()
        return self.encoder().embed(text) if text else np.empty(0, np.float32)


def _located(model: str) -> str:
    path = Path(model).expanduser()
    return str(path.resolve()) if model.startswith((".", "~")) or path.is_dir() else model


def _probe(encoder: Encoder) -> list[float]:
    return [round(number, 4) for number in encoder.embed(_PROBE)[:_PROBED].tolist()]


@cache
def _is_same(encoder: Encoder, probe: tuple[float, ...]) -> bool:
    """Loosely, since processors and quantisations round differently."""
    own = np.array(_probe(encoder))
    return len(own) == len(probe) and bool(
        np.linalg.norm(own - probe) < 0.3 * np.linalg.norm(probe)
    )
