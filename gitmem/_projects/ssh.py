"""The ssh command of a project's checkout, which also reaches the remotes that colleagues share."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from gitmem._home.scope import Scope
from gitmem._projects import git_query
from gitmem._projects.shared import checkouts, goes_to_others

_SSH_KEYS = r"^(core\.sshcommand|ssh\.variant)$"


class Ssh(NamedTuple):
    root: str
    """Where git would run the command, which may name a key by a relative path."""
    settings: dict[str, str]


def checkout_ssh(among: Sequence[Scope]) -> Ssh | None:
    """How the person reaches the remote of these scopes, if a checkout says so."""
    for root in checkouts([scope for scope in among if goes_to_others(scope)]):
        if settings := dict(_own_ssh_settings(root)):
            return Ssh(root, settings)
    return None


def _own_ssh_settings(root: str) -> Iterator[tuple[str, str]]:
    """They name a program, so none comes from a file that a pull could have brought.

    Git itself leaves out the configuration of a checkout that belongs to another user.
    """
    listed = git_query.ask(root, "config", "--show-origin", "-z", "--get-regexp", _SSH_KEYS)
    fields = (listed or "").split("\0")
    for origin, setting in zip(fields[::2], fields[1::2], strict=False):
        file = os.path.join(root, origin.removeprefix("file:"))
        if origin.startswith("file:") and not _is_in_work_tree(file, root):
            key, _, value = setting.partition("\n")
            yield key, value


def _is_in_work_tree(file: str, root: str) -> bool:
    paths = Path(os.path.abspath(file)), Path(os.path.realpath(file))
    return any(p.is_relative_to(root) and not p.is_relative_to(Path(root, ".git")) for p in paths)
