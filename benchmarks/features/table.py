"""The figures: a row for each feature and interface, and then the widest gaps."""

import re
import tempfile
from collections.abc import Iterator
from pathlib import Path

from benchmarks.features import costs
from benchmarks.features.catalogue import FEATURES
from benchmarks.features.inputs import Inputs
from benchmarks.measuring import Figure, duration

INTERFACES = {"Python": costs.in_python, "CLI": costs.on_command_line, "HTTP": costs.over_http}
WIDEST = 10


def figures(pattern: str) -> Iterator[Figure]:
    with tempfile.TemporaryDirectory() as place:
        yield from rows(Path(place), pattern)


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
