"""Correcting the topic map from a page or through the API."""

import copy
import re
from collections.abc import Callable, Mapping
from dataclasses import asdict
from typing import Any

from flask import Blueprint, current_app, redirect, request
from flask.typing import ResponseReturnValue
from werkzeug.exceptions import Forbidden

from dendrosearch.base.errors import InputError, check_choice
from dendrosearch.topics.edits.replay import Edit
from dendrosearch.web import params
from dendrosearch.web.urls import Urls

blueprint = Blueprint("editing", __name__)

_LISTS, _NUMBERS = ("topics", "documents"), ("k", "edit")
_KEYS = {
    "rename": ("topic", "name"), "merge": ("topics", "name"), "split": ("topic", "k"),
    "move": ("documents", "topic"), "hide": ("topic",), "undo": ("edit",),
}  # fmt: skip


@blueprint.before_request
def refuse_strangers() -> None:
    """Refuse a write that the server does not allow, or that another site makes a browser send."""
    if not current_app.config["ALLOW_EDITS"]:
        raise Forbidden(
            "This server is read-only; editing needs --allow-edits, and a collection that is in "
            "a writable folder rather than an object store."
        )
    site, origin = map(request.headers.get, ("Sec-Fetch-Site", "Origin"))
    # Browsers send the first only to secure addresses, and programs send neither.
    is_own = (
        site == "same-origin" if site else not origin or origin.partition("://")[2] == request.host
    )
    if not is_own:
        raise Forbidden("An edit must come from this server's own pages.")


@blueprint.post("/api/edits")
def edit_by_api() -> dict[str, Any]:
    return asdict(_edit(*json_action(_KEYS)))


def json_action(keys: Mapping[str, tuple[str, ...]]) -> tuple[str, dict[str, Any]]:
    """Read a request's action, and check that the rest of its keys are those of that action."""
    if not isinstance(given := request.get_json(silent=True), dict):
        raise InputError("Send a JSON object, with the content type application/json.")
    check_choice("action", action := given.get("action"), keys)
    for key in given.keys() - {"action"}:
        check_choice(f"key of the action {action}", key, keys[str(action)])
    return str(action), given


@blueprint.post("/edits")
def edit_by_form() -> ResponseReturnValue:
    form, links = request.form, Urls(request)
    check_choice("action", action := form.get("action", ""), _KEYS)
    given: dict[str, Any] = {
        key: form.getlist(key) if key in _LISTS else form[key] for key in form if form[key]
    }
    for key in given.keys() & _NUMBERS:
        given[key] = int(given[key]) if re.fullmatch("[0-9]{1,9}", given[key]) else given[key]
    edit = _edit(action, given)
    if action == "undo":
        return redirect(links.to("/edits", undone=edit.id), 303)
    cluster = edit.topics[0] if action in ("rename", "move") else None
    if action in ("merge", "split"):  # the parent shows what came of it
        cluster = params.collection().latest().explore(edit.topics[0], k=1).path[-2].id
    return redirect(links.to("/explore", cluster=cluster, edited=edit.id), 303)


def _edit(action: str, given: dict[str, Any]) -> Edit:
    collection = copy.copy(params.collection())  # other threads go on reading the shared one
    if missing := [key for key in _KEYS[action][:1] if key not in given and action != "undo"]:
        raise InputError(f"Choose the {missing[0]} to {action}.")
    actions: dict[str, Callable[..., Edit]] = {
        "rename": collection.rename_topic, "merge": collection.merge_topics,
        "split": collection.split_topic, "move": collection.move, "hide": collection.hide_topic,
        "undo": collection.undo,
    }  # fmt: skip
    return actions[action](*map(({"k": 2} | given).get, _KEYS[action]))
