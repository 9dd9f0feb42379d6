"""`learn`: a dream over past conversations that only adds, and always waits for a person.

What it has found is saved as its plan after every request, and only then are those conversations
marked as read. So a run that is cut short loses nothing, and the next takes over its plan.
"""

import unicodedata
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

from pydantic.json_schema import SkipJsonSchema

from gitmem._entries import blocks, cues, meaning, metadata, similarity
from gitmem._home import state
from gitmem._projects import shared
from gitmem._store.history import History
from gitmem._store.message import one_line
from gitmem._transcripts.excerpt import clip, size
from gitmem._workspace import Workspace
from gitmem._writers import approval, backlog, facts, known, plan, run_log
from gitmem._writers.apply import Application, novel
from gitmem._writers.backlog import Backlog, Piece
from gitmem._writers.model import Model
from gitmem._writers.run import ActiveRun, Cancelled
from gitmem._writers.vetoes import Vetoes
from gitmem.errors import InvalidInput
from gitmem.records import Learning, Outcome, Price, Run

MOST_REQUESTS = 20
_KNOWN_SHARE = 16
"""One part in so many of a request is for what memory holds already."""
_LONGEST_KNOWN = 160
_SHORTEST_QUOTE = 8
"""Bytes. "Yes" is in every conversation, and bears nothing out."""
_LONGEST_QUOTE = 400
_PLAIN_MARKS = str.maketrans("‘’“”–—", "''\"\"--", "`*")


class Lesson(facts.Fact):
    quote: str = ""
    supersedes: SkipJsonSchema[str] = ""


class Reply(plan.Strict):
    facts: list[Lesson]


class Learner:
    """`price` is known once it has begun, and `read` has the conversations that a model saw."""

    def __init__(self, since: float, most: int, confirm: Callable[[Price], bool] | None) -> None:
        self._since, self._most, self._confirm = since, most, confirm
        self.price = Price(conversations=0, requests=0, tokens=0)
        self.read: set[str] = set()
        self._spent = 0
        """Requests for pages that were read. Another backend may have to take over after them."""

    def work(self, run: ActiveRun, model: Model) -> Outcome:
        unread = Backlog(run.workspace, self._since, model.room, self._most - self._spent)
        self.price = _price(model, unread)
        if run.dry_run:
            return Outcome(rev=None)
        if unread.pages and self._confirm and not self._confirm(self.price):
            run.discard()
            raise Cancelled
        backlog.mark_read(run.workspace, unread.silent)
        if not unread.pages:
            run.discard()
            return Outcome(rev=None)
        _take_over(run)
        if shared.goes_to_others(run.scope):
            run.notes.append("This project has a remote of its own, which gets the quotes too.")
        # A reply that has to be asked for again uses up the request of a later page.
        model.most_requests = run.record.requests + len(unread.pages)
        for number, page in enumerate(unread.pages, 1):
            if run.record.requests >= model.most_requests:
                break
            model.step = f"Request {number} of {len(unread.pages)}, {len(_steps(run))} notes so far"
            before = run.record.requests
            self._learn(run, model, page)
            self._spent += run.record.requests - before
        if _steps(run):
            run.record.status = "held"
        return Outcome(rev=None)

    def _learn(self, run: ActiveRun, model: Model, page: list[Piece]) -> None:
        with run.workspace.reading(run.scope) as history:
            held = _known(history, _steps(run), page, model.room // _KNOWN_SHARE)
        reply = model.ask(Reply, _evidence(page, held))
        self.read.update(piece.session for piece in page)
        found = list(_borne_out(run, reply.facts, page))
        with run.workspace.reading(run.scope) as history:
            steps = _admitted(run, history, [*_steps(run), *found])
        _keep(run, steps)
        backlog.mark_read(run.workspace, page)

    def result(self, workspace: Workspace, run: Run) -> Learning:
        price = self.price
        if run.dry_run:
            return Learning(**vars(run) | vars(price))
        record = run_log.read(workspace.home, run.run)
        run = approval.show(workspace, record, is_shown=True) if record else run
        left = len(backlog.latest_first(workspace, self._since))
        done = replace(price, conversations=len(self.read), requests=run.requests, left=left)
        return Learning(**vars(run) | vars(done))


def _evidence(page: Sequence[Piece], held: Sequence[str]) -> dict[str, object]:
    return {"known": held, "conversations": [piece.shown() for piece in page]}


def _price(model: Model, unread: Backlog) -> Price:
    spare = model.room // _KNOWN_SHARE
    return Price(
        conversations=len({piece.session for page in unread.pages for piece in page}),
        requests=len(unread.pages),
        tokens=sum(model.tokens(Reply, _evidence(page, ()), spare=spare) for page in unread.pages),
        payer=model.payer,
        left=unread.left,
    )


def _steps(run: ActiveRun) -> list[plan.Add]:
    return _steps_of(run.record)


def _steps_of(record: run_log.RunRecord) -> list[plan.Add]:
    held = plan.validated(plan.Plan, record.plan or {"operations": []}, f"run {record.run}")
    return [step for step in held.operations if isinstance(step, plan.Add)]


def _keep(run: ActiveRun, steps: Sequence[plan.Step]) -> None:
    summary = "Learned from past conversations"
    held = plan.Plan(summary=summary, operations=list(steps))
    run.record.plan = held.model_dump(exclude_none=True) if steps else None
    run.record.summary = summary if steps else None
    run.record.notes = run.notes
    run.save()


def _take_over(run: ActiveRun) -> None:
    """There is then one run to approve. It has a new id, since it has more than the old showed."""
    home = run.workspace.home
    with run.workspace.writing(run.scope):
        for record in run_log.records(home):
            is_waiting = (record.writer, record.status) == ("learn", "held")
            if is_waiting and record.scope_now(home) == run.scope:
                _keep(run, [*_steps_of(record), *_steps(run)])
                state.RUNS.remove(home, record.run)
                state.RUNS_SHOWN.remove(home, record.run)


def _known(
    history: History, steps: Sequence[plan.Add], page: Sequence[Piece], room: int
) -> list[str]:
    """What memory and this run say already, as far as it fits: the nearest to these words first."""
    said = similarity.words(" ".join(text for _, _, text in _turns(page)))
    stored = (node.block.text for node in known.in_force(history.state().tree()))

    def nearness(text: str) -> float:
        words = similarity.telling_words(text)
        return len(words & said) / (len(words) + 2)

    found = []
    for text in sorted([*(step.text for step in steps), *stored], key=nearness, reverse=True):
        short = clip(text, _LONGEST_KNOWN)
        room -= backlog.size_as_sent(short) + 2
        if room < 0:
            break
        found.append(short)
    return found


def _turns(page: Sequence[Piece]) -> Iterator[tuple[Piece, str, str]]:
    return ((piece, *pair) for piece in page for turn in piece.turns for pair in turn.items())


def _plain(text: str) -> str:
    """A model that copies words may still straighten a quotation mark, or join two lines."""
    text = unicodedata.normalize("NFKC", text).translate(_PLAIN_MARKS)
    return " ".join(text.casefold().split())


def _borne_out(
    run: ActiveRun, lessons: Sequence[Lesson], page: Sequence[Piece]
) -> Iterator[plan.Add]:
    """A lesson that cannot be used costs nothing but itself."""
    turns = sorted(_turns(page), key=lambda each: each[1] != "user")
    plain = [_plain(text) for _, _, text in turns]
    for lesson in lessons:
        quote = _plain(lesson.quote).strip("\"'.… ")
        sources = (turn for turn, text in zip(turns, plain, strict=True) if quote in text)
        source = next(sources, None) if size(quote) >= _SHORTEST_QUOTE else None
        try:
            if not source:
                raise InvalidInput("its quote is not in the conversations", "")
            yield _step(lesson, *source[:2])
        except InvalidInput as error:
            run.notes.append(f'"{one_line(lesson.text, 60)}" was dropped: {error.message}.')


def _step(lesson: Lesson, piece: Piece, role: str) -> plan.Add:
    step = facts.step(lesson, (), " ".join(text for _, _, text in _turns([piece])))
    assert isinstance(step, plan.Add)
    blocks.clean(step.text)
    type = metadata.checked(type=step.type).get("type")
    if role != "user" and meaning.would_be_rule(step.text, type):
        raise InvalidInput("it is a rule, and its quote is not the user's", "")
    quote = one_line(lesson.quote, _LONGEST_QUOTE)
    # Cues are a person's own words for a moment, and so is the quote.
    when = cues.usable(step.when) or cues.usable(one_line(quote, 90).replace(";", ","))
    who, day = "you" if role == "user" else "the agent", f" on {piece.day}" if piece.day else ""
    reason = f'{who} said "{quote}" in conversation {piece.session[:8]}{day}'
    return step.model_copy(update={"reason": reason, "when": when or ""})


def _admitted(run: ActiveRun, history: History, steps: Sequence[plan.Add]) -> list[plan.Step]:
    """Without what memory holds, and what a person has taken out of it or rejected."""
    base = history.state()
    application = Application(base, run.workspace.name_of(run.scope), Vetoes(history))
    proposal = application.run(novel(steps, base.tree()))
    run.notes += [note for note in proposal.notes if note not in run.notes]
    return [step for step, _ in application.steps]
