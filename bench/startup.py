"""Whole-process time of everyday commands, as multiples of an interpreter that does nothing."""

import argparse
import sys

from bench.stores import program, scratch_store
from bench.timing import hardware, interleaved

TARGETS = {"search": 15, "add": 40, "log": 40, "diff": 40}
BARE = "python -c pass"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--entries", type=int, default=1000)
    parser.add_argument("--revisions", type=int, default=100)
    parser.add_argument("--rounds", type=int, default=30)
    options = parser.parse_args()
    gitmem = program()

    with scratch_store(options.entries, options.revisions) as store:
        reading = {
            BARE: lambda _: [sys.executable, "-c", "pass"],
            "search": lambda _: [gitmem, "search", "billing retries webhooks"],
            "log": lambda _: [gitmem, "log"],
            "diff": lambda _: [gitmem, "diff"],
        }
        # Writes get rounds of their own, so that the searches above meet an unchanged scope.
        writing = {
            BARE: reading[BARE],
            "add": lambda n: [gitmem, "add", f"Benchmark round {n} stored this entry."],
            "search after a write": reading["search"],
        }
        runs = [
            interleaved(commands, rounds=options.rounds, cwd=store.project, env=store.env)
            for commands in (reading, writing)
        ]

    print(f"{options.entries} entries, {options.revisions} revisions, {options.rounds} rounds")
    print(f"{hardware()}\n")
    print("| command | median ms | quartiles ms | times bare | target |\n|---|---|---|---|---|")
    missed = []
    for timings in runs:
        for name, timing in timings.items():
            ratio = timing.median / timings[BARE].median
            target = TARGETS.get(name)
            print(
                f"| {name} | {timing.median:.1f} | {timing.spread} | {ratio:.1f} | {target or ''} |"
            )
            if target and ratio > target:
                missed.append(name)
    if missed:
        print(f"\nOver target: {', '.join(missed)}", file=sys.stderr)
    return 1 if missed else 0


if __name__ == "__main__":
    sys.exit(main())
