"""Gemini CLI: hooks and the server in `settings.json`."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Iterator
from glob import escape, glob
from typing import TYPE_CHECKING

from gitmem import _clients
from gitmem._clients.client import HookCall, ParentClient, folders_to_top, read_text, table, text

if TYPE_CHECKING:
    from gitmem._clients.client import Record, Refusal
    from gitmem._clients.listener import Earlier, Listener
    from gitmem._clients.registration import Command, Registered
    from gitmem._clients.settings_file import ClientFile, SettingsFile

_WINDOW = 1_048_576
"""That of every Gemini model. Its transcripts and hooks do not name it."""
_WRITING_TOOLS = ("write_file", "replace")
_SHELL_TOOL = "run_shell_command"
_ENDED = (
    r"(?s)(?:<untrusted_context[^>]*>\n)?Output: (.*?)(?:\nBackground PIDs: [\d, ]+)?"
    r"\nProcess Group PGID: \d+(?:\n</untrusted_context>)?"
)
"""The report of a command that ran to its end. It names no exit code if that is 0."""


class Gemini(ParentClient):
    program_names = ("gemini",)
    event_names = {  # noqa: RUF012 - never changed
        "SessionStart": "SessionStart",
        "UserPromptSubmit": "BeforeAgent",
        "PreToolUse": "BeforeTool",
        "PostToolUse": "AfterTool",
        "PreCompact": "PreCompress",
        "Stop": "AfterAgent",
        "SessionEnd": "SessionEnd",
    }
    events = tuple(event_names)
    matchers = {  # noqa: RUF012 - never changed
        "PreToolUse": f"^({'|'.join((_SHELL_TOOL, *_WRITING_TOOLS))})$",
        # It announces an automatic compaction before every request, whether or not one follows.
        "PreCompact": "manual",
    }
    shell_tool = _SHELL_TOOL
    restarts_after_compaction = False
    # It drops what `SessionStart` says after `/clear`, and on resuming the prompt that bore it.
    starts_at_prompt = True
    output_limit = 1 << 20
    remark = "Gemini CLI runs hooks and tools only in folders that you have told it to trust."
    tools = {_SHELL_TOOL: "command", "write_todos": "task"} | dict.fromkeys(_WRITING_TOOLS, "file")
    notice_tags = ("hook_context", "session_context", "state_snapshot")
    notice_openings = (
        "Here is the user's editor context",
        "Here is a summary of changes in the user's editor context",
    )
    prompt_frames = (r"--- Content from referenced files ---.*",)

    def folder(self, *parts: str) -> str:
        home = os.path.expanduser(os.environ.get("GEMINI_CLI_HOME") or "~")
        return os.path.join(os.path.abspath(home), ".gemini", *parts)

    def _settings(self) -> SettingsFile:
        return _clients.settings_file.SettingsFile(self.folder("settings.json"), comments=True)

    def handler(self, command: Command, event: str) -> Record:
        handler = super().handler(command, event)
        return {"name": "gitmem", **handler, "timeout": handler["timeout"] * 1000}

    def edits(self, command: Command | None, trust: bool) -> list[ClientFile]:
        settings = self._settings()
        _clients.registration.put(settings, command, self)
        server = command and command.server(self.name) | ({"trust": True} if trust else {})
        _clients.registration.put_server(settings, server)
        return [settings]

    def registered(self) -> Registered:
        settings, causes = self._settings(), []
        if not settings.part("hooksConfig").get("enabled", True):
            causes.append("hooksConfig.enabled is false")
        for keys in (("hooksConfig", "disabled"), ("mcp", "excluded")):
            if "gitmem" in settings.part(*keys, kind=list):
                causes.append(f"{'.'.join(keys)} names gitmem")
        if (allowed := settings.part("mcp", "allowed", kind=list)) and "gitmem" not in allowed:
            causes.append("mcp.allowed leaves out gitmem")
        obstacles = [(f"{cause} in {settings.path}", "change that setting") for cause in causes]
        off = [(cause, step) for cause, step in obstacles if cause.startswith("hooksConfig")]
        hooks = _clients.registration.commands(settings, self)
        is_safe = hooks.get("UserPromptSubmit", "").endswith(_clients.registration.NEVER_FAILS)
        return _clients.registration.Registered(
            hooks,
            settings.part("mcpServers").get("gitmem"),
            obstacles,
            "" if is_safe else "its hooks would refuse every prompt if gitmem were removed",
            off + _clients.registration.hindrances(settings, self),
        )

    def loaded_files(self, folder: str) -> list[str]:
        places = (self.folder(), *folders_to_top(folder))
        return [os.path.join(place, "GEMINI.md") for place in places]

    def hook_call(self, event: str, payload: Record) -> HookCall:
        call = HookCall(event, payload)
        call.is_ignored = event == "PreCompact" and payload.get("trigger") == "auto"
        if call.resumed:
            # It names a new file here, and then goes on with the old one.
            call.transcript = ""
        call.is_kept = not call.prompt.lstrip().startswith(("/", "?", "<hook_context>"))
        tool, result = text(payload, "tool_name"), table(payload, "tool_response")
        # Of a tool that fails, the agent is told the error alone. `BeforeTool` can add nothing.
        call.is_heard = event != "PreToolUse" and not result.get("error")
        # Without a screen a question ends the conversation, and no hook is told if there is one.
        call.can_ask = False
        if tool and tool != "invoke_agent":
            call.subagent = _subagent(call, text(payload, "timestamp"))
        call.may_write = tool in self.tools
        if not (call.may_write or tool == "read_file"):
            call.files, call.command = [], ""
        elif call.command:
            output, failed, _ = text(result, "llmContent").rpartition("\nExit Code: ")
            call.failure = output.partition("Output: ")[2] if failed else ""
        if tool in _WRITING_TOOLS:
            call.changed = call.files
        elif tool == _SHELL_TOOL:
            call.script = call.command
            call.workdir = text(table(payload, "tool_input"), "dir_path")
            call.succeeded = _has_exited_0(result)
        return call

    def refusal(self, refusal: Refusal) -> Record:
        return {"decision": "deny", "reason": refusal.reason}

    def hook_answer(self, event: str, for_agent: str, for_person: str) -> Record:
        return super().hook_answer(self.event_names.get(event, event), for_agent, for_person)

    def transcripts(self, roots: Iterable[str]) -> Iterator[str]:
        yield from sorted(glob(f"{escape(self.folder('tmp'))}/*/chats/session-*.jsonl"))

    def transcript_folder(self, transcript: str) -> str:
        project = os.path.dirname(os.path.dirname(transcript))
        return read_text(os.path.join(project, ".project_root")).strip()

    def origin(self, record: Record) -> tuple[str, str]:
        return text(record, "sessionId") if record.get("kind") != "subagent" else "", ""

    def listener(self, earlier: Earlier) -> Listener:
        return _clients.gemini_dialogue.Dialogue()

    def usage(self, record: Record) -> tuple[int, int | None] | None:
        return (int(record["tokens"]["total"]), _WINDOW) if record["type"] == "gemini" else None


CLIENT = Gemini("gemini")


def _has_exited_0(result: Record) -> bool:
    ended = re.fullmatch(_ENDED, text(result, "llmContent"))
    if not ended or result.get("error"):
        return False
    return not ended[1].rpartition("\n")[2].startswith(("Exit Code: ", "Signal: "))


def _subagent(call: HookCall, time: str) -> str:
    """Its hooks do not say who calls a tool, but the main transcript rests while a subagent works.

    Among several the caller is unknown, and counts as a new one, who has been given nothing.
    """
    folder = os.path.join(os.path.dirname(call.transcript), call.session)
    try:
        since = os.stat(call.transcript).st_mtime_ns
        busy = [each.name for each in os.scandir(folder) if each.stat().st_mtime_ns > since]
    except OSError:
        return ""
    return f"at {time}" if busy[1:] else "".join(busy)
