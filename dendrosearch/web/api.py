"""The JSON API, which openapi.yaml describes."""

import json
from collections.abc import Iterable, Iterator
from functools import cache
from importlib.resources import files
from itertools import chain, islice
from typing import Any

import yaml
from flask import Blueprint, Response, g, jsonify, request

from dendrosearch.base.errors import InputError, check_choice
from dendrosearch.base.options import Option
from dendrosearch.base.version import VERSION
from dendrosearch.data.documents import as_text
from dendrosearch.export.formats import csv_lines
from dendrosearch.web import params

blueprint = Blueprint("api", __name__, url_prefix="/api")

_PUBLIC_COUNTS = ("documents", "terms", "links")
_PUBLIC_FACTS = ("name", *_PUBLIC_COUNTS, "fields", "field_types", "date_fields", "trees")
_ROWS_PER_CHUNK = 500
_JSON_TYPES = {int: "integer", float: "number", bool: "boolean"}


@blueprint.before_request
def refuse_unused_parameters() -> None:
    known = params.API_PARAMETERS.get(request.path)
    if known and (why := next(params.unused(known), "")):
        raise InputError(why)


@blueprint.get("/search")
def search() -> dict[str, Any]:
    return params.answer().to_dict()


@blueprint.get("/explore")
def explore() -> dict[str, Any]:
    return params.level().to_dict()


@blueprint.get("/document")
def document() -> dict[str, Any]:
    return params.context().to_dict()


@blueprint.get("/suggest")
def suggest() -> dict[str, Any]:
    return {"suggestions": params.collection().suggest(params.text("q") or "")}


@blueprint.get("/download/results")
def download_results() -> Response:
    header = ["rank", "id", "title", "score", "group", "snippet", "link", "related"]
    rows = (vars(result) | {"rank": rank} for rank, result in enumerate(params.results(), 1))
    return _download("results", header, rows)


@blueprint.get("/download/cluster")
def download_cluster() -> Response:
    members = params.collection().members(params.text("cluster"), tree=params.text("tree"))
    return _download("cluster", ["id", "title", "link"], map(vars, members))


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
    source = files(__package__).joinpath("openapi.yaml")
    described: dict[str, Any] = yaml.safe_load(source.read_bytes())
    described["info"]["version"] = VERSION
    for path, operations in described["paths"].items():
        own = operations["get"].setdefault("parameters", [])
        names = set(params.API_PARAMETERS.get(path, ())) - {each["name"] for each in own}
        own += [_parameter(*pair) for pair in params.SEARCHING.items() if pair[0] in names]
    return described


def _parameter(name: str, option: Option) -> dict[str, Any]:
    """Describe an option as OpenAPI does."""
    schema: dict[str, Any] = {"type": _JSON_TYPES.get(option.type, "string")}
    if option.is_list:
        schema = {"type": "array", "maxItems": params.MAX_REPEATS, "items": schema}
    else:
        facts = list(option.choices) or None, option.least, option.most, option.default
        named = zip(("enum", "minimum", "maximum", "default"), facts)
        schema |= {key: fact for key, fact in named if fact is not None}
    return {"name": name, "in": "query", "schema": schema, "description": option.help}


def _download(name: str, header: list[str], rows: Iterable[dict[str, Any]]) -> Response:
    """Stream rows as CSV or JSON, each with the `header`'s keys and its document's fields."""
    form = params.text("format") or "json"
    check_choice("format", form, ("csv", "json"))
    if form == "csv":
        columns = params.collection().columns()
        names = [*header, *(f"fields.{own}" if own in header else own for own in columns)]
        cells = (
            [*map(row.get, header), *(_cell(row["fields"].get(own)) for own in columns)]
            for row in rows
        )
        # Without a byte order mark, Excel would not read it as UTF-8.
        pieces, kind = chain("\ufeff", csv_lines(names, cells)), "text/csv"
    else:
        records = (
            ",\n" * bool(at) + json.dumps({key: row[key] for key in (*header, "fields")})
            for at, row in enumerate(rows)
        )
        pieces, kind = chain("[", records, "]\n"), "application/json"
    disposition = {"Content-Disposition": f'attachment; filename="{name}.{form}"'}
    return Response(_chunks(pieces), mimetype=kind, headers=disposition)


def _cell(value: object) -> str:
    if isinstance(value, dict):
        return json.dumps(value, ensure_ascii=False)
    return "; ".join(map(_cell, value)) if isinstance(value, list) else as_text(value)


def _chunks(pieces: Iterator[str]) -> Iterator[bytes]:
    while chunk := "".join(islice(pieces, _ROWS_PER_CHUNK)):
        yield chunk.encode(errors="replace")
