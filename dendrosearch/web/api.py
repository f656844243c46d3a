"""The JSON API, which openapi.yaml describes."""

import json
from collections.abc import Iterable, Iterator
from functools import cache
from importlib.resources import files
from itertools import chain, islice
from typing import Any

import yaml
from flask import Blueprint, Response, g, jsonify

from dendrosearch.base.errors import check_choice
from dendrosearch.base.version import VERSION
from dendrosearch.export.formats import csv_lines
from dendrosearch.web import asking

blueprint = Blueprint("api", __name__, url_prefix="/api")

_PUBLIC_FACTS = ("name", "documents", "terms", "links", "fields", "date_fields", "trees")
_ROWS_PER_CHUNK = 500


@blueprint.get("/search")
def search() -> dict[str, Any]:
    return asking.answer().to_dict()


@blueprint.get("/explore")
def explore() -> dict[str, Any]:
    return asking.level().to_dict()


@blueprint.get("/document")
def document() -> dict[str, Any]:
    return asking.context().to_dict()


@blueprint.get("/suggest")
def suggest() -> dict[str, Any]:
    return {"suggestions": asking.collection().suggest(asking.text("q") or "")}


@blueprint.get("/download/results")
def download_results() -> Response:
    answer = asking.answer(k=asking.MAX_HITS, offset=0)
    labels = {key: group.label for group in answer.groups for key in group.doc_ids}
    rows = (
        [rank, hit.id, hit.title, hit.score, labels.get(hit.id), hit.snippet, hit.link]
        for rank, hit in enumerate(answer.hits, 1)
    )
    return _download("results", ["rank", "id", "title", "score", "group", "snippet", "link"], rows)


@blueprint.get("/download/cluster")
def download_cluster() -> Response:
    members = asking.collection().members(asking.text("cluster"), tree=asking.text("tree"))
    return _download("cluster", ["id", "title", "link"], ([m.id, m.title, m.link] for m in members))


@blueprint.get("/info")
def info() -> dict[str, Any]:
    return {key: g.info[key] for key in _PUBLIC_FACTS}


@blueprint.get("/health")
def health() -> dict[str, Any]:
    status = "stale" if "problem" in g.info else "ok"
    return {"status": status, "documents": g.info["documents"], "version": VERSION}


@blueprint.get("/openapi.json")
def openapi() -> Response:
    return jsonify(description())


@cache
def description() -> dict[str, Any]:
    described: dict[str, Any] = yaml.safe_load(
        files(__package__).joinpath("openapi.yaml").read_bytes()
    )
    described["info"]["version"] = VERSION
    return described


def _download(name: str, header: list[str], rows: Iterable[list[Any]]) -> Response:
    """Streamed, since a cluster can be the whole collection."""
    form = asking.text("format") or "json"
    check_choice("format", form, ("csv", "json"))
    if form == "csv":  # without a byte order mark, Excel would not read it as UTF-8
        pieces, kind = chain("\ufeff", csv_lines(header, rows)), "text/csv"
    else:
        records = (
            ",\n" * bool(at) + json.dumps(dict(zip(header, row))) for at, row in enumerate(rows)
        )
        pieces, kind = chain("[", records, "]\n"), "application/json"
    disposition = {"Content-Disposition": f'attachment; filename="{name}.{form}"'}
    return Response(_chunks(pieces), mimetype=kind, headers=disposition)


def _chunks(pieces: Iterator[str]) -> Iterator[bytes]:
    while chunk := "".join(islice(pieces, _ROWS_PER_CHUNK)):
        yield chunk.encode(errors="replace")
