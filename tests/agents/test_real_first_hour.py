"""From a fresh HOME to notes in the real Claude Code's next request."""

import json
import os

from tests.agents.test_real_clients import NODE, agent  # noqa: F401 - a fixture
from tests.agents.test_real_delivery import save, sent
from tests.model_api import Reply, evidence

# ruff: noqa: F811 - a test's arguments name that fixture
GUIDE = "Invoices are rounded per line."
SAID = "Stop using npm in this repository, we moved to pnpm."
LESSON = {"text": "Install packages with pnpm.", "type": "rule", "when": "add a package"}


def test_setup_learn_and_one_approval(machine, agent):
    agent.claude(SAID)
    save(machine, "AGENTS.md", f"- {GUIDE}\n")
    save(machine, "CLAUDE.md", "- Use tabs.\n")
    machine.run("config", "unset", "model.backend")
    # With no key in gitmem's environment, `learn` goes through the real `claude` too.
    settings = {"env": {**agent.api.env, "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1"}}
    (machine.home / ".claude/settings.json").write_text(json.dumps(settings))
    (only_claude := machine.home / "bin").mkdir()
    (only_claude / "claude").symlink_to(agent.programs / "claude")
    env = {"PATH": os.pathsep.join(map(str, [only_claude, NODE, os.defpath]))}

    agent.api.requests.clear()
    said = " ".join(machine.spawn("setup", "--yes", env=env).out.split())
    assert "connected claude-code" in said and "Propose notes from 1 conversation" in said
    assert agent.api.requests == []

    conversing = agent.api.answer
    facts = {"facts": [{**LESSON, "quote": SAID, "reason": "", "governs": [], "gate": ""}]}
    agent.api.answer = Reply(tool="StructuredOutput", arguments=facts)
    run = json.loads(machine.spawn("learn", "--yes", "--json", env=env).out)
    assert (run["status"], run["backend"]) == ("held", "claude-cli")
    assert evidence(agent.api.requests[0])["conversations"][0]["turns"] == [{"user": SAID}]

    machine.run("config", "set", "runs.daily_cap", 0)
    agent.api.answer = conversing
    agent.claude("Hello.")
    assert GUIDE in sent(agent)[0] and LESSON["text"] not in sent(agent)[0]
    machine.run("runs", "approve", run["run"])
    agent.claude("Add the date picker.")
    assert GUIDE in sent(agent)[0] and LESSON["text"] in sent(agent)[0]
    assert sent(agent)[0].count("Use tabs.") == 1
