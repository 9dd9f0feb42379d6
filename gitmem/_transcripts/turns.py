"""What was said and done in a conversation, from Claude Code, Codex or role/content records.

Tool results, images, thinking and whatever a client or gitmem injected are left out. A tool
result may be memory that was recalled, and a writer that read it would store it again.
"""

from __future__ import annotations

import json
import re
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from gitmem._transcripts import lines

_INJECTED = re.compile(
    r"<(gitmem-[a-z]+|system-reminder|local-command-[a-z]+|environment_context|user_instructions"
    r"|INSTRUCTIONS|turn_aborted|task-notification|bash-std[a-z]+|command-message|ide_[a-z_]+"
    r"|hook_prompt|skill|user_shell_command)(?: [^<>]{0,200})?>"
)
_SLASH_COMMAND = re.compile(r"</?command-(?:name|args)>")
_DATA_URI = re.compile(r"data:[\w/+.-]{0,80}(?:;[\w=.-]{1,40}){0,4};base64,[\w+/=%-]*", re.I)
_NOT_SAID = ("# AGENTS.md instructions", "[Request interrupted", "/compact", "/clear")
_GITMEM = re.compile(r"(?:^|[\s;&|(/])gitmem\s|\.gitmem[/\\]")
_PATCHED = re.compile(r"^\*\*\* (?:Add|Update|Delete) File: (.+)$", re.MULTILINE)
_SHELLS = ("bash", "powershell", "shell", "shell_command", "exec_command", "local_shell")
_EDITORS = ("write", "edit", "multiedit", "notebookedit", "write_file", "edit_file")
_ROLES = {"user": "user", "human": "user", "assistant": "assistant", "model": "assistant"}


class Turn(NamedTuple):
    role: str
    """`user`, `assistant`, `command` for one that was run, `file` for one changed, or `task`."""
    text: str
    time: str | None = None
    end: int = 0
    """The offset in the transcript just after it."""


class Reader:
    """Iterate over it for the turns. `end` is then the offset at which to go on next time."""

    def __init__(self, path: str, start: int = 0, scrub: Callable[[str], str] = str) -> None:
        """`scrub` sees each text whole, before a reader can cut a secret from its name."""
        self._scrub = scrub
        self.path = path
        self.end = start

    def __iter__(self) -> Iterator[Turn]:
        for record, self.end in lines.records(self.path, self.end):  # noqa: B020
            time = record.get("timestamp")
            for role, text in _read(record):
                own = role in ("command", "file") and _GITMEM.search(text)
                if not own and (text := self._scrub(_said(text))):
                    yield Turn(role, text, time[:40] if isinstance(time, str) else None, self.end)


def _read(record: lines.Record) -> Iterator[tuple[str, str]]:
    kind = record.get("type")
    if any(record.get(flag) for flag in ("isMeta", "isCompactSummary", "isSidechain")):
        return
    if kind == "response_item":
        record = _object(record.get("payload"))
    elif kind in ("user", "assistant") and "message" in record:
        record = {"role": kind, **_object(record["message"])}
    if record.get("type") in ("function_call", "custom_tool_call", "local_shell_call"):
        given = record.get("arguments") or record.get("input") or record.get("action")
        yield from _action(record.get("name", "shell"), given)
    if not (role := _ROLES.get(str(record.get("role")).lower())):
        return
    content = record.get("content")
    for block in content if isinstance(content, list) else [content]:
        if isinstance(block, str):
            yield role, block
        elif (block := _object(block)).get("type") == "tool_use":
            yield from _action(block.get("name"), block.get("input"))
        elif block.get("type", "text") in ("text", "input_text", "output_text"):
            yield role, _text(block.get("text"))
    for call in _objects(record.get("tool_calls")):
        function = _object(call.get("function"))
        yield from _action(function.get("name"), function.get("arguments"))


def _action(name: object, given: object) -> Iterator[tuple[str, str]]:
    tool, arguments = _text(name).lower(), _object(given)
    if isinstance(given, str):
        try:
            arguments = _object(json.loads(given))
        except (ValueError, RecursionError):
            arguments = {"input": given}
    if tool in _SHELLS or tool == "apply_patch":
        command = arguments.get("command") or arguments.get("cmd") or arguments.get("input")
        if isinstance(command, list):
            words = [_text(word) for word in command]
            command = words[2] if len(words) == 3 and words[1] in ("-c", "-lc") else " ".join(words)
        patched = _PATCHED.findall(_text(command))
        yield from [("file", path) for path in patched] or [("command", _text(command))]
    elif tool in _EDITORS:
        paths = (arguments.get(key) for key in ("file_path", "notebook_path", "path"))
        yield "file", _text(next(filter(None, paths), ""))
    elif tool == "taskcreate":
        yield "task", f"[ ] {_text(arguments.get('subject'))}"
    elif tool in ("todowrite", "update_plan"):
        for task in _objects(arguments.get("todos") or arguments.get("plan")):
            box = "[x]" if task.get("status") == "completed" else "[ ]"
            yield "task", f"{box} {_text(task.get('content') or task.get('step'))}"


def _said(text: str) -> str:
    kept, position = [], 0
    while opening := _INJECTED.search(text, position):
        kept.append(text[position : opening.start()])
        closing = text.find(f"</{opening[1]}>", opening.end())
        if closing >= 0:
            position = closing + len(opening[1]) + 3
        else:
            # A client may cut an injection short, and then the rest is all memory.
            cut_short = opening[1].startswith("gitmem-") or not opening.start()
            kept.append("" if cut_short else text[opening.start() :])
            position = len(text)
    text = "".join([*kept, text[position:]])
    if "<command-name>" in text:
        text = " ".join(_SLASH_COMMAND.sub(" ", text).split())
    text = _DATA_URI.sub("[image]", text).replace("\0", "").strip()
    if text.startswith(_NOT_SAID) or text in ("[ ]", "[x]"):
        return ""
    return text if text.isascii() else text.encode("utf-8", "replace").decode()


def _object(value: object) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def _objects(value: object) -> list[dict[str, Any]]:
    return [each for each in value if isinstance(each, dict)] if isinstance(value, list) else []


def _text(value: object) -> str:
    return value if isinstance(value, str) else ""
