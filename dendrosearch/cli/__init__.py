"""The command line. Each command parses, calls `Collection` and prints.

Each part imports what it needs when it runs, so that `--help` and mistakes are answered at once.
"""

import atexit
import gc
import sys
from itertools import takewhile
from typing import Any

import click

from dendrosearch import __version__
from dendrosearch.base.errors import BusyError, CollectionError, DendrosearchError, RefusedError
from dendrosearch.cli.contents import CONTENTS, OnDemand

# Click itself exits with 2 for a mistake in the command line.
EXIT_CODES = ((BusyError, 4), (CollectionError, 3), (RefusedError, 5), (DendrosearchError, 1))
INTERRUPTED = 130


class _Commands(click.Group):
    def format_commands(self, context: click.Context, formatter: click.HelpFormatter) -> None:
        for heading, section in CONTENTS.items():
            with formatter.section(heading):
                formatter.write_dl([(f"{name:<10}", summary) for name, _, summary in section])

    def resolve_command(self, context: click.Context, args: list[str]) -> Any:
        context.meta["wants_json"] = "--json" in takewhile("--".__ne__, args)
        return super().resolve_command(context, args)

    def invoke(self, context: click.Context) -> Any:
        from dendrosearch.base.interrupts import careful_interrupts
        from dendrosearch.cli.terminal import print_json, printable

        def tell(problem: str, code: int) -> int:
            if context.meta.get("wants_json"):
                print_json({"error": problem, "exit_code": code})
            return code

        try:
            with careful_interrupts():
                return super().invoke(context)
        except DendrosearchError as error:
            click.echo(f"Error: {printable(str(error))}", err=True)
            code = next(code for kind, code in EXIT_CODES if isinstance(error, kind))
            context.exit(tell(str(error), code))
        except click.ClickException as error:
            tell(error.format_message(), error.exit_code)
            raise
        except KeyboardInterrupt:
            click.echo("\nInterrupted.", err=True)
            context.exit(tell("Interrupted.", INTERRUPTED))


@click.group(
    cls=_Commands, commands=OnDemand(), context_settings={"help_option_names": ["-h", "--help"]}
)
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
    from dendrosearch.cli.terminal import reporting

    context.with_resource(reporting(quiet, verbose))


def main() -> None:
    # Numba's imports make so many lasting objects that sweeping them would slow every command.
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)
    sys.stdout.reconfigure(errors="replace")  # type: ignore[union-attr]
    commands(prog_name="dendrosearch", windows_expand_args=False)  # or it would spoil --exclude
