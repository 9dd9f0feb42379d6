"""What a benchmark prints: each figure beside its yardstick, with their ratio and its target."""

import os
import platform
import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NoReturn

MISSED = 3
"""The exit code of a benchmark that ran to its end and missed a target."""
_HEADER = "| measure | gitmem | against | its figure | ratio | at most | |\n" + "|---" * 7 + "|"


@dataclass(frozen=True)
class Row:
    measure: str
    ours: float
    against: str
    theirs: float
    most: float | None = None
    """The highest ratio that meets the target. A row without one is there to inform."""
    profile: Callable[[], str] | None = None
    unit: str = "ms"

    @property
    def is_missed(self) -> bool:
        return self.most is not None and self.ours / self.theirs > self.most

    def __str__(self) -> str:
        cells = [self.measure, self._figure(self.ours), self.against, self._figure(self.theirs)]
        cells.append(f"{self.ours / self.theirs:.2f}")
        if self.most is None:
            cells += ["", ""]
        else:
            cells += [f"{self.most:.3g}", "**missed**" if self.is_missed else "met"]
        return f"| {' | '.join(cells)} |"

    def _figure(self, figure: float) -> str:
        decimals = 1 if figure < 100 and self.unit else 0
        return f"{figure:,.{decimals}f} {self.unit}".strip()


def report(caption: str, rows: Sequence[Row]) -> int:
    """Print the table, and return the exit code."""
    print(f"{caption}\n\n{_HEADER}", *rows, sep="\n")
    return MISSED if any(row.is_missed for row in rows) else 0


def skip(reason: str) -> NoReturn:
    print(f"skipped: {reason}", file=sys.stderr)
    sys.exit(0)


def hardware() -> str:
    processor = platform.processor() or platform.machine()
    cpuinfo = Path("/proc/cpuinfo")
    if cpuinfo.exists():
        for line in cpuinfo.read_text().splitlines():
            if line.startswith("model name"):
                processor = line.partition(":")[2].strip()
    python = f"Python {platform.python_version()}"
    return f"{processor}, {os.cpu_count()} cores, {platform.system()}, {python}"
