"""The commands that write a collection."""

from pathlib import Path
from typing import Any

import click

import dendrosearch
from dendrosearch.base.errors import counted
from dendrosearch.cli import shared


@click.command()
@click.argument("sources", metavar="SOURCE...", nargs=-1, required=True, type=shared.PATH)
@click.option(
    "-o",
    "--output",
    metavar="DIR",
    required=True,
    type=shared.PATH,
    help="The collection's folder.",
)
@click.option("--replace", is_flag=True, help="Replace the collection that is there.")
@click.option("--cluster/--no-cluster", default=True, help="Build the default tree too.")
@click.option("--id-field", metavar="NAME", help="The column that holds the id.")
@click.option("--title-field", metavar="NAME", help="The column that holds the title.")
@click.option("--text-field", metavar="NAME", help="The column that holds the text.")
@click.option("--skip-bad", is_flag=True, help="Count unreadable records instead of stopping.")
@click.option(
    "--unique-ids", is_flag=True, help="Refuse a repeated id instead of keeping the last."
)
def index(sources: tuple[Path, ...], output: Path, **options: Any) -> None:
    """Index and cluster JSON Lines, SMART files or folders of text.

    \b
    dendrosearch index papers.jsonl.gz notes/ -o my-docs
    """
    collection = dendrosearch.Collection.build(sources, output, **options)
    click.echo(f"Indexed {counted(len(collection), 'document')} in {output}.")
