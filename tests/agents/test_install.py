"""`install`, `uninstall` and what `doctor` says of them."""

import json
import re
import tomllib
from pathlib import Path

import pytest

from gitmem._clients import NAMES, named
from gitmem._clients.registration import Command
from tests.releases import LATEST

OWN_HOOKS = {"Stop": [{"matcher": "", "hooks": [{"type": "command", "command": "say gitmem"}]}]}
FILES = {
    "claude-code": {
        ".claude/settings.json": json.dumps(
            {"model": "opus", "hooks": OWN_HOOKS, "permissions": {"allow": ["Bash(ls)"]}, "é": []},
            indent=4,
            ensure_ascii=False,
        ),
        ".claude.json": json.dumps({"mcpServers": {"db": {"env": {"KEY": "hunter2"}}}}, indent=2),
    },
    "codex": {
        ".codex/hooks.json": json.dumps({"hooks": OWN_HOOKS}, indent=2) + "\n",
        ".codex/config.toml": '# Mine.\nmodel = "x"  # ok\n\n[mcp_servers.db]\ncommand = "db"\n',
    },
}


def save(machine, files):
    for name, text in files.items():
        (machine.home / name).parent.mkdir(exist_ok=True)
        (machine.home / name).write_bytes(text.encode())


def saved(machine, client):
    return {name: (machine.home / name).read_bytes().decode() for name in FILES[client]}


def problems(machine, *flags):
    checks = machine.json("doctor", *flags, code=None)
    return [each["detail"] for each in checks if each["status"] in ("problem", "fixed")]


@pytest.mark.parametrize("ending", ["\n", "\r\n"])
@pytest.mark.parametrize("client", FILES)
def test_install_keeps_the_rest_repeats_safely_and_comes_out_whole(machine, client, ending):
    before = {name: text.replace("\n", ending) for name, text in FILES[client].items()}
    save(machine, before)
    preview = machine.run("install", client, "--dry-run").out
    assert "hook SessionStart" in preview and "hunter2" not in preview
    assert saved(machine, client) == before

    assert len(machine.json("install", client)["files"]) == 2
    once = saved(machine, client)
    assert "say gitmem" in "".join(once.values())
    assert "already connected" in machine.run("install", client).out
    assert saved(machine, client) == once

    machine.run("uninstall", client)
    assert saved(machine, client) == before
    assert "not connected" in machine.run("uninstall", client).out


@pytest.mark.parametrize("client", FILES)
def test_uninstall_creates_nothing(machine, client):
    assert machine.json("uninstall", client)["files"] == []
    assert [path.name for path in machine.home.iterdir()] == ["api"]


@pytest.mark.parametrize(
    ("client", "name", "text", "cause"),
    [
        ("claude-code", ".claude.json", '{"a": 1,}', "line 1 column"),
        ("claude-code", ".claude.json", "[]", "not a JSON object"),
        ("claude-code", ".claude/settings.json", '{"hooks": {"Stop": 3}}', "hooks.Stop in"),
        ("codex", ".codex/config.toml", "model = \n", "line 1"),
    ],
)
def test_a_broken_file_is_named_and_nothing_changes(machine, client, name, text, cause):
    save(machine, before := {**FILES[client], name: text})
    error = machine.run("install", client, code=1).err
    assert name in error and cause in error
    assert saved(machine, client) == before


def test_a_linked_file_stays_linked_with_its_mode(machine):
    save(machine, {"dotfiles/claude.json": "{}\n"})
    real = machine.home / "dotfiles/claude.json"
    real.chmod(0o644)
    (machine.home / ".claude.json").symlink_to(real)
    machine.run("install", "claude-code")
    assert "gitmem" in json.loads(real.read_text())["mcpServers"]
    assert real.stat().st_mode & 0o777 == 0o644


def test_codex_keeps_trusting_the_users_own_hooks_when_they_move(machine):
    machine.run("install", "codex")
    hooks, config = machine.home / ".codex/hooks.json", machine.home / ".codex/config.toml"
    table = json.loads(hooks.read_text())
    table["hooks"]["Stop"] += OWN_HOOKS["Stop"]
    hooks.write_text(json.dumps(table))
    config.write_text(
        f'{config.read_text()}\n[hooks.state."{hooks}:stop:1:0"]\ntrusted_hash = "own"\n'
    )
    machine.run("uninstall", "codex")
    state = {f"{hooks}:stop:0:0": {"trusted_hash": "own"}}
    assert tomllib.loads(config.read_text()) == {"hooks": {"state": state}}


def test_no_trust_leaves_the_asking_to_the_client(machine):
    for client in FILES:
        machine.run("install", client, "--no-trust")
    assert "permissions" not in saved(machine, "claude-code")[".claude/settings.json"]
    config = saved(machine, "codex")[".codex/config.toml"]
    assert "trusted" not in config and "approve" not in config
    assert problems(machine) == ["codex: Codex has not been told to trust the hooks"]


def test_a_store_elsewhere_is_named_and_doctor_mends_a_moved_program(machine):
    machine.env["GITMEM_HOME"] = str(machine.home / "my store's")
    machine.run("install", "claude-code")
    file = machine.home / ".claude.json"
    state = json.loads(file.read_text())
    assert state["mcpServers"]["gitmem"]["env"] == {"GITMEM_HOME": machine.env["GITMEM_HOME"]}
    state["mcpServers"]["gitmem"]["command"] = "/gone/gitmem"
    file.write_text(json.dumps(state))
    assert problems(machine) == ["claude-code: there is no program /gone/gitmem"]
    assert problems(machine, "--fix")[0].endswith("registered it again")


def claude_hooks(machine):
    return json.loads((machine.home / ".claude/settings.json").read_text())["hooks"]


def test_claude_code_waits_only_for_the_hooks_that_have_something_to_tell(machine):
    machine.run("install", "claude-code")
    hooks = claude_hooks(machine)
    unawaited = [event for event in hooks if hooks[event][0]["hooks"][0].get("async")]
    assert unawaited == ["PostToolUse", "InstructionsLoaded"]
    assert [event for event in hooks if "matcher" in hooks[event][0]] == ["PreToolUse"]
    hooked = ["Bash", "PowerShell", "Read", "Write", "Edit", "NotebookEdit", "Agent", "GrepAndEdit"]
    hooked += ["mcp__gitmem__memory_store", "mcp__plugin_gitmem_gitmem__memory"]
    idle = ["Grep", "Glob", "WebFetch", "TodoWrite", "mcp__github__get_issue"]
    matcher = hooks["PreToolUse"][0]["matcher"]
    assert [tool for tool in hooked + idle if re.search(matcher, tool)] == hooked


@pytest.mark.parametrize("client", NAMES)
def test_what_the_latest_release_installed_works_and_comes_out(machine, memory, release, client):
    memory.add("Tests need Postgres 16.")
    machine.spawn("install", client, env=release(LATEST))
    checks = [each for each in machine.json("doctor") if each["name"] == "agents"]
    (check,) = checks
    if client != "codex":
        assert (check["status"], check["hint"]) == (
            "warning",
            f"run `gitmem install {client}` again",
        )
    else:
        assert check["detail"] == f"{client}: the hooks and the MCP server answer"
    machine.run("uninstall", client)
    left = [path for path in machine.home.rglob("*") if machine.store not in path.parents]
    assert [path for path in left if path.is_file()] == []


def test_installing_over_the_latest_release_gives_what_a_new_install_does(machines, release):
    upgraded, new = machines("upgraded"), machines("new")
    upgraded.spawn("install", "claude-code", env=release(LATEST))
    assert "async" not in json.dumps(claude_hooks(upgraded))
    for machine in (upgraded, new):
        machine.run("install", "claude-code")
    assert claude_hooks(upgraded) == claude_hooks(new)


def test_a_matcher_narrows_nothing_of_the_users(machine):
    ours = {"type": "command", "command": "gitmem hook PreToolUse --client claude-code"}
    theirs = {"type": "command", "command": "audit"}
    for group in ({"hooks": [ours, theirs]}, {"matcher": "Bash", "hooks": [ours]}):
        save(machine, {".claude/settings.json": json.dumps({"hooks": {"PreToolUse": [group]}})})
        machine.run("install", "claude-code")
        (now,) = claude_hooks(machine)["PreToolUse"]
        assert now.get("matcher") == group.get("matcher")


def test_the_plugin_registers_what_install_does(machine):
    plugin, command = Path(__file__).parents[2] / "hooks", Command(["gitmem"], None)
    with machine.active():
        settings, _ = named("claude-code").edits(command, trust=False)
    assert json.loads((plugin / "hooks/hooks.json").read_text()) == settings.data
    servers = {"gitmem": command.server("claude-code")}
    assert json.loads((plugin / ".mcp.json").read_text()) == {"mcpServers": servers}


@pytest.mark.parametrize(
    "own",
    [
        'mcp_servers.own = { command = "x" }',
        'mcp_servers = { own = { command = "x" } }',
        "hooks.extra = 1",
    ],
)
def test_dotted_keys_of_codex_keep_the_keys_below_them(machine, own):
    (config := machine.home / ".codex/config.toml").parent.mkdir(exist_ok=True)
    config.write_text(before := f'{own}\nmodel_provider = "mock"\nsince = 2026-01-02\n')
    machine.run("install", "codex")
    written = tomllib.loads(config.read_text())
    assert written["model_provider"] == "mock"
    assert written["mcp_servers"]["gitmem"]["args"]
    machine.run("uninstall", "codex")
    assert tomllib.loads(config.read_text()) == tomllib.loads(before)
