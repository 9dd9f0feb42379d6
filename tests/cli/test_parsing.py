import inspect
import json
import re
import shlex
from functools import cache
from importlib import metadata
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gitmem import __version__
from gitmem._cli import app, catalog, quick, version
from gitmem._cli.call import Call
from gitmem._cli.params import declared

program = cache(app.build)
VALUES = ["word", "two words", "", "-", "--", "3", "0", "0.5", "-1", "all", "-x", "a=b", "٣", "1."]


def typer_parse(argv):
    return program().main(argv, prog_name="gitmem", standalone_mode=False)


@st.composite
def calls(draw):
    name = draw(st.sampled_from(list(catalog.COMMANDS)))
    params = [*declared(catalog.load(name)), *declared(Call)]
    flags = st.sampled_from([f for p in params for s in p.param.flags for f in s.split("/")])
    values = st.sampled_from(VALUES)
    pairs = st.tuples(flags, values)
    pieces = st.one_of(
        st.tuples(flags), st.tuples(values), pairs, pairs.map(lambda p: ["=".join(p)])
    )
    return name.split() + [word for piece in draw(st.lists(pieces, max_size=4)) for word in piece]


@settings(max_examples=1500)
@given(calls())
def test_the_quick_parser_agrees_with_typer_or_leaves_the_call_to_it(argv):
    parsed = quick.parse(argv)
    assert parsed is None or parsed == typer_parse(argv)


@pytest.mark.parametrize("name", catalog.COMMANDS)
def test_every_command_has_help_with_examples_that_parse(machine, name):
    _, examples = app.split_help(inspect.getdoc(catalog.load(name)))
    assert f"Examples:\n  {examples.splitlines()[0]}" in machine.run(*name.split(), "--help").out
    for example in examples.splitlines():
        argv = shlex.split(example.rpartition("gitmem ")[2].removesuffix(')"'))
        assert quick.parse(argv) == typer_parse(argv)
        assert quick.parse(argv)[0] == name


def test_the_overview_has_the_daily_commands_and_fits_a_screen(machine):
    overview = machine.run(env={"COLUMNS": "80"}).out
    assert machine.run().out == machine.run("--help").out == machine.run("help").out
    assert len(overview.splitlines()) <= 45
    assert max(map(len, overview.splitlines())) <= 80
    listed = re.findall(r"(?m)^  ([a-z]+)  +[A-Z]", overview)
    assert listed[:3] == ["setup", "learn", "status"]
    assert "purge" not in listed and "gitmem help --all" in overview
    assert "...\n" not in overview.partition("\n")[2]


def test_help_lists_every_command_on_request_and_explains_each(machine):
    everything = machine.run("help", "--all").out
    assert all(f"\n  {name.split()[0]} " in everything for name in catalog.COMMANDS)
    assert machine.run("help", "purge").out == machine.run("purge", "--help").out


def test_the_version_is_the_same_everywhere(machine):
    manifest = Path(__file__).parents[2] / "hooks" / ".claude-plugin" / "plugin.json"
    assert json.loads(manifest.read_text())["version"] == __version__ == metadata.version("gitmem")
    assert re.fullmatch(rf"gitmem {__version__}\+[0-9a-f]{{8}}\n", machine.run("--version").out)


def test_the_fingerprint_follows_the_source_and_not_how_it_was_installed(tmp_path):
    (tmp_path / "a.py").write_bytes(b"one\n")
    first = version.full(tmp_path)
    (tmp_path / "a.py").write_bytes(b"one\r\n")
    (tmp_path / "a.pyc").write_bytes(b"compiled")
    (tmp_path / "_demo_notes").mkdir()
    (tmp_path / "_demo_notes" / "notes.md").write_bytes(b"shipped")
    assert version.full(tmp_path) == first
    (tmp_path / "a.py").write_bytes(b"two\n")
    assert version.full(tmp_path) != first


def test_a_wrong_call_exits_2_with_a_hint(machine, transcript):
    transcript(
        machine,
        """
        $ gitmem rolback
        error: no such command 'rolback'
        hint: did you mean "rollback"?
        [exit 2]
        $ gitmem add
        error: missing argument 'TEXT'
        hint: see `gitmem add --help`
        [exit 2]
        $ gitmem add two words
        error: got unexpected extra argument(s) (words)
        hint: put quotes around a text of several words, or see `gitmem add --help`
        [exit 2]
        $ gitmem add "- a bullet"
        error: no such option: -
        hint: put -- before a text that starts with a dash
        [exit 2]
        $ gitmem -g log
        error: no such option: -g
        hint: options go after the command's name
        [exit 2]
        $ gitmem log -n many
        error: invalid value for '-n' / '--limit': it must be a valid integer
        hint: see `gitmem log --help`
        [exit 2]
        $ gitmem search x --scope nowhere
        error: invalid value for '--scope': 'nowhere' is not one of 'projects', 'sessions', 'cc', 'global', 'all'
        hint: see `gitmem search --help`
        [exit 2]
        $ gitmem list -g --session abc
        error: --global and --session each pick a scope
        hint: give only one of them
        [exit 2]
        $ gitmem list --project ""
        error: --project is empty
        hint: give it a value, or leave it out
        [exit 2]
        $ gitmem forget
        error: forget takes either ids or --all
        hint: `gitmem list` shows the ids
        [exit 2]
        $ gitmem edit --pin
        error: --pin needs an entry's ID
        hint: `gitmem list` shows the ids
        [exit 2]
        """,
    )
