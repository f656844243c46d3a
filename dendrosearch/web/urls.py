"""The addresses that a page links to."""

from functools import lru_cache
from typing import Any
from urllib.parse import quote_plus

from flask import Request

from dendrosearch.web.params import API_PARAMETERS

_RANKING = ("ranker", "pagerank_weight")
SETTINGS = ("tree", "strategy", *_RANKING, "grouping", "n_groups", "since", "date_field")
_REPEATED = ("filter", "relevant", "irrelevant")
_PASSING = dict.fromkeys(["offset", "edited"])

Parameters = list[tuple[str, str]]


class Urls:
    def __init__(self, request: Request) -> None:
        self._root, self._path = request.script_root, request.path
        self.here = self._root + self._path
        self._given = [(name, value) for name, value in request.args.items(multi=True) if value]
        self._first = dict(reversed(self._given))
        self._settings = self.only(*SETTINGS)

    def to(self, path: str, **parameters: Any) -> str:
        """Link to another view, with the same settings."""
        return self._address(path, self._settings, parameters)

    def changed(self, path: str | None = None, **parameters: Any) -> str:
        """Link to this view's first page, with some parameters set, or with None unset."""
        return self._address(path or self._path, self._given, _PASSING | parameters)

    def toggled(self, name: str, value: str, **parameters: Any) -> str:
        """Link to this view with one value of a repeatable parameter added, or taken away."""
        values = [each for key, each in self._given if key == name]
        values = [each for each in values if each != value] if value in values else [*values, value]
        return self._address(self._path, self._given, {name: values} | parameters)

    def marking(self, kind: str, doc_id: str) -> str:
        """Link to this view with a document's mark toggled, and without its opposite."""
        other = "irrelevant" if kind == "relevant" else "relevant"
        others = [own for _, own in self.only(other) if own != doc_id]
        return self.toggled(kind, doc_id, offset=None, **{other: others})

    def exploring(self, **parameters: Any) -> str:
        """Link to a cluster in the explorer, with the same query and kind of picture."""
        return self._address("/explore", self.only(*SETTINGS, "q", "filter", "view"), parameters)

    def narrowed(self, cluster: str | None) -> str:
        """Link to this view of another topic."""
        return self.changed(cluster=cluster)

    def api(self, path: str, **parameters: Any) -> str:
        """Link to this view in the API, which takes only the parameters it uses, each once."""
        names = set(API_PARAMETERS[f"/api/{path}"]) - {"format"}
        given = self.only(*names)
        kept = [(name, own) for name, own in given if name in _REPEATED or self._first[name] == own]
        unused = ["offset", "k", *["pagerank_weight"] * (self._first.get("ranker") != "pagerank")]
        unused += ["q"] * ("like" in self._first and "like" in names)
        return self._address(f"/api/{path}", kept, dict.fromkeys(unused) | parameters)

    def static(self, name: str) -> str:
        return f"{self._root}/static/{name}"

    def only(self, *names: str) -> Parameters:
        return [(name, value) for name, value in self._given if name in names]

    def without(self, *names: str) -> Parameters:
        return [(name, value) for name, value in self._given if name not in names]

    def _address(self, path: str, kept: Parameters, changes: dict[str, Any]) -> str:
        pairs = [_pair(name, value) for name, value in kept if name not in changes]
        for name, own in changes.items():
            if own:
                pairs += [_pair(name, value) for value in (own if type(own) is list else [own])]
        return f"{self._root}{path}?{'&'.join(pairs)}" if pairs else self._root + path


@lru_cache(1000)  # a page's hundred links mostly repeat the same few
def _pair(name: str, value: object) -> str:
    return f"{quote_plus(name)}={quote_plus(str(value), ':')}"
