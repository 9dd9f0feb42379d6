"""A history without what was purged from it.

A purge bears on every commit that was made without knowledge of it, which is every commit that
does not descend from its announcement. The result depends on the commits and the purges alone, so
machines that rewrite one history apart arrive at the same commits.
"""

import re
from collections.abc import Callable, Container, Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

import pygit2
from pygit2.enums import FileMode, ObjectType

from gitmem._entries import sequences
from gitmem._entries.diff import Delta, Operation
from gitmem._purge.eraser import Eraser, Loss
from gitmem._short import short_rev
from gitmem._store import message, purge_log
from gitmem._store.history import Commit
from gitmem._store.message import Trailer
from gitmem._store.purge_log import Purge
from gitmem._store.repository import Repository
from gitmem._store.snapshot import Snapshot
from gitmem._store.summary import summarise

_NAMING: tuple[Trailer, ...] = (
    "Machine",
    "Agent",
    "Session",
    "Project",
    "Origin",
    "Artifacts",
    "Branch",
)
"""The trailers that hold a person's words. The rest are gitmem's own ids and numbers."""
_CITES = re.compile(r"(Roll back (?:part of )?|Restore to )([0-9a-f]{7}): ")
_SIGNATURE = re.compile(r"(author|committer) (.*) <(.*)>( -?\d+ [+-]\d+)")


class CommitGraph:
    """All the commits that some tips reach, each after its parents."""

    def __init__(self, repository: Repository, tips: Iterable[str | None]) -> None:
        self.commits: dict[str, Commit] = {}
        self.purges: dict[str, Purge] = {}
        self.knew: dict[str, frozenset[str]] = {}
        """For each commit, the purges that it announces or descends from."""
        stack = [Commit(repository, tip) for tip in tips if tip]
        while stack:
            commit = stack[-1]
            if waiting := [id for id in commit.parents if id not in self.commits]:
                stack += [Commit(repository, id) for id in waiting]
                continue
            self.commits.setdefault(commit.id, stack.pop())
            knew = frozenset[str]().union(*(self.knew[id] for id in commit.parents))
            if purge := purge_log.read(commit.trailers):
                knew |= {self.purges.setdefault(purge.id, purge).id}
            self.knew[commit.id] = knew


class Extent(NamedTuple):
    revisions: int
    files: tuple[str, ...]
    losses: Sequence[Loss]


def extent(
    past: CommitGraph,
    purges: Sequence[Purge],
    *,
    among: Container[str] | None = None,
    spare_marked: bool = False,
) -> Extent:
    """What purges would change in a history. Nothing is written."""
    eraser = Eraser(purges, spare_marked=spare_marked)
    trees: dict[tuple[str, str], bool] = {}
    files: set[str] = set()
    losses: list[Loss] = []

    def holds(item: pygit2.Object, path: str) -> bool:
        if (key := (path, str(item.id))) not in trees:
            if isinstance(item, pygit2.Tree):
                inside = [holds(each, f"{path}/{_name(each)}") for each in _items(item)]
                trees[key] = any(inside)
            else:
                found = eraser.losses(path[1:], item.read_raw())
                losses.extend(found or ())
                trees[key] = found is not None or bool(eraser.find(path))
                files.update([eraser.name(path[1:])] if trees[key] else ())
        return trees[key]

    count, ids = 0, {purge.id for purge in purges}
    for id, commit in past.commits.items():
        if not ids <= past.knew[id] and (among is None or id in among):
            tree = commit.repository.object(commit.tree, pygit2.Tree)
            count += holds(tree, "") or any(map(eraser.find, _words(commit)))
    return Extent(count, tuple(sorted(files)), losses)


def _words(commit: Commit) -> Iterator[str]:
    """What a person or a model may have put in a commit, outside its files."""
    yield from (part for match in _signatures(commit) for part in match.group(2, 3))
    if "Kind" not in commit.trailers:
        yield commit.message
        return
    yield commit.summary
    yield from (op.reason for op in commit.operations if op.reason)
    yield from (commit.trailers[key] for key in _NAMING if key in commit.trailers)


def _signatures(commit: Commit) -> Iterator[re.Match[str]]:
    header = commit.repository.object(commit.id, pygit2.Commit).read_raw().partition(b"\n\n")[0]
    return filter(None, map(_SIGNATURE.fullmatch, header.decode("utf-8", "replace").split("\n")))


def _items(tree: pygit2.Tree) -> Iterator[pygit2.Object]:
    return (item for item in tree if item.filemode != FileMode.COMMIT)


def _name(item: pygit2.Object) -> str:
    return (item.raw_name or b"").decode("utf-8", "surrogateescape")


class Rewrite:
    """`like` is another machine's version of this history, already in the same repository.

    Where it has the same change with the same parents and files, that commit is taken, so that
    even two versions of gitmem agree. A commit with other files never replaces one of ours.

    The announcements of the purges in `unannounced` become revisions that say nothing of them.
    """

    def __init__(
        self,
        repository: Repository,
        purges: Sequence[Purge],
        like: CommitGraph | None = None,
        unannounced: Container[str] = (),
    ) -> None:
        self.new: dict[str, str] = {}
        """What became of each commit."""
        self._repository = repository
        self._purges = purges
        self._unannounced = unannounced
        self._twins = {
            (each.change, each.time, each.tree, *each.parents): each.id
            for each in (like.commits.values() if like else ())
        }
        self._erasers: dict[frozenset[str], Eraser] = {}
        self._objects: dict[tuple[Eraser, str, str], str] = {}
        self._met: list[str] = []
        self._removed: set[str] = set()
        self._reworded: set[str] = set()
        self._by_prefix: dict[str, str] = {}

    def run(
        self, past: CommitGraph, clean: Container[str] = (), progress: Callable[[str], object] = str
    ) -> Mapping[str, str]:
        """`clean` commits, whose ancestors are clean too, are not read."""
        purged = [_with_rewordings(purge, past) for purge in self._purges]
        for id, commit in past.commits.items():
            progress(f"Rewriting revision {len(self.new) + 1} of {len(past.commits)}")
            unknown = frozenset(purge.id for purge in purged) - past.knew[id]
            if unknown not in self._erasers:
                binding = (purge for purge in purged if purge.id in unknown)
                self._erasers[unknown] = Eraser(binding, met=self._met)
            self.new[id] = id if id in clean else self._commit(commit, self._erasers[unknown])
            self._by_prefix[short_rev(id)] = id
        return self.new

    def _commit(self, commit: Commit, eraser: Eraser) -> str:
        tree = self._tree(self._repository.object(commit.tree, pygit2.Tree), eraser)
        parents = list(dict.fromkeys(self.new[id] for id in commit.parents))
        if twin := self._twins.get((commit.change, commit.time, tree, *parents)):
            return twin
        is_silenced = commit.trailers.get("Purge", "") in self._unannounced
        is_same = (tree, parents) == (commit.tree, commit.parents) and not is_silenced
        if is_same and not any(map(eraser.find, _words(commit))):
            return commit.id
        header = [f"tree {tree}", *(f"parent {id}" for id in parents)]
        for role, name, email, time in (match.groups() for match in _signatures(commit)):
            name, email = ("gitmem" if eraser.find(each) else each for each in (name, email))
            header.append(f"{role} {name} <{email}>{time}")

        def write(text: str) -> str:
            raw = "\n".join([*header, "", text]).encode("utf-8", "replace")
            return str(self._repository.git.odb.write(ObjectType.COMMIT, raw))

        if is_silenced:
            trailers = commit.trailers.items()
            kept = {key: value for key, value in trailers if not key.startswith(purge_log.TRAILERS)}
            return write(message.write("Rewrite history", (), kept))
        if "Kind" in commit.trailers:
            return write(self._message(commit, eraser, tree, parents))
        # Its id was its name, and now that name has to be written down.
        text = eraser.text(commit.message).rstrip()
        return write(text + ("\n" if commit.trailers else f"\n\nGitmem-Change: {commit.id}\n"))

    def _tree(self, tree: pygit2.Tree, eraser: Eraser) -> str:
        if (key := (eraser, "", str(tree.id))) in self._objects:
            return self._objects[key]
        items: dict[str, tuple[int, str]] = {}
        names, changed = {_name(item) for item in tree}, False
        for item in tree:
            name, id = eraser.name(_name(item)), str(item.id)
            while name != _name(item) and (name in names or name in items):
                name = f"_{name}"
            if item.filemode == FileMode.TREE:
                id = self._tree(self._repository.object(id, pygit2.Tree), eraser)
            elif item.filemode != FileMode.COMMIT:
                id = self._blob(name, id, eraser)
            items[name] = item.filemode, id
            changed |= (name, id) != (_name(item), str(item.id))
        self._objects[key] = self._write_tree(items) if changed else str(tree.id)
        return self._objects[key]

    def _write_tree(self, items: Mapping[str, tuple[int, str]]) -> str:
        """By hand, since libgit2 refuses the odd names that plain git may have committed."""
        rows = sorted(
            (name.encode("utf-8", "surrogateescape") + b"/" * (mode == FileMode.TREE), mode, id)
            for name, (mode, id) in items.items()
        )
        raw = b"".join(
            b"%o %s\0%s" % (mode, name.removesuffix(b"/"), bytes.fromhex(id))
            for name, mode, id in rows
        )
        return str(self._repository.git.odb.write(ObjectType.TREE, raw))

    def _blob(self, name: str, id: str, eraser: Eraser) -> str:
        if (key := (eraser, name, id)) not in self._objects:
            data = self._repository.blob(id)
            erased = eraser.file(name, data)
            self._removed |= erased.removed
            self._reworded |= erased.reworded
            is_same = erased.data == data
            self._objects[key] = (
                id if is_same else str(self._repository.git.create_blob(erased.data))
            )
        return self._objects[key]

    def _message(self, commit: Commit, eraser: Eraser, tree: str, parents: list[str]) -> str:
        summary, operations = commit.summary, commit.operations
        ids = {id for op in operations for id in op.ids}
        gone = (ids & self._removed) | (ids & eraser.entries)
        # A reason may say what the entry said, in other words.
        operations = [op._replace(reason=None) if gone & {*op.ids} else op for op in operations]
        if commit.is_merge:
            operations = [op for op in operations if op.id not in gone]
        elif gone or ids & self._reworded:
            before = self._repository.snapshot(parents[0] if parents else None)
            after = Snapshot.of_tree(self._repository, tree)
            deltas = before.diff(after, operations)
            reasons = self._reasons_left(operations, [delta.operation() for delta in deltas])
            operations = [d.operation()._replace(reason=d.reason or reasons) for d in deltas]
            # An automatic subject quotes entries, perhaps only the start of the purged text.
            if gone or ("…" in summary and summary == summarise(commit.deltas(), ())):
                summary = summarise(deltas, ()) if deltas else "Change a purged entry"
        if (cites := _CITES.match(commit.summary)) and cites[2] in self._by_prefix:
            cited = Commit(self._repository, self.new[self._by_prefix[cites[2]]])
            summary = f"{cites[1]}{short_rev(cited.id)}: {cited.summary}"
        operations = [op._replace(reason=op.reason and eraser.line(op.reason)) for op in operations]
        trailers = {
            key: eraser.text(value) if key in _NAMING else value
            for key, value in commit.trailers.items()
        }
        return message.write(eraser.line(summary), operations, trailers)

    @staticmethod
    def _reasons_left(old: Sequence[Operation], new: Sequence[Operation]) -> str | None:
        """An entry without a stamp has another id now. Its reason is the one that nobody took."""
        taken = {op.id for op in new}
        left = {op.reason for op in old if op.id not in taken}
        return left.pop() if len(left) == 1 else None


def _with_rewordings(purge: Purge, past: CommitGraph) -> Purge:
    """A machine that had not heard of the purge may have given the entry another id.

    That is followed only where the new wording is the old one with a word or two put in.
    """
    ids, spared = set(purge.entries), set(purge.spared)
    for commit, op in rewordings(purge, past, ids):
        if op.id not in spared and any(_only_grew(delta, op.id) for delta in commit.deltas()):
            ids.add(op.id)
    return purge._replace(entries=tuple(sorted(ids)))


def rewordings(
    purge: Purge, past: CommitGraph, ids: set[str]
) -> Iterator[tuple[Commit, Operation]]:
    """Where one of these ids became another, without knowledge of the purge. `ids` may grow."""
    if ids:
        for id, commit in past.commits.items():
            if purge.id not in past.knew[id]:
                for op in commit.operations:
                    if op.op == "changed" and op.id not in ids and not ids.isdisjoint(op.sources):
                        yield commit, op


def _only_grew(delta: Delta, id: str) -> bool:
    if not (delta.before and delta.after and delta.after.id == id):
        return False
    old, new = (re.findall(r"\w+", node.block.text.casefold()) for node in delta.nodes[:2])
    return len(new) - len(old) <= min(2, len(old) // 4) and sequences.is_within(old, new)
