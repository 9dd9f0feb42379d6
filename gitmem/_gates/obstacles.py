"""Why a gate cannot stop a call in a client that is connected."""

import shlex
from collections.abc import Iterator
from contextlib import suppress

from gitmem import _clients
from gitmem._clients.client import Client
from gitmem._clients.registration import Registered
from gitmem._home import programs, trace
from gitmem.errors import GitmemError


def every() -> Iterator[tuple[str, tuple[str, str]]]:
    """Each client's name, with the cause and the next step."""
    for client, found in _connected():
        if cause := _lack(found):
            yield client.name, (cause, f"run `gitmem install {client.name}` again")
        for obstacle in found.against_gates:
            yield client.name, obstacle


def sentences() -> Iterator[str]:
    """For a person who arms a gate."""
    for name, (cause, step) in every():
        yield f"Gates stop nothing in {name}, since {cause}; {step}."
    if not any(_connected()):
        yield "No agent is connected here, so it stops nothing yet; run `gitmem install CLIENT`."


def _lack(found: Registered) -> str:
    if "PreToolUse" not in found.hooks:
        return "it has no hook before a tool call"
    with suppress(ValueError):
        program = shlex.split(found.hooks["PreToolUse"].removeprefix("& "))[0]
        if not programs.find(program):
            return f"its hook starts {program}, which is not there"
    return ""


def _connected() -> Iterator[tuple[Client, Registered]]:
    for client in _clients.every():
        with trace.tolerating("reading a client's settings", GitmemError):
            found = client.registered()
            if found.hooks or found.server:
                yield client, found
