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
