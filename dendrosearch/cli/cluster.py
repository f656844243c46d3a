"""The command that builds or imports a tree."""

from pathlib import Path
from typing import Any

import click

from dendrosearch.base.errors import InputError, counted
from dendrosearch.cli import shared
from dendrosearch.cli.terminal import print_json
from dendrosearch.collection.options import ClusterOptions


@click.command()
@shared.folder
@click.option(
    "--name",
    metavar="NAME",
    help="Store the tree under this name; else it replaces the default tree.",
)
@shared.options(ClusterOptions)
@shared.path_option("--from source", "Import a SciPy linkage, or each document's cluster, instead.")
@shared.as_json
def cluster(
    folder: Path, name: str | None, source: Path | None, as_json: bool, **options: Any
) -> None:
    """Build a tree and store it in the collection.

    \b
    dendrosearch cluster my-docs --name co --method shcoclust
    """
    collection = shared.open_collection(folder)
    chosen = shared.given(options)
    if source and chosen:
        raise InputError("An imported tree takes no options but --name.")
    name = collection.import_tree(source, name) if source else collection.cluster(name, **chosen)
    if as_json:
        print_json({"tree": name, "documents": len(collection)})
    else:
        click.echo(f"Stored the tree {name!r} over {counted(len(collection), 'document')}.")
