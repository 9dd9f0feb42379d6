"""Runs of commands that recur across sessions, found without a model."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby

from gitmem._writers.artifacts import Artifact
from gitmem._writers.rewriting import slug
from gitmem._writers.trail import as_code

_LOOKING = re.compile(
    r"(?:ls|cat|cd|pwd|echo|head|tail|grep|rg|find|fd|wc|sed|awk|which|tree|sleep|nl|stat|file"
    r"|git (?:status|diff|log|show|branch|grep|blame|ls-files|rev-parse))(?:\s|$)"
)
_INTO_FOLDER = re.compile(r"^cd \S+ && ")
_NOT_A_NAME = {"run", "exec", "sudo", "python", "python3", "npx", "bash", "sh", "uv", "poetry"}
_SHORTEST, _LONGEST = 2, 12
_MOST = 5


def recurring(commands: Mapping[str, Sequence[str]]) -> Iterator[Artifact]:
    """`commands` is by session. The longest runs come first, and none overlaps another."""
    sessions: defaultdict[tuple[str, ...], set[str]] = defaultdict(set)
    for session, every in commands.items():
        plain = (_INTO_FOLDER.sub("", command) for command in every if "\n" not in command)
        steps = [step for step, _ in groupby(c for c in plain if not _LOOKING.match(c))]
        for start in range(len(steps)):
            for end in range(start + _SHORTEST, min(start + _LONGEST, len(steps)) + 1):
                if steps[end - 1] in steps[start : end - 1]:
                    break
                sessions[tuple(steps[start:end])].add(session)
    shared = [run for run, where in sessions.items() if len(where) > 1]
    used: set[str] = set()
    found = 0
    for run in sorted(shared, key=lambda run: (-len(run), -len(sessions[run]), run)):
        if found < _MOST and len(used.intersection(run)) * 2 < len(run):
            used.update(run)
            found += 1
            yield _skill(run, sorted(sessions[run]))


def _skill(run: Sequence[str], sessions: list[str]) -> Artifact:
    ends = [_gist(command) for command in (run[0], run[-1])]
    steps = [f"{number}. {as_code(command)}" for number, command in enumerate(run, 1)]
    return Artifact(
        kind="skill",
        name=slug(" then ".join(ends)) or "workflow",
        description=(
            f"Runs this project's usual {len(run)} steps from {ends[0]} to {ends[1]}. "
            f"Use it when a task calls for {ends[1]}."
        ),
        body="\n".join(["Run these in order, and stop at the first that fails.", "", *steps]),
        sessions=sessions,
        reason=f"these commands were run in this order in {len(sessions)} sessions",
    )


def _gist(command: str) -> str:
    names = (word.rpartition("/")[2] for word in command.split() if not re.search("^-|=", word))
    words = [name for name in names if name.isascii() and name not in _NOT_A_NAME and slug(name)]
    return " ".join(words[:2]) or "a command"
