"""What each client's payloads mean to a gate, and what `doctor` says where one cannot work."""

import json
import sys

import pytest

from gitmem import _clients, _gates
from gitmem._home import conversations, faults
from gitmem._home.home import Home
from tests.agents.test_more_installs import call, saved
from tests.releases import LATEST

FORCE = "Never run `git push --force`."
PATCH = (
    "*** Begin Patch\n*** Update File: a\n*** Move to: b\n@@\n-x\n+*** Add File: quoted\n"
    "*** Delete File: c\n*** End Patch"
)
CURSOR = {"cursor_version": "2.6.0", "conversation_id": "c1"}


def read(client, event, tool, arguments, **more):
    keys = ("toolName", "toolArgs") if client == "copilot" else ("tool_name", "tool_input")
    payload = dict(zip(keys, (tool, arguments), strict=True)) | more
    return _clients.named(client).hook_call(event, payload)


@pytest.mark.parametrize(
    ("client", "tool", "arguments", "script", "changed"),
    [
        ("claude-code", "Monitor", {"command": "make"}, "make", ""),
        ("claude-code", "NotebookEdit", {"notebook_path": "a"}, "", "a"),
        ("claude-code", "Read", {"file_path": "a"}, "", ""),
        ("claude-code", "mcp__db__run", {"command": "make", "path": "a"}, "", ""),
        ("claude-code", "run_in_terminal", {"command": "make"}, "make", ""),
        ("claude-code", "create_file", {"filePath": "a"}, "", "a"),
        ("claude-code", "read_file", {"filePath": "a"}, "", ""),
        ("claude-code", "editFiles", {"files": ["a", 3, "b"]}, "", "a b"),
        ("claude-code", "apply_patch", {"input": PATCH}, "", "a b c"),
        (
            "claude-code",
            "multi_replace_string_in_file",
            {"replacements": [{"filePath": "a"}, {"filePath": "b"}]},
            "",
            "a b",
        ),
        ("codex", "Bash", {"command": ["sh", "-c", "make all"]}, "sh -c 'make all'", ""),
        ("codex", "apply_patch", {"command": PATCH}, "", "a b c"),
        ("copilot", "powershell", '{"command": "make"}', "make", ""),
        ("copilot", "apply_patch", PATCH, "", "a b c"),
        ("copilot", "edit", {"path": "a"}, "", "a"),
        ("copilot", "view", {"path": "a"}, "", ""),
        ("copilot", "str_replace_editor", {"command": "view", "path": "a"}, "", ""),
        ("copilot", "str_replace_editor", {"command": "insert", "path": "a"}, "", "a"),
        ("opencode", "apply_patch", {"command": PATCH}, "", "a b c"),
        ("opencode", "edit", {"file_path": "a"}, "", "a"),
        ("opencode", "read", {"file_path": "a"}, "", ""),
        ("gemini", "replace", {"file_path": "a"}, "", "a"),
        ("gemini", "read_file", {"file_path": "a"}, "", ""),
        ("cursor", "Shell", {"command": "make"}, "make", ""),
        ("cursor", "Delete", {"file_path": "a"}, "", "a"),
        ("cursor", "Read", {"file_path": "a"}, "", ""),
        ("cursor", "MCP:run", {"command": "make", "path": "a"}, "", ""),
    ],
)
def test_a_gate_is_shown_scripts_and_writes_and_no_reading(
    client, tool, arguments, script, changed
):
    made = read(client, "PreToolUse", tool, arguments)
    assert (made.script, made.changed) == (script, changed.split())


def test_a_patch_in_codex_s_shell_counts_only_if_it_is_applied():
    def changed(program):
        script = f"cd gen && {program} <<'E'\n{PATCH}\nE"
        return read("codex", "PreToolUse", "Bash", {"command": script}).changed

    assert changed("apply_patch") == ["gen/a", "gen/b", "gen/c"]
    assert changed("cat") == []


def copilot_said(text):
    return {"toolResult": {"textResultForLlm": text}}


def gemini_said(text):
    return {"tool_response": {"llmContent": f"<untrusted_context>\n{text}\n</untrusted_context>"}}


GROUP = "Process Group PGID: 7"


@pytest.mark.parametrize(
    ("client", "result", "succeeded"),
    [
        ("claude-code", {"tool_response": {"interrupted": False}}, True),
        ("claude-code", {"tool_response": {"interrupted": True}}, False),
        ("claude-code", {"tool_response": {"backgroundTaskId": "b1"}}, False),
        ("claude-code", {"tool_response": {"returnCodeInterpretation": "Files differ"}}, False),
        ("codex", {"tool_response": "Process exited with code 0"}, False),
        ("copilot", copilot_said("a < b\n<shellId: 1 completed with exit code 0>"), True),
        ("copilot", copilot_said("<x with exit code 0>\n<1 completed with exit code 10>"), False),
        ("copilot", copilot_said("<command started in background with shellId: 5>"), False),
        ("opencode", {"exit_code": 0}, True),
        ("opencode", {"exit_code": None}, False),
        ("opencode", {}, False),
        ("gemini", gemini_said(f"Output: Exit Code: 1\nok\n{GROUP}"), True),
        ("gemini", gemini_said(f"Output: a\nExit Code: 1\nBackground PIDs: 8, 9\n{GROUP}"), False),
        ("gemini", gemini_said(f"Output: a\n{GROUP}\nExit Code: 1\n{GROUP}"), False),
        ("gemini", gemini_said(f"Output: a\nSignal: 9\n{GROUP}"), False),
        ("gemini", gemini_said("Command was cancelled by user before it could complete."), False),
        ("gemini", gemini_said("Output: a summary, in a model's words"), False),
        ("cursor", {"tool_output": '{"exitCode": 0}'}, True),
        ("cursor", {"tool_output": '{"exitCode": 2}'}, False),
        ("cursor", {"tool_output": "All passed"}, False),
    ],
)
def test_a_script_has_succeeded_only_if_its_code_is_known_to_be_0(client, result, succeeded):
    tool = "bash" if client == "opencode" else _clients.named(client).shell_tool
    assert read(client, "PostToolUse", tool, {"command": "make"}, **result).succeeded == succeeded


def test_codex_s_transcript_says_how_a_call_ended(tmp_path):
    def ended(id, code):
        status = "failed" if code else "completed"
        item = {"type": "CommandExecution", "id": id, "status": status, "exit_code": code}
        return {"type": "item_completed", "item": item | {"aggregated_output": "quoted"}}

    events = [
        ended("good", 0),
        {"type": "function_call_output", "call_id": "good"},
        ended("bad", 3),
        ended("reused", 0),
        {"type": "function_call", "call_id": "reused"},
    ]
    file = tmp_path / "rollout.jsonl"
    file.write_text("".join(json.dumps({"payload": each}) + "\n" for each in events))
    has_succeeded = _clients.named("codex").has_succeeded
    calls = ("good", "bad", "reused", "quoted", "absent")
    assert [each for each in calls if has_succeeded(str(file), each)] == ["good"]
    assert not has_succeeded("", "good")


def arm(machine, *gate):
    rule = machine.memory().add(FORCE, type="rule")
    machine.run("enforce", rule.id, *(gate or ("--command", "git push --force")), "--yes")


def before(machine, client, tool, command, **more):
    usual = {"session_id": "s1", "cwd": str(machine.project), "tool_input": {"command": command}}
    payload = usual | {"tool_name": tool, "tool_use_id": "t1"} | more
    return call(machine, client, "PreToolUse", **payload)


def test_no_gate_fires_for_a_plugin_that_would_run_the_call_anyway(machine):
    arm(machine)
    assert before(machine, "opencode", "bash", "git push --force", tool_use_id=None) == {}


@pytest.mark.parametrize(
    ("tool", "mode", "decision"),
    [
        ("Bash", "default", "ask"),
        ("Bash", "bypassPermissions", "deny"),
        ("Bash", "dontAsk", "deny"),
        ("run_in_terminal", None, "deny"),
    ],
)
def test_claude_code_s_hook_asks_only_where_a_person_answers(machine, tool, mode, decision):
    arm(machine, "--command", "git push", "--ask")
    answer = before(machine, "claude-code", tool, "git push", permission_mode=mode)
    assert answer["hookSpecificOutput"]["permissionDecision"] == decision


@pytest.mark.parametrize("client", _clients.NAMES)
def test_a_call_that_no_gate_stops_is_given_no_permission(machine, client):
    arm(machine)
    tool = "bash" if client == "opencode" else _clients.named(client).shell_tool

    def answer(command):
        return before(machine, client, tool, command, toolName=tool, toolArgs={"command": command})

    assert FORCE in json.dumps(answer("git push --force"))
    assert answer("make") == {}


def in_cursor(machine, client, event, command, **more):
    usual = CURSOR | {"workspace_roots": [str(machine.project)], "tool_name": "Shell"}
    arguments = {"command": command, "working_directory": more.pop("folder", "")}
    return call(machine, client, event, tool_input=arguments, **usual, **more)


def test_cursor_is_stopped_once_and_in_its_own_format(machine):
    arm(machine, "--command", "git push", "--ask")
    hosted = in_cursor(machine, "claude-code", "PreToolUse", "git push")
    assert hosted.keys() == {"permission", "user_message", "agent_message"}
    assert hosted["permission"] == "deny" and FORCE in hosted["agent_message"]
    machine.run("install", "cursor")
    assert in_cursor(machine, "claude-code", "PreToolUse", "git push") == {}
    assert in_cursor(machine, "cursor", "PreToolUse", "git push") == hosted


def test_cursor_is_given_no_warning_that_it_would_take_for_a_refusal(machine):
    in_cursor(machine, "claude-code", "PreToolUse", "make")
    with machine.active():
        home = Home(None)
        faults.record(home, "PostToolUse", "a file was set aside")
        for session in ("c1", "s1"):
            with conversations.changing(home, session) as record:
                record["untold"] = True
    assert "set aside" in before(machine, "claude-code", "Bash", "make")["systemMessage"]
    assert in_cursor(machine, "claude-code", "PreToolUse", "make") == {}


def test_cursor_commits_once_its_check_has_succeeded(machine):
    arm(machine, "--command", "git commit", "--needs", "make lint")

    def is_stopped_after(command, code, folder=""):
        in_cursor(machine, "cursor", "PreToolUse", command, folder=folder)
        result = json.dumps({"exitCode": code})
        in_cursor(machine, "cursor", "PostToolUse", command, folder=folder, tool_output=result)
        return bool(in_cursor(machine, "cursor", "PreToolUse", "git commit"))

    assert is_stopped_after("make lint", 2)
    assert not is_stopped_after("make lint", 0)
    assert not is_stopped_after("touch a", 0, folder=str(machine.home))
    assert is_stopped_after("touch a", 0)
    assert not is_stopped_after("make lint", 0)
    assert is_stopped_after("make lint", 2)


def test_cursor_hears_a_rule_without_a_gate_once_and_after_the_call(machine):
    machine.memory().add(FORCE, type="rule")
    events = ("PreToolUse", "PostToolUse") * 2
    answers = [in_cursor(machine, "cursor", each, "git push --force") for each in events]
    assert ["may go against a rule" in str(each) for each in answers] == [False, True, False, False]


def obstacles(machine):
    checks = machine.json("doctor", code=None)
    found = [each for each in checks if each["name"] == "gates" and each["status"] != "ok"]
    assert all(each["hint"] for each in found)
    return [each["detail"].replace(str(machine.home), "~") for each in found]


def sentences(machine):
    with machine.active():
        said = list(_gates.obstacles.sentences())
    return [each.replace(str(machine.home), "~") for each in said]


@pytest.mark.parametrize("client", ["copilot", "opencode", "gemini", "cursor"])
def test_an_earlier_install_is_reported_and_upgraded(machine, release, client):
    arm(machine)
    machine.run("install", client)
    new = saved(machine)
    machine.run("uninstall", client)
    machine.spawn("install", client, env=release(LATEST))
    assert sentences(machine) == [
        f"Gates stop nothing in {client}, since it has no hook before a tool call; "
        f"run `gitmem install {client}` again."
    ]
    machine.run("install", client)
    assert sentences(machine) == []
    for name, text in saved(machine).items():
        parse = json.loads if name.endswith(".json") else str
        assert parse(text) == parse(new[name])
    machine.run("uninstall", client)
    assert saved(machine) == {}


CLAUDE, GEMINI = ".claude/settings.json", ".gemini/settings.json"
HOOK = '"command": "' + sys.executable + " -P -m gitmem hook PreToolUse"


@pytest.mark.parametrize(
    ("client", "name", "old", "new", "cause"),
    [
        ("claude-code", CLAUDE, "{", '{"disableAllHooks": true,', "disableAllHooks is set"),
        ("claude-code", CLAUDE, "^(?!(Grep", "^(?!(Bash", "leaves out Bash"),
        ("claude-code", CLAUDE, HOOK, f'"async": true, {HOOK}', "is async"),
        ("claude-code", CLAUDE, '"^(?!(Grep', '"*", "was": "', None),
        ("claude-code", CLAUDE, '"^(?!(Grep', '"Edit, Bash", "was": "', None),
        ("codex", ".codex/hooks.json", "PreToolUse --", "PreToolUse  --", "not been told to trust"),
        ("codex", ".codex/hooks.json", "Stop --", "Stop  --", None),
        ("codex", ".codex/config.toml", "", "features.hooks = false\n", "features.hooks is false"),
        ("copilot", ".copilot/hooks/gitmem.json", "{", '{"disableAllHooks": true,', "disableAll"),
        ("copilot", ".copilot/hooks/gitmem.json", "(bash|", "(", "leaves out bash"),
        ("gemini", GEMINI, "{", '{"hooksConfig": {"disabled": ["gitmem"]},', "names gitmem"),
        ("gemini", GEMINI, "{", '{"mcp": {"excluded": ["gitmem"]},', None),
        ("cursor", ".cursor/hooks.json", "Shell|", "", "leaves out Shell"),
        ("opencode", ".config/opencode/plugins/gitmem.js", sys.executable, "/gone", "starts /gone"),
    ],
)
def test_a_setting_is_reported_if_it_keeps_gates_from_working(
    machine, client, name, old, new, cause
):
    machine.run("install", client)
    assert sentences(machine) == []
    file = machine.home / name
    assert old in file.read_text()
    file.write_text(file.read_text().replace(old, new, 1))
    assert [cause in each for each in sentences(machine)] == ([True] if cause else [])


def test_doctor_speaks_of_gates_only_once_one_is_armed(machine):
    machine.run("install", "cursor")
    file = machine.home / ".cursor/hooks.json"
    file.write_text(file.read_text().replace("preToolUse", "other"))
    assert obstacles(machine) == []
    arm(machine)
    machine.run("config", "set", "enabled", "false")
    assert obstacles(machine) == [
        "gates stop nothing: enabled is false",
        "gates stop nothing in cursor: it has no hook before a tool call",
    ]
