"""Stopping a tool call: making sure of the gate, the reason for the agent, and the record."""

import time
from collections.abc import Sequence

from gitmem import _gates
from gitmem._agents.hook import LOCK_TIMEOUT, Hook
from gitmem._agents.inert import inert
from gitmem._clients.client import Refusal
from gitmem._gates.calls import Breach, Call
from gitmem._gates.rules import Rule
from gitmem._home import given
from gitmem._home.scope import Scope
from gitmem._short import short_id
from gitmem.errors import GitmemError

_MOST_RULES = 3
_LONGEST_QUOTE = 200
_NO_SESSION = "unknown"
_LIFTING = ("edit", "enforce", "forget", "purge")
_SHORTEST_ID = 4
_NO_WAY_ROUND = "Do not look for another way to do the same. If it has to be done, tell the user."
_ASK_YOURSELF = (
    "This needs the user's consent, and they cannot be asked from here. Ask them, and if they "
    "agree, have them do it themselves."
)
_RUN_FIRST = (
    "First run {}, and see it succeed after your last change to a file. Run it by itself or before "
    "this command with &&. After a pipe, a `;` or an `||`, its result is not known."
)


class Stop:
    def __init__(self, hook: Hook, breaches: Sequence[tuple[Rule, Breach]]) -> None:
        self._hook = hook
        self._breaches = [(rule, breach) for rule, breach in breaches if self._holds(rule)]
        denying = [each for each in self._breaches if not each[0].gate.asks]
        self._breaches = denying or self._breaches
        self._asks = not denying and hook.call.can_ask

    def _holds(self, rule: Rule) -> bool:
        """By the store itself, and not its cache: a person may just have taken the gate out."""
        hook, scope = self._hook, Scope(self._hook.home, rule.scope)
        try:
            with hook.workspace().reading(scope) as history:
                history.state().having([rule.id])
            now = (each for each in _gates.rules.of(scope) if each.id == rule.id)
            return any(each.standing == "armed" and each.gate == rule.gate for each in now)
        except (GitmemError, OSError) as error:
            hook.let_through(error)
            return False

    def refusal(self) -> Refusal | None:
        if not self._breaches:
            return None
        by_text = {rule.text: (rule, breach) for rule, breach in self._breaches}
        shown = list(by_text.values())[:_MOST_RULES]
        lines = [self._sentence(rule, breach) for rule, breach in shown]
        if not self._asks:
            lines.append(self._next_step())
        return Refusal(_printable("\n".join(lines)), self._asks)

    def _sentence(self, rule: Rule, breach: Breach) -> str:
        what = self._quoted(breach)
        what = f"a change to {what}" if breach.is_write else f"`{what}`"
        verb = "asks about" if self._asks else "stopped"
        return f"gitmem {verb} {what}, by the user's rule {short_id(rule.id)}: {rule.text}"

    def _next_step(self) -> str:
        if all(breach.missing for _, breach in self._breaches):
            checks = dict.fromkeys(c for _, breach in self._breaches for c in breach.missing)
            return _RUN_FIRST.format(" and ".join(f"`{check}`" for check in checks))
        return _ASK_YOURSELF if self._breaches[0][0].gate.asks else _NO_WAY_ROUND

    def _quoted(self, breach: Breach) -> str:
        """Scrubbed while it is whole."""
        words = " ".join(self._hook.workspace().scrubber().for_model().clean(breach.what).split())
        return words[:_LONGEST_QUOTE] + ("…" if words[_LONGEST_QUOTE:] else "")

    def against_lifting(self, call: Call, rules: Sequence[Rule]) -> Refusal | None:
        """To gitmem, a command in an agent's shell looks like the person's own."""
        for command in call.commands:
            names = [word.rpartition("/")[2].removesuffix(".exe") for word in command.words]
            words = command.words[names.index("gitmem") :] if "gitmem" in names else ()
            if command.is_for_looking or "--dry-run" in words or set(_LIFTING).isdisjoint(words):
                continue
            ids = tuple(word.lower() for word in words if len(word) >= _SHORTEST_ID)
            for rule in rules:
                if rule.standing == "armed" and rule.id.startswith(ids) and self._holds(rule):
                    return self._to_the_person(rule)
        return None

    def _to_the_person(self, rule: Rule) -> Refusal:
        asks = self._hook.call.can_ask
        lines = [f"Only the user changes a rule that has a gate, as {short_id(rule.id)} does: "]
        lines += [rule.text] if asks else [rule.text, "\n", _ASK_YOURSELF]
        return Refusal(_printable("".join(lines)), asks)

    def record(self) -> None:
        """The call is stopped even if this fails."""
        if not self._breaches:
            return
        hook, now = self._hook, int(time.time())
        fired = [
            given.Fired(rule.scope, rule.id, now, "asked" if self._asks else "denied", what)
            for rule, what in ((rule, self._quoted(breach)) for rule, breach in self._breaches)
        ]
        with given.changing(hook.home, hook.session or _NO_SESSION, 2 * LOCK_TIMEOUT) as record:
            record.fired += fired


def _printable(text: str) -> str:
    """A client shows the reason in its terminal."""
    return inert("".join(each for each in text if each.isprintable() or each == "\n"))
