"""The commands that show what a collection holds."""

from pathlib import Path
from typing import Any

import click

import dendrosearch
from dendrosearch.base.errors import InputError, check_choice, counted
from dendrosearch.cli import shared
from dendrosearch.cli.answers import print_document
from dendrosearch.cli.terminal import print_file, print_json, printable
from dendrosearch.collection.options import OverviewOptions
from dendrosearch.export.pages import save_text

_APPROXIMATE = (
    "its neighbours are approximate: a sample has a recall of {recall:.3f}, and {mass:.1%} of the "
    "exact similarity"
)


@click.command()
@shared.folder
@shared.as_json
def info(folder: Path, as_json: bool) -> None:
    """Print a collection's size, settings and trees.

    \b
    dendrosearch info my-docs --json
    """
    facts = shared.open_collection(folder).info()
    if as_json:
        print_json(facts)
        return
    rows = [(key.title(), f"{facts[key]:,}") for key in ("documents", "terms", "links", "segments")]
    rows += [("Size", f"{facts['bytes'] / 1e6:,.1f} MB in format {facts['format']}")]
    fields = [f"{name} ({kind})" for name, kind in facts["field_types"].items()]
    rows += [("Fields", ", ".join(fields) or "none")]
    rows += [("Columns", choice) for choice in facts["columns"]]
    rows += [(name.title(), _settings(facts[name])) for name in ("analyzer", "weighting")]
    rows += [("Vectors", _settings(facts["embeddings"]))] if facts["embeddings"] else []
    rows += [("Source", source) for source in facts["sources"]]
    for name, tree in facts["trees"].items():
        counts, sampled = tree.pop("changed"), tree.pop("approximate")
        changed = ", ".join(f"{count:,} {what}" for what, count in counts.items() if count)
        rows += [("Tree", f"{name}: {_settings(tree)}")]
        rows += [("", _APPROXIMATE.format(**sampled))] if sampled else []
        if changed:
            rows += [("", f"since it was built: {changed}; `cluster` builds it anew")]
    for name, value in rows if facts["trees"] else [*rows, ("Trees", "none")]:
        click.echo(f"{name:<11}{printable(value)}")


@click.command()
@shared.folder
@click.option(
    "--repair", is_flag=True, help="Write the Whoosh index again if it is lost or damaged."
)
@shared.as_json
def verify(folder: Path, repair: bool, as_json: bool) -> None:
    """Check every file against its checksum, and exit with 3 if any is damaged.

    \b
    dendrosearch verify my-docs
    """
    shared.start_numba()
    verified = dendrosearch.Collection.verify(folder, repair=repair)
    if as_json:
        print_json(vars(verified))
        return
    if verified.rewritten:
        click.echo("Wrote the Whoosh index again.")
    files = f"{counted(verified.files, 'file')} of {verified.bytes / 1e6:,.1f} MB"
    click.echo(
        f"All {files} match their checksums."
        if verified.has_checksums
        else f"All {files} have their sizes. Format 1 has no checksums; the next change adds them."
    )


def _settings(settings: dict[str, object]) -> str:
    return ", ".join(f"{name} {value}" for name, value in settings.items() if value is not None)


@click.command()
@shared.folder
@shared.topic_count
@shared.options(OverviewOptions)
@shared.stop_labels
@shared.as_json
@shared.path_option("--html", "Also write a page that needs no server.")
def overview(
    folder: Path, stop_labels: Path | None, as_json: bool, html: Path | None, **options: Any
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
@click.option("--format", "form", required=True, type=click.Choice(["linkage", "newick", "csv"]))
@shared.topic_count
@shared.options(OverviewOptions)
@shared.stop_labels
def export(
    folder: Path,
    form: str,
    k: int | None,
    tree: str | None,
    cut: str | None,
    stop_labels: Path | None,
) -> None:
    """Print a tree, or each document's topic, for other programs.

    With -k, a linkage also lists each leaf's cluster, and a Newick tree ends at the topics.

    \b
    dendrosearch export my-docs --format csv -k 20 > topics.csv
    """
    from dendrosearch.export.formats import as_newick

    collection = shared.open_collection(folder, stop_labels)
    topics = None if k is None and form != "csv" else collection.overview(k, tree=tree, cut=cut)
    leaves, matrix = collection.linkage(tree)
    if form == "linkage":
        clusters = {"clusters": list(topics.clusters().values())} if topics else {}
        print_json({"leaves": leaves, "linkage": matrix.tolist(), **clusters})
    elif topics:
        print_file(topics.to_csv() if form == "csv" else topics.to_newick())
    else:
        print_file(as_newick(leaves, matrix))


@click.command()
@shared.folder
@shared.path_option("-o --output", "A .png, .svg or .pdf file.", required=True)
@click.option("--kind", default="dendrogram", type=click.Choice(["dendrogram", "matrix"]))
@shared.topic_count
@shared.options(OverviewOptions)
@shared.stop_labels
def plot(folder: Path, output: Path, kind: str, stop_labels: Path | None, **options: Any) -> None:
    """Draw the topics as a labelled dendrogram, or as the reordered document-term matrix.

    \b
    dendrosearch plot my-docs -k 15 -o topics.png
    """
    check_choice("picture format", output.suffix.lower(), (".png", ".svg", ".pdf"))
    topics = shared.open_collection(folder, stop_labels).overview(**options)
    figure = topics.plot_dendrogram() if kind == "dendrogram" else topics.plot_matrix()
    try:
        figure.savefig(output, dpi=130)
    except OSError as error:
        raise InputError(f"Cannot write {output}: {error.strerror}.") from error
