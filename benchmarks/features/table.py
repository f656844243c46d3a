"""The figures: a row for each feature and interface, and then the widest gaps."""

import re
import tempfile
from collections.abc import Iterator
from pathlib import Path

from benchmarks import datasets
from benchmarks.features import costs
from benchmarks.features.catalogue import FEATURES
from benchmarks.features.inputs import Inputs
from benchmarks.measuring import Figure, duration

INTERFACES = {"Python": costs.in_python, "CLI": costs.on_command_line, "HTTP": costs.over_http}
WIDEST = 10


def figures(pattern: str) -> Iterator[Figure]:
    with tempfile.TemporaryDirectory() as place:
        if re.search(pattern, "start"):
            yield from starts(Path(place))
        yield from rows(Path(place), pattern)


def starts(place: Path) -> Iterator[Figure]:
    """Whole processes on MED, with an empty cache of kernels and then with a full one."""
    source, folder = datasets.judged("MED").source, place / "med"
    bare = min(costs.of_process("-c", "import numba") for _ in range(3))
    yield Figure("start: Python that only imports Numba, s", bare.seconds)
    for name, words, floor in [
        ("index", [source, "-o", folder, "--replace"], 2),
        ("search", [folder, "lung tissue"], 1.1),
    ]:
        first, *later = (
            costs.of_process("-m", "dendrosearch", name, *words, NUMBA_CACHE_DIR=str(place / "jit"))
            for _ in range(4)
        )
        for kind, cost, most in [("first", first, None), ("warm", min(later), floor)]:
            detail = f"{cost.peak_bytes / 1e6:.0f} MB"
            yield Figure(f"start: {kind} {name} of MED, s", cost.seconds, detail, at_most=most)


def rows(place: Path, pattern: str) -> Iterator[Figure]:
    """Each value is our speed over the baseline's, at the large size."""
    sizes, losses = [Inputs(place / "small", 10), Inputs(place / "large", 1)], {}
    for feature in (each for each in FEATURES if re.search(pattern, each.name)):
        for interface, cost_of in INTERFACES.items():
            small, large = (cost_of(feature, inputs) for inputs in sizes)
            if not large:
                continue
            peer = feature.baseline, feature.peer_query or feature.query
            theirs = [costs.of_baseline(*peer, own, interface == "CLI").seconds for own in sizes]
            detail = (
                f"{duration(small.seconds)} to {duration(large.seconds)} "
                f"(× {large.seconds / small.seconds:.1f}), "
                f"{small.peak_bytes / 1e6:.0f} to {large.peak_bytes / 1e6:.0f} MB; "
                f"baseline {duration(theirs[0])} to {duration(theirs[1])}"
            )
            name = f"{feature.name}, {interface}"
            losses[name] = large.seconds - theirs[1]
            yield Figure(name, theirs[1] / large.seconds, detail)
    for name in sorted(losses, key=losses.get, reverse=True)[:WIDEST]:
        if losses[name] > 0:
            yield Figure(f"seconds behind: {name}", losses[name])
