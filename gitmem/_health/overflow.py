"""The warning that a scope has more rules than a conversation's start can hold."""

import gc
from collections.abc import Iterator

from gitmem import _clients
from gitmem._agents import injection, missing_rules
from gitmem._agents.injection import Composed
from gitmem._clients.client import Client
from gitmem._health import suggestions
from gitmem._projects import sessions
from gitmem._short import short_id
from gitmem._workspace import Workspace

_MOST_FILES = 3
_LONGEST_QUOTE = 60
_MANY_ENTRIES = 20_000


def warnings(workspace: Workspace) -> Iterator[str]:
    """A rule on one topic is not meant to be in every start, and so does not count."""
    if not workspace.scope.kind.is_lasting:
        return
    found = [_check(workspace, client) for client in _clients_in_use(workspace)]
    unmet, warning = max(found, key=lambda each: each[0])
    if unmet:
        yield warning


def _check(workspace: Workspace, client: Client) -> tuple[int, str]:
    """How many rules the client's start lacks, and what to say of that."""
    start = injection.inject(workspace, None, client, capture=False)
    unmet, left_out = len(start.unmet), start.record.left_out
    warning = f"{_what(start)}; {_remedy(start, client)}" if unmet else ""
    if left_out > _MANY_ENTRIES:
        # A start holds every passage in cycles, and commands seldom run the cycle collector.
        del start
        gc.collect()
    return unmet, warning


def _clients_in_use(workspace: Workspace) -> list[Client]:
    """What a client loads by itself takes no room, so only those that are used are asked about.

    Before the first conversation, those are the ones that are connected.
    """
    names = set()
    if not workspace.is_global:
        project = workspace.project_id_of(workspace.scope)
        names = {
            str(each.get("client")) for each in sessions.conversations_of(workspace.home, project)
        }
    used = sorted(names.intersection(_clients.NAMES))
    return [_clients.named(name) for name in used or suggestions.connected() or ["agent"]]


def _what(start: Composed) -> str:
    missing = missing_rules.Missing((each.source, each.file) for each in start.unmet)
    first = start.unmet[0].part
    words = " ".join(first.text.split())
    quote = words[:_LONGEST_QUOTE] + ("…" if words[_LONGEST_QUOTE:] else "")
    return (
        f"rules that do not fit in a conversation's start: {missing.total():,}, in "
        f'{missing_rules.places(missing, _MOST_FILES)}, such as {short_id(first.id)} "{quote}"'
    )


def _remedy(start: Composed, client: Client) -> str:
    remedy = (
        "shorten or forget some, or limit them to their files with `gitmem edit ID --paths GLOB`"
    )
    if injection.has_more_room(start, client):
        remedy += ", or raise the setting prompt_budget"
    return remedy
