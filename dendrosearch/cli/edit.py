"""The commands that correct the topic map. A topic is given by its id, or by its name."""

from typing import TYPE_CHECKING

import click

from dendrosearch.cli import shared
from dendrosearch.cli.terminal import print_json, printable

if TYPE_CHECKING:
    from dendrosearch.topics.edits.replay import Edit

_topic = click.argument("topic", metavar="TOPIC")


@click.command()
@shared.folder
@_topic
@click.argument("name", metavar="NAME")
@shared.as_json
def rename(folder: str, topic: str, name: str, as_json: bool) -> None:
    """Give a topic a name of your own.

    \b
    dendrosearch rename my-docs t1a2b3c4-7 "Late deliveries"
    """
    _report(shared.open_collection(folder).rename_topic(topic, name), as_json)


@click.command()
@shared.folder
@click.argument("topics", metavar="TOPIC...", nargs=-1, required=True)
@click.option("--name", metavar="NAME", help="Call the merged topic this.")
@shared.as_json
def merge(folder: str, topics: tuple[str, ...], name: str | None, as_json: bool) -> None:
    """Make one topic of several, which become its subtopics.

    \b
    dendrosearch merge my-docs t1a2b3c4-7 t1a2b3c4-9 --name Delivery
    """
    _report(shared.open_collection(folder).merge_topics(topics, name), as_json)


@click.command()
@shared.folder
@_topic
@click.option("-k", default=2, show_default=True, help="The number of parts.")
@shared.as_json
def split(folder: str, topic: str, k: int, as_json: bool) -> None:
    """Put several topics in the place of one.

    \b
    dendrosearch split my-docs t1a2b3c4-7 -k 3
    """
    _report(shared.open_collection(folder).split_topic(topic, k), as_json)


@click.command()
@shared.folder
@click.argument("doc_ids", metavar="ID...", nargs=-1, required=True)
@click.option("--to", "topic", required=True, metavar="TOPIC", help="The topic that gets them.")
@shared.as_json
def move(folder: str, doc_ids: tuple[str, ...], topic: str, as_json: bool) -> None:
    """Move documents to another topic.

    \b
    dendrosearch move my-docs 1041 1077 --to Delivery
    """
    _report(shared.open_collection(folder).move(doc_ids, topic), as_json)


@click.command()
@shared.folder
@_topic
@shared.as_json
def hide(folder: str, topic: str, as_json: bool) -> None:
    """Take a topic off the map. Searches still find its documents.

    \b
    dendrosearch hide my-docs t1a2b3c4-12
    """
    _report(shared.open_collection(folder).hide_topic(topic), as_json)


@click.command()
@shared.folder
@click.argument("number", metavar="[EDIT]", type=int, required=False)
@shared.as_json
def undo(folder: str, number: int | None, as_json: bool) -> None:
    """Undo an edit of the topic map, by default the latest.

    \b
    dendrosearch undo my-docs
    """
    undone = shared.open_collection(folder).undo(number)
    if as_json:
        print_json(vars(undone))
    else:
        click.echo(printable(f"Undid edit {undone.id}: {undone.description}."))


@click.command()
@shared.folder
@shared.as_json
def edits(folder: str, as_json: bool) -> None:
    """List the edits of the topic map, and say which no longer fit a topic.

    \b
    dendrosearch edits my-docs
    """
    listed = shared.open_collection(folder).edits()
    if as_json:
        print_json({"edits": list(map(vars, listed))})
        return
    for edit in listed:
        _report(edit, as_json=False)
    if not listed:
        click.echo("The map has no edits.")


def _report(edit: "Edit", as_json: bool) -> None:
    if as_json:
        print_json(vars(edit))
        return
    outcome = " ".join(edit.topics) or "(kept, but it fits no topic now)"
    click.echo(printable(f"Edit {edit.id}: {edit.description}.  {outcome}"))
