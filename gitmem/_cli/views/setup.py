"""What `setup` will do or has done."""

import os
from collections.abc import Iterator, Sequence
from itertools import groupby

from gitmem._cli.text import Line, count
from gitmem._clients import NAMES
from gitmem.records import Setup, SetupStep

TURNED_OFF = (
    "Nothing will use a model unasked: checkpoints go by fixed rules, and the profile waits. "
    "`gitmem learn` and `gitmem dream` still work."
)
ABOUT_A_REMOTE = (
    "A private git remote carries memory to your other machines. It receives global memory with "
    "your profile, and projects only if you say so."
)
_DONE = {"connect": "connected", "update": "updated", "import": "imported", "skip": "skipped"}
_STYLES = {"failed": "red", "skip": "yellow", "none": "dim"}
_COLUMN = len("  connected ")


def whole(result: Setup) -> Iterator[Line]:
    yield from steps(result)
    yield from _checks(result)
    yield from background(result)
    yield from ending(result)
    if result.dry_run:
        yield Line(("dim", "Nothing was changed."))


def steps(result: Setup) -> Iterator[Line]:
    is_new = any(step.action == "connect" for step in result.clients)
    trust = " (gitmem's hooks and tools run without asking)" if is_new else ""
    yield Line(("bold", "Agents"), ("dim", trust))
    for step in result.clients:
        yield from _step(step, result.dry_run)
    if not result.clients:
        yield Line(f"  None was found. `gitmem install` takes {', '.join(NAMES)}.", hang=2)
    if not result.project:
        yield Line(("bold", "Notes"))
        yield Line("  This folder is no project, so none were looked for.")
        return
    yield Line(("bold", "Notes"), ("dim", f" (in {_short(result.project)}, which is only read)"))
    for step in result.notes:
        yield from _step(step, result.dry_run)
    if not result.notes:
        yield Line("  None were found. `gitmem import PATH` takes any markdown.")


def news(plan: Setup, result: Setup) -> Iterator[Line]:
    """For someone who has just read the plan: the totals, and whatever went otherwise."""
    planned = {(step.name, step.action) for step in (*plan.clients, *plan.notes)}
    for step in (*result.clients, *result.notes):
        if (step.name, step.action) not in planned:
            yield from _step(step, dry_run=False)
    if entries := sum(step.entries for step in result.notes):
        yield Line(f"Imported {count(entries, 'entry')}.")
    yield from _checks(result)


def _step(step: SetupStep, dry_run: bool) -> Iterator[Line]:
    verb = step.action if dry_run else _DONE.get(step.action, step.action)
    detail = step.reason or ", ".join(map(_short, step.files))
    if not detail:
        detail = count(step.entries, "entry") if step.entries else "nothing new"
    label = f"  {'' if step.action == 'none' else verb}".ljust(_COLUMN)
    style = _STYLES.get(step.action, "green")
    yield Line((style, label), step.name, ("dim", f": {detail}"), hang=_COLUMN)
    for note in filter(None, (step.hint, *step.notes)):
        yield Line(" " * _COLUMN, ("dim", note), hang=_COLUMN)


def _checks(result: Setup) -> Iterator[Line]:
    if sound := [each.detail.partition(":")[0] for each in result.checks if each.status == "ok"]:
        yield Line(f"Checked: the hooks and the MCP server answer for {', '.join(sound)}.", hang=2)
    for check in result.checks:
        if check.status != "ok":
            style = "red" if check.status == "problem" else "yellow"
            hint = f"; {check.hint}" if check.hint else ""
            yield Line((style, f"{check.status}: "), check.detail, hint, hang=2)


def background(result: Setup) -> Iterator[Line]:
    yield Line()
    if not result.background:
        yield Line(result.no_background or "", hang=2)
    for payer, works in groupby(result.background, lambda work: work.payer):
        yield Line(("bold", "Background work"), f" uses {payer}:", hang=2)
        for work in works:
            yield Line(f"  {work.writer:{_COLUMN - 1}}{work.when}", hang=_COLUMN + 1)


def ending(result: Setup) -> Iterator[Line]:
    if result.undo:
        yield from _heading("To undo it")
        yield from (Line(f"  {command}") for command in result.undo)
    if result.offers:
        yield from _heading("Next")
    for offer in result.offers:
        yield Line("  ", ("cyan", offer.command))
        yield Line(" " * 6, offer.reason, hang=6)


def _heading(title: str) -> Sequence[Line]:
    return Line(), Line(("bold", title))


def _short(path: str) -> str:
    home = os.path.join(os.path.expanduser("~"), "")
    return os.path.join("~", path.removeprefix(home)) if path.startswith(home) else path
