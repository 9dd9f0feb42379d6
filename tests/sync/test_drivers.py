"""Plain git, run inside a scope, merges and compares by entry."""

import os
import sysconfig

import pytest

from tests.sync.people import add, git, texts


@pytest.fixture
def scope(machine, monkeypatch):
    monkeypatch.setenv("PATH", sysconfig.get_path("scripts") + os.pathsep + os.environ["PATH"])
    add(machine, "Tests need Postgres 15.")
    return machine.memory().path()


def test_git_merge_never_writes_a_marker(machine, scope):
    file = scope / "MEMORY.md"
    start = file.read_text()
    git(scope, "branch", "side")
    for branch, version, fact in (("side", "16", "Use the VPN."), ("main", "17", "Lint first.")):
        git(scope, "switch", "-q", branch)
        file.write_text(start.replace("Postgres 15", f"Postgres {version}") + f"- {fact}\n")
        git(scope, "commit", "-qam", fact)
    git(scope, "merge", "-q", "--no-edit", "side")
    assert texts(machine) == [
        "Lint first.",
        "Tests need Postgres 16.",
        "Tests need Postgres 17.",
        "Use the VPN.",
    ]
    assert len(machine.json("conflicts")) == 2


def test_git_diff_shows_entries(scope):
    file = scope / "MEMORY.md"
    file.write_text(file.read_text().replace("Postgres 15", "Postgres 16"))
    assert "[-15" in git(scope, "diff")
    assert "<!--" not in git(scope, "diff")
    file.unlink()
    assert "Tests need Postgres 15." in git(scope, "diff")


def test_a_binary_side_is_left_to_git(machine, tmp_path):
    sides = [tmp_path / name for name in "oab"]
    for side, data in zip(sides, (b"- One.\n", b"- Two.\n", b"\0\1\2\0\0\0\7"), strict=True):
        side.write_bytes(data)
    assert "cannot be read as entries" in machine.run("git-merge", *sides, code=1).err
    assert sides[1].read_bytes() == b"- Two.\n"
