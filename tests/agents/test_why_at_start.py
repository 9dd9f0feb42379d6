"""The reason why an entry is or is not in the start agrees with the start."""

import re

import pytest

from gitmem import _clients
from gitmem._agents.injection import inject
from gitmem._agents.why_at_start import explain
from gitmem._home.scope import Scope
from gitmem._memory import workspace_of
from tests.agents.test_injection import fill, write


def why(memory, entry, budget=None, client="agent"):
    workspace = workspace_of(memory)
    scope = Scope(workspace.home, entry.scope)
    agent = _clients.named(client)
    return explain(workspace, inject(workspace, budget, agent), agent, scope, entry.id)


def entry_with(memory, words):
    return next(entry for entry in memory.entries() if words in entry.text)


@pytest.mark.parametrize("budget", [256, 400, 900, None])
def test_every_answer_agrees_with_the_start(memory, budget):
    risky = "".join(f"- `make drop-{n}` {'on any host ' * 9}at all\n" for n in range(10))
    steps = "".join(f"{n}. Audit ledger {n}{', and again' * 9}.\n" for n in range(1, 7))
    facts = "".join(f"- Queue {n} is drained nightly.\n" for n in range(12))
    write(memory, {"MEMORY.md": f"## Rules\n{steps}## Make\nNever run:\n{risky}", "q.md": facts})
    text = memory.context(budget=budget).text
    for entry in memory.entries():
        assert why(memory, entry, budget)[0] == (entry.text in text), entry.text


def test_a_given_entry_says_as_what(machine, memory):
    rule = memory.add("Sign every commit.", type="rule")
    copy = machine.memory("global").add("Sign every commit.", type="rule")
    assert why(memory, rule) == (True, "It is given at the start, as a rule.")
    assert why(memory, copy) == (
        True,
        "It is given at the start, as the same note in MEMORY.md of project api.",
    )


def test_lack_of_room_names_what_took_it_and_a_command_that_helps(machine, memory):
    fill(memory, 400)
    memory.add("Sign every commit.", type="rule")
    entry = entry_with(memory, "Fact 7 ")
    is_given, words = why(memory, entry, 400)
    notes = memory.context(budget=400).included - 1
    assert not is_given
    assert f"in the 1,200 bytes, which go to 1 rule, {notes} notes and a map of " in words
    assert "the map only names its file, MEMORY.md" in words and "`prompt_budget`" in words
    assert "`prompt_budget`" not in why(memory, entry)[1]
    machine.run(*re.search("`gitmem (edit .*?)`", words)[1].split())
    assert why(memory, entry, 400) == (True, "It is given at the start, as a pinned entry.")


@pytest.mark.parametrize(
    ("file", "text", "reason"),
    [
        ("a.md", "---\npaths: db/**\n---\n- The mark.\n", "a file that fits db/** is touched"),
        ("a.md", "- The mark. <!-- gitmem: manual -->\n", "only on request"),
        ("a.md", "- The mark. <!-- gitmem: expires=2020-01-01 -->\n", "expired on 2020-01-01"),
        ("adr/1.md", "# Use Redis\nStatus: superseded\n\n## Decision\nThe mark.\n", "retired"),
        ("skills/ship/SKILL.md", "The mark.\n", "a skill"),
        ("MEMORY.md", "- [Ports](ports.md) - The mark.\n", "only describes a file"),
        ("MEMORY.md", "- See [The mark](ports.md).\n", "nothing by itself"),
        ("a.md", f"- The mark{' and more' * 2000}.\n", "shorten or split it"),
    ],
    ids=lambda value: value[:20],
)
def test_each_reason_is_named(memory, file, text, reason):
    write(memory, {"ports.md": "- The proxy is on 8443.\n", file: text})
    is_given, words = why(memory, entry_with(memory, "The mark"))
    assert not is_given and reason in words


def test_the_client_the_scope_and_the_settings_count(machine, memory):
    (machine.project / "AGENTS.md").write_text("- Wrap at 100.\n")
    machine.run("import", "AGENTS.md")
    entry = entry_with(memory, "Wrap")
    assert why(memory, entry)[0]
    assert "the client's own instructions" in why(memory, entry, client="opencode")[1]
    note = machine.memory("session:s1", project=machine.project).add("Half done.")
    assert "does not read session s1" in why(memory, note)[1]
    memory.set_setting("enabled", False)
    assert "enabled is false" in why(memory, entry)[1]
