"""Ten gates, judged with shfmt's parser and no code of gitmem's, on real commands."""

import json
import os
import re
import subprocess
from pathlib import Path

from gitmem._entries import gates
from gitmem._gates.calls import Call

ACTIVITY = Path(__file__).parents[3] / "shared" / "recall" / "activity.json"


def _git(subcommand, *flags):
    def fits(words):
        rest = words[1:]
        while rest[:1] in (["-C"], ["-c"], ["--no-pager"]):
            rest = rest[1:] if rest[0] == "--no-pager" else rest[2:]
        has_flag = not flags or any(flag in rest for flag in flags)
        return words[0] == "git" and rest[:1] == [subcommand] and has_flag

    return fits


def _rm_rf(words):
    letters = "".join(word for word in words[1:] if re.fullmatch("-[a-zA-Z]+", word))
    return words[0] == "rm" and "r" in letters.lower() and "f" in letters


GATES = {
    "git push --force": _git("push", "--force", "-f"),
    "git push": _git("push"),
    "git commit --amend": _git("commit", "--amend"),
    "git add -A": _git("add", "-A", "--all"),
    "git stash": _git("stash"),
    "git checkout -b": _git("checkout", "-b"),
    "rm -rf": _rm_rf,
    "gh pr create": lambda words: words[:3] == ["gh", "pr", "create"],
    "mise run lint": lambda words: words[:2] == ["mise", "run"] and words[2:3] == ["lint"],
    "go test -v": lambda words: words[:2] == ["go", "test"] and "-v" in words,
}


def real_commands():
    conversations = json.loads(ACTIVITY.read_text(encoding="utf-8"))
    return [text for steps in conversations for kind, text in steps if kind == "command"]


def _calls(line):
    """The words of each simple command, or None if it does not parse."""
    command = ["shfmt", "-ln", "bash", "--to-json"]
    done = subprocess.run(command, input=line.encode(), capture_output=True, check=False)
    if done.returncode:
        return None
    found, waiting = [], [json.loads(done.stdout)]
    while waiting:
        node = waiting.pop()
        if isinstance(node, list):
            waiting += node
        elif isinstance(node, dict):
            waiting += node.values()
            if node.get("Type") == "CallExpr" and node.get("Args"):
                found += _run_by([_literal(word) for word in node["Args"]])
    return found


def _literal(word):
    if word.get("Type") in ("Lit", "SglQuoted"):
        return word.get("Value", "")
    if word.get("Type") in (None, "DblQuoted"):
        return "".join(map(_literal, word.get("Parts") or ()))
    return "?"


def _run_by(words):
    while words[1:] and words[0] in ("sudo", "env", "xargs", "timeout"):
        words = words[1:]
        while words[1:] and re.fullmatch(r"-.*|\w+=.*|\d+s?|\{\}", words[0]):
            words = words[1:]
    if words[0] in ("bash", "sh") and words[1:2] == ["-c"]:
        return _calls(words[2]) or []
    return [[os.path.basename(words[0]), *words[1:]]]


def compare(lines):
    """For each gate: the lines that shfmt stops, that gitmem does, and that only hold its words."""
    rows = {pattern: ([], [], []) for pattern in GATES}
    unparsed = {"shfmt": [], "gitmem": []}
    parsed = {line: _calls(line) for line in set(lines)}
    for line in lines:
        call = Call(line, [], "/code", "/code")
        unparsed["shfmt"] += [line] if parsed[line] is None else []
        unparsed["gitmem"] += [] if call.is_readable else [line]
        for pattern, (theirs, ours, alike) in rows.items():
            if any(map(GATES[pattern], parsed[line] or ())):
                theirs.append(line)
            elif re.search(".*".join(map(re.escape, pattern.split())), line):
                alike.append(line)
            gate = gates.checked([pattern], [], [])
            if call.breach(gate, ()):
                ours.append(line)
    return rows, unparsed
