"""Seeded damage to a collection's files: each fault must leave the answers alone, or be named."""

import json
import os
import random
import tempfile
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from benchmarks import datasets
from benchmarks.measuring import Figure
from dendrosearch import Collection
from dendrosearch.base.errors import CollectionError

PAGE = 4096
SOUND = ("same answer", "named")
_OUTCOMES = (*SOUND, "wrong answer", "not named", "missed by verify", "traceback")


def answers(folder: Path, words: str) -> str:
    """Of a search, the explorer and a document, which between them read every kind of pack."""
    collection = Collection.open(folder)
    found = collection.search(words, facets=True)
    others = collection.explore(query=words), collection.context(found.hits[0].id, query=words)
    phrase = collection.search(f'"{words}" OR {words[:3]}*', strategy="top-down")
    return json.dumps([each.to_dict() for each in (found, phrase, *others)])


def damaged(content: bytes, rng: random.Random) -> bytes:
    """With a flipped bit, a changed byte, a zeroed page, or its end cut off."""
    at, changed = rng.randrange(len(content)), bytearray(content)
    kind = rng.choices(["bit", "byte", "page", "end"], [4, 3, 2, 1])[0]
    if kind == "page":
        page = slice(at // PAGE * PAGE, at // PAGE * PAGE + PAGE)
        changed[page] = bytes(len(changed[page]))
    else:
        changed[at] ^= 1 << rng.randrange(8) if kind == "bit" else rng.randrange(1, 256)
    return content[:at] if kind == "end" else bytes(changed)


def outcomes(folder: Path, words: str, count: int) -> Counter[str]:
    """Each trial is a process of its own, so that a crash is counted."""
    rng, expected, counts = random.Random(0), answers(folder, words), Counter()
    kinds = [sorted(folder.glob(glob)) for glob in ("arrays/*", "manifest.json", "whoosh/*")]
    for _ in range(count):
        path = rng.choice(rng.choices(kinds, [8, 1, 1])[0])
        content = path.read_bytes()
        path.write_bytes(changed := damaged(content, rng))
        if not (child := os.fork()):
            os._exit(_OUTCOMES.index(_outcome(folder, words, expected, path, changed != content)))
        code = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
        counts[_OUTCOMES[code] if code >= 0 else "crash"] += 1
        path.write_bytes(content)
    return counts


def _outcome(folder: Path, words: str, expected: str, path: Path, is_changed: bool) -> str:
    try:
        if answers(folder, words) != expected:
            return "wrong answer"
    except CollectionError as error:
        return "named" if path.name in str(error) else "not named"
    except Exception:
        return "traceback"
    try:
        Collection.verify(folder)
    except CollectionError:
        return "same answer"
    # The manifest's checksum is of its values, which a changed space leaves alone.
    return "missed by verify" if is_changed and path.suffix != ".json" else "same answer"


def figures() -> Iterator[Figure]:
    rng, records = random.Random(0), datasets.records(datasets.judged("MED").source)
    for record in records:
        record |= {"part": rng.choice("abc"), "vector": [rng.random() for _ in range(16)]}
    with tempfile.TemporaryDirectory() as place:
        Collection.build(records[:-50], place, vector_field="vector").add(records[-50:])
        counts = outcomes(Path(place), "blood pressure", 1000)
    unsound = sum(count for outcome, count in counts.items() if outcome not in SOUND)
    yield Figure("of 1,000 faults, those that did harm", unsound, str(dict(counts)), at_most=0.5)
