"""The command line. Each command parses, calls `Collection` and prints.

Commands import the engine when they run, so that `--help` and mistakes are answered at once.
"""

import atexit
import gc
import sys
from typing import Any

import click

from dendrosearch import __version__
from dendrosearch.base.errors import BusyError, CollectionError, DendrosearchError, RefusedError
from dendrosearch.base.interrupts import careful_interrupts
from dendrosearch.cli import (
    analyse,
    build,
    cluster,
    edit,
    evaluate,
    inspect,
    query,
    review,
    serve,
    topics,
)
from dendrosearch.cli.terminal import printable, reporting

# Click itself exits with 2 for a mistake in the command line.
EXIT_CODES = ((BusyError, 4), (CollectionError, 3), (RefusedError, 5), (DendrosearchError, 1))
INTERRUPTED = 130


class _Commands(click.Group):
    def invoke(self, context: click.Context) -> Any:
        try:
            with careful_interrupts():
                return super().invoke(context)
        except DendrosearchError as error:
            click.echo(f"Error: {printable(str(error))}", err=True)
            context.exit(next(code for kind, code in EXIT_CODES if isinstance(error, kind)))
        except KeyboardInterrupt:
            click.echo("\nInterrupted.", err=True)
            context.exit(INTERRUPTED)


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, prog_name="dendrosearch")
@click.option("-q", "--quiet", is_flag=True, help="Show no progress.")
@click.option("-v", "--verbose", is_flag=True, help="Name all that is passed over or changed.")
@click.pass_context
def commands(context: click.Context, quiet: bool, verbose: bool) -> None:
    """Search documents by their words and by their clusters.

    \b
    dendrosearch index papers.jsonl -o papers
    dendrosearch search papers "lung tissue"
    dendrosearch serve papers
    """
    context.with_resource(reporting(quiet, verbose))


for _module in (analyse, build, cluster, edit, evaluate, inspect, query, review, serve, topics):
    for _member in vars(_module).values():
        if isinstance(_member, click.Command):
            commands.add_command(_member)


def main() -> None:
    # Numba's imports make so many lasting objects that sweeping them would slow every command.
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)
    sys.stdout.reconfigure(errors="replace")  # type: ignore[union-attr]
    commands(prog_name="dendrosearch", windows_expand_args=False)  # or it would spoil --exclude
