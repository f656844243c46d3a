"""Declaring an option once, for Python, the command line, HTTP and the OpenAPI file.

A set of options is a TypedDict whose every key is annotated with an `Option`. A method takes it
as `**options: Unpack[...]`, so that editors and type checkers know the names.
"""

import inspect
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cache
from numbers import Integral, Real
from types import UnionType
from typing import Any, TypeVar, Union, cast, get_args, get_origin

from dendrosearch.base.errors import InputError, check_choice

Options = TypeVar("Options", bound=Mapping[str, Any])
Function = TypeVar("Function", bound=Callable[..., Any])


@dataclass(frozen=True)
class Option:
    """An option's help, default and legal values. Its name and type come from its annotation."""

    help: str
    default: Any = None
    noun: str = ""  # what messages call it, if not by its name
    choices: Collection[str] = ()
    least: float | None = None
    most: float | None = None
    convert: Callable[[Any], Any] | None = None  # checks and tidies the whole value
    flag: str | None = ""  # on the command line, if not its name; None if it is not there
    metavar: str = ""  # what stands for its value there; "A,B" lets commas divide a list

    name: str = ""
    type: Any = None  # of one value
    is_list: bool = False  # for which a lone value may stand

    @property
    def description(self) -> str:
        """The help, followed by the choices and the default."""
        choices = f" Choose from {', '.join(self.choices)}." * bool(self.choices)
        shown = ",".join(map(str, self.default)) if self.is_list else self.default
        is_told = shown not in (None, "", "default") and not isinstance(shown, bool | Mapping)
        return self.help + choices + f" The default is {shown}." * is_told

    def checked(self, raw: Any) -> Any:
        value = list(map(self._one, as_list(raw))) if self.is_list else self._one(raw)
        return self.convert(value) if self.convert else value

    def _one(self, value: Any) -> Any:
        noun, least, most = self.noun or self.name.replace("_", " "), self.least, self.most
        if self.choices:
            check_choice(noun, value, self.choices)
        elif least is not None and not (
            isinstance(value, (int, Integral) if self.type is int else (float, Real))
            and least <= cast(float, value) <= (float("inf") if most is None else most)
        ):
            kind = "a whole number " * (self.type is int)
            limit = "up" if most is None else f"to {most}"
            raise InputError(f"The {noun} must be {kind}from {least} {limit}, not {value!r}.")
        return value


@cache
def options_of(kind: type) -> dict[str, Option]:
    """Return each option of a set, by its name."""
    options = {}
    for name, annotation in kind.__annotations__.items():
        whole, option = get_args(annotation)
        forms = get_args(whole) if get_origin(whole) in (Union, UnionType) else [whole]
        is_list = any(get_origin(form) is Iterable for form in forms)
        default = tuple(option.default or ()) if is_list else option.default
        options[name] = replace(option, name=name, type=forms[0], is_list=is_list, default=default)
    return options


def checked(kind: type[Options], values: Mapping[str, Any]) -> Options:
    """Refuse an unknown option or an illegal value. One that is None counts as not given."""
    options = options_of(kind)
    for name in values.keys() - options.keys():
        check_choice("option", name, options)
    legal = {
        name: options[name].checked(value) for name, value in values.items() if value is not None
    }
    return cast(Options, legal)


def completed(kind: type[Options], values: Mapping[str, Any]) -> Options:
    """Check some options, and add the defaults of the others."""
    return cast(Options, {**defaults(kind), **checked(kind, values)})


def defaults(kind: type[Options]) -> Options:
    return cast(Options, _defaults(kind))


@cache
def _defaults(kind: type) -> dict[str, Any]:
    return {name: option.default for name, option in options_of(kind).items()}


def picked(kind: type[Options], values: Mapping[str, Any]) -> Options:
    """Pick, from a larger set of options, those that belong to this one."""
    return cast(Options, {name: values[name] for name in options_of(kind) if name in values})


def lists_options(method: Function) -> Function:
    """Make `help()` show each of a method's `**options`, with its default and its help."""
    signature = inspect.signature(method)
    *fixed, rest = signature.parameters.values()
    options = options_of(get_args(rest.annotation)[0]).values()
    keyword = rest.replace(kind=rest.KEYWORD_ONLY, annotation=rest.empty)
    named = [keyword.replace(name=option.name, default=option.default) for option in options]
    method.__signature__ = signature.replace(parameters=[*fixed, *named])  # type: ignore[attr-defined]
    lines = (f"{option.name}: {option.description}" for option in options)
    method.__doc__ = "\n".join([inspect.cleandoc(method.__doc__ or ""), "", *lines])
    return method


def as_list(value: Any) -> list[Any]:
    is_one = isinstance(value, str | bytes) or not isinstance(value, Iterable)
    return [value] if is_one else list(value)
