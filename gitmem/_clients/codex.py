"""Codex: hooks in `hooks.json`; the server, and which hooks are trusted, in `config.toml`."""

from __future__ import annotations

import json
import os
import re
import shlex
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import TYPE_CHECKING, Any

import gitmem
from gitmem import _clients
from gitmem._clients.client import (
    Client,
    HookCall,
    Situation,
    folders_to_top,
    patched_files,
    read_text,
    table,
    text,
)
from gitmem._transcripts import lines

if TYPE_CHECKING:
    from gitmem._clients.client import Record
    from gitmem._clients.listener import Earlier, Listener
    from gitmem._clients.registration import Command, Registered
    from gitmem._clients.settings_file import ClientFile, SettingsFile

_GRACE = "mcp_optional_startup_grace_ms"
_INSTRUCTIONS = "# AGENTS.md instructions"
_INSTRUCTIONS_LIMIT = 32 << 10
_SIGNED = "set by gitmem install"
_PATCH_PROGRAMS = ("apply_patch", "applypatch")


class Codex(Client):
    program_names = ("codex",)
    folder_variable, folder_name = "CODEX_HOME", ".codex"
    events = tuple(event for event in Client.events if event != "PostToolUseFailure")
    # None runs in the background: its hook after a tool call is the one that recalls for an error.
    tells_exit_code = False
    tools = dict.fromkeys(
        ("shell", "shell_command", "exec_command", "local_shell", "apply_patch"), "command"
    ) | {"update_plan": "task"}
    notice_tags = (
        "environment_context", "user_instructions", "INSTRUCTIONS", "turn_aborted", "hook_prompt",
        "skill", "user_shell_command", "subagent_notification", "send_user_message_question_reply",
    )  # fmt: skip
    notice_openings = (_INSTRUCTIONS,)
    prompt_frames = (
        r"\A.*?^## My request for Codex:",
        r"\A\s*# (?:Context from my IDE setup|Files \w+ by the user):.*?^## My request:",
    )

    def config(self) -> dict[str, Any]:
        """Its `config.toml`. A broken one reads as empty, since Codex reports that by itself."""
        import tomllib  # noqa: PLC0415

        with suppress(ValueError):
            return tomllib.loads(read_text(self.folder("config.toml")))
        return {}

    def _files(self) -> tuple[SettingsFile, SettingsFile]:
        is_chosen = os.environ.get(self.folder_variable)
        folder = os.path.join(os.path.realpath(self.folder()) if is_chosen else self.folder(), "")
        return _clients.settings_file.SettingsFile(
            f"{folder}hooks.json"
        ), _clients.settings_file.SettingsFile(f"{folder}config.toml")

    def edits(self, command: Command | None, trust: bool) -> list[ClientFile]:
        hooks, config = self._files()
        before = _places(hooks)
        _clients.registration.put(hooks, command, self)
        after = _places(hooks)
        # Codex knows a hook by its position, so the trust in the user's own must move with them.
        moved = {
            key: handler
            for key, (_, handler) in before.items()
            if after.get(key, (0, 0))[1] is not handler
        }
        known = table(table(config.data, "hooks"), "state")
        states = {id(handler): known.pop(key) for key, handler in moved.items() if key in known}
        for key, (event, handler) in after.items():
            if id(handler) in states:
                config.part("hooks", "state")[key] = states[id(handler)]
            if trust and _clients.registration.is_ours(handler):
                config.part("hooks", "state", key)["trusted_hash"] = _hash(event, handler)
        if command:
            server = config.part("mcp_servers", "gitmem")
            wanted = command.server(self.name) | (
                {"default_tools_approval_mode": "approve"} if trust else {}
            )
            server.update({key: value for key, value in wanted.items() if server.get(key) != value})
            if not command.home:
                server.get("env", {}).pop("GITMEM_HOME", None)
        elif "mcp_servers" in config.data:
            config.part("mcp_servers").pop("gitmem", None)
        _wait_for_server(config, bool(command))
        config.prune("hooks", "state")
        config.prune("mcp_servers")
        return [hooks, config]

    def registered(self) -> Registered:
        hooks, config = self._files()
        states, untrusted = config.part("hooks", "state"), set()
        for key, (event, handler) in _places(hooks).items():
            state = table(states, key)
            trusted = state.get("trusted_hash") == _hash(event, handler) and state.get(
                "enabled", True
            )
            if _clients.registration.is_ours(handler) and not trusted:
                untrusted.add(event)
        step = f"allow them with /hooks in Codex, or run `gitmem install {self.name}`"
        distrust = [("Codex has not been told to trust the hooks", step)] if untrusted else []
        off = []
        if not config.part("features").get("hooks", True):
            off.append((f"features.hooks is false in {config.path}", "remove that setting"))
        against_gates = off + _clients.registration.hindrances(hooks, self)
        return _clients.registration.Registered(
            _clients.registration.commands(hooks),
            config.part("mcp_servers").get("gitmem"),
            distrust + off,
            against_gates=against_gates + (distrust if "PreToolUse" in untrusted else []),
        )

    def loaded_files(self, folder: str) -> Iterator[str]:
        """The user's own, and then the project's from the top down."""
        for place in (self.folder(), *reversed(folders_to_top(folder))):
            override = os.path.join(place, "AGENTS.override.md")
            yield override if os.path.isfile(override) else os.path.join(place, "AGENTS.md")

    def instructions(self, situation: Situation) -> Iterator[tuple[str, str]]:
        """Flags and profiles change what it loads, so its transcript has to bear that out."""
        shown = _instructions_in(situation.transcript)
        for file, words in self._by_its_settings(situation.folder):
            if shown is None or words.strip() in shown:
                yield file, words

    def _by_its_settings(self, folder: str) -> Iterator[tuple[str, str]]:
        own, *of_project = self.loaded_files(folder)
        yield own, read_text(own)
        projects = table(self.config(), "projects")
        levels = [table(projects, place).get("trust_level") for place in folders_to_top(folder)]
        room = 0 if "untrusted" in levels else self.instructions_limit()
        for file in of_project:
            data = read_text(file).encode()[:room]
            room -= len(data)
            yield file, data.decode(errors="ignore")

    def instructions_limit(self) -> int:
        """The bytes that it reads of all a project's instructions together."""
        limit = self.config().get("project_doc_max_bytes")
        return max(limit, 0) if isinstance(limit, int) else _INSTRUCTIONS_LIMIT

    def hook_call(self, event: str, payload: Record) -> HookCall:
        call = HookCall(event, payload)
        # It runs a call that a hook asks about.
        call.can_ask = False
        call.succeeded = False
        if payload.get("tool_name") == "Bash":
            call.script = call.command = call.command or _joined(table(payload, "tool_input"))
            call.changed = _patched_by(call.script)
        if payload.get("tool_name") == "apply_patch":
            call.read_patch(call.command)
        elif call.command:
            # It has no event for a failure, and its hooks are not told a command's exit code.
            call.output = text(payload, "tool_response")
        return call

    def has_succeeded(self, transcript: str, tool_call: str) -> bool:
        """By the call's last record, since some servers give several calls the same id."""
        last: Record = {}
        with suppress(OSError):
            for record, _ in lines.records(transcript, holding=json.dumps(tool_call).encode()):
                event = table(record, "payload")
                item = table(event, "item") or event
                is_its = tool_call in (item.get("id"), item.get("call_id"))
                if is_its and not text(item, "type").endswith("_output"):
                    last = item
        has_ended = last.get("type") in ("CommandExecution", "exec_command_end")
        return has_ended and last.get("status") == "completed" and last.get("exit_code") == 0

    def server_folder(self) -> str | None:
        """Started from within Claude Code, it would inherit the variable that others go by."""
        return None

    def transcripts(self, roots: Iterable[str]) -> Iterator[str]:
        for top in ("sessions", "archived_sessions"):
            for folder, _, files in os.walk(self.folder(top)):
                yield from (os.path.join(folder, f) for f in sorted(files) if f.endswith(".jsonl"))

    def origin(self, record: Record) -> tuple[str, str] | None:
        start = table(record, "payload") if record.get("type") == "session_meta" else {}
        if "subagent" in table(start, "source"):
            return None
        return text(start, "id"), text(start, "cwd")

    def message(self, record: Record) -> Record | None:
        item = table(record, "payload") if record.get("type") == "response_item" else record
        if item.get("type") not in ("function_call", "custom_tool_call", "local_shell_call"):
            return None if item is record else _without_notices(item)
        given = item.get("arguments") or item.get("input") or item.get("action")
        call = {"type": "tool_use", "name": item.get("name", "shell"), "input": given}
        return {"role": "assistant", "content": [call]}

    def listener(self, earlier: Earlier) -> Listener:
        return _clients.codex_dialogue.Dialogue()

    def usage(self, record: Record) -> tuple[int, int | None] | None:
        if record.get("type") != "event_msg":
            return None
        info = record["payload"]["info"]
        window = int(info.get("model_context_window") or 0)
        return int(info["last_token_usage"]["total_tokens"]), window or None


CLIENT = Codex("codex")


def _joined(arguments: Record) -> str:
    """A command that comes as a list of words."""
    words = arguments.get("command")
    return shlex.join(map(str, words)).replace("\0", "") if isinstance(words, list) else ""


def _patched_by(script: str) -> list[str]:
    """`apply_patch` is also a program in its shell."""
    if "*** Begin Patch" not in script:
        return []
    commands = gitmem._shell.Line(script).commands
    folders = {each.folder for each in commands if each.words and each.program in _PATCH_PROGRAMS}
    return [os.path.join(each, file) for each in sorted(folders) for file in patched_files(script)]


def _instructions_in(transcript: str) -> str | None:
    """Those that it last gave the agent. None if there is no transcript to tell."""
    if not (os.path.isfile(transcript) and os.path.getsize(transcript)):
        return None
    latest = ""
    for record, _ in lines.records(transcript, holding=_INSTRUCTIONS.encode()):
        message = table(record, "payload")
        content = message.get("content") if message.get("role") == "user" else None
        for part in content if isinstance(content, list) else ():
            if isinstance(part, dict) and text(part, "text").startswith(_INSTRUCTIONS):
                latest = part["text"]
    return latest


def _without_notices(item: Record) -> Record:
    """Codex says who wrote each part of a message that it sends in the user's name."""
    notes = table(item, "internal_chat_message_metadata_passthrough").get("content_item_metadata")
    content = item.get("content")
    if item.get("role") != "user" or not (isinstance(notes, list) and isinstance(content, list)):
        return item
    authors = (table(n, "provenance").get("type") if isinstance(n, dict) else None for n in notes)
    others = {number for number, author in enumerate(authors) if author in ("harness", "tool")}
    return {**item, "content": [part for n, part in enumerate(content) if n not in others]}


def _wait_for_server(config: SettingsFile, wanted: bool) -> None:
    """Codex starts its first turn without a server that takes a second, as the MCP SDK does."""
    import tomlkit  # noqa: PLC0415

    grace = config.data.get(_GRACE)
    if wanted and grace is None:
        config.data[_GRACE] = tomlkit.item(5000).comment(_SIGNED)
    elif not wanted and isinstance(grace, tomlkit.items.Item) and _SIGNED in grace.trivia.comment:
        del config.data[_GRACE]


def _places(hooks: SettingsFile) -> dict[str, tuple[str, dict[str, Any]]]:
    return {
        f"{hooks.path}:{_snake(event)}:{group}:{position}": (event, handler)
        for event, group, position, handler in _clients.registration.handlers(hooks)
    }


def _hash(event: str, handler: dict[str, Any]) -> str:
    """What Codex records when a person allows a hook that has no matcher."""
    from hashlib import sha256  # noqa: PLC0415

    hook = {"event_name": _snake(event), "hooks": [{"async": False, **handler}]}
    text = json.dumps(hook, sort_keys=True, separators=(",", ":"), ensure_ascii=False)
    return f"sha256:{sha256(text.encode('utf-8', 'replace')).hexdigest()}"


def _snake(event: str) -> str:
    return re.sub("(?=[A-Z])", "_", event).lower().lstrip("_")
