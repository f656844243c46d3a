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
@click.option("--host", metavar="ADDRESS", help="Listen here, such as on 0.0.0.0, not on loopback.")
@click.option(
    "--allow-host",
    "names",
    metavar="NAME",
    multiple=True,
    help="Answer under this name too, as a proxy in front needs.",
)
def serve(folder: Path, port: int | None, host: str | None, names: tuple[str, ...]) -> None:
    """Serve a collection's pages and JSON API, by default to this machine alone.

    \b
    dendrosearch serve my-docs --port 8080
    """
    _serve(folder, port, host, names)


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


def _serve(
    folder: Path, port: int | None, host: str | None = None, names: tuple[str, ...] = ()
) -> None:
    from dendrosearch.web.server import serve_forever

    serve_forever(
        folder, host, port, names, lambda url: click.echo(f"Serving {url} until Ctrl-C.", err=True)
    )
