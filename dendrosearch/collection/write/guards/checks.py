"""The checks that refuse a change whose losses are more likely a mistake.

`sync`, `add` and `index --replace` all ask it, and `--force` skips it.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from itertools import accumulate, chain

import numpy as np

from dendrosearch.base.arrays import Array
from dendrosearch.base.errors import RefusedError, counted
from dendrosearch.collection.contents import Reading, SegmentFiles
from dendrosearch.collection.write.guards.id_clashes import Pair, find_clash
from dendrosearch.collection.write.guards.lost_documents import FEW, Losses, find_losses
from dendrosearch.collection.write.recorded_sources import BY_HAND, RECORDS, Origin, RecordedSources
from dendrosearch.data.sources.paths import below, joined
from dendrosearch.indexer.index import Index

MOST_LOST = 0.5  # of the documents


def refusal(finding: str, remedy: str = "") -> RefusedError:
    return RefusedError(f"{finding}, so nothing was changed; {remedy}--force goes ahead.")


def check_share(losses: Losses, total: int, most: float = MOST_LOST) -> None:
    if (count := len(losses.lost)) > most * total:
        what = "the text of " * bool(len(losses.emptied))
        raise refusal(f"The sources no longer have {what}{count:,} of their {total:,} documents")


def check_sources(
    old: Index, losses: Losses, before: list[Reading], after: RecordedSources
) -> None:
    """Refuse if a source or file that is read again has lost all, as after a failed download."""
    lost = _count_by_origin(old, losses.lost)
    # An error message can take the id of a file's first row, so a few edits are no sign of life.
    edited = _count_by_origin(old, losses.edited) if lost else lost
    dead = {own for own, count in lost.items() if count > max(edited[own], FEW - edited[own])}
    if dead:
        untouched = np.setdiff1d(np.arange(len(old)), np.concatenate(losses))
        dead -= _count_by_origin(old, untouched).keys()
    paths = dict(_located(dead, before)) if dead else {}
    named = [path for own in before for path in own.paths if path in paths]
    for path in chain(filter(after.covers, named), after.files()) if paths else ():
        if path in paths:
            how = " unchanged" * bool(edited[paths[path]])
            raise refusal(f"{path} has none of its documents left{how}")


def check_overwritten(pairs: Iterable[Pair], unchanged: Mapping[Origin, int]) -> None:
    if clash := find_clash(pairs, unchanged):
        old, new = clash
        raise refusal(
            f"{new.source} would overwrite different documents of {old.source} that have the "
            f"same ids, such as {new.id!r}",
            "`add --prefix NAME` keeps both, and ",
        )


def check_replacement(
    old: Index, before: list[Reading], new: Index, after: RecordedSources
) -> None:
    losses = find_losses(old, np.arange(len(old)), new)
    check_share(losses, len(old))
    check_sources(old, losses, before, after)
    if len(gone := losses.gone):
        reread = [own.key for own in before if all(map(after.covers, own.paths))]
        is_left_out = _came_by_add(old)[gone] & ~np.isin(old.readings[gone], reread)
        if ids := old.catalog.ids.take(gone[is_left_out]):
            raise refusal(
                f"The sources lack {counted(len(ids), 'document')} that `add` brought, such as "
                f"{', '.join(map(repr, ids[:3])):.200}"
            )


def check_size(before: list[SegmentFiles], after: list[SegmentFiles]) -> None:
    """Refuse a great loss of words. The manifest counts them even if no document can be read."""
    old, new = (sum(sum(own.field_lengths.values()) for own in each) for each in (before, after))
    if old - new > MOST_LOST * old:
        raise refusal(
            f"The sources have {counted(new, 'searchable word')}, and the damaged collection "
            f"had {old:,}"
        )


def holders_of(origin: Origin) -> Iterator[Origin]:
    """Yield a file and each folder above it."""
    key, path = origin
    return ((key, each) for each in accumulate(filter(None, path.split("/")), joined, initial=""))


def _count_by_origin(index: Index, documents: Array) -> Counter[Origin]:
    """Count the documents that each file and folder gave."""
    counts: Counter[Origin] = Counter()
    for origin, count in Counter(index.origins(documents)).items():
        for holder in holders_of(origin):
            counts[holder] += count
    return counts


def _located(origins: set[Origin], readings: list[Reading]) -> Iterator[tuple[str, Origin]]:
    """The path that each file or folder had when it was read."""
    paths = defaultdict(list)
    for reading in readings:
        for path, name in reading.paths.items():
            paths[reading.key, joined(reading.prefix, name)].append(path)
    for origin in sorted(origins):
        for holder in holders_of(origin):
            name = origin[1].removeprefix(holder[1]).lstrip("/")
            yield from ((below(own, name), origin) for own in paths[holder])


def _came_by_add(index: Index) -> Array:
    """A mask of the documents that `add` brought: not the build's records or first reading."""
    by_hand = np.flatnonzero(index.readings == BY_HAND)
    is_built = np.zeros(len(index), np.bool_)
    is_built[by_hand] = [source.split("/")[0] == RECORDS for _, source in index.origins(by_hand)]
    mask: Array = ~is_built if is_built.any() else index.readings != BY_HAND + 1
    return mask
