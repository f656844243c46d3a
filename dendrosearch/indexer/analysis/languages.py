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
    """By its name or its ISO code. It holds its stop words, so no library's update changes them."""
    given = str(language).lower()
    name = next((name for name in _stemmed() if CODES[name] == given), given)
    check_choice("language", name, _stemmed())
    if name == "english":
        return Analyzer()
    return Analyzer(name, stop_list=" ".join(sorted(_stop_words(name))))


def other_language(analyzer: Analyzer, shares: Mapping[str, float]) -> str | None:
    """The language of a text that is plainly not in the analyzer's, by its folded words' shares."""

    def share(stop_words: frozenset[str]) -> float:
        found = stop_words & shares.keys()
        return sum(map(shares.__getitem__, found)) * (len(found) >= _FEWEST_KINDS)

    listed = analyzer.stop_list
    own = STOP_WORDS if listed is None else frozenset(listed.split())
    if listed == "" or share(own) >= _AMPLE_SHARE:
        return None
    # A word speaks for a language only if the collection's own does not have it too.
    others = {name: _stop_words(name) for name in _stemmed()}
    best = max(others, key=lambda name: share(others[name]))
    is_plain = share(others[best] - own) > _LEAD * share(own - others[best])
    return best if is_plain and share(others[best]) >= max(_LEAST_SHARE, 1.5 * share(own)) else None


def _stemmed() -> list[str]:
    return sorted(CODES.keys() & Stemmer.algorithms())


def _stop_words(language: str) -> frozenset[str]:
    """With their accents and without, as people type them: "maïs" is none for being like "mais"."""
    from whoosh.lang.stopwords import stoplists

    if language == "english":
        return STOP_WORDS
    # Snowball's own lists come first, since the others also hold some words with meaning.
    if not (words := stoplists.get(CODES[language])):
        from stopwordsiso import stopwords

        words = stopwords(CODES[language])
    analyzer = Analyzer(language)
    return frozenset(analyzer.normalize(list(words)) + analyzer.fold(list(words)))
