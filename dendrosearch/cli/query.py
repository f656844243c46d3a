"""The commands that answer queries."""

from pathlib import Path
from typing import Any

import click

from dendrosearch.base.progress import log, stage
from dendrosearch.cli import shared
from dendrosearch.cli.answers import print_answer, where
from dendrosearch.cli.terminal import print_file, print_json, printable
from dendrosearch.eval.options import TestbedOptions, TopicOptions
from dendrosearch.retrieval.options import Request

_answering = shared.together(
    shared.options(Request),
    click.option("--open", "opens", is_flag=True, help="Show each group's top hits and subgroups."),
    shared.stop_labels,
    shared.as_csv,
    shared.as_json,
)


@click.command()
@shared.folder
@click.argument("query", metavar="QUERY", nargs=-1, required=True)
@_answering
def search(query: tuple[str, ...], **options: Any) -> None:
    """Print ranked hits, the best cluster and labelled groups.

    A query may have "phrases", AND, OR, NOT, -word, (brackets), title:word, field:value,
    field:>number, field:[low TO high], prefix* and fuzzy~.

    \b
    dendrosearch search my-docs "lung tissue"
    dendrosearch search my-docs '"heat flow" -wing year:>2019'
    """
    _answer("search", " ".join(query), **options)


@click.command()
@shared.folder
@click.argument("doc_id", metavar="ID")
@_answering
def similar(doc_id: str, **options: Any) -> None:
    """Print more documents like one of the collection's.

    \b
    dendrosearch similar my-docs 2503.11731
    """
    _answer("similar", doc_id, **options)


def _answer(
    method: str,
    asked: str,
    folder: str,
    stop_labels: Path | None,
    opens: bool,
    as_csv: bool,
    as_json: bool,
    **options: Any,
) -> None:
    collection = shared.open_collection(folder, stop_labels)
    answer = getattr(collection, method)(asked, **shared.given(options))
    if as_json:
        print_json(answer.to_dict())
    elif as_csv:
        from dendrosearch.retrieval.answers import HIT_COLUMNS

        for note in filter(
            None, [answer.note, answer.suggestion and f"Did you mean {answer.suggestion}?"]
        ):
            log.warning("%s", note)
        print_file("".join(collection.table(answer.rows(), HIT_COLUMNS).csv_lines()))
    else:
        print_answer(collection, answer, opens or options["grouping"] is not None)


@click.command()
@shared.folder
@click.argument("words", metavar="WORDS", nargs=-1, required=True)
@shared.options(Request, "k", "ranker", "within")
@shared.as_json
def passages(folder: str, words: tuple[str, ...], as_json: bool, **options: Any) -> None:
    """Print the best passages of any documents, for plain words.

    \b
    dendrosearch passages manuals how do I read a spreadsheet -k 3
    """
    found = shared.open_collection(folder).passages(" ".join(words), **shared.given(options))
    if as_json:
        print_json({"passages": list(map(vars, found))})
        return
    for own in found:
        click.secho(printable(" · ".join(filter(None, [own.id, where(own)]))), fg="cyan")
        click.echo("\n".join(map(printable, own.text.splitlines())) + "\n")
    if not found:
        click.echo("No passage has any of these words.")


@click.command()
@shared.folder
@shared.options(TestbedOptions, "topics", required=True)
@shared.options(TopicOptions)
@click.option("-k", default=1000, show_default=True, help="The number of hits for each topic.")
@shared.options(Request, "ranker", "k1", "b", "pagerank_weight", "tree")
def run(
    folder: str, topics: str, topic_fields: list[str], topic_numbers: str | None, **options: Any
) -> None:
    """Print a TREC run for a file of topics, which are read as plain words.

    \b
    dendrosearch run med --topics MED.QRY > med.run
    """
    from dendrosearch.data.testsets.runs import run_lines
    from dendrosearch.data.testsets.topics import by_position, read_topics

    collection, queries = shared.open_collection(folder), read_topics(topics, topic_fields)
    if topic_numbers == "position":
        queries = by_position(queries)
    name = f"dendrosearch-{options['ranker'] or 'default'}"
    lines = []  # held back, so that an error leaves no half of a run to be evaluated
    with stage("Ranking", len(queries)) as advance:
        for topic, words in queries.items():
            lines.append(run_lines(topic, collection.rank(words, **shared.given(options)), name))
            advance(1)
    print_file("".join(lines))
