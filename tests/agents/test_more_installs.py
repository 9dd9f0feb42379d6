"""`install` for the clients that take comments or a plugin, and the hooks of those not run here."""

import json
import os
import shutil
import subprocess
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gitmem import _clients
from gitmem._clients import jsonc
from gitmem._clients.registration import Command
from tests.agents.conftest import settle
from tests.agents.test_install import problems

SERVERS = """\
/* Mine, with a "quote" and a }. */
{
\t"mcpServers": {
\t\t// The database.
\t\t"db": {"url": "https://db.example.com//x", "env": {"KEY": "hunter2"}} // last
\t}
}"""
FILES = {
    "claude-code": {
        ".claude/settings.json": '{"hooks": {}, "permissions": {"allow": [], "deny": ["\\u00e9"]}}'
    },
    "codex": {},
    "copilot": {".copilot/mcp-config.json": SERVERS, ".copilot/hooks/own.json": "{}"},
    "opencode": {".config/opencode/opencode.jsonc": SERVERS},
    "gemini": {
        ".gemini/settings.json": """\ufeff{
    "ui": { "theme": "Dracula" }, // dark
    "mcpServers": {},
    "hooks": {
        "AfterTool": [
            { "matcher": "write_file", "hooks": [{ "type": "command", "command": "lint" }] }
            // , { "hooks": [] }
        ]
    }
    // The end.
}
"""
    },
    "cursor": {
        ".cursor/hooks.json": '{\n  "version": 1,\n  "hooks": {"stop": [{"command": "a"},]},\n}\n',
        ".cursor/mcp.json": SERVERS,
    },
}


def save(machine, files):
    for name, text in files.items():
        (machine.home / name).parent.mkdir(parents=True, exist_ok=True)
        (machine.home / name).write_bytes(text.encode())


def saved(machine):
    files = (f for f in machine.home.rglob("*") if f.is_file() and machine.store not in f.parents)
    return {f.relative_to(machine.home).as_posix(): f.read_bytes().decode() for f in files}


@pytest.mark.parametrize("ending", ["\n", "\r\n", None])
@pytest.mark.parametrize("client", FILES)
def test_uninstall_leaves_every_byte_and_no_new_file(machine, client, ending):
    before = {name: text.replace("\n", ending) for name, text in FILES[client].items() if ending}
    save(machine, before)
    preview = machine.run("install", client, "--dry-run").out
    assert "gitmem" in preview and saved(machine) == before

    machine.run("install", client)
    once = saved(machine)
    with machine.active():
        found = _clients.named(client).registered()
    assert set(found.hooks) == set(_clients.named(client).events) and found.server
    assert "already connected" in machine.run("install", client).out
    assert saved(machine) == once

    machine.run("uninstall", client)
    assert saved(machine) == before
    assert "not connected" in machine.run("uninstall", client).out


def test_what_was_added_since_install_stays(machine):
    machine.run("install", "gemini")
    file = machine.home / ".gemini/settings.json"
    file.write_text(file.read_text().replace("{\n", '{\n  "vim": true, // mine\n', 1))
    machine.run("uninstall", "gemini")
    assert file.read_text() == '{\n  "vim": true // mine\n}\n'


VALUES = st.recursive(
    st.sampled_from([None, 2, "a//b", '/*"', "é,]"]),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from("abc"), inner),
    max_leaves=6,
)


@settings(max_examples=150)
@given(VALUES, VALUES, st.sampled_from([None, 2]), st.sampled_from(["", "// c\n", "/* c */"]))
def test_any_change_gives_that_value_and_keeps_the_comment(old, new, indent, comment):
    inner = json.dumps(old, indent=indent).replace("[", f"[{comment}").replace(":", f":{comment}")
    text = jsonc.changed(f'{{// kept\n"x": {inner}}}', {"x": new, "y": old})
    assert jsonc.loads(text) == {"x": new, "y": old} and "// kept\n" in text
    assert jsonc.loads(jsonc.changed(text, {"y": old})) == {"y": old}


def test_a_broken_file_or_a_stranger_s_plugin_is_left_alone(machine):
    files = {".gemini/settings.json": '// a\n{"a": }', ".config/opencode/plugins/gitmem.js": "own"}
    save(machine, files)
    assert "line 2" in machine.run("install", "gemini", code=1).err
    assert "is not gitmem's" in machine.run("install", "opencode", code=1).err
    machine.run("uninstall", "opencode")
    assert saved(machine) == files


def test_doctor_names_what_stops_each_client(machine):
    said = {client: machine.run("install", client).out for client in _clients.NAMES[2:]}
    assert "not been tested" in said["cursor"] and "without asking" not in said["copilot"]
    for name, old, new in (
        (".copilot/hooks/gitmem.json", "{", '{"disableAllHooks": true,'),
        (".copilot/hooks/gitmem.json", "agentStop", "other"),
        (".gemini/settings.json", "{", '{"mcp": {"allowed": ["db"]},'),
        (".gemini/settings.json", '"gitmem": {', '"renamed": {'),
        (".config/opencode/plugins/gitmem.js", sys.executable, "/gone/python"),
    ):
        file = machine.home / name
        file.write_text(file.read_text().replace(old, new, 1))
    assert [each.replace(str(machine.home), "~") for each in problems(machine)] == [
        "copilot: disableAllHooks is set in ~/.copilot/hooks/gitmem.json",
        "copilot: no hook is registered for Stop",
        "opencode: there is no program /gone/python",
        "gemini: mcp.allowed leaves out gitmem in ~/.gemini/settings.json",
        "gemini: the MCP server is not registered",
    ]


def call(machine, client, event, **payload):
    """From the home folder, since Cursor does not start a user's hooks in the project."""
    flags, given = ("--client", client), json.dumps(payload)
    done = machine.spawn("hook", event, *flags, stdin=given, cwd=machine.home)
    settle(machine)
    return json.loads(done.out or "{}")


def test_cursor_s_documented_payloads_are_answered_once(machine):
    machine.memory().add("Tests need Postgres 16.")
    machine.memory().add("Never edit these by hand.", paths=["gen/**"])
    machine.run("install", "cursor")
    transcript = machine.home / "c1.jsonl"
    asked = [{"type": "text", "text": "<open_files>a</open_files><user_query>Fix tax</user_query>"}]
    transcript.write_text(json.dumps({"role": "user", "message": {"content": asked}}) + "\n")
    usual = {
        "conversation_id": "c1",
        "cursor_version": "2.6.0",
        "workspace_roots": [str(machine.project)],
        "transcript_path": str(transcript),
    }
    assert "Postgres" in call(machine, "cursor", "SessionStart", **usual)["additional_context"]
    assert call(machine, "claude-code", "SessionStart", **usual) == {}
    write = {"tool_name": "Write", "tool_input": {"file_path": str(machine.project / "gen/a.py")}}
    assert "by hand" in str(call(machine, "cursor", "PostToolUse", **usual, **write))

    call(machine, "cursor", "PreCompact", **usual)
    assert "Fix tax" in call(machine, "cursor", "PostToolUse", **usual)["additional_context"]
    assert call(machine, "cursor", "PostToolUse", **usual) == {}
    assert [each["text"] for each in machine.json("history", "tax")] == ["Fix tax"]


def test_copilot_s_hooks_leave_vs_code_to_claude_code_s(machine):
    assert call(machine, "copilot", "SessionStart", hook_event_name="SessionStart") == {}


@pytest.mark.parametrize("shell", [("bash", "-c"), ("pwsh", "-NoProfile", "-Command")], ids=str)
def test_a_hook_s_line_for_windows_works_in_either_shell(tmp_path, monkeypatch, shell):
    if not shutil.which(shell[0]):
        pytest.skip(f"{shell[0]} is not installed")
    folder = tmp_path / "Zoë O'Neil (x86) & $HOME `a`"
    folder.mkdir()
    (program := folder / "python").write_text('#!/bin/sh\nprintf "%s\\n" "$@"\nexit 2\n')
    program.chmod(0o755)
    command, client = Command([str(program), "-P"], str(folder)), _clients.named("gemini")
    with monkeypatch.context() as patch:
        patch.setattr(sys, "platform", "win32")
        line = client.handler(command, "Stop")["command"]
    quiet = {"POWERSHELL_TELEMETRY_OPTOUT": "1", "POWERSHELL_UPDATECHECK": "Off"}

    def run():
        return subprocess.check_output([*shell, line], text=True, env=os.environ | quiet)

    assert run().splitlines() == ["-P", "hook", "Stop", "--client", "gemini", "--home", str(folder)]
    program.unlink()
    assert run() == ""
