"""Whether a team's branch with this project's name is this project's, as a fork's would be.

The origins in a branch's revisions say whose it is. Where they do not, a person has to.
"""

import shlex
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from gitmem._home import kinds
from gitmem._home.scope import Scope
from gitmem._store import long_name
from gitmem._store.history import History
from gitmem._store.message import one_line
from gitmem._store.repository import Repository
from gitmem._sync.transport.address import Address
from gitmem.errors import Ambiguous, GitmemError, InvalidInput

_MOST_LISTED = 5


class Branch(NamedTuple):
    name: str
    origins: list[str]
    """Of all who have written to it, beginning with the first."""
    is_apart: bool

    @property
    def label(self) -> str:
        """What a person calls its project."""
        return one_line(self.origins[0], 200) if self.origins else self.name.partition("/")[2]


class Undecided(Ambiguous):
    def __init__(self, scope: Scope, address: Address, namesakes: Sequence[Branch]) -> None:
        self.labels = list(dict.fromkeys(each.label for each in namesakes))[:_MOST_LISTED]
        same = " or ".join(_join(scope, address, f"--same-as={each}") for each in self.labels)
        super().__init__(
            f"{address.shown} holds the memory of {' and of '.join(self.labels)}, "
            "which may or may not be this project",
            f"if it is, as with a fork, run {same}; if not, {_join(scope, address, '--separate')}",
        )


def _join(scope: Scope, address: Address, *flags: str) -> str:
    url = address.shown if address.shown == address.url else "URL"
    words = ["gitmem", "team", "join", url, *flags]
    return f"`{shlex.join(words)} {kinds.PROJECT.flag.format(scope.id)}`"


def read(cache: Repository, name: str, tip: str) -> Branch:
    history = History(cache, tip)
    origins = [each.trailers["Origin"] for each in history.walk() if "Origin" in each.trailers]
    return Branch(name, list(dict.fromkeys(reversed(origins))), long_name.is_used(history))


def is_apart(scope: Scope) -> bool:
    return long_name.is_used(History(Repository(scope), scope.head()))


def same(
    scope: Scope, origin: str | None, held: Sequence[Branch], namesakes: Sequence[Branch]
) -> list[Branch]:
    """Those of the namesakes that are this project's too, beside the branches that it holds."""
    if is_apart(scope) or any(each.is_apart for each in held):
        return []
    if held:
        namesakes = [each for each in namesakes if not each.is_apart]
    ours = {*filter(None, [origin]), *(each for branch in held for each in branch.origins)}
    if found := [each for each in namesakes if not ours.isdisjoint(each.origins)]:
        return [each for each in found if each.is_apart] or found
    # With no origin on one side, the name is all that there is to go by.
    return list(namesakes) if len(namesakes) == 1 and not (ours and namesakes[0].origins) else []


def split_off(
    scope: Scope, address: Address, cache: Repository, held: Mapping[str, str]
) -> GitmemError | None:
    """A machine that shared a namesake's memory must not bring that into the project's new one."""
    if len(held) < 2 or scope.folder not in held:
        return None
    apart = {name for name, tip in held.items() if long_name.is_used(History(cache, tip))}
    if apart != {scope.folder}:
        return None
    return InvalidInput(
        "a teammate has given this project a team memory of its own, and this machine still has "
        "the one that it shared with another project",
        f"run `gitmem team leave {kinds.PROJECT.flag.format(scope.id)}`, and then "
        f"{_join(scope, address)}",
    )
