"""How a command declares its arguments, without importing a parser.

    def log(call: Call, limit: Annotated[int | None, Param("-n --limit N", "At most N.")] = None)

The types are `str`, `int`, `float`, `bool`, a `Literal` of strings and `list[str]`, each with
or without `| None`. A parameter that has no default is required.
"""

from collections.abc import Callable, Iterator
from inspect import Parameter, signature
from types import NoneType, UnionType
from typing import TYPE_CHECKING, Annotated, Any, Literal, Union, get_args, get_origin

from gitmem._cli import completion
from gitmem._clients import NAMES

REQUIRED = Parameter.empty
Parsed = tuple[str, dict[str, Any]]
"""A command's name, and the value of each of its parameters."""


class Param:
    """`usage` reads as in a manual page: `TEXT`, `--type T`, `-y --yes` or `--pin/--no-pin`."""

    def __init__(
        self,
        usage: str,
        help: str,
        complete: completion.Completer | None = None,
        minimum: int | None = None,
    ) -> None:
        self.flags = [word for word in usage.split() if word.startswith("-")]
        self.metavar = next((word for word in usage.split() if word not in self.flags), None)
        self.help = help
        self.complete = complete
        self.minimum = minimum


class Declared:
    """One parameter of one function: its `Param`, and what the signature adds."""

    def __init__(self, parameter: Parameter) -> None:
        self.name = parameter.name
        self.default = parameter.default
        self.annotation, param = get_args(parameter.annotation)
        self.param: Param = param
        self.type: Any = self.annotation
        if get_origin(self.annotation) in (Union, UnionType):
            (self.type,) = (each for each in get_args(self.annotation) if each is not NoneType)
        self.repeats = get_origin(self.type) is list


def declared(function: Callable[..., Any]) -> Iterator[Declared]:
    for parameter in signature(function).parameters.values():
        if get_origin(parameter.annotation) is Annotated:
            yield Declared(parameter)


if TYPE_CHECKING:
    KnownClient = str
else:
    KnownClient = Literal[NAMES]
CLIENTS = f"{', '.join(NAMES[:-1])} or {NAMES[-1]}."
DryRun = Annotated[bool, Param("--dry-run", "Show what would change, and change nothing.")]
Reason = Annotated[str | None, Param("--reason TEXT", "Why; history shows it beside the change.")]
TypeFilter = Annotated[str | None, Param("--type T", "Only entries of type T.", completion.types)]
Yes = Annotated[bool, Param("-y --yes", "Do not ask.")]
