"""Looking among the words as written: by prefix, and by spelling."""

from collections import Counter

import numpy as np

from dendrosearch.base.arrays import Array, Strings
from dendrosearch.base.kernels import kernel
from dendrosearch.indexer.analyzer import fold
from dendrosearch.indexer.index import Index
from dendrosearch.indexer.lexicon import STOP_WORD, Lexicon
from dendrosearch.indexer.tokenizer import tokenize

MAX_CORRECTED_WORDS = 8
RARE = 2  # a word in this few documents may be their typo too
FAR_COMMONER = 100


def expand(index: Index, word: str, edits: int | None) -> tuple[list[Array], Array]:
    """Each part's words that start with `word`, or are within `edits` of it; and their terms."""
    found, terms = [], []
    for segment, _, numbers in index.parts:
        lexicon = segment.lexicon
        if edits is None:
            words = np.array(lexicon.words.starting_with(word), np.int64)
        else:
            words = spelt_like(lexicon, word, edits)[0]
        found.append(words[lexicon.word_terms[words] != STOP_WORD])
        terms.append(numbers[lexicon.word_terms[found[-1]]])
    distinct = np.unique(np.concatenate(terms))
    return found, distinct[index.catalog.frequencies[distinct] > 0]


def spelt_like(lexicon: Lexicon, word: str, edits: int) -> tuple[Array, Array]:
    """The words within some edits, and their distances. Swapping two letters is one edit."""
    letters = np.array([int.from_bytes(letter.encode()) for letter in word], np.int64)
    return _near(lexicon.words.utf8, lexicon.words.offsets, letters, edits)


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


def did_you_mean(index: Index, query: str) -> str | None:
    """The query with its misspelt words replaced by the collection's, if there are any."""
    text = Strings.of([query])
    (starts, ends, _, _), forms, spellings = tokenize(text)
    words = fold(spellings)
    terms = index.analyzer.terms_of(words)
    numbers = index.find_terms(terms)
    frequencies = np.where(numbers < 0, 0, index.catalog.frequencies[numbers])
    suspects = [
        form
        for form in np.flatnonzero(frequencies <= RARE).tolist()
        if terms[form] and words[form].isalpha() and len(words[form]) > 2
    ]
    better = {
        form: _correct(index, words[form], frequencies[form])
        for form in suspects[:MAX_CORRECTED_WORDS]
    }

    corrected = original = text.utf8.tobytes()
    for start, end, form in reversed(list(zip(starts.tolist(), ends.tolist(), forms.tolist()))):
        is_syntax = original[end : end + 1] in (b":", b"*", b"~")
        if (word := better.get(form)) and not is_syntax and not _is_filter_value(original, start):
            corrected = corrected[:start] + word.encode() + corrected[end:]
    return None if corrected == original else corrected.decode()


def _is_filter_value(query: bytes, at: int) -> bool:
    field, colon, _ = query[:at].rpartition(b" ")[2].partition(b":")
    return bool(colon) and not field.lower().endswith((b"title", b"text"))


def _correct(index: Index, word: str, frequency: int) -> str | None:
    """The commonest of the nearest words. Looking two edits away takes five times as long."""
    nearest = _commonest(index, word, frequency, 1)
    return nearest if nearest or frequency or len(word) < 6 else _commonest(index, word, 0, 2)


def _commonest(index: Index, word: str, frequency: int, edits: int) -> str | None:
    counts: Counter[tuple[int, str]] = Counter()
    for (segment, _, numbers), uses in zip(index.parts, index.word_counts):
        lexicon = segment.lexicon
        for near, distance in zip(*spelt_like(lexicon, word, edits)):
            term = lexicon.word_terms[near]
            if (
                term != STOP_WORD
                and uses[near]
                and index.catalog.frequencies[numbers[term]] > FAR_COMMONER * frequency
            ):
                counts[distance, lexicon.words[near]] += uses[near]
    return min(counts, key=lambda key: (key[0], -counts[key], key[1]))[1] if counts else None


@kernel
def _near(utf8: Array, offsets: Array, letters: Array, most: int) -> tuple[Array, Array]:
    """The words are sorted, so each reuses the rows of the table that it shares with the last.

    Once a word's start is too far from `letters`, all that start so are skipped.
    """
    width = len(letters) + 1
    table = np.empty((width + most + 1, width), np.int32)
    spelt = np.zeros(width + most + 1, np.int64)
    table[0] = np.arange(width)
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
