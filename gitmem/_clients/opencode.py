"""OpenCode: one plugin, `plugins/gitmem.js`, which calls the hooks and registers the server."""

from __future__ import annotations

import json
import os
from collections.abc import Iterator
from typing import TYPE_CHECKING

from gitmem import _clients
from gitmem._clients.client import HookCall, ParentClient, folders_to_top, table, text
from gitmem.errors import InvalidInput

if TYPE_CHECKING:
    from gitmem._clients.client import Record
    from gitmem._clients.registration import Command, Registered
    from gitmem._clients.settings_file import ClientFile

_SETTINGS = "const gitmem = "
"""Opens the one line of the plugin that `install` fills in."""
_REFUSING = "permissionDecision"
"""An earlier plugin calls the hook before a tool too, and runs the tool whatever that says."""


class OpenCode(ParentClient):
    program_names = ("opencode",)
    takes_trust = False
    events = tuple(event for event in ParentClient.events if event != "PostToolUseFailure")
    tools = dict.fromkeys(("bash", "apply_patch"), "command") | {
        "write": "file",
        "edit": "file",
        "todowrite": "task",
    }

    def folder(self, *parts: str) -> str:
        config = os.environ.get("XDG_CONFIG_HOME") or os.path.expanduser("~/.config")
        return os.path.join(os.path.abspath(config), "opencode", *parts)

    def _plugin(self) -> ClientFile:
        return _clients.settings_file.ClientFile(self.folder("plugins", "gitmem.js"))

    def edits(self, command: Command | None, trust: bool) -> list[ClientFile]:
        plugin = self._plugin()
        if plugin.before and _SETTINGS not in plugin.before:
            if not command:
                return []
            raise InvalidInput(f"{plugin.path} is not gitmem's", "rename it; nothing was changed")
        plugin.replace(_source(command) if command else None)
        return [plugin]

    def registered(self) -> Registered:
        plugin = self._plugin()
        try:
            command = _clients.registration.Command(
                **json.loads(plugin.before.partition(_SETTINGS)[2].partition("\n")[0])
            )
            hooks = {event: command.hook(event, self)["command"] for event in self.events}
            server = command.server(self.name)
        except (ValueError, TypeError, LookupError):
            return _clients.registration.Registered({}, None, [])
        if _REFUSING not in plugin.before:
            del hooks["PreToolUse"]
        old = f"{plugin.path} is from another version" if plugin.before != _source(command) else ""
        return _clients.registration.Registered(hooks, server, [], old)

    def loaded_files(self, folder: str) -> Iterator[str]:
        """It falls back on Claude Code's instructions where it has none of its own."""
        falls_back = not _is_disabled("CLAUDE_CODE", "CLAUDE_CODE_PROMPT")
        own = [self.folder("AGENTS.md")]
        if chosen := os.environ.get("OPENCODE_CONFIG_DIR"):
            own = [os.path.join(chosen, "AGENTS.md")]
        elif falls_back:
            own.append(os.path.expanduser("~/.claude/CLAUDE.md"))
        yield from [file for file in own if os.path.isfile(file)][:1]
        if _is_disabled("PROJECT_CONFIG"):
            return
        for name in ("AGENTS.md", "CLAUDE.md") if falls_back else ("AGENTS.md",):
            files = [os.path.join(place, name) for place in folders_to_top(folder)]
            if any(map(os.path.isfile, files)):
                yield from files
                return

    def hook_call(self, event: str, payload: Record) -> HookCall:
        call = HookCall(event, payload)
        tool, arguments = text(payload, "tool_name"), table(payload, "tool_input")
        # An earlier plugin names no call. It would run one that a gate has recorded as stopped.
        call.is_ignored = event == "PreToolUse" and not call.tool_call
        # It has no hook after a tool that fails, so a note from before the call could be lost.
        call.is_heard = event != "PreToolUse"
        # A plugin can only throw an error.
        call.can_ask = False
        # The start is in the system prompt, which each process builds anew.
        call.is_kept = event != "SessionStart"
        call.may_write = tool in self.tools
        if tool == "apply_patch":
            call.read_patch(call.command)
        elif tool in ("read", "write", "edit"):
            call.read_file(text(arguments, "file_path"), writes=tool != "read")
        elif tool == "bash":
            call.script, call.workdir = call.command, text(payload, "workdir")
            call.succeeded = payload.get("exit_code") == 0
        else:
            call.files, call.command = [], ""
        return call

    def usage(self, record: Record) -> tuple[int, int | None] | None:
        return int(record["usage"]["tokens"]), int(record["usage"].get("window") or 0) or None


CLIENT = OpenCode("opencode")


def _is_disabled(*features: str) -> bool:
    values = (os.environ.get(f"OPENCODE_DISABLE_{each}", "") for each in features)
    return any(value.lower() in ("1", "true") for value in values)


def _source(command: Command) -> str:
    from importlib.resources import files  # noqa: PLC0415

    template = files("gitmem._clients").joinpath("opencode.js").read_text("utf-8")
    return template.replace(f"{_SETTINGS}{{}}", _SETTINGS + json.dumps(command._asdict()), 1)
