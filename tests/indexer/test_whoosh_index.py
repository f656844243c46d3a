"""The bulk writer against Whoosh's own."""

import random
import subprocess
import sys
from unittest.mock import patch

from hypothesis import example, given, settings
from hypothesis import strategies as st
from whoosh import analysis, fields, index, query
from whoosh.filedb.filestore import RamStorage

from dendrosearch import Collection
from dendrosearch.indexer.analysis.analyzer import Analyzer

WORDS = ["heat", "flows", "of", "Zebra", "é", "ω", "检", "𐐀", "c++", "42"]
TEXTS = st.lists(st.sampled_from(WORDS), max_size=12).map(" ".join)


def ordinary_index(records):
    text = fields.TEXT(analysis.SpaceSeparatedTokenizer())
    schema = fields.Schema(id=fields.ID(stored=True, unique=True), title=text, text=text)
    ordinary = RamStorage().create_index(schema)
    with ordinary.writer() as writer:
        for record in records:
            terms = {name: " ".join(Analyzer().terms(record[name])) for name in ("title", "text")}
            writer.add_document(id=record["id"], **terms)
    return ordinary


def everything_in(whoosh_index):
    with whoosh_index.searcher() as searcher:
        reader, found = searcher.reader(), {}
        for field, term in reader.all_terms():
            info, matcher, postings = (
                reader.term_info(field, term),
                reader.postings(field, term),
                [],
            )
            while matcher.is_active():
                positions = field != "id" and matcher.value_as("positions")
                postings.append((matcher.id(), matcher.weight(), positions))
                matcher.next()
            summary = [info.weight(), info.doc_frequency(), info.min_length(), info.max_length()]
            summary += [info.max_weight(), info.min_id(), info.max_id()]
            hits = searcher.search(query.Term(field, term.decode()), limit=3)
            found[field, term] = postings, summary, [(hit["id"], hit.score) for hit in hits]
        for field in ("title", "text"):
            lengths = [reader.doc_field_length(row, field) or 0 for row in reader.all_doc_ids()]
            found[field] = (
                lengths,
                reader.field_length(field),
                list(reader.expand_prefix(field, "h")),
            )
        return found, list(reader.all_stored_fields())


def many_pairs():
    """Several blocks for a term, a long list of positions, and gaps that need four bytes."""
    rng = random.Random(0)
    pairs = [("zebra", " ".join(rng.choices(WORDS, k=rng.randrange(40)))) for _ in range(400)]
    return [*pairs, ("", "heat " + "42 " * 110_000 + "heat")]


@settings(max_examples=30)
@given(st.lists(st.tuples(TEXTS, TEXTS), max_size=8), st.sampled_from([40, 10**9]))
@example(many_pairs(), 10**9)
def test_same_postings_as_the_ordinary_writer(tmp_path_factory, pairs, segment_size):
    pairs = [*pairs, ("heat", "heat")]
    records = [
        {"id": f"é{i}", "title": title, "text": text} for i, (title, text) in enumerate(pairs)
    ]
    folder = tmp_path_factory.mktemp("whoosh")
    with patch("dendrosearch.collection.write.segments.SEGMENT_CHARACTERS", segment_size):
        Collection.build(records, folder, cluster=False)
    assert everything_in(index.open_dir(folder / "whoosh")) == everything_in(
        ordinary_index(records)
    )


def test_plain_whoosh_parses_and_searches_it_without_this_package(build):
    texts = [("a", "old flow of heat"), ("a", "The flow of heat in cafés"), ("b", "heat flows")]
    folder = build([{"id": key, "text": text} for key, text in texts])._snapshot.folder.path
    program = f"""
import sys
sys.modules["dendrosearch"] = None
from whoosh import index, qparser
ix = index.open_dir({str(folder / "whoosh")!r})
for text in ['"flow of heat"', "Café", "flowing", "old", "title:heat"]:
    query = qparser.QueryParser("text", ix.schema).parse(text)
    print("".join(sorted(hit["id"] for hit in ix.searcher().search(query))) or "-")
"""
    output = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert output.stdout.split() == ["a", "a", "ab", "-", "-"], output.stderr
