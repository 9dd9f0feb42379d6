"""The time of each view of `gitmem ui` in a large store, as multiples of a small store's."""

import argparse
import os
import random
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from playwright.sync_api import Browser, sync_playwright

from bench.report import MISSED
from bench.stores import SECTIONS, program
from gitmem import Memory
from tests.sentences import sentences

WORDS = ("billing retries", "gateway tokens", "ledger refunds", "mailer reports", "catalog orders")
UNSEEN = 20
MOST_TIMES = 3
# From the start of the navigation: the server's part, and the first frame after the page loaded.
TIMES = """() => new Promise((done) => requestAnimationFrame(() => setTimeout(() => {
    const [entry] = performance.getEntriesByType("navigation");
    const painted = performance.getEntriesByName("first-contentful-paint")[0]?.startTime;
    const whole = Math.max(painted ?? performance.now(), entry.loadEventEnd);
    done([whole, entry.responseStart - entry.requestStart]);
})))"""


def build(root: Path, entries: int, revisions: int, per_file: int) -> None:
    """An import and then one change a revision, from three machines; every 25th is a dream."""
    project, notes, chance = root / "api", root / "notes", random.Random(0)
    project.mkdir(parents=True)
    notes.mkdir()
    machines = [
        Memory(project=project, home=root / "store", machine=name, agent=agent)
        for name, agent in (("laptop", None), ("desktop", "claude-code"), ("server", "codex"))
    ]
    topics = [None, *(f"topic{number}" for number in range(1, entries // per_file))]
    texts, dreams = sentences(), (revisions - 1) // 25
    imported = range(entries - (revisions - 1 - dreams) + dreams)
    for index, topic in enumerate(topics):
        own = imported[index :: len(topics)]
        with (notes / f"MEMORY{f'-{topic}' if topic else ''}.md").open("w") as file:
            for number, section in enumerate(SECTIONS):
                file.write(f"## {section}\n")
                file.writelines(f"- {next(texts)}\n" for _ in own[number :: len(SECTIONS)])
                file.write("\n")
    machines[0].import_notes(notes)
    old = machines[0].entries()
    chance.shuffle(old)
    for number in range(1, revisions):
        if number % 25:
            chance.choice(machines).add(next(texts), topic=chance.choice(topics))
            continue
        gone, kept = old.pop(), old.pop()
        operations = [
            {"op": "remove", "id": gone.id, "reason": "obsolete"},
            {"op": "update", "id": kept.id, "text": f"Now: {kept.text}", "reason": "changed"},
        ]
        assert machines[0].dream({"operations": operations}, force=True).status == "applied"
    assert (len(machines[0].entries()), len(machines[0].log())) == (entries, revisions)


class Site:
    """A store with its server and a browser tab. Each round visits other revisions and entries."""

    def __init__(self, root: Path, url: str, browser: Browser) -> None:
        self.memory = Memory(project=root / "api", home=root / "store")
        self.base = url.partition("/?")[0]
        self.tab = browser.new_page()
        self.tab.goto(url, timeout=0)
        self.first: float = self.tab.evaluate(TIMES)[0]
        self.tab.goto("about:blank")
        self.memory.review(full=True)
        agent = Memory(project=root / "api", home=root / "store", agent="claude-code")
        for number in range(UNSEEN):
            agent.add(f"An agent stored note {number} since the last review.")
        self._chance = random.Random(0)
        self._log, self._entries = self.memory.log(), self.memory.entries()

    def views(self) -> dict[str, str]:
        pick, scope = self._chance.choice, "/" + self.memory.scope.replace(":", "/")
        dreams = [each for each in self._log if each.kind == "dream"]
        return {
            "what is new": "/",
            "memory": scope,
            "memory, any file": f"{scope}?file={pick(self._entries).file}",
            "memory, one type": f"{scope}?only=type:fact",
            "a past state": f"{scope}?at={pick(self._log).rev[:12]}",
            "timeline": f"{scope}/timeline",
            "timeline, one machine": f"{scope}/timeline?machine=desktop",
            "a revision": f"{scope}/revision/{pick(self._log[:-1]).rev[:12]}",
            "a dream": f"{scope}/revision/{pick(dreams).rev[:12]}",
            "an entry's life": f"{scope}/entry/{pick(self._entries).id}",
            "review": f"{scope}/review",
            "search": f"{scope}/search?q={pick(WORDS)}",
            "memory, just after a change": scope,
        }

    def visit(self, name: str, path: str) -> list[float]:
        if name.endswith("change"):
            self.tab.goto("about:blank")
            self.memory.add(f"A note made at {time.time_ns()}.")
        if (status := self.tab.goto(self.base + path).status) != 200:
            raise SystemExit(f"{path} answered {status}")
        times: list[float] = self.tab.evaluate(TIMES)
        # An open page would follow the store, and do the next view's work before it is timed.
        self.tab.goto("about:blank")
        return times


@contextmanager
def serving(root: Path) -> Iterator[str]:
    with subprocess.Popen(
        [program(), "ui", "--port", "0", "--no-open"],
        cwd=root / "api",
        env={**os.environ, "GITMEM_HOME": str(root / "store")},
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        text=True,
    ) as server:
        try:
            yield server.stdout.readline().strip()
        finally:
            server.terminate()


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=15)
    parser.add_argument("--revisions", type=int, default=5000, help="of the large store")
    parser.add_argument("--per-file", type=int, default=250, help="entries in each file")
    parser.add_argument(
        "--keep", type=Path, help="a folder for the stores, which are slow to build"
    )
    options = parser.parse_args()
    chromium = shutil.which("chromium") or sys.exit("error: chromium is not on the PATH")
    samples: dict[str, tuple[list, list]] = defaultdict(lambda: ([], []))
    with ExitStack() as stack:
        folder = options.keep or Path(stack.enter_context(tempfile.TemporaryDirectory()))
        browser = stack.enter_context(sync_playwright()).chromium.launch(executable_path=chromium)
        sites = []
        for entries, revisions in ((100, 50), (10_000, options.revisions)):
            root = folder / f"{entries}-{revisions}-{options.per_file}"
            if not root.exists():
                build(root, entries, revisions, options.per_file)
            shutil.copytree(root / "store", root / "unused", dirs_exist_ok=True)
            stack.callback(_put_back, root)
            sites.append(Site(root, stack.enter_context(serving(root)), browser))
        for _ in range(options.rounds + 1):
            views = [site.views() for site in sites]
            for name in views[0]:
                for site, paths, times in zip(sites, views, samples[name], strict=True):
                    times.append(site.visit(name, paths[name]))

    print(f"{options.per_file} entries a file, {options.rounds} rounds.\n")
    print("| view | small ms | large ms | times small | server: small ms | large ms | |")
    print("|---" * 7 + "|")
    code = 0
    for name, both in samples.items():
        small, large = ([*map(statistics.median, zip(*t[1:], strict=True))] for t in both)
        whole = f"{small[0]:.0f} | {large[0]:.0f} | {large[0] / small[0]:.2f}"
        is_met = large[0] <= MOST_TIMES * small[0]
        verdict = "met" if is_met else "**missed**"
        code = code if is_met else MISSED
        print(f"| {name} | {whole} | {small[1]:.0f} | {large[1]:.0f} | {verdict} |")
    small, large = (site.first for site in sites)
    print(f"\nThe first page, with no revision seen, once: {small:,.0f} ms and {large:,.0f} ms.")
    return code


def _put_back(root: Path) -> None:
    shutil.rmtree(root / "store")
    (root / "unused").rename(root / "store")


if __name__ == "__main__":
    sys.exit(main())
