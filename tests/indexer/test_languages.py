import pytest

from dendrosearch import Collection, DendrosearchError
from dendrosearch.indexer.languages import CODES, analyzer_for


@pytest.mark.parametrize(
    ("language", "text", "query", "stop_word"),
    [
        ("german", "Die alten Häuser für uns", "haus", "für"),
        ("FR", "Les chevaux étaient là", "cheval", "etaient"),
        ("spanish", "Las canciones más viejas", "canción", "más"),
        ("russian", "Это красный дом и сад", "красные", "и"),
        ("greek", "Οι άνθρωποι και τα ζώα", "άνθρωπος", "και"),
    ],
)
def test_a_language_has_its_stems_and_stop_words(tmp_path, language, text, query, stop_word):
    Collection.build([{"text": text}], tmp_path, language=language)
    collection = Collection.open(tmp_path)
    assert (collection.search(query).total, collection.search(stop_word).total) == (1, 0)


def test_every_language_works_and_others_are_named():
    assert all(analyzer_for(code).terms("Xylophon 42")[-1] == "42" for code in CODES.values())
    with pytest.raises(DendrosearchError, match="no language 'latin'; choose from arabic"):
        analyzer_for("latin")


@pytest.mark.parametrize(
    ("query", "ids"),
    [
        ("检索", ["0"]),
        ("索", ["0", "1", "2"]),
        ("検索", ["2"]),
        ("검색", ["3"]),
        ("检索 GPU", ["0", "1"]),
        ("索 -引擎", ["0", "2"]),
    ],
)
def test_words_are_found_in_text_that_has_no_spaces_around_them(build, query, ids):
    collection = build(
        texts=["信息检索系统", "索引擎的GPU检查", "情報の検索です", "정보검색은 쉽다", "검사 색깔"]
    )
    found = sorted(hit.id for hit in collection.search(query, ranker="bm25").hits)
    assert found == ids
