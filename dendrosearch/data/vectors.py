"""Users' own embeddings, as tables and JSON hold them."""

import re
from contextlib import suppress
from typing import Any

import numpy as np

from dendrosearch.base.arrays import Array
from dendrosearch.base.errors import InputError
from dendrosearch.data.documents import Document, find_column
from dendrosearch.data.sources.limits import BadRecord

MAX_DIMENSIONS = 8192


_WITH_COMMA = re.compile(r"[-+]?\d+(,\d+)?([eE][-+]?\d+)?")


def with_vector(document: Document, field: str, is_required: bool) -> Document:
    """Move a document's vector out of its fields, where it would be slow to store."""
    fields = dict(document.fields)
    given = fields.pop(find_column(fields, [field]) or field, None)
    if given is not None and (not isinstance(given, str) or given):
        try:
            vector = as_vector(given, f"the {field!r} of the document {document.id!r}")
        except InputError as error:
            raise BadRecord(str(error).removesuffix(".")) from None
        return document._replace(fields=fields, vector=vector.astype("<f2").tobytes())
    if is_required:
        raise BadRecord(
            f"the document {document.id!r} has no vector in {field!r}, and there is no --model to "
            f"make one (its other fields are {', '.join(map(str, fields)) or 'none'})"
        )
    return document._replace(fields=fields)


def vector_of(document: Document) -> Array:
    """Give a document's own vector, which is empty if it brought none."""
    return np.frombuffer(document.vector, "<f2").astype(np.float32)


def as_vector(given: Any, what: str) -> Array:
    """Turn a list of numbers, or the text of one, into a vector of unit length."""
    with suppress(ValueError, TypeError, OverflowError, LookupError):
        vector = np.array(
            _numbers_in(given) if isinstance(given, str) else _dense(given), np.float64
        )
        if vector.ndim == 1 and 2 <= len(vector) <= MAX_DIMENSIONS and np.isfinite(vector).all():
            vector /= np.abs(vector).max() or 1
            return np.asarray(vector / (np.linalg.norm(vector) or 1), np.float32)
    raise InputError(
        f"{what} must be from 2 to {MAX_DIMENSIONS:,} finite numbers, not {given!r:.60}."
    )


def _dense(given: Any) -> Any:
    """Unpack a vector of Spark ML, as Python holds it or as Parquet and JSON files do."""
    match given:
        case {"size": int(size), "indices": [*indices], "values": values} if size <= MAX_DIMENSIONS:
            vector = np.zeros(size)
            vector[indices] = values
            return vector
        case {"type": 1, "values": values}:
            return values
    return given.toArray() if hasattr(given, "toArray") else given


def _numbers_in(text: str) -> list[str]:
    """Split text into numbers. Where something else divides them, commas are decimal ones."""
    pieces = text.strip("[](){} \n").replace(";", " ").split()
    if len(pieces) > 1 and all(map(_WITH_COMMA.fullmatch, pieces)):
        return [piece.replace(",", ".") for piece in pieces]
    return " ".join(pieces).replace(",", " ").split()
