"""The commands that show what a collection holds."""

import click

import dendrosearch
from dendrosearch.base.errors import counted
from dendrosearch.cli import shared
from dendrosearch.cli.terminal import print_json, printable

_APPROXIMATE = (
    "its neighbours are approximate: a sample has a recall of {recall:.3f}, and {mass:.1%} of the "
    "exact similarity"
)


@click.command()
@shared.folder
@shared.as_json
def info(folder: str, as_json: bool) -> None:
    """Print a collection's size, settings and trees.

    \b
    dendrosearch info my-docs --json
    """
    facts = shared.open_collection(folder).info()
    if as_json:
        print_json(facts)
        return
    rows = [(key.title(), f"{facts[key]:,}") for key in ("documents", "terms", "links", "segments")]
    rows += [("Passages", f"{facts['passages']:,}")] * bool(facts["passages"])
    rows += [("Split", f"into {facts['split']}")] * bool(facts["split"])
    rows += [("Note", facts["note"])] * bool(facts["note"])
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
def verify(folder: str, repair: bool, as_json: bool) -> None:
    """Check every file against its checksum, and exit with 3 if any is damaged.

    \b
    dendrosearch verify my-docs
    """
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
