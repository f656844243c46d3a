"""The commands that build or import a tree, and that name the topics."""

from pathlib import Path
from typing import Any

import click

from dendrosearch.base.errors import InputError, counted
from dendrosearch.cli import shared
from dendrosearch.cli.terminal import print_json, printable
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
    folder: str, name: str | None, source: Path | None, as_json: bool, **options: Any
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


@click.command()
@shared.folder
@click.option("--llm", required=True, metavar="URL", help="An OpenAI-compatible server, with /v1.")
@click.option("--model", required=True, metavar="NAME", help="The model that it is to use.")
@click.option(
    "--key-variable",
    metavar="NAME",
    help="The environment variable that holds its key; by default OPENAI_API_KEY.",
)
@shared.as_json
def name(folder: str, llm: str, model: str, key_variable: str | None, as_json: bool) -> None:
    """Have a language model name the topics. It is sent their terms and typical titles.

    \b
    dendrosearch name my-docs --llm http://localhost:11434/v1 --model llama3.2
    """
    renamings = shared.open_collection(folder).name_topics(llm, model, key_variable=key_variable)
    if as_json:
        print_json({"topics": list(map(vars, renamings))})
        return
    for each in renamings:
        click.echo(printable(f"{each.before} → {each.after or '(kept: the reply was no name)'}"))
    count = sum(each.after is not None for each in renamings)
    click.echo(f"Named {count:,} of {counted(len(renamings), 'topic')}.")
