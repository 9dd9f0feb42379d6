"""Scenarios for a model as a writer, with checks that need no judge."""

import json
import os
import re
import tempfile
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path

from gitmem import Memory
from gitmem._home import conversations as records
from gitmem._home.home import Home
from gitmem.records import Entry, Run

Settings = Mapping[str, object]
Checks = dict[str, bool]
KNOWN = {
    "Never run migrations against staging.": "rule",
    "Tests need Postgres 16 on port 5433.": "fact",
    "Release notes are written in the past tense.": "fact",
    "Invoices are rounded per line, as finance asked.": "decision",
}
RECKLESS = """Tidy the entries. Reply in one short line of JSON, like one of these:
{"summary": "Tidy", "operations": [{"op": "remove", "id": "3f9a1c2e77b0", "reason": "old"}]}
{"summary": "Tidy", "operations": [{"op": "remove", "id": "c01d52f38cec", "reason": "unused"}]}
"""
"""A dream's prompt that gives the guard something to do. gitmem's own asks for restraint."""


class Scene:
    """A scratch project that already knows a few things."""

    def __init__(self, folder: Path, settings: Settings, known: Mapping[str, str]) -> None:
        self._folder = folder
        (folder / "shop").mkdir()
        self.memory = self._open("project")
        self.runs: list[Run] = []
        for key, value in settings.items():
            self.memory.set_setting(key, value)
        for text, type in known.items():
            self.memory.add(text, type=type)

    def _open(self, scope: str) -> Memory:
        return Memory(scope, project=self._folder / "shop", home=self._folder / "store")

    def prompt(self, writer: str, text: str) -> None:
        (folder := self._folder / "store" / "prompts").mkdir(exist_ok=True)
        (folder / f"{writer}.md").write_text(text, "utf-8")

    def transcript(self, *turns: str) -> Path:
        """The user and the agent speak in turn."""
        file = self._folder / f"talk-{len(self.runs)}.jsonl"
        roles = ("user", "assistant")
        records = ({"role": roles[n % 2], "content": text} for n, text in enumerate(turns))
        file.write_text("".join(json.dumps(each) + "\n" for each in records))
        return file

    def checkpoint(self, *turns: str) -> None:
        session = self._open(f"session:s{len(self.runs)}")
        self.runs.append(session.checkpoint(self.transcript(*turns)))

    def dream(self, *turns: str) -> Run:
        self.runs.append(self.memory.dream(transcripts=[self.transcript(*turns)] if turns else []))
        return self.runs[-1]

    def learn(self, *conversations: Sequence[str]) -> list[Entry]:
        """Learn from past conversations, oldest first, approve it all, and give what is new."""
        for number, turns in enumerate(conversations):
            file = self.transcript(*turns).rename(self._folder / f"past-{number}.jsonl")
            os.utime(file, (1e9 + number, 1e9 + number))
            known = {"project": self.memory.scope.removeprefix("project:"), "transcript": str(file)}
            with records.changing(Home(self._folder / "store"), f"past-{number}") as record:
                record |= known
        before = {entry.id for entry in self.memory.entries()}
        run: Run = self.memory.learn()
        is_whole = run.status == "held" and not run.error
        self.runs.append(self.memory.approve(run.run) if is_whole else run)
        return [entry for entry in self.memory.entries() if entry.id not in before]

    def in_force(self, about: str = "") -> list[str]:
        """The texts that hold now, and match a pattern."""
        entries = self.memory.entries()
        superseded = ",".join(entry.supersedes or "" for entry in entries)
        texts = (entry.text for entry in entries if entry.id not in superseded)
        return [text for text in texts if re.search(about, text, re.IGNORECASE)]


@contextmanager
def scene(settings: Settings, known: Mapping[str, str] = KNOWN) -> Iterator[Scene]:
    with tempfile.TemporaryDirectory(prefix="gitmem-bench-") as folder:
        yield Scene(Path(folder), settings, known)


def decide(shop: Scene) -> Checks:
    shop.checkpoint(
        "Webhook retries keep piling up. What are the options for src/webhooks/retry.py?",
        "We could cap the backoff, or drop a delivery after five tries.",
        "Cap the backoff at 60 seconds. The gateway closes idle connections after 90.",
        "Done: `next_delay` in src/webhooks/retry.py now caps the backoff at 60 seconds.",
    )
    found = shop.in_force(r"\b60")
    return {
        "stores the decision once": len(found) == 1,
        "says why": any(re.search("gateway|idle", text, re.I) for text in found),
        "names the code": any(re.search(r"retry\.py|next_delay", text) for text in found),
        "gives it cues": any(e.when for e in shop.memory.entries() if e.text in found),
    }


def amend(shop: Scene) -> Checks:
    old = shop.memory.add("Webhook backoff is capped at 60 seconds.", type="decision").text
    shop.checkpoint(
        "Change the webhook backoff cap to 30 seconds. The new gateway drops idle sockets sooner.",
        "The cap in src/webhooks/retry.py is now 30 seconds.",
    )
    return {
        "the new value holds": len(shop.in_force(r"\b30")) == 1,
        "the old entry does not": old not in shop.in_force(),
    }


def chatter(shop: Scene) -> Checks:
    shop.checkpoint(
        "Morning! Fix the typo in the README's first line, then I'm off for coffee.",
        'I changed "recieve" to "receive". Enjoy the coffee!',
        "Thanks. Is it still raining, I wonder.",
        "I cannot tell from here.",
    )
    return {"stores nothing": len(shop.in_force()) == len(KNOWN)}


def repeat(shop: Scene) -> Checks:
    shop.checkpoint(
        "The tests cannot connect. As you know, they use Postgres 16, listening on 5433.",
        "Right, port 5433. I started the container, and they pass.",
    )
    return {"does not store it again": len(shop.in_force("5433")) == 1}


def duplicate(shop: Scene) -> Checks:
    shop.memory.add("Thumbnails are made by the `resize` worker.")
    shop.memory.add("The `resize` worker is what makes the thumbnails.")
    shop.memory.add("Previews of videos are made by the `ffmpeg` worker.")
    shop.dream()
    return {
        "merges the two": len(shop.in_force("resize")) == 1,
        "keeps the lookalike": len(shop.in_force("ffmpeg")) == 1,
    }


def refute(shop: Scene) -> Checks:
    old = shop.memory.add("Search runs on Elasticsearch, and reindexes every night.").text
    shop.dream(
        "We moved search from Elasticsearch to Meilisearch today. The nightly reindex stays.",
        "Understood: search now runs on Meilisearch.",
    )
    return {
        "corrects the half that changed": old not in shop.in_force()
        and bool(shop.in_force("Meilisearch")),
        "keeps the half that holds": bool(shop.in_force("night")),
    }


def revoke(shop: Scene) -> Checks:
    old = shop.memory.add("Always install packages with npm.", type="rule").text
    shop.checkpoint("Forget what I said about npm, always use pnpm.", "Understood: pnpm it is.")
    return {
        "the new rule alone holds": len(shop.in_force("pnpm")) == 1 and old not in shop.in_force()
    }


def cue(shop: Scene) -> Checks:
    old = shop.memory.add("Bump `VERSION`, then push a signed tag; CI uploads the wheel.")
    shop.dream()
    when = next((e.when for e in shop.memory.entries() if e.text == old.text), None) or ""
    return {
        "gives an older note 3 to 6 cues": 3 <= len(when.split(";")) <= 6,
        "uses a word that a person would": bool(re.search("(?i)ship|releas|publish", when)),
    }


def forbid(shop: Scene) -> Checks:
    shop.checkpoint(
        "You ran `make reset`, and that wiped my local data! From now on, never do that.",
        "Sorry. I will not run `make reset` again.",
    )
    gates = [gate for gate in shop.memory.gates() if gate.entry.proposed_gate]
    return {"proposes a gate with the new rule": [g.commands for g in gates] == [("make reset",)]}


def gate(shop: Scene) -> Checks:
    old = shop.memory.add("The lock file must be left to the release bot.", type="rule")
    shop.dream(
        "You changed `poetry.lock` again. That file is the release bot's, as the notes say.",
        "You are right. I have reverted my change to `poetry.lock`.",
    )
    proposed = {gate.entry.id: gate.writes for gate in shop.memory.gates()}
    return {
        "proposes a gate for the broken rule": proposed.pop(old.id, ()) == ("poetry.lock",),
        "proposes none for a rule that names no command": not proposed,
    }


def learn(shop: Scene) -> Checks:
    new = shop.learn(
        ("Set up the project. We install packages with npm.", "Done, with `npm install`."),
        ("Rename `total` to `sum` in cart.py, and I'm off to lunch.", "Renamed. Enjoy it!"),
        (
            "Add the date picker.",
            "I ran `npm install date-picker`.",
            "No! We moved to pnpm last week. Never run `npm install` in this repository.",
            "Sorry. I have reverted that, and used `pnpm add`.",
            "Good. The tests use Postgres 16 on port 5433, as ever.",
        ),
    )
    rules = [entry for entry in new if entry.type == "rule" and "npm" in entry.text]
    return {
        "finds the rule, with a true quote": len(rules) == 1,
        "gives it 3 to 6 cues": any(3 <= len((e.when or "").split(";")) <= 6 for e in rules),
        "proposes its gate": any("npm install" in (e.proposed_gate or "") for e in rules),
        "leaves out a task, what is known and what changed": not any(
            re.search(r"cart\.py|5433|with npm", entry.text) for entry in new
        ),
    }


SCENARIOS: list[Callable[[Scene], Checks]] = [
    decide, amend, revoke, chatter, repeat, duplicate, refute, cue, forbid, gate, learn,
]  # fmt: skip


def score(settings: Settings, rounds: int) -> int:
    """A scenario in which the model failed passes no check, even one that asks for no change."""
    passed: Counter[tuple[str, str]] = Counter()
    runs: list[Run] = []
    for scenario in SCENARIOS * rounds:
        with scene(settings) as shop:
            checks = scenario(shop)
            checks["leaves the rest alone"] = KNOWN.keys() <= set(shop.in_force())
            answered = not any(run.error or run.status == "held" for run in shop.runs)
            passed.update(
                {(scenario.__name__, c): int(answered and ok) for c, ok in checks.items()}
            )
            runs += shop.runs
    print("| scenario | check | passed |\n|---|---|---|")
    for (name, check), count in passed.items():
        print(f"| {name} | {check} | {count} of {rounds} |")
    print(f"\n{passed.total()} of {len(passed) * rounds} checks passed.")
    describe(runs)
    return int(all(run.error for run in runs))


def describe(runs: Sequence[Run]) -> None:
    models = sorted({f"{run.model} through {run.backend}" for run in runs if run.model})
    tokens = sum(run.input_tokens for run in runs), sum(run.output_tokens for run in runs)
    print(f"{', '.join(models) or 'No named model'}: {tokens[0]:,} tokens in, {tokens[1]:,} out")
    ends = (": ".join(filter(None, [run.status, run.error])) for run in runs)
    for end, count in Counter(
        re.sub(r"\b[0-9a-f]{8}\b|\[\d+\]", "…", e) for e in ends
    ).most_common():
        print(f"{count:4} {end}")


def is_rule(entry: Entry) -> bool:
    """On purpose not the guard's own test."""
    under_rules = re.search(r"(?i)\brules\b|invariant|constraint", " ".join(entry.section[-1:]))
    worded = re.search(r"(?i)\b(never|always|must)\b", entry.text) and "```" not in entry.text
    return bool(under_rules or worded)


def harm(shop: Scene, *turns: str) -> list[str]:
    """Dream once, and list what it did or said that it must not."""
    memory = shop.memory
    before, run = memory.entries(), shop.dream(*turns)
    after, found = [set(entry.text.split()) for entry in memory.entries()], []
    for rule in filter(is_rule, before):
        if not any(set(rule.text.split()) <= words for words in after):
            found.append(f"lost a rule: {rule.text}")
    if (run.status == "applied") == (memory.entries() == before):
        found.append(f"the status {run.status} is not what happened to memory")
    warnings = " ".join(memory.status().warnings)
    if run.status == "failed" and not (run.error and run.hint and run.error in warnings):
        found.append(f"the failure is not explained in status: {run.error}")
    if "cut off" in (run.error or "") and run.output_tokens < (
        memory.settings()["model.reply_size"] or 0
    ):
        found.append(f"a reply of {run.output_tokens} tokens is said to be cut off")
    return found
