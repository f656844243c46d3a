"""The command that builds or imports a tree."""

from pathlib import Path
from typing import Any

import click

from dendrosearch.base.errors import InputError, counted
from dendrosearch.cli import shared
from dendrosearch.cli.terminal import print_json


@click.command()
@shared.folder
@click.option(
    "--name",
    metavar="NAME",
    help="Store the tree under this name; else it replaces the default tree.",
)
@click.option("--method", metavar="NAME", help="sim-ahc (the default), shcoclust or dhillon.")
@click.option(
    "--similarity",
    metavar="NAME",
    help="linear (the default), gaussian, ft-sim or semantic (the default with embeddings).",
)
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
@click.option("--iterations", type=int, metavar="N", help="Of FT-Sim; by default 3.")
@click.option("--splits", type=int, metavar="N", help="Run FT-Sim on N parts of its phrases.")
@click.option("--split", metavar="NAME", help="How to make those: random (the default) or c-means.")
@shared.listed("--phrases", "phrases", int, "The lengths of FT-Sim's phrases; by default 1,2.")
@click.option(
    "--idf/--no-idf", default=None, help="Whether common phrases count for less in FT-Sim."
)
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
@shared.at_scale
@shared.as_json
def cluster(
    folder: Path, name: str | None, source: Path | None, as_json: bool, **options: Any
) -> None:
    """Build a tree and store it in the collection.

    \b
    dendrosearch cluster my-docs --name co --method shcoclust
    """
    collection = shared.open_collection(folder)
    chosen = shared.given(options | {"dense": options["dense"] or None})
    if source and chosen:
        raise InputError("An imported tree takes no options but --name.")
    name = collection.import_tree(source, name) if source else collection.cluster(name, **chosen)
    if as_json:
        print_json({"tree": name, "documents": len(collection)})
    else:
        click.echo(f"Stored the tree {name!r} over {counted(len(collection), 'document')}.")
