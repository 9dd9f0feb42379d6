"""Empty states lead somewhere, and `status` says when a dream is worth running."""

import time

import pytest

from tests.cli.test_setup import GUIDE, contents, converse, put


def suggested(machine, *flags):
    return {
        each["command"]: each["reason"] for each in machine.json("status", *flags)["suggestions"]
    }


@pytest.fixture
def connected(machine):
    machine.run("install", "codex")
    return machine


@pytest.fixture
def later(monkeypatch):
    now = time.time
    return lambda days: monkeypatch.setattr(time, "time", lambda: now() + days * 86400)


def test_with_nothing_set_up_each_empty_answer_names_the_next_steps(machine):
    put(machine.project, {"AGENTS.md": GUIDE})
    converse(machine)
    before = contents(machine.home)
    steps = (
        "No agent is connected, and AGENTS.md is not imported: `gitmem setup`",
        "1 past conversation is unread: `gitmem learn`",
    )
    status = machine.run("status").out
    assert all(step in status for step in steps) and "Nothing needs attention" not in status
    assert contents(machine.home) == before
    for command in (["list"], ["review"], ["search", "x"]):
        result = machine.run(*command)
        assert (result.out, tuple(result.err.splitlines()[1:])) == ("", steps)
        assert machine.json(*command) == []


def test_a_step_that_was_taken_is_not_named_again(connected):
    assert list(suggested(connected)) == ["gitmem add TEXT"]
    assert list(suggested(connected, "-g")) == ["gitmem add TEXT --global"]
    put(connected.project, {"AGENTS.md": GUIDE})
    assert suggested(connected)["gitmem setup"] == "AGENTS.md is not imported"
    connected.run("import", "AGENTS.md")
    connected.run("export", "--to", "CLAUDE.md")
    assert connected.run("status").out.endswith("Nothing needs attention.\n")
    assert connected.run("search", "zebra").err == "No hits. --scope all looks further.\n"


def test_notes_that_another_machine_imported_are_not_named(connected):
    put(connected.project, {"AGENTS.md": GUIDE})
    connected.memory().save_file("AGENTS.md", GUIDE.encode(), base=None)
    assert suggested(connected) == {}


def write_notes(machine, count):
    lines = "".join(f"- Service {n} listens on port {8000 + n}.\n" for n in range(count))
    (machine.memory().path() / "MEMORY.md").write_text(lines)
    machine.run("reconcile")


def test_many_new_entries_call_for_a_dream_until_there_was_one(connected, later):
    write_notes(connected, 24)
    assert suggested(connected) == {}
    write_notes(connected, 25)
    assert suggested(connected) == {
        "gitmem dream": "25 entries were added that no dream has tidied"
    }
    connected.run("dream", "--offline")
    assert suggested(connected) == {}
    later(30)
    assert suggested(connected) == {}


def test_lapsed_entries_call_for_a_dream_but_not_while_one_is_held(connected):
    for number in range(3):
        connected.memory().add(f"Freeze number {number} is on.", expires="2020-01-01")
    assert suggested(connected) == {"gitmem dream": "3 entries have expired or are superseded"}
    connected.run("config", "set", "dream.review", "always")
    assert connected.json("dream", "--offline")["status"] == "held"
    assert suggested(connected) == {}


def test_notes_without_cues_call_for_a_dream_only_with_a_model(connected, later):
    write_notes(connected, 20)
    assert suggested(connected) == {}
    connected.run("config", "set", "model.backend", "anthropic")
    assert "20 entries have no cues" in suggested(connected)["gitmem dream"]
    connected.run("dream", "--offline")
    assert suggested(connected) == {}
    later(8)
    assert "gitmem dream" in suggested(connected)


def test_a_dream_is_not_suggested_before_learn(connected):
    write_notes(connected, 25)
    converse(connected)
    assert list(suggested(connected)) == ["gitmem learn"]


def test_rules_that_the_connected_client_loads_itself_are_not_said_to_overflow(machine):
    rules = "".join(f"- Never call service {n} {'very ' * 20}often.\n" for n in range(120))
    put(machine.project, {"CLAUDE.md": rules})
    machine.run("import", "CLAUDE.md")
    assert "do not fit" in machine.run("status").out
    machine.run("install", "claude-code")
    assert "do not fit" not in machine.run("status").out
