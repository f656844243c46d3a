"""Finding sentences with NLTK's Punkt, which needs no trained data for that."""

import re
from functools import cache
from typing import Any

from dendrosearch.base.importing import import_alone

# Punkt knows initials and numbers by their shape, and would otherwise learn these from a corpus.
_ABBREVIATIONS = (
    "e.g i.e cf vs al fig figs eq eqs sec ch no vol pp ed approx dr mr mrs ms prof st inc ltd "
    "z.b d.h bzw ca nr vgl abb"
)
_REACH = 250  # characters on each side of where a cut is wanted
_LESSER_BREAKS = [r"[。！？؟।]\s*", r"\n\s*", r"[;:,，、]\s*", r"\s+"]


def sentence_starts(text: str) -> list[int]:
    return [start for start, _ in _punkt().span_tokenize(text)]


def break_near(text: str, position: int) -> int:
    """Find the start of a sentence near a position, or failing that of a line or a word."""
    first = max(0, position - _REACH)
    near = text[first : position + _REACH]
    starts = sentence_starts(near)[1:]
    for pattern in _LESSER_BREAKS:
        starts = starts or [found.end() for found in re.finditer(pattern, near)]
    return min((first + own for own in starts), key=lambda at: abs(at - position), default=position)


@cache
def _punkt() -> Any:
    punkt = import_alone("nltk.tokenize.punkt")
    known = punkt.PunktParameters()
    known.abbrev_types = set(_ABBREVIATIONS.split())
    return punkt.PunktSentenceTokenizer(known)
