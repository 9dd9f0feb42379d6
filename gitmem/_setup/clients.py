"""Connecting each client that this machine has, and checking that it answers."""

from collections.abc import Iterator, Sequence

from gitmem import _clients
from gitmem._agents import install
from gitmem._clients.client import Client
from gitmem._health import doctor
from gitmem._home import disk
from gitmem._workspace import Workspace
from gitmem.errors import GitmemError
from gitmem.records import Check, SetupStep


def connect(workspace: Workspace, dry_run: bool) -> Iterator[SetupStep]:
    for client in _clients.every():
        if client.is_present():
            try:
                yield _connect(workspace, client, dry_run)
            except (GitmemError, OSError) as error:
                cause = disk.cause(error)
                yield SetupStep(
                    name=client.name, action="failed", reason=cause.message, hint=cause.hint
                )


def _connect(workspace: Workspace, client: Client, dry_run: bool) -> SetupStep:
    workspace.progress(f"Looking at {client.name}")
    if client.has_plugin():
        return SetupStep(name=client.name, action="none", reason="connected by gitmem's plugin")
    is_new = not client.is_connected()
    # Whoever connected it without trust has chosen that.
    done = install.install(workspace, client.name, wanted=True, trust=is_new, dry_run=dry_run)
    for path in done.files if dry_run else ():
        install.require_writable(path, client.name, wanted=True)
    if not done.files:
        return SetupStep(name=client.name, action="none", reason="already connected")
    return SetupStep(
        name=client.name,
        action="connect" if is_new else "update",
        files=done.files,
        notes=(client.remark,) if is_new and client.remark else (),
    )


def check(workspace: Workspace, steps: Sequence[SetupStep]) -> Iterator[Check]:
    """What `doctor` finds of the clients, but for the failures that the steps tell of."""
    working = tuple(f"{step.name}: " for step in steps if step.action != "failed")
    workspace.progress("Checking that the hooks and the MCP server answer")
    for finding in doctor.clients(workspace):
        if finding.detail.startswith(working):
            hint = finding.hint or (
                "`gitmem doctor --fix` repairs this" if finding.repair else None
            )
            yield Check(name="agents", status=finding.status, detail=finding.detail, hint=hint)
