"""Whatever happens to a remote, memory here stays whole."""

import os
import shutil
import time
from unittest import mock

import pytest

from tests.sync.people import (
    add,
    assert_sound,
    branches,
    failure,
    files,
    git,
    hook,
    sync,
    texts,
)  # fmt: skip

GLOBAL = "refs/heads/gitmem/global"


@pytest.fixture
def shared(laptop, desktop):
    add(laptop, "Global fact.", "-g")
    add(laptop, "Project fact.")
    sync(laptop, desktop)


def plant(remote, rows, message="Made with plain git", parent=GLOBAL):
    """Commit these rows of `git ls-tree` on the remote, beside what `parent` holds."""
    kept = git(remote, "ls-tree", parent).splitlines() if parent else []
    tree = git(remote, "mktree", "--missing", stdin="".join(f"{row}\n" for row in kept + rows))
    commit = git(remote, "commit-tree", tree, *(["-p", parent] if parent else []), "-m", message)
    git(remote, "update-ref", GLOBAL, commit)


def blob(remote, text):
    return git(remote, "hash-object", "-w", "--stdin", stdin=text)


def test_a_missing_repository_is_named_and_status_remembers(shared, laptop, remote):
    remote.rename(remote.with_name("away"))
    add(laptop, "Written offline.")
    result = failure(laptop)
    assert result["error"].startswith(f"there is no git repository at {remote}")
    state = laptop.json("status")["sync"]
    assert (state["ahead"], state["last_error"]) == (1, result["error"])
    remote.with_name("away").rename(remote)
    sync(laptop)
    assert laptop.json("status")["sync"]["last_error"] is None


def test_an_emptied_remote_is_filled_again(shared, laptop, remote, bare):
    before = files(laptop), git(remote, "for-each-ref")
    shutil.rmtree(remote)
    bare("remote.git")
    assert "The remote's copy was gone" in laptop.run("sync").out
    assert (files(laptop), git(remote, "for-each-ref")) == before


@pytest.mark.parametrize("how", ["rewound", "replaced", "squashed"])
def test_a_force_push_neither_deletes_nor_revives(shared, laptop, desktop, remote, how):
    doomed = add(laptop, "Removed later.", "-g")
    sync(laptop, desktop)
    laptop.run("forget", "-g", doomed)
    add(laptop, "Added later.", "-g")
    if how == "rewound":
        git(remote, "update-ref", GLOBAL, f"{GLOBAL}~1")
    elif how == "replaced":
        plant(remote, [], parent=None)
    else:
        again = git(remote, "commit-tree", f"{GLOBAL}^{{tree}}", "-p", f"{GLOBAL}~1", "-m", "Again")
        git(remote, "update-ref", GLOBAL, again)
    assert "history was rewritten" in laptop.run("sync").out
    sync(desktop, laptop)
    assert texts(laptop, "-g") == texts(desktop, "-g") == ["Added later.", "Global fact."]


def test_a_hook_that_rejects_one_scope_lets_the_others_through(laptop, remote):
    add(laptop, "Global fact.", "-g")
    add(laptop, "Project fact.")
    hook(remote, "pre-receive", "if grep -q projects; then echo 'No projects here'; exit 1; fi")
    results = laptop.json("sync", code=1)
    assert [result["status"] for result in results] == ["pushed", "failed"]
    assert "rejected the push (" in results[1]["error"]
    assert "No projects here" in results[1]["error"]
    assert branches(remote) == ["gitmem/global"]


def test_a_branch_in_the_way_ends_the_retries(laptop, remote):
    add(laptop, "Global fact.", "-g")
    git(laptop.store / "memory/global", "push", "-q", remote, "main:refs/heads/gitmem")
    assert "'refs/heads/gitmem' exists" in failure(laptop)["error"]


def test_a_newer_format_stops_that_scope_alone(shared, laptop, desktop, remote):
    plant(remote, [f"100644 blob {blob(remote, '- New.')}\tnew.md"], "New\n\nGitmem-Format: 99")
    plant(remote, [])
    add(desktop, "Still travels.")
    result = failure(desktop)
    assert "format 99" in result["error"]
    assert "upgrade gitmem" in result["hint"]
    failure(laptop)
    assert texts(laptop, "-g") == ["Global fact."]
    assert "Still travels." in texts(laptop)


@pytest.mark.parametrize("damage", ["missing objects", "busy"])
def test_a_scope_in_trouble_does_not_stop_the_others(shared, laptop, desktop, damage):
    add(laptop, "More.", "-g")
    add(laptop, "More.")
    sync(laptop)
    add(desktop, "Mine.", "-g")
    git_dir = desktop.store / "memory/global/.git"
    if damage == "busy":
        (git_dir / "rebase-merge").mkdir()
    else:
        for folder in git_dir.glob("objects/??"):
            shutil.rmtree(folder)
    assert [result["status"] for result in desktop.json("sync", code=1)] == ["failed", "pulled"]


@pytest.mark.parametrize("years", [-40, 40])
def test_a_wrong_clock_changes_neither_the_result_nor_the_order(shared, laptop, desktop, years):
    off = years * 365 * 86400
    now = time.time()
    with mock.patch.multiple(time, time=lambda: now + off, time_ns=lambda: int((now + off) * 1e9)):
        id = add(desktop, "Written at a wrong time.")
        sync(desktop)
    add(laptop, "Meanwhile.")
    sync(laptop)
    laptop.run("forget", id)
    add(desktop, "Afterwards.")
    sync(laptop, desktop, laptop)
    assert texts(laptop) == texts(desktop) == ["Afterwards.", "Meanwhile.", "Project fact."]
    assert laptop.json("log") == desktop.json("log")
    assert [each["removed"] for each in laptop.json("log", "--entry", id)] == [1, 0]


@pytest.mark.parametrize("diverged", [False, True])
def test_unsafe_files_never_reach_the_disk(shared, laptop, desktop, remote, tmp_path, diverged):
    note = blob(remote, "- Planted.\n")
    inner = git(remote, "mktree", stdin=f"100644 blob {note}\tescaped.md\n")
    rows = [
        f"120000 blob {blob(remote, str(tmp_path))}\tlink.md",
        f"160000 commit {'1' * 40}\tmodule",
        f"100644 blob {note}\tmemory.md",
        f"100644 blob {note}\ta\\b.md",
        f"100644 blob {blob(remote, 'x' * (16 * 2**20 + 1))}\thuge.md",
        *(f"040000 tree {inner}\t{name}" for name in ("..", ".git", ".GIT")),
        f"100644 blob {blob(remote, '- Harmless.')}\tfine.md",
    ]
    plant(remote, rows)
    if diverged:
        add(desktop, "Mine.", "-g")
    assert len(desktop.json("sync")[0]["notes"]) == 8
    sync(laptop)
    for machine in (laptop, desktop):
        assert sorted(os.listdir(machine.store / "memory/global")) == [
            ".git",
            "MEMORY.md",
            "fine.md",
        ]
    assert not list(tmp_path.rglob("escaped.md"))
    assert git(remote, "ls-tree", "--name-only", GLOBAL).split() == ["MEMORY.md", "fine.md"]


@pytest.mark.parametrize("names", [("Notes.md", "notes.md"), ("a.md", "a.md/b.md")])
def test_names_that_clash_only_once_merged_lose_nothing(shared, laptop, desktop, names):
    for machine, name in zip((laptop, desktop), names, strict=True):
        file = machine.store / "memory/global" / name
        file.parent.mkdir(exist_ok=True)
        file.write_text(f"- From {machine.name}.\n")
    sync(laptop, desktop, laptop)
    assert files(laptop) == files(desktop)
    assert texts(laptop, "-g") == ["From desktop.", "From laptop.", "Global fact."]
    assert_sound(laptop)


def test_a_file_that_is_skipped_here_is_not_overwritten(shared, laptop, desktop):
    file = desktop.store / "memory/global/MEMORY.md"
    good = file.read_bytes()
    file.write_bytes(b"\0\1\2\0\0\0\7binary")
    add(laptop, "Arrives meanwhile.", "-g")
    sync(laptop, desktop)
    assert file.read_bytes() == b"\0\1\2\0\0\0\7binary"
    file.write_bytes(good + b"- Repaired.\n")
    sync(desktop, laptop)
    assert texts(laptop, "-g") == ["Arrives meanwhile.", "Global fact.", "Repaired."]


@pytest.mark.parametrize("spoil", ["objects/pack/*.pack", "objects/pack/*.idx", "HEAD", "config"])
def test_a_spoilt_cache_is_fetched_again(shared, laptop, desktop, spoil):
    (spoilt,) = desktop.store.glob(f"cache/remotes/*/{spoil}")
    spoilt.chmod(0o600)
    spoilt.write_bytes(b"[rubbish")
    add(laptop, "One.")
    add(desktop, "Two.")
    sync(laptop, desktop)
    assert texts(desktop) == ["One.", "Project fact.", "Two."]


def test_a_lock_left_by_a_killed_fetch_is_no_obstacle(shared, laptop, desktop):
    (hub,) = desktop.store.glob("cache/remotes/*")
    (hub / "refs/remotes/gitmem/global.lock").touch()
    add(laptop, "More.", "-g")
    sync(laptop, desktop)
    assert "More." in texts(desktop, "-g")


def test_the_users_git_setup_neither_breaks_a_sync_nor_is_touched(laptop, desktop, remote):
    hooks = laptop.home / "hooks"
    hooks.mkdir()
    hook(laptop.home, "pre-push", "exit 1")
    (laptop.home / ".gitconfig").write_text(
        f"[core]\nhooksPath = {hooks}\nautocrlf = true\n[push]\ngpgSign = true\n"
        "followTags = true\n[safe]\nbareRepository = explicit\n[fetch]\npruneTags = true\n"
    )
    add(laptop, "Travels.")
    code = laptop.project / ".git"
    before = sorted(code.rglob("*"))
    laptop.run("sync", env={"GIT_DIR": str(code), "GIT_INDEX_FILE": str(code / "index")})
    sync(desktop)
    assert texts(desktop) == ["Travels."]
    assert sorted(code.rglob("*")) == before


@pytest.mark.parametrize("url", ["", "--upload-pack=x", "a\nb"])
def test_what_is_not_a_url_is_refused(machine, url):
    assert "not a git URL" in machine.run("remote", "add", "--", url, code=1).err
    assert machine.json("remote", "list") == []
