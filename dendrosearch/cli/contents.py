"""The table of commands. Each is imported only when it is wanted, so the list prints at once."""

from collections.abc import Iterator, Mapping
from pkgutil import resolve_name

import click

# Under each heading, a command's name, where it is, and what the list says of it.
CONTENTS = {
    "Build a collection": [
        ("index", "build:index", "Index and cluster files, folders and archives."),
        ("add", "build:add", "Insert or update documents."),
        ("remove", "build:remove", "Delete documents by their ids."),
        ("sync", "build:sync", "Follow changes in the sources."),
        ("cluster", "cluster:cluster", "Build another tree, or the same one anew."),
        ("info", "inspect:info", "Print its size, settings and trees."),
        ("verify", "inspect:verify", "Check every file against its checksum."),
    ],
    "Search it": [
        ("serve", "serve:serve", "Serve the pages and the JSON API."),
        ("search", "query:search", "Print ranked hits, the best cluster and labelled groups."),
        ("similar", "query:similar", "Print more documents like one."),
        ("passages", "query:passages", "Print the best passages of any documents."),
        ("review", "review:review", "Find everything on a subject, by marking what you read."),
        ("mcp", "serve:mcp", "Let a language model search and read it."),
    ],
    "See its topics": [
        ("overview", "topics:overview", "Print the topics."),
        ("export", "topics:export", "Save the documents with their topics."),
        ("plot", "topics:plot", "Draw the topics."),
        ("trends", "analyse:trends", "Print the topics over time, and what is rising."),
        ("crosstab", "analyse:crosstab", "Count each topic's documents by a field."),
    ],
    "Correct the topics": [
        ("rename", "edit:rename", "Give a topic a name of your own."),
        ("name", "cluster:name", "Have a language model name the topics."),
        ("merge", "edit:merge", "Make one topic of several."),
        ("split", "edit:split", "Put several topics in the place of one."),
        ("move", "edit:move", "Move documents to another topic."),
        ("hide", "edit:hide", "Take a topic off the map."),
        ("edits", "edit:edits", "List the edits."),
        ("undo", "edit:undo", "Undo an edit."),
    ],
    "Evaluate": [
        ("eval", "evaluate:evaluate", "Measure whether clustering helps."),
        ("run", "query:run", "Print a TREC run for a file of topics."),
        ("experiment", "evaluate:experiment", "Build and measure a grid of trees."),
        ("groupings", "evaluate:groupings", "Compare the ways of grouping hits."),
        ("reproduce", "evaluate:reproduce", "Repeat the experiments of Wang's thesis."),
    ],
    "Set up": [
        ("demo", "serve:demo", "Search the docstrings of Python's standard library."),
        ("warm", "serve:warm", "Compile every kernel now, as for a container image."),
    ],
}
_PLACES = {name: place for section in CONTENTS.values() for name, place, _ in section}


class OnDemand(Mapping[str, click.Command]):
    def __getitem__(self, name: str) -> click.Command:
        command: click.Command = resolve_name(f"dendrosearch.cli.{_PLACES[name]}")
        return command

    def __iter__(self) -> Iterator[str]:
        return iter(_PLACES)

    def __len__(self) -> int:
        return len(_PLACES)
