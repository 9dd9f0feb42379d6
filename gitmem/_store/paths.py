"""Which file names a scope may hold, and the files that have a role of their own."""

import re
import unicodedata
from collections.abc import Iterable, Mapping
from functools import lru_cache
from typing import Any

from gitmem import _entries
from gitmem._entries.metadata import short_name
from gitmem._home import disk
from gitmem.errors import InvalidInput

# These are compiled on first use, which a search of an unchanged scope never reaches.
_UNSAFE = (
    r"(?i)[\x00-\x1f\x7f\\\ud800-\udfff\u200c-\u200f\u202a-\u202e\u206a-\u206f\ufeff]"
    r"|(?:^|/)(?:[. ]*|\.git(?:attributes|ignore|modules)?[. ]*(?::[^/]*)?|git~\d)(?:/|$)"
    r"|^[a-z]:"
)
_EDITOR_FILE = (
    r"(?i)^(?:\.#|\._|~\$|\.~|#.*#$|\.goutputstream|\.ds_store$|thumbs\.db$|desktop\.ini$|4913$)"
    r"|(?:~|\.sw[a-p]|\.bak|\.orig|\.tmp|\.save|\.kate-swp|___jb_\w+___)$"
)

CLAUDE_FOLDER = "claude-code"
"""Where a project keeps Claude Code's own memory, once that is adopted."""

EXCLUDE = "*\n!*/\n!*.[mM][dD]\n.#*\n._*\n.~*\n~$*\n"
"""The same rules for plain git, so that `git status` agrees with gitmem."""

MAIN_FILE = "MEMORY.md"
CHECKPOINT_FILE = "checkpoint.md"
PROFILE_FILE = "PROFILE.md"
ARTIFACT_FILES = {
    "skill": "skills/{}/SKILL.md",
    "persona": "agents/{}.md",
    "command": "commands/{}.md",
}
_ARTIFACT_FOLDERS = (
    *(each.partition("{")[0] for each in ARTIFACT_FILES.values()),
    f"{CLAUDE_FOLDER}/",
)


def is_markdown(path: str) -> bool:
    return path[-3:].lower() == ".md"


@lru_cache(4096)
def is_editor_file(name: str) -> bool:
    return bool(re.search(_EDITOR_FILE, name))


@lru_cache(4096)
def is_safe(path: str) -> bool:
    """Whether a path stays inside its scope and out of git's own files, on every platform."""
    if re.search(_UNSAFE, path) or path.count("/") > 32 or len(path.encode()) > 1024:
        return False
    return len(path) < 60 or all(len(part.encode()) <= 255 for part in path.split("/"))


def folded(path: str) -> str:
    """Two paths that fold alike are one file on macOS or Windows."""
    return unicodedata.normalize("NFC", path).casefold()


class Names:
    """Admits paths one by one, and refuses any that would collide with an earlier one."""

    def __init__(self) -> None:
        self._files: set[str] = set()
        self._folders: set[str] = set()

    def admit(self, path: str) -> bool:
        name = folded(path)
        letters = enumerate(name) if "/" in name else ()
        folders = {name[:index] for index, letter in letters if letter == "/"}
        if name in self._files or name in self._folders or folders & self._files:
            return False
        self._files.add(name)
        self._folders |= folders
        return True


def topic_file(topic: str, existing: Iterable[str]) -> str:
    name = topic.removeprefix("MEMORY-").removesuffix(".md")
    return file_name(f"MEMORY-{short_name('topic', name, 'tests or deploys')}.md", existing)


def file_name(file: str, existing: Iterable[str]) -> str:
    """A memory file's name within its scope, spelled as it is there already."""
    path = file.replace("\\", "/").removeprefix("./")
    unusable = is_editor_file(path.rpartition("/")[2]) or not disk.is_possible_name(path)
    if not is_safe(path) or not is_markdown(path) or unusable:
        raise InvalidInput(
            f'"{file[:200]}" cannot be a memory file',
            "give a name inside the scope that ends in .md, such as notes/deploys.md",
        )
    wanted = folded(path)
    return next((each for each in existing if folded(each) == wanted), path)


def byte_budget(main: bytes, settings: Mapping[str, Any]) -> int:
    """The main file's budget, lowered where its lines are so short that their number binds.

    What cues take comes on top of it.
    """
    bare, most = _entries.cues.stripped(main), int(settings["memory_budget"])
    by_lines = len(bare) * int(settings["memory_lines"]) // (bare.count(b"\n") or 1)
    return min(most, by_lines or most) + len(main) - len(bare)


def is_artifact(path: str) -> bool:
    """Whether a file is for a client to read whole, so that it is neither tidied nor injected."""
    return path.startswith(_ARTIFACT_FOLDERS)
