"""Which of the checks that gates need have succeeded since a conversation last wrote a file.

A conversation's record has a table for each project's root. In it a check stands with the tool call
that runs it, and once that has succeeded with `_PASSED`. A write empties the table. So a check that
began before a write never counts, whenever its result arrives. The latest run decides: a check
that fails after it has passed shows a change that no hook saw.
"""

import time
from collections.abc import Collection
from zlib import crc32

from gitmem._agents.hook import LOCK_TIMEOUT, Hook
from gitmem._clients.client import table, text
from gitmem._gates.calls import Call
from gitmem._home import conversations

_PASSED = "passed"
_RESULT_WAIT = 2.0
"""Seconds for a hook in the background to report a check that has just ended."""


def _key(words: str) -> str:
    """The record holds none of a person's words, which a purge would have to find."""
    return f"{crc32(ascii(words).encode()):08x}"


def _this_call(hook: Hook) -> str:
    call = hook.call
    return call.tool_call or _key("\0".join((call.folder, call.workdir, call.script)))


def note_start(hook: Hook, call: Call, needed: Collection[str]) -> None:
    if not hook.session:
        return
    root = _key(call.root)
    starting = {_key(check): _this_call(hook) for check in needed if call.proves(check)}
    with conversations.changing(hook.home, hook.session, LOCK_TIMEOUT) as hook.record:
        every = table(hook.record, "checks")
        earlier = {} if call.writes else table(every, root)
        every = every | {root: earlier | starting}
        hook.record["checks"] = {root: checks for root, checks in every.items() if checks}


def note_result(hook: Hook) -> None:
    """Where a hook is not told how a script ended, `passed` asks the client later."""
    this_call, every = _this_call(hook), table(hook.record, "checks")
    is_check = any(this_call in table(every, root).values() for root in every)
    if not (hook.session and is_check):
        return
    # A subagent's transcript is named only to its own hooks.
    has_passed = hook.call.succeeded or _has_passed(hook, this_call)
    if not (has_passed or hook.client.tells_exit_code):
        return
    result = _PASSED if has_passed else ""
    with conversations.changing(hook.home, hook.session, _RESULT_WAIT) as hook.record:
        every = table(hook.record, "checks")
        hook.record["checks"] = {
            root: {
                check: result if state == this_call else state
                for check, state in table(every, root).items()
            }
            for root in every
        }


def passed(hook: Hook, root: str, wanted: Collection[str]) -> set[str]:
    may_be_late = "PostToolUse" in hook.client.background_events
    deadline = time.monotonic() + (_RESULT_WAIT if may_be_late else 0)
    while hook.session:
        record = conversations.read(hook.home, hook.session)
        known = table(table(record, "checks"), _key(root))
        states = {check: known.get(_key(check)) for check in wanted}
        found = {check for check, state in states.items() if _has_passed(hook, state)}
        is_open = all(states.values()) and len(found) < len(states)
        if not is_open or time.monotonic() >= deadline:
            return found
        time.sleep(0.02)
    return set()


def _has_passed(hook: Hook, state: object) -> bool:
    if not state or state == _PASSED:
        return bool(state)
    transcripts = {hook.call.transcript, text(hook.record, "transcript")}
    return any(hook.client.has_succeeded(each, str(state)) for each in transcripts)
