"""Printing an answer for people."""

import shutil
import textwrap
from typing import TYPE_CHECKING

import click

from dendrosearch.base.errors import counted
from dendrosearch.cli.terminal import printable

if TYPE_CHECKING:
    from dendrosearch import Collection
    from dendrosearch.retrieval.answers import Answer, Cluster, Group, Hit, Passage

_SHOWN_DOCUMENTS = 3


def print_answer(collection: "Collection", answer: "Answer", opens_groups: bool = False) -> None:
    if answer.total:
        about = f" for “{answer.query}”" if answer.query else ""
        about += f", and {answer.related:,} related" * bool(answer.related)
        click.secho(printable(counted(answer.total, "matching document") + about), bold=True)
    if answer.note:
        click.secho(printable(answer.note), bold=not answer.total)
    if answer.suggestion:
        click.echo(printable(f"Did you mean “{answer.suggestion}”?"))
    for rank, hit in enumerate(answer.hits, 1):
        print_hit(rank, hit)
    if answer.best:
        _print_best(answer.best)
    if answer.clusters not in ([], [answer.best]):
        _print_clusters(answer.clusters)
    if answer.groups:
        grouped = sum(len(group.doc_ids) for group in answer.groups)
        which = "an even sample of" if answer.sampled else "the top"
        related = ", related ones included" * any(group.related for group in answer.groups)
        click.secho(f"\nGroups of {which} {counted(grouped, 'hit')}{related}", bold=True)
    for group in answer.groups:
        _print_group(group, indent=0)
        if opens_groups:
            _print_documents(collection, group.doc_ids, indent=7)
            for child in group.children:
                _print_group(child, indent=6)


def _print_best(best: "Cluster") -> None:
    size = counted(best.size, "document")
    heading = click.style(f"Best cluster: {best.label} ({size})", bold=True)
    click.echo(f"\n{heading}  {click.style(best.id, dim=True)}\n  Terms: {', '.join(best.terms)}")
    for document in best.top_documents[:_SHOWN_DOCUMENTS]:
        print_document(document.id, document.title, indent=2)


def _print_clusters(clusters: "list[Cluster]") -> None:
    size = counted(sum(cluster.size for cluster in clusters), "document")
    click.secho(f"\nBest clusters together ({size})", bold=True)
    for cluster in clusters:
        unlikely = f"{len(cluster.unlikely_ids):,} unlikely · " * bool(cluster.unlikely_ids)
        click.echo(
            f"{cluster.size:5}  {cluster.label}  {click.style(unlikely + cluster.id, dim=True)}"
        )


def _print_group(group: "Group", indent: int) -> None:
    terms = click.style(f"  {', '.join(group.terms[:5])}", dim=True) if group.terms else ""
    click.echo(f"{len(group.doc_ids):{indent + 5}}  {group.label}{terms}")


def _print_documents(collection: "Collection", ids: list[str], indent: int) -> None:
    for document in map(collection.document, ids[:_SHOWN_DOCUMENTS]):
        print_document(document.id, document.heading, indent)


def print_document(doc_id: str, heading: str, indent: int) -> None:
    key = click.style(f"  {printable(doc_id)}", dim=True) if doc_id != heading else ""
    click.echo(f"{'':{indent}}- {printable(heading)}{key}")


def where(passage: "Passage") -> str:
    return ", ".join(filter(None, [f"page {passage.page}" * bool(passage.page), passage.heading]))


def print_hit(rank: int, hit: "Hit") -> None:
    notes = [hit.id] if hit.title and hit.title != hit.id else []
    notes += [where(hit.passages[0])] if hit.passages and where(hit.passages[0]) else []
    notes += [f"{hit.score:.2f}"] + ["related"] * hit.related
    notes += [f"and {hit.copies:,} identical"] * bool(hit.copies)
    title = click.style(printable(hit.title or hit.id), fg="cyan")
    click.echo(f"\n{rank:3}. {title}  {click.style(printable(' · '.join(notes)), dim=True)}")
    # Control characters cannot be in a snippet, so two can mark the matches while it is wrapped.
    marked = hit.snippet
    for start, end in reversed(hit.highlights):
        marked = f"{marked[:start]}\1{marked[start:end]}\2{marked[end:]}"
    bold, plain = click.style("\0", bold=True).split("\0")
    for line in textwrap.wrap(marked, min(shutil.get_terminal_size().columns, 110) - 6):
        click.echo(f"     {line}".replace("\1", bold).replace("\2", plain))
