"""Whether the code still has a name. In doubt it does: a wrong mark costs more than none."""

from __future__ import annotations

import re
import time
from collections.abc import Iterable
from functools import cached_property

from gitmem._recall.stale import definitions, marks
from gitmem._recall.stale.ledger import spellings
from gitmem._recall.stale.mentions import FILE, SCRIPT, SYMBOL, Name
from gitmem._store.home import Home
from gitmem._store.project.code import FOLDER, Code, Difference

_WORDS = re.compile(rb"\w+")
_FEW_WORDS = 30


class Presence:
    """`complete` turns false if time ran out before some symbol was settled."""

    def __init__(self, home: Home, code: Code, deadline: float) -> None:
        self._code = code
        self._deadline = deadline
        self._path = marks.cache_path(home, code.folder, "symbols")
        self.complete = True

    def absent(self, names: Iterable[Name]) -> set[Name]:
        names = set(names)
        gone = {(SYMBOL, each) for each in self._unused({n for k, n in names if k == SYMBOL})}
        gone |= {(k, n) for k, n in names if k == FILE and n not in self._paths}
        return gone | {name for name in names if name[0] == SCRIPT and name not in self._scripts}

    @cached_property
    def _files(self) -> list[Difference]:
        return list(self._code.differences(None, self._code.head, lambda name: True))

    @cached_property
    def _paths(self) -> set[str]:
        paths = (f"{path}/" if blob == FOLDER else path for path, _, blob in self._files)
        return {each for path in paths for each in spellings(path)}

    @cached_property
    def _scripts(self) -> set[Name]:
        return {
            name
            for path, _, blob in self._files
            if definitions.has_scripts(path)
            for name in definitions.defined(path, self._code.text(blob))
        }

    def _unused(self, words: set[str]) -> set[str]:
        """The words that no file of code holds, not even in a comment or a string.

        The cache names a file that held each word, or none, as of some commit. That file, or
        those changed since, are then all that must be read.
        """
        if not words:
            return set()
        code, kept = self._code, marks.read_cache(self._path)
        since = kept["head"] if kept and code.has(kept["head"]) else None
        known: dict[str, str] = kept["holders"] if since else {}
        if since != code.head:
            changed = list(code.differences(since, code.head, definitions.is_own)) if since else []
            touched = {each.path for each in changed}
            stood = {word: path for word, path in known.items() if path and path not in touched}
            unused = {word for word, path in known.items() if not path}
            found = self._holders(known.keys() - stood.keys(), changed)
            known = stood | {word: path for word, path in found.items() if path or word in unused}
        if unknown := words - known.keys():
            known |= self._holders(unknown, self._files)
        if known != kept.get("holders") or since != code.head:
            marks.write_cache(self._path, {"head": code.head, "holders": known})
        return {word for word in words if known.get(word) == ""}

    def _holders(self, words: set[str], files: list[Difference]) -> dict[str, str]:
        """A file that holds each word, or "" for none. Unsettled words are left out."""
        wanted = {word.encode() for word in words}
        found: dict[str, str] = {}
        for path, _, blob in files:
            if not wanted:
                break
            if time.monotonic() >= self._deadline:
                self.complete = False
                return found
            if definitions.is_prose(path) or not all(map(definitions.is_own, path.split("/"))):
                continue
            data = self._code.text(blob)
            if len(wanted) > _FEW_WORDS or any(word in data for word in wanted):
                held = wanted.intersection(_WORDS.findall(data))
                found |= {word.decode(): path for word in held}
                wanted -= held
        return found | {word.decode(): "" for word in wanted}
