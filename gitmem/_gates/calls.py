"""What one tool call does, and whether a gate stops it. A hook and a replay both ask here."""

import os
from collections.abc import Collection, Iterable, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

import gitmem
from gitmem import _gates
from gitmem._arguments import applies_a_patch, changed_files, folder_of, launched_by, script_of
from gitmem._projects.neighbours import path_in

if TYPE_CHECKING:
    from gitmem._entries.gates import Gate


class Breach(NamedTuple):
    what: str
    """The command or the file that a gate stops."""
    missing: Sequence[str] = ()
    """The checks that have to succeed first. With none, it is stopped whatever has run."""
    is_write: bool = False


class Call:
    """A shell tool has a `script`, and another names the `files` that it changes.

    It starts in `folder`, and `root` is the top of the project whose gates judge it.
    """

    def __init__(
        self, script: str, files: Iterable[str], folder: str, root: str, *, visits: bool = False
    ) -> None:
        """If it only `visits` that project, the commands that run elsewhere do not count."""
        self._line = gitmem._shell.Line(script.replace("\0", "")) if script else None
        self._files = [os.path.join(folder, file) for file in files if "\0" not in file]
        self._folder, self.root, self._visits = folder, root, visits
        self.is_readable = not self._line or self._line.is_sound
        self.commands = self._line.commands if self._line and self.is_readable else []

    def folders(self) -> list[str]:
        """Those in which it runs or changes anything."""
        places = {folder_of(each, self._folder) for each in self.commands}
        return [*map(os.path.realpath, places), *(os.path.dirname(f) for _, f in self.changes)]

    @cached_property
    def changes(self) -> list[tuple[int, str]]:
        """Each file that it changes, after the place of the command that does."""
        found = [(0, file) for file in self._files]
        for at, command in enumerate(self.commands):
            found += [(at, file) for file in changed_files(command, self._folder)]
        return list(dict.fromkeys((at, path) for at, file in found for path in _readings(file)))

    @cached_property
    def writes(self) -> list[int]:
        """The places of the commands that change a file of the project."""
        paths = ((at, path_in(self.root, file)) for at, file in self.changes)
        named = [at for at, path in paths if path and not path.startswith(".git/")]
        return named + [at for at, each in enumerate(self.commands) if applies_a_patch(each)]

    def may_concern(self, commands: Iterable[str], writes: Sequence[str]) -> bool:
        """By a gate's text alone, which spares most calls the reading of most patterns."""
        return any(map(self._may_run, commands)) or any(map(self._may_change, writes))

    def _may_run(self, pattern: str) -> bool:
        if not any(name in pattern for name in self._names):
            return False
        return all(word in self._words for word in pattern.split() if word.isalpha())

    def _may_change(self, glob: str) -> bool:
        top = glob.lstrip("~/").partition("/")[0]
        is_plain = set(top).isdisjoint("*?[{")
        return any(not is_plain or top in file or os.path.isdir(file) for _, file in self.changes)

    @cached_property
    def _words(self) -> str:
        return " ".join(word for each in self.commands for word in (*each.prefix, *each.words))

    @cached_property
    def _names(self) -> set[str]:
        names = set[str]()
        for command in self.commands:
            behind = (script_of(command), launched_by(command))
            programs = (each.program for each in (command, *behind) if each)
            names.update(command.prefix, (each.removesuffix(".exe") for each in programs))
        return names

    def breach(self, gate: "Gate", passed: Collection[str]) -> Breach | None:
        """`passed` are the checks that have succeeded since the conversation's last write."""
        patterns = list(filter(self._may_run, gate.commands))
        for glob in filter(self._may_change, gate.writes):
            for _, file in self.changes:
                if _gates.writes.fits(glob, file, self.root):
                    return Breach(path_in(self.root, file) or file, is_write=True)
        for at, command in enumerate(self.commands):
            if self._counts(at) and any(
                _gates.patterns.fits(pattern, command) for pattern in patterns
            ):
                missing = [each for each in gate.needs if not self._has_run(each, at, passed)]
                if missing or not gate.needs:
                    return Breach(
                        " ".join(map(_quoted, (*command.prefix, *command.words))), missing
                    )
        return None

    def _counts(self, at: int) -> bool:
        if not self._visits:
            return True
        folder = os.path.realpath(folder_of(self.commands[at], self._folder))
        return path_in(self.root, folder) is not None

    def _has_run(self, check: str, at: int, passed: Collection[str]) -> bool:
        if check in passed and not any(place < at for place in self.writes):
            return True
        return bool(self._running(check, self._succession.before[at]))

    def proves(self, check: str) -> bool:
        """Whether its success will mean that the check has succeeded, with no write since."""
        places = self._running(check, self._succession.on_success) if self.commands else []
        return bool(places) and max(places) >= max(self.writes, default=0)

    def runs(self, check: str) -> bool:
        return bool(self._running(check, range(len(self.commands))))

    def _running(self, check: str, among: Iterable[int]) -> list[int]:
        fitting = (at for at in among if _gates.patterns.fits_launched(check, self.commands[at]))
        return list(filter(self._counts, fitting))

    @cached_property
    def _succession(self) -> "_gates.succession.Succession":
        assert self._line
        return _gates.succession.Succession(self._line)


def _quoted(word: str) -> str:
    return f'"{word}"' if word.split() != [word] else word


def _readings(file: str) -> tuple[str, str]:
    """A link may be what a gate names, or may lead to that."""
    folder, name = os.path.split(os.path.abspath(file))
    return os.path.join(os.path.realpath(folder), name), os.path.realpath(file)
