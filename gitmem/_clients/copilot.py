"""GitHub Copilot CLI: hooks in `hooks/gitmem.json`, and the server in `mcp-config.json`."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Iterable, Iterator, Mapping
from glob import escape, glob
from typing import TYPE_CHECKING, Any

from gitmem import _clients
from gitmem._clients.client import HookCall, ParentClient, folders_to_top, table, text
from gitmem._home.scope import is_id

if TYPE_CHECKING:
    from gitmem._clients.client import Record, Refusal
    from gitmem._clients.registration import Command, Registered
    from gitmem._clients.settings_file import ClientFile, SettingsFile

_FILE_TOOLS = ("create", "edit", "str_replace_editor")
_SHELL_TOOLS = ("bash", "powershell")
_GATED_TOOLS = f"^({'|'.join((*_SHELL_TOOLS, *_FILE_TOOLS, 'apply_patch'))})$"
_EXIT_CODE_0 = r"[^>]* with exit code 0>\s*"
_INSTRUCTIONS = ("AGENTS.md", "CLAUDE.md", "GEMINI.md", ".github/copilot-instructions.md")


class Copilot(ParentClient):
    program_names = ("copilot",)
    folder_variable, folder_name = "COPILOT_HOME", ".copilot"
    event_names = {  # noqa: RUF012 - never changed
        "SessionStart": "sessionStart",
        "UserPromptSubmit": "userPromptSubmitted",
        "PreToolUse": "preToolUse",
        "PostToolUse": "postToolUse",
        "PostToolUseFailure": "postToolUseFailure",
        "SubagentStart": "subagentStart",
        "PreCompact": "preCompact",
        "Stop": "agentStop",
        "SessionEnd": "sessionEnd",
    }
    events = tuple(event_names)
    matchers = {"PreToolUse": _GATED_TOOLS}  # noqa: RUF012 - never changed
    shell_tool = "bash"
    groups_hooks = restarts_after_compaction = takes_trust = False
    remark = (
        "Copilot asks before the first change to memory, unless run with `--allow-tool gitmem`."
    )
    tools = dict.fromkeys((*_SHELL_TOOLS, "apply_patch"), "command") | dict.fromkeys(
        _FILE_TOOLS, "file"
    )
    notice_tags = ("system_reminder", "system_notification", "current_datetime")
    instructed_subagents = ("general-purpose",)

    def _files(self) -> tuple[SettingsFile, SettingsFile]:
        hooks = _clients.settings_file.SettingsFile(
            self.folder("hooks", "gitmem.json"), comments=True
        )
        return hooks, _clients.settings_file.SettingsFile(
            self.folder("mcp-config.json"), comments=True
        )

    def handler(self, command: Command, event: str) -> Record:
        handler = super().handler(command, event)
        handler["timeoutSec"] = handler.pop("timeout")
        return handler

    def edits(self, command: Command | None, trust: bool) -> list[ClientFile]:
        hooks, servers = self._files()
        _clients.registration.put(hooks, command, self)
        if not command:
            hooks.delete_if_blank()
        server = command and {"type": "local", **command.server(self.name), "tools": ["*"]}
        _clients.registration.put_server(servers, server)
        return [hooks, servers]

    def registered(self) -> Registered:
        hooks, servers = self._files()
        settings = _clients.settings_file.SettingsFile(self.folder("settings.json"), comments=True)
        off = [
            (f"disableAllHooks is set in {file.path}", "remove that setting")
            for file in (hooks, settings)
            if file.data.get("disableAllHooks")
        ]
        obstacles = list(off)
        if "gitmem" in settings.part("disabledMcpServers", kind=list):
            obstacles.append(("the MCP server is disabled", "run `/mcp enable gitmem` in Copilot"))
        server = servers.part("mcpServers").get("gitmem")
        return _clients.registration.Registered(
            _clients.registration.commands(hooks, self),
            server,
            obstacles,
            against_gates=off + _clients.registration.hindrances(hooks, self),
        )

    def loaded_files(self, folder: str) -> Iterator[str]:
        yield self.folder("copilot-instructions.md")
        for place in (folder, folders_to_top(folder)[-1]):
            yield from (os.path.join(place, name) for name in _INSTRUCTIONS)

    def hook_call(self, event: str, payload: Record) -> HookCall:
        session = text(payload, "parentAgentId", "sessionId")
        call = HookCall(event, {**payload, "session_id": session})
        # VS Code reads the same folder of hooks, and Claude Code's too. It names the event.
        call.is_ignored = "hook_event_name" in payload and "sessionId" not in payload
        if is_id(session):
            call.transcript = self.folder("session-state", session, "events.jsonl")
        call.subagent = text(payload, "agentId")[:128]
        call.subagent_kind = text(payload, "agentType")
        # The hook before a call misses the tools that only read, so the one after it recalls.
        call.is_heard = event != "PreToolUse"
        call.is_kept = event != "SessionStart"
        # A subagent's prompt begins with what gitmem gave it.
        call.prompt = call.prompt.rpartition("</gitmem-memory>")[2]
        tool, arguments = text(payload, "toolName"), _arguments(payload)
        call.may_write = tool in self.tools
        if tool == "apply_patch":
            call.read_patch(text(arguments, "input", "patch"))
        elif tool in ("view", *_FILE_TOOLS):
            is_viewing = "view" in (tool, arguments.get("command"))
            call.read_file(text(arguments, "path"), writes=not is_viewing)
        elif tool in self.tools:
            # A command that exits with an error still counts as a tool's success.
            call.script = call.command = text(arguments, "command")
            output, _, ending = text(table(payload, "toolResult"), "textResultForLlm").rpartition(
                "<"
            )
            if "exit code" in ending and "exit code 0" not in ending:
                call.failure = output
            call.succeeded = event == "PostToolUse" and bool(re.fullmatch(_EXIT_CODE_0, ending))
        else:
            call.failure = ""
        return call

    def hook_answer(self, event: str, for_agent: str, for_person: str) -> Record:
        return {"additionalContext": for_agent} if for_agent else {}

    def refusal(self, refusal: Refusal) -> Record:
        decision = "ask" if refusal.asks else "deny"
        return {"permissionDecision": decision, "permissionDecisionReason": refusal.reason}

    def server_session(self, metadata: Mapping[str, Any], by_process: str | None) -> str | None:
        return by_process or os.environ.get("COPILOT_AGENT_SESSION_ID")

    def transcripts(self, roots: Iterable[str]) -> list[str]:
        return sorted(glob(f"{escape(self.folder('session-state'))}/*/events.jsonl"))

    def origin(self, record: Record) -> tuple[str, str]:
        start = table(record, "data") if record.get("type") == "session.start" else {}
        return text(start, "sessionId"), text(table(start, "context"), "cwd")

    def message(self, record: Record) -> Record | None:
        if record.get("type") not in ("user.message", "assistant.message"):
            return None
        data = table(record, "data")
        # A message with a source comes from a skill, a hook or another agent.
        if record.get("agentId") or data.get("source") not in (None, "user"):
            return {}
        requests = data.get("toolRequests")
        calls = [
            {"type": "tool_use", "name": each.get("name"), "input": each.get("arguments")}
            for each in (requests if isinstance(requests, list) else ())
            if isinstance(each, dict)
        ]
        return {
            "role": record["type"].partition(".")[0],
            "content": [text(data, "content"), *calls],
        }

    def usage(self, record: Record) -> tuple[int, int | None] | None:
        data = table(record, "data")
        if record.get("type") == "session.compaction_complete" and data.get("success"):
            return int(data.get("postCompactionTokens") or 0), None
        if record.get("type") != "session.usage_record":
            return None
        counts = data["usage"]
        if counts.get("interactionType") != "conversation-agent":
            return None
        tokens = int(counts["inputTokens"]) + int(counts.get("outputTokens") or 0)
        return tokens, int(counts.get("maxPromptTokens") or 0) or None


CLIENT = Copilot("copilot")


def _arguments(payload: Record) -> Record:
    """They come as an object, as JSON in a text, or as the text of a patch."""
    given = text(payload, "toolArgs")
    if not given.startswith("{"):
        return table(payload, "toolArgs") or {"input": given}
    try:
        return dict(json.loads(given))
    except (ValueError, RecursionError):
        return {}
