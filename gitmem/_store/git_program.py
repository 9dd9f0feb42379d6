"""Running the user's `git`, unattended, on one of gitmem's own repositories."""

import os
import subprocess

from gitmem._home import programs

# A git hook passes these to its children, and they would point git at the user's code.
_LOCAL = {
    "GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_OBJECT_DIRECTORY",
    "GIT_ALTERNATE_OBJECT_DIRECTORIES", "GIT_NAMESPACE", "GIT_PREFIX", "GIT_SHALLOW_FILE",
    "GIT_GRAFT_FILE", "GIT_REPLACE_REF_BASE", "GIT_QUARANTINE_PATH", "GIT_CONFIG",
}  # fmt: skip


def find() -> str | None:
    return programs.find("git")


def environment() -> dict[str, str]:
    kept = {key: value for key, value in os.environ.items() if key not in _LOCAL}
    return kept | {"LC_ALL": "C", "LANGUAGE": "C"}


def run_local(git_dir: str, *arguments: str, stdin: str = "") -> bool:
    """Run a command that needs none of the user's configuration. False if it could not."""
    program = find()
    if not program:
        return False
    plain = environment() | {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"}
    command = [program, f"--git-dir={git_dir}", *arguments]
    done = subprocess.run(
        command, input=stdin.encode(), env=plain, capture_output=True, check=False, umask=0o077
    )
    return done.returncode == 0
