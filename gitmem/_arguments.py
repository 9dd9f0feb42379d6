"""What a command's words are to its program: flags, operands, and the files that it changes.

No program says which of its flags take a value, so the tables know the usual ones. A word after any
other flag may be either that flag's value or an operand.
"""

from __future__ import annotations

import os
import posixpath
import re
from collections.abc import Iterator
from itertools import islice
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from gitmem._shell import Command

SHELLS = ("sh", "bash", "zsh", "dash", "ksh")
RUNNERS = ("npx", "bunx", "uvx", "bash", "sh")
LAUNCHERS = (
    "npm run", "pnpm run", "yarn run", "bun run", "uv run", "poetry run", "mise run", "bundle exec",
    "pnpm exec", "python -m", "python3 -m", "docker compose",
)  # fmt: skip
"""People name what these run, and leave them out."""
TAKE_A_VALUE = {
    "bash": "-o +o -O --rcfile --init-file",
    "doas": "-u -C",
    "env": "-u -C --unset --chdir",
    "exec": "-a",
    "git": "-C -c --git-dir --work-tree --namespace",
    "docker": "-c -H --context --host",
    "gh": "-R --repo",
    "just": "-f -d --justfile --working-directory",
    "kubectl": "-n --namespace --context",
    "make": "-C -f -I -o -W --directory --file",
    "nice": "-n",
    "npm": "-w --workspace --prefix",
    "pnpm": "-C -F --dir --filter",
    "stdbuf": "-i -o -e",
    "sudo": "-u -g -h -p -C -D -R -T -U --user --group --chdir",
    "time": "-f -o",
    "timeout": "-k -s --kill-after --signal",
    "xargs": "-a -d -E -I -L -n -P -s",
    "yarn": "--cwd",
}
"""By program, the options whose value is the next word."""
_MESSAGES = {
    "gh": "-t -b --title --body --notes --search --jq",
    "git": "--message --grep --author --format --pretty",
    "git commit": "-m",
    "git log": "-S -G",
    "git merge": "-m",
    "git stash": "-m",
    "git tag": "-m",
    "glab": "-t -d -m --title --description --message",
    "grep": "-e",
    "rg": "-e",
}
"""By command, the flags whose value is only text, whatever it looks like."""
_ALSO_TAKE_A_VALUE = {
    "cp": "-t --target-directory",
    "curl": "-o --output",
    "git checkout": "-b -B",
    "git commit": "-F",
    "git push": "-o",
    "git restore": "-s --source",
    "install": "-t -m -o -g",
    "mv": "-t --target-directory",
    "perl": "-e -E",
    "sed": "-e -f --expression",
    "touch": "-d -r -t",
    "truncate": "-s -r",
    "wget": "-O",
}
_SAME_FLAGS = {
    "chmod": "-R --recursive",
    "cp": "-t --target-directory",
    "curl": "-o --output",
    "git add": "-A --all, -f --force",
    "git branch": "-d --delete, -f --force",
    "git checkout": "-f --force",
    "git clean": "-f --force",
    "git commit": "-a --all, -n --no-verify, -m --message",
    "git push": "-f --force, -d --delete",
    "git rebase": "-i --interactive",
    "git restore": "-S --staged, -W --worktree",
    "mv": "-t --target-directory",
    "npm": "-g --global",
    "rm": "-r -R --recursive, -f --force",
    "sed": "-i --in-place, -e --expression",
}
"""By command, the spellings of one flag. The first stands for them all."""
_LONG_WITH_ONE_DASH = (
    "clang", "cmake", "ffmpeg", "find", "gcc", "go", "java", "openssl", "packer", "powershell",
    "pwsh", "terraform", "terragrunt", "tofu", "xcodebuild",
)  # fmt: skip
_LONGEST_CLUSTER = 5
_MOST_EXPANDED = 200
_NOWHERE = os.path.join(os.sep, "$UNKNOWN")
_CHANGE_EVERY_OPERAND = ("git rm", "rm", "rmdir", "shred", "tee", "touch", "truncate", "unlink")
_COPY = ("cp", "install", "ln", "rsync")
_MOVE = ("git mv", "mv")
_REWRITING_FLAGS = {
    "gofmt": "-w",
    "goimports": "-w",
    "perl": "-i",
    "prettier": "--write",
    "sed": "-i",
}
_OUTPUT_FLAGS = {"curl": "-o", "wget": "-O"}
_CHANGING = {"dd", "git", *_CHANGE_EVERY_OPERAND, *_COPY, *_MOVE, *_REWRITING_FLAGS, *_OUTPUT_FLAGS}


class Arguments:
    def __init__(self, command: Command) -> None:
        self.program = command.program.removesuffix(".exe")
        self._name = self.program
        if self.program == "git":
            self._name = " ".join(["git", *command.operands[:1]])
        self.flags: set[str] = set()
        """Each by itself and in its first spelling, so that `-fr` is `-r` and `-f`."""
        self.values: dict[str, list[str]] = {}
        """By flag, for those that are known to take one or are written with `=`."""
        self.operands: list[str] = []
        self.doubtful: set[int] = set()
        """The places of the operands that may be the value of the flag before them."""
        self.after_dashes = 0
        """How many of the operands follow `--`."""
        self._messages = self._listed(_MESSAGES)
        self._valued = [*self._messages, *self._listed(_ALSO_TAKE_A_VALUE)]
        self._read(iter(command.words[1:]))
        if self._name == "git push" and any(each.startswith("+") for each in self.operands):
            self.flags.add("-f")

    def _listed(self, table: dict[str, str]) -> list[str]:
        return f"{table.get(self.program, '')} {table.get(self._name, '')}".split()

    def _read(self, words: Iterator[str]) -> None:
        is_after_flag = False
        for word in words:
            if word == "--":
                rest = list(words)
                self.operands, self.after_dashes = [*self.operands, *rest], len(rest)
            elif re.match(r"--?[^\s=-][^\s=]*(?:=|$)", word) or self._has_attached_value(word):
                is_after_flag = self._read_flags(word, words)
            else:
                if is_after_flag:
                    self.doubtful.add(len(self.operands))
                self.operands.append(word)
                is_after_flag = False

    def _has_attached_value(self, word: str) -> bool:
        return word[:2] in self._valued

    def _read_flags(self, word: str, words: Iterator[str]) -> bool:
        """Returns whether the next word may be its value."""
        *others, (flag, value) = self._split(word)
        self.flags.update(self._first_spelling(each) for each, _ in others)
        self.flags.add(self._first_spelling(flag))
        # What git takes before its subcommand means something else after it.
        is_global = self.program != "git" or not self.operands
        is_valued = is_global and flag in TAKE_A_VALUE.get(self.program, "").split()
        if value is None and (is_valued or flag in self._valued):
            value = next(words, "")
        if value and flag not in self._messages:
            self.values.setdefault(self._first_spelling(flag), []).append(value)
        return value is None

    def _split(self, word: str) -> list[tuple[str, str | None]]:
        """The flags in a word. Only the last can have a value."""
        flag, equals, value = word.partition("=")
        whole = [(flag, value if equals else None)]
        if word.startswith("--") or self.program in _LONG_WITH_ONE_DASH:
            return whole
        found: list[tuple[str, str | None]] = []
        for at, letter in enumerate(word[1:], 2):
            is_in_place = letter == "i" and self.program in ("perl", "sed")
            if f"-{letter}" in self._valued or is_in_place:
                return [*found, (f"-{letter}", word[at:] or None)]
            found.append((f"-{letter}", None))
        return found if word[1:].isalpha() and len(found) <= _LONGEST_CLUSTER else whole

    def _first_spelling(self, flag: str) -> str:
        for spellings in map(str.split, " ".join(self._listed(_SAME_FLAGS)).split(",")):
            if flag in spellings:
                return spellings[0]
        return flag


def script_of(command: Command) -> Command | None:
    """`bash deploy.sh prod` is `deploy.sh prod`. With `-n`, a shell only reads its script."""
    if command.program not in SHELLS or "-n" in command.words[1:2]:
        return None
    return _from_operand(command, 1)


def launched_by(command: Command) -> Command | None:
    if " ".join([command.program, *command.words[1:2]]) in LAUNCHERS:
        return _from_operand(command, 2)
    return _from_operand(command, 1) if command.program in RUNNERS else None


def _from_operand(command: Command, start: int) -> Command | None:
    for at, word in enumerate(command.words[start:], start):
        if word and not word.startswith("-"):
            return command._replace(words=command.words[at:])
    return None


def folder_of(command: Command, start: str) -> str:
    """Where it works, if its line starts in `start`."""
    words, folder = command.words, _placed(start, command.folder)
    if command.program == "git" and words[1:2] == ("-C",) and words[2:]:
        return _placed(folder, words[2])
    return folder


def _placed(folder: str, word: str) -> str:
    return os.path.join(folder, os.path.expanduser(re.sub(r"^\$\{?HOME\b\}?", "~", word)))


def changed_files(command: Command, start: str) -> Iterator[str]:
    """The files and folders that it makes, changes or removes, as far as its program is known."""
    if command.is_astray:
        command, start = command._replace(folder=""), _NOWHERE
    for word in command.written:
        yield from _expanded(_placed(start, command.folder), word)
    folder = folder_of(command, start)
    for word, name in _changed(command) if command.program in _CHANGING else ():
        for path in _expanded(folder, word):
            is_folder = word.endswith("/") or os.path.isdir(path)
            yield os.path.join(path, name) if name and is_folder else path


def applies_a_patch(command: Command) -> bool:
    """It changes files that only the patch names."""
    is_patch = command.program == "patch" or command.words[:2] == ("git", "apply")
    return is_patch and {"--check", "--stat", "--dry-run"}.isdisjoint(command.words)


def _expanded(folder: str, word: str) -> list[str]:
    """Nothing for a path that begins with a variable, since only the shell knows where that is."""
    path = _placed(folder, word)
    if re.match(r"\$(?!\{?HOME\b)|`", word):
        return []
    # Each further star could be a level of a large tree.
    if not 0 < word.count("*") <= 3:
        return [path]
    from glob import escape, iglob  # noqa: PLC0415

    return list(islice(iglob(_placed(escape(folder), word)), _MOST_EXPANDED)) or [path]


def _changed(command: Command) -> Iterator[tuple[str, str]]:
    """Each path and, if that may be a folder to put something in, the name of what goes there."""
    arguments = Arguments(command)
    name, paths = arguments.program, arguments.operands
    if name == "git" and paths:
        name, paths = f"git {paths[0]}", paths[1:]
    if name in (*_COPY, *_MOVE):
        targets = arguments.values.get("-t") or paths[1:][-1:]
        sources = paths if "-t" in arguments.values else paths[:-1]
        yield from ((path, "") for path in sources if name in _MOVE)
        for target in targets:
            yield from ((target, posixpath.basename(path.rstrip("/"))) for path in sources)
    else:
        yield from ((path, "") for path in _rewritten(name, paths, arguments) if path)


def _rewritten(name: str, paths: list[str], arguments: Arguments) -> list[str]:
    flags, values = arguments.flags, arguments.values
    if name in _CHANGE_EVERY_OPERAND:
        return [] if "--cached" in flags else paths
    if _REWRITING_FLAGS.get(name) in flags:
        has_script = name == "sed" and flags.isdisjoint(("-e", "-f"))
        return list(filter(None, paths))[1:] if has_script else paths
    if name == "git restore":
        return paths if "-W" in flags or "-S" not in flags else []
    if name == "git checkout":
        # Without `--`, a path cannot be told from a branch.
        return paths if paths == ["."] else paths[len(paths) - arguments.after_dashes :]
    if name == "dd":
        return [path.removeprefix("of=") for path in paths if path.startswith("of=")]
    return values.get(_OUTPUT_FLAGS.get(name, ""), [])
