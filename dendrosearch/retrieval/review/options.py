"""The options of a review."""

from typing import Annotated, TypedDict

from dendrosearch.base.options import Option


# fmt: off
class StopOptions(TypedDict, total=False):
    recall: Annotated[float, Option(
        "The share of the relevant documents that a review must find.", 0.95, least=0.5, most=0.999,
        metavar="SHARE")]
    confidence: Annotated[float, Option(
        "How sure of that it must be before it stops.", 0.95, least=0.5, most=0.999,
        metavar="SHARE")]
# fmt: on
