"""Connecting an agent client to this store, and disconnecting it."""

import difflib
import os

from gitmem import _clients
from gitmem._clients.registration import this_command
from gitmem._clients.settings_file import ClientFile, SettingsFile
from gitmem._home import state, trace
from gitmem._home.home import Home
from gitmem._workspace import Workspace
from gitmem.errors import StoreError
from gitmem.records import Installation


def install(
    workspace: Workspace, client: str, wanted: bool, trust: bool, dry_run: bool
) -> Installation:
    command = this_command(workspace.home.path) if wanted else None
    home, files = workspace.home, _clients.known(client).edits(command, trust)
    files = [file for file in files if file.differs()]
    if not wanted:
        _restore_blanks(home, client, files)
    # One file without the other would leave the client half connected.
    for file in files:
        if not dry_run:
            require_writable(file.path, client, wanted)
        _ = file.after  # It refuses a file that cannot be changed faithfully.
    if not dry_run:
        for file in files:
            file.save()
    if files and wanted and not dry_run:
        _record_blanks(home, client, files)
    elif files and not dry_run:
        state.INSTALLED.remove(home, client)
    return Installation(
        client=client,
        files=tuple(file.path for file in files),
        diff="".join(map(_diff, files)),
        dry_run=dry_run,
    )


def _record_blanks(home: Home, client: str, files: list[ClientFile]) -> None:
    """Afterwards nothing tells a file or table that was empty from one that was missing."""
    blanks = {
        file.path: file.filled() if file.exists else None
        for file in files
        if isinstance(file, SettingsFile)
    }
    with trace.tolerating("creating the store", OSError):
        home.create()
        state.INSTALLED.write(home, blanks | state.INSTALLED.read(home, client), client)


def _restore_blanks(home: Home, client: str, files: list[ClientFile]) -> None:
    blanks = state.INSTALLED.read(home, client)
    for file in (each for each in files if isinstance(each, SettingsFile)):
        places = blanks.get(file.path, [])
        if places is None:
            file.delete_if_blank()
        if isinstance(places, list):
            for keys in places:
                if isinstance(keys, list) and all(isinstance(key, str) for key in keys):
                    file.keep_empty(keys)


def require_writable(path: str, client: str, wanted: bool) -> None:
    existing = path = os.path.realpath(path)
    while not os.path.exists(existing):
        existing = os.path.dirname(existing)
    folder = existing if os.path.isdir(existing) else os.path.dirname(existing)
    if not (os.access(existing, os.W_OK) and os.access(folder, os.W_OK)):
        command = f"gitmem {'install' if wanted else 'uninstall'} {client} --dry-run"
        raise StoreError(f"{path} is read-only", f"`{command}` shows what to change by hand")


def _diff(file: ClientFile) -> str:
    """With no lines of context, since a client's settings may hold keys."""
    before, after = file.before.splitlines(), file.after.splitlines()
    lines = difflib.unified_diff(before, after, file.path, file.path, n=0, lineterm="")
    return "".join(f"{line}\n" for line in lines)
