"""The query language. Whoosh parses it, and its syntax tree becomes the few clauses below."""

import re
from collections.abc import Collection
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from dendrosearch.base.errors import InputError
from dendrosearch.indexer.fields import TEXT_FIELDS

MAX_NESTING = 30
MAX_OPERATORS = 300

_CLAUSE_START = r"(?<![^\s(])"
_NUMBER = r"\d[\d.,]*+(?:e[+-]?\d++)?+(?![^\W\d])"  # -40 and -1e5 are numbers, and -3D is not
_MINUS = rf'{_CLAUSE_START}-(?=[\w"(*])(?!{_NUMBER})'
# A lone capital with a star is a name, such as A*. So is `a*`, which would find half of all words.
_STARRED_NAME = re.compile(r"[A-Za]\*")
_WILDCARD = re.compile(r"\*[\w*]*+$")
_FUZZY = re.compile(r"(.*\w)~([12]?)")
_COMPARISON = re.compile(r"([<>])(=?)(.+)")
_QUOTES = str.maketrans("“”„«»", '"""""')  # as phones and word processors type them


@dataclass(frozen=True)
class Proximity:
    """Words in a row, each at most `slop` words after the one before."""

    text: str
    field: str | None = None
    slop: int = 1


@dataclass(frozen=True)
class PlainWord:
    """A word with no operator on it."""

    text: str


@dataclass(frozen=True)
class Expansion:
    """A wildcard or fuzzy word: all that fit `word`, or that are within `edits` of it."""

    word: str
    field: str | None
    edits: int | None


@dataclass(frozen=True)
class Filter:
    field: str
    pattern: str  # the whole value, in which * stands for anything


@dataclass(frozen=True)
class Between:
    field: str
    low: str | None
    high: str | None
    excludes_low: bool = False
    excludes_high: bool = False


@dataclass(frozen=True)
class Not:
    clause: "Clause"


@dataclass(frozen=True)
class Combination:
    """Clauses joined by AND or OR, or by "", which needs a loose word and every other clause."""

    operator: str
    clauses: tuple["Clause", ...]


Clause = Proximity | PlainWord | Expansion | Filter | Between | Not | Combination


class NotSyntax(Exception):
    """The query has operators, but they do not fit together."""


def with_plain_signs(text: str) -> str:
    return re.sub(rf"{_CLAUSE_START}[–−](?=[^\W\d])", "-", text.translate(_QUOTES))


def parse(text: str, fields: Collection[str]) -> Clause | None:
    """Parse a query into its clauses, or give None if it is plain words."""
    text = with_plain_signs(text)
    field, operator = _patterns(frozenset(fields))
    operators = operator.findall(text)
    if not operators:
        return None
    if len(operators) > MAX_OPERATORS:
        raise InputError(f"A query can have at most {MAX_OPERATORS} operators.")
    depth = 0
    for bracket in re.findall("[()]", text):
        depth = depth + 1 if bracket == "(" else max(0, depth - 1)
        if depth > MAX_NESTING:
            raise InputError(f"A query can nest brackets at most {MAX_NESTING} deep.")
    # Whoosh loses its way among negations in a row, so cancel them in pairs first.
    text = re.sub(rf"{_CLAUSE_START}(?:NOT\s+NOT\s+|NOT\s+{_MINUS}|-NOT\s+)", "", text)
    comparison = rf'{field}(?P<sign>[<>]=?)(?=[\s"])\s*(?P<bound>"[^"]*"|[^\s()]+)'
    text = re.sub(comparison, _as_range, text)
    clause = _convert(_parser(field).process(text))
    return None if is_loose(clause) else clause


def _as_range(comparison: re.Match[str]) -> str:
    """Rewrite a comparison as a range, which Whoosh does not end at a space or a quote."""
    forms = {">": "{{{} TO *]", ">=": "[{} TO *]", "<": "[* TO {}}}", "<=": "[* TO {}]"}
    return f"{comparison['text']}:{forms[comparison['sign']].format(comparison['bound'])}"


@lru_cache(maxsize=16)
def _patterns(fields: frozenset[str]) -> tuple[str, re.Pattern[str]]:
    """The patterns of a known field's name and of any operator. "Note: this" has neither."""
    names = "|".join(map(re.escape, sorted({*TEXT_FIELDS, *fields} - {""}))).replace("_", "[_.]")
    field = rf"(?:{_CLAUSE_START}|(?<={_CLAUSE_START}-))(?P<text>(?i:{names})):(?=[^\s:])"
    return field, re.compile(rf'"[^"]*"|\b(?:AND|OR|NOT)\b|{_MINUS}|\w[*~]|\*\w|{field}')


@lru_cache(maxsize=16)
def _parser(field_pattern: str) -> Any:
    from whoosh import qparser

    start, end = r"(?P<start>[^\]}]{1,200}? )?", r"(?P<end> [^\]}]{1,200})?"
    bounds = rf"(?<=:)(?P<open>[\[{{]){start} ?(?:TO|to){end} ?(?P<close>[\]}}])"
    plugins = [
        qparser.PhrasePlugin(r'"(?P<text>[^"]*)"(~(?P<slop>[1-9][0-9]{0,3}))?'),
        qparser.FieldsPlugin(field_pattern, remove_unknown=False),
        qparser.RangePlugin(re.compile(bounds)),
        qparser.GroupPlugin(),
        qparser.OperatorsPlugin(
            And=r"(?<=[\s)])AND(?=[\s(])",
            Or=r"(?<=[\s)])OR(?=[\s(])",
            Not=rf"{_CLAUSE_START}NOT(?=[\s(])|{_MINUS}",
            **dict.fromkeys(["AndNot", "AndMaybe", "Require"]),
        ),
    ]
    # A kind of group of our own keeps clauses side by side apart from an explicit AND or OR.
    side_by_side = type("SideBySide", (qparser.GroupNode,), {})
    return qparser.QueryParser(None, None, plugins, group=side_by_side)


def _convert(node: Any) -> Clause:
    from whoosh import qparser

    if isinstance(node, qparser.GroupNode):
        clauses = tuple(map(_convert, node))
        if isinstance(node, qparser.NotGroup):
            if not clauses:
                raise NotSyntax
            return Not(clauses[0])
        operators = {qparser.AndGroup: "AND", qparser.OrGroup: "OR"}
        return Combination(operators.get(type(node), ""), clauses)
    field = (getattr(node, "fieldname", None) or "").casefold().replace(".", "_") or None
    is_stored = field is not None and field not in TEXT_FIELDS
    if isinstance(node, qparser.RangeNode) and field and is_stored:
        low, high = ((end or "").strip(' "*') or None for end in (node.start, node.end))
        return Between(field, low, high, node.startexcl, node.endexcl)
    if not node.has_text:
        raise NotSyntax
    is_quoted = isinstance(node, qparser.PhrasePlugin.PhraseNode)
    if field and is_stored:
        return Filter(field, node.text) if is_quoted else _comparison_or_filter(field, node.text)
    if is_quoted:
        return Proximity(node.text, field, node.slop)
    last = node.text[max(0, node.text.rfind("*")) :]
    if _WILDCARD.match(last) and node.text.strip("*") and not _STARRED_NAME.fullmatch(node.text):
        return Expansion(node.text, field, None)
    if fuzzy := _FUZZY.fullmatch(node.text):
        return Expansion(fuzzy[1], field, int(fuzzy[2] or 1))
    return Proximity(node.text, field) if field else PlainWord(node.text)


def _comparison_or_filter(field: str, text: str) -> Clause:
    if not (comparison := _COMPARISON.fullmatch(text)):
        return Filter(field, text)
    sign, or_equal, bound = comparison.groups()
    low, high = (bound, None) if sign == ">" else (None, bound)
    return Between(field, low, high, not or_equal, not or_equal)


def is_loose(clause: Clause) -> bool:
    if isinstance(clause, Combination):
        return not clause.operator and all(map(is_loose, clause.clauses))
    return isinstance(clause, PlainWord)
