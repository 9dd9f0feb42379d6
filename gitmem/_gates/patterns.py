"""Whether a command fits a pattern: that program, its subcommands in order, its flags anywhere."""

import posixpath
import re
from functools import lru_cache

from gitmem import _shell
from gitmem._arguments import Arguments, launched_by, script_of
from gitmem._shell import Command

_NO_SUBCOMMANDS = (
    "chmod", "cp", "gradle", "gradlew", "just", "kill", "killall", "make", "mv", "mvn", "mvnw",
    "pkill", "rake", "rm", "rmdir", "task",
)  # fmt: skip
"""Their operands are files or targets, of which any may come first."""
_TWO_SUBCOMMANDS = ("aws", "az", "gcloud", "gh", "glab")
_GROUPS = ("compose", "remote", "run", "stash", "submodule", "worktree")
"""Subcommands that another follows."""
_SUBCOMMAND = r"[A-Za-z][\w:-]*"


@lru_cache(maxsize=256)
def _read(pattern: str) -> Command:
    return _shell.commands(pattern)[0]


def fits(pattern: str, command: Command) -> bool:
    wanted = _read(pattern)
    # A pattern such as `sudo` names what stands before another program.
    if wanted.program in command.prefix and set(wanted.words).issubset(command.prefix):
        return True
    if not set(wanted.prefix).issubset(command.prefix):
        return False
    script = script_of(command)
    return _is_like(wanted, command) or (script is not None and _is_like(wanted, script))


def fits_launched(pattern: str, command: Command) -> bool:
    """Also behind a launcher such as `uv run`. A rule may be to use one, so no gate stops there."""
    while not fits(pattern, command):
        if not (launched := launched_by(command)):
            return False
        command = launched
    return True


def _is_like(wanted: Command, command: Command) -> bool:
    if wanted.program.removesuffix(".exe") != command.program.removesuffix(".exe"):
        return False
    pattern, given = Arguments(wanted), Arguments(command)
    if not pattern.flags <= given.flags:
        return False
    anywhere = {_plain(word) for word in (*given.operands, *_values(given))}
    if not all(_plain(word) in anywhere for word in (*pattern.operands, *_values(pattern))):
        return False
    in_order = [word for at, word in enumerate(pattern.operands) if at not in pattern.doubtful]
    return _are_in_order(in_order, given)


def _values(arguments: Arguments) -> list[str]:
    return [value for values in arguments.values.values() for value in values]


def _are_in_order(words: list[str], given: Arguments) -> bool:
    """Nothing but a flag's value may come before a subcommand: `git stash push` is no push."""
    operands = enumerate(given.operands)
    for number, word in enumerate(words):
        is_subcommand = number < _levels(given.program, words) and re.fullmatch(_SUBCOMMAND, word)
        for at, operand in operands:
            if _plain(operand) == _plain(word):
                break
            if is_subcommand and at not in given.doubtful and not re.match(r"\+|\w+=", operand):
                return False
        else:
            return False
    return True


def _levels(program: str, words: list[str]) -> int:
    if program in _NO_SUBCOMMANDS:
        return 0
    return 2 if program in _TWO_SUBCOMMANDS or words[0] in _GROUPS else 1


def _plain(word: str) -> str:
    """So that `./build/` is `build`, and the refspec `+HEAD:main` is `main`."""
    return posixpath.normpath(word.removeprefix("+").removeprefix("HEAD:"))
