"""What the people in these tests do and look at."""

import json
import subprocess

ORIGIN = "https://example.com/shop/api.git"


def clone(machine, folder, origin):
    """A checkout with that origin. Nothing ever contacts it."""
    folder.mkdir(parents=True, exist_ok=True)
    machine.git("init", "-q", cwd=folder)
    if origin:
        machine.git("remote", "add", "origin", origin, cwd=folder)
    return folder


def sync(*machines):
    for machine in machines:
        machine.run("sync")


def failure(machine, *flags, **options):
    """The first failed scope of a sync that must exit 1."""
    results = machine.json("sync", *flags, code=1, **options)
    return next(result for result in results if result["status"] == "failed")


def texts(machine, *flags, **options):
    return sorted(entry["text"] for entry in machine.json("list", *flags, **options))


def add(machine, text, *flags, **options):
    return machine.json("add", text, *flags, **options)["id"]


def dream(machine, *operations):
    plan = machine.home / "plan.json"
    plan.write_text(json.dumps({"operations": [{**op, "reason": "tidy"} for op in operations]}))
    return machine.json("dream", "--plan", plan, "--force")["rev"]


def files(machine):
    root = machine.store / "memory"
    found = (path for path in root.rglob("*") if ".git" not in path.parts and not path.is_dir())
    return {str(path.relative_to(root)): path.read_bytes() for path in found}


def git(repository, *args, stdin=None):
    identity = ("-c", "user.name=test", "-c", "user.email=test@example.invalid")
    command = ["git", "-C", repository, *identity, *args]
    return subprocess.check_output(command, input=stdin, text=True, errors="replace").strip()


def branches(remote):
    return git(remote, "for-each-ref", "--format=%(refname:short)").split()


def everything_in(remote):
    return git(remote, "cat-file", "--batch-all-objects", "--batch")


def assert_sound(machine):
    for git_dir in (machine.store / "memory").rglob(".git"):
        git(git_dir.parent, "fsck", "--no-dangling")
        assert git(git_dir.parent, "status", "--porcelain") == ""


def hook(remote, name, script):
    (remote / "hooks" / name).write_text(f"#!/bin/sh\n{script}\n")
    (remote / "hooks" / name).chmod(0o755)
