"""What recall gives for prompts and commands that people and agents really typed.

`--tuning` reads only the even prompts, issues and conversations, and none of the unseen prompts.
The rows for meaning use the models of `gitmem semantic setup`.
"""

import argparse
import json
import re
import shutil
import sqlite3
import sys
import tempfile
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from pathlib import Path
from typing import Any

from bench import later_prompts
from bench.report import MISSED, skip
from bench.stores import SHARED, write_files
from gitmem import Memory
from gitmem._home import state
from gitmem._home.home import Home

NAMES = ("prompts", "issues", "activity", "coding-notes")
PARTS = {"even": slice(0, None, 2), "odd": slice(1, None, 2), "all": slice(None)}
Item = dict[str, Any]


class Report:
    def __init__(self, folder: Path, is_tuning: bool) -> None:
        self._folder = folder
        self._parts = dict(list(PARTS.items())[: 1 if is_tuning else None])
        self.misses: list[str] = []
        models = Path(state.MODELS.place(Home()))
        self.models = models if models.is_dir() else None

    def store(self, files: dict[str, str]) -> Memory:
        folder = Path(tempfile.mkdtemp(dir=self._folder))
        (folder / "project").mkdir()
        memory = Memory(project=folder / "project", home=folder / "store", machine="bench")
        if files:
            memory.import_notes(write_files(folder / "notes", files))
        self._last_home = Home(folder / "store")
        return memory

    def add_models(self, memory: Memory) -> None:
        """To the store that was made last."""
        shutil.copytree(self.models, state.MODELS.place(self._last_home))
        memory.setup_semantic()

    def parts(self, items: Sequence[Any]) -> Iterator[tuple[str, Sequence[Any]]]:
        return ((name, items[part]) for name, part in self._parts.items())

    def row(self, method: str, part: str, *cells: str, is_met: bool | None = None) -> None:
        verdict = ""
        if is_met is not None and part not in ("even", "later, tuning"):
            verdict = "met" if is_met else "**missed**"
            self.misses += [] if is_met else [f"{method} ({part})"]
        print(f"| {' | '.join([method, part, *cells, verdict])} |", flush=True)


def table(title: str, *columns: str) -> None:
    print(f"\n{title}\n\n| method | part | {' | '.join(columns)} | |")
    print("|---" * (len(columns) + 3) + "|")


def share(count: int, total: int) -> str:
    return f"{count:,} of {total:,} ({100 * count / max(total, 1):.0f}%)"


def prompts(report: Report, data: Item, later: dict[str, list[Item]]) -> None:
    data = {**data, "parts": {**dict(report.parts(data["prompts"])), **later}}
    table(
        "Real prompts. Targets for words and cues: at least 45%, at least 60%, at most 7%.",
        "a needed note is given",
        "notes given that are apt",
        "concern no note, and get one",
    )
    for has_cues in (False, True):
        memory = report.store({})
        for note in data["notes"]:
            memory.add(note["text"], type=note["type"], when=note["when"] if has_cues else None)
        method = "words and cues" if has_cues else "words"
        _prompts(report, method, memory, data, has_targets=has_cues)
        if report.models:
            report.add_models(memory)
            _prompts(report, f"{method}, with the models", memory, data, has_targets=False)


def _prompts(report: Report, method: str, memory: Memory, data: Item, has_targets: bool) -> None:
    @cache
    def given(prompt: str) -> set[str]:
        text = memory.context(prompt=prompt).text
        return {note["id"] for note in data["notes"] if note["text"] in text}

    for part, some in data["parts"].items():
        needy = [each for each in some if each["needed"]]
        served = sum(not given(each["prompt"]).isdisjoint(each["needed"]) for each in needy)
        apt = sum(len(given(each["prompt"]) & {*each["needed"], *each["fine"]}) for each in some)
        notes = sum(len(given(each["prompt"])) for each in some)
        unrelated = [each for each in some if not (each["needed"] or each["fine"])]
        noisy = sum(bool(given(each["prompt"])) for each in unrelated)
        is_met = served >= 0.45 * len(needy) and apt >= 0.6 * notes
        is_met = is_met and noisy <= 0.07 * len(unrelated)
        cells = share(served, len(needy)), share(apt, notes), share(noisy, len(unrelated))
        report.row(method, part, *cells, is_met=is_met if has_targets else None)


def issues(report: Report, data: Item) -> None:
    memory = report.store(data["notes"])
    _search(report, memory, data)
    table("Real issues, whose notes have no cues. Target for words: 55%.", "its note is recalled")
    _issues(report, "words", memory, data)
    if report.models:
        report.add_models(memory)
        _issues(report, "with the models", memory, data)


def _issues(report: Report, method: str, memory: Memory, data: Item) -> None:
    for part, some in report.parts(data["prompts"]):
        texts = ((memory.context(prompt=each["prompt"]).text, each["needed"]) for each in some)
        count = sum(any(f"From {file}:" in text for file in files) for text, files in texts)
        is_met = count >= 0.55 * len(some) if method == "words" else None
        report.row(method, part, share(count, len(some)), is_met=is_met)


def _search(report: Report, memory: Memory, data: Item) -> None:
    database = sqlite3.connect(":memory:")
    database.execute("create virtual table notes using fts5(path unindexed, text, tokenize=porter)")
    database.executemany("insert into notes values (?, ?)", data["notes"].items())
    select = "select path from notes where notes match ? order by bm25(notes) limit 5"

    def fts5(query: str) -> list[str]:
        terms = " OR ".join(f'"{word}"' for word in re.findall(r"\w+", query))
        return [path for (path,) in database.execute(select, (terms,))]

    def ours(query: str) -> list[str]:
        return [hit.file for hit in memory.search(query, limit=5)]

    def counts(find: Callable[[str], list[str]], some: Sequence[Item]) -> list[int]:
        found = [(find(_as_query(each["prompt"])), set(each["needed"])) for each in some]
        return [sum(not right.isdisjoint(files[:n]) for files, right in found) for n in (1, 5)]

    title = "Search for real issues. Target: 5 points more often first, and no worse in five."
    table(title, "right file first", "in five")
    for part, some in report.parts(data["prompts"]):
        theirs, own = counts(fts5, some), counts(ours, some)
        is_met = own[0] >= theirs[0] + 0.05 * len(some) and own[1] >= theirs[1]
        report.row("FTS5", part, *(share(each, len(some)) for each in theirs))
        report.row("search", part, *(share(each, len(some)) for each in own), is_met=is_met)


def _as_query(text: str) -> str:
    """A query has at most 4 KB."""
    return text.encode()[:4096].decode(errors="ignore")


def strangers(report: Report, conversations: list[list[list[str]]], notes: dict[str, str]) -> None:
    memory = report.store(notes)
    table("One project's work against another's memory. Target for commands: 10%.", "recall any")
    for kind in ("command", "prompt"):
        recalls = cache(lambda text, kind=kind: bool(memory.context(**{kind: text}).text))
        for part, some in report.parts(conversations):
            texts = [text for each in some for its_kind, text in each if its_kind == kind]
            count = sum(map(recalls, texts))
            is_met = count <= 0.1 * len(texts) if kind == "command" else None
            report.row(f"{kind}s", part, share(count, len(texts)), is_met=is_met)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=SHARED / "recall", help="has prompts.json")
    parser.add_argument("--tuning", action="store_true", help="only the even items")
    parser.add_argument("--clone", type=Path, help="of entireio/cli: adds 700 later prompts")
    options = parser.parse_args()
    if not all((options.data / f"{name}.json").exists() for name in NAMES):
        skip(f"{options.data} has no real prompts")
    data = {name: json.loads((options.data / f"{name}.json").read_bytes()) for name in NAMES}
    with tempfile.TemporaryDirectory(prefix="gitmem-bench-") as folder:
        report = Report(Path(folder), options.tuning)
        if not report.models:
            print("No rows for meaning: run `gitmem semantic setup` first.", file=sys.stderr)
        later = later_prompts.read(options.clone) if options.clone else {}
        if options.tuning:
            later.pop("later, unseen", None)
        prompts(report, data["prompts"], later)
        issues(report, data["issues"])
        strangers(report, data["activity"], data["coding-notes"])
    if report.misses:
        print(f"\nMissed: {'; '.join(report.misses)}", file=sys.stderr)
    return MISSED if report.misses else 0


if __name__ == "__main__":
    sys.exit(main())
