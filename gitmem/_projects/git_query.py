"""Asking the user's `git` about a checkout that neither libgit2 nor a plain read can make out.

That is one with a reftable or SHA-256, or one that only a `safe.directory` glob allows. Git
decides whether the checkout may be trusted. Nothing here writes to it or fetches for it.
"""

import os
import subprocess

from gitmem._home import programs

_TIMEOUT_SECONDS = 10
_USERS_SETTINGS = ("GIT_CONFIG_", "GIT_EXEC_PATH")


def start(folder: str, *arguments: str) -> subprocess.Popen[bytes]:
    # A git hook's variables would point it at another repository.
    kept = {k: v for k, v in os.environ.items() if k[:4] != "GIT_" or k.startswith(_USERS_SETTINGS)}
    return subprocess.Popen(
        [programs.require("git"), "-C", folder, "-c", "core.fsmonitor=false", *arguments],
        env=kept | {"GIT_NO_LAZY_FETCH": "1", "GIT_ALLOW_PROTOCOL": "", "GIT_OPTIONAL_LOCKS": "0"},
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
    )


def ask(folder: str, *arguments: str) -> str | None:
    """What git prints; None if it says no, fails or is missing."""
    try:
        with start(folder, *arguments) as process:
            try:
                printed = process.communicate(timeout=_TIMEOUT_SECONDS)[0]
            finally:
                process.kill()
    except (OSError, ValueError, subprocess.TimeoutExpired):
        return None
    return None if process.returncode else printed.decode("utf-8", "replace").strip()
