import random

import numpy as np
import pytest

from dendrosearch import Collection
from dendrosearch.topics.naming.labels import OTHERS, Labeller

NO_LEAVES = np.empty(0, np.int32)
RNG = random.Random(0)


@pytest.fixture(autouse=True)
def seeded():
    RNG.seed(0)


def noise(count=4, glue=" of the "):
    """Words that no two documents share."""
    return glue.join(f"w{RNG.randrange(10**6)}" for _ in range(count))


def about(*sentences, count=20, glue=" of the "):
    """Texts that take turns to hold one of the sentences, and have nothing else in common."""
    return [
        f"{noise(glue=glue)} {sentences[at % len(sentences)]} {noise(glue=glue)}."
        for at in range(count)
    ]


@pytest.fixture
def name(build):
    """Name sibling sets of texts or records, in a collection that also has unrelated ones."""

    def name(*sets, known="", **options):
        items = [item for own in sets for item in own] + [noise() for _ in range(100)]
        records = [
            {"id": f"{at:04}", **(item if isinstance(item, dict) else {"text": item})}
            for at, item in enumerate(items)
        ]
        index = build(records, cluster=False, **options)._snapshot.index
        siblings = np.split(np.arange(len(items)), np.cumsum(list(map(len, sets))))[:-1]
        above = index.find_terms(index.analyzer.terms(known)).tolist()
        labels = Labeller(index).clusters(siblings, [NO_LEAVES] * len(sets), above)
        return [label.text for label in labels]

    return name


def test_a_tight_topic_has_one_phrase_and_a_broad_one_a_phrase_for_each_part(name):
    tight = about("on the solar panels in the roof with", "on the solar panels with")
    broad = about("on the cricket with", "on the rugby with", "on the tennis with", count=30)
    first, second = name(tight, broad)
    assert first == "solar panels"
    assert sorted(second.split(", ")) == ["cricket", "rugby", "tennis"]


def test_a_name_fits_in_fifty_characters(name):
    parts = "electroencephalography recordings", "magnetohydrodynamic turbulence", "tea"
    [text] = name(about(*(f"on the {part} with" for part in parts), count=30))
    assert len(text) <= 50 and len(text.split(", ")) == 2


def test_the_general_word_comes_before_a_proper_name(name):
    texts = about(*["with Chelsea in the football with"] * 4, "with Chelsea in", "in football with")
    assert name(texts)[0].split(", ")[0] == "football"


def test_an_acronym_and_its_long_form_are_one_phrase(name):
    long = about("on automatic speech recognition (ASR) with")
    short = about("on the ASR in the accents with", "on the ASR with")
    assert name(long, short) == ["automatic speech recognition", "accents"]


def test_an_acronym_does_not_repeat_the_parent(name):
    texts = about("on large language models (LLMs) with", "on the LLMs in the prompts with")
    assert "prompts" in name(texts, known="large language models")[0]


def test_siblings_on_one_subject_are_told_apart(name):
    first, second = (
        about(f"on the bicycles in the {part} with", "on the bicycles with")
        for part in ("saddles", "brakes")
    )
    texts = name(first, second, about("on the glaciers with", count=60))
    assert texts[0] != texts[1] and "brakes" in texts[1]


def test_a_verb_is_no_name(name):
    texts = about(*["that steers the"] * 2, "that steers the rudder with", "on the rudder with")
    assert name(texts)[0].split(", ")[0] == "rudder"


def test_a_particle_stays_with_its_word(name):
    assert name(about("why my top up is", "for a top up with", "to top up my")) == ["top up"]


@pytest.mark.parametrize(
    "sentences, wanted",
    [
        (["IN THE FEDERATION OF MALAYSIA WITH"], "Federation of Malaysia"),
        (["on the Bank of Japan with"], "Bank of Japan"),
        (["on the Gas Turbines with", "on the gas turbines with"], "gas turbines"),
        (["on the NASA budget with", "ON THE NASA BUDGET WITH"], "NASA budget"),
    ],
)
def test_case_is_even(name, sentences, wanted):
    assert name(about(*sentences)) == [wanted]


def test_names_come_from_the_whole_text(name):
    texts = [" ".join([noise(300), *about("on the volcanoes with", count=30)]) for _ in range(20)]
    assert name(texts) == ["volcanoes"]


def test_a_signature_and_a_threads_subject_count_for_little(name):
    signature = "Sent from the desk of a happy customer of the telephone company in the valley."
    posts = [
        {"title": "Re: my grudge", "text": f"{text} {signature}"}
        for text in about("on the orchids with")
    ]
    assert name(posts) == ["orchids"]


@pytest.mark.parametrize(
    "language, glue, sentences, wanted",
    [
        (
            "german",
            " und Der ",
            ["ist eine virtuelle Maschine gestartet worden", "ist mit der virtuellen Maschine in"],
            "virtuelle Maschine",
        ),
        ("german", " und Der ", ["ist in den Paketen mit", "ist das Paket mit"], "Paket"),
        ("french", " et le ", ["avec la carte bancaire pour"], "carte bancaire"),
        ("french", " et le ", ["avec l'imprimante pour"], "imprimante"),
        ("spanish", " y el ", ["con el sistema de archivos en"], "sistema de archivos"),
    ],
)
def test_other_languages_get_whole_noun_phrases(name, language, glue, sentences, wanted):
    # Capitals stand in for German's nouns.
    texts = [
        text.replace(" w", " W").replace("Worden", "worden")
        for text in about(*sentences, glue=glue)
    ]
    assert name(texts, language=language) == [wanted]


def test_sets_with_no_documents_or_no_words_are_other(name):
    assert name([], about("on the comets with"), ["the of"], []) == [
        OTHERS.text,
        "comets",
        OTHERS.text,
        OTHERS.text,
    ]


@pytest.mark.parametrize(
    "text, is_stopped",
    [
        ("cheap solar panels, roofs", True),
        ("chess, Otters", True),
        ("solar, panels", False),
        ("potters", False),
    ],
)
def test_a_name_is_stopped_if_one_of_its_phrases_holds_a_stop_label(folder, text, is_stopped):
    labeller = Collection.open(
        folder, stop_labels=["Solar Panel", "otter", "the"]
    )._snapshot.labeller
    assert labeller.is_stopped(text) == is_stopped
