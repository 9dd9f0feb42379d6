"""What a prompt, a file or a command brings unasked, and the record of who was given what."""

import json
import os
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.agents.conftest import settle
from tests.agents.test_injection import write

BACKOFF = "Webhook retries cap their backoff at 30 seconds, because the gateway drops idle sockets."
ASKING = "Why does the gateway drop sockets while webhook retries back off?"
LEGACY = "Never edit these files."
NOTES = {
    "MEMORY.md": f"""\
## Knowledge
- {BACKOFF}
- `plan_waves` puts canaries first.
- src/billing/tax.py rounds half up.
- web/index.ts is generated.
- Run `make db-reset` only against localhost.
- `npm run build` needs 4 GB.
- ECONNREFUSED on port 5433 means that Docker is down.
- The old limit was 9 for `plan_rollout`. <!-- gitmem: expires=2020-01-01 -->
"""
    + "".join(f"- Queue {n} is drained by the nightly job.\n" for n in range(300)),
    "legacy.md": f"---\npaths: legacy/**\n---\n- {LEGACY}\n- Ask first.\n- No.\n- Four.\n- Five.\n",
}


@pytest.fixture
def notes(memory):
    write(memory, NOTES)
    memory.set_setting("prompt_budget", 256)
    memory.reconcile()
    return memory


def said(answer):
    return answer.get("hookSpecificOutput", {}).get("additionalContext", "")


def writing(path):
    return {"tool_name": "Write", "tool_input": {"file_path": str(path), "content": "x"}}


def test_each_moment_brings_its_note_and_no_other(notes):
    moments = [
        ("prompt", ASKING, BACKOFF),
        ("prompt", "Fix plan_waves", "canaries"),
        ("file", "src/billing/tax.py", "half up"),
        ("file", "web/index.ts", "generated"),
        ("file", "legacy/new/file.c", f"{LEGACY}\n- Ask first.\n- No.\n- Four.\n- Five."),
        ("command", "cd db && FORCE=1 make db-reset -j2", "localhost"),
        ("command", "npm run build -- --watch", "4 GB"),
        ("command", "cat > legacy/a.c <<EOF\nmake db-reset\nEOF", LEGACY),
    ]
    for kind, value, wanted in moments:
        text = notes.context(**{kind: value}).text
        assert wanted in text and text.count("\nFrom ") == 1, value
    silent = {
        "prompt": ["continue", "Run the tests, please.", "Drain a queue", "Fix plan_rollout", ""],
        "file": ["src/other/tax.py", "api/index.ts", "src/legacy.c", "../legacy/a.c"],
        "command": ["make test", "npm run lint", "ls -la", "echo make db-reset", "'", ">"],
    }
    for kind, values in silent.items():
        assert [value for value in values if notes.context(**{kind: value}).text] == []


@pytest.mark.parametrize(
    ("globs", "fits", "misses"),
    [
        ("*.sql", "db/deep/1.sql", "db/1.sqlx"),
        ("src/**/*.{ts,tsx}", "src/a.tsx", "lib/src/a.ts"),
        ("api", "api/v1/.env", "apis/a.py"),
        ("docs/*.md,my app/", "my app/x", "docs/a/b.md"),
    ],
)
def test_an_entry_applies_to_its_paths_until_they_are_cleared(machine, memory, globs, fits, misses):
    entry = machine.json("add", "Hands off.", "--paths", globs)
    assert "Hands off." in memory.context(file=fits).text
    assert memory.context(file=misses).text == ""
    assert "Hands off." not in memory.context().text
    assert entry["paths"][0] in memory.context().text
    machine.run("edit", entry["id"], "--paths", "none")
    assert "Hands off." in memory.context().text


def test_a_glob_that_could_end_the_comment_is_refused(machine, memory):
    assert "cannot be a glob" in machine.run("add", "A.", "--paths", "a --> b", code=1).err
    assert memory.entries() == []


def test_at_most_three_passages_and_2000_bytes_come_at_a_time(memory):
    write(memory, {f"{n}.md": f"---\npaths: '*.c'\n---\nRule {n}.\n" for n in range(5)})
    assert memory.context(file="a.c").text.count("Rule ") == 3
    memory.add("Long " + "한글 " * 900, paths="*.h")
    text = memory.context(file="a.h").text
    assert 1000 < len(text.encode()) <= 2000 and "Cut short" in text


def test_a_note_comes_once_until_compaction_and_blame_says_who_had_it(machine, hook, notes):
    def prompt(**given):
        return BACKOFF in hook.told("UserPromptSubmit", prompt=ASKING, **given)

    assert [prompt(), prompt(), prompt(agent_id="helper")] == [True, False, True]
    hook("SessionStart", source="compact")
    assert prompt()
    id = notes.search("backoff")[0].id
    (use,) = machine.json("blame", id)[0]["uses"]
    assert (use["session"], use["how"]) == ("s1", ["prompt"])
    assert "given to 1 conversation:\n  s1  just now  prompt" in machine.run("blame", id).out

    record = machine.store / "state/given/s1.json"
    assert id in record.read_text()
    machine.run("purge", id, "--yes")
    assert id not in record.read_text()
    os.utime(record, (0, 0))
    machine.run("gc")
    assert not record.exists()


def test_parallel_tools_get_a_path_rule_once_and_a_failure_its_note(machine, hook, notes):
    assert LEGACY not in hook.told("SessionStart", source="startup")
    with ThreadPoolExecutor() as pool:
        files = [machine.project / f"legacy/{name}.c" for name in "abc"]
        answers = list(pool.map(lambda file: hook("PreToolUse", **writing(file)), files))
    assert sum(LEGACY in said(answer) for answer in answers) == 1
    assert not any("permissionDecision" in json.dumps(answer) for answer in answers)
    failure = {"tool_input": {"command": "pytest"}, "error": "Error: connect ECONNREFUSED ::1:5433"}
    assert "Docker is down" in hook.told("PostToolUseFailure", tool_name="Bash", **failure)


def test_the_first_releases_hooks_recall_after_the_tool_and_build_the_index(machine, hook, memory):
    write(memory, NOTES)
    memory.log()
    answer = hook("PostToolUse", **writing(machine.project / "legacy/a.c"))
    assert LEGACY in said(answer or hook("PostToolUse", **writing(machine.project / "legacy/a.c")))


def test_codex_hears_of_an_error_that_a_command_printed(machine, hook, notes):
    def after(command):
        call = {"tool_input": {"command": command}, "tool_response": "Error: ECONNREFUSED 5433\n"}
        stdin = hook.payload(tool_name="Bash", **call)
        return machine.spawn("hook", "PostToolUse", "--client", "codex", stdin=stdin).out

    assert after("cat old.log") == "" and "Docker is down" in after("pytest")


def test_switched_off_it_leaves_the_reminder_and_path_rules_come_at_the_start(hook, notes):
    notes.set_setting("recall.auto", False)
    assert hook.told("UserPromptSubmit", prompt=ASKING).endswith("</gitmem-reminder>")
    assert f"[For legacy/**]\n- {LEGACY}" in notes.context(budget=9000).text


def test_a_subagent_gets_the_rules_and_the_map(hook, notes):
    notes.unset_setting("prompt_budget")
    notes.add("Sign every commit.", type="rule")
    told = hook.told("SubagentStart", agent_id="helper")
    assert "Sign every commit." in told and "- MEMORY.md: " in told and "Queue" not in told


def test_a_file_that_recalled_nothing_is_looked_up_again_only_when_memory_changes(
    machine, hook, notes
):
    touch = writing(machine.project / "src/queue.py")
    assert hook("PreToolUse", **touch) == {}
    again = hook.payload(**touch)
    flags = "hook", "PreToolUse", "--client", "claude-code"
    done = machine.spawn(*flags, stdin=again, env={"PYTHONPROFILEIMPORTTIME": "1"})
    assert "tantivy" not in done.err
    notes.add("src/queue.py must stay free of threads.")
    assert "free of threads" in said(hook("PreToolUse", **touch))


def test_a_turn_that_recalls_nothing_loads_nothing_heavy(machine, hook, notes):
    hook("PreToolUse", **writing(machine.project / "legacy/a.c"))
    calls = [
        ("UserPromptSubmit", {"prompt": "Rename getUser in src/app.ts — it’s “too long”."}),
        ("PreToolUse", {"tool_name": "Bash", "tool_input": {"command": "npm run lint | tail"}}),
        ("PreToolUse", writing(machine.project / "legacy/b.c")),
    ]
    for event, given in calls:
        stdin, profile = hook.payload(**given), {"PYTHONPROFILEIMPORTTIME": "1"}
        done = machine.spawn("hook", event, "--client", "claude-code", stdin=stdin, env=profile)
        loaded = {line.split()[-1] for line in done.err.splitlines()}
        assert "tantivy" in loaded and not loaded & {"pygit2", "markdown_it", "dataclasses"}
        assert ("tree_sitter" in loaded) == (given.get("tool_name") == "Bash")
    settle(machine)


def test_a_command_that_recalled_nothing_is_looked_up_again_only_when_memory_changes(
    machine, hook, notes
):
    call = {"tool_name": "Bash", "tool_input": {"command": "make lint"}}
    assert hook("PreToolUse", **call) == {}
    flags = "hook", "PreToolUse", "--client", "claude-code"
    done = machine.spawn(*flags, stdin=hook.payload(**call), env={"PYTHONPROFILEIMPORTTIME": "1"})
    assert "tantivy" not in done.err
    notes.add("`make lint` rewrites files.")
    assert "rewrites files" in said(hook("PreToolUse", **call))
