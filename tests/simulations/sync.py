"""Five machines change memory at random and sync through a real remote. They must converge."""

import itertools
import json
import random
import re
import shutil
import subprocess
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator
from pathlib import Path

from gitmem import Memory
from gitmem.records import Entry
from tests.oracles import documents
from tests.oracles.sync_model import Event, faults

MACHINES = 5
WEIGHTS = {
    "add": 10, "add_common": 2, "edit": 8, "hand_add": 5, "hand_edit": 5, "hand_delete": 2,
    "move": 4, "forget": 4, "dream": 5, "rollback": 5, "resolve": 2, "sync": 28,
    "write": 16, "lose_remote": 1, "lose_folder": 1,
}  # fmt: skip
_TOKEN = re.compile(r"\bv\d+\b")
_MARKER = re.compile(rb"^(<{7}|={7}|>{7})", re.MULTILINE)
_GUIDES = ("guide", "part")
_TOPICS = ("tests", "deploys")


class Machine:
    def __init__(self, root: Path, name: str, remote: Path) -> None:
        self.name = name
        self.memory = Memory("global", home=root / name, machine=name)
        self.memory.add_remote(str(remote))
        self.folder = root / name / "memory" / "global"
        self.known: set[Event] = set()

    def files(self) -> dict[str, bytes]:
        return {path.name: path.read_bytes() for path in sorted(self.folder.glob("*.md"))}

    def tokens(self) -> Counter[str]:
        """Read from the files, so that looking commits no hand edit."""
        return Counter(_TOKEN.findall(b"\n".join(self.files().values()).decode()))

    def disputed(self) -> set[str]:
        lines = b"\n".join(self.files().values()).decode().splitlines()
        return {token for line in lines if "conflict=" in line for token in _TOKEN.findall(line)}

    def places(self) -> Iterator[tuple[str, documents.Place]]:
        """Each entry by the words that all its wordings share, and where it stands."""
        files = {name: list(documents.read(data.decode())) for name, data in self.files().items()}
        for part, place in documents.places(files):
            if part.key.startswith("v"):
                yield re.findall(r"[a-z]{6} [a-z]{6}", part.text)[0], place

    def contexts(self) -> dict[str, set[Hashable]]:
        """For each token in a guide, its files and headings, and for a step its procedures."""
        guides = {name: list(documents.read(text)) for name, text in self.guides().items()}
        found: dict[str, set[Hashable]] = {}
        for place, parts in itertools.groupby(documents.places(guides), lambda each: each[1]):
            parts = [part for part, _ in parts]
            steps = tuple(part.key for part in parts if part.text.startswith("1. "))
            for part in parts:
                procedure = steps if part.key in steps else ()
                found.setdefault(part.key, set()).add((place.file, place.heading, procedure))
        return found

    def guides(self) -> dict[str, str]:
        files = self.files().items()
        return {name: data.decode() for name, data in files if name.startswith(_GUIDES)}

    def undisputed(self) -> set[str]:
        return set(self.tokens()) - self.disputed()


class World:
    def __init__(self, root: Path, seed: int) -> None:
        self.chance = random.Random(seed)
        self.root = root
        self.remote = root / "remote.git"
        subprocess.run(["git", "init", "-q", "--bare", "--template=", self.remote], check=True)
        self.machines = [Machine(root, f"m{n}", self.remote) for n in range(MACHINES)]
        self.on_remote: set[Event] = set()
        self._undisputed_there: set[str] = set()
        self.counts: Counter[str] = Counter()
        self._numbers = itertools.count(10)
        self._author = documents.Author(self.chance, self._numbers)
        self._stood: defaultdict[str, set[documents.Place]] = defaultdict(set)
        """For each entry, every place that a person or a command gave it."""
        self._parted: defaultdict[str, set[str]] = defaultdict(set)
        """For each heading, those that took over a run of its entries, or gave one up to it."""
        self._common = [f"{self._words()} v{n}" for n in range(3)]

    def begin(self) -> None:
        self._do(self.machines[0], "write_guide")
        for machine in self.machines:
            self.sync(machine)

    def step(self) -> None:
        (action,) = self.chance.choices(list(WEIGHTS), list(WEIGHTS.values()))
        self._do(self.chance.choice(self.machines), action)

    def _do(self, machine: Machine, action: str) -> None:
        before, disputed = set(machine.tokens()), machine.disputed()
        stood = set(machine.places())
        getattr(self, action)(machine)
        if action not in ("sync", "lose_remote", "lose_folder"):
            after = set(machine.tokens())
            # Choosing one rival asserts it anew, whatever another machine chooses meanwhile.
            chosen = (disputed - machine.disputed()) & after
            brought = frozenset(after - before | chosen)
            event = Event(brought, frozenset(before - after), frozenset(machine.known))
            machine.known.add(event)
            for words, place in machine.places():
                if (words, place) not in stood and action != "rollback":
                    self._stood[words].add(place)
        self._check_places(machine)
        self.counts[action] += 1

    def _check_places(self, machine: Machine) -> None:
        for words, (file, heading, lead) in machine.places():
            if file.startswith(_GUIDES):
                headings = [place.heading for place in self._stood[words]]
                for each in headings:
                    headings += self._parted[each].difference(headings)
                assert heading in headings, f"on {machine.name}: {words} is under {heading}"
                leads = {place.lead for place in self._stood[words]}
                assert leads & {lead, ""}, f"on {machine.name}: {words} left its lead-in"

    def settle(self) -> None:
        for machine in self.machines * 2:
            self.sync(machine)
        first = self.machines[0].files()
        assert not _MARKER.search(b"\n".join(first.values())), "a conflict marker was written"
        heads = set()
        for machine in self.machines:
            assert machine.files() == first, f"{machine.name} differs from m0"
            (result,) = machine.memory.sync()
            assert result.status == "unchanged", f"{machine.name} still {result.status}"
            heads.add(result.rev)
        assert len(heads) == 1, "the machines are at different revisions"

    def _words(self) -> str:
        letters = "bcdfghklmnprst", "aeiou"
        return " ".join(
            "".join(self.chance.choice(letters[n % 2]) for n in range(6)) for _ in range(7)
        )

    def _text(self) -> str:
        return f"{self._words()} v{next(self._numbers)}"

    def _reworded(self, text: str) -> str:
        return _TOKEN.sub(f"v{next(self._numbers)}", text)

    def _pick(self, machine: Machine, count: int = 1) -> list[Entry]:
        """Biased to the same few entries on every machine, so that changes collide."""
        entries = [entry for entry in machine.memory.entries() if _TOKEN.search(entry.text)]
        entries = sorted(entries, key=lambda entry: (len(entry.text) > 60, entry.text))[: count + 3]
        return self.chance.sample(entries, min(count, len(entries)))

    def add(self, machine: Machine) -> None:
        machine.memory.add(self._text(), type=self.chance.choice(("rule", "fact", "context")))

    def add_common(self, machine: Machine) -> None:
        machine.memory.add(self.chance.choice(self._common))

    def edit(self, machine: Machine) -> None:
        for entry in self._pick(machine):
            machine.memory.edit(entry.id, text=self._reworded(entry.text))

    def move(self, machine: Machine) -> None:
        for entry in self._pick(machine):
            machine.memory.edit(entry.id, topic=self.chance.choice(_TOPICS))

    def forget(self, machine: Machine) -> None:
        for entry in self._pick(machine):
            machine.memory.forget(entry.id)

    def resolve(self, machine: Machine) -> None:
        if rivals := machine.memory.conflicts():
            machine.memory.resolve(self.chance.choice(rivals).id)

    def hand_add(self, machine: Machine) -> None:
        machine.folder.mkdir(parents=True, exist_ok=True)
        with (machine.folder / self.chance.choice(("MEMORY.md", "notes.md"))).open("a") as file:
            file.write(f"- {self._text()}\n")

    def hand_edit(self, machine: Machine, delete: bool = False) -> None:
        for entry in self._pick(machine):
            file = machine.folder / entry.file
            lines = file.read_text().splitlines(keepends=True)
            span = slice(entry.line - 1, entry.line + entry.text.count("\n"))
            lines[span] = [] if delete else map(self._reworded, lines[span])
            file.write_text("".join(lines))

    def hand_delete(self, machine: Machine) -> None:
        self.hand_edit(machine, delete=True)

    def write_guide(self, machine: Machine) -> None:
        machine.folder.mkdir(parents=True, exist_ok=True)
        (machine.folder / "guide.md").write_text(documents.render(self._author.document(3)))

    def write(self, machine: Machine) -> None:
        """Edit a guide by hand: add to it, cut from it, put in a heading, split it or copy it."""
        if not (guides := machine.guides()):
            return
        name = self.chance.choice(sorted(guides))
        lines, author = guides[name].splitlines(keepends=True), self._author
        headings = [n for n, line in enumerate(lines) if line.startswith("## ")]
        items = [n for n, line in enumerate(lines) if re.match(r"(-|1\.) .*v\d", line)]
        if not headings or not items:
            return
        start, item = self.chance.choice(headings), self.chance.choice(items)
        end = next((n for n in headings if n > start), len(lines))
        leads = [
            n for n, line in enumerate(lines) if line.endswith(":\n") and lines[n - 2][0] != "#"
        ]
        roll = self.chance.random()
        if roll < 0.35:
            lines.insert(item + 1, f"{lines[item].split()[0]} {self._text()}\n")
        elif roll < 0.5:
            lines.insert(end, f"\n{documents.render(author.passage())}\n")
        elif roll < 0.6:
            lines.insert(end, f"\n{documents.render(author.section(2))}\n")
        elif roll < 0.75 and leads:
            at = self.chance.choice(leads)
            old = [part for part in documents.read("".join(lines[:at])) if part.level][-1]
            new = author.part("heading", max(old.level, 2))
            lines.insert(at, f"{documents.render([new])}\n")
            self._parted[old.key].add(new.key)
            self._parted[new.key].add(old.key)
        elif roll < 0.85:
            moved, lines[start:end] = lines[start:end], []
            (machine.folder / f"part{next(self._numbers)}.md").write_text("".join(moved))
        elif roll < 0.95:
            del lines[start:end]
        else:
            copy = documents.KEY.sub(lambda key: f"{key[0][0]}{next(self._numbers)}", guides[name])
            (machine.folder / f"guide{next(self._numbers)}.md").write_text(
                re.sub(" *<!--.*-->", "", copy)
            )
            (machine.folder / name).unlink()
            return
        (machine.folder / name).write_text("".join(lines))

    def dream(self, machine: Machine) -> None:
        picked = self._pick(machine, 5)
        operations: list[dict[str, object]] = [{"op": "add", "text": self._text()}]
        # A paragraph that was merged into would pass for a list item in `documents.read`.
        if len(picked) > 1 and not any(entry.text.endswith(".") for entry in picked[-2:]):
            ids = [picked.pop().id, picked.pop().id]
            operations.append({"op": "merge", "ids": ids, "text": self._text()})
        for entry in picked:
            choices = [
                {"op": "update", "text": self._reworded(entry.text)},
                {"op": "move", "topic": self.chance.choice(_TOPICS)},
                {"op": "remove"},
            ]
            operations.append({**self.chance.choice(choices), "id": entry.id})
        plan = self.root / "plan.json"
        plan.write_text(json.dumps({"operations": [{**op, "reason": "tidy"} for op in operations]}))
        machine.memory.dream(plan, force=True)

    def rollback(self, machine: Machine) -> None:
        revisions = [each for each in machine.memory.log(limit=8) if each.kind != "sync"]
        if revisions:
            dreams = [each for each in revisions if each.kind == "dream"]
            machine.memory.rollback(self.chance.choice(revisions + dreams * 3).rev)

    def sync(self, machine: Machine) -> None:
        undisputed = machine.undisputed() | self._undisputed_there
        (result,) = machine.memory.sync()
        assert not result.error, result.error
        self.counts["merges"] += result.status == "merged"
        self.counts["conflicts"] += result.conflicts if result.status == "merged" else 0
        machine.known |= self.on_remote
        wrong = faults(machine.known, machine.tokens(), machine.contexts())
        assert not wrong, f"on {machine.name}: {', '.join(wrong)}"
        # A merge that leaves one rival standing has chosen it, as `resolve` would.
        self._undisputed_there = machine.undisputed()
        if chosen := frozenset(self._undisputed_there - undisputed):
            machine.known.add(Event(chosen, frozenset(), frozenset(machine.known)))
        self.on_remote = set(machine.known)

    def lose_remote(self, machine: Machine) -> None:
        """Emptying the remote is what makes merges cross."""
        shutil.rmtree(self.remote / "refs" / "heads" / "gitmem", ignore_errors=True)
        self.on_remote, self._undisputed_there = set(), set()

    def lose_folder(self, machine: Machine) -> None:
        shutil.rmtree(machine.folder, ignore_errors=True)
        machine.known = set()


def simulate(root: Path, seed: int, steps: int) -> Counter[str]:
    """Raises AssertionError at the first sync that leaves a machine wrong."""
    world = World(root, seed)
    world.begin()
    for _ in range(steps):
        world.step()
    world.settle()
    return world.counts
