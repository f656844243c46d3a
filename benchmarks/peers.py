"""Other engines' indexes of the same fields: an id, and a stemmed title and text with positions.

As a script, `peers.py ENGINE FILE.jsonl.xz` builds one and imports nothing of dendrosearch, and
`peers.py serve FOLDER` serves a Whoosh index.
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
        writer.add_document(tantivy_document(record))
    writer.commit()
    writer.wait_merging_threads()


def tantivy_document(record):
    from tantivy import Document

    return Document(id=record["id"], title=record["title"], text=record["text"])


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


def serve_whoosh(folder):
    """A flat page of the top ten ids, on the same server as ours. It prints its address."""
    import socket
    import threading

    import flask
    import waitress
    from whoosh import index, qparser

    app, opened, own = flask.Flask("peer"), index.open_dir(folder), threading.local()
    parser = qparser.MultifieldParser(["title", "text"], opened.schema, group=qparser.OrGroup)
    page = app.jinja_env.from_string("<ol>{% for hit in hits %}<li>{{ hit.id }}{% endfor %}</ol>")

    @app.get("/")
    def search():
        if not hasattr(own, "searcher"):
            own.searcher = opened.searcher()
        return page.render(
            hits=own.searcher.search(parser.parse(flask.request.args["q"]), limit=10)
        )

    listener = socket.create_server(("127.0.0.1", 0))
    print(f"http://127.0.0.1:{listener.getsockname()[1]}/", file=sys.stderr, flush=True)
    waitress.serve(app, sockets=[listener], _quiet=True)


if __name__ == "__main__":
    engine, source = sys.argv[1:]
    if engine == "serve":
        sys.exit(serve_whoosh(source))
    with (
        tempfile.TemporaryDirectory() as folder,
        (lzma.open if source.endswith(".xz") else open)(source, "rb") as lines,
    ):
        {"whoosh": whoosh_index, "tantivy": tantivy_index}[engine](map(json.loads, lines), folder)
