"""Having a language model write the names of the map's top two levels."""

from dataclasses import dataclass

import numpy as np

from dendrosearch.base.arrays import Array
from dendrosearch.base.errors import ModelError
from dendrosearch.base.progress import stage
from dendrosearch.topics.map.outline import MapOutline, top_entries
from dendrosearch.topics.naming.labels import OTHERS, Label
from dendrosearch.topics.naming.language_model import Description, LanguageModel
from dendrosearch.topics.outline import Entry

TYPICAL_TITLES, LONGEST_TITLE = 12, 150


@dataclass(frozen=True)
class Renaming:
    """What became of one topic's name."""

    id: str
    before: str
    after: str | None  # None if the reply was no name, so that the old one stays


def ask_for_names(
    outline: MapOutline, model: LanguageModel
) -> tuple[list[Renaming], dict[str, Label]]:
    """Ask for each name from the top down. Also return the new labels by their topics' ids."""
    paths, renamings = top_entries(outline), []
    labels: dict[str, Label] = {}

    def latest(entry: Entry) -> str:
        return labels.get(entry.id, entry.label).text

    with stage("Asking for names", len(paths)) as advance:
        for *above, topic in paths:
            parent = latest(above[-1]) if len(above) > 1 else None
            siblings = [latest(own) for own in outline.children(above) if own.id != topic.id]
            titles = _typical_titles(outline, outline.members(topic.id))
            name = model.name(Description(topic.label.terms, titles, parent, siblings))
            taken = {own.casefold() for own in [OTHERS.text, parent or "", *siblings]}
            if name and name.casefold() not in taken and not outline.labeller.is_stopped(name):
                labels[topic.id] = topic.label._replace(text=name)
            after = labels[topic.id].text if topic.id in labels else None
            renamings.append(Renaming(topic.id, topic.label.text, after))
            advance(1)
    if paths and not labels:
        raise ModelError(f"No reply from {model.url} was a name, so the old names were kept.")
    return renamings, labels


def _typical_titles(outline: MapOutline, members: Array) -> list[str]:
    """Take the most typical document of each stretch of a topic, so as to cover its subtopics."""
    assert outline.graph
    in_order = members[np.lexsort(outline.map.levels[::-1, members])]
    stretches = np.array_split(in_order, min(TYPICAL_TITLES, len(members)))
    typical = np.array([own[outline.graph.popularity[own].argmax()] for own in stretches])
    return [each.heading[:LONGEST_TITLE] for each in outline.labeller.index.briefs(typical)]
