"""Notes on a query that does not mean what it seems to, with the form that does."""

import re
from collections.abc import Iterator
from difflib import get_close_matches
from itertools import islice
from typing import NamedTuple

from dendrosearch.base.errors import InputError
from dendrosearch.indexer.field_types import FieldType
from dendrosearch.indexer.fields import (
    ADDED,
    ID,
    PATH,
    SOURCE,
    TEXT_FIELDS,
    field_name,
    field_value,
)
from dendrosearch.indexer.index import Index
from dendrosearch.retrieval.query.filters import passing
from dendrosearch.retrieval.query.interpreting import Query
from dendrosearch.retrieval.query.syntax import Between, Filter, with_plain_signs

_MOST_FILTERS, _MOST_FIELDS = 10, 30  # that are looked into

# Each is how other engines are asked, the same here if there is a way, and what became of it.
_HABITS = [
    (r'(?<!\S)\+([^\W\d][\w-]*)', r'"\1"', "A + is no operator; a word in quotes is required."),
    (r"(?<=\s)&&(?=\s)", "AND", "&& is no operator, and AND is."),
    (r"(?<=\s)\|\|(?=\s)", "OR", "|| is no operator, and OR is."),
    (r"(?<!\S)!(?=[^\W\d])", "-", "A ! is no operator; a - excludes a word."),
    (r"(?<!\S)['‘](\w+(?: \w+)+)['’](?!\S)", r'"\1"', "Only double quotes make a phrase."),
    (r"(?<!\S)(\w+)\?(\w+)(?!\S)", r"\1*\2", "A ? is no wildcard, and * is."),
    (r"(?<=[^\W\d]{3})\^\d[\d.]*(?!\S)", "", "A ^ gives a word no more weight; repeating it does."),
    (r"(?<=[^\W\d])~(?:[3-9]|0?\.\d+)(?!\S)", "~2", "A fuzzy word can be at most two edits away."),
    (r"(?<!\S)(\w+) (?:NEAR/?|ADJ|W/)([1-9]\d?) (\w+)", r'"\1 \3"~\2', "Nearness is a phrase's ~."),
    (r"^\s*(?:AND|OR)\s+|\s(?:AND|OR|NOT)\s*$", "", "An operator needs a word on each side."),
    (r'(?<!\S)"(\w[^"]*)$', r'"\1"', "A quote is not closed, so it makes no phrase."),
    (r"(?<=:)\[([\d.-]+), ?([\d.-]+)\]", r"[\1 TO \2]", "A range has TO between its bounds."),
    (r'(?<=")~0(?!\d)', "", "A phrase's ~ counts from 1, which is the usual."),
    (r"(?<!\S)[A-Za]\*(?!\S)", None, "A letter with a star was searched as that letter alone."),
    (r"(?<=\w\s)-\d+(?!\S)", None, "A - before a number is its sign; NOT excludes a number."),
]  # fmt: skip
_ANY_SIGN = re.compile(r"[^\w\s,.-]|\s-|[A-Z]{2}")  # which spares most queries the rest
_SMALL_OPERATOR = r"(?<=[\s)])(?:and|or|not)(?=[\s(])"
_QUOTED = r'"[^"]*"'
_QUOTED_NAME = re.compile(r'"([^"]{1,80})":')
_NAME = r"(?<![^\s(-])(?P<name>[^\W\d]\w{0,39})"
_NAMED_VALUE = re.compile(
    rf"{_QUOTED}|{_NAME}(?P<sign>:\s+|\s?(?:[<>]=?|=)\s?|:)"
    rf"(?P<value>{_QUOTED}|[^\s/:()\"][^\s()]*)(?P<rest>(?:\s+[\w.,-]+(?![^\s)])){{0,3}})"
)


class QueryNotes(NamedTuple):
    notes: list[str]
    query: str  # in the form that works


def query_notes(index: Index, query: Query) -> QueryNotes:
    text, has_operators = query.text, query.matches is not None
    if query.is_title or not (has_operators or _ANY_SIGN.search(text)):
        return QueryNotes([], text)
    notes, better = [], with_plain_signs(text)
    for pattern, replacement, note in _HABITS:
        if found := _outside_quotes(pattern, better):
            notes.append(note)
            for each in reversed(found) if replacement is not None else ():
                better = _replaced(better, each.span(), each.expand(replacement or ""))
    quoted = (each for each in re.finditer(_QUOTED, better) if "*" in each[0])
    if any(not better.endswith(":", 0, each.start()) for each in quoted):
        notes.append("A * inside quotes is no wildcard, and is not searched.")
    for each in reversed(list(_QUOTED_NAME.finditer(better))):
        if (name := field_name(each[1])) in index.fields:
            notes.append(f"In a query, the field {each[1]} is written {name}, with no quotes.")
            better = _replaced(better, each.span(), f"{name}:")
    if has_operators:
        for each in (found := _outside_quotes(_SMALL_OPERATOR, better)):
            better = _replaced(better, each.span(), each[0].upper())
        notes += ["AND, OR and NOT are operators only in capitals."] * bool(found)
    for start in reversed([each.start() for each in islice(_named_values(better), _MOST_FILTERS)]):
        if (named := _NAMED_VALUE.match(better, start)) and (fix := _correct_filter(index, named)):
            notes.append(fix[0])
            better = _replaced(better, named.span(), fix[1])
    return QueryNotes(notes, text if better == with_plain_signs(text) else better)


def _outside_quotes(pattern: str, text: str) -> list[re.Match[str]]:
    found = re.finditer(f"{_QUOTED}|{pattern}", text)
    return [each for each in found if not re.fullmatch(_QUOTED, each[0])]


def _replaced(text: str, span: tuple[int, int], new: str) -> str:
    return text[: span[0]] + new + text[span[1] :]


def _named_values(text: str) -> Iterator[re.Match[str]]:
    return (each for each in _NAMED_VALUE.finditer(text) if each["name"])


def _correct_filter(index: Index, named: re.Match[str]) -> tuple[str, str] | None:
    """Explain why a field's name and value are no working filter, and give what to put instead."""
    name, sign, value, rest = named["name"].casefold(), *named.group("sign", "value", "rest")
    known = [*TEXT_FIELDS, ID, *index.fields]
    if name not in known:
        return _for_unknown(index, named, known) if sign == ":" else None
    if sign != ":":
        form = f"{name}:{re.sub('[^<>=]', '', sign).lstrip('=')}{value}"
        return f"A filter is written {form}, with a colon and no space.", form + rest
    if name in TEXT_FIELDS or value[0] in "<>[{" or _finds(index, name, value):
        return None
    note = f"No document has {name}:{value:.60}; a filter must match a whole value."
    return note, next(_forms(index, name, value, rest), named[0])


def _for_unknown(index: Index, named: re.Match[str], known: list[str]) -> tuple[str, str]:
    name, value, rest = named.group("name", "value", "rest")
    own = [field for field in index.fields if field not in (SOURCE, ADDED, PATH)][:_MOST_FIELDS]
    nearest = get_close_matches(name.casefold(), known, 1, cutoff=0.8)
    nearest += [field for field in own if name.casefold() in field.split("_")]
    other = next(iter(nearest), None) or next((f for f in own if _finds(index, f, value)), None)
    listed = ", ".join([*TEXT_FIELDS, ID, *own])
    note = f"There is no field {name}, so it was searched as a word; the fields are {listed}."
    if other is None:
        return note, value + rest if value[0] not in "<>[{" else named[0]
    if other in TEXT_FIELDS or value[0] in "<>[{" or _finds(index, other, value):
        return note, f"{other}:{value}{rest}"
    return note, next(_forms(index, other, value, rest), f"{other}:{value}{rest}")


def _forms(index: Index, name: str, value: str, rest: str) -> Iterator[str]:
    """Yield what a filter that finds nothing may have meant, if that finds something."""
    field, bare, following = index.fields[name], value.strip('"'), rest.split()
    for count in range(len(following), 0, -1):
        if _finds(index, name, longer := " ".join([bare, *following[:count]])):
            yield " ".join([f'{name}:"{longer}"', *following[count:]])
    bounds = re.fullmatch(r"(.+?)(?:\.\.+|–|(?<=\d{4})-(?=\d{4})|(?<!-)-(?=\d+$))(.+)", bare[:80])
    if bounds and _finds_any(index, Between(name, bounds[1], bounds[2])):
        yield f"{name}:[{bounds[1]} TO {bounds[2]}]{rest}"
    members = re.split("[,|;]", bare)[:_MOST_FILTERS]
    if len(members) > 1 and " " not in bare and all(_finds(index, name, m) for m in members):
        yield f"{name}:({' OR '.join(members)}){rest}"
    near = field.holders.values if field.type == FieldType.CATEGORY else []
    for other in [f"*{bare}*", *get_close_matches(field_value(bare)[:80], near, 1, 0.75)]:
        if _finds(index, name, other):
            yield name + (f':"{other}"' if " " in other else f":{other}") + rest


def _finds(index: Index, name: str, value: str) -> bool:
    return _finds_any(index, Filter(name, value.strip('"')))


def _finds_any(index: Index, clause: Filter | Between) -> bool:
    try:
        return bool(passing(index, clause).mask.any())
    except InputError:
        return False
