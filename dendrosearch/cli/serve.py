"""The commands that serve the search page, and tools for language models."""

from pathlib import Path
from typing import Any

import click

import dendrosearch
from dendrosearch.base.errors import InputError, counted, extra_needed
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
@click.option(
    "--allow-edits/--read-only",
    default=None,
    help="Whether visitors may edit the topic map; by default only on loopback with no other name.",
)
@click.option(
    "--workers", type=click.IntRange(1, 256), help="Processes; by default one a core, up to 4."
)
def serve(folder: str, **options: Any) -> None:
    """Serve a collection's pages and JSON API, by default to this machine alone.

    \b
    dendrosearch serve my-docs --port 8080
    """
    _serve(folder, **options)


@click.command()
@click.option("--serve/--no-serve", "serves", default=True, help="Serve the search page too.")
@shared.port
def demo(serves: bool, port: int | None) -> None:
    """Search the docstrings of Python's standard library.

    \b
    dendrosearch demo --no-serve
    """
    import tempfile

    from dendrosearch.data.demo import standard_library_records

    scratch = tempfile.TemporaryDirectory(prefix="dendrosearch-demo-", ignore_cleanup_errors=True)
    with scratch:
        folder = Path(scratch.name) / "Python docstrings"
        collection = dendrosearch.Collection.build(standard_library_records(), folder)
        print_answer(collection, collection.search(_DEMO_QUERY, 5))
        if serves:
            click.echo()
            _serve(str(folder), port=port, workers=1)


@click.command()
def warm() -> None:
    """Compile every kernel now, as you would while building a container image.

    \b
    dendrosearch warm
    """
    from dendrosearch.base.compiling.ahead import compile_all
    from dendrosearch.base.compiling.cache import writable_folder
    from dendrosearch.base.compiling.forms import GROUPS

    if not (folder := writable_folder()):
        raise InputError("No cache can be written to; name a folder in NUMBA_CACHE_DIR.")
    click.echo(f"Compiled {counted(compile_all(GROUPS), 'kernel')}; the cache is {folder}.")


def _serve(folder: str, **options: Any) -> None:
    from dendrosearch.web.server import serve_forever

    serve_forever(
        folder, lambda url: click.echo(f"Serving {url} until Ctrl-C.", err=True), **options
    )


@click.command()
@shared.folder
def mcp(folder: str) -> None:
    """Let a language model search and read the collection, by MCP on standard input and output.

    \b
    dendrosearch mcp my-docs
    """
    try:
        from dendrosearch.integrations.mcp import create_server
    except ImportError:
        raise InputError(f"This command {extra_needed('mcp')}") from None
    create_server(shared.open_collection(folder)).run("stdio")
