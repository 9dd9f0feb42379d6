"""How the program behaves as a process: its streams, its imports and its failures."""

import os
import re
import sys
from contextlib import suppress

import pytest

from gitmem import Memory

posix = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX terminals or pipes")


def imported(machine, *args):
    report = machine.spawn(*args, env={"PYTHONPROFILEIMPORTTIME": "1"}).err
    return set(re.findall(r"\| +(\w+)$", report, re.MULTILINE))


def on_terminal(machine, *args, rows=50, typed=b"", env=None):
    import pty
    import termios

    screen, device = pty.openpty()
    termios.tcsetwinsize(device, (rows, 80))
    streams = dict.fromkeys(("stdin", "stdout", "stderr"), device)
    process = machine.start(*args, env={"TERM": "xterm", **(env or {})}, **streams)
    os.close(device)
    os.write(screen, typed)
    output = b""
    with suppress(OSError):
        while chunk := os.read(screen, 4096):
            output += chunk
    os.close(screen)
    process.wait()
    return output.decode()


def test_a_search_of_an_unchanged_scope_loads_no_heavy_library(noted):
    noted.run("search", "postgres")
    modules = imported(noted, "search", "postgres", "--limit", "3")
    assert "tantivy" in modules
    assert not modules & {"typer", "rich", "pygit2", "markdown_it", "pydantic"}


@pytest.mark.parametrize("command", ["add text", "log", "diff"])
def test_everyday_commands_load_neither_typer_nor_pydantic(noted, command):
    assert not imported(noted, *command.split()) & {"typer", "rich", "pydantic"}


def test_a_stdout_that_is_not_utf8_gets_escapes(machine):
    machine.run("add", "Deploy to 東京")
    ascii_only = {"PYTHONIOENCODING": "ascii"}
    assert "Deploy to \\u6771\\u4eac" in machine.spawn("list", env=ascii_only).out
    assert '"Deploy to \\u6771\\u4eac"' in machine.spawn("list", "--json", env=ascii_only).out


@posix
def test_an_argument_that_is_not_utf8_is_read_as_windows_1252(machine):
    machine.spawn("add", os.fsdecode(b"caf\xe9"))
    assert machine.json("list")[0]["text"] == "café"


@posix
def test_a_reader_that_has_left_is_no_error(noted):
    reader, writer = os.pipe()
    os.close(reader)
    result = noted.spawn("list", stdout=writer)
    os.close(writer)
    assert result.err == ""


@pytest.mark.parametrize(
    ("raised", "code", "message"),
    [
        (KeyboardInterrupt(), 130, "error: interrupted\n"),
        (
            OSError(28, "No space left on device", "x.md"),
            1,
            "error: No space left on device: x.md\n",
        ),
        (ZeroDivisionError("oops"), 1, "error: unexpected ZeroDivisionError: oops\n"),
    ],
)
def test_no_failure_ends_in_a_traceback(machine, monkeypatch, raised, code, message):
    def fail(*args, **options):
        raise raised

    monkeypatch.setattr(Memory, "entries", fail)
    assert machine.run("list", code=code, env={"GITMEM_DEBUG": ""}).err.startswith(message)


@pytest.mark.parametrize(
    "command", ["list", "search title", "log -p", "diff", "show", "blame", "list --json"]
)
def test_memory_cannot_command_the_terminal(machine, command):
    (machine.memory().path() / "MEMORY.md").write_text(
        "# Head\x1b[2Jing\n- title \x1b]0;new\x07 and \u202ereversed\n", encoding="utf-8"
    )
    machine.run("reconcile")
    output = machine.run(*command.split()).out
    assert "reversed" in output
    assert not set(output) & set("\x1b\x07\u202e")


@posix
def test_colour_appears_on_a_terminal_unless_it_is_turned_off(noted):
    noted.run("edit", "b960b4cd", "--text", "Tests need Postgres 16 on port 5433.")
    assert "Postgres \x1b[9;31m15\x1b[0m\x1b[1;4;32m16\x1b[0m" in on_terminal(noted, "diff")
    plain = on_terminal(noted, "diff", env={"NO_COLOR": "1"})
    assert "Postgres [-15-]{+16+}" in plain
    assert "\x1b" not in plain


@posix
def test_the_pager_gets_only_what_overflows_a_terminal(noted):
    pager = {"PAGER": "sed s/^/paged:/"}
    assert "paged:" in on_terminal(noted, "list", rows=4, env=pager)
    assert "paged:" not in on_terminal(noted, "list", env=pager)
    assert "paged:" not in noted.spawn("list", env=pager).out
    assert "Postgres" in on_terminal(noted, "list", rows=4, env={"PAGER": "./no-such-pager"})


@posix
@pytest.mark.parametrize(("answer", "left"), [(b"y\n", 0), (b"\n", 5)])
def test_forgetting_everything_asks_on_a_terminal(noted, answer, left):
    assert "(5 entries), on every synced machine? [y/N]" in on_terminal(
        noted, "forget", "--all", typed=answer
    )
    assert len(noted.json("list")) == left
