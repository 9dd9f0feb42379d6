"""Claude Code: hooks and permissions in `settings.json`, and the server in `.claude.json`."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from gitmem import _clients
from gitmem._clients.client import Client, HookCall, read_text, table, text
from gitmem._home import disk

if TYPE_CHECKING:
    from gitmem._clients.client import Record
    from gitmem._clients.listener import Earlier, Listener
    from gitmem._clients.registration import Command, Registered
    from gitmem._clients.settings_file import ClientFile, SettingsFile

_TOOLS = "mcp__gitmem"
_LONGEST_SLUG = 200
_INDEX_LINES, _INDEX_BYTES = 200, 25_000
_IDLE_TOOLS = (
    "Grep", "Glob", "WebFetch", "WebSearch", "ToolSearch", "AskUserQuestion", "TodoWrite",
    "TaskCreate", "TaskGet", "TaskList", "TaskUpdate", "mcp__(?!.*gitmem).*",
)  # fmt: skip
"""They recall nothing, and do not touch memory. A tool that gitmem does not know gets the hook."""
_ALL_BUT_IDLE_TOOLS = f"^(?!({'|'.join(_IDLE_TOOLS)})$)"
_UNASKED_MODES = ("bypassPermissions", "dontAsk")
"""In these, the person has said that no call is to be put to them."""


class ClaudeCode(Client):
    program_names = ("claude",)
    folder_variable, folder_name = "CLAUDE_CONFIG_DIR", ".claude"
    matchers = {"PreToolUse": _ALL_BUT_IDLE_TOOLS}  # noqa: RUF012 - never changed
    events = (*Client.events, "InstructionsLoaded")
    background_events = ("PostToolUse", "InstructionsLoaded")
    instructed_subagents = ("general-purpose",)
    tools = (
        dict.fromkeys(("bash", "powershell"), "command")
        | dict.fromkeys(("write", "edit", "multiedit", "notebookedit"), "file")
        | dict.fromkeys(("taskcreate", "todowrite"), "task")
    )
    notice_tags = (
        "system-reminder", "local-command-[a-z]+", "task-notification", "bash-std[a-z]+",
        "command-message", "ide_[a-z_]+", "teammate-message", "user-prompt-submit-hook",
    )  # fmt: skip
    notice_openings = (
        "<task-notification>",
        "[Request interrupted", "/compact", "/clear", "/exit", "/quit", "/model", "/effort",
        "/login", "/logout", "/resume", "/config", "/context", "/cost", "/usage", "/status", "/mcp",
        "/permissions", "/help",
    )  # fmt: skip

    def _files(self) -> tuple[SettingsFile, SettingsFile]:
        beside = "." if os.environ.get(self.folder_variable) else ".."
        state = os.path.normpath(self.folder(beside, ".claude.json"))
        return _clients.settings_file.SettingsFile(
            self.folder("settings.json")
        ), _clients.settings_file.SettingsFile(state)

    def edits(self, command: Command | None, trust: bool) -> list[ClientFile]:
        settings, state = self._files()
        _clients.registration.put(settings, command, self)
        allowed = settings.part("permissions", "allow", kind=list)
        if command:
            state.part("mcpServers")["gitmem"] = {"type": "stdio", **command.server(self.name)}
            if trust and _TOOLS not in allowed:
                allowed.append(_TOOLS)
        else:
            state.part("mcpServers").pop("gitmem", None)
            allowed[:] = [each for each in allowed if each != _TOOLS]
        settings.prune("permissions", "allow")
        state.prune("mcpServers")
        return [settings, state]

    def registered(self) -> Registered:
        settings, state = self._files()
        found, obstacles = _clients.registration.commands(settings), []
        if self.has_plugin():
            if not found:
                plugin = _clients.registration.Command(["gitmem"], None)
                found = {event: self.handler(plugin, event)["command"] for event in self.events}
                state.part("mcpServers").setdefault("gitmem", plugin.server(self.name))
            else:
                twice = "the plugin is enabled too, so every hook runs twice"
                obstacles.append(
                    (twice, f"disable the plugin, or run `gitmem uninstall {self.name}`")
                )
        off = []
        if settings.data.get("disableAllHooks"):
            off.append((f"disableAllHooks is set in {settings.path}", "remove that setting"))
        return _clients.registration.Registered(
            found,
            state.part("mcpServers").get("gitmem"),
            obstacles + off,
            against_gates=off + _clients.registration.hindrances(settings, self),
        )

    def has_plugin(self) -> bool:
        settings = _clients.settings_file.SettingsFile(self.folder("settings.json"))
        plugins = settings.part("enabledPlugins").items()
        return any(name.startswith("gitmem@") and on for name, on in plugins)

    def skill_file(self, name: str, file: str) -> str:
        return file

    def loaded_files(self, folder: str) -> Iterable[str]:
        return _clients.claude_instructions.at_start(self.folder(), folder)

    def loaded_on_reading(self, folder: str, files: Sequence[str]) -> Iterable[str]:
        return _clients.claude_instructions.on_reading(self.folder(), folder, files)

    def reports_instructions(self) -> bool:
        is_plugin = "CLAUDE_PLUGIN_ROOT" in os.environ
        return is_plugin or "gitmem hook InstructionsLoaded" in read_text(
            self.folder("settings.json")
        )

    def own_memory(self, root: str, worktree: str, git_dir: str | None) -> str:
        """The start of the index. It reads the other files only if the agent asks."""
        files = [self.folder("settings.json"), *_project_settings(worktree)]
        is_off = any(disk.read_json(file).get("autoMemoryEnabled") is False for file in files)
        if is_off or os.environ.get("CLAUDE_CODE_DISABLE_AUTO_MEMORY"):
            return ""
        folder = self.checkout_memory_folder(root, worktree, git_dir) or self.shared_memory_folder()
        index = read_text(os.path.join(folder, "MEMORY.md"))
        return (
            "\n".join(index.split("\n")[:_INDEX_LINES])
            .encode()[:_INDEX_BYTES]
            .decode(errors="ignore")
        )

    def hook_call(self, event: str, payload: Record) -> HookCall:
        if "cursor_version" not in payload:
            return _own_call(event, payload)
        call = _clients.cursor.CLIENT.hook_call(event, payload)
        call.is_ignored = _clients.cursor.CLIENT.has_own_hooks()
        call.host = _clients.cursor.CLIENT
        return call

    def process(self) -> int | None:
        process = os.environ.get("CLAUDE_PID", "")
        return int(process) if process.isdecimal() else None

    def server_session(self, metadata: Mapping[str, Any], by_process: str | None) -> str | None:
        return by_process or os.environ.get("CLAUDE_CODE_SESSION_ID")

    def transcripts(self, roots: Iterable[str]) -> Iterator[str]:
        from glob import escape, glob  # noqa: PLC0415 - every hook loads this module

        for name in sorted({slug(root)[:_LONGEST_SLUG] for root in roots}):
            yield from sorted(glob(f"{escape(self.folder('projects', name))}*/*.jsonl"))

    def origin(self, record: Record) -> tuple[str, str]:
        return text(record, "sessionId"), text(record, "cwd")

    def message(self, record: Record) -> Record | None:
        attached = table(record, "attachment")
        if _is_notice(record) or _is_notice(attached):
            return {}
        if attached.get("type") == "queued_command":
            is_typed = attached.get("commandMode", "prompt") == "prompt"
            return {"role": "user", "content": attached.get("prompt")} if is_typed else {}
        if record.get("type") not in ("user", "assistant") or "message" not in record:
            return None
        return {"role": record["type"], **table(record, "message")}

    def listener(self, earlier: Earlier) -> Listener:
        return _clients.claude_dialogue.Dialogue(earlier)

    def usage(self, record: Record) -> tuple[int, int | None] | None:
        if record.get("subtype") == "compact_boundary":
            return 0, None
        counts = table(table(record, "message") or record, "usage")
        kinds = ("input", "cache_creation_input", "cache_read_input", "output")
        tokens = sum(int(counts.get(f"{kind}_tokens") or 0) for kind in kinds)
        return (tokens, None) if tokens and not record.get("isSidechain") else None

    def memory_folder(self, slug: str) -> str:
        """Where it keeps its own memory of a project."""
        return self.shared_memory_folder() or self.folder("projects", slug, "memory")

    def checkout_memory_folder(self, root: str, worktree: str, git_dir: str | None) -> str | None:
        """Where it keeps a checkout's memory now. None if all projects share one folder."""
        if chosen := self.chosen_memory_folder(worktree):
            return chosen
        return None if self.shared_memory_folder() else self.project_memory_folder(root, git_dir)

    def project_memory_folder(self, root: str, git_dir: str | None) -> str:
        """By default. A bare repository's worktrees go by it, not by the folder around it."""
        is_bare = git_dir and os.path.basename(git_dir) != ".git" and git_dir.startswith(root)
        return self.folder("projects", slug(git_dir if git_dir and is_bare else root), "memory")

    def chosen_memory_folder(self, root: str) -> str:
        """The folder that a project's settings name. The client ignores a relative one."""
        for settings in map(disk.read_json, _project_settings(root)):
            if folder := os.path.expanduser(text(settings, "autoMemoryDirectory")):
                return os.path.normpath(folder) if os.path.isabs(folder) else ""
        return ""

    def shared_memory_folder(self) -> str:
        """The one folder for every project's memory, if the user has chosen one."""
        settings = disk.read_json(self.folder("settings.json"))
        return os.path.expanduser(text(settings, "autoMemoryDirectory"))


CLIENT = ClaudeCode("claude-code")


def _own_call(event: str, payload: Record) -> HookCall:
    call, tool = HookCall(event, payload), text(payload, "tool_name")
    is_headless = os.environ.get("CLAUDE_CODE_ENTRYPOINT") == "sdk-cli"
    call.can_ask = not (is_headless or payload.get("permission_mode") in _UNASKED_MODES)
    if tool == "Monitor":
        call.script = call.command
    elif tool[:1].islower() and not tool.startswith("mcp_"):
        _clients.vs_code.read_tool(call, payload)
    return call


def _project_settings(root: str) -> list[str]:
    return [
        os.path.join(root, ".claude", name) for name in ("settings.local.json", "settings.json")
    ]


def _is_notice(record: Record) -> bool:
    """Whether the client, a timer or another agent wrote it, and neither side of this dialogue."""
    flags = ("isMeta", "isCompactSummary", "isSidechain", "isApiErrorMessage")
    return any(map(record.get, flags)) or table(record, "origin").get("kind", "human") != "human"


def slug(root: str) -> str:
    """Claude Code's name for a project. It replaces each UTF-16 unit, and hashes a long path."""
    name = re.sub("[^A-Za-z0-9]", "-", re.sub("[\\U00010000-\\U0010ffff]", "--", root))
    if len(name) <= _LONGEST_SLUG:
        return name
    data, number = root.encode("utf-16-be", "surrogatepass"), 0
    for index in range(0, len(data), 2):
        number = (number * 31 + int.from_bytes(data[index : index + 2])) % 2**32
    number, digits = min(number, 2**32 - number), ""
    while number:
        number, digit = divmod(number, 36)
        digits = "0123456789abcdefghijklmnopqrstuvwxyz"[digit] + digits
    return f"{name[:_LONGEST_SLUG]}-{digits or 0}"
