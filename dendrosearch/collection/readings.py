"""Reading a collection's sources, and recording which they were, for `sync` to follow."""

import os
from collections.abc import Iterable, Iterator
from dataclasses import asdict, replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from dendrosearch.collection.contents import Reading
from dendrosearch.data.documents import Document, ReadOptions, Sources
from dendrosearch.data.places import Places, joined, named_places
from dendrosearch.data.sources import SourceReader

_COLUMNS = ("id_field", "title_field", "text_field")


def now() -> str:
    return datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")


class Readings:
    """A document's `reading` is the key of the Reading that gave it. Later readings win."""

    def __init__(self, recorded: Iterable[Reading] = ()) -> None:
        self.recorded = list(recorded)
        self.columns: dict[str, None] = {}
        self.skipped = 0
        self._now = now()

    def read(
        self,
        sources: Sources,
        given: dict[str, Any],
        name: str,
        prefix: str = "",
        follow: bool = True,
    ) -> Iterator[Document]:
        """A path that a recorded reading covers is read its way. `name` is for records."""
        earlier = {key: self.recorded[0].options[key] for key in _COLUMNS} if self.recorded else {}
        inherits = any(earlier.values()) and not any(given.get(key) for key in _COLUMNS)
        options = ReadOptions.of(
            **given | (earlier | {"has_inherited_fields": True} if inherits else {})
        )
        reader = SourceReader(options)
        yield from self._stamped(reader, reader.unplaced(sources, joined(prefix, name)), 0)

        fresh = []
        for path in reader.paths:
            [place] = named_places([path])
            if not prefix and (covering := self._covering(place)):
                reading, places = covering
                changed = {key: value for key, value in given.items() if value}
                is_whole = places == reading.places
                reading = replace(reading, options=reading.options | changed)
                if is_whole and follow:
                    self.recorded = [each for each in self.recorded if each.key != reading.key] + [
                        reading
                    ]
                yield from self.again(replace(reading, places=places))
            else:
                fresh.append(path)
        key = max((each.key for each in self.recorded), default=0) + 1 if follow else 0
        places = named_places(fresh, prefix)
        if places and follow:
            self.recorded.append(Reading(key, places, asdict(options)))
        yield from self._stamped(reader, reader.placed(places), key)
        self.skipped += len(reader.skipped)

    def again(self, reading: Reading) -> Iterator[Document]:
        reader = SourceReader(ReadOptions.of(**reading.options))
        yield from self._stamped(reader, reader.placed(reading.places), reading.key)
        self.skipped += len(reader.skipped)

    def _stamped(
        self, reader: SourceReader, documents: Iterable[Document], key: int
    ) -> Iterator[Document]:
        yield from (Document(*document[:5], self._now, key) for document in documents)
        self.columns |= dict.fromkeys(reader.column_choices)

    def _covering(self, place: str) -> tuple[Reading, Places] | None:
        for reading in reversed(self.recorded):
            for known, name in reading.places.items():
                if place == known or place.startswith(known + os.sep):
                    return reading, {place: joined(name, *Path(place).relative_to(known).parts)}
        return None
