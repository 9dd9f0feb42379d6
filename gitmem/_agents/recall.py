"""Recall at the moment of need: what an agent is given, unasked, for a prompt, file or command.

This runs on every turn, and seldom finds anything. Only then is `recalled.py` loaded.
"""

import os
from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, NamedTuple
from zlib import crc32

import gitmem
from gitmem import _entries, _search
from gitmem._agents import touched
from gitmem._clients.client import Client, Situation
from gitmem._home import disk, given, state, trace
from gitmem._home.home import Home
from gitmem._home.scope import Scope, is_id
from gitmem._projects.agent_scopes import agent_scopes
from gitmem._projects.neighbours import path_in

if TYPE_CHECKING:
    from tantivy import Searcher

    from gitmem._entries.passages import Passage
    from gitmem._search.corpus import Corpus
    from gitmem._search.documents import Indexed
    from gitmem._search.evidence import Score
    from gitmem._shell import Command


class Match:
    """A passage that is worth giving. `how` is the kind of moment that called for it."""

    def __init__(
        self, scope: str, passage: "Passage", how: str, mark: given.EntryKey | None = None
    ) -> None:
        self.scope, self.passage, self.how = scope, passage, how
        self.mark = mark
        """Set if it names a file or a command, which brings its best few notes once and no more."""


class Call:
    """One thing in a moment that may call for notes. Only a file or a command has a `name`."""

    def __init__(self, how: str, name: str, scores: "list[Score]") -> None:
        self.how, self.name, self.scores = how, name, scores


Found = list[Match]

_MOST_FILES = 8
_MOST_COMMANDS = 6


class Moment:
    """What the agent is about to deal with. It is false if that is nothing."""

    def __init__(self, folder: str, *, prompt: str = "", failure: str = "") -> None:
        self.folder = folder
        # What a client says in the user's name, such as that a task has ended, is in a tag.
        is_notice = prompt.startswith("<") and prompt.rstrip().endswith(">")
        self.prompt = "" if is_notice else prompt.strip()
        self.failure = failure
        self.files: list[str] = []
        self.commands: list[Command] = []
        self.folders = [folder]
        """Where the agent is, or where its commands run."""

    def __bool__(self) -> bool:
        return bool(self.prompt or self.failure or self.files or self.commands)

    def add_tool(self, files: Iterable[str], command: str) -> None:
        """A command touches the files that it names, and those that it redirects output to."""
        # No path holds a zero byte, and a shell drops it.
        named = [os.path.join(self.folder, file) for file in files if "\0" not in file]
        commands = _commands(command.replace("\0", ""))[:_MOST_COMMANDS]
        # Looking around calls for no note, and so spares the hook the index.
        self.commands = [each for each in commands if not each.is_for_looking]
        places = (os.path.join(self.folder, os.path.expanduser(c.folder)) for c in self.commands)
        self.folders = list(dict.fromkeys(map(os.path.realpath, places))) or self.folders
        named += [file for each in commands for file in touched.files(each, self.folder)]
        self.files = list(dict.fromkeys(map(os.path.realpath, named)))[:_MOST_FILES]

    def add_output(self, command: str, output: str) -> None:
        """Output that ends in an error stands for a failure."""
        if output:
            self.failure = _search.recall.failure_in(_commands(command), output)

    def paths(self, root: str) -> list[str]:
        """Its files that are the project's, from the top of their working tree."""
        return list(filter(None, (path_in(root, file) for file in self.files)))


def _commands(line: str) -> "list[Command]":
    if not line:
        return []
    return gitmem._shell.commands(line)


class Reader(NamedTuple):
    """Who is given the passages. Without a session, nothing is recorded or held back."""

    client: Client
    situation: Situation
    session: str | None = None
    agent: str = ""
    timeout: float = 10


def scopes(home: Home, project: str) -> list[Scope]:
    """Those that recall looks in. `project` is from a record, which may be damaged."""
    found = agent_scopes(home, project) if is_id(project) else [Scope.of_global(home)]
    return [scope for scope in found if scope.head()]


def find(
    home: Home, among: list[Scope], moment: Moment, root: str, reader: Reader, *, wait: bool = False
) -> Found | None:
    """What the reader has not seen yet. None if the index is behind, unless it is to `wait`."""
    if not among:
        return []
    seen, paths = given.Given(home, reader.session).has(reader.agent), moment.paths(root)
    today = _entries.lifetimes.today()
    # Most of an agent's calls are about a file or a command that it has used before.
    lines = [" ".join(each.words) for each in moment.commands]
    mark = None if moment.prompt or moment.failure else _mark(among, [*paths, "", *lines], today)
    if mark in seen:
        return []

    def is_new(passage: "Indexed") -> bool:
        return not seen.issuperset((passage.scope, id) for id in passage.ids)

    def search(searcher: "Searcher", names: list[str]) -> Found:
        corpus = _search.corpus.Corpus(searcher, names, today, is_unasked=True)
        ruling = _search.globs.for_paths(corpus, paths, is_new) if paths else []
        found = _by_file([Match(each.scope, corpus.passage(each), "file") for each in ruling])
        for call in calls(home, corpus, moment, paths):
            its_mark = _mark(among, [call.how, call.name], today) if call.name else None
            if its_mark not in seen:
                new = filter(is_new, (each.passage for each in call.scores if each.suffices))
                found += [Match(p.scope, corpus.passage(p), call.how, its_mark) for p in new]
        return found

    if wait:
        return _search.index.read(home, among, search)
    result = _search.index.read_if_current(home, among, search)
    if not result:
        return None
    if mark and reader.session and not result[0]:
        with (
            trace.tolerating("noting a call that recalls nothing", OSError, disk.Busy),
            given.changing(home, reader.session, reader.timeout) as record,
        ):
            record.see(reader.agent, [mark])
    return result[0]


def calls(
    home: Home, corpus: "Corpus", moment: Moment, paths: list[str], also: "Sequence[Indexed]" = ()
) -> Iterator[Call]:
    """With the passages that each may call for. `also` are scored though the index finds others."""
    recall = _search.recall
    for path in paths:
        yield Call("file", path, recall.for_file(corpus, path, also))
    for command in moment.commands:
        name = " ".join([command.program, *command.operands[:2]])
        yield Call("command", name, recall.for_command(corpus, command, also))
    if moment.failure:
        yield Call("command", "", recall.for_failure(corpus, moment.failure))
    if moment.prompt:
        has_models = os.path.isdir(state.MODELS.place(home))
        nearness = _search.semantic.prompts.nearness(home) if has_models else None
        yield Call("prompt", "", recall.for_prompt(corpus, moment.prompt, nearness, also))


def _mark(among: list[Scope], names: list[str], today: str) -> given.EntryKey:
    """Stands among the entries that a reader has seen, to say that these names bring no more."""
    facts = [today, *(str(scope.head()) for scope in among), *names]
    return "looked", f"{crc32(ascii(facts).encode()):08x}"


def _by_file(found: Found) -> Found:
    """A file's rules for the same paths count as one passage, so that they arrive together."""
    groups: dict[tuple[str, ...], list[Passage]] = {}
    for match in sorted(found, key=lambda each: (each.passage.file, each.passage.line)):
        passage = match.passage
        groups.setdefault((match.scope, passage.file, *passage.paths), []).append(passage)
    joined = {key: first.joined(*rest) for key, (first, *rest) in groups.items()}
    ranked = sorted(joined.items(), key=lambda each: each[1].rank)
    return [Match(str(key[0]), passage, "file") for key, passage in ranked]
