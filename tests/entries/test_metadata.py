"""Which entries are in force. Injection, search and dreams must give one answer."""

import pytest

from gitmem._entries.lifetimes import lapsed
from gitmem._entries.metadata import KEYS, combined
from gitmem.records import Entry

TOOLS = ("npm", "yarn", "pnpm")


def in_force(memory):
    context = memory.context().text
    injected = {tool for tool in TOOLS if f"Use {tool}." in context}
    assert {hit.text[4:-1] for hit in memory.search(" ".join(TOOLS))} == injected
    memory.dream(force=True)
    assert {entry.text[4:-1] for entry in memory.entries()} == injected
    return injected


@pytest.mark.parametrize("order", ["npm yarn npm", "npm yarn pnpm npm", "pnpm npm yarn npm yarn"])
def test_a_reversed_decision_is_in_force_again(machine, order):
    memory, id = machine.memory(), None
    for tool in order.split():
        id = memory.add(f"Use {tool}.", supersedes=id).id
    assert in_force(memory) == {tool}


def test_so_is_one_that_a_dream_has_dropped_meanwhile(memory):
    yarn = memory.add("Use yarn.", supersedes=memory.add("Use npm.").id, topic="tools")
    assert in_force(memory) == {"yarn"}
    memory.add("Use npm.", supersedes=yarn.id)
    assert in_force(memory) == {"npm"}


def test_an_entry_returns_when_its_successor_expires(machine):
    memory = machine.memory()
    memory.add("Use yarn.", supersedes=memory.add("Use npm.").id, expires="2020-01-01")
    assert in_force(memory) == {"npm"}


def test_an_id_that_a_deleted_file_frees_can_be_superseded(machine):
    memory = machine.memory()
    for name in ("a.md", "b.md"):
        (memory.path() / name).write_text("- Use npm.\n")
    assert "Use npm." in memory.context().text
    (memory.path() / "a.md").unlink()
    memory.add("Use yarn.", supersedes=memory.entries()[0].id)
    assert in_force(memory) == {"yarn"}


@pytest.mark.parametrize(
    ("entries", "out"),
    [
        ([("a", None, "b"), ("b", None, "a")], ""),
        ([("a", None, "bd"), ("b", None, "a")], "d"),
        ([("a", None, "b"), ("b", None, "a"), ("c", None, "a")], "ab"),
        ([("a", None, "b"), ("b", "2020-01-01", "c")], "bc"),
        ([("a", "2020-01-01", "b"), ("b", None, "c")], "ac"),
        ([("a", "2030-01-01", "a")], ""),
    ],
)
def test_chains_and_circles(entries, out):
    for order in (entries, entries[::-1]):
        assert sorted(lapsed(order, "2030-01-01")) == list(out)


def test_entries_that_become_one_keep_the_most_of_each_key():
    first = {"imp": "0.9", "expires": "2030-01-01", "supersedes": "aaaa"}
    second = {"type": "rule", "imp": "0.2", "supersedes": "bbbb"}
    wanted = {"type": "rule", "imp": "0.9", "supersedes": "aaaa,bbbb"}
    assert {key: value for key, value in combined([first, second]).items() if value} == wanted


def test_every_key_has_its_place_in_an_entry():
    assert {key.attribute for key in KEYS.values()} - {""} <= set(Entry.__annotations__)
