"""Times whole processes against each other, so that a busy machine slows all of them alike."""

import os
import platform
import statistics
import subprocess
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

Command = Callable[[int], Sequence[str]]
"""The argument list for round n; a command that writes needs a new text each time."""


@dataclass(frozen=True)
class Timing:
    """The quartiles of a command's wall time, in milliseconds."""

    low: float
    median: float
    high: float


def interleaved(
    commands: Mapping[str, Command],
    *,
    rounds: int,
    cwd: Path,
    env: Mapping[str, str],
    stdin: Mapping[str, bytes] = {},
    between: Callable[[], None] = lambda: None,
) -> dict[str, Timing]:
    """Run every command once a round, after a round of warming up that is not counted."""
    samples: dict[str, list[float]] = {name: [] for name in commands}
    for number in range(rounds + 1):
        for name, command in commands.items():
            argv = command(number)
            started = time.perf_counter()
            done = subprocess.run(
                argv, input=stdin.get(name), cwd=cwd, env=env, capture_output=True, check=False
            )
            samples[name].append((time.perf_counter() - started) * 1000)
            between()
            if done.returncode or done.stderr:
                # A failure, or a search without hits, is quick and must not pass for a result.
                raise SystemExit(f"{name} exited {done.returncode}: {done.stderr.decode()}")
    return {name: Timing(*statistics.quantiles(times[1:])) for name, times in samples.items()}


def hardware() -> str:
    processor = platform.processor() or platform.machine()
    if (cpuinfo := Path("/proc/cpuinfo")).exists():
        for line in cpuinfo.read_text().splitlines():
            if line.startswith("model name"):
                processor = line.partition(":")[2].strip()
    python = f"Python {platform.python_version()}"
    return f"{processor}, {os.cpu_count()} cores, {platform.system()}, {python}"
