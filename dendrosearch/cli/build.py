"""The commands that write documents to a collection."""

import glob
import os
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

import dendrosearch
from dendrosearch.base.errors import counted
from dendrosearch.cli import shared
from dendrosearch.cli.terminal import print_json

if TYPE_CHECKING:
    from dendrosearch.collection.write.change import Changes


def _expanded(context: click.Context, argument: click.Parameter, paths: list[str]) -> list[str]:
    """Windows' shells leave wildcards to the program."""
    if os.name != "nt":
        return paths
    return [each for path in paths for each in sorted(glob.glob(path)) or [path]]  # noqa: PTH207


_sources = click.argument(
    "sources", metavar="SOURCE...", nargs=-1, required=True, callback=_expanded
)
_force = click.option("--force", is_flag=True, help="Go ahead even if documents would be lost.")
_reading = shared.together(
    click.option("--id-field", metavar="NAME", help="The column that holds the id."),
    click.option("--title-field", metavar="NAME", help="The column that holds the title."),
    click.option(
        "--text-field", metavar="NAME", multiple=True, help="A column that holds the text."
    ),
    click.option("--separator", metavar="CHARACTER", help="Of a table's cells, such as ; or tab."),
    click.option(
        "--header/--no-header", default=None, help="Whether a table's first row names its columns."
    ),
    click.option(
        "--format", metavar="NAME", help="Of the named files and of standard input, such as csv."
    ),
    click.option("--include", metavar="GLOB", multiple=True, help="In folders, read only these."),
    click.option("--exclude", metavar="GLOB", multiple=True, help="In folders, leave these out."),
    click.option("--skip-bad", is_flag=True, help="Count unreadable records instead of stopping."),
    click.option(
        "--unique-ids", is_flag=True, help="Refuse a repeated id instead of keeping the last."
    ),
)


@click.command()
@_sources
@click.option(
    "-o",
    "--output",
    metavar="DIR",
    required=True,
    type=shared.PATH,
    help="The collection's folder.",
)
@click.option("--replace", is_flag=True, help="Replace the collection that is there.")
@_force
@click.option("--cluster/--no-cluster", default=True, help="Build the default tree too.")
@click.option(
    "--preset",
    default="default",
    type=click.Choice(["default", "thesis"]),
    help="thesis: Porter stems, terms in 2% to 20% of the documents, and every pair.",
)
@click.option("--language", metavar="NAME", help="For stems and stop words, such as german or de.")
@click.option("--stem/--no-stem", default=True, help="Reduce words to their stems.")
@click.option("--stop-words/--no-stop-words", default=True, help="Leave out the stop words.")
@click.option(
    "--min-share",
    type=float,
    metavar="S",
    help="Cluster by terms in at least this share of the documents.",
)
@click.option(
    "--max-share", type=float, metavar="S", help="And in at most this share; by default 0.5."
)
@click.option("--semantic", is_flag=True, help="Also embed the documents with a sentence model.")
@click.option("--model", metavar="NAME", help="Use this one: a folder, or a name on Hugging Face.")
@click.option("--vector-field", metavar="NAME", help="The column that holds your own embeddings.")
@_reading
@shared.at_scale
@shared.as_json
def index(sources: tuple[str, ...], output: Path, as_json: bool, **options: Any) -> None:
    """Index and cluster files, folders and archives, or with - standard input.

    \b
    dendrosearch index papers.csv notes/ mail.zip -o my-docs
    """
    shared.start_numba()
    collection = dendrosearch.Collection.build(sources, output, **options)
    assert collection.build_counts is not None
    if as_json:
        print_json(collection.build_counts.to_dict())
    else:
        click.echo(f"Indexed {counted(len(collection), 'document')} in {output}.")


@click.command()
@shared.folder
@_sources
@click.option("--prefix", metavar="NAME", help="Put this and a slash before each id.")
@click.option("--follow/--once", default=True, help="Whether sync is to follow these sources too.")
@_force
@_reading
@shared.as_json
def add(folder: Path, sources: tuple[str, ...], as_json: bool, **options: Any) -> None:
    """Insert documents, or update those that have their ids.

    \b
    dendrosearch add my-docs today.jsonl
    """
    _print_changes(shared.open_collection(folder).add(sources, **shared.given(options)), as_json)


@click.command()
@shared.folder
@click.argument("ids", metavar="ID...", nargs=-1, required=True)
@shared.as_json
def remove(folder: Path, ids: tuple[str, ...], as_json: bool) -> None:
    """Delete documents by their ids.

    \b
    dendrosearch remove my-docs 2503.11731
    """
    _print_changes(shared.open_collection(folder).remove(ids), as_json)


@click.command()
@shared.folder
@click.option("--dry-run", is_flag=True, help="Only count what would change.")
@click.option(
    "--max-lost", type=float, metavar="S", help="Refuse to lose a larger share; by default 0.5."
)
@_force
@click.option("--skip-bad", is_flag=True, help="Count unreadable records instead of stopping.")
@shared.as_json
def sync(folder: Path, dry_run: bool, as_json: bool, **options: Any) -> None:
    """Add, update and remove documents, so that the collection matches its sources.

    \b
    dendrosearch sync my-docs --json
    """
    changes = shared.open_collection(folder).sync(dry_run=dry_run, **shared.given(options))
    _print_changes(changes, as_json, "A sync would give " if dry_run else "")


def _print_changes(changes: "Changes", as_json: bool, opening: str = "") -> None:
    if as_json:
        print_json(changes.to_dict())
        return
    counts = (
        f"{count:,} {what}"
        for what, count in changes.to_dict().items()
        if count and what != "documents"
    )
    click.echo(
        f"{opening}{counted(changes.documents, 'document')}: {', '.join(counts) or 'no change'}."
    )
