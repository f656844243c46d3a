import datetime
import os
import pickle

import pytest
from whoosh import analysis, fields, index, qparser

from dendrosearch import Collection
from dendrosearch.base.errors import CollectionError, InputError
from dendrosearch.data.formats.whoosh_index import ForeignPickle, only_whoosh_pickles
from tests.corpus import make_records


def whoosh_index(folder, name=None, **content):
    schema = fields.Schema(
        path=fields.ID(stored=True, unique=True), title=fields.TEXT(stored=True),
        content=fields.TEXT(**content), tags=fields.KEYWORD(stored=True, sortable=True),
        when=fields.DATETIME(stored=True), price=fields.NUMERIC(float, stored=True),
        done=fields.BOOLEAN(stored=True), grams=fields.NGRAMWORDS(),
    )  # fmt: skip
    folder.mkdir()
    made, records = index.create_in(folder, schema, name), make_records(5)
    for some in (records[:10], records[10:]):
        with made.writer() as writer:
            for own in some:
                writer.add_document(
                    path=own["id"], title=own["title"], content=own["text"], tags=own["topic"],
                    when=datetime.datetime(2024, 5, 17), price=1.5, done=True, grams=own["title"],
                )  # fmt: skip
    made.delete_by_term("path", "solar-0")
    return made


@pytest.mark.parametrize(
    "analyzer",
    [analysis.StemmingAnalyzer(), analysis.LanguageAnalyzer("de"), analysis.FancyAnalyzer()],
)
def test_an_index_is_a_source_that_sync_follows(build, tmp_path, analyzer):
    made = whoosh_index(tmp_path / "ix", "mine", stored=True, analyzer=analyzer)
    collection, records = build(tmp_path / "ix"), make_records(5)[1:]
    assert {own.id: own.text for own in collection} == {own["id"]: own["text"] for own in records}
    assert collection.search("when:2024-05 price:>1").total == len(records)
    made.delete_by_term("path", "river-1")
    assert collection.sync().removed == 1


def test_a_field_that_is_not_stored_is_made_of_its_terms(build, tmp_path):
    whoosh_index(tmp_path / "ix")
    collection, record = build(tmp_path / "ix"), make_records(5)[7]
    words = [token.text for token in analysis.StandardAnalyzer()(record["text"])]
    assert collection.document(record["id"]).text.split() == words
    assert collection.document(record["id"]).fields.keys().isdisjoint(["grams"])


def test_stems_are_found_by_their_words_and_the_unique_field_is_the_id(build, tmp_path):
    content, path = fields.TEXT(analysis.StemmingAnalyzer()), fields.ID(stored=True, unique=True)
    schema, words = (
        fields.Schema(id=fields.STORED, path=path, content=content),
        "disease kidney fly tissue university occurred",
    )
    (tmp_path / "ix").mkdir()
    with index.create_in(tmp_path / "ix", schema).writer() as writer:
        for word in words.split():
            writer.add_document(id="same", path=f"/{word}", content=word)
    collection = build(tmp_path / "ix")
    assert [collection.rank(own, 1)[0][0][1:] for own in words.split()] == words.split()
    assert not collection.sync() and collection.rank("university", ranker="whoosh")


def test_stems_that_queries_would_miss_are_refused(build, tmp_path):
    whoosh_index(tmp_path / "de", analyzer=analysis.LanguageAnalyzer("de"))
    whoosh_index(tmp_path / "en", analyzer=analysis.StemmingAnalyzer())
    with pytest.raises(InputError, match="only the stems of 'content'"):
        build(tmp_path / "de")
    with pytest.raises(InputError, match="only the stems of 'content'"):
        build(texts=["Some words."]).add(tmp_path / "en")


class Trap:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return os.mkdir, (str(self.path),)


def test_an_index_cannot_run_code(build, tmp_path):
    with whoosh_index(tmp_path / "ix", stored=True).writer() as writer:
        writer.add_document(path="x", title="x", _stored_title=Trap(tmp_path / "sprung"))
    with pytest.raises(InputError, match=r"mkdir.*not Whoosh's own"):
        build(tmp_path / "ix")
    assert not (tmp_path / "sprung").exists()


@pytest.mark.parametrize(
    "name",
    ["whoosh.filedb.filestore\nFileStorage", "whoosh.fields\ndatetime", "whoosh.columns\nloads",
     "whoosh.fields\nre.compile", "builtins\neval", "whoosh.lang.missing\nstem"],
)  # fmt: skip
def test_what_whoosh_only_imports_is_refused_and_only_under_the_guard(name):
    with pytest.raises((ForeignPickle, ImportError)), only_whoosh_pickles():
        pickle.loads(b"\x80\x04c" + name.encode() + b"\n.")
    assert pickle.loads(b"cbuiltins\neval\n.") is eval


def test_the_whoosh_ranker_gives_whooshs_scores_after_changes(build):
    collection = build(make_records())
    collection.remove("river-1")
    collection.add([{"id": "river-2", "text": "A burrow for otters."}])
    opened = index.open_dir(collection._snapshot.folder.path / "whoosh")
    parser = qparser.MultifieldParser(["title", "text"], opened.schema, group=qparser.OrGroup)
    with opened.searcher() as searcher:
        hits = searcher.search(parser.parse("otters burrow"), limit=None)
        theirs = {hit["id"]: hit.score for hit in hits}
    assert dict(collection.rank("otters burrow", 1000, "whoosh")) == pytest.approx(theirs)
    assert collection.rank("zebra", ranker="whoosh") == []


def test_the_whoosh_ranker_refuses_damaged_and_planted_files(build, tmp_path):
    folder = build(make_records())._snapshot.folder.path
    [table] = (folder / "whoosh").glob("*.toc")
    sound, trap = table.read_bytes(), pickle.dumps(Trap(tmp_path / "sprung"), 2)
    start = sound.index(b"\x80\x02")
    planted = table.with_name("_MAIN_99.toc")
    planted.write_bytes(sound[:start] + trap + sound[start + len(trap) :])
    with pytest.raises(CollectionError, match="not Whoosh's own"):
        Collection.open(folder).rank("otters", ranker="whoosh")
    assert not (tmp_path / "sprung").exists()
    planted.unlink()
    table.write_bytes(sound[:-1] + b"!")
    with pytest.raises(CollectionError, match="verify --repair"):
        Collection.open(folder).rank("otters", ranker="whoosh")
