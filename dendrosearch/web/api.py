"""The JSON API, which openapi.yaml describes."""

import json
from collections.abc import Iterable, Iterator
from functools import cache
from importlib.resources import files
from itertools import chain
from typing import Any

import yaml
from flask import Blueprint, Response, g, jsonify, request

from dendrosearch.base.errors import InputError, check_choice
from dendrosearch.base.options import Option
from dendrosearch.base.version import VERSION
from dendrosearch.export.tables import MEDIA_TYPES, Table, encoded_chunks
from dendrosearch.retrieval.answers import HIT_COLUMNS
from dendrosearch.web import params

blueprint = Blueprint("api", __name__, url_prefix="/api")

_PUBLIC_COUNTS = ("documents", "terms", "links")
_PUBLIC_FACTS = ("name", *_PUBLIC_COUNTS, "fields", "field_types", "date_fields", "trees")
_PASSAGE_KEYS = ("q", "k", "offset", "ranker", "filters", "within", "vector")
_JSON_TYPES = {int: "integer", float: "number", bool: "boolean"}


@blueprint.before_app_request
def refuse_unused_parameters() -> None:
    known = params.API_PARAMETERS.get(request.path)
    if known and (why := next(params.unused(known), "")):
        raise InputError(why)


@blueprint.get("/search")
def search() -> dict[str, Any]:
    return params.answer().to_dict()


@blueprint.route("/passages", methods=["GET", "POST"])
def passages() -> dict[str, Any]:
    if request.method != "POST":
        given = params.options(params.RETRIEVING) | {"q": params.text("q") or ""}
    elif request.args or not isinstance(given := request.get_json(silent=True), dict):  # type: ignore[assignment]
        raise InputError("Send only a JSON object, with the content type application/json.")
    for key in given:
        check_choice("key", key, _PASSAGE_KEYS)
    return {"passages": list(map(vars, params.passages(given)))}


@blueprint.get("/explore")
def explore() -> dict[str, Any]:
    return params.level().to_dict()


@blueprint.get("/document")
def document() -> dict[str, Any]:
    return params.context().to_dict()


@blueprint.get("/trends")
def trends() -> dict[str, Any]:
    return params.trends().to_dict()


@blueprint.get("/crosstab")
def crosstab() -> dict[str, Any] | Response:
    counts = params.crosstab()
    return counts.to_dict() if _format() == "json" else _file("topics", counts.table())


@blueprint.get("/edits")
def edits() -> dict[str, Any]:
    return {"edits": list(map(vars, params.collection().edits()))}


@blueprint.get("/suggest")
def suggest() -> dict[str, Any]:
    return {"suggestions": params.collection().suggest(params.text("q") or "")}


@blueprint.get("/download/results")
def download_results() -> Response:
    rows = (vars(result) | {"rank": rank} for rank, result in enumerate(params.results(), 1))
    return _download("results", list(HIT_COLUMNS), rows)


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
    return jsonify(description() | {"servers": [{"url": request.script_root or "/"}]})


@cache
def description() -> dict[str, Any]:
    source = files(__package__).joinpath("openapi.yaml")
    described: dict[str, Any] = yaml.safe_load(source.read_bytes())
    described["info"]["version"] = VERSION
    for path, operations in described["paths"].items():
        words = path.removesuffix(".json").split("/")[2:]
        for method in operations.keys() & {"get", "post"}:
            operations[method]["operationId"] = "_".join([method, *words])
        own = operations["get"].setdefault("parameters", [])
        names = set(params.API_PARAMETERS.get(path, ())) - {each["name"] for each in own}
        own += [_parameter(*pair) for pair in params.DESCRIBED.items() if pair[0] in names]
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


def _format() -> str:
    check_choice("format", form := params.text("format") or "json", ("json", *MEDIA_TYPES))
    return form


def _download(name: str, header: list[str], rows: Iterable[dict[str, Any]]) -> Response:
    """Send rows as a table with their documents' text, topics and fields, or else as JSON."""
    if _format() != "json":
        return _file(name, params.collection().table(rows, header))
    records = (
        ",\n" * bool(at) + json.dumps({key: row[key] for key in (*header, "fields")})
        for at, row in enumerate(rows)
    )
    return attachment(
        f"{name}.json", encoded_chunks(chain("[", records, "]\n")), "application/json"
    )


def _file(name: str, table: Table) -> Response:
    return attachment(f"{name}.{_format()}", table.chunks(_format()), MEDIA_TYPES[_format()])


def attachment(name: str, chunks: Iterator[bytes], kind: str) -> Response:
    disposition = {"Content-Disposition": f'attachment; filename="{name}"'}
    return Response(chunks, mimetype=kind, headers=disposition)
