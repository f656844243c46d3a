"""The Flask app: routes that parse, call `Collection` and render."""

import os
from collections.abc import Iterator
from pathlib import Path

from flask import Flask, Response, jsonify, render_template, request
from flask.typing import ResponseReturnValue
from werkzeug.exceptions import BadRequest, HTTPException, NotFound

from dendrosearch.base.errors import InputError
from dendrosearch.collection import Collection
from dendrosearch.retrieval.answers import Hit
from dendrosearch.retrieval.searcher import GROUPED_HITS

PAGE_SIZE = 10
MAX_HITS = 1000

_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; style-src 'self'; img-src 'self' data:; form-action 'self'; "
        "base-uri 'none'; frame-ancestors 'none'"
    ),
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "no-referrer",
}


def create_app(path: str | os.PathLike[str]) -> Flask:
    """A read-only WSGI app for the collection in the folder `path`."""
    collection = Collection.open(path)
    app = Flask(__name__)
    app.jinja_env.globals |= {"name": Path(path).resolve().name, "size": len(collection)}
    app.add_template_filter(_pieces, "pieces")

    @app.get("/")
    def search_page() -> str:
        query, chosen = request.args.get("q", ""), request.args.get("group", type=int)
        if not query.strip():
            return render_template("search.html", query="")
        answer = collection.search(query, PAGE_SIZE if chosen is None else GROUPED_HITS)
        hits = answer.hits
        if chosen is not None:
            if not 0 <= chosen < len(answer.groups):
                raise NotFound("This search has no such group.")
            hits = [hit for hit in hits if hit.id in answer.groups[chosen].doc_ids]
        leaders = list(map(collection.document, answer.best.doc_ids[:5])) if answer.best else []
        return render_template(
            "search.html", query=query, answer=answer, hits=hits, chosen=chosen, leaders=leaders
        )

    @app.get("/document")
    def document_page() -> str:
        try:
            document = collection.document(request.args.get("id", ""))
        except InputError as error:
            raise NotFound(str(error)) from None
        return render_template("document.html", document=document)

    @app.get("/api/search")
    def search_api() -> Response:
        count = request.args.get("k", str(PAGE_SIZE))
        if not (count.isdecimal() and len(count) < 10 and int(count) <= MAX_HITS):
            raise BadRequest(f"k must be a whole number up to {MAX_HITS:,}.")
        return jsonify(collection.search(request.args.get("q", ""), int(count)).to_dict())

    app.register_error_handler(HTTPException, _show_error)
    app.register_error_handler(InputError, lambda error: _show_error(BadRequest(str(error))))
    app.after_request(_protect)
    return app


def _pieces(hit: Hit) -> Iterator[tuple[str, bool]]:
    """A snippet in pieces, each with whether it is a match."""
    at = 0
    for start, end in hit.highlights:
        yield hit.snippet[at:start], False
        yield hit.snippet[start:end], True
        at = end
    yield hit.snippet[at:], False


def _show_error(error: HTTPException) -> ResponseReturnValue:
    status = error.code or 500
    if request.path.startswith("/api/") or (request.url_rule is None and status != 404):
        return jsonify(error=error.description), status
    return render_template("error.html", error=error), status


def _protect(response: Response) -> Response:
    response.headers.update(_HEADERS)
    return response
