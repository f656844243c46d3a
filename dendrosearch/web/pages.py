"""The pages. Each is whole without JavaScript, and its address holds all of its state."""

import re
from collections.abc import Iterator
from typing import Any

from flask import Blueprint, current_app, g, redirect, render_template, request
from flask.typing import ResponseReturnValue
from werkzeug.exceptions import HTTPException

from dendrosearch.base.errors import counted
from dendrosearch.data.documents import as_text, is_address
from dendrosearch.export.sparklines import sparkline
from dendrosearch.indexer.fields import LINKS, field_name
from dendrosearch.retrieval.answers import Answer, Branch
from dendrosearch.retrieval.groups.grouper import find_group
from dendrosearch.retrieval.options import GROUPINGS, STRATEGIES
from dendrosearch.retrieval.scope import filter_tag
from dendrosearch.topics.map.stored import MAP_PREFIX, ROOT
from dendrosearch.web import params
from dendrosearch.web.dendrogram import dendrogram
from dendrosearch.web.reading import Reading
from dendrosearch.web.urls import Urls

blueprint = Blueprint("pages", __name__)

PAGE_SIZE = 10

# The settings follow a reader from page to page, so each page takes them all.
_PARAMETERS = [
    "q",
    "like",
    "id",
    "cluster",
    "view",
    "named",
    "field",
    "edited",
    "undone",
    "name",
    "at",
    *params.STOPPING,
    *params.SEARCHING,
]


@blueprint.get("/")
def search() -> ResponseReturnValue:
    if not any((params.text(name) or "").strip() for name in ("q", "like", "relevant", "filter")):
        if within := params.text("within"):
            return redirect(Urls(request).to("/explore", cluster=within))
        return page("home.html", level=params.level(k=1, offset=0) if g.info["trees"] else None)
    kept, lost = params.marks()
    group, like, within = map(params.text, ("group", "like", "within"))
    answer = params.answer(facets=True, **kept)
    return page(
        "search.html",
        answer=answer,
        chosen=find_group(answer.groups, group) if group else None,
        like=params.collection().document(like) if like else None,
        within=params.collection().explore(within, k=1).path[-1] if within else None,
        narrowing=[
            f"{field}:{value}"
            for field, value in params.options(params.LISTING).get("filters", [])
            if group and filter_tag(field, [value]) not in group.split(".")
        ],
        marks=kept["relevant"],
        rejected=kept["irrelevant"],
        lost_marks=lost,
    )


@blueprint.get("/explore")
def explore() -> str:
    level = params.level()
    tree = dendrogram(level.path) if params.text("view") == "tree" else None
    may_edit, number = _may_edit(level.path), request.args.get("edited", type=int)
    edits = params.collection().edits() if level.path[0].id.startswith(MAP_PREFIX) else []
    hidden = len(params.collection()) - level.path[0].size if _is_shown(level.path[-1:]) else 0
    done = next((edit for edit in edits if edit.id == number), None)
    values = {"may_edit": may_edit, "done": done, "hidden": hidden}
    return page("explore.html", level=level, here=level.path[-1], tree=tree, **values)


@blueprint.get("/trends")
def trends() -> str:
    return page("trends.html", trends=params.trends(), path=_path(), sparkline=sparkline)


@blueprint.get("/crosstab")
def crosstab() -> str:
    counts = params.crosstab()
    shares = (n / own.total for row in counts.rows for n, own in zip(row.counts, counts.columns))
    return page("crosstab.html", counts=counts, path=_path(), highest=max(shares))


@blueprint.get("/edits")
def edits() -> str:
    return page("edits.html", edits=params.collection().edits())


@blueprint.get("/document")
def document() -> str:
    context = params.context()
    fields, may_edit = list(fields_of(context.fields)), _may_edit(context.path)
    topic = context.path[-1].id if _is_shown(context.path) else None
    near = params.collection().explore(topic, k=1) if may_edit else None
    return page(
        "document.html",
        document=context,
        fields=fields,
        near=near,
        reading=Reading(context, request.args.get("at", type=int)),
    )


def _may_edit(path: list[Branch]) -> bool:
    return bool(current_app.config["ALLOW_EDITS"] and path and path[0].id.startswith(MAP_PREFIX))


def _is_shown(path: list[Branch]) -> bool:
    """Whether a path starts at the map's root, and not at a tree's or among the hidden topics."""
    return bool(path and re.fullmatch(rf"{MAP_PREFIX}\w+-{ROOT}", path[0].id))


def _path() -> list[Branch]:
    return params.collection().explore(params.text("cluster"), tree=params.text("tree"), k=1).path


def error_page(error: HTTPException) -> str:
    return page("error.html", error=error)


def page(template: str, **values: Any) -> str:
    choices = {
        "tree": list(g.info["trees"]),
        "strategy": STRATEGIES,
        "ranker": g.info["rankers"],
        "grouping": GROUPINGS,
    }
    offset = request.args.get("offset", 0, int)
    paging = {"offset": offset, "page_size": request.args.get("k", PAGE_SIZE, int)}
    values["unused"] = list(params.unused(_PARAMETERS))
    shared = {"info": g.info, "args": request.args, "links": Urls(request), "choices": choices}
    return render_template(template, **shared, **paging, **values)


def fields_of(fields: dict[str, Any]) -> Iterator[tuple[str, list[tuple[str, str | None]]]]:
    """Yield each field's values as text, each with the address that it leads to, if any."""
    links, collection = Urls(request), params.collection()

    def target(field: str, value: str, count: int) -> str | None:
        if field == LINKS and value in collection:
            return links.to("/document", id=value)
        if is_address(value):
            return value
        is_category = field != LINKS and len(value) <= 60 and count <= 50
        return links.to("/", filter=f"{field}:{value}") if is_category else None

    for name, own in fields.items():
        values = [as_text(value).strip() for value in (own if isinstance(own, list) else [own])]
        if any(values):
            yield name, [(value, target(field_name(name), value, len(values))) for value in values]


@blueprint.app_template_filter()
def pieces(text: str, highlights: list[tuple[int, int]]) -> Iterator[tuple[str, int | None]]:
    """Split a text at its highlights. A piece that is a match comes with where it starts."""
    at = 0
    for start, end in highlights:
        yield text[at:start], None
        yield text[start:end], start
        at = end
    yield text[at:], None


@blueprint.app_template_filter()
def besides(answer: Answer) -> str:
    """Describe the hits that a page's count of results leaves out."""
    others = [f"{answer.related:,} related"] * bool(answer.related and answer.total)
    others += [counted(answer.copies, "identical copy", "identical copies")] * bool(answer.copies)
    return f", plus {' and '.join(others)}" if others else ""


@blueprint.app_template_test()
def file_name(key: str) -> bool:
    return bool(re.search(r"\.[A-Za-z]\w{0,4}$", key)) and not is_address(key)


@blueprint.app_template_filter()
def count(number: int, *noun: str) -> str:
    return counted(number, *noun) if noun else f"{number:,}"


@blueprint.app_template_filter()
def share(part: int, whole: int) -> str:
    return "<1%" if 0 < 100 * part < whole else f"{part / whole:.0%}"


@blueprint.app_template_filter()
def unwrapped(text: str) -> str:
    """Join the lines of prose that was wrapped for a terminal. Lists and code keep theirs.

    No character moves, so highlights still fit.
    """
    return re.sub(r"(?<=[^\n]{50})\n(?=[\w(\"“$])(?!\d+[.)] )", " ", text)
