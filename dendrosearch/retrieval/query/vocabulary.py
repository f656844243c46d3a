"""Looking among the words as written: by wildcards, and by spelling."""

from collections import Counter

import numpy as np

from dendrosearch.base.arrays import Array, Strings
from dendrosearch.base.kernels import kernel
from dendrosearch.indexer.analysis.lexicon import STOP_WORD, Lexicon
from dendrosearch.indexer.index import RARE, Index
from dendrosearch.retrieval.query.compounds import Compounds
from dendrosearch.retrieval.query.filters import wildcards
from dendrosearch.retrieval.query.terms import UNKNOWN, Terms
from dendrosearch.retrieval.query.words import Word, read_words

MAX_CORRECTED_WORDS = 8
# How much commoner a word must be to correct another. Long words are seldom alike by chance.
FAR_COMMONER, LONG_WORD, COMMONER = 100, 7, 20


def expand(index: Index, word: str, edits: int | None) -> tuple[list[Array], Array]:
    """Find each part's words that fit a pattern or are within `edits`, and all their terms."""
    found, terms = [], []
    for segment, _, numbers in index.parts:
        lexicon = segment.lexicon
        words = (
            _fitting(lexicon, word) if edits is None else spelt_like(lexicon.words, word, edits)[0]
        )
        local = lexicon.word_terms[words]
        found.append(words if edits is None else words[local != STOP_WORD])
        terms.append(numbers[local[local != STOP_WORD]])
    distinct = np.unique(np.concatenate(terms))
    return found, distinct[index.catalog.frequencies[distinct] > 0]


def _fitting(lexicon: Lexicon, pattern: str) -> Array:
    start, *others = pattern.split("*")
    if start:
        words = np.array(lexicon.words.starting_with(start), np.int64)
    else:
        words = lexicon.words.containing(max(others, key=len))
    if others == [""]:
        return words
    return words.compress(list(map(bool, map(wildcards(pattern).match, lexicon.words.take(words)))))


def spelt_like(words: Strings, word: str, edits: int) -> tuple[Array, Array]:
    """The sorted words within some edits, and their distances. Swapping two letters is one edit."""
    letters = np.array([int.from_bytes(letter.encode()) for letter in word], np.int64)
    return _near(*words.read_only(), letters, edits)


def usual_words(index: Index, terms: Array) -> list[str]:
    """The word by which each term is most often written."""
    counts: Counter[tuple[int, str]] = Counter()
    for (segment, _, numbers), uses in zip(index.parts, index.word_counts):
        lexicon = segment.lexicon
        is_wanted = np.append(np.isin(numbers, terms), False)  # the last is a stop word's
        for word in np.flatnonzero(is_wanted[lexicon.word_terms]).tolist():
            counts[numbers[lexicon.word_terms[word]], lexicon.words[word]] += uses[word]
    words = {term: word for (term, word), _ in reversed(counts.most_common())}
    return [words[term] for term in terms.tolist()]


def may_be_misspelt(index: Index, terms: Terms) -> bool:
    frequencies = index.catalog.frequencies[terms.sequence]
    return bool(((terms.sequence == UNKNOWN) | (frequencies <= RARE)).any())


def did_you_mean(index: Index, query: str) -> str:
    """The query with any misspelt words replaced by the collection's."""
    utf8, frequencies = query.encode(errors="replace"), index.catalog.frequencies
    words = [word for word in read_words(index, query) if _is_spelt_out(utf8, word)]
    rare = [word for word in words if not word.terms or frequencies[word.terms[0]] <= _rare(word)]
    better = {word: _correct(index, word) for word in rare[:MAX_CORRECTED_WORDS]}
    if not any(better.values()):
        return query
    # A slip may still have the right stem. It does no harm, but would look odd in a correction.
    others = (word for word in words[:MAX_CORRECTED_WORDS] if word not in better)
    better |= {word: _correct(index, word) for word in others}
    for word in reversed(words):
        if right := better.get(word):
            utf8 = utf8[: word.start] + right.encode() + utf8[word.end :]
    return utf8.decode()


def _rare(word: Word) -> int:
    """The most documents that a slip may be in. A short word in several is usually a name."""
    return RARE if len(word.text) >= LONG_WORD else 2


def _is_spelt_out(query: bytes, word: Word) -> bool:
    """Whether a word of a query is an ordinary one, and no part of an operator."""
    return bool(word.stem and word.text.isalpha() and len(word.text) > 2) and not (
        query[word.end : word.end + 1] in (b":", b"*", b"~")
        or query[word.start - 1 : word.start] == b"*"
        or query[word.start : word.end] in (b"AND", b"NOT")
        or _is_filter_value(query, word.start)
    )


def _is_filter_value(query: bytes, at: int) -> bool:
    field, colon, _ = query[:at].rpartition(b" ")[2].partition(b":")
    return bool(colon) and not field.lower().endswith((b"title", b"text"))


def _correct(index: Index, word: Word) -> str | None:
    return _far_commoner(index, word.text) if word.terms else _nearest(index, word)


def _far_commoner(index: Index, word: str) -> str | None:
    words, counts = index.common_words
    near = spelt_like(words, word, 1)[0]
    if len(near) == 0:
        return None
    best, lead = near[counts[near].argmax()], COMMONER if len(word) >= LONG_WORD else FAR_COMMONER
    uses = sum(
        int(own[slice(*part.segment.lexicon.words.spans_of(Strings.of([word]))[:, 0])].sum())
        for part, own in zip(index.parts, index.word_counts)
    )
    # Another letter often makes another word: fission, mission. A lost or swapped one seldom does.
    is_other_letter = len(word) == len(words[best]) and sum(map(str.__ne__, word, words[best])) == 1
    is_rare = uses <= (2 if is_other_letter else 2 * RARE)
    return words[best] if is_rare and counts[best] > lead * max(uses, 1) else None


def _nearest(index: Index, word: Word) -> str | None:
    """The commonest of the nearest words. Looking two edits away takes five times as long."""
    if len(Compounds(index, [word]).terms.numbers):
        return None
    counts: Counter[str] = Counter()
    for edits in (1, 2) if len(word.text) > 5 else (1,):
        for part, uses in zip(index.parts, index.word_counts):
            lexicon = part.segment.lexicon
            for near in spelt_like(lexicon.words, word.text, edits)[0]:
                if uses[near] and lexicon.word_terms[near] != STOP_WORD:
                    counts[lexicon.words[near]] += uses[near]
        if counts:
            return min(counts, key=lambda text: (-counts[text], text))
    return None


@kernel
def _near(utf8: Array, offsets: Array, letters: Array, most: int) -> tuple[Array, Array]:
    """Find the words within `most` edits of some letters, and their distances.

    The words are sorted, so each reuses the rows of the table that it shares with the last. Once a
    word's start is too far from `letters`, all that start so are skipped.
    """
    width = len(letters) + 1
    table = np.empty((width + most + 1, width), np.int32)
    spelt = np.zeros(width + most + 1, np.int64)
    for j in range(width):
        table[0, j] = j
    lowest = np.zeros(len(table), np.int32)
    near, distances = np.empty(len(offsets), np.int64), np.empty(len(offsets), np.int8)
    word = valid = n = 0
    while word < len(offsets) - 1:
        at, end, row = offsets[word], offsets[word + 1], 0
        while at < end and lowest[row] <= most:
            letter, at, row = np.int64(utf8[at]), at + 1, row + 1
            while at < end and utf8[at] >> 6 == 2:
                letter, at = letter << 8 | utf8[at], at + 1
            if row > valid or spelt[row] != letter:
                spelt[row], valid = letter, row
                lowest[row] = _fill_row(table, row, spelt, letters)
        if at == end and table[row, width - 1] <= most:
            near[n], distances[n], n = word, table[row, width - 1], n + 1
        word = word + 1 if lowest[row] <= most else _past(utf8, offsets, word, at - offsets[word])
    return near[:n], distances[:n]


@kernel
def _past(utf8: Array, offsets: Array, word: int, size: int) -> int:
    """The first later word that does not share this one's first `size` bytes."""

    def shares(other: int) -> bool:
        if other >= len(offsets) - 1 or offsets[other + 1] - offsets[other] < size:
            return False
        at = size - 1
        while at >= 0 and utf8[offsets[other] + at] == utf8[offsets[word] + at]:
            at -= 1
        return at < 0

    last, step = word, 1
    while shares(last + step):
        last, step = last + step, 2 * step
    while step > 1:
        step //= 2
        last += step if shares(last + step) else 0
    return last + 1


@kernel
def _fill_row(table: Array, row: int, spelt: Array, letters: Array) -> int:
    table[row, 0] = lowest = row
    for j in range(1, table.shape[1]):
        changed = table[row - 1, j - 1] + (spelt[row] != letters[j - 1])
        cost = min(changed, table[row - 1, j] + 1, table[row, j - 1] + 1)
        if row > 1 and j > 1 and spelt[row] == letters[j - 2] and spelt[row - 1] == letters[j - 1]:
            cost = min(cost, table[row - 2, j - 2] + 1)
        table[row, j], lowest = cost, min(lowest, cost)
    return lowest
