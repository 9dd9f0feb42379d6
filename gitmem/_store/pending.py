"""The team's changes that a person has not accepted: those that wait, and those rejected."""

from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

from gitmem._entries import document, limits
from gitmem._entries.diff import Delta
from gitmem._store import acceptance, paths
from gitmem._store.history import Commit, History, standing
from gitmem._store.purge_log import PurgeLog
from gitmem._store.snapshot import Snapshot


class Item(NamedTuple):
    key: str
    delta: Delta
    is_rejected: bool
    was_rejected: bool
    """Whether another change to its entry was rejected, and this one was not."""
    conflict: str | None
    """The id of the entry whose conflict it brings or settles."""

    @property
    def has_new_words(self) -> bool:
        old, new = self.delta.before, self.delta.after
        return bool(new and (not old or old.block.text != new.block.text))


class Pending:
    def __init__(self, team: History, accepted: History) -> None:
        self.team, self.accepted = team, accepted
        self.given = accepted.state()
        self.unreadable = dict(_unreadable(team, self.given))
        """The team's files that cannot be read, each with the reason. What was accepted stays."""
        self.offered = _with_files_of(self.given, team.state(), self.unreadable)
        self.difference = acceptance.Difference(self.given, self.offered)

    @cached_property
    def items(self) -> list[Item]:
        """Left out is what another machine accepted or purged, until that arrives in the team."""
        if not self.team.head or not self.difference.deltas:
            return []
        arrived = {commit.change for commit in self.team.walk()}
        rejected, ahead = set[str](), self._purged_ahead()
        for commit in decisions(self.accepted):
            rejected.update(commit.trailers.get("Declined", "").split())
            source = commit.trailers.get("Accepts")
            if source and source not in arrived:
                ahead.update(id for op in commit.operations for id in op.ids)
        nodes = (node for delta in self.difference.deltas for node in delta.nodes)
        split = {node.block.metadata.get("conflict") for node in nodes}
        found = []
        for delta in self.difference.deltas:
            if ahead.isdisjoint(node.id for node in delta.nodes):
                keys = acceptance.keys(delta)
                ids = (node.block.metadata.get("conflict", node.id) for node in delta.nodes)
                conflict = next((id for id in ids if id in split), None)
                is_rejected = not rejected.isdisjoint(keys)
                was_rejected = delta.node.id in rejected and not is_rejected
                found.append(Item(keys[0], delta, is_rejected, was_rejected, conflict))
        return found

    def _purged_ahead(self) -> set[str]:
        """To accept one of these would give agents a placeholder."""
        team, accepted = self.team.repository.scope, self.accepted.repository.scope
        log = PurgeLog(team.home)
        ahead = (each for each in log.made_in(accepted.name) if each not in log.made_in(team.name))
        return {id for purge in ahead for id in purge.entries}

    @property
    def waiting(self) -> list[Item]:
        return [item for item in self.items if not item.is_rejected]

    @cached_property
    def by_id(self) -> dict[str, Item]:
        """By the id that the entry has in the team, and the one that it was accepted with."""
        return {node.id: item for item in self.items for node in item.delta.nodes}


def decisions(accepted: History) -> Iterator[Commit]:
    """The acceptances and rejections that have not been undone, newest first."""
    for commit in standing(accepted.walk()):
        if "Accepts" in commit.trailers or "Declined" in commit.trailers:
            yield commit


def _unreadable(team: History, given: Snapshot) -> Iterator[tuple[str, str]]:
    state = team.state()
    for path in given.differing(state):
        if path in state.files and paths.is_markdown(path) and not state.document(path):
            try:
                document.parse(state.data(state.files[path]))
            except limits.Unreadable as error:
                yield path, error.message
    # A sync leaves out a file that is too large or is a link, so only history says why it is gone.
    missing = given.files.keys() - state.files.keys()
    for commit in team.walk():
        if not missing:
            return
        then = team.repository.snapshot(commit.id)
        yield from ((path, then.refused[path]) for path in missing & then.refused.keys())
        missing -= {*then.files, *then.refused}


def _with_files_of(given: Snapshot, team: Snapshot, wanted: dict[str, str]) -> Snapshot:
    if not wanted:
        return team
    return team.changed({path: given.document(path) for path in wanted})
