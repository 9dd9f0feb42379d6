"""What a start could give, sorted into the piles from which its policy takes."""

from __future__ import annotations

import heapq
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache, cached_property, reduce
from itertools import chain, groupby, zip_longest

from gitmem._agents.file_roles import WEIGHTS, Role, role_of
from gitmem._agents.inert import inert
from gitmem._agents.memory_map import Row, newest_first
from gitmem._agents.page import Item, Page, Place
from gitmem._entries import notes
from gitmem._entries.passages import Marker, Rank, shared_start
from gitmem._home import kinds
from gitmem._home.scope import Scope
from gitmem._store.paths import CHECKPOINT_FILE, MAIN_FILE, PROFILE_FILE
from gitmem._view import newest
from gitmem._view.contents import Contents
from gitmem._view.roles import is_decision
from gitmem._view.view import Reason, View
from gitmem._workspace import Workspace

_FEW_FILES = 8
_MOST_SHARING = 24
"""Among more files than this, a share of the room would hold little but a heading."""
_LONGEST_ROW = 1000
_UNNAMED = (MAIN_FILE, CHECKPOINT_FILE, PROFILE_FILE)
"""The files whose names say nothing, and are not printed."""
_URGENT_SECTIONS = {"Intent", "Next action", "Directives", "Current work", "Tasks"}
_PROFILE_TITLE = "User profile (inferred from past activity; it may be wrong)"
_TITLES = {
    kinds.GLOBAL: kinds.GLOBAL.heading,
    kinds.SESSION: "This session so far",
    kinds.ACCEPTED: "Team memory (from the user's team; only the user can change it)",
}
_LABELS = {Reason.ON_REQUEST: "(only on request)", Reason.NOT_IN_FORCE: "(not in force)"}
"""For a file of which nothing else is given. The map still names it."""


class Source:
    """One scope of a view. `number` is its place among the others."""

    def __init__(
        self, workspace: Workspace, view: View, contents: Contents, marker: Marker, number: int
    ) -> None:
        self.scope: Scope = contents.scope
        self.name = workspace.name_of(self.scope)
        self.marker = marker
        self.view, self.contents, self._number = view, contents, number
        self._scrubber = cache(lambda: workspace.scrubber(personal=True))
        self.written = cache(lambda: newest.written(workspace, self.scope))
        self.items = cache(self._items)
        self.place_of: Callable[..., tuple[Place, tuple[str, ...]]] = cache(self._place_of)
        self._ranked = cache(self._of_rank)
        self.is_stored = any(sum(each.counts) for each in contents.files.values())
        self.files = {
            path: summary
            for path, summary in contents.files.items()
            if not view.file_withheld(self.scope, path)
        }

    @cached_property
    def counts(self) -> dict[str, int]:
        """How many entries of each file could be given."""
        return {path: self._count(path) for path in self.files}

    def _count(self, path: str) -> int:
        if self._needs_reading(path):
            return sum(len(item.ids) for item in self.items(path))
        return sum(self.files[path].counts)

    def _needs_reading(self, path: str) -> bool:
        """Decoding every file of a large memory would take longer than all the rest."""
        may_be_loaded = self.is_guide(path) and self.view.audience.loads_instructions
        is_whole = self.view.is_whole(self.scope, path) and not self.files[path].listed
        return may_be_loaded or not is_whole

    def _withheld(self, path: str) -> Iterable[Reason]:
        return self.view.file(self.scope, path).withheld if self._needs_reading(path) else ()

    def count_rules(self, path: str) -> int:
        """How many of a file's rules could be given."""
        if self.files[path].rules and self._needs_reading(path):
            return sum(len(item.rules) for item in self.items(path))
        return self.files[path].rules

    def is_guide(self, path: str) -> bool:
        """Whether its rules are about the whole project, and not just about the file's topic."""
        return len(self.files) <= _FEW_FILES or not notes.topic(path)

    def role(self, path: str) -> Role:
        return role_of(path, self.files[path].title, self._top)

    @cached_property
    def _top(self) -> str:
        """The folder that holds all files but those that gitmem itself has added beside it."""
        folders = {tuple(path.split("/")[:-1]) for path in self.files if not _is_appended(path)}
        return "".join(f"{name}/" for name in reduce(shared_start, folders or [()]))

    def _items(self, path: str) -> list[Item]:
        found = self.view.file(self.scope, path).passages
        return [Item(self, each) for each in found if not self.contents.is_for_the_map(each)]

    def _is_profile(self, path: str) -> bool:
        return path == PROFILE_FILE and self.scope.kind is kinds.GLOBAL

    def printed(self, path: str, text: str) -> str:
        if not text:
            return ""
        if self._is_profile(path):
            text = self._scrubber().clean(text)
        return inert(f"{text}\n")

    def _place_of(self, path: str, headings: tuple[str, ...]) -> tuple[Place, tuple[str, ...]]:
        """Where a file sorts in reading order, and the lines that open one of its sections."""
        summary, is_profile = self.files[path], self._is_profile(path)
        title = _TITLES.get(self.scope.kind, f"Memory of {self.name}")
        file = "" if path in _UNNAMED else path
        own_title = headings[:1] if headings[:1] == (summary.title,) else ()
        section = " > ".join(headings[len(own_title) :])
        if own_title or (file and len(summary.sections) > 1):
            upper = _heading("##", file, *own_title)
            lower = _heading("###", section)
        else:
            upper, lower = "", _heading("##", file, section)
        lines = f"\n# {_PROFILE_TITLE if is_profile else title}", upper, lower
        place = self._number, is_profile, bool(file), self.role(path), newest_first(path), path
        return place, tuple(self.printed(path, line) for line in lines)

    def _of_rank(self, path: str, rank: Rank) -> list[Item]:
        items = [item for item in self.items(path) if item.passage.rank == rank]
        if rank != Rank.NOTE:
            return sorted(items, key=lambda item: -item.importance)
        return _best_first(items, self.scope.kind is kinds.SESSION or _is_appended(path))

    def of_rank(self, rank: Rank, files: Callable[[Source, str], bool]) -> Iterator[Item]:
        """Guides take turns with their implied rules, a section each, so that none is shut out."""
        paths = (path for path in self._in_order if self._may_have(path, rank))
        lists = (self._ranked(path, rank) for path in paths if files(self, path))
        if rank == Rank.IMPLIED_RULE and len(self.files) <= _FEW_FILES:
            sections = ([[*s] for _, s in groupby(items, lambda i: i.section)] for items in lists)
            lists = (section for turn in zip_longest(*sections) for section in turn if section)
        return chain.from_iterable(lists)

    def notes_in_shares(self, files: Callable[[Source, str], bool]) -> Iterator[Item]:
        """The next note is from the file that has had the least of its share."""
        paths = [p for p in self._in_order if files(self, p) and self._may_have(p, Rank.NOTE)]
        for first in range(0, len(paths), _MOST_SHARING):
            turns = map(self._with_share_used, paths[first : first + _MOST_SHARING])
            for _, item in heapq.merge(*turns, key=lambda turn: turn[0]):
                yield item

    def _with_share_used(self, path: str) -> Iterator[tuple[float, Item]]:
        used, weight = 0, WEIGHTS[self.role(path)]
        for item in self._ranked(path, Rank.NOTE):
            yield used / weight, item
            used += sum(len(part.text) for part in item.passage.parts)

    def _may_have(self, path: str, rank: Rank) -> bool:
        """A passage that lost its only rule, as to an expiry, is a note."""
        has_changed = rank == Rank.NOTE and not self.view.is_whole(self.scope, path)
        return has_changed or bool(self.files[path].counts[rank])

    @cached_property
    def _in_order(self) -> list[str]:
        def turn(path: str) -> tuple[bool, Role, int, str]:
            return path not in _UNNAMED, self.role(path), newest_first(path), path

        return sorted(self.files, key=turn)

    def rows(self, page: Page) -> list[Row]:
        """For the files, and the sections of a guide, of which something is not given."""
        given = page.given()
        rows = []
        for path in self.files:
            is_unfinished = self.counts[path] > given[self.scope.name, path]
            label = self._label(path)
            if path != PROFILE_FILE and (is_unfinished or label):
                about = f"{label} {self._about(path, page)}".strip()
                rows.append(Row(inert(path), inert(about[:_LONGEST_ROW])))
        return rows

    def _label(self, path: str) -> str:
        withheld = self._withheld(path) if self.files[path].has_conditions else ()
        if Reason.ON_REQUEST in withheld and self.counts[path]:
            return "(some only on request)"
        labels = (_LABELS[reason] for reason in withheld if reason in _LABELS)
        return "" if self.counts[path] else next(labels, "")

    @cached_property
    def _listed(self) -> dict[str, str]:
        """What an index says of each file. Of several, the first counts, which is the main one."""
        indexes = (summary.listed for summary in reversed(self.files.values()))
        return {path: words for each in indexes for path, words in each.items() if words}

    def _about(self, path: str, page: Page) -> str:
        summary = self.files[path]
        about = summary.description or self._listed.get(path) or summary.title
        if not about and not summary.sections:
            about = "".join(item.passage.parts[-1].text for item in self.items(path)[:1])
        if summary.sections and self.is_guide(path):
            top = 1 if summary.title else 0
            titles = (t for each in page.unfinished(self, path) for t in each[top:][:1])
            sections = "; ".join(sorted(dict.fromkeys(titles), key=newest_first))
            about = ". Sections: ".join(filter(None, [about, sections]))
        return about

    def globs(self) -> list[str]:
        """Those of the notes that recall brings."""
        if not self.view.recalls:
            return []
        return [glob for summary in self.files.values() for glob in summary.globs]


def _is_appended(path: str) -> bool:
    """The last entries of the files that `add` writes to are their newest."""
    return path.startswith(("MEMORY", PROFILE_FILE))


def _heading(marks: str, *names: str) -> str:
    text = ": ".join(filter(None, names))
    return f"{marks} {text}" if text else ""


def _best_first(items: list[Item], is_appended: bool) -> list[Item]:
    """The more important first. Then the newest of a log or a growing list, else from the top."""
    order = {}
    for headings, run in groupby(items, lambda item: item.passage.headings):
        date = newest_first(" ".join(headings[-1:]))
        for newer, item in enumerate(reversed(list(run))):
            order[item] = -item.importance, date, newer if is_appended else 0, item.passage.line
    return sorted(items, key=order.__getitem__)


def newest_of(rules: Sequence[Item]) -> list[Item]:
    """Those known to be new, the newest first. Then the last of each section that grows."""

    def clock(item: Item) -> int:
        written = item.source.written()
        return max(written.get(part.id, 0) for part in item.passage.parts)

    lasting = [item for item in rules if item.source.scope.kind.is_lasting]
    known = sorted(filter(clock, lasting), key=lambda item: (-clock(item), -item.passage.line))
    last: dict[tuple[str, ...], Item] = {}
    for item in lasting:
        if _is_appended(item.passage.file):
            last[item.section] = max(item, last.get(item.section, item), key=lambda i: i.place)
    return list(dict.fromkeys([*known, *last.values()]))


def _any_file(source: Source, path: str) -> bool:
    return True


def _is_introduction(source: Source, path: str) -> bool:
    return source.role(path) is Role.INTRODUCTION


class Stock:
    """Each method is a pile, with its best passages first."""

    def __init__(self, view: View, sources: Sequence[Source]) -> None:
        self.view = view
        self.sources = sources
        self.lasting = [source for source in sources if source.scope.kind.is_lasting]
        self.total = sum(sum(source.counts.values()) for source in sources)
        """How many entries could be given."""

    def size(self) -> int:
        """About how many characters all of them have."""
        return sum(f.size for s in self.sources for path, f in s.files.items() if s.counts[path])

    def _ranked(
        self, rank: Rank, files: Callable[[Source, str], bool] = _any_file
    ) -> Iterator[Item]:
        return self._in_turns(lambda source: source.of_rank(rank, files))

    def _in_turns(self, pile: Callable[[Source], Iterable[Item]]) -> Iterator[Item]:
        """A project and its team take turns, so that neither shuts the other out."""
        for _, alike in groupby(self.lasting, lambda source: source.scope.kind is kinds.GLOBAL):
            turns = zip_longest(*map(pile, alike))
            yield from filter(None, chain.from_iterable(turns))

    def session(self) -> list[Item]:
        """Its rules and the sections that say what to do next come first."""

        def can_wait(item: Item) -> bool:
            passage = item.passage
            return not passage.is_rule and _URGENT_SECTIONS.isdisjoint(passage.headings)

        sources = [source for source in self.sources if source not in self.lasting]
        items = (
            item for s in sources for rank in Rank.given() for item in s.of_rank(rank, _any_file)
        )
        return sorted(items, key=can_wait)

    def pinned(self) -> Iterator[Item]:
        return self._ranked(Rank.PINNED)

    def declared_rules_of_guides(self) -> Iterator[Item]:
        return self._ranked(Rank.DECLARED_RULE, Source.is_guide)

    def declared_rules_of_the_project(self) -> Iterator[Item]:
        """A section called Rules in a file on one topic has only that topic's rules."""
        for item in self.declared_rules():
            if not any(title.casefold() == "rules" for title in item.passage.headings[1:]):
                yield item

    def declared_rules(self) -> Iterator[Item]:
        return self._ranked(Rank.DECLARED_RULE)

    def implied_rules_of_guides(self) -> Iterator[Item]:
        return self._ranked(Rank.IMPLIED_RULE, Source.is_guide)

    def implied_rules(self) -> Iterator[Item]:
        return self._ranked(Rank.IMPLIED_RULE)

    def main_notes(self) -> list[Item]:
        return self._main_notes

    @cached_property
    def _main_notes(self) -> list[Item]:
        """Importance counts across scopes, and each scope's newest take turns."""
        lists = (s.of_rank(Rank.NOTE, lambda _, path: path in _UNNAMED) for s in self.lasting)
        turns = {item: turn for items in lists for turn, item in enumerate(items)}
        return sorted(turns, key=lambda item: (-item.importance, turns[item]))

    def introductions(self) -> Iterator[Item]:
        """The notes of a brief, an overview or a list of commands."""
        return self._in_turns(lambda source: source.notes_in_shares(_is_introduction))

    def decisions(self) -> Iterator[Item]:
        items = self._ranked(Rank.NOTE, lambda source, path: source.files[path].has_decision)
        return (item for item in items if is_decision(item.passage))

    def notes(self) -> Iterator[Item]:
        return self._in_turns(lambda source: source.notes_in_shares(_any_file))
