"""The commands that answer queries."""

import shutil
import textwrap
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

import dendrosearch
from dendrosearch.base.errors import counted
from dendrosearch.base.progress import stage
from dendrosearch.cli import shared
from dendrosearch.cli.terminal import print_file, print_json, printable

if TYPE_CHECKING:
    from dendrosearch.retrieval.answers import Answer, Hit

_SHOWN_MEMBERS = 5


@click.command()
@shared.folder
@click.argument("query", metavar="QUERY", nargs=-1, required=True)
@click.option("-k", default=10, show_default=True, help="The number of hits to show.")
@shared.ranker
@shared.tree
@shared.as_json
def search(folder: Path, query: tuple[str, ...], as_json: bool, **options: Any) -> None:
    """Print ranked hits, the best cluster and labelled groups.

    \b
    dendrosearch search my-docs "lung tissue"
    """
    answer = dendrosearch.Collection.open(folder).search(" ".join(query), **options)
    if as_json:
        print_json(answer.to_dict())
    else:
        print_answer(answer)


@click.command()
@shared.folder
@click.option(
    "--topics",
    metavar="FILE",
    required=True,
    type=shared.PATH,
    help="SMART, JSON Lines or id<TAB>words.",
)
@click.option("-k", default=1000, show_default=True, help="The number of hits for each topic.")
@shared.ranker
def run(folder: Path, topics: Path, k: int, ranker: str) -> None:
    """Print a TREC run for a file of topics.

    \b
    dendrosearch run med --topics MED.QRY > med.run
    """
    from dendrosearch.data.runs import run_lines
    from dendrosearch.data.topics import read_topics

    collection, queries = dendrosearch.Collection.open(folder), read_topics(topics)
    lines = []  # held back, so that an error leaves no half of a run to be evaluated
    with stage("Ranking", len(queries)) as advance:
        for topic, words in queries.items():
            lines.append(
                run_lines(topic, collection.rank(words, k, ranker), f"dendrosearch-{ranker}")
            )
            advance(1)
    print_file("".join(lines))


def print_answer(answer: "Answer") -> None:
    if answer.note:
        click.echo(printable(answer.note))
    if not answer.hits:
        return
    _heading(f"{counted(answer.total, 'hit')} for “{printable(answer.query)}”", first=True)
    for rank, hit in enumerate(answer.hits, 1):
        _print_hit(rank, hit)
    if best := answer.best:
        _heading(f"Best cluster: {best.label} ({counted(best.size, 'document')})")
        more = ", …" if best.size > _SHOWN_MEMBERS else ""
        click.echo(f"  Terms: {', '.join(best.terms)}")
        click.echo(printable(f"  Documents: {', '.join(best.doc_ids[:_SHOWN_MEMBERS])}{more}"))
    _heading(f"Groups of the top {counted(sum(len(g.doc_ids) for g in answer.groups), 'hit')}")
    for group in answer.groups:
        terms = click.style(", ".join(group.terms[:5]), dim=True)
        click.echo(f"{len(group.doc_ids):5}  {group.label}  {terms}".rstrip())


def _heading(text: str, first: bool = False) -> None:
    click.secho(text if first else f"\n{text}", bold=True)


def _print_hit(rank: int, hit: "Hit") -> None:
    notes = [hit.id] if hit.title and hit.title != hit.id else []
    notes += [f"{hit.score:.2f}"] + ["related"] * hit.related
    notes += [f"and {hit.copies:,} identical"] * bool(hit.copies)
    title = click.style(printable(hit.title or hit.id), fg="cyan")
    click.echo(f"\n{rank:3}. {title}  {click.style(printable(' · '.join(notes)), dim=True)}")
    # Control characters cannot be in a snippet, so two can mark the matches while it is wrapped.
    marked = hit.snippet
    for start, end in reversed(hit.highlights):
        marked = f"{marked[:start]}\1{marked[start:end]}\2{marked[end:]}"
    bold, plain = click.style("\0", bold=True).split("\0")
    for line in textwrap.wrap(marked, min(shutil.get_terminal_size().columns, 110) - 6):
        click.echo(f"     {line}".replace("\1", bold).replace("\2", plain))
