"""The folder that a run works in. What is slow to make stays there for the next run."""

import shutil
import sys
import time
from collections.abc import Callable
from pathlib import Path

_STARTED = time.monotonic()


def say(text: str) -> None:
    minutes, seconds = divmod(int(time.monotonic() - _STARTED), 60)
    print(f"[{minutes}:{seconds:02}] {text}", file=sys.stderr, flush=True)


class Scratch:
    def __init__(self, root: Path, temporary: Path) -> None:
        self.root = root
        self._temporary = temporary

    def kept(self, name: str, make: Callable[[Path], object]) -> Path:
        """A folder that `make` fills, unless an earlier run finished doing so."""
        folder = self.root / name
        if not (folder / "finished").exists():
            say(f"Making {name}")
            shutil.rmtree(folder, ignore_errors=True)
            folder.mkdir(parents=True)
            make(folder)
            (folder / "finished").touch()
        return folder

    def fresh(self, name: str) -> Path:
        """An empty folder that lasts for this run."""
        folder = self._temporary / name
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir(parents=True)
        return folder
