"""Where a collection's embeddings come from: a sentence model, a field of users' own, or both."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from threading import Lock
from typing import Any, Self

import numpy as np

from dendrosearch.base.arrays import Array
from dendrosearch.base.errors import ModelError
from dendrosearch.data.documents import Document
from dendrosearch.data.vectors import vector_of
from dendrosearch.indexer.semantic.encoder import Encoder, check_libraries
from dendrosearch.indexer.semantic.hub import ModelFiles, Usage, find_model, usage_of

USUAL_MODEL = "Xenova/all-MiniLM-L6-v2"
MODEL_VARIABLE = "DENDROSEARCH_MODEL"  # names a copy of the recorded model that is elsewhere

_PROBE, _PROBED = "Otters fish in cold rivers, and bread rises in a warm kitchen.", 48

_encoders: dict[tuple[str, str | None, Usage], Encoder] = {}  # each is loaded once in a process
_loading = Lock()


@dataclass(frozen=True)
class Semantics:
    model: str | None  # a name on Hugging Face, or a folder's absolute path
    vector_field: str | None
    probe: Sequence[float] = ()  # the start of one sentence's vector, by which the model is known
    revision: str | None = None  # its commit on Hugging Face, whatever is there later
    usage: Usage = field(default_factory=Usage)

    @classmethod
    def chosen(cls, semantic: bool, model: Any, vector_field: str | None) -> Self | None:
        """Make the settings that a user asks for, if any. Only a model needs the extra."""
        if model is None and vector_field is not None:
            return cls(None, vector_field)
        if model is None and not semantic:
            return None
        check_libraries()
        name = _located(USUAL_MODEL if model is None else os.fspath(model))
        files = find_model(name, None, may_download=True)
        usage = usage_of(name, files)
        probe, revision = _probe(_load(name, files, usage)), files.revision
        return cls(name, vector_field, probe=probe, revision=revision, usage=usage)

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> Self:
        records: dict[str, Any] = {"usage": Usage(**stored.get("usage", {}))}
        return cls(**stored | records)

    @property
    def read_options(self) -> dict[str, Any]:
        return {"vector_field": self.vector_field, "needs_vectors": not self.model}

    def encoder(self, may_download: bool = True) -> Encoder:
        assert self.model
        name = _located(os.environ.get(MODEL_VARIABLE) or self.model)
        revision = self.revision if name == self.model else None
        if not (encoder := _encoders.get((name, revision, self.usage))):
            check_libraries()
            encoder = _load(name, find_model(name, revision, may_download), self.usage)
            _encoders[name, revision, self.usage] = encoder
        if not _is_same(encoder, tuple(self.probe)):
            raise ModelError(
                f"{name} is not the model that this collection was built with; restore that, "
                f"name a copy of it in {MODEL_VARIABLE}, or build the collection anew."
            )
        return encoder

    def vector(self, document: Document) -> Array:
        """Return a document's own vector, or else the model's. An empty document's is empty."""
        if document.vector:
            return vector_of(document)
        text = f"{document.title}\n{document.text}".strip()
        return self.encoder().embed(text) if text else np.empty(0, np.float32)


def _load(name: str, files: ModelFiles, usage: Usage) -> Encoder:
    with _loading:
        if (key := (name, files.revision, usage)) not in _encoders:
            try:
                (encoder := Encoder(files, usage)).embed("a trial")
            except Exception as error:  # neither library has one type for a file it cannot use
                message = f"{name} is not a usable sentence model: {error!s:.300}"
                raise ModelError(message) from error
            _encoders[key] = encoder
        return _encoders[key]


def _located(model: str) -> str:
    path = Path(model).expanduser()
    return str(path.resolve()) if model.startswith((".", "~")) or path.is_dir() else model


def _probe(encoder: Encoder) -> list[float]:
    return [round(number, 4) for number in encoder.embed(_PROBE)[:_PROBED].tolist()]


@cache
def _is_same(encoder: Encoder, probe: tuple[float, ...]) -> bool:
    """Whether a model gives the recorded probe, but for how processors and quantisations round."""
    found, tolerance = np.array(_probe(encoder)), 0.3 * np.linalg.norm(probe)
    return len(found) == len(probe) and bool(np.linalg.norm(found - probe) < tolerance)
