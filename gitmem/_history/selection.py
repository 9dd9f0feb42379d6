"""Which revisions `log`, `diff`, `rollback` and the page act on: names, ranges and filters."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import takewhile
from typing import NamedTuple

import gitmem
from gitmem._entries import times
from gitmem._home.scope import Scope, scopes
from gitmem._store import lookup
from gitmem._store.history import Commit, History
from gitmem._workspace import Workspace
from gitmem.errors import Ambiguous, InvalidInput, NotFound
from gitmem.records import KINDS

_SHORTEST_PREFIX = 4


class Selection(NamedTuple):
    """The revisions that `revs` name, or else all, as far as they pass every filter."""

    revs: Sequence[str] = ()
    """Each is one revision, or `A..B`: those that B holds and A does not."""
    conversation: str | None = None
    kind: str | None = None
    machine: str | None = None
    author: str | None = None
    branch: str | None = None
    file: str | None = None
    since: str | None = None
    entry: str | None = None
    all_scopes: bool = False
    empty: bool = False
    """Whether runs that changed nothing count too."""

    @property
    def filters(self) -> dict[str, str]:
        return {key: value for key, value in self._asdict().items() if isinstance(value, str)}

    @property
    def is_wide(self) -> bool:
        """A conversation is not bound to one scope."""
        return self.all_scopes or self.conversation is not None

    @property
    def is_one(self) -> bool:
        return len(self.revs) == 1 and ".." not in self.revs[0] and not self.filters

    def __str__(self) -> str:
        """In a few words, for the subject of a rollback."""
        if self.conversation and len(self.filters) == 1:
            return f"conversation {self.conversation}"
        return " ".join([*self.revs, *(f"{key} {value}" for key, value in self.filters.items())])


class Selected(NamedTuple):
    history: History
    commits: Iterator[Commit]
    """Newest first. They are read as they are asked for."""


def select(workspace: Workspace, wanted: Selection) -> list[Selected]:
    """For each scope that the selection covers. A name must be known in one of them."""
    _check(wanted)
    if not wanted.is_wide:
        with workspace.reading() as history:
            return [Selected(history, commits(history, wanted, workspace.name))]
    found, missing = [], dict[str, NotFound]()
    known: set[str] = set()
    for scope in scopes(workspace.home):
        if not scope.kind.people_read or (workspace.agent and not scope.kind.agents_read):
            continue
        with workspace.reading(scope) as history:
            own = []
            for name in wanted.revs or [""]:
                try:
                    commits(history, wanted._replace(revs=[name] if name else ()), "any scope")
                    if name:
                        own.append(name)
                    known.add(name)
                except NotFound as error:
                    missing[name] = error
            with suppress(NotFound):
                if own or not wanted.revs:
                    found.append(Selected(history, commits(history, wanted._replace(revs=own), "")))
    for name in missing.keys() - known:
        raise missing[name]
    return _of_one_conversation(found, wanted.conversation) if wanted.conversation else found


def _check(wanted: Selection) -> None:
    # An unset shell variable must not quietly select everything.
    if "" in wanted.revs:
        raise NotFound('no revision ""', "name one, or leave the name out")
    if empty := [key for key, value in wanted.filters.items() if not value.strip()]:
        raise InvalidInput(f"the {empty[0]} is empty", "give it a value, or leave it out")
    if wanted.kind and wanted.kind.lower() not in KINDS:
        close = gitmem._spelling.closest(wanted.kind.lower(), KINDS)
        hint = f'did you mean "{close}"?' if close else f"the kinds are {', '.join(KINDS)}"
        raise InvalidInput(f'"{wanted.kind[:80]}" is not a kind of revision', hint)


def _of_one_conversation(found: list[Selected], prefix: str) -> list[Selected]:
    lists = [(each.history, list(each.commits)) for each in found]
    ids = {commit.trailers["Session"] for _, commits in lists for commit in commits}
    if len(ids := {prefix} & ids or ids) > 1:
        listed = ", ".join(sorted(ids)[:5])
        raise Ambiguous(f'"{prefix}" fits {len(ids)} conversations', f"give one of {listed}")
    return [
        Selected(history, iter([each for each in commits if each.trailers["Session"] in ids]))
        for history, commits in lists
    ]


def commits(history: History, wanted: Selection, where: str) -> Iterator[Commit]:
    """One scope's part of a selection, newest first. A wrong name is refused at once."""
    found = _named(history, wanted.revs, where) if wanted.revs else history.walk()
    if wanted.entry is not None:
        life = {c.id for c, _ in history.life(lookup.ever(history, wanted.entry, where))}
        found = (commit for commit in found if commit.id in life)
    if wanted.since is not None:
        since = times.required(wanted.since).timestamp()
        # A commit's clock is never behind its time, and falls as the walk goes on.
        found = takewhile(lambda commit: history.clock(commit) >= since * 1000 - 1000, found)
        found = (commit for commit in found if commit.time >= int(since))
    empty = wanted.empty or wanted.is_one
    return (each for each in found if _passes(each, wanted) and is_listed(each, empty=empty))


def is_listed(commit: Commit, *, empty: bool = False) -> bool:
    """A sync's merge is worth a line only if it raised conflicts."""
    return commit.number("Conflicts") > 0 if commit.is_merge else empty or not commit.is_empty


def _named(history: History, names: Sequence[str], where: str) -> Iterator[Commit]:
    found: dict[str, Commit] = {}
    for name in names:
        if ".." in name:
            start, end = name.split("..", 1)
            first, last = ends(history, start, end, where)
            found |= {each.id: each for each in History(history.repository, last).walk(first)}
        else:
            commit = lookup.resolve(history, name, where)
            found[commit.id] = commit
    return iter(sorted(found.values(), key=lambda each: (-history.clock(each), each.id)))


def ends(history: History, old: str, new: str, where: str) -> tuple[str | None, str | None]:
    """The two commits of a range. Before its history begins, a scope was empty."""

    def commit(name: str) -> str | None:
        try:
            return lookup.resolve(history, name, where, state=True).id
        except NotFound:
            if times.parse(name):
                return None
            raise

    return commit(old) if old else None, commit(new) if new else history.head


def _passes(commit: Commit, wanted: Selection) -> bool:
    session, asked = commit.trailers.get("Session", ""), wanted.conversation
    if asked and asked != (session[: len(asked)] if len(asked) >= _SHORTEST_PREFIX else session):
        return False
    exact = (
        (wanted.kind, commit.kind),
        (wanted.machine, commit.machine),
        (wanted.branch, commit.trailers.get("Branch", "")),
    )
    if any(asked and asked.casefold() != value.casefold() for asked, value in exact):
        return False
    if wanted.author and wanted.author.casefold() not in commit.author_and_address.casefold():
        return False
    if not wanted.file:
        return True
    before, after = map(commit.repository.snapshot, (commit.parent, commit.id))
    return within(wanted.file, *before.differing(after))


def within(file: str | None, *paths: str) -> bool:
    """Whether one of these paths is what the filter `file` names, or lies in it."""
    name = (file or "").replace("\\", "/").removeprefix("./").rstrip("/").casefold()
    return not name or any(f"{path.casefold()}/".startswith(f"{name}/") for path in paths)


def scope_of(selected: Selected) -> Scope:
    return selected.history.repository.scope
