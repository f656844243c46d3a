"""The commands that set the topics against time, or against a field."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from dendrosearch.base.errors import check_choice, counted
from dendrosearch.cli import shared
from dendrosearch.cli.answers import print_document
from dendrosearch.cli.terminal import print_file, print_json, printable
from dendrosearch.collection.options import SelectOptions, TrendOptions

if TYPE_CHECKING:
    from dendrosearch.collection.trends import Trend

_BARS = "▁▂▃▄▅▆▇█"


@click.command()
@shared.folder
@shared.options(TrendOptions)
@shared.as_json
def trends(folder: str, as_json: bool, **options: Any) -> None:
    """Print each topic's share over time, and the subjects that are rising and fading.

    \b
    dendrosearch trends my-docs --since 2026-06-01
    """
    found = shared.open_collection(folder).trends(**shared.given(options))
    if as_json:
        print_json(found.to_dict())
        return
    since = printable(f"since {found.since} by the field {found.date_field}")
    click.secho(f"{counted(found.new, 'document')} {since}, and {found.old:,} before", bold=True)
    if found.note:
        click.echo(printable(found.note))
    if not (found.new and found.old):
        return
    for heading, subjects in (("Rising", found.rising), ("Fading", found.fading)):
        click.secho(f"\n{heading}" + ": nothing beyond chance" * (not subjects), bold=True)
        for subject in subjects:
            _print_trend(subject, f"{subject.new:,} new and {subject.old:,} old")
            for document in subject.top_documents[:2]:
                print_document(document.id, document.title, indent=4)
    span = f"by {found.period}, from {found.periods[0]} to {found.periods[-1]}"
    click.secho(f"\nEach topic's share {span}", bold=True)
    for topic in found.topics:
        _print_trend(topic, topic.id)


def _print_trend(trend: "Trend", note: str) -> None:
    highest = max(trend.shares)
    chart = "".join(_BARS[round(share / highest * (len(_BARS) - 1))] for share in trend.shares)
    change = f"{trend.share_before:6.1%} → {trend.share_since:6.1%}"
    click.echo(f"  {chart} {change}  {printable(trend.label)}  {click.style(note, dim=True)}")


@click.command()
@shared.folder
@click.argument("field", metavar="FIELD")
@shared.options(SelectOptions)
@shared.path_option(
    "-o --output", "Save a .png, .svg or .pdf heat map, or a .csv, .xlsx or .parquet table."
)
@shared.as_csv
@shared.as_json
def crosstab(
    folder: str, field: str, output: Path | None, as_csv: bool, as_json: bool, **options: Any
) -> None:
    """Count each topic's documents by the values of a field.

    \b
    dendrosearch crosstab my-docs product -o products.png
    """
    from dendrosearch.export.formats import as_text_table

    if output:
        check_choice(
            "format", output.suffix.lower(), (*shared.PICTURES, ".csv", ".xlsx", ".parquet")
        )
    counts = shared.open_collection(folder).crosstab(field, **shared.given(options))
    table = counts.table()
    if output and output.suffix.lower() in shared.PICTURES:
        shared.save_picture(counts.plot(), output)
    elif output:
        table.save(output)
    if as_json:
        print_json(counts.to_dict())
    elif as_csv:
        print_file("".join(table.csv_lines()))
    elif not output:
        rows = [
            [printable(row.label), *map("{:,}".format, [row.size, *row.counts])]
            for row in counts.rows
        ]
        click.echo(as_text_table(list(map(printable, table.header[1:])), rows, names=1))
