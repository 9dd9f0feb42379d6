"""The writers' prompts: the files here, or a person's own in `$GITMEM_HOME/prompts/`."""

import os

from gitmem._entries import limits
from gitmem._home import disk
from gitmem._home.home import Home
from gitmem._text import to_text
from gitmem.errors import InvalidInput

WRITERS = ("checkpoint", "dream", "learn", "distill", "profile")
_WITH_CUES = ("checkpoint", "dream", "learn")
_ON_GATES = {"checkpoint": ("gates",), "learn": ("gates",), "dream": ("gates", "gates-in-dream")}
_LONGEST = 64 * 1024


def path(home: Home, writer: str) -> str:
    own = os.path.join(home.path, "prompts", f"{writer}.md")
    return own if os.path.isfile(own) else _shipped(writer)


def text(home: Home, writer: str, *, with_gates: bool) -> str:
    """The writer's prompt, and after it the parts that cannot be overridden."""
    cues = ("cues",) if writer in _WITH_CUES else ()
    gates = _ON_GATES.get(writer, ()) if with_gates else ()
    fixed = (*cues, *gates, "evidence")
    return "\n\n".join(map(_read, (path(home, writer), *map(_shipped, fixed))))


def _shipped(name: str) -> str:
    return os.path.join(os.path.dirname(__file__), f"{name}.md")


def _read(file: str) -> str:
    data, hint = disk.read(file) or b"", "fix that file, or delete it to use gitmem's own prompt"
    try:
        prompt = to_text(data).strip()
    except limits.Unreadable as error:
        raise InvalidInput(f"the prompt {file} is not text", hint) from error
    if not prompt or len(data) > _LONGEST:
        raise InvalidInput(f"the prompt {file} is empty, or longer than 64 KB", hint)
    return prompt
