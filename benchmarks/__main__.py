"""python -m benchmarks [NAME...] runs the named benchmarks, or all of them."""

import argparse
import importlib
import os
import platform
import sys

from benchmarks.datasets import DATA

NAMES = (
    "features",
    "reading",
    "indexing",
    "tree",
    "linkages",
    "cluster_quality",
    "topics",
    "topics_bertopic",
    "names",
    "trends",
    "search_quality",
    "carry_over",
    "reviews",
    "passages",
    "search_speed",
    "release",
    "starting",
    "faults",
    "evaluation",
    "web",
    "changes",
    "ft_sim",
    "semantic",
    "large",
    "spark",
    "spark_store",
)

parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
parser.add_argument("names", nargs="*", metavar="NAME", help=", ".join(NAMES))
parser.add_argument("--only", default="", metavar="PATTERN", help="of the features to time")
arguments = parser.parse_args()
names = arguments.names or NAMES
if unknown := set(names) - set(NAMES):
    parser.error(f"choose from {', '.join(NAMES)}, not {', '.join(unknown)}")
if not DATA.is_dir():
    parser.error(f"there are no collections in {DATA}; set DENDROSEARCH_DATA")

print(f"{os.cpu_count()} cores, {platform.machine()}, Python {platform.python_version()}")
all_met = True
for name in names:
    module = importlib.import_module(f"benchmarks.{name}")
    print(f"\n{module.__doc__}")
    for figure in module.figures(*[arguments.only] * (name == "features")):
        print(figure, flush=True)
        all_met &= figure.is_met
sys.exit(not all_met)
