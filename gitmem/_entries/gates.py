"""A rule's gate, as its comment holds it: `command git commit; needs make lint; ask`.

It is one value, so that a merge never makes a gate that nobody armed out of parts of two.
"""

import re
import shlex
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import gitmem
from gitmem import _entries
from gitmem.errors import InvalidInput

DECLINED = "declined"
"""In place of a proposed gate: a person wants none for this rule."""
_LONGEST = 500
_BETWEEN = "; "
_FORM = "write it as `command git push --force`, `write db/**` or `command A; needs B`"
_UNSTORABLE = r'["<>;]|gitmem-allow'
_WILDCARD = r"\*|\\[bsw]|^\^|\$$|\s(?:\.\.\.|…)$"
_TAKE_A_STAR = ("rm ", "sudo rm ", "git add ", "chmod ")
"""In `rm -rf *` the star is what people type, and what the gate looks for."""
_MOST_STARS = 6
_EXAMPLE = "give a program with its subcommands and flags, such as 'git push --force'"


class Gate(NamedTuple):
    commands: tuple[str, ...] = ()
    writes: tuple[str, ...] = ()
    needs: tuple[str, ...] = ()
    """With these, it stops its commands only until all of them have succeeded."""
    asks: bool = False

    def text(self) -> str:
        parts = [f"command {each}" for each in self.commands]
        parts += [f"write {each}" for each in self.writes]
        parts += [f"needs {each}" for each in self.needs]
        return _BETWEEN.join([*parts, "ask"] if self.asks else parts)


def read(text: str) -> Gate:
    """It refuses what cannot be read, since a part of a gate may stop more than the whole."""
    given: dict[str, list[str]] = {"command": [], "write": [], "needs": [], "ask": []}
    for part in filter(str.strip, text.split(";")):
        word, _, rest = part.replace("\u00a0", " ").strip().partition(" ")
        if word.lower() not in given or (word.lower() == "ask" and rest):
            raise InvalidInput(f'a gate cannot have the part "{part.strip()[:80]}"', _FORM)
        given[word.lower()].append(rest)
    return checked(given["command"], given["write"], given["needs"], asks=bool(given["ask"]))


def usable(text: str | None) -> Gate | None:
    """For a proposal, which costs nothing but itself if it cannot be read."""
    try:
        return read(text) if text else None
    except InvalidInput:
        return None


def checked(
    commands: Sequence[str], writes: Sequence[str], needs: Sequence[str], *, asks: bool = False
) -> Gate:
    """What a caller gave, as it will be stored."""
    if needs and not commands:
        raise InvalidInput("a gate can only need a command before another", "give --command too")
    if not (commands or writes):
        raise InvalidInput("the gate would stop nothing", "give --command or --write")
    globs = (glob for each in writes for glob in _globs(each))
    gate = Gate(_once(map(_pattern, commands)), _once(globs), _once(map(_pattern, needs)), asks)
    if both := [each for each in gate.needs if each in gate.commands]:
        raise InvalidInput(f"`{both[0]}` cannot need itself", "name the check that comes first")
    if len(gate.text()) > _LONGEST:
        raise InvalidInput(
            f"the gate has more than {_LONGEST} characters", "give fewer or shorter patterns"
        )
    return gate


def _once(texts: Iterable[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(texts))


def _pattern(given: str) -> str:
    text = given.strip().replace("\u00a0", " ")
    if len(text) > 2 and text[0] == text[-1] == "`":
        text = text[1:-1].strip()
    text = text.removeprefix("$ ")
    line = gitmem._shell.Line(text)
    if cause := _unreadable(text, line):
        raise InvalidInput(f'"{given[:80]}" cannot be a pattern: {cause}', _EXAMPLE)
    (command,) = line.commands
    words = [*command.prefix, *command.words]
    if mark := re.search(_UNSTORABLE, " ".join(words)):
        raise InvalidInput(f'"{given[:80]}" cannot be a pattern: it holds {mark[0]}', _EXAMPLE)
    return " ".join(
        shlex.quote(word) if re.search(r"[\s&|()#\\]", word) else word for word in words
    )


def _unreadable(text: str, line: "gitmem._shell.Line") -> str | None:
    if not text:
        return "it is empty"
    if hidden := [each for each in text if not each.isprintable() and each != "\t"]:
        return f"it holds the invisible character U+{ord(hidden[0]):04X}"
    if typographic := re.search("[\u2010-\u2015\u2212\u2018-\u201f]", text):
        return f"it holds {typographic[0]}, where a shell takes only plain dashes and quotes"
    if not line.is_sound:
        return "a shell could not read it"
    if len(line.steps) != 1 or len(line.commands) != 1 or line.commands[0].redirections:
        return "it is not one plain command"
    command = line.commands[0]
    if command.program.startswith("-"):
        return "it begins with a flag, and not with a program"
    if any("'" in word or not word for word in (*command.prefix, *command.words)):
        return "one of its words is empty or holds a quotation mark"
    if re.search(_WILDCARD, text) and not text.startswith(_TAKE_A_STAR):
        return "there is no wildcard, since a command with further words always fits"
    return None


def _globs(given: str) -> tuple[str, ...]:
    globs = _entries.metadata.listed_globs(given.replace("\\", "/"))
    for glob in globs or [given]:
        if cause := _unusable(glob):
            raise InvalidInput(
                f'"{glob[:80]}" cannot be a glob for a gate: {cause}',
                "give a path from the project's root, such as 'db/migrations/**' or '*.lock'",
            )
    return globs


def _unusable(glob: str) -> str | None:
    if not glob.strip(" ,"):
        return "it is empty"
    if mark := re.search(_UNSTORABLE, glob):
        return f"it holds {mark[0]}"
    if not glob.isprintable():
        return "it holds an invisible character"
    if glob.startswith("!"):
        return "a gate has no exceptions"
    if re.search(r"(?:^|/)\.\.?(?:/|$)", glob):
        return 'it holds "." or ".." as a folder'
    if glob.count("{") != glob.count("}") or glob.count("[") != glob.count("]"):
        return "a bracket is not closed"
    if glob.replace("**", "*").count("*") > _MOST_STARS:
        return f"it has more than {_MOST_STARS} stars"
    return None
