"""What differs on Windows, as far as it can be shown by pretending to be there."""

import codecs
import errno
import gc
import io
import json
import os
import stat
import sys
from contextlib import suppress
from pathlib import Path
from types import SimpleNamespace

import pygit2
import pytest

from gitmem._cli import terminal
from gitmem._home import disk, in_use, processes, programs
from gitmem._home.scope import is_id
from gitmem._projects import git_config, git_query
from gitmem._store import git_program
from gitmem._store.repository import open_git
from gitmem._sync.transport.address import Address
from tests.windows.computer import holders

needs_proc = pytest.mark.skipif(sys.platform != "linux", reason="it asks /proc what is open")


def open_packs(folder):
    """Those below a folder that this process has open or mapped."""
    paths = {line.split(None, 5)[-1] for line in Path("/proc/self/maps").read_text().splitlines()}
    for descriptor in Path("/proc/self/fd").iterdir():
        with suppress(FileNotFoundError):
            paths.add(os.readlink(descriptor))
    return {path for path in paths if path.startswith(str(folder)) and "/pack/pack-" in path}


@pytest.fixture
def strict_disk(monkeypatch, tmp_path):
    """As on Windows with no git: an open or read-only file stays, and so does its folder."""
    unlink, replace = os.unlink, os.replace

    def refuse(path, *, if_read_only):
        is_read_only = os.path.isfile(path) and not os.stat(path).st_mode & stat.S_IWUSR
        is_open = any(Path(pack).is_relative_to(path) for pack in open_packs(tmp_path))
        if is_open or (if_read_only and is_read_only):
            raise PermissionError(errno.EACCES, "Sharing violation", str(path))

    def strict_unlink(path, *, dir_fd=None):
        folder = "" if dir_fd is None else os.readlink(f"/proc/self/fd/{dir_fd}")
        refuse(os.path.join(folder, path), if_read_only=True)
        unlink(path, dir_fd=dir_fd)

    def strict_replace(source, target):
        refuse(source, if_read_only=False)
        refuse(target, if_read_only=True)
        replace(source, target)

    monkeypatch.setattr(os, "unlink", strict_unlink)
    monkeypatch.setattr(os, "replace", strict_replace)
    monkeypatch.setattr(os, "rename", strict_replace)
    monkeypatch.setattr(in_use, "OPEN_FILES_STAY", True)
    monkeypatch.setenv("PATH", "")


@pytest.fixture
def packed(machine, memory, tmp_path, strict_disk):
    """A synced memory whose history is in a pack."""
    memory.add("The client is called Zanzibar.")
    memory.add("Tests need Postgres.")
    pygit2.init_repository(tmp_path / "remote.git", bare=True)
    machine.run("remote", "add", tmp_path / "remote.git", "--all")
    machine.run("sync")
    machine.run("gc")
    return memory


@needs_proc
def test_a_purge_after_a_sync_deletes_packs_that_it_has_read(machine, packed):
    machine.run("purge", "--text", "Zanzibar", "--yes")
    assert holders(machine.store, "Zanzibar") == []


@needs_proc
def test_a_new_machine_takes_in_a_purge(machine, machines, packed, tmp_path):
    machine.run("purge", "--text", "Zanzibar", "--yes")
    machines("desktop").run("remote", "add", tmp_path / "remote.git", "--all")
    machines("desktop").run("sync")
    assert holders(machines("desktop").store, "Zanzibar") == []


@needs_proc
def test_gc_replaces_a_pack_by_one_of_the_same_name_and_by_another(machine, packed):
    machine.run("gc")
    packed.add("Webhooks time out.")
    machine.run("gc")
    assert len(list(packed.path().glob(".git/objects/pack/*.pack"))) == 1
    assert len(packed.log()) == 3


@needs_proc
def test_a_repair_moves_repositories_that_it_has_read(machine, packed):
    revisions = [each.rev for each in packed.log()]
    (packed.path() / ".git" / "config").write_text("[broken")
    assert "fixed" in machine.run("doctor", "--fix").out
    assert [each.rev for each in packed.log()] == revisions


@needs_proc
def test_no_pack_stays_open_between_calls(packed, tmp_path):
    gc.disable()
    try:
        assert len(packed.log()) == 2
        assert open_packs(tmp_path) == set()
    finally:
        gc.enable()


@needs_proc
def test_a_repository_that_let_go_of_its_packs_can_still_be_read(packed, tmp_path):
    git, other = (open_git(str(packed.path() / ".git")) for _ in range(2))
    head = git.revparse_single("HEAD")
    assert other[head.id].tree
    assert open_packs(tmp_path)
    in_use.let_go()
    assert open_packs(tmp_path) == set()
    assert b"Zanzibar" in head.parents[0].tree["MEMORY.md"].data


@needs_proc
def test_a_read_only_file_is_replaced_and_deleted(tmp_path, strict_disk):
    (file := tmp_path / "notes.md").touch(0o400)
    disk.write(str(file), b"new")
    assert file.read_bytes() == b"new"
    file.chmod(0o400)
    disk.remove(str(file))
    assert not file.exists()


def test_a_file_that_stays_open_elsewhere_is_named_with_the_cure():
    error = PermissionError(errno.EACCES, "Sharing violation", "pack-1.pack")
    error.winerror = 32
    explained = disk.explain(error)
    assert "another program" in explained.message and "pack-1.pack" in explained.message
    assert "close the program" in explained.hint


@pytest.mark.parametrize("number", [errno.EACCES, 0, errno.ENOENT])
def test_a_held_lock_is_waited_for_whatever_the_error_and_is_then_given_back(
    tmp_path, monkeypatch, number
):
    calls = []

    def locking(descriptor, mode, size):
        calls.append(mode)
        if len(calls) < 3:
            raise OSError(number, "Error")

    msvcrt = SimpleNamespace(locking=locking, LK_NBLCK="lock", LK_UNLCK="unlock")
    with monkeypatch.context() as patch:
        patch.setattr(disk, "msvcrt", msvcrt, raising=False)
        patch.setattr(sys, "platform", "win32")
        with disk.lock(str(tmp_path / "lock"), "the scope"):
            assert calls == ["lock"] * 3
    assert calls[3:] == ["unlock"]


def test_the_demo_needs_no_git(machine):
    steps = machine.json("demo", env={"PATH": ""})
    (search,) = (step for step in steps if step["command"] == "gitmem search staging")
    assert "Staging deploys need the VPN." in search["output"]


def test_doctor_knows_the_store_under_another_spelling(machine):
    machine.run("install", "claude-code", env={"GITMEM_HOME": str(machine.home / "store")})
    (machine.home / "link").symlink_to(machine.home / "store")
    assert "another store" in machine.run("doctor", code=1).out
    same = machine.run("doctor", env={"GITMEM_HOME": str(machine.home / "link")})
    assert "the hooks and the MCP server answer" in same.out


@pytest.mark.parametrize("entry", ["", ".", "./"])
def test_a_checkouts_own_git_is_never_run(machine, entry):
    (machine.project / "git").write_text("#!/bin/sh\necho > ran\n")
    (machine.project / "git").chmod(0o700)
    installed = git_program.find()
    with machine.active(env={"PATH": entry + os.pathsep + os.environ["PATH"]}):
        assert git_program.find() == installed
        assert git_query.ask(".", "version").startswith("git version")
        git_config.read_by_git(".git")
    assert not (machine.project / "ran").exists()


def test_on_windows_a_program_is_found_by_its_ending(tmp_path, monkeypatch):
    # npm puts a script for sh, which Windows cannot start, beside the one for cmd.
    for name in ("claude", "claude.cmd"):
        (tmp_path / name).touch(0o700)
    with monkeypatch.context() as patch:
        patch.setenv("PATH", f'"{tmp_path}"')
        patch.setattr(sys, "platform", "win32")
        found = [programs.find(name) for name in ("claude", "claude.cmd", "codex")]
    assert found == [str(tmp_path / "claude.cmd")] * 2 + [None]


@pytest.mark.parametrize(
    ("ancestors", "is_launched", "client"),
    [
        ("node.exe explorer.exe", False, 0),
        ("python.exe node.exe", True, 1),
        ("python.exe gitmem.exe PowerShell.exe node.exe cmd.exe", True, 3),
        ("python.exe cmd.exe python.exe", True, 2),
        ("python.exe cmd.exe", False, 0),
        ("python.exe cmd.exe", True, None),
    ],
)
def test_the_client_is_found_past_launchers_and_shells(ancestors, is_launched, client):
    assert processes.past_go_betweens(enumerate(ancestors.split()), is_launched) == client


@pytest.mark.parametrize("marks", [1, 2])
def test_a_hook_and_a_pipe_may_begin_with_byte_order_marks(machine, marks):
    start = codecs.BOM_UTF8 * marks
    added = machine.json("add", "-", "--type", "rule", stdin=start + b"Never skip review.\r\n")
    assert added["text"] == "Never skip review."
    given = {"conversation_id": "c1", "workspace_roots": [str(machine.project)]}
    hook = ("hook", "SessionStart", "--client", "cursor")
    told = machine.spawn(*hook, stdin=start + json.dumps(given).encode(), cwd=machine.home)
    assert "Never skip review." in told.out


@pytest.mark.parametrize("name", ["nul", "CON", "aux.1", "com1", "lpt9.log"])
def test_on_windows_a_device_is_no_session(monkeypatch, name):
    assert is_id(name)
    with monkeypatch.context() as patch:
        patch.setattr(sys, "platform", "win32")
        assert (is_id(name), is_id(f"x{name}")) == (False, True)


def test_a_file_url_with_a_drive_names_its_folder():
    assert Address("file:///C:/Zo%C3%AB/memory.git").path == "C:/Zoë/memory.git"
    assert Address("file:///srv/memory.git").path == "/srv/memory.git"


@pytest.mark.parametrize(("platform", "text"), [("win32", b"new"), ("linux", b"old")])
def test_a_file_that_is_open_elsewhere_is_replaced_a_moment_later(
    tmp_path, monkeypatch, platform, text
):
    (file := tmp_path / "notes.md").write_bytes(b"old")
    replace, refusals = os.replace, [PermissionError(), PermissionError()]

    def busy(source, target):
        if refusals:
            raise refusals.pop()
        replace(source, target)

    with monkeypatch.context() as patch:
        patch.setattr(os, "replace", busy)
        patch.setattr(sys, "platform", platform)
        try:
            disk.write(str(file), b"new")
        except PermissionError:
            assert platform == "linux"
    assert file.read_bytes() == text


def test_piped_output_is_utf_8(monkeypatch):
    pipe = io.TextIOWrapper(io.BytesIO(), encoding="cp1252", write_through=True)
    with monkeypatch.context() as patch:
        patch.delenv("PYTHONIOENCODING", raising=False)
        patch.setattr(sys, "platform", "win32")
        patch.setattr(sys, "stdout", pipe)
        patch.setattr(sys, "stderr", pipe)
        terminal.prepare()
        pipe.write("é 日本")
    assert pipe.buffer.getvalue() == "é 日本".encode()
