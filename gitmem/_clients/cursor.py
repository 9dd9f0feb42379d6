"""Cursor: hooks in `hooks.json`, and the server in `mcp.json`. Written from its docs; untested."""

from __future__ import annotations

import json
import os
from collections.abc import Iterator
from glob import escape, glob
from typing import TYPE_CHECKING

from gitmem import _clients
from gitmem._clients.client import Client, HookCall, folders_to_top, read_text, table, text

if TYPE_CHECKING:
    from gitmem._clients.client import Record, Refusal
    from gitmem._clients.registration import Command, Registered
    from gitmem._clients.settings_file import ClientFile, SettingsFile

_WRITING_TOOLS = ("Write", "StrReplace", "Delete")


class Cursor(Client):
    program_names = ("cursor", "cursor-agent")
    folder_name = ".cursor"
    # Its hooks for a prompt, a failure and a subagent cannot add to the context.
    event_names = {  # noqa: RUF012 - never changed
        "SessionStart": "sessionStart",
        "PreToolUse": "preToolUse",
        "PostToolUse": "postToolUse",
        "PreCompact": "preCompact",
        "Stop": "stop",
        "SessionEnd": "sessionEnd",
    }
    events = tuple(event_names)
    matchers = {"PreToolUse": "|".join(("Shell", *_WRITING_TOOLS))}  # noqa: RUF012 - never changed
    shell_tool = "Shell"
    groups_hooks = restarts_after_compaction = takes_trust = starts_server_in_project = False
    remark = "Support for Cursor follows its documentation, and has not been tested with Cursor."
    tools = {"shell": "command"} | dict.fromkeys(("write", "strreplace"), "file")

    def _files(self) -> tuple[SettingsFile, SettingsFile]:
        hooks = _clients.settings_file.SettingsFile(self.folder("hooks.json"), comments=True)
        return hooks, _clients.settings_file.SettingsFile(self.folder("mcp.json"), comments=True)

    def edits(self, command: Command | None, trust: bool) -> list[ClientFile]:
        hooks, servers = self._files()
        _clients.registration.put(hooks, command, self)
        _clients.registration.put_server(
            servers, command and {"type": "stdio", **command.server(self.name)}
        )
        return [hooks, servers]

    def registered(self) -> Registered:
        hooks, servers = self._files()
        server = servers.part("mcpServers").get("gitmem")
        return _clients.registration.Registered(
            _clients.registration.commands(hooks, self),
            server,
            [],
            against_gates=_clients.registration.hindrances(hooks, self),
        )

    def has_own_hooks(self) -> bool:
        """Cursor runs Claude Code's hooks too, and those must then stay silent."""
        return f"--client {self.name}" in read_text(self.folder("hooks.json"))

    def loaded_files(self, folder: str) -> Iterator[str]:
        top = folders_to_top(folder)[-1]
        yield os.path.join(top, "AGENTS.md")
        for rule in glob(f"{escape(top)}/.cursor/rules/**/*.mdc", recursive=True):
            if "alwaysApply: true" in read_text(rule).partition("\n---")[0]:
                yield rule

    def hook_call(self, event: str, payload: Record) -> HookCall:
        call = HookCall(event, payload)
        call.is_heard = event in ("SessionStart", "PostToolUse")
        call.session = text(payload, "conversation_id", "session_id")
        # A user's hooks start in Cursor's own folder.
        if isinstance(roots := payload.get("workspace_roots"), list) and roots:
            call.folder = root_folder(text({"first": roots[0]}, "first"))
        # It runs a call that this hook asks about.
        call.can_ask = False
        tool, arguments = text(payload, "tool_name"), table(payload, "tool_input")
        if tool.startswith("MCP:"):
            call.may_write, call.files, call.command = False, [], ""
        elif tool == "Shell":
            result = _result(text(payload, "tool_output"))
            call.output = f"{text(result, 'stdout', 'output')}\n{text(result, 'stderr')}"
            call.script = call.command
            call.workdir = text(arguments, "working_directory", "cwd") or text(payload, "cwd")
            call.succeeded = event == "PostToolUse" and result.get("exitCode") == 0
        elif tool in _WRITING_TOOLS:
            call.changed = call.files
        return call

    def refusal(self, refusal: Refusal) -> Record:
        """Its command-line agent is reported to give the model the user's message alone."""
        messages = dict.fromkeys(("user_message", "agent_message"), refusal.reason)
        return {"permission": "deny", **messages}

    def hook_answer(self, event: str, for_agent: str, for_person: str) -> Record:
        return {"additional_context": for_agent} if for_agent else {}

    def server_folder(self) -> str | None:
        return None

    def message(self, record: Record) -> Record | None:
        content = table(record, "message").get("content")
        if "role" not in record or "type" in record or not isinstance(content, list):
            return None
        return {"role": record["role"], "content": list(map(_typed, content))}


CLIENT = Cursor("cursor")


def root_folder(root: str) -> str:
    """On Windows a root may be the path of a URI, with a slash before the drive."""
    return root[1:] if os.name == "nt" and root[2:3] == ":" else root


def _result(given: str) -> Record:
    try:
        return dict(json.loads(given))
    except (ValueError, TypeError, RecursionError):
        return {"output": given}


def _typed(block: object) -> object:
    """A prompt stands in a tag, among the context that Cursor adds."""
    words = text(block, "text") if isinstance(block, dict) else ""
    return words.partition("<user_query>")[2].partition("</user_query>")[0] or block
