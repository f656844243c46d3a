"""The commands that write a collection."""

from pathlib import Path
from typing import Any

import click

import dendrosearch
from dendrosearch.base.errors import InputError, counted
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
@click.option(
    "--preset",
    default="default",
    type=click.Choice(["default", "thesis"]),
    help="thesis: Porter stems, terms in 2% to 20% of the documents, and every pair.",
)
@click.option("--stem/--no-stem", default=True, help="Reduce words to their stems.")
@click.option(
    "--stop-words/--no-stop-words", default=True, help="Leave out the words of the stop list."
)
@click.option(
    "--min-share",
    type=float,
    metavar="S",
    help="Cluster by terms in at least this share of the documents.",
)
@click.option(
    "--max-share", type=float, metavar="S", help="And in at most this share; by default 0.5."
)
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


@click.command()
@shared.folder
@click.option(
    "--name",
    metavar="NAME",
    help="Store the tree under this name; else it replaces the default tree.",
)
@click.option("--method", metavar="NAME", help="sim-ahc (the default), shcoclust or dhillon.")
@click.option("--similarity", metavar="NAME", help="linear (the default) or gaussian.")
@click.option(
    "--linkage",
    metavar="NAME",
    help="single, complete, average (the default), mcquitty, centroid, median or ward.",
)
@click.option(
    "--neighbors",
    "n_neighbors",
    type=int,
    metavar="K",
    help="Keep each document's K nearest; by default 30.",
)
@click.option("--threshold", type=float, metavar="T", help="Keep the similarities from T up.")
@click.option(
    "--percentile", type=float, metavar="P", help="Keep those from this percentile of all pairs up."
)
@click.option("--dense", is_flag=True, help="Keep every pair.")
@click.option("--gamma", type=float, help="Of the Gaussian similarity; by default 1 / features.")
@shared.components
@click.option(
    "-k", "n_clusters", type=int, metavar="N", help="The number of clusters, for dhillon."
)
@click.option(
    "--from",
    "source",
    metavar="FILE",
    type=shared.PATH,
    help="Import a SciPy linkage, or each document's cluster, instead.",
)
def cluster(folder: Path, name: str | None, source: Path | None, **options: Any) -> None:
    """Build a tree and store it in the collection.

    \b
    dendrosearch cluster my-docs --name co --method shcoclust
    """
    collection = shared.open_collection(folder)
    chosen = shared.given(options | {"dense": options["dense"] or None})
    if source and chosen:
        raise InputError("An imported tree takes no options but --name.")
    name = collection.import_tree(source, name) if source else collection.cluster(name, **chosen)
    click.echo(f"Stored the tree {name!r} over {counted(len(collection), 'document')}.")
