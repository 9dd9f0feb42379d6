"""The real Copilot CLI, OpenCode and Gemini CLI, with a scratch HOME and a loopback API."""

import json
import shutil

import pytest

from tests.agents.gemini_api import GeminiApi
from tests.agents.test_real_clients import (
    FAILING,
    KNOWN,
    Agent,
    assert_healthy,
    assert_stored,
    bury,
    configure_codex,
    is_subagent,
)
from tests.agents.test_recall import ASKING, BACKOFF, LEGACY
from tests.model_api import Reply

STORE = {
    "claude-code": {"tool": "mcp__gitmem__memory_store"},
    "codex": {"tool": "memory_store", "namespace": "mcp__gitmem"},
    "copilot": {"tool": "gitmem-memory_store"},
    "opencode": {"tool": "gitmem_memory_store"},
    "gemini": {"tool": "mcp_gitmem_memory_store"},
}
FULLER = {
    "claude-code": 120,
    "codex": 120,
    "copilot": 50_000,
    "opencode": 50_000,
    "gemini": 300_000,
}
"""Tokens in context. The last three pass the first threshold for a checkpoint."""


class Agents(Agent):
    """Each method runs one conversation or turn, and returns its session."""

    cache = None

    def _save(self, name, settings):
        if not (file := self.machine.home / name).exists():
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_text(f"// For the mock.\n{json.dumps(settings, indent=2)}\n")

    def connect(self, client):
        if not (self.programs / client.removesuffix("-code")).exists():
            pytest.skip(f"{client} is not installed: python3 dev.py clients")
        if client == "codex":
            configure_codex(self.machine, self)
        elif client == "gemini":
            settings = {
                "security": {"auth": {"selectedType": "gemini-api-key"}},
                "privacy": {"usageStatisticsEnabled": False},
                "telemetry": {"enabled": False},
                "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
                "model": {"name": "gemini-2.5-pro"},
            }
            self._save(".gemini/settings.json", settings)
        elif client == "opencode":
            provider = {
                "npm": "@ai-sdk/openai-compatible",
                "options": {"baseURL": f"{self.api.url}/v1", "apiKey": "dummy"},
                "models": {"m": {"limit": {"context": 100_000, "output": 4000}}},
            }
            settings = {"model": "mock/m", "provider": {"mock": provider}, "share": "disabled"}
            self._save(".config/opencode/opencode.json", settings)
        self.machine.run("install", client)

    def copilot(self, prompt, *args):
        env = {
            "COPILOT_OFFLINE": "true",
            "COPILOT_AUTO_UPDATE": "false",
            "COPILOT_PROVIDER_BASE_URL": self.api.url,
            "COPILOT_PROVIDER_TYPE": "anthropic",
            "COPILOT_PROVIDER_API_KEY": "dummy",
            "COPILOT_MODEL": "claude-sonnet-4.5",
            "XDG_CACHE_HOME": str(self.cache),
        }
        events = self.run("copilot", "--output-format", "json", "-p", prompt, *args, env=env)
        return json.loads(events.splitlines()[-1])["sessionId"]

    def opencode(self, prompt, *args, **env):
        switches = ("MODELS_FETCH", "AUTOUPDATE", "DEFAULT_PLUGINS", "LSP_DOWNLOAD", "SHARE")
        env |= {f"OPENCODE_DISABLE_{each}": "1" for each in switches}
        # It tries to install a package for plugins, which gitmem's does not need.
        env |= {"npm_config_registry": self.api.url, "npm_config_fetch_retries": "0"}
        events = self.run("opencode", "run", "--format", "json", *args, *prompt.split(), env=env)
        return json.loads(events.splitlines()[0])["sessionID"]

    def gemini_env(self):
        return {
            "GOOGLE_GEMINI_BASE_URL": self.api.url,
            "GEMINI_API_KEY": "dummy",
            "GEMINI_CLI_TRUST_WORKSPACE": "true",
            "GEMINI_CLI_NO_RELAUNCH": "true",
            "NODE_COMPILE_CACHE": str(self.cache / "node"),
        }

    def gemini(self, prompt, *args):
        answer = self.run("gemini", "-o", "json", "-p", prompt, *args, env=self.gemini_env())
        return json.loads(answer)["session_id"]

    def last_request(self):
        return json.dumps([each for each in self.api.requests if each.get("tools")][-1])

    def said(self, word):
        return [(each["session"], each["text"]) for each in self.machine.json("history", word)]


@pytest.fixture(scope="module")
def cache(tmp_path_factory):
    """Copilot unpacks itself there, which takes seconds."""
    yield (folder := tmp_path_factory.mktemp("cache"))
    shutil.rmtree(folder)


@pytest.fixture
def agent(machine, client_programs, cache):
    with GeminiApi() as api:
        agents = Agents(machine, client_programs, api)
        agents.cache = cache
        yield agents


def test_a_fact_stored_in_each_of_five_clients_is_in_the_first_request_of_the_next(machine, agent):
    runs = {
        "claude-code": lambda prompt: agent.claude(prompt)["session_id"],
        "copilot": lambda prompt: agent.copilot(prompt, "--allow-tool", "gitmem"),
        "opencode": agent.opencode,
        "gemini": agent.gemini,
        "codex": agent.codex,
    }
    facts, sessions = [KNOWN], {}
    machine.memory().set_setting("checkpoint.at_end", False)
    for client in runs:
        agent.connect(client)
    for port, (client, run) in enumerate(runs.items(), 7001):
        fact = f"The service that {client} wrote listens on {port}."
        agent.script = [
            Reply(**STORE[client], arguments={"text": fact}),
            Reply(tokens=FULLER[client]),
        ]
        sessions[client] = run(f"Remember the port, says {client}.")
        assert [agent.first_request().count(each) for each in facts] == [1] * len(facts), client
        assert fact not in agent.first_request()
        assert_stored(machine, sessions[client], client, fact)
        facts.append(fact)
        if client == "copilot":
            # It may write a quick turn to its transcript only after that turn's last hook.
            agent.script = [Reply(tokens=FULLER[client])]
            agent.copilot("Go on.", f"--resume={sessions[client]}")
        checkpoint = machine.memory(f"session:{sessions[client]}").entries()
        assert ("Remember the port" in str(checkpoint)) == (FULLER[client] > 120), client
    agent.claude("Which ports are taken?")
    assert all(fact in agent.first_request() for fact in facts)

    asked = {each: f"Remember the port, says {client}." for client, each in sessions.items()}
    assert sorted(agent.said("Remember")) == sorted(asked.items())
    assert agent.said("Postgres") == []

    # Without the hooks' records, these are conversations from before `install`.
    for folder in ("conversations", "history"):
        shutil.rmtree(machine.store / "state" / folder)
    found = {session for session, _ in agent.said("Remember")}
    assert found == {session for client, session in sessions.items() if client != "opencode"}


def assert_recalled(agent, *, subagent):
    sent = [json.dumps(each) for each in agent.api.requests if each.get("tools")]
    first, after_write, *rest = [each for each in sent if ASKING in each]
    assert BACKOFF in first.partition("gitmem-recall")[2] and first.count(BACKOFF) == 1
    assert first.count("Always indent with tabs.") == 1
    assert LEGACY not in first and after_write.count(LEGACY) == 1
    assert (agent.machine.project / "legacy/new.c").exists()
    assert "Docker is down" not in after_write and any("Docker is down" in each for each in rest)
    if subagent:
        given = json.dumps(next(filter(is_subagent, agent.api.requests)))
        assert "Sign every commit." in given and "- MEMORY.md: " in given


def assert_compacted(agent, session):
    """The checkpoint and the rules came back, and history has each thing once."""
    injected = agent.last_request().rpartition("This session so far")
    assert ASKING in injected[2] and "legacy/new.c" in injected[2]
    assert "Sign every commit." in injected[0].rpartition("gitmem-memory")[2]
    assert agent.said("ECONNREFUSED") == [(session, FAILING)]
    assert agent.said("SUBTASK") == agent.said("tabs") == []
    assert_healthy(agent.machine)


def prepare(machine, agent, client, instructions):
    bury(machine, agent, instructions)
    machine.memory().set_setting("prompt_budget", 600)
    machine.memory().set_setting("checkpoint.at_end", False)
    (machine.project / "legacy").mkdir()
    agent.connect(client)
    return str(machine.project / "legacy/new.c")


def test_copilot_is_given_notes_when_needed_and_after_compaction(machine, agent):
    file = prepare(machine, agent, "copilot", "CLAUDE.md")
    task = {"agent_type": "explore", "name": "look", "description": "Look", "mode": "sync"}
    agent.script = [
        Reply(tool="create", arguments={"path": file, "file_text": "x"}),
        Reply(tool="task", arguments={**task, "prompt": "SUBTASK"}),
        Reply(tool="bash", arguments={"command": FAILING, "description": "Test"}),
    ]
    session = agent.copilot(ASKING, "--allow-all-tools")
    assert_recalled(agent, subagent=True)
    assert machine.memory(f"session:{session}").entries() == []

    agent.copilot("/compact", f"--resume={session}")
    agent.copilot("Go on.", f"--resume={session}")
    assert_compacted(agent, session)


def test_opencode_is_given_notes_when_needed_and_after_compaction(machine, agent):
    file = prepare(machine, agent, "opencode", "AGENTS.md")
    machine.memory().set_setting("checkpoint.thresholds", [])
    task = {"subagent_type": "general", "description": "Look", "prompt": "SUBTASK"}
    agent.script = [
        Reply(tool="write", arguments={"filePath": file, "content": "x"}),
        Reply(tool="task", arguments=task),
        Reply(tool="bash", arguments={"command": FAILING, "description": "Test"}),
        Reply(tool="read", arguments={"filePath": file}, tokens=99_000),
    ]
    session = agent.opencode(ASKING)
    assert_recalled(agent, subagent=True)
    assert "Docker is down" not in agent.last_request()
    assert_compacted(agent, session)


def test_gemini_is_given_notes_when_needed_and_after_compaction(machine, agent):
    file = prepare(machine, agent, "gemini", "GEMINI.md")
    machine.memory().set_setting("checkpoint.thresholds", [])
    agent.script = [
        Reply(tool="write_file", arguments={"file_path": file, "content": "x"}),
        Reply(tool="run_shell_command", arguments={"command": FAILING}),
    ]
    session = agent.gemini(ASKING, "--yolo")
    assert_recalled(agent, subagent=False)

    # It compacts only whole turns, and says nothing when it does.
    agent.script = [
        Reply(tool="read_file", arguments={"file_path": file}, tokens=600_000),
        Reply(tool="list_directory", arguments={"dir_path": "."}),
    ]
    agent.gemini("Go on.", "--resume", session)
    assert any("state_snapshot" in json.dumps(r) for r in agent.api.requests if not r.get("tools"))
    assert agent.api.sent().count("This session so far") == 1
    assert_compacted(agent, session)
