"""The front end for agent hooks: `gitmem hook EVENT`, with the client's JSON on stdin.

Whatever happens, it ends soon and with the code 0. Any other code, or a hang, would stop the
person's own work. What went wrong is kept for `gitmem doctor`.
"""

import codecs
import json
import os
import sys
import threading
from contextlib import suppress
from itertools import pairwise
from typing import Any

from gitmem import _clients
from gitmem._agents.events import Event
from gitmem._clients.client import BACKGROUND_FLAG, PARENT_FLAG
from gitmem._home import trace
from gitmem.errors import GitmemError

_DEADLINE_SECONDS = 5.0
_LARGEST_INPUT = 16 << 20
_UPDATE = "if this recurs, run `gitmem install` again, or update gitmem"


def run(argv: list[str]) -> None:
    """Answer one event, and end the process."""
    # gitmem's own calls to a model must not be observed, or each would start another.
    if os.environ.get("GITMEM_WRITER"):
        os._exit(0)
    call = _Call(argv)
    threading.Timer(_DEADLINE_SECONDS, call.give_up).start()
    try:
        call.handle()
    except BaseException as error:
        call.fail(error)
    finally:
        call.finish()


class _Call:
    def __init__(self, argv: list[str]) -> None:
        self._name = argv[0] if argv else ""
        self._flags = dict(pairwise(argv[1:]))
        self._in_background = BACKGROUND_FLAG in argv
        self._client = _clients.named(self._flags.get("--client", "agent"))
        self._event: Event | None = None
        self._warnings: list[str] = []
        self._finishing = threading.Lock()

    def handle(self) -> None:
        home = self._flags.get("--home")
        parent = self._flags.get(PARENT_FLAG, "")
        self._event = Event(
            home,
            self._name,
            self._client,
            in_background=self._in_background,
            parent=int(parent) if parent.isdecimal() else None,
        )
        try:
            given = _input()
        except GitmemError as error:
            given = {}
            self._event.fault(error)
        self._event.handle(given)

    def fail(self, error: BaseException) -> None:
        with suppress(Exception):
            cause = self._event.fault(error) if self._event else error
            self._warnings.append(f"memory was not loaded: {cause}; run `gitmem doctor`")

    def give_up(self) -> None:
        # Recording the fault may hang on whatever the hook itself hangs on.
        threading.Timer(0.5, os._exit, [0]).start()
        slow = f"the hook gave up after {_DEADLINE_SECONDS:g} seconds"
        self.fail(GitmemError(slow, "its input never ended, or the store is very large or slow"))
        # What took too long here is prepared in the background for the next time.
        with trace.tolerating("starting the background work", Exception):
            if self._event:
                self._event.start_tasks()
        self.finish()

    def finish(self) -> None:
        with self._finishing:
            try:
                answer = self._answer()
                if answer:
                    text = json.dumps(answer, ensure_ascii=False, separators=(",", ":")) + "\n"
                    sys.stdout.buffer.write(text.encode("utf-8", "replace"))
                    sys.stdout.flush()
                    if self._event:
                        self._event.count_answer()
            finally:
                os._exit(0)

    def _answer(self) -> dict[str, Any]:
        if self._event and self._event.keeper.refusal:
            return self._event.keeper.answer()
        # A failure recurs on every turn, and once a session is often enough to be told.
        warnings = list(self._warnings) if self._name == "SessionStart" else []
        client, told = self._client, ""
        if self._event:
            warnings += self._event.warnings
            client, told = self._event.answers_to, self._event.teller.told
        return client.hook_answer(self._name, told, _message(warnings))


def _message(warnings: list[str]) -> str:
    """One line for the person."""
    if not warnings:
        return ""
    first = "".join(filter(str.isprintable, warnings[0][:300]))
    if len(warnings) == 1:
        return f"gitmem: {first}"
    return f"gitmem: {first} (and {len(warnings) - 1} more: `gitmem status`)"


def _input() -> dict[str, Any]:
    piped = sys.stdin is not None and not sys.stdin.isatty()
    data = sys.stdin.buffer.read(_LARGEST_INPUT + 1) if piped else b""
    if len(data) > _LARGEST_INPUT:
        # The client would otherwise meet a closed pipe.
        while sys.stdin.buffer.read(1 << 20):
            pass
        raise GitmemError("a hook's input was larger than the limit of 16 MB", _UPDATE)
    if not data.strip():
        raise GitmemError("a hook's input was empty", _UPDATE)
    try:
        # On Windows, Cursor can send two byte order marks, and `json` skips only one.
        given = json.loads(data.removeprefix(codecs.BOM_UTF8))
    except (ValueError, RecursionError):
        given = None
    if not isinstance(given, dict):
        raise GitmemError("a hook's input was not a JSON object", _UPDATE)
    return given
