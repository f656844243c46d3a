"""The arguments and options that several commands take."""

from pathlib import Path

import click

PATH = click.Path(path_type=Path, readable=False)

folder = click.argument("folder", metavar="DIR", type=PATH)
as_json = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
tree = click.option("--tree", metavar="NAME", help="Use this tree instead of the default one.")
ranker = click.option(
    "--ranker", default="bm25", show_default=True, metavar="NAME", help="How to rank."
)
port = click.option(
    "--port", type=click.IntRange(0, 65535), help="By default 8000, or any if that is taken."
)
topic_count = click.option("-k", type=int, metavar="N", help="Cut the tree into N topics.")
cut = click.option(
    "--cut",
    type=click.Choice(["refined", "branches", "plain"]),
    help="plain undoes the last merges; branches spends no topic on outliers; refined, the "
    "default, then moves each document to the topic that suits it best.",
)
