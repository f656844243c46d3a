"""Where a collection's embeddings come from: a sentence model, a field of users' own, or both."""

import os
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, Self

import numpy as np

from dendrosearch.base.arrays import Array
from dendrosearch.base.errors import InputError, ModelError
from dendrosearch.data.documents import Document, find_column
from dendrosearch.indexer.semantic.encoder import Encoder, load_encoder

USUAL_MODEL = "Xenova/all-MiniLM-L6-v2"
MODEL_VARIABLE = "DENDROSEARCH_MODEL"  # names a copy of the recorded model that is elsewhere
MAX_DIMENSIONS = 8192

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
        column = find_column(document.fields, [self.vector_field]) if self.vector_field else None
        given = document.fields[column] if column else None
        if given is not None and given != "":
            return as_vector(given, f"The {column!r} of the document {document.id!r}")
        if not self.model:
            raise InputError(
                f"The document {document.id!r} has no vector in {self.vector_field!r}; "
                "give each one a vector, or name the --model that made them."
            )
        text = f"{document.title}\n{document.text}".strip()
        return self.encoder().embed(text) if text else np.empty(0, np.float32)


def as_vector(given: Any, what: str) -> Array:
    """A list of numbers, or the text of one as JSON or NumPy writes it."""
    with suppress(ValueError, TypeError, OverflowError):
        numbers = (
            re.split(r"[\s,;]+", given.strip("[](){} \n")) if isinstance(given, str) else given
        )
        vector = np.array(numbers, np.float64)
        if vector.ndim == 1 and 2 <= len(vector) <= MAX_DIMENSIONS and np.isfinite(vector).all():
            vector /= np.abs(vector).max() or 1
            return np.asarray(vector / (np.linalg.norm(vector) or 1), np.float32)
    raise InputError(
        f"{what} must be from 2 to {MAX_DIMENSIONS:,} finite numbers, not {given!r:.60}."
    )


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
