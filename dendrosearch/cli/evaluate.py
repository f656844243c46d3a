"""The commands that measure."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from dendrosearch.base.errors import InputError
from dendrosearch.cli import shared
from dendrosearch.cli.terminal import print_json, printable

if TYPE_CHECKING:
    from dendrosearch.export.report import Report


def _report_paths(
    context: click.Context, parameter: Any, paths: tuple[Path, ...]
) -> tuple[Path, ...]:
    """A mistake in a report's name should not wait for the end of the work."""
    from dendrosearch.export.report import check_report_path

    for path in paths:
        check_report_path(path.expanduser())
    return paths


_truth = shared.together(
    shared.topics(required=False),
    click.option(
        "--qrels", metavar="FILE", type=shared.PATH, help="TREC, SMART, BEIR or TSV judgments."
    ),
    click.option(
        "--min-grade", type=int, metavar="N", help="Relevant from this grade up; by default 1."
    ),
    click.option(
        "--grades",
        type=click.Choice(["rising", "falling"]),
        help="falling if 1 is the best; by default only Cleverdon's codes are.",
    ),
    click.option(
        "--drop-missing", is_flag=True, help="Forget judged documents that the collection lacks."
    ),
    click.option("--labels", metavar="FIELD", help="The field that holds each document's class."),
)
_reporting = shared.together(
    click.option(
        "--report",
        "reports",
        metavar="FILE",
        multiple=True,
        type=shared.PATH,
        callback=_report_paths,
        help="Also write a .html, .json, .csv, .tex or .txt file.",
    ),
    shared.as_json,
)
_results = click.option(
    "-o",
    "--output",
    metavar="FOLDER",
    required=True,
    type=shared.PATH,
    help="For the report and each finished tree; the same command resumes from there.",
)


@click.command("eval")
@shared.folder
@_truth
@shared.listed("--tree", "trees", str, "The trees to measure and compare.")
@click.option(
    "--ranker", "rankers", metavar="NAME", multiple=True, help="The ranking behind the strategies."
)
@click.option(
    "--run", "runs", metavar="NAME=FILE", multiple=True, help="A TREC run, as another such ranking."
)
@click.option("--by-ranks", is_flag=True, help="Let the strategies use runs' ranks, not scores.")
@click.option(
    "--compare",
    nargs=2,
    metavar="A B",
    multiple=True,
    help="Test these two systems, not the usual pairs.",
)
@click.option("--cutoff", type=int, metavar="N", help="Of the flat ranking; by default 10.")
@click.option("--depth", type=int, metavar="N", help="The hits to recluster; by default 100.")
@click.option("--min-size", type=int, metavar="N", help="Of a cluster; by default 2.")
@shared.topic_count
@click.option("--per-topic", is_flag=True, help="Add each topic's figures to text and LaTeX.")
@_reporting
def evaluate(
    folder: Path,
    runs: tuple[str, ...],
    per_topic: bool,
    reports: tuple[Path, ...],
    as_json: bool,
    **options: Any,
) -> None:
    """Measure whether clustering helps, by how much, and whether that is significant.

    \b
    dendrosearch eval med --topics MED.QRY --qrels MED.REL --report med.html
    dendrosearch eval news --labels category --tree default --tree ward
    """
    named: dict[str, Path] = {}
    for run in runs:
        name, _, path = run.partition("=")
        if not path or name in named:
            raise InputError(f"Give each run its own name, as in --run mine=FILE, not {run!r}.")
        named[name] = Path(path)
    report = shared.open_collection(folder).evaluate(runs=named, **shared.given(options))
    _deliver(report, reports, as_json, per_topic)


@click.command()
@shared.folder
@_results
@_truth
@shared.listed("--method", "methods", str, "sim-ahc (the default), shcoclust and dhillon.")
@shared.listed("--linkage", "linkages", str, "By default all seven.")
@shared.listed(
    "--similarity", "similarities", str, "linear (the default), gaussian, ft-sim, semantic."
)
@shared.listed("--neighbors", "n_neighbors", int, "Keep this many nearest.")
@shared.listed("--threshold", "thresholds", float, "Keep the similarities from this up.")
@shared.listed("--percentile", "percentiles", float, "Keep those from this percentile up.")
@click.option("--dense", is_flag=True, help="Keep every pair too, as the baseline of the others.")
@shared.components
@shared.topic_count
@click.option(
    "--cut", type=click.Choice(["refined", "branches", "plain"]), help="By default branches."
)
@_reporting
def experiment(
    folder: Path, output: Path, reports: tuple[Path, ...], as_json: bool, **options: Any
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
@_truth
@shared.listed("--groups", "n_groups", int, "The numbers of groups; by default 3,5,10,20.")
@shared.listed("--hits", "n_hits", int, "The numbers of hits; by default 50,100,200.")
@click.option("--queries", "n_queries", type=int, metavar="N", help="Use at most N; by default 30.")
@_reporting
def groupings(folder: Path, reports: tuple[Path, ...], as_json: bool, **options: Any) -> None:
    """Compare the ways of grouping hits by quality, stability and time.

    Without --topics, the queries are the headings of a sample of the documents.

    \b
    dendrosearch groupings news --labels category --report groupings.html
    """
    _deliver(
        shared.open_collection(folder).compare_groupings(**shared.given(options)), reports, as_json
    )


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
    if as_json:
        print_json(report.to_dict())
    else:
        click.echo("\n".join(map(printable, report.to_text(details).splitlines())))
    for path in paths:
        report.save(path, details)
