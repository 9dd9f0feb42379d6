"""One state of a scope's files, parsed only as far as a question needs."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any, TypeVar
from zlib import crc32

import pygit2
from pygit2.enums import FileMode

from gitmem._entries import document, excerpt, lifetimes, limits, metadata
from gitmem._entries.blocks import Block
from gitmem._entries.diff import Delta, Operation, diff
from gitmem._entries.document import Document
from gitmem._entries.lifetimes import Lifetime
from gitmem._entries.tree import Files, Node, Tree, file_order
from gitmem._store import claims, paths
from gitmem._store.worktree import blob_id
from gitmem.errors import StoreError
from gitmem.records import Entry

if TYPE_CHECKING:
    from gitmem._store.repository import Repository

_Key = TypeVar("_Key")
_Value = TypeVar("_Value")
_MOST_FILES = 50_000
_MOST_RELATED = 20
_FEW_IDS = 200
_PARSED_BYTES = 6 * 1024 * 1024
_parsed: dict[str, Document] = {}
"""Recently parsed blobs, oldest first. A blob's id names its bytes, so none goes stale."""
_latest: dict[str, str] = {}
"""The blob last parsed at each path, which the next one there is likely to resemble."""
_limited: dict[str, list[tuple[str, str | None, str | None]]] = {}
"""By blob, the claim, `expires` and `supersedes` of the entries that have either key."""
_SOUGHT = (*lifetimes.KEYS, "conflict=")
_mentioned: dict[str, list[str]] = {}
"""By blob, which of those words it holds."""


def _keep(cache: dict[_Key, _Value], key: _Key, value: _Value) -> None:
    if len(cache) > _MOST_FILES:
        cache.clear()
    cache[key] = value


def _remember(path: str, blob: str, parsed: Document) -> Document:
    _parsed[blob], _latest[path] = parsed, blob
    if len(_parsed) % 8 == 0 or len(parsed.data) > 256 * 1024:
        size = 0
        for count, (id, each) in enumerate(reversed(list(_parsed.items()))):
            size += len(each.data) + 2000
            if size > _PARSED_BYTES and count > 3:
                _parsed.pop(id, None)
    return parsed


class Snapshot:
    def __init__(
        self,
        repository: Repository,
        files: Mapping[str, str],
        commit: str | None = None,
        unwritten: Mapping[str, bytes] = {},
        refused: Mapping[str, str] = {},
    ) -> None:
        self.repository = repository
        self.files = files
        """Blob ids by path. Only regular files at safe paths are ever here."""
        self.commit = commit
        self.unwritten = unwritten
        """The bytes of blobs that git does not hold yet."""
        self.refused = refused
        """What else the commit holds, and why gitmem will not take it."""
        self._given: dict[str, Document] = {}
        """Blobs that stay parsed. A large import or diff has more than `_parsed` keeps."""

    @classmethod
    def of_commit(cls, repository: Repository, commit: str | None) -> Snapshot:
        root = str(repository.object(commit, pygit2.Commit).tree_id) if commit else None
        return cls.of_tree(repository, root, commit)

    @classmethod
    def of_tree(
        cls, repository: Repository, root: str | None, commit: str | None = None
    ) -> Snapshot:
        files: dict[str, str] = {}
        refused: dict[str, str] = {}
        names = paths.Names()
        for count, (path, mode, id) in enumerate(_listing(repository, root, "") if root else ()):
            if count > _MOST_FILES:
                raise StoreError(
                    f"revision {commit or root:.7} holds more than "
                    f"the limit of {_MOST_FILES:,} files",
                    "remove the surplus with git, where that commit was made",
                )
            if mode == FileMode.TREE and paths.is_safe(path):
                continue
            if not paths.is_safe(path):
                refused[path] = "its name is not safe on every system"
            elif mode not in (FileMode.BLOB, FileMode.BLOB_EXECUTABLE):
                refused[path] = "it is a link or a submodule"
            elif id not in _parsed and repository.size(id) > limits.FILE_BYTES:
                refused[path] = limits.file_too_large().message
            elif not names.admit(path):
                refused[path] = "its name differs from another only in letter case"
            else:
                files[path] = id
        return cls(repository, files, commit, refused=refused)

    def data(self, blob: str) -> bytes:
        return self.unwritten[blob] if blob in self.unwritten else self.repository.blob(blob)

    def document(self, path: str) -> Document | None:
        """None for a file that is missing, is not markdown, or cannot be read as entries."""
        if path not in self.files or not paths.is_markdown(path):
            return None
        blob = self.files[path]
        if parsed := self._given.get(blob) or _parsed.get(blob):
            return parsed
        try:
            like = _parsed.get(_latest.get(path, ""), document.EMPTY)
            return _remember(path, blob, document.parse(self.data(blob), like))
        except limits.Unreadable:
            return None

    def changed(self, files: Mapping[str, Document | bytes | None]) -> Snapshot:
        """This state with some files replaced or, for None, removed."""
        blobs, unwritten, given = dict(self.files), dict(self.unwritten), dict(self._given)
        for path, content in files.items():
            if content is None:
                blobs.pop(path, None)
                continue
            data = content if isinstance(content, bytes) else content.data
            blob = blob_id(data)
            if blob != blobs.get(path):
                blobs[path], unwritten[blob] = blob, data
                if not isinstance(content, bytes):
                    given[blob] = _remember(path, blob, content)
        new = Snapshot(self.repository, blobs, None, unwritten)
        new._given = given
        return new

    def kept_parsed(self, wanted: Iterable[str]) -> Snapshot:
        """The same state, which parses these files only once, however large they are."""
        new = Snapshot(self.repository, self.files, self.commit, self.unwritten, self.refused)
        new._given = {self.files[path]: each for path, each in self._documents(wanted).items()}
        return new

    @cached_property
    def _claims(self) -> dict[str, str]:
        markdown = {path: blob for path, blob in self.files.items() if paths.is_markdown(path)}
        places = {blob: path for path, blob in markdown.items()}

        def read(blob: str) -> str:
            found = (self.document(places[blob]) or document.EMPTY).blocks
            claiming = [block for block in found if block.claim]
            stamped = [block.claim for block in claiming if block.stamped]
            return " ".join([*stamped, "\n", *(b.claim for b in claiming if not b.stamped)])

        known = claims.of_blobs(self.repository.scope, places, read, _parsed)
        return {path: known[blob] for path, blob in markdown.items()}

    @cached_property
    def _keepers(self) -> dict[str, str]:
        """For each claimed id, the file whose entry has it: a stamped one, or else the first."""
        keepers: dict[str, str] = {}
        last_first = sorted(self._claims, key=file_order, reverse=True)
        for stamped in (False, True):
            for path in last_first:
                ids = self._claims[path].split("\n")[not stamped]
                keepers.update(dict.fromkeys(ids.split(), path))
        return keepers

    def versions(self) -> dict[str, str]:
        """For each markdown file, a text that changes whenever its entries or their ids do.

        An id can change in a file that did not, when another file takes or frees that id.
        """
        versions = {path: self.files[path][:20] for path in self._claims}
        for path in self._with_duplicates():
            lost = [id for id in self._claims[path].split() if self._keepers[id] != path]
            versions[path] += f"{crc32(''.join(lost).encode()):x}"
        return versions

    def file_tree(self, path: str) -> Tree:
        """A tree of one file, with the ids that its entries have in the whole scope."""
        return self._tree_of({path})

    def _tree_of(self, wanted: set[str]) -> Tree:
        keepers = self._keepers
        return Tree(self._documents(wanted), lambda id: id in keepers and keepers[id] not in wanted)

    def lifetimes(self, limited: Iterable[Iterable[Any]]) -> list[Lifetime]:
        """From each file's `passages.lifetimes`, with the ids that they shorten made whole."""
        said = {id: (id, expires, older) for file in limited for id, expires, older in file}
        older = metadata.listed_ids(*(each[2] for each in said.values()))
        # An id that no file claims may be a duplicate's, which only the whole tree knows.
        ids: Iterable[str] = self._keepers if older else ()
        claimed = {id[:length] for length in set(map(len, older)) for id in ids}
        if not claimed.issuperset(older) and len(self._keepers) < len(self.claimed()):
            ids = [id for path in self._with_duplicates() for id in self.file_tree(path).by_id]
            ids += self._keepers
        return lifetimes.of(({id: (id, None, None) for id in ids} | said).values())

    def lapsed(self, day: str) -> dict[str, str]:
        """What `meaning.lapsed` finds, by id. It parses only the files that have such keys."""
        limited = {path: self._limited(path) for path in self.files if paths.is_markdown(path)}
        if not any(limited.values()):
            return {}
        for path in self._with_duplicates():
            nodes = self.file_tree(path).entries if limited[path] else []
            limited[path] = [(node.id, *_limits(node.block)) for node in nodes]
        return lifetimes.lapsed(self.lifetimes(limited.values()), day)

    def _limited(self, path: str) -> list[tuple[str, str | None, str | None]]:
        blob = self.files[path]
        if blob not in _limited:
            may_have = any(key in self._mentions(path) for key in lifetimes.KEYS)
            parsed = self.document(path) if may_have else None
            found = parsed.blocks if parsed else ()
            keyed = (each for each in found if not each.metadata.keys().isdisjoint(lifetimes.KEYS))
            _keep(_limited, blob, [(block.claim, *_limits(block)) for block in keyed])
        return _limited[blob]

    def in_conflict(self) -> list[Node]:
        """The entries that have rivals. It parses only the files that may hold any."""
        files = [path for path in self.files if "conflict=" in self._mentions(path)]
        tree = self.excerpt(files, lambda block: "conflict" in block.metadata)
        return [node for node in tree.entries if "conflict" in node.block.metadata]

    def _mentions(self, path: str) -> list[str]:
        if not paths.is_markdown(path):
            return []
        blob = self.files[path]
        if blob not in _mentioned:
            # UTF-16 has a zero in each of these letters.
            data = self.data(blob).lower().replace(b"\0", b"")
            _keep(_mentioned, blob, [word for word in _SOUGHT if word.encode() in data])
        return _mentioned[blob]

    def _with_duplicates(self) -> list[str]:
        kept = Counter(self._keepers.values())
        return [path for path, ids in self._claims.items() if kept[path] < ids.count(" ")]

    def claimed(self) -> list[str]:
        """One id for each entry; the same one twice where two entries claim it."""
        return " ".join(self._claims.values()).split()

    def holders(self, prefix: str) -> set[str]:
        """The files in which a claimed id begins with this."""
        spaced = f" {prefix}"
        return {p for p, ids in self._claims.items() if spaced in ids or ids.startswith(prefix)}

    def related(self, wanted: Iterable[str]) -> set[str]:
        """These files, and all others that claim one of their ids."""
        found = set(wanted)
        if all(path in found or not paths.is_markdown(path) for path in self.files):
            return found
        ids = {id for path in found for id in self._claims.get(path, "").split()}
        if not ids:
            return found
        others = {path: self.files[path] for path in self._claims.keys() - found}
        shared = claims.sharing(ids, {blob: self._claims[path] for path, blob in others.items()})
        return found | {path for path, blob in others.items() if blob in shared}

    def tree(self, wanted: Iterable[str] | None = None) -> Tree:
        """A tree of at least these files, in which their ids are right for the whole scope."""
        return Tree(self._documents(self.files if wanted is None else self.related(wanted)))

    def excerpt(self, wanted: Iterable[str], about: Callable[[Block], object]) -> Tree:
        """The same, but it may leave out any entry that it is not `about`."""
        return Tree(excerpt.around(self._documents(self.related(wanted)), about))

    def having(self, ids: Collection[str]) -> Tree:
        """A tree with these entries, if they are there. It may leave out any others."""
        if len(ids) > _FEW_IDS:
            return self.tree()
        holders = [self.holders(id) for id in ids]
        # An id that no file claims may be that of an entry which lost its claim to another.
        unclaimed = () if all(holders) else self._with_duplicates()
        return self.excerpt(set(unclaimed).union(*holders), lambda each: each.claim in ids)

    def _documents(self, wanted: Iterable[str]) -> dict[str, Document]:
        return {path: parsed for path in wanted if (parsed := self.document(path))}

    def entries(self, wanted: Iterable[str] | None = None) -> list[Entry]:
        chosen = set(self.files if wanted is None else wanted)
        scope = self.repository.scope.name
        return [node.record(scope) for node in self.tree(chosen).entries if node.path in chosen]

    def differing(self, *others: Snapshot) -> list[str]:
        items = (self.files.items() ^ other.files.items() for other in others)
        return sorted({path for differing in items for path, _ in differing}, key=file_order)

    def diff(self, new: Snapshot, recorded: Sequence[Operation] = ()) -> list[Delta]:
        files = self.differing(new)
        shared = self.related(files) | new.related(files) if files else set()
        if len(shared) <= len(files) + _MOST_RELATED:
            return _diff(self._documents(shared), new._documents(shared), recorded)
        # Many files share a line with these. Only those whose ids change need to be read.
        changed = {path for path, _ in self.versions().items() ^ new.versions().items()}
        return diff(self._tree_of(changed), new._tree_of(changed), recorded)

    def trees_against(self, new: Snapshot) -> list[Tree]:
        """The files that differ, here and there, whole."""
        return trees((self, new), self.differing(new))

    def excerpts_against(
        self, new: Snapshot, files: Collection[str] | None = None
    ) -> tuple[Tree, Tree]:
        """The files that differ, here and there, without most entries that they share in place."""
        mine, theirs = _lined_up((self, new), self.differing(new) if files is None else files)
        old, now = excerpt.of_difference(mine, theirs, ())
        return Tree(old), Tree(now)

    def diff_alone(self, new: Snapshot, recorded: Sequence[Operation]) -> list[Delta]:
        """Reads only the files that differ, so an id is wrong if another file claims it too."""
        files = self.differing(new)
        return _diff(self._documents(files), new._documents(files), recorded)


def _limits(block: Block) -> tuple[str | None, str | None]:
    return block.value("expires"), block.value("supersedes")


def _diff(old: Files, new: Files, recorded: Sequence[Operation]) -> list[Delta]:
    named = {id for operation in recorded for id in operation.ids}
    old, new = excerpt.of_difference(old, new, named)
    return diff(Tree(old), Tree(new), recorded)


def trees(snapshots: Sequence[Snapshot], wanted: Collection[str]) -> list[Tree]:
    """A tree for each snapshot, all over the same files."""
    return [Tree(files) for files in _lined_up(snapshots, wanted)]


def _lined_up(snapshots: Sequence[Snapshot], wanted: Collection[str]) -> list[dict[str, Document]]:
    shared = set(wanted).union(*(snapshot.related(wanted) for snapshot in snapshots if wanted))
    return [snapshot._documents(shared) for snapshot in snapshots]


def _listing(repository: Repository, tree: str, prefix: str) -> Iterator[tuple[str, int, str]]:
    for item in repository.object(tree, pygit2.Tree):
        # A slash inside one name is not a folder; as a backslash it is refused with the rest.
        name = (item.raw_name or b"").decode("utf-8", "surrogateescape").replace("/", "\\")
        yield prefix + name, item.filemode, str(item.id)
        if item.filemode == FileMode.TREE and paths.is_safe(prefix + name):
            yield from _listing(repository, str(item.id), f"{prefix}{name}/")
