"""The words inside identifiers, by which `user` finds getUserName and `resnet` finds ResNet50."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from dendrosearch.base.arrays import Array, Rows, Strings, offsets_of
from dendrosearch.base.sorting import concatenated, numbered
from dendrosearch.indexer.analysis.analyzer import Analyzer

_SHORTEST_PART = 2
_FEW_PARTS, _WORDLIKE = 4, 3  # more parts, of fewer letters on average, are a digest or base64


class Identifiers(NamedTuple):
    parts: Strings  # as terms, sorted
    wholes: Rows  # for each part, the terms of its identifiers, and how often each is written so

    def holding(self, part: int) -> Array:
        return self.wholes.columns[self.wholes.offsets[part] : self.wholes.offsets[part + 1]]


_NONE = np.empty(0, np.int32)
NO_IDENTIFIERS = Identifiers(Strings.of([]), Rows(offsets_of([]), _NONE, _NONE))


def find_identifiers(
    spellings: Strings, form_terms: Array, form_counts: Array, analyzer: Analyzer
) -> Identifiers:
    """Split a segment's spellings where letters meet digits, and again where the case changes."""
    at_digits, at_capitals = _borders(spellings)
    levels = [_split(spellings, at_digits), _split(spellings, at_digits | at_capitals)]
    distinct, numbers = numbered(concatenated([pieces for pieces, _ in levels]))
    forms = np.concatenate([forms for _, forms in levels])
    pairs = np.unique(numbers * np.int64(len(spellings)) + forms)
    numbers, forms = np.divmod(pairs, len(spellings))
    terms = analyzer.terms_of(analyzer.normalize(distinct.words()))
    is_kept = np.array(list(map(bool, terms)), np.bool_)[numbers] & (form_terms[forms] >= 0)
    parts, term_numbers = numbered(Strings.of_words(terms))
    forms = forms[is_kept]
    return _table(parts, term_numbers[numbers[is_kept]], form_terms[forms], form_counts[forms])


def merge_identifiers(
    tables: Sequence[tuple[Identifiers, Array]], frequencies: Array
) -> Identifiers:
    """Merge the segments' tables. Each comes with the catalog's numbers for its terms.

    A term that is mostly an ordinary word is left out, or one "ReSearch" would make `search` find
    all research.
    """
    parts, numbers = numbered(concatenated([table.parts for table, _ in tables]))
    sizes = np.concatenate([np.diff(table.wholes.offsets) for table, _ in tables])
    wholes = np.concatenate([terms[table.wholes.columns] for table, terms in tables])
    uses = np.concatenate([table.wholes.values for table, _ in tables])
    offsets, wholes, uses = _table(parts, numbers.repeat(sizes), wholes, uses).wholes
    is_kept = (frequencies[wholes] > 0) & (2 * uses >= frequencies[wholes])
    return Identifiers(parts, Rows(offsets_of(is_kept)[offsets], wholes[is_kept], uses[is_kept]))


def _table(parts: Strings, numbers: Array, wholes: Array, uses: Array) -> Identifiers:
    pairs, slots = np.unique(numbers.astype(np.int64) << 32 | wholes, return_inverse=True)
    offsets = np.searchsorted(pairs >> 32, np.arange(len(parts) + 1))
    totals = np.bincount(slots, uses, len(pairs)).astype(np.int32)
    return Identifiers(parts, Rows(offsets, pairs.astype(np.int32), totals))


def _borders(spellings: Strings) -> tuple[Array, Array]:
    """Mark the bytes that start a part: first as in "utf|8", then "get|User" or "HTTP|Server"."""
    utf8, goes_on = spellings.utf8, np.ones(len(spellings.utf8) + 1, np.bool_)
    goes_on[spellings.offsets] = False

    def after(mask: Array) -> Array:
        return np.where(goes_on[:-1], np.append(False, mask)[:-1], False)

    def before(mask: Array) -> Array:
        return np.where(goes_on[1:], np.append(mask, False)[1:], False)

    upper, lower, digit = ((utf8 >= ord(a)) & (utf8 <= ord(z)) for a, z in ("AZ", "az", "09"))
    at_digits = digit & after(upper | lower) | (upper | lower) & after(digit)
    is_word = lower & ((utf8 != ord("s")) | before(lower))  # "LLMs" is a plural
    after_acronym = after(upper & after(upper)) & before(is_word)
    upper |= (utf8 == 0xC3) & before(utf8 < 0x9F)  # the first byte of À to Þ
    soft_hyphens = (utf8 == 0xC2) & before(utf8 == 0xAD)  # where a line may have broken a compound
    return at_digits | soft_hyphens, upper & (after(lower) | after_acronym)


def _split(spellings: Strings, is_border: Array) -> tuple[Strings, Array]:
    """Split the spellings that have several parts. Also return the form that each part is of."""
    is_start = np.append(is_border, True)
    is_start[spellings.offsets] = True
    starts, sizes = np.flatnonzero(is_start), np.diff(spellings.offsets)
    counts, lengths = np.diff(np.searchsorted(starts, spellings.offsets)), np.diff(starts)
    is_identifier = (counts > 1) & ((counts <= _FEW_PARTS) | (sizes >= _WORDLIKE * counts))
    is_kept = is_identifier.repeat(counts) & (lengths >= _SHORTEST_PART)
    forms = np.arange(len(spellings)).repeat(counts)
    return Strings(spellings.utf8, starts).where(is_kept), forms[is_kept]
