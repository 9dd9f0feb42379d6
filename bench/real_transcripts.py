"""The public transcripts of entireio/cli, laid out as Claude Code keeps those of one project."""

import re
import subprocess
from pathlib import Path

from bench.later_prompts import BRANCH
from bench.report import skip
from gitmem._clients.claude_code import slug

_SESSION = re.compile(rb'"sessionId": ?"([\w-]+)"')
_FOLDER = re.compile(rb'"cwd": ?"([^"]+)"')


def lay_out(clone: Path, home: Path, project: Path) -> list[Path]:
    """The branch has a copy for each commit. The longest copy of each conversation is taken."""
    listed = subprocess.run(
        ["git", "-C", clone, "ls-tree", "-r", "--name-only", BRANCH],
        capture_output=True,
        encoding="utf-8",
        check=False,
    )
    if listed.returncode:
        skip(f"{clone} is no clone of entireio/cli with the branch {BRANCH}")
    folder = home / ".claude" / "projects" / slug(str(project))
    folder.mkdir(parents=True)
    longest: dict[bytes, int] = {}
    for name in (each for each in listed.stdout.split() if each.endswith("full.jsonl")):
        command = ["git", "-C", clone, "show", f"{BRANCH}:{name}"]
        data = subprocess.run(command, capture_output=True, check=False).stdout
        session, began_in = _SESSION.search(data), _FOLDER.search(data)
        if session and began_in and len(data) > longest.get(session[1], 0):
            longest[session[1]] = len(data)
            file = folder / f"{session[1].decode()}.jsonl"
            file.write_bytes(data.replace(began_in[1], bytes(project)))
    return sorted(folder.iterdir())
