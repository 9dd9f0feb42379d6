"""Which files of a checkout git ignores."""

import os

from gitmem._projects import git_query
from gitmem._projects.checkout import Checkout


class Ignored:
    def __init__(self, checkout: Checkout) -> None:
        import pygit2  # noqa: PLC0415

        self._checkout = checkout
        self._repository = None
        if checkout.git_dir:
            flags = pygit2.enums.RepositoryOpenFlag.NO_SEARCH
            try:
                self._repository = pygit2.Repository(checkout.worktree, flags)
            except (pygit2.GitError, KeyError, ValueError, OSError):
                self._repository = None

    def has(self, path: str) -> bool:
        """A path that git cannot be asked about is not ignored."""
        top = self._checkout.worktree
        relative = os.path.relpath(path, top).replace(os.sep, "/")
        if self._repository is not None:
            try:
                return self._repository.path_is_ignored(relative)
            except ValueError:
                return False
        if not self._checkout.git_dir:
            return False
        return git_query.ask(top, "check-ignore", "--no-index", "--", relative) is not None
