"""The rows that compare gitmem with another program."""

import shutil
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from functools import partial
from uuid import uuid4

from bench.hooks import payload
from bench.speed import layouts
from bench.speed.client import serving
from bench.speed.layouts import Layout
from bench.speed.peers import Peers, entity
from bench.speed.rows import Row, profile_of_calls, profile_of_command
from bench.speed.scratch import Scratch
from bench.stores import Store
from bench.timing import Process, Step, take_turns

_HIT = "OPS-"
"""Every entry holds this and no query does, so an answer that has it has a hit."""


def _each_round(work: Process | partial[None]) -> Step:
    return lambda _: work


def search(scratch: Scratch, rounds: int) -> Iterator[Row]:
    peers = Peers(scratch)
    for layout in (Layout(1000), Layout(10_000, 1000)):
        query = layout.query()
        commands = {
            "gitmem": layouts.store(scratch, layout).command("search", query, says=_HIT),
            "qmd": peers.qmd(layout, "search", query, says=_HIT),
            "basic-memory": peers.basic_memory(layout, "tool", "search-notes", query, says=_HIT),
        }
        profile = partial(profile_of_command, commands["gitmem"])
        # basic-memory takes seconds to start, so it gets fewer rounds.
        for peer, most, turns in (("qmd", 1 / 3, rounds), ("basic-memory", 1 / 10, 3)):
            times = take_turns({n: _each_round(commands[n]) for n in ("gitmem", peer)}, turns)
            measure = f"`search`, {layout.entries:,} entries"
            yield Row(measure, times["gitmem"].median, peer, times[peer].median, most, profile)


def mcp(scratch: Scratch, rounds: int) -> Iterator[Row]:
    peers, topics = Peers(scratch), Layout(10_000, 1000)
    query = topics.query()
    stores = {
        "topic files": layouts.store(scratch, topics),
        "one file": layouts.store(scratch, Layout(10_000, one_file=True)),
    }
    with ExitStack() as stack:
        own = {name: stack.enter_context(serving(s.command("mcp"))) for name, s in stores.items()}
        graph = stack.enter_context(serving(peers.server_memory(topics)))
        basic = stack.enter_context(serving(peers.basic_memory(topics, "mcp")))

        def find(name: str, words: str, says: str) -> None:
            if name == "server-memory":
                graph.call("search_nodes", says, query=words)
            else:
                own.get(name, basic).call(
                    "memory" if name in own else "search_notes", says, query=words
                )

        def keep(name: str, number: int) -> None:
            text = _note(number)
            if name == "server-memory":
                graph.call("create_entities", text, entities=[entity(text)])
            elif name == "basic-memory":
                basic.call(
                    "write_note", f"n{number}", title=f"n{number}", content=text, directory="new"
                )
            else:
                own[name].call("memory_store", text, text=text)

        def keep_and_find(name: str, number: int) -> None:
            keep(name, number + 5000)
            find(name, _note(number + 5000).split()[-1].strip("()."), "stored this entry")

        def turns(act: Callable[[str, int], None], names: list[str]) -> dict[str, float]:
            steps = {name: lambda n, name=name: partial(act, name, n) for name in names}
            return {name: each.median for name, each in take_turns(steps, rounds * 4).items()}

        # basic-memory goes on working after it answers, so it has turns of its own, and last.
        pairings = ([*own, "server-memory"], [*own, "basic-memory"])
        for offset, names in zip((0, 1000), pairings, strict=True):
            acts = {
                "search": lambda name, _: find(name, query, _HIT),
                "store": lambda name, n, offset=offset: keep(name, n + offset),
            }
            if not offset:
                acts["store, then search for it"] = keep_and_find
            for what, act in acts.items():
                times, peer = turns(act, names), names[-1]
                for name, store in stores.items():
                    most = 1 if what in ("search", "store") else None
                    profile = partial(_profile, store, what, query)
                    yield Row(f"MCP {what}, {name}", times[name], peer, times[peer], most, profile)


def _note(number: int) -> str:
    return f"The benchmark stored this entry (new{number:05})."


def _profile(store: Store, what: str, query: str) -> str:
    if what == "search":
        return profile_of_calls(lambda _: store.memory.search(query))
    return profile_of_calls(lambda _: store.memory.add(f"The profile stored {uuid4().hex[:8]}."))


def hook(scratch: Scratch, rounds: int) -> Iterator[Row]:
    store = layouts.store(scratch, Layout(10_000, 1000))
    given = payload(store, "turn", 1)
    ours = store.command("hook", "UserPromptSubmit", says="gitmem-reminder", stdin=given)
    node = Process(
        [shutil.which("node") or Peers(scratch).node, "-e", "0"], store.project, store.env
    )
    times = take_turns({"ours": _each_round(ours), "node": _each_round(node)}, rounds * 4)
    profile = partial(profile_of_command, ours)
    yield Row(
        "ordinary-turn hook", times["ours"].median, "`node -e 0`", times["node"].median, 1, profile
    )
