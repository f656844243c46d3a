"""What a sync would lose, and whether that is more likely a mistake than a change."""

from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import accumulate

from dendrosearch.base.errors import RefusedError
from dendrosearch.collection.contents import Reading
from dendrosearch.data.places import joined

FEW = 5  # a source with more documents does not lose them all but by mistake

Origin = tuple[int, str]  # a reading's key, and a path below its sources


def refusal(finding: str) -> RefusedError:
    return RefusedError(f"{finding}, so nothing was changed; --force goes ahead.")


def check_sources(readings: list[Reading], lost: Iterable[Origin], alive: set[Origin]) -> None:
    """That none has lost all its documents, as when a drive is not mounted."""
    counts = Counter(place for origin in lost for place in holders_of(origin))
    if max(counts.values(), default=0) <= FEW:
        return
    giving = {place for origin in alive for place in holders_of(origin)}
    for reading in readings:
        for path, name in reading.places.items():
            place = reading.key, joined(reading.prefix, name)
            if counts[place] > FEW and place not in giving:
                raise refusal(f"{path} has none of its documents left")


def holders_of(origin: Origin) -> Iterator[Origin]:
    """A file, and each folder above it."""
    key, path = origin
    return ((key, each) for each in accumulate(path.split("/"), joined, initial=""))
