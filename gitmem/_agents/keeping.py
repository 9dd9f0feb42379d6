"""A hook's part in gates: which rules a tool call would break.

This runs before every command and every write, and seldom finds one. Only then is `stopping.py` or
`reminders.py` loaded.
"""

import os
from collections.abc import Iterator
from functools import cached_property
from typing import TYPE_CHECKING

from gitmem import _agents, _gates
from gitmem._agents.hook import Hook
from gitmem._clients.client import Record, Refusal
from gitmem._home import faults
from gitmem._home.scope import Scope
from gitmem.errors import GitmemError

if TYPE_CHECKING:
    from gitmem._gates.calls import Breach, Call
    from gitmem._gates.rules import Rule


Court = tuple["Call", list["Rule"]]
"""The call as one project sees it, and that project's rules."""


class Keeper:
    def __init__(self, hook: Hook) -> None:
        self._hook = hook
        self.refusal: Refusal | None = None

    @property
    def has_denied(self) -> bool:
        return self.refusal is not None and not self.refusal.asks

    def answer(self) -> Record:
        assert self.refusal
        return (self._hook.call.host or self._hook.client).refusal(self.refusal)

    def judge(self) -> None:
        """Before a tool call."""
        armed = list(self._breaches("armed"))
        if armed or self._names_gitmem():
            stop = _agents.stopping.Stop(self._hook, armed)
            self.refusal = stop.refusal() or stop.against_lifting(*self._courts[0])
            stop.record()
        if not self.has_denied:
            self._follow_checks()
        self._note_unreadable()

    def at_stake(self) -> "list[Rule]":
        """The rules without a gate that the call breaks."""
        return [rule for rule, _ in self._breaches("proposed", "declined", "named")]

    def note_result(self) -> None:
        """After a tool call."""
        if self._hook.record.get("checks"):
            _agents.checks.note_result(self._hook)

    @cached_property
    def _courts(self) -> list[Court]:
        """The conversation's own project, and then any other that the call works in."""
        hook, made = self._hook, self._hook.call
        if not (made.script or made.changed):
            return []
        project, root = hook.place()
        given = made.script, made.changed, os.path.join(hook.folder, made.workdir)
        own = _gates.calls.Call(*given, root)
        courts = [(own, self._rules(_agents.recall.scopes(hook.home, project)))]
        with _agents.visits.of(hook) as visits:
            for scopes, top in visits.around(own.folders()):
                courts.append((_gates.calls.Call(*given, top, visits=True), self._rules(scopes)))
        return courts

    def _rules(self, scopes: list[Scope]) -> "list[Rule]":
        """A scope that is broken does not take the others' gates with it."""
        hook, found = self._hook, []
        # If reading takes too long, the hook gives up, and leaves that to the background.
        hook.tasks.append("warm")
        for scope in scopes:
            try:
                found += _gates.rules.of(scope)
            except (GitmemError, OSError) as error:
                hook.let_through(error)
        hook.tasks.remove("warm")
        return found

    def _breaches(self, *standings: str) -> "Iterator[tuple[Rule, Breach]]":
        seen = set()
        for call, rules in self._courts:
            for rule in rules:
                is_new = rule.standing in standings and (rule.scope, rule.id) not in seen
                if is_new and (breach := self._breach(rule, call)):
                    seen.add((rule.scope, rule.id))
                    yield rule, breach

    def _breach(self, rule: "Rule", call: "Call") -> "Breach | None":
        commands, writes, _, _ = rule.parts
        if not call.may_concern(commands, writes):
            return None
        breach = call.breach(rule.gate, ())
        if breach and breach.missing:
            passed = _agents.checks.passed(self._hook, call.root, breach.missing)
            return call.breach(rule.gate, passed)
        return breach

    def _follow_checks(self) -> None:
        for call, rules in self._courts:
            needed = {check for rule in rules for check in rule.parts[2]}
            is_followed = needed or self._hook.record.get("checks")
            if is_followed and (call.writes or call.may_concern(needed, ())):
                _agents.checks.note_start(self._hook, call, needed)

    def _names_gitmem(self) -> bool:
        return "gitmem" in self._hook.call.script

    def _note_unreadable(self) -> None:
        hook = self._hook
        for call, rules in self._courts[:1]:
            if not call.is_readable and any(rule.standing == "armed" for rule in rules):
                cause = "a command could not be read, so no gate judged it"
                hint = f"it was let through in conversation {hook.session}; `--fix` clears this"
                faults.record(hook.home, hook.name, cause, hint)
