"""The files of instructions that Claude Code loads by its default settings.

`own` is its own folder. A file that it loads only with the person's approval is left out.
"""

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from glob import escape, glob
from pathlib import Path

from gitmem import _entries
from gitmem._clients.client import folders_above, read_text

_GUIDES = ("CLAUDE.md", ".claude/CLAUDE.md", "CLAUDE.local.md")
_MOST_HOPS = 4
_NOT_READ = re.compile(r"(`+|~~~).*?\1|<!--.*?-->", re.DOTALL)
_IMPORT = re.compile(r"(?<!\S)@(\S+)")


def at_start(own: str, folder: str) -> Iterator[str]:
    places = folders_above(folder)
    users = _existing([own], ["CLAUDE.md"])
    guides = [file for file in _existing(places, _GUIDES) if file not in users]
    guides = guides or _existing(places, ["AGENTS.md"])
    users += [rule for rule in _rules([own]) if not _is_for_paths(rule)]
    guides += [rule for rule in _rules(_tool_folders(places)) if not _is_for_paths(rule)]
    yield from _with_imports(users, None)
    yield from _with_imports(guides, folder)


def on_reading(own: str, folder: str, files: Sequence[str]) -> list[str]:
    """The guides of the folders below its own, and every rule for certain paths."""
    existing = [os.path.dirname(file) for file in files if os.path.isfile(file)]
    if not existing:
        return []
    around = {place for each in existing for place in folders_above(each)}
    below = [place for place in sorted(around) if Path(place).parent.is_relative_to(folder)]
    above = _rules([own, *_tool_folders(folders_above(folder))])
    found = [*_existing(below, _GUIDES), *_rules(_tool_folders(below))]
    return _with_imports([*found, *filter(_is_for_paths, above)], folder)


def _existing(places: Iterable[str], names: Sequence[str]) -> list[str]:
    files = (os.path.normpath(os.path.join(place, name)) for place in places for name in names)
    return list(filter(os.path.isfile, files))


def _tool_folders(places: Iterable[str]) -> list[str]:
    return [os.path.join(place, ".claude") for place in places]


def _rules(folders: Iterable[str]) -> list[str]:
    patterns = (f"{escape(folder)}/rules/**/*.md" for folder in folders)
    return [rule for pattern in patterns for rule in glob(pattern, recursive=True)]


def _is_for_paths(rule: str) -> bool:
    front = _entries.front_matter.split(read_text(rule))[0]
    return bool(_entries.conditions.of_file(rule, front).paths)


def _with_imports(files: list[str], within: str | None) -> list[str]:
    found, latest = list(files), files
    for _ in range(_MOST_HOPS):
        named = {each for file in latest for each in _imports(file)}.difference(found)
        latest = sorted(each for each in named if not within or Path(each).is_relative_to(within))
        found += latest
    return found


def _imports(file: str) -> list[str]:
    names = _IMPORT.findall(_NOT_READ.sub(" ", read_text(file)))
    paths = (os.path.join(os.path.dirname(file), os.path.expanduser(name)) for name in names)
    return [os.path.realpath(path) for path in paths if os.path.isfile(path)]
