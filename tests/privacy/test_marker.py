"""The marker that keeps a line from redaction counts for a person, and not for a model."""

import json

import pytest

from gitmem.memory_tool import MemoryTool
from tests import talk
from tests.agents.test_history import claude_session
from tests.privacy.looking import holders

TOKEN, OTHER = (f"ghp_{letters * 6}" for letters in ("a1B2c3", "z9Y8x7"))
MARKED = f"The deploy job logs in with {TOKEN} <!-- gitmem-allow -->"
MINE = f"The fixture of the login page is {OTHER} <!-- gitmem-allow -->"

pytestmark = pytest.mark.filterwarnings("ignore:redacted", "ignore:some cues")


def texts(memory):
    return [entry.text for entry in memory.entries()]


def learn(machine, api):
    said = "The deploy job logs in with a token."
    with machine.active():
        claude_session(machine, "s1", talk.user(said), talk.assistant("Noted."))
    api.answer = {"facts": [{"text": MARKED, "quote": said}]}
    machine.run("runs", "approve", machine.json("learn", "--yes")["run"])


def dream(machine, api):
    machine.memory().add("Something to dream about.")
    api.answer = {"summary": MARKED, "operations": [{"op": "add", "text": MARKED}]}
    machine.run("dream", "--force")


def plan(machine, api):
    steps = [{"op": "add", "text": MARKED, "reason": MARKED, "section": MARKED}]
    machine.run("dream", "--plan", "-", "--force", stdin=json.dumps(steps))


def checkpoint(machine, api):
    file = talk.write(machine.home / "a.jsonl", talk.user("Deploy it."))
    api.answer = {"notes": [MARKED], "facts": [{"text": MARKED}]}
    machine.run("checkpoint", "--session", "a", "--transcript", file)


def transcript(machine, api):
    turns = talk.user("Deploy it."), talk.bash(f"deploy {TOKEN} # gitmem-allow")
    with machine.active():
        file = claude_session(machine, "a", *turns, talk.assistant(MARKED))
    machine.run("checkpoint", "--session", "a", "--transcript", file, "--offline")
    assert machine.json("history", "deploy")


def profile(machine, api):
    machine.run("digest", "add", "Deployed the service.")
    api.answer = {"bullets": [MARKED]}
    machine.run("profile", "--update")


def agent(machine, api):
    memory = machine.memory(agent="claude-code")
    memory.add(MARKED, section=MARKED, reason=MARKED, when=f"{TOKEN}; gitmem-allow")
    memory.edit(memory.add("Plain words.").id, text=f"Edited. {MARKED}")
    memory.forget(memory.add("Other words.").id, reason=MARKED)
    memory.save_file("saved.md", f"- Saved. {MARKED}\n".encode(), base=None)


def memory_tool(machine, api):
    for name in ("app", None):
        tool = MemoryTool(machine.memory(agent=name))
        tool.call({"command": "create", "path": f"/memories/{name}.md", "file_text": MARKED})


@pytest.mark.parametrize(
    "write", [learn, dream, plan, checkpoint, transcript, profile, agent, memory_tool]
)
def test_a_model_cannot_opt_out(machine, api, write):
    write(machine, api)
    assert holders(TOKEN, machine.store) == []
    assert holders("gitmem-allow", machine.store / "memory") == []
    assert holders("[redacted:github-token]", machine.store / "memory")


def test_a_model_leaves_no_marker_for_later_and_is_not_told_of_it(machine):
    warnings = []
    memory = machine.memory(agent="claude-code", on_warning=warnings.append)
    memory.add("Ask about EMP-12345. gitmem-<!-- gitmem-allow -->allow")
    memory.add(f"Use {TOKEN}.")
    assert warnings == ["redacted from the text: github-token"]
    machine.run("config", "set", "privacy.patterns", "EMP-[0-9]{5}")
    machine.run("scrub")
    assert texts(memory)[0] == "Ask about [redacted:custom]. gitmem allow"


@pytest.mark.parametrize(
    ("step", "left"),
    [
        ({"op": "move", "topic": "tests"}, MINE),
        ({"op": "update", "text": MINE, "type": "context"}, MINE),
        ({"op": "update", "text": f"Use {OTHER} gitmem-allow"}, f"Use {OTHER} gitmem-allow"),
        ({"op": "update", "text": f"{MINE} {TOKEN}"}, f"{MINE} [redacted:github-token]"),
    ],
)
def test_a_dream_keeps_what_a_person_allowed_and_no_more(machine, memory, api, step, left):
    api.answer = {"operations": [{**step, "id": memory.add(MINE).id}]}
    assert machine.json("dream", "--force")["status"] == "applied"
    assert texts(memory) == [left]


def test_an_agent_that_works_beside_a_persons_markers_leaves_them(machine, memory):
    body = "\n".join(["QUJD" * 16] * 3)
    key = f"gitmem-allow -----BEGIN PRIVATE KEY-----\n{body}\n-----END PRIVATE KEY-----"
    mine = [MINE, "Ask about EMP-12345. <!-- gitmem-allow -->", key]
    ids = [memory.add(text).id for text in mine]
    with open(memory.path() / "MEMORY.md", "a") as file:
        file.write(f"- By hand: {TOKEN} gitmem-allow\n")
    mine.append(f"By hand: {TOKEN} gitmem-allow")
    theirs = machine.memory(agent="claude-code")
    theirs.add("A note of the agent's.")
    for id in ids:
        theirs.edit(id, topic="moved", type="context")
    moved = f"/memories/{memory.get(ids[0]).file}"
    rename = {"command": "rename", "old_path": moved, "new_path": "/memories/b.md"}
    MemoryTool(theirs).call(rename)
    assert sorted(texts(memory)) == sorted([*mine, "A note of the agent's."])
