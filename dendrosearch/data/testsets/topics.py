"""Topics: the numbered queries of a test collection."""

import html
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from dendrosearch.base.errors import InputError, check_choice
from dendrosearch.data.formats.smart import is_smart, smart_documents
from dendrosearch.data.options import BY_SUFFIX
from dendrosearch.data.sources.files import format_suffix
from dendrosearch.data.sources.limits import BadRecord
from dendrosearch.data.sources.paths import is_path
from dendrosearch.data.sources.text import read_text
from dendrosearch.data.testsets.layouts import TOPIC_NAMES, Layout, read_table, unpadded

# The tags that have held each part of a TREC topic over the years.
TREC_FIELDS = {
    "title": ("title", "query"),
    "desc": ("desc", "description", "question"),
    "narr": ("narr", "narrative"),
}
_TREC_TOPIC = re.compile(r"<top(?:ic)?(\s[^<>]*)?>", re.I)
_TREC_PART = re.compile(r"<(\w+)(?:\s[^<>]*)?>((?:[^<]|<(?![/\w]))*)")
_TREC_LABEL = re.compile(r"\s*(Number|Topic|Description|Narrative) *:")


def _guess(columns: list[list[str]]) -> Sequence[str]:
    if len(columns) != 2:
        raise BadRecord("it does not have two columns")
    if any(len(key.split()) > 1 for key in columns[0]):
        raise BadRecord("its first column has spaces, so it does not hold ids")
    return "id", "query"


_LAYOUT = Layout(
    "topics",
    {
        "id": [name for name in TOPIC_NAMES if name != "query"],
        "query": ("query", "text", "question", "title", "words"),
    },
    _guess,
    separators="\t;,",
    accepted="Topics are in TREC's or SMART's format, or have on each line an id, a tab and "
    "words, or have a header such as 'qid query'.",
)


def read_topics(source: Any, fields: Sequence[str] = ()) -> dict[str, str]:
    """Read each topic's words by its id. A TREC topic gives its `fields`, or else its title."""
    for field in fields:
        check_choice("topic field", field, TREC_FIELDS)
    topics: dict[str, str] = {}
    seen, name = set(), source if is_path(source) else "The table of topics"
    for topic, words in _read(source, fields):
        if unpadded(topic) in seen:
            raise InputError(f"{name} has two topics with the id {topic!r}.")
        seen.add(unpadded(topic))
        topics[topic] = " ".join(words.split())
    if not any(topics.values()):
        raise InputError(f"{name} holds no topics.")
    return topics


def by_position(topics: Mapping[str, str]) -> dict[str, str]:
    """Number the topics from 1 in their order, as some judgments number them."""
    return {str(number): words for number, words in enumerate(topics.values(), 1)}


def _read(source: Any, fields: Sequence[str]) -> Iterable[tuple[str, str]]:
    form = BY_SUFFIX.get(format_suffix(Path(source))) if is_path(source) else "json"
    is_text = form not in ("json", "parquet", "excel")
    text = read_text(Path(source).expanduser()) if is_text else ""
    if text.lstrip().startswith("<") and _TREC_TOPIC.search(text):
        return _trec_topics(source, text, fields)
    if fields:
        raise InputError("Only TREC topics have fields to choose from.")
    if is_smart(text):
        records = (record for record in smart_documents(text) if record.title or record.text)
        return ((record.id, f"{record.title} {record.text}") for record in records)
    table = read_table(source, _LAYOUT, text)
    return zip(table.ids("id"), table.columns["query"])


def _trec_topics(source: Any, text: str, fields: Sequence[str]) -> Iterator[tuple[str, str]]:
    """Read TREC topics. Early ones never close their tags, so a part ends at any tag."""
    pieces = _TREC_TOPIC.split(text)
    for count, (attributes, body) in enumerate(zip(pieces[1::2], pieces[2::2]), 1):
        parts = {}
        for tag, content in _TREC_PART.findall(body):
            label = _TREC_LABEL.match(content)
            parts[tag.lower()] = html.unescape(content[label.end() if label else 0 :]).strip()
        attribute = re.search(r"""\b(?:number|id)=["']?([^\s"']+)""", attributes or "")
        number = attribute[1] if attribute else parts.get("num") or parts.get("number")
        if not number:
            raise InputError(f"{source}: topic {count} of the file has no number.")
        words = {
            field: " ".join(parts[tag] for tag in tags if tag in parts)
            for field, tags in TREC_FIELDS.items()
        }
        chosen = (
            " ".join(words[field] for field in fields)
            if fields
            else words["title"] or words["desc"]
        )
        if not chosen.strip():
            raise InputError(f"{source}: topic {number} has no {' or '.join(fields) or 'title'}.")
        yield unpadded(number), chosen
