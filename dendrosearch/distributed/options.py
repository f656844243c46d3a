"""The options of a job on Spark."""

from typing import Annotated, Any, TypedDict

from dendrosearch.base.options import Option

DRIVER_BUDGET = 2000


# fmt: off
class SparkOptions(TypedDict, total=False):
    spark: Annotated[Any, Option(
        "Run on Spark: a master such as local[*] or yarn, or in Python a SparkSession.",
        metavar="MASTER")]
    driver_budget: Annotated[float, Option(
        "On Spark, merge in rounds until the graph fits in this many megabytes.", DRIVER_BUDGET,
        "driver's budget in megabytes", least=0, most=10**9, metavar="MB")]
# fmt: on
