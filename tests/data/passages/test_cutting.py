"""Cutting texts into passages."""

import random
import subprocess
import sys

from hypothesis import given
from hypothesis import strategies as st

from dendrosearch.data.passages.cutting import LONGEST, SHORTEST, Kind, cut
from dendrosearch.data.passages.outline import Heading, Outline, link_to_page
from tests.corpus import make_records

PROSE = [record["text"] for record in make_records()]


def pieces(text, outline=None):
    return [
        (text[own.start : own.end], own.kind) for own in cut(text, outline or Outline.of("", text))
    ]


@given(st.integers(0, 10**6))
def test_passages_hold_every_word_once_and_keep_to_their_pages(seed):
    rng = random.Random(seed)
    parts = [*PROSE, "語" * 3000, "x" * 900, "\f", "\n\n", "\n \n", "\r\n\r\n", "e.g. ", " 12\n"]
    text = " ".join(rng.choices(parts, [1] * len(PROSE) + [4] * 8, k=80))
    headings = sorted(Heading(rng.randrange(len(text)), 1, "A") for _ in range(3))
    outline = Outline(Outline.of("", text).pages, headings)
    cuts = cut(text, outline)
    assert "".join("".join(text[a:b].split()) for a, b, _ in cuts) == "".join(text.split())
    assert all(0 < b - a <= LONGEST + SHORTEST for a, b, _ in cuts)
    assert all(outline.page_at(a) == outline.page_at(b - 1) for a, b, _ in cuts)


def test_a_long_paragraph_is_cut_between_sentences():
    text = " ".join(f"{own[:-1]}, e.g. Dr. Lutra's 3.5 cm." for own in PROSE)
    passages = [own for own, _ in pieces(text)]
    assert len(passages) > 10 and all(own.endswith("3.5 cm.") for own in passages)


def test_a_short_text_has_none():
    assert pieces(PROSE[0]) == []


def test_contents_indexes_and_running_headers_are_known():
    contents = "\n".join(f"Chapter on {word} . . . . . {n}" for n, word in enumerate("abcdefg"))
    index = "\n".join(f"{word}s, {n}, {n + 7}" for n, word in enumerate("abcdefg"))
    pages = [contents, *(f"Our Handbook {n}\n{PROSE[n]}\n{n}" for n in range(5)), index]
    kinds = [kind for _, kind in pieces("\f".join(pages))]
    assert kinds == [Kind.LISTING, *[Kind.HEADER, Kind.TEXT, Kind.HEADER] * 5, Kind.LISTING]


def test_only_a_pdf_is_linked_at_its_page():
    assert link_to_page("https://a.org/b.PDF?v=2#top", 3) == "https://a.org/b.PDF?v=2#page=3"
    assert link_to_page("https://a.org/b.html#top", 3) == "https://a.org/b.html#top"


def test_a_search_needs_no_punkt_and_punkt_not_the_rest_of_nltk(build):
    folder = build(texts=[" ".join(PROSE), "other"])._snapshot.folder.path
    script = (
        "import sys; from dendrosearch import Collection; "
        f"assert Collection.open({str(folder)!r}).search('otters').hits[0].passages; "
        "from dendrosearch.data.passages import sentences; "
        "assert sentences._punkt.cache_info().currsize == 0; "
        "assert sentences.sentence_starts('Ask Dr. Who. Now.') == [0, 13]; "
        "assert not {'nltk', 'sklearn'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script], check=True)
