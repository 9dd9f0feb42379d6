"""Three weeks of one project on two machines, with something for every view to show."""

import time
from contextlib import contextmanager
from unittest import mock

from tests import talk

NOTES = """\
## Project context
- The API serves the shop's checkout and the warehouse scanners.
- Prices are stored as integer cents, never as floats.

## Rules
- Never run migrations against staging; it shares a database with billing.
- Run `make lint` before every commit.
- Release notes are written in the past tense.

## Knowledge
- Tests need Postgres 15 on port 5433.
- The payment tests are flaky when run in parallel.
- Pass `-p no:xdist` to run the payment tests.
- Seed data comes from `scripts/seed.py`.
- Webhooks time out after 10 seconds.
"""
DEPLOYS = """\
| environment | region | approval |
|---|---|---|
| staging | eu-west | none |
| production | eu-west, us-east | one reviewer |
"""
LEARNED = (
    ("fact", "The scanners retry a failed request three times."),
    ("decision", "Orders are **append-only**; a refund is a new row."),
    ("fact", "The nightly export is broken this week."),
    ("fact", "The old search cluster is still being drained."),
    ("fix", "`ECONNRESET` in CI means that Redis was not ready yet."),
    ("fact", "The feature branch for coupons is not merged yet."),
    ("decision", "Background jobs use the outbox table, not a message queue."),
    ("rule", "Every endpoint that writes takes an idempotency key."),
    ("fact", "Currency rates are cached for one hour."),
    ("fix", "A slow `/orders` page means that the `created_at` index is missing."),
    ("rule", "Staging deploys need the VPN."),
)


@contextmanager
def earlier(days):
    now, now_ns, by = time.time, time.time_ns, int(days * 86400)
    with mock.patch.multiple(time, time=lambda: now() - by, time_ns=lambda: now_ns() - by * 10**9):
        yield


def id_of(memory, words):
    (found,) = (entry.id for entry in memory.entries() if words in entry.text)
    return found


def dream(memory, summary, *steps, force=True):
    """Each step is an operation, words from each of its entries, a reason, and its other fields."""
    operations = []
    for op, words, reason, more in steps:
        ids = [id_of(memory, each) for each in words]
        named = {"ids": ids} if op == "merge" else {"id": ids[0]} if ids else {}
        operations.append({"op": op, **named, "reason": reason, **more})
    return memory.dream({"summary": summary, "operations": operations}, force=force)


def bad_dream(memory):
    return dream(
        memory,
        "Merge test notes, drop stale entries",
        ("remove", ["Never run migrations"], "not mentioned in recent conversations", {}),
        (
            "update",
            ["Postgres 15"],
            "the compose file was upgraded",
            {"text": "Tests need Postgres 16 on port 5433."},
        ),
        (
            "merge",
            ["are flaky", "no:xdist"],
            "two notes about the same tests",
            {"text": "The payment tests are flaky."},
        ),
    )


def decline_gates(memory):
    """For a test that ends with an empty inbox."""
    for gate in memory.gates():
        memory.enforce(gate.entry.id, off=True)


def held_dream(memory):
    return dream(
        memory,
        "Shorten some notes",
        ("update", ["integer cents"], "shorter", {"text": "Prices are stored as cents."}),
        ("remove", ["make lint"], "CI runs the linter anyway", {}),
        ("move", ["Release notes"], "only matters for releases", {"topic": "releases"}),
        force=False,
    )


def checkout(machine):
    machine.git("init", "-q")
    machine.git("remote", "add", "origin", "https://example.com/shop/api.git")
    (machine.project / "scripts").mkdir()
    (machine.project / "scripts" / "seed.py").write_text("print('seed')\n")
    machine.git("add", ".")
    machine.git("commit", "-qm", "Add the seed script")
    machine.git("rm", "-q", "scripts/seed.py")
    machine.git("commit", "-qm", "Drop the seed script")


def noted(machine):
    (notes := machine.home / "MEMORY.md").write_text(NOTES)
    machine.memory().import_notes(notes)
    return machine.memory()


def connect(*machines):
    remote = machines[0].home.parent / "remote.git"
    machines[0].git("init", "-q", "--bare", remote)
    for machine in machines:
        machine.memory().add_remote(str(remote), all=True)
        machine.memory().sync()


def disagree(laptop, desktop):
    """Each edits one entry. The laptop has not synced yet."""
    for machine, seconds in ((desktop, "30 seconds in production"), (laptop, "15 seconds")):
        memory = machine.memory()
        memory.edit(id_of(memory, "Webhooks"), text=f"Webhooks time out after {seconds}.")
    desktop.memory().sync()


def tell(laptop, desktop):
    for machine in (laptop, desktop):
        checkout(machine)
    with earlier(21):
        memory = noted(laptop)
        memory.add(DEPLOYS, topic="deploys")
        laptop.memory("global").add("Prefers small commits with plain subjects.", file="PROFILE.md")
    agent = laptop.memory(agent="claude-code")
    for number, (type, text) in enumerate(LEARNED):
        with earlier(19 - 1.7 * number):
            agent.add(text, type=type)
        if number == 6:
            over = (("remove", [w], "it is over", {}) for w in ("nightly", "drained", "coupons"))
            with earlier(8):
                dream(memory, "Drop notes on finished work", *over)
    with earlier(1.5):
        memory.edit(id_of(memory, "idempotency"), pin=True)
        steps = map(talk.bash, ("npm version minor", "npm run build", "npm publish --tag next"))
        said = talk.write(laptop.home / "talk.jsonl", talk.user("Ship the refunds."), *steps)
        for id in ("7c1e40b2", "d95a03f7"):
            laptop.memory(f"session:{id}", project=laptop.project).checkpoint(said, offline=True)
        memory.distill(offline=True)
        (laptop.home / "storefront").mkdir()
        laptop.memory(project=laptop.home / "storefront").add("Images are served as WebP.")
    with earlier(0.4):
        bad = bad_dream(memory)
    connect(laptop, desktop)
    disagree(laptop, desktop)
    memory.sync()
    agent.add("Refunds over 500 euros need a second approval.", type="rule")
    return bad, held_dream(memory)
