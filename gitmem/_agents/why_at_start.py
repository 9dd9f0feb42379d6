"""Why an entry is or is not given at the start, read off the start as it is really composed."""

from __future__ import annotations

from collections import Counter

from gitmem._agents.injection import Composed, has_more_room, names_file
from gitmem._agents.memory_map import size
from gitmem._agents.page import Item
from gitmem._agents.stock import Source
from gitmem._clients.client import Client
from gitmem._entries.passages import Passage, Rank
from gitmem._home import kinds
from gitmem._home.scope import Scope
from gitmem._short import short_id
from gitmem._view.view import Reason
from gitmem._workspace import Workspace

_NOT_GIVEN = "It is not given at the start, because {}. {}"
_NOUNS = {
    Rank.PINNED: "a pinned entry",
    Rank.DECLARED_RULE: "a rule",
    Rank.IMPLIED_RULE: "a rule",
    Rank.NOTE: "a note for which there is room",
}
_SEARCH = "A search still finds it."
_REMEDIES = {
    Reason.NOT_IN_FORCE: "It returns if the record's status changes.",
    Reason.CLIENT_HAS_IT: "The agent has it from there.",
}


def explain(
    workspace: Workspace, start: Composed, client: Client, scope: Scope, id: str
) -> tuple[bool, str]:
    """Whether the entry is given, and a sentence or two on why. `id` is its whole id."""
    if not start.record.text:
        return _not_given(
            "the setting enabled is false", "`gitmem config set enabled true` turns memory on."
        )
    source = next((each for each in start.sources if each.scope == scope.for_agents), None)
    if not source:
        return _not_given(f"this conversation does not read {workspace.name_of(scope)}", _SEARCH)
    for item in start.items:
        if item.source is source and id in [*item.ids, *(part.id for part in item.passage.lead)]:
            return True, f"It is given at the start, as {_noun(item)}."
        if any(_stands_for(item, each, source, id) for each in item.ids):
            return True, f"It is given at the start, as the same note in {_place(item)}."
    if id in source.contents.lapsed:
        return _not_given(source.contents.lapsed[id], "")
    passage = source.contents.find(id)
    if not passage:
        return _not_given("it says nothing by itself, like a bare link or label", "")
    return _why_not(start, source, passage, id, client)


def _why_not(
    start: Composed, source: Source, passage: Passage, id: str, client: Client
) -> tuple[bool, str]:
    view, scope, path = source.view, source.scope, passage.file
    if reason := view.file_withheld(scope, path):
        return _not_given(reason.value, _SEARCH)
    reason = view.file(scope, path).reasons.get(id)
    if reason is Reason.FOR_PATHS:
        cause = f"it comes when a file that fits {', '.join(passage.paths)} is touched"
        return _not_given(cause, f"To have it at every start, {_pin(source, id)}.")
    if reason is Reason.ON_REQUEST:
        return _not_given(reason.value, f"To have it at every start, {_pin(source, id)}.")
    if reason is Reason.REPEAT:
        return _not_given("it repeats another note, which is not given either", _SEARCH)
    if reason:
        return _not_given(reason.value, _REMEDIES.get(reason, _SEARCH))
    is_entry = any(part.id == id for part in (*passage.lead, *passage.entries()))
    if not is_entry or source.contents.is_for_the_map(passage):
        cause = "it only describes a file or points to one"
        return _not_given(cause, "The map names each file that is not given whole.")
    cause = _lack_of_room(start, source, path)
    return _not_given(cause, _more_room(start, source, passage, id, client))


def _not_given(cause: str, remedy: str) -> tuple[bool, str]:
    return False, _NOT_GIVEN.format(cause, remedy).rstrip()


def _noun(item: Item) -> str:
    if not item.source.scope.kind.is_lasting:
        return "one of this session's notes"
    return _NOUNS[Rank(item.passage.rank)]


def _place(item: Item) -> str:
    return f"{item.passage.file} of {item.source.name}"


def _stands_for(item: Item, given: str, source: Source, id: str) -> bool:
    copies = source.view.repeats.copies.get((item.source.scope.name, given), ())
    return (source.scope.name, id) in copies


def _lack_of_room(start: Composed, source: Source, path: str) -> str:
    counts: Counter[tuple[str, str]] = Counter()
    for item in start.items:
        counts[_kind(item)] += len(item.ids)
    takers = [f"{n:,} {one if n == 1 else many}" for (one, many), n in counts.items()]
    if start.map:
        takers.append(f"a map of {size(start.map):,} bytes")
    cause = f"it does not fit in the {start.room:,} bytes"
    if takers:
        listed = " and ".join(filter(None, [", ".join(takers[:-1]), takers[-1]]))
        cause += f", which go to {listed}"
    if names_file(start, source, path):
        cause += f"; the map only names its file, {path}"
    return cause


def _kind(item: Item) -> tuple[str, str]:
    if not item.source.scope.kind.is_lasting:
        return "entry of this session", "entries of this session"
    if item.passage.rank == Rank.PINNED:
        return "pinned entry", "pinned entries"
    return ("rule", "rules") if item.passage.is_rule else ("note", "notes")


def _more_room(start: Composed, source: Source, passage: Passage, id: str, client: Client) -> str:
    length = size(passage.body())
    if length > start.room:
        return f"Its passage alone has {length:,} bytes, so shorten or split it."
    if passage.rank == Rank.PINNED or not source.scope.kind.is_lasting:
        remedy = "To make room, shorten or unpin what comes before it"
    else:
        remedy = f"To put it first, {_pin(source, id)}"
    if has_more_room(start, client):
        remedy += "; a higher `prompt_budget` gives more room"
    return f"{remedy}."


def _pin(source: Source, id: str) -> str:
    flag = source.marker.flag()
    if source.scope.kind is kinds.ACCEPTED:
        flag = f" --team{flag}"
    return f"pin it with `gitmem edit {short_id(id)} --pin{flag}`"
