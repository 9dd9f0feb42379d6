"""Finding a program of the user's, and never one that a checkout brings along.

Windows looks in the current folder first. So do `shutil.which` there, and every system if the PATH
has an empty or a relative entry.
"""

import os
import sys

_RUNNABLE = (".com", ".exe", ".bat", ".cmd")


def find(name: str) -> str | None:
    """The path to start it by. A name with a folder in it is not looked up."""
    folders = [""] if os.path.dirname(name) else _folders()
    for folder in folders:
        for ending in _endings(name):
            path = os.path.join(folder, name + ending)
            if os.path.isfile(path) and os.access(path, os.X_OK):
                return path
    return None


def require(name: str) -> str:
    """Fails as starting a missing program does."""
    path = find(name)
    if path is None:
        raise FileNotFoundError(f"there is no program {name}")
    return path


def shell_environment() -> dict[str, str]:
    """For a command line of the user's, such as an editor's, which `cmd.exe` may look up."""
    return {**os.environ, "NoDefaultCurrentDirectoryInExePath": "1"}


def _folders() -> list[str]:
    listed = os.environ.get("PATH", os.defpath).split(os.pathsep)
    if sys.platform == "win32":
        listed = [folder.strip('"') for folder in listed]
    return [folder for folder in listed if os.path.isabs(folder)]


def _endings(name: str) -> tuple[str, ...]:
    if sys.platform != "win32" or name.lower().endswith(_RUNNABLE):
        return ("",)
    return _RUNNABLE
