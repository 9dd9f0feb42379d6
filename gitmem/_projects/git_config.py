"""Reads values from git's configuration files without starting git, where that is enough."""

import os

from gitmem._home import programs

_ESCAPES = {"n": "\n", "t": "\t", "b": "\b"}
_INCLUDE_DEPTH = 5
_OTHER_REPOSITORY = ("GIT_COMMON_DIR", "GIT_WORK_TREE", "GIT_CONFIG")


def read(path: str, depth: int = 0) -> list[tuple[str, str]]:
    """The file's `section.subsection.name` and value pairs in order; none if it is unreadable."""
    try:
        with open(path, encoding="utf-8-sig", errors="surrogateescape") as file:
            text = file.read()
    except (OSError, ValueError):
        return []
    pairs = []
    section = ""
    for line in text.replace("\\\n", "").split("\n"):
        line = line.strip()
        if line.startswith("["):
            header, _, line = line[1:].partition('"]' if '"]' in line else "]")
            name, quote, subsection = header.partition('"')
            section = name.strip().lower() + (f".{subsection}" if quote else "")
        name, equals, value = line.partition("=")
        if not equals or name.lstrip().startswith(("#", ";")):
            continue
        key, value = f"{section}.{name.strip().lower()}", _unquoted(value)
        if key == "include.path" and depth < _INCLUDE_DEPTH:
            pairs += read(os.path.join(os.path.dirname(path), os.path.expanduser(value)), depth + 1)
        else:
            pairs.append((key, value))
    return pairs


def read_global() -> list[tuple[str, str]]:
    if chosen := os.environ.get("GIT_CONFIG_GLOBAL"):
        return read(chosen)
    folder = os.environ.get("XDG_CONFIG_HOME") or os.path.expanduser("~/.config")
    return read(os.path.join(folder, "git", "config")) + read(os.path.expanduser("~/.gitconfig"))


def read_by_git(git_dir: str) -> list[tuple[str, str]]:
    """All that applies in a repository, conditional includes too; nothing if git cannot tell."""
    import subprocess  # noqa: PLC0415

    environment = {key: value for key, value in os.environ.items() if key not in _OTHER_REPOSITORY}
    try:
        command = [programs.require("git"), f"--git-dir={git_dir}", "config", "--list", "-z"]
        listed = subprocess.run(command, env=environment, capture_output=True, timeout=5).stdout
    except (OSError, subprocess.TimeoutExpired):
        return []
    return [row.partition("\n")[::2] for row in os.fsdecode(listed).split("\0") if row]


def _unquoted(value: str) -> str:
    kept = []
    quoted = False
    characters = iter(value)
    for character in characters:
        if character == "\\":
            escaped = next(characters, "")
            kept.append(_ESCAPES.get(escaped, escaped))
        elif character == '"':
            quoted = not quoted
        elif character in "#;" and not quoted:
            break
        else:
            kept.append(character)
    return "".join(kept).strip()
