"""Finds and scores the passages that a prompt, an error, a file or a command may call for.

Each function gives the best first, with those that fall short. Hooks run this on every turn.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING

from gitmem import _search
from gitmem._search import analysis, evidence
from gitmem._search.corpus import Corpus
from gitmem._search.documents import Indexed
from gitmem._search.evidence import Request, Score

if TYPE_CHECKING:
    from gitmem._search.mentions import Name
    from gitmem._shell import Command

Nearness = Callable[[Corpus, str], "tuple[list[Indexed], dict[str, float]]"]
"""For a prompt: the passages that are nearest in meaning, and by key what each gains by that."""

_CANDIDATES = 20
_MOST_NAMING = 60
_MOST_ERRORS = 3
_LONGEST_ENDING = 3000
_ROUTINE = ("apply_patch", "gitmem", "mkdir", "tee")
"""Like the commands for looking around, these are run all day and mentioned only in passing."""
_ERROR_WORDS = (
    "error", "fail", "fatal", "panic", "exception", "cannot", "can't", "could not", "not found",
    "no such", "denied", "refused", "timed out",
)  # fmt: skip


def for_prompt(
    corpus: Corpus, text: str, nearness: Nearness | None = None, also: Iterable[Indexed] = ()
) -> list[Score]:
    """`also` are scored even if the index would not pick them."""
    request = Request(corpus, text)
    groups = request.groups()
    found = corpus.candidates(groups, _CANDIDATES, by_length=False) if groups else []
    near, gains = nearness(corpus, text) if nearness else ([], {})
    distinct = {each.key: each for each in (*found, *near, *also)}
    scores = []
    for key, each in distinct.items():
        # The model reads English alone.
        gain = gains[key] if key in gains and analysis.is_latin(each.text) else 0.0
        scores.append(request.score(_described(corpus, each))._replace(meaning=gain))
    return _in_order(scores)


def _described(corpus: Corpus, passage: Indexed) -> Indexed:
    """An index's line stands for the file that it names, as one more of that file's cues."""
    opening = passage.points_to and corpus.opening(passage.scope, passage.points_to)
    if not opening:
        return passage
    opening.cues += passage.cues
    return opening


def _in_order(scores: Iterable[Score]) -> list[Score]:
    """Among those that suffice, each file's best comes before any file's second."""
    ranked = sorted(scores, key=_place)
    keys, files = set(), set()
    first, later = list[Score](), list[Score]()
    for each in ranked:
        passage = each.passage
        file = passage.scope, passage.file
        is_collection = passage.file.rpartition("/")[2].startswith("MEMORY")
        if passage.key not in keys:
            is_first = each.suffices and (is_collection or file not in files)
            (first if is_first else later).append(each)
        keys.add(passage.key)
        files.add(file)
    return first + later


def _place(score: Score) -> tuple[float, int, float, int, str]:
    """Of equals, a rule comes first, and then the more important note and the shorter."""
    passage = score.passage
    return -round(score.total, 6), passage.rank, -passage.standing, passage.length, passage.key


def for_failure(corpus: Corpus, output: str) -> list[Score]:
    """For the last errors that a failed command printed, each by itself."""
    lines = [line[:300] for line in output.splitlines()[-200:] if line.strip()]
    errors = [line for line in lines if is_error(line)] or lines
    last = list(dict.fromkeys(errors))[-_MOST_ERRORS:]
    return _in_order(score for line in last for score in for_prompt(corpus, line))


def for_file(corpus: Corpus, path: str, also: Iterable[Indexed] = ()) -> list[Score]:
    return _in_order(_naming(corpus, _search.mentions.FileName(path), also))


def for_command(corpus: Corpus, command: Command, also: Iterable[Indexed] = ()) -> list[Score]:
    """A passage that names more of the command comes before one that names only its start."""
    if _is_routine(command):
        return []
    best: dict[str, Score] = {}
    for name in _search.mentions.of_command(command):
        for score in _in_order(_naming(corpus, name, also)):
            known = best.get(score.passage.key)
            if not known or (not known.suffices and known.total < score.total):
                best[score.passage.key] = score
    return sorted(best.values(), key=lambda each: not each.suffices)


def _naming(corpus: Corpus, name: Name, also: Iterable[Indexed]) -> list[Score]:
    count = corpus.count_naming(name.terms) if name.terms else 0
    is_rare_enough = evidence.is_rare_enough(corpus, count)
    found = corpus.naming(name.terms, _MOST_NAMING) if is_rare_enough else []
    return [
        evidence.of_name(corpus, each, name.text, count, prominence)
        for each in (*found, *also)
        if (prominence := name.prominence(each))
    ]


def failure_in(commands: list[Command], output: str) -> str:
    """The end of a command's output, if that reads like a failure and is not a file's text."""
    ending = [line[:300] for line in output[-_LONGEST_ENDING:].splitlines() if line.strip()][-5:]
    return "" if all(map(_is_routine, commands)) else "\n".join(filter(is_error, ending))


def _is_routine(command: Command) -> bool:
    return command.is_for_looking or command.program in _ROUTINE


def is_error(line: str) -> bool:
    line = line.lower()
    return any(word in line for word in _ERROR_WORDS)
