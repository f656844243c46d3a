"""BibTeX files, with their LaTeX turned into plain words."""

import re
from collections.abc import Iterator
from functools import cache
from typing import Any

from dendrosearch.data.formats.json_records import Record
from dendrosearch.data.formats.libraries import library, parsing
from dendrosearch.data.sources.limits import BadRecord

_START = re.compile(r"\s*[@%]|\w+\nEXPORT")
_ENTRY = re.compile(r"(?m)^\s*@[A-Za-z]+\s*[{(][^\s,=]*,\s*[\w-]+\s*=")
_DISABLED_ENTRY = re.compile(r"%[ \t%]*@\w+[ \t]*[{(].*")
# Within a value, % is a percent sign. A comment comes before a field or the entry's end.
_COMMENT = re.compile(r"%.*+(?:\n[ \t]*%.*+)*+(?=\s*(?:[\w-]+\s*=|[})]))")
_AND, _JOIN = re.compile(r"(\s+and\s+)"), re.compile("(#)")
_LINK_TARGET = re.compile(r"\\href\s*\{[^{}]*\}")
_SIGNS = {"textless": "<", "textgreater": ">", "textbar": "|", "textquotesingle": "'"}


def is_bibtex(head: str) -> bool:
    return bool(_START.match(head) and _ENTRY.search(head, 0, 20_000))


def bibtex_records(name: str, label: str, text: str) -> Iterator[Record]:
    """Give a record for each entry. Keys recur between files, so an id has the file's `name`."""
    bibtexparser = library("bibtexparser", label)
    text = _COMMENT.sub(_without_comment, _DISABLED_ENTRY.sub("", text))
    with parsing("BibTeX file"):
        blocks = bibtexparser.parse_string(text, parse_stack=[]).blocks
    strings: dict[str, str] = {}
    for block in blocks:
        entry = block
        while hasattr(entry, "ignore_error_block"):  # it repeats a key or a field
            entry = entry.ignore_error_block
        if entry is None:
            yield "line", block.start_line + 1, BadRecord("its braces or quotes are not closed")
        elif isinstance(entry, bibtexparser.model.String):
            strings[entry.key.lower()] = _value(entry.value, strings)
        elif isinstance(entry, bibtexparser.model.Entry):
            own = {"id": f"{name}:{entry.key}", "key": entry.key, "type": entry.entry_type}
            yield "line", block.start_line + 1, _fields(entry, strings) | own


def _without_comment(found: re.Match[str]) -> str:
    comment, before = found[0], found.string[max(0, found.start() - 80) : found.start()]
    ends_value = comment.count("{") != comment.count("}") or comment.count('"') % 2
    is_comment = not ends_value and before.rstrip(" \t").endswith((",", "}", '"', "\n"))
    return "\n" * comment.count("\n") if is_comment else comment


def _fields(entry: Any, strings: dict[str, str]) -> dict[str, Any]:
    fields: dict[str, Any] = {"title": "", "abstract": ""}
    for field in entry.fields:
        name, value = field.key.lower(), _value(field.value, strings)
        if name == "author":
            fields["authors"] = list(filter(None, map(_without_latex, _split(value, _AND))))
        elif name in ("url", "doi", "file"):
            fields[name] = value.strip("{}").replace("\\_", "_")
        else:
            fields[name] = _without_latex(value)
    return fields


def _value(written: str, strings: dict[str, str]) -> str:
    """Join the parts of a value, each of which is in braces or quotes, or names a @string."""
    parts = map(str.strip, _split(written, _JOIN) if "#" in written else [written])
    return "".join(own[1:-1] if own[:1] in '{"' else strings.get(own.lower(), own) for own in parts)


def _split(text: str, separator: re.Pattern[str]) -> Iterator[str]:
    """Split text at each separator that is outside braces and quotes."""
    held, pieces = "", separator.split(text)
    for piece, joint in zip(pieces[::2], pieces[1::2]):
        own = (held + piece).strip()
        is_open = own.count("{") > own.count("}") or (own[:1] == '"' and own[1:][-1:] != '"')
        if not is_open:
            yield held + piece
        held = held + piece + joint if is_open else ""
    yield held + pieces[-1]


def _without_latex(text: str) -> str:
    if "\\" in text:
        text = _LINK_TARGET.sub("", text)
        try:
            text = _latex().latex_to_text(re.sub(r"(?<!\\)[%&]", r"\\\g<0>", text))
        except Exception:  # it fails in many ways
            text = re.sub(r"\\(?:[A-Za-z]+|[\"'`^~])?", "", text)
    return " ".join(text.replace("{", "").replace("}", "").replace("~", " ").split())


@cache
def _latex() -> Any:
    from pylatexenc.latex2text import LatexNodes2Text, MacroTextSpec, get_default_latex_context_db

    def unknown(node: Any, l2tobj: Any) -> str:  # pylatexenc passes these by name
        """Keep a macro's arguments, or its name if that is a logo such as LaTeX."""
        arguments = filter(None, node.nodeargd.argnlist if node.nodeargd else ())
        is_logo = node.macroname.endswith("TeX")
        return str(node.macroname if is_logo else l2tobj.nodelist_to_text(list(arguments)))

    macros = get_default_latex_context_db()
    signs = [MacroTextSpec(name, sign) for name, sign in _SIGNS.items()]
    macros.add_context_category("signs", signs, prepend=True)
    macros.set_unknown_macro_spec(MacroTextSpec("", unknown))
    return LatexNodes2Text(macros)
