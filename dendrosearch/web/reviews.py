"""Reviews: the screening page, the list of them, and the same through the API."""

from typing import Any

from flask import Blueprint, Response, redirect, request
from flask.typing import ResponseReturnValue

from dendrosearch.base.errors import InputError, check_choice, tidy_name
from dendrosearch.collection.review import FORMATS, Review
from dendrosearch.data.citations import byline_of
from dendrosearch.retrieval.answers import as_json
from dendrosearch.web import params
from dendrosearch.web.api import attachment
from dendrosearch.web.editing import json_action, refuse_strangers
from dendrosearch.web.pages import fields_of, page
from dendrosearch.web.reading import Reading
from dendrosearch.web.urls import Urls

blueprint = Blueprint("reviews", __name__)

RECENT_MARKS = 5
_KEYS = {
    "start": ("name", "query", "relevant", "irrelevant"), "mark": ("name", "id", "relevant"),
    "skip": ("name", "id"), "undo": ("name",), "delete": ("name",),
}  # fmt: skip


@blueprint.get("/reviews")
def reviews() -> str:
    return page("reviews.html", reviews=[own.progress() for own in params.collection().reviews()])


@blueprint.get("/review")
def screening() -> str:
    collection, review = params.collection(), _opened(params.text("name"))
    progress, marks = review.progress(**params.options(params.STOPPING)), review.marks()
    hit = None if params.text("id") else next(iter(review.next()), None)
    key = hit.id if hit else params.text("id")
    document = collection.context(key, k=1, query=progress.query) if key else None
    return page(
        "review.html",
        progress=progress,
        document=document,
        fields=list(fields_of(document.fields)) if document else [],
        byline=byline_of(document.fields) if document else "",
        reading=Reading(document, None) if document else None,
        copies=hit.copies if hit else 0,
        marks=marks,
        recent=list(map(collection.document, list(marks)[: -RECENT_MARKS - 1 : -1])),
        places=review.topics(),
    )


@blueprint.get("/api/reviews")
def reviews_by_api() -> dict[str, Any]:
    return {"reviews": [own.progress().to_dict() for own in params.collection().reviews()]}


@blueprint.get("/api/review")
def review_by_api() -> dict[str, Any]:
    return _described(_opened(params.text("name")))


@blueprint.get("/api/download/review")
def download() -> Response:
    review, form = _opened(params.text("name")), params.text("format") or "csv"
    chunks = review.chunks(form, **params.options(params.EXPORTING))
    return attachment(f"review.{form}", chunks, FORMATS[form])


@blueprint.post("/api/review")
def change_by_api() -> dict[str, Any]:
    refuse_strangers()
    action, given = json_action(_KEYS)
    review, _ = _change(action, given)
    return {"deleted": review.name} if action == "delete" else _described(review)


@blueprint.post("/review")
def change_by_form() -> ResponseReturnValue:
    refuse_strangers()
    form, links = request.form, Urls(request)
    given: dict[str, Any] = form.to_dict()
    if (action := form.get("action", "")) in ("yes", "no"):
        action, given["relevant"] = "mark", action == "yes"
    check_choice("action", action, _KEYS)
    if action == "start":
        given |= {key: form.getlist(key) for key in ("relevant", "irrelevant")}
    review, shown = _change(action, given)
    if action == "delete":
        return redirect(links.to("/reviews"), 303)
    return redirect(links.changed(name=review.name, id=shown), 303)


def _opened(name: object) -> Review:
    if name is None:
        raise InputError("Name a review with name.")
    return params.collection().review(str(name), create=False)


def _described(review: Review) -> dict[str, Any]:
    k = params.options({"k": params.SEARCHING["k"]}).get("k", 1)
    progress = review.progress(**params.options(params.STOPPING)).to_dict()
    return progress | {"next": as_json(review.next(k)), "topics": as_json(review.topics())}


def _change(action: str, given: dict[str, Any]) -> tuple[Review, str | None]:
    """Also return the id of any document that is to be marked again."""
    if action == "start":
        return _start(given), None
    review = _opened(given.get("name"))
    if action == "undo":
        undone = review.undo()
        return review, undone[0] if len(undone) == 1 else None
    if action == "delete":
        review.delete()
    elif "id" not in given:
        raise InputError(f"Name the document to {action} with id.")
    elif action == "skip":
        review.skip(given["id"])
    else:
        review.mark(given["id"], given.get("relevant"))  # type: ignore[arg-type]
    return review, None


def _start(given: dict[str, Any]) -> Review:
    collection, name = params.collection(), tidy_name("review", given.get("name"))
    if name in (own.name for own in collection.reviews()):
        raise InputError(f"There is a review called “{name}” already; choose another name.")
    marks: dict[str, bool] = {}
    for key in ("irrelevant", "relevant"):
        if not isinstance(ids := given.get(key, []), list):
            raise InputError(f"{key} must be a list of ids.")
        marks |= {collection.document(own).id: key == "relevant" for own in ids}
    review = collection.review(name, given.get("query"))
    if marks:
        review.add_marks(marks)
    return review
