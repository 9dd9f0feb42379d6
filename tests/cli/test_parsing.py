import inspect
import shlex
from functools import cache

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gitmem._cli import app, catalog, quick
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


def test_the_overview_lists_every_command(machine):
    overview = machine.run().out
    assert overview == machine.run("--help").out == machine.run("help").out
    assert all(f"\n  {name.split()[0]} " in overview for name in catalog.COMMANDS)


def test_version(machine):
    from importlib.metadata import version

    assert machine.run("--version").out == f"gitmem {version('gitmem')}\n"


def test_a_wrong_call_exits_2_with_a_hint(machine, transcript):
    transcript(
        machine,
        """
        $ gitmem rolback
        $ gitmem remote
        $ gitmem add
        $ gitmem add two words
        $ gitmem add "- a bullet"
        $ gitmem -g log
        $ gitmem log -n many
        $ gitmem search x --scope nowhere
        $ gitmem list -g --session abc
        $ gitmem list --project ""
        $ gitmem forget
        $ gitmem edit --pin
        """,
    )
