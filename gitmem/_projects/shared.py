"""Which scopes hold other people's words. Nothing that a person does in private may reach those."""

import os
from collections.abc import Sequence

from gitmem._home import kinds, state
from gitmem._home.scope import Scope
from gitmem._projects import git_config
from gitmem._projects.registry import Registry


def is_shared(scope: Scope) -> bool:
    """A team's memory, what was accepted of it, and a project that has a remote of its own."""
    if scope.kind is not kinds.PROJECT:
        return scope.kind.is_of_team
    own = state.REMOTES.read(scope.home).get("projects", {})
    return bool(own) and any(id in own for id in Registry(scope.home).aliases(scope.id))


def goes_to_others(scope: Scope) -> bool:
    """What a person accepted holds others' words too, but goes only to their own remote."""
    return scope.kind is not kinds.ACCEPTED and is_shared(scope)


def checkout_config(scope: Scope) -> dict[str, str]:
    """Git's settings in the project's checkout, which say who the person is to their colleagues."""
    for root in checkouts([scope]):
        return dict(git_config.read_by_git(os.path.join(root, ".git")))
    return {}


def checkouts(among: Sequence[Scope]) -> list[str]:
    """Of several checkouts, the one that the process is in comes first."""
    roots = [root for scope in among for root in Registry(scope.home).roots(scope.id)]
    here = os.path.join(os.path.realpath(os.curdir), "")
    roots.sort(key=lambda root: not here.startswith(os.path.join(root, "")))
    return [root for root in roots if os.path.exists(os.path.join(root, ".git"))]
