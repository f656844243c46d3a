"""The small charts that pages draw of a share over time."""

from collections.abc import Sequence


def sparkline(shares: Sequence[float]) -> str:
    """Write an SVG path of bars, in a box that is one wide for each and one high."""
    highest = max(shares) or 1
    return "".join(
        f"M{at + 0.08} 1h.84v-{share / highest:.3f}h-.84z" for at, share in enumerate(shares)
    )
