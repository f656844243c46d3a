"""Stretches of a few documents' words, gathered from their segments for grouping and naming."""

from typing import NamedTuple

import numpy as np

from dendrosearch.base.arrays import Array, Rows, offsets_of
from dendrosearch.base.hashing import mix, new_numbering, number_of
from dendrosearch.base.kernels import kernel
from dendrosearch.base.prefetching import prefetch, prefetch_item
from dendrosearch.indexer.analysis.forms import FORM
from dendrosearch.indexer.analysis.grammars import grammar_of
from dendrosearch.indexer.analysis.lexicon import STOP_WORD
from dendrosearch.indexer.analysis.tokenizer import Gap
from dendrosearch.indexer.analysis.word_roles import Role
from dendrosearch.indexer.index import Index
from dendrosearch.indexer.segment import GAP_BITS, GAP_MASK
from dendrosearch.topics.naming.usage import Usage, study
from dendrosearch.topics.naming.weights import FOR_HITS, Weights

NO_TERM = STOP_WORD
STRETCH, BOOK = 40, 5000  # words
COPIED_RUN = 8  # words; it divides 64

WORD = np.dtype(
    [*(field for field in FORM.descr if field[0]), ("gap", "u1"), ("form", "i4"),
     ("is_title", "?"), ("is_copied", "?")],
    align=True,
)  # fmt: skip


class Excerpts(NamedTuple):
    """Words from some documents, which number their documents and terms afresh."""

    words: Array  # of WORD; a stop word has NO_TERM
    offsets: Array  # of each document's words
    counts: Rows  # document by term, with a title's words counted twice
    credits: Array  # beside the counts: how much the document's uses speak for the term as a name
    examples: Array  # beside the counts: where one of those uses is
    terms: Array  # the catalog's number for each term
    numbers: Array  # the inverse, with NO_TERM for one that is not here
    shares: Array  # of the collection's documents that hold each term
    usage: Usage
    is_noun_first: bool
    declines: bool


def read_excerpts(
    index: Index,
    documents: Array,
    banned: list[Array],
    weights: Weights = FOR_HITS,
    passage_scores: Array | None = None,
) -> Excerpts:
    """Gather words from all over the documents, or from a long one's best passage.

    A `banned` sequence of terms gets that role.
    """
    by_part, bounds = list(index.by_part(documents)), np.empty((len(documents), 3), np.int64)
    for (segment, _, _), slots, rows in by_part:
        bounds[slots] = segment.bounds(rows)
    if index.passages:  # books all open alike, with a copyright notice
        sizes = bounds[:, 2:] - bounds[:, 1:2]
        bounds[:, :2] = np.where(sizes > BOOK, bounds[:, 1:2] + sizes // 20, bounds[:, :2])
    if passage_scores is not None:
        slots, tokens = index.passages.best_tokens(documents, passage_scores)
        bounds[slots] = tokens[:, [0, 0, 1]]
    offsets = offsets_of(np.minimum(bounds[:, 2] - bounds[:, 0], weights.document_words))
    words, parts = np.empty(offsets[-1], WORD), index.locate(documents)[0]
    seeds, forms = index.catalog.fingerprints[documents], index.forms
    for (segment, _, _), slots, _ in by_part:
        first_form = forms.starts[parts[slots[0]]]
        _copy_words(words, offsets, seeds, slots, bounds, segment.tokens, forms.table, first_form)
    if banned:
        _ban(words, banned)
    _mark_copies(words, offsets)
    numbers = np.full(len(index.catalog.terms), NO_TERM, np.int32)
    counts, credits, examples, terms = _count_terms(words, offsets, numbers, weights)
    shares = index.catalog.frequencies.take(terms) / len(index)
    grammar = grammar_of(index.analyzer)
    usage = study(words, len(terms), grammar.is_noun_first)
    return Excerpts(
        words,
        offsets,
        counts,
        credits,
        examples,
        terms,
        numbers,
        shares,
        usage,
        grammar.is_noun_first,
        grammar.declines,
    )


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
    seeds: Array,
    slots: Array,
    bounds: Array,
    tokens: Array,
    forms: Array,
    first_form: int,
) -> None:
    """Copy each text's opening stretch, and one from each equal share of the rest."""
    for slot in slots:
        prefetch(tokens, bounds[slot, 0], bounds[slot, 0] + 3 * STRETCH)
    for slot in slots:
        at, text_start = bounds[slot, 0], bounds[slot, 1]
        excerpt = words[offsets[slot] : offsets[slot + 1]]
        unread, role_before = bounds[slot, 2] - at - len(excerpt), Role.FILLER.value
        for first in range(0, len(excerpt), STRETCH):
            skipped = 0
            if first and unread >= STRETCH:
                share = unread // ((len(excerpt) - first - 1) // STRETCH + 2)
                skipped = np.int64(mix(seeds[slot], first) >> np.uint64(1)) % (2 * share + 1)
                skipped = min(skipped, unread)
            at, unread = at + skipped, unread - skipped
            for token in tokens[at : at + STRETCH]:
                prefetch_item(forms, first_form + (token >> GAP_BITS))
            for word in excerpt[first : first + STRETCH]:
                word.form, word.gap = first_form + (tokens[at] >> GAP_BITS), tokens[at] & GAP_MASK
                form = forms[word.form]
                word.term, word.spelling, word.letters = form.term, form.spelling, form.letters
                word.role, word.case, word.size = form.role, form.case, form.size
                word.has_article, word.ends_in_s = form.has_article, form.ends_in_s
                word.is_title, word.is_copied = at < text_start, False
                # A few letters after a number abbreviate its scale or unit, so they belong to it.
                is_short = word.size <= 3 and word.role == Role.HEAD
                if role_before == Role.NUMBER and is_short and word.gap == Gap.SPACE:
                    word.role = Role.NUMBER
                at, role_before = at + 1, word.role
            if skipped:  # no phrase may start or end at the cut
                excerpt[first].gap = Gap.SYMBOL


@kernel
def _mark_copies(words: Array, offsets: Array) -> None:
    """Mark the titles and the runs of words that an earlier document has too.

    It looks up a sample of the runs, the same in every copy, and extends each that is found.
    """
    room = len(words) // 3
    first_uses, titles = new_numbering(room), new_numbering(len(offsets))
    for document in range(len(offsets) - 1):
        start, end, digest = offsets[document], offsets[document + 1], np.uint64(0)
        text_start = start
        while text_start < end and words[text_start].is_title:
            if words[text_start].role < Role.LINK:  # which leaves out a reply's "Re"
                digest = mix(digest, words[text_start].spelling)
            text_start += 1
        if number_of(titles, digest, document) != document:
            for at in range(start, text_start):
                words[at].is_copied = True
        for at in range(text_start, end):
            # Each word is shifted out of the digest after COPIED_RUN more.
            digest = (digest << np.uint64(64 // COPIED_RUN)) ^ mix(words[at].spelling, 0)
            is_sampled = words[at].spelling % 4 == 0 and at + 1 - text_start >= COPIED_RUN
            if not (is_sampled and room) or words[at].is_copied:
                continue
            room -= 1
            shift = at - number_of(first_uses, digest, at)
            if at - shift < start:
                copied = at
                while (
                    copied > max(text_start, shift)
                    and words[copied - 1].spelling == words[copied - 1 - shift].spelling
                ):
                    copied -= 1
                while copied < end and words[copied].spelling == words[copied - shift].spelling:
                    words[copied].is_copied = True
                    copied += 1


@kernel
def _count_terms(
    words: Array, offsets: Array, numbers: Array, weights: Weights
) -> tuple[Rows, Array, Array, Array]:
    """Renumber the words' terms as they first appear, and count them in each document."""
    terms = np.empty(len(words), np.int32)
    entry_of, starts = np.empty(len(words), np.int32), np.zeros_like(offsets)
    columns, examples = np.empty(len(words), np.int32), np.empty(len(words), np.int32)
    counts, credits = np.empty(len(words), np.float32), np.empty(len(words), np.float32)
    n_found = n = 0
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
            counts[entry_of[term]] += 1 + word.is_title
            if word.role <= Role.MODIFIER and word.gap != Gap.SYMBOL:
                worth = weights.in_title if word.is_title else 1.0
                worth *= weights.copied if word.is_copied else 1
                is_unit = word.gap == Gap.SPACE and words[at - 1].role == Role.NUMBER
                credits[entry_of[term]] += worth * (weights.as_unit if is_unit else 1)
                examples[entry_of[term]] = at
        starts[document + 1] = n
    return Rows(starts, columns[:n], counts[:n]), credits[:n], examples[:n], terms[:n_found]
