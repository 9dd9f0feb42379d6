"""What was said and done in a conversation, from any client's records or from role/content ones.

Tool results, images, thinking and whatever a client or gitmem injected are left out. A tool
result may be memory that was recalled, and a writer that read it would store it again.
"""

import json
import re
from collections.abc import Callable, Iterator
from itertools import takewhile
from typing import Any

from gitmem import _shell
from gitmem._clients import every
from gitmem._clients.notices import Notices
from gitmem._transcripts import lines
from gitmem._transcripts.excerpt import Turn

# A transcript that is given as a file does not say whose it is, so every client is asked.
_CLIENTS = every()
_NOTICES = Notices(_CLIENTS)
_TYPED_COMMAND = re.compile(r"<bash-input>(.*)</bash-input>\s*", re.DOTALL)
_BOXES = {"completed": "[x]", "deleted": "[-]", "cancelled": "[-]"}
_OVERLAP = 1 << 18
"""Bytes before a reading's start that listeners hear again, to know what was then under way."""
_TOOLS = {name: role for client in _CLIENTS for name, role in client.tools.items()}
_TOOLS |= {"write_file": "file", "edit_file": "file"}
_DATA_URI = re.compile(r"data:[\w/+.-]{0,80}(?:;[\w=.-]{1,40}){0,4};base64,[\w+/=%-]*", re.I)
_IN_STORE = re.compile(r"\.gitmem[/\\]")
_PATCHED = re.compile(r"^\*\*\* (?:Add|Update|Delete) File: (.+)$", re.MULTILINE)
_ROLES = {"user": "user", "human": "user", "assistant": "assistant", "model": "assistant"}


class Reader:
    """Iterate over it for the turns. `end` is then the offset at which to go on next time."""

    def __init__(self, path: str, start: int = 0, scrub: Callable[[str], str] = str) -> None:
        """`scrub` sees each text whole, before a reader can cut a secret from its name."""
        self._scrub = scrub
        self.path = path
        self.end = start

    def __iter__(self) -> Iterator[Turn]:
        start = self.end
        listeners = [client.listener(self._earlier) for client in _CLIENTS]
        for record, end in lines.records(self.path, max(start - _OVERLAP, 0)):
            messages = [each for listener in listeners for each in listener.hear(record)]
            if end <= start:
                continue
            self.end, time = end, record.get("timestamp")
            own_message = (client.message(record) for client in _CLIENTS)
            messages.append(next((each for each in own_message if each is not None), record))
            for role, text in (each for message in messages for each in _read(message)):
                if role == "user" and (typed := _TYPED_COMMAND.fullmatch(text)):
                    role, text = "command", typed[1]
                if not _is_about_memory(role, text) and (text := self._scrub(_said(role, text))):
                    yield Turn(role, text, time[:40] if isinstance(time, str) else None, self.end)

    def _earlier(self, holding: bytes) -> Iterator[lines.Record]:
        found = lines.records(self.path, holding=holding)
        return (record for record, _ in takewhile(lambda each: each[1] <= self.end, found))


def _is_about_memory(role: str, text: str) -> bool:
    """Whether it works on a store, or runs gitmem, perhaps through a launcher such as `uvx`."""
    if role not in ("command", "file") or "gitmem" not in text:
        return False
    if _IN_STORE.search(text):
        return True
    commands = _shell.commands(text) if role == "command" else []
    return any(word.rpartition("/")[2] == "gitmem" for each in commands for word in each.words[:-1])


def _read(record: lines.Record) -> Iterator[tuple[str, str]]:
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
    role, arguments = _TOOLS.get(_text(name).lower()), _object(given)
    if isinstance(given, str):
        try:
            arguments = _object(json.loads(given))
        except (ValueError, RecursionError):
            arguments = {"input": given}
    if role == "command":
        command = arguments.get("command") or arguments.get("cmd") or arguments.get("input")
        if isinstance(command, list):
            words = [_text(word) for word in command]
            patched = _PATCHED.findall("\n".join(words))
            command = _shell.line_of(words)
        else:
            patched = _PATCHED.findall(_text(command))
        yield from [("file", path) for path in patched] or [("command", _text(command))]
    elif role == "file":
        paths = (arguments.get(key) for key in ("file_path", "notebook_path", "path"))
        yield "file", _text(next(filter(None, paths), ""))
    elif role == "task":
        for task in _objects(arguments.get("todos") or arguments.get("plan") or [arguments]):
            box = _BOXES.get(_text(task.get("status")), "[ ]")
            title = task.get("content") or task.get("step") or task.get("subject")
            yield "task", f"{box} {_text(title)}"


def _said(role: str, text: str) -> str:
    text = text.replace("\0", "")
    text = _NOTICES.strip_prompt(text) if role == "user" else _NOTICES.strip(text)
    text = _DATA_URI.sub("[image]", text)
    if text in ("[ ]", "[x]", "[-]"):
        return ""
    return text if text.isascii() else text.encode("utf-8", "replace").decode()


def _object(value: object) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def _objects(value: object) -> list[dict[str, Any]]:
    return [each for each in value if isinstance(each, dict)] if isinstance(value, list) else []


def _text(value: object) -> str:
    return value if isinstance(value, str) else ""
