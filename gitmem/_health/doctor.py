"""Checking the store and the chain to each agent, and repairing what can be repaired."""

from __future__ import annotations

import json
import os
import shlex
import subprocess
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from copy import copy
from functools import partial
from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple

from gitmem import _clients, _gates, _recovery
from gitmem._agents import install
from gitmem._clients.client import Client
from gitmem._home import database, disk, faults, programs, state, trace
from gitmem._home.home import Home
from gitmem._home.scope import scopes
from gitmem._short import short_id
from gitmem._store.repair import permissions as modes
from gitmem._sync.routes import Routes
from gitmem._sync.sync_log import SyncLog
from gitmem._workspace import Workspace
from gitmem._writers import run_log
from gitmem._writers.model import backend_for, probe
from gitmem.errors import GitmemError
from gitmem.records import Check

_PROBE_SECONDS = 30
_OPTIONAL_EVENTS = ("PreToolUse", "PostToolUseFailure", "SubagentStart", "InstructionsLoaded")
"""The first release did not register these, and what it registered still works."""
_INITIALIZE = {
    "jsonrpc": "2.0",
    "id": 1,
    "method": "initialize",
    "params": {
        "protocolVersion": "2025-06-18",
        "capabilities": {},
        "clientInfo": {"name": "gitmem doctor", "version": "1"},
    },
}


def doctor(workspace: Workspace, fix: bool, model: bool = False) -> list[Check]:
    workspace = copy(workspace)
    workspace.timeout = 2.0
    found: list[Check] = []
    for name, check in (_CHECKS | ({"model": answering} if model else {})).items():
        workspace.progress(f"Checking {name}")
        found += (_check(name, each, fix) for each in _findings(check, workspace))
    return found


def _findings(
    check: Callable[[Workspace], Iterable[Finding]], workspace: Workspace
) -> Iterator[Finding]:
    try:
        yield from check(workspace)
    except (GitmemError, OSError) as error:
        cause = disk.cause(error)
        yield Finding("problem", cause.message, cause.hint)


def _check(name: str, finding: Finding, fix: bool) -> Check:
    status, detail, hint, repair = finding
    if repair and fix:
        try:
            status, detail, hint = "fixed", f"{detail}: {repair()}", ""
        except (GitmemError, OSError) as error:
            cause = disk.cause(error)
            detail, hint = f"{detail}, and the repair failed: {cause.message}", cause.hint
    elif repair:
        hint = hint or "`gitmem doctor --fix` repairs this"
    return Check(name=name, status=status, detail=detail, hint=hint or None)


class Finding(NamedTuple):
    status: str
    """`ok`, `warning` or `problem`."""
    detail: str
    hint: str = ""
    repair: Callable[[], str] | None = None
    """Returns what it did. It sets things aside, and never deletes what cannot be made again."""


def folder(workspace: Workspace) -> Iterator[Finding]:
    home = workspace.home
    home.create()
    for place in (home.path, os.path.dirname(state.LOCKS.place(home)), home.memory()):
        if os.path.isdir(place):
            probe = os.path.join(place, f"doctor.{os.getpid()}.tmp")
            disk.write(probe, bytes(1 << 16))
            disk.unlink(probe)
    yield Finding("ok", f"{home.path} can be written to")


def settings(workspace: Workspace) -> Iterator[Finding]:
    off = [key for key in ("enabled", "write_enabled") if not workspace.settings[key]]
    for key in off:
        yield Finding("warning", f"{key} is false", f"`gitmem config set {key} true` turns it on")
    if not off:
        yield Finding("ok", "they are valid, and memory is on")


def locks(workspace: Workspace) -> Iterator[Finding]:
    home = workspace.home
    held: list[Finding] = []
    shared = dict.fromkeys(["store", *(kind.lock for kind in state.TABLE if kind.lock)])
    for name in [*shared, *(scope.name for scope in scopes(home))]:
        try:
            with home.lock(name, 0 if held else workspace.timeout):
                pass
        except disk.Busy as error:
            held.append(Finding("problem", error.message, error.hint))
    yield from held or [Finding("ok", "none is held")]


def repositories(workspace: Workspace) -> Iterator[Finding]:
    every, sound = scopes(workspace.home), 0
    for scope in every:
        workspace.progress(f"Checking {scope.name}")
        with trace.tolerating("checking a busy scope", disk.Busy):
            if cause := _recovery.trouble(workspace, scope):
                repair = partial(_recovery.repair_scope, workspace, scope, fetch=True)
                yield Finding("problem", f"{workspace.name_of(scope)}: {cause}", repair=repair)
            sound += not cause
    if sound == len(every):
        yield Finding("ok", f"the history of each is whole ({sound:,} in all)")


def local_state(workspace: Workspace) -> Iterator[Finding]:
    broken = list(damaged_state(workspace.home))
    for kind, key in broken:
        repair = partial(_recovery.repair_state, workspace, kind, key)
        yield Finding("problem", f"{kind.path(workspace.home, key)} is damaged", repair=repair)
    if not broken:
        yield Finding("ok", "this machine's records are sound")


def damaged_state(home: Home) -> Iterator[tuple[state.State, str]]:
    """The files that cannot simply be made again, and cannot be read."""
    for kind in (each for each in state.TABLE if each.damage != "rebuild"):
        for key in kind.keys(home) if "{" in kind.pattern else [""]:
            path = kind.path(home, key)
            if kind.is_damaged(home, key) if path.endswith(".json") else database.is_damaged(path):
                yield kind, key


def permissions(workspace: Workspace) -> Iterator[Finding]:
    def tighten() -> str:
        modes.tighten(loose)
        return "made them private"

    def is_sheltered(path: Path) -> bool:
        """Agents, editors, libgit2 and tantivy follow the umask, below folders that are private.

        If one of those is not private, it is reported itself.
        """
        is_saved = path.parent.is_relative_to(memory)
        return is_saved or ".git" in path.parent.parts or path.is_relative_to(cache)

    home = workspace.home
    memory, cache = os.path.realpath(home.memory()), os.path.realpath(home.cache())
    loose = modes.loose(home.path)
    if exposed := [path for path in loose if not is_sheltered(path)]:
        more = f" and {len(loose) - 1} more" if loose[1:] else ""
        yield Finding("problem", f"other users can read {exposed[0]}{more}", repair=tighten)
    else:
        yield Finding("ok", "only you can read the store")


def writers(workspace: Workspace) -> Iterator[Finding]:
    yield Finding("ok", f"the backend is {backend_for(workspace.settings)}")
    for warning in run_log.warnings(workspace.home, workspace.scope):
        yield Finding("warning", warning, "`gitmem runs` has more")


def answering(workspace: Workspace) -> Iterator[Finding]:
    yield Finding("ok", probe(workspace))


def remotes(workspace: Workspace) -> Iterator[Finding]:
    routes, failed = Routes(workspace.home, workspace.settings), {}
    synced = [
        (scope, address) for scope in scopes(workspace.home) if (address := routes.address(scope))
    ]
    rows = {address.url: SyncLog(workspace.home, address).rows for _, address in synced}
    for scope, address in synced:
        if error := rows[address.url][scope.name].get("error"):
            failed[address.shown] = error
    for remote, error in failed.items():
        yield Finding(
            "warning", f"the last sync with {remote} failed: {error}", "run `gitmem sync`"
        )
    if not failed:
        yield Finding(
            "ok", f"scopes with a remote: {len(synced)}" if synced else "no scope has a remote"
        )


def recorded(workspace: Workspace) -> Iterator[Finding]:
    def clear() -> str:
        state.FAULTS.remove(workspace.home)
        return "cleared the record"

    found = faults.recent(workspace.home)
    for fault in found:
        when = time.strftime("%Y-%m-%d %H:%M", time.localtime(fault["time"]))
        detail = f"{fault['event'] or 'a call'} at {when}: {fault['cause']}"
        yield Finding("warning", detail, fault["hint"] or "`--fix` clears this record", clear)
    if not found:
        yield Finding("ok", "none has failed in the last week")


def clients(workspace: Workspace) -> Iterator[Finding]:
    connected = False
    for name, client in zip(_clients.NAMES, _clients.every(), strict=True):
        try:
            found = client.registered()
        except GitmemError as error:
            yield Finding("warning", error.message, error.hint)
            continue
        if found.hooks or found.server:
            connected = True
            problems = [
                Finding("problem", f"{name}: {what}", step) for what, step in found.obstacles
            ]
            if broken := _broken(workspace, client):
                repair = partial(_reinstall, workspace, name)
                problems.append(Finding("problem", f"{name}: {broken}", repair=repair))
            elif absent := [event for event in client.events if event not in found.hooks]:
                loss = "gates cannot work" if absent == ["PreToolUse"] else "recall is incomplete"
                detail = f"{name}: {loss} without hooks for {', '.join(absent)}"
                problems.append(Finding("warning", detail, f"run `gitmem install {name}` again"))
            elif found.outdated:
                detail = f"{name}: {found.outdated}"
                problems.append(Finding("warning", detail, f"run `gitmem install {name}` again"))
            yield from problems or [Finding("ok", f"{name}: the hooks and the MCP server answer")]
    if not connected:
        step = f"run `gitmem install CLIENT`, for one of {', '.join(_clients.NAMES)}"
        yield Finding("warning", "no agent is connected", step)


def gates(workspace: Workspace) -> Iterator[Finding]:
    lasting = (scope for scope in scopes(workspace.home) if scope.kind.is_lasting)
    found = [(s, rule) for s in lasting if s.kind.agents_read for rule in _gates.rules.of(s)]
    armed = sum(rule.standing == "armed" for _, rule in found)
    problems = [
        Finding(
            "problem",
            f"the gate of {short_id(rule.id)} cannot be read, so it stops nothing",
            f"`gitmem enforce{workspace.flag(scope.for_people)}` says why",
        )
        for scope, rule in found
        if rule.standing == "unreadable"
    ]
    if armed and not workspace.settings["enabled"]:
        step = "`gitmem config set enabled true` turns it on"
        problems.append(Finding("problem", "gates stop nothing: enabled is false", step))
    for client, (cause, step) in _gates.obstacles.every() if armed else ():
        problems.append(Finding("problem", f"gates stop nothing in {client}: {cause}", step))
    yield from problems or [Finding("ok", f"armed: {armed:,}" if armed else "none is armed")]


def _reinstall(workspace: Workspace, client: str) -> str:
    """Trust is the person's to give, by running `install` themselves."""
    install.install(workspace, client, wanted=True, trust=False, dry_run=False)
    if broken := _broken(workspace, _clients.known(client)):
        raise GitmemError(broken, "install gitmem again")
    return "registered it again"


def _broken(workspace: Workspace, client: Client) -> str | None:
    found = client.registered()
    if missing := [e for e in client.events if e not in found.hooks and e not in _OPTIONAL_EVENTS]:
        return f"no hook is registered for {', '.join(missing)}"
    if not isinstance(found.server, dict):
        return "the MCP server is not registered"
    try:
        # Any of its hooks would do, and this event starts no work.
        event = "UserPromptSubmit" if "UserPromptSubmit" in found.hooks else "SessionStart"
        hook = shlex.split(found.hooks[event].removeprefix("& "))
        hook[hook.index(event)] = "UserPromptSubmit"
        server = [found.server["command"], *found.server.get("args", ())]
        server_home = found.server.get("env", {}).get("GITMEM_HOME")
    except (ValueError, KeyError, TypeError, AttributeError):
        return "its entries for gitmem are malformed"
    hook_home = dict(pairwise(hook)).get("--home")
    for home in filter(None, (hook_home, server_home)):
        if not disk.is_same_place(str(home), workspace.home.path):
            return f"it uses another store, {home}"
    for words, given, expected in (
        (hook, {"cwd": "."}, b"gitmem-reminder"),
        (server, _INITIALIZE, b'"serverInfo"'),
    ):
        program = programs.find(str(words[0]))
        if not program:
            return f"there is no program {words[0]}"
        if expected not in _answer(
            [program, *map(str, words[1:])], given, keep_open=words is server
        ):
            return f"`{shlex.join(map(str, words))}` does not answer"
    return None


def _answer(words: list[str], given: dict[str, Any], keep_open: bool) -> bytes:
    """The first line that a program prints. It is given an empty store, and changes nothing."""
    with disk.scratch() as folder, suppress(OSError):
        if "--home" in words:
            words[words.index("--home") + 1] = folder
        with subprocess.Popen(
            words,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env={**os.environ, "GITMEM_HOME": folder, "GITMEM_WRITER": ""},
        ) as process:
            assert process.stdin and process.stdout
            timer = threading.Timer(_PROBE_SECONDS, process.kill)
            timer.start()
            try:
                process.stdin.write(json.dumps(given).encode() + b"\n")
                process.stdin.flush() if keep_open else process.stdin.close()
                return process.stdout.readline()
            finally:
                timer.cancel()
                process.kill()
    return b""


_CHECKS: dict[str, Callable[[Workspace], Iterable[Finding]]] = {
    "store": folder,
    "settings": settings,
    "locks": locks,
    "state": local_state,
    "scopes": repositories,
    "permissions": permissions,
    "writers": writers,
    "sync": remotes,
    "hooks": recorded,
    "agents": clients,
    "gates": gates,
}
