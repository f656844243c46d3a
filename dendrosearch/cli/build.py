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
@click.option(
    "--preset",
    default="default",
    type=click.Choice(["default", "thesis"]),
    help="thesis: Porter stems, terms in 2% to 20% of the documents, and every pair.",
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
@click.option(
    "--components",
    "n_components",
    type=int,
    metavar="L",
    help="The dimension of a co-clustering's embedding.",
)
@click.option(
    "-k", "n_clusters", type=int, metavar="N", help="The number of clusters, for dhillon."
)
def cluster(folder: Path, **options: Any) -> None:
    """Build a tree and store it in the collection.

    \b
    dendrosearch cluster my-docs --name co --method shcoclust
    """
    collection = shared.open_collection(folder)
    name = collection.cluster(**shared.given(options))
    click.echo(f"Stored the tree {name!r} over {counted(len(collection), 'document')}.")
