"""Checking what a caller gives for an entry's type, scores, date and place."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping
from typing import Any

from gitmem._store import paths, times
from gitmem.errors import InvalidInput

Labels = Mapping[str, str | None]
"""Metadata to set, by its key in the comment. None takes a key away."""

MAIN_FILE = "MEMORY.md"
PROFILE_FILE = "PROFILE.md"
ARTIFACT_FILES = {
    "skill": "skills/{}/SKILL.md",
    "persona": "agents/{}.md",
    "command": "commands/{}.md",
}
_NAME = re.compile(r"\w(?:[\w.-]{0,62}\w)?")


def labels(
    type: str | None = None,
    confidence: float | None = None,
    importance: float | None = None,
    expires: str | None = None,
    pin: bool | None = None,
) -> dict[str, str | None]:
    found: dict[str, str | None] = {}
    if type is not None:
        found["type"] = _name("type", type, "rule, decision, context or fact")
    for key, name, value in (("conf", "confidence", confidence), ("imp", "importance", importance)):
        if value is not None:
            if not 0 <= value <= 1:
                raise InvalidInput(f"{name} cannot be {value:g}", "give a number from 0 to 1")
            found[key] = f"{round(value, 4) + 0:g}"
    if expires is not None:
        found["expires"] = _day(str(expires))
    if pin is not None:
        found["pin"] = "" if pin else None
    return found


def _name(what: str, text: str, examples: str) -> str:
    name = "-".join(text.lower().split())
    if not _NAME.fullmatch(name) or "--" in name:
        raise InvalidInput(
            f'"{text[:80]}" cannot be a {what}', f"use a short name, such as {examples}"
        )
    return name


def _day(text: str) -> str | None:
    if text.strip().lower() == "never":
        return None
    if not (moment := times.parse(text, future=True)):
        raise InvalidInput(f'"{text[:80]}" is not a date', 'use 2027-03-01, "in 2 weeks" or never')
    return moment.date().isoformat()


def topic_file(topic: str, existing: Iterable[str]) -> str:
    name = topic.removeprefix("MEMORY-").removesuffix(".md")
    return file_name(f"MEMORY-{_name('topic', name, 'tests or deploys')}.md", existing)


def file_name(file: str, existing: Iterable[str]) -> str:
    """A memory file's name within its scope, spelled as it is there already."""
    path = file.replace("\\", "/").removeprefix("./")
    unusable = paths.is_editor_file(path.rpartition("/")[2]) or not paths.is_writable_here(path)
    if not paths.is_safe(path) or not paths.is_markdown(path) or unusable:
        raise InvalidInput(
            f'"{file[:200]}" cannot be a memory file',
            "give a name inside the scope that ends in .md, such as notes/deploys.md",
        )
    folded = paths.folded(path)
    return next((each for each in existing if paths.folded(each) == folded), path)


def byte_budget(main: bytes, settings: Mapping[str, Any]) -> int:
    """The main file's budget, lowered where its lines are so short that their number binds."""
    by_lines = len(main) * int(settings["memory_lines"]) // (main.count(b"\n") or 1)
    return min(int(settings["memory_budget"]), by_lines or settings["memory_budget"])


def is_artifact(path: str) -> bool:
    """Whether a file is for a client to read whole, so that it is neither tidied nor injected."""
    folders = (each.partition("{")[0] for each in ARTIFACT_FILES.values())
    return path.startswith((*folders, f"{paths.CLAUDE_FOLDER}/"))
