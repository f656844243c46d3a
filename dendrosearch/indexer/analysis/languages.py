"""The languages that have a Snowball stemmer, their stop words, and telling which a text is in."""

from collections.abc import Mapping

import Stemmer

from dendrosearch.base.errors import check_choice
from dendrosearch.indexer.analysis.analyzer import Analyzer
from dendrosearch.indexer.analysis.word_roles import STOP_WORDS

CODES = {
    "arabic": "ar", "armenian": "hy", "basque": "eu", "catalan": "ca", "czech": "cs",
    "danish": "da", "dutch": "nl", "english": "en", "esperanto": "eo", "estonian": "et",
    "finnish": "fi", "french": "fr", "german": "de", "greek": "el", "hindi": "hi",
    "hungarian": "hu", "indonesian": "id", "irish": "ga", "italian": "it", "lithuanian": "lt",
    "nepali": "ne", "norwegian": "no", "persian": "fa", "polish": "pl", "portuguese": "pt",
    "romanian": "ro", "russian": "ru", "serbian": "sr", "sesotho": "st", "spanish": "es",
    "swedish": "sv", "tamil": "ta", "turkish": "tr", "yiddish": "yi",
}  # fmt: skip
# Their writers run nouns together: Finanzkrise.
COMPOUNDING = ("danish", "dutch", "estonian", "finnish", "german", "norwegian", "swedish")

# Of the words of prose, from a tenth to a half are stop words, and they are of many kinds.
_LEAST_SHARE, _AMPLE_SHARE, _FEWEST_KINDS, _LEAD = 0.1, 0.3, 8, 2


def analyzer_for(language: str) -> Analyzer:
    """Make the analyzer for a language's name or ISO code.

    It holds its stop words, so no library's update changes them.
    """
    wanted = str(language).lower()
    name = next((name for name in _stemmed() if CODES[name] == wanted), wanted)
    check_choice("language", name, _stemmed())
    if name == "english":
        return Analyzer()
    return Analyzer(name, stop_list=" ".join(sorted(_stop_words(name))))


def other_language(analyzer: Analyzer, shares: Mapping[str, float]) -> str | None:
    """Name a text's language, by its folded words' shares, if it is plainly not the analyzer's."""

    def share(stop_words: frozenset[str]) -> float:
        found = stop_words & shares.keys()
        return sum(map(shares.__getitem__, found)) * (len(found) >= _FEWEST_KINDS)

    listed = analyzer.stop_list
    ours = STOP_WORDS if listed is None else frozenset(listed.split())
    if listed == "" or share(ours) >= _AMPLE_SHARE:
        return None
    # A word speaks for a language only if the collection's own does not have it too.
    others = {name: _stop_words(name) for name in _stemmed()}
    best = max(others, key=lambda name: share(others[name]))
    is_plain = share(others[best] - ours) > _LEAD * share(ours - others[best])
    is_common = share(others[best]) >= max(_LEAST_SHARE, 1.5 * share(ours))
    return best if is_plain and is_common else None


def _stemmed() -> list[str]:
    return sorted(CODES.keys() & Stemmer.algorithms())


def _stop_words(language: str) -> frozenset[str]:
    """List a language's stop words, with and without accents. "maïs" is not taken for "mais"."""
    from whoosh.lang.stopwords import stoplists

    if language == "english":
        return STOP_WORDS
    # Snowball's own lists come first, since the others also hold some words with meaning.
    if not (words := stoplists.get(CODES[language])):
        from stopwordsiso import stopwords

        words = stopwords(CODES[language])
    analyzer = Analyzer(language)
    return frozenset(analyzer.normalize(list(words)) + analyzer.fold(list(words)))
