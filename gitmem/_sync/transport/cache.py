"""This machine's copy of a remote: one bare repository, so one connection serves all scopes.

It is a cache. Branches are named here without their `gitmem/`, as a scope's folder is.
"""

import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from typing import NamedTuple

import pygit2

from gitmem._home import disk, state
from gitmem._home.home import Home
from gitmem._home.scope import Scope
from gitmem._projects.ssh import checkout_ssh
from gitmem._store import git_program, packing
from gitmem._store.repository import Repository, create, explained
from gitmem._sync.transport import faults
from gitmem._sync.transport.address import Address
from gitmem._sync.transport.git import GitTransport
from gitmem._sync.transport.libgit2 import Libgit2Transport
from gitmem.errors import GitmemError

_THERE, _SEEN, _OUT = "refs/heads/gitmem/", "refs/remotes/gitmem/", "refs/out/"
_MOST_PACKS = 40
_BRANCHES_A_PUSH = 200
"""More would pass the length of a command line on Windows."""


class Refusal(NamedTuple):
    reason: str
    """Git's words for it. Empty if the push as a whole failed."""
    error: GitmemError


class RemoteCache:
    """Use it with the remote's lock held, unless only to read."""

    def __init__(
        self,
        home: Home,
        address: Address,
        timeout: float = 60,
        progress: Callable[[str], object] = lambda _: None,
        scopes: Sequence[Scope] = (),
    ) -> None:
        """`scopes` are those that go there. Their checkouts may say how to reach it."""
        self.address = address
        self.git_dir = state.REMOTE_CACHE.path(home, address.key)
        self._home = home
        self._transport: GitTransport | Libgit2Transport
        if git_program.find():
            ssh = None if address.path else checkout_ssh(scopes)
            self._transport = GitTransport(self.git_dir, address, timeout, progress, ssh)
        else:
            self._transport = Libgit2Transport(self.git_dir, address, timeout, progress)

    @contextmanager
    def locked(self, timeout: float) -> Iterator[None]:
        with self._home.lock(f"sync:{self.address.key}", timeout), disk.private(self.git_dir):
            yield

    def view(self, scope: Scope | None = None) -> Repository:
        """The copy, read as that scope's repository."""
        return Repository(scope or Scope.of_global(self._home), self.git_dir)

    def discard(self) -> None:
        disk.remove(self.git_dir)

    def fetch(self, prefixes: Sequence[str]) -> dict[str, str]:
        """Bring in the branches whose names begin so, and return the commit of each."""
        with explained(self.address.shown):
            try:
                return self._fetch(prefixes)
            except (faults.CorruptCache, pygit2.GitError):
                self.discard()
                return self._fetch(prefixes)

    def _fetch(self, prefixes: Sequence[str]) -> dict[str, str]:
        view = self.view()
        if not view.exists() or not os.path.isdir(os.path.join(self.git_dir, "objects", "pack")):
            self.discard()
            create(self.git_dir, bare=True)
        elif len(os.listdir(os.path.join(self.git_dir, "objects", "pack"))) > 2 * _MOST_PACKS:
            packing.pack_all(self.view())
        # Opened first, so that a copy past opening is not taken for a fault of the remote.
        references = view.git.references
        self._transport.fetch([f"+{_THERE}{prefix}*:{_SEEN}{prefix}*" for prefix in prefixes])
        wanted = tuple(_SEEN + prefix for prefix in prefixes)
        return {
            reference.name.removeprefix(_SEEN): str(reference.target)
            for reference in references.iterator()
            if reference.raw_name.isascii() and reference.name.startswith(wanted)
        }

    def push(
        self, commits: Mapping[str, str], leases: Mapping[str, str] = {}
    ) -> dict[str, Refusal]:
        """Move branches forward. Returns those that the remote turned down.

        A branch in `leases` is replaced, but only while it is still at the commit named there.
        """
        refusals = {}
        branches = list(commits)
        with explained(self.address.shown):
            self._name(_OUT, commits)
            for start in range(0, len(branches), _BRANCHES_A_PUSH):
                batch = branches[start : start + _BRANCHES_A_PUSH]
                refused, said = self._transport.push(
                    [f"{_OUT}{b}:{_THERE}{b}" for b in batch],
                    {_THERE + b: leases[b] for b in batch if b in leases},
                )
                for ref, reason in refused.items():
                    error = faults.refusal(self.address, reason, said)
                    refusals[ref.removeprefix(_THERE)] = Refusal(reason, error)
            self._name(_SEEN, {b: commits[b] for b in branches if b not in refusals})
            packing.pack_if_due(self.view())
        return refusals

    def _name(self, prefix: str, commits: Mapping[str, str]) -> None:
        references = self.view().git.references
        for branch, commit in commits.items():
            # With the remote's lock held, any other lock was left by a dead process.
            with suppress(FileNotFoundError):
                disk.unlink(os.path.join(self.git_dir, f"{prefix}{branch}.lock"))
            references.create(prefix + branch, commit, True)
