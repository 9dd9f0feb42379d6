"""gitmem's entries in a table of hooks or servers, to which most clients give the same shape."""

import os
import re
import shlex
import sys
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from gitmem._clients.client import BACKGROUND_FLAG, PARENT_FLAG, Client, table, text
from gitmem._clients.settings_file import SettingsFile

_OURS = re.compile(r"""(?:^|[\s/\\])gitmem(?:\.exe)?["']?\s+hook\s+[A-Z]\w+(?:\s+--\w+\s.*)?$""")
NEVER_FAILS = " ; exit 0"
"""Ends a hook's line, since clients take some exit codes as a refusal, even if gitmem is gone."""
_SPECIAL = re.compile(r"([$`]+)|[^\w:/.$`-]+")
_TIMEOUT_SECONDS = 10
_CLOSING_TIMEOUT_SECONDS = 3
"""Clients allow no more than this at the end of a session."""


class Command(NamedTuple):
    """How a client starts gitmem. `home` is set only if the store is not in its usual place."""

    program: list[str]
    home: str | None

    def hook(self, event: str, client: Client) -> dict[str, Any]:
        words = [*self.program, "hook", event, "--client", client.name]
        if self.home:
            words += ["--home", self.home]
        if event in client.background_events:
            words.append(BACKGROUND_FLAG)
        is_windows = sys.platform == "win32"
        line = " ".join(map(_for_any_shell, words)) if is_windows else shlex.join(words)
        # No client lets the first hook stop anything, and its failure tells the person.
        if event != "SessionStart":
            if client.is_parent and not is_windows:
                # A shell that has more to do stays between the client and the hook.
                line += f" {PARENT_FLAG} $PPID"
            line += NEVER_FAILS
        timeout = _CLOSING_TIMEOUT_SECONDS if event == "SessionEnd" else _TIMEOUT_SECONDS
        handler = {"type": "command", "command": line, "timeout": timeout}
        if event in client.background_events:
            handler["async"] = True
        return handler

    def server(self, client: str) -> dict[str, Any]:
        server: dict[str, Any] = {"command": self.program[0]}
        server["args"] = [*self.program[1:], "mcp", "--client", client]
        return server | ({"env": {"GITMEM_HOME": self.home}} if self.home else {})


def _for_any_shell(word: str) -> str:
    """On Windows a client may use bash or PowerShell, where a line cannot begin with a quote."""

    def quoted(part: re.Match[str]) -> str:
        return f"'{part[0]}'" if part[1] else f'"{part[0]}"'

    return _SPECIAL.sub(quoted, word.replace("\\", "/"))


class Registered(NamedTuple):
    hooks: dict[str, str]
    """The command for each event."""
    server: dict[str, Any] | None
    obstacles: list[tuple[str, str]]
    """What else in the client's settings keeps them from working, each with the next step."""
    outdated: str = ""
    """What is amiss with an earlier version's entries, which still work."""
    against_gates: Sequence[tuple[str, str]] = ()
    """What keeps the hook before a tool call from stopping it, each with the next step."""


def this_command(home: str) -> Command:
    """By full path, since a client that is started from a desktop has another PATH.

    -P keeps the project's files off the path.
    """
    usual = os.path.abspath(os.path.expanduser(os.path.join("~", ".gitmem")))
    return Command([sys.executable, "-P", "-m", "gitmem"], None if home == usual else home)


def is_ours(handler: object) -> bool:
    return isinstance(handler, dict) and bool(_OURS.search(str(handler.get("command"))))


def handlers(file: SettingsFile) -> Iterator[tuple[str, int, int, dict[str, Any]]]:
    """Each with its event, its group's position, and its position in the group.

    For a client that has no groups, each handler is one.
    """
    for event, groups in table(file.data, "hooks").items():
        if not isinstance(groups, list):
            continue
        for number, group in enumerate(groups):
            for position, handler in enumerate(_members(group)):
                if isinstance(handler, dict):
                    yield event, number, position, handler


def _members(group: object) -> list[object]:
    members = group.get("hooks", [group]) if isinstance(group, dict) else None
    return members if isinstance(members, list) else []


def commands(file: SettingsFile, client: Client | None = None) -> dict[str, str]:
    """By gitmem's name for each event."""
    names = {theirs: ours for ours, theirs in client.event_names.items()} if client else {}
    return {names.get(e, e): each["command"] for e, _, _, each in handlers(file) if is_ours(each)}


def hindrances(file: SettingsFile, client: Client) -> list[tuple[str, str]]:
    """What a person has changed in the hook before a tool call, so that it stops no command."""
    found, name = [], client.event_names.get("PreToolUse", "PreToolUse")
    for event, number, _, handler in handlers(file):
        if event != name or not is_ours(handler):
            continue
        hook = f"its {name} hook in {file.path}"
        if not _lets_in(text(file.data["hooks"][name][number], "matcher"), client.shell_tool):
            step = f"delete that matcher, and run `gitmem install {client.name}` again"
            found.append((f"the matcher of {hook} leaves out {client.shell_tool}", step))
        if handler.get("async"):
            found.append((f"{hook} is async", "remove that setting"))
    return found


def _lets_in(matcher: str, tool: str) -> bool:
    """A matcher is a list of names or a regular expression, and `*` stands for every tool."""
    try:
        return bool(re.search(matcher, tool)) or tool in re.split(r"[\s,|]+", matcher)
    except re.error:
        return True


def put(file: SettingsFile, command: Command | None, client: Client) -> None:
    """Leave exactly one hook of gitmem's for each event or, with no command, none."""
    events = {client.event_names.get(event, event): event for event in client.events}
    wanted = {name: client.handler(command, e) for name, e in events.items()} if command else {}
    if wanted and not (file.data or client.groups_hooks):
        file.data["version"] = 1
    for name, number, position, handler in reversed(list(handlers(file))):
        if not is_ours(handler):
            continue
        groups = file.data["hooks"][name]
        members = _members(groups[number])
        if name in wanted:
            handler.update(wanted.pop(name))
            # A matcher must not narrow the person's own hooks, or replace one that they chose.
            if events[name] in client.matchers and len(members) == 1:
                groups[number].setdefault("matcher", client.matchers[events[name]])
        else:
            del members[position]
            if not members:
                del groups[number]
            file.prune("hooks", name)
    for name, handler in wanted.items():
        file.part("hooks", name, kind=list).append(_group(client, events[name], handler))


def _group(client: Client, event: str, handler: dict[str, Any]) -> dict[str, Any]:
    matcher = {"matcher": client.matchers[event]} if event in client.matchers else {}
    return matcher | ({"hooks": [handler]} if client.groups_hooks else handler)


def put_server(file: SettingsFile, server: dict[str, Any] | None) -> None:
    """What the person has added to the server's entry, such as a timeout, stays."""
    if server:
        entry = file.part("mcpServers", "gitmem")
        if "env" in server:
            server = server | {"env": file.part("mcpServers", "gitmem", "env") | server["env"]}
        elif isinstance(entry.get("env"), dict):
            entry["env"].pop("GITMEM_HOME", None)
        entry |= server
    elif "mcpServers" in file.data:
        file.part("mcpServers").pop("gitmem", None)
        file.prune("mcpServers")
