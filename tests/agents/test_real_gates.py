"""Gates in each real client, with a scratch HOME and a loopback API.

A client takes seconds to start, so each has one conversation with every step in it.
"""

import json
import threading
from typing import NamedTuple

import pytest

from tests.agents.test_more_real_clients import agent, cache  # noqa: F401 - fixtures
from tests.agents.test_real_clients import assert_healthy
from tests.agents.test_real_delivery import save, say
from tests.model_api import Reply

# ruff: noqa: F811 - a test's arguments name those fixtures
PROMPT, SUBTASK = "Ship the change.", "SUBTASK"
FORCE = "Never run `git push --force`."
GENERATED = "The generator owns what is in gen."
LINT = "Lint comes before each commit."
TAG = "A tag needs my consent."
AGAIN = "This call may go against a rule"
CHECK = '#!/bin/sh\n[ "$1" != slow ] || sleep 3\n[ "$1" = ok ]\n'


class Step(NamedTuple):
    reply: Reply
    news: str = ""
    """The rule that stops it, or `AGAIN`. No other may be new in the model's next request."""
    before: object = None


class Tools:
    """What a model says to each client. Codex is in code mode, as its own models are."""

    def __init__(self, client, project):
        self.client, self.project = client, project

    def shell(self, command, **more):
        if self.client == "codex":
            return self._code("exec_command", {"cmd": command, **more})
        tool = {"claude-code": "Bash", "gemini": "run_shell_command"}.get(self.client, "bash")
        return Reply(tool=tool, arguments={"command": command, "description": "Run", **more})

    def shell_in(self, folder, command):
        key = {"codex": "workdir", "opencode": "workdir", "gemini": "dir_path"}.get(self.client)
        if not key:
            return self.shell(f"(cd {folder} && {command})")
        return self.shell(command, **{key: str(self.project / folder)})

    def unfinished(self, command):
        """The client gives up on it, or leaves it running."""
        how = {
            "claude-code": {"timeout": 200},
            "codex": {"yield_time_ms": 250},
            "copilot": {"mode": "async"},
            "opencode": {"timeout": 200},
            "gemini": {"is_background": True},
        }
        return self.shell(command, **how[self.client])

    def write(self, name):
        if self.client == "codex":
            return self._code("apply_patch", patch(name))
        tool, path, text = {
            "claude-code": ("Write", "file_path", "content"),
            "copilot": ("create", "path", "file_text"),
            "opencode": ("write", "filePath", "content"),
            "gemini": ("write_file", "file_path", "content"),
        }[self.client]
        return Reply(tool=tool, arguments={path: str(self.project / name), text: "x\n"})

    def delegate(self, name):
        task = {"description": "Help", "prompt": SUBTASK}
        if self.client == "codex":
            task = {"task_name": name, "message": SUBTASK, "fork_turns": "none"}
            return Reply(tool="spawn_agent", namespace="collaboration", arguments=task)
        if self.client == "gemini":
            task = {"agent_name": "generalist", "prompt": SUBTASK}
            return Reply(tool="invoke_agent", arguments=task)
        if self.client == "copilot":
            task |= {"agent_type": "general-purpose", "name": name, "mode": "sync"}
            return Reply(tool="task", arguments=task)
        if self.client == "opencode":
            return Reply(tool="task", arguments=task | {"subagent_type": "general"})
        task |= {"subagent_type": "general-purpose", "run_in_background": False}
        return Reply(tool="Agent", arguments=task)

    def hand_back(self):
        if self.client == "gemini":
            return Reply(tool="complete_task", arguments={"result": {"response": "Done."}})
        return Reply()

    def _code(self, tool, argument):
        return Reply(tool="exec", code=f"text(await tools.{tool}({json.dumps(argument)}))")


def patch(name):
    return f"*** Begin Patch\n*** Add File: {name}\n+x\n*** End Patch"


class Model:
    """Plays the steps in order. A list among them is a subagent's, and its parent waits for it."""

    def __init__(self, steps):
        self.left = [
            (isinstance(each, list), step)
            for each in steps
            for step in (each if isinstance(each, list) else [each])
        ]
        self.heard = []
        """For each tool call: the step, and what was new in that agent's next request."""
        self._last = {}
        self._turn = threading.Condition()

    def __call__(self, request):
        sent = json.dumps(request)
        is_subagent = PROMPT not in sent
        if not (request.get("tools") or "input" in request):
            return Reply()
        with self._turn:
            counts = {each: sent.count(f": {each}") for each in (FORCE, GENERATED, LINT, TAG)}
            counts[AGAIN] = sent.count(AGAIN)
            if last := self._last.pop(is_subagent, None):
                step, earlier = last
                news = [each for each in counts for _ in range(counts[each] - earlier[each])]
                self.heard.append((step, "".join(news)))
            self._turn.wait_for(lambda: not self.left or self.left[0][0] == is_subagent, 30)
            if not self.left:
                return Reply()
            _, step = self.left.pop(0)
            if step.before:
                step.before()
            if step.reply.tool not in (None, "complete_task"):
                self._last[is_subagent] = step, counts
            self._turn.notify_all()
            return step.reply


def prepare(machine):
    """It gives the function that arms the last gate."""
    save(machine, "lint", CHECK).chmod(0o755)
    (machine.project / "gen").mkdir()
    machine.git("config", "user.name", "Ann")
    machine.git("config", "user.email", "ann@example.com")
    machine.git("commit", "-q", "--allow-empty", "-m", "start")
    machine.git("init", "-q", "--bare", "remote.git")
    memory = machine.memory()
    memory.set_setting("checkpoint.at_end", False)
    for text, *gate in (
        (GENERATED, "--write", "gen/**"),
        (LINT, "--command", "git commit", "--needs", "./lint"),
        (TAG, "--command", "git tag", "--ask"),
    ):
        machine.run("enforce", memory.add(text, type="rule").id, *gate, "--yes")
    force = memory.add(FORCE, type="rule").id
    return lambda: machine.spawn("enforce", force, "--command", "git push --force", "--yes")


def steps_for(tools, arm):
    def push(branch, news="", before=None):
        command = f"git push -q --force remote.git HEAD:refs/heads/{branch}"
        return Step(tools.shell(command), news, before)

    def commit(message, news=""):
        return Step(tools.shell(f"git commit -q --allow-empty -m {message}"), news)

    peculiar = {
        "codex": [
            Step(tools.shell(f"cd gen && apply_patch <<'E'\n{patch('a')}\nE"), GENERATED),
            Step(tools.shell(f"true; apply_patch <<'E'\n{patch('gen/b')}\nE"), GENERATED),
        ],
        # It asks before it leaves the project, and a silent hook must not answer for the person.
        "copilot": [Step(tools.shell("touch ../outside"))],
    }
    return [
        push("warned", AGAIN),
        push("unwarned"),
        push("stopped", FORCE, before=arm),
        Step(tools.write("gen/written"), GENERATED),
        Step(tools.shell_in("gen", "touch touched"), GENERATED),
        *peculiar.get(tools.client, ()),
        Step(tools.shell("git tag unasked"), TAG),
        Step(tools.shell("./lint wrong")),
        commit("after-a-failure", LINT),
        Step(tools.unfinished("./lint slow")),
        commit("before-the-end", LINT),
        Step(tools.shell("./lint ok")),
        commit("checked"),
        Step(tools.shell("./lint wrong")),
        commit("after-a-relapse", LINT),
        Step(tools.shell("./lint ok")),
        Step(tools.write("own")),
        commit("after-a-write", LINT),
        Step(tools.delegate("first")),
        [push("delegated", FORCE), Step(tools.shell("./lint ok")), Step(tools.hand_back())],
        commit("checked-by-a-subagent"),
        Step(tools.delegate("second")),
        [Step(tools.write("delegated")), Step(tools.hand_back())],
        commit("after-a-subagent-s-write", LINT),
    ]


def converse(machine, agent, client):
    if client == "claude-code":
        agent.claude(PROMPT, "--allowedTools", "Bash,Write,Agent")
    elif client == "codex":
        # Its sandbox keeps `.git` read-only.
        agent.codex("--model", "gpt-6-sol", "--sandbox", "danger-full-access", PROMPT)
    elif client == "copilot":
        agent.copilot(PROMPT, "--allow-all-tools", "--disallow-temp-dir")
    else:
        say(agent, client, PROMPT)


@pytest.mark.parametrize("client", ["claude-code", "codex", "copilot", "opencode", "gemini"])
def test_gates_hold_for_an_agent_and_its_subagents(machine, agent, client):
    arm = prepare(machine)
    agent.connect(client)
    agent.api.answer = model = Model(steps_for(Tools(client, machine.project), arm))
    converse(machine, agent, client)

    assert model.left == []
    assert [(step.reply, news) for step, news in model.heard if news != step.news] == []
    pushed = machine.git("--git-dir=remote.git", "branch", "--format=%(refname:short)")
    assert pushed.split() == ["unwarned", "warned"]
    commits = machine.git("log", "--reverse", "--format=%s")
    assert commits.split() == ["start", "checked", "checked-by-a-subagent"]
    assert list((machine.project / "gen").iterdir()) == []
    assert (machine.project / "own").exists() and (machine.project / "delegated").exists()
    assert machine.git("tag").split() == []
    assert not (machine.home / "outside").exists()
    way_out = "unable to ask user" if client == "copilot" else "cannot be asked from here"
    assert way_out in agent.api.sent()
    assert_healthy(machine)
