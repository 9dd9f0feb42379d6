"""Where a passage names a file or a command, and how much it is about that."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import islice, takewhile
from typing import TYPE_CHECKING

from gitmem._arguments import LAUNCHERS, RUNNERS
from gitmem._search import analysis
from gitmem._search.documents import CONTEXT, WEAKEST_RULE, Indexed
from gitmem._search.vocabulary import everyday_stems

if TYPE_CHECKING:
    from gitmem._shell import Command

_BRIEF = 30
"""In words. A longer note is about other things too. A rule, or one on the topic, has double."""
_OPENING = 60
"""In characters. What a note names this early is its subject."""
_MOST_MENTIONS = 10
_FEW_FILES = 4
_IN_AN_EXAMPLE = 0.3
_LEAST_SHARE = 0.5
_USUAL_NAMES = ("index", "main", "__init__", "mod", "lib", "utils", "types", "readme", "config")
_BRANCHES = ("├", "└", "|--", "+--", "`--")
"""What a folder tree is drawn with."""
_LONGEST_NAME = 4
_RUNNING = ("run", "running", "runs", "execute", "$")


class Name:
    """What a note would call a file or a command."""

    def __init__(self, text: str, terms: list[str]) -> None:
        self.text = text
        self.terms = terms
        """What the index holds in a row wherever it is named."""

    def prominence(self, passage: Indexed) -> float:
        """From 0 if it is not named, to 1 in a cue, a brief note or the opening of a note."""
        if any(any(self._mentions(cue, is_cue=True)) for cue in passage.own_cues):
            return 1
        text = passage.text
        is_on_topic = all(f" {CONTEXT}{term} " in f"{passage.terms} " for term in self.terms[:2])
        is_aside = passage.rank > WEAKEST_RULE and not is_on_topic
        brief = _BRIEF if is_aside else 2 * _BRIEF
        in_passing = (brief / max(passage.length, brief)) ** 0.5
        best = 0.0
        for at, weight in islice(self._mentions(text, is_cue=False), _MOST_MENTIONS):
            line = text[text.rfind("\n", 0, at) + 1 : at]
            is_example = text.count("```", 0, at) % 2 or line.startswith("|")
            if not any(branch in line for branch in _BRANCHES):
                weight *= _IN_AN_EXAMPLE if is_aside and is_example else 1
                best = max(best, weight * (1 if at < _OPENING else in_passing))
        return best

    def _mentions(self, text: str, *, is_cue: bool) -> Iterator[tuple[int, float]]:
        """Where the text names it, and from 0 to 1 how surely it means this one."""
        raise NotImplementedError


class FileName(Name):
    """A note names a file by its path, the end of its path, or its name."""

    def __init__(self, path: str) -> None:
        parts = path.split("/")
        exact = [term for term, kind, _, _ in analysis.tokens(parts[-1]) if kind == analysis.EXACT]
        super().__init__(path, [max(exact, key=len)] if exact else analysis.words(parts[-1]))
        self._ends = ["/".join(parts[at:]) for at in range(len(parts))]
        # `index.ts` means another file in each folder, and `deploy` is a word.
        is_usual = len(parts) > 1 and parts[-1].lower().partition(".")[0] in _USUAL_NAMES
        if is_usual or (parts[-1].isalpha() and parts[-1].islower()):
            self._ends.pop()

    def _mentions(self, text: str, *, is_cue: bool) -> Iterator[tuple[int, float]]:
        for end in self._ends:
            for at in _places(text, end):
                before = text[:at].removesuffix("./")
                if not (before.endswith("/") and _continues(before[-2:-1])):
                    # A list of many files says little of each.
                    yield at, 1 if is_cue else _FEW_FILES / max(_files_in(text), _FEW_FILES)


def _files_in(text: str) -> int:
    words = (word.strip("`*,;:()").rstrip(".") for word in text.split())
    return len({w for w in words if "." in w.strip(".") and w.rpartition(".")[2].isalpha()})


class CommandName(Name):
    """A note names a command by its first few words."""

    def __init__(self, words: list[str], length: int) -> None:
        start = " ".join(words[:length])
        super().__init__(start, analysis.words(start))
        self._words = words
        goes_on = words[length:] and _is_subcommand(words[length])
        is_script = "/" in start or "." in start
        self._is_whole = length >= 3 or is_script or not goes_on

    def _mentions(self, text: str, *, is_cue: bool) -> Iterator[tuple[int, float]]:
        for at in _places(text, self.text):
            before = text[text.rfind("\n", 0, at) + 1 : at]
            rest = text[at + len(self.text) :][:200].partition("\n")[0]
            if text.count("`", 0, at) % 2:
                weight = self._in_code(before.rpartition("`")[2], rest.partition("`")[0])
            else:
                weight = self._in_prose(before, rest, is_cue)
            if weight:
                yield at, weight

    def _in_code(self, before: str, rest: str) -> float:
        """The share of the command in the note that this one has, if it is the same command."""
        following = list(takewhile(lambda word: word[0] not in "&|;#>", rest.split()))
        # `npm run build` does not name `npm run`: the next word makes it another command.
        if following and _is_subcommand(following[0]):
            return 0
        length = len(self.text.split())
        # Nor does `gh repo export` name `export`.
        if length == 1 and not _starts_command(before):
            return 0
        others = [word for word in following if word[0] not in "<[{$." and word not in self._words]
        return max(length / (length + len(others)), _LEAST_SHARE)

    def _in_prose(self, before: str, rest: str, is_cue: bool) -> float:
        """Words such as "go test it by hand" name no command, and "run go test" does."""
        words = self.text.split()
        is_plain = all(map(str.isalpha, words))
        is_wordlike = is_plain and (len(words) == 1 or everyday_stems().issuperset(self.terms))
        is_run = before.lower().rstrip().rpartition(" ")[2] in _RUNNING or not before[-1:].isascii()
        has_operand = rest[:1] == " " and rest[1:2] in ("-", ".") and len(words) > 1
        is_whole_cue = is_cue and not (before or rest)
        return self._is_whole and (not is_wordlike or is_run or has_operand or is_whole_cue)


def _starts_command(before: str) -> bool:
    words = before.removesuffix("./").split()
    if not words or words[-1][-1] in "&|;($/" or "=" in words[-1]:
        return True
    return words[-1] in (*RUNNERS, "sudo") or " ".join(words[-2:]) in LAUNCHERS


def of_command(command: Command) -> Iterator[CommandName]:
    """What a note may call it, the most exact first."""
    words = list(command.words)
    if len(words) > 1 and command.program in RUNNERS:
        words = words[1:]
    # A message or a script is no part of what a command is called.
    words = list(takewhile(lambda word: len(word.split()) == 1, words))
    while words:
        words[0] = words[0].removeprefix("./")
        is_launcher = " ".join(words[:2]) in LAUNCHERS
        for length in range(min(len(words), _LONGEST_NAME), 2 if is_launcher else 0, -1):
            yield CommandName(words, length)
        if is_launcher:
            words = words[2:]
        else:
            words = [words[0].rpartition("/")[2], *words[1:]] if "/" in words[0] else []


def _is_subcommand(word: str) -> bool:
    return word[:1].isascii() and word[:1].isalpha() and "/" not in word and "." not in word


def _places(text: str, name: str) -> Iterator[int]:
    """Where it stands by itself, and not as a part of a longer name."""
    at = -1
    while name and (at := text.find(name, at + 1)) >= 0:
        before, after = text[at - 1 : at], text[at + len(name) :][:2]
        is_tied = after[:1] in ("-", ".", "/") and _continues(after[1:])
        is_task = after[:1] == ":" and after[1:].isalpha() and _continues(after[1:])
        is_inside = _continues(before) or before in ("-", ".") or _continues(after[:1])
        if not (is_inside or is_tied or is_task):
            yield at


def _continues(character: str) -> bool:
    """Whether it belongs to a word beside it. Chinese is written against a name, with no space."""
    return bool(character) and analysis.is_in_word(character)
