"""The agent clients that gitmem connects to. Each is a module here, with a `Client` as `CLIENT`."""

from importlib import import_module
from typing import TYPE_CHECKING

from gitmem import _lazy
from gitmem._clients.client import Client
from gitmem.errors import InvalidInput

__all__ = [
    "claude_dialogue",
    "claude_instructions",
    "codex_dialogue",
    "cursor",
    "gemini_dialogue",
    "listener",
    "notices",
    "registration",
    "settings_file",
    "turns",
    "vs_code",
]

if TYPE_CHECKING:
    from gitmem._clients import (
        claude_dialogue,
        claude_instructions,
        codex_dialogue,
        cursor,
        gemini_dialogue,
        listener,
        notices,
        registration,
        settings_file,
        turns,
        vs_code,
    )
else:
    __getattr__ = _lazy.modules(__name__, __all__)


NAMES = ("claude-code", "codex", "copilot", "opencode", "gemini", "cursor")


def named(name: str) -> Client:
    """Any name will do: a client that gitmem does not know gets the defaults."""
    if name not in NAMES:
        return Client(name)
    client: Client = import_module(f"{__name__}.{name.replace('-', '_')}").CLIENT
    return client


def known(name: str) -> Client:
    if name not in NAMES:
        raise InvalidInput(f'no client "{name[:80]}"', f"use one of {', '.join(NAMES)}")
    return named(name)


def every() -> list[Client]:
    return [named(name) for name in NAMES]
