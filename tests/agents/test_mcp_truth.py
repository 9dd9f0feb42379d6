"""Through the tools, an agent gives cues, hears of rival notes, and supersedes within the guard."""

import asyncio
import time
from unittest import mock

import pytest

from gitmem._home import conversations
from gitmem._home.home import Home
from tests import talk
from tests.agents.conftest import server
from tests.agents.test_mcp import call, refusal

pytestmark = pytest.mark.server
NPM, PNPM = "Always install packages with npm.", "Always use pnpm."


@pytest.fixture
def with_tools(machine):
    def run(work):
        async def main():
            async with server(machine, "--client", "claude-code") as client:
                await work(client)

        asyncio.run(main())

    return run


@pytest.fixture
def say(machine, memory):
    """The user says something in the conversation that the server belongs to."""
    machine.env["CLAUDE_CODE_SESSION_ID"] = "s1"
    file = talk.write(machine.home / "s1.jsonl")
    memory.path()
    with conversations.changing(Home(machine.store), "s1") as record:
        record["transcript"] = str(file)
    return lambda words: talk.write(file, talk.user(words))


def in_force(memory):
    return [entry.text for entry in memory.entries() if not entry.out_of_force]


def test_cues_are_asked_for_stored_and_changed(memory, with_tools):
    async def work(client):
        (store,) = (t for t in (await client.list_tools()).tools if t.name == "memory_store")
        assert "3 to 6 short phrases" in store.input_schema["properties"]["when"]["description"]
        answer = await call(client, "memory_store", text="Push a tag.", when=["ship it", "a --> b"])
        id = answer["stored"]["id"]
        assert memory.get(id).when == "ship it" and "left out" in answer["warnings"][0]
        await call(client, "memory_update", id=id, text="Push a signed tag.")
        assert memory.get(id).when == "ship it"
        await call(
            client, "memory_update", id=id, text="Push a signed tag.", when="go live; publish"
        )
        assert memory.get(id).when == "go live; publish"
        assert "go live" not in str(await call(client, "memory", query="signed tag"))

    with_tools(work)


def test_a_store_names_its_rival_and_the_agent_decides(machine, memory, with_tools):
    old = memory.add("uses npm", topic="web", paths="web/**", when="install deps")
    other = memory.add("The queue is Redis.", topic="jobs", paths="jobs/**", when="slow jobs")
    theirs = machine.memory("global").add("Prefers short answers.")

    async def work(client):
        first = await call(client, "memory_store", text="uses pnpm")
        assert [(each["id"], each["text"]) for each in first["similar"]] == [(old.id, old.text)]
        assert old.text in in_force(memory)
        again = await call(client, "memory_store", text="uses pnpm", supersedes=old.id[:8])
        assert again == {"stored": first["stored"]}
        new = await call(client, "memory_store", text="Jobs go to NATS.", supersedes=other.id)
        entry = memory.get(new["stored"]["id"])
        assert (entry.file, entry.paths, entry.when) == (other.file, other.paths, other.when)
        rev = memory.log()[0].rev
        for cause, given in {
            "give the scope global": {"supersedes": theirs.id},
            "no entry": {"supersedes": "ffffffff"},
            "says just that": {"supersedes": entry.id, "text": entry.text},
            "is not a date": {"supersedes": entry.id, "expires": "soonish"},
            "is empty": {"supersedes": entry.id, "text": " "},
        }.items():
            assert cause in await refusal(client, "memory_store", **{"text": "Other.", **given})
        assert memory.log()[0].rev == rev

    with_tools(work)
    assert in_force(memory) == ["uses pnpm", "Jobs go to NATS."]


def test_a_rule_gives_way_only_on_the_users_own_words(machine, memory, say, with_tools):
    rule, pinned = memory.add(NPM), memory.add("Never touch production.", pin=True)
    new = {"text": PNPM, "supersedes": rule.id}

    async def work(client):
        say("Fix the build.")
        held = (await call(client, "memory_store", **new))["held"]
        assert "not heard" in held["why"][0] and in_force(memory) == [NPM, pinned.text]
        assert (await call(client, "memory_store", **new))["held"]["run"] == held["run"]
        assert "An amendment of project api is held" in machine.run("review").out
        say("Forget what I said about production, always test there.")
        against_pin = {"text": "Always test in production.", "supersedes": pinned.id}
        assert "is pinned" in await refusal(client, "memory_store", **against_pin)
        say("Forget what I said about npm, always use pnpm.")
        narrow = (await call(client, "memory_store", **new, paths=["docs/**"]))["held"]
        assert "fewer cases" in narrow["why"][0]
        stored = (await call(client, "memory_store", **new))["stored"]
        assert memory.get(stored["id"]).strength == "declared"
        assert (memory.log()[0].kind, memory.log()[0].session) == ("agent", "s1")
        machine.run("runs", "approve", held["run"])
        assert sorted(in_force(memory)) == [PNPM, pinned.text]
        memory.rollback("agent")
        assert "took out" in (await call(client, "memory_store", **new))["held"]["why"][0]

    with_tools(work)


def test_with_no_transcript_the_user_approves_it_with_all_that_was_given(memory, with_tools):
    rule = memory.add(NPM)
    given = {"importance": 0.9, "expires": "2099-01-01", "when": "add a package"}

    async def work(client):
        answer = await call(client, "memory_store", text=PNPM, supersedes=rule.id, **given)
        assert answer["held"]["run"] in memory.status().warnings[0]
        (change,) = memory.approve(answer["held"]["run"]).changes
        assert {key: getattr(change.after, key) for key in given} == given

    with_tools(work)
    assert in_force(memory) == [PNPM]


def test_what_a_conversation_noted_is_dated_and_below_memory_in_force(machine, memory, with_tools):
    with mock.patch("time.time", return_value=time.time() - 40 * 86400):
        for number in range(4):
            session = machine.memory(f"session:old{number}", project=machine.project)
            said = talk.user(f"Install packages with npm{', npm' * number}.")
            session.checkpoint(talk.write(machine.home / f"{number}.jsonl", said), offline=True)
    day = session.log()[0].time[:10]
    session.add("A later note.")
    rule = memory.add("Since the lockfile moved, everything that we install comes through pnpm.")
    query = "install packages npm"
    assert memory.search(query)[0].scope.startswith("session:") and day < memory.log()[0].time[:10]

    async def work(client):
        for limit in (1, 3, 10):
            first, *rest = (await call(client, "memory", query=query, limit=limit))["hits"]
            assert first["id"] == rule.id and "date" not in first and len(rest) >= min(limit - 1, 4)
            assert all(hit["date"] == day and "conversation" in hit["from"] for hit in rest)
        only = (await call(client, "memory", query=query, scope="sessions"))["hits"]
        assert {hit["date"] for hit in only} == {day}
        assert "conversation" in (await call(client, "memory_read", id=only[0]["id"]))["from"]

    with_tools(work)
