"""The exports of survey tools, whose columns are named by questions."""

import re
from collections.abc import Iterable, Mapping, Sequence

_STAMP = re.compile(r"(?i)timestamp|respondent( id)?|response ?id")
_QUESTION = re.compile(r"[?？]|^Q\d+(?![\d ])")
_PERSON = re.compile(r"(?i)name\W*$|^respondent$")
# Two words, or a few characters of a script without spaces. A time such as "10:00 AM GMT" is none.
_PHRASE = re.compile(r"(?!\d+[-/.:]\d).*?(?:[^\W\d]{2}\S*\s+[^\W\d]|[\u2e80-\ud7ff]{4})")


def is_stamped(names: Iterable[object]) -> bool:
    """Whether a row has a name that survey tools give to a column of their own."""
    return any(_STAMP.fullmatch(str(name)) for name in names)


def is_question(name: object) -> bool:
    return bool(_QUESTION.search(str(name)))


def is_survey(names: Sequence[object]) -> bool:
    return is_stamped(names) or any(map(is_question, names))


def is_answered(column: Sequence[str]) -> bool:
    """Whether a column starts with a question, and hardly any of the cells below it are one."""
    first, *below = column
    is_asked = "?" in first and first.endswith(("?", ")"))  # perhaps "(optional)"
    return is_asked and 4 * sum("?" in cell for cell in below) < len(below)


def answer_columns(columns: Mapping[str, list[str]]) -> list[str]:
    """Choose the columns that people answered in their own words, given some cells of each.

    Answers from a list recur, and free ones seldom do. A question that nobody has answered yet may
    be open too. If all answers are short, the question with the most varied ones is taken.
    """
    columns = {name: cells for name, cells in columns.items() if not _PERSON.search(str(name))}
    phrases = {name: list(filter(_PHRASE.match, cells)) for name, cells in columns.items()}
    free = [name for name, own in phrases.items() if 2 * len(set(own)) > len(own)]
    questions = list(filter(is_question, columns))
    variety = {name: sum(len(own) for own in set(columns[name]) if own[:1].isalpha())
               for name in questions}  # fmt: skip
    if not free and any(variety.values()):
        free = [max(variety, key=variety.__getitem__)]
    unanswered = [name for name in questions if free and not any(columns[name])]
    return [name for name in columns if name in free or name in unanswered]


def further_headings(rows: Sequence[Sequence[str]]) -> int:
    """Count the rows under a header that Qualtrics or SurveyMonkey fills with more headings."""
    for count, row in enumerate(rows[:2], 1):
        if any(cell.startswith('{"ImportId"') for cell in row):
            return count
    return int(any("Open-Ended Response" in row for row in rows[:1]))
