"""Runs benchmarks by name: `python3 dev.py bench [NAME ...] [--record] [options]`.

Other options go to each benchmark. With --record, what it prints goes into its place in
docs/measurements.md, which begins with a line such as `<!-- bench recall --shuffled -->`.
"""

import re
import shlex
import subprocess
import sys
from itertools import takewhile

from bench.report import MISSED, hardware
from gitmem._cli import version
from tests.releases import ROOT

NAMES = (
    "startup", "release", "hooks", "replay", "review", "team", "search", "sync_idle", "transcript",
    "growth", "privacy", "web", "recall", "coding", "moments", "speed", "trials", "documents",
    "real_edits", "survival", "sync_simulation", "team_simulation", "review_simulation", "inbox",
    "gates", "learn",
)  # fmt: skip
ON_REQUEST = ("writers", "stale")
"""One spends a model's quota, and the other needs a repository to read."""
PAGE = ROOT / "docs" / "measurements.md"
_PLACE = re.compile(r"^<!-- bench (.+) -->\n((?s:.*?))^<!-- end -->$", re.MULTILINE)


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
    """Of a benchmark's places, it takes the one that names most of its options."""
    page = PAGE.read_text(encoding="utf-8")
    places = [each for each in _PLACE.finditer(page) if set(each[1].split()) <= {name, *options}]
    if not places:
        sys.exit(f"error: {PAGE.name} has no place for this\nhint: add `<!-- bench {name} -->`")
    start, end = max(places, key=lambda each: len(each[1])).span(2)
    command = shlex.join(["python3", "dev.py", "bench", name, *options])
    source = f"*`{command}`, with gitmem {version.full()} on {hardware()}.*"
    PAGE.write_text(f"{page[:start]}\n{source}\n\n{report.strip()}\n\n{page[end:]}", "utf-8")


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
