"""The guard against loss: whether what a change would destroy is more likely a mistake.

`sync`, `add` and `index --replace` all ask it, and `--force` skips it.
"""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import accumulate, pairwise

import numpy as np

from dendrosearch.base.arrays import Array
from dendrosearch.base.errors import RefusedError, counted
from dendrosearch.collection.contents import Reading
from dendrosearch.collection.readings import BY_HAND, RECORDS
from dendrosearch.data.documents import Document
from dendrosearch.data.sources.paths import is_within, joined
from dendrosearch.indexer.catalog import DELETED
from dendrosearch.indexer.index import Index

MOST_LOST = 0.5  # of the documents
FEW = 5  # a source with more documents does not lose them all but by mistake
SAME_TEXT = 0.75  # of the shorter one's pairs of words

Origin = tuple[int, str]  # a reading's key, and a path below its sources

# The first ids of a file that counts its rows: 1, 02 or R3.
early_count = re.compile(r"\D{0,20}0{0,9}([1-4]?\d)").fullmatch


def refusal(finding: str, remedy: str = "") -> RefusedError:
    return RefusedError(f"{finding}, so nothing was changed; {remedy}--force goes ahead.")


def check_share(gone: int, emptied: int, total: int, most: float = MOST_LOST) -> None:
    if gone + emptied > most * total:
        what = "the text of " * bool(emptied)
        raise refusal(
            f"The sources no longer have {what}{gone + emptied:,} of their {total:,} documents"
        )


def check_sources(readings: list[Reading], lost: Iterable[Origin], alive: Iterable[Origin]) -> None:
    """That none has lost all its documents, as when a drive is not mounted."""
    counts = Counter(place for origin in lost for place in holders_of(origin))
    if max(counts.values(), default=0) <= FEW:
        return
    giving = {place for origin in set(alive) for place in holders_of(origin)}
    for reading in readings:
        for path, name in reading.places.items():
            place = reading.key, joined(reading.prefix, name)
            if counts[place] > FEW and place not in giving:
                raise refusal(f"{path} has none of its documents left")


def check_overwritten(pairs: Iterable[tuple[Document, Document]]) -> None:
    """That an id which two sources share is one document's, and not just a row's number in each.

    The pairs are of a document and the one that would replace it, for the ids of an `early_count`.
    """
    clashes, count = {}, 0
    for old, new in pairs:
        if (old.reading, old.source) != (new.reading, new.source) or new.reading == BY_HAND:
            # A program that passes records mostly means to update them.
            is_record = new.source.startswith(RECORDS) and new.reading == BY_HAND
            count += 1
            found = early_count(new.id) if new.id.isdigit() or not is_record else None
            if found and not _is_same_text(old, new):
                clashes[int(found[1])] = old, new, FEW + 1 if is_record else 2
    if clashes and min(clashes) <= 1 and 2 * len(clashes) > count:
        old, new, least = clashes[min(clashes)]
        if len(clashes) >= least:
            raise refusal(
                f"{new.source} counts its ids from {new.id!r}, and would overwrite the different "
                f"documents that have them in {old.source}",
                "`add --prefix NAME` keeps both, and ",
            )


def check_repeats(index: Index) -> None:
    """The same for a new index, whose deleted rows are those that had an id which came again."""
    pairs = []
    for segment, documents, _ in index.parts:
        rows = np.flatnonzero(documents == DELETED)
        for row, key in zip(rows.tolist(), segment.ids.take(rows)):
            if early_count(key):
                old, [new] = segment.document(row), index.documents(index.find_documents([key]))
                pairs += [(old, new)] * (old.source != new.source)
    check_overwritten(pairs)


def check_replacement(old: Index, before: list[Reading], new: Index, after: list[Reading]) -> None:
    """A document survives if its id does and it still has text, or if its words do."""
    numbers = new.catalog.ids.find_all(old.catalog.ids)
    is_kept = np.isin(old.catalog.fingerprints, new.catalog.fingerprints)
    is_gone = ~is_kept & (numbers < 0)
    is_emptied = ~is_kept & ~is_gone & old.has_text & ~new.has_text[numbers]
    check_share(int(is_gone.sum()), int(is_emptied.sum()), len(old))

    given = [place for reading in after for place in reading.places]
    reread = [own for own in before if all(any(is_within(p, q) for q in given) for p in own.places)]
    lost, is_lost = np.flatnonzero(is_gone | is_emptied), is_gone | is_emptied
    if len(lost):
        check_sources(reread, old.origins(lost), old.origins(np.flatnonzero(~is_lost)))
        is_left_out = (
            is_gone & _came_by_add(old) & ~np.isin(old.readings, [own.key for own in reread])
        )
        if ids := old.catalog.ids.take(np.flatnonzero(is_left_out)):
            raise refusal(
                f"The sources lack {counted(len(ids), 'document')} that `add` brought, such as "
                f"{', '.join(map(repr, ids[:3])):.200}"
            )


def holders_of(origin: Origin) -> Iterator[Origin]:
    """A file, and each folder above it."""
    key, path = origin
    return ((key, each) for each in accumulate(path.split("/"), joined, initial=""))


def _came_by_add(index: Index) -> Array:
    """A build's documents are its records or, if it had none, those of the first reading."""
    by_hand = np.flatnonzero(index.readings == BY_HAND)
    is_built = np.zeros(len(index), np.bool_)
    is_built[by_hand] = [source.split("/")[0] == RECORDS for _, source in index.origins(by_hand)]
    mask: Array = ~is_built if is_built.any() else index.readings != BY_HAND + 1
    return mask


def _is_same_text(old: Document, new: Document) -> bool:
    """Whether one is the other, perhaps corrected, cut or lengthened."""
    first, second = (
        set(pairwise(["", *re.findall(r"\w+", f"{each.title} {each.text[:5000]}".casefold())]))
        for each in (old, new)
    )
    return len(first & second) >= SAME_TEXT * min(len(first), len(second))
