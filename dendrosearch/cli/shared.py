"""The arguments and options that several commands take."""

import sys
from collections.abc import Callable
from functools import reduce
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from dendrosearch.cli import shared

if TYPE_CHECKING:
    from dendrosearch import Collection

PATH = click.Path(path_type=Path, readable=False)

folder = click.argument("folder", metavar="DIR", type=PATH)
as_json = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
tree = click.option("--tree", metavar="NAME", help="Use this tree instead of the default one.")
port = click.option(
    "--port", type=click.IntRange(0, 65535), help="By default 8000, or any if that is taken."
)
topic_count = click.option("-k", type=int, metavar="N", help="Cut the tree into N topics.")
components = click.option(
    "--components",
    "n_components",
    type=int,
    metavar="L",
    help="The dimension of a co-clustering's embedding.",
)
cut = click.option(
    "--cut",
    type=click.Choice(["refined", "branches", "plain"]),
    help="plain undoes the last merges; branches spends no topic on outliers; refined, the "
    "default, then moves each document to the topic that suits it best.",
)
stop_labels = click.option(
    "--stop-labels",
    metavar="FILE",
    type=PATH,
    help="Phrases, one on each line, that no label may hold; adds to DIR/stop-labels.txt.",
)


def together(*options: Callable[[Any], Any]) -> Callable[[Any], Any]:
    return lambda command: reduce(lambda built, option: option(built), reversed(options), command)


ranking = together(
    click.option(
        "--ranker",
        metavar="NAME",
        help="default, bm25, cosine, lexical, semantic, pagerank, authorities or hubs.",
    ),
    click.option("--pagerank-weight", type=float, metavar="W", help="From 0 to 1; by default 0.2."),
    tree,
)


def topics(required: bool) -> Callable[[Any], Any]:
    return together(
        click.option(
            "--topics",
            metavar="FILE",
            required=required,
            type=PATH,
            help="TREC, SMART, JSON Lines or id<TAB>words.",
        ),
        listed(
            "--topic-fields",
            "topic_fields",
            str,
            "Of TREC topics: title (the default), desc, narr.",
        ),
        click.option(
            "--topic-numbers",
            type=click.Choice(["id", "position"]),
            help="Whether a topic goes by its id or by its position in the file.",
        ),
    )


def listed(flag: str, name: str, kind: type, help: str) -> Callable[[Any], Any]:
    """An option that takes values with commas between them, or can be repeated."""

    def split(
        context: click.Context, option: click.Parameter, texts: tuple[str, ...]
    ) -> tuple[Any, ...]:
        convert = click.types.convert_type(kind).convert
        return tuple(convert(v.strip(), option, context) for text in texts for v in text.split(","))

    return click.option(flag, name, metavar="A,B", multiple=True, callback=split, help=help)


def open_collection(folder: Path, stop_labels: Path | None = None) -> "Collection":
    start_numba()
    from dendrosearch import Collection
    from dendrosearch.data.sources.text import read_list

    return Collection.open(folder, stop_labels=read_list(stop_labels) if stop_labels else ())


def start_numba() -> None:
    """Numba imports SciPy's BLAS only to see if it is there, which takes a fifth of a search.

    No kernel here uses it, so it is hidden for that moment.
    """
    blas = "scipy.linalg.cython_blas"
    if blas not in sys.modules:
        sys.modules[blas] = None  # type: ignore[assignment]
        try:
            import_module("numba.np.arraymath")
        finally:
            del sys.modules[blas]


def given(options: dict[str, Any]) -> dict[str, Any]:
    """The options that the user set, so that the defaults stay in one place."""
    return {name: value for name, value in options.items() if value not in (None, ())}


at_scale = shared.together(
    click.option(
        "--exact/--approximate",
        default=None,
        help="The neighbours; by default exact while that takes only seconds.",
    ),
    click.option("--spark", metavar="MASTER", help="Run on Spark, such as local[*] or yarn."),
    click.option(
        "--driver-budget",
        type=float,
        metavar="MB",
        help="On Spark, merge in rounds until the graph fits in this; by default 2000.",
    ),
)
