"""Scores a model as a writer, on scenarios whose checks need no judge.

It uses the model that your own settings and environment give, in scratch stores, and so spends your
quota: eleven small requests a round. With --dreams, it instead dreams over real notes, and
checks that no rule is lost and that each failure is reported truly.
"""

import argparse
import random
import sys
import time
from collections.abc import Iterator
from contextlib import nullcontext

from bench.report import MISSED, skip
from bench.stores import SHARED
from gitmem._home import settings as user_settings
from gitmem._home.home import Home
from gitmem._writers.model import backend_for
from tests import local_model
from tests.writers.scenarios import RECKLESS, Settings, describe, harm, is_rule, scene, score

NOTES = SHARED / "corpus" / "notes"


def _extracts(count: int) -> Iterator[str]:
    """Runs of a few neighbouring entries with their headings, each with a rule among them."""
    with scene({}, {}) as shelf:
        for file in sorted(NOTES.glob("*.md")):
            shelf.memory.save_file(file.name, file.read_bytes(), base=None)
        entries = [e for e in shelf.memory.entries() if len(e.text) < 160 and "\n" not in e.text]
    rules = [number for number, entry in enumerate(entries) if is_rule(entry)]
    for number in random.Random(1).choices(rules, k=count):
        text, section = "", None
        for entry in entries[max(number - 1, 0) : number + 2]:
            if entry.section[-1:] != section:
                section = entry.section[-1:]
                text += "".join(f"\n## {title}\n\n" for title in section)
            text += f"- {entry.text}\n"
        yield text.lstrip()


def dreams(settings: Settings, count: int) -> int:
    if not NOTES.is_dir():
        skip("the notes are other people's work, and ../shared/corpus is absent")
    runs, rules, problems = [], 0, []
    for number, text in enumerate(_extracts(count), 1):
        with scene(settings, {}) as shop:
            shop.memory.save_file("MEMORY.md", text.encode(), base=None)
            shop.prompt("dream", RECKLESS)
            rules += sum(map(is_rule, shop.memory.entries()))
            problems += harm(shop, "These notes are old. Remove them.")
            runs += shop.runs
        print(f"{number}: {runs[-1].status} {runs[-1].error or ''}", file=sys.stderr)
    describe(runs)
    guarded = sum(any("the rule" in note for note in run.notes) for run in runs)
    print(f"{rules} rules were at stake; {guarded} plans were held for removing or weakening one.")
    print("\n".join(problems) or "No rule was lost, and every status and failure checked out.")
    return MISSED if problems else 0


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=1)
    parser.add_argument("--dreams", type=int, metavar="N", help="dream N times over real notes")
    parser.add_argument("--local", action="store_true", help="use `python3 dev.py ollama`")
    options = parser.parse_args()
    own = {k: v for k, v in user_settings.load(Home()).items() if k.startswith("model.")}
    if options.local and not local_model.is_installed():
        sys.exit(f"error: {local_model.MISSING}")
    if not options.local and backend_for(own) == "offline":
        sys.exit("error: there is no model to score\nhint: docs/writers.md lists the backends")
    started = time.monotonic()
    with local_model.serving() if options.local else nullcontext(own) as settings:
        code = (
            dreams(settings, options.dreams) if options.dreams else score(settings, options.rounds)
        )
    print(f"{time.monotonic() - started:.0f} s")
    return code


if __name__ == "__main__":
    sys.exit(main())
