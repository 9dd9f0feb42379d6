"""The command that sets up a machine and a project, and the questions that it asks."""

from collections.abc import Iterator
from dataclasses import replace

from gitmem import _price_words
from gitmem._cli import terminal
from gitmem._cli.call import Call
from gitmem._cli.commands.sync import nothing_sent
from gitmem._cli.params import DryRun, Yes
from gitmem._cli.text import Line
from gitmem._cli.views import setup as view
from gitmem.errors import GitmemError
from gitmem.records import Setup, Suggestion

_CAP = "runs.daily_cap"


def setup(call: Call, dry_run: DryRun = False, yes: Yes = False) -> int:
    """Connect your agents, and import this project's notes.

    It finds the clients on this machine, and the project's guides and rules, such as AGENTS.md
    and .cursor/rules/. It shows its plan, asks, checks the result and says how to undo it. It
    calls no model, and running it again does no harm. With --yes it changes no setting and adds
    no remote.

        gitmem setup
        gitmem setup --dry-run
    """
    if dry_run or yes:
        result = call.memory.setup(dry_run=dry_run)
        result = replace(result, offers=(*_unasked(result), *result.offers, *_learn(call, result)))
        call.answer(result, view.whole(result))
        return int(result.has_failed)
    plan = call.memory.setup(dry_run=True)
    if call.json or not terminal.interactive():
        call.answer(plan, [*view.steps(plan), *view.background(plan)])
        call.require_answer(yes, "setup")
    result = _carry_out(call, plan)
    try:
        result = _ask_about_models(call, result)
        result = _ask_for_remote(call, result)
        result = replace(result, offers=(*result.offers, *_learn(call, result)))
    except KeyboardInterrupt:
        terminal.show([Line(), *view.ending(replace(result, offers=tuple(_unasked(result))))])
        terminal.error("interrupted", "what was done stays; run `gitmem setup` again to go on")
        return 130
    terminal.show(view.ending(result))
    return int(result.has_failed)


def _carry_out(call: Call, plan: Setup) -> Setup:
    terminal.show(view.steps(plan))
    if plan.has_work and not terminal.confirm("Go ahead?"):
        raise GitmemError("nothing was changed", "`gitmem install` and `import` take single steps")
    result = call.memory.setup()
    terminal.show(view.news(plan, result))
    return result


def _ask_about_models(call: Call, result: Setup) -> Setup:
    terminal.show(view.background(result))
    if result.background and not terminal.confirm("Allow that?", default=True):
        cap = call.memory.setting(_CAP)
        call.memory.set_setting(_CAP, 0)
        terminal.show([Line(view.TURNED_OFF, hang=2)])
        undo = (*result.undo, f"gitmem config set {_CAP} {cap}")
        return replace(result, background=(), undo=undo)
    return result


def _ask_for_remote(call: Call, result: Setup) -> Setup:
    if result.remote:
        return result
    terminal.show([Line(), Line(view.ABOUT_A_REMOTE, hang=2)])
    # After two questions that take a yes or a no, those are answers, and not names of folders.
    while (url := terminal.ask("Its URL, or nothing to skip:")).lower() not in ("", "n", "no"):
        if url.lower() in ("y", "yes"):
            terminal.note("Type the remote's URL, such as git@example.com:me/memory.git.")
            continue
        every = terminal.confirm("Send it every project's memory too, also an employer's?")
        try:
            call.memory.add_remote(url, all=every)
        except GitmemError as error:
            terminal.error(error.message, error.hint)
            continue
        terminal.show([Line(nothing_sent(call), hang=2)])
        return replace(result, remote=url, undo=(*result.undo, "gitmem remote remove"))
    return result


def _unasked(result: Setup) -> Iterator[Suggestion]:
    if result.background:
        reason = "Keep background work from using a model"
        yield Suggestion(command=f"gitmem config set {_CAP} 0", reason=reason)
    if not result.remote:
        reason = "Sync global memory through a git remote, and with --all every project's"
        yield Suggestion(command="gitmem remote add URL", reason=reason)


def _learn(call: Call, result: Setup) -> Iterator[Suggestion]:
    if not result.project:
        yield Suggestion(command="gitmem setup", reason="Run it again in a project, for its notes")
        return
    try:
        price = call.memory.learn(dry_run=True)
    except GitmemError as error:
        terminal.warn(f"`gitmem learn` cannot run yet: {error.message}; {error.hint}")
        return
    if price.conversations:
        paid = _price_words.payment(price) if price.payer else "That needs a model."
        reason = f"Propose notes from {_price_words.price(price)}. {paid}"
        yield Suggestion(command=call.command("learn"), reason=reason)
    else:
        yield Suggestion(command=call.command("context"), reason="See what an agent starts with")
