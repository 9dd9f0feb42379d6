"""Sync and dream, each in a process of its own, so that the page stays responsive meanwhile."""

import json
import secrets
import subprocess
import sys
import threading
from contextlib import suppress
from dataclasses import asdict
from typing import Any

from gitmem._browse.browser import Browser
from gitmem._web import links
from gitmem._web.replies import refusal

_KEPT = 20


class Jobs:
    def __init__(self, browser: Browser) -> None:
        self._browser = browser
        self._lock = threading.Lock()
        self._states: dict[str, dict[str, Any]] = {}

    def states(self) -> list[dict[str, Any]]:
        """Each has an `id`, `kind`, `scope`, `progress` and, once it has ended, a `reply`."""
        with self._lock:
            return [dict(state) for state in self._states.values()]

    def start(self, kind: str, scope: str, *, offline: bool = False, ask: bool = False) -> str:
        """A second click joins the job that is running."""
        for state in self.states():
            if (state["kind"], state["scope"]) == (kind, scope) and not state["reply"]:
                return str(state["id"])
        browser, id = self._browser, secrets.token_hex(4)
        memory = {**browser.arguments(scope), "home": browser.store, "machine": browser.machine}
        order = json.dumps({"kind": kind, "memory": memory, "offline": offline, "ask": ask})
        process = subprocess.Popen(
            # -P keeps the project's own files off the import path.
            [sys.executable, "-P", "-m", "gitmem._web.worker", order],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            # Nobody watches the terminal for git's prompts, and Ctrl-C there lets the job finish.
            start_new_session=True,
        )
        state = {"id": id, "kind": kind, "scope": scope, "progress": "", "reply": None}
        if kind == "dream":
            state["link"] = {"label": "Show or stop it", "url": links.of(scope, "review")}
        with self._lock:
            ended = [each for each, old in self._states.items() if old["reply"]]
            for each in ended[:-_KEPT]:
                del self._states[each]
            self._states[id] = state
        threading.Thread(target=self._follow, args=(process, state), daemon=True).start()
        return id

    def _follow(self, process: subprocess.Popen[bytes], state: dict[str, Any]) -> None:
        with process:
            for line in process.stdout or ():
                with suppress(ValueError, TypeError), self._lock:
                    state.update(json.loads(line))
        cut_short = refusal(f"the {state['kind']} ended before it finished", "try it again")
        with self._lock:
            state["reply"] = state["reply"] or asdict(cut_short)
