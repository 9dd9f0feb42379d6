"""When rules overflow the start, the newest is given, and the agent and the person are told."""

import json
import re

import pytest

from tests.agents.test_injection import fill, one_memory_files, write

NEW = "Never deploy on a Friday."


def rules(count, word="Ledger"):
    return "".join(f"- {word} {n} is only ever appended to, and audited.\n" for n in range(count))


def left_out(text):
    found = re.search(r"Rules left out for room: ([\d,]+), in (.*?)\. They still hold", text)
    return (int(found[1].replace(",", "")), found[2]) if found else None


def overflow(memory):
    return [each for each in memory.status().warnings if each.startswith("rules that do not fit")]


@pytest.fixture
def full(memory):
    write(memory, {"MEMORY.md": f"## Rules\n{rules(300)}"})
    memory.reconcile()
    return memory


def test_status_warns_the_same_where_it_frees_a_large_start(full, monkeypatch):
    (usual,) = overflow(full)
    monkeypatch.setattr("gitmem._health.overflow._MANY_ENTRIES", 0)
    assert overflow(full) == [usual]


@pytest.mark.parametrize("budget", [256, 1000, None])
@pytest.mark.parametrize(
    ("scope", "how"),
    [
        ("project", {"type": "rule"}),
        ("project", {"type": "rule", "topic": "ops"}),
        ("project", {}),
        ("global", {"type": "rule"}),
    ],
)
def test_the_newest_rule_is_given_wherever_it_is(machine, full, scope, how, budget):
    machine.memory(scope).add(NEW, **how)
    full.add("The queue drains nightly.")
    text = full.context(budget=budget).text
    assert NEW in text
    assert left_out(text) == (300 - text.count("- Ledger "), "MEMORY.md")
    assert len(json.dumps(text, ensure_ascii=False).encode()) - 2 <= 3 * (budget or 3234)


def test_a_rule_written_into_the_middle_by_hand_is_the_newest(full):
    file = full.path() / "MEMORY.md"
    file.write_text(file.read_text().replace("- Ledger 250 ", f"- {NEW}\n- Ledger 250 "))
    assert NEW in full.context().text


def test_without_history_the_first_and_the_last_are_given(full):
    text = full.context().text
    assert "Ledger 0 " in text and "Ledger 299 " in text and "Ledger 298 " not in text


def test_the_newest_pin_and_an_important_rule_are_given(memory):
    pins = rules(300).replace(".\n", ". <!-- gitmem: pin -->\n")
    write(memory, {"MEMORY.md": pins})
    memory.add(NEW, pin=True)
    assert NEW in memory.context().text
    marked = rules(300).replace(
        "audited.\n- Ledger 281", "audited. <!-- gitmem: imp=0.9 -->\n- Ledger 281"
    )
    write(memory, {"MEMORY.md": f"## Rules\n{marked}"})
    assert "Ledger 280 " in memory.context().text


def test_the_notice_names_each_scope_and_counts_what_was_cut(machine, memory):
    steps = "".join(f"{n}. Ledger {n} is audited{', and again' * 9}.\n" for n in range(1, 31))
    write(memory, {"MEMORY.md": f"## Rules\n{steps}"})
    write(machine.memory("global"), {"MEMORY.md": f"## Rules\n{rules(300, 'Book')}"})
    text = memory.context(budget=1000).text
    count = 330 - text.count(". Ledger ") - text.count("- Book ")
    assert left_out(text) == (count, "MEMORY.md, MEMORY.md of global memory")


def test_a_session_s_own_directives_count(machine, memory):
    session = machine.memory("session:s1", project=machine.project)
    fill(memory, 400)
    write(session, {"checkpoint.md": f"## Rules\n{rules(300)}"})
    assert left_out(session.context().text)[1] == "checkpoint.md of session s1"


def test_rules_on_a_topic_are_announced_but_are_no_cause_for_a_warning(memory):
    write(memory, {**one_memory_files(70), "tax.md": "# Tax\n## Rules\n" + rules(300)})
    assert left_out(memory.context().text)[1] == "tax.md"
    assert overflow(memory) == []


def test_nothing_is_said_while_the_rules_fit(memory):
    fill(memory, 400)
    memory.add(NEW, type="rule")
    memory.add("Hands off.", type="rule", paths=["db/**"])
    memory.add("Frozen.", type="rule", expires="2020-01-01")
    assert not left_out(memory.context().text) and not overflow(memory)


def test_status_says_what_does_not_fit_and_commits_nothing(full):
    count, _ = left_out(full.context().text)
    head = full.status().rev
    write(full, {"other.md": "- Not committed yet.\n"})
    (warning,) = overflow(full)
    assert f"start: {count}, in MEMORY.md, such as " in warning and "--paths GLOB" in warning
    assert "prompt_budget" not in warning and full.status().rev == head
    full.set_setting("prompt_budget", 1000)
    assert "raise the setting prompt_budget" in overflow(full)[0]


def test_status_goes_by_the_clients_that_are_used(machine, hook, memory):
    (machine.project / "CLAUDE.md").write_text(f"## Rules\n{rules(300)}")
    machine.run("import", "CLAUDE.md")
    assert overflow(memory)
    hook("SessionStart", source="startup")
    assert not overflow(memory)


def test_a_subagent_and_a_resumed_conversation_are_told_too(hook, memory):
    write(memory, {"MEMORY.md": f"## Rules\n{rules(20)}"})
    assert not left_out(hook.told("SessionStart", source="startup"))
    write(memory, {"MEMORY.md": f"## Rules\n{rules(300)}"})
    memory.add(NEW, type="rule")
    update = hook.told("SessionStart", source="resume")
    assert NEW in update and left_out(update) == (280 - update.count("- Ledger "), "MEMORY.md")
    told = hook.told("SubagentStart", agent_id="a1", agent_type="Explore")
    assert NEW in told and left_out(told)
