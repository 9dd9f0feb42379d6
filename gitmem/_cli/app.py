"""The typer program, built from the catalog: help, shell completion and wrong calls."""

import inspect
import textwrap
from collections.abc import Callable, Iterable, Mapping
from typing import Annotated, Any

import typer
from typer.core import TyperCommand, TyperGroup

from gitmem._cli import catalog, completion, terminal, version
from gitmem._cli.call import Call, WrongCall
from gitmem._cli.params import REQUIRED, Declared, Parsed, declared
from gitmem._cli.text import Line
from gitmem._spelling import closest

HELP = """Versioned memory for coding agents: markdown files, kept in git.

A command acts on this folder's project, unless -g, --session ID or --project PATH_OR_ID follows
its name. With --json it prints one JSON value.

    gitmem help --all    # every command; `gitmem help COMMAND` explains one
"""


def parse(argv: list[str]) -> Parsed | int:
    """The command and its values, or an exit code if typer has answered the call itself."""
    lists_all = argv[:1] in (["help"], ["--help"], ["-h"]) and argv[1:] == ["--all"]
    if lists_all:
        argv = []
    if not argv or argv[0] == "help":
        argv = [*argv[1:], "--help"]
    try:
        parsed: Parsed | int = build(lists_all).main(
            argv, prog_name="gitmem", standalone_mode=False
        )
    except SystemExit as stop:
        return stop.code if isinstance(stop.code, int) else 0
    except typer.TyperException as error:
        raise _explain(error, argv) from None
    return parsed


def build(lists_all: bool = False) -> TyperGroup:
    root = _group(HELP, add_completion=True)
    root.callback()(_root_options)
    groups = {"": root}
    for name in catalog.COMMANDS:
        group, _, word = name.rpartition(" ")
        if group not in groups:
            groups[group] = _group(catalog.GROUPS[group], add_completion=False)
            root.add_typer(groups[group], name=group)
        prose, examples = split_help(inspect.getdoc(catalog.load(name)) or "")
        groups[group].command(word, cls=_Command, help=prose, epilog=examples)(_collector(name))
    program = typer.main.get_command(root)
    assert isinstance(program, _Group)
    program.topics = catalog.TOPICS if lists_all else catalog.DAILY
    return program


def split_help(text: str) -> tuple[str, str]:
    """A docstring's prose, and the indented examples that end it."""
    prose, indent, examples = text.partition("\n\n    ")
    return prose, textwrap.dedent(indent + examples).strip()


class _Command(TyperCommand):
    def format_epilog(self, ctx: Any, formatter: Any) -> None:
        _write_examples(self.epilog, formatter)


class _Group(TyperGroup):
    topics: Mapping[str, Iterable[str]]
    """What the help of the whole program lists."""

    def format_epilog(self, ctx: Any, formatter: Any) -> None:
        _write_examples(self.epilog, formatter)

    def format_commands(self, ctx: Any, formatter: Any) -> None:
        if ctx.parent:
            super().format_commands(ctx, formatter)
            return
        width = max(len(name.split()[0]) for names in self.topics.values() for name in names)
        for topic, names in self.topics.items():
            words = dict.fromkeys(name.split()[0] for name in names)
            with formatter.section(topic):
                formatter.write_dl(
                    [(w.ljust(width), self.commands[w].get_short_help_str(80)) for w in words]
                )


def _write_examples(examples: str | None, formatter: Any) -> None:
    with formatter.section("Examples"):
        formatter.write(textwrap.indent(examples or "", "  ") + "\n")


def _group(text: str, *, add_completion: bool) -> typer.Typer:
    prose, examples = split_help(text)
    return typer.Typer(
        cls=_Group,
        help=prose,
        epilog=examples,
        add_completion=add_completion,
        rich_markup_mode=None,
        suggest_commands=False,
        context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
    )


def _print_version(wanted: bool) -> None:
    if wanted:
        terminal.show([Line(f"gitmem {version.full()}")])
        raise typer.Exit


def _root_options(
    version: Annotated[
        bool,
        typer.Option("--version", callback=_print_version, is_eager=True, help="Show the version."),
    ] = False,
) -> None:
    """Declares the options that come before a command's name."""


def _collector(name: str) -> Callable[..., Any]:
    """A function that has the command's parameters and returns what typer parsed for them."""

    def collect(**values: Any) -> Parsed:
        return name, values

    store_wide = name.split()[0] in catalog.STORE_WIDE
    parameters = [_parameter(each) for each in declared(catalog.load(name))]
    parameters += [_parameter(each, store_wide and each.name != "json") for each in declared(Call)]
    collect.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    collect.__annotations__ = {each.name: each.annotation for each in parameters}
    return collect


def _parameter(each: Declared, hidden: bool = False) -> inspect.Parameter:
    param = each.param
    default = ... if each.default is REQUIRED else each.default
    details: dict[str, Any] = {
        "help": param.help,
        "metavar": param.metavar,
        "min": param.minimum,
        "hidden": hidden,
        "show_default": each.default not in (REQUIRED, None, False),
        "autocompletion": _completer(param.complete) if param.complete else None,
    }
    if param.flags:
        info = typer.Option(default, *param.flags, **details)
    else:
        info = typer.Argument(default, **details)
    kind = inspect.Parameter.KEYWORD_ONLY
    return inspect.Parameter(each.name, kind, default=info, annotation=each.annotation)


def _completer(candidates: completion.Completer) -> Callable[..., Any]:
    def complete(ctx: typer.Context) -> list[tuple[str, str]]:
        flags = {each.name: ctx.params.get(each.name, each.default) for each in declared(Call)}
        try:
            return completion.for_shell(candidates(Call(**flags, quiet=True).memory))
        except Exception:
            # A message here would land in the middle of the line being typed.
            return []

    return complete


def _explain(error: typer.TyperException, argv: list[str]) -> WrongCall:
    message = " ".join(error.format_message().split()).rstrip(".")
    message = message.replace("Value error, ", "").replace("Input should be", "it must be")
    message = message.partition(", unable to parse")[0]
    context = getattr(error, "ctx", None)
    command = context.command_path if context else "gitmem"
    hint = f"see `{command} --help`"
    group = context.command if context and isinstance(context.command, TyperGroup) else None
    if message.startswith("No such option"):
        if group and any(word in group.commands for word in argv):
            hint = "options go after the command's name"
        elif any(word.startswith("-") and " " in word for word in argv):
            hint = "put -- before a text that starts with a dash"
    elif group and message.startswith("No such command"):
        typed = [word for word in argv if not word.startswith("-")][command.count(" ") :]
        if close := closest("".join(typed[:1]), group.commands):
            hint = f'did you mean "{close}"?'
    elif group and message.startswith("Missing command"):
        hint = f"follow `{command}` with one of: {', '.join(group.commands)}"
    elif "unexpected extra argument" in message:
        flags = {flag for each in context.command.params for flag in each.opts} if context else ()
        if "--text" in flags and "--text" not in argv:
            hint = f'a text goes after --text, as in `{command} ... --text "the words"`'
        else:
            hint = f"put quotes around a text of several words, or {hint}"
    return WrongCall(message[:1].lower() + message[1:], hint)
