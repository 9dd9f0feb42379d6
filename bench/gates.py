"""What gates cost a call that none concerns, and how they agree with shfmt on real commands."""

import argparse
import json
import sys
from shutil import which

from bench.report import MISSED, report
from bench.stores import Store, scratch_store
from bench.timing import always, compare
from tests.oracles import shell

_MOST = 1.3
_CALLS = {
    "`git status`": ("Bash", {"command": "git status --short"}),
    "`cargo test`": ("Bash", {"command": "cd crates/api && cargo test 2>&1 | tail -20"}),
    "an edit": ("Edit", {"file_path": "src/billing/invoice.rs"}),
}


def arm(store: Store, count: int) -> None:
    """Half are for git, a quarter for writes, and a few need a check."""
    for number in range(count):
        id = store.memory.add(f"Keep to standing order {number}.", type="rule").id
        if number % 2:
            store.memory.enforce(id, command=f"git push --force remote-{number}")
        elif number % 4:
            store.memory.enforce(id, write=f"vendor/library-{number}/**/*.rs")
        else:
            needs = ["make lint"] if number % 8 else []
            store.memory.enforce(id, command=f"tool-{number} deploy", needs=needs)


def cost(entries: int, count: int, rounds: int) -> int:
    with scratch_store(entries, 1) as plain, scratch_store(entries, 1) as gated:
        arm(gated, count)
        forbidden = {"tool_name": "Bash", "tool_input": {"command": "git push -f remote-1"}}
        gated.hook("PreToolUse", "s", says='"deny"', **forbidden)()
        steps, targets = {}, {}
        for name, (tool, arguments) in _CALLS.items():
            for label, store in ((f"{name}, {count} gates", gated), (f"{name}, no gate", plain)):
                call = store.hook("PreToolUse", "s", tool_name=tool, tool_input=arguments)
                assert "permissionDecision" not in call(), json.dumps(arguments)
                steps[label] = always(call)
            targets[f"{name}, {count} gates"] = f"{name}, no gate", _MOST
        rows = compare(steps, targets, rounds, lambda: (plain.settle(), gated.settle()))
        plain.require_sound_hooks()
        gated.require_sound_hooks()
    return report(f"The hook before a call, {entries:,} entries, {rounds} rounds.", rows)


def agreement() -> int:
    if not (shell.ACTIVITY.exists() and which("shfmt")):
        print("skipped the comparison: it needs ../shared/recall and shfmt", file=sys.stderr)
        return 0
    lines = shell.real_commands()
    rows, unparsed = shell.compare(lines)
    print(f"\nOf {len(lines):,} real commands, some of them cut short,", end=" ")
    print("shfmt cannot read {} and gitmem {}.\n".format(*map(len, unparsed.values())))
    print("| gate | shfmt stops | gitmem stops | they differ on | only hold its words |")
    print("|---|---|---|---|---|")
    for pattern, (theirs, ours, alike) in rows.items():
        differing = len(set(theirs) ^ set(ours))
        print(f"| `{pattern}` | {len(theirs)} | {len(ours)} | {differing} | {len(alike)} |")
    return MISSED if any(theirs != ours for theirs, ours, _ in rows.values()) else 0


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--entries", type=int, default=1000)
    parser.add_argument("--gates", type=int, default=50)
    parser.add_argument("--rounds", type=int, default=30)
    options = parser.parse_args()
    return max(cost(options.entries, options.gates, options.rounds), agreement())


if __name__ == "__main__":
    sys.exit(main())
