"""Whoosh indexes, which are full of pickles, and so are read under a guard."""

import os
import re
import sys
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache
from importlib import import_module
from itertools import count
from typing import Any

from dendrosearch.base.errors import InputError
from dendrosearch.base.progress import log
from dendrosearch.data.formats.json_records import Record
from dendrosearch.data.formats.libraries import parsing
from dendrosearch.data.sources.limits import BadRecord

_CONTENTS = re.compile(r"_(\w+)_\d+\.toc")
# The parts of Whoosh that schemas and segments are made of. Its others can touch files.
_OWN_MODULE = re.compile(r"whoosh\.(fields|formats|columns|codec\.whoosh3|(analysis|lang)(\.\w+)*)")
# The plain values that those hold, by their names in Python 3 and in Python 2.
_VALUE = re.compile(
    r"(builtins|__builtin__)\.(set|frozenset|object|int|long|float|str|unicode|bytes)"
    r"|copy_?reg\._reconstructor|_codecs\.encode|re\._compile|array\.(array|_array_reconstructor)"
    r"|datetime\.(date|datetime|timedelta|timezone)|decimal\.Decimal|collections\.defaultdict"
)
_ENDINGS = ("", "e", "ed", "s", "al", "ate", "ing", "ness", "ement")
_is_guarded = ContextVar("is_guarded", default=False)


class ForeignPickle(BadRecord):
    """An index asks for code that is not Whoosh's."""


@contextmanager
def only_whoosh_pickles() -> Iterator[None]:
    """Let this thread unpickle only Whoosh's own classes and plain values.

    Whoosh unpickles in a dozen places, and Python's audit event is the one that they all pass.
    """
    _listen()
    token = _is_guarded.set(True)
    try:
        yield
    finally:
        _is_guarded.reset(token)


@cache
def _listen() -> None:
    sys.addaudithook(_audit)


def _audit(event: str, arguments: tuple[Any, ...]) -> None:
    if event == "pickle.find_class" and _is_guarded.get():
        module, name = arguments
        # A module also holds what it has imported, so the class itself must say where it is from.
        is_named_so = _OWN_MODULE.fullmatch(module) and name.isidentifier()
        found = vars(import_module(module)).get(name) if is_named_so else None
        is_own = isinstance(found, type) or (callable(found) and name == "stem")
        is_own = is_own and bool(_OWN_MODULE.fullmatch(found.__module__))
        if not (is_own or _VALUE.fullmatch(f"{module}.{name}")):
            asked = f"{module}.{name}"
            raise ForeignPickle(f"it asks to run {asked!r:.80}, which is not Whoosh's own")


def index_names(folder: str) -> list[str]:
    """List the Whoosh indexes in a folder, if it holds nothing else."""
    try:
        files = [name for name in os.listdir(folder) if not name.startswith(".")]  # noqa: PTH208
    except OSError:  # reading it as a folder will find the fault
        return []
    names = sorted({own[1] for own in map(_CONTENTS.fullmatch, files) if own})
    starts = tuple(start for name in names for start in (f"{name}_", f"_{name}_", f"{name}.tmp"))
    return names if all(file.startswith(starts) for file in files) else []


def holds_only_stems(folder: str) -> bool:
    """Whether a folder is an index with a field of which only Whoosh's usual stems are left."""
    for name in index_names(folder):
        with _opened(folder, name) as index:
            if any(map(_has_usual_stems, _unstored(index).values())):
                return True
    return False


def whoosh_records(folder: str, takes_stems: bool) -> Iterator[Record]:
    numbers = count(1)
    for name in index_names(folder):
        with _opened(folder, name) as index:
            for column, field in _unstored(index).items():
                # Queries meet such terms only if they are stemmed in the same way.
                if _stemmers(field) and not (takes_stems and _has_usual_stems(field)):
                    raise InputError(
                        f"{folder} has only the stems of {column!r}, which this collection's would "
                        "not match; index the original files. Whoosh's usual English stems can "
                        "also start a new collection that has no option of language or stemming."
                    )
            records = _records(index)
        yield from (("document", next(numbers), record) for record in records)


@contextmanager
def _opened(folder: str, name: str) -> Iterator[Any]:
    from whoosh.index import open_dir

    try:
        with only_whoosh_pickles(), parsing("Whoosh index"):
            yield open_dir(folder, name, readonly=True)
    except BadRecord as error:
        raise InputError(f"Cannot read {folder}: {error}.") from None


def _unstored(index: Any) -> dict[str, Any]:
    from whoosh.fields import TEXT

    return {
        name: own for name, own in index.schema.items() if isinstance(own, TEXT) and not own.stored
    }


def _stemmers(field: Any) -> list[Any]:
    from whoosh.analysis import StemFilter

    return [own for own in getattr(field.analyzer, "items", ()) if isinstance(own, StemFilter)]


def _has_usual_stems(field: Any) -> bool:
    from whoosh.lang.porter import stem

    kinds = [(getattr(own, "stemfn", None), own.lang, own.ignore) for own in _stemmers(field)]
    return kinds == [(stem, None, frozenset())]


def _records(index: Any) -> list[dict[str, Any]]:
    """Give each document's stored fields, and the words of those that are only indexed."""
    with index.reader() as reader:
        records = {number: dict(stored) for number, stored in reader.iter_docs()}
        for name, field in _unstored(index).items():
            if name in reader.indexed_field_names():
                log.info("The index does not store %r, so it is made up of its terms.", name)
                for number, text in _from_postings(reader, name, field).items():
                    records[number].setdefault(name, text)
    keys = [name for name, field in index.schema.items() if field.unique and field.stored]
    keys = keys or [name for name in ("id", "path", "url") if _tells_apart(records, name)]
    if not keys or "id" in keys:
        return list(records.values())
    return [
        {"stored_id" if name == "id" else name: own[name] for name in own}
        | {"id": own.get(keys[0])}
        for own in records.values()
    ]


def _tells_apart(records: dict[int, dict[str, Any]], name: str) -> bool:
    return len({str(own[name]) for own in records.values() if name in own}) == len(records)


def _as_word(field: Any, term: str) -> str:
    """Find a word that gives a term, since stemming "diseas" a second time would spoil it."""
    words = re.sub("i$", "y", re.sub("u$", "us", term)), *(term + end for end in _ENDINGS)
    return next((own for own in words if list(field.process_text(own)) == [term]), term)


def _from_postings(reader: Any, name: str, field: Any) -> dict[int, str]:
    words: dict[int, list[tuple[int, str]]] = defaultdict(list)
    has_positions = field.format.supports("positions")
    for term in reader.lexicon(name):
        postings, word = reader.postings(name, term), _as_word(field, field.from_bytes(term))
        while postings.is_active():
            places = postings.value_as("positions") if has_positions else [0]
            words[postings.id()] += [(place, word) for place in places]
            postings.next()
    return {number: " ".join(word for _, word in sorted(own)) for number, own in words.items()}
