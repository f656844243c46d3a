"""Checking a correction of the topic map against the latest state, and logging it."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import numpy as np

from dendrosearch.base.errors import LONGEST_NAME, InputError, NotFoundError, check_range, tidy_name
from dendrosearch.collection.snapshot import Snapshot
from dendrosearch.topics.edits.anchors import Anchor
from dendrosearch.topics.edits.log import EditLog, Step, editing
from dendrosearch.topics.edits.replay import Edit, Replay
from dendrosearch.topics.map.outline import HIDDEN_TOPICS, MapOutline, id_by_name
from dendrosearch.topics.map.stored import HIDDEN, MAP_PREFIX, OTHER, ROOT, is_cluster_id
from dendrosearch.topics.naming.labels import OTHERS

MOST_PARTS = 10


@dataclass(frozen=True)
class Editor:
    """Makes one edit, while no other process can."""

    snapshot: Snapshot
    log: EditLog
    replay: Replay

    def rename(self, topic: str, name: str) -> Edit:
        anchor, name = self._anchor(topic), _checked_name(name)
        outline = MapOutline(self.replay.map, self.snapshot.labeller)
        for sibling in outline.children(outline.path(anchor.id)[:-1]):
            if sibling.id != anchor.id and sibling.label.text.casefold() == name.casefold():
                raise InputError(
                    f"A sibling is called “{name}” already; merge the two, or choose another name."
                )
        return self._add(Step("rename", [anchor], name))

    def merge(self, topics: Iterable[str], name: str | None) -> Edit:
        anchors = list({anchor.id: anchor for anchor in map(self._anchor, topics)}.values())
        if len(anchors) < 2:
            raise InputError("Name at least two topics to merge.")
        keys = [self.replay.map.key(anchor.id) for anchor in anchors]
        for anchor, key in zip(anchors, keys):
            if set(self.replay.map.lineage(key)[:-1]) & set(keys):
                raise InputError(f"“{anchor.name}” is already part of another of these topics.")
        given = ", ".join(filter(None, map(self.replay.map.given_names.get, keys)))[:LONGEST_NAME]
        return self._add(Step("merge", anchors, given if name is None else _checked_name(name)))

    def split(self, topic: str, k: int) -> Edit:
        from dendrosearch.topics.map.building import flat_parts

        if not isinstance(k, int):
            raise InputError(f"The number of parts must be a whole number, not {k!r:.40}.")
        check_range("number of parts", k, 2, MOST_PARTS)
        anchor = self._anchor(topic)
        members = self.replay.map.members(self.replay.map.key(anchor.id))
        parts = flat_parts(self.snapshot.index, *self.snapshot.vectors_and_graph(), k, members)
        if parts is None:
            raise InputError(f"“{anchor.name}” has fewer than {k} distinct documents.")
        described = (self.replay.finder.describe(members[parts == part]) for part in range(k))
        return self._add(Step("split", [anchor], documents=tuple(described)))

    def move(self, doc_ids: Iterable[str], topic: str) -> Edit:
        if not len(documents := np.unique(self.snapshot.index.find_documents(doc_ids))):
            raise InputError("Name at least one document to move.")
        anchor, described = self._anchor(topic, allows_other=True), self.replay.finder.describe
        if self._is_hidden(anchor):
            anchor = anchor._replace(name=f"{anchor.name} (hidden)")
        return self._add(Step("move", [anchor], documents=(described(documents),)))

    def hide(self, topic: str) -> Edit:
        if self._is_hidden(anchor := self._anchor(topic, allows_other=True)):
            raise InputError(f"“{anchor.name}” is hidden already.")
        return self._add(Step("hide", [anchor]))

    def undo(self, wanted: Edit | int | None) -> Edit:
        number = wanted.id if isinstance(wanted, Edit) else wanted
        pairs = zip(self.log.steps(), self.replay.edits)
        if not (chosen := [pair for pair in pairs if number in (None, pair[0].id)]):
            which = "" if number is None else f" {number!r:.40}"
            raise NotFoundError(f"There is no edit{which} to undo.")
        step, edit = chosen[-1]
        self.log.undo(step)
        return edit

    def _is_hidden(self, anchor: Anchor) -> bool:
        return self.replay.map.lineage(self.replay.map.key(anchor.id))[0] == HIDDEN

    def _add(self, step: Step) -> Edit:
        edit = self.replay.apply(self.log.add(step))
        if not self.replay.map.has(ROOT):
            raise InputError("That would hide every document.")
        return edit

    def _anchor(self, topic: str, allows_other: bool = False) -> Anchor:
        """Describe a topic that is given by its id, or by its name."""
        topic_map = self.replay.map
        outline = MapOutline(topic_map, self.snapshot.labeller)
        topic = str(getattr(topic, "id", topic))
        if self.snapshot.outlines.is_map_replaced and not topic.startswith(f"{topic_map.build}-"):
            raise InputError(
                "The default tree is a flat or imported clustering, which cannot be edited. Store "
                "that under a --name, and run `cluster --method sim-ahc` to see the map again."
            )
        if not is_cluster_id(topic):
            topic = id_by_name(outline, topic)
        elif not topic.startswith(MAP_PREFIX):
            raise InputError(
                "Only the stored map can be edited, and not a tree or the topics of `overview -k`."
            )
        key, name = topic_map.key(topic), outline.path(topic)[-1].label.text
        if key in (ROOT, HIDDEN) or (key == OTHER and not allows_other):
            raise InputError(
                f"“{name}” is not a subject, so it cannot be renamed, merged or split."
            )
        return self.replay.finder.anchor(topic_map, key, name)


@contextmanager
def editor_of(snapshot: Snapshot) -> Iterator[Editor]:
    """Lock the log, and catch up with the edits and changes that others have made."""
    snapshot.tree_name(None)  # which explains that there is no map without a tree
    with editing(snapshot.folder) as log:
        latest = snapshot.latest()
        yield Editor(latest, log, latest.replayed(log.steps()))


def _checked_name(name: object) -> str:
    text = tidy_name("topic", name)
    if is_cluster_id(text) or text in (OTHERS.text, HIDDEN_TOPICS.text):
        raise InputError(f"A topic called {text!r} would be taken for another; choose a new name.")
    return text
