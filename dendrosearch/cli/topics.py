"""The commands that show a collection's topics, and hand them on."""

import json
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from dendrosearch.base.errors import InputError, check_choice, counted
from dendrosearch.cli import shared
from dendrosearch.cli.answers import print_document
from dendrosearch.cli.terminal import print_file, print_json, printable
from dendrosearch.collection.options import OverviewOptions
from dendrosearch.export.saving import check_not_source, save_text

if TYPE_CHECKING:
    from dendrosearch import Collection

_TABLES = ("csv", "xlsx", "parquet")


@click.command()
@shared.folder
@shared.topic_count
@shared.options(OverviewOptions)
@shared.stop_labels
@shared.as_json
@shared.path_option("--html", "Also write the map and its trends as a page that needs no server.")
def overview(
    folder: str, stop_labels: Path | None, as_json: bool, html: Path | None, **options: Any
) -> None:
    """Print the collection's topics, with their sizes and most typical documents.

    \b
    dendrosearch overview my-docs -k 12
    """
    topics = shared.open_collection(folder, stop_labels).overview(**options)
    if html:
        save_text(html, topics.to_html())
    facts = topics.to_dict()
    if as_json:
        print_json(facts)
        return
    count = counted(len(facts["topics"]), "topic")
    click.echo(f"{count} in {counted(facts['documents'], 'document')}")
    for topic in facts["topics"]:
        label = click.style(printable(topic["label"]), bold=True)
        click.echo(f"\n{label} ({topic['size']:,})  {topic['id']}\n  {', '.join(topic['terms'])}")
        for document in topic["top_documents"]:
            print_document(document["id"], document["title"], indent=2)


@click.command()
@shared.folder
@click.option(
    "--format",
    "form",
    type=click.Choice([*_TABLES, "linkage", "newick"]),
    help="By default the one that the output's name ends with, or else CSV.",
)
@shared.path_option("-o --output", "Write this file, and print nothing.")
@click.option("--terms", is_flag=True, help="Give SHCoClust's joint tree of documents and terms.")
@shared.topic_count
@shared.options(OverviewOptions)
@shared.stop_labels
def export(
    folder: str,
    form: str | None,
    output: Path | None,
    terms: bool,
    stop_labels: Path | None,
    **options: Any,
) -> None:
    """Export the documents with their topics, text and fields, or export a tree.

    With -k, a linkage also lists each leaf's cluster, and a Newick tree ends at the topics.

    \b
    dendrosearch export my-docs -o topics.xlsx
    dendrosearch export my-docs --format csv -k 20 > topics.csv
    """
    form = form or (output.suffix.lower().lstrip(".") if output else "csv")
    if form not in ("linkage", "newick"):
        check_choice("format", form, _TABLES)
    if terms and (form in _TABLES or shared.given(options).keys() - {"tree"}):
        raise InputError("--terms gives a whole tree, with --format linkage or --format newick.")
    if form in _TABLES[1:] and not output:
        raise InputError(f"A file in the format {form} cannot be printed; name one with -o.")
    collection = shared.open_collection(folder, stop_labels)
    if output:
        check_not_source(output, collection.info()["sources"])
    if form not in _TABLES:
        text = (_joint_text if terms else _tree_text)(collection, form, options)
        save_text(output, text) if output else print_file(text)
    elif output:
        collection.overview(**options).table().save(output, form)
    else:
        lines = collection.overview(**options).table().csv_lines()
        while some := "".join(islice(lines, 500)):
            print_file(some)


def _joint_text(collection: "Collection", form: str, options: dict[str, Any]) -> str:
    from dendrosearch.export.formats import as_newick

    matrix, ids, terms = collection.joint_tree(options["tree"])
    if form == "newick":
        return as_newick([*ids, *(f"term:{term}" for term in terms)], matrix)
    return json.dumps({"leaves": ids, "terms": terms, "linkage": matrix.tolist()}) + "\n"


def _tree_text(collection: "Collection", form: str, options: dict[str, Any]) -> str:
    from dendrosearch.export.formats import as_newick

    is_cut = options["k"] is not None or options["query"] or options["within"]
    topics = collection.overview(**options) if is_cut else None
    leaves, matrix = collection.linkage(options["tree"])
    if form == "newick":
        return topics.to_newick() if topics else as_newick(leaves, matrix)
    whole: dict[str, Any] = {"leaves": leaves, "linkage": matrix.tolist()}
    if topics:
        numbers = topics.clusters()
        whole["clusters"] = [numbers.get(leaf, -1) for leaf in leaves]
    return json.dumps(whole) + "\n"


@click.command()
@shared.folder
@shared.path_option("-o --output", "A .png, .svg or .pdf file.", required=True)
@click.option("--kind", default="dendrogram", type=click.Choice(["dendrogram", "matrix"]))
@shared.topic_count
@shared.options(OverviewOptions)
@shared.stop_labels
def plot(folder: str, output: Path, kind: str, stop_labels: Path | None, **options: Any) -> None:
    """Draw the topics as a labelled dendrogram, or as the reordered document-term matrix.

    \b
    dendrosearch plot my-docs -k 15 -o topics.png
    """
    check_choice("picture format", output.suffix.lower(), shared.PICTURES)
    topics = shared.open_collection(folder, stop_labels).overview(**options)
    figure = topics.plot_dendrogram() if kind == "dendrogram" else topics.plot_matrix()
    shared.save_picture(figure, output)
