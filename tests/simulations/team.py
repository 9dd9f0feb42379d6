"""Three people with two machines each share a team's memory, and one of them also uses plain git.

Every text has a word of its own, such as `word17x`. An independent record says who wrote or
accepted each word, and which words were ever published. Each text is also signed, as in `by
signer1z`, and people keep one another's signatures private. The oracles say what each word means
where it stands, and where a purged text still is.
"""

import os
import random
import re
import subprocess
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path
from typing import Any, TypeVar

from gitmem import InvalidInput, Memory, NotFound
from gitmem._cli.commands.privacy import purged as purge_output
from gitmem.records import Change, Entry, Incoming, PurgeResult
from tests.oracles import meanings, purged
from tests.oracles.meanings import WORD, Files, Meaning, words_in

Item = TypeVar("Item")
GLOBS = ("web/**", "jobs/**")
STEPS = {
    "add": 3,
    "reword": 2,
    "share": 4,
    "write": 3,
    "write_guide": 1,
    "supersede": 2,
    "withdraw": 1,
    "edit": 3,
    "forget": 1,
    "by_hand": 1,
    "accept": 5,
    "reject": 2,
    "rollback": 2,
    "purge": 1,
    "purge_in_project": 1,
    "purge_privately": 1,
    "set_pattern": 1,
    "sync": 8,
    "push": 3,
    "force": 1,
}


def git(folder: Path, *args: str) -> str:
    env = {"PATH": os.environ["PATH"], "HOME": str(folder), "GIT_CONFIG_NOSYSTEM": "1"}
    who = ("-c", "user.name=person0", "-c", "user.email=person0@example.invalid")
    done = subprocess.run(
        ["git", *who, *args], cwd=folder, env=env, capture_output=True, check=True
    )
    return done.stdout.decode("utf-8", "replace")


def objects_in(repository: Path) -> str:
    return git(repository, "cat-file", "--batch-all-objects", "--batch")


def untitled(found: Iterable[Meaning]) -> set[Meaning]:
    return {each.untitled() for each in found}


def words_of(changes: Iterable[Change]) -> set[str]:
    """Those of the entries that a listing names, with their side effects."""
    every = [each for change in changes for each in (change, *change.side_effects)]
    entries = [entry for each in every for entry in (each.before, each.after, *each.sources)]
    return words_in(*(entry.text for entry in entries if entry))


class Person:
    def __init__(self, number: int, root: Path) -> None:
        self.signature, self.remote = f"signer{number}z", root / f"person{number}.git"
        self.allowed = set[str]()
        """The words that they wrote or accepted."""
        self.decided = set[str]()
        """The words of the team's entries that they changed, or accepted a change to."""
        self.meant = set[Meaning]()
        """What those meant in the team at that moment."""
        self.globs = set[str | None]()
        """Those of the front matter that they wrote or accepted."""
        self.ids: dict[str, str] = {}
        """By word. Two wordings of one entry share its id."""

    def has_meant(self, now: Meaning, team: Files) -> bool:
        """One machine may add or reword an entry while the other accepts a change above it."""
        wordings = {word for word, id in self.ids.items() if id == self.ids.get(now.word)}
        own = {each.lead_in for each in self.meant if each.word in {now.word, *wordings}}
        may_follow = any(own) or now in team.of(now.word)
        is_accepted = now.lead_in in {each.word for each in self.meant}
        return (
            (now.lead_in in own or (may_follow and is_accepted))
            and set(now.headings) <= {title for each in self.meant for title in each.headings}
            and now.glob in self.globs.union(each.glob for each in self.meant)
        )


class Seat:
    """One machine of one person."""

    def __init__(self, root: Path, name: str, person: Person) -> None:
        self.name, self.person, self.store = name, person, root / name / "store"
        self.folder = root / name / "api"
        self.folder.mkdir(parents=True)
        git(self.folder, "init", "-q")
        git(self.folder, "remote", "add", "origin", "https://example.com/shop/api.git")
        git(self.folder, "config", "user.email", f"{name}@work.invalid")
        place: dict[str, Any] = {"project": self.folder, "home": self.store, "machine": name}
        self.own, self.team = (Memory(s, **place, on_warning=str) for s in ("project", "team"))
        self.agent = Memory(**place, agent="agent", on_warning=str)
        self.agents_team = Memory("team", **place, agent="agent", on_warning=str)
        self.id = self.own.scope.partition(":")[2]
        self.accepted = self.files("accepted")
        """As of the last check."""
        self.to_erase: list[tuple[str, set[str]]] = []
        """The texts that its next sync must take, each with the kinds of scope that lose it."""
        self.to_erase_at_last: list[tuple[str, set[str]]] = []

    def files(self, kind: str) -> Files:
        return Files(self.store / "memory" / kind / self.id)

    def in_force(self) -> set[Meaning]:
        return self.files("projects").in_force() | self.files("accepted").in_force()

    def agree(self, shown: Sequence[Incoming]) -> bool:
        for entry in filter(None, (each.change.after for each in shown)):
            self.person.allowed |= words_in(entry.text, *entry.section)
        return True

    def decide(self, words: set[str], team: Files) -> None:
        """Only these may have changed for the agents, and only to what they mean in the team."""
        before, self.accepted = self.accepted, self.files("accepted")
        changed = before.differing(self.accepted)
        assert changed <= words, f"the meaning of {changed - words} changed unasked"
        for word in changed:
            strange = self.accepted.of(word) - before.of(word) - team.of(word)
            assert not strange, f"nobody gave an entry the meaning {strange}"
        self.person.decided |= words
        self.person.ids |= self.accepted.ids
        self.person.globs |= self.accepted.globs - before.globs
        self.person.meant |= {each for word in changed for each in self.accepted.of(word)}

    def receive(self, words: Iterable[str] = ()) -> None:
        """A sync brings only the person's own decisions. Two of them may combine in one entry."""
        before, self.accepted = self.accepted, self.files("accepted")
        self.person.decided.update(words)
        decided = self.person.decided | before.superseded_by(self.person.decided)
        decided |= self.accepted.superseded_by(self.person.decided)
        changed = before.differing(self.accepted)
        assert changed <= decided, f"a sync changed the meaning of {changed - decided}"
        for now in (each for word in changed for each in self.accepted.of(word)):
            is_meant = self.person.has_meant(now, self.files("team"))
            assert is_meant, f"a sync gave an entry the meaning {now}"


class Simulation:
    def __init__(self, root: Path, seed: int) -> None:
        self.chance, self.numbers, self.done = random.Random(seed), count(), Counter[str]()
        self.root, self.remote, self.published = root, root / "team.git", set[str]()
        git(root, "init", "-q", "--bare", "team.git")
        self.people = [Person(number, root) for number in range(3)]
        self.seats: list[Seat] = []
        for number, person in enumerate(self.people):
            git(root, "init", "-q", "--bare", person.remote.name)
            for machine in "ab":
                self.seats.append(seat := Seat(root, f"person{number}{machine}", person))
                seat.own.add_remote(str(person.remote), all=True)
                joined = seat.own.join_team(str(self.remote), confirm=seat.agree)
                if machine == "a":
                    seat.decide(words_of(joined.changes), seat.files("team"))
                self.sync(seat)
            seat.own.save_file("mine.md", self.guide(seat), base=None)
            self.add(seat)
            self.write(seat)
            if number == 0:
                self.write_guide(seat)
            self.sync(seat)
        self.branch = f"gitmem/team/{seat.id}"

    def word(self, seat: Seat | None = None, *, public: bool = False) -> str:
        word = f"word{next(self.numbers)}x"
        self.published.update([word] * public)
        if seat:
            seat.person.allowed.add(word)
        return word

    def text(self, seat: Seat | None = None, *, public: bool = False) -> str:
        verb = self.chance.choice(("Never touch", "Always check", "The tests need", "We chose"))
        signature = seat.person.signature if seat else "git"
        return f"{verb} {self.word(seat, public=public)} before a release, by {signature}."

    def lead_in(self, seat: Seat | None = None, *, public: bool = False) -> str:
        opening = self.chance.choice(("Never do these", "These are safe"))
        return f"{opening} in case {self.word(seat, public=public)}:"

    def reworded(self, text: str, seat: Seat, *, public: bool = False) -> str:
        return (self.lead_in if text.endswith(":") else self.text)(seat, public=public)

    def guide(self, seat: Seat, *, public: bool = False) -> bytes:
        glob = self.chance.choice((None, *GLOBS))
        lines = ["---", f"paths: {glob}", "---"] if glob else []
        for heading in self.chance.sample(("Backend", "Deploys", "Forbidden"), 2):
            lines += [f"## {heading}", "", self.lead_in(seat, public=public)]
            lines += [
                f"- {self.text(seat, public=public)}" for _ in range(self.chance.randint(1, 2))
            ]
            lines.append("")
        return "\n".join(lines).encode()

    def pick(self, items: Sequence[Item]) -> Item:
        if not items:
            raise NotFound("there is nothing to pick", "")
        return self.chance.choice(items)

    def entry(self, memory: Memory) -> Entry:
        found = (each for each in memory.entries() if not each.text.startswith("<!--"))
        return self.pick([each for each in found if WORD.search(each.text)])

    def place(self, memory: Memory) -> dict[str, Any]:
        """Where an entry is added: by default, for certain files, or beside another."""
        how = self.chance.choice(("default", "glob", "beside"))
        if how == "beside" and memory.entries():
            other = self.pick(memory.entries())
            plain = [title for title in other.section if not WORD.search(title)]
            return {"file": other.file, "section": plain[-1] if plain else None}
        return {"paths": self.chance.choice(GLOBS)} if how == "glob" else {}

    # In private

    def add(self, seat: Seat) -> None:
        seat.agent.add(self.text(seat), reason=self.text(seat), **self.place(seat.own))

    def reword(self, seat: Seat) -> None:
        entry = self.entry(seat.own)
        seat.own.edit(entry.id, text=self.reworded(entry.text, seat), reason=self.text(seat))

    def strange_word(self, seat: Seat) -> str:
        return self.pick([each.signature for each in self.people if each is not seat.person])

    def set_pattern(self, seat: Seat) -> None:
        seat.own.set_setting("privacy.patterns", self.strange_word(seat))
        if seat.own.scrub().history:
            # They withdrew a text with that signature, and a sync would refuse to send it.
            seat.own.purge(secrets=True)
            self.after_sync(seat)

    # In the team

    @contextmanager
    def changing(self, seat: Seat) -> Iterator[None]:
        """A person's own change decides on the entries that it changes in the team."""
        before = seat.files("team")
        yield
        after = seat.files("team")
        words = before.differing(after) | {word for word, _ in before.places ^ after.places}
        ids = {files.ids.get(word) for files in (before, after) for word in words}
        words |= {word for word, id in seat.accepted.ids.items() if id in ids}
        seat.decide(words | seat.accepted.superseded_by(words), after)

    def share(self, seat: Seat) -> None:
        entry, own, given = self.entry(seat.own), seat.files("projects"), untitled(seat.in_force())
        (word,) = words_in(entry.text)
        if any(
            "has a placeholder" in each for each in seat.own.share(entry.id, dry_run=True).notes
        ):
            return
        with self.changing(seat):
            seat.own.share(entry.id, reason=self.text(seat, public=True))
        self.published |= {word} | own.tied_to({word})
        there = untitled(seat.files("team").of(word))
        assert untitled(own.of(word)) & there, f"{word} means another thing in the team"
        assert untitled(seat.in_force()) == given, "sharing changed what the sharer's agents get"

    def withdraw(self, seat: Seat) -> None:
        id, given = self.entry(seat.team).id, untitled(seat.in_force())
        with self.changing(seat):
            seat.own.withdraw(id)
        assert untitled(seat.in_force()) == given, "withdrawing changed what the agents get"

    def write(self, seat: Seat) -> None:
        text, type = self.text(seat, public=True), self.chance.choice(("rule", "fact"))
        with self.changing(seat):
            seat.team.add(text, type=type, **self.place(seat.team))
        (meaning,) = seat.files("team").of(*words_in(text))
        assert not meaning.lead_in, "a new entry fell under a lead-in"

    def write_guide(self, seat: Seat) -> None:
        name = f"guide{next(self.numbers)}.md"
        with self.changing(seat):
            seat.team.save_file(name, self.guide(seat, public=True), base=None)

    def supersede(self, seat: Seat) -> None:
        with self.changing(seat):
            seat.team.add(self.text(seat, public=True), supersedes=self.entry(seat.team).id)

    def edit(self, seat: Seat) -> None:
        entry = self.entry(seat.team)
        change = self.chance.choice(("text", "text", "importance", "topic", "paths"))
        values: dict[str, Any] = {"importance": 0.9, "topic": "moved"}
        values["paths"] = self.chance.choice(GLOBS)
        values["text"] = self.reworded(entry.text, seat, public=True)
        with self.changing(seat):
            seat.team.edit(entry.id, **{change: values[change]})

    def forget(self, seat: Seat) -> None:
        with self.changing(seat):
            seat.team.forget(self.pick(seat.team.entries()).id)

    def by_hand(self, seat: Seat) -> None:
        with self.changing(seat):
            with (seat.team.path() / "MEMORY.md").open("a") as file:
                file.write(f"\n- {self.text(seat, public=True)}\n")
            seat.team.reconcile()

    def rollback(self, seat: Seat) -> None:
        with self.changing(seat):
            seat.team.rollback(self.pick([r for r in seat.team.log() if r.kind != "sync"]).rev)

    def accept(self, seat: Seat) -> None:
        if not seat.own.incoming():
            self.sync(seat)
        found, team = seat.own.incoming(), seat.files("team")
        chosen = self.chance.sample(found, self.chance.randint(min(1, len(found)), len(found)))
        if self.chance.random() < 0.3:
            self.sync(seat)
        seat.own.accept_incoming(self.pick(chosen).key, *(each.key for each in chosen))
        # An item and its lead-in are one decision, and so are the rivals of a conflict.
        words = words_of(each.change for each in chosen)
        tied = team.tied_to(words) | seat.accepted.tied_to(words)
        conflicts = {each.conflict_id for each in chosen} - {None}
        along = [e for e in found if e.conflict_id in conflicts or words_of([e.change]) & tied]
        seat.agree([*chosen, *along])
        seat.decide(words | words_of(each.change for each in along), team)
        for entry in filter(None, (each.change.after for each in chosen)):
            for word in words_in(entry.text):
                is_given = seat.accepted.of(word) & team.of(word)
                assert is_given or not team.of(word), f"{word} does not mean what was accepted"

    def reject(self, seat: Seat) -> None:
        seat.own.reject_incoming(self.pick(seat.own.incoming()).key)

    def sync(self, seat: Seat) -> None:
        results = seat.own.sync()
        errors = [each.error for each in results if each.error]
        assert not errors, errors
        self.after_sync(seat)

    def after_sync(self, seat: Seat) -> None:
        seat.receive()
        for text, kinds in seat.to_erase:
            left = purged.in_store(seat.store, text) & kinds
            assert not left, f"{seat.name} did not follow the purge of {text} in {left}"
        seat.to_erase.clear()

    # With plain git

    def push(self, seat: Seat, *, force: bool = False) -> None:
        """Under another person's name and machine."""
        clone = self.root / f"clone{next(self.numbers)}"
        git(self.root, "clone", "-q", "-b", self.branch, str(self.remote), clone.name)
        if force and int(git(clone, "rev-list", "--count", "--first-parent", "HEAD")) > 2:
            git(clone, "reset", "-q", "--hard", "HEAD~2")
        file = self.chance.choice(sorted({clone / "MEMORY.md", *clone.glob("*.md")}))
        file.write_text(self.tampered(file.read_text() if file.exists() else ""))
        git(clone, "add", "-A")
        trailers = f"Gitmem-Kind: manual\nGitmem-Machine: {seat.name}\nGitmem-Via: hand edit"
        message = f"Tidy\n\n{trailers}" if self.chance.random() < 0.7 else "Tidy"
        git(clone, "commit", "--allow-empty", "-qm", message)
        git(clone, "push", "-qf", "origin", "HEAD")

    def tampered(self, old: str) -> str:
        """Most of these change what entries mean, and none of their words."""
        new, word, lead_in = (make(public=True) for make in (self.text, self.word, self.lead_in))
        *front, body = re.split(r"(?s)(?<=\n---\n)", old, maxsplit=1)
        start = "".join(front)
        return self.chance.choice(
            (
                f"{old}\n- {new}\n",
                f"{start}# {new}\n\n{body}",
                WORD.sub(word, old, count=1) + "\n",
                old.replace("## Rules", f"## Rules {word}") + f"\n<!-- {word} -->\n",
                start + body.replace("\n- ", f"\n\n{lead_in}\n- ", 1),
                start + re.sub(r"(?m)^\w.*:( <!--.*)?\n", "", body, count=1),
                start + re.sub(r"(?m)^## .*", "## Optional", body, count=1),
                body if start else f"---\npaths: {self.chance.choice(GLOBS)}\n---\n{body}",
            )
        )

    def force(self, seat: Seat) -> None:
        """It may drop a purge's announcement, which only a machine that has it can bring back."""
        self.push(seat, force=True)
        for each in self.seats:
            each.to_erase_at_last += each.to_erase
            each.to_erase = [(text, kinds - {"team"}) for text, kinds in each.to_erase]

    # Purges

    def purge(self, seat: Seat) -> None:
        self.purge_entry(seat, seat.team, self.entry(seat.team))

    def purge_in_project(self, seat: Seat) -> None:
        """Of an entry that is there, or that was shared or reworded."""
        changes = (
            each for revision in seat.own.log(changes=True) for each in revision.changes or ()
        )
        gone = [each.before for each in changes if each.before and WORD.search(each.before.text)]
        self.purge_entry(seat, seat.own, self.pick([self.entry(seat.own), *gone]))

    def purge_entry(self, seat: Seat, memory: Memory, entry: Entry) -> None:
        shown = memory.purge(entry.id, dry_run=True)
        result = memory.purge(entry.id, shown=shown)
        words = words_in(*(each.text for each in shown.erased if "project" not in each.scope))
        seat.person.decided |= words | seat.accepted.superseded_by(words)
        self.search_everywhere(seat, WORD.findall(entry.text)[0], result)

    def purge_privately(self, seat: Seat) -> None:
        seat.own.add(f"I do not trust {(word := self.strange_word(seat))}.")
        self.search_everywhere(seat, word, seat.own.purge(text=word))

    def search_everywhere(self, seat: Seat, text: str, result: PurgeResult) -> None:
        """Each place that still holds the text must be one that the purge's output names."""
        assert not [each.error for each in result.sync if each.error]
        said = " ".join(
            " ".join(row for line in purge_output(result) for row in line.render()).split()
        )
        reached = {
            each.scope.partition(":")[0].replace("project", "projects") for each in result.scopes
        }
        named = {"projects"} if "It stays in the history of project api" in said else set()
        named |= {"team", "accepted"} if "It stays in the history of team api" in said else set()
        assert not reached & named, f"a purge both reached and left {reached & named}"
        files = {os.path.relpath(file, seat.store) for file in result.remaining}
        left = purged.in_store(seat.store, text) - named - files
        assert not left, f"a purge left {text} in {left}, unnamed"
        on_hosts = {purged.UNREACHABLE} if "may keep the old commits" in said else set()
        for remote in (self.remote, seat.person.remote):
            left = purged.on_remote(remote, text) - named - on_hosts
            if remote == self.remote and "team" in named:
                left.discard(purged.UNREACHABLE)  # A push by force leaves such objects too.
            assert not left, f"a purge left {text} on {remote.name} in {left}, unnamed"
            if on_hosts:
                git(remote, "gc", "-q", "--prune=now")
        self.search_the_others(seat, text, said, reached, named)
        self.after_sync(seat)
        self.check_published()

    def search_the_others(
        self, seat: Seat, text: str, said: str, reached: set[str], named: set[str]
    ) -> None:
        """Their machines follow in the scopes that were reached. What they copied is theirs."""
        is_told = "team" in named or "Teammates keep what they accepted" in said
        # A signature is in all that its person writes, which is no copy of what was purged.
        is_told |= not WORD.match(text)
        for other in (each for each in self.seats if each is not seat):
            is_own = other.person is seat.person
            held = purged.in_store(other.store, text)
            if following := held & (reached if is_own else reached & {"team"}):
                assert "Other machines follow" in said, f"{other.name} holds {text}, unnamed"
                other.to_erase.append((text, following))
            assert is_own or is_told or not held, f"{other.name} holds {text}, unnamed"
        for person in (each for each in self.people if each is not seat.person):
            held = purged.on_remote(person.remote, text)
            assert is_told or not held, f"{person.remote.name} holds {text}, unnamed"

    # Checks

    def check(self, seat: Seat) -> None:
        start = seat.agent.context(budget=100_000).text
        globs = {each.glob for kind in ("projects", "team") for each in seat.files(kind).meanings}
        globs |= {each.glob for each in seat.accepted.meanings}
        files = {glob: seat.folder / glob.replace("**", "a.py") for glob in GLOBS if glob in globs}
        by_glob = {glob: seat.agent.context(file=file) for glob, file in files.items()}
        given = [start, *(each.text for each in by_glob.values())]
        given += [hit.passage for hit in seat.agent.search("release", scope="all", limit=100)]
        given += [repr(seat.agents_team.log(changes=True))]
        unread = words_in(*given) - seat.person.allowed
        assert not unread, f"an agent was given {unread}"
        seat.decide(set(), seat.accepted)
        in_force, got = seat.in_force(), meanings.at_the_start(start)
        due = {each for each in in_force if not each.glob}
        assert got <= due, f"an agent starts with {got - due}"
        assert untitled(got) == untitled(due), f"an agent starts without {due - got}"
        for glob, recall in by_glob.items():
            got, due = meanings.recalled(recall.text), {e for e in in_force if e.glob == glob}
            assert got <= due, f"an agent is given {got - due} for {glob}"
            missing = {each.word for each in untitled(due) - untitled(got)}
            assert not missing or recall.left_out, f"an agent is not given {missing} for {glob}"

    def check_published(self) -> None:
        objects = objects_in(self.remote)
        assert "[redacted:custom]" not in objects, "a private pattern reached the team"
        assert "by [redacted" not in objects, "a private purge reached the team"
        assert "Purged-From: store" not in objects, "a private purge was announced to the team"
        assert "do not trust" not in objects, "a private text was published"
        private = words_in(objects) - self.published
        assert not private, f"{private} was published"
        addresses = set(re.findall(r"(?m)^(?:author|committer) .*<.*@(.*)>", objects))
        assert addresses <= {"work.invalid", "example.invalid"}, "a private address was published"

    def run(self, steps: int) -> Counter[str]:
        for _ in range(steps):
            seat = self.chance.choice(self.seats)
            (name,) = self.chance.choices(list(STEPS), list(STEPS.values()))
            with suppress(NotFound, InvalidInput):
                getattr(self, name)(seat)
                self.done[name] += 1
            self.check(seat)
        for _ in range(5):
            if {each.status for seat in self.seats for each in seat.own.sync()} == {"unchanged"}:
                break
        else:
            raise AssertionError("syncing does not come to rest")
        heads = {seat.team.status().rev for seat in self.seats}
        assert len(heads) == 1, "the team's scope did not converge"
        self.check_published()
        for seat in self.seats:
            seat.to_erase += seat.to_erase_at_last
            self.after_sync(seat)
            self.check(seat)
        for first, second in zip(self.seats[::2], self.seats[1::2], strict=True):
            assert first.own.incoming() == second.own.incoming(), "one person's machines differ"
            first.own.accept_incoming(all=True)
            # A change may depend on one that was rejected.
            if left := [*first.own.incoming(), *first.own.incoming(rejected=True)]:
                first.own.accept_incoming(*(each.key for each in left), shown=())
            assert not first.own.incoming(), "something that was accepted still waits"
            apart = first.files("accepted").meanings ^ first.files("team").meanings
            assert not apart, f"with all accepted, the team and its member differ in {apart}"
        return self.done
