"""Choosing the scopes whose memory an agent is given."""

from __future__ import annotations

import time
from functools import cache

from gitmem._agents import injection
from gitmem._agents.cards import Deck
from gitmem._api import staleness
from gitmem._api.context import Context
from gitmem._store.project import projects
from gitmem._store.scope import Scope
from gitmem.errors import InvalidInput, StoreError
from gitmem.records import Injection

_LEAST_BUDGET = 256
_STALENESS_SECONDS = 0.25


def inject(context: Context, budget: int | None) -> Injection:
    settings = context.settings
    if budget is not None and budget < _LEAST_BUDGET:
        raise InvalidInput(f"the budget cannot be {budget}", f"give {_LEAST_BUDGET} tokens or more")
    if not settings["enabled"]:
        return Injection(text="")
    room = injection.BYTES_PER_TOKEN * (budget or settings["prompt_budget"])
    sources = []
    for scope in scopes(context):
        try:
            sources.append(_source(context, scope))
        except StoreError as error:
            context.warn(f"{context.name_of(scope)} was left out: {error.message}")
    # Most injections have no profile, and need not load the rules.
    scrubber = cache(lambda: context.scrubber(personal=True))
    text, included, left_out = injection.compose(
        sources,
        room if budget else min(room, injection.CLIENT_LIMIT),
        lambda text: scrubber().clean(text),
    )
    return Injection(text=text, included=included, left_out=left_out)


def scopes(context: Context) -> list[Scope]:
    """The project, global memory and the session, or those of them that the caller's scope has."""
    home, own = context.home, context.scope
    shared = Scope(home, "global")
    if own.kind != "session":
        return [own] if own.kind == "global" else [own, shared]
    owner = projects.project_of(home, own.id) or projects.follow(home, context.project.id)
    return [Scope(home, f"project:{owner}"), shared, own]


def _source(context: Context, scope: Scope) -> injection.Source:
    context.try_capture(scope)
    deck, deadline = Deck(scope), time.monotonic() + _STALENESS_SECONDS
    if scope.kind == "project":
        marks = staleness.marks(context, scope, deadline) if len(deck) else {}
        return injection.Source(f"Memory of {context.name_of(scope)}", deck, marks)
    title = "Global memory" if scope.kind == "global" else "This session so far"
    return injection.Source(title, deck, {})
