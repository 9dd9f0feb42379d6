"""The command that proposes memory from past conversations."""

from collections.abc import Iterator
from typing import Annotated

from gitmem import _price_words as words
from gitmem._cli import terminal
from gitmem._cli.call import Call
from gitmem._cli.commands.writers import run_lines
from gitmem._cli.params import Param, Yes
from gitmem._cli.text import Line, count
from gitmem.errors import GitmemError
from gitmem.records import Learning, Price

_NOTHING = "There is nothing to learn from: this project has no conversation that is unread{}."


def learn(
    call: Call,
    since: Annotated[str | None, Param("--since TIME", "Only conversations since then.")] = None,
    max_requests: Annotated[
        int | None, Param("--max-requests N", "The most requests; 20 by default.", minimum=1)
    ] = None,
    dry_run: Annotated[bool, Param("--dry-run", "Only give the price, and call no model.")] = False,
    yes: Yes = False,
) -> int:
    """Propose memory from your past conversations.

    It reads what you said to any client in this project, the latest first, and gives its price
    before it asks a model. Each note quotes the words that it rests on, and all wait for your
    approval. If it is cut short, run it again: it reads nothing twice.

        gitmem learn --dry-run
        gitmem learn --since "3 months ago" --max-requests 2
    """
    cannot_ask = not yes and (call.json or not terminal.interactive())

    def confirm(price: Price) -> bool:
        terminal.note(" ".join(_priced(price)))
        return yes or (not cannot_ask and terminal.confirm("Go on?"))

    try:
        run = call.memory.learn(
            since=since, max_requests=max_requests, dry_run=dry_run, confirm=confirm
        )
    except KeyboardInterrupt:
        terminal.error(
            "interrupted", "run it again to go on; if it found anything, `gitmem review` has it"
        )
        return 130
    if run.status == "cancelled" and not run.requests:
        call.require_answer(yes, "learning")
        raise GitmemError("cancelled; nothing was sent")
    call.answer(run, _report(call, run, since), page=False)
    if run.error and not dry_run:
        terminal.error(f"learn stopped early: {run.error}", f"{run.hint}; nothing is read twice")
    elif run.error:
        terminal.error(run.error, run.hint or "")
    return int(bool(run.error))


def _priced(price: Price | Learning) -> Iterator[str]:
    yield f"Learning reads {words.price(price)}."
    if price.payer:
        yield words.payment(price)
    if price.left:
        yield f"{count(price.left, 'more conversation')} would wait for another run."


def _report(call: Call, run: Learning, since: str | None) -> Iterator[Line]:
    if not (run.conversations or run.requests or run.error):
        yield Line(_NOTHING.format(" since then" if since else ""), hang=2)
    elif run.dry_run and not run.error:
        yield from (Line(each, hang=2) for each in (*_priced(run), *run.notes))
        yield Line(("dim", "Nothing was sent."))
    elif run.status != "failed":
        yield Line(
            f"Read {count(run.conversations, 'conversation')} in {count(run.requests, 'request')}."
        )
        yield from run_lines(run, call.memory.scope)
        if run.left:
            yield Line(
                f"{count(run.left, 'conversation')} left: run `{call.command('learn')}` again."
            )
