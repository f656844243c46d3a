"""The arguments and options that several commands take."""

from collections.abc import Callable, Mapping
from functools import partial, reduce
from io import BytesIO
from pathlib import Path
from typing import TYPE_CHECKING, Any, get_args, get_origin

import click

from dendrosearch.base.errors import InputError
from dendrosearch.base.options import Option, options_of

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from dendrosearch import Collection

PATH = click.Path(path_type=Path, readable=False)
PICTURES = (".png", ".svg", ".pdf")
_TYPES = {int: int, float: float, tuple[str, str]: (str, str)}


def path_option(flags: str, text: str, metavar: str = "FILE", **more: Any) -> Callable[[Any], Any]:
    """Make an option that takes a path. Spaces divide its `flags` and any name of its own."""
    return click.option(*flags.split(), metavar=metavar, type=PATH, help=text, **more)


folder = click.argument("folder", metavar="DIR")  # not a path, as it may be an address
as_json = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
as_csv = click.option("--csv", "as_csv", is_flag=True, help="Print CSV.")
port = click.option(
    "--port", type=click.IntRange(0, 65535), help="By default 8000, or any if that is taken."
)
topic_count = click.option("-k", type=int, metavar="N", help="Make exactly N topics.")
stop_labels = path_option(
    "--stop-labels",
    "Phrases, one on each line, that no label may hold; adds to DIR/stop-labels.txt.",
)


def together(*added: Callable[[Any], Any]) -> Callable[[Any], Any]:
    return lambda command: reduce(lambda built, option: option(built), reversed(added), command)


def options(kind: type, *names: str, **changes: Any) -> Callable[[Any], Any]:
    """Add the named options of a set, or all that have a flag. `changes` go to Click."""
    chosen = [options_of(kind)[name] for name in names] or options_of(kind).values()
    return together(*(_as_click(own, changes) for own in chosen if own.flag is not None))


def _as_click(option: Option, changes: dict[str, Any]) -> Callable[[Any], Any]:
    """Make a Click option. It has no default, so only what the user typed is passed on."""
    word = option.name.replace("_", "-")
    is_switch = option.type is bool and option.default is not False
    flag = option.flag or f"--{word}" + f"/--no-{word}" * is_switch
    settings: dict[str, Any] = {"help": option.description, "metavar": option.metavar or None}
    if option.type is bool:
        settings |= {"is_flag": True, "default": None}
    elif option.metavar == "A,B":
        settings |= {"multiple": True, "callback": partial(_split, option.type)}
    elif get_origin(option.type) is Mapping:
        settings |= {"multiple": True, "callback": partial(_by_name, get_args(option.type)[1])}
    else:
        is_choice = option.choices and not option.metavar
        kind = click.Choice(list(option.choices)) if is_choice else _TYPES.get(option.type, str)
        settings |= {"type": kind, "multiple": option.is_list}
    return click.option(flag, option.name, **settings | changes)


def _split(kind: type, context: click.Context, option: click.Parameter, texts: list[str]) -> Any:
    convert = click.types.convert_type(kind).convert
    return [convert(own.strip(), option, context) for text in texts for own in text.split(",")]


def _by_name(kind: Any, context: click.Context, option: click.Parameter, texts: list[str]) -> Any:
    convert, named = click.types.convert_type(_TYPES.get(kind, str)).convert, {}
    for text in texts:
        name, _, value = text.partition("=")
        if name in named:
            raise InputError(f"{option.opts[0]} is given the name {name!r} twice.")
        if not value:
            example = f"{option.opts[0]} {option.metavar}"
            raise InputError(f"Give each its own name, as in {example}, not {text!r}.")
        named[name] = convert(value, option, context)
    return named


def open_collection(folder: str, stop_labels: Path | None = None) -> "Collection":
    from dendrosearch import Collection
    from dendrosearch.data.sources.text import read_list

    return Collection.open(folder, stop_labels=read_list(stop_labels) if stop_labels else ())


def save_picture(figure: "Figure", path: Path) -> None:
    from matplotlib import rc_context

    from dendrosearch.export.pages import PDF_FONTS
    from dendrosearch.export.saving import save_chunks

    with rc_context(PDF_FONTS):
        figure.savefig(picture := BytesIO(), format=path.suffix[1:].lower(), dpi=130)
    save_chunks(path, [picture.getvalue()])


def given(typed: dict[str, Any]) -> dict[str, Any]:
    """Pick the options that the user set, so that the defaults stay in one place."""
    return {name: value for name, value in typed.items() if value not in (None, (), [], {})}
