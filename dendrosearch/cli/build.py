"""The commands that write documents to a collection."""

import glob
import os
from typing import TYPE_CHECKING, Any

import click

import dendrosearch
from dendrosearch.base.errors import counted
from dendrosearch.cli import shared
from dendrosearch.cli.terminal import print_json
from dendrosearch.collection.options import AddOptions, BuildOptions, SyncOptions

if TYPE_CHECKING:
    from dendrosearch.collection.write.change import Changes


def _expanded(context: click.Context, argument: click.Parameter, paths: list[str]) -> list[str]:
    """Expand wildcards on Windows, whose shells leave that to the program."""
    if os.name != "nt":
        return paths
    return [each for path in paths for each in sorted(glob.glob(path)) or [path]]  # noqa: PTH207


_sources = click.argument(
    "sources", metavar="SOURCE...", nargs=-1, required=True, callback=_expanded
)


@click.command()
@_sources
@click.option(
    "-o", "--output", metavar="DIR", required=True, help="The collection's folder, or its address."
)
@shared.options(BuildOptions)
@shared.as_json
def index(sources: tuple[str, ...], output: str, as_json: bool, **options: Any) -> None:
    """Index and cluster files, folders and archives, or with - standard input.

    \b
    dendrosearch index papers.csv notes/ mail.zip -o my-docs
    """
    collection = dendrosearch.Collection.build(sources, output, **shared.given(options))
    assert collection.build_counts is not None
    if as_json:
        print_json(collection.build_counts.to_dict())
    else:
        click.echo(f"Indexed {counted(len(collection), 'document')} in {output}.")


@click.command()
@shared.folder
@_sources
@shared.options(AddOptions)
@shared.as_json
def add(folder: str, sources: tuple[str, ...], as_json: bool, **options: Any) -> None:
    """Insert documents, or update those that have their ids.

    \b
    dendrosearch add my-docs today.jsonl
    """
    _print_changes(shared.open_collection(folder).add(sources, **shared.given(options)), as_json)


@click.command()
@shared.folder
@click.argument("ids", metavar="ID...", nargs=-1, required=True)
@shared.as_json
def remove(folder: str, ids: tuple[str, ...], as_json: bool) -> None:
    """Delete documents by their ids.

    \b
    dendrosearch remove my-docs 2503.11731
    """
    _print_changes(shared.open_collection(folder).remove(ids), as_json)


@click.command()
@shared.folder
@shared.options(SyncOptions)
@shared.as_json
def sync(folder: str, as_json: bool, **options: Any) -> None:
    """Add, update and remove documents, so that the collection matches its sources.

    \b
    dendrosearch sync my-docs --json
    """
    changes = shared.open_collection(folder).sync(**shared.given(options))
    _print_changes(changes, as_json, "A sync would give " if options["dry_run"] else "")


def _print_changes(changes: "Changes", as_json: bool, opening: str = "") -> None:
    if as_json:
        print_json(changes.to_dict())
        return
    counts = changes.to_dict()
    size = counted(counts.pop("documents"), "document")
    listed = ", ".join(f"{count:,} {what}" for what, count in counts.items() if count)
    click.echo(f"{opening}{size}: {listed or 'no change'}.")
