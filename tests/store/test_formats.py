"""Collections that were stored in each format. They are never built again."""

import shutil
from pathlib import Path

import pytest
from whoosh.index import open_dir

from dendrosearch import Collection
from tests.corpus import make_records

STORED = Path(__file__).parents[1] / "stored"
BOOK = "\n\n".join(own["text"] for own in make_records(12, seed=1))


@pytest.mark.parametrize(("number", "size"), [(1, 23), (2, 24)])
def test_a_stored_collection_opens_whole(tmp_path, number, size):
    folder = shutil.copytree(STORED / f"format-{number}", tmp_path / "c")
    collection = Collection.open(folder)
    assert collection.info().items() >= {"documents": size, "format": number, "segments": 2}.items()
    for record in make_records(6)[1:]:
        expected = record["title"], record["text"], {"topic": record["topic"]}
        assert collection.document(record["id"])[1:4] == expected
    assert "solar-0" not in collection
    for tree in ("default", "co"):
        best = collection.search("otters -id:book", tree=tree).best
        assert {key[:5] for key in best.doc_ids} == {"river"}
    assert collection.rank("", 1, "semantic", vector=[0, 0, 1, 0])[0][0].startswith("river")
    assert open_dir(folder / "whoosh").doc_count() == size
    assert collection.add(make_records(6)[0] | {"v": [1, 0, 0, 0]}).added == 1


def test_format_2_keeps_its_passages_edits_and_reviews(tmp_path):
    collection = Collection.open(folder := shutil.copytree(STORED / "format-2", tmp_path / "c"))
    assert Collection.verify(folder).has_checksums
    assert collection.document("book").text == BOOK
    passage = collection.search("gambit id:book").hits[0].passages[0]
    assert "gambit" in passage.text and BOOK[passage.start : passage.end] == passage.text != BOOK
    assert "Our own name" in [topic.label for topic in collection.overview().topics]
    review = collection.review("otters", create=False)
    assert review.marks() == {"river-1": True, "chess-1": False}
