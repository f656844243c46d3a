"""How large input may be. Each limit is far above what real collections hold."""

from dendrosearch.base.errors import InputError

MAX_DOCUMENT = 50_000_000  # characters; also of a line, and of a file that is one document
FREE_EXPANSION, MAX_EXPANSION = 64_000_000, 100  # bytes, and beyond them times a file's size
SAMPLED_RECORDS = 300  # the first of a file, by which its columns are chosen


class BadRecord(InputError):
    """One record or file cannot be used; the others may be fine."""


def check_size(size: int, what: str) -> None:
    if size > MAX_DOCUMENT:
        raise BadRecord(f"{what} is longer than the limit of {MAX_DOCUMENT:,} characters")


class Budget:
    """The bytes that one file on the disk may expand to, with all that is packed in it."""

    def __init__(self, label: str, size: int) -> None:
        self._label, self._left = label, FREE_EXPANSION + MAX_EXPANSION * size

    def spend(self, size: int) -> None:
        self._left -= size
        if self._left < 0:
            raise InputError(
                f"{self._label} expands to more than {MAX_EXPANSION} times its size, which is the "
                "limit; if that is as it should be, unpack it first."
            )
