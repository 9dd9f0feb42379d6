"""Real memory files and the CommonMark examples, read in place from ../shared/corpus."""

import json
import os
from itertools import pairwise
from pathlib import Path

import pytest

from gitmem._entries.diff import diff
from gitmem._entries.document import parse, write
from tests.entries.scopes import added, texts, tree

CORPUS = Path(__file__).parents[3] / "shared" / "corpus"
STRIDE = 1 if os.environ.get("FULL_TRIALS") else 25
NEW = "Staging deploys need the VPN"

pytestmark = pytest.mark.skipif(
    not CORPUS.is_dir(), reason="the corpus is other people's work, and ../shared/corpus is absent"
)


def real_files():
    return [path.read_bytes() for path in sorted(CORPUS.glob("*/*.md"))]


def listed_in(name):
    return [text.encode() for text in json.loads((CORPUS / name).read_bytes())]


def test_every_file_round_trips_and_takes_an_entry():
    for data in real_files() + listed_in("commonmark-examples.json"):
        document = parse(data)
        assert write(document.blocks, document.tail, document.format).data == data
        after = texts(added(data, NEW))
        after.remove(NEW)
        assert after == texts(data)


def test_rolling_back_an_added_entry_restores_the_bytes(machine):
    memory = machine.memory()
    file = memory.path() / "MEMORY.md"
    for data in real_files() + listed_in("commonmark-examples.json")[::STRIDE]:
        file.write_bytes(data)
        entry = memory.add(NEW)
        assert entry in memory.entries()
        memory.rollback("HEAD")
        assert file.read_bytes() == data


def test_restore_brings_back_each_real_version(machine):
    memory = machine.memory()
    file = memory.path() / "MEMORY.md"
    saved = {}
    for data in listed_in("qmd-project-versions.json"):
        file.write_bytes(data)
        saved[memory.reconcile().rev] = data
    assert len(saved) == 26
    for rev, data in saved.items():
        memory.restore(rev)
        assert file.read_bytes() == data


def test_real_edits_read_as_edits():
    """Model-labelled: each step's added, changed, removed and moved entries, one letter each."""
    steps = (
        f"{'a' * 6}c{'r' * 26} aaaaaa ac aac acc cc cc c cc c aacc acc r m c c c aaaaa acrrrr"
        " aaaaaaac c a ccc c c"
    )
    trees = map(tree, listed_in("qmd-project-versions.json"))
    found = ["".join(sorted(d.op[0] for d in diff(old, new))) for old, new in pairwise(trees)]
    assert found == steps.split()
