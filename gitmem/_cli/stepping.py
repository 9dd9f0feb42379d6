"""`review --step`: a question for each group of the inbox. An answer covers what was shown."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from gitmem import Memory, _cli
from gitmem import _effect_words as words
from gitmem._cli import terminal
from gitmem._cli.text import Line
from gitmem._cli.views import gates, inbox
from gitmem._cli.views.changes import changes
from gitmem._format import subject, tally
from gitmem._home import kinds
from gitmem._short import short_id, short_rev
from gitmem.errors import GitmemError
from gitmem.records import Change, Incoming, Outcome, Review, Run


class _Quit(Exception):
    pass


def step_through(memory: Memory, groups: Sequence[Review]) -> None:
    ask = {
        "new": _new,
        "held": _held,
        "conflict": _conflict,
        "incoming": _incoming,
        "proposed": _proposed,
    }
    for number, group in enumerate(groups, 1):
        terminal.show([Line(), *inbox.group(group, memory.scope_name)])
        try:
            with _going_on():
                ask[group.state](group, f"{number} of {len(groups)}:")
        except _Quit:
            return


@contextmanager
def _going_on() -> Iterator[None]:
    """A decision that fails is left open, and the next one is asked for."""
    try:
        yield
    except GitmemError as error:
        terminal.error(error.message, error.hint)


def _choose(question: str, choices: dict[str, str]) -> str:
    answer = terminal.choose(question, {**choices, "q": "quit"})
    if answer == "q":
        raise _Quit
    return answer


def _memory(scope: str | None) -> Memory:
    return Memory(scope or "project", on_warning=terminal.warn)


def _tell(done: str, result: Outcome | Run, undo: str) -> None:
    counts = f": {tally(result.changes)}." if result.changes else "."
    lines = [Line(done, counts)] if result.rev else []
    lines += (Line(note, hang=2) for note in result.notes)
    if result.rev:
        lines.append(Line(("dim", "Undo it: "), undo.format(short_rev(result.rev))))
    terminal.show(lines)


def _rollback_of(scope: str) -> str:
    return f"gitmem rollback {{}} {kinds.flag_of(scope)}"


def _team_undo(scope: str) -> str:
    return f"gitmem team undo {{}} --project {scope.partition(':')[2]}"


def _new(group: Review, question: str) -> None:
    revs = [revision.rev for revision in group.revisions]
    can_undo = bool(group.changes and group.commands)
    choices = {"k": "keep", **({"r": "roll back"} if can_undo else {})}
    choices |= {"o": "one by one"} if group.changes else {}
    answer = _choose(question, {**choices, "s": "skip"})
    if answer == "r":
        for scope in dict.fromkeys(revision.scope for revision in group.revisions):
            _roll_back(group, scope)
    if answer == "o":
        for change in group.changes:
            _one_new(group, change)
    if answer != "s":
        _memory("global").mark_seen(*revs)


def _roll_back(group: Review, scope: str, entries: Sequence[str] = ()) -> None:
    memory = _memory(scope)
    revs = [revision.rev for revision in group.revisions if revision.scope == scope]
    if kinds.of(scope).is_of_team:
        _tell("Taken from your agents", memory.undo_decision(*revs), _team_undo(scope))
    else:
        _tell("Rolled back", memory.rollback(*revs, entries=entries), _rollback_of(scope))


def _one_new(group: Review, change: Change) -> None:
    scope = subject(change).scope
    terminal.show([Line(), *changes([change], with_rules=True)])
    choices = {"k": "keep"}
    if not kinds.of(scope).is_of_team:
        choices |= {"r": "roll back"} if group.commands and not change.effect else {}
        choices |= {"e": "edit", "p": "pin"} if change.after else {}
    answer, memory = _choose("", choices), _memory(scope)
    with _going_on():
        if answer == "r":
            _roll_back(group, scope, [change.id])
        elif answer == "p":
            terminal.show([Line(f"Pinned {short_id(memory.edit(change.id, pin=True).id)}.")])
        elif answer == "e":
            _, base = memory.read_file(subject(change).file)
            now = memory.get(change.id)
            with _cli.editor.edited(f"{short_id(now.id)}.md", f"{now.text}\n".encode()) as data:
                saved = memory.edit(now.id, text=terminal.decode(data), base=base)
            terminal.show([Line("Saved." if saved.text != now.text else "Nothing changed.")])


def _held(group: Review, question: str) -> None:
    assert group.run and group.scope
    run, memory = group.run.run, _memory(group.scope)
    answer = _choose(question, {"a": "approve", "r": "reject", "o": "one by one", "s": "skip"})
    chosen = []
    if answer == "o":
        chosen = [change.id for change in group.changes if not change.effect and _approves(change)]
        answer = "a" if chosen else "r"
    if answer == "a":
        approved = memory.approve(run, entries=chosen, base=group.base)
        _tell("Approved", approved, _rollback_of(group.scope))
    elif answer == "r":
        memory.reject(run)
        terminal.show([Line("Rejected."), Line(("dim", "Undo it: "), f"gitmem runs reopen {run}")])


def _approves(change: Change) -> bool:
    terminal.show([Line(), *changes([change], with_rules=True)])
    return _choose("", {"a": "approve", "r": "reject"}) == "a"


def _conflict(group: Review, question: str) -> None:
    assert group.scope
    numbered = dict(zip("123456789", group.rivals, strict=False))
    # A choice's first letter stands for its key.
    choices = {key: f"# keep {short_id(version.entry.id)}" for key, version in numbered.items()}
    answer = _choose(question, {**choices, "s": "skip"})
    if answer != "s":
        memory = _memory(group.scope)
        winner = memory.resolve(numbered[answer].entry.id, base=group.base)
        (made,) = memory.log(entry=winner.id, limit=1)
        _tell("Kept it", Outcome(rev=made.rev), _rollback_of(group.scope))


def _proposed(group: Review, question: str) -> None:
    assert group.scope
    memory, undo = _memory(group.scope), _rollback_of(group.scope)
    if _choose(question, {"o": "one by one", "s": "skip"}) == "s":
        return
    for gate in group.gates:
        with _going_on():
            shown = memory.enforce(gate.entry.id, dry_run=True)
            terminal.show([Line(), *gates.preview(shown)])
            answer = _choose("", {"a": "arm", "d": "decline", "s": "skip"})
            if answer != "s":
                done = memory.enforce(gate.entry.id, off=answer == "d", base=shown.base)
                _tell(done.status.capitalize(), Outcome(rev=done.rev), undo)


def _incoming(group: Review, question: str) -> None:
    if not group.incoming:
        return
    answer = _choose(question, {"a": "accept all", "o": "one by one", "s": "skip"})
    if answer == "a":
        _decide(group, group.incoming, accept=True)
    if answer != "o":
        return
    decided: set[str] = set()
    for together in words.decisions(group.incoming):
        # An item and its lead-in are one decision, so this one may have been made.
        if together[0].change.id not in decided:
            terminal.show([Line(), *inbox.incoming(together)])
            answer = _choose("", {"a": "accept", "r": "reject", "s": "skip"})
            with _going_on():
                if answer != "s":
                    decided |= _decide(group, together, accept=answer == "a")


def _decide(group: Review, items: Sequence[Incoming], *, accept: bool) -> set[str]:
    """The ids of the changes that it covered."""
    assert group.scope
    memory = _memory(group.scope)
    shown = [name for each in group.incoming for name in each.covers]
    decide = memory.accept_incoming if accept else memory.reject_incoming
    result = decide(*(each.key for each in items), shown=shown)
    _tell("Accepted" if accept else "Rejected", result, _team_undo(group.scope))
    return {change.id for change in result.changes}
