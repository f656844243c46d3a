"""The command that screens a collection for everything that is relevant."""

from collections.abc import Callable
from dataclasses import asdict, replace
from typing import TYPE_CHECKING, Any

import click

from dendrosearch.base.errors import InputError, counted
from dendrosearch.cli import shared
from dendrosearch.cli.answers import print_hit
from dendrosearch.cli.terminal import print_json, printable
from dendrosearch.retrieval.review.options import StopOptions

if TYPE_CHECKING:
    from dendrosearch import Collection
    from dendrosearch.collection.review import Review
    from dendrosearch.retrieval.review.progress import Progress

_STARTING = {"query", "yes", "no", "skip", "from_field", "from_file"}


def _ids(flag: str, text: str) -> Callable[[Any], Any]:
    return click.option(flag, metavar="ID", multiple=True, help=text)


@click.command()
@shared.folder
@click.argument("name", metavar="[NAME]", required=False)
@click.option("--query", metavar="QUERY", help="What the review is looking for.")
@_ids("--yes", "Mark a document as relevant.")
@_ids("--no", "Mark a document as not relevant.")
@_ids("--skip", "Put a document off until the end.")
@click.option("--undo", is_flag=True, default=None, help="Take back the latest mark or import.")
@click.option("--from-field", metavar="FIELD", help="Take marks from a column of the documents.")
@shared.path_option("--from-file", "Take marks from a table of ids and marks, or from judgments.")
@click.option("--topic", metavar="ID", help="Which topic's judgments to take.")
@shared.path_option(
    "-o --output", "Write the marks to a .csv, .xlsx, .parquet, .ris or .qrels file."
)
@click.option("--only-relevant", is_flag=True, default=None, help="Write only the relevant ones.")
@click.option("--delete", is_flag=True, default=None, help="Delete the review and its marks.")
@click.option(
    "-k", type=click.IntRange(1), metavar="N", help="How many documents to offer. The default is 5."
)
@shared.options(StopOptions)
@shared.as_json
def review(folder: str, name: str | None, as_json: bool, **typed: Any) -> None:
    """Start or continue a review, and print the likeliest unread documents.

    Without a NAME, it lists the reviews. `serve` has a page for screening with the keyboard.

    \b
    dendrosearch review papers depression --query "animal model of depression"
    dendrosearch review papers depression --yes 1041 --no 77
    dendrosearch review papers depression -o included.ris --only-relevant
    """
    collection, given = shared.open_collection(folder), shared.given(typed)
    stop = {key: given.pop(key) for key in StopOptions.__annotations__ if key in given}
    if name is None:
        if given:
            raise InputError("Name the review, after the folder.")
        _print_reviews(collection, stop, as_json)
    elif "delete" in given:
        collection.review(name, create=False).delete()
        print_json({"deleted": name}) if as_json else click.echo("The review is deleted.")
    else:
        _check(collection, given)
        before = [own.name for own in collection.reviews()]
        is_start = not given.keys() & {"undo", "output"} or bool(given.keys() & _STARTING)
        own = collection.review(name, given.get("query"), create=is_start)
        try:
            own.progress(**stop)  # which checks those options
            _change(own, given)
        except InputError:
            if own.name not in before and not own.progress().latest:
                own.delete()
            raise
        if own.name not in before:
            click.echo(printable(f"Started the review {own.name!r}."), err=True)
        _print_review(own, own.progress(**stop), given, as_json)


def _check(collection: "Collection", given: dict[str, Any]) -> None:
    """Refuse a mistake before anything is changed."""
    for option, needed in (("topic", "from_file"), ("only_relevant", "output")):
        if option in given and needed not in given:
            raise InputError(f"--{option} is only for --{needed}.".replace("_", "-"))
    ids = [key for option in ("yes", "no", "skip") for key in dict.fromkeys(given.get(option, ()))]
    for document in map(collection.document, ids):
        if ids.count(document.id) > 1:
            raise InputError(f"The document {document.id!r} is given two different marks.")


def _change(own: "Review", given: dict[str, Any]) -> None:
    if "undo" in given:
        undone = own.undo()
        which = f"the mark of {undone[0]}" if len(undone) == 1 else counted(len(undone), "mark")
        click.echo(printable(f"Took back {which}."), err=True)
    if given.keys() & {"from_file", "from_field"}:
        count = own.add_marks(
            given.get("from_file"), field=given.get("from_field"), topic=given.get("topic")
        )
        click.echo(f"Took {counted(count, 'mark')}.", err=True)
    # The order in which they were read is lost, and this one cannot bring stopping forward.
    for option in ("no", "yes"):
        for key in given.get(option, ()):
            own.mark(key, option == "yes")
    for key in given.get("skip", ()):
        own.skip(key)
    if "output" in given:
        own.save(given["output"], only_relevant="only_relevant" in given)


def _print_review(
    own: "Review", progress: "Progress", given: dict[str, Any], as_json: bool
) -> None:
    hits = own.next(given.get("k", 5)) if "output" not in given else []
    if as_json:
        print_json(progress.to_dict() | {"next": list(map(asdict, hits))})
        return
    click.secho(printable(_summary(progress)), bold=True)
    click.echo(progress.advice)
    for rank, hit in enumerate(hits, 1):
        print_hit(rank, replace(hit, related=False))  # a review offers what does not match too


def _print_reviews(collection: "Collection", stop: dict[str, Any], as_json: bool) -> None:
    listed = [own.progress(**stop) for own in collection.reviews()]
    if as_json:
        print_json({"reviews": [progress.to_dict() for progress in listed]})
    else:
        lines = [_summary(own) + " It may stop." * own.can_stop for own in listed]
        click.echo("\n".join(map(printable, lines)) or "There are no reviews.")


def _summary(progress: "Progress") -> str:
    about = f" “{progress.query}”" * bool(progress.query)
    skipped = f" ({progress.skipped:,} skipped)" * bool(progress.skipped)
    lost = f" Kept, but no longer in the collection: {counted(progress.lost, 'marked document')}."
    return (
        f"{progress.name}{about}: {progress.relevant:,} relevant of {progress.read:,} read, and "
        f"{progress.unread:,} unread{skipped}.{lost * bool(progress.lost)}"
    )
