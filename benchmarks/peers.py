"""Other engines' indexes of the same fields: an id, and a stemmed title and text with positions.

As a script, `peers.py ENGINE FILE.jsonl.xz` builds one and imports nothing of dendrosearch.
"""

import json
import lzma
import os
import sys
import tempfile


def whoosh_index(records, folder):
    from whoosh import analysis, fields, index

    text = {name: fields.TEXT(analysis.StemmingAnalyzer()) for name in ("title", "text")}
    built = index.create_in(folder, fields.Schema(id=fields.ID(stored=True), **text))
    with built.writer(limitmb=512) as writer:
        for record in records:
            writer.add_document(id=record["id"], title=record["title"], text=record["text"])
    return built


def tantivy_index(records, folder):
    import tantivy

    schema = tantivy.SchemaBuilder()
    schema.add_text_field("id", stored=True, tokenizer_name="raw")
    for name in ("title", "text"):
        schema.add_text_field(name, stored=True, tokenizer_name="en_stem")
    writer = tantivy.Index(schema.build(), folder).writer(512_000_000, os.cpu_count())
    for record in records:
        writer.add_document(
            tantivy.Document(id=record["id"], title=record["title"], text=record["text"])
        )
    writer.commit()
    writer.wait_merging_threads()


def bm25s_ranker(records):
    """A function from words and k to the top ids and scores, with stop words and Snowball stems."""
    import bm25s
    import Stemmer

    options = {"stopwords": "en", "stemmer": Stemmer.Stemmer("english"), "show_progress": False}
    engine = bm25s.BM25()
    engine.index(
        bm25s.tokenize([f"{r['title']} {r['text']}" for r in records], **options),
        show_progress=False,
    )

    def rank(words, k):
        rows, scores = engine.retrieve(
            bm25s.tokenize(words, return_ids=False, **options), k=k, show_progress=False
        )
        return [
            (records[row]["id"], float(score)) for row, score in zip(rows[0], scores[0]) if score
        ]

    return rank


if __name__ == "__main__":
    engine, source = sys.argv[1:]
    with tempfile.TemporaryDirectory() as folder, lzma.open(source) as lines:
        {"whoosh": whoosh_index, "tantivy": tantivy_index}[engine](map(json.loads, lines), folder)
