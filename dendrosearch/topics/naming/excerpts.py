"""The opening words of a few documents, gathered from their segments for grouping and labelling."""

from typing import NamedTuple

import numpy as np

from dendrosearch.base.arrays import Array, Rows, offsets_of
from dendrosearch.base.hashing import mix, new_numbering, number_of
from dendrosearch.base.kernels import kernel
from dendrosearch.indexer.analysis.tokenizer import Gap
from dendrosearch.indexer.analysis.word_roles import Role
from dendrosearch.indexer.index import Index
from dendrosearch.indexer.segment import GAP_BITS, GAP_MASK

MAX_WORDS = 80  # of each document, so that the cost of an answer does not grow with their length
NO_TERM = -1
COPIED_RUN = 8  # words; it divides 64

# What one use of a word is worth towards a label, as factors.
IN_TITLE = 2.0
COPIED = 0.1  # an earlier document has the same run of words: a quotation, signature or template
AS_UNIT = 0.2  # after a number

_NOUN_CUES = (Role.ARTICLE.value, Role.PREPOSITION.value, Role.LINK.value, Role.MODIFIER.value)

WORD = np.dtype(
    [("term", "i4"), ("form", "i4"), ("spelling", "u4"), ("part", "u2"), ("role", "u1"),
     ("gap", "u1"), ("is_title", "?"), ("is_copied", "?")],
    align=True,
)  # fmt: skip


class Excerpts(NamedTuple):
    """The opening words of some documents, which number their documents and terms afresh."""

    words: Array  # of WORD; a stop word has NO_TERM
    offsets: Array  # of each document's words
    counts: Rows  # document by term, with a title's words counted twice
    credits: Array  # beside the counts: how much the document's uses speak for the term as a label
    examples: Array  # beside the counts: where one of those uses is
    terms: Array  # the catalog's number for each term
    nouniness: Array  # of each term: its uses where nouns stand, less those where verbs do
    shares: Array  # of the collection's documents that hold each term


def read_excerpts(index: Index, documents: Array, banned: list[Array]) -> Excerpts:
    """Gather the documents' opening words. A `banned` sequence of terms gets the role BANNED."""
    by_part, lengths = list(index.by_part(documents)), np.zeros(len(documents), np.int64)
    for (segment, _, _), slots, rows in by_part:
        lengths[slots] = segment.token_offsets[2 * rows + 2] - segment.token_offsets[2 * rows]
    offsets = offsets_of(np.minimum(lengths, MAX_WORDS))
    words, parts = np.empty(offsets[-1], WORD), index.locate(documents)[0]
    for (segment, _, numbers), slots, rows in by_part:
        lexicon, tokens = segment.lexicon, (segment.tokens, segment.token_offsets)
        forms = lexicon.form_terms, lexicon.form_roles, lexicon.form_hashes
        part, form_offsets = parts[slots[0]], lexicon.spellings.offsets
        _copy_words(words, offsets, slots, rows, part, *tokens, *forms, form_offsets, numbers)
    if banned:
        _ban(words, banned)
    _mark_copies(words, offsets)
    n_terms = len(index.catalog.terms)
    counts, credits, examples, terms, nouniness = _count_terms(words, offsets, n_terms)
    shares = index.catalog.frequencies[terms] / len(index)
    return Excerpts(words, offsets, counts, credits, examples, terms, nouniness, shares)


def _ban(words: Array, banned: list[Array]) -> None:
    positions = np.flatnonzero(words["term"] != NO_TERM)
    terms = words["term"][positions]
    for sequence in banned:
        starts = np.flatnonzero(terms[: max(0, len(terms) - len(sequence) + 1)] == sequence[0])
        for i, term in enumerate(sequence):
            starts = starts[terms[starts + i] == term]
        words["role"][positions[starts[:, None] + np.arange(len(sequence))]] = Role.BANNED


@kernel
def _copy_words(
    words: Array,
    offsets: Array,
    slots: Array,
    rows: Array,
    part: int,
    tokens: Array,
    token_offsets: Array,
    form_terms: Array,
    form_roles: Array,
    form_hashes: Array,
    form_offsets: Array,
    numbers: Array,
) -> None:
    for slot, row in zip(slots, rows):
        title_start, text_start = token_offsets[2 * row], token_offsets[2 * row + 1]
        role_before = np.uint8(Role.FILLER.value)
        for i in range(offsets[slot + 1] - offsets[slot]):
            word, token = words[offsets[slot] + i], tokens[title_start + i]
            form = token >> GAP_BITS
            word.term = numbers[form_terms[form]] if form_terms[form] >= 0 else NO_TERM
            word.form, word.spelling, word.role = form, form_hashes[form], form_roles[form]
            word.gap, word.part = token & GAP_MASK, part
            word.is_title, word.is_copied = title_start + i < text_start, False
            # A few letters after a number abbreviate its scale or unit, so they belong to it.
            is_short = form_offsets[form + 1] - form_offsets[form] <= 3 and word.role == Role.HEAD
            if is_short and i and word.gap == Gap.SPACE and role_before == Role.NUMBER:
                word.role = Role.NUMBER
            role_before = word.role


@kernel
def _mark_copies(words: Array, offsets: Array) -> None:
    """Mark the runs of words that an earlier document has too.

    It looks up a sample of the runs, the same in every copy, and extends each that is found.
    """
    room = len(words) // 2
    first_uses = new_numbering(room)
    for document in range(len(offsets) - 1):
        start, end, digest = offsets[document], offsets[document + 1], np.uint64(0)
        for at in range(start, end):
            # Each word is shifted out of the digest after COPIED_RUN more.
            digest = (digest << np.uint64(64 // COPIED_RUN)) ^ mix(words[at].spelling, 0)
            is_sampled = words[at].spelling % 4 == 0 and at + 1 - start >= COPIED_RUN
            if not (is_sampled and room) or words[at].is_copied:
                continue
            room -= 1
            shift = at - number_of(first_uses, digest, at)
            if at - shift < start:
                copied = at
                while (
                    copied > max(start, shift)
                    and words[copied - 1].spelling == words[copied - 1 - shift].spelling
                ):
                    copied -= 1
                while copied < end and words[copied].spelling == words[copied - shift].spelling:
                    words[copied].is_copied = not words[copied].is_title
                    copied += 1


@kernel
def _count_terms(
    words: Array, offsets: Array, n_terms: int
) -> tuple[Rows, Array, Array, Array, Array]:
    """Renumber the words' terms as they first appear, and count them in each document."""
    numbers, terms = np.full(n_terms, NO_TERM, np.int32), np.empty(len(words), np.int32)
    entry_of, starts = np.empty(len(words), np.int32), np.zeros_like(offsets)
    columns, examples = np.empty(len(words), np.int32), np.empty(len(words), np.int32)
    counts, credits = np.empty(len(words), np.float32), np.empty(len(words), np.float32)
    nouniness, n_found, n = np.zeros(len(words), np.int32), 0, 0
    for document in range(len(offsets) - 1):
        for at in range(offsets[document], offsets[document + 1]):
            word = words[at]
            if word.term == NO_TERM:
                continue
            if numbers[word.term] == NO_TERM:
                numbers[word.term], terms[n_found], entry_of[n_found] = n_found, word.term, -1
                n_found += 1
            term = word.term = numbers[word.term]
            if entry_of[term] < starts[document]:
                entry_of[term], columns[n], counts[n], credits[n] = n, term, 0, 0
                n += 1
            worth = IN_TITLE if word.is_title else 1.0
            counts[entry_of[term]] += worth
            if word.role <= Role.MODIFIER and word.gap != Gap.SYMBOL:
                before = words[at - 1].role if word.gap == Gap.SPACE else Role.FILLER.value
                nouniness[term] += (before in _NOUN_CUES) - (before == Role.VERB_CUE)
                worth *= COPIED if word.is_copied else 1
                worth *= AS_UNIT if before == Role.NUMBER else 1
                credits[entry_of[term]] += worth
                examples[entry_of[term]] = at
        starts[document + 1] = n
    by_document = Rows(starts, columns[:n], counts[:n])
    return by_document, credits[:n], examples[:n], terms[:n_found], nouniness
