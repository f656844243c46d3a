"""The commands that show what a collection holds."""

from pathlib import Path

import click

import dendrosearch
from dendrosearch.cli import shared
from dendrosearch.cli.terminal import print_json, printable


@click.command()
@shared.folder
@shared.as_json
def info(folder: Path, as_json: bool) -> None:
    """Print a collection's size, settings and trees.

    \b
    dendrosearch info my-docs --json
    """
    facts = dendrosearch.Collection.open(folder).info()
    if as_json:
        print_json(facts)
        return
    rows = [(name.title(), f"{facts[name]:,}") for name in ("documents", "terms", "segments")]
    rows += [("Size", f"{facts['bytes'] / 1e6:,.1f} MB in format {facts['format']}")]
    rows += [("Columns", choice) for choice in facts["columns"]]
    rows += [(name.title(), _settings(facts[name])) for name in ("analyzer", "weighting")]
    rows += [("Tree", f"{name}: {_settings(tree)}") for name, tree in facts["trees"].items()]
    for name, value in rows if facts["trees"] else [*rows, ("Trees", "none")]:
        click.echo(f"{name:<11}{printable(value)}")


def _settings(settings: dict[str, object]) -> str:
    return ", ".join(f"{name} {value}" for name, value in settings.items() if value is not None)


@click.command()
@shared.folder
@shared.tree
@click.option("--format", "form", required=True, type=click.Choice(["linkage"]))
def export(folder: Path, tree: str | None, form: str) -> None:
    """Print a tree for other programs.

    \b
    dendrosearch export my-docs --format linkage > tree.json
    """
    leaves, matrix = dendrosearch.Collection.open(folder).linkage(tree)
    print_json({"leaves": leaves, "linkage": matrix.tolist()})
