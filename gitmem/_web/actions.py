"""Each button: the `Memory` method that it calls, and what the page then says."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from textwrap import shorten

from gitmem import Memory
from gitmem._browse.browser import Browser
from gitmem._format import count, safe, tally
from gitmem._home import kinds
from gitmem._web import links
from gitmem._web.jobs import Jobs
from gitmem._web.replies import Reply, Step, published, sentence
from gitmem.errors import InvalidInput, NotFound
from gitmem.records import Outcome, Run


@dataclass
class Call:
    browser: Browser
    jobs: Jobs
    scope: str
    body: Mapping[str, object]

    def __post_init__(self) -> None:
        self.warnings: list[str] = []

    @cached_property
    def memory(self) -> Memory:
        return self.browser.memory(self.scope, self.warnings.append)

    def optional(self, name: str) -> str | None:
        value = self.body.get(name)
        if not isinstance(value, str | None):
            raise InvalidInput(f"the request's {name} is not text", "reload the page")
        return value or None

    def changed(self, name: str) -> str | None:
        """A field that was emptied gives "", which clears its value. One left out gives None."""
        return self.optional(name) or ("" if name in self.body else None)

    def text(self, name: str) -> str:
        if (value := self.optional(name)) is None:
            raise InvalidInput(f"the {name} is empty", "fill it in")
        return value

    def words(self, name: str) -> list[str]:
        return (self.optional(name) or "").split()

    def shown(self) -> list[str]:
        """What the team's changes that were on the page cover."""
        listed = self.browser.listings.keys(self.optional("listing"))
        return [*(self.words("shown") or self.words("key")), *listed]

    def entries(self) -> Sequence[str]:
        """The chosen ids, or none for all. An empty choice must never be taken for all."""
        if self.optional("all"):
            return ()
        ids = self.body.get("entry")
        ids = [ids] if isinstance(ids, str) else ids
        if not (ids and isinstance(ids, list) and all(isinstance(id, str) for id in ids)):
            raise InvalidInput("no change is selected", "tick at least one")
        return ids


def perform(name: str, call: Call) -> Reply:
    if name not in _ACTIONS:
        raise NotFound("there is no such action", "reload the page")
    reply = _ACTIONS[name](call)
    return replace(reply, notes=(*reply.notes, *map(sentence, call.warnings)))


def add(call: Call) -> Reply:
    before = call.browser.token(call.scope)
    entry = call.memory.add(
        call.text("text"),
        type=call.optional("type"),
        topic=call.optional("topic"),
        pin=bool(call.optional("pin")),
        when=call.optional("when"),
    )
    said = "Added." if call.browser.token(call.scope) != before else "That entry is there already."
    return Reply(said, link=Step("Show it", links.entry(entry)), focus=entry.id)


def edit(call: Call) -> Reply:
    text, type, when = call.text("text"), call.changed("type"), call.changed("when")
    before = call.browser.token(call.scope)
    entry = call.memory.edit(
        call.text("id"), text=text, type=type, when=when, base=call.text("base")
    )
    if entry.conflict and any("conflicts" in warning for warning in call.warnings):
        call.warnings[:] = [each for each in call.warnings if "conflicts" not in each]
        return Reply(
            "Saved. The entry was also changed elsewhere, so both versions are kept.",
            tone="warn",
            link=Step("Pick one", links.of(call.scope, "review")),
            focus=entry.id,
        )
    if call.browser.token(call.scope) == before:
        why = f" Its type comes from where it stands, and is {entry.type}." if type == "" else ""
        return Reply(f"Nothing changed.{why}", focus=entry.id)
    return _in_team(call, Reply("Saved.", focus=entry.id), entry.id)


def pin(call: Call) -> Reply:
    wanted = bool(call.optional("pin"))
    entry = call.memory.edit(call.text("id"), pin=wanted, base=call.text("base"))
    said = "Pinned. No dream or agent can change it." if wanted else "Unpinned."
    return _in_team(call, Reply(said, focus=entry.id), entry.id)


def _in_team(call: Call, reply: Reply, id: str) -> Reply:
    """A change to a team's memory that agents do not get comes with a warning which says so."""
    if kinds.of(call.scope) is not kinds.TEAM or not call.warnings:
        return reply
    return replace(reply, tone="warn", link=Step("Open it", links.of(call.scope, "entry", id)))


def forget(call: Call) -> Reply:
    id, base = call.text("id"), call.text("base")
    outcome = call.browser.forget(call.scope, id, base, call.warnings.append)
    undo = _undo(call.scope, outcome.rev)
    return _in_team(
        call, Reply("Forgotten. It stays in history.", notes=outcome.notes, undo=undo), id
    )


def resolve(call: Call) -> Reply:
    entry = call.memory.resolve(call.text("id"), base=call.optional("base"))
    rev = call.memory.log(entry=entry.id, limit=1)[0].rev
    return _in_team(call, Reply("Conflict settled.", undo=_undo(call.scope, rev)), entry.id)


def arm(call: Call) -> Reply:
    """No pattern holds a semicolon, so the page sends them with that between them."""
    command, write, needs = (
        list(filter(None, (call.optional(name) or "").split(";")))
        for name in ("command", "write", "needs")
    )
    done = call.memory.enforce(
        call.text("id"),
        command=command,
        write=write,
        needs=needs,
        ask=bool(call.optional("ask")),
        base=call.text("base"),
    )
    said = "Armed. It holds from the next tool call." if done.rev else "It has this gate already."
    undo, go = _undo(call.scope, done.rev), links.of(call.scope, "gates")
    return _in_team(call, Reply(said, undo=undo, go=go), done.gate.entry.id)


def lift(call: Call) -> Reply:
    done = call.memory.enforce(call.text("id"), off=True, base=call.text("base"))
    said = f"{done.status.capitalize()}. It is not proposed again."
    reply = Reply(said if done.rev else "It has no gate.", notes=done.notes)
    return _in_team(call, replace(reply, undo=_undo(call.scope, done.rev)), done.gate.entry.id)


def rollback(call: Call) -> Reply:
    """The very revisions that were shown, so that none that came since is taken along."""
    outcome = call.memory.rollback(
        *call.text("rev").split(),
        entries=call.entries(),
        file=call.optional("file"),
        all_scopes=bool(call.optional("everywhere")),
    )
    done = "Partly rolled back" if outcome.kept else "Rolled back"
    reply = _done(call.scope, outcome, done, "Nothing was rolled back.")
    kept = [f"It still reads: {safe(shorten(entry.text, 200))}" for entry in outcome.kept[:5]]
    reply = replace(reply, notes=[*reply.notes, *kept])
    if reply.undo and call.optional("everywhere"):
        revs = " ".join(revision.rev for revision in outcome.revisions)
        return replace(reply, undo={**reply.undo, "rev": revs, "everywhere": "yes"})
    return reply


def seen(call: Call) -> Reply:
    revs, folded = call.text("rev"), call.words("but")
    call.memory.mark_seen(*revs.split(), but=folded)
    said = "Marked as seen, but for what was folded." if folded else "Marked as seen."
    return Reply(said, undo=_undo(call.scope, revs, "unseen"))


def unseen(call: Call) -> Reply:
    call.memory.mark_unseen(*call.text("rev").split())
    return Reply("Marked as new again.")


def accept(call: Call) -> Reply:
    keys = call.text("key").split()
    if call.optional("all"):
        outcome = call.memory.accept_incoming(all=True, shown=call.words("shown") or keys)
    else:
        outcome = call.memory.accept_incoming(*keys, shown=call.shown())
    if not outcome.changes:
        return Reply("Nothing was accepted: all of it has changed since.", tone="warn")
    said = f"Accepted: {tally(outcome.changes)}. That holds for your agents from now on."
    notes = []
    if left := max(len(keys) - len(outcome.changes), 0):
        notes.append(f"{count(left, 'change')} changed since, or needs another, and was left out.")
    return Reply(said, notes=notes, undo=_undo(call.scope, outcome.rev, "undecide"))


def decline(call: Call) -> Reply:
    outcome = call.memory.reject_incoming(*call.text("key").split(), shown=call.shown())
    said = f"Rejected for yourself: {tally(outcome.changes)}. The team keeps it."
    return Reply(said, undo=_undo(call.scope, outcome.rev, "undecide"))


def undecide(call: Call) -> Reply:
    outcome = call.memory.undo_decision(*call.text("rev").split())
    if not outcome.rev:
        return Reply("Nothing was undone.", tone="warn", notes=outcome.notes[:10])
    done = "Partly undone" if outcome.kept else "Undone"
    effect = tally(outcome.changes) if outcome.changes else "no change"
    tone = "warn" if outcome.kept else "ok"
    return Reply(f"{done}. For your agents: {effect}.", tone=tone, notes=outcome.notes[:10])


def share(call: Call) -> Reply:
    """`shown` names what the page said would be published. With `base`, nothing may differ."""
    id, shown = call.text("id"), call.optional("shown")
    preview = call.memory.share(id, dry_run=True)
    if shown != published(preview) if shown else call.text("base") != call.memory.status().rev:
        raise InvalidInput("this has changed since the page showed it", "look again, and share it")
    outcome = call.memory.share(id, reason=call.optional("reason"), shown=preview)
    added = [change.after for change in outcome.changes if change.after]
    lead_ins = {text for entry in added for text in entry.lead_ins}
    own = [entry for entry in added if entry.text not in lead_ins]
    reply = Reply("Moved to the team's memory. The next sync sends it.", notes=outcome.notes)
    if not own:
        return reply
    undo = {"url": links.of(own[0].scope, "do", "withdraw"), "id": " ".join(e.id for e in own)}
    return replace(reply, link=Step("Show it", links.entry(own[0])), undo=undo)


def withdraw(call: Call) -> Reply:
    outcome = call.memory.withdraw(*call.text("id").split())
    back = [change.after for change in outcome.changes if change.after]
    return Reply(
        "Moved to your project.",
        notes=["It stays in the team's history, which the next sync sends."],
        go=links.entry(back[-1]) if back else None,
    )


def restore(call: Call) -> Reply:
    outcome = call.memory.restore(call.text("rev"), base=call.optional("base"))
    reply = _done(call.scope, outcome, "Restored", "Memory is already as it was then.")
    return replace(reply, go=links.of(call.scope))


def approve(call: Call) -> Reply:
    run = call.memory.approve(call.text("run"), entries=call.entries(), base=call.optional("base"))
    reply = _done(run.scope, run, "Approved", "Approved. It changed nothing.")
    return reply if call.optional("stay") else replace(reply, go=links.run(run.run))


def reject(call: Call) -> Reply:
    run = call.memory.reject(call.text("run"))
    return Reply(
        "Rejected. Its changes will not be proposed again.",
        undo={"url": links.of(run.scope, "do", "reopen"), "run": run.run},
        go=None if call.optional("stay") else links.of(run.scope, "review"),
    )


def reopen(call: Call) -> Reply:
    run = call.memory.reopen(call.text("run"))
    return Reply(f"The {run.noun} is held again.", link=Step("Show it", links.run(run.run)))


def cancel(call: Call) -> Reply:
    return Reply(f"The run is {call.memory.cancel(call.text('run')).status}.")


def capture(call: Call) -> Reply:
    """Hand edits. The page asks for this, since no GET may commit them."""
    outcome = call.memory.reconcile()
    return Reply(f"Took in a hand edit: {tally(outcome.changes)}." if outcome.changes else "")


def sync(call: Call) -> Reply:
    return Reply("", job=call.jobs.start("sync", call.scope))


def dream(call: Call) -> Reply:
    choices = {name: bool(call.optional(name)) for name in ("offline", "ask")}
    return Reply("", job=call.jobs.start("dream", call.scope, **choices))


def _done(scope: str, outcome: Outcome | Run, done: str, nothing: str) -> Reply:
    counts = f": {tally(outcome.changes)}." if outcome.changes else "."
    return Reply(
        done + counts if outcome.rev else nothing,
        tone="warn" if outcome.kept else "ok",
        notes=outcome.notes[:10],
        undo=_undo(scope, outcome.rev),
    )


def _undo(scope: str, rev: str | None, action: str = "rollback") -> dict[str, str] | None:
    return {"url": links.of(scope, "do", action), "rev": rev} if rev else None


_ACTIONS: dict[str, Callable[[Call], Reply]] = {
    action.__name__: action
    for action in (
        *(add, edit, pin, forget, resolve, rollback, restore),
        *(approve, reject, reopen, cancel, seen, unseen, capture, sync, dream),
        *(accept, decline, undecide, share, withdraw, arm, lift),
    )
}
