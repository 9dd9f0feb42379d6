"""Damaged repositories and state: the next command works, and `doctor --fix` repairs."""

import os
import shutil
import subprocess
import sys

import pytest

from gitmem._store import swap
from tests import talk
from tests.agents.test_history import claude_session

TEXTS = ["First fact.", "Second fact.", "Third fact.", "Fourth fact."]


class Scope:
    def __init__(self, machine):
        self.machine = machine
        for text in TEXTS:
            machine.memory("global").add(text)
        self.path = machine.memory("global").path()
        self.git_dir = self.path / ".git"
        self.revs = self.log()

    def git(self, *args):
        return self.machine.git(*args, cwd=self.path).strip()

    def log(self):
        return [each["rev"] for each in self.machine.json("log", "-g")]

    def texts(self):
        return [each["text"] for each in self.machine.json("list", "-g")]

    def object(self, name):
        id = self.git("rev-parse", name)
        (file := self.git_dir / "objects" / id[:2] / id[2:]).chmod(0o600)
        return file

    def share(self):
        self.machine.git("init", "-q", "--bare", remote := self.machine.home / "remote.git")
        self.machine.run("remote", "add", remote)
        self.machine.run("sync")

    def problems(self, *flags):
        checks = self.machine.json("doctor", *flags, code=None)
        # These tests write into the store themselves, with the usual umask.
        checks = [each for each in checks if each["name"] != "permissions"]
        return [each["detail"] for each in checks if each["status"] == "problem"]

    def assert_works(self, texts=TEXTS):
        self.machine.run("add", "-g", "Next fact.")
        assert sorted(self.texts()) == sorted([*texts, "Next fact."])
        assert len(self.machine.json("search", "fact", "-g")) == len(texts) + 1
        self.machine.run("log", "-g", "-p")
        self.git("fsck", "--no-dangling")
        assert self.git("status", "--porcelain") == ""
        assert self.problems() == []


@pytest.fixture
def scope(machine):
    return Scope(machine)


def spoil(file, how):
    data = file.read_bytes()
    file.unlink()
    if how != "missing":
        file.write_bytes({"empty": b"", "cut": data[:-9], "garbled": data[::-1]}[how])


@pytest.mark.parametrize(
    ("name", "how", "revisions"),
    [
        ("HEAD:MEMORY.md", "empty", 4),
        ("HEAD:MEMORY.md", "cut", 4),
        ("HEAD^{tree}", "garbled", 4),
        ("HEAD", "empty", 4),
        ("HEAD~1", "missing", 3),
        ("HEAD~2:MEMORY.md", "garbled", 3),
        ("HEAD~3", "empty", 3),
    ],
)
def test_a_bad_object_costs_no_entry_and_at_most_its_own_revision(scope, name, how, revisions):
    spoil(scope.object(name), how)
    assert scope.problems()
    done = scope.machine.spawn("log", "-g", "-p")
    assert "was repaired" in done.err and all(text in done.out for text in TEXTS)
    assert len(scope.log()) == revisions
    assert (scope.log() == scope.revs) == (name in ("HEAD:MEMORY.md", "HEAD^{tree}"))
    assert len(list(scope.machine.store.glob("state/set-aside/*/objects"))) == 1
    scope.assert_works()


@pytest.mark.parametrize("loss", ["pack", ".git"])
def test_doctor_brings_history_back_from_the_remote(scope, loss):
    scope.share()
    scope.machine.run("gc")
    shutil.rmtree(scope.machine.store / "cache")
    if loss == "pack":
        spoil(next(scope.git_dir.glob("objects/pack/*.pack")), "garbled")
        assert "doctor --fix" in scope.machine.spawn("log", "-g", code=1).err
    else:
        shutil.rmtree(scope.git_dir)
    assert scope.problems("--fix") == []
    assert scope.log() == scope.revs
    scope.assert_works()


def test_without_git_history_starts_again_and_the_next_sync_joins_it(scope):
    scope.share()
    shutil.rmtree(scope.git_dir)
    scope.assert_works()
    scope.machine.run("sync")
    assert set(scope.revs) < set(scope.log()) and len(scope.texts()) == 5


@pytest.mark.parametrize("how", ["empty", "garbled", "missing"])
@pytest.mark.parametrize(
    "name", ["refs/heads/main", "HEAD", "config", "index", "gitmem/given.json"]
)
def test_a_bad_file_in_git_loses_no_history(scope, name, how):
    spoil(scope.git_dir / name, how)
    scope.assert_works()
    assert scope.log()[1:] == scope.revs


@pytest.mark.parametrize("name", ["index.lock", "refs/heads/main.lock", "HEAD.lock", "config.lock"])
def test_a_stale_git_lock_is_no_obstacle(scope, name):
    (scope.git_dir / name).touch()
    os.utime(scope.git_dir / name, (0, 0))
    scope.assert_works()


@pytest.mark.parametrize("how", ["empty", "garbled", "cut"])
def test_every_file_of_cache_and_state_may_be_broken(machine, scope, how):
    machine.run("add", "A project's note.")
    machine.run("add", "--session", "s1", "A session's note.")
    commands = ["search note", "context", "digest add Worked.", "history note", "dream --offline"]
    for command in commands:
        machine.run(*command.split())
    files = [*machine.store.glob("cache/**/*"), *machine.store.glob("state/**/*")]
    for file in filter(os.path.isfile, files):
        spoil(file, how)
    for command in (*commands, "status", "runs", "digest list", "project list"):
        machine.run(*command.split())
    assert [each["text"] for each in machine.json("list")] == ["A project's note."]
    machine.run("doctor", "--fix")
    scope.assert_works()


def test_a_broken_store_record_loses_no_project(machine, memory):
    memory.add("A project's note.")
    spoil(machine.store / "store.json", "garbled")
    machine.run("add", "Another.")
    assert len(machine.json("list")) == 2


def half_merge(scope):
    scope.git("switch", "-qc", "side", "HEAD~1")
    file = scope.path / "MEMORY.md"
    file.write_text(file.read_text() + "- Side fact.\n")
    scope.git("commit", "-qam", "On the side")
    scope.git("switch", "-q", "main")
    with pytest.raises(subprocess.CalledProcessError):
        scope.git("-c", "merge.gitmem.driver=git merge-file %A %O %B", "merge", "side")
    assert "<<<<<<<" in file.read_text()


def detach(scope):
    scope.git("switch", "-q", "--detach", "HEAD~2")
    file = scope.path / "MEMORY.md"
    file.write_text(file.read_text() + "- Side fact.\n")


@pytest.mark.parametrize("by", ["doctor", "waiting"])
@pytest.mark.parametrize("leave", [half_merge, detach])
def test_what_plain_git_left_is_read_and_then_merged_in(scope, leave, by):
    leave(scope)
    assert scope.texts() == TEXTS
    assert "doctor --fix" in scope.machine.run("add", "-g", "Too soon.", code=1).err
    if by == "doctor":
        assert scope.problems("--fix") == []
    else:
        for file in (*scope.path.iterdir(), *scope.git_dir.iterdir()):
            os.utime(file, (0, 0))
    scope.assert_works([*TEXTS, "Side fact."])
    assert "Side fact." in next(scope.machine.store.glob("state/set-aside/*/MEMORY.md")).read_text()


def test_a_read_only_home_is_read_and_refuses_writes_cleanly(machine, scope, unprivileged):
    subprocess.run(["chmod", "-R", "a-w", machine.store], check=True)
    try:
        for command in ("list", "log -p", "search fact", "blame", "context"):
            assert "Fourth fact." in machine.spawn(*command.split(), "-g", **unprivileged).out
        for command in ("add More.", "rollback HEAD", "gc", "config set enabled false"):
            said = machine.spawn(*command.split(), "-g", code=1, **unprivileged).err
            assert "may not write" in said and "damaged" not in said
    finally:
        subprocess.run(["chmod", "-R", "u+w", machine.store], check=True)
    scope.assert_works()


@pytest.mark.parametrize("has_history", [False, True])
def test_a_dry_run_of_a_dream_works_in_a_read_only_home(machine, api, unprivileged, has_history):
    machine.run("add", "Tests need Postgres.")
    with machine.active():
        claude_session(machine, "s1", talk.user("We moved to NATS."), talk.assistant("Noted."))
    if has_history:
        machine.run("history", "NATS")
    with machine.active():
        claude_session(machine, "s2", talk.user("Use pnpm."), talk.assistant("Noted."))
    api.answer = {"operations": [{"op": "add", "text": "The queue is NATS."}]}
    subprocess.run(["chmod", "-R", "a-w", machine.store], check=True)
    try:
        assert "The queue is NATS." in machine.spawn("dream", "--dry-run", **unprivileged).out
        assert "We moved to NATS." in api.sent()
        offline = machine.spawn("dream", "--dry-run", "--offline", **unprivileged)
        assert "changed nothing" in offline.out
        assert "may not write" in machine.spawn("dream", code=1, **unprivileged).err
        api.answer = {"artifacts": []}
        assert "changed nothing" in machine.spawn("distill", "--dry-run", **unprivileged).out
    finally:
        subprocess.run(["chmod", "-R", "u+w", machine.store], check=True)


def test_a_really_full_disk_refuses_cleanly_and_recovers(machine):
    script = f"""
        mount -t tmpfs -o size=600k none "$GITMEM_HOME" || exit 77
        gitmem() {{ "{sys.executable}" -m gitmem "$@"; }}
        gitmem add "Stored before." > /dev/null
        cat /dev/zero > "$GITMEM_HOME/filler" 2> /dev/null
        gitmem add "Refused."
        gitmem search stored
        rm "$GITMEM_HOME/filler"
        gitmem add "Stored after." > /dev/null && gitmem list && git -C "$(gitmem path)" fsck
    """
    machine.store.mkdir()
    if not shutil.which("unshare") or subprocess.call(["unshare", "-rm", "true"]):
        pytest.skip("no private mount can be made here")
    done = subprocess.run(
        ["unshare", "-rm", "sh", "-c", script],
        cwd=machine.project,
        env={**os.environ, **machine.env},
        capture_output=True,
        text=True,
    )
    if done.returncode == 77:
        pytest.skip("no tmpfs can be mounted here")
    assert done.returncode == 0 and "the disk is full" in done.stderr, done.stderr
    assert [done.stdout.count(text) for text in ("before.", "Refused.", "after.")] == [2, 0, 1]


def test_a_new_file_that_was_linked_but_not_yet_unstaged_is_no_hand_edit(memory, monkeypatch):
    def link_and_die(tree, path, new):
        os.link(new, tree.scope.file(path))
        raise KeyboardInterrupt

    memory.add("First.")
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(swap, "_create", link_and_die)
        memory.add("Second.", topic="new")
    assert [entry.text for entry in memory.entries()] == ["First.", "Second."]
    assert len(memory.log()) == 2


def test_status_names_a_save_that_raced_with_a_write_and_was_then_saved_over(memory):
    memory.add("First.")
    monkeypatch = pytest.MonkeyPatch()
    file, perform, opened = memory.path() / "MEMORY.md", swap.perform, []

    def save_and_reopen(tree):
        monkeypatch.undo()
        file.write_text(file.read_text() + "- Typed early.\n")
        perform(tree)
        opened.append(file.read_text())

    monkeypatch.setattr(swap, "perform", save_and_reopen)
    memory.add("Second.")
    file.write_text(opened[0] + "- Something quite different.\n")
    assert [entry.text for save in memory.status().dropped for entry in save.entries] == [
        "Typed early."
    ]
