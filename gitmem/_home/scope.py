"""A scope's name and its place on disk."""

from __future__ import annotations

import os
import re

from gitmem._home import disk, kinds
from gitmem._home.home import Home
from gitmem._home.kinds import ScopeKind
from gitmem._home.state import FIX
from gitmem.errors import InvalidInput, StoreError

BRANCH = "refs/heads/main"
_ID = re.compile(r"\w[\w.-]{0,127}", re.ASCII)
_SLUG = re.compile(r"[\w-][\w.-]{0,219}", re.ASCII)


def is_id(text: str) -> bool:
    """An id is a folder on every platform, and part of a git branch's name."""
    if ".." in text or text.endswith((".", ".lock")):
        return False
    return bool(_ID.fullmatch(text)) and disk.is_possible_name(text)


def _is_slug(text: str) -> bool:
    return bool(_SLUG.fullmatch(text))


class Damaged(StoreError):
    """A repository lacks an object, cannot be read, or was abandoned halfway by plain git."""

    def __init__(self, name: str, cause: str) -> None:
        super().__init__(f"the git repository of {name} is damaged: {cause}", FIX)
        self.name = name
        self.cause = cause


class Scope:
    """`global`, `project:<id>`, `session:<id>` or `team:<id>`. Making one creates nothing."""

    def __init__(self, home: Home, name: str) -> None:
        self.home = home
        self.name = name
        prefix, colon, self.id = name.partition(":")
        kind = kinds.BY_NAME.get(prefix)
        if kind is None or (colon and not kind.has_id) or (kind.is_cache and not _is_slug(self.id)):
            raise InvalidInput(
                f'"{name}" is not a scope', "use global, project:<id>, session:<id> or team:<id>"
            )
        if kind.has_id and not kind.is_cache and not is_id(self.id):
            raise InvalidInput(
                f'"{self.id}" is not a valid {kind.name} id',
                "use up to 128 letters, digits, dots, dashes and underscores, and no device's name",
            )
        self.kind: ScopeKind = kind
        self.folder = f"{kind.folder}/{self.id}" if kind.has_id else kind.folder
        area = "cache" if kind.is_cache else "memory"
        # A search makes one of these for each session, and `os.path.join` would be most of it.
        self.path = f"{home.path.rstrip(os.sep)}/{area}/{self.folder}".replace("/", os.sep)
        self.git_dir = f"{self.path}{os.sep}.git"

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Scope) and self.path == other.path

    def __hash__(self) -> int:
        return hash(self.name)

    @classmethod
    def of_kind(cls, home: Home, kind: ScopeKind, id: str) -> Scope:
        return cls(home, f"{kind.name}:{id}" if kind.has_id else kind.name)

    @classmethod
    def of_global(cls, home: Home) -> Scope:
        return cls(home, "global")

    @classmethod
    def of_project(cls, home: Home, id: str) -> Scope:
        return cls(home, f"project:{id}")

    @classmethod
    def of_session(cls, home: Home, id: str) -> Scope:
        return cls(home, f"session:{id}")

    @property
    def accepted(self) -> Scope:
        """Of a team scope: as much of it as this person accepted or wrote. Agents read that."""
        return Scope.of_kind(self.home, kinds.ACCEPTED, self.id)

    @property
    def for_agents(self) -> Scope:
        """What an agent gets that asks for this scope."""
        return self if self.kind.agents_read else self.accepted

    @property
    def for_people(self) -> Scope:
        """Where a person changes what agents get of this scope."""
        return Scope.of_kind(self.home, kinds.TEAM, self.id) if self.kind.is_of_team else self

    def __repr__(self) -> str:
        return f"Scope({self.name})"

    def exists(self) -> bool:
        return os.path.isdir(self.path)

    def file(self, path: str) -> str:
        """The absolute path of a file, given as it is named in git."""
        return os.path.join(self.path, *path.split("/"))

    def head(self) -> str | None:
        """The latest commit, read without loading git. None before the first."""
        if loose := disk.read(f"{self.git_dir}/{BRANCH}"):
            return loose.decode("ascii", "replace").strip()
        for line in (disk.read(os.path.join(self.git_dir, "packed-refs")) or b"").splitlines():
            if line.endswith(b" " + BRANCH.encode()):
                return line[:40].decode("ascii", "replace")
        return None


def scopes(home: Home, kind: ScopeKind | None = None) -> list[Scope]:
    """The scopes that exist in a store, or those of one kind, in a stable order."""
    found = []
    for each in [kind] if kind else kinds.STORED:
        folder = home.memory(each.folder)
        if not os.path.isdir(folder):
            continue
        if each.has_id:
            names = sorted(item.name for item in os.scandir(folder) if item.is_dir())
            found += [Scope.of_kind(home, each, name) for name in names if is_id(name)]
        else:
            found.append(Scope(home, each.name))
    return found


def scope_holding(home: Home, path: str) -> Scope | None:
    """The scope in whose folder a file lies, if any."""
    memory = os.path.join(os.path.realpath(home.memory()), "")
    real = os.path.realpath(path)
    if not real.startswith(memory):
        return None
    folder, id, *_ = [*real.removeprefix(memory).split(os.sep), ""]
    for kind in kinds.STORED:
        if kind.folder == folder and (is_id(id) or not kind.has_id):
            return Scope.of_kind(home, kind, id)
    return None
