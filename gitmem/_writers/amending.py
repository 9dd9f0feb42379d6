"""An agent's note that supersedes another. It passes the same guard as a checkpoint's."""

import os
from collections import deque

from gitmem._clients.turns import Reader
from gitmem._edit import entries
from gitmem._entries import carrying, meaning
from gitmem._history import rollback
from gitmem._home import conversations, trace
from gitmem._home.scope import is_id
from gitmem._short import short_id
from gitmem._store import lookup
from gitmem._transcripts.excerpt import clip
from gitmem._workspace import Workspace
from gitmem._writers import holding, plan
from gitmem._writers.apply import Application
from gitmem._writers.run import ActiveRun
from gitmem._writers.vetoes import Vetoes
from gitmem.errors import InvalidInput
from gitmem.records import Entry, Run

_TURNS = 5
_LONGEST_TURN = 6000
_BYTES_READ = 8 << 20


def supersede(workspace: Workspace, given: dict[str, object]) -> Entry | Run:
    """`given` is the plan's `add`. The result is the new entry, or the run that holds it."""
    run = ActiveRun(workspace, "agent", workspace.scope)
    step = run.scrubbed(plan.validated(plan.Add, {"op": "add", **given}, "the note"))
    session = workspace.conversation if is_id(workspace.conversation or "") else None
    said, source = _latest_words(workspace, session), session and f"session:{session}"
    with workspace.writing() as work:
        old = lookup.find(work.head, step.supersedes or "", workspace.name)
        step = step.model_copy(update={"supersedes": old.id})
        application = Application(work.head, workspace.name, Vetoes(work.history), source=source)
        proposal, edit = application.run_one(step), application.edit
        if not application.steps:
            cause = next(iter(proposal.notes), f"{short_id(old.id)} says just that already.")
            raise InvalidInput(f"nothing was stored: {cause.rstrip('.')}", "tell the user")
        for note in (*run.notes, *proposal.notes):
            workspace.warn(note)
        risks = []
        if any(map(meaning.may_be_rule, carrying.with_dependents([edit.node(old.id)]))):
            risks = holding.risks(run, edit.tree, proposal.deltas(), said, edit.disturbed())
            if rollback.taken_out(work.history, step.text):
                risks.append("It stores again what a person took out.")
        if risks:
            return holding.hold_apart(run, work.history, [step], risks, source).run_with()
        entries.commit(workspace, work, edit, step.reason, step.text)
        stored = lookup.find(work.head, application.steps[0][1], workspace.name)
        return stored.record(work.scope.name)


def _latest_words(workspace: Workspace, session: str | None) -> list[str]:
    """The user's last few turns. There are none if the client keeps no transcript."""
    file = session and conversations.transcript(conversations.read(workspace.home, session))
    if not file:
        return []
    with trace.tolerating("reading the user's latest words", OSError):
        start = max(os.path.getsize(file) - _BYTES_READ, 0)
        turns = Reader(file, start, workspace.scrubber().for_model().clean)
        latest = deque((turn.text for turn in turns if turn.role == "user"), _TURNS)
        return [clip(text, _LONGEST_TURN) for text in latest]
    return []
