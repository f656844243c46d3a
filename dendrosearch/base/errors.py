"""The errors that users can cause and fix. Each message is one sentence that names the cause."""

import re
from collections.abc import Collection
from numbers import Integral, Real

LONGEST_NAME = 100


class DendrosearchError(Exception):
    """The base of every error that this package raises on purpose."""


class InputError(DendrosearchError, ValueError):
    """A source, a query or an option cannot be used as given."""


class NotFoundError(InputError):
    """No document or cluster has this id."""


class OutdatedError(NotFoundError):
    """The id names a cluster or group from before the collection changed."""


class CollectionError(DendrosearchError):
    """A collection's folder cannot be read or written."""


class BusyError(CollectionError):
    """Another process is writing to the collection."""


class StoreError(CollectionError):
    """An object store cannot be reached, or has refused a request."""


class SparkError(DendrosearchError):
    """Spark cannot be started or reached, or a job on it has failed."""


class ModelError(DendrosearchError):
    """A sentence model or a language model cannot be found or run."""


class RefusedError(DendrosearchError):
    """A change would lose so much that it is more likely a mistake."""


def check_choice(what: str, value: object, choices: Collection[str]) -> None:
    if not isinstance(value, str) or value not in choices:
        raise InputError(f"There is no {what} {value!r}; choose from {', '.join(choices)}.")


def check_count(what: str, count: object) -> None:
    if not isinstance(count, int | Integral) or int(count) < 1:
        raise InputError(f"The {what} must be a whole number from 1 up, not {count!r}.")


def check_range(what: str, value: object, lowest: float, highest: float) -> None:
    is_legal = isinstance(value, int | float | Real) and lowest <= float(value) <= highest
    if value is not None and not is_legal:
        raise InputError(f"The {what} must be from {lowest} to {highest}, not {value!r}.")


def check_name(what: str, name: object) -> None:
    if not isinstance(name, str) or not re.fullmatch(r"\w[\w.+=-]{0,63}", name):
        raise InputError(f"A {what}'s name is up to 64 letters, digits and ._+=-, not {name!r}.")


def tidy_name(what: str, name: object) -> str:
    """Check a name that people will read, and even its spaces."""
    text = " ".join(name.split()) if isinstance(name, str) else ""
    if not 0 < len(text) <= LONGEST_NAME or re.search("[\0-\x1f\x7f-\x9f\ud800-\udfff]", text):
        raise InputError(
            f"A {what}'s name is 1 to {LONGEST_NAME} characters of text, not {name!r:.40}."
        )
    return text


def extra_needed(extra: str) -> str:
    """Finish a sentence about something that needs an optional extra of the package."""
    return f'needs the {extra} extra; in the project\'s folder, run: pip install ".[{extra}]".'


def counted(count: int, noun: str, plural: str = "") -> str:
    """Write a count for a message: "1 file", "2,500 files"."""
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"
