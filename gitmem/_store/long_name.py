"""The name in the revisions of a team that was told apart from another project of its name.

Earlier releases merge the branches of a team's remote whose latest revisions give one name. So such
a team goes by a name with a slash, which no folder has, and each revision hands that on.
"""

from gitmem._home.scope import Scope
from gitmem._projects import projects
from gitmem._store.history import History


def of(scope: Scope) -> str:
    project = projects.describe(scope.home, scope.id)
    return f"{scope.id}/{project.name}"


def is_used(history: History) -> bool:
    return "/" in (history.project()[0] or "")


def shortened(name: str) -> str:
    return name.rpartition("/")[2]
