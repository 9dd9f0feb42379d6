"""A conversation's record of the instructions that its client has reported loading.

Under `loaded`, it has each agent's files, and whether each came late, with a file that was read.
The reports come beside the start, which therefore goes by the client's defaults. They are
`confirmed` at the first prompt, and from then on count alone.
"""

import os
import time

from gitmem._clients.client import Client, HookCall, Situation, read_text, table
from gitmem._home import conversations
from gitmem._home.conversations import Conversation
from gitmem._home.home import Home

_REPORT_WAIT = 1.5


def report(record: Conversation, call: HookCall) -> None:
    loaded = table(record, "loaded")
    files = {os.path.realpath(call.loaded): call.is_loaded_late} | table(loaded, call.subagent)
    record["loaded"] = loaded | {call.subagent: files}


def drop_late(record: Conversation, agent: str) -> None:
    """At a compaction."""
    if loaded := table(record, "loaded"):
        record["loaded"] = loaded | {agent: dict.fromkeys(_from_the_start(record, agent), False)}


def situation(record: Conversation, client: Client, call: HookCall, folder: str) -> Situation:
    kind = (call.subagent_kind or "unknown") if call.subagent else ""
    reported = None
    if record.get("confirmed"):
        reported = list(table(table(record, "loaded"), call.subagent))
        if kind and client.instructs(kind):
            reported += _from_the_start(record, "")
    reading = [os.path.join(folder, file) for file in call.reading]
    return Situation(os.path.realpath(folder), kind, call.transcript, reading, reported)


def await_reports(home: Home, session: str, client: Client, folder: str) -> bool:
    """Whether the client has loaded all that it was expected to."""
    files = client.loaded_files(os.path.realpath(folder))
    expected = {os.path.realpath(file) for file in files if read_text(file).strip()}
    deadline = time.monotonic() + _REPORT_WAIT
    while not expected.issubset(_from_the_start(conversations.read(home, session), "")):
        if time.monotonic() > deadline:
            return False
        time.sleep(0.03)
    return True


def _from_the_start(record: Conversation, agent: str) -> list[str]:
    return [file for file, late in table(table(record, "loaded"), agent).items() if not late]
