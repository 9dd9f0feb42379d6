"""Which other projects an agent is at work in, so that their memory is recalled too.

This runs whenever recall does, and seldom finds one. Only then is `visited.py` loaded.
"""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import NamedTuple

from gitmem import _projects
from gitmem._agents import recall
from gitmem._agents.hook import LOCK_TIMEOUT, Hook
from gitmem._agents.recall import Moment, Reader
from gitmem._clients.client import table
from gitmem._home import conversations, given, kinds
from gitmem._home.home import Home
from gitmem._home.scope import Scope, is_id
from gitmem._projects import neighbours

_MOST_AT_ONCE = 3
_MOST_KNOWN = 50


class Visit(NamedTuple):
    project: str
    root: str
    scopes: list[Scope]
    """Those to recall from. For a file, global memory is among them: its globs start at `root`."""
    is_first: bool
    """Whether the agent touches one of its files, and has yet to be given its memory."""


def mark_of(project: str) -> given.EntryKey:
    """Stands among the entries that a reader has seen, to say that it had that project's start."""
    return "visited", project


def may_visit(home: Home, project: str) -> bool:
    """What an agent learns may end up in its own project, which others must then not be reading."""
    return is_id(project) and not _projects.shared.is_shared(Scope.of_project(home, project))


class Visits:
    """`known` is the project of each top that the conversation has met. It is added to."""

    def __init__(self, home: Home, project: str, root: str, known: dict[str, str]) -> None:
        self._home, self._project, self._root = home, project, root
        self.known = dict(known)

    def at(self, moment: Moment, reader: Reader, *, is_prompt: bool) -> list[Visit]:
        """Those of its files, and of the agent's folder. A prompt may be about any earlier one."""
        touched = [top for file in moment.files for top in self._holding(os.path.dirname(file))]
        folders = [] if moment.files else moment.folders
        around = [top for folder in folders for top in self._holding(folder)]
        earlier = list(self.known) if is_prompt else []
        tops = dict.fromkeys([*touched, *around, *earlier])
        if not tops:
            return []
        seen = given.Given(self._home, reader.session).has(reader.agent)
        visits: dict[str, Visit] = {}
        for top in tops:
            project = self._project_at(top)
            scopes = self._scopes(project, with_global=top in touched)
            is_new = mark_of(project) not in seen
            if scopes and (top in touched or top in around or not is_new):
                visits.setdefault(project, Visit(project, top, scopes, is_new and top in touched))
        if not (visits and may_visit(self._home, self._project)):
            return []
        return list(visits.values())[:_MOST_AT_ONCE]

    def around(self, folders: Iterable[str]) -> Iterator[tuple[list[Scope], str]]:
        """For each other project that holds one of these: its scopes, and its top."""
        for top in dict.fromkeys(top for folder in folders for top in self._holding(folder)):
            if scopes := self._scopes(self._project_at(top), with_global=True):
                yield scopes, top

    def _holding(self, folder: str) -> list[str]:
        return neighbours.holding(self._home, folder, self._root)

    def _project_at(self, top: str) -> str:
        if top in self.known:
            return str(self.known[top])
        identity = _projects.projects.identify(self._home, top)
        # A `.git` that is broken makes no checkout.
        project = identity.id if identity.checkout and identity.checkout.worktree == top else ""
        if len(self.known) < _MOST_KNOWN:
            self.known[top] = project
        return project

    def _scopes(self, project: str, *, with_global: bool) -> list[Scope]:
        """None if it has no memory, or is the conversation's own project in another worktree."""
        own = recall.scopes(self._home, self._project)
        scopes = recall.scopes(self._home, project)
        its = [each for each in scopes if each.kind is not kinds.GLOBAL and each not in own]
        return scopes if its and with_global else its


@contextmanager
def of(hook: Hook) -> Iterator[Visits]:
    """The projects that it meets are kept in the conversation's record."""
    known = table(hook.record, "others")
    visits = Visits(hook.home, *hook.place(), known)
    yield visits
    if hook.session and visits.known != known:
        with conversations.changing(hook.home, hook.session, LOCK_TIMEOUT) as hook.record:
            hook.record["others"] = table(hook.record, "others") | visits.known
