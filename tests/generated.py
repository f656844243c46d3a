"""The files that are made from the code. `make generated` writes them, and a test compares them."""

import json
import sys
import tempfile
from pathlib import Path
from unittest.mock import patch

import click

from dendrosearch import Collection
from dendrosearch.base.compiling import ahead, forms
from dendrosearch.base.parallel.threads import on_one_thread
from dendrosearch.cli import commands
from dendrosearch.clustering.options import CUTS, LINKAGE_NAMES
from dendrosearch.retrieval.options import GROUPINGS, STRATEGIES
from dendrosearch.web import create_app
from tests.corpus import make_records

ROOT = Path(__file__).parents[1]
REFERENCE = ROOT / "docs" / "commands.md"
QUERIES = (
    'otters "sourdough bread"', '"flour yeast"~3 -chess', "ott* OR bred~1", "the", "otterz", "x1",
    "title:oven year:>2020", "river-otters", "On crust and rye", "sourdoughbread", "the of crust",
)  # fmt: skip


def command_reference() -> str:
    def shown(command, parent=None):
        name = command.name if parent else "dendrosearch"
        context = click.Context(
            command, parent, name, terminal_width=96, **command.context_settings
        )
        return context, f"```text\n{command.get_help(context)}\n```\n"

    root, text = shown(commands)
    parts = ["# Commands\n", "This page is made from the help that each command prints.\n", text]
    for name, command in commands.commands.items():
        parts += [f"## `{name}`\n", shown(command, root)[1]]
    return "\n".join(parts)


def records(count=80):
    """Short documents, with the fields that features need."""
    return [
        own | {"year": 2018 + n % 8, "date": f"2025-{1 + n % 12:02}-01", "links": ["river-1"]}
        for n, own in enumerate(make_records(count))
    ]


def with_vectors(documents):
    return [own | {"v": [n % 7, n % 5, 1, len(own["topic"])]} for n, own in enumerate(documents)]


def index_and_search(folder):
    Collection.build(records(), folder / "short").search("river otters").to_dict()


def pages(folder):
    client = create_app(folder / "short", allow_edits=True).test_client()
    for page in ("/?q=otters", "/explore", "/trends", "/crosstab?field=year", "/api/suggest?q=ot"):
        assert client.get(page).status_code == 200
    book = {"id": "book", "text": "\n\n".join(own["text"] for own in make_records(20))}
    Collection.build([*records(), book], folder / "long")
    Collection.build(with_vectors(records()), folder / "vectors", vector_field="v")
    for path in (folder / "short", folder / "long", folder / "vectors"):
        browse(Collection.open(path))
    old = Collection.open(ROOT / "tests" / "stored" / "format-1")
    words = next(iter(old)).text.split()
    for query in (" ".join(words[:3]), '"{} {}"'.format(*words), next(iter(old)).title):
        old.search(query, facets=True).to_dict()
        old.explore(query=query).to_dict()


def browse(collection):
    for query in QUERIES:
        collection.search(query, facets=True).to_dict()
    for name, values in {"grouping": GROUPINGS, "strategy": STRATEGIES}.items():
        for value in values:
            collection.search("otters price", **{name: value}).to_dict()
    for ranker in sorted(set(collection.info()["rankers"]) - {"semantic", "whoosh"}):
        collection.search("otters price", ranker=ranker, relevant=["river-1"]).to_dict()
    collection.similar("river-1").to_dict()
    collection.passages("otters")
    collection.context("river-1", query="otters")
    for tree in (None, "default"):
        level = collection.explore(query="otters", tree=tree)
        collection.explore(level.path[0].children[0].id, tree=tree).to_dict()
    collection.trends().to_dict()
    review = collection.review("all", "otters")
    for is_relevant in (True, False, True):
        review.mark(review.next(1)[0].id, is_relevant)
    first, second, *_ = (topic.id for topic in collection.overview().topics)
    collection.move("river-1", first)
    collection.split_topic(second)
    collection.overview().to_dict()


def the_rest(folder):
    for name in ("short", "long", "vectors"):
        collection = Collection.open(folder / name)
        collection.add(with_vectors(records(82)[-2:]))
        collection.remove("river-2")
        collection.cluster(exact=False)
        collection.overview(3).to_dict()
    collection = Collection.open(folder / "short")
    for options in (
        *({"linkage": linkage} for linkage in LINKAGE_NAMES),
        {"dense": True}, {"threshold": 0.2}, {"percentile": 90}, {"similarity": "gaussian"},
        {"similarity": "ft-sim"}, {"method": "shcoclust"}, {"method": "shcoclust", "exact": False},
        {"method": "dhillon", "n_clusters": 4},
    ):  # fmt: skip
        collection.cluster("other", **options)
    for cut in CUTS:
        collection.overview(3, cut=cut).to_dict()
    collection.evaluate({"1": "otters"}, {"1": {"river-1": 1, "river-3": 1}}, review=True)
    collection.evaluate(labels="topic")
    collection.term_matrix(counts=True)
    collection.to_frame()
    with patch("dendrosearch.clustering.ahc.rounds._MANY_EDGES", 0):  # as for a large collection
        collection.cluster()


def kernel_forms() -> str:
    """Use every feature, in a process that has called no kernel yet and has one thread."""
    groups = []
    with tempfile.TemporaryDirectory() as folder, on_one_thread():
        for group, use in zip(forms.GROUPS, (index_and_search, pages, the_rest)):
            before = len(ahead.used)
            use(Path(folder))
            assert all(forms.Form.from_json(own.to_json()) == own for own in ahead.used)
            lines = ",\n".join(json.dumps(form.to_json()) for form in ahead.used[before:])
            groups.append(f'"{group}": [\n{lines}\n]')
    return "{\n" + ",\n".join(groups) + "\n}\n"


def lines_of(text):
    """Sort the lines of each group, as two threads may reach their kernels in either order."""
    return [sorted(line.rstrip(",") for line in own.splitlines()) for own in text.split('": [\n')]


if __name__ == "__main__":
    made = {REFERENCE: command_reference(), forms.LIST: kernel_forms()}
    stale = [path for path, text in made.items() if lines_of(path.read_text()) != lines_of(text)]
    if "--check" in sys.argv:
        sys.exit(f"Run `make generated`: {stale[0].name} is stale." if stale else 0)
    for path in stale:
        path.write_text(made[path])
