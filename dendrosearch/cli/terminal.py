"""Writing to the terminal: results to standard output, progress and notes to standard error."""

import json
import logging
import re
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager

import click

from dendrosearch.base.progress import Advance, log, reporting_to

_CONTROLS = re.compile(r"[\x00-\x1f\x7f-\x9f]")
_STEERING = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f]")  # all those but tabs and line ends
_SECONDS_BETWEEN_LINES = 5


def printable(text: str) -> str:
    """Blank out control characters, so that a document or file name cannot steer the terminal."""
    return _CONTROLS.sub(" ", text)


def print_json(value: object) -> None:
    click.echo(json.dumps(value))


def print_file(text: str) -> None:
    """Print output that is meant to be saved, as UTF-8 whatever the terminal's encoding.

    It may be shown as well, so a code that would steer a terminal is spelt out.
    """
    text = _STEERING.sub(lambda code: f"\\x{ord(code[0]):02x}", text)
    click.echo(text.encode(errors="replace"), nl=False)


@contextmanager
def reporting(quiet: bool, verbose: bool) -> Iterator[None]:
    handler, level = _Notes(), log.level
    log.addHandler(handler)
    log.setLevel(logging.DEBUG if verbose else logging.WARNING if quiet else logging.INFO)
    try:
        with reporting_to(None if quiet else _bar if sys.stderr.isatty() else _lines):
            yield
    finally:
        log.removeHandler(handler)
        log.setLevel(level)


class _Notes(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        # Looked up each time: while a bar is shown, sys.stderr prints above it.
        print(printable(record.getMessage()), file=sys.stderr)


@contextmanager
def _bar(description: str, total: int | None) -> Iterator[Advance]:
    from rich import progress
    from rich.console import Console

    done = 0
    with progress.Progress(
        progress.TextColumn("{task.description:<24}"),
        progress.BarColumn(),
        progress.TaskProgressColumn(text_format_no_percentage="{task.fields[count]}"),
        progress.TimeElapsedColumn(),
        console=Console(stderr=True),
        redirect_stdout=False,
    ) as bars:
        task = bars.add_task(description, total=total, count="")

        def advance(steps: int) -> None:
            nonlocal done
            done += steps
            bars.update(task, completed=done, count=f"{done:,}")

        yield advance
        bars.update(task, total=done or 1, completed=done or 1)


@contextmanager
def _lines(description: str, total: int | None) -> Iterator[Advance]:
    """Report progress to a log: a line as a stage starts, and one every few seconds after."""
    done, printed_at = 0, time.monotonic()

    def advance(steps: int) -> None:
        nonlocal done, printed_at
        done += steps
        if done and time.monotonic() - printed_at > _SECONDS_BETWEEN_LINES:
            printed_at = time.monotonic()
            log.info("%s: %s", description, f"{done / total:.0%}" if total else f"{done:,}")

    log.info("%s...", description)
    yield advance
