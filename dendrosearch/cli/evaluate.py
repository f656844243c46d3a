"""The commands that measure."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from dendrosearch.base.errors import InputError
from dendrosearch.cli import shared
from dendrosearch.cli.terminal import print_json, printable
from dendrosearch.eval.options import EvalOptions, GridOptions, GroupingOptions

if TYPE_CHECKING:
    from dendrosearch.export.report import Report


def _report_paths(
    context: click.Context, parameter: Any, paths: tuple[Path, ...]
) -> tuple[Path, ...]:
    """Check the reports' names now, so that a mistake does not wait for the end of the work."""
    from dendrosearch.export.report import check_report_path

    for path in paths:
        check_report_path(path.expanduser())
    return paths


_REPORT_HELP = "Also write a .html, .json, .csv, .tex or .txt file, or the charts as .pdf."
_OUTPUT_HELP = "For the report and each finished tree; the same command resumes from there."
_reporting = shared.together(
    shared.path_option("--report reports", _REPORT_HELP, multiple=True, callback=_report_paths),
    shared.as_json,
)
_results = shared.path_option("-o --output", _OUTPUT_HELP, "FOLDER", required=True)


@click.command("eval")
@shared.folder
@shared.options(EvalOptions)
@click.option("--per-topic", is_flag=True, help="Add each topic's figures to text and LaTeX.")
@_reporting
def evaluate(
    folder: str, per_topic: bool, reports: tuple[Path, ...], as_json: bool, **options: Any
) -> None:
    """Measure whether clustering helps, by how much, and whether that is significant.

    \b
    dendrosearch eval med --topics MED.QRY --qrels MED.REL --report med.html
    dendrosearch eval med --qrels MED.REL --run mine=my.run --measure RR@10
    dendrosearch eval news --labels category --tree default --tree ward
    dendrosearch eval papers --review --labels included --query "beta blockers"
    """
    report = shared.open_collection(folder).evaluate(**shared.given(options))
    _deliver(report, reports, as_json, per_topic)


@click.command()
@shared.folder
@_results
@shared.options(GridOptions)
@_reporting
def experiment(
    folder: str, output: Path, reports: tuple[Path, ...], as_json: bool, **options: Any
) -> None:
    """Build and measure a tree for every combination, with its time and memory.

    \b
    dendrosearch experiment med -o grid --topics MED.QRY --qrels MED.REL \\
        --method sim-ahc,shcoclust --dense --neighbors 10,30
    """
    report = shared.open_collection(folder).experiment(output, **shared.given(options))
    _deliver(report, (*_usual_reports(output), *reports), as_json)


@click.command()
@shared.folder
@shared.options(GroupingOptions)
@_reporting
def groupings(folder: str, reports: tuple[Path, ...], as_json: bool, **options: Any) -> None:
    """Compare the ways of grouping hits by quality, stability and time.

    Without --topics, the queries are the headings of a sample of the documents.

    \b
    dendrosearch groupings news --labels category --report groupings.html
    """
    report = shared.open_collection(folder).compare_groupings(**shared.given(options))
    _deliver(report, reports, as_json)


@click.command()
@click.argument("part", type=click.Choice(["search", "clustering"]))
@click.argument("data", metavar="DATA", type=shared.PATH)
@_results
@click.option(
    "--tables-only", is_flag=True, help="Leave out the sparsified trees and their curves."
)
@_reporting
def reproduce(
    part: str, data: Path, output: Path, tables_only: bool, reports: tuple[Path, ...], as_json: bool
) -> None:
    """Repeat the experiments of Wang's thesis (2017) on the collections in the folder DATA.

    search is tables 5.3, 5.4 and 5.6 to 5.8, and the sparsification curves. clustering is tables
    3.2 and 4.2.

    \b
    dendrosearch reproduce search collections/ -o chapter-5
    """
    from dendrosearch import thesis

    if part == "clustering" and tables_only:
        raise InputError("Tables 3.2 and 4.2 are made of sparsified trees, so they need them all.")
    if part == "search":
        report = thesis.reproduce_search(data, output, curves=not tables_only)
    else:
        report = thesis.reproduce_clustering(data, output)
    _deliver(report, (*_usual_reports(output), *reports), as_json)


def _usual_reports(output: Path) -> list[Path]:
    return [output / f"report.{suffix}" for suffix in ("html", "json", "csv", "tex")]


def _deliver(
    report: "Report", paths: tuple[Path, ...], as_json: bool, details: bool = False
) -> None:
    if not as_json:
        click.echo("\n".join(map(printable, report.to_text(details).splitlines())))
    for path in paths:
        report.save(path, details)
    if as_json:  # last, so that a failure to save is the only JSON
        print_json(report.to_dict())
