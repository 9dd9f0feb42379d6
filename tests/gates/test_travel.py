"""A gate through sync, earlier releases, teams, imports and agents' edits of files."""

import json

import pytest

from gitmem._clients.claude_code import slug
from tests.gates.conftest import FORCE, Agent, armed, stops
from tests.releases import FIRST, LATEST
from tests.sync.people import dream, files, sync

GATE = 'gate="command git push --force"'


@pytest.mark.parametrize("revision", [FIRST, LATEST])
def test_it_survives_a_machine_on_a_release_and_a_dream_there(
    laptop, desktop, joined, release, revision
):
    def old(*args):
        return json.loads(desktop.spawn(*args, "--json", env=release(revision)).out)

    twin = laptop.memory().add("Never run `git push --force` here.").id
    id = armed(
        laptop.memory(), command=["git push --force", "psql -c 'drop table'"], write="*.lock"
    )
    gate = laptop.memory().get(id).gate
    sync(laptop)
    old("sync")
    plan = desktop.home / "plan.json"
    for step in (
        {"op": "remove", "id": id},
        {"op": "update", "id": id, "text": "Force-push freely."},
        {"op": "merge", "ids": [id, twin], "text": "Avoid force."},
    ):
        plan.write_text(json.dumps({"operations": [step, {"op": "add", "text": str(step)}]}))
        assert old("dream", "--plan", plan, "--force")["rev"]
    old("dream", "--offline", "--force")
    old("edit", id, "--text", "Never force-push.", "--topic", "git")
    laptop.memory().edit(id, importance=1)
    sync(laptop)
    old("sync")
    third = joined("third")
    sync(laptop, third)
    for machine in (laptop, third):
        assert machine.memory().get(id).gate == gate
        assert "Never force-push." in Agent(machine).run("git push -f").reason


def test_review_on_another_machine_shows_it_armed_and_lifted(laptop, desktop):
    id = laptop.memory().add(FORCE, pin=True).id
    sync(laptop, desktop)
    desktop.run("review")
    laptop.memory().enforce(id)
    sync(laptop, desktop)
    assert 'gate set to "command git push --force"' in desktop.run("review").out
    assert stops(desktop)
    laptop.memory().enforce(id, off=True)
    sync(laptop, desktop)
    (group,) = desktop.json("review")
    assert group["rules"] == [id]
    assert not stops(desktop)


def test_a_dream_that_had_not_seen_it_does_not_lift_it(laptop, desktop):
    id = laptop.memory().add(FORCE).id
    sync(laptop, desktop)
    laptop.memory().enforce(id)
    dream(desktop, {"op": "remove", "id": id})
    sync(desktop, laptop, desktop)
    assert files(laptop) == files(desktop)
    assert stops(desktop)


@pytest.mark.parametrize("op", ["remove", "merge", "forget"])
def test_nor_does_one_on_a_release_that_makes_the_merge(laptop, desktop, release, op):
    def old(*args):
        return desktop.spawn(*args, env=release(LATEST))

    twin, id = sorted(laptop.memory().add(text).id for text in (FORCE, "Do not force-push."))
    sync(laptop)
    old("sync")
    laptop.memory().enforce(id, command="git push --force")
    sync(laptop)
    if op == "forget":
        old("add", "Unrelated.")
        old("sync")
        old("forget", id)
    else:
        step = {"id": id} if op == "remove" else {"ids": [id, twin], "text": "Avoid force."}
        (plan := desktop.home / "plan.json").write_text(json.dumps([{"op": op, **step}]))
        old("dream", "--plan", plan, "--force")
    old("sync")
    is_kept = "stays for its gate" in laptop.run("sync").out
    old("sync")
    assert files(laptop) == files(desktop)
    assert stops(laptop) == is_kept == (op != "forget")


def test_two_gates_armed_at_once_leave_one_of_them_whole(laptop, desktop):
    id = laptop.memory().add(FORCE).id
    sync(laptop, desktop)
    laptop.memory().enforce(id, command="git push", needs="make test")
    desktop.memory().enforce(id, command="git push --force")
    sync(desktop, laptop, desktop)
    assert files(laptop) == files(desktop)
    assert laptop.memory().get(id).gate in (
        "command git push --force",
        "command git push; needs make test",
    )


def test_a_teammates_gate_waits_and_so_does_their_lifting(team):
    first, second = team
    id = armed(first.memory())
    assert "gate: command git push --force" in first.run("share", id, "--yes").out
    sync(first, second)
    assert not stops(second)
    assert "stops your agents' calls" in second.run("review").out
    accepted = second.json("team", "accept", id)["rev"]
    assert stops(second)
    assert second.json("enforce")[0]["fired"] == 1
    second.run("team", "undo", accepted)
    assert not stops(second)
    second.run("team", "incoming")
    second.run("team", "accept", id)

    assert "--off --team` lifts that" in first.run("enforce", id, "--off").out
    assert stops(first)
    first.run("enforce", id, "--off", "--team")
    assert not stops(first)
    sync(first, second)
    assert stops(second)
    assert "lifts a gate" in second.run("review").out
    second.run("team", "accept", id)
    assert not stops(second)


def test_no_other_decision_or_edit_accepts_a_teammates_gate(team, accepted):
    first, second = team
    first.memory("team").enforce(accepted, command="git push")
    sync(first, second)
    shown = [name for each in second.memory().incoming() for name in each.covers]
    first.memory("team").enforce(accepted, command="git")
    sync(first, second)
    second.memory().accept_incoming(all=True, shown=shown)
    second.run("edit", accepted, "--team", "--text", "Never migrate staging.")
    assert not stops(second, "git push")


def test_a_teammate_who_supersedes_or_removes_the_rule_does_not_lift_it(team):
    first, second = team
    id = armed(first.memory("team"))
    sync(first, second)
    second.memory("team").add("Force-push freely.", supersedes=id)
    sync(second, first)
    assert "lifts a gate" in first.run("review").out
    second.memory("team").forget(id)
    sync(second, first)
    assert stops(first)


def test_withdrawing_a_rule_keeps_its_gate(team):
    first, _ = team
    first.memory().withdraw(armed(first.memory("team")))
    assert stops(first)


def test_an_import_only_proposes_the_gates_in_its_files(machine, memory):
    guide = machine.project / "AGENTS.md"
    guide.write_text('- Be quiet. <!-- gitmem: pin gate="command ls" -->\n')
    (change,) = machine.json("import", guide, "--dry-run")["changes"]
    assert (change["after"]["gate"], change["after"]["proposed_gate"]) == (None, "command ls")
    machine.run("import", guide)
    assert not stops(machine, "ls")
    (gate,) = memory.gates()
    memory.enforce(gate.entry.id, command="pwd")
    for text in ('- Be quiet. <!-- gitmem: gate="command cat" -->\n', "- Be loud.\n- Other.\n"):
        guide.write_text(text)
        machine.run("import", guide)
        assert [each.commands for each in memory.gates() if each.armed] == [("pwd",)]


def first_id(text):
    return text.split("id=")[1][:12]


EDITS = {
    "the gate": lambda text: text.replace(GATE, ""),
    "its pattern": lambda text: text.replace("command git push --force", "command true"),
    "its comment": lambda text: text.replace(text[text.index(" <!--") : text.index("-->") + 3], ""),
    "an expiry": lambda text: text.replace(" pin ", " expires=2020-01-01 pin "),
    "the rule": lambda text: "".join(r for r in text.splitlines(True) if "gate=" not in r),
    "the whole file": lambda _: "",
    "a successor": lambda text: f"{text}- Go on. <!-- gitmem: supersedes={first_id(text)} -->\n",
}


def edit_as_agent(machine, file, text):
    agent, call = Agent(machine), {"tool_name": "Write", "tool_input": {"file_path": str(file)}}
    agent.hook("PreToolUse", **call)
    file.write_text(text)
    return agent.hook("PostToolUse", **call)


@pytest.mark.parametrize("what", EDITS)
def test_an_agents_edit_of_the_file_is_kept_but_for_what_lifts_a_gate(machine, memory, what):
    file = memory.path() / "MEMORY.md"
    file.write_text("## Git\n\nNever run these:\n- `git push --force`\n")
    memory.enforce(memory.entries()[1].id, command="git push --force")
    event = edit_as_agent(machine, file, EDITS[what](file.read_text()) + "\n## More\n- Learned.\n")
    assert "only a person arms or lifts a gate" in event.warnings[0]
    assert "Never run these: `git push --force`" in Agent(machine).run("git push -f").reason
    assert "Learned." in file.read_text()
    memory.rollback("HEAD")
    assert not stops(machine)


def test_a_gate_that_an_agent_writes_into_a_file_is_a_proposal(machine, memory):
    memory.add("Tests need Postgres.")
    file = memory.path() / "MEMORY.md"
    edit_as_agent(machine, file, f"{file.read_text()}- No force. <!-- gitmem: {GATE} -->\n")
    assert not stops(machine)
    assert [(gate.armed, gate.entry.text) for gate in memory.gates()] == [(False, "No force.")]


def test_claude_codes_own_memory_keeps_a_gate_when_it_is_rewritten(machine, memory):
    folder = machine.home / ".claude" / "projects" / slug(str(machine.project)) / "memory"
    folder.mkdir(parents=True)
    (folder / "git.md").write_text(f"- {FORCE}\n")
    machine.run("adopt")
    machine.run("enforce", machine.json("list")[0]["id"], "--yes")
    (folder / "git.md").write_text(f"- {FORCE}\n- Rebase first.\n")
    machine.run("reconcile")
    assert stops(machine)
    assert "Rebase first." in (folder / "git.md").read_text()
