"""This process's relatives. Windows has no `exec`, so launchers and shells stay between them."""

import os
import sys
from collections.abc import Iterable
from contextlib import suppress

_GO_BETWEENS = ("gitmem", "cmd", "powershell", "pwsh", "bash", "sh")


def starter() -> int:
    """The process that asked for this one, such as an agent client."""
    if sys.platform == "win32":
        import psutil  # noqa: PLC0415

        with suppress(psutil.Error, OSError):
            # Only the nearest are asked, since those above the client may be closed to us.
            line = ((each.pid, _program(each.cmdline())) for each in psutil.Process().parents())
            is_launched = sys.executable != getattr(sys, "_base_executable", sys.executable)
            return past_go_betweens(line, is_launched) or os.getppid()
    return os.getppid()


def _program(words: list[str]) -> str:
    """From the command line, since Wine cannot give psutil a process's name."""
    return os.path.basename(words[0]) if words else ""


def past_go_betweens(ancestors: Iterable[tuple[int, str]], is_launched: bool) -> int | None:
    """Given ids and names, nearest first. In a venv, `python.exe` only launches the real one."""
    for number, (pid, name) in enumerate(ancestors):
        program = name.lower().removesuffix(".exe")
        is_launcher = is_launched and number == 0 and program.startswith("python")
        if not is_launcher and program not in _GO_BETWEENS:
            return pid
    return None


def end_descendants(pid: int) -> None:
    """What ending a process group does elsewhere. `git.exe` and `claude.cmd` are only launchers."""
    if sys.platform == "win32":
        import psutil  # noqa: PLC0415

        with suppress(psutil.Error, OSError):
            for each in psutil.Process(pid).children(recursive=True):
                with suppress(psutil.Error, OSError):
                    each.kill()
