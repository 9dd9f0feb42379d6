"""Builds scratch stores of generated entries, through the public API."""

import os
import random
import shutil
import sys
import sysconfig
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from bench.timing import Process
from gitmem import Memory

SECTIONS = ("Project context", "Rules", "Architecture decisions", "Knowledge")
_SUBJECTS = "billing checkout search gateway scheduler importer ledger mailer catalog scanner"
_VERBS = "retries caches validates rejects batches signs compresses logs throttles replays"
_OBJECTS = "invoices webhooks sessions migrations uploads tokens refunds reports orders backups"
_CLAUSES = (
    "before every deploy",
    "when Postgres is in recovery",
    "unless the feature flag is off",
    "because the upstream service times out",
    "only on the staging cluster",
    "after the nightly job has finished",
    "so that a restart loses nothing",
)


@dataclass(frozen=True)
class Store:
    """`project` is the directory in which commands use it."""

    home: Path
    project: Path
    machine: str = "bench"

    @property
    def memory(self) -> Memory:
        return Memory(project=self.project, home=self.home, machine=self.machine)

    @property
    def shared(self) -> Memory:
        return Memory("global", home=self.home, machine=self.machine)

    @property
    def env(self) -> dict[str, str]:
        own = {"GITMEM_HOME": str(self.home), "GITMEM_MACHINE": self.machine}
        return {"PATH": os.environ["PATH"], "HOME": str(self.home.parent), **own}

    def command(self, *args: str | Path, says: str = "", stdin: bytes | None = None) -> Process:
        return Process([program(), *args], self.project, self.env, says, stdin)

    def copy(self, folder: Path, machine: str = "bench") -> "Store":
        return Store(shutil.copytree(self.home, folder / "store"), self.project, machine)


def program() -> str:
    found = shutil.which("gitmem", path=sysconfig.get_path("scripts"))
    return found or sys.exit("error: gitmem is not installed here; use `python3 dev.py bench`")


def sentences(seed: int = 0) -> Iterator[str]:
    """An endless, repeatable supply of distinct one-line entries."""
    chance = random.Random(seed)
    for ticket in range(1000, 10**9):
        subject, verb, thing = (chance.choice(w.split()) for w in (_SUBJECTS, _VERBS, _OBJECTS))
        yield f"The {subject} service {verb} {thing} {chance.choice(_CLAUSES)} (OPS-{ticket})."


@contextmanager
def scratch_store(entries: int, revisions: int) -> Iterator[Store]:
    """One project whose entries came in one import and then one a revision."""
    with tempfile.TemporaryDirectory(prefix="gitmem-bench-") as folder:
        root = Path(folder)
        project, home = root / "project", root / "store"
        project.mkdir()
        memory = Memory(project=project, home=home, machine="bench")
        texts = sentences()
        imported = range(entries - (revisions - 1))
        notes = root / "MEMORY.md"
        with notes.open("w", encoding="utf-8") as file:
            for index, section in enumerate(SECTIONS):
                file.write(f"## {section}\n")
                file.writelines(f"- {next(texts)}\n" for _ in imported[index :: len(SECTIONS)])
                file.write("\n")
        memory.import_notes(notes)
        for _ in range(revisions - 1):
            memory.add(next(texts))
        assert len(memory.entries()) == entries
        yield Store(home, project)
