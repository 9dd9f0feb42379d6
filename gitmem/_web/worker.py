"""The process of one job. It prints lines of JSON: its `progress`, and at last its `reply`."""

import json
import os
import sys
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import asdict, replace

from gitmem import Memory, _price_words
from gitmem._format import count, safe, tally, total
from gitmem._web import links
from gitmem._web.replies import Reply, Step, explained, refusal, sentence
from gitmem.records import Price, SyncResult


def main() -> None:
    order = json.loads(sys.argv[1])
    warnings: list[str] = []
    try:
        memory = Memory(
            **order["memory"],
            on_warning=warnings.append,
            on_progress=lambda text: _say(progress=safe(text)),
        )
        if order["kind"] == "sync":
            reply = _sync(memory)
        else:
            reply = _dream(memory, order["offline"], order.get("ask", False))
    except Exception as error:
        problem = explained(error)
        reply = refusal(problem.message, problem.hint)
    _say(reply=asdict(replace(reply, notes=(*reply.notes, *map(sentence, warnings))[:10])))


def _say(**news: object) -> None:
    # The page may have been stopped, which is no reason to stop the work.
    with suppress(OSError):
        data = json.dumps(news).encode() + b"\n"
        while data:
            data = data[os.write(1, data) :]


def _sync(memory: Memory) -> Reply:
    results = memory.sync()
    shown = [each for each in results if links.has_page(each.scope)]
    failed = [each for each in results if each.status == "failed"]
    arrived, left = (sum(total(getattr(r, way)) for r in shown) for way in ("arrived", "left"))
    carried = f"{count(arrived, 'change')} arrived, {left} sent."
    notes = [sentence(note) for each in results for note in each.notes]
    if failed:
        causes = (text for each in failed for text in (each.error, each.hint) if text)
        names = failed[0].name if len(failed) == 1 else count(len(failed), "scope")
        said = f"Sync failed for {safe(names)}." + (
            f" Otherwise {carried}" if arrived + left else ""
        )
        return Reply(said, tone="error", notes=[*dict.fromkeys(map(sentence, causes)), *notes])
    said = f"Synced: {carried}" if arrived + left else "Everything is up to date."
    if _is_left_out(memory, results):
        others = f"The rest is synced: {carried}" if arrived + left else "The rest is up to date."
        step = "`gitmem remote list` shows what each remote receives."
        said = sentence(f"{memory.name} is not synced with any remote")
        return Reply(said, tone="warn", notes=[others, step, *notes])
    if in_conflict := [each for each in results if each.conflicts]:
        conflicts = count(sum(each.conflicts for each in in_conflict), "conflict")
        link = Step(f"Settle {conflicts}", links.of(in_conflict[0].scope, "review"))
        return Reply(said, tone="warn", notes=notes, link=link)
    return Reply(said, notes=notes)


def _is_left_out(memory: Memory, results: Sequence[SyncResult]) -> bool:
    """Someone with no personal remote, or whose project has a team, expects no more to be sent."""
    if any(each.scope == memory.scope for each in results):
        return False
    remotes, project = memory.remotes(), memory.scope.partition(":")[2]
    if all(each.project for each in remotes) or any(each.project == project for each in remotes):
        return False
    return bool(memory.status().rev)


def _dream(memory: Memory, offline: bool, ask: bool) -> Reply:
    prices: list[Price] = []

    def decline(price: Price) -> bool:
        prices.append(price)
        return False

    run = memory.dream(offline=offline, confirm=decline if ask else None)
    if prices:
        steps = ["Nothing was sent. To go on, start it again without the box that asks first."]
        return Reply(_price_words.of_a_dream(prices[0]), tone="warn", notes=steps)
    link = Step("Review it", links.run(run.run))
    if run.status == "failed":
        return refusal(f"the dream failed: {run.error}", run.hint)
    if run.status == "held":
        return Reply(f"The dream waits for approval: {tally(run.changes)}.", tone="warn", link=link)
    if run.status == "applied":
        said = f"Dreamed: {tally(run.changes) or 'only the layout changed'}."
        return Reply(said, link=link, notes=[*map(sentence, run.notes)])
    said = "was stopped" if run.status == "cancelled" else "found nothing to change"
    return Reply(f"The dream {said}.", notes=[*map(sentence, run.notes)])


if __name__ == "__main__":
    main()
