"""Parses a well-formed call without typer, whose imports cost more than a whole search.

It reads the same declarations as `app` and gives the same values. It never reports an error:
whatever it is not sure of, it leaves to typer.
"""

from typing import Any, Literal, get_args, get_origin

from gitmem._cli import catalog
from gitmem._cli.call import Call
from gitmem._cli.params import REQUIRED, Declared, Parsed, declared


def parse(argv: list[str]) -> Parsed | None:
    """The command's name and the value of each parameter, or None to ask typer."""
    length = 2 if argv and argv[0] in catalog.GROUPS else 1
    name = " ".join(argv[:length])
    if name not in catalog.COMMANDS or name.split() != argv[:length]:
        return None
    try:
        return name, _values([*declared(catalog.load(name)), *declared(Call)], argv[length:])
    except (LookupError, ValueError, StopIteration):
        return None


def _values(params: list[Declared], args: list[str]) -> dict[str, Any]:
    options = {
        flag: (each, not position)
        for each in params
        for spelling in each.param.flags
        for position, flag in enumerate(spelling.split("/"))
    }
    positionals = [each for each in params if not each.param.flags]
    values = {each.name: each.default for each in params}

    def store(each: Declared, text: str) -> None:
        if each.repeats:
            earlier = values[each.name]
            values[each.name] = [*earlier, text] if isinstance(earlier, list) else [text]
        else:
            values[each.name] = _convert(each, text)

    words = iter(args)
    options_ended = False
    for word in words:
        if options_ended or word == "-" or not word.startswith("-"):
            store(positionals[0] if positionals[0].repeats else positionals.pop(0), word)
        elif word == "--":
            options_ended = True
        else:
            flag, equals, text = word.partition("=") if word.startswith("--") else (word, "", "")
            option, positive = options[flag]
            if option.type is not bool:
                store(option, text if equals else next(words))
            elif equals:
                raise ValueError(word)
            else:
                values[option.name] = positive
    if any(value is REQUIRED for value in values.values()):
        raise ValueError(args)
    return values


def _convert(each: Declared, text: str) -> Any:
    if each.type is str or (get_origin(each.type) is Literal and text in get_args(each.type)):
        return text
    if each.type in (int, float) and text.isascii() and text.replace(".", "", 1).isdigit():
        number = each.type(text)
        if number >= (each.param.minimum or 0):
            return number
    raise ValueError(text)
