"""Reviews of exports from several databases, which overlap and are saved again."""

import pytest

from dendrosearch import DendrosearchError
from tests.corpus import make_records

ABSTRACT = "Otters of the northern rivers eat crayfish in winter, and salmon in spring."
PAPER = {"title": "What otters eat", "abstract": ABSTRACT, "doi": "10.1000/a", "authors": "Li J."}


def test_one_paper_from_several_databases_is_screened_and_exported_once(build):
    records = [
        PAPER | {"id": "plain"},
        PAPER
        | {"id": "fullest", "abstract": f"{ABSTRACT} Copyright Publisher, all rights reserved."},
        PAPER | {"id": "bare", "abstract": "[No abstract available]", "doi": "doi:10.1000/A"},
        PAPER | {"id": "same-meeting", "title": "Bread", "abstract": "Crusts of rye in hot ovens."},
    ]
    review = build(records).review("diet")
    assert {hit.id: hit.copies for hit in review.next(5)} == {"fullest": 2, "same-meeting": 0}
    review.mark("bare", True)
    assert b"".join(review.chunks("ris")).count(b"TY  -") == review.progress().relevant == 1
    copies = review.table().to_frame().set_index("id")["copy_of"].dropna()
    assert copies.to_dict() == {"bare": "fullest", "plain": "fullest"}


def test_two_papers_with_one_title_and_no_abstract_are_no_copies(build):
    bare = PAPER | {"abstract": "[No abstract available]"}
    assert len(build([bare, bare | {"doi": "10.1000/b"}]).review("diet").next(5)) == 2


def test_saved_marks_follow_their_papers_when_the_rows_have_moved(build, jsonl, tmp_path):
    rows = [{"title": own["id"], "text": own["text"]} for own in make_records(4)]
    collection = build(jsonl(rows))
    (review := collection.review("first")).add_marks(
        {"documents.jsonl:1": 1, "documents.jsonl:2": 0}
    )
    review.save(saved := tmp_path / "marks.csv")
    jsonl([{"title": "New", "text": "A row at the top."}, *rows])
    collection.sync()
    (again := collection.review("again")).add_marks(saved)
    assert (
        again.marks() == review.marks() == {"documents.jsonl:2": True, "documents.jsonl:3": False}
    )


def test_marks_are_found_by_doi_unless_it_is_shared(build):
    other = {"title": "Bread", "abstract": "Crusts of rye in hot ovens.", "doi": "10.1000/b"}
    review = build([PAPER, other, other | {"title": "Stars", "abstract": "Light."}]).review("diet")
    review.add_marks([{"doi": "https://doi.org/10.1000/A", "relevant": "yes"}])
    assert review.marks() == {"input:1": True}
    with pytest.raises(DendrosearchError, match="lacks 1 marked document"):
        review.add_marks([{"doi": "10.1000/b", "relevant": "yes"}])


def test_the_advice_says_when_added_documents_have_reset_the_count(build, monkeypatch):
    collection = build(make_records(5))
    review = collection.review("diet")
    review.mark(review.next()[0].id, True)
    assert "added" not in review.progress().advice
    monkeypatch.setattr("dendrosearch.collection.write.recorded_sources.now", lambda: "2999-01-01")
    collection.add([PAPER])
    assert "added" in review.progress().advice
