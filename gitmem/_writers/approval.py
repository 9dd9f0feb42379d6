"""A person's say over runs: seeing a held one, approving or rejecting it, stopping one."""

import time
from collections.abc import Sequence
from dataclasses import replace

from gitmem._entries.weighing import fingerprint, with_side_effects
from gitmem._history import seen
from gitmem._home import disk, state, trace
from gitmem._short import short_rev
from gitmem._store import lookup
from gitmem._store.history import History
from gitmem._store.message import CommitSpec, Trailers
from gitmem._store.snapshot import Snapshot
from gitmem._workspace import Workspace
from gitmem._writers import known, plan, run_log
from gitmem._writers.apply import Application
from gitmem._writers.proposal import Proposal, land, onto
from gitmem._writers.vetoes import Vetoes, keys_of
from gitmem.errors import GitmemError, InvalidInput, StoreError
from gitmem.records import Outcome, Run


def show(workspace: Workspace, record: run_log.RunRecord, *, is_shown: bool = False) -> Run:
    """A run with its changes: those it made or, if it was held, those it would make.

    An approval then makes no other change than those that it `is_shown` with.
    """
    if not record.plan and not record.rev:
        return record.run_with()
    with workspace.reading(record.scope_now(workspace.home)) as history:
        if record.status == "held":
            if is_shown:
                state.RUNS_SHOWN.keep(workspace.home, {"base": history.head}, record.run)
            preview = onto(history.state(), _proposal(history, record)[0]).preview()
            return replace(
                record, notes=[*dict.fromkeys((*record.notes, *preview.notes))]
            ).run_with(preview)
        if record.plan:
            with trace.tolerating("previewing a held run", GitmemError):
                return record.run_with(_proposal(history, record)[0].preview())
        if not record.rev or not history.repository.has(record.rev):
            return record.run_with()
        changes = history.commit(record.rev).record(changes=True).changes or ()
        return record.run_with(Outcome(rev=record.rev, changes=changes))


def decide(
    workspace: Workspace,
    id: str,
    *,
    approve: bool,
    entries: Sequence[str] = (),
    base: str | None = None,
) -> Run:
    """Approve a held run, or only `entries` of it. What is not approved is rejected for good.

    `base` is the revision at which the person saw it, by default that of the last `show`, or else
    the one that the run read.
    """
    record = run_log.find(workspace.home, id)
    with workspace.writing(record.scope_now(workspace.home)) as work:
        # Read again under the lock, so that two approvals make one commit.
        record = run_log.find(workspace.home, record.run)
        if record.status != "held":
            raise InvalidInput(
                f"run {record.run} is {record.standing}, not held", "`gitmem runs` lists the runs"
            )
        proposal, rejected = Proposal(work.head, work.head), set()
        try:
            whole, application = _proposal(work.history, record)
        except GitmemError:
            if approve:
                raise
        else:
            if approve:
                chosen = _chosen(application, entries, record.run) if entries else None
                proposal = _proposal(work.history, record, chosen)[0]
                base = base or state.RUNS_SHOWN.read(workspace.home, record.run).get("base")
                _require_shown(work.history, proposal, whole, base, record)
            rejected = keys_of(whole.deltas()) - keys_of(proposal.deltas())
        trailers: Trailers = {
            "Run": record.run,
            "Model": record.model,
            "Rejected": " ".join(sorted(rejected)),
        }
        outcome = land(work, proposal, record.kind, trailers, empty=True)
        record.status = "cancelled" if not approve else "applied" if outcome.rev else "unchanged"
        record.notes = outcome.notes if approve else ("It was rejected.", *record.notes)
        record.plan, record.rejected = None if approve else record.plan, not approve
        record.rev, record.ended = outcome.rev, time.time()
        record.save(workspace.home)
        if outcome.rev:
            with seen.changing(workspace.home) as reviewed:
                reviewed.add_one(work.history.commit(outcome.rev))
    return record.run_with(outcome)


def _require_shown(
    history: History, chosen: Proposal, whole: Proposal, base: str | None, record: run_log.RunRecord
) -> None:
    """Memory may have moved since, and a part of a run may do what the whole of it does not."""

    def done_by(proposal: Proposal, state: Snapshot) -> set[str]:
        changes = with_side_effects(onto(state, proposal).preview().changes)
        # An entry that says what an amendment does only stands in for the one that was shown.
        if record.is_amendment:
            changes = [each for each in changes if each.op != "changed" or each.effect]
        return set(map(fingerprint, changes))

    run, now = record.run, done_by(chosen, history.state())
    if now - done_by(whole, history.state()):
        raise InvalidInput(
            f"by itself, that part of run {run} would do something that you were not shown",
            "approve it together with the changes to the entries that it introduces or supersedes",
        )
    is_lost = base and not (lookup.is_full_id(base) and history.repository.has(base))
    then = History(history.repository, base or (record.plan or {}).get("base"))
    if not is_lost and record.is_amendment:
        whole = _proposal(then, record)[0]
    if is_lost or now - done_by(whole, then.state()):
        raise InvalidInput(
            f"memory has changed, and run {run} would now do something that you were not shown",
            f"`gitmem runs show {run}` shows it as it is now",
        )


def reopen(workspace: Workspace, id: str) -> Run:
    """Undo a rejection: the run is held again, and writers may propose its changes again."""
    record = run_log.find(workspace.home, id)
    with workspace.writing(record.scope_now(workspace.home)) as work:
        record = run_log.find(workspace.home, record.run)
        if not record.rejected or not record.plan:
            hint = f"`gitmem rollback {short_rev(record.rev)}` undoes it" if record.rev else ""
            raise InvalidInput(
                f"run {record.run} was not rejected", hint or "`gitmem runs` lists the runs"
            )
        own = (each for each in work.history.walk() if each.trailers.get("Run") == record.run)
        if rejection := next(own, None):
            trailers: Trailers = {"Undoes": rejection.change}
            spec = CommitSpec("rollback", "Undo a rejection", trailers=trailers)
            work.commit(work.head, spec, empty=True)
        record.status, record.rejected, record.notes = "held", False, record.notes[1:]
        record.save(workspace.home)
    return show(workspace, record, is_shown=True)


def require_none_held(workspace: Workspace) -> None:
    """Before the latest dream is rolled back unnamed: the one that a person means may be held."""
    home, name = workspace.home, workspace.scope.name
    dreams = (each for each in run_log.records(home) if each.kind == "dream")
    latest = next((each for each in dreams if each.scope_now(home).name == name), None)
    if not latest or latest.status not in ("held", "running"):
        return
    with workspace.reading() as history:
        applied = next((each for each in history.changes() if each.kind == "dream"), None)
    if applied and applied.time > latest.started + 1:
        return
    verb = "reject" if latest.status == "held" else "cancel"
    hint = f"`gitmem runs {verb} {latest.run}` drops it"
    if applied:
        flag = workspace.flag(workspace.scope)
        hint += (
            f"; to undo the one before, name it: `gitmem rollback {short_rev(applied.id)}{flag}`"
        )
    raise InvalidInput(
        f"the latest dream, {latest.run}, is {latest.status} and has changed nothing", hint
    )


def _proposal(
    history: History, record: run_log.RunRecord, steps: Sequence[plan.Step] | None = None
) -> tuple[Proposal, Application]:
    held = plan.validated(plan.Plan, record.plan, f"run {record.run}")
    if held.base and not history.repository.has(held.base):
        raise StoreError(
            f"the revision that run {record.run} read is gone",
            f"`gitmem runs reject {record.run}`, and run it again",
        )
    # What `learn` found only adds, and so applies to memory as it is.
    base = history.state() if record.writer == "learn" else history.repository.snapshot(held.base)
    steps = held.operations if steps is None else steps
    if record.is_amendment and (left := _if_stored_since(steps, history.state())) is not None:
        base, steps = history.state(), left
    application = Application(
        base, record.scope, Vetoes(history), insist=True, source=record.source
    )
    return application.run(steps, held.summary), application


def _if_stored_since(steps: Sequence[plan.Step], head: Snapshot) -> list[plan.Step] | None:
    """If memory has come to say what an amendment does, what is left to do to it as it is now."""
    tree = head.tree()
    live = known.in_force(tree)
    stored = [s for s in steps if isinstance(s, plan.Add) and known.saying(s.text, live)]
    if not stored:
        return None
    left: list[plan.Step] = []
    for step in steps:
        olds = [id for id in plan.ids_in(step) if tree.by_id.get(id) in live]
        if isinstance(step, plan.Add) and (olds or step not in stored):
            left.append(step.model_copy(update={"supersedes": ",".join(olds) or None}))
        elif olds:
            left.append(step)
    return left


def _chosen(application: Application, entries: Sequence[str], run: str) -> list[plan.Step]:
    names = [
        {id, *(application.edit.node(each).id for each in plan.ids_in(step))}
        for step, id in application.steps
    ]
    every = set().union(*names)
    wanted = {
        lookup.only(prefix, (id for id in every if id.startswith(prefix)), f"run {run}")
        for prefix in map(lookup.prefix_of, entries)
    }
    return [step for (step, _), ids in zip(application.steps, names, strict=True) if ids & wanted]


def cancel(workspace: Workspace, id: str) -> Run:
    record = run_log.find(workspace.home, id)
    if record.status != "running":
        hint = f"`gitmem runs reject {record.run}` drops it" if record.status == "held" else ""
        raise InvalidInput(
            f"run {record.run} is {record.standing}, not running",
            hint or "there is nothing to stop",
        )
    disk.write(state.RUN_STOPS.path(workspace.home, record.run), b"", durable=False)
    deadline = time.monotonic() + 10
    while record.status == "running" and time.monotonic() < deadline:
        time.sleep(0.05)
        record = run_log.read(workspace.home, record.run) or record
    if record.status == "running":
        return replace(record.run_with(), notes=("It stops before it writes anything.",))
    if record.status == "held":
        return show(workspace, record, is_shown=True)
    return record.run_with()
