"""Saying a rule again that has no gate, when a tool call is about to break it."""

import time
from collections.abc import Sequence

from gitmem._agents.hook import LOCK_TIMEOUT, Hook
from gitmem._agents.inert import inert
from gitmem._gates.rules import Rule
from gitmem._home import given

_HOW = "again"
_QUIET_SECONDS = 900
_MOST_RULES = 2
_TEXT = (
    "<gitmem-recall>\nThis call may go against a rule in memory. It was not stopped, so if it "
    "does, put that right and tell the user.\n{}</gitmem-recall>"
)


def give(hook: Hook, session: str, rules: Sequence[Rule]) -> str:
    """Each agent hears a rule once in a quarter of an hour, and again after a compaction."""
    agent, since = hook.call.subagent, time.time() - _QUIET_SECONDS
    by_text = {rule.text: (rule.scope, rule.id) for rule in reversed(rules)}
    with given.changing(hook.home, session, LOCK_TIMEOUT) as record:
        seen = record.has(agent)
        due = [
            (text, key)
            for text, key in reversed(by_text.items())
            if (_HOW, key[1]) not in seen or record.last(_HOW, key) < since
        ][:_MOST_RULES]
        record.add(agent, _HOW, [key for _, key in due])
        record.see(agent, [(_HOW, key[1]) for _, key in due])
    return _TEXT.format("".join(inert(f"- {text}\n") for text, _ in due)) if due else ""
