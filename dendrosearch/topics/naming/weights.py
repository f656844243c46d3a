"""Every weight and limit that shapes a name."""

from typing import NamedTuple


class Weights(NamedTuple):
    """How names are chosen. A weight is a factor unless it says otherwise, so 1 is neutral."""

    # How much is read, weighed and written.
    document_words: int = 200
    set_words: int = 6_000  # a set that has more is sampled
    growth: float = 0.5  # a set with x times those words is read for x to this power times them
    sibling_words: int = 800_000  # of all the sets together
    heavy_terms: int = 16  # a phrase must hold one of a set's heaviest terms; at most 63
    candidates: int = 2  # for each of those terms
    voters: int = 100  # the uses that decide how a phrase or a term is spelt
    writes_out: bool = False  # a lone acronym, as few voters may all miss its long form
    phrases: int = 3
    characters: int = 50

    # One use of a word or phrase.
    in_title: float = 2.0
    copied: float = 0.05  # an earlier document has the same words: a quotation or a signature
    as_unit: float = 0.2  # after a number
    started_late: float = 0.4  # the noun phrase began earlier: "language models"
    unsure_start: float = 0.6  # nothing says that a noun phrase starts here
    cut_short: float = 0.1  # the noun phrase goes on: "large language"
    unsure_end: float = 0.5  # "of" follows, or an adjective
    verb: float = 0.7  # its first word is mostly a verb: "eat chicken"
    after_s: float = 0.1  # a word in it but the last ends in s: "teams play", "car's oil"
    maybe_verb: float = 0.1  # an article follows, or "said"

    # A term.
    noun_rate: float = 0.7  # a noun stands where only nouns do at least so often, over the mean
    half_use: float = 4.0  # the uses by which a document gives half of what it can
    background: float = 0.01  # added to its share elsewhere, so that rare words gain less
    proper: float = 0.3  # it is written with a capital: a person, a place or a product
    inherited: float = 0.5  # an ancestor's name or the query has it
    taken: float = 0.7  # a sibling's name has it
    lesser_term: float = 0.3  # it is not its phrase's most telling

    # A phrase.
    typicality: float = 0.14  # the power of the share of its main term's users who use it whole
    one_word: float = 0.6
    long_phrase: float = 0.9  # for each word after the second
    wholeness: float = 0.3  # the power of the worth of its users' best uses
    stray_word: float = 0.4  # for each word, if it has no weight
    fellow: float = 3.0  # added to that, times its weight over that of the phrase's main term
    one_user: float = 0.2
    title_only: float = 0.3  # headlines drop the small words that would show their verbs

    # A name.
    covering: float = 0.5  # how fast a document that the name fits stops asking for more
    least_gain: float = 0.05  # of a further phrase, as a share of the first's
    tight: float = 0.8  # a phrase that this share of the documents use is a whole name

    # One use's vote for a spelling.
    unsure_case: float = 0.05  # in a title, at a sentence's start or amid capitals
    capitalised: float = 0.3
    particular: float = 0.2  # after an article: "images" is more general than "the image"
    plural: float = 4.0  # of a word that stands alone: "cars" is a subject, and "car" a word
    ending: float = 0.2  # for each letter, in a language whose nouns have cases
    abbreviated: float = 0.03  # an acronym whose long form is known


FOR_TOPICS = Weights()
# A search names some thirty groups in a millisecond or two, and shows them in a narrow column.
FOR_HITS = Weights(
    document_words=80,
    set_words=12_000,
    growth=0.0,
    heavy_terms=6,
    candidates=1,
    voters=6,
    writes_out=True,
    phrases=2,
    characters=36,
    background=0.003,
    proper=0.4,
    inherited=0.0,
    typicality=0.5,
    wholeness=0.8,
    one_word=0.5,
    stray_word=0.8,
    verb=0.3,
    least_gain=0.6,
    tight=0.5,
)
