"""The dream: consolidates one scope, by a plan from a model, from rules or from a file."""

from collections.abc import Callable, Sequence

from gitmem._entries import cues
from gitmem._search import reading
from gitmem._search.stale import marks
from gitmem._store import lookup
from gitmem._store.history import History
from gitmem._store.paths import MAIN_FILE, byte_budget
from gitmem._store.summary import summarise
from gitmem._writers import holding
from gitmem._writers.apply import Application
from gitmem._writers.dream import by_model, by_rules, cueing, view
from gitmem._writers.evidence import Unreviewed
from gitmem._writers.model import Model
from gitmem._writers.plan import Plan, Reply
from gitmem._writers.run import ActiveRun, Cancelled
from gitmem._writers.vetoes import Vetoes
from gitmem.records import Outcome, Price

_MOST_RISKS_SHOWN = 12
_LARGE = 50_000
"""Tokens, from which on a dream gives its price first."""
_MOST_REQUESTS = 24
"""Unless the entries alone need more. Conversations that do not fit wait for the next dream."""


def by_plan(run: ActiveRun, plan: Plan, *, force: bool) -> Outcome:
    with run.workspace.reading(run.scope) as history:
        base, plan = history.head, run.scrubbed(plan)
        if plan.base is not None:
            where = run.workspace.name_of(run.scope)
            base = lookup.resolve(history, plan.base, where, state=True).id
        return _carry_out(run, history, plan.model_copy(update={"base": base}), force, force)


def by_backend(
    run: ActiveRun,
    model: Model | None,
    transcripts: Sequence[str],
    *,
    force: bool,
    confirm: Callable[[Price], bool] | None,
) -> Outcome:
    with run.workspace.reading(run.scope) as history:
        plan, unreviewed = _plan(run, history, model, transcripts, confirm)
        outcome = _carry_out(run, history, plan, force, insist=False)
    if not model:
        run.notes.append("No model was used, so only rules ran: duplicates, expiry and size.")
    if unreviewed and not run.dry_run:
        unreviewed.mark_reviewed()
    return outcome


def _plan(
    run: ActiveRun,
    history: History,
    model: Model | None,
    transcripts: Sequence[str],
    confirm: Callable[[Price], bool] | None,
) -> tuple[Plan, Unreviewed | None]:
    tree = history.state().tree()
    reply, unreviewed = Reply(operations=[]), None
    if model:
        stale = marks.marks(run.workspace, run.scope, float("inf"))
        uses = reading.uses(run.workspace, history.repository.scope)
        shown = view.of(tree, history, stale, uses)
        batches = by_model.batches(shown, model)
        if left := len(shown) - sum(map(len, batches)):
            run.notes.append(f"Entries too long for the model's window were not reviewed: {left}.")
        most_pages = max(_MOST_REQUESTS // len(batches), 1)
        unreviewed = Unreviewed(run, transcripts, model.room, most_pages)
        if batches[0] or unreviewed.pages[0]:
            uncued = cueing.chosen(tree, history, shown, run.workspace.settings["dream.cues"])
            price = by_model.price(model, batches, unreviewed.pages, uncued)
            if confirm and price.tokens >= _LARGE and not confirm(price):
                run.discard()
                raise Cancelled
            reply = by_model.consult(model, tree, batches, unreviewed.pages, uncued)
    main = tree.files.get(MAIN_FILE)
    budget = byte_budget(cues.stripped(main.data) if main else b"", run.workspace.settings)
    steps = by_rules.steps(tree, reply.operations, Vetoes(history), budget, merge=not model)
    plan = Plan(base=history.head, summary=reply.summary, operations=[*reply.operations, *steps])
    return plan, unreviewed


def _carry_out(run: ActiveRun, history: History, plan: Plan, force: bool, insist: bool) -> Outcome:
    base = history.repository.snapshot(plan.base)
    # From the head as it is now: a person may have taken something back while the model thought.
    vetoes = Vetoes(History(history.repository, run.scope.head()))
    application = Application(base, run.workspace.name_of(run.scope), vetoes, insist=insist)
    proposal = application.run(plan.operations, plan.summary)
    edit, deltas = application.edit, proposal.deltas()
    if not plan.operations:
        proposal.notes.append("The plan is empty: there was nothing to consolidate.")
    risks = holding.risks(run, edit.tree, deltas, disturbed=edit.disturbed())
    if force or not risks:
        return run.land(proposal, empty=True)
    held = plan.model_copy(update={"operations": [step for step, _ in application.steps]})
    holding.hold(run, held, plan.summary or summarise(deltas, ()))
    proposal.notes += risks[:_MOST_RISKS_SHOWN]
    if len(risks) > _MOST_RISKS_SHOWN:
        proposal.notes.append(f"There are {len(risks) - _MOST_RISKS_SHOWN} more such reasons.")
    return proposal.preview()
