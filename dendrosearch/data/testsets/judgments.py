"""Relevance judgments, in the layouts in which they are published."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import Any

from dendrosearch.base.progress import log
from dendrosearch.data.documents import find_column
from dendrosearch.data.options import MAX_GRADE
from dendrosearch.data.sources.limits import BadRecord
from dendrosearch.data.testsets.layouts import (
    DOCUMENT_NAMES,
    TOPIC_NAMES,
    Layout,
    Lines,
    read_table,
    unpadded,
)

Judgments = dict[str, dict[str, int]]  # each topic's grade for each document

GRADE_NAMES = ("label", "relevance", "score", "grade", "rel", "relevant", "judgment", "rating")
_USUAL_GRADES = 6  # a column of more values, nearly all distinct, holds ids
_FILLER = re.compile(r"Q?0+(\.0+)?")
_NUMBERS = re.compile(r"\d+([,; ]+\d+)+")


def read_judgments(source: Any) -> Judgments:
    """Read judgments. A row with no grade is relevant, and a pair's highest grade counts."""
    table = read_table(source, _LAYOUT)
    topics, documents = table.ids("topic"), table.ids("document")
    grades = table.numbers("grade") if "grade" in table.columns else [1.0] * len(topics)
    judgments: Judgments = {}
    for row, (topic, document, grade) in enumerate(zip(topics, documents, grades)):
        if not grade.is_integer() or abs(grade) > MAX_GRADE:
            raise table.error(
                row, f"a grade must be a whole number up to {MAX_GRADE:,}, not {grade:g}"
            )
        graded = judgments.setdefault(unpadded(topic), {})
        graded[document] = max(int(grade), graded.get(document, -MAX_GRADE))
    return judgments


def grades_in(judgments: Judgments) -> set[int]:
    return {grade for graded in judgments.values() for grade in graded.values()}


def is_cleverdon_scale(judgments: Judgments) -> bool:
    """Whether the grades are Cranfield's codes: from 1, the best, to 4, and -1 for irrelevant."""
    return {-1, 4} <= grades_in(judgments) <= {-1, 1, 2, 3, 4}


def reversed_scale(judgments: Judgments) -> Judgments:
    """Turn codes in which 1 is the best into grades in which the highest is."""
    weakest = max(grades_in(judgments))
    return {
        topic: {key: weakest + 1 - code if code > 0 else code for key, code in graded.items()}
        for topic, graded in judgments.items()
    }


def guess_judgments(columns: list[list[str]]) -> Sequence[str | None]:
    values = [set(column) for column in columns]
    is_filler = [all(map(_FILLER.fullmatch, own)) for own in values]
    if len(columns) == 2:
        return "topic", "document"
    if len(columns) == 3 and is_filler[1]:
        return "topic", None, "document"
    if len(columns) == 3 and columns[2][:6] == list("123456"):
        raise BadRecord("its third column counts up, as the ranks of a run do")
    if len(columns) == 3 and len(values[2]) <= len(values[1]):
        return "topic", "document", "grade"
    if len(columns) == 4 and is_filler[2] and is_filler[3]:  # SMART
        return "topic", "document", None, None
    if len(columns) == 4 and len(values[1]) <= len(values[2]) and _is_iteration(values[1]):
        return "topic", None, "document", "grade"  # TREC
    if len(columns) == 6 and is_filler[1]:
        raise BadRecord("it has the six columns of a run")
    if len(columns) == 1:
        raise BadRecord("expected a topic and a document on each line")
    raise BadRecord("it is not clear which of its columns holds the documents")


def _one_pair_a_row(rows: Lines) -> Lines:
    """Spread out a file that has one row for each topic, with all of its relevant documents."""
    body = rows[1:] if len(rows) > 1 and find_column(rows[0][1][:1], TOPIC_NAMES) else rows
    lists = [
        [key for cell in cells[1:] if cell for key in _split_numbers(cell)] for _, cells in body
    ]
    widths = Counter(map(len, lists))
    # A short row among many of one width is damage, and so is one that only lacks its grade.
    is_ragged = max(widths.values()) < 0.9 * len(body)
    ends = [own[-1] for own in lists if len(own) == max(widths) > 0]
    has_grades = all(len(end) == 1 for end in ends)
    has_ids = max(widths) > 1 and len(set(ends)) > max(_USUAL_GRADES, len(ends) / 2)
    is_list = max(widths) > 3 or has_ids or (is_ragged and not has_grades)
    is_trec = all(_FILLER.fullmatch(own[0]) for own in lists if own)
    if not is_list or is_trec or len({cells[0] for _, cells in body}) < len(body):
        return rows
    if not is_ragged and max(widths) <= 3:
        log.warning(
            "The judgments' last column was read as documents and not grades, since it has so many "
            "values. If it has grades, add a header such as 'qid docno label'."
        )
    return [(line, [cells[0], key]) for (line, cells), own in zip(body, lists) for key in own]


def _split_numbers(cell: str) -> list[str]:
    return re.findall(r"\d+", cell) if _NUMBERS.fullmatch(cell) else [cell]


def _is_iteration(values: set[str]) -> bool:
    """Whether a column could be TREC's second: mostly 0, but at times a round or a subtopic."""
    return all(re.fullmatch(r"Q?[\d.]+", value) for value in values)


_LAYOUT = Layout(
    "judgments",
    {
        "topic": TOPIC_NAMES,
        "document": DOCUMENT_NAMES,
        "grade": GRADE_NAMES,
    },
    guess_judgments,
    optional=["grade"],
    accepted="Judgments have lines of 'topic 0 document grade', 'topic document grade', "
    "'topic document 0 0', 'topic document', or a topic and all of its relevant documents; or "
    "else a header such as 'qid docno label'.",
    reshape=_one_pair_a_row,
)
