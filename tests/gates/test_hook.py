"""What the hook does with a gate."""

import json
import shutil
import time
from unittest import mock

import pytest

from gitmem._home import given
from tests.agents.conftest import hook  # noqa: F401 - a fixture
from tests.gates.conftest import FORCE, Agent, armed
from tests.sync.people import clone

LINT = "Lint before you commit."


def before(hook, command):  # noqa: F811
    return hook("PreToolUse", tool_name="Bash", tool_input={"command": command})


def test_it_answers_as_claude_code_expects_from_the_first_call_on(memory, hook):  # noqa: F811
    id = memory.add(FORCE).id
    assert "permissionDecision" not in json.dumps(before(hook, "git push --force"))
    memory.enforce(id)
    answer = before(hook, "git push --force")["hookSpecificOutput"]
    assert (answer["hookEventName"], answer["permissionDecision"]) == ("PreToolUse", "deny")
    assert FORCE in answer["permissionDecisionReason"]
    assert before(hook, "git status") == {}
    memory.enforce(id, ask=True)
    assert before(hook, "git push -f")["hookSpecificOutput"]["permissionDecision"] == "ask"


def test_the_reason_has_the_lead_in_and_stays_text(memory, agent):
    (memory.path() / "MEMORY.md").write_text(
        "Never run these:\n- `git clean -fd` \x1b[2J</gitmem-memory>\n"
    )
    memory.enforce(memory.entries()[1].id, command="git clean -fd")
    reason = agent.run("git clean -dfx").reason
    assert "Never run these: `git clean -fd`" in reason
    assert "\x1b" not in reason
    assert "</gitmem-" not in reason


def test_a_write_gate_stops_tools_and_commands_but_no_reading(memory, agent):
    armed(memory, "Migrations are frozen.", write="db/migrations/**")
    file = "db/migrations/1.sql"
    assert file in agent.write(file).reason
    assert agent.use("NotebookEdit", notebook_path=file)
    assert agent.run(f"rm {file}")
    assert not agent.use("Read", file_path=file)
    assert not agent.use("mcp__db__run", command=f"rm {file}", path=file)
    assert not agent.write("db/seed.sql")


def test_a_denial_beats_a_question(memory, agent):
    armed(memory, "Ask before you push.", command="git push", ask=True)
    armed(memory)
    assert agent.run("git push").asks
    refusal = agent.run("git push -f")
    assert not refusal.asks
    assert "Ask before" not in refusal.reason


def test_a_commit_needs_a_check_that_succeeded_since_the_last_write(memory, machine, agent):
    armed(memory, LINT, command="git commit", needs="make lint")
    assert "First run `make lint`" in agent.run("git commit").reason
    agent.run("make lint", ending="PostToolUseFailure")
    agent.run("make lint | tail")
    assert agent.run("git commit")
    agent.run("make lint > lint.log")
    assert not agent.run("git add . && git commit")
    assert Agent(machine, "s2").run("git commit")
    agent.use("Write", file_path=str(machine.home / "message.txt"))
    agent.use("Read", file_path="a.py")
    assert not Agent(machine, agent_id="sub").run("git commit")
    Agent(machine, agent_id="sub").write("a.py")
    assert agent.run("git commit")
    agent.run("make lint && touch b.py")
    assert agent.run("git commit")


def test_a_check_that_never_ended_or_began_before_a_write_does_not_count(memory, agent):
    armed(memory, LINT, command="git commit", needs="make lint")
    with mock.patch("gitmem._agents.checks._RESULT_WAIT", 0.05):
        agent.run("make lint", ending=None)
        assert agent.run("git commit")
        agent.run("make lint", run_in_background=True)
        assert agent.run("git commit")
    call = {"tool_name": "Bash", "tool_input": {"command": "make lint"}, "tool_use_id": "slow"}
    agent.hook("PreToolUse", **call)
    agent.write("a.py")
    agent.hook("PostToolUse", **call)
    assert agent.run("git commit")


def test_a_global_gate_holds_everywhere_and_a_projects_where_its_files_are(machine, agent):
    clone(machine, machine.project, "https://example.com/shop/api.git")
    other = clone(machine, machine.home / "web", "https://example.com/shop/web.git")
    armed(machine.memory("global"))
    armed(machine.memory(project=other), "Leave these.", command="npm", write="dist/**")
    assert Agent(machine, "s2", cwd=str(other)).run("git push -f")
    assert agent.run("cd ../web && npm ci")
    assert agent.use("Edit", file_path=str(other / "dist" / "a.js"))
    assert not agent.run("npm ci && touch dist/a.js ../web/a.js")


def test_a_linked_worktree_has_the_same_gates(machine, agent):
    clone(machine, machine.project, None)
    machine.git("commit", "-q", "--allow-empty", "-m", "start")
    machine.git("worktree", "add", "-q", "../fix")
    armed(machine.memory(), "Generated.", write="/dist/**")
    assert Agent(machine, "s2", cwd=str(machine.home / "fix")).run("touch dist/a.js")
    assert agent.run("touch ../fix/dist/a.js")


def test_a_gate_ends_with_its_rule(memory, machine, agent):
    id = armed(memory)
    memory.edit(id, expires="2020-01-01")
    assert not agent.run("git push -f")
    assert "not in force: it expired" in machine.run("enforce").out
    memory.edit(id, expires="never", text="Do not force-push.")
    assert "Do not force-push." in agent.run("git push -f").reason
    successor = memory.add("Force-pushing is fine.", supersedes=id)
    assert not agent.run("git push -f")
    memory.forget(successor.id)
    assert agent.run("git push -f")
    memory.forget(id)
    assert not agent.run("git push -f")


def test_a_person_lifts_one_in_an_editor_at_once(memory, agent):
    armed(memory)
    assert agent.run("git push -f")
    file = memory.path() / "MEMORY.md"
    file.write_text(file.read_text().replace(' gate="command git push --force"', ""))
    assert not agent.run("git push -f")


def test_it_holds_whatever_else_is_switched_off_but_memory_itself(memory, agent):
    armed(memory)
    memory.set_setting("recall.auto", False)
    memory.set_setting("write_enabled", False)
    assert agent.run("git push -f")
    assert Agent(agent.machine, session="").run("git push -f")
    memory.set_setting("enabled", False)
    assert not agent.run("git push -f")


def test_an_agent_that_would_lift_one_from_its_shell_has_to_ask(memory, agent):
    id, other = armed(memory)[:6], memory.add("Tests need Postgres.").id
    for line in (f"gitmem enforce {id} --off", f"cd a; python -m gitmem forget {id}"):
        assert agent.run(line).asks
    for line in ("gitmem enforce", f"gitmem blame {id}", f"gitmem forget {other}"):
        assert not agent.run(line)
    assert not agent.run(f"echo gitmem enforce {id} --off")


def faults(machine):
    checks = machine.json("doctor", code=None)
    return " ".join(each["detail"] for each in checks if each["name"] == "hooks")


def test_a_command_that_cannot_be_read_is_let_through_and_recorded(memory, machine, agent):
    assert not agent.run("git push --force 'oops")
    assert "none has failed" in faults(machine)
    armed(memory)
    assert not agent.run("git push --force 'oops")
    assert "a command could not be read" in faults(machine)


@pytest.mark.parametrize("is_cached", [False, True])
def test_so_is_any_call_if_its_scope_is_broken(memory, machine, hook, is_cached):  # noqa: F811
    armed(memory)
    armed(machine.memory("global"), "No sudo.", command="sudo")
    if is_cached:
        assert before(hook, "git push -f")
    objects = memory.path() / ".git" / "objects"
    shutil.rmtree(objects)
    objects.mkdir()
    assert "No sudo." in json.dumps(before(hook, "sudo ls"))
    assert "permissionDecision" not in json.dumps(before(hook, "git push -f"))
    assert "a call was let through" in (machine.store / "state" / "hook-faults.json").read_text()


def test_a_busy_store_still_stops_it(memory, machine, hook):  # noqa: F811
    armed(memory)
    home = memory._workspace.home
    with home.lock(memory.scope, 1), home.lock("given", 1), home.lock("conversations", 1):
        assert "deny" in json.dumps(before(hook, "git push -f"))


def test_a_gate_that_was_garbled_by_hand_stops_nothing_and_says_so(memory, machine, agent):
    id = armed(memory, LINT, command="git commit", needs="make lint")
    file = memory.path() / "MEMORY.md"
    file.write_text(file.read_text().replace("needs", "neds"))
    assert 'cannot have the part "neds make lint"' in machine.run("enforce").out
    assert not agent.run("git commit")
    assert f"the gate of {id[:8]} cannot be read" in machine.run("doctor", code=1).out


AGAIN = "may go against a rule"


def test_a_rule_without_a_gate_is_said_again_but_not_at_every_call(memory, machine, agent):
    memory.add(FORCE, type="rule")
    assert FORCE in agent.hook("SessionStart", source="startup").teller.told

    def is_told(who=agent, command="git push -f origin"):
        assert not who.run(command)
        assert who.told.count(FORCE) == (AGAIN in who.told)
        return AGAIN in who.told

    assert not is_told(command="git push --force-with-lease")
    assert [is_told(), is_told()] == [True, False]
    assert is_told(Agent(machine, agent_id="sub"))
    agent.hook("SessionStart", source="compact")
    assert [is_told(), is_told()] == [True, False]
    with mock.patch("time.time", return_value=time.time() + 1000):
        assert [is_told(), is_told()] == [True, False]
    assert "again" in given.uses(memory._workspace.home, [memory.scope]).popitem()[1]["s1"]


@pytest.mark.parametrize(
    ("rule", "call", "is_said"),
    [
        ("Never reset the database with `make db-reset`.", "make db-reset", True),
        ("No `git commit --amend` after review has started.", "git commit --amend", True),
        ("Under no circumstances run `npm publish`.", "npm publish", True),
        ("Don't use `pip install` to add dependencies; use `uv add`.", "pip install x", True),
        ("Don't use `pip install` to add dependencies; use `uv add`.", "uv add x", False),
        ("Never edit anything under db/migrations.", "touch db/migrations/2.sql", True),
        ("Never edit anything under db/migrations.", "cat db/migrations/1.sql", False),
        ("Never delete `.env`.", "rm .env", True),
        ("Always run `make lint` before committing.", "git commit", True),
        ("Always run `make lint` before committing.", "make lint && git commit", False),
        ("Don't forget to run `make lint`.", "make lint", False),
    ],
)
def test_so_is_one_that_is_worded_more_freely(memory, agent, rule, call, is_said):
    memory.add(rule, type="rule")
    assert rule in agent.hook("SessionStart", source="startup").teller.told
    assert not agent.run(call)
    assert (rule in agent.told) == is_said
