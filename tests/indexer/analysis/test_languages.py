import re
import shutil
from pathlib import Path

import pytest

from dendrosearch import Collection, DendrosearchError
from dendrosearch.indexer.analysis.languages import CODES, analyzer_for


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
    assert collection.search(query).total == 1
    assert analyzer_for(language).terms(stop_word) == []


def found(collection, query):
    return "".join(sorted(hit.id for hit in collection.search(query).hits if not hit.related))


@pytest.mark.parametrize(
    ("language", "text", "queries"),
    [
        ("pt", "informação", 'informações informacao "informacao" informac*'),
        ("pt", "informacoes", "informações"),
        ("fr", "fermée", "fermer fermee FERMÉES"),
        ("fr", "maïs", "maïs mais"),
        ("tr", "gözlüğü", "gözlük gozlugu GÖZLÜĞÜ"),
        ("tr", "ışıkları", "IŞIK"),
        ("es", "comía", "comer comia"),
        ("en", "แมวกินปลาทอง", "ปลา แมว ปลาทอง"),
        ("en", "שָׁלוֹם", "שלום"),
        ("en", "כתב كتب", "כָּתַב كَتَبَ"),
        ("ar", "الْكِتَابُ", "كتاب الكتاب"),
    ],
)
def test_a_word_is_found_in_its_other_forms(build, language, text, queries):
    collection = build(texts=[text, "zebra เปล่า ลาก ปู"], language=language)
    assert [found(collection, query) for query in queries.split()] == ["0"] * len(queries.split())


def test_german_compounds_are_found_by_their_parts(build):
    texts = ["Finanzkrise", "Krisenmanagement", "Wohnungsmarkt", "Kristall", "Krise"]
    collection = build(texts=[*texts, "Finanzen Management Wohnung Markt"], language="de")
    assert [found(collection, query) for query in ("Krise", "Wohnung", "Märkte")] == [
        "014",
        "25",
        "25",
    ]
    assert collection.search("Krise").hits[0].id == "4"
    assert found(collection, "*krise") == "04"
    short = build(texts=["Paketverwaltung", "Dateinamen", "Datei Verwaltung"], language="de")
    assert [found(short, query) for query in ("Paket", "Name")] == ["0", "1"]


GERMAN = "Die Stadt hat sich mit dem Land auf eine Lösung geeinigt, und das ist für uns nicht gut."
ENGLISH = "The town has agreed with the state on a plan, and it is not for those who live there."


@pytest.mark.parametrize(
    ("text", "language", "named"),
    [(GERMAN, None, "german"), (ENGLISH, "de", "english"), (GERMAN, "de", None),
     (ENGLISH, None, None), ("red shoes, die cast car, de luxe kit", None, None)],
)  # fmt: skip
def test_text_in_another_language_gets_a_note(build, caplog, text, language, named):
    build(texts=[text], language=language)
    assert re.findall(r"--language (\w+)", caplog.text) == ([named] if named else [])


def test_a_collection_of_format_1_keeps_the_analysis_that_made_its_terms(tmp_path):
    stored = Path(__file__).parents[2] / "stored" / "format-1-french"
    collection = Collection.open(shutil.copytree(stored, tmp_path / "c"))
    queries = {"fermée": "01", "générosités": "4", "ปลาทอง": "2", "שָׁלוֹם": "3", "Smith¹": "4"}
    queries |= {'"sur la porte"': "0", "prix:>=13": "12"}
    assert {query: found(collection, query) for query in queries} == queries
    [hit] = collection.search("générosité").hits[:1]
    assert [hit.snippet[start:end] for start, end in hit.highlights] == ["générosité"]
    collection.add([{"id": 6, "text": "ปลาทอง fermée"}])
    assert (found(collection, "ปลาทอง"), found(collection, "fermée")) == ("26", "016")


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
