"""The MCP server, through the SDK's own client and real processes."""

import asyncio
import json
import os

import pytest

from tests import talk
from tests.agents.conftest import server

pytestmark = pytest.mark.server


async def call(client, tool, **arguments):
    result = await client.call_tool(tool, arguments)
    assert not result.is_error, result.content[0].text
    return json.loads(result.content[0].text)


async def refusal(client, tool, **arguments):
    result = await client.call_tool(tool, arguments)
    assert result.is_error
    return result.content[0].text


def test_a_client_lists_and_calls_every_tool(machine, memory, hook):
    talk.write(hook.transcript, talk.user("Why port 5433?"), talk.assistant("5432 was taken."))
    # This process stands for Claude Code, which began in one session and has moved to another.
    machine.env["CLAUDE_CODE_SESSION_ID"] = "before-clear"
    hook("UserPromptSubmit", env={"CLAUDE_PID": str(os.getpid())})
    hook("UserPromptSubmit", env={"CLAUDE_PID": "1"}, session_id="parallel", transcript_path="")

    async def main():
        async with server(machine, "--client", "claude-code") as client:
            tools = (await client.list_tools()).tools
            assert {tool.name: tool.annotations.read_only_hint for tool in tools} == {
                "memory": True,
                "memory_read": True,
                "memory_store": False,
                "memory_update": False,
                "memory_forget": False,
                "memory_share": False,
                "memory_gate": False,
                "memory_note": False,
                "memory_history": True,
                "session_history": True,
            }
            given = tools[0].input_schema["properties"]
            assert list(given) == ["query", "scope", "scope_id", "type", "limit"]
            assert (given["scope"]["default"], given["limit"]["default"]) == ("projects", 10)

            stored = (await call(client, "memory_store", text="Postgres is on 5433."))["stored"]
            assert (stored["file"], memory.log()[0].kind) == ("MEMORY.md", "agent")
            (hit,) = (await call(client, "memory", query="postgres"))["hits"]
            assert (hit["path"], hit["snippet"]) == (
                str(memory.path() / "MEMORY.md"),
                stored["text"],
            )
            assert hit["passage"] == "## Knowledge\n- Postgres is on 5433."
            for asked in ({"id": hit["id"]}, {"file": "MEMORY.md", "scope": hit["scope"]}):
                assert (await call(client, "memory_read", **asked))["passage"].endswith(
                    hit["passage"][2:]
                )
            assert memory.blame(hit["id"])[0].uses[0].how == ("search", "read")
            await call(client, "memory_update", id=hit["id"], text="It is on 5434.", reason="moved")
            await call(client, "memory_forget", id=hit["id"][:8])
            life = (await call(client, "memory_history", id=hit["id"]))["history"]
            assert [(step["op"], step.get("reason"), step["session"]) for step in life] == [
                ("removed", None, "s1"), ("changed", "moved", "s1"), ("added", None, "s1"),
            ]  # fmt: skip

            await call(client, "memory_note", text="The queue has two names.")
            await call(client, "memory_note", text="The queue is renamed.", task="../Rename it")
            for type, file in (("notes", "notes.md"), ("progress", "tasks/rename-it/progress.md")):
                where = {"scope": "sessions", "scope_id": "s1", "type": type}
                (hit,) = (await call(client, "memory", query="queue", **where))["hits"]
                assert hit["path"].endswith(f"sessions/s1/{file}")
                assert (await call(client, "memory_read", id=hit["id"]))["path"] == hit["path"]

            shared = (await call(client, "memory_store", text="Be brief.", scope="global"))[
                "stored"
            ]
            assert (await call(client, "memory", query="brief"))["hits"] == []
            assert (await call(client, "memory", query="brief", scope="global"))["hits"]
            await call(client, "memory_forget", id=shared["id"])

            (said,) = (await call(client, "session_history", query="taken"))["messages"]
            assert (said["text"], said["before"][0]["text"]) == (
                "5432 was taken.",
                "Why port 5433?",
            )

    asyncio.run(main())


def test_refusals_name_the_cause_and_change_nothing(machine, memory):
    pinned = memory.add("Never touch production.", pin=True)

    async def main():
        async with server(machine) as client:
            assert "is pinned" in await refusal(client, "memory_forget", id=pinned.id)
            assert "is pinned" in await refusal(client, "memory_update", id=pinned.id, text="Do.")
            assert "no entry" in await refusal(client, "memory_forget", id="ffffffff")
            assert "empty" in await refusal(client, "memory_store", text=" ")
            assert "64 KB" in await refusal(client, "memory_store", text="word " * 20_000)
            assert "not a valid" in await refusal(client, "memory_note", text="N.", session="../x")
            assert "limit" in await refusal(client, "memory", query="x", limit=0)
            memory.set_setting("write_enabled", False)
            assert "write_enabled" in await refusal(client, "memory_store", text="More.")
            assert (await call(client, "memory", query="production"))["hits"]
            memory.set_setting("enabled", False)
            assert "switched off" in await refusal(client, "memory", query="production")
            assert (await client.list_tools()).tools == []

    asyncio.run(main())
    assert len(memory.log(all_scopes=True)) == 1


def test_two_servers_and_the_command_line_share_one_store(machine, memory):
    texts = {who: [f"Fact {who}{number}." for number in range(6)] for who in "abc"}

    async def main():
        async with server(machine) as first, server(machine) as second:
            await asyncio.gather(
                *(call(first, "memory_store", text=text) for text in texts["a"]),
                *(call(second, "memory_store", text=text) for text in texts["b"]),
                *(call(second, "memory", query="fact") for _ in range(4)),
                *(asyncio.to_thread(machine.spawn, "add", text) for text in texts["c"]),
            )
            notes = [
                (await call(each, "memory_note", text="Note."))["noted"] for each in (first, second)
            ]
            assert notes[0]["scope"] != notes[1]["scope"]
            for client in (first, second):
                assert len((await call(client, "memory", query="fact", limit=50))["hits"]) == 18

    asyncio.run(main())
    assert {entry.text for entry in memory.entries()} == {
        t for each in texts.values() for t in each
    }
    assert machine.git("status", "--porcelain", cwd=memory.path()) == ""


def test_an_agent_proposes_a_gate_and_sees_it(machine, memory):
    id = memory.add("Never wipe the database.", pin=True).id
    everywhere = machine.memory("global").add("Never rewrite history.").id

    async def main():
        async with server(machine) as client:
            answer = await call(client, "memory_gate", id=id, command="make nuke", write=None)
            assert f"until the user runs `gitmem enforce {id[:8]}`" in answer["next"]
            answer = await call(client, "memory_gate", id=everywhere, command=["git rebase"])
            assert f"{everywhere[:8]} --global`" in answer["next"]
            (hit,) = (await call(client, "memory", query="wipe"))["hits"]
            assert hit["proposed_gate"] == "command make nuke" and "gate" not in hit
            assert "not one plain" in await refusal(client, "memory_gate", id=id, command="a | b")

            memory.enforce(id)
            for asked in ({"id": id}, {"file": "MEMORY.md", "scope": hit["scope"]}):
                (entry,) = (await call(client, "memory_read", **asked))["entries"]
                assert entry["gate"] == "command make nuke"
            assert "has a gate" in await refusal(client, "memory_gate", id=id, command=["ls"])
            assert "--off" in await refusal(client, "memory_update", id=id, text="Wipe it.")
            assert "--off" in await refusal(client, "memory_forget", id=id)

    asyncio.run(main())
