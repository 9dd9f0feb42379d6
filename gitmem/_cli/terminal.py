"""The process's streams: all reading, printing, colour, paging and prompting."""

import io
import json
import os
import sys
from collections.abc import Iterable
from contextlib import suppress
from typing import TextIO

from gitmem._cli.text import Line, safe_json, split_lines
from gitmem._home import programs
from gitmem._home.console import is_terminal
from gitmem._text import Unreadable, to_text
from gitmem.errors import InvalidInput
from gitmem.records import to_json

_LARGEST_INPUT = 16 << 20
_progress_shown = False


def prepare() -> None:
    """Make every stream usable, even one that is closed or cannot encode all of Unicode."""
    for name, mode in (("stdin", "r"), ("stdout", "w"), ("stderr", "w")):
        stream = getattr(sys, name)
        if stream is None:
            setattr(sys, name, open(os.devnull, mode))  # noqa: SIM115 - open until exit
        elif mode == "w" and isinstance(stream, io.TextIOWrapper):
            # On Windows a pipe would get the legacy code page. A console takes UTF-8 already.
            is_chosen = sys.platform != "win32" or "PYTHONIOENCODING" in os.environ
            stream.reconfigure(encoding=None if is_chosen else "utf-8", errors="backslashreplace")


def interactive() -> bool:
    return _is_terminal(sys.stdin) and _is_terminal(sys.stderr)


def _is_terminal(stream: TextIO) -> bool:
    return stream.isatty() and (sys.platform != "win32" or is_terminal(stream.fileno()))


def show(lines: Iterable[Line], *, page: bool = False) -> None:
    progress("")
    rows = [row + "\n" for row in _render(lines, sys.stdout)]
    size = _size(sys.stdout)
    if not (page and size and len(rows) >= size.lines and _page("".join(rows))):
        for start in range(0, len(rows), 1000):
            sys.stdout.write("".join(rows[start : start + 1000]))
        sys.stdout.flush()


def show_json(value: object) -> None:
    progress("")
    utf8 = (sys.stdout.encoding or "").lower().replace("-", "") == "utf8"
    indent = 2 if sys.stdout.isatty() else None
    encoder = json.JSONEncoder(ensure_ascii=not utf8, indent=indent, default=to_json)
    if indent or not isinstance(value, list):
        sys.stdout.write(safe_json(encoder.encode(value)))
    else:
        # In pieces, since the text of a long list takes more memory than its records do.
        sys.stdout.write("[")
        for start in range(0, len(value), 1000):
            piece = safe_json(encoder.encode(value[start : start + 1000]))[1:-1]
            sys.stdout.write(f", {piece}" if start else piece)
        sys.stdout.write("]")
    sys.stdout.write("\n")
    sys.stdout.flush()


def show_exact(data: bytes, lines: Iterable[Line]) -> None:
    """A program that reads the output gets `data` unaltered; a terminal gets `lines`."""
    if _is_terminal(sys.stdout):
        show(lines, page=True)
    else:
        sys.stdout.flush()
        sys.stdout.buffer.write(data)


def note(message: str) -> None:
    _tell("", "", message)


def warn(message: str) -> None:
    _tell("yellow", "warning: ", message)


def error(message: str, hint: str = "") -> None:
    _tell("red", "error: ", message)
    if hint:
        _tell("cyan", "hint: ", hint)


def progress(message: str) -> None:
    """Show one line that the next output replaces. An empty message clears it."""
    global _progress_shown
    if (message or _progress_shown) and _understands_escapes(sys.stderr):
        (row,) = _render([Line(("dim", message), clip=True)], sys.stderr)
        sys.stderr.write(f"\r\x1b[K{row}")
        sys.stderr.flush()
        _progress_shown = bool(message)


def confirm(question: str, *, default: bool = False) -> bool:
    """`default` is what Enter alone means. The end of input is always a no."""
    answer = _answer_to(f"{question} {'[Y/n]' if default else '[y/N]'}")
    return default if answer.isspace() else answer.strip().lower() in ("y", "yes")


def ask(question: str) -> str:
    return _answer_to(question).strip()


def _answer_to(question: str) -> str:
    progress("")
    sys.stderr.write(f"{Line(question).render()[0]} ")
    sys.stderr.flush()
    return sys.stdin.readline()


def choose(question: str, choices: dict[str, str]) -> str:
    """Ask until the answer begins with one of the keys. The end of input picks the last."""
    listed = ", ".join(f"[{key}]{word[1:]}" for key, word in choices.items())
    while True:
        sys.stderr.write(f"{question} {listed}? ".lstrip())
        sys.stderr.flush()
        answer = sys.stdin.readline() or [*choices][-1]
        if (key := answer.strip().lower()[:1]) in choices:
            return key


def read_text(argument: str) -> str:
    """The text that an argument gives: itself, or all of stdin for `-`."""
    if argument != "-":
        return repair(argument)
    if _is_terminal(sys.stdin):
        note(f"Type the text, then press {'Ctrl-Z and Enter' if os.name == 'nt' else 'Ctrl-D'}.")
    # A shell on Windows may put a byte order mark before a text that has one already.
    return decode(read_stdin()).lstrip("\ufeff")


def read_stdin() -> bytes:
    """Nothing that gitmem takes is larger than a file, so a wrong pipe cannot fill the memory."""
    data = sys.stdin.buffer.read(_LARGEST_INPUT + 1)
    if len(data) > _LARGEST_INPUT:
        raise InvalidInput("the input is larger than the limit of 16 MB", "check what is piped in")
    return data


def repair(argument: str) -> str:
    """Decode an argument that the shell did not pass as UTF-8."""
    try:
        argument.encode()
    except UnicodeEncodeError:
        return decode(os.fsencode(argument))
    return argument


def decode(data: bytes) -> str:
    """Read text as shells and editors write it."""
    try:
        return to_text(data).replace("\r\n", "\n").rstrip("\n")
    except Unreadable:
        raise InvalidInput("the text holds binary data", "give plain text") from None


def _tell(style: str, label: str, message: str) -> None:
    first, *rest = split_lines(message)
    lines = [Line((style, label), first), *(Line(" " * len(label), row) for row in rest)]
    # With stderr gone there is nobody to tell, and the exit code still says how it went.
    with suppress(OSError):
        progress("")
        sys.stderr.write("".join(row + "\n" for row in _render(lines, sys.stderr)))
        sys.stderr.flush()


def _render(lines: Iterable[Line], stream: TextIO) -> list[str]:
    colour = _understands_escapes(stream) and not os.environ.get("NO_COLOR")
    size = _size(stream)
    return [row for line in lines for row in line.render(colour, size.columns if size else None)]


def _understands_escapes(stream: TextIO) -> bool:
    if not _is_terminal(stream) or os.environ.get("TERM") == "dumb":
        return False
    # The old Windows console prints escapes as they are; its successors announce themselves.
    return os.name != "nt" or any(map(os.environ.get, ("WT_SESSION", "TERM", "TERM_PROGRAM")))


def _size(stream: TextIO) -> os.terminal_size | None:
    try:
        size = os.get_terminal_size(stream.fileno())
    except (OSError, ValueError):
        return None
    return size if size.columns and size.lines else None


def _page(text: str) -> bool:
    """Show text in the user's pager. False if there is none that runs."""
    import subprocess  # noqa: PLC0415

    default = "less" if programs.find("less") else ""
    pager = os.environ.get("GITMEM_PAGER", os.environ.get("PAGER", default))
    if not pager.strip() or not _understands_escapes(sys.stdout):
        return False
    environment = programs.shell_environment() | {"LESS": f"{os.environ.get('LESS', '-FX')} -R"}
    process = subprocess.Popen(pager, shell=True, stdin=subprocess.PIPE, env=environment)
    assert process.stdin
    with suppress(OSError, KeyboardInterrupt), process.stdin:
        process.stdin.write(text.encode(sys.stdout.encoding, "backslashreplace"))
    while process.returncode is None:
        # Ctrl-C is the pager's to handle; leaving first would strand it on the terminal.
        with suppress(KeyboardInterrupt):
            process.wait()
    return process.returncode not in (126, 127)
