"""Lets a person change some bytes in their editor, without ever losing what they typed."""

import os
import shlex
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from gitmem._cli import terminal
from gitmem._home import programs
from gitmem.errors import GitmemError

_TOO_QUICK_FOR_A_PERSON = 2.0


@contextmanager
def edited(name: str, data: bytes) -> Iterator[bytes]:
    """Yield the bytes as saved. The draft is deleted only once the block has stored them."""
    command = _editor()
    folder = tempfile.mkdtemp(prefix="gitmem-edit-")
    draft = Path(folder, name)
    draft.touch(0o600)
    draft.write_bytes(data)
    keep = False
    try:
        started = time.monotonic()
        _run(command, draft)
        saved = draft.read_bytes()
        returned_at_once = time.monotonic() - started < _TOO_QUICK_FOR_A_PERSON
        if saved == data and returned_at_once and terminal.interactive():
            keep = True
            terminal.warn(
                "the editor returned at once; if its window is still open, it needs a flag\n"
                f"such as `code --wait`, and what you save there stays in {draft}"
            )
        yield saved
    except BaseException:
        keep = draft.is_file() and draft.read_bytes() != data
        if keep:
            terminal.warn(f"what you typed is kept in {draft}")
        raise
    finally:
        if not keep:
            shutil.rmtree(folder, ignore_errors=True)


def _editor() -> str:
    for name in ("GITMEM_EDITOR", "VISUAL", "EDITOR"):
        if command := os.environ.get(name, "").strip():
            return command
    if terminal.interactive():
        for command in ("notepad",) if os.name == "nt" else ("editor", "nano", "vi"):
            if programs.find(command):
                return command
    raise GitmemError(
        "there is no editor to open", "set EDITOR, or use `gitmem edit ID --text TEXT`"
    )


def _run(command: str, draft: Path) -> None:
    quoted = f'"{draft}"' if os.name == "nt" else shlex.quote(str(draft))
    # When stdout is a pipe it carries the command's answer alone, so the editor gets stderr.
    screen = None if sys.stdout.isatty() else 2
    environment = programs.shell_environment()
    process = subprocess.Popen(f"{command} {quoted}", shell=True, stdout=screen, env=environment)
    while process.returncode is None:
        # Ctrl-C belongs to the editor while it is open.
        with suppress(KeyboardInterrupt):
            process.wait()
    if process.returncode:
        raise GitmemError(
            f"the editor `{command}` ended with status {process.returncode}; nothing was stored",
            "set EDITOR to the editor that you want",
        )
