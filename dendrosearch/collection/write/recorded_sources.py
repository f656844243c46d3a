"""Reading a collection's sources, and recording which they were, for `sync` to follow."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import replace
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any

from dendrosearch.base.clock import now
from dendrosearch.base.options import checked, picked
from dendrosearch.collection.contents import Reading
from dendrosearch.data.documents import Document, Sources, with_prefix
from dendrosearch.data.options import ReadOptions, ReadSettings
from dendrosearch.data.sources.paths import (
    STANDARD_INPUT,
    is_missing,
    is_path,
    is_within,
    joined,
    named_paths,
)
from dendrosearch.data.sources.reader import SourceReader
from dendrosearch.indexer.analysis.analyzer import WHOOSH_PORTER, Analyzer
from dendrosearch.indexer.semantic.model import Semantics
from dendrosearch.store.privacy import Privacy

RECORDS = "input"  # the name of a build's records and standard input, and the start of an add's
BY_HAND = 0  # in place of a key, for the documents that no source is followed for
COLUMN_OPTIONS = ("id_field", "title_field", "text_field")

Origin = tuple[int, str]  # a reading's key, and a path below its sources


def read_settings(
    options: ReadOptions, semantics: Semantics | None, analyzer: Analyzer
) -> ReadSettings:
    own = {**picked(ReadOptions, options), **(semantics.read_options if semantics else {})}
    return checked(ReadSettings, own | {"takes_whoosh_stems": analyzer.stemmer == WHOOSH_PORTER})


class RecordedSources:
    """A collection's readings, and the way to read them. If two give one id, the latest wins."""

    def __init__(
        self,
        readings: Iterable[Reading] = (),
        privacy: Privacy | None = None,
        column_options: Mapping[str, Any] = {},
    ) -> None:
        self._privacy, self._column_options = privacy, column_options
        self.readings = list(readings)
        self.columns: dict[str, None] = {}
        self.skipped, self.has_read_files = 0, False
        self.unread: list[Origin] = []  # each file that failed
        self._now = now()
        self._new_key = max((each.key for each in self.readings), default=BY_HAND) + 1

    def read(
        self,
        sources: Sources,
        given: ReadSettings,
        name: str,
        prefix: str = "",
        follow: bool = True,
    ) -> Iterator[Document]:
        reader = SourceReader(self._with_inherited_columns(given))
        yield from self.by_hand(reader, sources, name, prefix)
        self.has_read_files = bool(reader.paths)
        for reading in self.record(reader, given, prefix, follow):
            yield from self.again(reading)

    def by_hand(
        self, reader: SourceReader, sources: Sources, name: str, prefix: str = ""
    ) -> Iterator[Document]:
        """Read any records, as `name`, and standard input. `reader` only notes the paths."""
        given = sources if isinstance(sources, list | tuple) else [sources]
        if self._privacy and STANDARD_INPUT in map(str, filter(is_path, given)):
            self._privacy.follow("/dev/stdin")  # a file, if the shell redirected one
        documents = chain(reader.from_memory(sources, name), reader.finish())
        return self.stamped(reader, documents, BY_HAND, prefix)

    def record(
        self, reader: SourceReader, given: ReadSettings, prefix: str = "", follow: bool = True
    ) -> Iterator[Reading]:
        """Record and yield a reading for the paths. One that is already covered keeps its way."""
        readings, fresh = [], []
        for path in reader.paths:
            [absolute] = named_paths([path])
            if covering := None if prefix else self._covering(absolute, given):
                readings.append(covering)
            else:
                fresh.append(path)
        if fresh:
            readings.append(Reading(self._new_key, named_paths(fresh), reader.options, prefix))
        for reading in readings:
            if follow:
                self.forget(lambda path, own=reading: any(is_within(path, p) for p in own.paths))
                self.readings.append(reading)
            yield reading if follow else replace(reading, key=BY_HAND)

    def again(self, reading: Reading, skip_bad: bool = False) -> Iterator[Document]:
        options = reading.options | {"skip_bad": skip_bad or reading.options["skip_bad"]}
        reader = SourceReader(options, self.on_file(reading))
        return self.stamped(reader, reader.from_paths(reading.paths), reading.key, reading.prefix)

    def on_file(self, reading: Reading) -> Callable[[str], None] | None:
        """The callback for each file read. One added below a recorded folder is part of that."""
        same = [own for own in self.readings if own.key == reading.key]
        sources = {path for own in (reading, *same) for path in own.paths}
        return partial(self._privacy.follow, sources=sources) if self._privacy else None

    def covers(self, path: str) -> bool:
        return any(is_within(path, own) for reading in self.readings for own in reading.paths)

    def files(self) -> Iterator[str]:
        """Yield the path of each file that is read, by walking the folders again."""
        for reading in self.readings:
            reader = SourceReader(reading.options)
            yield from (found.path for found in reader.listed(reading.paths))

    def forget(self, is_unwanted: Callable[..., bool]) -> None:
        self.readings = [
            replace(reading, paths=paths)
            for reading in self.readings
            if (paths := {k: name for k, name in reading.paths.items() if not is_unwanted(k)})
        ]

    def missing(self) -> list[str]:
        """The sources that have gone, but for files in a folder that is still followed."""
        paths = [path for reading in self.readings for path in reading.paths]
        gone = list(filter(is_missing, paths))
        present = [path for path in paths if path not in gone]
        return [path for path in gone if not any(is_within(path, own) for own in present)]

    def _with_inherited_columns(self, given: ReadSettings) -> ReadSettings:
        first = self.readings[0].options if self.readings else self._column_options
        earlier = {key: first.get(key) for key in COLUMN_OPTIONS}
        if any(earlier.values()) and not any(map(given.get, COLUMN_OPTIONS)):
            return checked(ReadSettings, {**given, **earlier, "has_inherited_fields": True})
        return given

    def _covering(self, path: str, given: ReadSettings) -> Reading | None:
        for reading in reversed(self.readings):
            for known, name in reading.paths.items():
                if is_within(path, known):
                    options = _combined(reading.options, given)
                    paths = {path: joined(name, *Path(path).relative_to(known).parts)}
                    return replace(reading, paths=paths, options=options)
        return None

    def stamped(
        self, reader: SourceReader, documents: Iterable[Document], key: int, prefix: str = ""
    ) -> Iterator[Document]:
        for document in documents:
            if prefix:
                moved = document._replace(source=joined(prefix, document.source))
                document = with_prefix(f"{prefix}/", moved)
            yield document.stamped(self._now, key)
        self.columns |= reader.notes.column_choices
        self.skipped += len(reader.notes.skipped)
        self.unread += [(key, joined(prefix, name)) for name in reader.notes.unread]


def _combined(earlier: ReadSettings, given: ReadSettings) -> ReadSettings:
    own = {key: value for key, value in given.items() if value or key == "header"}
    own["exclude"] = list(dict.fromkeys([*earlier["exclude"], *given.get("exclude", ())]))
    # No include at all means every file, which another cannot add to.
    included = [*earlier["include"], *given.get("include", ())] if earlier["include"] else []
    return earlier | checked(ReadSettings, own | {"include": list(dict.fromkeys(included))})
