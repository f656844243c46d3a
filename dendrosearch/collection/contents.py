"""What a collection's manifest says: its settings, and what each of its files is."""

import os
from contextlib import suppress
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any, NamedTuple, Self

from dendrosearch.base.arrays import Array
from dendrosearch.data.options import ReadSettings
from dendrosearch.indexer.analysis.analyzer import Analyzer
from dendrosearch.indexer.segment import SMALLEST_DOCUMENT, Segment
from dendrosearch.indexer.semantic.embeddings import Codes
from dendrosearch.indexer.semantic.model import Semantics
from dendrosearch.indexer.vectors import Weighting
from dendrosearch.store.folder import Folder, StoreFolder
from dendrosearch.store.transaction import Transaction
from dendrosearch.topics.map.stored import TopicMap

_CHANGES = ("added", "updated", "removed")  # a tree counts these documents since it was built


@dataclass(frozen=True)
class Reading:
    """Sources that were given together, and how they were read."""

    key: int  # which their documents have; a reading within another's folder shares its key
    paths: dict[str, str]
    options: ReadSettings
    prefix: str


@dataclass(frozen=True)
class SegmentFiles:
    pack: str
    whoosh_name: str
    whoosh_files: list[str]
    field_lengths: dict[str, int]
    embeddings: str | None = None


class WorkingSegment(NamedTuple):
    """A segment that a change is working on."""

    files: SegmentFiles
    segment: Segment
    is_live: Array  # for each row; one whose id comes again later may still say so
    codes: Codes | None = None

    @property
    def size(self) -> float:
        texts = self.segment.passages, self.segment.fields, self.segment.ids, self.segment.vectors
        size = max(
            sum(int(own.offsets[-1]) for own in texts), SMALLEST_DOCUMENT * len(self.segment)
        )
        return size * float(self.is_live.mean())


@dataclass(frozen=True)
class TreeFile:
    pack: str
    build: str
    settings: dict[str, Any]
    changed: dict[str, int] = field(default_factory=lambda: dict.fromkeys(_CHANGES, 0))
    approximate: dict[str, float] | None = None  # if its graph was, the sampled recall and mass
    revision: int = 0


@dataclass(frozen=True)
class MapFile:
    pack: str
    build: str


@dataclass(frozen=True)
class Contents:
    """A collection's settings and what each of its files is: the manifest's `contents`."""

    preset: str
    analyzer: Analyzer
    weighting: Weighting
    columns: list[str]  # which columns became the id, title and text
    readings: list[Reading]
    segments: list[SegmentFiles]
    catalog: str
    whoosh_contents: str
    neighborhoods: str | None = None
    trees: dict[str, TreeFile] = field(default_factory=dict)
    topics: MapFile | None = None  # format 1 has none
    semantics: Semantics | None = None
    split: str | None = None  # the parts of long documents that it has in their place
    column_options: dict[str, Any] = field(default_factory=dict)  # the build's, for later records
    home: str | None = None  # where the folder was when its sources were recorded

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> Self:
        records: dict[str, Any] = {
            "analyzer": Analyzer(**{"edition": 1} | stored["analyzer"]),
            "weighting": Weighting(**stored["weighting"]),
            "readings": [Reading(**_renamed(own, "places", "paths")) for own in stored["readings"]],
            "segments": [SegmentFiles(**segment) for segment in stored["segments"]],
            "trees": {name: TreeFile(**tree) for name, tree in stored["trees"].items()},
            "topics": stored.get("topics") and MapFile(**stored["topics"]),
            "semantics": stored.get("semantics") and Semantics.from_json(stored["semantics"]),
        }
        return cls(**stored | records)

    def to_json(self) -> dict[str, Any]:
        stored = asdict(self)
        readings = [_renamed(own, "paths", "places") for own in stored["readings"]]
        return stored | {"readings": readings}

    def publish(self, transaction: Transaction) -> None:
        home = _home(transaction.folder) if self.readings else None
        transaction.publish(replace(self, home=home).to_json(), self.files(), self.whoosh_contents)

    def moved_to(self, folder: Folder) -> Self:
        """Point each source that was moved or copied along with the folder at its new path."""
        if not (here := _home(folder)) or self.home in (None, here):
            return self

        def moved(path: str) -> str:
            with suppress(ValueError, OSError):  # it is on another drive
                beside = os.path.normpath(Path(here, os.path.relpath(path, self.home)))
                return beside if Path(path).is_absolute() and Path(beside).exists() else path
            return path

        readings = [
            replace(own, paths={moved(path): name for path, name in own.paths.items()})
            for own in self.readings
        ]
        return replace(self, readings=readings)

    def with_map(self, transaction: Transaction, topic_map: TopicMap) -> Self:
        pack = transaction.add_pack("topics", topic_map.arrays)
        return replace(self, topics=MapFile(pack, topic_map.build))

    def embeddings(self) -> list[str]:
        return [own.embeddings for own in self.segments if own.embeddings and self.semantics]

    def files(self) -> list[str]:
        names = [self.catalog, self.whoosh_contents, *(tree.pack for tree in self.trees.values())]
        for segment in self.segments:
            names += [segment.pack, *segment.whoosh_files, *filter(None, [segment.embeddings])]
        names += [self.topics.pack] if self.topics else []
        return names + ([self.neighborhoods] if self.neighborhoods else [])


def _home(folder: Folder) -> str | None:
    """Give the path that sources may be beside. A store has none."""
    return None if isinstance(folder, StoreFolder) else os.path.abspath(folder.path)  # noqa: PTH100


def _renamed(record: dict[str, Any], old: str, new: str) -> dict[str, Any]:
    return {new if key == old else key: value for key, value in record.items()}
