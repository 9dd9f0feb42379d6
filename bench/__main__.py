"""Runs benchmarks by name: `python3 dev.py bench [NAME ...] [--record] [options]`.

Other options go to each benchmark. With --record, what it prints becomes docs/results/NAME.md.
"""

import shlex
import subprocess
import sys
from itertools import takewhile

from bench.report import MISSED, hardware
from tests.releases import ROOT

NAMES = (
    "startup", "release", "hooks", "replay", "review", "team", "search", "sync_idle", "transcript",
    "growth", "privacy", "web", "recall", "coding", "moments", "speed", "trials", "documents",
    "real_edits", "survival", "sync_simulation", "team_simulation", "review_simulation", "inbox",
    "gates", "learn",
)  # fmt: skip
ON_REQUEST = ("writers", "stale")
"""One spends a model's quota, and the other needs a repository to read."""
RESULTS = ROOT / "docs" / "results"


def run(name: str, options: list[str]) -> tuple[int, str]:
    """The exit code, and the report, which is also shown as it comes."""
    command = [sys.executable, "-u", "-m", f"bench.{name}", *options]
    lines = []
    with subprocess.Popen(command, cwd=ROOT, stdout=subprocess.PIPE, encoding="utf-8") as process:
        for line in process.stdout:
            print(line, end="", flush=True)
            lines.append(line)
    return process.returncode, "".join(lines)


def record(name: str, options: list[str], report: str) -> None:
    command = shlex.join(["python3", "dev.py", "bench", name, "--record", *options])
    heading = f"# Results: {name}\n\nWritten by `{command}` on {hardware()}.\n\n"
    RESULTS.mkdir(exist_ok=True)
    (RESULTS / f"{name}.md").write_text(heading + report.strip() + "\n", encoding="utf-8")


def main(words: list[str]) -> int:
    known = (*NAMES, *ON_REQUEST)
    names = list(takewhile(known.__contains__, words))
    options = [word for word in words[len(names) :] if word != "--record"]
    if options and not names and not options[0].startswith("-"):
        sys.exit(f'error: no benchmark "{options[0]}"\nhint: use one of {", ".join(known)}')
    failed = []
    print(hardware(), file=sys.stderr)
    for name in names or NAMES:
        code, report = run(name, options)
        # A missed target is a result too, but a benchmark that skipped or broke off has none.
        is_whole = report and code in (0, MISSED)
        if "--record" in words and is_whole:
            record(name, options, report)
        if code:
            failed.append(name)
    if failed:
        print(f"error: missed a target, or failed: {', '.join(failed)}", file=sys.stderr)
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
