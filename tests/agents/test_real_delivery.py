"""What reaches the model through each real client: nothing is withheld that the client lacks."""

import json
import os
import pty
import select
import subprocess
import sys
import termios
import time
from contextlib import contextmanager

import pytest

from gitmem._clients import registration
from gitmem._clients.claude_code import slug
from tests.agents.conftest import settle
from tests.agents.test_injection import write
from tests.agents.test_more_real_clients import STORE, agent, cache  # noqa: F401 - fixtures
from tests.agents.test_real_clients import KNOWN, LEARNED, assert_healthy, configure_codex
from tests.agents.test_recall import ASKING, BACKOFF, LEGACY, NOTES
from tests.model_api import Reply
from tests.transcripts import drivers

# ruff: noqa: F811 - a test's arguments name those fixtures
RULE = "Always indent with tabs."
TOUCH = "touch made"
SHELL = {
    "claude-code": Reply(tool="Bash", arguments={"command": TOUCH}),
    "codex": Reply(tool="exec_command", arguments={"cmd": TOUCH}),
    "copilot": Reply(tool="bash", arguments={"command": TOUCH, "description": "Make"}),
    "opencode": Reply(tool="bash", arguments={"command": TOUCH, "description": "Make"}),
    "gemini": Reply(tool="run_shell_command", arguments={"command": TOUCH}),
}


def say(agent, client, prompt, session=None):
    """One turn in which every tool is allowed. It returns the session."""
    resume = ("--resume", session) if session else ()
    if client == "claude-code":
        return agent.claude(prompt, *resume, "--allowedTools", "Bash,Read,Edit,Agent")["session_id"]
    if client == "codex":
        resume = ("resume", session) if session else ()
        return agent.codex("--sandbox", "workspace-write", *resume, prompt)
    if client == "copilot":
        return agent.copilot(prompt, "--allow-all-tools", *(["=".join(resume)] if session else []))
    if client == "opencode":
        return agent.opencode(prompt, *(("--session", session) if session else ()))
    return agent.gemini(prompt, "--yolo", *resume)


def save(machine, name, text):
    (file := machine.project / name).parent.mkdir(parents=True, exist_ok=True)
    file.write_text(text)
    return file


def guide(machine, name, text=f"## Rules\n- {RULE}\n"):
    """A file of instructions that memory holds too."""
    machine.run("import", save(machine, name, text))


def sent(agent):
    requests = (each for each in agent.api.requests if each.get("tools") or "input" in each)
    return [json.dumps(each, ensure_ascii=False) for each in requests]


def bury(machine):
    write(machine.memory(), NOTES)
    machine.memory().set_setting("prompt_budget", 400)
    return save(machine, "legacy/old.c", "old\n")


BROKEN = """\
#!/bin/sh
if [ "$5" = PreToolUse ]; then
    echo called >> "$0.log"
    grep -q "touch late" && echo hung >> "$0.log" && exec sleep 4
fi
echo 'Unknown option: -P' >&2
exit 2
"""


@pytest.mark.parametrize("client", SHELL)
def test_a_conversation_works_when_gitmem_is_broken_or_gone(machine, agent, monkeypatch, client):
    python = machine.home / "python"
    python.write_text(BROKEN)
    python.chmod(0o755)
    with monkeypatch.context() as patch:
        patch.setattr(sys, "executable", str(python))
        patch.setattr(registration, "_TIMEOUT_SECONDS", 2)
        agent.connect(client)
    for plugin in machine.home.glob(".config/opencode/plugins/gitmem.js"):
        plugin.write_text(plugin.read_text().replace("TIMEOUT_MS = 10_000", "TIMEOUT_MS = 2000"))
    slow = {key: text.replace("made", "late") for key, text in SHELL[client].arguments.items()}
    for _ in ("broken or slow", "gone"):
        agent.script = [SHELL[client], Reply(tool=SHELL[client].tool, arguments=slow)]
        say(agent, client, "Make the file.")
        assert "Make the file." in sent(agent)[0] and KNOWN not in agent.api.sent()
        assert len(sent(agent)) == 3
        (machine.project / "made").unlink()
        (machine.project / "late").unlink()
        python.unlink(missing_ok=True)
    assert (machine.home / "python.log").read_text().split() == ["called", "called", "hung"]


@pytest.mark.parametrize("client", SHELL)
def test_a_resumed_conversation_has_each_note_once(machine, agent, client):
    memory = machine.memory()
    wrong = memory.add("Tokens never expire.")
    agent.connect(client)
    session = say(agent, client, "Rename the queue.")
    memory.add(LEARNED)
    say(agent, client, "Go on.", session)
    memory.edit(wrong.id, text="Tokens expire after a year.")
    say(agent, client, "Finish.", session)
    last = sent(agent)[-1]
    assert [last.count(each) for each in (KNOWN, LEARNED, "Tokens expire after")] == [1, 1, 1]
    assert "Rename the queue." in last
    if client in ("copilot", "opencode"):
        assert "Tokens never" not in last
    else:
        assert "Tokens never" in last.partition("No longer in memory")[2]
        assert "This session so far" not in last


def test_a_stored_note_arrives_later_for_a_prompt_that_shares_no_word_with_it(machine, agent):
    note, prompt = "Bump the version in pyproject.toml, then tag it.", "Ship 0.33"
    agent.connect("claude-code")
    cued = {"text": note, "when": "ship a release; publish to users"}
    agent.script = [Reply(**STORE["claude-code"], arguments=cued)]
    say(agent, "claude-code", "Remember how that is done.")
    # Newer notes push it out of the start.
    for number in range(30):
        machine.memory().add(f"Queue {number} is drained by the nightly job.", importance=0.8)
    machine.memory().set_setting("prompt_budget", 400)
    settle(machine)
    say(agent, "claude-code", "Rename the button.")
    assert note not in sent(agent)[-1]
    say(agent, "claude-code", prompt)
    assert note in sent(agent)[-1].partition("<gitmem-recall>")[2]
    assert "publish to users" not in sent(agent)[-1]


def test_gemini_keeps_the_first_prompt_and_replaces_a_start_that_it_drops(machine, agent):
    machine.memory().set_setting("checkpoint.at_end", False)
    agent.connect("gemini")
    session = agent.gemini("Rename the queue.")
    agent.gemini("Go on.", "--resume", session)
    assert "Rename the queue." in sent(agent)[0]

    # On resuming, it leaves out a prompt that looks like a command.
    session = agent.gemini("/var/log is full")
    agent.gemini("Go on.", "--resume", session)
    assert "/var/log is full" not in sent(agent)[0] and sent(agent)[0].count(KNOWN) == 1


@contextmanager
def gemini_on_a_terminal(machine, agent):
    """Gives a function that types a line once the screen is still."""
    ours, theirs = pty.openpty()
    termios.tcsetwinsize(theirs, (50, 160))
    env = {"HOME": str(machine.home), "PATH": drivers.path_with(agent.programs), "TERM": "xterm"}
    streams = dict.fromkeys(("stdin", "stdout", "stderr"), theirs)
    screen = bytearray()

    def until(condition):
        deadline = time.monotonic() + 90
        while select.select([ours], [], [], 1)[0] or not condition():
            assert time.monotonic() < deadline, screen[-3000:].decode(errors="replace")
            if select.select([ours], [], [], 0)[0]:
                screen.extend(os.read(ours, 1 << 16))

    def enter(line, has_effect):
        until(lambda: b"Type your message" in screen)
        os.write(ours, line.encode())
        until(lambda: True)
        os.write(ours, b"\r")
        until(has_effect)

    command = [agent.programs / "gemini"]
    env |= agent.gemini_env()
    with subprocess.Popen(command, cwd=machine.project, env=env, **streams) as process:
        try:
            yield enter
        finally:
            process.kill()
            os.close(ours)
            os.close(theirs)
    settle(machine)


def test_gemini_has_memory_after_clear(machine, agent):
    agent.connect("gemini")

    def conversations():
        return list(machine.store.glob("state/conversations/*.json"))

    with gemini_on_a_terminal(machine, agent) as enter:
        enter("Rename the queue.", lambda: sent(agent))
        enter("/clear", lambda: conversations()[1:])
        enter("Add retries.", lambda: sent(agent)[1:])
    assert [each.count(KNOWN) for each in sent(agent)] == [1, 1]
    assert "Rename the queue." not in sent(agent)[1]


def test_a_rule_comes_after_an_edit_fails_in_opencode(machine, agent):
    file = str(bury(machine))
    agent.connect("opencode")
    edit = {"filePath": file, "oldString": "absent", "newString": "new"}
    agent.script = [
        Reply(tool="edit", arguments=edit),
        Reply(tool="read", arguments={"filePath": file}),
    ]
    agent.opencode("Change it.")
    assert [each.count(LEGACY) for each in sent(agent)] == [0, 0, 1]


def test_gemini_and_its_subagent_each_get_a_file_s_rule_even_after_a_failure(machine, agent):
    file = str(bury(machine))
    agent.connect("gemini")
    read = Reply(tool="read_file", arguments={"file_path": file})
    subagent = [
        Reply(tool="invoke_agent", arguments={"agent_name": "generalist", "prompt": "SUBTASK"}),
        read,
        Reply(tool="complete_task", arguments={"result": {"response": "Seen."}}),
    ]
    edit = {"file_path": file, "old_string": "absent", "new_string": "new", "instruction": "Fix."}
    agent.script = [*subagent, Reply(tool="replace", arguments=edit), read, *subagent, read]
    agent.gemini("Change it.", "--yolo")
    own = [each.count(LEGACY) for each in sent(agent) if "Change it." in each]
    assert own == [0, 0, 0, 1, 1, 1]
    assert [each.count(LEGACY) for each in sent(agent) if "Change it." not in each] == [0, 1, 0, 1]


FILLER = "".join(f"第{number}段：{'这里只是说明。' * 30}\n\n" for number in range(28))
"""18 KB in 6,000 characters."""


@pytest.mark.parametrize("case", ["whole", "bytes", "total", "untrusted", "flag"])
def test_codex_is_given_the_rules_that_it_has_not_loaded(machine, agent, case):
    configure_codex(machine, agent)
    rules, flags = f"## Rules\n- {RULE}\n", []
    guide(machine, "AGENTS.md")
    if case == "bytes":
        save(machine, "AGENTS.md", FILLER * 2 + rules)
    elif case == "total":
        save(machine, "AGENTS.md", FILLER)
        machine.project = save(machine, "web/AGENTS.md", FILLER + rules).parent
    elif case == "untrusted":
        with open(machine.home / ".codex/config.toml", "a") as config:
            config.write(f'[projects."{machine.project}"]\ntrust_level = "untrusted"\n')
    elif case == "flag":
        flags = ["-c", "project_doc_max_bytes=0"]
    machine.run("install", "codex")
    agent.codex(*flags, "Go.")
    assert sent(agent)[0].count(RULE) == 1
    assert (RULE in agent.last_injection()) == (case != "whole")
    preview = machine.run("context", "--client", "codex").out
    assert (RULE in preview) == (case not in ("whole", "flag"))


@pytest.mark.parametrize("tool", ["Bash", "Read"])
def test_claude_code_has_a_path_rule_once_however_it_touches_the_file(machine, agent, tool):
    guide(machine, ".claude/rules/ui.md", f'---\npaths:\n  - "ui/**"\n---\n- {RULE}\n')
    file = save(machine, "ui/a.ts", "a")
    agent.connect("claude-code")
    sed = Reply(tool="Bash", arguments={"command": "sleep 1; sed -i s/a/b/ ui/a.ts"})
    read = Reply(tool="Read", arguments={"file_path": str(file)})
    pause = Reply(tool="Bash", arguments={"command": "sleep 2"})
    agent.script = [sed if tool == "Bash" else read, pause, sed]
    say(agent, "claude-code", "Change it.")
    assert [each.count(RULE) for each in sent(agent)] == [0, 1, 1, 1]
    assert_healthy(machine)


@pytest.mark.parametrize(("client", "kind"), [("claude-code", "Plan"), ("copilot", "explore")])
def test_each_kind_of_subagent_has_the_guide_s_rules_once(machine, agent, client, kind):
    guide(machine, "CLAUDE.md")
    agent.connect(client)

    def delegate(kind):
        task = {"description": "Look", "prompt": "SUBTASK"}
        if client == "copilot":
            task |= {"agent_type": kind, "name": kind, "mode": "sync"}
            return Reply(tool="task", arguments=task)
        task |= {"subagent_type": kind, "run_in_background": False}
        return Reply(tool="Agent", arguments=task)

    agent.api.answer = lambda each: agent._reply(each) if "Plan it." in str(each) else Reply()
    agent.script = [delegate(kind), delegate("general-purpose")]
    say(agent, client, "Plan it.")
    assert [each.count(RULE) for each in sent(agent) if "Plan it." not in each] == [1, 1]
    assert sent(agent)[0].count(RULE) == 1


@pytest.mark.parametrize("case", ["inside", "outside", "quoted", "excluded", "flag"])
def test_claude_code_is_given_the_rules_that_it_has_not_loaded(machine, agent, case):
    name = "../style.md" if case == "outside" else "style.md"
    guide(machine, name)
    save(machine, "CLAUDE.md", f"```\n@{name}\n```\n" if case == "quoted" else f"See @{name}\n")
    if case == "excluded":
        save(machine, ".claude/settings.json", json.dumps({"claudeMdExcludes": ["**/CLAUDE.md"]}))
    agent.connect("claude-code")
    flags = ["--setting-sources", "user"] if case == "flag" else []
    agent.claude("Go.", *flags)
    assert [sent(agent)[0].count(each) for each in (RULE, KNOWN)] == [1, 1]
    assert (RULE in agent.last_injection()) == (case != "inside")


@pytest.mark.parametrize("env", [{}, {"CLAUDE_CODE_DISABLE_AUTO_MEMORY": "1"}], ids=["on", "off"])
def test_claude_code_is_given_what_it_does_not_load_of_its_own_memory(machine, agent, env):
    folder = machine.home / ".claude/projects" / slug(str(machine.project)) / "memory"
    folder.mkdir(parents=True)
    lines = "".join(f"- Host {number} is idle.\n" for number in range(210))
    (folder / "MEMORY.md").write_text(lines)
    (folder / "style.md").write_text(f"- {RULE}\n")
    agent.connect("claude-code")
    machine.run("adopt")
    agent.claude("Go.", **env)
    notes = (RULE, "Host 3 is idle.", "Host 199 is idle.", "Host 201 is idle.")
    assert [sent(agent)[0].count(each) for each in notes] == [1] * 4


def test_opencode_is_given_a_guide_that_it_was_told_to_ignore(machine, agent):
    guide(machine, "CLAUDE.md")
    agent.connect("opencode")
    for env in ({}, {"OPENCODE_DISABLE_CLAUDE_CODE": "1"}):
        agent.opencode("Go.", **env)
        assert sent(agent)[0].count(RULE) == 1


FRAMES = {
    "codex": "# Context from my IDE setup:\n\n## Active selection of the file:\n{editor}\n\n"
    "## My request for Codex:\n{request}\n",
    "claude-code": "<ide_opened_file>The user opened {editor}</ide_opened_file>\n{request}",
}


@pytest.mark.parametrize("client", FRAMES)
def test_only_the_request_counts_among_an_editor_s_words(machine, agent, client):
    bury(machine)
    agent.connect(client)
    session = say(agent, client, FRAMES[client].format(editor=ASKING, request="Add a docstring."))
    assert BACKOFF not in sent(agent)[0]
    assert agent.said("docstring") == [(session, "Add a docstring.")]
    checkpoint = [each.text for each in machine.memory(f"session:{session}").entries()]
    assert "Add a docstring." in checkpoint and "webhook" not in str(checkpoint)
    editor = " ".join(f"src/part{number}.py" for number in range(200))
    say(agent, client, FRAMES[client].format(editor=editor, request=ASKING))
    assert BACKOFF in sent(agent)[0]


def test_what_follows_a_task_s_notification_is_not_the_user_s(machine, agent):
    bury(machine)
    agent.connect("claude-code")
    notice = "<task-notification>\n<status>failed</status>\n</task-notification>\n"
    say(agent, "claude-code", f"{notice}Read the output file to retrieve the result: {ASKING}")
    assert BACKOFF not in sent(agent)[0] and agent.said("output") == []
