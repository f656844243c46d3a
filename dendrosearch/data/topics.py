"""Topics: the numbered queries of a test collection."""

import re
from collections.abc import Iterator
from pathlib import Path

from dendrosearch.base.errors import InputError
from dendrosearch.data import jsonl
from dendrosearch.data.documents import BadRecord, as_text, find_column
from dendrosearch.data.files import format_suffix, read_text
from dendrosearch.data.smart import is_smart, smart_documents

_ID_NAMES = ("id", "qid", "queryid", "topic", "topicid", "number")
_QUERY_NAMES = ("query", "text", "question", "title")


def read_topics(path: Path) -> dict[str, str]:
    """Each topic's words by its id, from SMART, JSON Lines or `id<TAB>words` lines."""
    topics: dict[str, str] = {}
    for topic, words in _read(path):
        if topic in topics:
            raise InputError(f"{path} has two topics with the id {topic!r}.")
        topics[topic] = " ".join(words.split())
    if not topics:
        raise InputError(f"{path} holds no topics.")
    return topics


def _read(path: Path) -> Iterator[tuple[str, str]]:
    if format_suffix(path) in jsonl.SUFFIXES:
        return _jsonl_topics(path)
    text = read_text(path)
    if is_smart(text):
        records = (record for record in smart_documents(text) if record.title or record.text)
        return ((record.id, f"{record.title} {record.text}") for record in records)
    return _tabbed_topics(path, text)


def _jsonl_topics(path: Path) -> Iterator[tuple[str, str]]:
    for number, line in jsonl.numbered_lines(path):
        try:
            record = jsonl.parse(line)
            if not isinstance(record, dict):
                raise BadRecord("it is not an object")
            topic, words = (find_column(record, names) for names in (_ID_NAMES, _QUERY_NAMES))
            if not (topic and words):
                raise BadRecord("a topic needs an 'id' and a 'query'")
        except BadRecord as error:
            raise InputError(f"{path}, line {number}: {error}.") from None
        yield as_text(record[topic]).strip(), as_text(record[words])


def _tabbed_topics(path: Path, text: str) -> Iterator[tuple[str, str]]:
    for number, line in enumerate(text.split("\n"), 1):
        if not line.strip():
            continue
        row = re.fullmatch(r" *(\S+) *\t(.*)", line)
        if not row:
            raise InputError(f"{path}, line {number}: expected a topic's id, a tab and its words.")
        topic, words = row[1].strip('"'), row[2].strip().strip('"')
        is_header = find_column([topic], _ID_NAMES)
        if not is_header:
            yield topic, words
