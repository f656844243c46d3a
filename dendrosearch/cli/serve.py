"""The commands that serve the search page."""

import tempfile
from pathlib import Path

import click

import dendrosearch
from dendrosearch.cli import shared
from dendrosearch.cli.answers import print_answer

_DEMO_QUERY = "read a compressed file"


@click.command()
@shared.folder
@shared.port
def serve(folder: Path, port: int | None) -> None:
    """Serve a collection's search page and JSON API on this machine.

    \b
    dendrosearch serve my-docs --port 8080
    """
    _serve(folder, port)


@click.command()
@click.option("--serve/--no-serve", "serves", default=True, help="Serve the search page too.")
@shared.port
def demo(serves: bool, port: int | None) -> None:
    """Search the docstrings of Python's standard library.

    \b
    dendrosearch demo --no-serve
    """
    from dendrosearch.data.demo import standard_library_records

    with tempfile.TemporaryDirectory(
        prefix="dendrosearch-demo-", ignore_cleanup_errors=True
    ) as place:
        folder = Path(place) / "Python docstrings"
        collection = dendrosearch.Collection.build(standard_library_records(), folder)
        print_answer(collection, collection.search(_DEMO_QUERY, 5))
        if serves:
            click.echo()
            _serve(folder, port)


def _serve(folder: Path, port: int | None) -> None:
    from dendrosearch.web.server import serve_forever

    serve_forever(folder, port, lambda url: click.echo(f"Serving {url} until Ctrl-C.", err=True))
