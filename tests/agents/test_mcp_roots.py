"""An MCP client that starts the server far from its project."""

import asyncio
import json
import os
import subprocess
import sys

import pytest
from mcp import Client, StdioServerParameters, types

from tests.transcripts.drivers import Pipe

pytestmark = pytest.mark.server

KNOWN = "Tests need Postgres 16 on port 5433."


def client(machine, folder, roots=None, **options):
    async def list_roots(_):
        return types.ListRootsResult(roots=[types.Root(uri=each.as_uri()) for each in roots])

    env, words = {**os.environ, **machine.env}, ["-m", "gitmem", "mcp"]
    server = StdioServerParameters(command=sys.executable, args=words, env=env, cwd=folder)
    return Client(server, list_roots_callback=list_roots if roots else None, **options)


async def call(server, tool, **arguments):
    return json.loads((await server.call_tool(tool, arguments)).content[0].text)


@pytest.mark.parametrize("mode", ["legacy", "auto"])
def test_the_project_follows_the_roots_and_its_context_can_be_fetched(machine, mode):
    (web := machine.home / "my wéb").mkdir()
    machine.memory().add(KNOWN)
    roots = [machine.home / "gone", machine.project]

    async def talk():
        async with client(machine, machine.home, roots, mode=mode) as server:
            assert (server.protocol_version < "2026") == (mode == "legacy")
            (resource,) = (await server.list_resources()).resources
            assert KNOWN in (await server.read_resource(resource.uri)).contents[0].text
            assert KNOWN in (await server.get_prompt("context")).messages[0].content.text
            roots[:] = [web]
            assert "warnings" not in await call(server, "memory_store", text="Use pnpm.")
            assert KNOWN not in (await server.read_resource(resource.uri)).contents[0].text

    asyncio.run(talk())
    assert [each.text for each in machine.memory(project=web).entries()] == ["Use pnpm."]
    assert machine.memory(project=machine.home).entries() == []


def test_among_several_roots_the_one_that_the_server_starts_in_wins(machine):
    (web := machine.home / "web").mkdir()
    machine.memory().add(KNOWN)

    async def talk():
        async with client(machine, machine.project, [web, machine.project]) as server:
            assert len((await call(server, "memory", query="Postgres"))["hits"]) == 1

    asyncio.run(talk())


def test_without_roots_the_agent_is_asked_to_name_its_project(machine):
    machine.memory().add(KNOWN)

    async def talk():
        async with client(machine, "/") as server:
            lost = await call(server, "memory", query="Postgres")
            assert lost["hits"] == [] and "memory_project" in lost["warnings"][0]
            assert (await server.call_tool("memory_project", {"folder": "api"})).is_error
            await call(server, "memory_project", folder=str(machine.project))
            found = await call(server, "memory", query="Postgres")
            assert len(found["hits"]) == 1 and "warnings" not in found

    asyncio.run(talk())


def stored_by_cursor(machine, roots):
    """It is simulated by hand, since the SDK refuses to send a root that is a plain path."""
    options = {"cwd": machine.home, "text": True, "stderr": subprocess.DEVNULL}
    with machine.start("mcp", "--client", "cursor", **options) as server:
        pipe = Pipe(server)
        hello = {"protocolVersion": "2025-06-18", "capabilities": {"roots": {}}}
        hello["clientInfo"] = {"name": "cursor-vscode", "version": "1"}
        pipe.send(jsonrpc="2.0", id=1, method="initialize", params=hello)
        for message in pipe:
            if message.get("method") == "roots/list":
                listed = [{"uri": each, "name": "workspace"} for each in roots]
                pipe.send(jsonrpc="2.0", id=message["id"], result={"roots": listed})
            elif message["id"] == 1:
                pipe.send(jsonrpc="2.0", method="notifications/initialized")
                store = {"name": "memory_store", "arguments": {"text": KNOWN}}
                pipe.send(jsonrpc="2.0", id=2, method="tools/call", params=store)
            else:
                return json.loads(message["result"]["content"][0]["text"])
    return None


def test_cursor_s_plain_paths_name_the_project(machine, memory):
    answer = stored_by_cursor(machine, [str(machine.home / "gone"), str(machine.project)])
    assert "warnings" not in answer
    assert [each.text for each in memory.entries()] == [KNOWN]


def test_cursor_without_a_workspace_is_asked_to_name_one(machine):
    assert "memory_project" in stored_by_cursor(machine, ["untitled"])["warnings"][0]
