"""More prompts for the notes of prompts.json, from the same public transcripts (entireio/cli).

Only the labels are kept here. The prompts are read from a clone that has the checkpoint branch.
"""

import csv
import subprocess
import sys
from hashlib import sha256
from pathlib import Path
from typing import Any

BRANCH = "entire/checkpoints/v1"
LABELS = Path(__file__).with_suffix(".csv")


def read(clone: Path) -> dict[str, list[dict[str, Any]]]:
    """By part, in the form that prompts.json has."""

    def git(*args: str) -> str:
        done = subprocess.run(
            ["git", "-C", clone, *args], capture_output=True, encoding="utf-8", errors="replace"
        )
        if done.returncode:
            sys.exit(f"error: {clone} is no clone with the branch {BRANCH}: {done.stderr}")
        return done.stdout

    files = git("ls-tree", "-r", "--name-only", BRANCH).split()
    texts = (git("show", f"{BRANCH}:{file}") for file in files if file.endswith("prompt.txt"))
    prompts = (each.strip() for text in texts for each in text.split("\n\n---\n\n"))
    by_digest = {sha256(each.encode()).hexdigest()[:12]: each for each in prompts}
    rows = [row for row in LABELS.read_text("utf-8").splitlines() if not row.startswith("#")]
    parts: dict[str, list[dict[str, Any]]] = {}
    for part, digest, needed, fine in csv.reader(rows):
        item = {"prompt": by_digest[digest], "needed": needed.split(), "fine": fine.split()}
        parts.setdefault(f"later, {part}", []).append(item)
    return parts
