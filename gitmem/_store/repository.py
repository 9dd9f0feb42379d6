"""A scope's git repository: its objects, its branch and its index."""

import os
import re
import time
import zlib
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from typing import Any, TypeVar

import pygit2
from pygit2.enums import ConfigLevel, FileMode, Option, RepositoryOpenFlag

from gitmem._home import disk
from gitmem._home.scope import BRANCH, Damaged, Scope
from gitmem._projects import shared
from gitmem._store import open_packs, paths
from gitmem._store.snapshot import Snapshot

Result = TypeVar("Result")

# What the user's own git configuration could otherwise break, for those who run git in a scope.
_CONFIG = """\
[core]
\trepositoryformatversion = 0
\tbare = false
\tfilemode = false
\tautocrlf = false
\tlogAllRefUpdates = false
\tsharedRepository = 0600
\thooksPath = .git/hooks
\texcludesFile = .git/info/exclude
[commit]
\tgpgsign = false
[gc]
\tauto = 0
[merge "gitmem"]
\tname = gitmem's merge by entry
\tdriver = gitmem git-merge %O %A %B
[diff "gitmem"]
\tcommand = gitmem git-diff
"""
_ATTRIBUTES = "* -text -filter -ident -working-tree-encoding\n*.md merge=gitmem diff=gitmem\n"
OTHER_WORK = ("MERGE_HEAD", "CHERRY_PICK_HEAD", "REVERT_HEAD", "rebase-merge", "rebase-apply")

pygit2.option(Option.ENABLE_FSYNC_GITDIR, True)


def create(git_dir: str, *, bare: bool = False) -> None:
    """Lay out a repository by hand, which no template or default branch can affect."""
    draft = f"{git_dir}.{os.getpid()}.tmp" if bare else os.path.join(git_dir, "")
    for folder in ("objects/pack", "objects/info", "refs/heads", "info"):
        disk.make_dirs(os.path.join(draft, folder))
    config = _CONFIG.replace("bare = false", "bare = true") if bare else _CONFIG
    files = {"config": config, "info/exclude": paths.EXCLUDE, "info/attributes": _ATTRIBUTES}
    # HEAD comes last: it is what makes the folder a repository.
    for name, text in {**files, "HEAD": f"ref: {BRANCH}\n"}.items():
        disk.write(os.path.join(draft, name), text.encode())
    if bare:
        disk.replace(draft, git_dir)


def open_git(git_dir: str) -> pygit2.Repository:
    return open_packs.note(_opened(git_dir))


def _opened(git_dir: str) -> pygit2.Repository:
    try:
        return pygit2.Repository(git_dir, RepositoryOpenFlag.NO_SEARCH)
    except (pygit2.GitError, OSError):
        # libgit2 opens nothing while the user's configuration is broken, and gitmem needs none.
        for level in (ConfigLevel.GLOBAL, ConfigLevel.XDG, ConfigLevel.SYSTEM):
            pygit2.settings.search_path[level] = ""
        return pygit2.Repository(git_dir, RepositoryOpenFlag.NO_SEARCH)


def rows_of(tree: pygit2.Tree) -> list[tuple[bytes, bytes, bytes]]:
    """Each item's raw mode, name and id, in order. Iterating the tree costs ten times as much."""
    return re.findall(rb"(?s)([^ ]*) ([^\0]*)\0(.{20})", tree.read_raw())


@contextmanager
def explained(name: str) -> Iterator[None]:
    """Turn what libgit2 and the system raise into errors with a next step."""
    try:
        with disk.explained():
            yield
    except pygit2.GitError as error:
        if disk.is_about_the_disk(str(error)):
            raise disk.explain(OSError(str(error))) from error
        raise Damaged(name, str(error)) from error


class Repository:
    def __init__(self, scope: Scope, git_dir: str | None = None) -> None:
        """`git_dir` reads the scope's commits from another repository, such as a remote's copy."""
        self.scope = scope
        self.git_dir = git_dir or scope.git_dir
        self._git: pygit2.Repository | None = None
        self._checked: set[str] = set()
        self._snapshots: dict[str | None, Snapshot] = {}
        self._sizes: dict[str, int] = {}
        self._written: tuple[Mapping[str, str], str] | None = None
        """The files and the id of the last tree written."""

    @property
    def git(self) -> pygit2.Repository:
        if self._git is None:
            self._git = open_git(self.git_dir)
        return self._git

    def reopen(self) -> None:
        """After objects were deleted, which libgit2 would go on believing in."""
        if self._git is not None:
            self._git.free()
        self._git = None
        self._snapshots.clear()
        self._sizes.clear()
        self._written = None

    def exists(self) -> bool:
        """A garbled HEAD counts as none, so that `create` writes it again."""
        head = (disk.read(os.path.join(self.git_dir, "HEAD")) or b"").strip()
        return head.startswith(b"ref: refs/") or (len(head) == 40 and head.isalnum())

    def snapshot(self, commit: str | None) -> Snapshot:
        if commit not in self._snapshots:
            if len(self._snapshots) > 8:
                self._snapshots.clear()
            self._snapshots[commit] = Snapshot.of_commit(self, commit)
        return self._snapshots[commit]

    def object(self, id: str, kind: type[Result]) -> Result:
        self.check_loose(id)
        try:
            found = self.git.get(id)
        except (ValueError, pygit2.GitError, OSError) as error:
            raise Damaged(self.scope.name, f"object {id[:12]} cannot be read") from error
        if not isinstance(found, kind):
            raise Damaged(self.scope.name, f"object {id[:12]} is missing")
        return found

    def check_loose(self, id: str | None = None) -> None:
        """Call before libgit2 reads an object or, with no id, before it reads any that it likes."""
        for each in {id} if id else loose_objects(self.git_dir).keys() - self._checked:
            if each not in self._checked and is_cut_short(self.git_dir, each):
                raise Damaged(self.scope.name, f"object {each[:12]} is cut short or garbled")
            self._checked.add(each)

    def has(self, id: str) -> bool:
        return self.exists() and id in self.git.odb

    def blob(self, id: str) -> bytes:
        return self.object(id, pygit2.Blob).data

    def size(self, blob: str) -> int:
        if blob not in self._sizes:
            try:
                self._sizes[blob] = self.git.odb.read_header(blob)[1]
            except (KeyError, pygit2.GitError, OSError):
                return len(self.blob(blob))
        return self._sizes[blob]

    def find_commit(self, prefix: str) -> str | None:
        """Raises ValueError if several objects begin that way."""
        self.check_loose()
        found = self.git.get(prefix)
        return str(found.id) if isinstance(found, pygit2.Commit) else None

    def merge_base(self, first: str, second: str) -> str | None:
        if first == second:
            return first
        self.check_loose()
        base = self.git.merge_base(first, second)
        return str(base) if base else None

    def contains(self, head: str | None, commit: str) -> bool:
        return bool(head) and self.has(commit) and self.merge_base(str(head), commit) == commit

    def write_tree(self, files: Mapping[str, str], unwritten: Mapping[str, bytes]) -> str:
        builder = self.git.TreeBuilder()
        folders: dict[str, dict[str, str]] = {}
        for path, blob in files.items():
            name, _, rest = path.partition("/")
            if rest:
                folders.setdefault(name, {})[rest] = blob
                continue
            if blob in unwritten:
                self.git.create_blob(unwritten[blob])
            builder.insert(name, blob, FileMode.BLOB)
        for name, inner in folders.items():
            builder.insert(name, self.write_tree(inner, unwritten), FileMode.TREE)
        self._written = dict(files), str(builder.write())
        return self._written[1]

    def write_commit(
        self,
        tree: str,
        parents: Sequence[str],
        message: str,
        is_purged: Callable[[str], bool] = lambda _: False,
    ) -> str:
        seconds = int(time.time())
        name, email = ("gitmem" if is_purged(each) else each for each in self._author())
        author = pygit2.Signature(name, email, seconds, time.localtime(seconds).tm_gmtoff // 60)
        # libgit2's own `create_commit` reports success even when the disk was too full to write.
        text = self.git.create_commit_string(author, author, message, tree, list(parents))
        return str(self.git.odb.write(pygit2.enums.ObjectType.COMMIT, str(text).encode()))

    def _author(self) -> tuple[str, str]:
        login = os.environ.get("USER") or os.environ.get("USERNAME") or "gitmem"
        wanted = {"user.name": login, "user.email": f"{login}@{self.scope.home.machine}"}
        for key in wanted:
            with suppress(KeyError, ValueError, pygit2.GitError):
                wanted[key] = self.git.config[key] or wanted[key]
        if shared.goes_to_others(self.scope):
            at_work = shared.checkout_config(self.scope)
            wanted = {key: at_work.get(key) or value for key, value in wanted.items()}
        name, email = (
            "".join(c for c in value if c.isprintable() and c not in "<>").strip(" .,:;\"'\\")
            for value in wanted.values()
        )
        return name or "gitmem", email or "gitmem"

    def move_branch(self, commit: str) -> None:
        self._past_lock(f"{BRANCH}.lock", lambda: self.git.references.create(BRANCH, commit, True))

    def write_index(self, files: Mapping[str, str]) -> None:
        """Keep git's index in step with the branch, so that `git status` is empty."""
        try:
            index = self.git.index
        except (pygit2.GitError, OSError):
            disk.unlink(os.path.join(self.git_dir, "index"))
            index = self.git.index
        last = self._written
        index.read_tree(last[1] if last and last[0] == files else self.write_tree(files, {}))
        self._past_lock("index.lock", index.write)

    def _past_lock(self, name: str, write: Callable[[], Any]) -> None:
        # gitmem's own lock is held, so this one is plain git's, or was left by a dead process.
        path = os.path.join(self.git_dir, name)
        deadline = time.monotonic() + 2
        with suppress(FileNotFoundError):
            while time.time() - os.stat(path).st_mtime < 2 and time.monotonic() < deadline:
                time.sleep(0.05)
            disk.unlink(path)
        write()

    def interruption(self) -> str | None:
        """What plain git is in the middle of here, if anything."""
        if any(os.path.exists(os.path.join(self.git_dir, name)) for name in OTHER_WORK):
            return "a merge or rebase is under way"
        head = disk.read(os.path.join(self.git_dir, "HEAD"))
        if head and self.exists() and head.strip() != f"ref: {BRANCH}".encode():
            return "the branch main is not checked out"
        return None

    def is_abandoned(self) -> bool:
        """Whether nobody has touched plain git's work here for an hour."""
        folders = (self.git_dir, self.scope.path)
        times = [
            item.stat(follow_symlinks=False).st_mtime for f in folders for item in os.scandir(f)
        ]
        return time.time() - max(times) > 3600

    def patch(self, old: str | None, new: str | None) -> bytes:
        self.check_loose()
        before, after = (self.object(id, pygit2.Commit).tree if id else None for id in (old, new))
        # Git's own binary form keeps a UTF-16 file's patch applicable.
        flags = pygit2.enums.DiffOption.SHOW_BINARY
        if before is not None and after is not None:
            found = before.diff_to_tree(after, flags)
        elif (only := after if before is None else before) is not None:
            found = only.diff_to_tree(flags=flags, swap=before is None)
        else:
            return b""
        return b"".join(patch.data for patch in found if patch)


def loose_objects(git_dir: str, folders: list[str] | None = None) -> dict[str, str]:
    """The objects that are each a file of their own: their paths by id."""
    found = {}
    for folder in folders or [f"{number:02x}" for number in range(256)]:
        with suppress(FileNotFoundError):
            for item in os.scandir(os.path.join(git_dir, "objects", folder)):
                if len(item.name) == 38:
                    found[folder + item.name] = item.path
    return found


def is_cut_short(git_dir: str, id: str) -> bool:
    """A power cut can leave such a file, and libgit2 never returns from reading one."""
    data = disk.read(os.path.join(git_dir, "objects", id[:2], id[2:])) if id.isalnum() else None
    if data is None:
        return False
    stream = zlib.decompressobj()
    with suppress(zlib.error):
        while stream.decompress(data, 1 << 20):
            data = stream.unconsumed_tail
    return not stream.eof
