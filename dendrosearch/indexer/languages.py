"""The languages that have a Snowball stemmer, and their stop words."""

from dendrosearch.base.errors import check_choice
from dendrosearch.indexer.analyzer import Analyzer, fold

CODES = {
    "arabic": "ar", "armenian": "hy", "basque": "eu", "catalan": "ca", "czech": "cs",
    "danish": "da", "dutch": "nl", "english": "en", "esperanto": "eo", "estonian": "et",
    "finnish": "fi", "french": "fr", "german": "de", "greek": "el", "hindi": "hi",
    "hungarian": "hu", "indonesian": "id", "irish": "ga", "italian": "it", "lithuanian": "lt",
    "nepali": "ne", "norwegian": "no", "persian": "fa", "polish": "pl", "portuguese": "pt",
    "romanian": "ro", "russian": "ru", "serbian": "sr", "sesotho": "st", "spanish": "es",
    "swedish": "sv", "tamil": "ta", "turkish": "tr", "yiddish": "yi",
}  # fmt: skip


def analyzer_for(language: str) -> Analyzer:
    """By its name or its ISO code. It holds its stop words, so no library's update changes them."""
    import Stemmer
    from whoosh.lang.stopwords import stoplists

    known = {name: code for name, code in sorted(CODES.items()) if name in Stemmer.algorithms()}
    given = str(language).lower()
    name = next((name for name, code in known.items() if code == given), given)
    check_choice("language", name, known)
    if name == "english":
        return Analyzer()
    # Snowball's own lists come first, since the others also hold some words with meaning.
    if not (words := stoplists.get(known[name])):
        from stopwordsiso import stopwords

        words = stopwords(known[name])
    return Analyzer(name, stop_list=" ".join(sorted(set(fold(list(words))))))
