"""The text that a session starts with: the rules, a map of the rest, and then whole passages."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from gitmem import _clients
from gitmem._agents import memory_map, missing_rules, signposts, unfinished
from gitmem._agents.inert import inert
from gitmem._agents.memory_map import size
from gitmem._agents.page import Item, Page
from gitmem._agents.stock import Source, Stock, newest_of
from gitmem._clients.client import Client, Situation
from gitmem._entries.limits import BYTES_PER_TOKEN
from gitmem._entries.passages import Rank
from gitmem._home import kinds
from gitmem._home.given import EntryKey
from gitmem._home.scope import Scope
from gitmem._search.reading import Marks
from gitmem._view.audience import Audience
from gitmem._view.view import Occasion, View
from gitmem._workspace import Workspace
from gitmem.errors import InvalidInput, StoreError
from gitmem.records import Injection

_LEAST_BUDGET = 256

Pile = Callable[[Stock], Iterable[Item]]
_RULES: Sequence[Pile] = (
    Stock.declared_rules_of_guides,
    Stock.declared_rules_of_the_project,
    Stock.implied_rules_of_guides,
)
"""These come before the map."""
_REST: Sequence[Pile] = (
    Stock.declared_rules_of_guides,
    Stock.main_notes,
    Stock.session,
    Stock.declared_rules,
    Stock.implied_rules,
    Stock.decisions,
    Stock.notes,
)
"""These take whatever room is left."""
# Shares of the room that one part keeps from those before it, if it needs them.
_SESSION_SHARE, _MAP_SHARE, _MAIN_SHARE, _INTRODUCTION_SHARE = 0.4, 0.3, 0.3, 0.4
_NEWEST_SHARE = 0.3
"""Of the room for rules, when they do not all fit."""

_OPENING = (
    "<gitmem-memory>\n"
    "Notes from earlier work. They may be out of date: where the code disagrees with a note, "
    "trust the code. Search them with the `memory` tool, and keep what you learn with "
    "`memory_store`.\n"
)
_CLOSING = "</gitmem-memory>"
_LEFT_OUT = "\nEntries left out for room: {:,}. The `memory` tool or `gitmem search` finds them.\n"
_MAP = "\n# More in {}\nOpen one with `memory_read`, or in {}\n"
_FOR_PATHS = "\nMore notes arrive when you touch these files: {}\n"
_NOTHING = "\nNothing is stored yet.\n"
_ALL_KNOWN = "\nAll that is stored is already in your instructions.\n"


class Composed(NamedTuple):
    record: Injection
    entries: Sequence[EntryKey] = ()
    """Those that are in it whole, and their copies in other files."""
    items: Sequence[Item] = ()
    sources: Sequence[Source] = ()
    leaves_to_client: bool = False
    map: str = ""
    room: int = 0
    """How many bytes the whole text may have."""
    unmet: Sequence[missing_rules.Unmet] = ()
    """The rules that it should have, and has no room for."""
    names_work: bool = False
    """Whether it says what the latest conversation left unfinished."""


def inject(
    workspace: Workspace,
    budget: int | None,
    client: Client,
    situation: Situation | None = None,
    *,
    capture: bool = True,
) -> Composed:
    """Without `capture`, hand edits are neither committed nor given."""
    if budget is not None and budget < _LEAST_BUDGET:
        raise InvalidInput(f"the budget cannot be {budget}", f"give {_LEAST_BUDGET} tokens or more")
    if not workspace.settings["enabled"]:
        return Composed(Injection(text=""))
    room = BYTES_PER_TOKEN * budget if budget else usual_room(workspace, client)
    situation = situation or Situation(folder_of(workspace))
    stock = take_stock(workspace, workspace.agent_scopes(), client, situation, capture=capture)
    pointer = signposts.text(workspace, room, is_bare=_has_bare_project(stock))
    is_subagent = bool(situation.subagent)
    work = "" if is_subagent else unfinished.text(workspace, room, capture=capture)
    start = compose(stock, room, _OPENING, work + pointer, is_subagent=is_subagent)
    return start._replace(names_work=bool(work))


def usual_room(workspace: Workspace, client: Client) -> int:
    """In bytes of the text as JSON."""
    budget: int = workspace.settings["prompt_budget"]
    return min(BYTES_PER_TOKEN * budget, client.output_limit)


def has_more_room(start: Composed, client: Client) -> bool:
    """Whether a higher budget would make the start longer."""
    return start.room < client.output_limit


def take_stock(
    workspace: Workspace,
    scopes: Sequence[Scope],
    client: Client,
    situation: Situation,
    *,
    capture: bool = True,
) -> Stock:
    view = View(workspace, Occasion.START, Audience(client, situation, workspace.project.checkout))
    sources: list[Source] = []
    marks = Marks(workspace)
    for scope in scopes:
        try:
            marker = marks.of(scope)
            contents = view.open(scope, capture=capture)
            sources.append(Source(workspace, view, contents, marker, len(sources)))
        except StoreError as error:
            if workspace.may_repair(error):
                raise
            workspace.warn(f"{workspace.name_of(scope)} was left out: {error.message}")
    view.settle_repeats()
    return Stock(view, sources)


def compose(stock: Stock, room: int, opening: str, ending: str, *, is_subagent: bool) -> Composed:
    """One block of at most `room` bytes, with `opening` before its notes and `ending` after."""
    for_paths = _for_paths(stock, room - size(ending))
    free = room - size(opening + for_paths + _LEFT_OUT.format(stock.total) + ending + _CLOSING)
    page, drawn = _everything(stock, free) or _with_rules_in_mind(stock, free, is_subagent)

    items, view = list(page.items.values()), stock.view
    entries = [(item.source.scope.name, id) for item in items for id in item.ids]
    left_out = max(stock.total - len(entries), 0)
    body = page.text() + drawn + for_paths
    unmet = []
    if left_out:
        unmet = missing_rules.among(_general_rules(stock), items)
        missing = missing_rules.of_all(stock.sources, items)
        body += missing_rules.notice(missing, missing_rules.room_for_notice(free))
        body += _LEFT_OUT.format(left_out)
    elif not body and view.leaves_to_client:
        body = _ALL_KNOWN
    elif not body and not ending:
        body = _NOTHING
    text = opening + body + ending + _CLOSING
    copies = [copy for entry in entries for copy in view.repeats.copies.get(entry, ())]
    return Composed(
        Injection(text=text, included=len(entries), left_out=left_out),
        entries + copies,
        items,
        stock.sources,
        view.leaves_to_client,
        map=drawn,
        room=room,
        unmet=unmet,
    )


def _everything(stock: Stock, room: int) -> tuple[Page, str] | None:
    """A small memory is given whole. Its map names only the files that wait to be asked for."""
    if stock.size() >= 3 * room:
        return None
    page = Page()
    _fill(page, stock, (Stock.pinned, *_REST), room)
    if page.given().total() < stock.total:
        return None
    return page, _map(stock, page, room - page.used)


def _with_rules_in_mind(stock: Stock, room: int, is_subagent: bool) -> tuple[Page, str]:
    """If rules are left out, a notice needs room, and the newest must not be among them."""
    rules = _general_rules(stock)
    beside_notice = room - missing_rules.room_for_notice(room)
    has_others = missing_rules.of_all(stock.sources, rules)
    page, drawn = _the_most_needed(stock, beside_notice if has_others else room, is_subagent)
    if not missing_rules.among(rules, page.items.values()):
        return page, drawn
    return _the_most_needed(stock, beside_notice, is_subagent, newest_of(rules))


def _general_rules(stock: Stock) -> list[Item]:
    """Those that every start should have. The others are about the topic of their file."""
    items = (item for pile in (Stock.session, Stock.pinned, *_RULES) for item in pile(stock))
    return list(dict.fromkeys(item for item in items if item.passage.is_rule))


def _the_most_needed(
    stock: Stock, room: int, is_subagent: bool, newest: Sequence[Item] = ()
) -> tuple[Page, str]:
    """The policy, in order. `room` is in bytes of the text as JSON."""
    page = Page()
    # 1. The session's own notes, up to their share.
    page.fill(stock.session(), int(room * _SESSION_SHARE))
    # 2. What is pinned.
    _fill_newest(page, [item for item in newest if item.passage.rank == Rank.PINNED], room)
    page.fill(stock.pinned(), room)
    # 3. The rules, which leave the map its share.
    beside_map = room - size(_map(stock, page, int((room - page.used) * _MAP_SHARE)))
    _fill_newest(page, newest, beside_map)
    _fill(page, stock, _RULES, beside_map)
    if not is_subagent:
        # 4. The notes of the main files, up to their share.
        page.fill(stock.main_notes(), min(page.used + int(room * _MAIN_SHARE), beside_map))
        # 5. What introduces the project, up to its share.
        share = int(room * _INTRODUCTION_SHARE)
        page.fill(stock.introductions(), min(page.used + share, beside_map))
        # 6. The rest. A file that is then given whole leaves the map, which makes room for more.
        for _ in range(2):
            _fill(page, stock, _REST, room - size(_map(stock, page, room - page.used)))
    # 7. The map of all that is not given.
    return page, _map(stock, page, room - page.used)


def _fill_newest(page: Page, newest: Sequence[Item], limit: int) -> None:
    """The very newest may take all the room that it needs, and the others a share."""
    share = page.used + int((limit - page.used) * _NEWEST_SHARE)
    page.fill(newest[:1], limit)
    page.fill(newest[1:], share)


def _fill(page: Page, stock: Stock, piles: Sequence[Pile], limit: int) -> None:
    for pile in piles:
        page.fill(pile(stock), limit)


def _map(stock: Stock, page: Page, limit: int) -> str:
    """Each later scope gets a quarter of what is left, and the first one gets the rest."""
    every = [(source, source.rows(page)) for source in stock.lasting]
    unfinished = [(source, rows) for source, rows in every if rows]
    text = ""
    for source, rows in reversed(unfinished):
        heading = _map_heading(source)
        share = limit - size(text)
        if source is not unfinished[0][0]:
            share //= 4
        if lines := memory_map.draw(rows, share - size(heading)):
            text = heading + lines + text
    return text


def names_file(start: Composed, source: Source, path: str) -> bool:
    """Whether the map has a line for that very file."""
    after = start.map.partition(_map_heading(source))[2]
    lines = after.partition("\n\n")[0].splitlines()
    return any(f"{line}:".startswith(f"- {inert(path)}:") for line in lines)


def _map_heading(source: Source) -> str:
    return inert(_MAP.format(source.name, source.scope.path))


def _has_bare_project(stock: Stock) -> bool:
    return any(each.scope.kind is kinds.PROJECT and not each.is_stored for each in stock.sources)


def _for_paths(stock: Stock, room: int) -> str:
    globs = ", ".join(dict.fromkeys(glob for source in stock.sources for glob in source.globs()))
    if len(globs) > room // 20:
        globs = globs[: room // 20].rpartition(", ")[0] + ", …"
    return inert(_FOR_PATHS.format(globs)) if globs else ""


def warn_of_cap(workspace: Workspace, budget: int) -> None:
    """For a `prompt_budget` above what a hook may answer."""
    caps = {each.name: each.output_limit // BYTES_PER_TOKEN for each in _clients.every()}
    if capped := [f"{name} {cap:,}" for name, cap in caps.items() if cap < budget]:
        workspace.warn(
            f"clients cap what a hook may inject, so they get fewer than {budget:,} tokens: "
            f"{', '.join(capped)}; the rest arrives by recall and search"
        )


def folder_of(workspace: Workspace) -> str:
    """Where the agent works: the folder that was named, or the present one, or the checkout."""
    if not workspace.wanted:
        return workspace.folder or os.sep
    named = os.path.join(workspace.folder or os.sep, os.path.expanduser(workspace.wanted))
    return os.path.realpath(named) if os.path.isdir(named) else workspace.project.root or os.sep
