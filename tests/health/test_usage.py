"""What `usage` counts: requests through the real SDK, and what real hooks and tools answer."""

import asyncio
import json
import subprocess
import sys
import time

import pytest

from gitmem._home import given, state
from gitmem._home.home import Home
from tests import talk
from tests.agents.conftest import hook as hook
from tests.agents.conftest import server
from tests.agents.test_history import claude_session
from tests.model_api import Reply

DAY = 86400


def ledger(machine):
    return b"".join(each.read_bytes() for each in sorted(machine.store.glob("state/usage/*")))


def put(machine, days_ago, **row):
    when = int(time.time() - days_ago * DAY)
    path = machine.store / "state" / "usage" / time.strftime("%Y-%m.jsonl", time.gmtime(when))
    path.parent.mkdir(0o700, parents=True, exist_ok=True)
    path.touch(0o600)
    with open(path, "a") as file:
        file.write("\n" + json.dumps({"time": when, **row}))
    return path


def asked(memory, since=None):
    return {
        each.writer: (each.requests, each.input_tokens, each.output_tokens)
        for each in memory.usage(since).writers
    }


def told(memory):
    return {each.kind: (each.times, each.bytes) for each in memory.usage().given}


def give(machine, session, scope, *ids):
    with given.changing(Home(machine.store), session) as record:
        record.add("", "start", [(scope, id) for id in ids])


def test_every_request_counts_once_under_its_writer(api, machine, memory):
    memory.add("The zebra service listens on port 5433.")
    api.answer = {"operations": []}
    memory.dream()
    memory.dream(dry_run=True)
    api.answer = Reply("No.", status=400)
    assert memory.dream().status == "failed"
    api.answer = {"ready": True}
    machine.run("doctor", "--model", code=None)

    dream, doctor = sorted(machine.json("usage")["writers"], key=lambda row: -row["requests"])
    assert dream == {
        "writer": "dream",
        "backend": "anthropic",
        "model": api.requests[0]["model"],
        "requests": 3,
        "input_tokens": 240,
        "output_tokens": 60,
        "failed": 1,
        "in_dry_runs": 1,
    }
    assert (doctor["writer"], doctor["in_dry_runs"]) == ("doctor", 0)
    assert dream["requests"] + doctor["requests"] == len(api.requests)
    out = machine.run("usage").out
    assert "Dry runs made 1 request. No answer, and so no count of tokens, came for 1." in out
    assert b"zebra" not in ledger(machine)
    assert memory.scope.partition(":")[2].encode() in ledger(machine)


def test_a_second_try_through_another_sdk_counts_too(api, machine, memory, tmp_path):
    memory.set_setting("model.base_url", f"{api.url}/v1")
    memory.set_setting("model.name", "tiny")
    replies = iter([Reply("Not JSON."), {"facts": []}])
    api.answer = lambda _: next(replies)
    transcript = talk.write(tmp_path / "t.jsonl", talk.user("Cap the backoff."))
    machine.memory("session:s1", project=machine.project).checkpoint(transcript)
    (row,) = memory.usage().writers
    assert (row.writer, row.backend, row.model) == ("checkpoint", "openai", "tiny")
    assert (row.requests, row.input_tokens) == (2, 240)


def test_learn_is_a_writer_of_its_own_and_its_price_costs_nothing(api, machine, memory):
    claude_session(machine, "s1", talk.user("Always use pnpm here."), talk.assistant("I will."))
    api.answer = {"facts": [{"text": "Use pnpm.", "quote": "Always use pnpm here."}]}
    machine.run("learn", "--dry-run")
    assert machine.json("usage")["writers"] == []
    run = machine.json("learn", "--yes")
    machine.run("runs", "approve", run["run"])
    assert asked(machine.memory()) == {"learn": (1, 120, 30)}


def test_cached_tokens_are_input(api, memory):
    usage = {"input_tokens": 5, "cache_read_input_tokens": 700, "cache_creation_input_tokens": 40}
    message = {"id": "m", "role": "assistant", "content": [], "usage": usage | {"output_tokens": 0}}
    text = {"type": "text", "text": '{"operations": []}'}
    end = {"delta": {"stop_reason": "end_turn"}, "usage": {"output_tokens": 9}}
    api.answer = Reply(
        events=[
            {"type": "message_start", "message": message},
            {"type": "content_block_start", "index": 0, "content_block": text},
            {"type": "message_delta", **end},
        ]
    )
    memory.add("Use pnpm.")
    memory.dream()
    assert asked(memory) == {"dream": (1, 745, 9)}


def test_a_run_that_a_release_recorded_counts_once(machine, memory):
    memory.add("Use pnpm.")
    for id, days, tokens in (("0a", 2, 900), ("0b", 40, 50), ("0c", 1, 0), ("0d", 1, "many")):
        run = {"run": id, "kind": "distill", "scope": memory.scope, "status": "applied"}
        run |= {"started": time.time() - days * DAY, "input_tokens": tokens}
        state.RUNS.write(Home(machine.store), run, id)
    assert asked(memory) == {"distill": (1, 900, 0)}
    memory.gc()
    assert asked(memory, "50 days ago") == {"distill": (2, 950, 0)}


def test_hooks_count_what_the_agent_hears(machine, memory, hook):
    memory.add("Invoices are rounded half to even.", paths=["billing/**"])
    memory.add("Never run `terraform destroy`.", type="rule")
    stops = memory.add("Do not rewrite shared history.", type="rule")
    asks = memory.add("Releases need my consent.", type="rule")
    memory.enforce(stops.id, command="git push --force")
    memory.enforce(asks.id, command="make release", ask=True)

    def shell(command):
        return hook("PreToolUse", tool_name="Bash", tool_input={"command": command})

    file = {"file_path": str(machine.project / "billing" / "tax.py")}
    denial = shell("git push --force")["hookSpecificOutput"]
    heard = {
        "start": hook.told("SessionStart", source="startup"),
        "subagent": hook.told("SubagentStart", agent_id="a1", agent_type="Explore"),
        "reminder": hook.told("UserPromptSubmit", prompt="Grüß dich"),
        "file": hook.told("PreToolUse", tool_name="Read", tool_input=file),
        "again": shell("terraform destroy")["hookSpecificOutput"]["additionalContext"],
        "gate": denial["permissionDecisionReason"],
    }
    assert told(memory) == {kind: (1, len(text.encode())) for kind, text in heard.items()}

    before = ledger(machine)
    assert shell("ls") == {}
    assert shell("make release")["hookSpecificOutput"]["permissionDecision"] == "ask"
    unheard = machine.spawn("hook", "UserPromptSubmit", "--client", "cursor", stdin=hook.payload())
    assert "gitmem-reminder" in unheard.out
    assert ledger(machine) == before

    usage = memory.usage()
    assert usage.recalls == 1
    assert usage.given[0].estimated_tokens == round(len(heard["start"].encode()) / 3)
    assert {(gate.text, gate.fired) for gate in usage.gates} == {(stops.text, 1), (asks.text, 1)}
    memory.forget(stops.id)
    assert "(a rule that is no longer in force)" in machine.run("usage").out


def test_a_hook_that_tells_nothing_does_not_load_the_ledger(machine, memory, hook):
    memory.add("Use pnpm.")

    def loaded(event, **given):
        call = ("hook", event, "--client", "claude-code")
        done = machine.spawn(*call, stdin=hook.payload(**given), env={"PYTHONVERBOSE": "1"})
        return "gitmem._home.ledger" in done.err

    assert loaded("UserPromptSubmit")
    assert not loaded("PreToolUse", tool_name="Bash", tool_input={"command": "ls"})


@pytest.mark.server
def test_the_answers_of_tools_count(machine, memory):
    memory.add("Postgres is on 5433.")

    async def search():
        async with server(machine) as client:
            return (await client.call_tool("memory", {"query": "postgres"})).content[0].text

    answer = asyncio.run(search())
    assert told(memory) == {"tool": (1, len(answer.encode()))}


def test_processes_that_append_at_once_lose_nothing(machine, memory):
    memory.add("Use pnpm.")
    code = (
        "import sys; from gitmem._home import ledger; from gitmem._home.home import Home\n"
        "home = Home(sys.argv[1])\n"
        "for _ in range(500): ledger.add_given(home, None, {'reminder': 3})"
    )
    crowd = [subprocess.Popen([sys.executable, "-c", code, machine.store]) for _ in range(4)]
    assert [each.wait() for each in crowd] == [0] * 4
    assert told(memory) == {"reminder": (2000, 6000)}


def test_damaged_lines_are_passed_over(api, machine, memory):
    memory.add("Use pnpm.")
    path = put(machine, 0, given={"start": 30, "file": -1, "tool": "x", "new kind": 5})
    for tokens in ([1], ["1", 2], [True, 2], [10**400, 1], 7):
        put(machine, 0, run="r", writer="dream", tokens=tokens)
    with open(path, "ab") as file:
        file.write(b'\n\xff\x00\n[]\n{"time":1e99}\n' + b"[" * 100_000 + b'\n{"time":17')
    (path.parent / "9999-01.jsonl").mkdir(0o700)
    api.answer = {"operations": []}
    memory.dream(dry_run=True)
    assert (asked(memory), told(memory)) == ({"dream": (1, 120, 30)}, {"start": (1, 30)})
    assert [check for check in memory.doctor() if check.status == "problem"] == []


def test_a_store_that_cannot_be_written_to_fails_no_work(api, machine, memory, unprivileged):
    memory.add("Use pnpm.")
    put(machine, 0, given={"start": 30})
    api.answer = {"operations": []}
    subprocess.run(["chmod", "-R", "a-w", machine.store / "state" / "usage"], check=True)
    try:
        dream = machine.spawn("dream", "--dry-run", "--json", **unprivileged)
        subprocess.run(["chmod", "-R", "a-w", machine.store], check=True)
        call = ("hook", "UserPromptSubmit", "--client", "claude-code")
        prompt = machine.spawn(*call, stdin='{"session_id": "s1"}', **unprivileged)
        usage = json.loads(machine.spawn("usage", "--json", **unprivileged).out)
    finally:
        subprocess.run(["chmod", "-R", "u+w", machine.store], check=True)
    assert "gitmem-reminder" in prompt.out
    assert json.loads(dream.out)["requests"] == 1
    assert (usage["writers"], len(usage["given"]), usage["notes"]) == ([], 1, 1)


def test_the_period_and_what_gc_keeps(machine, memory):
    memory.add("Use pnpm.")
    for days in (1, 29, 31, 360, 420):
        put(machine, days, run=f"r{days}", writer="learn", tokens=[100, 1])
    periods = ("2 days ago", None, "1960-01-01")
    assert [asked(memory, since)["learn"][0] for since in periods] == [1, 2, 5]
    memory.gc(dry_run=True)
    assert asked(memory, "2 years ago")["learn"][0] == 5
    memory.gc()
    assert asked(memory, "2 years ago")["learn"][0] == 4


@pytest.mark.parametrize(
    ("since", "error"), [("soon", "is not a time"), ("", "is not a time"), ("tomorrow", "future")]
)
def test_a_bad_time_is_refused(machine, since, error):
    assert error in machine.run("usage", "--since", since, code=1).err


def test_with_nothing_counted_it_says_where_to_begin(machine, memory):
    assert "`gitmem setup` connects your agents" in machine.run("usage").out
    assert not machine.store.exists()
    memory.add("Use pnpm.")
    assert "too early to say which notes are used" in machine.run("usage").out


def test_unused_notes_are_those_in_force_oldest_first(machine, memory, tmp_path):
    first = memory.add("Zebras are striped.", file="z.md").id
    everywhere = machine.memory("global").add("Answer briefly.").id
    used = memory.add("Use pnpm.").id
    machine.memory("global").add("Use pnpm.")
    memory.add("The freeze lasts.", expires="2020-01-01")
    (notes := tmp_path / "notes.md").write_text("".join(f"- Queue q{n}.\n" for n in range(30)))
    imported = [each.id for each in memory.import_notes(notes).changes]
    give(machine, "s1", memory.scope, used)
    usage = memory.usage("1 second ago")
    assert usage.unused == (first, everywhere, *imported)
    assert (usage.notes, usage.conversations) == (34, 1)
    assert [entry.id for entry in usage.oldest_unused] == list(usage.unused[:5])
    out = machine.run("usage").out
    assert "32 of 34 notes never came up in the 1 conversation on record" in out
    assert "no reason to drop a rule" in out


def test_uses_follow_a_link_and_a_purge_leaves_the_costs(machine, memory):
    (folder := machine.home / "other").mkdir()
    other = machine.memory(project=folder)
    kept = other.add("Deploys go through Argo.").id
    used, secret = memory.add("Use pnpm.").id, memory.add("The zebra plan is off.").id
    give(machine, "s1", memory.scope, used)
    with given.changing(Home(machine.store), "s1") as record:
        record.fired.append(given.Fired(memory.scope, secret, int(time.time()), "denied", "x"))
    put(machine, 0, given={"start": 30})
    memory.link(other.scope.partition(":")[2])
    usage = machine.memory().usage()
    assert (usage.unused, [gate.id for gate in usage.gates]) == ((kept,), [secret])
    machine.run("purge", secret, "--yes")
    assert machine.json("usage")["gates"] == []
    assert told(machine.memory()) == {"start": (1, 30)}
